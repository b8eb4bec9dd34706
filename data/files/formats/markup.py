"""HTML tables and Excel 2003's XML, which many web applications export under the name .xls."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import MAX_COLUMNS, Grid, check_width
from iquery.data.files.inputs import UnreadableFile

_START = re.compile(r"\s*<(?:!doctype|!--|\?xml|html|head|body|meta|style|table|div|workbook)", re.IGNORECASE)
_MAX_BYTES = 200 * 2**20
_MAX_ROW_SPAN = 65534  # As in HTML.


def is_markup(text: TextFile) -> bool:
    return bool(_START.match(text.start))


def read_markup(text: TextFile) -> list[Grid]:
    from lxml import etree

    label = text.file.label
    if text.size > _MAX_BYTES:
        raise UnreadableFile(f"{label} is a web page of more than 200 MB. Save it as CSV.")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring("".join(text.lines()).encode(), parser)
    if root is None or root.find(".//table") is None:
        raise UnreadableFile(f"{label} is a web page or a document with no table in it. Save it as CSV or .xlsx.")
    for line_break in root.iter("br"):
        line_break.text = " "
    grids = []
    for part in root.findall(".//worksheet") or [root]:
        grid = text.new_grid()
        grid.sheet = part.get("ss:name", text.file.stem)
        grid.choices = text.choices.for_sheet(grid.sheet)
        grids.append(grid.fill(enumerate(_rows(grid, part.iter("table")), 1)))
    return grids


def _rows(grid: Grid, tables: Iterable[Any]) -> Iterator[list[str]]:
    """A page's tables one below another, since a title or a header often has a table to itself."""
    for table in tables:
        spanning: dict[int, tuple[int, str]] = {}  # By column: the last row that a cell covers, and its text.
        own_rows = table.xpath("(tr | row | */tr)[not(.//table)]")
        for number, row in enumerate(own_rows):
            cells = {index: text for index, (last, text) in spanning.items() if number <= last}
            index = 0
            for cell in row.iterchildren("td", "th", "cell"):
                index = max(index, _number(cell, "ss:index") - 1)
                while index in cells:
                    index += 1
                cells[index] = text = _text(grid, cell, index)
                across = max(_number(cell, "colspan"), _number(cell, "ss:mergeacross") + 1)
                down = min(max(_number(cell, "rowspan") - 1, _number(cell, "ss:mergedown")), _MAX_ROW_SPAN)
                # A label holds for each of its rows. An amount that was repeated would be summed twice.
                label = text if not index or re.search(r"[^\W\d]", text) else ""
                for offset in range(min(across, MAX_COLUMNS)) if down else ():
                    spanning[index + offset] = (number + down, "" if offset else label)
                index += across
            check_width(grid.label, max(cells, default=0) + 1)
            yield [cells.get(index, "") for index in range(max(cells, default=-1) + 1)]
        yield []


def _text(grid: Grid, cell: Any, index: int) -> str:
    data = cell.find("data")
    if data is not None and data.get("ss:type") == "Number":
        grid.point_columns.add(index)
    text = "".join((cell if data is None else data).itertext())
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def _number(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return int(value[:9]) if value.isdecimal() else 0
