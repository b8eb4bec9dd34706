"""Opening sources: database files, data files, other URLs, and what goes wrong."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from iquery.data.schema import Join
from iquery.data.sources import source as source_module
from iquery.data.sources.opening import open_sources
from iquery.errors import QueryError, QueryTimeout, Refused, SetupError, SourceUnavailable
from support.engines import opened, scratch


def sqlite_file(path, script="CREATE TABLE t (i); INSERT INTO t VALUES (1)"):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.mark.parametrize("db", ["gone.db", "sqlite:///gone.db", "duckdb:///gone.db", "gone.csv"])
def test_a_missing_file_is_named_and_not_created(db, settings, tmp_path):
    with pytest.raises(SetupError, match=r"There is no file .*gone.*Check the path"):
        open_sources(db, settings)
    assert not list(tmp_path.glob("gone*"))


@pytest.mark.parametrize(
    ("db", "message"),
    [
        ("", "is empty"),
        ([], "No source"),
        (42, "int cannot be a source"),
        ("sqlite://", "names no file"),
        ("mysql://ann:hunter2-secret@127.0.0.1:port/shop", "URL is not valid"),
        ("mysql:/ann:hunter2-secret@127.0.0.1/shop", "URL is not valid"),
        ("jdbc:mysql://ann:hunter2-secret@127.0.0.1/shop", "URL is not valid"),
        ("mysqll://ann:hunter2-secret@127.0.0.1/shop", "No driver for mysqll"),
        ("oracle://ann:hunter2-secret@127.0.0.1/shop", "driver for oracle:// is missing"),
        ("notes.docx", "not a kind of file"),
        ("broken.db", "cannot be read as a SQLite database"),
        (["a.db", "broken.db"], "2 databases"),
    ],
)
def test_a_bad_source_gets_one_line_with_no_secret(db, message, settings, tmp_path):
    (tmp_path / "notes.docx").write_text("hello")
    (tmp_path / "broken.db").write_bytes(sqlite_file(tmp_path / "a.db").read_bytes()[:40])
    with pytest.raises(SetupError, match=message) as raised:
        open_sources(db, settings)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("options", [{}, {"poolclass": sqlalchemy.StaticPool}], ids=["default", "static"])
def test_sqlite_in_memory_is_read_from_any_thread_and_stays_writable(options):
    engine = sqlalchemy.create_engine("sqlite://", **options)
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE t (i)")
        connection.exec_driver_sql("INSERT INTO t VALUES (1)")
        with opened(engine) as source, ThreadPoolExecutor(1) as threads:
            assert threads.submit(source.query, "SELECT i FROM t").result().rows == [(1,)]
            before = threads.submit(source.version).result()
            connection.exec_driver_sql("INSERT INTO t VALUES (2)")
            connection.commit()
            assert source.version() != before
            assert source.query("SELECT i FROM t").rows == [(1,), (2,)]
    engine.dispose()


@pytest.mark.filterwarnings("ignore:.*langchain.community")
@pytest.mark.parametrize("limit", [{"include_tables": ["orders"]}, {"ignore_tables": ["staff"]}])
def test_a_sqldatabase_keeps_its_choice_of_tables(limit, tmp_path):
    from langchain_community.utilities import SQLDatabase

    path = sqlite_file(
        tmp_path / "a.db", "CREATE TABLE staff (id PRIMARY KEY); CREATE TABLE orders (by_ REFERENCES staff)"
    )
    with opened(SQLDatabase.from_uri(f"sqlite:///{path}", **limit)) as source, opened(path) as whole:
        assert [(table.name, table.foreign_keys) for table in source.reflect()] == [("orders", [])]
        assert source.query("WITH Staff AS (SELECT * FROM main.ORDERS) SELECT count(*) FROM staff").rows == [(0,)]
        assert source.query("SELECT value FROM json_each('[1]')").rows == [(1,)]
        assert source.key != whole.key
        for sql in (
            "SELECT * FROM orders WHERE by_ IN (SELECT id FROM staff)",
            "SELECT * FROM orders WHERE by_ IN staff",
            "SELECT * FROM (WITH staff AS (SELECT 1) SELECT * FROM staff), staff",
            "WITH a AS (SELECT * FROM main.staff), staff AS (SELECT 1) SELECT * FROM a",
            "SELECT * FROM sqlite_master",
            "SELECT * FROM pragma_table_info('staff')",
            "PRAGMA table_info(staff)",
        ):
            with pytest.raises(Refused):
                source.query(sql)


def test_any_other_url_works_behind_the_guard_and_says_what_it_lacks(tmp_path):
    sqlalchemy.dialects.registry.register("otherdb", "sqlalchemy.dialects.sqlite.pysqlite", "dialect")
    script = (
        "CREATE TABLE a (i INTEGER PRIMARY KEY); CREATE TABLE b (i INT REFERENCES a (i)); INSERT INTO a VALUES (1), (2)"
    )
    with opened(f"otherdb:///{sqlite_file(tmp_path / 'a.db', script)}") as source:
        assert "no read-only session" in source.notes[0]
        result = source.query("SELECT i, '100% :done' FROM a", max_rows=1)
        assert (result.rows, result.truncated) == ([(1, "100% :done")], True)
        a, b = source.reflect()
        assert (a.primary_key, a.columns[0].kind, b.foreign_keys) == (
            ("i",),
            "integer",
            [Join("b", ("i",), "a", ("i",))],
        )
        with pytest.raises(Refused):
            source.query("DELETE FROM a")
        with pytest.raises(QueryError, match="no such column"):
            source.query("SELECT j FROM a")
        with pytest.raises(QueryTimeout):
            source.query(
                "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i FROM c) SELECT max(i) FROM c", timeout=0.2
            )


def test_an_untidy_sqlite_schema_is_reflected(tmp_path):
    script = """
        CREATE TABLE Parent (Id INTEGER PRIMARY KEY, twice AS (Id * 2));
        CREATE TABLE child (p REFERENCES parent, q REFERENCES gone (id));
        CREATE VIEW stale AS SELECT * FROM gone;
        CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('hello there');
    """
    with opened(sqlite_file(tmp_path / "odd #1?%20.db", script)) as source:
        parent, child, notes = source.reflect()
        assert [column.name for column in parent.columns + notes.columns] == ["Id", "twice", "body"]
        assert child.foreign_keys == [Join("child", ("p",), "Parent", ("Id",))]
        assert source.query("SELECT body FROM notes WHERE notes MATCH 'hello'").rows == [("hello there",)]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_database_file_reaches_no_other_file_even_without_the_guard(dialect, tmp_path, monkeypatch):
    (tmp_path / "other.csv").write_text("a\n1\n")
    statements = {
        "sqlite": ["ATTACH 'out.db' AS other", "VACUUM INTO 'out.db'", "PRAGMA query_only = OFF"],
        "duckdb": [
            "COPY t TO 'out.csv'",
            "FROM 'other.csv'",
            "SET enable_external_access = true",
            "SELECT 1; SELECT 2",
        ],
    }
    monkeypatch.setattr(source_module, "parse_query", lambda sql, dialect: None)
    with scratch(dialect, tmp_path) as database:
        database.run("CREATE TABLE t (i INTEGER)")
        with opened(database.url) as source:
            for sql in statements[dialect]:
                with pytest.raises((Refused, QueryError)):
                    source.query(sql)
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_replaced_file_is_read_anew_and_a_removed_one_is_reported(dialect, tmp_path):
    (tmp_path / "next").mkdir()
    with scratch(dialect, tmp_path) as old, scratch(dialect, tmp_path / "next") as new:
        old.run("CREATE TABLE t AS SELECT 1 AS i")
        new.run("CREATE TABLE t AS SELECT 2 AS i")
        with opened(old.url) as source:
            path = (tmp_path / "next" / f"scratch.{dialect}").replace(old.url)
            assert source.query("SELECT i FROM t").rows == [(2,)]
            path.unlink()
            with pytest.raises(SourceUnavailable, match="Check the file"):
                source.query("SELECT i FROM t")


def test_broken_text_in_sqlite_loses_no_row(tmp_path):
    script = "CREATE TABLE t (s); INSERT INTO t VALUES ('a'), (CAST(x'62ff' AS TEXT)), ('c'), (CAST(x'ff' AS TEXT))"
    with opened(sqlite_file(tmp_path / "a.db", script)) as source:
        assert source.query("SELECT s FROM t").rows == [("a",), ("b\ufffd",), ("c",), ("\ufffd",)]


def test_a_cut_result_leaves_no_lock_on_a_sqlite_file(tmp_path):
    path = sqlite_file(tmp_path / "a.db", "CREATE TABLE t (i); INSERT INTO t VALUES (1), (2), (3), (4), (5)")
    with opened(path) as source:
        before = source.version()
        assert source.query("SELECT i FROM t", max_rows=1).truncated
        sqlite_file(path, "DELETE FROM t")
        assert source.query("SELECT i FROM t").rows == []
        assert source.version() != before


def test_wide_rows_end_a_result_before_the_row_cap(tmp_path, monkeypatch):
    monkeypatch.setattr(source_module, "MAX_RESULT_CHARS", 50_000)
    with opened(sqlite_file(tmp_path / "a.db")) as source:
        result = source.query(
            "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i FROM c) SELECT zeroblob(10000) FROM c"
        )
    assert (len(result.rows), result.truncated) == (6, True)


def test_duckdb_streams_arrow_and_says_when_a_writer_holds_the_file(tmp_path, settings):
    with duckdb.connect(tmp_path / "a.duckdb"), pytest.raises(SourceUnavailable, match="open for writing"):
        open_sources("a.duckdb", settings)
    with opened("a.duckdb") as source:
        with source.stream("FROM range(25)", batch_rows=10) as stream:
            assert [len(batch) for batch in stream.arrow()] == [10, 10, 5]
        with pytest.raises(QueryTimeout), source.stream("FROM range(1000000000000)", timeout=0.3) as stream:
            sum(map(len, stream.arrow()))


def test_files_beside_a_database_are_a_second_source(tmp_path, settings):
    for name in ("a", "b"):
        (tmp_path / f"{name}.csv").write_text(f"id,{name}\n1,5\n")
    database, files = open_sources(["a.csv", sqlite_file(tmp_path / "c.db"), "b.csv", "./a.csv"], settings)
    assert (database.name, files.name, files.label) == ("database", "files", "a.csv, b.csv")
    assert files.query("SELECT a.a + b.b FROM a JOIN b USING (id)").rows == [(10,)]


def test_a_file_that_changes_while_open_is_loaded_again(tmp_path):
    (tmp_path / "a.csv").write_text("id,n\n1,5\n")
    with opened("a.csv") as source, opened("a.csv") as other:
        before = source.version()
        assert source.version() == before
        (tmp_path / "a.csv").write_text("id,n\n1,5\n2,6\n")
        assert source.version() != before
        assert source.query("SELECT sum(n) FROM a").rows == other.query("SELECT sum(n) FROM a").rows == [(11,)]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_database_file_needs_no_heavy_library(dialect, tmp_path):
    code = """if True:
        import sys
        from iquery.data.sources.opening import open_sources
        from iquery.settings import load_settings

        (source,) = open_sources(sys.argv[1], load_settings())
        source.reflect(), source.quote("t"), source.query("SELECT * FROM t")
        print(sorted({"sqlalchemy", "pandas", "numpy", "pyarrow"} & set(sys.modules)))
    """
    with scratch(dialect, tmp_path) as database:
        database.run("CREATE TABLE t AS SELECT 1 AS i")
        assert subprocess.check_output([sys.executable, "-c", code, database.url], text=True) == "[]\n"
