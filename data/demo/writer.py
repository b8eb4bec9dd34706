"""The one place where iQuery writes to a database: all four tables or none, and never over anything."""

import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from iquery.data.demo.tables import TABLES, Customer, create_sql
from iquery.data.files import is_data_file
from iquery.data.sources.address import Address
from iquery.data.sources.location import complete, locate
from iquery.errors import IQueryError, SetupError
from iquery.paths import replacing
from iquery.secrets import redact
from iquery.settings import load_settings
from iquery.text import one_line

_BATCH_ROWS = 500
_DRIVERS = {"mysql": "mysql+pymysql", "postgresql": "postgresql+psycopg"}
_TABLE_NAMES = {
    "sqlite": "SELECT name FROM sqlite_master",
    "mysql": "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
    "postgresql": "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()",
    "duckdb": "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()",
}


def write_tables(url: str, customers: Sequence[Customer]) -> dict[str, int]:
    location = locate(url)
    try:
        with _file(location, url) if isinstance(location, Path) else _server(location) as (cursor, family):
            _refuse_existing(cursor, family)
            if isinstance(location, Address) and family == "mysql":
                _fill_then_rename(cursor, customers, location)
            else:
                fill(cursor, family, customers)
    except IQueryError:
        raise
    except Exception as error:  # Four drivers, each with errors of its own.
        cause = redact(one_line(str(getattr(error, "orig", None) or error)))
        raise SetupError(
            f"The demo tables were not written: {cause}. Check that the database exists and that you may write to it."
        ) from None
    return dict.fromkeys(TABLES, len(customers))


def fill(cursor: Any, family: str, customers: Sequence[Customer], suffix: str = "") -> None:
    """In one transaction, which closing the connection rolls back."""
    cursor.execute("BEGIN")
    for table in TABLES:
        cursor.execute(create_sql(table, suffix))
    for table, columns in TABLES.items():
        row = "(" + ", ".join(["%s" if family in _DRIVERS else "?"] * len(columns)) + ")"
        for start in range(0, len(customers), _BATCH_ROWS):
            batch = customers[start : start + _BATCH_ROWS]
            cells = [customer[name] for customer in batch for name in columns]
            cursor.execute(f"INSERT INTO {table}{suffix} VALUES {', '.join([row] * len(batch))}", cells)
    cursor.execute("COMMIT")


def _fill_then_rename(cursor: Any, customers: Sequence[Customer], address: Address) -> None:
    """MySQL cannot roll back CREATE TABLE, but it renames several tables as one act."""
    suffix = f"_draft_{uuid.uuid4().hex[:8]}"
    try:
        fill(cursor, "mysql", customers, suffix)
        cursor.execute("RENAME TABLE " + ", ".join(f"{table}{suffix} TO {table}" for table in TABLES))
    except BaseException:
        with suppress(Exception):  # Ctrl-C in mid-query has closed the connection already.
            cursor.execute("ROLLBACK")
        with suppress(Exception), _server(address) as (fresh, _):  # The first error is the one to tell.
            fresh.execute("DROP TABLE IF EXISTS " + ", ".join(table + suffix for table in reversed(TABLES)))
        raise


def _refuse_existing(cursor: Any, family: str) -> None:
    cursor.execute(_TABLE_NAMES[family])
    if existing := sorted(name for (name,) in cursor.fetchall() if name.lower() in TABLES):
        raise SetupError(
            f"The database already has {', '.join(existing)}, so nothing was written. Give another database."
        )


@contextmanager
def _file(path: Path, url: str) -> Iterator[tuple[Any, str]]:
    with ExitStack() as stack:
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                is_duckdb = file.read(12)[8:] == b"DUCK"
        elif is_data_file(path):
            raise SetupError(f"The demo is four tables, which {path.name} cannot hold. Name a .sqlite or .duckdb file.")
        else:
            is_duckdb = url.startswith("duckdb:") or (path.suffix in (".duckdb", ".ddb") and "://" not in url)
            path = stack.enter_context(replacing(path))
        if is_duckdb:
            import duckdb

            yield stack.enter_context(duckdb.connect(path)), "duckdb"
        else:
            yield stack.enter_context(closing(sqlite3.connect(path, isolation_level=None))).cursor(), "sqlite"


@contextmanager
def _server(address: Address) -> Iterator[tuple[Any, str]]:
    if address.family not in _DRIVERS:
        raise SetupError("The demo goes to MySQL, PostgreSQL, or a SQLite or DuckDB file. Give a URL or path of one.")
    import sqlalchemy

    engine = sqlalchemy.create_engine(
        complete(address, load_settings()).sqlalchemy_url(_DRIVERS[address.family]),
        isolation_level="AUTOCOMMIT",
        poolclass=sqlalchemy.NullPool,
        connect_args={"connect_timeout": 10},
    )
    with closing(engine.raw_connection()) as connection:
        yield connection.cursor(), address.family
