"""Separators, encodings, and what stands round a table."""

import gzip
import json
from datetime import date
from decimal import Decimal

import pytest

from iquery.errors import SetupError
from support.files import load, load_text
from support.needs import shared

HEAD, BODY = "name,city,qty\n", "Ann,Oslo,10\nBob,Rome,25\nCy,Oslo,7\n"
CLEAN = HEAD + BODY
ROWS = [("Ann", "Oslo", 10), ("Bob", "Rome", 25), ("Cy", "Oslo", 7)]

# The content, and what a note must say (None: there is no note).
SAME_AS_CLEAN = {
    "clean": (CLEAN, None),
    "semicolons": (CLEAN.replace(",", ";"), None),
    "tabs": (CLEAN.replace(",", "\t"), None),
    "bars": (CLEAN.replace(",", "|"), None),
    "spaces": (CLEAN.replace(",", "  "), None),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), None),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 1).replace("10\n", "10\r"), None),
    "padding": (CLEAN.replace(",", " ,\xa0 "), None),
    "padding tabs and a note": (CLEAN.replace(",", "\t,") + "Source: us\n", "below the table"),
    "padded quotes": (CLEAN.replace("Ann,Oslo", '"Ann" , "Oslo" '), None),
    "single quotes": ("'name','city','qty'\n'Ann','Oslo',10\n'Bob','Rome',25\n'Cy','Oslo',7\n", None),
    "trailing separators": (CLEAN.replace("\n", ",,\n") + ",,,,\n", None),
    "trailing separators in rows alone": (HEAD + BODY.replace("\n", ",\n"), None),
    "end-of-file mark": (CLEAN + "\x1a", None),
    "Markdown": ("|name|city|qty|\n|---|---|---|\n|Ann|Oslo|10|\n|Bob|Rome|25|\n|Cy|Oslo|7|\n", "ruled row"),
    "title": ("Stock, as counted\n\n" + CLEAN, '1 row above the header (line 1: "Stock as counted")'),
    "title with no gap": ("Stock report,,\n" + CLEAN, "above the header"),
    "comments": ("# made by x, y, z\n# on Monday\n" + CLEAN, "2 rows above"),
    "details": ("Account,12345\nOwner,Jo\nPrinted,2024-01-05\n\n" + CLEAN, "3 rows above"),
    "details that look like data": ("Shop,North,1\n\n" + CLEAN, "1 row above"),
    "group names": ("Who,,Stock\n" + CLEAN, "above the header"),
    "units": (HEAD + ",,(kg)\n" + BODY, "further header row"),
    "blank rows": (CLEAN.replace("10\n", "10\n\n,,\n"), "2 blank rows"),
    "repeated header": (CLEAN.replace("10\n", "10\n" + HEAD), "repeated header"),
    "repeated header after a gap": (CLEAN.replace("10\n", "10\n\n" + HEAD), "repeated header"),
    "note": (CLEAN + "Source: stocktake\n", "1 row below the table"),
    "note with commas": (CLEAN + "\nFigures are rounded, unaudited, provisional, and may change\n", "below the table"),
    "short note after a gap": (CLEAN + ",,\nConfidential,,\n", "below the table"),
    "summary below a rule": (CLEAN + "-" * 30 + "\nIn: 1 entry,10 kg\nOut: 2 entries,32 kg\n", "3 rows below"),
    "row count": (CLEAN + "(3 rows)\n", "below the table"),
    "details below": (CLEAN + "\nRows:,3\nChecked by:,Jo\n", "2 rows below"),
    "total": (CLEAN + "Total,,42\n", "1 total row"),
    "total with no label": (CLEAN + ",,42\n", "total row"),
    "Chinese total": (CLEAN + "合计,-,42\n", "total row"),
    "total, mean and note": (CLEAN + "\nTotal,,42\nAverage,,14\n\n* provisional\n", "2 total rows"),
    "spaced Chinese total": (CLEAN + "合\u3000计（件）,-,42\n", "total row"),
    "total on top": (HEAD + "Total,all,42\n" + BODY, "1 total row (line 2:"),
    "group totals": (CLEAN.replace("25\n", "25\nWest Total,,35\n") + "East Total,,7\nTotal,,42\n", "total rows"),
    "Chinese group totals": (CLEAN.replace("25\n", "25\n,西 汇总,35\n") + ",东 汇总,7\n", "total rows"),
    "group totals with no label": (CLEAN.replace("25\n", "25\n,,35\n") + ",,7\n,,42\n", "3 total rows"),
    "bare group totals and a total": (CLEAN.replace("25\n", "25\n,,35\n") + ",,7\nTotal,,42\n", "3 total rows"),
    "subtotals": (CLEAN.replace("25\n", "25\nSubtotal,,35\n") + "Subtotal,,7\nGrand Total,,42\n", "total rows"),
}


