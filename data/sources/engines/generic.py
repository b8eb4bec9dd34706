"""Any other database that SQLAlchemy can reach. Only the guard protects it, and the notes say so."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError
from sqlglot import Dialect

from iquery.data.schema import Definitions, Table
from iquery.data.sources.address import Address
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.common.servers import cannot_connect, connection_lost, no_read_only_note, this_hour
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch, Row
from iquery.data.sources.guard import without_terminator
from iquery.errors import IQueryError, QueryError, SetupError

_BILLED_BY_BYTES = ("bigquery", "awsathena", "athena", "odps", "maxcompute")
_SQLGLOT_NAMES = {
    "awsathena": "athena",
    "clickhousedb": "clickhouse",
    "cockroachdb": "postgres",
    "mssql": "tsql",
    "teradatasql": "teradata",
}


class GenericSession:
    def __init__(self, engine: sqlalchemy.Engine, dialect: str) -> None:
        self._engine, self._dialect = engine, dialect
        self._connection: sqlalchemy.Connection | None = None
        self._result: sqlalchemy.CursorResult[Any] | None = None

    def begin(self, timeout: float, row_limit: int | None) -> None:
        self._connection = self._engine.connect()

    def execute(self, sql: str) -> Cursor:
        assert self._connection
        options = {"no_parameters": True, "stream_results": True}
        sql = without_terminator(sql, self._dialect)
        result = self._result = self._connection.exec_driver_sql(sql, execution_options=options)
        if not result.returns_rows:
            return Cursor((), lambda count: [])
        description = [(name, None, None, None, None, None, None) for name in result.keys()]  # noqa: SIM118
        return Cursor(description, lambda count: [tuple(row) for row in result.fetchmany(count)])

    def cancel(self) -> None:
        """The DB-API has no way to cancel, but several drivers add one under these names."""
        if self._connection:
            driver = self._connection.connection.driver_connection
            if stop := getattr(driver, "cancel", None) or getattr(driver, "interrupt", None):
                stop()

    def finish(self) -> bool:
        return False  # The SQLAlchemy Engine does the pooling.

    def close(self) -> None:
        if self._result:
            with suppress(SQLAlchemyError):
                self._result.close()
        if self._connection:
            self._connection.close()  # Rolls back.


class Generic(Engine):
    reports_changes = False

    def __init__(self, address: Address, own: sqlalchemy.Engine | None = None) -> None:
        self._address, self._engine = address, own or _create_engine(address)
        name = _SQLGLOT_NAMES.get(address.family, address.family)
        self.dialect = name if Dialect.get(name) else ""
        self.short_text = "SUBSTR(CAST({column} AS TEXT), 1, {length})" if self.dialect == "postgres" else None
        self.metered = address.family in _BILLED_BY_BYTES
        self.notes = [
            f"{no_read_only_note(address.family)} The time limit and Ctrl-C may leave a query running on the server, "
            "and the driver may load a whole result before the row cap cuts it."
        ]

    def connect(self) -> GenericSession:
        return GenericSession(self._engine, self.dialect)

    def explain(self, error: Exception) -> IQueryError:
        if isinstance(error, DBAPIError) and error.connection_invalidated:
            return connection_lost(self._address)
        if isinstance(error, DBAPIError) and error.statement is None:
            return cannot_connect(self._address, str(error.orig))
        return QueryError(str(getattr(error, "orig", error)))

    def product(self, fetch: Fetch) -> str:
        try:
            self._engine.connect().close()
        except Exception as error:
            raise cannot_connect(self._address, str(getattr(error, "orig", error))) from None
        numbers = self._engine.dialect.server_version_info or ()
        return f"{self._address.family} {'.'.join(map(str, numbers[:2]))}".strip()

    def version(self, fetch: Fetch) -> str:
        return f"{sorted(sqlalchemy.inspect(self._engine).get_table_names())} {this_hour()}"

    def can_write(self, fetch: Fetch) -> bool | None:
        return None

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        return self._engine.dialect.identifier_preparer.quote(name) != name

    def reflect(self, fetch: Fetch) -> list[Table]:
        inspector = sqlalchemy.inspect(self._engine)
        tables: list[Row] = []
        columns: list[Row] = []
        views, comments = _optional(inspector.get_view_names), dict(_optional(inspector.get_multi_table_comment))
        found = dict(_optional(inspector.get_multi_columns, kind=ObjectKind.ANY)) or inspector.get_multi_columns()
        for (schema, name), listed in found.items():
            comment = comments.get((schema, name), {}).get("text")
            tables.append((None, name, "view" if name in views else "table", None, comment))
            for column in listed:
                type_name = self._type_name(column["type"])
                columns.append((None, name, column["name"], type_name, column["nullable"], column.get("comment")))
        return assemble(None, tables, columns, _keys(inspector))

    def definitions(self, fetch: Fetch) -> Definitions:
        inspector = sqlalchemy.inspect(self._engine)
        views = [
            (None, name, _optional(inspector.get_view_definition, view_name=name))
            for name in _optional(inspector.get_view_names)
        ]
        generated = [
            (None, table, column["name"], column["computed"]["sqltext"])
            for (_, table), columns in inspector.get_multi_columns().items()
            for column in columns
            if "computed" in column
        ]
        return assemble_definitions(None, views, generated)

    def _type_name(self, column_type: Any) -> str:
        try:
            return str(column_type.compile(self._engine.dialect))
        except SQLAlchemyError:
            return ""


def _create_engine(address: Address) -> sqlalchemy.Engine:
    try:
        return sqlalchemy.create_engine(address.sqlalchemy_url(), pool_pre_ping=True)
    except NoSuchModuleError:
        message = (
            f"No driver for {address.scheme}:// is installed. Check the spelling, or install its SQLAlchemy dialect."
        )
    except ImportError as error:
        message = f"The driver for {address.scheme}:// is missing ({error}). Install it with pip."
    except (SQLAlchemyError, TypeError, ValueError) as error:
        raise cannot_connect(address, str(error)) from None
    raise SetupError(message)


def _optional(ask: Any, **arguments: Any) -> Any:
    """Many dialects leave parts of reflection out."""
    try:
        return ask(**arguments)
    except NotImplementedError:
        return {}


def _keys(inspector: sqlalchemy.Inspector) -> Iterator[Row]:
    for (_, table), key in _optional(inspector.get_multi_pk_constraint).items():
        for column in key["constrained_columns"]:
            yield None, table, 0, "P", column, None, None, None
    for (_, table), keys in _optional(inspector.get_multi_foreign_keys).items():
        for number, key in enumerate(keys):
            for column, target in zip(key["constrained_columns"], key["referred_columns"], strict=False):
                yield None, table, number, "F", column, key["referred_schema"], key["referred_table"], target
