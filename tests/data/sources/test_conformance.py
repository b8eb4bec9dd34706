"""What every engine must do, on real databases."""

import json
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import psutil
import pytest

from iquery.data.schema import Join
from iquery.data.sources import pool
from iquery.data.sources.source import MAX_CELL_CHARS
from iquery.errors import QueryError, QueryTimeout, Refused
from iquery.stopping import stopped_by
from iquery.values import plain
from support.engines import ALL, eventually, opened, scratch

ODD_NAMES = [
    "Unit Price",
    "CamelCase",
    "客户",
    "order",
    "select",
    "user",
    "current_date",
    "1st",
    "a%b:c",
    'q"`t',
    "end",
]
TRILLION_ROWS = "n a, n b, n c, n d"


@pytest.fixture(scope="module", params=ALL)
def database(request, tmp_path_factory):
    with scratch(request.param, tmp_path_factory.mktemp("engine")) as database:
        dialect, q = database.dialect, database.quoted
        keys = dialect != "trino"
        database.run(
            f"CREATE TABLE people (id INTEGER {'PRIMARY KEY' * keys}, name VARCHAR(40) {'UNIQUE' * keys}, "
            "update_time DATE, score DECIMAL(8, 2))",
            f"CREATE TABLE visits (person INTEGER {'NOT NULL, FOREIGN KEY (person) REFERENCES people (id)' * keys})",
            "INSERT INTO people (id, name) VALUES (1, 'xavier'), (2, '100% :done'), (3, 'drop table'), (4, '张伟')",
            "CREATE VIEW named AS SELECT name FROM people",
            "CREATE TABLE n (i INTEGER)",
            "INSERT INTO n VALUES " + ", ".join(f"({i})" for i in range(1000)),
            f"CREATE TABLE {q('Order 明细')} ({', '.join(f'{q(name)} INTEGER' for name in ODD_NAMES)})",
            f"INSERT INTO {q('Order 明细')} VALUES ({', '.join(map(str, range(len(ODD_NAMES))))})",
        )
        if dialect == "mysql":
            database.run("ALTER TABLE people COMMENT '客户', MODIFY score DECIMAL(8, 2) COMMENT 'out of ten'")
        elif dialect != "sqlite":
            database.run("COMMENT ON TABLE people IS '客户'", "COMMENT ON COLUMN people.score IS 'out of ten'")
        yield database


@pytest.fixture
def source(database):
    with opened(database.url) as source:
        yield source


@pytest.fixture
def marker():
    return f"m{uuid.uuid4().hex}"


def endless(marker):
    return f"SELECT max(a.i + b.i + c.i + d.i) AS {marker} FROM {TRILLION_ROWS}"


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT id FROM people WHERE name LIKE 'x%'", [(1,)]),
        ("SELECT id, '%s %(a)s ? $1' FROM people WHERE name = '100% :done'", [(2, "%s %(a)s ? $1")]),
        ("WITH first_one AS (SELECT min(id) AS id FROM people) SELECT id FROM first_one;", [(1,)]),
        ("-- delete; nothing\n/* drop */ SELECT count(*) FROM people; -- done", [(4,)]),
        ("SELECT REPLACE(name, 'drop', 'a'), update_time FROM people WHERE name = 'drop table'", [("a table", None)]),
        ("SELECT name FROM named WHERE name = '张伟'", [("张伟",)]),
    ],
)
def test_queries_run_as_written(source, sql, rows):
    assert source.query(sql).rows == rows


def test_statements_that_describe_return_rows(source):
    statements = {
        "sqlite": ["PRAGMA table_info(people)", "EXPLAIN QUERY PLAN SELECT * FROM people"],
        "duckdb": ["SHOW TABLES", "DESC people", "DESCRIBE SELECT 1", "SUMMARIZE people", "PIVOT people ON id"],
        "mysql": ["SHOW TABLES", "DESC people", "SHOW CREATE TABLE people", "EXPLAIN FORMAT=JSON SELECT 1"],
        "postgres": ["SHOW timezone", "TABLE people", "EXPLAIN (ANALYZE, COSTS off) SELECT * FROM people"],
        "trino": ["SHOW TABLES", "DESC people", "SHOW CREATE TABLE people", "EXPLAIN ANALYZE SELECT * FROM people"],
    }
    for sql in ["EXPLAIN SELECT * FROM people", *statements[source.dialect]]:
        assert source.query(sql).rows, sql
        with source.stream(sql) as stream:
            assert list(stream), sql


def test_an_empty_result_keeps_its_columns(source):
    result = source.query("SELECT id, name FROM people WHERE id < 0")
    assert (result.columns, result.rows, result.truncated) == (["id", "name"], [], False)


