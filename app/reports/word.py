"""Writes blocks as a Word document."""

from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from docx.document import Document as WordDocument
from docx.shared import Cm, Emu, Pt

from iquery.app.reports.blocks import (
    Block,
    Callout,
    Code,
    Document,
    Heading,
    Items,
    Paragraph,
    Picture,
    Span,
    TableBlock,
)
from iquery.app.reports.word_styles import add_bookmark, blank_document, write_line, xml_text
from iquery.app.reports.word_tables import add_table
from iquery.text import shorten

_PICTURE_WIDTH, _TALLEST_PICTURE = Cm(13.5), Cm(18)


def write_word(document: Document, path: Path) -> None:
    word = blank_document(document.language)
    about = word.core_properties
    about.title, about.author, about.comments = shorten(xml_text(document.title), 255), "iQuery", ""
    about.created = about.modified = datetime.now(UTC)
    word.add_paragraph(xml_text(document.title), "Title")
    word.add_paragraph(xml_text(document.byline), "Subtitle")
    _add(word, document.blocks)
    word.save(str(path))


def _add(word: WordDocument, blocks: Sequence[Block], style: str = "Normal", depth: int = 0) -> None:
    for block in blocks:
        match block:
            case Heading(level, line, anchor, new_page):
                heading = write_line(word.add_paragraph(style=f"Heading {level - 1}"), line)
                heading.paragraph_format.page_break_before = new_page or None
                if anchor:
                    add_bookmark(heading, anchor)
            case Paragraph(line, quiet):
                write_line(word.add_paragraph(style="Small Print" if quiet else style), line)
            case Items():
                _add_items(word, block, style, depth)
            case TableBlock():
                add_table(word, block)
            case Picture(png, description):
                picture = word.add_picture(BytesIO(png))
                scale = min(_PICTURE_WIDTH / picture.width, _TALLEST_PICTURE / picture.height)
                picture.width, picture.height = Emu(int(picture.width * scale)), Emu(int(picture.height * scale))
                picture._inline.docPr.set("descr", description)
            case Code(text):
                word.add_paragraph(xml_text(text), "Code")
            case Callout(tone, title, content):
                if title:
                    heading = write_line(word.add_paragraph(style=tone.title()), [Span(title, bold=True)])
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
        layout = write_line(word.add_paragraph(style=style), line).paragraph_format
        if not is_boxed:
            layout.left_indent, layout.first_line_indent = Pt(20 * (depth + 1)), Pt(-16)
            layout.space_after = Pt(3) if index + 1 < len(items.items) else None
        _add(word, blocks[1:] if lead else blocks, style, depth + 1)
