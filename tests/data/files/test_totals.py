"""Totals, hierarchies, and the cells that a report leaves empty."""

import pytest

from iquery.data.files.layout import totals
from support.files import load_text


def lines(text):
    return text.replace("|", "\n") + "\n"


# The file, and the lines that leave its data.
LEFT_OUT = {
    "subtotals above their groups": ("g,k,n|A Total,,30|A,x,10|A,y,20|B Total,,7|B,x,3|B,y,4", [2, 5]),
    "subtotals in one column": ("k,n|a,10|b,20|East Total,30|c,3|d,4|West Total,7|Total,37", [4, 7, 8]),
    "a group with no subtotal": ("g,k,n|A,x,9|B,x,10|B,y,20|B Total,,30|Grand Total,,39", [5, 6]),
    "a ledger": (
        "日期,摘要,借方,余额|2024-01-05,甲,10,10|2024-01-09,乙,25,35|,本月合计,35,35|,本年累计,35,35|"
        "2024-02-02,丙,7,42|,本月合计,7,42|,本年累计,42,42",
        [4, 5, 7, 8],
    ),
    "a closing balance": ("day,what,n,left|2024-01-05,a,5,105|2024-01-06,b,7,112|,Closing balance,,112", [4]),
    "an unknown word among dates": ("day,n|2024-01-05,5|2024-01-06,7|Yhteensä,12", [4]),
    "rounded shares": ("k,share|a,33.3|b,33.3|c,33.3|Total,100.0", [5]),
    "statistics": ("k,n|a,1|b,2|c,7|Mean,3.33|Min,1|Max,7|Median,2", [5, 6, 7, 8]),
    "averages of groups": ("g,k,n|A,x,10|A,y,20|A Average,,15|B,z,1|B,w,5|B Average,,3", [4, 7]),
    "statistics of any name below the total": ("k,n|a,10|b,20|c,45|Sum,75|N,3|Spread,18.03", [5, 6, 7]),
    "sections": ("k,n|In,|a,9|Sales,|b,10|c,3|Total Sales,13|Total In,22|Out,|d,4|Total Out,4", [7, 8, 11]),
    "durations": ("k,worked|a,20:00:00|b,9:30:00|Total,29:30:00", [4]),
    "negative amounts": ("k;n|a;1.200,50-|b;(3,00)|c;3,50|Summe;-1.200,00", [5]),
    "German classes": ("Nr;Text;n|1;a;10|2;b;25|;Summe Klasse 0;35|3;c;7|;Klasse 1 gesamt;7|;Endsumme;42", [4, 6, 7]),
    "sums carried over": (
        "Tag;Text;n|13.01.2024;a;10|14.01.2024;b;25|;Übertrag;35|;Übertrag;35|15.01.2024;c;7",
        [4, 5],
    ),
    "totals with their day's date": (
        "day,shop,n|2024-03-01,a,10|2024-03-01,b,25|2024-03-01,Daily total,35|"
        "2024-03-02,a,3|2024-03-02,b,4|2024-03-02,Daily total,7",
        [4, 7],
    ),
    "one day's total": ("日期,店,额|2024-03-01,甲,10|2024-03-01,乙,25|2024-03-01,当日合计,35", [4]),
    "a first row with no label": ("ad,clicks,cost|,150,45.5|a,100,30|b,30,10|c,20,5.5", [2]),
    "an opening balance among dates": (
        "day,who,n,left|Beginning Balance,,,500|2024-01-15,a,200,700|2024-01-20,b,-50,650",
        [2],
    ),
    "transfers of what came in": (
        "Tag;Text;n|13.01.2024;Lohn;50|14.01.2024;Übertrag;50|13.02.2024;Lohn;60|14.02.2024;Übertrag;60",
        [],
    ),
    "a company": ("k,n|Shell,300|Total,200|BP,250", []),
    "a dated payment": ("day,to,n|2024-01-05,a,5|2024-01-06,b,7|2024-01-07,Total Gas,12", []),
    "a person": ("k,n|Ann,10|Bob,25|Max,25", []),
    "a person above the total": ("k,n|Ann,10|Bob,25|Max,25|Total,60", [5]),
    "a person within groups": ("g,k,n|A,Max,1|A,x,5|A Total,,6|B,y,9|B,Max,2|B Total,,11|Total,,17", [4, 7, 8]),
    "products": ("k,n|a,1|b,2|Total Care,3|c,9|Total Fresh,4|d,1", []),
    "a chance sum": ("k,n|a,10|b,25|c,7|d,42", []),
}


