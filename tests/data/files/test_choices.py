"""Settling and correcting how a file is read."""

import json
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from iquery import IQueryAgent
from iquery.data.files import AmbiguousFile
from iquery.errors import SetupError, UsageError
from support.files import load, load_text

DAYS = "day,n\n03/04/2024,1\n"
MONTH = "SELECT month(day) FROM data"


def chosen(content, toml):
    Path("data.csv.iquery.toml").write_text(toml, encoding="utf-8")
    return load_text(content)


CHOICES = [
    ("a,b\nc,d\ne,f\n", "header_row = 2", {"c": "e", "d": "f"}),
    ("a,b\nc,d\ne,f\n", "header_row = [1, 2]", {"a c": "e", "b d": "f"}),
    ("a,b\n", "header_row = 0", {"column_1": "a", "column_2": "b"}),
    ("x,y,z\n9,a,b,8\n9,1,2,8\n9,3,4\n", 'range = "B2:C3"', {"a": 1, "b": 2}),
    ("a,b\n1,2,3\n4,5\n", "skip_rows = [2]", {"a": 4, "b": 5}),
    ("k,n\na,1\nb,2\nTotal,3\n", "keep_rows = [4]", {"k": "Total", "n": 3}),
    ("k,n\na,1\nb,2\nTotal,3\n", "find_totals = false", {"k": "Total", "n": 3}),
    ("a,b;c\n1,2;3\n", 'separator = ","', {"a": 1, "b;c": "2;3"}),
    ("a\nŁódź\n".encode("cp1250"), 'encoding = "cp1250"', {"a": "Łódź"}),
    ("a,b\n5,007\n", 'columns.a.type = "text"\ncolumns.b.type = "number"', {"a": "5", "b": 7}),
    ("a\n45296\n", 'columns.a.type = "date"', {"a": date(2024, 1, 5)}),
    ("b\n25-03-99\n", 'columns.b.type = "date"', {"b": date(1999, 3, 25)}),
    ("a,b\n<5,1\n7,1\n", 'columns.a.missing = ["<5"]', {"a": 7, "b": 1}),
    ("a;b\n1.250;1.250\n", 'decimal = "."\ncolumns.b.decimal = ","', {"a": 1.25, "b": 1250}),
    ("a,b\nx,1\n,2\n", "columns.a.fill_down = true", {"a": "x", "b": 2}),
]


@pytest.mark.parametrize(("content", "toml", "last_row"), CHOICES, ids=[case[1] for case in CHOICES])
def test_a_choice_beside_the_file_overrules_the_guess(content, toml, last_row):
    loaded = chosen(content, toml)
    assert dict(zip(loaded.types(), loaded.rows()[-1], strict=True)) == last_row


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("header_row =", "cannot be read as TOML"),
        ("heder_row = 1", "heder_row for data.csv is not valid: there is no such choice"),
        ("header_row = 9", "names an empty row"),
        ('columns.c.type = "text"', 'the column "c", but it has "a", "b"'),
        ("sheets.s.header_row = 1", 'the sheet "s", but it has none'),
        ('columns.b.type = "number"', 'line 2, column "b": "x" is no number'),
    ],
)
def test_a_choice_that_does_not_fit_is_refused_with_its_cause(toml, message):
    with pytest.raises(SetupError, match=message):
        chosen("a,b\n1,x\n", toml)


def test_a_question_carries_both_readings_of_a_real_value_in_both_languages():
    Path("data.csv").write_text("day,n\n01/01/2024,1\n03/04/2024,1\n")
    with IQueryAgent(db="data.csv") as agent:
        with pytest.raises(AmbiguousFile) as raised:
            agent.ask("How many rows?")
        question = json.loads(json.dumps(raised.value.question.to_dict()))
        assert (question["column"], question["line"], question["value"]) == ("day", 3, "03/04/2024")
        assert [reading["value"] for reading in question["readings"]] == ["2024-04-03", "2024-03-04"]
        assert question["readings"][1]["label"] == {"en": "4 March 2024 (month first)", "zh": "2024年3月4日（月在前）"}
        agent.choose(question["file"], **question["readings"][1]["choices"])
        assert agent.sql("SELECT max(day) FROM data").rows == [["2024-03-04"]]


def test_dates_that_a_spreadsheet_half_converted_are_asked_about():
    book = openpyxl.Workbook()
    for cell in ("day", date(2024, 5, 1), date(2024, 6, 1), "13/01/2024"):
        book.active.append([cell])
    book.save("days.xlsx")
    with pytest.raises(AmbiguousFile, match="swap_day_and_month") as raised:
        load("days.xlsx")
    loaded = load("days.xlsx", file_choices={"days.xlsx": raised.value.question.readings[0].choices})
    assert loaded.rows() == [(date(2024, 1, 5),), (date(2024, 1, 6),), (date(2024, 1, 13),)]


def test_a_range_of_one_sheet():
    book = openpyxl.Workbook()
    book.active["C2"], book.active["C3"], book.active["D2"], book.active["D3"] = "a", 1, "b", 2
    book.save("book.xlsx")
    assert load("book.xlsx", file_choices={"book.xlsx": {"sheets": {"Sheet": {"range": "D:D"}}}}).rows() == [(2,)]


@pytest.mark.parametrize("way", ["option", "choice", "file"])
def test_a_thread_keeps_its_reading_against_a_later_default(way, monkeypatch):
    Path("data.csv").write_text(DAYS)
    beside = Path("data.csv.iquery.toml")
    beside.write_text('date_order = "dmy"' if way == "file" else "")
    with IQueryAgent(db="data.csv", date_order="dmy" if way == "option" else None) as agent:
        if way == "choice":
            agent.choose("data.csv", date_order="dmy")
        agent.ask("How many rows?", "t1")
    beside.unlink()
    monkeypatch.setenv("IQUERY_DATE_ORDER", "mdy")
    with IQueryAgent(db="data.csv") as agent:
        assert agent.sql(MONTH).rows == [[3]]
        agent.ask("How many rows?", "t1")
        assert agent.sql(MONTH).rows == [[4]]


def test_a_rerun_on_a_later_export_keeps_the_choices_that_count_no_rows():
    Path("data.csv").write_text(DAYS + "05/04/2024,2\n")
    Path("later.csv").write_text("Title\n" + DAYS + "05/04/2024,2\n")
    with IQueryAgent(db="data.csv") as agent:
        agent.choose("data.csv", date_order="dmy", skip_rows=[3])
        assert agent.ask("How many rows?", "t1").steps[0].rows == [[1]]
        assert agent.rerun("t1", db="later.csv").turns[0].steps[0].rows == [[2]]


def test_a_choice_can_be_taken_back_and_a_bad_one_changes_nothing():
    Path("data.csv").write_text(DAYS)
    with IQueryAgent(db="data.csv", date_order="dmy") as agent:
        agent.choose("data.csv", date_order="mdy")
        with pytest.raises(SetupError, match="no such choice"):
            agent.choose("data.csv", colour="red")
        with pytest.raises(UsageError, match=r"None of the data files \(data.csv\)"):
            agent.choose("other.csv", header_row=1)
        assert agent.sql(MONTH).rows == [[3]]
        agent.choose("data.csv", date_order=None)
        assert agent.sql(MONTH).rows == [[4]]
