"""End a turn: record it whole, condense it for the model, and show its answer in the conversation."""

from iquery.checks.figures.trace import steps_quoted
from iquery.data.saved import is_self_contained
from iquery.errors import IQueryError
from iquery.nodes.llm.memory import condensed_turn
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.conversation import ending_messages, published
from iquery.nodes.turn.record import stored_turn
from iquery.records import Step, Turn

SAVED = "The question and its query are saved; `iquery saved` lists them."


def remember(state: State, run: Run) -> Update:
    update: Update = {"notices": [*state["notices"], *_learn(state, run)]}
    update |= close_turn(state | update, run)
    return update | published(*ending_messages(state, update["memory"][-1]))


def close_turn(state: State, run: Run) -> Update:
    recorder = run.services.recorder
    record = recorder.add_record(stored_turn(state | {"pending": None})) if recorder else 0
    return {"closed": True, "pending": None, "record": record, "memory": [*state["memory"], condensed_turn(state)]}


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
    turn = Turn.from_dict(stored_turn(state))
    if not (query := sole_query(turn)) or not (turn.number == 1 or is_self_contained(turn.question)):
        return []
    try:
        saved, question = run.services.for_source(state["source"]).saved, question_as_meant(turn)
        if any((entry.question, entry.sql) == (question, query.code) for entry in saved.all()):
            return []
        saved.add(question, query.code, query.args.get("source"))
    except (IQueryError, OSError) as error:  # The answer stands, whatever becomes of its query.
        return [f"The query was not saved: {error}"]
    return [SAVED]
