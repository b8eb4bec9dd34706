"""The turn's record, read from state and added to it."""

from pathlib import Path
from typing import Any

from iquery.events import Event, emit
from iquery.nodes.state import Retry, State, Update
from iquery.nodes.turn.steps import load_step
from iquery.nodes.turn.transcript import current_turn
from iquery.records import Json, Note, NoteKind, Step, Turn

_COPIED = ("answer", "pending", "steps", "warnings", "figures", "notes", "notices", "plan", "model", "usage")


def stored_turn(state: State, thread_id: str) -> Json:
    """The turn with its steps as state keeps them. One that is still running was cut short, as far as readers know."""
    values: dict[str, Any] = dict(state)
    running = state["status"] == "running"
    return {
        **{name: values[name] for name in _COPIED},
        "thread_id": thread_id,
        "status": "failed" if running else state["status"],
        "question": state["turn"]["question"],
        "number": state["turn"]["number"],
        "asked_at": state["turn"]["asked_at"],
        "resumable": running or state["retry"] is not None,
    }


def whole_turn(stored: Json, folder: Path) -> Turn:
    turn = Turn.from_dict({**stored, "steps": []})
    turn.steps = [load_step(step, folder) for step in stored["steps"]]
    return turn


def whole_steps(state: State, folder: Path) -> list[Step]:
    return [load_step(step, folder) for step in state["steps"]]


def noted(state: State, *said: tuple[NoteKind, str]) -> list[Json]:
    """`notes` with more at its end. What the model said is shown as it comes."""
    notes = [Note(kind, text, len(state["steps"])) for kind, text in said if text]
    for note in notes:
        if note.kind in ("reasoning", "debug"):
            emit(Event("note", note=note))
    return [*state["notes"], *(note.to_dict() for note in notes)]


def spent(state: State, seconds: float, **counts: int) -> Json:
    """`usage` with more time, calls or tokens."""
    usage = state["usage"]
    more = {name: usage[name] + count for name, count in counts.items()}
    return {**usage, **more, "seconds": round(usage["seconds"] + seconds, 3)}


def failure(state: State, cause: str, *, retry_at: str) -> Update:
    """End the turn as failed, so that `resume` can take it up at that node."""
    return {
        "status": "failed",
        "answer": cause,
        "retry": Retry(node=retry_at, messages=current_turn(state["messages"])),
    }