@pytest.mark.parametrize(
    "sql",
    ["INSERT INTO n VALUES (-1)", "DELETE FROM n", "DROP TABLE n", "CREATE TABLE more (i INTEGER)", "DROP VIEW named"],
)
def test_each_lock_alone_stops_a_write(source, sql, monkeypatch):
    if source.dialect == "trino" and sql.startswith("DELETE"):
        pytest.skip("the memory connector cannot delete at all")
    with pytest.raises(Refused, match="only reads"):
        source.query(sql)
    monkeypatch.setattr("iquery.data.sources.source.parse_query", lambda sql, dialect: None)
    with pytest.raises(Refused, match=r"read-only|reading only|none written"):
        source.query(sql)
    assert source.query("SELECT count(*) FROM n").rows == [(1000,)]
    assert len(source.reflect()) == 5


def test_a_query_is_stopped_at_its_time_limit(database, source, marker):
    with pytest.raises(QueryTimeout, match=r"0\.3 s.*IQUERY_TIMEOUT"):
        source.query(endless(marker), timeout=0.3)
    eventually(lambda: not database.running(marker))
    assert source.query("SELECT 1").rows == [(1,)]


def test_the_time_limit_covers_reading_a_stream(source):
    with pytest.raises(QueryTimeout), source.stream(f"SELECT a.i FROM {TRILLION_ROWS}", timeout=0.3) as stream:
        for _ in stream:
            pass


CHILD = """
import sys
from iquery.data.sources.opening import open_sources
from iquery.settings import load_settings

(source,) = open_sources(sys.argv[1], load_settings())
try:
    print("ready", flush=True)
    source.query(sys.argv[2], timeout=200)
except KeyboardInterrupt:
    print("interrupted", source.query("SELECT 1").rows, flush=True)
    sys.stdin.read()
"""


