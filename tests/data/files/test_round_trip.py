"""Random tables, written in untidy ways, are read back with the same values."""

import csv
import html
import io
import json
import os
import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from support.files import load

SEEDS = range(int(os.environ.get("ROUND_TRIPS", 40)))
WORDS = ["Zoë", "北京", "O'Hara", "a, b", "x; y", 'say "hi"', "tea", "None", "Max", "two words"]


def day(rng):
    return date(2020, 1, 1) + timedelta(rng.randrange(2000))


def moment(rng):
    value = datetime(2024, 3, 1) + timedelta(minutes=rng.randrange(9000))
    return value, f"{value.isoformat()}+08:00"


def duration(rng):
    seconds = rng.randrange(400_000)
    return timedelta(seconds=seconds), f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def twice(text):
    return text, text


# By a column's name: a value and its text, for the row of that number.
VALUES = {
    "remark": lambda rng, n: twice(rng.choice(WORDS)),
    "task": lambda rng, n: twice(f"1.{n + 8}"),
    "bin": lambda rng, n: twice("-".join(f"{rng.randint(1, 12):02}" for _ in range(3))),
    "host": lambda rng, n: twice(".".join(str(rng.randint(100, 255)) for _ in range(4))),
    "branch": lambda rng, n: twice(f"{rng.randrange(900):05}"),
    "due": lambda rng, n: (value := day(rng), value.strftime("%d %b %Y")),
    "placed": lambda rng, n: moment(rng),
    "worked": lambda rng, n: duration(rng),
    "stake": lambda rng, n: (value := Decimal(rng.randrange(10**18, 10**19)).scaleb(-18), str(value)),
}


def untidy_table(rng):
    """The names, the values, and the rows of text that a report would make of them."""
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,"]))
    extras = rng.sample(sorted(VALUES), rng.randint(1, 4))
    names = ["year", "item", *extras, "amount"]
    subtotals, total, years_once, continued = (rng.random() < 0.5 for _ in range(4))

    def money(value):
        return f"{value:,.2f}".translate(marks)

    def summary(label, rows):
        return [label, *[""] * (len(names) - 2), money(sum(row[-1] for row in rows))]

    values, texts = [], [names]
    for year in range(2020, 2020 + rng.randint(2, 4)):
        start = len(values)
        for position in range(rng.randint(2, 5)):
            cells = [VALUES[name](rng, len(values)) for name in extras]
            amount, item = Decimal(rng.randint(-50_000, 900_000)).scaleb(-2), f"part {'ABCDE'[position]}"
            year_text = "" if years_once and position else str(year)
            texts.append([year_text, item, *(text for _, text in cells), money(amount)])
            if continued and not years_once and not position:
                texts.append(["", "spare", *[""] * (len(names) - 2)])
                item += " spare"
            values.append((year, item, *(value for value, _ in cells), amount))
        texts += [summary(rng.choice([f"{year} Total", "小计"]), values[start:])] if subtotals else []
    texts += [summary(rng.choice(["Grand Total", "合计金额"]), values)] if total else []
    if rng.random() < 0.3:  # A stepped header.
        texts[:1] = [["", "", *names[2:]], [*names[:2], *[""] * (len(names) - 2)]]
    above = rng.choice([[], [["Sales, by year"], []], [["Report"], ["Printed:", "2024-05-01"], []]])
    below = rng.choice([[], [[], ["Source: our own books"]]])
    return names, values, above + texts + below


def write_delimited(rng, rows):
    separator, out = rng.choice(",;\t|"), io.StringIO()
    padding = "" if separator in "\t|" else rng.choice(["", "\t", " "])
    writer = csv.writer(out, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([cell and cell + padding for cell in row] for row in rows)
    Path("data.csv").write_bytes(out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return "data.csv"


def write_page(rng, rows):
    cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
    Path("data.xls").write_text(f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>", encoding="utf-8")
    return "data.xls"


def write_arrays(rng, rows):
    Path("data.json").write_text(json.dumps(rows, indent=rng.choice([None, 1])))
    return "data.json"


def write_workbook(rng, rows):
    book, margin = openpyxl.Workbook(), [None] * rng.randrange(3)
    for row in rows:
        book.active.append(margin + [cell or None for cell in row])
    book.save("data.xlsx")
    return "data.xlsx"


@pytest.mark.parametrize("seed", SEEDS)
def test_an_untidy_table_is_read_back_the_same(seed):
    rng = random.Random(seed)
    names, values, rows = untidy_table(rng)
    write = rng.choice([write_delimited, write_delimited, write_page, write_arrays, write_workbook])
    loaded = load(write(rng, rows))
    assert (list(loaded.types()), loaded.rows()) == (names, values), rows
