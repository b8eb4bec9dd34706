"""Threads in one SQLite file under `IQUERY_HOME`, locked through files beside it."""

import sqlite3
import zlib
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from iquery.errors import SetupError
from iquery.graph.store.backend import TABLES, insert_clause, prune_checkpoints
from iquery.paths import folder_name

_BUSY_SECONDS = 60
_PACKED_FROM = 48_000


class PackingSerializer(JsonPlusSerializer):
    """Every checkpoint holds the whole state, so a large one is compressed. A plain question's is not worth it."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return (f"{kind}+zlib", zlib.compress(data, 1)) if len(data) > _PACKED_FROM else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, packed, _ = data[0].partition("+zlib")
        return super().loads_typed((kind, zlib.decompress(data[1])) if packed else data)


class SQLiteBackend:
    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._locks_folder = home / "locks"
        self._locks_folder.mkdir(exist_ok=True)
        self._locks: dict[str, BaseFileLock] = {}
        self._connection = sqlite3.connect(home / "threads.sqlite", timeout=_BUSY_SECONDS, check_same_thread=False)
        # With a write-ahead log this survives any crash of the process. A power cut may cost the last steps.
        self._connection.execute("PRAGMA synchronous = NORMAL")
        self._connection.execute("PRAGMA secure_delete = ON")
        self._saver = SqliteSaver(self._connection, serde=PackingSerializer())

    def saver(self) -> nullcontext[SqliteSaver]:
        return nullcontext(self._saver)

    def set_up_saver(self) -> None:
        self._saver.setup()

    def execute(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with self._saver.lock, self._connection:
            return self._connection.execute(sql, values).fetchall()

    def upsert(self, table: str, key: tuple[str, ...], row: dict[str, Any]) -> None:
        self.execute(f"REPLACE {insert_clause(table, row)}", *row.values())

    def setting_up(self) -> BaseFileLock:
        return FileLock(self._locks_folder / ".setup")

    def create_tables(self) -> None:
        for table in TABLES:
            self.execute(table.format(key="TEXT", text="TEXT", blob="BLOB", options=""))

    def acquire(self, thread_id: str) -> bool:
        lock = FileLock(self._locks_folder / folder_name(thread_id), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._locks[thread_id] = lock
        return True

    def release(self, thread_id: str) -> None:
        self._locks.pop(thread_id).release()

    def prune(self, thread_id: str, keep: int) -> None:
        prune_checkpoints(self, "writes", thread_id, keep)

    def erase_deleted(self) -> None:
        with suppress(sqlite3.OperationalError):  # It needs free space, which may be what the deletion is for.
            self.execute("VACUUM")  # Pages that were freed without `secure_delete` still hold their text.
        [(is_busy, _, _)] = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_busy:
            raise SetupError(
                "The thread is deleted, but a program that is reading threads.sqlite keeps its text in the "
                "write-ahead log. Close that program, and the log is emptied when iQuery next ends."
            )

    def close(self) -> None:
        self._connection.close()
