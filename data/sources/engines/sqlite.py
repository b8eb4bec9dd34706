"""SQLite, on disk or in memory. `mode=ro` alone still allows ATTACH and VACUUM INTO, so an authorizer stops them."""

import re
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from iquery.data.schema import Definitions, Join, Table
from iquery.data.sources.engines.common.on_disk import file_version, identity
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch, Row
from iquery.data.sources.keywords import PRAGMAS_OF_A_NAME, PRAGMAS_OF_NOTHING
from iquery.data.sources.query import ParsedQuery, tables_in
from iquery.errors import IQueryError, QueryError, Refused, SourceUnavailable
from iquery.paths import replacing

if TYPE_CHECKING:
    import sqlalchemy

_LARGEST_VALUE = 256 * 2**20
_STEPS_BETWEEN_CHECKS = 200_000  # A few milliseconds.
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_UNREADABLE = ("SQLITE_CANTOPEN", "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_READONLY_")
_KEEPS_A_COLUMN = (exp.Paren, exp.Cast, exp.Distinct, exp.Lower, exp.Upper, exp.Trim, exp.Round)
_AGGREGATES = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Count)
_TAKES_A_COLUMN = (*_AGGREGATES, exp.Group, exp.Ordered, exp.Add, exp.Sub, exp.Mul, exp.Div)


def read_only_uri(path: PurePath) -> str:
    """SQLite accepts no host in a URI, so the server of a UNC path goes into the path: file:////server/share."""
    rest = path.as_uri().removeprefix("file:")
    return f"file:{'' if rest.startswith('///') else '//'}{rest}?mode=ro"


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
        connection = sqlite3.connect(read_only_uri(path), uri=True, check_same_thread=False, isolation_level=None)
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
    short_text = "SUBSTR({column}, 1, {length})"

    def __init__(self, path: Path) -> None:
        self.path = path

    def connect(self) -> SQLiteSession:
        return SQLiteSession(self.path)

    def check(self, query: ParsedQuery, fetch: Fetch) -> None:
        """
        SQLite takes an unknown "name" for text, so that `"age" >= 60` is silently true of every row. Where a column
        must have been meant, have it compiled in backticks, which are never text. `city = "Oslo"` is left as it is.
        """
        sql, tree = query.sql, query.tree
        if '"' in sql and isinstance(tree, exp.Query) and tables_in(tree):
            for name in {column.name for column in tree.find_all(exp.Column) if _must_be_a_column(column)}:
                sql = sql.replace(f'"{name}"', f"`{name.replace('`', '``')}`")
            if sql != query.sql:
                fetch(f"EXPLAIN QUERY PLAN {sql}")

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

    def definitions(self, fetch: Fetch) -> Definitions:
        views = fetch("SELECT 'main', name, sql FROM sqlite_master WHERE type = 'view'")
        generated = [("main", table, column, _column_sql(sql, column)) for table, column, sql in fetch(_GENERATED)]
        names = {name.lower(): name for (name,) in fetch("SELECT name FROM sqlite_master WHERE type = 'table'")}
        indexes = [  # A full-text index shows the columns of its `content` table.
            ("main", name, "main", names.get(content[1].lower(), ""))
            for name, sql in fetch("SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'")
            if (content := re.search(r"""content\s*=\s*['"`[]?([^'"`\],)]*[^\s'"`\],)])""", sql, re.I))
        ]
        return assemble_definitions("main", views, generated, indexes)


class SQLiteInMemory(SQLite):
    """A database that lives in the user's own Engine. iQuery reads a private copy, and never their connection."""

    def __init__(self, own: "sqlalchemy.Engine") -> None:
        folder = tempfile.mkdtemp(prefix="iquery-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        super().__init__(Path(folder, "copy.sqlite"))
        self._original: sqlite3.Connection = _driver_connection(own)
        self._copied: tuple[int, ...] = ()
        self._lock = threading.Lock()
        self._copy()

    def _copy(self) -> None:
        with self._lock:
            counters = "SELECT * FROM pragma_page_count, pragma_schema_version, pragma_data_version"
            pages, *versions = self._original.execute(counters).fetchone()
            state = (self._original.total_changes, self._original.in_transaction, *versions)
            if state != self._copied:
                with replacing(self.path) as draft:
                    draft.write_bytes(self._original.serialize() if pages else b"")
                self._copied = state

    def version(self, fetch: Fetch) -> str:
        """Also brings the copy up to date, where the user's connection is open and lets this thread use it."""
        with suppress(sqlite3.ProgrammingError):
            self._copy()
        return super().version(fetch)


def _driver_connection(engine: "sqlalchemy.Engine") -> Any:
    from sqlalchemy import StaticPool

    if isinstance(engine.pool, StaticPool):  # Returning its one connection would roll the user's work back.
        return engine.pool.connection.driver_connection
    with closing(engine.raw_connection()) as pooled:
        return pooled.driver_connection


def _must_be_a_column(column: exp.Column) -> bool:
    node: exp.Expr = column
    while isinstance(node.parent, _KEEPS_A_COLUMN) and node.arg_key in ("this", "expressions"):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Predicate):  # Unless it may be the value, as in "Oslo" = city.
        return node.arg_key == "this" and len(list(parent.find_all(exp.Column))) == 1
    if isinstance(parent, exp.Select):  # Unless it may be a label, as in SELECT "total", count(*) ... UNION ...
        return not parent.find_ancestor(exp.SetOperation)
    return isinstance(parent, _TAKES_A_COLUMN)


def _column_sql(create_table: str, column: str) -> str:
    """SQLite keeps only the whole statement. Where that cannot be taken apart, all of it stands for the column."""
    with suppress(SqlglotError):
        for definition in parse_one(create_table, dialect="sqlite").find_all(exp.ColumnDef):
            if definition.name == column:
                return definition.sql("sqlite")
    return create_table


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
_GENERATED = f"""
    SELECT m.name, c.name, m.sql FROM sqlite_master m, pragma_table_xinfo(m.name) c WHERE {_STORED} AND c.hidden > 1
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
