"""DuckDB files, through DuckDB's own API."""

import re
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb
from sqlglot import exp

from iquery.data.schema import Definitions, Table
from iquery.data.sources.engines.common.on_disk import file_version, identity
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch, Row
from iquery.data.sources.guard import without_terminator
from iquery.errors import IQueryError, QueryError, Refused, SourceUnavailable
from iquery.settings import Settings

T = TypeVar("T")

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # Or a table's name could reach a variable of this process.
}
_DAY = 86_400
_MB_A_THREAD = 256  # With less, DuckDB runs out of memory before it can spill.
_opening = threading.Lock()


def _open(path: Path, settings: Settings) -> duckdb.DuckDBPyConnection:
    """A process's connections to one file share their memory limit and settings, so the first one sets them."""
    with _opening:
        database = duckdb.connect(path, read_only=True, config=_CONFIG)
        if database.execute("SELECT current_setting('lock_configuration')").fetchall() != [(True,)]:
            database.execute(f"""
                SET memory_limit = '{settings.duckdb_memory_mb}MiB';
                SET threads = least(current_setting('threads'), {settings.duckdb_memory_mb // _MB_A_THREAD or 1});
                SET temp_directory = {exp.Literal.string(_spill_folder(settings.home)).sql("duckdb")};
                SET enable_external_access = false; SET lock_configuration = true
            """)
    return database


def _spill_folder(home: Path) -> Path:
    """DuckDB makes it when it must, and removes it on closing. One that a killed process left is removed here."""
    parent = home / "cache" / "spill"
    with suppress(OSError):
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in parent.iterdir():
            if folder.stat().st_mtime < time.time() - _DAY:
                shutil.rmtree(folder)
    return parent / uuid.uuid4().hex


class DuckDBSession:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._identity = path, identity(path)
        self._database = _open(path, settings)
        self._connection = self._database.cursor()
        self._helper = ThreadPoolExecutor(1, "iquery-duckdb")

    def begin(self, timeout: float, row_limit: int | None) -> None:
        if identity(self._path) != self._identity:
            raise duckdb.ConnectionException("the file was replaced")
        self._first_rows_only = row_limit is not None

    def execute(self, sql: str) -> Cursor:
        if len(self._connection.extract_statements(sql)) > 1 and not re.search(r"\bpivot\b", sql, re.I):
            raise Refused("Only one statement runs at a time.")  # DuckDB itself turns a PIVOT into several.

        @cache
        def started() -> duckdb.DuckDBPyConnection:
            result = self._wait_for(lambda: self._connection.execute(sql))
            if all(str(column[1]) != "INTERVAL" for column in result.description):
                return result
            return self._wait_for(lambda: self._connection.execute(_keeping_months(sql, result.description)))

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


def _keeping_months(sql: str, description: Sequence[Sequence[Any]]) -> str:
    """The same query, with text for each interval that has months, which the driver would count as 30 days each."""
    either, items = "UNION(words VARCHAR, span INTERVAL)", []
    for position, (name, kind, *_) in enumerate(description, 1):
        value = f"#{position}"
        if str(kind) == "INTERVAL":
            has_months = f"year({value}) <> 0 OR month({value}) <> 0"
            value = f"CASE WHEN {has_months} THEN {value}::VARCHAR::{either} ELSE {value}::{either} END"
        items.append(f"{value} AS {exp.to_identifier(name, quoted=True).sql('duckdb')}")
    return f"SELECT {', '.join(items)} FROM ({without_terminator(sql, 'duckdb')}\n)"


class DuckDB(Engine):
    dialect = "duckdb"
    short_text = "SUBSTR(CAST({column} AS TEXT), 1, {length})"

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self._settings = path, settings
        self._reserved: set[str] | None = None

    def connect(self) -> DuckDBSession:
        try:
            return DuckDBSession(self.path, self._settings)
        except (duckdb.Error, OSError) as error:
            if re.search(r"\block\b|different configuration", str(error)):
                message = f"{self.path} is open for writing elsewhere. Close that connection, or give a copy."
            else:
                message = f"{self.path} cannot be read as a DuckDB database ({error}). Check the file."
            raise SourceUnavailable(message) from None

    def explain(self, error: Exception) -> IQueryError:
        message = re.sub(r"\n+LINE \d+:.*", "", str(error), flags=re.S)
        if isinstance(error, duckdb.PermissionException) or "read-only mode" in message:
            return Refused("DuckDB refused the statement: only this source's own tables can be read, and none written.")
        if isinstance(error, duckdb.OutOfMemoryException):
            return QueryError(
                f"The query needs more than {self._settings.duckdb_memory_mb} MB of memory, even with the disk's help. "
                "Filter or aggregate more, or raise IQUERY_DUCKDB_MEMORY_MB."
            )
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

    def definitions(self, fetch: Fetch) -> Definitions:
        views = fetch(f"SELECT schema_name, view_name, sql FROM duckdb_views() WHERE {_OURS} AND NOT internal")
        macros = fetch(f"SELECT function_name FROM duckdb_functions() WHERE {_OURS} AND NOT internal")
        return assemble_definitions("main", views, fetch(_EXPRESSIONS), routines=macros)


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
_EXPRESSIONS = f"""
    SELECT schema_name, table_name, column_name, column_default
    FROM duckdb_columns() WHERE {_OURS} AND column_default IS NOT NULL
"""
_KEYS = f"""
    SELECT schema_name, table_name, constraint_index, constraint_type[1], unnest(constraint_column_names),
           schema_name, referenced_table, unnest(referenced_column_names)
    FROM duckdb_constraints() WHERE {_OURS} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
"""
