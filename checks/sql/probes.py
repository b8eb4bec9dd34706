"""Small questions put to the data. Each is bounded in time and rows, and one that fails tells nothing."""

import time
from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from iquery.checks.sql.scopes import Stored, ctes_visible_from
from iquery.data.catalog import Catalog
from iquery.data.schema import ColumnProfile, Table
from iquery.errors import IQueryError, QueryTimeout

SAMPLE_ROWS = 50_000
ALL_SECONDS = 3.0  # For all the probes of one query.
SAMPLE_SECONDS = 1.5
SCAN_SECONDS = 0.15  # For one that stops at its first row, but may read a whole table to find it.

Rows = list[tuple[Any, ...]]


class Probes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._source = catalog.source
        self._seconds_left = min(ALL_SECONDS, catalog.settings.timeout)

    def rows(self, sql: str, *, limit: int = 1, scan: bool = False, keep: bool = True) -> Rows | None:
        """None where it failed. With `keep`, the rows are remembered until the source changes."""

        def run() -> Rows:
            if self._seconds_left <= 0:
                raise QueryTimeout("The checks have used up their time.")
            seconds, started = SCAN_SECONDS if scan else SAMPLE_SECONDS, time.monotonic()
            try:
                return self._source.query(sql, max_rows=limit, timeout=min(seconds, self._seconds_left)).rows
            finally:
                self._seconds_left -= time.monotonic() - started

        try:
            return self._catalog.remember(("probe", sql), run) if keep else run()
        except IQueryError:
            return None

    def finds_a_row(self, sql: str, *, scan: bool = False, keep: bool = True) -> bool | None:
        rows = self.rows(self.limited(sql, 1), scan=scan, keep=keep)
        return None if rows is None else bool(rows)

    def profile(self, stored: Stored) -> ColumnProfile | None:
        """What the catalog has measured already. Measuring a table would cost more than a probe."""
        profile = self._catalog.known_profile(stored.table)
        return profile.columns.get(stored.column.name) if profile and profile.measured_rows else None

    def sample(self, table: Table, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> str:
        """The table's first rows, to stand after FROM."""
        names = ", ".join(map(self._source.quote, columns))
        return f"({self.limited(f'SELECT {names} FROM {self._source.table_sql(table)}', rows)}) first_rows"

    def is_larger_than_sample(self, table: Table) -> bool:
        counted = self.rows(f"SELECT COUNT(*) FROM {self.sample(table, [table.columns[0].name], SAMPLE_ROWS + 1)}")
        return not counted or counted[0][0] > SAMPLE_ROWS

    def limited(self, select: str, rows: int) -> str:
        if self._source.dialect == "tsql":
            return select.replace("SELECT ", f"SELECT TOP {rows} ", 1)
        return (
            f"{select} FETCH FIRST {rows} ROWS ONLY" if self._source.dialect == "oracle" else f"{select} LIMIT {rows}"
        )

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self._source.dialect or None, comments=False)

    def with_clause(self, node: exp.Expr, *more: str) -> str:
        """The CTEs that a part of the query needs in order to run alone."""
        ctes = ctes_visible_from(node)
        recursive = "RECURSIVE " if any(cte.parent and cte.parent.args.get("recursive") for cte in ctes) else ""
        parts = [*map(self.sql, ctes), *more]
        return f"WITH {recursive}{', '.join(parts)} " if parts else ""

    def on_column(self, node: exp.Expr, stored: Stored) -> exp.Expr:
        """A copy of an expression on one column, which names that column as its table does."""
        name = exp.column(exp.to_identifier(stored.column.name, quoted=True))
        return node.transform(lambda part: name.copy() if isinstance(part, exp.Column) else part)
