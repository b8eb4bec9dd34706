"""Writes blocks as a Word document."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from docx.document import Document as WordDocument
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, Emu, Pt
from docx.text.paragraph import Paragraph as WordParagraph

from iquery.app.reports.blocks import (
    Block,
    Callout,
    Code,
    Document,
    Heading,
    Items,
    Line,
    Paragraph,
    Picture,
    Span,
    Table,
    text_of,
)
from iquery.app.reports.word_styles import MONOSPACE, TEXT_WIDTH, blank_document, border, element, shading
from iquery.text import printable, shorten

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_TALLEST_PICTURE = Cm(11)
_CHARACTER, _CELL_MARGINS = Pt(5.4), Pt(12)
_KEPT_WHOLE = 12  # Rows. A longer table may break across pages.


def write_word(document: Document, path: Path) -> None:
    word = blank_document(document.language)
    about = word.core_properties
    about.title, about.author, about.comments = shorten(_clean(document.title), 255), "iQuery", ""
    about.created = about.modified = datetime.now(UTC)
    word.add_paragraph(_clean(document.title), "Title")
    word.add_paragraph(_clean(document.byline), "Subtitle")
    _add(word, document.blocks)
    word.save(str(path))


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def _add(word: WordDocument, blocks: Sequence[Block], style: str = "Normal", depth: int = 0) -> None:
    for block in blocks:
        match block:
            case Heading(level, line, anchor, new_page):
                heading = _write(word.add_paragraph(style=f"Heading {level - 1}"), line)
                heading.paragraph_format.page_break_before = new_page or None
                if anchor:
                    _bookmark(heading, anchor, identity=len(word.element.body))
            case Paragraph(line, quiet):
                _write(word.add_paragraph(style="Small Print" if quiet else style), line)
            case Items():
                _add_items(word, block, style, depth)
            case Table():
                _add_table(word, block)
            case Picture(png, description):
                picture = word.add_picture(BytesIO(png))
                scale = min(TEXT_WIDTH / picture.width, _TALLEST_PICTURE / picture.height)
                picture.width, picture.height = Emu(int(picture.width * scale)), Emu(int(picture.height * scale))
                picture._inline.docPr.set("descr", description)
            case Code(text):
                word.add_paragraph(_clean(text), "Code")
            case Callout(tone, title, content):
                if title:
                    heading = _write(word.add_paragraph(style=tone.title()), [Span(title, bold=True)])
                    heading.paragraph_format.keep_with_next = True
                    heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(8), Pt(2)
                _add(word, content, tone.title(), depth)


def _add_items(word: WordDocument, items: Items, style: str, depth: int) -> None:
    """Markers are written out: Word's own numbering would run on from one list to the next."""
    for index, blocks in enumerate(items.items):
        marker = "•" if items.start is None else f"{items.start + index}."
        lead = blocks[0] if blocks and isinstance(blocks[0], Paragraph) else None
        is_boxed = style != "Normal"  # An indent would break the box.
        line = [Span(marker + (" " if is_boxed else "\t")), *(lead.line if lead else [])]
        layout = _write(word.add_paragraph(style=style), line).paragraph_format
        if not is_boxed:
            layout.left_indent, layout.first_line_indent = Pt(20 * (depth + 1)), Pt(-16)
            layout.space_after = Pt(3) if index + 1 < len(items.items) else None
        _add(word, blocks[1:] if lead else blocks, style, depth + 1)


def _add_table(word: WordDocument, table: Table) -> None:
    lines = [table.header, *table.rows]
    widths, scale = _fit(lines)
    grid = word.add_table(len(lines), len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = width
    style = word.styles["Table Text"].style_id
    for index, (row, cells) in enumerate(zip(grid.rows, lines, strict=True)):
        row._tr.get_or_add_trPr().extend([element("cantSplit"), *([] if index else [element("tblHeader")])])
        for cell, line, width, is_number in zip(row.cells, cells, widths, table.numeric, strict=True):
            cell.width = width
            rule = border("bottom", "D5DCE4", 4) if index else border("bottom", "64809C", 10)
            cell._tc.get_or_add_tcPr().extend([element("tcBorders", rule), *([] if index else [shading("EDF1F5")])])
            text = _write(cell.paragraphs[0], line)
            text._p.style = style  # By its id: looking a style up by name for each cell is ten times slower.
            text.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_number else None
            text.paragraph_format.keep_with_next = index == 0 or index + 1 < len(lines) <= _KEPT_WHOLE
            for run in text.runs:
                run.bold = run.bold or index == 0 or None
                run.font.size = Pt(max(6.5, round(19 * scale) / 2)) if scale < 1 else None
    gap = word.add_paragraph().paragraph_format
    gap.space_after, gap.line_spacing = Pt(0), Pt(7)


def _fit(lines: Sequence[Sequence[Line]]) -> tuple[list[Emu], float]:
    """Each column's width, by its text, and how much the type must shrink for the table to fit the page."""
    lengths = [min(36, max(_length(text_of(cell)) for cell in column)) for column in zip(*lines, strict=True)]
    wanted = [(length + 1) * _CHARACTER + _CELL_MARGINS for length in lengths]
    total = min(TEXT_WIDTH, max(sum(wanted), TEXT_WIDTH * 0.6))
    return [Emu(int(width * total / sum(wanted))) for width in wanted], min(1, total / sum(wanted))


def _length(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _write(paragraph: WordParagraph, line: Line) -> WordParagraph:
    for span in line:
        run = paragraph.add_run(_clean(span.text))
        run.bold, run.italic = span.bold or None, span.italic or None
        if span.code:
            run.font.name = MONOSPACE
        if span.anchor:
            paragraph._p.append(element("hyperlink", run._r, anchor=span.anchor.replace("-", "_")))
    return paragraph


def _bookmark(paragraph: WordParagraph, anchor: str, identity: int) -> None:
    start = element("bookmarkStart", id=identity, name=anchor.replace("-", "_"))
    paragraph._p.extend([start, element("bookmarkEnd", id=identity)])
