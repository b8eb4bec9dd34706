"""The turn's record, read from state and added to it."""

from pathlib import Path
from typing import Literal

from iquery.events import Event, emit
from iquery.nodes.state import ModelNode, State, Update
from iquery.nodes.turn.steps import load_step
from iquery.records import Json, Note, NoteKind, Step, Usage
from iquery.workings import without_workings

_COPIED = ("answer", "pending", "steps", "warnings", "figures", "notes", "notices", "plan", "model", "usage", "source")
_BY_THE_MODEL = ("reasoning", "draft", "debug")
_OF_THE_TURN = ("question", "number", "asked_at", "parent", "workspace")


def blank_turn() -> Update:
    return Update(
        status="running",
        answer=None,
        pending=None,
        steps=[],
        warnings=[],
        figures=[],
        claims=[],
        notes=[],
        notices=[],
        plan=[],
        usage=Usage().to_dict(),
        retry_at=None,
        transcript=[],
        caller="reason",
        decision=None,
        plan_approved=False,
        verdict=None,
        failures=0,
        failures_in_a_row=0,
        debug_stage=0,
        wants_query=False,
        drafted_query="",
        sent_back=[],
        opinion=None,
        closed=False,
    )


def stored_turn(state: State) -> Json:
    """The turn with its steps as state keeps them. One that is still running was cut short, as far as readers know."""
    running = state["status"] == "running"
    return {
        **{name: state.get(name) for name in _COPIED},
        **{name: state["turn"].get(name) for name in _OF_THE_TURN},
        "claims": state.get("claims", []),
        "thread_id": state["thread_id"],
        "status": "failed" if running else state["status"],
        "resumable": running or state["retry_at"] is not None,
    }


def whole_steps(state: State, folder: Path) -> list[Step]:
    return [load_step(step, folder) for step in state["steps"]]


def clarified_question(state: State) -> list[str]:
    """The question, then what the model asked about it and all that the user has said since."""
    said = (note["text"] for note in state["notes"] if note["kind"] in ("clarification", "reply", "feedback"))
    return [state["turn"]["question"], *said]


def noted(state: State, *said: tuple[NoteKind, str]) -> list[Json]:
    """`notes` with more at its end. What the model said is shown as it comes."""
    notes = [
        Note(kind, without_workings(text) if kind in _BY_THE_MODEL else text, len(state["steps"]))
        for kind, text in said
        if text
    ]
    for note in notes:
        if note.kind in ("reasoning", "debug"):
            emit(Event("note", note=note))
    return [*state["notes"], *(note.to_dict() for note in notes)]


def spent(state: State, seconds: float, **counts: int) -> Json:
    """`usage` with more time, calls or tokens."""
    usage = state["usage"]
    more = {name: usage[name] + count for name, count in counts.items()}
    return {**usage, **more, "seconds": round(usage["seconds"] + seconds, 3)}


def failure(cause: str, *, retry_at: ModelNode | Literal["call_tool"]) -> Update:
    """End the turn as failed, so that `resume` can take it up at that node."""
    return {"status": "failed", "answer": cause, "retry_at": retry_at}
