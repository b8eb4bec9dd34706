"""Tables that fit a Word page."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Pt

from iquery.app.reports.blocks import Line, TableBlock, text_of
from iquery.app.reports.word_styles import TEXT_WIDTH, border, element, shading, write_line

_CHARACTER, _CELL_MARGINS = Pt(5.4), Pt(16)
_WRAPS_AT = 26  # Characters.
_KEPT_WHOLE = 15  # Rows. A longer table may break across pages.


def add_table(word: Document, table: TableBlock) -> None:
    """One that is wider than the page goes on below, in parts that each repeat its first column."""
    longest = [max(map(_length, column)) for column in zip(table.header, *table.rows, strict=True)]
    for widths in _parts([min(length, _WRAPS_AT) * _CHARACTER + _CELL_MARGINS for length in longest]):
        wrapping = [column for column in widths if longest[column] > _WRAPS_AT]
        spare = (TEXT_WIDTH if wrapping else TEXT_WIDTH * 0.6) - sum(widths.values())
        for column in (growing := wrapping or list(widths)):
            widths[column] += max(0, int(spare / len(growing)))
        _add_part(word, table, widths)
        gap = word.add_paragraph().paragraph_format
        gap.space_after, gap.line_spacing = Pt(0), Pt(8)


def _parts(widths: list[int]) -> Iterator[dict[int, int]]:
    part = {0: widths[0]}
    for column, width in enumerate(widths[1:], 1):
        if sum(part.values()) + width > TEXT_WIDTH:
            yield part
            part = {0: widths[0]}
        part[column] = width
    yield part


def _length(line: Line) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text_of(line))


def _add_part(word: Document, table: TableBlock, widths: Mapping[int, int]) -> None:
    lines = [[[replace(span, bold=True) for span in cell] for cell in table.header], *table.rows]
    grid = word.add_table(len(lines), len(widths))
    grid.autofit = False
    for grid_column, width in zip(grid.columns, widths.values(), strict=True):
        grid_column.width = Emu(width)
    style = word.styles["Table Text"].style_id
    for index, (row, cells) in enumerate(zip(grid.rows, lines, strict=True)):
        row._tr.get_or_add_trPr().extend([element("cantSplit"), *([] if index else [element("tblHeader")])])
        for cell, (column, width) in zip(row.cells, widths.items(), strict=True):
            cell.width = Emu(width)
            rule = border("bottom", "D5DCE4", 4) if index else border("bottom", "64809C", 10)
            cell._tc.get_or_add_tcPr().extend([element("tcBorders", rule), *([] if index else [shading("EDF1F5")])])
            text = write_line(cell.paragraphs[0], cells[column])
            text._p.style = style  # By its id, as python-docx would search all styles for each cell.
            text.alignment = WD_ALIGN_PARAGRAPH.RIGHT if table.numeric[column] else WD_ALIGN_PARAGRAPH.LEFT
            text.paragraph_format.keep_with_next = index == 0 or index + 1 < len(lines) <= _KEPT_WHOLE
