"""A date stands for its midnight, so a column with times of day loses the rest of that day."""

import datetime as dt
import re
from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import Comparison, comparisons
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MONTH = re.compile(r"\d{4}-\d\d")
_TIMED = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")
_GIVES_A_DATE = (exp.CurrentDate, exp.Date, exp.LastDay, exp.TsOrDsToDate)

_DOUBT = Message("{condition} loses rows of its last day", "{condition} 漏掉了最后一天的行")
_LOST = Message(
    "{condition} misses the rows later in {period} ({count:,}), as {column} is compared with its very start. "
    "Write {corrected}.",
    "{condition} 漏掉了 {period} 之内较晚的 {count:,} 行，因为 {column} 是与其起点相比较的。请改写为 {corrected}。",
)


def last_day_lost(query: RanQuery) -> Iterator[Message]:
    for comparison in comparisons(query):
        if comparison.operator not in ("=", "<=") or not comparison.stored:
            continue
        if not (period := _period(query, comparison, comparison.stored)):
            continue
        (within, up_to), condition = period, comparison.condition
        missed = f"NOT ({query.spelt(condition)})"
        lost = query.rows_of(comparison.select, "COUNT(*)", within, missed, without=condition)
        for (count,) in query.probes.settle(lost, _DOUBT(condition=query.shown(condition))) or []:
            if count:
                yield _LOST(
                    condition=query.shown(condition),
                    period=query.shown(comparison.bound),
                    count=count,
                    column=comparison.stored.shown,
                    corrected=within if comparison.operator == "=" else up_to,
                ).at(condition)


def _period(query: RanQuery, comparison: Comparison, stored: Stored) -> tuple[str, str] | None:
    """The conditions for being in the day or month that the bound names, and for being no later than it."""
    text = comparison.literal.name if comparison.literal else ""
    if not (_MONTH.fullmatch(text) or _DAY.fullmatch(text) or _is_a_date(comparison.bound)):
        return None
    subject = query.spelt(comparison.subject)
    is_text = stored.column.kind == "text" or query.dialect == "sqlite"
    if is_text and _MONTH.fullmatch(text) and comparison.operator == "<=":
        year, month = divmod(int(text[:4]) * 12 + int(text[5:]), 12)
        following = f"{year:04}-{month + 1:02}"
    elif not (_DAY.fullmatch(text) or _is_a_date(comparison.bound)) or not _has_times(query, stored, is_text):
        return None
    elif not _DAY.fullmatch(text):
        day = f"DATE({subject})" if query.dialect in ("sqlite", "mysql") else f"CAST({subject} AS DATE)"
        bound = query.spelt(comparison.bound)
        return f"{day} = {bound}", f"{day} <= {bound}"
    else:
        try:
            following = str(dt.date.fromisoformat(text) + dt.timedelta(days=1))
        except (ValueError, OverflowError):
            return None
    return f"{subject} >= '{text}' AND {subject} < '{following}'", f"{subject} < '{following}'"


def _is_a_date(bound: exp.Expr) -> bool:
    while isinstance(bound, exp.Add | exp.Sub | exp.DateAdd | exp.DateSub):
        bound = bound.this
    if isinstance(bound, exp.Anonymous):  # SQLite's DATE with modifiers.
        return bound.name.upper() == "DATE"
    return isinstance(bound, _GIVES_A_DATE) or (isinstance(bound, exp.Cast) and bound.to.is_type("date"))


def _has_times(query: RanQuery, stored: Stored, is_text: bool) -> bool:
    if stored.column.kind == "datetime" or not is_text:
        return stored.column.kind == "datetime"
    return query.probes.can_repeat_query or any(_TIMED.match(str(value)) for value in query.probes.first_values(stored))