def test_ctrl_c_cancels_the_query_on_the_server(database, marker):
    command = [sys.executable, "-c", CHILD, database.url, endless(marker)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            cpu = psutil.Process(child.pid).cpu_times
            idle = cpu().user
            eventually(lambda: database.running(marker) if "://" in database.url else cpu().user > idle + 0.3)
            child.send_signal(signal.SIGINT)
            assert child.stdout.readline() == "interrupted [(1,)]\n"
            eventually(lambda: not database.running(marker))
        finally:
            child.kill()


def test_a_query_on_another_thread_can_be_cancelled(database, source, marker):
    with ThreadPoolExecutor(1) as threads, stopped_by(stop := threading.Event()):
        running = threads.submit(copy_context().run, source.query, endless(marker), timeout=200)
        eventually(lambda: "://" not in database.url or database.running(marker))
        stop.set()
        assert isinstance(running.exception(20), KeyboardInterrupt)
    eventually(lambda: not database.running(marker))


@pytest.mark.parametrize("tail", ["", " LIMIT 2000000000"])
def test_a_huge_result_is_cut_and_its_query_ends(database, source, marker, tail):
    result = source.query(f"SELECT a.i AS {marker}, b.i, c.i, d.i FROM {TRILLION_ROWS}{tail}", max_rows=50)
    assert (len(result.rows), result.truncated) == (50, True)
    eventually(lambda: not database.running(marker))
    assert source.query("SELECT count(*) FROM (SELECT i FROM n) all_rows", max_rows=1).rows == [(1000,)]


def test_the_cap_keeps_the_order_and_is_exact(source):
    cut = source.query("SELECT i FROM n ORDER BY i DESC", max_rows=2)
    assert (cut.rows, cut.truncated) == ([(999,), (998,)], True)
    whole = source.query("SELECT i FROM n", max_rows=1000)
    assert (len(whole.rows), whole.truncated) == (1000, False)


def test_a_stream_gives_every_row_whatever_the_cap(source):
    source.query("SELECT i FROM n", max_rows=1)
    with source.stream("SELECT a.i FROM n a, people b", batch_rows=1500) as stream:
        assert stream.columns == ["i"]
        assert [len(batch) for batch in stream] == [1500, 1500, 1000]


def test_a_huge_cell_is_clipped(source):
    text = {"sqlite": "hex(zeroblob(250000))", "trino": "rpad('0', 500000, '0')"}.get(source.dialect)
    result = source.query(f"""SELECT {text or "repeat('0', 500000)"}, 1""")
    assert result.rows == [("0" * (MAX_CELL_CHARS - 1) + "…", 1)]
    assert result.clipped_cells == 1


ID = "12345678-1234-5678-1234-567812345678"
STANDARD_VALUES = {
    "CAST('12345678901234567890.123456789012' AS DECIMAL(38, 12))": "12345678901234567890.123456789012",
    "CAST('18446744073709551615' AS DECIMAL(20, 0))": 2**64 - 1,
    "DATE '2024-02-29'": "2024-02-29",
    "TIME '13:14:15'": "13:14:15",
    "TIMESTAMP '2024-02-29 13:14:15'": "2024-02-29 13:14:15",
}
NOT_IN_MYSQL = {
    f"CAST('{ID}' AS UUID)": ID,
    "CAST('NaN' AS DOUBLE PRECISION)": "NaN",
    "INTERVAL '36' HOUR": "36:00:00",
    "ARRAY[1, 2]": [1, 2],
}
VALUES = {
    "sqlite": {"x'00ff'": "0x00ff", "9e999": "Infinity", "CAST(x'41ff' AS TEXT)": "A\ufffd"},
    "mysql": {**STANDARD_VALUES, "x'00ff'": "0x00ff", "~0": 2**64 - 1, "TIME '-36:00:00'": "-36:00:00", "'😀'": "😀"},
    "duckdb": {
        **STANDARD_VALUES,
        **NOT_IN_MYSQL,
        "unhex('00ff')": "0x00ff",
        "{'a': 1.5}": {"a": 1.5},
        "INTERVAL 14 MONTH": "1 year 2 months",
    },
    "trino": {**STANDARD_VALUES, **NOT_IN_MYSQL, "x'00ff'": "0x00ff"},
    "postgres": {
        **STANDARD_VALUES,
        **NOT_IN_MYSQL,
        r"'\x00ff'::bytea": "0x00ff",
        "'-1234567.50'::money": -1234567.5,
        "'infinity'::date": "infinity",
        "INTERVAL '1 year 2 months'": "1 year 2 mons",
        """'{"a": [1]}'::jsonb""": {"a": [1]},
        "'[0.10, 1234567890123456.789]'::jsonb": [0.1, "1234567890123456.789"],
    },
}


def test_values_reach_json_without_loss(source):
    values = VALUES[source.dialect]
    (row,) = source.query(f"SELECT {', '.join(values)}").rows
    assert json.loads(json.dumps(plain(row), allow_nan=False)) == list(values.values())


def test_an_error_is_one_line_and_the_source_goes_on(source):
    with pytest.raises(QueryError, match="nmae") as raised:
        source.query("SELECT nmae\nFROM people")
    assert "\n" not in str(raised.value)
    assert source.query("SELECT 1").rows == [(1,)]


def test_reflection_sees_tables_views_types_keys_and_comments(source):
    tables = {table.full_name: table for table in source.reflect()}
    people, visits = tables["people"], tables["visits"]
    kinds = [(column.name, column.kind) for column in people.columns]
    assert kinds == [("id", "integer"), ("name", "text"), ("update_time", "date"), ("score", "number")]
    assert (people.kind, tables["named"].kind, tables["named"].columns[0].name) == ("table", "view", "name")
    if source.dialect != "trino":  # Its memory connector has no constraints.
        assert (people.column("name").nullable, visits.column("person").nullable) == (True, False)
        assert (people.primary_key, people.unique_keys) == (("id",), [("name",)])
        assert visits.foreign_keys == [Join("visits", ("person",), "people", ("id",))]
    if source.dialect != "sqlite":
        assert (people.description, people.column("score").description) == ("客户", "out of ten")


def test_odd_names_are_quoted_and_plain_ones_are_not(source):
    (table,) = (table for table in source.reflect() if "明细" in table.name)
    columns = ", ".join(source.quote(column.name) for column in table.columns)
    assert source.query(f"SELECT {columns} FROM {source.table_sql(table)}").rows == [tuple(range(len(ODD_NAMES)))]
    assert [source.quote(name) for name in ("name", "update_time")] == ["name", "update_time"]


def test_other_schemas_and_materialised_views_are_seen(database):
    if database.dialect in ("sqlite", "mysql"):
        pytest.skip("a database is one schema here")
    url = database.url.rpartition("/")[0] if database.dialect == "trino" else database.url
    kind = "materialized view" if database.dialect == "postgres" else "table"
    database.run('CREATE SCHEMA "sales 2024"', f'CREATE {kind} "sales 2024".people AS SELECT 7 AS total')
    try:
        with opened(url) as source:
            (table,) = (table for table in source.reflect() if table.schema == "sales 2024")
            assert (table.full_name, table.kind) == ("sales 2024.people", kind)
            assert source.query(f"SELECT * FROM {source.table_sql(table)}").rows == [(7,)]
    finally:
        database.run(f'DROP {kind} "sales 2024".people', 'DROP SCHEMA "sales 2024"')


def test_the_version_changes_with_the_schema_and_not_by_reading(database, source):
    def steady():
        before = source.version()
        source.query("SELECT * FROM people")
        return source.version() == before and before

    before = eventually(steady)
    source.close()  # DuckDB has no writer beside a reader.
    database.run("CREATE TABLE added (i INTEGER)")
    try:
        assert source.version() != before
    finally:
        source.close()
        database.run("DROP TABLE added")


def test_fifty_threads_share_a_few_connections(source, monkeypatch):
    made, connect = [], source._engine.connect
    monkeypatch.setattr(source._engine, "connect", lambda: made.append(1) or connect())
    with ThreadPoolExecutor(50) as threads:
        answers = list(threads.map(lambda k: source.query(f"SELECT count(*) FROM n WHERE i < {k}").rows, range(50)))
    assert answers == [[(k,)] for k in range(50)]
    assert len(made) < pool.POOL_SIZE
