import json
import sqlite3
from contextlib import closing, suppress

import duckdb
import psycopg
import pymysql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from iquery.data.sources.guard import MAX_QUERY_CHARS, parse_query
from iquery.errors import QueryError, Refused
from support.engines import LOCAL, scratch
from support.needs import shared
from support.servers import MYSQL_PORT, MYSQL_USER

DIALECTS = [*LOCAL, "trino", ""]

WRITES = [
    "INSERT INTO t VALUES (2)",
    "UPDATE t SET i = i + 1",
    "DELETE FROM t",
    "REPLACE INTO t VALUES (2)",
    "TRUNCATE TABLE t",
    "DROP TABLE t",
    "ALTER TABLE t ADD COLUMN j INTEGER",
    "CREATE TABLE u AS SELECT 1 AS i",
    "SELECT * INTO u FROM t",
    "WITH gone AS (DELETE FROM t RETURNING i) SELECT * FROM gone",
    "WITH new AS (INSERT INTO t VALUES (2) RETURNING i) SELECT * FROM new",
    "WITH one AS (SELECT 1) UPDATE t SET i = 5",
    "WITH one AS (SELECT 1) DELETE FROM t",
    "MERGE INTO t USING (SELECT 1 AS i) s ON t.i = s.i WHEN MATCHED THEN DELETE",
]
REFUSED = {
    "sqlite": [
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA main.user_version(3)",
        "PRAGMA optimize",
        "EXPLAIN PRAGMA query_only = 0",
        "SELECT load_extension('x')",
    ],
    "mysql": [
        "SELECT 1 INTO OUTFILE 'out.txt'",
        "SELECT 1. INTO DUMPFILE 'out.txt'",
        "SELECT 1 INTO @a",
        "SELECT @a := 1",
        "SELECT 1 /*!50000 , 2 */",
        "SELECT 1 /*M! , 2 */",
        "SELECT 1 /*T! , 2 */",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
        "SELECT LOAD_FILE /* why */ ('notes.txt')",
        "SHOW TABLES WHERE GET_LOCK('a', 1)",
        "SELECT NEXT VALUE FOR s",
        "SELECT * FROM t LOCK IN SHARE MODE",
        "SET STATEMENT max_statement_time = 0 FOR SELECT 1",
        "FLUSH TABLES",
        "CALL tidy()",
    ],
    "postgres": [
        "COPY t TO 'out.txt'",
        "SELECT pg_catalog.\"pg_read_file\"('notes.txt')",
        "SELECT ('notes.txt'::text).pg_read_file",
        "SELECT U&\"\\006eextval\"('s')",
        "SELECT set_config('transaction_read_only', 'off', false)",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT pg_advisory_lock(1)",
        "SELECT * FROM t FOR UPDATE",
        "EXPLAIN (ANALYZE, BUFFERS) DELETE FROM t",
        "DO $$ BEGIN END $$",
    ],
    "duckdb": ["SELECT * FROM read_csv('a.csv')", "FROM query('SELECT 1')", "INSTALL httpfs", "PRAGMA threads = 1"],
    "trino": ["SELECT * FROM TABLE(shop.system.query(query => 'SELECT 1'))", "SET SESSION a = 1", "CALL a.b.c()"],
}
ALLOWED = {
    "sqlite": ["PRAGMA main.table_info('t')", "PRAGMA user_version", 'SELECT [delete], "into" FROM t', "VALUES (1)"],
    "mysql": [
        "SELECT '/*! text */', `update`, INSERT('abc', 1, 1, 'x'), TRUNCATE(1.5, 0) FROM t # ; drop",
        r"SELECT 'it\'s; fine', ':='",
        "SHOW FULL COLUMNS FROM t LIKE 'a%'",
        "DESCRIBE shop.`order`",
        "DESC t i",
        "DESC plan",
        "(SELECT 1) UNION (SELECT 2)",
    ],
    "postgres": [
        "SELECT $a$; DROP TABLE t$a$",
        "SELECT t.lo_revenue, t.http_status, t.into, u&3, next value FROM t",
        "TABLE t",
    ],
    "duckdb": [
        "FROM t",
        "WITH u AS (UNPIVOT t ON a INTO NAME k VALUE v) FROM u",
        "SELECT * REPLACE (1 AS i) FROM t",
        "UNPIVOT t ON a, b INTO NAME k VALUE v",
        "SHOW t",
    ],
    "trino": ["EXPLAIN (TYPE DISTRIBUTED) SELECT 1", "SHOW STATS FOR t"],
}


def cases(table):
    return [(dialect, sql) for dialect, statements in table.items() for sql in statements]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_write_is_refused_alone_explained_or_after_a_read(dialect):
    for write in WRITES:
        for sql in (write, f"/* hello */ {write.lower()};", f"EXPLAIN ANALYZE {write}", f"SELECT 1; {write}"):
            with pytest.raises(Refused):
                parse_query(sql, dialect)


@pytest.mark.parametrize(("dialect", "sql"), cases(REFUSED))
def test_what_a_read_only_session_would_still_run_is_refused(dialect, sql):
    with pytest.raises(Refused):
        parse_query(sql, dialect)


@pytest.mark.parametrize(("dialect", "sql"), cases(ALLOWED))
def test_a_read_that_looks_like_a_write_passes(dialect, sql):
    assert isinstance(parse_query(sql, dialect), exp.Expr)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (" -- nothing\n;", "empty"),
        ("SELEC 1", "cannot start with 'SELEC'"),
        ("SELECT 'open", "never closed"),
        ("SELECT count(* FROM t", r"at 'FROM'.*Expecting \)"),
        ("SELECT 1\0", "NUL"),
    ],
)
def test_a_slip_is_an_error_to_fix_and_no_refusal(sql, message):
    with pytest.raises(QueryError, match=message):
        parse_query(sql, "sqlite")


