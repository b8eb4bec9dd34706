"""Errors, sorted by who must act. Each message is one line that names the cause and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class IQueryError(Exception):
    """Anything that iQuery can explain. The command line prints it without a traceback."""

    exit_status = 1


class UsageError(IQueryError, ValueError):
    """The caller must ask differently: an empty question, an unknown thread, a bad name."""

    exit_status = 2


class DecisionRefused(UsageError):
    """The decision does not fit the pause, or is stale. The pause stays."""


class ThreadBusy(IQueryError):
    """Another run holds the thread."""


class DamagedThread(IQueryError):
    """What the store holds of one thread cannot be read."""

    def __init__(self, thread_id: str, part: str) -> None:
        super().__init__(
            f"The thread {thread_id!r} is damaged: {part} cannot be read. Other threads are not affected. "
            "Restore the store from a backup, or remove this thread with `iquery delete`."
        )


class SetupError(IQueryError):
    """The user must fix the set-up: a missing file, a wrong password, a missing extra."""

    exit_status = 2


class SourceUnavailable(SetupError):
    """The database cannot be reached. No rewrite of the query would help."""


class ToolError(IQueryError):
    """Whoever wrote the call must fix it. The message goes back to the model."""


class QueryError(ToolError):
    """The engine rejected the query."""


class QueryTimeout(QueryError):
    """The query ran past its time limit and was stopped."""


class Refused(ToolError):
    """iQuery would not run it: a write, or input past a stated limit."""


class ModelError(IQueryError):
    """The model gave no usable reply, even after its retries."""


class ContextTooLong(ModelError):
    """The request holds more than the model accepts. `limit` is what it does accept, in tokens, where that is known."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of what an extra brings: where it is missing, say how to install it."""
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"This needs the '{extra}' extra ({error.name} is missing). Install it: pip install 'iquery-agent[{extra}]'"
        ) from error
