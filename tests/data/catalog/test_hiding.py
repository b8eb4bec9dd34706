import json

import duckdb
import pytest

from iquery.data.describe import schema_json, starter_dictionary
from iquery.errors import Refused
from iquery.tools.search import search_tool
from iquery.tools.tool import ToolContext
from support.catalogs import opened, record_queries, schema_text, sqlite_file

STAFF = """
CREATE TABLE vault (id INTEGER PRIMARY KEY, combination TEXT); INSERT INTO vault VALUES (1, 'Opensesame');
CREATE TABLE staff (id INTEGER, town TEXT, ssn TEXT, age INTEGER, box INTEGER REFERENCES vault (id));
INSERT INTO staff VALUES (1, 'Tromso', 'Zx-771', 4711, 1);
CREATE TABLE forms (ssn TEXT); INSERT INTO forms VALUES ('blank form')
"""
DICTIONARY = """The vault is in the cellar.

## staff
Kept by the office. The ssn is checked yearly. It starts with a letter.

| Column | Description | Synonyms |
|-|-|-|
| ssn | issued at birth | 社保号 |
| town | where they live | |

社保号不得外传。
## vault
Opened on Mondays.
## Terms
- foreigner: `ssn LIKE 'Z%'`
- easy lock: `combination = '0000'`
- local: `town = 'Oslo'`
"""


def all_that_the_model_sees(dataset):
    context = ToolContext(dataset, dataset.primary.settings, None, "1")
    queries = ["staff", "vault", "zx-771", "opensesame", "tromso", "foreigner"]
    searches = [search_tool().run({"query": query}, context).output for query in queries]
    texts = [schema_text(dataset, "staff in Tromso, Zx-771, Opensesame", max_chars=size) for size in (12_000, 420)]
    return "\n".join(
        [*texts, *searches, json.dumps(schema_json(dataset), ensure_ascii=False), starter_dictionary(dataset)]
    )


def test_hidden_tables_and_columns_leave_no_trace():
    path = sqlite_file(STAFF)
    secrets = [
        "vault",
        "cellar",
        "Mondays",
        "combination",
        "Opensesame",
        "Zx-771",
        "birth",
        "yearly",
        "a letter",
        "社保号",
        "Z%",
    ]
    unhidden = all_that_the_model_sees(opened(path, DICTIONARY))
    assert [secret for secret in secrets if secret not in unhidden] == []
    dataset = opened(path, DICTIONARY, hide=["VAULT", "staff.ssn"])
    queries = record_queries(dataset.primary)
    seen = all_that_the_model_sees(dataset)
    assert [secret for secret in secrets if secret in seen] == []
    assert all(kept in seen for kept in ("Kept by the office", "Tromso", "town = 'Oslo'", "blank form"))
    assert not [sql for sql in queries if "vault" in sql or ("ssn" in sql and "staff" in sql)]


def test_without_sample_values_no_cell_is_shown():
    dataset = opened(sqlite_file(STAFF), DICTIONARY, sample_values=False)
    seen = all_that_the_model_sees(dataset)
    assert [cell for cell in ("Tromso", "Zx-771", "Opensesame", "4711") if cell in seen] == []
    assert "where they live" in seen
    assert dataset.primary.find_values("Tromso") == []


@pytest.mark.parametrize(
    ("pattern", "left"), [("ssn", 6), ("*.ssn", 6), ("staff.ssn", 7), ("v*", 6), ("staff.*", 3), ("nothing", 8)]
)
def test_patterns(pattern, left):
    assert sum(len(table.columns) for table in opened(sqlite_file(STAFF), hide=[pattern]).primary.tables) == left


@pytest.fixture
def catalog():
    with duckdb.connect("staff.duckdb") as connection:
        connection.execute(STAFF)
    return opened("staff.duckdb", hide=["vault", "staff.ssn"]).primary


def test_queries_that_would_read_something_hidden_are_refused(catalog):
    def is_refused(sql):
        try:
            catalog.ensure_visible(sql)
        except Refused:
            return True
        return False

    queries = [
        "SELECT id FROM main.Vault",
        "SELECT * FROM staff",
        "FROM staff",
        "SELECT s.* FROM staff s",
        'SELECT "SSN" FROM staff',
        "SELECT id FROM staff WHERE ssn LIKE 'Z%'",
        "SELECT town AS ssn FROM staff ORDER BY length(ssn)",
        "WITH x AS (SELECT * FROM staff) SELECT id FROM x",
        "WITH vault AS (SELECT * FROM vault) SELECT 1 FROM vault",
        "SELECT (SELECT s.ssn FROM forms) FROM staff s",
        "SELECT (SELECT forms.ssn FROM staff AS forms) FROM forms",
        "SELECT 1 FROM forms JOIN staff USING (ssn)",
        "SELECT 1 FROM forms NATURAL JOIN staff",
        "SELECT to_json(s) FROM staff s",
        "SELECT main.staff FROM staff",
        "SELECT s.to_json() FROM staff s",
        "SELECT main.staff.to_json() FROM staff",
        "SELECT s['ssn'] FROM staff s",
        "SELECT list_transform([1], x -> s) FROM staff s",
        "SELECT (SELECT s.to_json()) FROM staff s",
        "SELECT * FROM (TABLE staff)",
        "SELECT * FROM (WITH duckdb_columns AS (SELECT 1) SELECT 1), duckdb_columns",
        "SELECT COLUMNS('s.*') FROM staff",
        "SELECT #3 FROM staff",
        "SELECT c FROM staff AS s(a, b, c)",
        "SELECT c FROM (staff CROSS JOIN forms) AS s(a, b, c)",
        "SELECT j.ssn FROM (staff CROSS JOIN (SELECT 1) x) AS j",
        "SELECT * FROM query_table('staff')",
        "SELECT ssn FROM forms UNION SELECT ssn FROM staff",
        "SELECT column_name FROM information_schema.columns",
        "DESCRIBE staff",
        "SUMMARIZE staff",
        "SELECT * FROM (SUMMARIZE staff)",
        "SELECT * FROM (DESCRIBE staff)",
        "SELECT min FROM (SUMMARIZE staff)",
        "SELECT * FROM (SHOW TABLES)",
    ]
    assert [sql for sql in queries if not is_refused(sql)] == []


def test_other_queries_run(catalog):
    for sql in (
        "SELECT COUNT(*) FROM staff",
        "SELECT * FROM forms",
        "SELECT f.*, f.ssn, s.town FROM forms f, staff s",
        "WITH x AS (SELECT town FROM staff) SELECT * FROM x",
        "SELECT town FROM staff WHERE EXISTS (SELECT * FROM forms) AND town <> 'ssn'",
        "SELECT COUNT(*) AS staff FROM staff",
        "SELECT * FROM generate_series(1, 3)",
    ):
        catalog.ensure_visible(sql)
        assert catalog.source.query(sql).rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT staff.'ssn' FROM staff",
        "SELECT [ssn] FROM 'staff'",
        "SELECT (1, 'x') IN vault",
        "PRAGMA table_info(staff)",
        "SELECT sql FROM sqlite_master",
        "SELECT name FROM pragma_table_info('staff')",
    ],
)
def test_sqlite_spellings_are_refused_too(sql):
    with pytest.raises(Refused):
        opened(sqlite_file(STAFF), hide=["vault", "staff.ssn"]).primary.ensure_visible(sql)


def test_a_misspelt_pattern_is_pointed_out():
    (notice,) = schema_json(opened(sqlite_file(STAFF), hide=["vault", "staf.ssn"]))["notices"]
    assert "'staf.ssn'" in notice
