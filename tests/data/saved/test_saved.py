import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from iquery.data.dataset import open_dataset
from iquery.data.saved import Lookup, SavedQueries
from iquery.errors import SetupError, UsageError
from iquery.settings import load_settings

MEN = "How many senior men are there?"
MEN_SQL = "SELECT COUNT(*) FROM people WHERE senior = 1 AND gender = 'Male'"
PEOPLE = "CREATE TABLE people (gender VARCHAR(9), senior INTEGER, paid REAL)"


def change(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    return path


@pytest.fixture
def database(tmp_path):
    return change(tmp_path / "people.sqlite", PEOPLE)


@pytest.fixture
def saved_for():
    datasets = []

    def opened(db, **overrides):
        settings = load_settings(**overrides)
        datasets.append(open_dataset(db, settings=settings))
        return SavedQueries(datasets[-1], settings)

    yield opened
    for dataset in datasets:
        dataset.close()


@pytest.fixture
def saved(saved_for, database):
    return saved_for(database)


def test_the_same_question_finds_its_query_in_a_later_process(saved, saved_for, database):
    entry = saved.add(MEN, MEN_SQL + ";")
    assert saved_for(database).lookup("how many  SENIOR men are there").exact == entry
    assert entry.sql == MEN_SQL


def test_each_source_has_its_own_file(saved, saved_for, tmp_path):
    saved.add(MEN, MEN_SQL)
    assert saved_for(change(tmp_path / "other.sqlite", PEOPLE)).all() == []


@pytest.mark.parametrize(
    ("kept", "asked"),
    [
        (MEN, "How many senior women are there?"),
        ("Who paid > 50?", "Who paid < 50?"),
        ("Who paid 1.5?", "Who paid 15?"),
        ("有多少老年男性客户？", "老年女性客户有多少？"),
    ],
)
def test_a_similar_question_gets_an_example_and_never_the_query(saved, kept, asked):
    entry = saved.add(kept, MEN_SQL)
    saved.add("What is the average bill?", "SELECT AVG(paid) FROM people")
    assert saved.lookup(asked) == Lookup(similar=[entry])


def test_edits_by_hand_are_used_and_kept(saved):
    saved.add(MEN, MEN_SQL)
    by_hand = "-- Question: Total paid?\r\n-- Agreed with finance.\r\nSELECT SUM(paid) FROM people;\r\n"
    saved.path.write_bytes(b"\xef\xbb\xbf" + saved.path.read_bytes() + by_hand.encode())
    assert saved.lookup("Total paid?").exact.sql.endswith("SUM(paid) FROM people")
    saved.add(MEN, "SELECT 1 -- for now")
    assert [entry.sql for entry in saved.all()] == [
        "SELECT 1 -- for now",
        "-- Agreed with finance.\nSELECT SUM(paid) FROM people",
    ]


def test_a_write_put_in_by_hand_is_set_aside(saved):
    saved.add(MEN, MEN_SQL)
    saved.path.write_text(saved.path.read_text().replace(MEN_SQL, "DELETE FROM people"))
    found = saved.lookup(MEN)
    assert found.exact is None
    assert "only reads" in found.notices[0]


@pytest.mark.parametrize("column", ["paid", '"paid"'])
def test_an_entry_that_no_longer_fits_is_set_aside_and_not_lost(saved, saved_for, database, column):
    saved.add("Total paid?", f"SELECT SUM({column}) FROM people")
    later = saved_for(change(database, "ALTER TABLE people RENAME COLUMN paid TO spent"))
    found = later.lookup("Total paid?")
    assert (found.exact, found.similar) == (None, [])
    assert "set aside" in found.notices[0]
    assert "paid" in later.all()[0].problem


@pytest.mark.parametrize("server", ["mariadb", "postgres"])
def test_a_server_is_asked_whether_an_entry_fits(request, saved_for, server):
    scratch = request.getfixturevalue(server)
    scratch.run(PEOPLE)
    saved = saved_for(scratch.url)
    entry = saved.add(MEN, f"WITH n AS ({MEN_SQL}) SELECT * FROM n")
    assert saved.lookup(MEN).exact == entry
    scratch.run("ALTER TABLE people DROP COLUMN senior")
    assert "senior" in saved.all()[0].problem


def test_an_entry_on_a_hidden_column_is_not_shown_to_the_model(saved, saved_for, database):
    saved.add(MEN, MEN_SQL)
    found = saved_for(database, hide=["people.gender"]).lookup("How many senior women are there?")
    assert (found.similar, len(found.notices)) == ([], 1)


def test_remove_by_id_or_by_question(saved):
    first, second = saved.add(MEN, MEN_SQL), saved.add("One?", "SELECT 1")
    assert (saved.remove(first.id), saved.remove("one"), saved.all()) == (first, second, [])
    with pytest.raises(UsageError, match="No saved query"):
        saved.remove("one")


@pytest.mark.parametrize(
    ("question", "sql"),
    [("?", MEN_SQL), (MEN, "DROP TABLE people"), (MEN, "SELECT x FROM people"), (MEN, "SELECT 1\n-- question: two")],
)
def test_what_cannot_run_is_not_saved(saved, question, sql):
    with pytest.raises(UsageError):
        saved.add(question, sql)
    assert not saved.path.exists()


def test_an_unreadable_file_is_reported_and_left_alone(saved_for, database, tmp_path):
    path = tmp_path / "team.sql"
    path.write_bytes("-- question: 多少\nSELECT 1".encode("gbk"))
    saved = saved_for(database, saved_queries=path)
    assert "UTF-8" in saved.lookup(MEN).notices[0]
    with pytest.raises(SetupError):
        saved.add(MEN, MEN_SQL)
    assert "多少" in path.read_text(encoding="gbk")


def test_saves_at_the_same_time_are_all_kept(saved):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: saved.add(f"Number {number}?", f"SELECT {number}"), range(12)))
    assert len(saved.all()) == 12


def test_a_column_dropped_while_the_source_is_open_is_noticed(saved, database):
    saved.add("Total paid?", "SELECT SUM(paid) FROM people WHERE gender <> 'x'; -- Agreed.")
    change(database, "ALTER TABLE people DROP COLUMN paid")
    assert saved.lookup("Total paid?").exact is None
