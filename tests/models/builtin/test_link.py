"""The first stage alone: words to their meanings."""

import datetime as dt
import re
import string
import subprocess
import sys
from pathlib import Path

import pytest

from iquery.models import builtin
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import language_file
from iquery.models.builtin.link import link
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Ranking, Things
from iquery.models.builtin.query import Unreadable, fields_in
from support.catalogs import numbered, opened, sqlite_file


def linked(domain, text):
    """The surest way through the words, each as long as it can be."""
    chart, words = link(Sentence(text, domain)), []
    while not words or words[-1].kind != "end":
        words.append(min(chart[words[-1].end if words else 0], key=lambda word: (word.doubt, -word.end)))
    return words[:-1]


def meanings(domain, text):
    def plain(value):
        value = value.key if isinstance(value, Ranking) else value
        return value.table if isinstance(value, Things) else next((f.column for f in fields_in(value)), value)

    return [(word.kind, plain(word.value)) for word in linked(domain, text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("please help me check the books", [("show", "show"), ("table", "book")]),
        ("surname", [("column", "last_name")]),
        ("date of the loans", [("column", "loan_date"), ("of", "of"), ("table", "loan")]),
        ("names of authors", [("column", "name"), ("of", "of"), ("table", "author")]),
        ("doorstops", [("term", "pages")]),
        ("French women", [("value", "country"), ("value", "sex")]),
        ("oldest", [("best", "age")]),
        ("Tides loaned", [("name", "title"), ("deed", "loan")]),
    ],
)
def test_english_words_find_their_place(domain, text, expected):
    assert meanings(domain, text) == expected


def test_chinese_words_come_from_the_dictionary(domain):
    assert meanings(domain, "请帮我查看一下诗歌图书的平均页数") == [
        ("value", "genre"),
        ("table", "book"),
        ("of", "of"),
        ("aggregate", "avg"),
        ("column", "pages"),
    ]


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("Rent (EUR)", "rent"),
        ("rent_per_week", "rent"),
        ("depth_m", "depth"),
        ("seats_sold", "seats"),
        ("FName", "first name"),
        ("moor_size", "size"),
    ],
)
def test_a_name_is_found_without_what_only_says_how_it_is_given(column, text):
    path = sqlite_file(f'CREATE TABLE mooring (id INT, "{column}" INT); INSERT INTO mooring VALUES (1, 5), (2, 7)')
    assert meanings(Domain.of(opened(path).primary), text) == [("column", column)]


@pytest.mark.parametrize(
    ("text", "stored"), [("CRIME", "Crime"), ("cy o'dell", "Cy O'Dell"), ("'100% salt'", "100% Salt")]
)
def test_a_value_is_found_as_it_is_stored(domain, text, stored):
    assert linked(domain, text)[0].value.values == (stored,)


@pytest.mark.parametrize(("text", "number"), [("1,200", 1200), ("2.5k", 2500), ("3万", 30_000), ("-4", -4), ("two", 2)])
def test_numbers(domain, text, number):
    assert [word.value for word in linked(domain, text)] == [number]


@pytest.mark.parametrize("text", ["February 2020", "2020-02", "2020年2月"])
def test_a_month_runs_to_the_first_of_the_next(domain, text):
    assert linked(domain, text)[0].value == (dt.date(2020, 2, 1), dt.date(2020, 3, 1))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("How many readers live in Narnia?", "Narnia"),
        ("overdue loans", "overdue"),
        ("Who is the manager of Eve Lake?", "manager"),
        ("How many visits did Eve have?", "visits"),
        ("有多少逾期的借阅", "逾期"),
        ("只有诗歌的作者", "只有"),
    ],
)
def test_the_word_that_has_no_place_is_named(domain, text, word):
    with pytest.raises(Unreadable) as raised:
        linked(domain, text)
    assert (raised.value.reason, raised.value.words) == ("word", word)


def test_a_capital_letter_is_a_value_and_no_article():
    path = sqlite_file("CREATE TABLE pupil (mark TEXT); INSERT INTO pupil VALUES ('A'), ('B'), ('A')")
    domain = Domain.of(opened(path).primary)
    assert meanings(domain, "pupils with A") == [("table", "pupil"), ("have", "with"), ("value", "mark")]


def test_a_code_is_found_among_more_values_than_the_catalog_keeps():
    path = sqlite_file("CREATE TABLE parcel (code TEXT);" + numbered("parcel", "'PX-' || (10000 + i)", 9000))
    domain = Domain.of(opened(path).primary)
    for code in ("PX-10001", "PX-14500", "PX-19000"):
        assert linked(domain, code.lower())[0].value.values == (code,)


def test_fillers_that_split_two_ways_do_not_multiply(domain):
    assert len(link(Sentence("查看" * 50 + "图书", domain))[0]) < 5


def test_a_very_long_question_is_refused(domain):
    with pytest.raises(Unreadable, match="long"):
        linked(domain, "books " * 100_000)


def test_the_chinese_splitter_is_loaded_only_for_chinese(on_sqlite):
    script = (
        "import sys; from iquery.data.dataset import open_dataset\n"
        "from iquery.models.builtin import example_questions\n"
        "data = open_dataset(sys.argv[1], [sys.argv[2]])\n"
        "for language in ('en', 'zh'): print(len(example_questions(data, language)), 'rjieba' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script, *on_sqlite[:2]], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == ["5", "False", "5", "True"]


def test_both_languages_have_the_same_phrases_with_the_same_parts():
    def shapes(language):
        return {
            (section, name): {part for _, part, _, _ in string.Formatter().parse(text) if part}
            for section, phrases in language_file(language, "phrases").items()
            for name, text in phrases.items()
        }

    assert shapes("en") == shapes("zh")


def test_the_analyst_holds_no_word_of_the_demo_data():
    files = [path for path in Path(builtin.__file__).parent.rglob("*") if path.suffix in (".py", ".toml")]
    particular = re.compile("churn|tenure|senior|contract|charges|fiber|流失|月费|合同|企鹅", re.IGNORECASE)
    assert len(files) > 20
    assert [path.name for path in files if particular.search(path.read_text(encoding="utf-8"))] == []
