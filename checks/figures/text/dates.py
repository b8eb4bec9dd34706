"""Dates and periods in text. A date is one claim, not three numbers."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_QUARTERS = {
    **dict(zip("1234一二三四", (1, 2, 3, 4) * 2, strict=True)),
    "first": 1,
    "second": 2,
    "third": 3,
    "fourth": 4,
}
_NAME = (
    r"(?P<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_START, _END = r"(?<![\dA-Za-z_.])", r"(?![\d%]|[.,]\d)"
_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"{_START}{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}(?!\d)",
        rf"{_START}{_DAY}(?P<swap>[-/.])(?P<month>3[01]|[12]\d|0?[1-9])(?P=swap){_YEAR}{_END}",
        rf"{_START}{_YEAR}[-/](?P<month>1[0-2]|0[1-9]){_END}",
        rf"(?<!\d){_YEAR} ?年 ?{_MONTH} ?月(?: ?{_DAY} ?[日号])?",
        rf"(?<![\d.]){_MONTH} ?月(?: ?{_DAY} ?[日号])?",
        rf"\b{_NAME}\.? {_DAY}(?:st|nd|rd|th)?(?:,? {_YEAR})?{_END}(?![A-Za-z])",
        rf"{_START}(?<!,){_DAY}(?:st|nd|rd|th)?(?: of)? {_NAME}(?:,? {_YEAR}{_END})?",
        rf"\b{_NAME}\.?,? {_YEAR}{_END}",
        rf"{_START}{_YEAR}[- 年]?Q ?(?P<quarter>[1-4])(?!\d)",
        rf"{_START}Q ?(?P<quarter>[1-4])(?!\d)(?: (?:of )?{_YEAR}{_END})?",
        rf"(?:{_YEAR} ?年的?)?(?<![前这])第?(?P<quarter>[1-4一二三四])季度",
        rf"\b(?P<quarter>first|second|third|fourth) quarter(?: of {_YEAR})?",
        rf"(?<![A-Za-z]){_NAME}(?! [A-Z][a-z])",
    )
)
_MAY_HOLD_ONE = re.compile(rf"\d{{4}}[-/.]\d|\d[-/.]\d{{4}}|月|季度|quarter|Q ?\d|{_NAME}")
_BARE_YEAR = re.compile(rf"(?<![\d_.,$€£¥])(?P<year>(?:19|20)\d\d){_END}")


class Period(NamedTuple):
    """0 where the text leaves a part out. Periods of one form sort by time."""

    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0

    def holds(self, other: "Period") -> bool:
        """A year is passed over where the other has none, as in a result by month."""
        same_year = not (self.year and other.year) or self.year == other.year
        if not self.quarter:
            return self.year == other.year
        return same_year and all(not part or part == theirs for part, theirs in zip(self[1:], other[1:], strict=True))


@dataclass(frozen=True)
class DateMention:
    start: int
    end: int
    readings: tuple[Period, ...]  # Two for 03/04/2024.

    def holds(self, period: Period) -> bool:
        return any(reading.holds(period) for reading in self.readings)


def period(year: int = 0, month: int = 0, day: int = 0) -> Period:
    return Period(year, (month + 2) // 3, month, day)


def take_dates(text: str) -> tuple[list[DateMention], str]:
    """The dates in a text, and the text with blanks in their place."""
    found: list[DateMention] = []

    def take(match: re.Match[str]) -> str:
        parts = match.groupdict()
        year, month, day = (int(parts.get(name) or 0) for name in ("year", "month", "day"))
        if name := parts.get("name"):
            month = _MONTHS.index(name[:3].lower()) + 1
        quarter = parts.get("quarter")
        reading = Period(year, _QUARTERS[quarter]) if quarter else period(year, month, day)
        found.append(
            DateMention(*match.span(), (reading, period(year, day, month)) if parts.get("swap") else (reading,))
        )
        return " " * len(match[0])

    if _MAY_HOLD_ONE.search(text):
        for form in _FORMS:
            text = form.sub(take, text)
    return found, text


def periods_in(text: str) -> list[DateMention]:
    """The dates, and the numbers that may be years."""
    dates, rest = take_dates(text)
    return [*dates, *(DateMention(*year.span(), (Period(int(year[0])),)) for year in _BARE_YEAR.finditer(rest))]


def day_before(day: Period) -> Period:
    """`< '2025-01-01'` is told as "up to 31 December 2024"."""
    try:
        before = dt.date(day.year, day.month, day.day) - dt.timedelta(days=1)
    except (ValueError, OverflowError):
        return day
    return period(before.year, before.month, before.day)
