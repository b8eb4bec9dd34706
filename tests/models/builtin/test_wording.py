"""Everyday turns of phrase, on a small boat club. Each has one right result, or must not be answered."""

from contextlib import suppress

import pytest

from iquery.models.builtin.query import Unreadable
from support.catalogs import opened, sqlite_file
from support.library import readings, rows_of

CLUB = """
CREATE TABLE harbour (harbour_id INT PRIMARY KEY, name TEXT, year_built INT, num_cranes INT, tidal_yn TEXT);
INSERT INTO harbour VALUES (1, 'Eastquay', 1950, 4, 'Y'), (2, 'Westquay', 1980, 2, 'N'), (3, 'Farquay', 2001, 0, 'N');
CREATE TABLE sailor (sailor_id INT PRIMARY KEY, name TEXT, grade TEXT, age INT, allergy TEXT, hire_date DATE,
    home INT REFERENCES harbour (harbour_id), email_address TEXT);
INSERT INTO sailor VALUES (1, 'Ann', 'A', 30, 'None', '2019-04-01', 1, 'ann@example.org'),
    (2, 'Bob', 'A-', 50, 'Nuts', '2021-05-01', 1, NULL), (3, 'Cat', 'A-', 40, NULL, '2021-02-01', 2, NULL),
    (4, 'Dan', 'B', 20, 'Wool', '2018-01-01', 2, NULL);
CREATE TABLE paint (paint_id INT PRIMARY KEY, name TEXT);
INSERT INTO paint VALUES (1, 'No paint'), (2, 'Teal');
CREATE TABLE boat (boat_id INT PRIMARY KEY, name TEXT, scale TEXT, length INT, paint_id INT REFERENCES paint (paint_id),
    owner_id INT REFERENCES sailor (sailor_id));
INSERT INTO boat VALUES (1, 'Gull', '1/2', 9, 1, 1), (2, 'Tern', '12', 12, 2, 1), (3, 'Skua', '12', 7, 2, 2);
CREATE TABLE trip (trip_id INT PRIMARY KEY, trip_code TEXT, boat_id INT REFERENCES boat (boat_id),
    sailor_id INT REFERENCES sailor (sailor_id), fee INT, deposit INT, booked_on DATE);
INSERT INTO trip VALUES (1, 'Q7', 1, 1, 10, 15, '2022-03-01'), (2, 'Q8', 1, 2, 30, 5, '2022-03-02'),
    (3, 'Q9', 3, 2, 20, 20, '2023-01-01');
CREATE TABLE repair (repair_id INT PRIMARY KEY, boat_id INT REFERENCES boat (boat_id));
INSERT INTO repair VALUES (1, 1), (2, 2), (3, 2), (4, 2), (5, 3), (6, 3)
"""


@pytest.fixture
def club():
    return opened(sqlite_file(CLUB))


