"""Stopping a run from another OS thread. To the run it is Ctrl-C, so the turn can be resumed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_signal: ContextVar[threading.Event | None] = ContextVar("iquery_stop", default=None)


@contextmanager
def stopped_by(signal: threading.Event) -> Iterator[None]:
    """Within the block, a model call, a query or a piece of code ends in `KeyboardInterrupt` once `signal` is set."""
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


def stop_signal() -> threading.Event:
    return _signal.get() or threading.Event()


def sleep(seconds: float) -> None:
    if stop_signal().wait(seconds):
        raise KeyboardInterrupt


def check_stop() -> None:
    sleep(0)
