"""Kinds of question that are easy to misread. Each is answered rightly, asked about or declined."""

from contextlib import suppress

import pytest

from iquery.models.builtin.query import Unreadable
from support.catalogs import opened, sqlite_file
from support.library import readings, rows_of

FARMS = """
CREATE TABLE farm (farm_id INT PRIMARY KEY, name TEXT, county TEXT, No_of_Barns INT, rank INT, fair_date TEXT);
INSERT INTO farm VALUES (1, 'Oakhill', 'Kent', 3, 1, '9 May 2020'), (2, 'Elmwood', 'Kent', 4, 2, '10 June 2020'),
    (3, 'Mossbank', 'Fife', 4, 3, '1 May 2019');
CREATE TABLE keeper (keeper_id INT PRIMARY KEY, first_name TEXT, last_name TEXT, county TEXT, wage INT,
    date_joined DATE, farm_id INT REFERENCES farm (farm_id), reports_to INT REFERENCES keeper (keeper_id));
INSERT INTO keeper VALUES (1, 'Al', 'Vale', 'Essex', 30, '2015-01-01', 1, NULL),
    (2, 'Bea', 'Orr', 'Devon', 10, '2016-01-01', 1, 1), (3, 'Cy', 'Nash', 'Essex', 20, '2017-01-01', 2, 1),
    (4, 'Di', 'Pike', 'Essex', 25, '2018-01-01', 2, 1);
CREATE TABLE cow (cow_id INT PRIMARY KEY, name TEXT, breed TEXT, age INT, insured TEXT,
    farm_id INT REFERENCES farm (farm_id), sire_name TEXT, sire_breed TEXT);
INSERT INTO cow VALUES (1, 'Pip', 'Angus', 3, 'Yes', 1, 'Rex', 'Dexter'),
    (2, 'Nell', 'Jersey', 9, 'No', 1, 'Rex', 'Dexter'), (3, 'Star', 'Angus', 5, 'No', 2, 'Duke', 'Highland');
CREATE TABLE local_vets (id INT PRIMARY KEY, vet TEXT);
INSERT INTO local_vets VALUES (1, 'Reed'), (2, 'Reed'), (3, 'Zorn')
"""


@pytest.fixture
def farms():
    return opened(sqlite_file(FARMS))


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("How many barns does each farm have?", {("Oakhill", 3), ("Elmwood", 4), ("Mossbank", 4)}),
        ("How many barns does Oakhill have?", {(3,)}),
        ("What is the age of each cow?", {("Pip", 3), ("Nell", 9), ("Star", 5)}),
        ("Which farms have keepers not from Essex?", {("Oakhill",)}),
        ("Which farms have no insured cows?", {("Elmwood",), ("Mossbank",)}),
        ("Which farms without keepers are in Fife?", {("Mossbank",)}),
        ("What is the county of Oakhill and Elmwood?", {("Oakhill", "Kent"), ("Elmwood", "Kent")}),
        ("Which breeds are not used by insured cows?", {("Jersey",)}),
        ("List the names of cows whose farm has more than 1 cow", {("Pip",), ("Nell",)}),
        ("Who joined most recently?", {("Di", "Pike", "2018-01-01", 1)}),
        ("In which breeds are cows older than 2?", {("Angus",), ("Jersey",)}),
        ("What are the average and maximum wage in all keepers?", {(21.25, 30)}),
    ],
)
def test_answered(farms, question, rows):
    (reading,) = readings(farms, question)
    found = rows_of(farms, reading.request.query)
    assert (len(found), set(found)) == (len(rows), rows)


@pytest.mark.parametrize(
    "question",
    [
        "Which farm has the highest rank?",
        "How many keepers are from Essex and Devon?",
        "What is the total age of Pip and Nell?",
        "List the sire name and breed",
        "How many vets are there?",
    ],
)
def test_asked_about(farms, question):
    results = {tuple(rows_of(farms, reading.request.query)) for reading in readings(farms, question)}
    assert len(results) == 2


