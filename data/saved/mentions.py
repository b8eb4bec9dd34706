"""Whether a question gives a word, a number or a date that a query holds."""

import calendar
import datetime as dt
import re
from contextlib import suppress

_DATE = re.compile(r"(?<![\d.])((?:19|20)\d\d)(?:[-/.]?(\d\d?)(?:[-/.]?(\d\d?))?)?(?!\d)")
_DAY = dt.timedelta(days=1)


def mentions(text: str, part: str) -> bool:
    """As a whole word or number, in any case. Chinese has no such bounds."""
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(part.casefold())}(?![a-z0-9])", text.casefold()))


def dates_in(value: str) -> list[re.Match[str]]:
    """What may be a year, a month or a day."""
    return list(_DATE.finditer(value))


def mentions_date(text: str, date: re.Match[str]) -> bool:
    """Whether the text gives that date, or a year or a month that begins or ends on it."""
    year, month, day = (int(part or 0) for part in date.groups())
    if mentions(text, date[0]):
        return True
    if not day:
        return _mentions_month_of(text, year, month)
    with suppress(ValueError):
        given = dt.date(year, month, day)
        for each in (given, given - _DAY):  # A range may stop on the day after its last.
            is_edge = (each == given and each.day == 1) or (each + _DAY).day == 1
            if is_edge and each.month == (1 if each.day == 1 else 12) and mentions(text, str(each.year)):
                return True
            has_day = is_edge or re.search(rf"(?<!\d)0?{each.day}(?!\d)", text)
            if has_day and _mentions_month_of(text, each.year, each.month):
                return True
    return False


def mentions_month(text: str, month: int) -> bool:
    return 1 <= month <= 12 and any(
        mentions(text, names[month]) for names in (calendar.month_name, calendar.month_abbr)
    )


def _mentions_month_of(text: str, year: int, month: int) -> bool:
    if re.search(rf"{year} ?[-/.年] ?0?{month}(?!\d)", text):
        return True
    return mentions(text, str(year)) and (mentions_month(text, month) or mentions(text, f"Q{(month + 2) // 3}"))
