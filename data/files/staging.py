"""The working database of one load."""

import itertools
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from iquery.data.files.names import literal
from iquery.events import Progress
from iquery.settings import Settings

MEMORY_MB = 400
_QUIET_SECONDS = 0.5


class Staging:
    """The connection, scratch space and progress bar."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path, settings: Settings, progress: Progress):
        self.scratch = scratch
        self.settings = settings
        self._connection = connection
        self._progress = progress
        self._started = time.monotonic()
        self._numbers = itertools.count()
        self._label, self._span, self._share = "", (0.0, 1.0), 0.0
        self._memory_mb = MEMORY_MB

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def new_name(self) -> str:
        return f"staged_{next(self._numbers)}"

    def reserve_memory(self, columns: int) -> None:
        """DuckDB can spill rows to disk, but needs a buffer in memory for each column."""
        self._memory_mb = max(self._memory_mb, columns * 12)
        self.run(f"SET memory_limit = '{self._memory_mb}MB'")

    def begin(self, label: str, start: float, end: float) -> None:
        self._label, self._span = f"Loading {label}", (start, end)

    def advance(self, share: float) -> None:
        """Report the share done of the current file, once the load has proved slow."""
        start, end = self._span
        self._share = max(self._share, start + (end - start) * min(share, 1))
        if time.monotonic() - self._started > _QUIET_SECONDS:
            self._progress(self._label, self._share)


def list_sql(values: Sequence[object], sql_type: str) -> str:
    """A long list as one literal. Passing it as a parameter would import pandas."""
    return f"from_json({literal(json.dumps(values))}, '[\"{sql_type}\"]')"