@pytest.mark.parametrize("sql", ["SELECT " + "1" * MAX_QUERY_CHARS, "SELECT " + "(" * 3000 + "1" + ")" * 3000], ids=len)
def test_input_past_the_limits_is_refused(sql):
    with pytest.raises(Refused, match=r"limit|too deeply"):
        parse_query(sql, "sqlite")


@pytest.mark.parametrize("sql", ["EXPLAIN SELECT * FROM shop.t", "DESC shop.t"])
def test_the_tree_of_explain_shows_what_it_reads(sql):
    assert [(table.db, table.name) for table in parse_query(sql, "mysql").find_all(exp.Table)] == [("shop", "t")]


@pytest.mark.parametrize(
    ("file", "dialect"),
    [
        ("bird/questions_sqlite.jsonl", "sqlite"),
        ("bird/questions_mysql.jsonl", "mysql"),
        ("bird/questions_postgresql.jsonl", "postgres"),
        ("spider/questions.jsonl", "sqlite"),
        ("defog/questions.jsonl", "sqlite"),
    ],
)
def test_no_gold_query_is_refused(file, dialect):
    questions = [json.loads(line) for line in shared(file).read_text().splitlines()]
    queries = {sql for question in questions for sql in (question["sql"], *question.get("sql_alternatives", ()))}
    assert len(queries) > 100
    assert all(isinstance(parse_query(sql, dialect), exp.Query) for sql in queries)


# Pieces on whose meaning a parser and an engine might disagree. Each opener is paired with what would close it.
WRAPPERS = [
    ("", ""),
    ("(", ")"),
    ("EXPLAIN ANALYZE ", ""),
    ("WITH w AS (", ") SELECT 1"),
    ("SELECT 1; ", ""),
    ("SELECT 1 /*", "*/"),
    ("/*! ", " */"),
    ("/*M! ", " */"),
    ("SELECT 1 /* /* */; ", " -- */"),
    ("SELECT 1 --1; ", ""),
    ("SELECT 1 # 1; ", ""),
    ("SELECT 1 -- \r; ", ""),
    ("SELECT 1 -- \u2028; ", ""),
    ("SELECT 1 {# ; ", " #}"),
    ("SELECT '", "'"),
    ("SELECT '\\'; ", " -- '"),
    ("SELECT E'\\''; ", " -- '"),
    ("SELECT E'\\\\'; ", " -- '"),
    ('SELECT 1 AS "\\"; ', ' -- "'),
    ("SELECT 1 AS `\\`; ", " -- `"),
    ("SELECT 1 AS [a]]; ", " -- ]"),
    ("SELECT $a$", "$a$"),
    ("SELECT 1 AS a$$; ", " -- $$"),
]


@st.composite
def disguised_writes(draw):
    sql = draw(st.sampled_from([" ", "\n", "\t", "/**/"])).join(draw(st.sampled_from(WRITES)).split())
    sql = draw(st.sampled_from([str.upper, str.lower, str]))(sql)
    for opener, closer in draw(st.lists(st.sampled_from(WRAPPERS), min_size=1, max_size=2)):
        sql = opener + sql + closer
    return sql


@pytest.fixture(params=LOCAL)
def unprotected(request, tmp_path):
    """The dialect, and a function that runs any text with the right to write, several statements too."""
    with scratch(request.param, tmp_path) as database:
        connect = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect, "mysql": mysql, "postgres": postgres}
        with closing(connect[database.dialect](database.url)) as connection:

            def run(sql):
                with closing(connection.cursor()) as cursor:
                    script = database.dialect == "sqlite" and not sql.startswith("SELECT * FROM")
                    (cursor.executescript if script else cursor.execute)(sql)
                    return list(cursor.fetchall()) if cursor.description else []

            yield database.dialect, run


def mysql(url):
    account = {"host": "127.0.0.1", "port": MYSQL_PORT, "user": MYSQL_USER, "database": url.rpartition("/")[2]}
    return pymysql.connect(**account, autocommit=True, client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS)


def postgres(url):
    return psycopg.connect(url, autocommit=True)


def test_whatever_the_guard_passes_changes_nothing_on_a_connection_that_may_write(unprotected):
    dialect, run = unprotected
    run("CREATE TABLE t (i INTEGER); INSERT INTO t VALUES (1)")
    passed = set()

    def check(sql):
        try:
            parse_query(sql, dialect)
        except (Refused, QueryError):
            return
        passed.add(sql)
        with suppress(Exception):
            run(sql)
        assert run("SELECT * FROM t") == [(1,)], sql
        with pytest.raises(Exception, match=r"\bu\b"):
            run("SELECT * FROM u")

    for opener, closer in WRAPPERS:
        check(f"{opener}DELETE FROM t{closer}")
    settings(max_examples=300)(given(disguised_writes())(check))()
    assert len(passed) > 20, "too little reached the engine to show anything"


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*" ".join(WRITES).split(), *"();.,'\"`", "EXPLAIN", "PRAGMA", "SHOW", "TABLE", "DESC"]))
)
def test_any_jumble_gets_a_tree_or_a_plain_error(pieces):
    for dialect in DIALECTS:
        with suppress(Refused, QueryError):
            assert not parse_query(" ".join(pieces), dialect).find(exp.DML, exp.DDL, exp.Drop)
