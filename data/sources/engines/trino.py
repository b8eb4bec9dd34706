"""Trino, for data beyond one machine. The URL is trino://user@host:port/catalog[/schema]."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from iquery.data.schema import Definitions, Table
from iquery.data.sources.address import Address
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.common.servers import cannot_connect, private_connection, this_hour
from iquery.data.sources.engines.protocol import Cursor, Engine, Fetch
from iquery.data.sources.guard import without_terminator
from iquery.data.sources.keywords import words
from iquery.errors import IQueryError, QueryError, QueryTimeout, Refused, SetupError, needs_extra

if TYPE_CHECKING:
    import sqlalchemy

_RESERVED = words("""
    alter and as between by case cast constraint create cross cube current_catalog current_date current_path
    current_role current_schema current_time current_timestamp current_user deallocate delete describe distinct drop
    else end escape except execute exists extract false for from full group grouping having in inner insert intersect
    into is join json_array json_exists json_object json_query json_table json_value left like listagg localtime
    localtimestamp natural normalize not null on or order outer prepare recursive right rollup select skip table then
    trim true uescape union unnest using values when where with
""")


class TrinoSession:
    """The client's own transactions are never read-only, so this one starts and ends them by statement."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._cursor = connection, connection.cursor()
        self._client = connection._client_session

    def begin(self, timeout: float, row_limit: int | None) -> None:
        self._client.properties = {**self._client.properties, "query_max_run_time": f"{math.ceil(timeout) + 1}s"}
        self._client.transaction_id = "NONE"  # Tells the server that this client can hold a transaction.
        self._cursor = self._connection.cursor()
        request = self._cursor._request
        response = request.post("START TRANSACTION READ ONLY")
        started = None
        while True:
            started = response.headers.get("X-Trino-Started-Transaction-Id", started)
            if not request.process(response).next_uri:
                break
            response = request.get(request.next_uri)
        self._client.transaction_id = started

    def execute(self, sql: str) -> Cursor:
        self._cursor.execute(without_terminator(sql, "trino"))
        return Cursor(self._cursor.description or (), lambda count: list(map(tuple, self._cursor.fetchmany(count))))

    def cancel(self) -> None:
        self._cursor.cancel()

    def finish(self) -> bool:
        self._cursor.cancel()
        if self._client.transaction_id not in (None, "NONE"):
            with suppress(Exception):  # A failed query may have ended the transaction already.
                self._connection.cursor().execute("ROLLBACK").fetchall()
        return True

    def close(self) -> None:
        self._connection.close()


class Trino(Engine):
    dialect = "trino"
    reports_changes = False
    short_text = "SUBSTR(CAST({column} AS VARCHAR), 1, {length})"

    def __init__(self, address: Address, own: "sqlalchemy.Engine | None" = None) -> None:
        with needs_extra("trino"):
            import trino
        self._trino: Any = trino
        self._address, self._own = address, own
        catalog, _, schema = address.database.partition("/")
        if not catalog:
            raise SetupError("The URL names no catalog. Write it as trino://user@host:port/catalog/schema")
        self._schema = schema.lower() or None
        self._catalog = exp.Literal.string(catalog.lower()).sql("trino")
        self._scope = f"= {exp.Literal.string(schema.lower()).sql('trino')}" if schema else "<> 'information_schema'"

    def connect(self) -> TrinoSession:
        if self._own:
            return TrinoSession(private_connection(self._own))
        from trino.sqlalchemy.dialect import TrinoDialect

        url = self._address.sqlalchemy_url("trino")
        _, arguments = TrinoDialect().create_connect_args(url)  # type: ignore[no-untyped-call]
        return TrinoSession(self._trino.dbapi.connect(**{"user": "iquery", **arguments, "source": "iquery"}))

    def explain(self, error: Exception) -> IQueryError:
        errors = self._trino.exceptions
        if isinstance(error, errors.TrinoQueryError):
            if error.error_name == "EXCEEDED_TIME_LIMIT":
                return QueryTimeout()
            if error.error_name == "READ_ONLY_VIOLATION":
                return Refused("Trino refused the statement: the transaction is read-only.")
            return QueryError(error.message)
        if isinstance(error, errors.TrinoConnectionError | OSError):
            return cannot_connect(self._address, "the server does not answer")
        if isinstance(error, errors.HttpError | errors.TrinoAuthError):
            return cannot_connect(self._address, str(error))
        return QueryError(str(error))

    def product(self, fetch: Fetch) -> str:
        try:
            if not fetch(f"SELECT 1 FROM information_schema.schemata WHERE schema_name {self._scope} LIMIT 1"):
                raise QueryError("there is no such schema")
        except QueryError as error:
            raise SetupError(f"Cannot read {self._address.masked().url()}: {error}. Check the URL.") from None
        return f"Trino {fetch('SELECT version()')[0][0]}"

    def version(self, fetch: Fetch) -> str:
        listed = f"information_schema.tables WHERE table_schema {self._scope}"
        return f"{fetch(f'SELECT checksum(table_schema || table_name) FROM {listed}')} {this_hour()}"

    def can_write(self, fetch: Fetch) -> bool | None:
        return None

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        return name.lower() in _RESERVED or not name.isascii()

    def reflect(self, fetch: Fetch) -> list[Table]:
        tables = fetch(f"""
            SELECT table_schema, t.table_name, IF(table_type = 'VIEW', 'view', 'table'), NULL, c.comment
            FROM information_schema.tables t LEFT JOIN (
                SELECT * FROM system.metadata.table_comments
                WHERE catalog_name = {self._catalog} AND schema_name {self._scope}
            ) c ON c.schema_name = t.table_schema AND c.table_name = t.table_name
            WHERE table_schema {self._scope}
        """)
        columns = fetch(f"""
            SELECT table_schema, table_name, column_name, data_type, is_nullable = 'YES', comment
            FROM information_schema.columns WHERE table_schema {self._scope} ORDER BY ordinal_position
        """)
        return assemble(self._schema, tables, columns)

    def definitions(self, fetch: Fetch) -> Definitions:
        views = "SELECT table_schema, table_name, view_definition FROM information_schema.views"
        return assemble_definitions(self._schema, fetch(f"{views} WHERE table_schema {self._scope}"))