@pytest.mark.parametrize(
    "question",
    [
        "What is the name of the oldest cow in each farm?",
        "Which farm is the most common?",
        "What is the name and the average age of cows?",
        "What is the lowest age of each breed, and the name?",
        "What is the number of cows and the age?",
        "Which breed has the most cows, and how many barns?",
        "Which farms have all cows older than 4?",
        "What are the counties of farms and keepers?",
        "Name and age of cows ordered by age descending and name",
        "List the cows by age",
        "Which farm has the highest total age? Give the name and the breed.",
        "Count the cows and the distinct breeds",
        "What is the total number of barns and farms for each county?",
        "List the ids of farms and cows",
        "List the cows in the breed with the most cows",
        "List the names of the oldest Angus and Jersey cows",
        "List the farms ordered by fair date",
        "Which keeper reports to Al?",
        "Which keepers are from a different county than the farm they are in?",
        "How many cows did each keeper breed?",
        "Cows with age 3 or sold before 2019",
    ],
)
def test_declined(farms, question):
    with pytest.raises(Unreadable):
        readings(farms, question)


def test_a_first_and_last_name_is_not_the_first_row(farms):
    (reading,) = readings(farms, "List the first and last names of keepers in order of wage")
    assert [row[0] for row in rows_of(farms, reading.request.query)] == ["Bea", "Cy", "Di", "Al"]


def test_a_group_may_pass_a_number_in_one_row_or_in_all():
    halls = "CREATE TABLE hall (name TEXT, town TEXT, seats INT);"
    dataset = opened(sqlite_file(halls + "INSERT INTO hall VALUES ('Corn', 'Ayr', 6), ('Guild', 'Ayr', 7)"))
    assert rows_of(dataset, readings(dataset, "Which halls have more than 6 seats?")[0].request.query) == [("Guild",)]
    with pytest.raises(Unreadable):
        readings(dataset, "Which towns have more than 10 seats?")


def test_a_cell_that_is_no_number_is_not_the_lowest():
    rows = ", ".join(f"('Plot {acres}', '{acres}')" for acres in range(7, 60))
    plots = f"CREATE TABLE plot (name TEXT, acres TEXT); INSERT INTO plot VALUES ('Bog', 'n/a'), {rows}"
    dataset = opened(sqlite_file(plots))
    (reading,) = readings(dataset, "Which plot has the fewest acres?")
    assert rows_of(dataset, reading.request.query) == [("Plot 7", "7", 1)]


def test_rows_without_a_value_are_not_the_commonest_group():
    songs = "CREATE TABLE song (id INT PRIMARY KEY, composer TEXT);"
    rows = "INSERT INTO song VALUES (1, NULL), (2, NULL), (3, NULL), (4, 'Orr'), (5, 'Orr'), (6, 'Vale')"
    dataset = opened(sqlite_file(songs + rows))
    (reading,) = readings(dataset, "Which composer has the most songs?")
    assert rows_of(dataset, reading.request.query) == [("Orr", 2, 1)]


STORE = """
CREATE TABLE client (client_id INT PRIMARY KEY, name TEXT, region TEXT, gender TEXT, vip TEXT);
INSERT INTO client VALUES (1, 'Ann', 'North', 'F', 'Yes'), (2, 'Bob', 'South', 'M', 'No'), (3, 'Cat', NULL, 'F', 'No');
CREATE TABLE tool (tool_id INT PRIMARY KEY, title TEXT, price INT, output_millions REAL);
INSERT INTO tool VALUES (1, 'Saw', 10, 1.5), (2, 'Axe', 30, 6.5), (3, 'Awl', 5, 0.5);
CREATE TABLE review (client_id INT REFERENCES client (client_id), tool_id INT REFERENCES tool (tool_id));
INSERT INTO review VALUES (2, 1);
CREATE TABLE orders (order_no INT PRIMARY KEY, client_id INT REFERENCES client (client_id), order_date DATE,
    ship_date DATE, status TEXT, delay INT);
INSERT INTO orders VALUES (2021, 1, '2021-01-05', '2021-02-01', 'shipped', 0), (2022, 1, '2022-03-01', NULL, 'lost', 4),
    (2023, 2, '2021-07-01', '2022-01-09', 'returned', NULL);
CREATE TABLE order_line (order_no INT REFERENCES orders (order_no), tool_id INT REFERENCES tool (tool_id),
    PRIMARY KEY (order_no, tool_id));
INSERT INTO order_line VALUES (2021, 1), (2022, 1), (2022, 2), (2023, 2)
"""


