"""Times and dates in arithmetic, on engines that read their digits as a number."""

import re
from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery

_CLOCK = re.compile(r"\d+:\d\d(?::\d\d)?(?:\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")

_ADDED = {
    "mysql": Message(
        "{use} reads each time as the digits hhmmss, so it means nothing. Use TIME_TO_SEC({column}).",
        "{use} 把每个时间当作数字 hhmmss 计算，结果没有意义。请改用 TIME_TO_SEC({column})。",
    ),
    "sqlite": Message(
        "{use} reads each time only up to its first colon. Convert {column} to seconds first.",
        "{use} 只读取了每个时间第一个冒号之前的部分。请先把 {column} 换算成秒。",
    ),
}
_SUBTRACTED = {
    "mysql": Message(
        "{use} subtracts the digits of two dates or times, which is no length of time. Use TIMESTAMPDIFF.",
        "{use} 是把两个日期或时间的数字直接相减，得到的不是时长。请改用 TIMESTAMPDIFF。",
    ),
    "sqlite": Message(
        "{use} subtracts only the leading numbers, such as the years. Subtract the JULIANDAY of each.",
        "{use} 只是把开头的数字（如年份）相减。请分别取 JULIANDAY 再相减。",
    ),
}


def time_as_number(query: RanQuery) -> Iterator[Message]:
    if query.dialect not in _ADDED:
        return
    for aggregate in query.find(exp.Sum, exp.Avg):
        assert isinstance(aggregate, exp.Expr)
        if _kind(query, aggregate.this) == "time":
            yield _ADDED[query.dialect](use=query.shown(aggregate), column=query.shown(aggregate.this))
    for difference in query.find(exp.Sub):
        outer = difference.parent
        only_its_sign = isinstance(outer, exp.Predicate) and outer.expression and outer.expression.name == "0"
        if _kind(query, difference.this) and _kind(query, difference.expression) and not only_its_sign:
            yield _SUBTRACTED[query.dialect](use=query.shown(difference))


def _kind(query: RanQuery, node: exp.Expr) -> str | None:
    """ "time", "date", or None for anything else."""
    origin = query.names.origin(node)
    if isinstance(origin, exp.Min | exp.Max):
        return _kind(query, origin.this)
    if isinstance(origin, exp.Expr):
        return "time" if query.dialect == "mysql" and origin.sql("mysql").startswith("TIMEDIFF(") else None
    kind = origin.column.kind
    if query.dialect == "mysql":
        return (
            {"time": "time", "date": "date", "datetime": "date"}.get(kind)
            if "year" not in origin.column.type.lower()
            else None
        )
    values = (
        [] if kind in ("integer", "number", "boolean") else [str(v) for v in query.probes.first_values(origin) if v]
    )
    if values and all(map(_CLOCK.fullmatch, values)):
        return "time"
    return "date" if values and all(map(_DATE.fullmatch, values)) else None
