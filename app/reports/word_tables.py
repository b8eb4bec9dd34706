"""Tables that fit a Word page."""

from collections.abc import Sequence
from dataclasses import replace

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from iquery.app.reports.blocks import TableBlock
from iquery.app.reports.page_tables import is_short, page_parts
from iquery.app.reports.word_styles import border, element, shading, write_line


def add_table(word: Document, table: TableBlock) -> None:
    for part, widths in page_parts(table):
        _add_part(word, part, widths)
        gap = word.add_paragraph().paragraph_format
        gap.space_after, gap.line_spacing = Pt(0), Pt(8)


def _add_part(word: Document, table: TableBlock, widths: Sequence[float]) -> None:
    lines = [[[replace(span, bold=True) for span in cell] for cell in table.header], *table.rows]
    grid = word.add_table(len(lines), len(widths))
    grid.autofit = False
    for grid_column, width in zip(grid.columns, widths, strict=True):
        grid_column.width = Pt(width)
    style, stays_whole = word.styles["Table Text"].style_id, is_short(table)
    for index, (row, cells) in enumerate(zip(grid.rows, lines, strict=True)):
        row._tr.get_or_add_trPr().extend([element("cantSplit"), *([] if index else [element("tblHeader")])])
        for cell, line, width, is_number in zip(row.cells, cells, widths, table.numeric, strict=True):
            cell.width = Pt(width)
            rule = border("bottom", "D5DCE4", 4) if index else border("bottom", "64809C", 10)
            cell._tc.get_or_add_tcPr().extend([element("tcBorders", rule), *([] if index else [shading("EDF1F5")])])
            text = write_line(cell.paragraphs[0], line)
            text._p.style = style  # By its id, as python-docx would search all styles for each cell.
            text.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_number else WD_ALIGN_PARAGRAPH.LEFT
            text.paragraph_format.keep_with_next = index == 0 or (stays_whole and index + 1 < len(lines))
