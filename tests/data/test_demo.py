import csv
from collections import Counter
from pathlib import Path

import pytest

from iquery.data.dataset import open_dataset
from iquery.data.demo import demo_database, write_demo, writer
from iquery.data.demo.generator import synthetic_customers
from iquery.data.demo.tables import TABLES
from iquery.errors import SetupError
from support.catalogs import sqlite_file
from support.needs import shared

TELCO = "telco/Telco-Customer-Churn.csv"


@pytest.fixture(params=["demo.sqlite", "duckdb:///demo.duckdb", "mariadb", "postgres"])
def url(request):
    return request.param if "." in request.param else request.getfixturevalue(request.param).url


def rows_of(url, sql):
    dataset = open_dataset(url)
    try:
        return dataset.primary.source.query(sql).rows
    finally:
        dataset.close()


def table_names(url):
    dataset = open_dataset(url)
    try:
        return [table.name for table in dataset.primary.tables]
    finally:
        dataset.close()


def test_the_real_file_is_written_once(url):
    assert write_demo(url, shared(TELCO)) == dict.fromkeys(TABLES, 7043)
    with pytest.raises(SetupError, match="already has user_churn"):
        write_demo(url)
    assert rows_of(url, "SELECT COUNT(*) FROM user_demographics WHERE SeniorCitizen = 1 AND gender = 'Male'") == [
        (574,)
    ]
    assert rows_of(url, "SELECT COUNT(*) FROM user_payments WHERE TRIM(TotalCharges) = ''") == [(11,)]
    assert table_names(url) == sorted(TABLES)


@pytest.mark.parametrize("server", ["mariadb", "postgres", None])
def test_a_failure_in_the_last_table_leaves_nothing(server, request):
    url = request.getfixturevalue(server).url if server else str(sqlite_file("CREATE TABLE mine (x)"))
    before, customers = table_names(url), synthetic_customers()[:10]
    customers[-1]["Churn"] = None
    with pytest.raises(SetupError, match="not written"):
        writer.write_tables(url, customers)
    assert table_names(url) == before


@pytest.mark.parametrize("name", ["new.sqlite", "new.duckdb"])
def test_a_failure_leaves_no_new_file(name):
    with pytest.raises(SetupError, match="not written"):
        writer.write_tables(name, synthetic_customers()[:1] * 2)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", ["notes.txt", "new.csv"])
def test_a_file_that_is_no_database_is_left_alone(name):
    Path("notes.txt").write_text("my notes, which are long enough to be read as a header")
    with pytest.raises(SetupError):
        write_demo(name)
    assert [(file.name, file.read_text()[:8]) for file in Path().iterdir()] == [("notes.txt", "my notes")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tenure", "months", "no column tenure"),
        ("Male,0", "Male,x", "Line 3 .* 'x' for SeniorCitizen"),
        ("5575-GNVDE", "7590-VHVEG", "Line 3 .* repeats"),
        (",1889.5", "", "Line 3 .* too few"),
    ],
)
def test_a_wrong_csv_is_explained_before_anything_is_written(old, new, cause):
    Path("t.csv").write_text("\n".join(shared(TELCO).read_text().splitlines()[:3]).replace(old, new))
    with pytest.raises(SetupError, match=cause):
        write_demo("demo.sqlite", Path("t.csv"))
    assert not Path("demo.sqlite").exists()


def test_synthetic_customers_resemble_the_real_ones():
    synthetic = synthetic_customers()
    assert synthetic == synthetic_customers()
    with shared(TELCO).open() as file:
        real = list(csv.DictReader(file))
    assert not {row["customerID"] for row in real} & {row["customerID"] for row in synthetic}

    def shares(rows, column):
        """Of each value: its share of the rows, and its churn rate."""
        counts = Counter(str(row[column]) for row in rows)
        churned = Counter(str(row[column]) for row in rows if row["Churn"] == "Yes")
        return {value: (count / len(rows), churned[value] / count) for value, count in counts.items()}

    for column in sorted(real[0].keys() - {"customerID", "tenure", "MonthlyCharges", "TotalCharges"}):
        expected = {value: pytest.approx(pair, abs=0.06) for value, pair in shares(real, column).items()}
        assert shares(synthetic, column) == expected, column
    for column in ("tenure", "MonthlyCharges"):
        assert sum(row[column] for row in synthetic) == pytest.approx(sum(float(row[column]) for row in real), rel=0.05)


def test_the_demo_is_labelled_synthetic_and_made_once(home):
    made = demo_database(home).stat().st_mtime_ns
    catalog = open_dataset().primary
    assert "synthetic" in catalog.source.label
    assert "synthetic" in catalog.about
    assert demo_database(home).stat().st_mtime_ns == made


def test_the_dictionary_links_everyday_words_to_stored_values():
    catalog = open_dataset().primary
    meanings = {word: table.name for table in catalog.tables for word in table.synonyms}
    for table in catalog.tables:
        for column in table.columns:
            assert set(column.value_labels) <= {
                str(value) for value in catalog.profile(table).columns[column.name].values
            }
            meanings |= dict.fromkeys(column.synonyms, column.name)
            meanings |= {
                word: f"{column.name}={value}" for value, words in column.value_labels.items() for word in words
            }
    expected = {
        "customers": "user_demographics",
        "客户": "user_demographics",
        "senior": "SeniorCitizen=1",
        "老年": "SeniorCitizen=1",
        "men": "gender=Male",
        "男性": "gender=Male",
        "women": "gender=Female",
        "churned": "Churn=Yes",
        "流失": "Churn=Yes",
        "合同": "Contract",
        "月费": "MonthlyCharges",
    }
    assert {word: meanings.get(word) for word in expected} == expected
