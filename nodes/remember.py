"""Every ending passes through here: the turn is recorded whole, and condensed for the model."""

from iquery.checks.figures.trace import steps_quoted
from iquery.data.saved import is_self_contained
from iquery.errors import IQueryError
from iquery.nodes.llm.memory import condensed_turn
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.record import stored_turn
from iquery.nodes.turn.transcript import changes, current_turn
from iquery.records import Step, Turn


def remember(state: State, run: Run) -> Update:
    update: Update = {"closed": True, "pending": None}
    if notices := _learn(state, run):
        state = {**state, "notices": [*state["notices"], *notices]}
        update["notices"] = state["notices"]
    if run.services.recorder:
        run.services.recorder.record_turn(state["source"], stored_turn({**state, "pending": None}, run.thread_id))
    return {**update, "messages": changes(current_turn(state["messages"]), condensed_turn(state))}


def sole_query(turn: Turn) -> Step | None:
    """The one query that the answer rests on, where it rests on no other step."""
    ran = [step for step in turn.steps if step.status == "ok" and step.tool != "search_schema"]
    behind = [turn.steps[position] for position in steps_quoted(turn.figures)] or ran[-1:]
    return behind[0] if len(behind) == 1 and all(step.tool == "sql_inter" for step in ran) else None


def question_as_meant(turn: Turn) -> str:
    """With the user's later words, since the query answers those too, and must not run for the bare question."""
    added = "; ".join(note.text for note in turn.notes if note.kind in ("reply", "feedback"))
    return f"{turn.question} ({added})" if added else turn.question


def _learn(state: State, run: Run) -> list[str]:
    """Keep the query behind an answer that the user has just approved."""
    if not (run.services.learn and state["status"] == "answered" and state["decision"] == "approve"):
        return []
    turn = Turn.from_dict(stored_turn(state, run.thread_id))
    if not (query := sole_query(turn)) or not (turn.number == 1 or is_self_contained(turn.question)):
        return []
    try:
        run.services.bench(state["source"]).saved.add(question_as_meant(turn), query.code, query.args.get("source"))
    except (IQueryError, OSError) as error:  # The answer stands, whatever becomes of its query.
        return [f"The query was not saved: {error}"]
    return ["The question and its query are saved; `iquery saved` lists them."]
