"""MySQL, MariaDB and TiDB, through PyMySQL."""

import math
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor
from sqlglot import Dialect

from iquery.data.schema import Definitions, Table
from iquery.data.sources.address import Address
from iquery.data.sources.engines.common.reflection import assemble, assemble_definitions
from iquery.data.sources.engines.common.servers import (
    cannot_connect,
    connection_lost,
    hang_up,
    no_read_only_note,
    other_driver_note,
    private_connection,
    this_hour,
)
from iquery.data.sources.engines.protocol import CONNECT_SECONDS, Cursor, Engine, Fetch, Row
from iquery.data.sources.keywords import words
from iquery.errors import IQueryError, QueryError, QueryTimeout, Refused, SetupError
from iquery.records import EngineWarning

if TYPE_CHECKING:
    import sqlalchemy

_MOST_WARNINGS = 5
_NOT_SUPPORTED = 1235
_TIMED_OUT = {1969, 3024}
_READ_ONLY = {1290, 1792}
_READ_ONLY_SESSION = "SET SESSION TRANSACTION READ ONLY"  # START TRANSACTION READ ONLY would let DROP run.
_CONNECTION_LOST = {0, 1053, 1927, 2006, 2013, 2014, 4031}
# These modes would make the server read quotes differently from the guard.
_OTHER_QUOTING = words("NO_BACKSLASH_ESCAPES ANSI_QUOTES ANSI ORACLE MSSQL DB2 MAXDB POSTGRESQL")
# Reserved words that sqlglot lacks. MariaDB doesn't say which of its keywords are reserved, and MySQL omits some.
_RESERVED = words("""
    current_role delete_domain_id do_domain_ids external ignore_domain_ids library manual master_demote_to_replica
    master_demote_to_slave offset page_checksum parallel parse_vcol_expr portion qualify ref_system_id returning sets
    sql_buffer_result sql_cache sql_no_cache stats_auto_recalc stats_persistent stats_sample_pages tablesample vector
""")
_WRITING_RIGHTS = words("ALL INSERT UPDATE DELETE CREATE DROP ALTER FILE SUPER")


class MySQLSession:
    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect, self._connection = connect, connect()
        self._connection.autocommit(True)  # Or the session would keep seeing its first snapshot.
        self._cursor = self._connection.cursor(SSCursor)
        self._killed = False
        ((modes, version, self._id),) = self._run("SELECT @@sql_mode, VERSION(), CONNECTION_ID()")
        self.product = next((name for name in ("MariaDB", "TiDB") if name.lower() in version.lower()), "MySQL")
        kept = ",".join(mode for mode in modes.split(",") if mode not in _OTHER_QUOTING)
        self._run(f"SET NAMES utf8mb4, SESSION sql_mode = '{kept}'")
        if self.product == "MySQL":  # It would otherwise report a table's last change a day late.
            self._run("/*!80003 SET SESSION information_schema_stats_expiry = 0 */")
        # TiDB either refuses the statement or, with tidb_enable_noop_functions, accepts it and writes all the same.
        self.is_read_only = self.product != "TiDB" and self._accepts(_READ_ONLY_SESSION)

    def _accepts(self, sql: str) -> bool:
        try:
            self._run(sql)
        except pymysql.Error as error:
            if error.args[0] != _NOT_SUPPORTED:
                raise
            return False
        return True

    def _run(self, sql: str) -> list[Row]:
        self._cursor.execute(sql)
        return list(self._cursor.fetchall())

    def begin(self, timeout: float, row_limit: int | None) -> None:
        # Set for each query, in case a stored function changed it.
        self._run(_READ_ONLY_SESSION if self.is_read_only else "START TRANSACTION")
        # The server's limit comes second, since MySQL ends some queries, such as SLEEP, with a result and no error.
        seconds = min(math.ceil(timeout) + 1, 2**21)
        limit = f"statement_time = {seconds}" if self.product == "MariaDB" else f"execution_time = {seconds * 1000}"
        self._run(f"SET SESSION max_{limit}, sql_select_limit = {row_limit or 'DEFAULT'}")

    def execute(self, sql: str) -> Cursor:
        self._cursor.execute(sql)  # Without arguments, so that % stays as it is.
        description = self._cursor.description or ()
        flags = {at for at, column in enumerate(description) if (column[1], column[3]) == (FIELD_TYPE.BIT, 1)}

        def fetch(count: int) -> list[Row]:
            # A BIT(1) comes as the byte 1 from a column, and as the digit "1" from some functions. Both are odd.
            rows = self._cursor.fetchmany(count)
            return [tuple(cell[0] & 1 if cell and at in flags else cell for at, cell in enumerate(row)) for row in rows]

        return Cursor(description, fetch if flags else self._cursor.fetchmany, warnings=self._warnings)

    def _warnings(self) -> list[EngineWarning]:
        """The server tells of them only after the last row. Of each kind, the first is kept."""
        if self._cursor.fetchone() is not None or not self._cursor.warning_count:
            return []
        found: dict[int, EngineWarning] = {}
        for level, code, message in self._run("SHOW WARNINGS"):
            if level != "Note":
                found.setdefault(code, EngineWarning(code, message))
        return list(found.values())[:_MOST_WARNINGS]

    def cancel(self) -> None:
        if self._killed:
            return
        self._killed = True
        try:
            with closing(self._connect()) as other:
                other.query(f"KILL QUERY {self._id}")
        finally:
            if self._connection._sock:
                hang_up(self._connection._sock.fileno())

    def finish(self) -> bool:
        result = self._connection._result
        if result is None or not result.unbuffered_active:
            if not self.is_read_only:
                self._connection.rollback()
            return bool(self._connection.open)
        # PyMySQL would read all the remaining rows before it closes, and has no public way to drop them or to
        # reach its socket. Hence its private fields here, and its upper bound in pyproject.toml.
        result.unbuffered_active, self._cursor.connection = False, None
        if self._connection.open:
            self.cancel()
        return False

    def close(self) -> None:
        self._connection.close()


