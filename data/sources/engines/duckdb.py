"""DuckDB files, through DuckDB's own API."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from iquery.data.schema import Table
from iquery.data.sources.engines.common.on_disk import file_version, identity
from iquery.data.sources.engines.common.reflection import assemble
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch, Row
from iquery.errors import IQueryError, QueryError, Refused, SourceUnavailable

T = TypeVar("T")

_LOCKED_DOWN: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # Or a table's name could reach a variable of this process.
    "lock_configuration": True,
}


class DuckDBSession:
    def __init__(self, path: Path) -> None:
        self._path, self._identity = path, identity(path)
        self._database = duckdb.connect(path, read_only=True, config=_LOCKED_DOWN)
        self._connection = self._database.cursor()
        self._helper = ThreadPoolExecutor(1, "iquery-duckdb")

    def begin(self, timeout: float, row_limit: int | None) -> None:
        if identity(self._path) != self._identity:
            raise duckdb.ConnectionException("the file was replaced")
        self._first_rows_only = row_limit is not None

    def execute(self, sql: str) -> Cursor:
        if len(self._connection.extract_statements(sql)) > 1 and not re.search(r"\bpivot\b", sql, re.I):
            raise Refused("Only one statement runs at a time.")  # DuckDB itself turns a PIVOT into several.
        started = cache(lambda: self._wait_for(lambda: self._connection.execute(sql)))

        def fetch(count: int) -> list[Row]:
            result = started()
            return self._wait_for(lambda: result.fetchmany(count))

        if self._first_rows_only:
            return Cursor(started().description, fetch)
        # A relation runs nothing until it is read, and only its Arrow reader streams: execute()'s loads everything.
        relation = self._wait_for(lambda: self._connection.sql(sql))

        def arrow(batch_rows: int) -> tuple[Any, Callable[[], Any]]:
            reader = self._wait_for(lambda: relation.to_arrow_reader(batch_rows))
            return reader.schema, lambda: self._wait_for(lambda: next(reader, None))

        return Cursor(relation.description, fetch, arrow)

    def _wait_for(self, work: Callable[[], T]) -> T:
        """DuckDB is deaf to Ctrl-C while it waits for its own workers, so the main thread only ever waits for it."""
        if threading.current_thread() is not threading.main_thread():
            return work()
        outcome = self._helper.submit(work)
        try:
            return outcome.result()
        finally:
            while not outcome.done():
                self.cancel()
                wait([outcome], timeout=0.05)

    def cancel(self) -> None:
        self._connection.interrupt()

    def finish(self) -> bool:
        self._connection.close()  # Frees an unread result, and anything temporary.
        self._connection = self._database.cursor()
        return True

    def close(self) -> None:
        self._helper.shutdown(wait=False)
        self._database.close()


class DuckDB(Engine):
    dialect = "duckdb"
    short_text = "SUBSTR(CAST({column} AS TEXT), 1, {length})"

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reserved: set[str] | None = None

    def connect(self) -> DuckDBSession:
        try:
            return DuckDBSession(self.path)
        except (duckdb.Error, OSError) as error:
            if re.search("lock|different configuration", str(error)):
                message = f"{self.path} is open for writing elsewhere. Close that connection, or give a copy."
            else:
                message = f"{self.path} cannot be read as a DuckDB database ({error}). Check the file."
            raise SourceUnavailable(message) from None

    def explain(self, error: Exception) -> IQueryError:
        message = re.sub(r"\n+LINE \d+:.*", "", str(error), flags=re.S)
        if isinstance(error, duckdb.PermissionException) or "read-only mode" in message:
            return Refused("DuckDB refused the statement: only this source's own tables can be read, and none written.")
        if isinstance(error, duckdb.FatalException | FileNotFoundError):
            return SourceUnavailable(f"{self.path} can no longer be read ({message}). Check the file.")
        return QueryError(message)

    def product(self, fetch: Fetch) -> str:
        return "DuckDB " + ".".join(fetch("SELECT version()")[0][0].lstrip("v").split(".")[:2])

    def version(self, fetch: Fetch) -> str:
        return file_version(self.path, ".wal")

    def can_write(self, fetch: Fetch) -> bool | None:
        return False

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        if self._reserved is None:
            listed = fetch("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
            self._reserved = {word for (word,) in listed}
        return name.lower() in self._reserved

    def reflect(self, fetch: Fetch) -> list[Table]:
        return assemble("main", fetch(_TABLES), fetch(_COLUMNS), fetch(_KEYS))


_OURS = "database_name = current_database()"
_TABLES = f"""
    SELECT schema_name, table_name, 'table', estimated_size, comment FROM duckdb_tables() WHERE {_OURS}
    UNION ALL
    SELECT schema_name, view_name, 'view', NULL, comment FROM duckdb_views() WHERE {_OURS} AND NOT internal
"""
_COLUMNS = f"""
    SELECT schema_name, table_name, column_name, data_type, is_nullable, comment
    FROM duckdb_columns() WHERE {_OURS} ORDER BY column_index
"""
_KEYS = f"""
    SELECT schema_name, table_name, constraint_index, constraint_type[1], unnest(constraint_column_names),
           schema_name, referenced_table, unnest(referenced_column_names)
    FROM duckdb_constraints() WHERE {_OURS} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
"""
