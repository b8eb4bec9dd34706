"""End a turn: record it whole, condense it for the model, and show its answer in the conversation."""

from iquery.data.saved import Circumstances
from iquery.errors import IQueryError
from iquery.nodes.llm.memory import condensed_turn
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.conversation import ending_messages, published
from iquery.nodes.turn.learning import earlier_turns, question_as_meant, sole_query
from iquery.nodes.turn.record import stored_turn
from iquery.records import Turn

SAVED = "The question and its query are saved; `iquery saved` lists them."


def remember(state: State, run: Run) -> Update:
    update: Update = {"notices": [*state["notices"], *_learn(state, run)]}
    update |= close_turn(state | update, run)
    return update | published(*ending_messages(state, update["memory"][-1]))


def close_turn(state: State, run: Run) -> Update:
    recorder = run.services.recorder
    stored, condensed = stored_turn(state | {"pending": None}), condensed_turn(state)
    record = recorder.add_record(stored) if recorder else 0
    if not recorder:
        condensed[-1]["record"] = {**stored, "notes": []}
    return {"closed": True, "pending": None, "record": record, "memory": [*state["memory"], condensed]}


def _learn(state: State, run: Run) -> list[str]:
    """Keep the query behind an answer that the user has just approved."""
    if not (run.services.learn and state["status"] == "answered" and state["decision"] == "approve"):
        return []
    turn = Turn.from_dict(stored_turn(state))
    if not (query := sole_query(turn)):
        return []
    try:
        saved, question = run.services.for_source(state["source"]).saved, question_as_meant(turn)
        if any((each.question, each.sql, each.problem) == (question, query.code, None) for each in saved.all()):
            return []
        earlier, source = earlier_turns(state["summary"], state["memory"]), query.args.get("source")
        if saved.leans_on(earlier, question, query.code, source):
            return ["The query was not saved, as it may rely on an earlier turn."]
        before = turn.steps[: turn.steps.index(query)]
        saved.add(
            question, query.code, source, Circumstances(earlier, run.services.documents_of(run.thread_id), before)
        )
    except (IQueryError, OSError) as error:  # The answer stands, whatever becomes of its query.
        return [f"The query was not saved: {error}"]
    return [SAVED]