@pytest.mark.parametrize(("content", "note"), SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_saved_gives_the_clean_table(content, note):
    loaded = load_text(content)
    assert (list(loaded.types()), loaded.rows()) == (["name", "city", "qty"], ROWS)
    assert note in loaded.said if note else loaded.notes == []


@pytest.mark.parametrize(
    ("last", "row"),
    [
        ("Dee,,", ("Dee", None, None)),
        ("Dee", ("Dee", None, None)),
        (",,5", (None, None, 5)),
        ("\nDee,Rome,1", ("Dee", "Rome", 1)),
        ("Total,Paris,900", ("Total", "Paris", 900)),
        ("Dee,Rome,42", ("Dee", "Rome", 42)),
        ("Max,,14", ("Max", None, 14)),
        ("#1 Fan,Rome,", ("#1 Fan", "Rome", None)),
    ],
)
def test_a_last_row_that_may_be_data_stays(last, row):
    assert load_text(f"{CLEAN}{last}\n").rows() == [*ROWS, row]


TABLES = {
    "one column": ("name\nAnn Lee\nRay, Bob\nCy Young\n", ["name"], [("Ann Lee",), ("Ray, Bob",), ("Cy Young",)]),
    "one column of decimal commas": ("x\n1,5\n2,5\n", ["x"], [(1.5,), (2.5,)]),
    "one column with a title": ("Report\n\nx\n1\n2\n", ["x"], [(1,), (2,)]),
    "one row": ("a,b\n1,x\n", ["a", "b"], [(1, "x")]),
    "no rows": ("a,b\n", ["a", "b"], []),
    "no header": (BODY, ["column_1", "column_2", "column_3"], ROWS),
    "no header, only numbers": ("1,2,3\n4,5,6\n", ["column_1", "column_2", "column_3"], [(1, 2, 3), (4, 5, 6)]),
    "no header, decimal commas": ("1,5;2,5\n3,5;4\n", ["column_1", "column_2"], [(1.5, 2.5), (3.5, 4)]),
    "no header, only text": ("Ann,red\nBob,red\n", ["column_1", "column_2"], [("Ann", "red"), ("Bob", "red")]),
    "text with a title": ("Teams\nwho,team\nAnn,red\nBob,\n", ["who", "team"], [("Ann", "red"), ("Bob", None)]),
    "text with details": ("Report,Teams\nOwner,Jo\n\nwho,team\nAnn,red\n", ["who", "team"], [("Ann", "red")]),
    "text with details and no gap": ("Of,x\nBy,y\na,b,c\nd,e,f\n", ["a", "b", "c"], [("d", "e", "f")]),
    "a first row of bounds": ("a,b\n<5,<5\n7,8\n", ["a", "b"], [("<5", "<5"), ("7", "8")]),
    "ages": ("land,0,5,10\nNO,1.5,2.5,3\n", ["land", "0", "5", "10"], [("NO", 1.5, 2.5, 3)]),
    "years": ("land,2019,2020\nNO,5,6\nSE,7,8\n", ["land", "2019", "2020"], [("NO", 5, 6), ("SE", 7, 8)]),
    "years over one row": ("Title\nland,2019,2020\nNO,5,6\n", ["land", "2019", "2020"], [("NO", 5, 6)]),
    "dates": ("land,2024-01-31\nNO,5\nSE,7\n", ["land", "2024-01-31"], [("NO", 5), ("SE", 7)]),
    "a first row like a header": ("a,b\nx,2000\ny,5\nz,6\n", ["a", "b"], [("x", 2000), ("y", 5), ("z", 6)]),
    "a first row of words": ("a,b\nx,soon\ny,5\nz,6\n", ["a", "b"], [("x", "soon"), ("y", "5"), ("z", "6")]),
    "an index": (",v\n0,a\n1,b\n", ["column_1", "v"], [(0, "a"), (1, "b")]),
    "unnamed labels": (",v\nx,a\ny,b\nz,c\n", ["column_1", "v"], [("x", "a"), ("y", "b"), ("z", "c")]),
    "R's row numbers": ('"a","b"\n"1","x",5\n"2","y",6\n', ["column_1", "a", "b"], [(1, "x", 5), (2, "y", 6)]),
    "repeated names": ("a,A,,a_2\n1,2,3,4\n", ["a", "A_3", "column_3", "a_2"], [(1, 2, 3, 4)]),
    "awkward names": ('line,c0,"x ""y""",rowid\n5,6,7,8\n', ["line", "c0", 'x "y"', "rowid"], [(5, 6, 7, 8)]),
    "an empty column": ("a,b,c\n1,,\n2,,\n", ["a", "b", "c"], [(1, None, None), (2, None, None)]),
    "two header rows": (
        "shop,2023,,2024,\n,in,out,in,out\nA,1,2,3,4\nB,5,6,7,8\n",
        ["shop", "2023 in", "2023 out", "2024 in", "2024 out"],
        [("A", 1, 2, 3, 4), ("B", 5, 6, 7, 8)],
    ),
    "sub-headings": (
        "id,name,score,\n,,art,maths\n1,Ann,3,4\n2,Bob,5,6\n",
        ["id", "name", "score art", "score maths"],
        [(1, "Ann", 3, 4), (2, "Bob", 5, 6)],
    ),
    "two full header rows": (
        "shop,in,in,out\nname,2023,2024,2024\nA,1,2,3\nB,5,6,7\n",
        ["shop name", "in 2023", "in 2024", "out 2024"],
        [("A", 1, 2, 3), ("B", 5, 6, 7)],
    ),
    "three header rows": (
        "shop,2023,,,,2024,\n,H1,,H2,,H1,\n,in,out,in,out,in,out\nA,1,2,3,4,5,7\nB,5,6,7,8,9,1\nC,1,1,1,1,1,1\n",
        ["shop", "2023 H1 in", "2023 H1 out", "2023 H2 in", "2023 H2 out", "2024 H1 in", "2024 H1 out"],
        [("A", 1, 2, 3, 4, 5, 7), ("B", 5, 6, 7, 8, 9, 1), ("C", 1, 1, 1, 1, 1, 1)],
    ),
    "a header in two languages": (
        "id,who,n\n编号,姓名,数量\n1,甲,5\n2,乙,6\n",
        ["id", "who", "n"],
        [(1, "甲", 5), (2, "乙", 6)],
    ),
    "a first row of remarks": (
        "team,a,b\nred,away,ill\nblue,1,2\nred,3,4\n",
        ["team", "a", "b"],
        [("red", "away", "ill"), ("blue", "1", "2"), ("red", "3", "4")],
    ),
    "no header, text and codes": (
        "Ann,A-123\nBob,C-456\n",
        ["column_1", "column_2"],
        [("Ann", "A-123"), ("Bob", "C-456")],
    ),
    "names that run on": (
        "Customer,Order\nName,Total\nAnn,5\nBob,7\n",
        ["Customer Name", "Order Total"],
        [("Ann", 5), ("Bob", 7)],
    ),
    "a section heading below a header with a gap": (
        ",a,b\nFruit,,\nfig,1,2\nNuts,,\npecan,3,5\n",
        ["column_1", "a", "b"],
        [("Fruit", None, None), ("fig", 1, 2), ("Nuts", None, None), ("pecan", 3, 5)],
    ),
    "tabs round every cell": ("\ta\t,\tb\t\n\tx\t,\t1\t\n\ty\t,\t2\t\n", ["a", "b"], [("x", 1), ("y", 2)]),
    "a figure under a label like a note's": (
        "a,b\nx,1\ny,5\nFees:,9\n",
        ["a", "b"],
        [("x", 1), ("y", 5), ("Fees:", 9)],
    ),
    "years over months": (
        ",2023,2024,\nk,Dec,Jan,Feb\nA,1,2,4\n",
        ["k", "2023 Dec", "2024 Jan", "2024 Feb"],
        [("A", 1, 2, 4)],
    ),
    "one continuation": (
        "id,what,n\n1,bolt,5\n,of zinc,\n2,nut,7\n",
        ["id", "what", "n"],
        [(1, "bolt of zinc", 5), (2, "nut", 7)],
    ),
    "a closing balance": (
        "day,what,out,in\n2024-01-05,a,5,1\n2024-01-06,b,7,2\n,Closing,12,3\n",
        ["day", "what", "out", "in"],
        [(date(2024, 1, 5), "a", 5, 1), (date(2024, 1, 6), "b", 7, 2)],
    ),
    "short rows": ("a,b,c\n1,2\n3,4,5\n", ["a", "b", "c"], [(1, 2, None), (3, 4, 5)]),
    "quoted lines": ('a,b\n1,"x\n\ny, ""z"""\n2,w\n', ["a", "b"], [(1, 'x\n\ny, "z"'), (2, "w")]),
    "a header of two lines": ('"unit\nprice",b\n1,"x\ry"\n', ["unit price", "b"], [(1, "x\ry")]),
    "escaped quotes": ('a,b\n1,"say \\"hi\\", Jo"\n', ["a", "b"], [(1, 'say "hi", Jo')]),
    "backslashes": ('a,b\n1,"C:\\new\\"\n', ["a", "b"], [(1, "C:\\new\\")]),
    "inches": ('a,b\n1,5" nail\n2,"Big" Joe\n', ["a", "b"], [(1, '5" nail'), (2, '"Big" Joe')]),
    "unquoted tabs": ('a\tb\n1\t"Open\n2\tx\n', ["a", "b"], [(1, '"Open'), (2, "x")]),
    "commas in names": ("a, kg;b, m\n1,5;2,5\n3,5;4,5\n", ["a, kg", "b, m"], [(1.5, 2.5), (3.5, 4.5)]),
    "lists in cells": ("id,tags\n1,a;b;c\n2,d;e;f\n", ["id", "tags"], [(1, "a;b;c"), (2, "d;e;f")]),
}


@pytest.mark.parametrize(("content", "names", "rows"), TABLES.values(), ids=TABLES)
def test_shapes_of_table(content, names, rows):
    loaded = load_text(content)
    assert (list(loaded.types()), loaded.rows()) == (names, rows)


def test_tables_one_below_another_are_loaded_separately():
    loaded = load_text(CLEAN + "\nPrices\nitem,price\ntea,1.5\njam,2.5\n")
    assert loaded.rows("data") == ROWS
    assert loaded.rows("data_2") == [("tea", 1.5), ("jam", 2.5)]


def test_tables_side_by_side_are_loaded_separately():
    loaded = load_text("a,b,,c,d\nx,1,,p,5\ny,2,,q,6\nz,7,,Total,11\nw,9,,,\n")
    assert loaded.rows("data") == [("x", 1), ("y", 2), ("z", 7), ("w", 9)]
    assert loaded.rows("data_2") == [("p", 5), ("q", 6)]


@pytest.mark.parametrize("row", ["Oil Total,,36", ",,35"])
def test_a_row_in_the_middle_stays_unless_it_is_proved_a_total(row):
    assert len(load_text(CLEAN.replace("25\n", f"25\n{row}\n")).rows()) == 4


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_broken_file_among_several_is_skipped_with_its_cause(tmp_path, one_by_one):
    folder = tmp_path / "exports"
    folder.mkdir()
    (folder / "good.csv").write_text(CLEAN)
    (folder / "ragged.csv").write_text(CLEAN.replace("Bob", "Ray, Bob"))
    (folder / "unclosed.csv").write_text(CLEAN.replace("Bob", '"Bob'))
    loaded = load(*folder.iterdir()) if one_by_one else load(folder)
    assert loaded.rows() == ROWS
    assert "Skipped: ragged.csv, line 3" in loaded.said
    assert "Skipped: unclosed.csv, line 3" in loaded.said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n,,\n", "is empty"),
        (bytes(range(256)) * 8, "not a text file"),
        (b"<html><p>Please sign in</p></html>", "web page"),
        (CLEAN.replace("Bob", "Ray, Bob"), "line 3: there are 4 cells where the table has 3"),
        (CLEAN.replace("Bob", '"Bob'), "line 3: a quotation mark opens"),
        (CLEAN.replace("Ann", '"Ann').replace("Cy", '"Cy"'), "line 2: a quotation mark opens"),
        ("a,b\n1,Zoë Müller\n".encode() + "2,José\n".encode("cp1252"), "line 3: .* not utf-8.*--encoding"),
        ("a," * 2001, "limit of 2,000 columns"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, message):
    with pytest.raises(SetupError, match=message):
        load_text(content)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[(name, "北京 é") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")],
        *[("gbk", word) for word in ("北京", "男", "张伟", "销售额合计")],
        *[("big5", word) for word in ("臺北", "許功蓋", "訂單編號")],
        *[("cp1252", word) for word in ("Muñoz", "£ sterling", "São Paulo", "it’s hot", "Größe")],
        ("cp1252", "Nómina de José Muñoz en Málaga; ¿qué día? Perú y 5 €"),
        ("cp1250", "Płatność kartą: Małgorzata Dąbrowska z Łodzi; opłata za prąd w Gdańsku i Krakowie"),
        ("cp1250", "Příchozí úhrada: Jiří Dvořák a Kateřina Němcová z Českých Budějovic"),
        ("cp1251", "Москва"),
        ("cp932", "さとう"),
    ],
)
def test_encodings(encoding, word):
    assert load_text(f"id,word\n1,{word}\n".encode(encoding)).rows() == [(1, word)]


