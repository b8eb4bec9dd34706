"""Numbers and dates, as people write them."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from iquery.models.builtin.language import Token, vocabulary

Period = tuple[dt.date, dt.date]  # Its first day, and the day after its last.

_NUMBER = re.compile(r"[0-9][0-9,]{0,17}(?:\.[0-9]{1,17})?")
_DIGITS = {"两": 2} | {digit: value for value, digit in enumerate("零一二三四五六七八九十")}
_POWERS = "百千万亿"
NUMERALS = "0123456789" + "".join(_DIGITS) + _POWERS
_NUMERAL = re.compile(rf"(?<!\d)[{''.join(_DIGITS)}][{''.join(_DIGITS)}{_POWERS}]*")
_RANGE_TO_A_POWER = re.compile(f"[到至~-][{NUMERALS}]*[{_POWERS}]")
_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern + r"(?!\d)")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>\d\d?)(?:[-/]{_DAY})?",
        rf"{_YEAR} ?年(?: ?(?P<month>\d\d?) ?月份?(?: ?{_DAY} ?[日号])?)?",
        rf"(?P<month>[A-Za-z]+)\.? (?:{_DAY},? |of )?{_YEAR}",
        rf"{_DAY} (?P<month>[A-Za-z]+),? {_YEAR}",
    )
]


def numbers(tokens: Sequence[Token], start: int) -> Iterator[tuple[int, int | float]]:
    """The numbers written in digits that begin at `start`, each with where it ends."""
    sign, at = 1, start
    if tokens[at].text == "-" and at + 1 < len(tokens) and tokens[at].end == tokens[at + 1].start:
        if at and tokens[at - 1].end == tokens[at].start and tokens[at - 1].text[-1].isdigit():
            return
        sign, at = -1, at + 1
    if not _NUMBER.fullmatch(tokens[at].text):
        return
    number = sign * Decimal(tokens[at].text.replace(",", ""))
    yield at + 1, exact(number)
    first, second, third = (*(token.folded for token in tokens[at + 1 : at + 4]), "", "", "")[:3]
    if (multiplier := vocabulary().multipliers.get(first)) and not _NUMBER.fullmatch(second):  # Not 1万5.
        yield at + 2, exact(number * multiplier)
    if (multiplier := vocabulary().multipliers.get(third)) and _NUMBER.fullmatch(second):  # 2 to 3 thousand
        yield at + 1, exact(number * multiplier)


def chinese_numbers(text: str, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, int | float]]:
    """A numeral is read whole or not at all: 三十 holds no 三, and 两三 is no one number."""
    found = next((run for run in _NUMERAL.finditer(text) if run.start() == tokens[start].start), None)
    if not found or not (end := end_of(tokens, found.end())):
        return
    if set(found[0]).isdisjoint(_POWERS) and _RANGE_TO_A_POWER.match(text, found.end()):
        return  # 三到五千 may begin at 3, or at 3,000.
    if found[0] in _DIGITS:
        yield end, _DIGITS[found[0]]
    elif set(found[0]) & {"十", *_POWERS}:
        from cn2an import cn2an

        with suppress(ValueError):
            yield end, exact(Decimal(str(cn2an(found[0], "normal"))))


def exact(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def periods(text: str, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, Period]]:
    """The longest date that begins at `start`, with where it ends. A year in digits alone is a number."""
    first = tokens[start]
    for pattern in _DATES:
        found = pattern.fullmatch(first.text) if first.quoted else pattern.match(text, first.start)
        end = found and (start + 1 if first.quoted else end_of(tokens, found.end()))
        if found and end and (period := _period(**found.groupdict())):
            yield end, period
            return


def end_of(tokens: Sequence[Token], offset: int) -> int | None:
    """The position after the token that ends at this character."""
    return next((at for at, token in enumerate(tokens, 1) if token.end == offset), None)


def relative_period(unit: str, distance: int) -> Period:
    today = dt.date.today()
    if unit == "year":
        return dt.date(today.year + distance, 1, 1), dt.date(today.year + distance + 1, 1, 1)
    return _month(today.year, today.month + distance), _month(today.year, today.month + distance + 1)


def _month(year: int, month: int) -> dt.date:
    return dt.date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)


def year_of(number: object) -> Period | None:
    return _period(str(number)) if re.fullmatch(_YEAR, str(number)) else None


def _period(year: str, month: str | None = None, day: str | None = None) -> Period | None:
    if not month:
        return dt.date(int(year), 1, 1), dt.date(int(year) + 1, 1, 1)
    number = int(month) if month.isdigit() else vocabulary().months.get(month.lower(), 0)
    try:
        first = dt.date(int(year), number, int(day or 1))
    except ValueError:
        return None
    return first, first + dt.timedelta(days=1) if day else _month(first.year, number + 1)
