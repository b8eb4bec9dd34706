"""One database, read safely: every query passes the guard, and has a time limit and a bound on its result."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from sqlglot import Dialect, exp

from iquery.data.schema import Definitions, Table
from iquery.data.sources.engines.protocol import Engine, Row
from iquery.data.sources.guard import parse_query
from iquery.data.sources.pool import Execution, Pool
from iquery.data.sources.query import ParsedQuery
from iquery.data.sources.table_filter import TableFilter
from iquery.errors import Refused, ToolError
from iquery.records import EngineWarning
from iquery.settings import Settings

if TYPE_CHECKING:
    import sqlalchemy

MAX_CELL_CHARS = 20_000
MAX_RESULT_CHARS = 16_000_000
_BATCH_ROWS, _BATCH_CHARS = 2_000, 4_000_000
_CATALOG_SECONDS = 60  # A short IQUERY_TIMEOUT is meant for questions, and must not stop the schema from loading.
_METERED_NOTE = (
    "This source bills by the bytes read, so iQuery runs only the queries that you see: it takes no sample values, "
    "and checks no result against the data. Set IQUERY_PROBE_METERED=true to pay for those too."
)
_BARE_NAME = re.compile(r"[A-Za-z_\u4e00-\u9fff][A-Za-z0-9_\u4e00-\u9fff]*")


@dataclass
class Result:
    columns: list[str]
    rows: list[Row]  # The driver's own values.
    truncated: bool  # The query had more rows.
    clipped_cells: int = 0  # Values longer than MAX_CELL_CHARS, of which only the start is kept.
    warnings: list[EngineWarning] = field(default_factory=list)


class RowStream:
    """A whole result. Iterate it for lists of rows, or call `arrow` where it is not None."""

    def __init__(self, run: Execution, batch_rows: int) -> None:
        self.description = run.cursor.description
        self.columns = [str(column[0]) for column in self.description]
        self.arrow: Callable[..., Any] | None = self._arrow if run.cursor.arrow else None
        self._run, self._batch_rows = run, batch_rows

    def fetch(self, count: int) -> list[Row]:
        with self._run.explaining():
            return list(self._run.cursor.fetch(count))

    def warnings(self) -> list[EngineWarning]:
        """The engine's own. Call it last: it may use up a row."""
        with self._run.explaining():
            return self._run.cursor.warnings()

    def __iter__(self) -> Iterator[list[Row]]:
        while batch := self.fetch(self._batch_rows):
            yield batch

    def _arrow(self, batch_rows: int | None = None) -> Any:
        """A pyarrow RecordBatchReader, which raises the same errors as the rows do."""
        import pyarrow

        assert self._run.cursor.arrow
        with self._run.explaining():
            schema, next_batch = self._run.cursor.arrow(batch_rows or self._batch_rows)

        def batches() -> Iterator[Any]:
            while True:
                with self._run.explaining():
                    batch = next_batch()
                if batch is None:
                    return
                yield batch

        return pyarrow.RecordBatchReader.from_batches(schema, batches())


