"""A driver's rows as Arrow, without changing a value."""

import datetime as dt
import json
from collections.abc import Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from iquery.values import plain

_SIMPLE = {
    bool: pa.bool_(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
    dt.date: pa.date32(),
    dt.timedelta: pa.duration("us"),
}
_UNFIT = (pa.ArrowException, OverflowError, ValueError)


def to_batch(names: list[str], rows: Sequence[Sequence[Any]]) -> Any:
    """Arrow's own inference isn't used: it would turn text into bytes, or drop a time of day, to find one type."""
    fields, arrays = [], []
    for position, name in enumerate(names):
        values = list(map(itemgetter(position), rows))
        kinds = set(map(type, values)) - {type(None)}
        try:
            array = _typed(values, kinds)
        except _UNFIT:
            array = None
        mixed = array is None and len(kinds) > 1 and not kinds & {dict, list}
        arrays.append(pa.array([_text(value) for value in values], pa.string()) if array is None else array)
        fields.append(pa.field(name, arrays[-1].type, metadata={"mixed": "yes"} if mixed else None))
    return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))


def _typed(values: list[Any], kinds: set[type]) -> Any:
    """None where only text can hold the values."""
    if not kinds:
        return pa.nulls(len(values))
    if kinds == {int}:
        try:
            return pa.array(values, pa.int64())
        except _UNFIT:
            return _decimals(values)
    if kinds == {int, float}:
        return pa.array(values, pa.float64())  # Raises if an integer would lose a digit.
    if kinds <= {int, Decimal}:
        return _decimals(values)
    if len(kinds) > 1:
        return None
    if (kind := next(iter(kinds))) in _SIMPLE:
        return pa.array(values, _SIMPLE[kind])
    if kind in (dt.datetime, dt.time):
        zoned = next(value for value in values if value is not None).tzinfo is not None
        if kind is dt.datetime:
            return pa.array(values, pa.timestamp("us", "UTC" if zoned else None))
        return None if zoned else pa.array(values, pa.time64("us"))
    return None


def _decimals(values: list[Any]) -> Any:
    """By way of text, which is several times faster than Arrow's reading of Decimal objects."""
    text = pa.array([None if value is None else str(value) for value in values], pa.string())
    if pc.any(pc.match_substring_regex(text, "[EN]")).as_py():  # 1E-7, or PostgreSQL's NaN, which pandas calls missing.
        numbers = (None if value is None or value != value else format(Decimal(value), "f") for value in values)
        text = pa.array(list(numbers), pa.string())
    length, point = pc.binary_length(text), pc.find_substring(text, ".")
    whole = pc.if_else(pc.less(point, 0), length, point)
    scale = max(0, (pc.max(pc.subtract(length, whole)).as_py() or 0) - 1)
    digits = (pc.max(whole).as_py() or 1) + scale
    return text.cast((pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale))


def _text(value: Any) -> str | None:
    simple = plain(value)
    return simple if simple is None or isinstance(simple, str) else json.dumps(simple, ensure_ascii=False)
