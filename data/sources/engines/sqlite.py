"""SQLite files. `mode=ro` alone still allows ATTACH and VACUUM INTO, so an authorizer allows reading only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from sqlglot import exp

from iquery.data.schema import Join, Table
from iquery.data.sources.engines.on_disk import file_version, identity
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch, Row
from iquery.data.sources.engines.reflection import assemble
from iquery.data.sources.keywords import PRAGMAS_OF_A_NAME, PRAGMAS_OF_NOTHING
from iquery.errors import IQueryError, QueryError, Refused, SourceUnavailable

_LARGEST_VALUE = 256 * 2**20
_STEPS_BETWEEN_CHECKS = 200_000  # A few milliseconds.
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_UNREADABLE = ("SQLITE_CANTOPEN", "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_READONLY_")


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = (first or "").lower()
        allowed = name in PRAGMAS_OF_A_NAME or (name in PRAGMAS_OF_NOTHING and second is None)
    else:
        # Opening a virtual table (json_each, full text, R-tree) compiles writes that never run; mode=ro stops the rest.
        allowed = action in _READING or action in (sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_INSERT, sqlite3.SQLITE_DELETE)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class SQLiteSession:
    def __init__(self, path: Path) -> None:
        self._path, self._identity, self._cancelled = path, identity(path), False
        uri = f"{path.as_uri()}?mode=ro"
        connection = sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_VALUE)
        connection.set_authorizer(_authorize)
        # Python notices Ctrl-C only while it runs Python code, which this handler makes it do.
        connection.set_progress_handler(lambda: self._cancelled, _STEPS_BETWEEN_CHECKS)
        self._connection, self._cursor = connection, connection.cursor()

    def begin(self, timeout: float, row_limit: int | None) -> None:
        if identity(self._path) != self._identity:
            raise sqlite3.OperationalError("the file was replaced")

    def execute(self, sql: str) -> Cursor:
        self._connection.text_factory = str
        self._cursor.execute(sql)
        return Cursor(self._cursor.description or (), self._fetch)

    def _fetch(self, count: int) -> list[Row]:
        """SQLite stores any bytes as text. Lenient decoding is slow, so it starts at the first row that needs it."""
        rows: list[Row] = []
        try:
            rows.extend(islice(self._cursor, count))
        except sqlite3.OperationalError as error:
            if not str(error).startswith("Could not decode"):
                raise
            self._connection.text_factory = lambda raw: raw.decode(errors="replace")
            rows.extend(islice(self._cursor, count - len(rows)))
        return rows

    def cancel(self) -> None:
        self._cancelled = True
        self._connection.interrupt()

    def finish(self) -> bool:
        self._cursor.close()  # An open cursor would keep the file's writers waiting.
        self._cursor = self._connection.cursor()
        return True

    def close(self) -> None:
        self._connection.close()


class SQLite(Engine):
    dialect = "sqlite"

    def __init__(self, path: Path) -> None:
        self.path = path

    def connect(self) -> SQLiteSession:
        return SQLiteSession(self.path)

    def explain(self, error: Exception) -> IQueryError:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_INTERRUPT":  # Nobody cancelled, so the progress handler swallowed a Ctrl-C.
            raise KeyboardInterrupt from None
        if code in ("SQLITE_AUTH", "SQLITE_READONLY"):
            return Refused("SQLite refused the statement: the database is open for reading only.")
        if code.startswith("SQLITE_BUSY"):
            return SourceUnavailable(f"Another program holds a lock on {self.path}. Try again when it has finished.")
        if code.startswith(_UNREADABLE) or isinstance(error, OSError):
            return SourceUnavailable(f"{self.path} cannot be read as a SQLite database ({error}). Check the file.")
        return QueryError(str(error))

    def product(self, fetch: Fetch) -> str:
        fetch("SELECT 1 FROM sqlite_master LIMIT 1")  # Fails now if the file is no database.
        return f"SQLite {sqlite3.sqlite_version.rpartition('.')[0]}"

    def version(self, fetch: Fetch) -> str:
        return file_version(self.path, "-wal")

    def can_write(self, fetch: Fetch) -> bool | None:
        return False

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        return _is_reserved(name)

    def reflect(self, fetch: Fetch) -> list[Table]:
        listed = fetch(
            "SELECT name, type, sql LIKE 'CREATE VIRTUAL%' FROM sqlite_master "
            r"WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        )
        if sqlite3.sqlite_version_info >= (3, 37) and any(virtual for *_, virtual in listed):
            internal = {name for (name,) in fetch("SELECT name FROM pragma_table_list WHERE type = 'shadow'")}
            listed = [row for row in listed if row[0] not in internal]
        columns = fetch(f"{_COLUMNS} {_STORED}")
        for name, kind, virtual in listed:
            if virtual or kind == "view":
                with suppress(QueryError):  # One view on a table that is gone must not hide the others.
                    columns += fetch(f"{_COLUMNS} m.name = {exp.Literal.string(name).sql('sqlite')}")
        tables = assemble(None, [(None, name, kind, None, "") for name, kind, _ in listed], columns, fetch(_KEYS))
        by_name = {table.name.lower(): table for table in tables}
        for table in tables:
            table.foreign_keys = list(_resolved(table, by_name))
        return tables


def _resolved(table: Table, by_name: dict[str, Table]) -> Iterator[Join]:
    """SQLite keeps a foreign key as typed: in any case, without its target's columns, or to nothing at all."""
    for join in table.foreign_keys:
        if target := by_name.get(join.target.lower()):
            names = join.target_columns if all(join.target_columns) else target.primary_key
            columns = tuple(column.name for name in names if (column := target.column(name)))
            if len(columns) == len(join.columns):
                yield replace(join, target=target.name, target_columns=columns)


@lru_cache(maxsize=8192)
def _is_reserved(name: str) -> bool:
    """Most of SQLite's keywords may stand as names, and it has no list of the others, so ask it."""
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            rows: list[Row] = connection.execute(f'SELECT {name} FROM (SELECT 7 AS "{name}") AS {name}').fetchall()
        except sqlite3.Error:
            return True
    return rows != [(7,)]


_STORED = "m.type = 'table' AND m.sql NOT LIKE 'CREATE VIRTUAL%'"
_COLUMNS = """
    SELECT NULL, m.name, c.name, c.type, NOT (c."notnull" OR c.pk), ''
    FROM sqlite_master m, pragma_table_xinfo(m.name) c WHERE c.hidden <> 1 AND
"""
_KEYS = f"""
    SELECT NULL, owner, id, role, own, NULL, target, target_column FROM (
        SELECT m.name AS owner, '' AS id, 'P' AS role, c.pk AS position, c.name AS own,
               NULL AS target, NULL AS target_column
        FROM sqlite_master m, pragma_table_info(m.name) c WHERE {_STORED} AND c.pk
        UNION ALL
        SELECT m.name, i.name, 'U', c.seqno, c.name, NULL, NULL
        FROM sqlite_master m, pragma_index_list(m.name) i, pragma_index_info(i.name) c
        WHERE {_STORED} AND i."unique" AND NOT i.partial AND i.origin <> 'pk'
        UNION ALL
        SELECT m.name, -f.id, 'F', f.seq, f."from", f."table", f."to"
        FROM sqlite_master m, pragma_foreign_key_list(m.name) f WHERE {_STORED}
    ) ORDER BY owner, role, id, position
"""
