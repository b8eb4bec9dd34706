"""The second stage: linked words to a typed query. No SQL is written here."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.models.builtin.compose.assembly import query_of as assembled
from iquery.models.builtin.compose.context import Parsing
from iquery.models.builtin.compose.parser import Parser
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Phrase, Things
from iquery.models.builtin.query import Compare, Measure, Not, Query, Related, Unreadable
from support.catalogs import opened, sqlite_file
from support.library import readings, rows_of


def query_of(dataset, question, last=None):
    (reading,) = readings(dataset, question, last)
    return reading.request.query


def test_words_in_either_languages_order_give_one_query(domain):
    count, books, pages = ("count", "how"), ("table", Things("book", noun="books")), domain.field("book", "pages")
    condition = [("column", pages), ("compare", ">"), ("number", 150)]
    expected = Query("book", (Measure("count"),), conditions=(Compare(pages, ">", (150,)),))
    for language, words in (("en", [count, books, *condition]), ("zh", [*condition, ("of", "of"), books, count])):
        chart = [[Phrase(*word, end)] for end, word in enumerate([*words, ("end", None)], 1)]
        context = Parsing(Sentence("", domain))
        surest = min(Parser(chart, language, context).questions(), key=lambda phrase: phrase.doubt)
        assert assembled(context, surest.value) == expected


def test_a_table_with_many_rows_for_each_filters_and_is_not_joined(dataset):
    query = query_of(dataset, "What is the average age of readers with loans?")
    assert (query.table, query.hops) == ("reader", ())
    assert [(type(condition), condition.table) for condition in query.conditions] == [(Related, "loan")]


def test_where_not_stands_decides_what_it_denies(dataset):
    (none_of_them,) = query_of(dataset, "authors who have no crime books").conditions
    (some_other,) = query_of(dataset, "authors who have books that are not crime").conditions
    assert isinstance(none_of_them, Not) and isinstance(none_of_them.condition.conditions[0], Compare)
    assert isinstance(some_other, Related) and isinstance(some_other.conditions[0], Not)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many books have genre 'Opera'?", "value"),
        ("What is the sum of pages by reader?", "double"),
        ("How many books were sold?", "structure"),
        ("books with pages above 2 hours", "unit"),
        ("How many authors and readers are there?", "structure"),
        ("How many readers are over 30?", "structure"),
        ("Who is the oldest reader for each sex?", "nested"),
        ("What is the average number of books per author?", "structure"),
        ("Who is the first reader?", "structure"),
        ("What is the country of the genre?", "structure"),
        ("readers with only poetry books", "structure"),
        ("Where do authors come from?", "structure"),
        ("How many books does the author with the most books have?", "nested"),
        ("books with pages above the average pages of crime and poetry books", "structure"),
        ("the bottom 2 oldest readers", "structure"),
        ("top 0 books by pages", "structure"),
        ("books with pages above " + "9" * 4400, "word"),
        ("", "structure"),
        ("How many?", "which_table"),
    ],
)
def test_what_cannot_be_read_with_certainty_is_declined(dataset, question, reason):
    with pytest.raises(Unreadable) as raised:
        readings(dataset, question)
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("pages by genre", 2),  # The average or the sum.
        ("Which genre has the highest price?", 3),  # Those, or one book's.
        ("Which author has the fewest books?", 2),  # One has none.
        ("authors with fewer than 2 books", 2),
        ("books with pages above 150 and price below 15 or pages below 120", 2),  # How far the "or" reaches.
        ("Which reader has the most books?", 2),  # One was borrowed twice.
    ],
)
def test_open_questions_have_several_readings(dataset, question, count):
    assert len({reading.request for reading in readings(dataset, question)}) == count


def test_two_keys_to_one_table_are_two_readings_unless_one_is_named():
    dataset = opened(
        sqlite_file(
            "CREATE TABLE town (id INT PRIMARY KEY, name TEXT); INSERT INTO town VALUES (1, 'Ayr'), (2, 'Bath');"
            "CREATE TABLE trip (start_id INT REFERENCES town (id), finish_id INT REFERENCES town (id));"
            "INSERT INTO trip VALUES (1, 2), (1, 2), (1, 1)"
        )
    )
    counts = {rows_of(dataset, reading.request.query)[0] for reading in readings(dataset, "How many trips in Bath?")}
    assert counts == {(0,), (2,)}
    assert rows_of(dataset, query_of(dataset, "How many trips with finish Bath?")) == [(2,)]


STAFF = """
CREATE TABLE clerk (id INT PRIMARY KEY, name TEXT, post TEXT, birth_date DATE, hire_date DATE);
INSERT INTO clerk VALUES (1, 'Al', 'Night Porter', '1980-01-01', '2001-05-05'),
    (2, 'Bea', 'Night Porter', '1990-01-01', '2009-05-05');
