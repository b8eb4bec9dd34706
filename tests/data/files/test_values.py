"""Numbers, dates, codes and missing values."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iquery.data.files.types.numbers import parse_number
from iquery.errors import SetupError
from support.files import load_text


def column(cells, name="v", separator=";", **options):
    lines = [f"id{separator}{name}"] + [f'{n}{separator}"{cell}"' for n, cell in enumerate(cells, 1)]
    loaded = load_text("\n".join(lines), **options)
    return [value for _, value, *_ in loaded.rows()], loaded.said


def money(*texts):
    return [Decimal(text) for text in texts]


DAYS = [date(2024, 1, 5), date(2024, 3, 25)]
READ = [
    (["1", " ", "-3", "+4"], [1, None, -3, 4]),
    (["0.10", "0.2", ".5"], money("0.1", "0.2", "0.5")),
    (["1,234.50", "7"], money("1234.5", "7")),
    (["1.234,50", "1.234"], money("1234.5", "1234")),
    (["1 234,5", "1\u202f234\xa0567"], money("1234.5", "1234567")),
    (["1'234.50", "1’000"], money("1234.5", "1000")),
    (["12,34,567.80", "1,000"], money("1234567.8", "1000")),
    (["0,125", "1,250"], money("0.125", "1.25")),
    (["(1,200.00)", "5.00-", "−2.00", "3"], money("-1200", "-5", "-2", "3")),
    (["$1,200", "-$5", "$(7)", " $ -   ", "9"], [1200, -5, -7, 0, 9]),
    (["1.200,50 €", "-3 €"], money("1200.5", "-3")),
    (["Fr. 12.50", "Fr. 3"], money("12.5", "3")),
    (["EUR 5", "EUR -6"], [5, -6]),
    (["12.5%", "-3 %"], money("12.5", "-3")),
    (["１２３", "４．５"], money("123", "4.5")),
    (["1,5E-03", "2"], [0.0015, 2.0]),
    (["1.5", "inf", "-Infinity"], [1.5, float("inf"), float("-inf")]),
    (["0.30000000000000004", "1"], [0.30000000000000004, 1.0]),
    (["9007199254740993", "9223372036854775807"], [9007199254740993, 9223372036854775807]),
    (["12345678901234567.89", "1"], money("12345678901234567.89", "1")),
    (["1", "NA", "N/A", "-", "#N/A", "null", "2"], [1, None, None, None, None, None, 2]),
    (["TRUE", "false", "NA"], [True, False, None]),
    (['=""007""', '=""012""'], ["007", "012"]),
    (["2024-01-05", "2024-03-25", "0000-00-00"], [*DAYS, None]),
    (["05/01/2024", "25/03/2024"], DAYS),
    (["1/5/24", "3/25/24"], DAYS),
    (["2024/1/5", "2024.03.25"], DAYS),
    (["2024年1月5日", "2024年03月25日"], DAYS),
    (["5-Jan-24", "25MAR2024"], DAYS),
    (["Friday, January 5th, 2024", "Mar. 25 2024"], DAYS),
    (["5 janvier 2024", "25. März 2024"], DAYS),
    (["05.01.2024", "06.01.2024"], [date(2024, 1, 5), date(2024, 1, 6)]),
    (["01/01/2024", "02/02/2024"], [date(2024, 1, 1), date(2024, 2, 2)]),
    (["99/01/05", "99/03/25"], [date(1999, 1, 5), date(1999, 3, 25)]),
    (["2024-01-05T10:30:00.25", "2024-01-06"], [datetime(2024, 1, 5, 10, 30, 0, 250_000), datetime(2024, 1, 6)]),
    (["1/15/2024 12:05 AM", "1/15/2024 1:05:09 pm"], [datetime(2024, 1, 15, 0, 5), datetime(2024, 1, 15, 13, 5, 9)]),
    (["2024/1/5 下午3:00", "2024/1/6"], [datetime(2024, 1, 5, 15), datetime(2024, 1, 6)]),
    (["2024-01-05T23:30-05:30", "2024-01-05 01:00:00Z"], [datetime(2024, 1, 5, 23, 30), datetime(2024, 1, 5, 1)]),
    (["7:30:00", "104:00:00", "-0:00:01.5"], [timedelta(hours=7.5), timedelta(hours=104), timedelta(seconds=-1.5)]),
    (["4.5", "4.50", "3.05"], money("4.5", "4.5", "3.05")),
    (["0.12345678901234567", "0.12345678901234568"], money("0.12345678901234567", "0.12345678901234568")),
    (["09:30:00", "1:15 PM"], [time(9, 30), time(13, 15)]),
]


@pytest.mark.parametrize(("cells", "values"), READ, ids=[cells[0] for cells, _ in READ])
def test_values_are_read(cells, values):
    found, _ = column(cells)
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


# The cells, and the reason that a note must give.
KEPT = [
    (["Yes", "No"], ""),
    (["02134", "10001"], ""),
    (["+4915112345678", "+12025550123"], ""),
    (["NA", "DE", "None", "-"], ""),
    (["2010-11", "2011-12"], ""),
    (["1.2.10", "1.3.11"], ""),
    (["40-47-84", "20-00-00"], ""),
    (["3:45", "4:10"], ""),
    (["2.9", "2.10", "3"], ""),
    (["10.100.200.250", "172.116.254.100"], ""),
    (["12E3", "45E1"], ""),
    (["01.02.03", "04.05.06"], "may be codes"),
    (["4010-01-02", "4020-01-03"], "is no date"),
    (["555 123 4567", "555 987 6543"], ""),
    (["12345678901234567890", "1"], "more digits than a number holds"),
    (["1", "2", "<5"], '"<5" in line 4 is no number'),
    (["$5", "€6"], "is not in $"),
    (["5%", "0.06"], "is not in %"),
    (["1,5", "2.5"], "another decimal mark"),
    (["1e999", "1"], "too large"),
    (["2024-02-28", "2024-02-30"], '"2024-02-30" in line 3 is no date'),
    (["13/01/2024", "01/13/2024"], "another order"),
    (["2024-01-05 10:00Z", "2024-01-05 11:00"], "no time zone"),
    (["2024-01-05 10:00", "2024-01-05 31:00"], "no valid time"),
]


@pytest.mark.parametrize(("cells", "reason"), KEPT, ids=[cells[0] for cells, _ in KEPT])
def test_what_a_type_would_damage_stays_text(cells, reason):
    found, said = column(cells)
    assert found == cells
    assert reason in said if reason else not said


def test_an_ambiguous_date_names_the_line_the_value_and_the_option():
    cells = ["01/01/2024", "03/04/2024"]
    with pytest.raises(SetupError, match=r'data.csv, line 3, column "v".*"03/04/2024".*--date-order dmy or .* mdy'):
        column(cells)
    assert column(cells, date_order="dmy")[0][1] == date(2024, 4, 3)
    assert column(cells, date_order="mdy")[0][1] == date(2024, 3, 4)


def test_two_digit_years_may_come_first():
    cells = ["24-01-05", "24-01-20"]
    with pytest.raises(SetupError, match="--date-order ymd"):
        column(cells, name="day")
    assert column(cells, name="day", date_order="ymd")[0] == [date(2024, 1, 5), date(2024, 1, 20)]


def test_an_ambiguous_number_names_the_line_the_value_and_the_option():
    with pytest.raises(SetupError, match=r'line 3, column "v": "1.234".*--decimal'):
        column(["7", "1.234"])
    assert column(["7", "1.234"], decimal=",")[0] == [7, 1234]
    assert column(["7", "1.234"], decimal=".")[0] == money("7", "1.234")
    assert column(["7", "1.234"], separator=",") == (money("7", "1.234"), "")


def test_other_columns_settle_what_is_ambiguous():
    loaded = load_text("a;b;from;to\n1.234;0,5;03/04/2024;04/25/2024\n")
    assert loaded.rows() == [(1234, 0.5, date(2024, 3, 4), date(2024, 4, 25))]
    assert "as other dates in the file are" in loaded.said
    assert "a point groups thousands" in loaded.said


def test_an_option_never_overrules_the_values():
    assert column(["01/25/2024"], date_order="dmy")[0] == [date(2024, 1, 25)]
    assert column(["1.5"], decimal=",")[0] == [1.5]


def test_no_one_was_born_in_the_future():
    assert column(["25/03/48"], name="date_of_birth")[0] == [date(1948, 3, 25)]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("OrderDate", ["45296", "45376"], DAYS),
        ("日期", ["20240105", "20240325"], DAYS),
        ("sales to date", ["45296", "45376"], [45296, 45376]),
        ("date_key", ["20240105"], [20240105]),
        ("updates", ["45296"], [45296]),
    ],
)
def test_numbers_are_dates_only_where_the_name_says_so(name, cells, values):
    assert column(cells, name=name)[0] == values


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("ZipCode", ["10001", "94105"], ["10001", "94105"]),
        ("phone", ["612 345 678"], ["612 345 678"]),
        ("phone calls", ["1200"], [1200]),
        ("app_version", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("part no.", ["12E3", "500-"], ["12E3", "500-"]),
        ("customer_id", ["7", "8"], [7, 8]),
    ],
)
def test_a_name_can_show_that_digits_are_a_code(name, cells, values):
    assert column(cells, name=name)[0] == values


def test_na_is_a_country_beside_missing_numbers():
    loaded = load_text("iso,sex,n\nNA,male,NA\nDE,NA,2\nFR,#N/A,3\n")
    assert loaded.rows() == [("NA", "male", None), ("DE", None, 2), ("FR", None, 3)]


def test_units_are_stored_with_the_column():
    loaded = load_text("rate,price\n5%,£3\n")
    comments = loaded.query("SELECT comment FROM duckdb_columns() WHERE table_name = 'data' ORDER BY column_index")
    assert comments == [("In per cent: 12.5 means 12.5%.",), ("In £.",)]


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_grouped_number_has_exactly_its_own_decimal_mark(value, marks):
    number = parse_number(f"{value:,.2f}".translate(str.maketrans(",.", marks)))
    assert list(number.readings) == [marks[1]]


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("k;n\na;1.200\nb;950\nTotal;2.150\n", [1200, 950]),
        ("k,n\na,1.200\nb,950.000\n", [Decimal("1.2"), 950]),
        ("k,n\na,2024.1\nb,2024.10\n", ["2024.1", "2024.10"]),
        ("k,n\na,2024.1\nb,2024.25\n", [Decimal("2024.1"), Decimal("2024.25")]),
        ("k,n\na,5\nb,[x]\n", [5, None]),
        ("k,month\na,1/1/2024\nb,2/1/2024\n", [date(2024, 1, 1), date(2024, 2, 1)]),
        ("k,d\na,Tue 02/01/2024\nb,Wed 03/01/2024\n", [date(2024, 1, 2), date(2024, 1, 3)]),
        ("k,posted_on\na,45296\nb,45297\n", [date(2024, 1, 5), date(2024, 1, 6)]),
        ("k,birth_date\na,9000\nb,45297\n", [date(1924, 8, 21), date(2024, 1, 6)]),
        ("k,due\na,45296\nb,45297\n", [45296, 45297]),
    ],
)
def test_a_column_is_read_by_its_own_evidence(content, values):
    assert [value for _, value in load_text(content).rows()] == values


def test_points_that_look_like_thousands_in_a_comma_separated_file_are_not_guessed():
    with pytest.raises(SetupError, match=r'"1\.200 €" could be 1.2 .* or 1200'):
        load_text("city,amount\nA,1.200 €\nB,950 €\n")
