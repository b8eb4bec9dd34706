"""The Word report's page, styles and footer, and the few pieces of XML that python-docx has no name for."""

import itertools
import re
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from iquery.app.reports.blocks import Line
from iquery.text import Language, printable, shorten

_MONOSPACE = "Consolas"
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_INK, _BLUE, _GREY, _LINK = "1D2733", "1F4E79", "5F6B78", "1F5FA8"
_bookmark_ids = itertools.count(1)

# Size, colour, bold, and the points before and after.
_STYLES = {
    "Normal": (10, _INK, False, 0, 7),
    "Title": (22, _BLUE, True, 0, 4),
    "Subtitle": (9, _GREY, False, 0, 14),
    "Heading 1": (13.5, _BLUE, True, 18, 6),
    "Heading 2": (11.5, _BLUE, True, 14, 2),
    "Heading 3": (10.5, _INK, True, 10, 4),
    "Small Print": (8.5, _GREY, False, 2, 6),
    "Table Text": (9, _INK, False, 2, 2),
    "Code": (8.5, _INK, False, 2, 8),
    "Note": (10, _INK, False, 0, 6),
    "Warning": (10, _INK, False, 0, 6),
}
_BOXES = {"Code": ("F4F6F9", "D5DCE4"), "Note": ("F1F4F8", "64809C"), "Warning": ("FEF5E4", "D98A00")}

# Word rejects properties that are out of the schema's order, so borders and shading go in before any of these.
_AFTER_SHADING = ("w:tabs", "w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:outlineLvl", "w:rPr")


def element(tag: str, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    made.extend(children)
    return made


def border(side: str, colour: str, eighths: int, space: int = 0) -> Any:
    return element(side, val="single", sz=eighths, space=space, color=colour)


def shading(colour: str) -> Any:
    return element("shd", val="clear", color="auto", fill=colour)


def xml_text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def write_line(paragraph: Paragraph, line: Line) -> Paragraph:
    for span in line:
        if span.target:
            add_bookmark(paragraph, span.target)
        run = paragraph.add_run(xml_text(span.text))
        run.bold, run.italic = span.bold or None, span.italic or None
        if span.code:
            run.font.name = _MONOSPACE
        if span.doubt is not None:
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        if span.anchor:
            run.font.color.rgb = RGBColor.from_string(_LINK)
            tooltip = {"tooltip": shorten(xml_text(span.hint), 250)} if span.hint else {}
            paragraph._p.append(element("hyperlink", run._r, anchor=span.anchor.replace("-", "_"), **tooltip))
    return paragraph


def add_bookmark(paragraph: Paragraph, name: str) -> None:
    identity = next(_bookmark_ids)
    start = element("bookmarkStart", id=identity, name=name.replace("-", "_"))
    paragraph._p.extend([start, element("bookmarkEnd", id=identity)])


def blank_document(language: Language) -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.3)
    for name in _STYLES:
        _define(document, name, language)
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = document.styles["Small Print"], WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(element("fldSimple", element("r", element("t")), instr="PAGE"))
    return document


def _define(document: Document, name: str, language: Language) -> None:
    size, colour, bold, before, after = _STYLES[name]
    styles: Any = document.styles
    style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    style.element._remove_rPr()  # The template's theme fonts would beat ours.
    style.font.name = _MONOSPACE if name == "Code" else "Arial"
    style.font.size, style.font.bold, style.font.color.rgb = Pt(size), bold, RGBColor.from_string(colour)
    style.element.rPr.rFonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    style.element.rPr.append(element("lang", val="en-US", eastAsia="zh-CN"))

    layout = style.paragraph_format
    layout.space_before, layout.space_after = Pt(before), Pt(after)
    layout.line_spacing = 1.0 if language == "zh" or name in ("Code", "Table Text") else 1.15
    properties = style.element.pPr
    for inherited in properties.findall(qn("w:pBdr")) + properties.findall(qn("w:numPr")):
        properties.remove(inherited)
    if name == "Subtitle":
        properties.insert_element_before(element("pBdr", border("bottom", _BLUE, 12, 6)), *_AFTER_SHADING)
    if name in _BOXES:
        fill, edge = _BOXES[name]
        layout.left_indent, layout.right_indent = Pt(9), Pt(5)
        sides = [border("top", fill, 4, 4), border("left", edge, 18, 6)]
        sides += [border("bottom", fill, 4, 4), border("right", fill, 4, 4)]
        properties.insert_element_before(element("pBdr", *sides), *_AFTER_SHADING)
        properties.insert_element_before(shading(fill), *_AFTER_SHADING)
