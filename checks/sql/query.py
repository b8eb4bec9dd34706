"""A query that has run, as the rules see it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from sqlglot import exp

from iquery.checks.message import Subject
from iquery.checks.sql.probes import Probes
from iquery.checks.sql.scopes import Scopes, aggregates_of, conjuncts
from iquery.data.catalog import Catalog
from iquery.data.sources.guard import parse_query
from iquery.text import one_line, shorten

Node = TypeVar("Node")


class RanQuery:
    def __init__(self, catalog: Catalog, sql: str, row_count: int, truncated: bool, rows: Sequence[Sequence[Any]]):
        self.catalog = catalog
        self.dialect = catalog.source.dialect
        self.row_count, self.truncated, self.rows = row_count, truncated, rows
        self.names = Scopes(catalog)
        self.probes = Probes(catalog)
        self._sql = sql

    @cached_property
    def tree(self) -> exp.Expr:
        return parse_query(self._sql, self.dialect)

    @cached_property
    def _nodes(self) -> list[exp.Expr]:
        """None for EXPLAIN, SHOW and the like, whose result is not the query's."""
        return list(self.tree.dfs()) if isinstance(self.tree, exp.Query) else []

    def find(self, *kinds: type[Node]) -> Iterator[Node]:
        return (node for node in self._nodes if isinstance(node, kinds))

    @cached_property
    def folds_to_one_row(self) -> bool:
        """Such a query returns a row even when its filter lets none through."""
        return isinstance(self.tree, exp.Select) and not self.tree.args.get("group") and bool(aggregates_of(self.tree))

    @cached_property
    def matched_rows(self) -> bool:
        """Whether the result proves that some row passed the outermost WHERE."""
        if not self.row_count or not isinstance(self.tree, exp.Select):
            return False
        if not self.folds_to_one_row:
            return True
        cells = zip(self.tree.expressions, self.rows[0] if self.rows else (), strict=False)
        return any(cell and isinstance(item.unalias(), exp.Count | exp.Sum | exp.Avg | exp.Max) for item, cell in cells)

    def held_for_some_row(self, condition: exp.Expr) -> bool:
        """Known without a probe, for a condition that every row of the result had to meet."""
        return self.matched_rows and any(part is condition for part in conjuncts(self.tree.args.get("where")))

    def shown(self, node: exp.Expr) -> Subject:
        columns = tuple(column.name for column in node.find_all(exp.Column))
        return Subject(shorten(one_line(self.probes.sql(node)), 120), columns)
