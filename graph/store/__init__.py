"""Threads: their checkpoints, the whole record of each turn, and the lock that lets one run hold one."""

import datetime as dt
import json
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from iquery.errors import SetupError, ThreadBusy, UsageError
from iquery.graph.store.backend import Backend, store_errors
from iquery.records import Json, Thread
from iquery.settings import Settings
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from iquery.nodes.state import SourceRef

FORMAT_VERSION = 2
KEPT_CHECKPOINTS = 64  # Each holds the whole state. Older turns live on in their records.
LONGEST_THREAD_ID = 128
_THREAD_COLUMNS = "id, title, status, updated_at, turn_count, place"  # The last holds the source.
_RECORDS = "SELECT number, record FROM iquery_turns WHERE thread_id = ?"  # `number` is the key.


def checked_thread_id(thread_id: str) -> str:
    if not (0 < len(thread_id) <= LONGEST_THREAD_ID and thread_id.isprintable() and thread_id == thread_id.strip()):
        raise UsageError(f"A thread's id is 1 to {LONGEST_THREAD_ID} printable characters, with no space at an end.")
    return thread_id


class ThreadStore:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._backend: Backend | None = None
        self._held: set[str] = set()
        self._lock = threading.RLock()

    @property
    def backend(self) -> Backend:
        with self._lock:
            if self._backend is None:
                with store_errors():
                    self._backend = _open(self._settings())
            return self._backend

    @contextmanager
    def saver(self) -> "Iterator[BaseCheckpointSaver[str]]":
        with store_errors(), self.backend.saver() as saver:
            yield saver

    @contextmanager
    def hold(self, thread_id: str) -> Iterator[None]:
        """Refuses rather than waits: a decision that waited its turn would answer a pause that nobody has seen."""
        backend = self.backend
        with self._lock, store_errors():
            if thread_id in self._held or not backend.acquire(thread_id):
                raise ThreadBusy(f"The thread {thread_id!r} is busy in another run. Try again when that has ended.")
            self._held.add(thread_id)
        try:
            yield
        finally:
            with self._lock:
                self._held.discard(thread_id)
                backend.release(thread_id)

    def index(self, turn: Json, status: str) -> None:
        """Show the turn as its thread's latest in the list of threads."""
        known = self.thread(turn["thread_id"])
        title = shorten(one_line(turn["question"].replace("\0", "")), 120)
        row = {
            "id": turn["thread_id"],
            "title": known.title if known and turn["number"] != 1 else title,
            "status": status,
            "updated_at": dt.datetime.now(dt.UTC).isoformat(timespec="milliseconds"),
            "turn_count": turn["number"],
            "place": json.dumps(turn["source"]),
        }
        with store_errors():
            self.backend.upsert("iquery_threads", ("id",), row)

    def add_record(self, turn: Json) -> int:
        """Returns its key. No record is replaced, and each names its `parent`, so every branch stays whole."""
        thread_id, record = (
            turn["thread_id"],
            zlib.compress(json.dumps(turn, ensure_ascii=False).encode(errors="replace")),
        )
        with self._lock, store_errors():
            key = self.newest_record(thread_id)[0] + 1
            self.backend.execute("INSERT INTO iquery_turns VALUES (?, ?, ?)", thread_id, key, record)
            self.backend.prune(thread_id, KEPT_CHECKPOINTS)
        self.index(turn, turn["status"])
        return key

    def newest_record(self, thread_id: str) -> tuple[int, Json]:
        """With its key, which is 0 where there is none."""
        rows = self._rows(f"{_RECORDS} ORDER BY number DESC LIMIT 1", thread_id)
        return (rows[0][0], _as_record(*rows[0])) if rows else (0, {})

    def records(self, thread_id: str, last: int) -> list[Json]:
        """The branch that ends in the record with that key, from its first turn on."""
        rows, branch = dict(self._rows(_RECORDS, thread_id)), []
        while last in rows:
            branch.append(_as_record(last, rows[last]))
            last = branch[-1]["parent"]
        return branch[::-1]

    def source(self, thread_id: str) -> "SourceRef | None":
        rows = self._rows("SELECT place FROM iquery_threads WHERE id = ?", thread_id)
        return json.loads(rows[0][0]) if rows else None

    def thread(self, thread_id: str) -> Thread | None:
        """Without its turns."""
        rows = self._rows(f"SELECT {_THREAD_COLUMNS} FROM iquery_threads WHERE id = ?", thread_id)
        return _as_thread(rows[0]) if rows else None

    def threads(self) -> list[Thread]:
        """The latest first."""
        rows = self._rows(f"SELECT {_THREAD_COLUMNS} FROM iquery_threads ORDER BY updated_at DESC")
        return [self._with_live_status(_as_thread(row)) for row in rows]

    def delete(self, thread_id: str) -> None:
        with self.saver() as saver:
            saver.delete_thread(thread_id)
        self._rows("DELETE FROM iquery_turns WHERE thread_id = ?", thread_id)
        self._rows("DELETE FROM iquery_threads WHERE id = ?", thread_id)

    def close(self) -> None:
        with self._lock:
            if self._backend:
                self._backend.close()
            self._backend = None

    def _rows(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with store_errors():
            return self.backend.execute(sql, *values)

    def _with_live_status(self, thread: Thread) -> Thread:
        """A pause writes no row of its own, so the checkpoint says whether an open turn waits."""
        if thread.status in ("unfinished", "failed"):
            with self.saver() as saver:
                latest = saver.get({"configurable": {"thread_id": thread.id}})
            if latest and latest["channel_values"].get("pending"):
                thread.status = "waiting"
        return thread


def _as_record(key: int, record: bytes) -> Json:
    return {"parent": key - 1, **json.loads(zlib.decompress(record))}  # Format 1 had one branch.


def _as_thread(row: tuple[Any, ...]) -> Thread:
    thread_id, title, status, updated_at, turn_count, source = row
    return Thread(thread_id, title, status, updated_at, turn_count, **json.loads(source))


def _open(settings: Settings) -> Backend:
    backend: Backend
    if settings.threads:
        from iquery.graph.store.servers import server_backend

        backend = server_backend(settings.threads)
    else:
        from iquery.graph.store.sqlite import SQLiteBackend

        backend = SQLiteBackend(settings.home)
    with backend.setting_up():
        backend.execute("CREATE TABLE IF NOT EXISTS iquery_format (version INTEGER PRIMARY KEY)")
        [(version,)] = backend.execute("SELECT MAX(version) FROM iquery_format")
        if version and version > FORMAT_VERSION:
            raise SetupError(
                f"The thread store was written by a newer iQuery (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade iQuery, or point IQUERY_HOME or IQUERY_THREADS elsewhere."
            )
        backend.set_up_saver()
        if version is None:
            backend.create_tables()
        if version != FORMAT_VERSION:  # Older checkpoints and records are brought up to date as they are read.
            backend.execute("INSERT INTO iquery_format VALUES (?)", FORMAT_VERSION)
    return backend
