"""PostgreSQL and Redshift, through psycopg. Each query has a read-only transaction of its own, which is rolled back."""

import json
import math
import re
import selectors
from collections.abc import Generator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.pq.abc import PGresult
from psycopg.rows import tuple_row
from psycopg.types.json import set_json_loads
from sqlglot import Dialect

from iquery.data.schema import Definitions, Table
from iquery.data.sources.address import Address
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.common.servers import (
    cannot_connect,
    connection_lost,
    hang_up,
    other_driver_note,
    private_connection,
    this_hour,
)
from iquery.data.sources.engines.protocol import CONNECT_SECONDS, Cursor, Engine, Fetch, Row
from iquery.errors import IQueryError, QueryError, QueryTimeout, Refused

if TYPE_CHECKING:
    import sqlalchemy

_CHUNK_ROWS = 500
# Without these, a server that vanishes from the network would be waited for until the query's time limit.
_KEEPALIVE = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
# Redshift lacks some of these. There a backslash always escapes, and the guard reads it so.
_TEXT_FORMATS = """
    SET LOCAL standard_conforming_strings = on; SET LOCAL client_encoding = 'UTF8';
    SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'
"""


def _or_text(type_name: str) -> type[Loader]:
    """A loader that keeps as text what Python's type cannot hold: 'infinity', years BC, and months in an interval."""
    usual: Any = psycopg.adapters.get_loader(psycopg.adapters.types[type_name].oid, Format.TEXT)

    class OrText(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._load = usual(oid, context).load

        def load(self, data: Buffer) -> Any:
            text = bytes(data)
            try:
                return text.decode() if b"mon" in text or b"year" in text else self._load(data)
            except psycopg.DataError:
                return text.decode()

    return OrText


def _money(places: int) -> type[Loader]:
    """The server writes money as its locale does, such as ($1,234.50) or -1.234,50 €, but always with every place."""

    class Money(Loader):
        def load(self, data: Buffer) -> Decimal:
            text = bytes(data).decode()
            return Decimal(f"{'-' if re.search('[-(]', text) else ''}{re.sub('[^0-9]', '', text)}e-{places}")

    return Money


_EXACT_JSON = partial(json.loads, parse_float=Decimal)
_LOADERS = {name: _or_text(name) for name in ("date", "time", "timestamp", "timestamptz", "interval")}


class PostgresSession:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        connection.rollback()
        connection.autocommit, connection.prepare_threshold = True, None
        for name, loader in _LOADERS.items():
            connection.adapters.register_loader(name, loader)
        set_json_loads(_EXACT_JSON, connection)
        ((version,),) = connection.cursor(row_factory=tuple_row).execute("SELECT version()")
        self.is_redshift = "Redshift" in version
        with suppress(psycopg.Error):  # Not every server that speaks this protocol has the type.
            ((zero,),) = connection.cursor(row_factory=tuple_row).execute("SELECT 0::money::numeric")
            connection.adapters.register_loader("money", _money(-zero.as_tuple().exponent))
        self._connection = connection
        self._rows: Generator[Row] | None = None

    def begin(self, timeout: float, row_limit: int | None) -> None:
        # All is local to the transaction, so that nothing is left on a connection that a pooler shares.
        begin = f"BEGIN READ ONLY; SET LOCAL statement_timeout = {min(math.ceil(timeout * 1000), 2**31 - 1)}"
        self._connection.execute((begin if self.is_redshift else f"{begin}; {_TEXT_FORMATS}").encode())
        self._chunk = _CHUNK_ROWS if row_limit is None and psycopg.capabilities.has_stream_chunked() else 1

    def execute(self, sql: str) -> Cursor:
        cursor = self._connection.cursor(row_factory=tuple_row)
        # stream() uses the extended protocol, in which the server itself accepts only one statement.
        self._rows = stream = cursor.stream(sql.encode(), size=self._chunk)  # type: ignore[assignment]
        first = list(islice(stream, 1))
        if not first:  # A stream describes only the rows that it has seen.
            cursor.pgresult = self._describe()
        rows = chain(first, stream)
        return Cursor(cursor.description or (), lambda count: list(islice(rows, count)))

    def _describe(self) -> PGresult:
        """The last statement's columns. The blocking call for this would stop every thread, and the time limit."""
        link = self._connection.pgconn
        link.send_describe_prepared(b"")
        link.flush()
        with selectors.DefaultSelector() as selector:
            selector.register(link.socket, selectors.EVENT_READ)
            results: list[PGresult] = []
            while True:
                while link.is_busy():
                    selector.select()
                    link.consume_input()
                if (result := link.get_result()) is None:
                    return results[0]
                results.append(result)

    def cancel(self) -> None:
        try:
            self._connection.cancel_safe(timeout=CONNECT_SECONDS / 2)
        except psycopg.OperationalError:
            hang_up(self._connection.fileno())

    def finish(self) -> bool:
        unread = self._connection.info.transaction_status == psycopg.pq.TransactionStatus.ACTIVE
        if self._rows:
            self._rows.close()  # Cancels the query if it still runs.
            self._rows = None
        if unread:  # That cancel may arrive late, and must not hit another query.
            return False
        self._connection.rollback()
        return True

    def close(self) -> None:
        self._connection.close()


class Postgres(Engine):
    dialect = "postgres"  # Or "redshift", once the server has said so.
    short_text = "SUBSTRING(CAST({column} AS TEXT), 1, {length})"

    def __init__(self, address: Address, own: "sqlalchemy.Engine | None" = None) -> None:
        self._address = address
        self._own = own if own and own.driver == "psycopg" else None
        self.notes = [other_driver_note(own, "psycopg")] if own and not self._own else []
        self._reserved: set[str] | None = None

    def connect(self) -> PostgresSession:
        address = self._address
        given = {"host": address.host, "port": address.port, "user": address.user, "password": address.password}
        arguments: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, "application_name": "iquery", **_KEEPALIVE}
        arguments |= {name: value for name, value in {**given, "dbname": address.database}.items() if value}
        arguments.update(address.options, client_encoding="UTF8")  # psycopg doesn't know Redshift's default.
        try:
            session = PostgresSession(private_connection(self._own) if self._own else psycopg.connect(**arguments))
        except Exception as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rpartition("failed: ")[2]
            raise cannot_connect(address, cause.removeprefix("FATAL:")) from None
        self.dialect = "redshift" if session.is_redshift else "postgres"
        self.reports_changes = not session.is_redshift
        return session

    def explain(self, error: Exception) -> IQueryError:
        if not isinstance(error, psycopg.Error):
            return QueryError(str(error))
        state, message = error.sqlstate or "", error.diag.message_primary or str(error)
        if state == "57014" and "timeout" in message:
            return QueryTimeout()
        if state.startswith(("08", "57P")) or (not state and isinstance(error, psycopg.OperationalError)):
            return connection_lost(self._address)
        if state == "25006":
            return Refused(f"The server refused the statement: {message}.")
        return QueryError(f"{message}. {error.diag.message_hint or ''}")

    def product(self, fetch: Fetch) -> str:
        fetch("SELECT 1")  # Connects, which settles the dialect.
        if self.dialect == "redshift":
            return "Redshift"
        return f"PostgreSQL {fetch('SHOW server_version')[0][0].partition('.')[0]}"

    def version(self, fetch: Fetch) -> str:
        return f"{fetch(_REDSHIFT_COLUMNS)} {this_hour()}" if self.dialect == "redshift" else repr(fetch(_VERSION))

    def can_write(self, fetch: Fetch) -> bool | None:
        return None if self.dialect == "redshift" else bool(fetch(_CAN_WRITE)[0][0])

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        if self.dialect == "redshift":
            return name != name.lower() or name in Dialect.get_or_raise("redshift").generator_class.RESERVED_KEYWORDS
        if self._reserved is None:
            self._reserved = {
                word for (word,) in fetch("SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')")
            }
        return name != name.lower() or name in self._reserved

    def reflect(self, fetch: Fetch) -> list[Table]:
        ((schema,),) = fetch("SELECT current_schema()")
        if self.dialect == "redshift":  # It doesn't enforce keys, so none is taken on trust.
            return assemble(schema, fetch(_REDSHIFT_TABLES), fetch(_REDSHIFT_COLUMNS))
        return assemble(schema, fetch(_TABLES), fetch(_COLUMNS), fetch(_KEYS))

    def definitions(self, fetch: Fetch) -> Definitions:
        ((schema,),) = fetch("SELECT current_schema()")
        if self.dialect == "redshift":  # Its functions cannot read tables.
            return assemble_definitions(schema, fetch(_VIEWS))
        views = fetch(f"{_VIEWS} UNION ALL SELECT schemaname, matviewname, definition FROM pg_matviews")
        return assemble_definitions(schema, views, fetch(_EXPRESSIONS), fetch(_PARENTS), fetch(_ROUTINES))

    def url(self) -> "sqlalchemy.URL | None":
        # An Engine may set a search path or a role that its URL doesn't show.
        return None if self._own else self._address.sqlalchemy_url("postgresql+psycopg")


