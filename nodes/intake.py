"""Begin a turn: take the question, fix the modes and the source, and fit memory to the budget."""

import contextlib
import datetime as dt
import time
from dataclasses import replace
from typing import cast

from langchain_core.messages import AnyMessage, HumanMessage

from iquery.data.describe.for_people import hiding_notices
from iquery.data.saved import Lookup
from iquery.data.sources.location import same_source
from iquery.errors import ModelError, UsageError
from iquery.events import Event, emit, report_progress
from iquery.models.model import BUILTIN, DEFAULT_CONTEXT_TOKENS
from iquery.models.replies import ProposedCall, Reply
from iquery.models.storable import whole_characters
from iquery.models.tokens import fits
from iquery.nodes.llm.call import chosen_model, with_added_gates
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.memory import Memory, condensed_turn
from iquery.nodes.llm.request import budget_of, memory_of, system_message
from iquery.nodes.runtime import Run
from iquery.nodes.state import Context, Modes, SourceRef, State, TurnInfo, Update
from iquery.nodes.turn.record import spent, stored_turn
from iquery.nodes.turn.transcript import LONGEST_QUESTION, adopt, changes, new_id, split_turns, tag_of, user_message
from iquery.prompts.system import briefing
from iquery.records import Usage
from iquery.text import one_line, shorten
from iquery.tools.python.tool import workspace_summary

_ROOM_FOR_THE_TURN = 0.15


def intake(state: State, run: Run) -> Update:
    started = time.perf_counter()
    question, history, supplied = _read_input(state)
    if asked_with := state.get("asked_with"):
        run, place = replace(run, context=Context(**asked_with["context"])), asked_with["place"]
    else:
        place = run.services.locate(state.get("source"))
    bench = run.services.bench(place, fresh=not asked_with)
    report_progress("Reading the schema")
    # A question that was asked at a pause keeps that turn's modes and model.
    instead = not asked_with and state.get("decision") == "ask" and not state["closed"]

    history, notices = _close_last_turn(state, run, history)
    history += adopt(supplied)
    found = bench.saved.lookup(question, follow_up=bool(history)) if run.services.learn else Lookup()
    modes = with_added_gates(state["modes"], run) if instead else _modes(run)
    saved = None if modes["expert"] else found.exact
    examples = [found.exact, *found.similar] if found.exact and not saved else found.similar
    notices += [*_source_notices(state, run, place), *found.notices]
    notices += ["Running the query that was saved for this question."] if saved else []

    now = dt.datetime.now().astimezone()
    turn = TurnInfo(
        id=new_id(),
        number=state["turn"]["number"] + 1 if "turn" in state else 1,
        question=question,
        asked_at=now.isoformat(timespec="seconds"),
        briefing=briefing(now.date(), workspace_summary(run.folder, run.settings), examples),
    )
    asked = user_message("question", question)
    update = {**_blank_turn(), **chosen_model(state, run, new_turn=not instead), "turn": turn, "modes": modes}
    update |= {"source": place, "notices": notices}
    begun = cast(State, {"summary": [], **state, **update, "messages": [*history, asked]})
    for notice in notices:
        emit(Event("notice", notice))
    if run.services.recorder:
        run.services.recorder.begin_turn(place, stored_turn(begun, run.thread_id))

    memory = _fitted_memory(begun, run)
    update |= {"summary": memory.summary, "messages": changes(state["messages"], [*memory.messages, asked])}
    if saved:
        args = {"sql_query": saved.sql, **({"source": saved.source} if saved.source else {})}
        asked_for = dispatch(begun, run, Reply("", [ProposedCall("sql_inter", args)]))
        update |= {**asked_for, "messages": [*update["messages"], *asked_for["messages"]]}
    return {**update, "usage": spent(begun, time.perf_counter() - started)}


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not question.strip():
        raise UsageError('The question is empty. Ask something, such as "How many rows are there?"')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Shorten it.")
    return whole_characters(question.strip())  # A shell may pass bytes that are no text.


def _read_input(state: State) -> tuple[str, list[AnyMessage], list[AnyMessage]]:
    """The question, the thread's own messages, and any others that came with the question."""
    begun = "turn" in state  # Until then, even a message with a tag came from some other thread.
    history = [message for message in state["messages"] if begun and tag_of(message)]
    supplied = [message for message in state["messages"] if not (begun and tag_of(message))]
    question = state.get("question")
    if not question and supplied and isinstance(supplied[-1], HumanMessage):
        question = str(supplied.pop().text)
    return checked_question(question), history, supplied


def _close_last_turn(state: State, run: Run, history: list[AnyMessage]) -> tuple[list[AnyMessage], list[str]]:
    """A turn that was paused or cut short ends here, as cancelled."""
    if state.get("closed", True):
        return history, []
    ended = state["status"] not in ("waiting", "running")
    last: State = {**state, "messages": history, "pending": None}
    if not ended:
        last = {**last, "status": "cancelled", "answer": None}
    if run.services.recorder:
        run.services.recorder.record_turn(last["source"], stored_turn(last, run.thread_id))
    what = f"pause ({state['pending']['kind']})" if state["pending"] else "unfinished turn"
    notice = f'The new question cancelled the {what} of "{shorten(one_line(state["turn"]["question"]), 60)}".'
    past = [message for turn in split_turns(history)[:-1] for message in turn]
    return [*past, *condensed_turn(last)], [] if ended else [notice]


def _modes(run: Run) -> Modes:
    developer, step_by_step = bool(run.context.developer), run.settings.step_by_step
    return Modes(
        expert=bool(run.context.expert),
        developer=developer,
        confirm=bool(run.context.confirm),
        step_by_step=developer if step_by_step is None else step_by_step,
        markdown=run.settings.markdown,
    )


def _source_notices(state: State, run: Run, place: SourceRef) -> list[str]:
    """Said once: when a thread begins, and when it moves to other data."""
    if "source" in state and same_source(state["source"]["db"], place["db"]):
        return []
    dataset = run.services.bench(place).dataset
    sources = [catalog.source for catalog in dataset.catalogs]
    moved = [f"This thread now asks {' and '.join(source.label for source in sources)}."] if "source" in state else []
    return [*moved, *(note for source in sources for note in source.notes), *hiding_notices(dataset)]


def _blank_turn() -> Update:
    return {
        **{name: [] for name in ("steps", "warnings", "figures", "notes", "plan", "sent_back")},
        **dict.fromkeys(("answer", "pending", "decision", "verdict", "retry")),
        **dict.fromkeys(("failures", "failures_in_a_row", "debug_stage"), 0),
        "status": "running",
        "caller": "reason",
        "usage": Usage().to_dict(),
        "closed": False,
    }


def _fitted_memory(state: State, run: Run) -> Memory:
    memory, most = memory_of(state), run.settings.memory_turns
    model = None
    if memory.turns and state["model"] != BUILTIN:
        with contextlib.suppress(ModelError):  # The node that calls the model reports it.
            model = run.services.model_named(state["model"], state["source"])
    budget = budget_of(state, model) if model else DEFAULT_CONTEXT_TOKENS
    if len(memory.turns) > most:  # Several at once, so that the requests in between share a prefix.
        memory = memory.fold(len(memory.turns) - most + most // 4, budget)
    tools = run.services.bench(state["source"]).toolbox.schemas()
    while model and memory.turns:
        request = [system_message(state, run, model, memory), *memory.messages, state["messages"][-1]]
        if fits(request, tools, int(budget * (1 - _ROOM_FOR_THE_TURN))):
            break
        memory = memory.fold(1, budget)
    return memory