def test_counts_of_entries_below_a_statement_are_notes():
    loaded = load_text("单号,订单,对方,金额\n甲,11,乙,5\n丙,12,丁,7\n共2笔记录\n已收入:1笔,5.00元\n已支出:1笔,7.00元\n")
    assert loaded.rows() == [("甲", 11, "乙", 5), ("丙", 12, "丁", 7)]


def test_details_above_a_header_of_two_rows_are_no_part_of_it():
    loaded = load_text(
        "Company: Acme,,March,Unit: EUR\nAccount,Opening,Moves,\n,,Debit,Credit\nCash,1,5,9\nBank,4,2,3\nTax,2,8,1\n"
    )
    assert list(loaded.types()) == ["Account", "Opening", "Moves Debit", "Moves Credit"]


def test_the_encoding_is_judged_on_the_whole_file():
    content = "id,word\n" + "1,plain text only\n" * 70_000 + "2,Crème brûlée\n"
    assert load_text(content.encode("cp1252")).query("SELECT word FROM data WHERE id = 2") == [("Crème brûlée",)]


def test_the_encoding_option():
    content = "id,word\n1,Ayşe\n".encode("cp1254")
    assert load_text(content, encoding="cp1254").rows() == [(1, "Ayşe")]
    with pytest.raises(SetupError, match=r"line 2: this is not ascii text.*--encoding"):
        load_text(content, encoding="ascii")
    with pytest.raises(SetupError, match="unknown"):
        load_text(content, encoding="klingon")