CREATE TABLE stay (clerk_id INT REFERENCES clerk (id), room TEXT, total INT);
INSERT INTO stay VALUES (1, 'East', 5), (1, 'East', 7)
"""


def test_a_date_belongs_to_the_column_before_it():
    (condition,) = query_of(opened(sqlite_file(STAFF)), "Which clerks were hired after 2002?").conditions
    assert (condition.left.column, condition.op, condition.values) == ("hire_date", ">=", ("2003-01-01",))


def test_part_of_a_value_is_read_only_in_data_about_one_thing():
    clerks_alone = opened(sqlite_file(STAFF.partition("CREATE TABLE stay")[0]))
    assert query_of(clerks_alone, "How many night clerks?").conditions[0].values == ("Night Porter",)
    for question in ("How many night clerks?", "total nights by room"):
        with pytest.raises(Unreadable):
            readings(opened(sqlite_file(STAFF)), question)


@pytest.mark.parametrize(
    ("first", "follow_up", "in_full"),
    [
        ("How many women are there?", "and for men?", "How many men are there?"),
        ("average pages by genre", "by author", "average pages by author"),
        ("average pages of crime books", "what about price?", "average price of crime books"),
        ("How many crime books?", "How many of them are in print?", "How many crime books are in print?"),
        ("List the crime books", "What is their average price?", "average price of crime books"),
        ("How many crime books?", "What share of them are in print?", "What share of crime books are in print?"),
        ("Count the books by genre", "leave out poetry", "Count the books that are not poetry by genre"),
        ("诗歌图书的平均页数", "那游记呢？", "游记图书的平均页数"),
        ("诗歌图书有多少", "游记呢", "游记图书有多少"),
        ("What share of books are crime?", "and poetry?", "What share of books are poetry?"),
        ("页数大于100的图书有多少", "其中页数小于400的有多少", "页数大于100且页数小于400的图书有多少"),
        ("How many books have pages above 100?", "and pages above 200?", "How many books have pages above 200?"),
        ("average pages of crime books", "by genre", "average pages by genre"),
        ("average pages of crime books", "how many are there?", "How many crime books?"),
        ("distribution of pages", "what about price?", "distribution of price"),
        ("How many loans in 2020?", "what about after 2020?", "How many loans after 2020?"),
        ("How many loans after 2020?", "and before 2022?", "How many loans after 2020 and before 2022?"),
        ("top 2 books by pages", "top 3", "top 3 books by pages"),
        ("How many crime books?", "How many books?", "How many books?"),
    ],
)
def test_a_follow_up_means_the_changed_question(dataset, first, follow_up, in_full):
    assert query_of(dataset, follow_up, readings(dataset, first)[0]) == query_of(dataset, in_full)


def test_a_long_list_of_columns(dataset):
    columns = "reader id, first name, last name, sex, age, email, loan date and fine"
    assert len(query_of(dataset, f"Show the {columns} of loans").outputs) == 8


def test_exclusions_add_up(dataset):
    reading = None
    for question in ("Count the books by genre", "excluding poetry", "excluding travel"):
        (reading,) = readings(dataset, question, reading)
    assert rows_of(dataset, reading.request.query) == [("Crime", 3)]


@pytest.mark.parametrize(
    ("first", "follow_up"),
    [
        ("top 2 books by pages", "How many of them are in print?"),
        ("页数最多的2个图书", "其中在印的有哪些"),
        ("average pages of crime books", "what about all books?"),
        ("Which genre has the most books?", "what about country?"),
    ],
)
def test_a_follow_up_that_would_lose_the_last_question_is_not_answered(dataset, first, follow_up):
    (last,) = readings(dataset, first)
    with suppress(Unreadable):
        assert [reading for reading in readings(dataset, follow_up, last) if reading.is_sure] == []


VOCABULARY = """how many, average, highest, most, top, 2, 2020, above, not, and, or, by, each, with, of, who, sorted,
percentage, between, books, authors, readers, loans, pages, price, genre, age, name, in print, month, first, missing,
rate, chart, distribution, what about, them, 多少, 的, 各, 最多, 平均, 没有, 图书, 页数, 以上, 那, 呢, 其中, 比例"""
WORDS = st.sampled_from([word.strip() for word in VOCABULARY.split(",")])


LAST_QUESTIONS = st.sampled_from(["How many crime books?", "in print rate by genre", "top 2 books by pages"])


@given(st.lists(WORDS, max_size=4), st.lists(WORDS, max_size=4), LAST_QUESTIONS)
def test_no_jumble_of_words_drops_a_condition_or_gives_sql_that_fails(dataset, before, after, last):
    try:
        found = readings(dataset, " ".join([*before, "Japan", *after]), readings(dataset, last)[0])
    except Unreadable:
        return
    for reading in found:
        assert "'Japan'" in repr(reading.request.query)
        rows_of(dataset, reading.request.query)
