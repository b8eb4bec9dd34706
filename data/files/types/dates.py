"""The spellings of one date or time."""

import re
import unicodedata
from datetime import date
from functools import cache

from iquery.data.files.types.shapes import narrowed

ORDERS = ("dmy", "mdy", "ymd")

# No lookarounds or named groups: DuckDB runs these too.
CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([AaPp])\.?[Mm]\.?)? ?(Z|UTC|GMT)? ?(?:([-+])(\d\d):?(\d\d)?)?"
TRAILING_CLOCK = rf"(?:^|T|,? +(?:at )?)(上午|下午)? ?{CLOCK}$"

_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"^(?:{'|'.join(_WEEKDAYS)})[a-z]*\.?,? +| ?\(?(?:星期|周)[一二三四五六日天]\)?$")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/]|\. ?| ?[年년] ?)(\d\d?)(?:[-/]|\. ?| ?[月월] ?)(\d\d?) ?[日号일.]?")
_ALL_DIGITS = re.compile(r"(\d\d?)(?:([-/]|\. ?)(\d\d?)\2(\d{4})|([-/])(\d\d?)\5(\d\d))|(\d\d)\.(\d\d)\.(\d\d)")
_NAME, _DAY, _YEAR = r"(?P<month>[^\W\d]{3,10})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<year>\d{4}|\d\d)"
_NAMED = (
    re.compile(rf"{_DAY}(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]|, ?| de )?{_YEAR}"),
    re.compile(rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}"),
    re.compile(rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}"),
)

Parts = tuple[str, str, str]
"""The year, month and day, as written."""


def date_parts(text: str) -> dict[str, Parts]:
    """How the text divides under each order of day, month and year. Empty if it is not spelled like a date."""
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    if found := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(ORDERS, (found[1], found[2], found[3]))
    if found := _ALL_DIGITS.fullmatch(text):
        first, second, third = re.findall(r"\d+", text)
        parts = {"dmy": (third, second, first), "mdy": (third, first, second)}
        return parts | {"ymd": (first, second, third)} if len(first) == len(third) == 2 else parts
    for spelling in _NAMED:
        if (found := spelling.fullmatch(text)) and (month := _month(found["month"])):
            return dict.fromkeys(ORDERS, (found["year"], str(month), found["day"]))
    return {}


def to_date(parts: Parts, last_year: int) -> date | None:
    """A year of two digits falls in the hundred years up to `last_year`."""
    year, month, day = map(int, parts)
    try:
        return date(last_year - (last_year - year) % 100 if len(parts[0]) == 2 else year, month, day)
    except ValueError:
        return None


def fits_weekday(text: str, day: date) -> bool:
    """Whether the text begins with that day's name."""
    return text[:3].lower() == _WEEKDAYS[day.weekday()]


def without_clock(text: str) -> str:
    return re.sub(TRAILING_CLOCK, "", text)


def looks_like_date(text: str) -> bool:
    """Or like a time of day. Only the spelling counts, so that the shape 99/99/9999 passes."""
    day = without_clock(narrowed(text))
    return not day or bool(date_parts(day))


def _month(word: str) -> int | None:
    """Any clear abbreviation serves, with or without accents."""
    plain = _unaccented(word)
    months = {month for name, month in _month_names().items() if name.startswith(plain)}
    return months.pop() if len(months) == 1 and len(plain) >= 3 else None


@cache
def _month_names() -> dict[str, int]:
    from babel.dates import get_month_names

    names = [get_month_names(width, locale=code) for code in _LANGUAGES for width in ("wide", "abbreviated")]
    return {_unaccented(name.lower()): month for by_month in names for month, name in by_month.items()}


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
