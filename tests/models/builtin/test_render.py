"""The third stage alone, and then all three, on each engine."""

import pytest

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import Compare, Measure, Query, Unreadable
from iquery.models.builtin.render import render
from support import engines
from support.catalogs import opened
from support.library import readings, rows_of

# A list is in order, and a set is not. A ranking's last column is the number that tie.
ANSWERS = {
    "How many books are there?": [(5,)],
    "How many different genres are there?": [(3,)],
    "What are the minimum, maximum and average price?": [(6, 20, 12)],
    "What is the total number of pages of crime books?": [(900,)],
    "in print rate by genre": [("Poetry", 100), ("Crime", 66.67), ("Travel", 0)],
    "What percentage of crime books are in print?": [(66.67,)],
    "What percentage of readers have no loans?": [(25,)],
    "percentage of books by genre": {("Crime", 60), ("Poetry", 20), ("Travel", 20)},
    "List the title and pages of books with pages between 100 and 200": {("Tides", 100), ("100% Salt", 200)},
    "How many books are poetry or travel?": [(2,)],
    "How many books are in print or have a price under $10?": [(4,)],
    "How many crime books are not in print?": [(1,)],
    "How many books are not in print or have a price under $10?": [(3,)],
    "How many books are not crime and in print?": [(1,)],
    "books that are poetry or in print and have pages above 150": {("100% Salt",), ("Fog",)},
    "Which genres have no books with pages above 150?": {("Poetry",), ("Travel",)},
    "Which genres are not in print?": [("Travel",)],
    "Which genres have books with pages above 350 and books with price below 15?": [("Crime",)],
    "books with pages above the average pages of crime books": [("Fog",)],
    "books with pages above the average of crime books": [("Fog",)],
    "Which books have more pages than Embers?": [("Fog",)],
    "How many loans does the oldest man have?": [(0,)],
    "Which genre has the highest share of books?": [("Crime", 60, 1)],
    "genres and the number of books in reverse alphabetical order": [("Travel", 1), ("Poetry", 1), ("Crime", 3)],
    "books whose title starts with 'TID'": [("Tides",)],
    "What percentage of women are older than 40?": [(50,)],
    "What percentage of doorstops are in print?": [(50,)],
    "Compare the age of men and women": [("F", 50), ("M", 30)],
    "What is the maximum age across all readers?": [(70,)],
    "What proportion of books with loans are in print?": [(66.67,)],
    "年龄大于35岁的读者有多少": [(2,)],
    "How many doorstops are there?": [(2,)],
    "books whose title contains '%'": [("100% Salt",)],
    "books with a price above the average": {("Embers",), ("100% Salt",)},
    "What is the country of Cy O'Dell?": [("France",)],
    "How many readers have no email?": [(2,)],
    "How many men are older than 30?": [(1,)],
    "How many loans in January 2020?": [(2,)],
    "How many loans after 2020?": [(3,)],
    "How many loans from 2020 to 2021?": [(5,)],
    "sum of fines by year": [("2020", 6), ("2021", 1), ("2022", 3)],
    "number of loans per month in 2020": [("2020-01", 2), ("2020-02", 1)],
    "Which genres have more than one book?": [("Crime", 3)],
    "How many countries have at least two authors?": [(1,)],
    "List the last names of readers from oldest to youngest": [("Hill", 70), ("Wood", 40), ("Lake", 30), ("Lake", 20)],
    "top 2 books by price": [("Embers", "20"), ("100% Salt", "12.5")],
    "Which book has the lowest number of pages?": [("Tides", 100, 1)],
    "Which genre is least common?": [("Poetry", 1, 2)],
    "What is the second highest age?": [(40,)],
    "Show the 2nd row of author": [(2, "Bo Reed", "Japan")],
    "Which author has the most books?": [("Ada Quill", 3, 1)],
    "How many loans does the oldest reader have?": [(1,)],
    "How many readers have loans?": [(3,)],
    "Which readers have no loans?": [("Hal", "Wood")],
    "What is the total number of pages of books with loans?": [(600,)],
    "average age of readers who have more than 2 loans": [(30,)],
    "number of different readers for each genre": {("Poetry", 2), ("Crime", 2)},
    "Which authors have both poetry and crime books?": [("Ada Quill",)],
    "average age of men and women": [("F", 50), ("M", 30)],
    "List the in print and title of poetry books": [("Yes", "Tides")],
    "What is the rate of crime?": [(60,)],
    "How many readers have an age above 20 and below 70?": [(2,)],
    "体裁有几种": [(3,)],
    "页数和价格的平均值": [(250, 12)],
    "页数第二多的图书": [("Embers", 300, 1)],
    "请帮我查看一下有多少图书": [(5,)],
    "各体裁的平均价格是多少？": [("Crime", 16.25), ("Poetry", 9.5), ("Travel", 6)],
    "页数在200以上的犯罪图书有多少": [(3,)],
    "价格最高的图书是什么": [("Embers", "20", 1)],
    "哪个作者的图书最多？": [("Ada Quill", 3, 1)],
    "没有借阅的读者有多少人": [(1,)],
    "犯罪图书中大部头的占比": [(66.67,)],
    "2020年每个月的罚款总和": [("2020-01", 2), ("2020-02", 4)],
    "图书数量超过1的体裁有哪些": [("Crime", 3)],
}