ANSWERS = {
    # Values that differ by a sign alone
    "How many sailors have grade A?": {(1,)},
    "How many sailors have grade A-?": {(2,)},
    "Which boats have scale '1/2'?": {("Gull",)},
    "How many boats have scale 12?": {(2,)},
    # A value that says there is none
    "Which sailors have no allergy?": {("Ann",), ("Cat",)},
    "Which sailors have an allergy?": {("Bob",), ("Dan",)},
    "Which boats have no paint?": {("Gull",)},
    "Which boats have paint?": {("Tern",), ("Skua",)},
    # Names
    "Which trips have a fee above 25?": {(2, "Q8")},
    "What is the fee of trip Q9?": {(20,)},
    "Which harbours are tidal and have more than 3 cranes?": {("Eastquay",)},
    "Which sailors have Westquay as their home harbour?": {("Cat",), ("Dan",)},
    # Sentences
    "How many boats are there in total?": {(3,)},
    "How many sailors are there by grade?": {("A", 1), ("A-", 2), ("B", 1)},
    "Add up the fees": {(60,)},
    "Which of the harbours are tidal?": {("Eastquay",)},
    "Among sailors older than 25, how many of them have grade A-?": {(2,)},
    "Which grade has the most sailors, and how many sailors does it have?": {("A-", 2, 1)},
    "Which boats have a length greater than that of Gull?": {("Tern",)},
    "Which sailors have no trips yet?": {("Cat",), ("Dan",)},
    "For trips with a fee above 15, show the fee and the boat name": {(30, "Gull"), (20, "Skua")},
    "Show each grade and the number of sailors in it": {("A", 1), ("A-", 2), ("B", 1)},
    "For each grade, show the grade and the mean age": {("A", 30), ("A-", 45), ("B", 20)},
    "What are the harbours called?": {("Eastquay",), ("Westquay",), ("Farquay",)},
    "List the grades of the sailors, without repeats": {("A",), ("A-",), ("B",)},
    "Which boat names start with the letter G?": {("Gull",)},
    "Which boat names start with the letter s?": {("Skua",)},
    "What is the email of Ann?": {("ann@example.org",)},
    "Which boat is the longest, and what scale is it?": {("Tern", "12", 12, 1)},
    "For trips with a fee above 15, show the boat name and the sailor name": {("Gull", "Bob"), ("Skua", "Bob")},
    "Which sailors have trips other than Q8?": {("Ann",), ("Bob",)},
    "Which harbours have sailors outside grade A-?": {("Eastquay",), ("Westquay",)},
    # Rankings
    "the top boats by length": {("Tern", 12), ("Gull", 9), ("Skua", 7)},
    "the top scales by number of boats": {("12", 2), ("1/2", 1)},
    "Who has the most trips?": {("Bob", 2, 1)},
    "the 2 largest boats by length": {("Tern", 12), ("Gull", 9)},
    "Give the name and the number of trips of the boat with the most trips": {("Gull", 2, 1)},
    # In all, and on average
    "On average, how many cranes does a harbour have?": {(2,)},
    "How long is a boat on average?": {(9.33,)},
    "Which boats have a fee above 35 in total?": {("Gull",)},
    "Which boats were repaired more than once?": {("Tern",), ("Skua",)},
    "Which boats were repaired 3 times?": {("Tern",)},
    "Which boat was repaired most often?": {("Tern", 3, 1)},
    "Which sailors have multiple trips?": {("Bob",)},
    "Which sailors have only one trip?": {("Ann",)},
    "boats whose trips have an average deposit above 12": {("Skua",)},
    # What is compared with
    "Which boats are longer than the average boat?": {("Tern",)},
    "Which sailors are older than the oldest sailor with grade A?": {("Bob",), ("Cat",)},
    "Which trips have a fee below the deposit?": {(1, "Q7")},
    # Dates
    "What is the last hire date?": {("2021-05-01",)},
    "In what year was Westquay built?": {(1980,)},
    "number of trips booked per year": {("2022", 2), ("2023", 1)},
    "Which sailor was hired most recently?": {("Bob", "2021-05-01", 1)},
}


@pytest.mark.parametrize(("question", "rows"), ANSWERS.items())
def test_answered(club, question, rows):
    (reading,) = readings(club, question)
    found = rows_of(club, reading.request.query)
    assert (reading.is_sure, len(found), set(found)) == (True, len(rows), rows)


@pytest.mark.parametrize(
    "question",
    [
        "Which sailors have trips outside their home harbour?",
        "List the trips in which the sailor was not the owner of the boat",
        "What are the longest boats, ordered from longest to shortest?",
        "How many boats are used?",
        "What is the length of the trips in total?",  # A boat would count once, or once for each trip.
        "What is the total fee of a boat on average?",
        "What is the total fee per year on average?",
        "What is the total fee paid?",
        "What is the total length value?",
        "What is the value of the trips by year?",
        "What is the amount of fees in 2022?",
        "Show fee and deposit together",
        "Which ages have a trip with a fee above 5 in total?",
        "Which boats have a fee below 25 in total?",  # One has no trips.
        "Which grade occurs only once?",
        "Who sold the most boats?",
        "Show the name and fee of the boat with the most repairs",
        "Which boat has the most 5 fee trips?",
        "Which harbour has the most allergy?",
        "List repairs and trips",
        "List harbours as well as sailors with grade B",
        "How many boats did each sailor use in 2021?",  # That is not the year of hiring.
    ],
)
def test_not_answered(club, question):
    with suppress(Unreadable):
        assert [reading.is_sure for reading in readings(club, question)] != [True]


