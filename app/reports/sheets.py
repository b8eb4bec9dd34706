"""Writes a whole result as CSV or Excel, a row at a time. No text becomes a formula, and no number loses a digit."""

import csv
import datetime as dt
import math
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from iquery.app.reports.results import cell_text
from iquery.errors import Refused, needs_extra
from iquery.values import plain

Rows = Iterable[Sequence[Any]]

EXCEL_ROWS = 1_048_575  # Below the header.
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NUMBER_OR_PHONE = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\+\d[\d ()./-]{5,}\d")  # These can call nothing.
_TIME_FORMATS = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd"}


def write_csv(columns: Sequence[str], rows: Rows, path: Path) -> None:
    """Excel misreads UTF-8 that has no byte-order mark, and scripts trip on one, so it is there only where needed."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="", dir=path.parent) as body:
        csv.writer(body).writerows([_csv_cell(value) for value in row] for row in chain([columns], rows))
        body.seek(0)
        is_ascii = all(chunk.isascii() for chunk in iter(lambda: body.read(1 << 20), ""))
        body.seek(0)
        with path.open("w", encoding="ascii" if is_ascii else "utf-8-sig", newline="") as file:
            shutil.copyfileobj(body, file)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER_OR_PHONE.fullmatch(value) else value
    if value is None or isinstance(value, int | float):
        return value
    return format(value, "f") if isinstance(value, Decimal) else _csv_cell(cell_text(plain(value)))


def check_fits_excel(rows: int, columns: int) -> None:
    if rows > EXCEL_ROWS or columns > _EXCEL_COLUMNS:
        raise Refused(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns at most. Export to .csv."
        )


def write_excel(columns: Sequence[str], rows: Rows, path: Path) -> None:
    with needs_extra("reports"):
        import xlsxwriter
    with tempfile.TemporaryDirectory() as scratch, path.open("wb") as file:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet("Result")
        try:
            _fill(book, sheet, columns, rows)
        except BaseException:
            sheet._opt_close()  # Closing the book would pack all the rows so far, only to throw them away.
            raise
        book.close()


def _fill(book: Any, sheet: Any, columns: Sequence[str], rows: Rows) -> None:
    header = book.add_format({"bold": True, "bg_color": "#EDF1F5", "bottom": 1})
    times = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _TIME_FORMATS.items()}
    widths = [len(name) + 2 for name in columns]
    for index, name in enumerate(columns):
        _write_text(sheet, 0, index, name, header)
    number = 0
    for number, row in enumerate(rows, 1):
        for index, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(number, index, value)
            elif _is_excel_number(value):
                sheet.write_number(number, index, float(value))
            elif _is_excel_time(value):
                sheet.write_datetime(number, index, value, times[type(value)])
            elif isinstance(value, float) and value.is_integer():
                _write_text(sheet, number, index, str(int(value)))
            elif value is not None:
                _write_text(sheet, number, index, cell_text(plain(value)))
        if number <= 100:
            widths = [max(width, len(str(value))) for width, value in zip(widths, row, strict=True)]
    for index, width in enumerate(widths):
        sheet.set_column(index, index, min(60, width + 3))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, float):
        # Digits past the 15th are noise in an average, but not in a long key, or in the cents of a large amount.
        is_long = 1e13 <= abs(value) < 1e17 and (abs(value) >= 1e15 or float(f"{value:.{_EXCEL_DIGITS}g}") != value)
        return math.isfinite(value) and not is_long
    if isinstance(value, Decimal) and not (value.is_finite() and Decimal(f"{value:.{_EXCEL_DIGITS}g}") == value):
        return False
    return isinstance(value, int | Decimal) and abs(value) < 10**_EXCEL_DIGITS


def _is_excel_time(value: Any) -> bool:
    """Excel knows no time zone, no microsecond, and no day before 1900."""
    if type(value) not in _TIME_FORMATS:
        return False
    return value.year > 1900 and not getattr(value, "tzinfo", None) and not getattr(value, "microsecond", 0) % 1000


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    text = text.encode(errors="backslashreplace").decode()  # XML can't hold a lone surrogate, so it is spelled out.
    if len(text) > _EXCEL_CHARACTERS:
        raise Refused(f"Row {row:,} has a value past Excel's {_EXCEL_CHARACTERS:,} characters a cell. Export to .csv.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the sheet as XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