class MySQL(Engine):
    dialect = "mysql"
    short_text = "SUBSTR({column}, 1, {length})"

    def __init__(self, address: Address, own: "sqlalchemy.Engine | None" = None) -> None:
        self._address = address
        self._own = own if own and own.driver == "pymysql" else None
        self.notes = [other_driver_note(own, "pymysql")] if own and not self._own else []
        self._product, self._is_read_only = "MySQL", True
        self._reserved: set[str] | None = None

    def connect(self) -> MySQLSession:
        try:
            session = MySQLSession(self._open)
        except Exception as error:
            cause = getattr(error, "orig", error)
            raise cannot_connect(self._address, str(cause.args[-1] if cause.args else cause)) from None
        self._product, self._is_read_only = session.product, session.is_read_only
        self.reports_changes = session.product != "TiDB"
        return session

    def _open(self) -> Any:
        if self._own:
            return private_connection(self._own)
        address = self._address
        arguments: dict[str, Any] = {"host": address.host or None, "port": address.port or 0}
        if address.options:  # SQLAlchemy knows each option's type, and how the TLS ones nest.
            url = address.sqlalchemy_url("mysql+pymysql")
            arguments = dict(url.get_dialect()().create_connect_args(url)[1])
        password = arguments.pop("passwd", None) or arguments.get("password") or address.password
        arguments |= {"password": password.encode(), "database": address.database or None, "local_infile": False}
        arguments.setdefault("user", address.user or None)
        seconds = arguments.setdefault("connect_timeout", CONNECT_SECONDS)
        # The read limit is for a port that accepts and then stays silent. Queries have a limit of their own.
        connection: Any = pymysql.connect(**arguments | {"read_timeout": seconds})
        connection._read_timeout = None
        return connection

    def explain(self, error: Exception) -> IQueryError:
        if not isinstance(error, pymysql.Error) or len(error.args) != 2:
            return QueryError(str(error))
        code, message = error.args
        if code in _TIMED_OUT:
            return QueryTimeout()
        if code in _CONNECTION_LOST:
            return connection_lost(self._address)
        if code in _READ_ONLY:
            return Refused("The server refused the statement: the session is read-only.")
        _, _, near = message.partition("for the right syntax to use ")
        return QueryError(f"Syntax error {near}" if near else message)

    def product(self, fetch: Fetch) -> str:
        ((version, database),) = fetch("SELECT VERSION(), DATABASE()")
        if database is None:
            raise SetupError(f"The URL names no database. Add one: {self._address.masked().url()}/NAME")
        number = ".".join(version.rpartition("TiDB-v")[2].split(".")[:2])
        if not self._is_read_only:
            self.notes = [*self.notes, no_read_only_note(self._product)]
        if self._product == "MySQL" and version.startswith("5."):
            self.notes = [*self.notes, f"MySQL {number} has no WITH and no window functions. iQuery needs 8.0."]
        return f"{self._product} {number}"

    def version(self, fetch: Fetch) -> str:
        marks = fetch(_VERSION)
        if not self.reports_changes:
            return f"{marks} {this_hour()}"
        # Changes are dated to the second, so another in the same second would not show.
        return uuid.uuid4().hex if marks[0][2] else repr(marks)

    def can_write(self, fetch: Fetch) -> bool | None:
        ((database,),) = fetch("SELECT DATABASE()")
        through_role = False
        for (grant,) in fetch("SHOW GRANTS"):
            rights, on, target = grant.partition(" ON ")
            through_role |= grant.startswith("GRANT") and not on
            scope = target.partition(".")[0].strip("`").replace("\\", "")
            applies = scope in ("*", database) or ("%" in scope and database.startswith(scope.partition("%")[0]))
            if applies and _WRITING_RIGHTS & words(rights.replace(",", " ")):
                return True
        return None if through_role else False

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        if self._reserved is None:
            reserved = {*Dialect.get_or_raise("mysql").generator_class.RESERVED_KEYWORDS, *_RESERVED}
            with suppress(QueryError):  # For the words of versions to come.
                reserved.update(word for (word,) in fetch(_KEYWORDS))
            self._reserved = reserved
        return name.lower() in self._reserved or name.startswith("_")  # _utf8 names a character set.

    def reflect(self, fetch: Fetch) -> list[Table]:
        tables = assemble(fetch("SELECT DATABASE()")[0][0], fetch(_TABLES), fetch(_COLUMNS), fetch(_KEYS))
        for column in (column for table in tables for column in table.columns if column.type == "bit(1)"):
            column.kind = "integer"
        return tables

    def definitions(self, fetch: Fetch) -> Definitions:
        ((database,),) = fetch("SELECT DATABASE()")
        return assemble_definitions(database, fetch(_VIEWS), fetch(_GENERATED), routines=fetch(_ROUTINES))

    def url(self) -> "sqlalchemy.URL | None":
        # An Engine may ask for TLS or a role that its URL doesn't show.
        return None if self._own or not self._is_read_only else self._address.sqlalchemy_url("mysql+pymysql")


