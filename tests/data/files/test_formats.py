"""Workbooks, JSON Lines and Parquet."""

import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from iquery.errors import SetupError
from support.files import load, load_text


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def load_book(book, name="book.xlsx"):
    book.save(name)
    return load(name)


def test_each_visible_sheet_with_cells_is_a_table():
    book = workbook(**{"Q1 sales": [["a"], [1]], "客户": [["b"], [2]], "blank": [], "secret": [["c"], [3]]})
    book["secret"].sheet_state = "hidden"
    loaded = load_book(book)
    assert loaded.tables == ["book_q1_sales", "book_客户"]
    assert loaded.notes == ['book.xlsx: skipped the hidden sheet "secret".']


def test_hidden_rows_are_read_with_a_note():
    book = workbook(s=[["a"], [1], [5]])
    book["s"].row_dimensions[2].hidden = book["s"].row_dimensions[9].hidden = True
    loaded = load_book(book)
    assert loaded.rows() == [(1,), (5,)] and "1 hidden row;" in loaded.said


def test_cells_keep_their_stored_types():
    values = [1.234, True, date(2024, 3, 4), datetime(2024, 3, 4, 5, 6), time(7, 8), "007"]
    loaded = load_book(workbook(s=[list("abcdefg"), [*values, 0.1 + 0.2]]))
    assert loaded.rows("book") == [(Decimal("1.234"), *values[1:], Decimal("0.3"))]
    assert loaded.notes == []


def test_a_format_of_zeros_makes_a_code():
    book = workbook(s=[[], [None, "zip"], [None, 2134], [None, 10001]])
    book["s"]["B3"].number_format = book["s"]["B4"].number_format = "00000"
    assert load_book(book).rows() == [("02134",), ("10001",)]


def test_merged_labels_are_repeated_and_merged_amounts_are_not():
    book = workbook(s=[["area", "cost", None], [None, "fixed", "extra"], ["N", 10, 1], [None, None, 2], ["S", 5, 3]])
    for cells in ("A1:A2", "B1:C1", "A3:A4", "B3:B4"):
        book["s"].merge_cells(cells)
    loaded = load_book(book)
    assert list(loaded.types()) == ["area", "fixed", "extra"]
    assert loaded.rows() == [("N", 10, 1), ("N", None, 2), ("S", 5, 3)]


def test_errors_and_uncalculated_formulas_are_reported():
    loaded = load_book(workbook(s=[["a", "b"], [1, "#DIV/0!"], [2, "=A3*2"], [3, 4]]))
    assert loaded.rows() == [(1, None), (2, None), (3, 4)]
    assert "1 formula with no computed result" in loaded.said
    assert "1 cell with an error" in loaded.said


def test_one_sheet_settles_the_dates_of_another():
    loaded = load_book(workbook(a=[["day"], ["03/04/2024"]], b=[["day"], ["25/04/2024"]]))
    assert loaded.rows("book_a") == [(date(2024, 4, 3),)]


def write_ods(rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile("open.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )


def test_opendocument():
    write_ods(
        '<table:table-row><table:table-cell office:value-type="string"><text:p>n</text:p></table:table-cell>'
        '</table:table-row><table:table-row><table:table-cell office:value-type="float" office:value="1.5"/>'
        "</table:table-row>"
    )
    assert load("open.ods").query("SELECT n FROM open") == [(1.5,)]


def test_the_content_decides_the_format():
    assert load_text("a\tb\n1\t2\n", "text.xls").rows() == [(1, 2)]
    assert load_book(workbook(s=[["a"], [1]]), "book.csv").rows() == [(1,)]


def test_a_stray_cell_far_away_is_refused_before_it_fills_the_memory():
    book = workbook(s=[["a"], [1]])
    book["s"]["XFD1048576"] = "x"
    with pytest.raises(SetupError, match="stray cells"):
        load_book(book)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.xlsx", b"", "is empty"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        ("a.parquet", b"PAR1 and no more", "can't be read as Parquet"),
        ("a.jsonl", b'{"a": 1}\n\n{"a": \n', "line 3: this is not valid JSON"),
        ("a.jsonl", b'{"a": 1}\n5\n', "line 2: this is not a record"),
        ("a.json", b"[]", "no records"),
    ],
)
def test_damaged_files(name, content, message):
    with pytest.raises(SetupError, match=message):
        load_text(content, name)