@pytest.fixture
def store():
    return opened(sqlite_file(STORE))


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("Which clients bought a Saw?", {("Ann",)}),  # And not who reviewed one.
        ("Which tools have never been sold?", {("Awl",)}),
        ("What is the average price of tools sold?", {(20,)}),
        ("Which clients have orders but no reviews?", {("Ann",)}),
        ("Which clients have no orders?", {("Cat",)}),  # "No orders" is not `order_no`.
        ("What is the status of order 2022?", {("lost",)}),
        ("How many orders until January 2021?", {(1,)}),
        ("What are the names of the tools?", {("Saw",), ("Axe",), ("Awl",)}),
    ],
)
def test_answered_across_tables(store, question, rows):
    (reading,) = readings(store, question)
    assert (reading.is_sure, set(rows_of(store, reading.request.query))) == (True, rows)


@pytest.mark.parametrize(
    ("question", "results"),
    [
        ("How many clients are not in the North?", [[(1,)], [(2,)]]),  # One has no region.
        ("How many orders were shipped in 2022?", [[(0,)], [(1,)]]),  # By its status, or by its date.
        ("percentage of vip clients by gender", [[("F", 50), ("M", 0)], [("F", 100)]]),
        ("How many tools have a price between 6 and 2 hundred?", [[(0,)], [(2,)]]),
    ],
)
def test_asked_about_across_tables(store, question, results):
    assert sorted(rows_of(store, reading.request.query) for reading in readings(store, question)) == results


@pytest.mark.parametrize(
    "question",
    [
        "What is the total price of lost orders?",
        "Which clients have orders in 2021 but not in 2022?",
        "How many orders were lost in 2021 and 2022?",
        "Which tools have a price below 6 and above 20?",
        "Which clients have the 2 latest orders?",
        "Which vip client has the latest order?",
        "How many orders were not shipped in 2021?",
        "How many orders had no delay?",
        "How many orders by March 2021?",
        "Which tools have an output above 5 million?",
        "Compare the number of vip clients and women",
        "Count the clients excluding vips and women",
        "Is the cheapest tool a Saw?",
        "How many of the cheapest tools are sold?",
        "List the clients with orders only",
        "Among vip clients, which one is the latest?",
        "What is the latest order date and the name of the client?",
        "男女比例",
    ],
)
def test_not_answered_across_tables(store, question):
    with suppress(Unreadable):
        assert [reading.is_sure for reading in readings(store, question)] != [True]


CRATES = """
CREATE TABLE crate (id INT PRIMARY KEY, status TEXT, note TEXT, crate_type TEXT);
INSERT INTO crate VALUES (1, 'Stored', 'damp', 'oak'), (2, 'Listed', 'damp', 'oak'), (3, 'Stored', 'dry', 'pine')
"""


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("How many crates are still stored?", [(2,)]),  # Elsewhere, "stored" and "listed" say nothing.
        ("How many crates are listed?", [(1,)]),
        ("List the crate notes", [("damp",), ("damp",), ("dry",)]),
        ("List the crate types", [("oak",), ("pine",)]),
    ],
)
def test_neither_a_status_nor_a_row_is_lost(question, rows):
    dataset = opened(sqlite_file(CRATES))
    (reading,) = readings(dataset, question)
    assert sorted(rows_of(dataset, reading.request.query)) == rows
