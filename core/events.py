"""What a front end can show while a turn runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from iquery.records import Note, Step

Progress = Callable[[str, float | None], None]
"""Told what is taking long, and the share done (0 to 1) where that is known."""


def no_progress(label: str, share: float | None) -> None:
    """The `Progress` of a caller who shows nothing."""


@dataclass(frozen=True)
class Event:
    """
    | kind | holds |
    | --- | --- |
    | `working` | `text`: what is going on now; `share` where it is known |
    | `token` | `text`: the next piece of the reply that the model is writing |
    | `notice` | `text`: something that the user should know, such as a wait before a retry |
    | `note` | `note`: the model's reasoning, or a stage of debugging |
    | `step_started`, `step_finished` | `step`; `text` names the plan's step, where there is a plan |
    """

    kind: Literal["working", "token", "notice", "note", "step_started", "step_finished"]
    text: str = ""
    share: float | None = None
    step: Step | None = None
    note: Note | None = None


Listener = Callable[[Event], None]

# Not LangGraph's custom stream: that moves nodes off the caller's OS thread, where Ctrl-C could not stop a query.
_listener: ContextVar[Listener | None] = ContextVar("iquery_listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def is_heard() -> bool:
    return _listener.get() is not None


def emit(event: Event) -> None:
    if listener := _listener.get():
        listener(event)


def report_progress(label: str, share: float | None = None) -> None:
    """The `Progress` that tells the current listener."""
    emit(Event("working", label, share))