@pytest.mark.parametrize(("question", "expected"), ANSWERS.items())
def test_answers(on_each_engine, question, expected):
    dataset = on_each_engine[2]
    (reading,) = readings(dataset, question)
    rows = rows_of(dataset, reading.request.query)
    assert reading.is_sure
    assert (len(rows), type(expected)(rows)) == (len(expected), expected)


def test_a_median_is_computed_or_declined(on_each_engine):
    dataset = on_each_engine[2]
    query = Query("reader", (Measure("median", Domain.of(dataset.primary).field("reader", "age")),))
    if dataset.primary.source.dialect in ("duckdb", "postgres"):
        assert rows_of(dataset, query) == [(35,)]
    else:
        with pytest.raises(Unreadable, match="median"):
            rows_of(dataset, query)


def test_the_sql_is_what_a_person_would_write(domain):
    crime = Compare(domain.field("book", "genre"), "in", ("Crime",))
    query = Query("book", (Measure("avg", domain.field("book", "pages")),), conditions=(crime,))
    assert render(query, domain) == "SELECT AVG(pages) AS avg_pages FROM book WHERE genre = 'Crime'"


@pytest.mark.parametrize("dialect", engines.LOCAL)
def test_awkward_names_and_values_stay_text(dialect, tmp_path):
    with engines.scratch(dialect, tmp_path) as database:
        table, group, size = map(database.quoted, ("Order", "group", "Net Size"))
        backslash = "\\\\" if dialect == "mysql" else "\\"
        sizes = ", ".join(f"('x', '{number}')" for number in range(1, 40))
        database.run(
            f"CREATE TABLE {table} ({group} VARCHAR(30), {size} VARCHAR(9))",
            f"INSERT INTO {table} VALUES ('a''; --{backslash}', '50'), ('x', 'n/a'), {sizes}",
        )
        dataset = opened(database.url)
        domain = Domain.of(dataset.primary)
        average = (Measure("avg", domain.field("Order", "Net Size")),)
        for value, expected in (("a'; --\\", 50), ("x", 20)):
            condition = Compare(domain.field("Order", "group"), "in", (value,))
            assert rows_of(dataset, Query("Order", average, conditions=(condition,))) == [(expected,)]
        dataset.close()


@pytest.mark.parametrize(
    ("dialect", "kind"), [("mysql", "FLOAT"), ("mysql", "FLOAT(7, 2)"), ("postgres", "REAL"), ("duckdb", "FLOAT")]
)
def test_a_number_in_single_precision_equals_what_it_shows(dialect, kind, tmp_path):
    with engines.scratch(dialect, tmp_path) as database:
        database.run(f"CREATE TABLE bill (fee {kind})", "INSERT INTO bill VALUES (70.35), (29.85), (80)")
        dataset = opened(database.url)
        for test, count in (("of 70.35", 1), ("above 29.85", 2), ("between 29.85 and 70.35", 2)):
            (reading,) = readings(dataset, f"How many bills have a fee {test}?")
            assert rows_of(dataset, reading.request.query) == [(count,)]
        dataset.close()
