"""Dates in text. A date is one claim, not three numbers."""

import datetime as dt
import re
from dataclasses import dataclass

Day = tuple[int | None, int | None, int | None]  # Year, month and day; None where the text leaves it out.

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    r"(?P<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_START, _END = r"(?<![\dA-Za-z_.])", r"(?![\d%]|[.,]\d)"
_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"{_START}{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}(?!\d)T?",
        rf"{_START}{_DAY}(?P<swap>[-/.])(?P<month>3[01]|[12]\d|0?[1-9])(?P=swap){_YEAR}{_END}",
        rf"{_START}{_YEAR}[-/](?P<month>1[0-2]|0[1-9]){_END}",
        rf"(?<!\d){_YEAR} ?年 ?{_MONTH} ?月(?: ?{_DAY} ?[日号])?",
        rf"(?<![\d.]){_MONTH} ?月(?: ?{_DAY} ?[日号])?",
        rf"\b{_NAME} {_DAY}(?:st|nd|rd|th)?(?:,? {_YEAR})?{_END}(?![A-Za-z])",
        rf"{_START}(?<!,){_DAY}(?:st|nd|rd|th)?(?: of)? {_NAME}(?:,? {_YEAR}{_END})?",
        rf"\b{_NAME},? {_YEAR}{_END}",
    )
)
_MAY_HOLD_ONE = re.compile(rf"\d{{4}}[-/.]\d|\d[-/.]\d{{4}}|月|{_NAME}")
_CLOCK = re.compile(r"(?<![\d.])\d{1,2}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?(?!\d)")


@dataclass(frozen=True)
class DateMention:
    text: str
    readings: tuple[Day, ...]  # Two for 03/04/2024.

    def fits(self, known: Day) -> bool:
        return any(
            all(part is None or part == other for part, other in zip(reading, known, strict=True))
            for reading in self.readings
        )


def take_dates(text: str) -> tuple[list[DateMention], str]:
    """The dates in a text, and the text without them and without clock times."""
    found: list[DateMention] = []

    def take(match: re.Match[str]) -> str:
        parts = match.groupdict()
        year, month, day = (int(parts[name]) if parts.get(name) else None for name in ("year", "month", "day"))
        if name := parts.get("name"):
            month = _MONTHS.index(name[:3].lower()) + 1
        swapped = ((year, day, month),) if parts.get("swap") else ()
        found.append(DateMention(match[0].rstrip("T."), ((year, month, day), *swapped)))
        return " "

    if _MAY_HOLD_ONE.search(text):
        for form in _FORMS:
            text = form.sub(take, text)
    return found, _CLOCK.sub(" ", text) if ":" in text else text


def day_before(day: Day) -> Day:
    """`< '2025-01-01'` is told as "up to 31 December 2024"."""
    try:
        before = dt.date(day[0] or 0, day[1] or 0, day[2] or 0) - dt.timedelta(days=1)
    except (ValueError, OverflowError):
        return day
    return before.year, before.month, before.day
