"""Dates that are compared, sorted or read in another format than the one they are written in."""

import re
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql.comparisons import Comparison, comparisons
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d.*)?")
_YEAR_FIRST = re.compile(r"\d{4}([-/.年])\d\d?[-/.月]\d\d?日?(?:[ T]\d.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)(?: \d.*)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDED = re.compile(rf"(?:{_MONTH} \d\d?(?:st|nd|rd|th)?,? |\d\d?[ -]{_MONTH}[ ,-]+)\d{{2,4}}(?: \d.*)?", re.I)
_SQLITE_READERS = (exp.TimeToStr, exp.Date, exp.TsOrDsToTimestamp)

_DOUBT = Message("{condition} compares dates in two formats", "{condition} 比较的两个日期格式不同")
_OTHER_FORMAT = Message(
    "{condition} does not compare dates: {bound} is written in another format than {column}{example}. "
    "Write it as the column is written.",
    "{condition} 并没有按日期比较：{bound} 的格式与 {column}{example} 不同。请按该列的格式书写。",
)
_AMBIGUOUS = Message(
    "{bound} can be read with the day or the month first, and the engine chose by itself. Write it as YYYY-MM-DD.",
    "{bound} 的日和月有两种读法，数据库自行选了一种。请写成 YYYY-MM-DD。",
)
_UNSORTABLE = Message(
    "{column}{example} holds dates as text that does not sort by time, so {use} goes by its characters. "
    "Convert it to a date first.",
    "{column}{example} 以文本存放日期，其字符顺序不是时间顺序，因此 {use} 的结果有误。请先转换为日期。",
)
_UNREADABLE = Message(
    "{use} gives NULL, as SQLite reads only dates written YYYY-MM-DD, which {column}{example} is not. "
    "Take the parts with SUBSTR.",
    "SQLite 只能读取 YYYY-MM-DD 格式的日期，而 {column}{example} 不是，因此 {use} 的结果为 NULL。请用 SUBSTR 截取。",
)
_EXAMPLE = Message(" (such as {value})", "（如 {value}）")


def date_format(query: RanQuery) -> Iterator[Message]:
    for comparison in comparisons(query):
        if comparison.stored and (message := _compared(query, comparison, comparison.stored)):
            yield message.at(comparison.condition)
    for column in query.find(exp.Column):
        use = column.parent
        is_read = query.dialect == "sqlite" and _is_date_function(use)
        if not use or not (is_read or isinstance(use, exp.Min | exp.Max | exp.Ordered)):
            continue
        if not (stored := query.names.stored(column)) or not (dates := _dates_as_text(query, stored)):
            continue
        about = {"column": stored.shown, "example": _example(query, stored, dates)}
        if is_read and not any(map(_ISO.fullmatch, dates)):
            call = use.parent if isinstance(use, exp.TsOrDsToTimestamp) and use.parent else use
            yield _UNREADABLE(use=query.shown(call), **about)
        elif not is_read and not _sorts_by_time(dates):
            yield _UNSORTABLE(
                use=query.shown(use.parent if isinstance(use, exp.Ordered) and use.parent else use), **about
            )


def _compared(query: RanQuery, comparison: Comparison, stored: Stored) -> Message | None:
    bound = comparison.bound
    text, is_typed = bound.name if bound.is_string else "", query.dialect != "sqlite" and stored.column.kind != "text"
    if is_typed:
        parts = _YEAR_LAST.fullmatch(text) if stored.column.kind in ("date", "datetime") else None
        is_ambiguous = parts and int(parts[1]) != int(parts[3]) and max(int(parts[1]), int(parts[3])) <= 12
        return _AMBIGUOUS(bound=query.shown(bound)) if is_ambiguous else None
    values: list[Any] = _dates_as_text(query, stored)
    if values and comparison.is_range and not _sorts_by_time(values):
        return _UNSORTABLE(
            column=stored.shown, example=_example(query, stored, values), use=query.shown(comparison.condition)
        )
    if values:
        differs = _differs(query, comparison, stored, values)
    else:  # SQLite may keep dates as numbers, and puts every number before any text.
        values = query.probes.first_values(stored) if _is_date(text) and query.dialect == "sqlite" else []
        differs = bool(values) and all(isinstance(value, int | float) for value in values)
    if not differs:
        return None
    example, condition = _example(query, stored, values), query.shown(comparison.condition)
    return _OTHER_FORMAT(condition=condition, bound=query.shown(bound), column=stored.shown, example=example)


def _differs(query: RanQuery, comparison: Comparison, stored: Stored, dates: list[str]) -> bool:
    bound, text = comparison.bound, comparison.bound.name
    if isinstance(bound, exp.Sub) and all(leaf.is_number for leaf in bound.find_all(exp.Literal)):
        return not bound.find(exp.Func)  # 2024-02-01 without its quotes is 2021.
    if not isinstance(bound, exp.Literal):
        return False
    if text.isdigit():  # A year will do as the start of a text, but not where SQLite makes a number of it.
        is_a_start = len(text) == 4 and comparison.operator in (">=", "<") and stored.column.kind == "text"
        return not is_a_start or (bound.is_number and query.dialect != "sqlite")
    if not (_is_date(text) or re.fullmatch(r"\d{4}[-/.]\d\d?", text)):
        return False
    if not _sorts_by_time(dates):
        return not any(re.sub(r"\d+", "9", date).startswith(re.sub(r"\d+", "9", text)) for date in dates)
    if any(_shape(date).startswith(_shape(text)) for date in dates):
        return False
    if not any(_shape(date)[:10] == _shape(text)[:10] for date in dates):
        return True
    # Only the time of day is written otherwise, which matters to the rows of that one day.
    subject, day = query.spelt(comparison.subject), text[:10]
    as_stored = f"REPLACE(SUBSTR({subject} || ' 00:00:00', 1, {len(text)}), 'T', ' ')"
    if query.dialect == "mysql":
        as_stored = as_stored.replace(f"{subject} || ' 00:00:00'", f"CONCAT({subject}, ' 00:00:00')")
    literal = query.probes.sql(bound)
    meant, written = (
        f"{left} {comparison.operator} {right}"
        for left, right in ((as_stored, f"REPLACE({literal}, 'T', ' ')"), (subject, literal))
    )
    tests = f"{subject} LIKE '{day}%'", f"({meant}) <> ({written})"
    changed = query.rows_of(comparison.select, "1", *tests, without=comparison.condition)
    return bool(query.probes.exists(changed, _DOUBT(condition=query.shown(comparison.condition))))


def _dates_as_text(query: RanQuery, stored: Stored) -> list[str]:
    """Its first values, if they are dates that the engine takes for text."""
    kinds = ("text", "date", "datetime", "other") if query.dialect == "sqlite" else ("text",)
    if stored.column.kind not in kinds:
        return []
    profile = query.probes.profile(stored)
    if profile and profile.values and not any(_is_date(str(value)) for value in profile.values):
        return []
    texts = [value for value in query.probes.first_values(stored) if isinstance(value, str) and value.strip()]
    dates = [text for text in texts if _is_date(text)]
    return dates if len(dates) >= 0.9 * len(texts) else []


def _is_date(text: str) -> bool:
    parts = _YEAR_LAST.fullmatch(text)
    if parts and parts[2] == "." and not re.search(r"\d{4}", text):  # As like a version, such as 1.2.10.
        return False
    return bool(parts or _YEAR_FIRST.fullmatch(text) or _WORDED.fullmatch(text))


def _sorts_by_time(dates: list[str]) -> bool:
    return all(re.match(r"\d{4}\D\d\d\D\d\d", date) for date in dates)


def _shape(text: str) -> str:
    return re.sub(r"\d", "9", text)


def _is_date_function(node: exp.Expr | None) -> bool:
    is_named = isinstance(node, exp.Anonymous) and node.name.lower() in ("julianday", "datetime", "unixepoch")
    return is_named or isinstance(node, _SQLITE_READERS)


def _example(query: RanQuery, stored: Stored, values: list[Any]) -> Message | str:
    return _EXAMPLE(value=quoted(values[0])) if query.probes.shows_values(stored) else ""
