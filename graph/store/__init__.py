"""Threads: their checkpoints, the whole record of each turn, and the lock that lets one run hold one."""

import datetime as dt
import json
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

from iquery.errors import DamagedThread, IQueryError, SetupError, ThreadBusy, UsageError
from iquery.graph.store.backend import Backend, store_errors
from iquery.paths import make_private
from iquery.records import Json, Thread, Turn
from iquery.settings import Settings
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

    from iquery.data.limits import DataLimits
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

    def checkpoint(self, config: "RunnableConfig") -> "CheckpointTuple | None":
        with decoding(config["configurable"]["thread_id"], "its checkpoint"), self.saver() as saver:
            found = saver.get_tuple(config)
            if found and not isinstance(found.checkpoint["channel_values"], dict):
                raise TypeError("no checkpoint")
            return found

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
        """Show the turn as its thread's latest in the list of threads. The limits of every branch stay in force."""
        from iquery.data.limits import strictest

        known, source = self.thread(turn["thread_id"]), turn["source"]
        if known and known.limits:
            source = {**source, "limits": strictest(cast("DataLimits", known.limits), source.get("limits", {}))}
        title = shorten(one_line(turn["question"].replace("\0", "")), 120)
        row = {
            "id": turn["thread_id"],
            "title": known.title if known and turn["number"] != 1 else title,
            "status": status,
            "updated_at": dt.datetime.now(dt.UTC).isoformat(timespec="milliseconds"),
            "turn_count": turn["number"],
            "place": json.dumps(source),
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
            [(key,)] = self._rows(
                "SELECT COALESCE(MAX(number), 0) + 1 FROM iquery_turns WHERE thread_id = ?", thread_id
            )
            self.backend.execute("INSERT INTO iquery_turns VALUES (?, ?, ?)", thread_id, key, record)
            self.backend.prune(thread_id, KEPT_CHECKPOINTS)
        self.index(turn, turn["status"])
        return int(key)

    def newest_record(self, thread_id: str) -> tuple[int, Json]:
        """With its key, which is 0 where there is none."""
        rows = self._rows(f"{_RECORDS} ORDER BY number DESC LIMIT 1", thread_id)
        return (rows[0][0], _as_record(thread_id, *rows[0])) if rows else (0, {})

    def records(self, thread_id: str, last: int, most: int | None = None) -> list[Json]:
        """The branch that ends in the record with that key, from its first turn on, or its `most` last."""
        rows = dict(self._rows(_RECORDS, thread_id))
        branch: list[Json] = []
        while last in rows and len(branch) != most:
            branch.append(_as_record(thread_id, last, rows[last]))
            last = branch[-1]["parent"]
        return branch[::-1]

    def source(self, thread_id: str) -> "SourceRef | None":
        rows = self._rows("SELECT place FROM iquery_threads WHERE id = ?", thread_id)
        with decoding(thread_id, "its source"):
            return json.loads(rows[0][0]) if rows else None

    def readable_records(self, thread_id: str) -> list[Json]:
        """Of every branch, without the damaged ones."""
        found = []
        for row in self._rows(_RECORDS, thread_id):
            with suppress(DamagedThread):
                found.append(_as_record(thread_id, *row))
        return found

    def sources(self, thread_id: str) -> "list[SourceRef]":
        """All that the thread has asked about."""
        found = [record.get("source") for record in self.readable_records(thread_id)]  # Format 1 recorded none.
        with suppress(DamagedThread):
            found.append(self.source(thread_id))
        return [source for source in found if source]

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
        with store_errors():
            self.backend.erase_deleted()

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
            try:
                latest = self.checkpoint({"configurable": {"thread_id": thread.id}})
            except DamagedThread:
                thread.status = "damaged"
            else:
                if latest and latest.checkpoint["channel_values"].get("pending"):
                    thread.status = "waiting"
        return thread


@contextmanager
def decoding(thread_id: str, part: str) -> Iterator[None]:
    """Damaged bytes can make a decoder raise anything."""
    try:
        yield
    except (IQueryError, MemoryError):
        raise
    except Exception as error:
        raise DamagedThread(thread_id, part) from error


def _as_record(thread_id: str, key: int, record: bytes) -> Json:
    with decoding(thread_id, "one of its turns"):
        stored = {"parent": key - 1, **json.loads(zlib.decompress(record))}  # Format 1 had one branch.
        Turn.from_dict(stored)
        return stored


def _as_thread(row: tuple[Any, ...]) -> Thread:
    thread_id, title, status, updated_at, turn_count, source = row
    try:
        return Thread(thread_id, title, status, updated_at, turn_count, **json.loads(source))
    except (ValueError, TypeError):
        return Thread(thread_id, title, "damaged", updated_at, turn_count)


def _open(settings: Settings) -> Backend:
    backend: Backend
    make_private(settings.home)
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
