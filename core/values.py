"""Cell values as JSON can hold them, without losing a digit."""

import datetime as dt
import json
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    """None, a bool, a number, text, or a list or dict of those. What no float holds exactly becomes text."""
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            return _plain_decimal(value)
        case dt.datetime():
            return value.isoformat(sep=" ")
        case dt.date() | dt.time():
            return value.isoformat()
        case dt.timedelta():
            return _plain_duration(value)
        case bytes() | bytearray() | memoryview():
            return "0x" + bytes(value).hex()
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple() | set():
            return [plain(item) for item in value]
    return str(value)


def type_name(column: Iterable[Any]) -> str:
    """The one Python type of a column's values, by which `restored` undoes `plain`. Empty where there are several."""
    kinds = {type(value).__name__ for value in column if value is not None}
    return kinds.pop() if len(kinds) == 1 else ""


def restored(value: Any, kind: str) -> Any:
    return _READERS[kind](str(value)) if value is not None and kind in _READERS else value


def decoded_arguments(arguments: Any) -> Any:
    """A call's arguments, which servers encode as JSON once, twice or not at all. Text that is no JSON stays text."""
    with suppress(ValueError, RecursionError):
        for _ in range(2):
            if isinstance(arguments, str):
                arguments = json.loads(arguments, strict=False)  # Models put real line breaks inside strings.
    return arguments


def _plain_decimal(value: Decimal) -> int | float | str:
    if not value.is_finite():
        return str(value)
    if int(value.as_tuple().exponent) >= 0:
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else format(value, "f")


def _plain_duration(value: dt.timedelta) -> str:
    """Hours run past 24, as MySQL writes a TIME."""
    sign, size = ("-", -value) if value < dt.timedelta() else ("", value)
    minutes, seconds = divmod(size.days * 86_400 + size.seconds, 60)
    fraction = f".{size.microseconds:06}" if size.microseconds else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"


def _duration(text: str) -> dt.timedelta:
    hours, minutes, seconds = map(float, text.removeprefix("-").split(":"))
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if text.startswith("-") else 1)


_READERS: dict[str, Callable[[str], Any]] = {
    "float": float,
    "Decimal": Decimal,
    "datetime": dt.datetime.fromisoformat,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": _duration,
    "bytes": lambda text: bytes.fromhex(text[2:]),
}
