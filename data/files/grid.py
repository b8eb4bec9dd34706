"""A file's cells as text in DuckDB, before anything is known about their meaning."""

import csv
import itertools
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from iquery.data.files.inputs import UnreadableFile
from iquery.data.files.names import path_literal
from iquery.events import Progress
from iquery.settings import Settings

MAX_COLUMNS = 2000
MAX_LINE_BYTES = 8 * 2**20
MEMORY_MB = 400
_QUIET_SECONDS = 0.5

# Trims, drops what can't be seen, and unwraps ="007", which is how exports keep Excel from eating zeros.
_TIDY = r"""
CREATE TEMP MACRO tidy(cell) AS nullif(
    CASE WHEN regexp_full_match(cell, '[!-<>-~]([ -~]*[!-~])?') THEN cell
    ELSE regexp_replace(
        regexp_replace(
            nfc_normalize(regexp_replace(regexp_replace(cell, '[\x00\x1a\x{200b}\x{feff}]', '', 'g'),
                                         '[\x{a0}\x{2007}\x{2009}\x{202f}]', ' ', 'g')),
            '^[\s\x{3000}\x{200e}]+|[\s\x{3000}\x{200e}]+$', '', 'g'),
        '^="([^"]*)"$', '\1')
    END, '')
"""


class Staging:
    """The connection, scratch space and progress bar of one load."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path, settings: Settings, progress: Progress):
        self.scratch = scratch
        self.settings = settings
        self._connection = connection
        self._progress = progress
        self._started = time.monotonic()
        self._numbers = itertools.count()
        self._label, self._span, self._share = "", (0.0, 1.0), 0.0
        self._memory_mb = MEMORY_MB
        self.run(_TIDY)

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, list(parameters) or None).fetchall()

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


@dataclass(frozen=True)
class GridRow:
    line: int
    fields: int
    """How many cells the line itself had, empty ones too."""
    cells: tuple[str, ...]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class Grid:
    """The relation `name` has the columns `line`, `fields`, and `c0`, `c1` and so on, which are NULL where empty."""

    staging: Staging
    label: str
    name: str
    width: int
    sheet: str | None = None
    separator: str | None = None
    point_columns: set[int] = field(default_factory=set)
    """Columns whose numbers the file stored as numbers, so that their point is known to be a decimal point."""
    nested_columns: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def cells_sql(self) -> str:
        return ", ".join(f"c{index}" for index in range(self.width))

    @property
    def blank_sql(self) -> str:
        return f"coalesce({self.cells_sql}) IS NULL"

    def position(self, line: int) -> str:
        return f"{'line' if self.sheet is None else 'row'} {line}"

    def rows(self, where: str, limit: int, *, last: bool = False) -> list[GridRow]:
        """The first or the last rows that meet a condition, in the file's order."""
        # Finding the lines first spares DuckDB from sorting every column.
        order = "DESC" if last else "ASC"
        lines = self.staging.run(f"SELECT line FROM {self.name} WHERE {where} ORDER BY line {order} LIMIT {limit}")
        if not lines:
            return []
        found = self.staging.run(
            f"SELECT line, fields, {self.cells_sql} FROM {self.name} "
            f"WHERE line BETWEEN {min(lines)[0]} AND {max(lines)[0]} AND ({where})"
        )
        return [GridRow(line, fields, tuple(cell or "" for cell in cells)) for line, fields, *cells in sorted(found)]


def check_width(label: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise UnreadableFile(
            f"{label} has more than the limit of {MAX_COLUMNS:,} columns. Save the ones that you need."
        )


def stage_rows(staging: Staging, label: str, rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    """Stream numbered rows of any lengths into DuckDB, by way of a regular CSV file."""
    name, width = staging.new_name(), 1
    regular = staging.scratch / f"{name}.csv"
    with regular.open("w", encoding="utf-8", errors="replace", newline="") as out:
        write = csv.writer(out).writerow
        for line, cells in rows:
            if len(cells) > width:
                width = len(cells)
                check_width(label, width)
            write((line, len(cells), *cells))
    source = csv_sql(
        regular, ",", width, ("line", "fields"), r"null_padding = true, parallel = false, new_line = '\r\n'"
    )
    staging.reserve_memory(width)
    staging.run(f"CREATE TABLE {name} AS SELECT line, fields, {tidied_sql(width)} FROM {source}")
    regular.unlink()
    return Grid(staging, label, name, width)


def csv_sql(path: Path, separator: str, width: int, counters: Sequence[str], options: str) -> str:
    """A call of DuckDB's CSV reader that leaves it nothing to guess."""
    columns = [f"{name}: 'BIGINT'" for name in counters] + [f"c{index}: 'VARCHAR'" for index in range(width)]
    return (
        f"read_csv({path_literal(path)}, columns = {{{', '.join(columns)}}}, delim = '{separator}', quote = '\"', "
        "escape = '\"', header = false, auto_detect = false, hive_partitioning = false, "
        f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}, {options})"
    )


def tidied_sql(width: int) -> str:
    return ", ".join(f"tidy(c{index}) AS c{index}" for index in range(width))