def test_json_lines():
    loaded = load_text(
        '{"id": 12345678901234567890123, "price": 1.234, "who": {"city": "Oslo"}, "tags": ["a"], "day": "2024-01-05"}\n'
        '{"id": 1, "price": null, "who": {"age": 5}, "tags": [], "late": true}\n',
        "events.jsonl",
    )
    assert loaded.query("SELECT id, price, who.city, who.age, tags, day, late FROM events") == [
        ("12345678901234567890123", Decimal("1.234"), "Oslo", None, ["a"], date(2024, 1, 5), None),
        ("1", None, None, 5, [], None, True),
    ]


def test_json_that_is_only_sometimes_nested_loses_nothing():
    assert load_text('{"a": "x"}\n{"a": [1]}\n', "a.jsonl").rows() == [("x",), ("[1]",)]


def test_json_dates_are_not_guessed():
    with pytest.raises(SetupError, match="--date-order"):
        load_text('{"day": "03-04-2024"}\n', "a.jsonl")


@pytest.mark.parametrize(
    "content", ['[{"a": 1},\n{"a": 2}]', '{"n": 2, "data": [{"a": 1}, {"a": 2}]}', '{\n"a": 1\n}\n{\n"a": 2\n}']
)
def test_json_documents(content):
    assert load_text(content, "a.json").rows() == [(1,), (2,)]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table"])
def test_every_layout_that_pandas_writes(orient):
    frame = pd.DataFrame({"shop": ["a", "b"], "units": [12, 30]}, index=[5, 9])
    loaded = load_text(frame.to_json(orient=orient), "frame.json")
    assert loaded.query("SELECT shop, units FROM frame") == [("a", 12), ("b", 30)]
    assert orient == "records" or loaded.query("SELECT index FROM frame") == [(5,), (9,)]


def test_a_web_page_with_a_title_and_spanning_cells():
    page = (
        "<html><table><tr><td>Stock &amp; sales</td></tr></table><table><thead><tr><th rowspan=2>area</th>"
        "<th colspan=2>in</th><th colspan=2>out</th></tr><tr><th>a<th>b<th>a<th>b</tr></thead>"
        "<tr><td rowspan=2>Far<br>North<td rowspan=2>5<td>1<td>2<td>3<tr><td>4<td>&nbsp;<td>6</table>"
    )
    loaded = load_text(page, "page.xls")
    assert list(loaded.types()) == ["area", "in a", "in b", "out a", "out b"]
    assert loaded.rows() == [("Far North", 5, 1, 2, 3), ("Far North", None, 4, None, 6)]


def test_the_xml_of_excel_2003():
    def cell(value, kind, more=""):
        return f'<Cell{more}><Data ss:Type="{kind}">{value}</Data></Cell>'

    header, second = cell("a", "String") + cell("b", "String"), ' ss:Index="2"'
    rows = f"<Row>{header}</Row><Row>{cell('x', 'String')}<Cell/></Row><Row>{cell('1.234', 'Number', second)}</Row>"
    content = f'<?xml version="1.0"?><Workbook><Worksheet ss:Name="s"><Table>{rows}</Table></Worksheet></Workbook>'
    assert load_text(content, "old.xls").rows() == [("x", None), (None, Decimal("1.234"))]


def test_parquet_keeps_its_types_and_gains_no_column_from_its_folder():
    Path("year=2020").mkdir()
    duckdb.connect().execute("COPY (SELECT '1' AS code, 1.50 AS price, [1] AS list) TO 'year=2020/p.parquet'")
    assert load("year=2020/p.parquet").rows() == [("1", Decimal("1.50"), [1])]


def test_a_partitioned_folder_is_one_table():
    duckdb.connect().execute(
        "COPY (SELECT range AS n, range % 2 AS odd FROM range(4)) TO 'sales' (FORMAT parquet, PARTITION_BY odd)"
    )
    assert load("sales").query("SELECT odd, sum(n) FROM sales GROUP BY 1 ORDER BY 1") == [(0, 2), (1, 4)]
