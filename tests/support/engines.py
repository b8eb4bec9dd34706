"""One scratch database of each kind, with a way to write to it that goes around iQuery."""

import os
import sqlite3
import time
import uuid
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass

import duckdb
import pytest
from sqlglot import exp

from iquery.data.sources.opening import open_sources
from iquery.settings import load_settings
from support import servers
from support.needs import missing

LOCAL = ["sqlite", "duckdb", "mysql", "postgres"]
ALL = [*LOCAL, pytest.param("trino", marks=pytest.mark.external)]

_ACTIVE_QUERIES = {
    "mysql": "SELECT id, info FROM information_schema.processlist WHERE db = DATABASE() AND info IS NOT NULL",
    "postgres": "SELECT pid, query FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'",
    "trino": "SELECT query_id, query FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')",
}


@dataclass
class Database:
    dialect: str
    url: str
    run: Callable  # Runs statements with the right to write, and returns the last one's rows.

    def quoted(self, name):
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def running(self, marker):
        """The ids of the queries on the server whose text holds `marker`."""
        listing = _ACTIVE_QUERIES.get(self.dialect)
        return [id_ for id_, text in self.run(listing) if marker in text] if listing else []


@contextmanager
def opened(db, **settings):
    (source,) = open_sources(db, load_settings(**settings))
    with closing(source):
        yield source


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return outcome


def _runner(connect):
    def run(*statements):
        with closing(connect()) as connection, closing(connection.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)
                rows = cursor.fetchall()
            return [tuple(row) for row in rows]

    return run


@contextmanager
def scratch(dialect, folder):
    path = folder / f"scratch.{dialect}"
    if dialect == "sqlite":
        yield Database(dialect, str(path), _runner(lambda: sqlite3.connect(path, isolation_level=None)))
    elif dialect == "duckdb":
        yield Database(dialect, str(path), _runner(lambda: duckdb.connect(path)))
    elif dialect == "trino":
        with _scratch_trino() as database:
            yield database
    else:
        with servers.scratch_mariadb() if dialect == "mysql" else servers.scratch_postgres() as server:
            yield Database(dialect, server.url, server.run)


@contextmanager
def _scratch_trino():
    import trino

    port = os.environ.get("TEST_TRINO_PORT") or missing("no Trino server: run tests/trino_suite.py")
    name = f"iquery_test_{uuid.uuid4().hex[:10]}"
    run = _runner(lambda: trino.dbapi.connect("127.0.0.1", int(port), "test", catalog="memory", schema=name))
    run(f"CREATE SCHEMA {name}")
    try:
        yield Database("trino", f"trino://test@127.0.0.1:{port}/memory/{name}", run)
    finally:
        for table, kind in run(
            f"SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = '{name}'"
        ):
            run(f'DROP {kind.removeprefix("BASE ")} "{table}"')
        run(f"DROP SCHEMA {name}")