def test_they_are_the_things_of_the_last_question(club):
    (last,) = readings(club, "List the sailors with grade A-")
    (reading,) = readings(club, "How many trips do they have?", last)
    assert rows_of(club, reading.request.query) == [(2,)]


def test_a_share_after_a_selection_may_be_of_that_selection(club):
    (last,) = readings(club, "How many sailors are older than 35?")
    found = readings(club, "What percentage have grade A-?", last)
    assert sorted(rows_of(club, reading.request.query) for reading in found) == [[(50,)], [(100,)]]


def sure_answer(script, question):
    data = opened(sqlite_file(script))
    try:
        reading, *others = readings(data, question)
    except Unreadable:
        return None
    return rows_of(data, reading.request.query) if reading.is_sure and not others else None


MARKET = """
CREATE TABLE stall (stall_id INT PRIMARY KEY, name TEXT, country TEXT, open_date DATE);
INSERT INTO stall VALUES (1, 'Fjord', 'NO', '2020-01-01'), (2, 'Skerry', 'SE', '2020-01-09'),
    (3, 'Dune', NULL, '2020-03-01');
CREATE TABLE cheese (cheese_id INT PRIMARY KEY, name TEXT, rind TEXT);
INSERT INTO cheese VALUES (1, 'Brie', 'Bloomy'), (2, 'Edam', 'Wax'), (3, 'Feta', 'None');
CREATE TABLE sale (sale_id INT PRIMARY KEY, stall_id INT REFERENCES stall (stall_id),
    cheese_id INT REFERENCES cheese (cheese_id), quantity INT, total_cost INT, sale_date DATE);
INSERT INTO sale VALUES (1, 1, 1, 4, 8, '2021-06-01'), (2, 1, 1, 5, 10, '2021-07-01')
"""


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("How many stalls have a country?", [(2,)]),  # NO is a country.
        ("How many cheeses have a rind other than Wax?", [(1,)]),
        ("How many stalls per month?", [("2020-01", 2), ("2020-03", 1)]),  # By their own date, and not a sale's.
        ("How many cheeses did we sell?", None),  # One kind, or nine pieces?
        ("Show the stall name and the total cost", None),  # Each sale's, or their sum?
    ],
)
def test_at_a_market(question, rows):
    assert sure_answer(MARKET, question) == rows


DEPOT = """
CREATE TABLE truck (truck_id INT PRIMARY KEY, truck_nm TEXT, plate TEXT, fuel_typ TEXT, cab_height_cm INT);
INSERT INTO truck VALUES (1, 'Ox', 'K 11', 'Diesel', 250), (2, 'Mule', 'K 12', 'Petrol', 310),
    (3, 'Yak', 'K 13', 'Diesel', 280);
CREATE TABLE haul (haul_id INT PRIMARY KEY, truck_id INT REFERENCES truck (truck_id), status TEXT, fee INT);
INSERT INTO haul VALUES (41, 1, 'Completed', 10), (42, 1, 'Booked', 30), (43, 2, 'Cancelled', 20)
"""


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("I need the trucks with fuel type Petrol", [("Mule",)]),
        ("Which trucks are without a single haul?", [("Yak",)]),
        ("Show the haul number and fee of the cancelled hauls", [(43, 20)]),
        ("Show the haul number of the cancelled hauls", None),  # Their keys, or how many?
        ("Show the plate of each petrol", [("Mule", "K 12")]),
        ("What is the average height of the trucks?", [(280,)]),
        ("Which truck has the most fees from booked hauls?", None),  # In all, or on one haul?
        ("Which truck has the most fees on hauls?", None),
        ("Show the number plates of the trucks", None),  # No count of plates.
        ("Which hauls are yet to be completed?", None),
        ("Which hauls need to be cancelled?", None),
        ("Which hauls are about to be cancelled?", None),
        ("Which trucks need a haul?", None),
        ("For each truck that has completed hauls, show the total fee", None),  # Of those hauls, or of all?
    ],
)
def test_at_a_depot(question, rows):
    assert sure_answer(DEPOT, question) == rows
