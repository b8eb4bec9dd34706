"""Grouping by a name that two rows share, which adds up two different things as one."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.joins import key_pairs
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import Stored, aggregates_of, grouped_by

_NAMES_ITS_ROW = 0.9  # With fewer different values than this for each row, a column is a category.

_DOUBT = Message("the groups by {columns} merge rows of {table}", "按 {columns} 分组合并了 {table} 中不同的行")
_MERGED = Message(
    "Different rows of {table} share the same {columns}, and are added up as one. Group by {key} as well.",
    "{table} 中有不同的行具有相同的 {columns}，被合并成了一组。请同时按 {key} 分组。",
)


def merged_groups(query: RanQuery) -> Iterator[Message]:
    joined = {relation for pair in key_pairs(query) for relation in pair.relations}
    for select in query.find(exp.Select):
        keys = grouped_by(select)
        if not keys or not aggregates_of(select) or not all(isinstance(key, exp.Column) for key in keys):
            continue
        graph = JoinGraph(query, select)
        owners = {owner for key in keys for owner, _ in graph.fields_in(key)}
        stored = [found for key in keys if (found := query.names.stored(key))]
        if len(owners) != 1 or not owners <= joined or len(stored) < len(keys):
            continue
        if owners <= graph.pinned([], keys, by_keys_alone=True)[0] or len(identity := graph.identity(owners)) != 1:
            continue
        if not _names_its_rows(query, stored):
            continue
        about = {"columns": ", ".join(str(query.shown(key)) for key in keys), "table": stored[0].table.full_name}
        groups = ", ".join(query.spelt(key) for key in keys)
        merged = f"{query.rows_of(select, '1')} GROUP BY {groups} HAVING COUNT(DISTINCT {identity[0]}) > 1"
        if query.probes.exists(merged, _DOUBT(**about)):
            yield _MERGED(**about, key=identity[0])


def _names_its_rows(query: RanQuery, columns: list[Stored]) -> bool:
    """Nearly unique, but not quite."""
    if any(each.column.kind != "text" for each in columns):
        return False
    probes, names = query.probes, ", ".join(map(query.probes.name, columns))
    sample = probes.sample(columns[0].table, [each.column.name for each in columns], 10_000)
    counts = probes.screen(f"SELECT COUNT(*), SUM(n) FROM (SELECT COUNT(*) AS n FROM {sample} GROUP BY {names}) counts")
    return any(rows and _NAMES_ITS_ROW * float(rows) <= different < rows for different, rows in counts)
