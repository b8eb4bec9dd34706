"""The same examples on every engine. Each expected figure was worked out from the rows in support/sales.py."""

from contextlib import closing

import pytest

from iquery.data.dataset import open_dataset
from iquery.data.metrics import SemanticLayer
from iquery.data.metrics.compiler import compile_metrics
from iquery.errors import ToolError
from iquery.settings import load_settings
from iquery.values import plain
from support import catalogs, engines, sales


@pytest.fixture(scope="module", params=engines.LOCAL)
def catalog(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    with engines.scratch(request.param, folder) as database:
        settings = load_settings(home=folder / "home")
        with closing(open_dataset(sales.fill(database), [sales.dictionary(folder)], settings)) as dataset:
            yield dataset.primary


def computed(catalog, metrics, by="", where=None, compare=None):
    compiled = compile_metrics(SemanticLayer.of(catalog), metrics.split(";"), by.split(), where, compare)
    rows = [tuple(map(plain, row)) for row in catalog.source.query(compiled.sql).rows]
    return {tuple(round(cell, 9) if isinstance(cell, float) else cell for cell in row) for row in rows}


EXAMPLES = [
    ("net revenue", "", None, {(344,)}),
    ("Average_Order_Value", "", None, {(68.8,)}),
    ("净收入", "country", None, {("France", 125), ("China", 210), (None, 9)}),
    ("net revenue", "", "active customer", {(295,)}),
    ("net revenue", "", "NOT active customer OR total < 20", {(50,)}),
    ("active sales;buyers", "", None, {(350, 3)}),
    ("list value", "title", None, {("tea", 320), ("cup", 70)}),
    ("SUM(total) / COUNT(customer.id)", "country", None, {("France", 150), ("China", 120), ("Peru", 0), (None, None)}),
    (
        "net revenue;SUM(quantity);MAX(reason)",
        "customer.name",
        "total > 20",
        {("Ann", 125, 18, "late"), ("Bo", 170, 20, "late"), ("Cy", 40, 8, None)},
    ),
    ("SUM(quantity) / COUNT(*)", "", None, {(round(46 / 6, 9),)}),
    ("AVG(quantity);ROUND(SUM(quantity / 4) / 3, 2)", "", None, {(round(46 / 6, 9), 3.83)}),
    ("AVG(status = 'open');COUNT(customer.*) FILTER (WHERE total > 45)", "", None, {(0.75, 2)}),
    ('SUM("total")', "", None, {(400,)}),
    ("SUM(total)", "", "product.title = 'tea'", {(350,)}),
    ("net revenue", "", "product.title = 'cup'", {(115,)}),
    ("COUNT(invoice.id)", "", "refund.id IS NULL", {(3,)}),
    ("buyers", "product.title", "total > 20", {("tea", 2), ("cup", 2)}),
    ("SUM(total)", "total>=100", "id IN (SELECT invoice_id FROM line)", {(True, 300), (False, 90)}),
    ("net revenue", "issued:year", None, {("2023-01-01", 75), ("2024-01-01", 270), (None, -1)}),
    ("SUM(total)", "issued:quarter", None, {("2023-01-01", 100), ("2024-01-01", 290), ("2024-04-01", 10)}),
    ("SUM(total)", "issued:month", "total < 100", {("2024-01-01", 50), ("2024-03-01", 40), ("2024-04-01", 10)}),
    ("SUM(total)", "issued:week", "id IN (3, 4)", {("2024-02-26", 200), ("2024-03-04", 40)}),
    ("SUM(total)", "issued:day", "id = 3", {("2024-03-03", 200)}),
]


@pytest.mark.parametrize(("metrics", "by", "where", "rows"), EXAMPLES)
def test_examples(catalog, metrics, by, where, rows):
    assert computed(catalog, metrics, by, where) == rows


def test_the_period_before_is_not_the_row_before(catalog):
    assert computed(catalog, "SUM(total)", "issued:month", "issued > '2024-02-01'", "period") == {
        ("2024-03-01", 240, None, None, None),
        ("2024-04-01", 10, 240, -230, round(-23000 / 240, 9)),
    }


def test_the_year_before_may_lie_outside_the_filter(catalog):
    assert computed(
        catalog, "net revenue", "issued:quarter country", "issued >= '2024-01-01' AND total > 45", "year"
    ) == {
        ("2024-01-01", "France", 50, 75, -25, round(-100 / 3, 9)),
        ("2024-01-01", "China", 170, None, None, None),
    }


@pytest.mark.parametrize("period", ["day", "week"])
def test_days_and_weeks_are_compared_too(catalog, period):
    assert [
        row[2] for row in computed(catalog, "SUM(total)", f"issued:{period}", "issued = '2024-03-04'", "period")
    ] == [200]


FLIGHTS = """
CREATE TABLE city (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE flight (id INTEGER PRIMARY KEY, origin REFERENCES city (id), goal REFERENCES city (id), seats INT,
    "Unit Price" REAL, flown TEXT, plane_code TEXT REFERENCES plane (code));
CREATE TABLE plane (code TEXT, maker TEXT);
CREATE TABLE hotel (id INTEGER PRIMARY KEY, stars INT);
INSERT INTO city VALUES (1, 'Oslo'), (2, 'Rome');
INSERT INTO plane VALUES ('A', 'x'), ('A', 'y');
INSERT INTO flight VALUES (1, 1, 2, 10, 2.5, '3/1/2024', 'A'), (2, 1, 1, 5, 1, '4/1/2024', 'A')
"""


@pytest.fixture
def flights():
    with closing(catalogs.opened(catalogs.sqlite_file(FLIGHTS))) as dataset:
        yield dataset.primary


def test_naming_the_key_chooses_between_two_paths(flights):
    rows = computed(flights, "SUM(seats * Unit Price)", "origin.name flight.goal.name")
    assert rows == {("Oslo", "Rome", 25), ("Oslo", "Oslo", 5)}


@pytest.mark.parametrize(
    ("metric", "by", "where", "cause"),
    [
        ("SUM(seats)", "city.name", None, "2 paths from flight to city: .*origin.*Name the key"),
        ("SUM(seats)", "stars", None, "No key leads from the rows of flight to hotel.stars"),
        ("SUM(seats)", "maker", None, "plane.code has repeated values"),
        ("SUM(seats)", "flown:month", None, "holds neither dates"),
        ("SUM(seats)", "flown:decade", None, "no period 'decade'"),
        ("SUM(seat)", "", None, "no column or term seat. Did you mean seats"),
        ("SUM(seats * stars)", "", None, "mixes flight and hotel"),
        ("SUM(seats) + seats", "", None, "needs an aggregate"),
        ("SUM(MAX(seats))", "", None, "aggregate inside an aggregate"),
        ("COUNT(*)", "", None, "whose rows it counts"),
        ("COUNT(id)", "", None, "id is in several tables"),
        ("profit", "", None, "no metric 'profit'"),
        ("SUM(seats)", "", "SUM(seats) > 1", "figure of many rows"),
        ("SUM(seats)", "", "1 = 1) UNION SELECT (2", "not one SQL expression"),
        ("SUM(seats)", "", "1 = 1; DROP TABLE city", "not one SQL expression"),
        ("SUM(seats)", "", "1 + " * 5000 + "1", "the limit is"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_cause(flights, metric, by, where, cause):
    with pytest.raises(ToolError, match=cause):
        computed(flights, metric, by, where)


@pytest.mark.parametrize("catalog", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("metric", "by", "cause"),
    [
        ("SUM(invoice.total)", "product.title", "one row of invoice goes with many rows of line"),
        ("net revenue", "refund.reason", "one row of invoice goes with many rows of refund"),
        ("SUM(CASE WHEN quantity > 1 THEN total END)", "", "once for each of its rows in line"),
    ],
)
def test_what_would_count_a_row_twice_is_refused(catalog, metric, by, cause):
    with pytest.raises(ToolError, match=cause):
        computed(catalog, metric, by)
