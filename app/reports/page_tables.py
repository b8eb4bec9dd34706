"""How a table fits the width of an A4 page, for Word and PDF alike. Lengths are in points."""

import unicodedata
from collections.abc import Iterator

from iquery.app.reports.blocks import Line, TableBlock, text_of

TEXT_WIDTH = 464
_CHARACTER, _CELL_MARGINS = 5.4, 16
_WRAPS_AT = 26  # Characters.
_KEPT_WHOLE = 15  # Lines.


def page_parts(table: TableBlock) -> Iterator[tuple[TableBlock, list[float]]]:
    """Each with its columns' widths. A table that is too wide goes on below, in parts that repeat its first column."""
    longest = [max(map(_length, column)) for column in zip(table.header, *table.rows, strict=True)]
    for widths in _fitted([min(length, _WRAPS_AT) * _CHARACTER + _CELL_MARGINS for length in longest]):
        wrapping = [column for column in widths if longest[column] > _WRAPS_AT]
        spare = (TEXT_WIDTH if wrapping else TEXT_WIDTH * 0.6) - sum(widths.values())
        for column in (growing := wrapping or list(widths)):
            widths[column] += max(0, spare / len(growing))
        header, *rows = [[row[column] for column in widths] for row in (table.header, *table.rows)]
        yield TableBlock(header, rows, [table.numeric[column] for column in widths]), list(widths.values())


def is_short(table: TableBlock) -> bool:
    """Then it stays on one page. Any other may break between rows, and repeats its header."""
    lines = (max(_length(cell) // _WRAPS_AT + text_of(cell).count("\n") for cell in row) + 1 for row in table.rows)
    return sum(lines) < _KEPT_WHOLE


def _fitted(widths: list[float]) -> Iterator[dict[int, float]]:
    part = {0: widths[0]}
    for column, width in enumerate(widths[1:], 1):
        if sum(part.values()) + width > TEXT_WIDTH:
            yield part
            part = {0: widths[0]}
        part[column] = width
    yield part


def _length(line: Line) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text_of(line))