@pytest.mark.parametrize(("content", "expected"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_a_row_leaves_only_with_a_label_or_shape_and_its_arithmetic(content, expected):
    loaded = load_text(lines(content))
    assert len(loaded.rows()) == content.count("|") - len(expected)
    assert loaded.left_out() == [(line, "total") for line in expected] if expected else loaded.notes == []


def test_what_was_left_out_can_be_queried():
    loaded = load_text(lines("Stock|k,n|a,1|b,5|Total,6|Source: us"))
    assert loaded.query("FROM left_out.data") == [
        (1, "above the header", "Stock", None),
        (5, "total", "Total", "6"),
        (6, "below the table", "Source: us", None),
    ]


def test_balances_among_the_amounts_are_marked():
    loaded = load_text(
        lines("Tag;Text;n|14.03.2024;a;23|15.03.2024;b;7|01.03.2024;Anfangssaldo;100|31.03.2024;Endsaldo;116")
    )
    assert 'kept 2 rows labelled "Anfangssaldo", "Endsaldo"' in loaded.said


def test_a_statement_with_few_empty_dates_is_in_doubt():
    loaded = load_text(lines("day,to,n|2024-01-05,a,1|,b,5|2024-01-06,c,9|2024-01-08,d,2"))
    assert "may stand for the label above" in loaded.said


def test_totals_in_a_table_too_long_to_fetch(monkeypatch):
    monkeypatch.setattr(totals, "_FEW_ROWS", 3)
    monkeypatch.setattr(totals, "MAX_ROWS", 3)
    loaded = load_text(lines(LEFT_OUT["subtotals in one column"][0]))
    assert [line for line, _ in loaded.left_out()] == [4, 7, 8]


# The file, and the level of each row, negative for a parent.
TREES = {
    "dotted codes": ("code,n|1,30|1.1,10|1.2,20|1.2.1,20|2,5", [-1, 2, -2, 3, 1]),
    "padded codes": ("code,n|1000,30|1100,10|1200,20|2000,9|2100,4|2200,5", [-1, 2, 2, -1, 2, 2]),
    "codes with names": ("account,n|1002 Bank,30|100201 Main,10|100202 Tax,20|1003 Cash,4", [-1, 2, 2, 1]),
    "indents": ("k,n|Fruit,5|  Fig,5|Nuts,8|  Pecan,4|  Cashew,4|Salt,1", [-1, 2, -1, 2, 2, 1]),
    "arithmetic alone": ("k,n|Fruit,60|Fig,25|Pear,35|Nuts,47|Pecan,12|Cashew,35|Total,107", [-1, 2, 2, -1, 2, 2]),
    "parents below": ("k,n|Fig,25|Pear,35|Fruit,60|Pecan,12|Cashew,35|Nuts,47|Food,107", [3, 3, -2, 3, 3, -2, -1]),
    "a root with a code of its own": ("code,n|K1,42|E1,35|E11,10|E12,25|E2,7", [-1, -2, 3, 3, 2]),
    "the whole country": ("k,n|全国,42|甲,10|乙,25|丙,7", [-1, 2, 2, 2]),
}


@pytest.mark.parametrize(("content", "levels"), TREES.values(), ids=TREES)
def test_parents_stay_and_are_marked(content, levels):
    found = load_text(lines(content)).query("SELECT if(is_leaf, tree_level, -tree_level) FROM data")
    assert [level for (level,) in found] == levels


@pytest.mark.parametrize(
    "content",
    [
        "code,n|1,30|1.1,10|1.2,25|2,5",
        "id,year,n|1,2024,5|10,2024,7|2,2024,1",
        "k,n|a,1|b,1|c,2|d,2",
        "k,n|Bat,7|Bat II,7|Cat,3",
    ],
)
def test_what_does_not_add_up_is_no_tree(content):
    assert "is_leaf" not in load_text(lines(content)).types()


GAPS = {
    "a date for each day": ("day,n|2024-01-05,1|,5|,9|2024-01-06,2", "2024-01-05 2024-01-05 2024-01-05 2024-01-06"),
    "a year in its month's cell": ("month,n|2023 Dec,5|2024 Jan,7|Feb,9", "2023 Dec 2024 Jan 2024 Feb"),
    "members that recur": ("shop,q,n|A,Q1,1|,Q2,5|B,Q1,9|,Q2,2", "A A B B"),
    "groups with totals": ("g,k,n|A,p,1|,q,5|A Total,,6|B,r,9|,s,2|B Total,,11", "A A B B"),
    "totals, and one empty cell": ("g,k,n|A,p,1|,q,5|A Total,,6|B,r,9|B Total,,9", "A A B"),
    "values that may be missing": ("title,who,n|Dr,Ann,1|,Bob,5|Prof,Cy,9|,Dee,2", "Dr None Prof None"),
    "a year that is repeated elsewhere": ("year,k,n|2023,a,1|2023,b,5|,c,9|,d,2", "2023 2023 None None"),
}


@pytest.mark.parametrize(("content", "labels"), GAPS.values(), ids=GAPS)
def test_a_label_is_filled_down_only_where_it_heads_a_group(content, labels):
    assert " ".join(str(row[0]) for row in load_text(lines(content)).rows()) == labels
