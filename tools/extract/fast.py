"""A long MySQL result by connectorx, for the column types that it reads exactly.

connectorx holds the whole result, can't be interrupted, and panics on a zero date. So it runs in a short-lived
process with a memory limit, and whenever it fails, or disagrees with the ordinary driver, that driver does the work.
"""

import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import pyarrow as pa

from iquery.errors import QueryTimeout

if TYPE_CHECKING:
    from iquery.data.sources.source import Source

# MySQL's codes for column types. Left out: TIME, YEAR, BIT, SET, JSON and geometry.
_INTEGERS, _DOUBLE, _DATES, _STRINGS = {1, 2, 3, 8, 9}, 5, {7, 10, 12}, {15, 249, 250, 251, 252, 253, 254}
_FLOAT, _DECIMAL, _UNFIXED_SCALE = 4, 246, 31
_MOST_PLACES, _MOST_WHOLE_DIGITS = 10, 18  # connectorx drops further places in silence.
_TOO_LARGE = 3
_OVERHEAD = 512 << 20
_BOOT = (  # Arrow would import numpy and pandas if it could, and needs neither here.
    "import sys; sys.path[:] = sys.argv[1:]; sys.modules.update(numpy=None, pandas=None); "
    "from iquery.tools.extract.fast import main; main()"
)


Description = Sequence[Sequence[Any]]  # As in the DB-API.


class TooLarge(Exception):
    pass


def frame_bytes(batch: Any) -> int:
    """About what the rows will take as a DataFrame, where no value takes less than eight bytes."""
    return sum(max(column.nbytes, 8 * len(column)) for column in batch.columns)


def suits(source: "Source", description: Description) -> bool:
    if source.dialect != "mysql" or not all(map(_is_exact, description)) or not importlib.util.find_spec("connectorx"):
        return False
    # connectorx wouldn't honour a URL's other options, such as those for TLS.
    return (url := source.url) is not None and bool(url.host) and set(url.query) <= {"charset"}


def _is_exact(column: Sequence[Any]) -> bool:
    _, kind, _, _, length, scale, *_ = column
    if kind == _DECIMAL:
        return bool(scale <= _MOST_PLACES and length - scale - bool(scale) <= _MOST_WHOLE_DIGITS + 1)
    return bool(scale == _UNFIXED_SCALE) if kind == _FLOAT else kind in {*_INTEGERS, _DOUBLE, *_DATES, *_STRINGS}


def read_again(source: "Source", sql: str, description: Description, path: Path, limit: int, seconds: float) -> bool:
    """`sql` has passed the guard, and `path` holds its first rows. True if `path` now holds them all."""
    url = source.url
    assert url and url.host
    account = ":".join(quote(part, safe="") for part in (url.username or "", url.password) if part is not None)
    host = f"[{url.host}]" if ":" in url.host else url.host
    time_limit = f"max_statement_time = {seconds:f}" if "MariaDB" in source.product else None
    ((modes,),) = source.query("SELECT @@sql_mode").rows
    job = {
        "url": f"mysql://{account}@{host}:{url.port or 3306}/{quote(url.database or '', safe='')}?prefer_socket=false",
        "sql": sql,
        "first": [
            "SET SESSION TRANSACTION READ ONLY",
            f"SET SESSION {time_limit or f'max_execution_time = {int(seconds * 1000)}'}",
            f"SET NAMES utf8mb4, SESSION sql_mode = '{modes}'",  # The server must read quotes as the guard did.
        ],
        # Binary is faster, but would give a FLOAT more digits than the server prints.
        "protocol": "text" if any(column[1] == _FLOAT for column in description) else "binary",
        "scales": [column[5] for column in description],
        "path": str(path),
        "limit": limit,
    }
    try:  # The password goes by pipe, where no other user can see it.
        done = subprocess.run(
            [sys.executable, "-I", "-c", _BOOT, *filter(None, sys.path)],
            input=json.dumps(job).encode(),
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise QueryTimeout(f"The query ran past its limit of {seconds:g} s. Aggregate, or select fewer rows.") from None
    if done.returncode == _TOO_LARGE or b"memory allocation of" in done.stderr:
        raise TooLarge
    return done.returncode == 0


def main() -> None:
    import connectorx

    from iquery.tools.python.worker.inside.confine import limit

    job = json.load(sys.stdin)
    limit(job["limit"] * 3 // 2 + _OVERHEAD)
    path, pieces = Path(job["path"]), []
    with pa.BufferReader(path.read_bytes()) as file:
        while file.tell() < file.size():
            pieces.append(pa.ipc.open_stream(file).read_all())
    whole = connectorx.read_sql(
        job["url"], job["sql"], return_type="arrow", protocol=job["protocol"], pre_execution_query=job["first"]
    )
    whole = pa.table(
        [_as_the_driver_reads(whole, pieces, at, scale) for at, scale in enumerate(job["scales"])],
        pieces[0].column_names,
    )
    if frame_bytes(whole) > job["limit"]:
        sys.exit(_TOO_LARGE)
    with path.open("wb") as file, pa.ipc.new_stream(file, whole.schema) as writer:
        writer.write_table(whole)
    os._exit(0)  # Tidying up would take another tenth of a second.


def _as_the_driver_reads(whole: Any, pieces: list[Any], position: int, scale: int) -> Any:
    """One column, in the type that the ordinary driver gives. Raises if their first rows differ."""
    column = whole.column(position)
    samples = [piece.column(position) for piece in pieces]
    kind = next((sample.type for sample in samples if sample.type != pa.null()), None)
    if column.null_count == len(column):
        column = pa.chunked_array([pa.nulls(len(column))])
    elif column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 29.85, not 29.850000381
    elif pa.types.is_decimal(column.type):
        column = column.cast(pa.decimal128(38, scale))
    elif kind is None and (pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)):
        raise ValueError("the first rows don't show whether this is text")
    elif kind is not None and not pa.types.is_decimal(kind):
        column = column.cast(kind)
    start = 0
    for sample in samples:
        if not sample.cast(column.type).equals(column.slice(start, len(sample))):
            raise ValueError("the readers disagree")
        start += len(sample)
    return column
