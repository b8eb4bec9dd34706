"""What one cell looks like, taken by itself."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal

from iquery.data.files.types.dates import looks_like_date
from iquery.data.files.types.durations import is_duration
from iquery.data.files.types.numbers import parse_number

Kind = Literal["missing", "number", "date", "boolean", "text"]

ERROR_MARKERS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!", "\\n", "<na>", "(null)"}
)
"""Written by programs. They mean "no value" in any column."""

WORD_MARKERS = frozenset({"na", "n/a", "null", "nan"})
"""These mean "no value" among numbers and dates, but among text they may be values: NA is Namibia."""

MARKERS = (
    ERROR_MARKERS
    | WORD_MARKERS
    | {
        "n.a.",
        "n.a",
        "n/d",
        "n.d.",
        "k.a.",
        "none",
        "nil",
        "nat",
        "missing",
        "(blank)",
        "[c]",
        "[x]",
        "[z]",
        "unknown",
        "无",
        "暂无",
        "缺失",
    }
    | {"-", "--", "---", "–", "—", "——", "－", ".", "..", "...", "…", "?", ":", "/"}
)
"""In lower case, all that stands for "no value" among numbers and dates."""


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if not cell or cell.lower() in MARKERS:
        return "missing"
    if cell.lower() in ("true", "false"):
        return "boolean"
    if len(cell) > 80:
        return "text"
    if parse_number(cell):
        return "number"
    return "date" if looks_like_date(cell) or is_duration(cell) else "text"


def usual_kind(counts: Counter[Kind]) -> Kind:
    """The commonest kind of value. Text loses a tie, since a header is text."""
    kinds: list[Kind] = [kind for kind in counts if kind != "missing"] or ["text"]
    return max(kinds, key=lambda kind: (counts[kind], kind != "text"))


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))
