"""Hiding follows a column into all that is made from it."""

from contextlib import closing

import pytest

from iquery.data.describe import hiding_notices
from iquery.errors import Refused, SetupError
from support.catalogs import opened, schema_text, sqlite_file
from support.engines import LOCAL, scratch
from support.servers import MYSQL_PORT
from support.stand_ins import stand_in

# Each view, and the columns of it that stay in sight.
VIEWS = {
    "renamed": ("AS SELECT id, ssn AS code, upper(town) AS town FROM staff", ["id", "town"]),
    "everything": ("(a, b, c, d, e) AS SELECT * FROM staff", ["a", "b", "e"]),
    "stacked": ("AS SELECT r.id, lower(r.code) AS low FROM renamed r", ["id"]),
    "grouped": ("AS SELECT town, max(ssn) AS top FROM staff GROUP BY town", ["town"]),
    "joined": ("AS SELECT f.note, s.head FROM staff s JOIN forms f ON f.id = s.id", ["note"]),
    "harmless": ("AS SELECT town, count(*) AS n FROM staff GROUP BY town", ["town", "n"]),
    "filtered": ("AS SELECT id FROM staff WHERE ssn LIKE 'Z%'", []),
    "ranked": ("AS SELECT id, ssn AS code FROM staff ORDER BY 2 LIMIT 1", []),
    "nested": ("AS WITH x AS (SELECT ssn AS y FROM staff) SELECT y, 1 AS one FROM x", []),
    "united": ("AS SELECT note FROM forms UNION SELECT ssn FROM staff", []),
    "opened": ("AS SELECT 1 AS one FROM vault", []),
}
FUNCTIONS = {
    "duckdb": "CREATE MACRO peek() AS (SELECT max(ssn) FROM staff)",
    "mysql": "CREATE FUNCTION peek() RETURNS TEXT READS SQL DATA RETURN (SELECT max(ssn) FROM staff)",
    "postgres": "CREATE FUNCTION peek() RETURNS TEXT LANGUAGE sql AS 'SELECT max(ssn) FROM staff'",
}


def visible(dataset):
    return {table.name: [column.name for column in table.columns] for table in dataset.primary.tables}


@pytest.mark.parametrize("dialect", LOCAL)
def test_views_generated_columns_and_functions(dialect, tmp_path):
    stored = "" if dialect == "duckdb" else "STORED"
    with scratch(dialect, tmp_path) as database:
        database.run(
            "CREATE TABLE staff (id INTEGER, town VARCHAR(9), ssn VARCHAR(9) UNIQUE, "
            f"head VARCHAR(9) GENERATED ALWAYS AS (substr(ssn, 1, 4)) {stored}, "
            f"twice INTEGER GENERATED ALWAYS AS (id * 2) {stored})",
            "INSERT INTO staff (id, town, ssn) VALUES (1, 'Tromso', 'Zx-771')",
            "CREATE TABLE forms (id INTEGER, note VARCHAR(9), who CHAR(9), FOREIGN KEY (who) REFERENCES staff (ssn))",
            "CREATE TABLE vault (id INTEGER)",
            *(f"CREATE VIEW {name} {sql}" for name, (sql, _) in VIEWS.items()),
            *([FUNCTIONS[dialect], "CREATE VIEW called AS SELECT peek() AS p"] if dialect in FUNCTIONS else []),
        )
        with closing(opened(database.url, hide=["staff.ssn", "vault"])) as dataset:
            views = {name: columns for name, (_, columns) in VIEWS.items() if columns}
            assert visible(dataset) == {"staff": ["id", "town", "twice"], "forms": ["id", "note"], **views}
            assert "zx-7" not in schema_text(dataset).lower()
            assert "filtered, nested, opened, ranked, united" in hiding_notices(dataset)[0]
            dataset.primary.ensure_visible("SELECT town FROM renamed")
            for sql in ("SELECT code FROM renamed", "SELECT * FROM stacked", "SELECT head FROM staff"):
                with pytest.raises(Refused):
                    dataset.primary.ensure_visible(sql)
            if dialect in FUNCTIONS:
                with pytest.raises(Refused, match=r"peek\(\) runs other SQL"):
                    dataset.primary.ensure_visible("SELECT peek()")


def test_postgresql_children_partitions_and_whole_rows(postgres):
    postgres.run(
        "CREATE TABLE staff (id INTEGER, ssn TEXT)",
        "CREATE TABLE boss (bonus INTEGER) INHERITS (staff)",
        "CREATE TABLE chief () INHERITS (boss)",
        "CREATE MATERIALIZED VIEW kept AS SELECT id, ssn AS code FROM chief",
        "CREATE TABLE pay (id INTEGER, net INTEGER) PARTITION BY RANGE (id)",
        "CREATE TABLE pay_1 PARTITION OF pay DEFAULT",
    )
    with closing(opened(postgres.url, hide=["staff.ssn", "pay.net"])) as dataset:
        heirs = {"boss": ["id", "bonus"], "chief": ["id", "bonus"]}
        assert visible(dataset) == {"staff": ["id"], "kept": ["id"], "pay": ["id"], **heirs}
        for sql in (
            "SELECT net FROM pay_1",
            "SELECT s.to_json FROM staff s",
            "SELECT (s).ssn FROM ONLY staff s",
            'WITH "PG_STATS" AS (SELECT 1) SELECT * FROM pg_stats',
        ):
            with pytest.raises(Refused):
                dataset.primary.ensure_visible(sql)
    with closing(opened(postgres.url, hide=["chief.ssn"])) as dataset:
        assert visible(dataset)["staff"] == ["id"]


def test_a_view_whose_definition_the_account_cannot_read_is_hidden(mariadb):
    accounts = ", ".join(f"{mariadb.name}@'{host}'" for host in ("localhost", "127.0.0.1"))
    mariadb.run("CREATE TABLE staff (id INT, ssn TEXT)", "CREATE VIEW v AS SELECT ssn AS code FROM staff")
    mariadb.run(f"CREATE USER {accounts}", f"GRANT SELECT ON {mariadb.name}.* TO {accounts}")
    try:
        with closing(opened(f"mysql://{mariadb.name}@127.0.0.1:{MYSQL_PORT}/{mariadb.name}", hide=["ssn"])) as dataset:
            assert visible(dataset) == {"staff": ["id"]}
            assert "SHOW VIEW" in hiding_notices(dataset)[0]
    finally:
        mariadb.run(f"DROP USER {accounts}")


def test_where_definitions_cannot_be_read_only_hiding_fails(postgres):
    postgres.run("CREATE TABLE users (id INTEGER, password TEXT)")
    with stand_in(postgres.url, {b"pg_matviews": b"nothing_here"}) as url:
        with closing(opened(url)) as dataset:
            assert "password text: values withheld" in schema_text(dataset)
        with closing(opened(url, hide=["password"])) as dataset, pytest.raises(SetupError, match="cannot be kept"):
            schema_text(dataset)


def test_sqlite_row_ids_and_full_text_indexes():
    script = """CREATE TABLE staff (ssn INTEGER PRIMARY KEY, town TEXT, illness TEXT);
        CREATE VIRTUAL TABLE words USING fts5(town, illness, content='staff')"""
    dataset = opened(sqlite_file(script), hide=["staff.ssn", "staff.illness"])
    assert visible(dataset) == {"staff": ["town"], "words": ["town"]}
    with pytest.raises(Refused):
        dataset.primary.ensure_visible("SELECT rowid FROM staff")
