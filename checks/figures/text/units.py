"""Units of measure, as an answer writes them and as a column's name tells them."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    sizes: tuple[float, ...]  # In the dimension's base unit. A gigabyte has two.


_UNITS = {
    "bytes?|字节": Unit("data", (1,)),
    "Ki?B|kilobytes?": Unit("data", (1e3, 2**10)),
    "Mi?B|megabytes?": Unit("data", (1e6, 2**20)),
    "Gi?B|gigabytes?": Unit("data", (1e9, 2**30)),
    "Ti?B|terabytes?": Unit("data", (1e12, 2**40)),
    "ms|millis(?:econds?)?|毫秒": Unit("time", (1e-3,)),
    "seconds?|secs?|秒": Unit("time", (1,)),
    "minutes?|mins|(?<=\\d )min|分钟": Unit("time", (60,)),
    "hours?|hrs?|个?小时": Unit("time", (3600,)),
    "days?|天": Unit("time", (86_400,)),
    "weeks?|周": Unit("time", (604_800,)),
    "months?|个月": Unit("time", (2_629_800, 2_592_000)),
    "years?|yrs?|年": Unit("time", (31_557_600, 31_536_000)),
    "kg|kilo(?:gram)?s?|千克|公斤": Unit("weight", (1e3,)),
    "g|grams?|克": Unit("weight", (1,)),
    "lbs?|磅": Unit("weight", (453.592,)),
    "tonnes?|tons?|吨": Unit("weight", (1e6,)),
    "km|kilomet(?:re|er)s?|公里|千米": Unit("length", (1e3,)),
    "miles|英里": Unit("length", (1609.344,)),
    "mm|毫米": Unit("length", (1e-3,)),
    "cm|centimet(?:re|er)s?|厘米": Unit("length", (1e-2,)),
    "m|met(?:re|er)s?|米": Unit("length", (1,)),
    "lit(?:re|er)s?": Unit("volume", (1,)),
    "ml|毫升": Unit("volume", (1e-3,)),
    "Wh|瓦时": Unit("energy", (1,)),
    "kWh|千瓦时": Unit("energy", (1e3,)),
    "MWh|兆瓦时": Unit("energy", (1e6,)),
    "GWh|吉瓦时": Unit("energy", (1e9,)),
    "TWh": Unit("energy", (1e12,)),
    "kW|千瓦": Unit("power", (1e3,)),
    "MW|兆瓦": Unit("power", (1e6,)),
    "cents?|pence": Unit("money", (1e-2,)),
    "dollars?|euros?|美?元": Unit("money", (1,)),
}
MONEY = Unit("money", (1,))
_ANY = "|".join(f"({names})" for names in _UNITS)
_WRITTEN = re.compile(rf"[ -]?(?:{_ANY})(?![a-z])", re.I)
_IN_A_NAME = re.compile(
    rf"(?<![a-z])(?<!per )(?<!by )(?<!last )(?<!this )(?<![每今去上本全])(?:{_ANY})(?![a-z均龄份])", re.I
)
# What a column most often holds when its name does not say.
_USUALLY_STORED = {"data": (1,), "time": (1e-3, 1, 60), "weight": (1, 1e3), "length": (1e-2, 1), "energy": (1e3,)}


def unit_after(text: str, position: int) -> Unit | None:
    return _unit(_WRITTEN.match(text, position))


def unit_named(words: str) -> Unit | None:
    """In a heading. A singular such as "day" or "month" tells a period, and is no unit."""
    found = [*_IN_A_NAME.finditer(words)]
    is_a_period = found and found[-1][0].lower() in ("hour", "day", "week", "month", "year", "年", "周", "second")
    return None if not found or is_a_period else _unit(found[-1])


def conversions(stored: Unit | None, written: Unit | None) -> list[float]:
    """What a stored value may be multiplied by, to be told in the written unit."""
    if not written or stored == written or (stored and stored.dimension != written.dimension):
        return [1]
    if stored:
        return [size / other for size in stored.sizes for other in written.sizes]
    usual = _USUALLY_STORED.get(written.dimension, ())
    if written.sizes[0] > 3e7:
        usual = (86_400, 2_629_800)
    return [1, *(size / other for size in usual for other in written.sizes if size < other)]


def _unit(found: re.Match[str] | None) -> Unit | None:
    return list(_UNITS.values())[found.lastindex - 1] if found and found.lastindex else None
