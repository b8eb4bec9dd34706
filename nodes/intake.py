"""Begin a turn: take the question, fix the modes and the source, and fit memory to the budget."""

import contextlib
import datetime as dt
import time
from dataclasses import replace

from langchain_core.messages import HumanMessage

from iquery.data.describe.for_people import hiding_notices
from iquery.data.metrics import definition_problems
from iquery.data.saved import Circumstances, Lookup
from iquery.data.sources.location import same_source
from iquery.errors import ModelError
from iquery.events import Event, emit, report_progress
from iquery.models.model import BUILTIN, DEFAULT_CONTEXT_TOKENS
from iquery.models.replies import ProposedCall, Reply
from iquery.models.tokens import fits
from iquery.nodes.llm.call import chosen_model, with_added_gates
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.memory import CANCELLED, Memory, memory_of
from iquery.nodes.llm.request import budget_of, request_messages
from iquery.nodes.remember import close_turn
from iquery.nodes.runtime import Run
from iquery.nodes.state import Context, Entry, Modes, SourceRef, State, TurnInfo, Update
from iquery.nodes.turn.conversation import adopted, checked_question, published, removals, typed_message, unread
from iquery.nodes.turn.learning import earlier_turns
from iquery.nodes.turn.record import blank_turn, spent, stored_turn
from iquery.nodes.turn.transcript import new_id, split_turns
from iquery.prompts.system import briefing
from iquery.text import one_line, shorten
from iquery.tools.python.tool import newest_revision, workspace_summary

_ROOM_FOR_THE_TURN = 0.15


def intake(state: State, run: Run) -> Update:
    started = time.perf_counter()
    typed = typed_message(state)
    question = checked_question(str(typed.text) if typed else state.get("question"))
    if asked_with := state.get("asked_with"):
        run, source = replace(run, context=Context(**asked_with["context"])), asked_with["source"]
    else:
        source = run.services.with_limits_of(run.thread_id, run.services.locate(state.get("source")))
    saved_queries = run.services.for_source(source, fresh=not asked_with).saved
    report_progress("Reading the schema")
    # A question that was asked at a pause keeps that turn's modes and model.
    at_pause = not asked_with and state.get("decision") == "ask" and not state["closed"]
    modes = with_added_gates(state["modes"], run) if at_pause else modes_of(run)

    thread, number, notices = thread_so_far(state, run)
    memory = [*thread["memory"], *split_turns(adopted([new for new in unread(state) if new is not typed]))]
    not_withdrawn = [past for past in memory if past[-1]["text"] != CANCELLED]
    asked = Circumstances(earlier_turns(thread["summary"], not_withdrawn), run.services.documents_of(run.thread_id))
    found = saved_queries.lookup(question, asked) if run.services.learn else Lookup()
    saved = None if modes["expert"] else found.exact
    examples = [found.exact, *found.similar] if found.exact and not saved else found.similar
    notices += [*_source_notices(state, run, source), *found.notices]
    notices += ["Running the query that was saved for this question."] if saved else []
    for notice in notices:
        emit(Event("notice", notice))

    now = dt.datetime.now().astimezone()
    revision = newest_revision(run.folder) if thread["workspace"] is None else thread["workspace"]
    turn = TurnInfo(
        id=new_id(),
        number=number,
        question=question,
        asked_at=now.isoformat(timespec="seconds"),
        briefing=briefing(now.date(), workspace_summary(run.folder, revision), examples, modes.get("language")),
        parent=thread["record"],
        workspace=revision,
    )
    update = thread | blank_turn() | chosen_model(state, run, new_turn=not at_pause)
    update |= {"turn": turn, "modes": modes, "source": source, "notices": notices, "workspace": revision}
    update |= {"memory": memory, "transcript": [Entry(id=new_id(), kind="question", text=question)]}
    if run.services.recorder:
        run.services.recorder.index(stored_turn(state | update), "unfinished")

    fitted = _fitted_memory(state | update, run)
    update |= {"summary": fitted.summary, "memory": fitted.turns}
    update |= published(typed or HumanMessage(question, id=new_id()))
    # A turn's steps leave `messages` as it leaves memory, so that a long thread's state stays small.
    folded = [entry for past in memory[: len(memory) - len(fitted.turns)] for entry in past[1:-1]]
    update["messages"] += removals(state, (entry["id"] for entry in folded))
    if saved:
        args = {"sql_query": saved.sql, **({"source": saved.source} if saved.source else {})}
        update |= dispatch(state | update, run, Reply("", [ProposedCall("sql_inter", args)]))
    return update | {"usage": spent(update, time.perf_counter() - started)}


def thread_so_far(state: State, run: Run) -> tuple[Update, int, list[str]]:
    """What the new turn builds on, its number, and notices. A turn that was paused or cut short is cancelled."""
    thread = Update(thread_id=run.thread_id, memory=[], summary=[], record=0, workspace="")
    if "turn" not in state:
        if not run.is_subgraph:
            return thread, 1, []
        key, last = run.services.recorder.newest_record(run.thread_id) if run.services.recorder else (0, {})
        return thread | {"record": key, "workspace": None}, last.get("number", 0) + 1, []

    notices = []
    if not state["closed"]:
        if state["status"] in ("waiting", "running"):
            what = f"pause ({state['pending']['kind']})" if state["pending"] else "unfinished turn"
            notices.append(
                f'The new question cancelled the {what} of "{shorten(one_line(state["turn"]["question"]), 60)}".'
            )
            state = state | {"status": "cancelled", "answer": None}
        state = state | close_turn(state, run)
    thread |= {"memory": state["memory"], "summary": state["summary"]}
    return thread | {"record": state["record"], "workspace": state["workspace"]}, state["turn"]["number"] + 1, notices


def modes_of(run: Run) -> Modes:
    developer, step_by_step = bool(run.context.developer), run.settings.step_by_step
    return Modes(
        expert=bool(run.context.expert),
        developer=developer,
        confirm=bool(run.context.confirm),
        careful=bool(run.context.careful),
        language=run.context.language,
        step_by_step=developer if step_by_step is None else step_by_step,
        markdown=run.settings.markdown,
    )


def _source_notices(state: State, run: Run, source: SourceRef) -> list[str]:
    """Said once: when a thread begins, and when it moves to other data."""
    if "source" in state and same_source(state["source"]["db"], source["db"]):
        return []
    dataset = run.services.for_source(source).dataset
    sources = [catalog.source for catalog in dataset.catalogs]
    moved = [f"This thread now asks {' and '.join(each.label for each in sources)}."] if "source" in state else []
    return [
        *moved,
        *(note for each in sources for note in each.notes),
        *hiding_notices(dataset),
        *definition_problems(dataset),
    ]


def _fitted_memory(state: State, run: Run) -> Memory:
    memory, most = memory_of(state), run.settings.memory_turns
    model = None
    if memory.turns and state["model"] != BUILTIN:
        with contextlib.suppress(ModelError):  # The node that calls the model reports it.
            model = run.services.model_named(state["model"], state["source"])
    budget = budget_of(state, model) if model else DEFAULT_CONTEXT_TOKENS
    if len(memory.turns) > most:  # Several at once, so that the requests in between share a prefix.
        memory = memory.fold(len(memory.turns) - most + most // 4, budget)
    tools = run.services.for_source(state["source"]).toolbox.schemas(state["turn"]["question"])
    while model and memory.turns:
        request = request_messages(state, run, model, memory, state["transcript"])
        if fits(request, tools, int(budget * (1 - _ROOM_FOR_THE_TURN))):
            break
        memory = memory.fold(1, budget)
    return memory
