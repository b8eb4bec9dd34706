"""Turn an extract's batches into a DataFrame whose values are exact and whose types pandas can compute with."""

import contextlib
import mmap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from iquery.values import plain

_FLOAT_DIGITS = 15  # Any decimal of this many digits comes back from a float unchanged.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def read_frame(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The file holds Arrow streams end to end, since a column's type may differ from one batch to the next."""
    tables = []
    with path.open("rb") as opened:
        mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    with pa.BufferReader(pa.py_buffer(mapped)) as file:
        while file.tell() < file.size():
            tables.append(pa.ipc.open_stream(file).read_all())
    # Dropping the file's pages after each column keeps it from being in memory beside the frame.
    return frame_of(tables, lambda: mapped.madvise(mmap.MADV_DONTNEED) if hasattr(mapped, "madvise") else None)


def frame_of(tables: list[Any], after_column: Callable[[], None] = lambda: None) -> tuple[pd.DataFrame, list[str]]:
    """With what the model should know of its columns."""
    columns, notes = {}, []
    for position, name in enumerate(tables[0].column_names):
        chunks = [chunk for table in tables for chunk in table.column(position).chunks]
        column, mixed = _unified(chunks or [pa.array([], tables[0].schema.types[position])])
        after_column()
        if mixed or any(table.field(position).metadata for table in tables):
            notes.append(f"{name} holds values of several types, so it is text. Convert it with errors='coerce'.")
        columns[name] = _series(column)
        if pa.types.is_decimal(getattr(columns[name].dtype, "pyarrow_dtype", pa.null())):
            notes.append(f"{name} has more digits than a float holds, so it is decimal. Use astype(float) to plot.")
    return pd.DataFrame(columns, copy=False), notes


def _unified(chunks: list[Any]) -> tuple[Any, bool]:
    """One array, in memory of its own, and whether it had to become text."""
    chunks = [chunk.dictionary_decode() if pa.types.is_dictionary(chunk.type) else chunk for chunk in chunks]
    try:
        kind = _common_type({chunk.type for chunk in chunks})
        return pa.concat_arrays([chunk.cast(kind) for chunk in chunks]), False
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        texts = ([None if value is None else str(plain(value)) for value in chunk.to_pylist()] for chunk in chunks)
        return pa.concat_arrays([pa.array(text, pa.large_string()) for text in texts]), True


def _common_type(kinds: set[Any]) -> Any:
    kinds = {pa.large_string() if kind in (pa.string(), pa.string_view()) else kind for kind in kinds} - {pa.null()}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else pa.null()
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()  # The cast fails if an integer would lose a digit.
    if all(pa.types.is_integer(kind) or pa.types.is_decimal(kind) for kind in kinds):
        scale = max(getattr(kind, "scale", 0) for kind in kinds)
        digits = scale + max(kind.precision - kind.scale if pa.types.is_decimal(kind) else 20 for kind in kinds)
        if digits <= 76:
            return (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)
    raise pa.ArrowTypeError("no type holds them all")


def _series(column: Any) -> Any:
    if pa.types.is_decimal(column.type):
        column = _narrowed(column)
    elif pa.types.is_interval(column.type):
        column = _as_durations(column)
    kind = column.type
    if pa.types.is_decimal(kind):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        return pd.Series(column.to_pylist(), dtype=object)
    if pa.types.is_integer(kind) and kind != pa.uint64():
        column = column.cast(pa.int64())  # Arithmetic on a narrow integer wraps round in silence.
    elif kind == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 29.85, not 29.850000381
    elif pa.types.is_date(kind):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_timestamp(kind) and kind.tz == "Etc/UTC":  # To pandas, another type than "UTC".
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    series = column.to_pandas(types_mapper=_NULLABLE.get if column.null_count else None)
    return series if pa.types.is_large_string(kind) else series.copy()  # Arrow's memory can't be assigned to.


def _as_durations(column: Any) -> Any:
    """Unless one counts months, which have no fixed length."""
    spans = column.to_pylist()
    if any(span and span.months for span in spans):
        return column
    return pa.array(
        [span and span.days * 86_400 * 10**6 + span.nanoseconds // 1000 for span in spans], pa.duration("us")
    )


def _narrowed(column: Any) -> Any:
    """Decimals as integers or floats where those give back every digit; otherwise as they are."""
    if column.type.scale == 0:
        for kind in (pa.int64(), pa.uint64()):
            try:
                return column.cast(kind)
            except pa.ArrowInvalid:
                continue
        return column
    with contextlib.suppress(pa.ArrowInvalid):  # Dividing one exact float by another gives the nearest float.
        if pa.types.is_decimal128(column.type) and 0 < column.type.scale <= _FLOAT_DIGITS:
            whole = column.view(pa.decimal128(38, 0)).cast(pa.int64())
            if all(abs(end or 0) < 10**_FLOAT_DIGITS for end in pc.min_max(whole).as_py().values()):
                return pc.divide(whole.cast(pa.float64()), float(10**column.type.scale))
    # By way of text, since Arrow's own cast may miss the nearest float.
    pieces = []
    for start in range(0, len(column), 100_000):
        text = column.slice(start, 100_000).cast(pa.string())
        if column.type.precision > _FLOAT_DIGITS:
            digits = pc.replace_substring(pc.utf8_trim(text, "-0."), ".", "")
            if (pc.max(pc.binary_length(digits)).as_py() or 0) > _FLOAT_DIGITS:
                return column
        pieces.append(text.cast(pa.float64()))
    return pa.chunked_array(pieces, pa.float64())
