"""What differs between the databases that can keep threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from iquery.errors import SetupError
from iquery.secrets import redact
from iquery.text import one_line

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

_DRIVERS = ("sqlite3", "psycopg", "pymysql")

TABLES = (
    "CREATE TABLE IF NOT EXISTS iquery_threads (id {key} PRIMARY KEY, title TEXT NOT NULL, status TEXT NOT NULL, "
    "updated_at TEXT NOT NULL, turn_count INTEGER NOT NULL, place {text} NOT NULL){options}",
    "CREATE TABLE IF NOT EXISTS iquery_turns (thread_id {key} NOT NULL, number INTEGER NOT NULL, "
    "record {blob} NOT NULL, PRIMARY KEY (thread_id, number)){options}",
)


class Backend(Protocol):
    def saver(self) -> "AbstractContextManager[BaseCheckpointSaver[str]]":
        """LangGraph's own for this database, to use within the block."""

    def set_up_saver(self) -> None:
        """Make its tables, or bring them up to its version."""

    def execute(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        """One statement, committed. Its parameters are written `?`."""

    def upsert(self, table: str, key: tuple[str, ...], row: dict[str, Any]) -> None: ...

    def setting_up(self) -> AbstractContextManager[Any]:
        """Held while tables are made, so that two processes that start together do not collide."""

    def create_tables(self) -> None: ...

    def acquire(self, thread_id: str) -> bool:
        """Without waiting. The lock ends with the process, however that ends."""

    def release(self, thread_id: str) -> None: ...

    def prune(self, thread_id: str, keep: int) -> None:
        """Drop all but the thread's newest checkpoints."""

    def erase_deleted(self) -> None:
        """Leave no deleted text in the store's files, where those are iQuery's to rewrite."""

    def close(self) -> None: ...


def insert_clause(table: str, row: dict[str, Any]) -> str:
    return f"INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"


def prune_checkpoints(backend: Backend, writes_table: str, thread_id: str, keep: int) -> str | None:
    """Returns the oldest checkpoint left, if any was dropped. Their ids sort by time."""
    newest = "SELECT checkpoint_id FROM checkpoints WHERE thread_id = ? AND checkpoint_ns = '' ORDER BY 1 DESC"
    edge = backend.execute(f"{newest} LIMIT 2 OFFSET ?", thread_id, keep - 1)
    if len(edge) < 2:
        return None
    for table in ("checkpoints", writes_table):
        backend.execute(f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_id < ?", thread_id, edge[0][0])
    return str(edge[0][0])


@contextmanager
def store_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (isinstance(error, OSError) or type(error).__module__.startswith(_DRIVERS)):
            raise
        raise SetupError(
            f"The thread store failed: {one_line(redact(str(error))).rstrip('.')}. Check the space and rights in "
            "IQUERY_HOME, or the server in IQUERY_THREADS; then resume."
        ) from None
