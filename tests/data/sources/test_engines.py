"""What is particular to one engine."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import duckdb
import pytest

from iquery.data.sources.engines.common.reflection import kind_of
from iquery.data.sources.engines.sqlite import read_only_uri
from iquery.errors import QueryError, Refused
from support import stand_ins
from support.engines import opened


def test_every_keyword_of_the_server_works_as_a_name(mariadb):
    words = [word.lower() for (word,) in mariadb.run("SELECT word FROM information_schema.keywords")]
    words = sorted({word for word in words if word.isidentifier()})
    columns = ", ".join(f"`{word}` TINYINT DEFAULT 7" for word in words)
    mariadb.run(f"CREATE TABLE t ({columns})", "INSERT INTO t VALUES ()")
    with opened(mariadb.url) as source:
        assert source.query(f"SELECT {', '.join(map(source.quote, words))} FROM t").rows == [(7,) * len(words)]


@pytest.mark.parametrize("server", [stand_ins.TIDB, stand_ins.WITHOUT_READ_ONLY], ids=["tidb", "other"])
def test_a_server_with_no_read_only_session_rolls_back_and_says_so(mariadb, server, monkeypatch):
    mariadb.run("CREATE TABLE t (i INTEGER)", "INSERT INTO t VALUES (1)")
    with stand_ins.stand_in(mariadb.url, server) as url, opened(url) as source:
        assert (source.product == "TiDB 8.5") == (server is stand_ins.TIDB)
        assert "use an account that can only read" in source.notes[0]
        assert [table.name for table in source.reflect()] == ["t"]
        monkeypatch.setattr("iquery.data.sources.source.parse_query", lambda sql, dialect: None)
        source.query("DELETE FROM t")
        mariadb.run("INSERT INTO t VALUES (2)")
        assert source.query("SELECT i FROM t").rows == [(1,), (2,)]


def test_redshift_is_read_only_and_its_quotes_are_read_as_it_reads_them(postgres, monkeypatch):
    postgres.run('CREATE TABLE t (i INTEGER PRIMARY KEY, "top" TEXT)', "INSERT INTO t VALUES (1, 'a')")
    with stand_ins.stand_in(postgres.url, stand_ins.REDSHIFT) as url, opened(url) as source:
        (table,) = source.reflect()
        assert (source.product, table.name, table.primary_key, source.quote("top")) == ("Redshift", "t", (), '"top"')
        assert source.version() and source.query("SELECT i FROM t").rows == [(1,)]
        with pytest.raises((Refused, QueryError)):  # One statement to PostgreSQL, and two to Redshift.
            source.parse(r"SELECT '\''; DELETE FROM t; --'")
        monkeypatch.setattr("iquery.data.sources.source.parse_query", lambda sql, dialect: None)
        with pytest.raises(Refused, match="read-only"):
            source.query("DELETE FROM t")


@pytest.mark.parametrize(
    ("type_name", "kind"),
    [
        ("Nullable(Int32)", "integer"),
        ("Nullable(Decimal(18, 2))", "number"),
        ("LowCardinality(Nullable(String))", "text"),
        ("LowCardinality(FixedString(2))", "text"),
        ("Nullable(DateTime64(3, 'UTC'))", "datetime"),
        ("Nullable(Date32)", "date"),
        ("Nullable(Bool)", "boolean"),
        ("Enum8('a' = 1)", "text"),
        ("SimpleAggregateFunction(sum, UInt64)", "integer"),
        ("Array(Nullable(String))", "other"),
        ("MONEY", "number"),
        ("SMALLMONEY", "number"),
        ("money[]", "other"),
        ("BIGNUMERIC", "number"),
    ],
)
def test_the_kind_of_a_type(type_name, kind):
    assert kind_of(type_name) == kind


def test_sqlite_accepts_the_uri_of_a_unc_path(shop):
    # Outside Windows, //tmp/x is /tmp/x, so the first folder can play the server.
    with closing(sqlite3.connect(read_only_uri(PureWindowsPath(f"/{shop}")), uri=True)) as connection:
        assert connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    assert read_only_uri(PureWindowsPath(r"\\nas\data\a b.db")) == "file:////nas/data/a%20b.db?mode=ro"
    assert read_only_uri(PureWindowsPath(r"C:\data\a.db")) == "file:///C:/data/a.db?mode=ro"


def test_a_bit_is_0_or_1(mariadb):
    mariadb.run("CREATE TABLE t (b BIT(1), w BIT(8))", "INSERT INTO t VALUES (1, 49), (0, 0), (NULL, NULL)")
    with opened(mariadb.url) as source:
        assert source.query("SELECT b, COALESCE(b, b) FROM t").rows == [(1, 1), (0, 0), (None, None)]
        assert source.query("SELECT MAX(b), MIN(b) FROM t").rows == [(1, 0)]
        assert source.query("SELECT w FROM t LIMIT 1").rows == [(b"1",)]
        assert source.reflect()[0].columns[0].kind == "integer"


def test_the_servers_warnings_are_kept_on_the_step_without_what_may_not_be_told(mariadb, new_agent):
    mariadb.run("CREATE TABLE t (n VARCHAR(9), password VARCHAR(9))")
    mariadb.run("INSERT INTO t VALUES ('n/a', 'hunter2'), ('x', ''), (1, '')")
    agent = new_agent(db=mariadb.url, max_rows=2)
    for sql in ("SELECT SUM(n) FROM t", "SELECT n + 1 FROM t"):
        (warning,) = agent.sql(sql).engine_warnings
        assert (warning.code, warning.message) == (1292, "Truncated incorrect DOUBLE value: 'n/a'")
    assert agent.sql("SELECT n FROM t").engine_warnings == []
    assert agent.sql("SELECT SUM(password) FROM t").engine_warnings[0].message.endswith("value: '…'")


def test_duckdb_keeps_to_its_memory_and_spills(tmp_path, home):
    duckdb.connect(tmp_path / "a.duckdb").close()
    many = "SELECT i, repeat('x', 100) || i AS s FROM range(1000000) t(i)"
    with opened("a.duckdb", duckdb_memory_mb=64) as source:
        with source.stream(f"{many} ORDER BY s DESC") as stream:
            assert stream.fetch(1)[0][0] == 999_999
            assert list(home.glob("cache/spill/*/*"))
        with pytest.raises(QueryError, match=r"more than 64 MB.*IQUERY_DUCKDB_MEMORY_MB"):
            source.query(f"SELECT len(list(s)) FROM ({many})")
    assert not list(home.glob("cache/spill/*"))
