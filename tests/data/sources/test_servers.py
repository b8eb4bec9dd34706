"""Database servers: accounts, the user's own Engine, and connections that break."""

import getpass
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import quote

import pytest
import sqlalchemy

from iquery.data.sources.opening import open_sources
from iquery.errors import QueryTimeout, Refused, SourceUnavailable
from support.engines import eventually, opened, scratch
from support.needs import missing
from support.servers import MYSQL_PORT

PASSWORD = "p@ss:w/rd-密"


@pytest.fixture(params=["mysql", "postgres"])
def server(request, tmp_path):
    with scratch(request.param, tmp_path) as database:
        database.run("CREATE TABLE t (i INTEGER)", "INSERT INTO t VALUES (1)")
        yield database


@pytest.fixture
def reader(mariadb):
    """The URL, with a gap for the password, of an account that may only read."""
    accounts = [f"'{mariadb.name}'@'{host}'" for host in ("localhost", "127.0.0.1")]
    for account in accounts:
        mariadb.run(
            f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}'", f"GRANT SELECT ON {mariadb.name}.* TO {account}"
        )
    yield f"mysql://{mariadb.name}:{{}}@127.0.0.1:{MYSQL_PORT}/{mariadb.name}"
    mariadb.run(f"DROP USER {', '.join(accounts)}")


@pytest.mark.parametrize("scheme", ["mysql", "postgresql", "trino"])
def test_a_server_that_is_down(scheme, settings):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(SourceUnavailable, match=r"Cannot connect to .*Check that the server is running"):
            open_sources(f"{scheme}://ann@127.0.0.1:{reserved.getsockname()[1]}/shop", settings)


def test_an_unknown_database(server, settings):
    with pytest.raises(SourceUnavailable, match="Check the database's name"):
        open_sources(server.url + "_gone", settings)


def test_a_password_with_odd_characters(reader):
    for url in (reader.format(PASSWORD), reader.format(quote(PASSWORD, safe="")) + "?connect_timeout=5"):
        with opened(url) as source:
            assert source.query("SELECT 1").rows == [(1,)]
            assert ":***@" in source.label
            assert source.url.password == PASSWORD
    with opened(reader.replace(":{}", ""), db_password=PASSWORD) as source:
        assert source.query("SELECT 1").rows == [(1,)]


def test_a_wrong_password_is_named_and_not_repeated(reader, settings):
    with pytest.raises(SourceUnavailable, match=r"Access denied.*Check the user, the password") as raised:
        open_sources(reader.format("x@y/z"), settings)
    assert "x@y" not in str(raised.value)


def test_whether_the_account_can_write(reader, mariadb, postgres):
    with opened(reader.format(PASSWORD)) as limited, opened(mariadb.url) as root:
        assert (limited.can_write(), root.can_write()) == (False, True)
    postgres.run("CREATE TABLE t (i INTEGER)")
    with opened(postgres.url + "?options=-c role=pg_read_all_data") as limited, opened(postgres.url) as root:
        assert (limited.can_write(), root.can_write()) == (False, True)


def end_connection(server, connection_id):
    server.run(
        f"KILL {connection_id}" if server.dialect == "mysql" else f"SELECT pg_terminate_backend({connection_id}, 5000)"
    )


def test_a_connection_that_the_server_closed_while_idle_is_replaced(server):
    which = "SELECT CONNECTION_ID()" if server.dialect == "mysql" else "SELECT pg_backend_pid()"
    with opened(server.url) as source:
        first = source.query(which).rows
        assert source.query(which).rows == first
        end_connection(server, first[0][0])
        assert source.query(which).rows != first


def test_a_connection_lost_in_mid_query_is_reported_and_the_next_query_works(server):
    sleep = "SLEEP" if server.dialect == "mysql" else "pg_sleep"
    with opened(server.url) as source, ThreadPoolExecutor(1) as threads:
        running = threads.submit(source.query, f"SELECT {sleep}(30) AS napping")
        end_connection(server, *eventually(lambda: server.running("napping")))
        with pytest.raises(SourceUnavailable, match="lost during the query"):
            running.result()
        assert source.query("SELECT i FROM t").rows == [(1,)]


def test_new_rows_are_seen_and_change_the_version(server):
    with opened(server.url) as source:
        assert source.query("SELECT count(*) FROM t").rows == [(1,)]
        before = source.version()
        server.run("INSERT INTO t VALUES (2)")
        assert source.query("SELECT count(*) FROM t").rows == [(2,)]
        eventually(lambda: source.version() != before)


def test_a_stored_function_cannot_write(server):
    body = {
        "mysql": "BEGIN DELETE FROM t; RETURN 1; END",
        "postgres": "LANGUAGE sql AS 'DELETE FROM t; SELECT 1'",
    }
    server.run(f"CREATE FUNCTION tidy() RETURNS INTEGER {body[server.dialect]}")
    with opened(server.url) as source, pytest.raises(Refused, match="read-only"):
        source.query("SELECT tidy()")
    assert server.run("SELECT i FROM t") == [(1,)]


def test_the_users_engine_lends_its_settings_and_is_left_as_it_was(server):
    url = server.url.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:")
    arguments, ask = {
        "mysql": ({"init_command": "SET @mark = 'ours'"}, "SELECT @mark"),
        "postgres": ({"application_name": "ours"}, "SHOW application_name"),
    }[server.dialect]
    engine = sqlalchemy.create_engine(url, connect_args=arguments, pool_size=1, max_overflow=0)
    with engine.connect() as held, opened(engine) as source:
        assert source.query(ask).rows == [("ours",)]
        with pytest.raises(QueryTimeout):
            source.query(f"SELECT {'SLEEP' if server.dialect == 'mysql' else 'pg_sleep'}(30)", timeout=0.2)
        held.exec_driver_sql("INSERT INTO t VALUES (2)")
        held.commit()
        assert source.query("SELECT count(*) FROM t").rows == [(2,)]
    with engine.begin() as connection:
        assert connection.exec_driver_sql("DELETE FROM t").rowcount == 2
    engine.dispose()


@contextmanager
def private_mariadb(folder, port):
    """A server of this test's own, which ends as in a power cut."""
    program = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin") or missing("no mariadbd to start")
    (folder / "shop").mkdir(parents=True, exist_ok=True)
    options = [f"--datadir={folder}", f"--port={port}", "--bind-address=127.0.0.1", "--socket=own.sock"]
    options += [f"--user={getpass.getuser()}", "--skip-grant-tables", "--skip-innodb", "--default-storage-engine=Aria"]
    with subprocess.Popen([program, "--no-defaults", *options], stderr=subprocess.DEVNULL) as process:

        def is_up():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as connection:
                return connection.recv(1)

        try:
            eventually(is_up)
            yield
        finally:
            process.kill()


def test_a_server_restarted_in_mid_query_is_reported_and_then_used_again(tmp_path, settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    napping = "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"
    with ThreadPoolExecutor(1) as threads:
        with private_mariadb(tmp_path / "server", port):
            (source,) = open_sources(f"mysql://ann@127.0.0.1:{port}/shop", settings)
            running = threads.submit(source.query, "SELECT SLEEP(30)")
            eventually(lambda: source.query(napping).rows)
        with pytest.raises(SourceUnavailable, match="lost during the query"):
            running.result()
    with pytest.raises(SourceUnavailable, match="Check that the server is running"):
        source.query("SELECT 1")
    with private_mariadb(tmp_path / "server", port), closing(source):
        assert source.query("SELECT 1").rows == [(1,)]