_RELATIONS = """
    pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND has_schema_privilege(n.oid, 'USAGE')
"""
# A foreign table is taken for a view, since its rows are made elsewhere, by means that cannot be seen.
_TABLES = f"""
    SELECT n.nspname, c.relname,
           CASE c.relkind WHEN 'v' THEN 'view' WHEN 'f' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END,
           CASE WHEN c.reltuples > 0 THEN c.reltuples::bigint END, obj_description(c.oid, 'pg_class')
    FROM {_RELATIONS} WHERE NOT c.relispartition
"""
_COLUMNS = f"""
    SELECT n.nspname, c.relname, a.attname,
           CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
                WHEN 'e' THEN 'enum ' || t.typname ELSE format_type(a.atttypid, a.atttypmod) END,
           NOT a.attnotnull, d.description
    FROM {_RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_description d ON (d.classoid, d.objoid, d.objsubid) = ('pg_class'::regclass, c.oid, a.attnum)
    WHERE a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY a.attnum
"""
_KEYS = f"""
    SELECT n.nspname, c.relname, k.id, k.role, own.attname, tn.nspname, t.relname, target.attname
    FROM {_RELATIONS} JOIN (
        SELECT indrelid AS owner, indexrelid AS id, CASE WHEN indisprimary THEN 'P' ELSE 'U' END AS role,
               (indkey::int2[])[0:indnkeyatts - 1] AS columns, NULL::oid AS target, NULL::int2[] AS target_columns
        FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL
        UNION ALL
        SELECT conrelid, oid, 'F', conkey, confrelid, confkey FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
    ) k ON k.owner = c.oid
    CROSS JOIN unnest(k.columns, k.target_columns) WITH ORDINALITY AS part(own, target, position)
    LEFT JOIN pg_attribute own ON (own.attrelid, own.attnum) = (c.oid, part.own)
    LEFT JOIN pg_class t ON t.oid = k.target
    LEFT JOIN pg_namespace tn ON tn.oid = t.relnamespace
    LEFT JOIN pg_attribute target ON (target.attrelid, target.attnum) = (t.oid, part.target)
    ORDER BY k.id, part.position
"""
_VIEWS = "SELECT schemaname, viewname, definition FROM pg_views WHERE schemaname !~ '^(pg_|information_schema$)'"
_EXPRESSIONS = f"""
    SELECT n.nspname, c.relname, a.attname, pg_get_expr(d.adbin, c.oid)
    FROM {_RELATIONS} JOIN pg_attrdef d ON d.adrelid = c.oid
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, d.adnum) WHERE d.adbin::text LIKE '%{{VAR %'
"""
_PARENTS = f"""
    SELECT n.nspname, c.relname, pn.nspname, p.relname
    FROM {_RELATIONS} JOIN pg_inherits i ON i.inhrelid = c.oid JOIN pg_class p ON p.oid = i.inhparent
    JOIN pg_namespace pn ON pn.oid = p.relnamespace
"""
# Without those that come with an extension and depend on their arguments alone, such as citext's replace().
_ROUTINES = """
    SELECT DISTINCT proname FROM pg_proc p WHERE oid >= 16384 AND NOT (
        provolatile = 'i' AND EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
    )
"""
# A catalog row's xmin changes with each change to what it describes. Objects below 16384 are the system's own.
# A replica counts no tuples, so there the latest transaction stands in.
_VERSION = f"""
    SELECT count(*), sum(c.xmin::text::bigint + pg_stat_get_tuples_inserted(c.oid)
                         + pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid)),
           sum((SELECT sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)),
           (SELECT sum(xmin::text::bigint) FROM pg_description WHERE objoid >= 16384),
           (SELECT sum(xmin::text::bigint) FROM pg_rewrite), (SELECT count(*) FROM pg_proc WHERE oid >= 16384),
           CASE WHEN pg_is_in_recovery() THEN txid_current_snapshot()::text END
    FROM {_RELATIONS}
"""
_CAN_WRITE = f"""
    SELECT has_database_privilege(current_database(), 'CREATE')
           OR EXISTS (SELECT FROM {_RELATIONS} WHERE has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE'))
"""
_NOT_SYSTEM = "table_schema !~ '^pg_' AND table_schema <> 'information_schema'"
_REDSHIFT_TABLES = f"""
    SELECT table_schema, table_name, CASE table_type WHEN 'VIEW' THEN 'view' ELSE 'table' END, NULL, NULL
    FROM information_schema.tables WHERE {_NOT_SYSTEM}
"""
_REDSHIFT_COLUMNS = f"""
    SELECT table_schema, table_name, column_name, data_type, is_nullable = 'YES', NULL
    FROM information_schema.columns WHERE {_NOT_SYSTEM} ORDER BY table_schema, table_name, ordinal_position
"""
