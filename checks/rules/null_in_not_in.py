"""`x NOT IN (..., NULL)` is true for no row."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.nulls import may_be_null
from iquery.checks.sql.query import RanQuery

_DOUBT = Message("the list of {condition} holds a NULL", "{condition} 的列表中含有 NULL")
_NULL_LISTED = Message(
    "NOT IN is true for no row when its list holds a NULL, as in {condition}. Take the NULL out of the list.",
    "列表中含有 NULL 时，NOT IN 对任何行都不成立，{condition} 正是如此。请从列表中去掉 NULL。",
)
_NULL_SELECTED = Message(
    "NOT IN is true for no row when its list holds a NULL, and {column} has NULLs. "
    "Use NOT EXISTS, or add WHERE {selected} IS NOT NULL to the subquery.",
    "列表中含有 NULL 时，NOT IN 对任何行都不成立，而 {column} 含有 NULL。"
    "请改用 NOT EXISTS，或在子查询中加上 WHERE {selected} IS NOT NULL。",
)


def null_in_not_in(query: RanQuery) -> Iterator[Message]:
    for condition, test in _exclusions(query):
        inner = test.args.get("query") if isinstance(test, exp.In) else test.this
        if query.held_for_some_row(condition) and not (inner and query.names.reads_outside(inner, inner)):
            continue
        if any(isinstance(item, exp.Null) for item in test.expressions):
            yield _NULL_LISTED(condition=query.shown(condition)).at(condition)
        elif isinstance(inner, exp.Query) and len(inner.selects) == 1 and _returns_null(query, condition, inner):
            selected = inner.selects[0].unalias()
            stored, shown = query.names.stored(selected), query.shown(selected)
            yield _NULL_SELECTED(column=stored.shown if stored else shown, selected=shown).at(condition)


def _exclusions(query: RanQuery) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    for negation in query.find(exp.Not):
        if isinstance(test := negation.this.unnest(), exp.In):
            yield negation, test
    for unequal in query.find(exp.NEQ):
        if isinstance(unequal.expression, exp.All):
            yield unequal, unequal.expression


def _returns_null(query: RanQuery, condition: exp.Expr, subquery: exp.Query) -> bool:
    probes, inner, doubt = query.probes, subquery.unnest(), _DOUBT(condition=query.shown(condition))
    if isinstance(inner, exp.Select):
        selected = inner.expressions[0].unalias()
        if isinstance(selected, exp.Column) and not selected.is_star and not may_be_null(query, selected, doubt):
            return False
        if query.names.reads_outside(inner, inner):
            return bool(probes.exists(query.rows_of(inner, "1", f"({probes.sql(selected)}) IS NULL"), doubt))
    listed = probes.with_clause(inner.parent or inner, f"not_in_list (v) AS ({probes.sql(inner)})")
    return bool(probes.exists(f"{listed}SELECT 1 FROM not_in_list WHERE v IS NULL", doubt))