_KEYWORDS = "SELECT LOWER(word) FROM information_schema.keywords WHERE reserved"
_OURS = "table_schema = DATABASE()"
_TABLES = f"""
    SELECT table_schema, table_name, IF(table_type LIKE '%VIEW', 'view', 'table'), table_rows,
           IF(table_type LIKE '%VIEW', '', table_comment)
    FROM information_schema.tables WHERE {_OURS} AND table_type <> 'SEQUENCE'
"""
_COLUMNS = f"""
    SELECT table_schema, table_name, column_name, column_type, is_nullable = 'YES', column_comment
    FROM information_schema.columns WHERE {_OURS} ORDER BY ordinal_position
"""
_KEYS = f"""
    SELECT table_schema, table_name, constraint_name,
           CASE WHEN referenced_table_name IS NOT NULL THEN 'F' WHEN constraint_name = 'PRIMARY' THEN 'P' ELSE 'U' END,
           column_name, referenced_table_schema, referenced_table_name, referenced_column_name
    FROM information_schema.key_column_usage WHERE {_OURS} ORDER BY 2, 3, 4, ordinal_position
"""
_VIEWS = f"SELECT table_schema, table_name, view_definition FROM information_schema.views WHERE {_OURS}"
_GENERATED = f"""
    SELECT table_schema, table_name, column_name, generation_expression
    FROM information_schema.columns WHERE {_OURS} AND generation_expression <> ''
"""
_ROUTINES = "SELECT routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION'"
_VERSION = f"""
    SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', table_name, create_time, update_time, table_rows, table_comment))),
           MAX(update_time BETWEEN NOW() - INTERVAL 1 SECOND AND NOW() + INTERVAL 1 SECOND)
    FROM information_schema.tables WHERE {_OURS}
    UNION ALL
    SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', table_name, column_name, column_type, column_comment))), NULL
    FROM information_schema.columns WHERE {_OURS}
    UNION ALL
    SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', table_name, view_definition))), NULL
    FROM information_schema.views WHERE {_OURS}
"""
