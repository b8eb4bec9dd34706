"""A column that is neither grouped nor aggregated. SQLite and MariaDB take its value from any row of the group."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import aggregates_of, grouped_by, is_row_level

_DOUBT = Message("{column} has several values in a group", "{column} 在同一组内有多个值")
_ARBITRARY = Message(
    "{column} is neither grouped nor aggregated, and has several values in a group, so one was taken by chance. "
    "Group by it, or aggregate it.",
    "{column} 既没有参与分组也没有汇总，而它在同一组内有多个值，结果只是随意取了一个。请按它分组，或对它汇总。",
)


def ungrouped_column(query: RanQuery) -> Iterator[Message]:
    for select in query.find(exp.Select) if query.dialect in ("sqlite", "mysql") else ():
        aggregates, keys = aggregates_of(select), grouped_by(select)
        extremes = {each for each in aggregates if isinstance(each, exp.Min | exp.Max)}
        if not (aggregates or keys) or (query.dialect == "sqlite" and len(extremes) == 1):
            continue  # SQLite takes the row that has the one MIN or MAX.
        if query.names.reads_outside(select, select) or isinstance(select.parent, exp.Exists):
            continue
        order = select.args.get("order")
        ranked = [order.expressions[0].this] if order and select.args.get("limit") else []
        items = dict.fromkeys([*(each.unalias() for each in select.expressions), *ranked])
        columns = [item for item in items if isinstance(item, exp.Column) and not item.is_star and item not in keys]
        if not (columns := [column for column in columns if not query.names.aliased(column)]):
            continue
        graph = JoinGraph(query, select)
        pinned, known = graph.pinned([], keys, by_keys_alone=True)
        for item in columns:
            is_fixed = all(field in known or field[0] in pinned for field in graph.fields_in(item))
            if not is_fixed and _varies(query, select, item, keys):
                yield _ARBITRARY(column=query.shown(item))


def _varies(query: RanQuery, select: exp.Select, column: exp.Column, keys: list[exp.Expr]) -> bool:
    groups = ", ".join(query.spelt(key) for key in keys if is_row_level(key))
    having = [f"({query.spelt(clause.this)})" for clause in [select.args.get("having")] if clause]
    tests = " AND ".join([f"MIN({query.spelt(column)}) <> MAX({query.spelt(column)})", *having])
    sql = f"{query.rows_of(select, 'COUNT(*)')}{groups and f' GROUP BY {groups}'} HAVING {tests}"
    return bool(query.probes.exists(sql, _DOUBT(column=query.shown(column))))
