"""The shortest ways to join one table to another, for a message that says how."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from iquery.data.catalog import Catalog
from iquery.data.schema import Join, Table

_LONGEST_PATH = 4
_MOST_PATHS = 3


@dataclass(frozen=True)
class JoinPath:
    tables: tuple[Table, ...]  # From its start to its end.
    joins: tuple[Join, ...] = ()

    def conditions(self, catalog: Catalog, aliases: Mapping[str, str] = {}) -> list[str]:
        """One for each join. `aliases` are by `Table.full_name`."""
        quote = catalog.source.quote
        names = {table.full_name: catalog.source.table_sql(table) for table in self.tables} | {**aliases}
        return [
            " AND ".join(
                f"{names[join.table]}.{quote(column)} = {names[join.target]}.{quote(key)}"
                for column, key in zip(join.columns, join.target_columns, strict=False)
            )
            for join in self.joins
        ]

    def sql(self, catalog: Catalog, aliases: Mapping[str, str] = {}) -> str:
        """The JOIN clauses that lead on from the first table."""
        steps = zip(self.tables[1:], self.conditions(catalog, aliases), strict=True)
        return " ".join(f"JOIN {catalog.source.table_sql(table)} ON {condition}" for table, condition in steps)


def shortest_paths(catalog: Catalog, starts: Iterable[Table], ends: Collection[Table]) -> list[JoinPath]:
    """A few, all of one length, from any of `starts` to any of `ends`. Reads no rows."""
    neighbours: dict[str, list[tuple[Table, Join]]] = {table.full_name: [] for table in catalog.tables}
    for table in catalog.tables:
        for join in catalog.joins_by_name()[table.full_name]:
            if target := catalog.table(join.target):
                neighbours[table.full_name].append((target, join))
                neighbours[target.full_name].append((table, join))

    reached = {table.full_name: [JoinPath((table,))] for table in starts}
    seen = set(reached)
    for _ in range(_LONGEST_PATH):
        last, reached = reached, {}
        for name, paths in last.items():
            for table, join in neighbours[name]:
                if table.full_name not in seen:
                    longer = (JoinPath((*path.tables, table), (*path.joins, join)) for path in paths[:_MOST_PATHS])
                    reached.setdefault(table.full_name, []).extend(longer)
        if found := [path for end in ends for path in reached.get(end.full_name, [])]:
            return found[:_MOST_PATHS]
        seen.update(reached)
    return []
