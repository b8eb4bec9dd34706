"""A sum or mean over rows of a file together with the rows that already hold their sum."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Relation, aggregates_of, grouped_by
from iquery.data.schema import TotalRows

_DEEPEST = 6

_COUNTED_TWICE = Message(
    "{aggregate} takes rows of {table} together with the rows that hold their sums, so they count more than once. "
    "Keep only the rows WHERE {details}.",
    "{aggregate} 同时计入了 {table} 的明细行和它们的汇总行，因而重复计算。请只保留满足 {details} 的行。",
)
_MAYBE_TWICE = Message(
    "{aggregate} includes rows of {table} that are labelled as totals or balances, though the other rows do not add "
    "up to them. If they are no data, keep only the rows WHERE {details}.",
    "{aggregate} 计入了 {table} 中标为合计或余额的行，但其余各行之和与其不符。"
    "若它们不是明细，请只保留满足 {details} 的行。",
)
_HIDDEN = Message("a hidden column marks them as data", "某个隐藏列所标的明细条件")
_DOUBT = Message("{aggregate} counts rows of totals as well", "{aggregate} 同时计入了汇总行")


def totals_counted_twice(query: RanQuery) -> Iterator[Message]:
    tables = [query.catalog.table(node.name, node.db or None) for node in query.find(exp.Table)]
    for table in {table.full_name: table for table in tables if table and table.total_rows}.values():
        for rows in table.total_rows:
            for position, aggregate in enumerate(query.find(exp.Sum, exp.Avg)):
                # The probe adds columns to subqueries, so it works on a copy.
                copy = [node for node in query.tree.copy().dfs() if isinstance(node, exp.Sum | exp.Avg)][position]
                probe = _probe(query, copy, rows)
                if probe and query.probes.exists(probe, _DOUBT(aggregate=query.shown(aggregate))):
                    message = _COUNTED_TWICE if rows.proved else _MAYBE_TWICE
                    columns = sqlglot.parse_one(rows.details, dialect=query.dialect).find_all(exp.Column)
                    details = rows.details if all(table.column(each.name) for each in columns) else _HIDDEN
                    yield message(aggregate=query.shown(aggregate), table=table.full_name, details=details)
                    break


def _probe(query: RanQuery, aggregate: exp.Expr, rows: TotalRows) -> str | None:
    """The groups in which a row of totals is added to a row that lies deeper."""
    select = aggregate.find_ancestor(exp.Select)
    owners = (query.names.owner(column) for column in aggregate.find_all(exp.Column))
    levels = next(filter(None, (_levels(query, owner, rows, 0) for owner in owners if owner)), None)
    if select is None or levels is None or isinstance(aggregate.this, exp.Distinct):
        return None
    outer = aggregate.parent
    conditions = [] if aggregate.this.find(exp.AggFunc) else [f"({query.spelt(aggregate.this)}) <> 0"]
    if isinstance(outer, exp.Filter):
        conditions.append(query.spelt(outer.expression.this))
        outer = outer.parent
    keys = outer.args.get("partition_by") or [] if isinstance(outer, exp.Window) else grouped_by(select)
    has_grand_total = (group := select.args.get("group")) and group.find(exp.Rollup, exp.Cube)
    grouping = f" GROUP BY {', '.join(map(query.spelt, keys))}" if keys and not has_grand_total else ""
    return f"{query.rows_of(select, 'COUNT(*)', *conditions)}{grouping} HAVING MIN({levels[0]}) < MAX({levels[1]})"


def _levels(query: RanQuery, relation: Relation, rows: TotalRows, depth: int) -> tuple[str, str] | None:
    """SQL for a row's level if it holds totals, and for its level in any case. A subquery is made to pass them on."""
    alias = exp.to_identifier(relation.alias, quoted=True) if relation.alias else None

    def qualified(sql: str) -> str:
        tree = sqlglot.parse_one(sql, dialect=query.dialect)
        for column in tree.find_all(exp.Column):
            column.set("table", alias)
        return tree.sql(query.dialect)

    if relation.table and any(rows is own for own in relation.table.total_rows):
        return qualified(f"CASE WHEN NOT ({rows.details}) THEN {rows.level} END"), qualified(rows.level)
    inner = relation.query
    if not isinstance(inner, exp.Select) or depth > _DEEPEST:
        return None
    found = next(filter(None, (_levels(query, each, rows, depth + 1) for each in query.names.relations(inner))), None)
    if found is None:
        return None
    if inner.args.get("group") or aggregates_of(inner):
        found = f"MIN({found[0]})", f"MAX({found[1]})"
    names = f"iquery_total_level_{depth}", f"iquery_level_{depth}"
    inner.select(
        *(f"{sql} AS {name}" for sql, name in zip(found, names, strict=True)), dialect=query.dialect, copy=False
    )
    return qualified(names[0]), qualified(names[1])
