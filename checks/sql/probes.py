"""Questions put to the data, within a time that grows with what the query itself cost."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from iquery.checks.message import UNCHECKED, Message
from iquery.checks.sql.scopes import Stored, ctes_visible_from
from iquery.data.catalog import Catalog
from iquery.data.schema import ColumnProfile, Table
from iquery.errors import IQueryError, QueryTimeout

SAMPLE_ROWS = 50_000
SCREEN_ROWS = 2_000
LEAST_SECONDS = 5.0  # For all the probes of one query, however quick it was.
TIMES_THE_QUERY = 3
SCREEN_SECONDS = 1.0  # For a quick query and its screening together.
SCREEN_SHARE = 0.05  # Of a slower query's time.
_ROUND_TRIP_SECONDS = 0.2  # What even a few rows may take to come from a distant or busy server.
_WORTH_KEEPING_SECONDS = 0.2
_log = logging.getLogger(__name__)

Rows = list[tuple[Any, ...]]

_OUT_OF_TIME = Message("the check ran out of time", "检查超时")
_METERED = Message("this source bills for each query", "此数据源按查询计费")
_FAILED = Message("the check's own query failed", "检查所用的查询未能执行")


class Probes:
    """
    `screen` looks for a risk, and gets little time. `settle` and `exists` decide a risk that has been seen, on all
    the rows, and own up in `unsettled` where they cannot. `rows` fetches what makes a finding more helpful.
    """

    def __init__(self, catalog: Catalog, query_seconds: float) -> None:
        self._catalog = catalog
        self._source = catalog.source
        self._seconds_left = min(max(LEAST_SECONDS, TIMES_THE_QUERY * query_seconds), catalog.settings.timeout)
        self._screen_seconds_left = max(SCREEN_SECONDS - query_seconds, SCREEN_SHARE * query_seconds)
        self._round_trip_seconds = _ROUND_TRIP_SECONDS
        self._answers: dict[str, Rows | IQueryError] = {}
        self._is_quick = query_seconds < SCREEN_SECONDS / 4
        self.can_repeat_query = query_seconds < SCREEN_SECONDS
        self.unsettled: list[Message] = []

    def screen(self, sql: str, *, limit: int = 1) -> Rows:
        """No rows where it failed. The answer is kept until the source changes."""
        started = time.monotonic()
        answer = self._answer(sql, limit, max(self._screen_seconds_left, self._round_trip_seconds), keep=True)
        self._screen_seconds_left -= time.monotonic() - started
        if isinstance(answer, QueryTimeout):  # Its first rows are slow to come, as a view's may be.
            self._round_trip_seconds = 0
        return [] if isinstance(answer, IQueryError) else answer

    def rows(self, sql: str, *, limit: int = 1) -> Rows:
        """No rows where it failed. It leaves most of the time to the risks that are still open."""
        answer = self._answer(sql, limit, self._seconds_left / 4)
        return [] if isinstance(answer, IQueryError) else answer

    def settle(self, sql: str, doubt: Message, *, limit: int = 1) -> Rows | None:
        answer = self._answer(sql, limit, self._seconds_left)
        if not isinstance(answer, IQueryError):
            return answer
        _log.info("A probe failed: %s: %s", sql, answer)  # Not told, as an engine's error may quote any value.
        reason = _OUT_OF_TIME if isinstance(answer, QueryTimeout) else _METERED if self._source.metered else _FAILED
        self.unsettled.append(UNCHECKED(doubt=doubt, reason=reason))
        return None

    def exists(self, sql: str, doubt: Message) -> bool | None:
        rows = self.settle(self.limited(sql, 1), doubt)
        return None if rows is None else bool(rows)

    def _answer(self, sql: str, limit: int, seconds: float, *, keep: bool = False) -> Rows | IQueryError:
        """What was quick to learn is asked anew each time, as not every engine tells when its data has changed."""
        kept: dict[str, Rows] = self._catalog.remember("probes", dict)
        if (known := self._answers.get(sql, kept.get(sql))) is not None:
            return known
        if (seconds := min(seconds, self._seconds_left)) <= 0:
            return QueryTimeout("The checks have used up their time.")
        started = time.monotonic()
        try:
            rows = self._source.probe(sql, max_rows=limit, timeout=seconds).rows
        except QueryTimeout as error:
            return error
        except IQueryError as error:
            self._answers[sql] = error
            return error
        finally:
            spent = time.monotonic() - started
            self._seconds_left -= spent
        self._answers[sql] = rows
        if keep or (spent > _WORTH_KEEPING_SECONDS and len(rows) <= SCREEN_ROWS):
            kept[sql] = rows
        return rows

    def profile(self, stored: Stored) -> ColumnProfile | None:
        """What the catalog has measured already. Measuring a table would cost more than a probe."""
        profile = self._catalog.known_profile(stored.table)
        return profile.columns.get(stored.column.name) if profile and profile.measured_rows else None

    def screened_rows(self, stored: Stored) -> str:
        """To stand after FROM: the table where the query shows that to be quick to read, or else its first rows."""
        return self.table(stored) if self._is_quick else self.sample(stored.table, [stored.column.name])

    def first_values(self, stored: Stored) -> list[Any]:
        """A few values that are not NULL, which show how the column is written."""
        name = self.name(stored)
        value = f"SUBSTR({name}, 1, 60)" if stored.column.kind == "text" else name
        select = f"SELECT {value} FROM {self.table(stored)} WHERE {name} IS NOT NULL"
        return [value for (value,) in self.screen(self.limited(select, 200), limit=200)]

    def shows_values(self, stored: Stored) -> bool:
        """Whether a finding may quote the column."""
        return self._catalog.shows_values(stored.table, stored.column)

    def name(self, stored: Stored) -> str:
        return self._source.quote(stored.column.name)

    def table(self, stored: Stored) -> str:
        return self._source.table_sql(stored.table)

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
        """As it was written, where sqlglot's own spelling would not run alike."""
        dialect = self._source.dialect
        if dialect not in ("sqlite", "mysql") or not node.find(exp.Join, exp.RegexpLike):
            return node.sql(dialect or None, comments=False)
        holder = exp.Paren(this=node.copy())
        for part in reversed(list(holder.find_all(exp.Join, exp.RegexpLike))):
            if isinstance(part, exp.Join) and part.kind == "CROSS":  # Once a comma, which let SQLite choose the order.
                part.set("kind", "INNER")
            elif isinstance(part, exp.RegexpLike) and not part.args.get("flag"):  # MariaDB has no REGEXP_LIKE.
                part.replace(exp.var(f"({part.this.sql(dialect)} REGEXP {part.expression.sql(dialect)})"))
        return str(holder.this.sql(dialect, comments=False))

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