class Source:
    """Safe to share between threads. Making one connects, so that a bad set-up fails at once."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        *,
        label: str,
        identity: str,
        name: str = "database",
        table_filter: TableFilter | None = None,
    ) -> None:
        self.name, self.label, self.identity = name, label, identity
        self.key = hashlib.sha256(f"{identity}{table_filter or ''}".encode(errors="replace")).hexdigest()[:16]
        self._engine, self._settings, self._filter, self._pool = engine, settings, table_filter, Pool(engine)
        try:
            self.product = engine.product(self._fetch)
        except BaseException:
            self.close()
            raise
        self.dialect = engine.dialect  # Known for sure only once the server has said what it is.
        self.short_text, self.reports_changes = engine.short_text, engine.reports_changes
        self.metered = engine.metered and not settings.probe_metered

    @property
    def notes(self) -> list[str]:
        """What the user should be told: what the file reader skipped or assumed, and protections that are lacking."""
        return [*self._engine.notes, *([_METERED_NOTE] if self.metered else [])]

    def parse(self, sql: str) -> ParsedQuery:
        """The query, if the guard and the choice of tables allow it. Raises `Refused` or `QueryError`."""
        tree = parse_query(sql, self.dialect)
        if self._filter:
            self._filter.check(tree, self.dialect)
        return ParsedQuery(sql, tree)

    def query(self, query: ParsedQuery | str, *, max_rows: int | None = None, timeout: float | None = None) -> Result:
        """The first rows. Raises `Refused`, `QueryError`, `QueryTimeout` or `SourceUnavailable`."""
        limit = self._settings.max_rows if max_rows is None else max_rows
        with self._pool.run(self._checked_sql(query), timeout or self._settings.timeout, limit + 1) as run:
            stream = RowStream(run, _BATCH_ROWS)
            result = _first_rows(stream, limit)
            result.warnings = stream.warnings()
            return result

    def probe(self, sql: str, *, max_rows: int, timeout: float) -> Result:
        """A query that nobody asked for, to profile or to check. Refused where it would cost money."""
        if self.metered:
            raise Refused(_METERED_NOTE)
        return self.query(sql, max_rows=max_rows, timeout=timeout)

    @contextmanager
    def stream(
        self, query: ParsedQuery | str, *, timeout: float | None = None, batch_rows: int = 10_000
    ) -> Iterator[RowStream]:
        """The whole result, uncut. The time limit covers the reading too, and leaving the block stops the query."""
        with self._pool.run(self._checked_sql(query), timeout or self._settings.timeout) as run:
            yield RowStream(run, batch_rows)

    def _checked_sql(self, query: ParsedQuery | str) -> str:
        parsed = self.parse(query) if isinstance(query, str) else query
        self._engine.check(parsed, self._fetch)
        return parsed.sql

    def _fetch(self, sql: str) -> list[Row]:
        with self._pool.run(sql, max(self._settings.timeout, _CATALOG_SECONDS)) as run:
            return [row for batch in RowStream(run, _BATCH_ROWS) for row in batch]

    def reflect(self) -> list[Table]:
        tables = self._engine.reflect(self._fetch)
        return self._filter.keep(tables) if self._filter else tables

    def definitions(self) -> Definitions:
        return self._engine.definitions(self._fetch)

    def version(self) -> str:
        """Changes when the schema changes and, as far as the engine can tell, when the data does."""
        return hashlib.sha256(self._engine.version(self._fetch).encode()).hexdigest()[:16]

    def can_write(self) -> bool | None:
        """Whether the account could write if iQuery let it; None where that cannot be told."""
        try:
            return self._engine.can_write(self._fetch)
        except ToolError:
            return None

    def quote(self, name: str) -> str:
        """The name as a query must spell it: quoted only where the engine or the guard would misread it."""
        bare = _BARE_NAME.fullmatch(name) and _parses_as_name(name, self.dialect)
        if bare and not self._engine.needs_quotes(name, self._fetch):
            return name
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def table_sql(self, table: Table) -> str:
        return ".".join(self.quote(part) for part in (table.schema, table.name) if part)

    @property
    def url(self) -> "sqlalchemy.URL | None":
        """With its secret, for a reader that connects by itself. None where such a reader would bypass something."""
        return None if self._filter else self._engine.url()

    def close(self) -> None:
        self._pool.close()


@lru_cache(maxsize=8192)
def _parses_as_name(name: str, dialect: str) -> bool:
    grammar, word = Dialect.get_or_raise(dialect), name.upper()
    if word not in grammar.tokenizer_class.KEYWORDS and word not in grammar.parser_class.NO_PAREN_FUNCTION_PARSERS:
        return True
    try:
        tree = parse_query(f"SELECT {name}, {name} - 1 FROM {name} WHERE {name} < 1 GROUP BY {name}", dialect)
    except ToolError:
        return False
    return sum(node.name == name for node in tree.find_all(exp.Column, exp.Table)) == 5


def _first_rows(stream: RowStream, limit: int) -> Result:
    """Batches start small and grow while rows are small, so that huge rows are never held by the thousand."""
    result, kept_chars, batch_rows = Result(stream.columns, [], truncated=False), 0, 2
    while batch := stream.fetch(min(batch_rows, limit + 1 - len(result.rows))):
        batch_chars = 1
        for row in batch:
            if len(result.rows) == limit or kept_chars > MAX_RESULT_CHARS:
                result.truncated = True
                return result
            sizes = [_size(cell) for cell in row]
            batch_chars += sum(sizes)
            if max(sizes, default=0) > MAX_CELL_CHARS:
                result.clipped_cells += sum(size > MAX_CELL_CHARS for size in sizes)
                row = tuple(map(_clip, row))
            kept_chars += sum(min(size, MAX_CELL_CHARS) for size in sizes)
            result.rows.append(row)
        batch_rows = max(1, min(batch_rows * 4, _BATCH_ROWS, _BATCH_CHARS * len(batch) // batch_chars))
    return result


def _size(cell: Any) -> int:
    if isinstance(cell, str | bytes):
        return len(cell)
    return len(str(cell)) if isinstance(cell, list | dict | tuple) else 0


def _clip(cell: Any) -> Any:
    if _size(cell) <= MAX_CELL_CHARS:
        return cell
    return cell[:MAX_CELL_CHARS] if isinstance(cell, bytes) else str(cell)[: MAX_CELL_CHARS - 1] + "…"
