"""`x NOT IN (..., NULL)` is true for no row."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.sql.query import RanQuery

_WHY = "NOT IN is true for no row when its list holds a NULL"


def null_in_not_in(query: RanQuery) -> Iterator[str]:
    for condition, test in _exclusions(query):
        if query.held_for_some_row(condition):
            continue
        inner = test.args.get("query") if isinstance(test, exp.In) else test.this
        if any(isinstance(item, exp.Null) for item in test.expressions):
            yield f"{_WHY}, as in {query.shown(condition)}. Take the NULL out of the list."
        elif isinstance(inner, exp.Query) and len(inner.selects) == 1 and _returns_null(query, inner.unnest()):
            selected = inner.selects[0].unalias()
            yield (
                f"{_WHY}, and {query.names.stored(selected) or query.shown(selected)} has NULLs. "
                f"Use NOT EXISTS, or add WHERE {query.shown(selected)} IS NOT NULL to the subquery."
            )


def _exclusions(query: RanQuery) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    for negation in query.find(exp.Not):
        if isinstance(test := negation.this.unnest(), exp.In):
            yield negation, test
    for unequal in query.find(exp.NEQ):
        if isinstance(unequal.expression, exp.All):
            yield unequal, unequal.expression


def _returns_null(query: RanQuery, inner: exp.Expr) -> bool:
    probes = query.probes
    is_plain = isinstance(inner, exp.Select) and not inner.args.get("joins")
    selected = inner.expressions[0].unalias() if is_plain else None
    owner = query.names.owner(selected) if isinstance(selected, exp.Column) else None
    stored = query.names.stored(selected) if selected and owner and owner.table else None
    if stored and not stored.column.nullable:
        return False
    listed = probes.with_clause(inner.parent or inner, f"not_in_list (v) AS ({probes.sql(inner)})")
    found = probes.finds_a_row(
        f"{listed}SELECT 1 FROM not_in_list WHERE v IS NULL", scan=query.matched_rows, keep=False
    )
    if found is None and stored and not inner.args.get("where"):
        name = query.catalog.source.quote(stored.column.name)
        found = probes.finds_a_row(
            f"SELECT 1 FROM {probes.sample(stored.table, [stored.column.name])} WHERE {name} IS NULL"
        )
    return bool(found)
