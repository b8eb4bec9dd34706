"""A step's table and charts, as a reader should see them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from iquery.app.reports.blocks import Block, Picture, Span, TableBlock, small_print, text_of
from iquery.app.reports.labels import Labels
from iquery.app.reports.provenance import cell_anchor
from iquery.records import Figure, Step
from iquery.text import shorten
from iquery.tools.python.tool import is_python
from iquery.tools.result_text import unfenced

MOST_COLUMNS = 12
_LONGEST_CELL = 300
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"
_AMOUNT = re.compile(r"(^|[\W_])(n|count|total|sum|amount|revenue|sales|rows)($|[\W_])|[数额量]$", re.I)
_KEY = re.compile(r"(id|key|code|year|date)$", re.I)


def is_whole(step: Step) -> bool:
    """Whether the step's record holds every row of its result."""
    return not step.truncated and (step.row_count or 0) <= len(step.rows)


def printed_text(step: Step) -> str:
    """What Python printed, without the captions of its charts; nothing where it only showed the step's table."""
    text = unfenced(step.output).strip("\n") if is_python(step) else ""
    for chart in chart_paths(step):
        text = text.partition(f"Saved {chart.name}: ")[0].rstrip("\n")
    return "" if step.columns and text.count("\n") <= len(step.rows) + 2 and "print" not in step.code else text


def cell_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def result_blocks(step: Step, most_rows: int, say: Labels, number: int = 0) -> list[Block]:
    """Given the step's `number`, figures can link to the cells."""
    if not step.rows:
        return [small_print(say("no_rows"))]
    rows, names = step.rows[:most_rows], step.columns[:MOST_COLUMNS]
    values = [[row[index] for row in rows] for index in range(len(names))]
    columns = [_column_texts(column, is_amount(name, step)) for name, column in zip(names, values, strict=True)]
    table = TableBlock(
        [[Span(name)] for name in names],
        [
            [
                [Span(text, target=cell_anchor(number, at, name) if number else "")]
                for name, text in zip(names, row, strict=True)
            ]
            for at, row in enumerate(zip(*columns, strict=True))
        ],
        [_is_numeric(column) for column in values],
    )
    cuts = [note] if (note := rows_left_out(step, len(rows), say)) else []
    if len(step.columns) > len(names):
        cuts.append(say("first_columns", len(names), len(step.columns)))
    return [table, small_print(" ".join(cuts))] if cuts else [table]


def rows_left_out(step: Step, shown: int, say: Labels) -> str:
    if step.row_count is None and step.truncated:
        return say("first_rows_of_more", shown)
    total = step.row_count or len(step.rows)
    return say("first_rows", shown, total) if total > shown else ""


def _is_numeric(column: Sequence[Any]) -> bool:
    kinds = {type(value) for value in column if value is not None}
    return bool(kinds) and kinds <= {int, float}


def is_amount(name: str, step: Step) -> bool:
    """A whole number may be a year, a key or a postcode, so it gets separators only where it is surely an amount."""
    is_summed = re.search(rf"\b(count|sum)\([^,]*\)\s+as\s+\W?{re.escape(name)}(?!\w)", step.code, re.IGNORECASE)
    return bool(is_summed or (_AMOUNT.search(name) and not _KEY.search(name)))


def _column_texts(column: Sequence[Any], grouped: bool) -> list[str]:
    if not _is_numeric(column):
        return ["—" if value is None else shorten(cell_text(value), _LONGEST_CELL) for value in column]
    places = max(_places(value) for value in column)
    return [_number_text(value, places, "," if places or grouped else "") for value in column]


def _places(value: float | None) -> int:
    if not isinstance(value, float):
        return 0
    return len(f"{value:.{2 if abs(value) >= 10 else 4}f}".rstrip("0").partition(".")[2])


def _number_text(value: float | None, places: int, separator: str) -> str:
    if value is None:
        return "—"
    if isinstance(value, int):  # Formatting it as a float would lose the digits past the 15th.
        return f"{value:{separator}d}" + ("." + "0" * places if places else "")
    return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:{separator}.{places}f}"


def likeness(table: TableBlock, step: Step, figures: Sequence[Figure]) -> float:
    """The share of an answer's table that is in a step's result; 0 unless most of its rows are.

    `figures`, those traced to the step, cover the numbers that the model rounded.
    """
    known = {cell_text(value) for row in step.rows for value in row} | {figure.text for figure in figures}
    found = [sum(text_of(cell) in known for cell in row) for row in table.rows]
    if not step.rows or sum(map(bool, found)) * 2 <= len(found):
        return 0
    return sum(found) / (len(found) * len(table.header))


def chart_paths(step: Step) -> list[Path]:
    return [Path(name) for name in step.files if name.lower().endswith(".png")]


def read_png(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if content.startswith(_PNG_START) and content.endswith(_PNG_END) else None


def chart_blocks(step: Step, number: int, say: Labels) -> list[Block]:
    charts = [read_png(path) for path in chart_paths(step)]
    return [Picture(png, say("chart", number)) if png else small_print(say("chart_gone", number)) for png in charts]
