"""A subquery that stands for one value but has several. SQLite takes the first, where other engines refuse."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import aggregates_of, is_row_level

_TAKES_ROWS = (exp.From, exp.Join, exp.Exists, exp.Any, exp.All, exp.Subquery, exp.SetOperation, exp.CTE, exp.Table)

_DOUBT = Message("{subquery} has several rows", "{subquery} 返回了多行")
_SEVERAL = Message(
    "{subquery} has several values, and SQLite uses only the first. Use IN, or make it return one row.",
    "{subquery} 返回了多个值，而 SQLite 只取第一个。请改用 IN，或让它只返回一行。",
)


def several_rows(query: RanQuery) -> Iterator[Message]:
    for subquery in query.find(exp.Subquery) if query.dialect == "sqlite" else ():
        inner, outer = subquery.unnest(), subquery.find_ancestor(exp.Select)
        if not outer or isinstance(subquery.parent, _TAKES_ROWS) or subquery.arg_key == "query":
            continue
        if not isinstance(inner, exp.Query) or inner.args.get("order") or _has_one_row(inner):
            continue
        several = f"(SELECT COUNT(*) FROM (SELECT DISTINCT * FROM ({query.probes.sql(inner)}) LIMIT 2)) > 1"
        if not query.names.reads_outside(inner, inner):
            sql = f"{query.probes.with_clause(subquery)}SELECT 1 WHERE {several}"
        elif is_row_level(subquery) and not query.names.reads_outside(inner, outer):
            sql = query.rows_of(outer, "1", several, without=subquery)
        else:
            continue
        if query.probes.exists(sql, _DOUBT(subquery=query.shown(subquery))):
            yield _SEVERAL(subquery=query.shown(subquery))


def _has_one_row(inner: exp.Query) -> bool:
    if (limit := inner.args.get("limit")) and limit.expression.name == "1":
        return True
    is_total = bool(aggregates_of(inner)) and not inner.args.get("group")
    return isinstance(inner, exp.Select) and (is_total or not inner.args.get("from_"))