def test_compressed_files():
    assert load_text(gzip.compress(CLEAN.encode()), "data.csv.gz").rows("data") == ROWS
    with pytest.raises(SetupError, match="cut short"):
        load_text(gzip.compress(CLEAN.encode())[:-12], "cut.csv.gz")


@pytest.mark.parametrize("ending", ["", "\nSource: a test\n"], ids=["regular", "irregular"])
def test_a_large_file_is_typed_by_all_of_its_rows(ending):
    rows = "".join(f"{n},{n},{n},01/02/2024\n" for n in range(1, 110_001))
    loaded = load_text(f"\ufeffa,b,c,day\n{rows}0.5,x,007,13/02/2024\n{ending}")
    assert loaded.types() == {"a": "DECIMAL(18,1)", "b": "VARCHAR", "c": "VARCHAR", "day": "DATE"}
    assert loaded.query("SELECT count(*), sum(a), max(month(day)) FROM data") == [(110_001, Decimal("6050055000.5"), 2)]
    assert loaded.query("SELECT count(*) FROM data WHERE a <> rowid + 1") == [(1,)]
    assert '"x" in line 110002' in loaded.said


@pytest.mark.parametrize(
    ("late", "row"),
    [
        ("7,x,2.50,2024-01-05", (7, "x", 2.5, date(2024, 1, 5))),
        ("07,x,2.50,2024-01-05", ("07", "x", 2.5, date(2024, 1, 5))),
        ("7,x\xa0,2.505,2024-02-30", (7, "x", Decimal("2.505"), "2024-02-30")),
    ],
)
def test_one_cell_in_the_middle_of_a_large_file_has_its_say(late, row):
    half = f"1,{'y' * 200},1.25,2024-01-01\n" * 5000
    loaded = load_text(f"a,b,c,day\n{half}{late}\n{half}")
    assert loaded.query("FROM data WHERE rowid = 5000") == [row]


def test_the_public_files_match_their_manifest():
    for entry in map(json.loads, shared("files/manifest.jsonl").read_text(encoding="utf-8").splitlines()):
        loaded = load(shared("files") / entry["file"])
        found = [(list(loaded.types(table)), len(loaded.rows(table))) for table in loaded.tables]
        assert found == [(table["header"], table["rows"]) for table in entry.get("sheets", [entry])]


def test_blank_charges_in_the_telco_file_are_missing_not_zero():
    loaded = load(shared("telco"))
    assert loaded.query(f"SELECT round(avg(TotalCharges), 2) FROM {loaded.only_table}") == [(2283.30,)]
    assert (loaded.types()["Churn"], loaded.notes) == ("VARCHAR", [])
