"""What a front end can show while a turn runs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from iquery.records import Json, Note, Record, Step

Progress = Callable[[str, float | None], None]
"""Told what is taking long, and the share done (0 to 1) where that is known."""


def no_progress(label: str, share: float | None) -> None:
    """The `Progress` of a caller who shows nothing."""


@dataclass
class Event(Record):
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

# A listener is called on the run's own OS thread. LangGraph's streams move nodes to another, out of Ctrl-C's reach.
_listener: ContextVar[Listener | None] = ContextVar("iquery_listener", default=None)
_stream: ContextVar[Callable[[Json], None] | None] = ContextVar("iquery_stream", default=None)


def listening(listener: Listener | None) -> AbstractContextManager[None]:
    return _set(_listener, listener)


def streaming_to(write: Callable[[Json], None]) -> AbstractContextManager[None]:
    """For LangGraph's custom stream. It gets no tokens, since they may be of a draft that is then rejected."""
    return _set(_stream, write)


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def without_tokens() -> Iterator[None]:
    """For a reply that is not meant for the reader."""
    listener = _listener.get()
    with listening(listener and (lambda event: None if event.kind == "token" else listener(event))):
        yield


def is_heard() -> bool:
    return _listener.get() is not None


def emit(event: Event) -> None:
    if listener := _listener.get():
        listener(event)
    if event.kind != "token" and (write := _stream.get()):
        write(event.to_dict())


def report_progress(label: str, share: float | None = None) -> None:
    """The `Progress` that tells the current listener."""
    emit(Event("working", label, share))
