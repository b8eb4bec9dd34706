"""A SQLite database that lives in the user's own Engine. iQuery reads a private copy, and never their connection."""

import shutil
import sqlite3
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy

from iquery.data.sources.engines.protocol import Fetch
from iquery.data.sources.engines.sqlite import SQLite
from iquery.paths import replacing


class SQLiteInMemory(SQLite):
    def __init__(self, own: sqlalchemy.Engine) -> None:
        folder = tempfile.mkdtemp(prefix="iquery-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        super().__init__(Path(folder, "copy.sqlite"))
        self._original: sqlite3.Connection = _driver_connection(own)
        self._copied: tuple[int, ...] = ()
        self._lock = threading.Lock()
        self._copy()

    def _copy(self) -> None:
        with self._lock:
            counters = "SELECT * FROM pragma_page_count, pragma_schema_version, pragma_data_version"
            pages, *versions = self._original.execute(counters).fetchone()
            state = (self._original.total_changes, self._original.in_transaction, *versions)
            if state != self._copied:
                with replacing(self.path) as draft:
                    draft.write_bytes(self._original.serialize() if pages else b"")
                self._copied = state

    def version(self, fetch: Fetch) -> str:
        """Also brings the copy up to date, where the user's connection is open and lets this thread use it."""
        with suppress(sqlite3.ProgrammingError):
            self._copy()
        return super().version(fetch)


def _driver_connection(engine: sqlalchemy.Engine) -> Any:
    if isinstance(engine.pool, sqlalchemy.StaticPool):  # Returning its one connection would roll the user's work back.
        return engine.pool.connection.driver_connection
    pooled = engine.raw_connection()
    try:
        return pooled.driver_connection
    finally:
        pooled.close()
