"""Stream a query's whole result to a file of Arrow batches, in bounded memory, up to the size limit."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from iquery.data.sources.query import ParsedQuery
from iquery.data.sources.source import RowStream, Source
from iquery.errors import Refused
from iquery.events import Progress
from iquery.records import EngineWarning
from iquery.settings import Settings
from iquery.tools.extract import fast
from iquery.tools.extract.batches import to_batch

_BATCH_ROWS, _BATCH_BYTES = 10_000, 4 << 20
_LONG_RESULT = 9_000  # Rows. A shorter one isn't worth a second connection.
_QUICK_SECONDS = 3  # A query that is slower to begin isn't worth running again.


def write_extract(
    source: Source, query: ParsedQuery, path: Path, settings: Settings, progress: Progress
) -> tuple[list[str], list[EngineWarning]]:
    """Returns what the model should know of the columns, and the engine's warnings (none from the fast reader)."""
    limit, started = settings.max_extract_mb << 20, time.monotonic()
    with source.stream(query) as stream:
        names = distinct_names(stream.columns)
        notes = [
            f"The column {old!r} is named {new!r}, as names must differ."
            for old, new in zip(stream.columns, names, strict=True)
            if old != new
        ]
        description = stream.description
        may_hurry = time.monotonic() - started < _QUICK_SECONDS
        for rows in _write(stream, names, path, limit):
            progress(f"Extracting: {rows:,} rows so far", None)
            if may_hurry and rows > _LONG_RESULT:
                if fast.suits(source, description):
                    break
                may_hurry = False
        else:
            return notes, stream.warnings()

    progress("Extracting", None)
    try:
        if fast.read_again(source, query.sql, description, path, limit, settings.timeout):
            return notes, []
    except fast.TooLarge:
        raise _too_large(limit) from None
    with source.stream(query) as stream:
        for rows in _write(stream, names, path, limit):
            progress(f"Extracting: {rows:,} rows so far", None)
        return notes, stream.warnings()


def read_rows(path: Path) -> Iterator[tuple[Any, ...]]:
    """The rows of an extract, a batch at a time."""
    with pa.memory_map(str(path)) as file:
        while file.tell() < file.size():
            for batch in pa.ipc.open_stream(file):
                for start in range(0, batch.num_rows, _BATCH_ROWS):
                    columns = batch.slice(start, _BATCH_ROWS).columns
                    yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _write(stream: RowStream, names: list[str], path: Path, limit: int) -> Iterator[int]:
    """Yields the count of rows written. Each batch is a stream of its own, with its own types."""
    rows = size = 0
    with path.open("wb") as file:
        for batch in _batches(stream, names):
            rows, size = rows + batch.num_rows, size + fast.frame_bytes(batch)
            if size > limit:
                raise _too_large(limit)
            with pa.ipc.new_stream(file, batch.schema) as writer:
                writer.write_batch(batch)
            file.flush()
            yield rows


def _batches(stream: RowStream, names: list[str]) -> Iterator[Any]:
    """The first is empty, so that a result with no rows still has its columns."""
    if stream.arrow:
        reader = stream.arrow()
        yield pa.RecordBatch.from_pylist([], schema=reader.schema).rename_columns(names)
        yield from (batch.rename_columns(names) for batch in reader)
        return
    yield to_batch(names, [])
    count = 16  # Batches grow only while rows are small.
    while rows := stream.fetch(count):
        yield (batch := to_batch(names, rows))
        count = max(1, min(count * 8, _BATCH_ROWS, _BATCH_BYTES * len(rows) // (batch.nbytes + 1)))


def distinct_names(columns: list[str]) -> list[str]:
    """A join's `SELECT *` repeats its key. With two columns of one name, df[name] would be a frame."""
    names: list[str] = []
    for column in columns:
        name, number = column, 1
        while name in names or (number > 1 and name in columns):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names


def _too_large(limit: int) -> Refused:
    return Refused(
        f"The result is larger than {limit >> 20} MB (IQUERY_MAX_EXTRACT_MB), so nothing was loaded. "
        "Aggregate in SQL, or select fewer rows or columns."
    )
