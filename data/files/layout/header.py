"""Which of a table's first rows names its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from iquery.data.files.grid import GridRow
from iquery.data.files.layout.table import GridTable, among_sql
from iquery.data.files.types.cells import Kind, is_year, kind_of, usual_kind
from iquery.errors import SetupError
from iquery.text import language_of

_DETAIL = re.compile(r"(?i)report|title|source|export|generat|creat|print|author|owner|date|period|version|filter")
_STATED_DETAIL = re.compile(r"(?!Unnamed)[^\d:：]+(?:： ?|: )\S")  # Company: Acme
_COMMENT = re.compile(r"#|//|```")
_UNFINISHED = re.compile(r"(?i)(?:\b(?:of|per|in|by|to|for|at|on|and)|[-/&])$")
_HEADER_WORD = re.compile(
    r"(?i)(?:name|date|type|code|id|no|number|amount|total|value|price|cost|count|qty|quantity|rate|description)s?\.?|"
    r"名称|日期|类型|[编代][码号]|金额|数量|单价"
)
_MORE_ROWS = 2
_SAMPLE_ROWS = 300


class Body:
    """What a table's rows usually look like, judged from a sample of them."""

    def __init__(self, rows: Sequence[GridRow]):
        rows = [row for row in rows if row.filled]
        counts = [len(row.filled) for row in rows]
        wide = [count for count in counts if count > 1]
        self.usual_filled = median_high(wide or counts or [0])
        if len(wide) < len(counts) / 10:
            self.usual_filled = 1
        self.rows = [row for row in rows if len(row.filled) > self.usual_filled / 2]
        self.all_rows = rows
        self.kinds: dict[int, Kind] = {}
        """For the columns that hold something other than text."""
        self._years: set[int] = set()
        for index, cells in enumerate(zip(*(row.cells for row in self.rows[1:] or self.rows), strict=True)):
            kinds = Counter(map(kind_of, cells))
            kind = usual_kind(kinds)
            if kind != "text":
                self.kinds[index] = kind
                if len(self.rows) > 1 and sum(map(is_year, cells)) > kinds[kind] / 2:
                    self._years.add(index)

    def labels(self, row: GridRow) -> int:
        """How many cells stand over a column of numbers or dates without being one."""
        return sum(kind_of(row.cells[index]) not in (kind, "missing") for index, kind in self.kinds.items())

    def values(self, row: GridRow) -> list[str]:
        return [row.cells[index] for index, kind in self.kinds.items() if kind_of(row.cells[index]) == kind]

    def numbered_labels(self, row: GridRow) -> int:
        """Years, or 0, 1, 2 and so on, can be names as well."""
        values = self.values(row)
        steps = {int(b) - int(a) for a, b in pairwise(values)} if all(map(str.isdecimal, values)) else set()
        if values and all(map(is_year, values)):
            in_sequence = len(values) > 2 and len(steps) == 1 and 0 not in steps
            return len(values) if in_sequence or not any(row.cells[index] for index in self._years) else 0
        if len(values) < 3 or len(steps) != 1 or min(steps) < 1 or values[0] not in ("0", "1"):
            return 0
        whole_numbers_below = all(cell.isdecimal() for other in self.rows[1:4] for cell in self.values(other))
        return len(values) if len(values) > 5 or not whole_numbers_below else 0

    def is_data(self, row: GridRow) -> bool:
        return bool(self.values(row)) and not self.labels(row) and not self.numbered_labels(row)


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    """Empty where the table has no header."""
    first_line: int
    data_line: int
    """The data begin on this line or after it."""
    fields: int
    notes: tuple[str, ...] = ()
    rows: tuple[GridRow, ...] = ()
    """Those that the names were made of."""
    units: GridRow | None = None
    """A further row that the names do without: of units, or of the names in another language."""


def chosen_header(table: GridTable, chosen: int | list[int]) -> tuple[Header, Body]:
    """The header on the user's lines; line 0 stands for none."""
    grid = table.grid
    lines = sorted(chosen) if isinstance(chosen, list) else [chosen]
    body = Body(grid.rows(f"{table.rows_sql} AND line >= {lines[-1]}", _SAMPLE_ROWS))
    if lines == [0]:
        return Header((), 0, 0, grid.width), body
    rows = grid.rows(f"{table.rows_sql} AND {among_sql(lines)}", len(lines))
    if len(rows) < len(set(lines)):
        raise SetupError(f"The choice header_row = {chosen} for {grid.label} names an empty row. Correct it.")
    row = _joined(rows)
    return Header(row.cells, lines[0], lines[-1] + 1, row.fields, rows=tuple(rows)), body


def find_header(rows: Sequence[GridRow], body: Body) -> Header:
    """`rows` are the first rows, blank ones too."""
    index = _above_values(rows, body) if body.kinds else _above_text(rows, body)
    if index is None:
        line = next((row for row in rows if body.is_data(row) and not _is_caption(row, body)), body.rows[0]).line
        note = "found no header, so the columns are named column_1 and so on"
        return Header((), line, line, Counter(row.fields for row in body.rows).most_common()[0][0], (note,))

    row, first, last = rows[index], index, index
    used, units = [row], None
    while last + 1 < len(rows) and last - index < _MORE_ROWS and _continues_header(row, rows[last + 1], body):
        last += 1
        if _is_complete(row.cells, rows[last].cells) and not units and _only_explains(row, rows[last]):
            units = rows[last]
        else:
            used.append(rows[last])
            row = _joined(used)
    while first and index - first < _MORE_ROWS and _groups(rows[first - 1], row, body, joined=first < index):
        first -= 1
        used.insert(0, rows[first])
        row = _joined(used)
    notes = ["joined the rows of the header"] if len(used) > 1 else []
    years = body.numbered_labels(row) > 1 and all(map(is_year, body.values(row)))
    doubtful = body.numbered_labels(row) and not body.labels(row) and not years
    if doubtful and not notes:
        notes.append(f"took {', '.join(row.filled[:4])} for the header")
    return Header(row.cells, row.line, rows[last].line + 1, row.fields, tuple(notes), tuple(used), units)


def _is_caption(row: GridRow, body: Body) -> bool:
    """A title, a comment, or a detail such as `Exported:, 5 May`."""
    filled = row.filled
    if len(filled) <= 2 and filled[0].endswith((":", "：")) and not filled[-1].endswith((":", "：")):
        return True
    if _STATED_DETAIL.match(row.cells[0]) and len(filled) < body.usual_filled and not _is_above_data(row, body):
        return True
    if _COMMENT.match(filled[0]) and (len(filled) < body.usual_filled or _comment_goes_on(row, body)):
        return True
    if len(filled) == 1 and _names_the_figures(row, body):
        return False
    return len(filled) == 1 < body.usual_filled and (bool(row.cells[0]) or body.usual_filled > 2)


def _names_the_figures(row: GridRow, body: Body) -> bool:
    """A header may name nothing but its one column of figures."""
    return _is_above_data(row, body) and not row.cells[0] and body.labels(row) + body.numbered_labels(row) == 1


def _is_above_data(row: GridRow, body: Body) -> bool:
    following = next((other for other in body.rows if other.line > row.line), None)
    return following is not None and following.line == row.line + 1 and body.is_data(following)


def _comment_goes_on(row: GridRow, body: Body) -> bool:
    """`# x,y` directly above the data is a header. Above another row of labels, it is a comment with commas."""
    following = next((other for other in body.rows if other.line > row.line), None)
    return (
        " " in row.filled[0] and following is not None and bool(body.labels(following)) and not body.values(following)
    )


def _above_values(rows: Sequence[GridRow], body: Body) -> int | None:
    """The row with the most labels over the columns of numbers and dates."""
    best, best_score = None, (0, 0)
    widest_data = data_rows = 0
    after_gap = False
    for index, row in enumerate(rows):
        filled = len(row.filled)
        if not filled:
            after_gap = True
            continue
        if _is_caption(row, body):
            continue
        if body.is_data(row):
            data_rows += 1
            widest_data = max(widest_data, filled)
            if (best is not None and best_score[1] >= body.usual_filled) or data_rows > 20:
                break
        else:
            score = (2 * body.labels(row) + body.numbered_labels(row), filled)
            # Below what looked like data, only an unmistakable header shows that it was a block of details.
            all_labels = not body.values(row) and body.labels(row) == len(body.kinds)
            eligible = not data_rows or (all_labels and (after_gap or filled > widest_data))
            if eligible and score[0] and (score > best_score or (score == best_score and after_gap)):
                best, best_score = index, score
        after_gap = False
    first = next((row for row in rows if row.filled and not _is_caption(row, body)), body.rows[0])
    if best is None and not body.is_data(first):
        return _above_text(rows, body)
    return best


def _above_text(rows: Sequence[GridRow], body: Body) -> int | None:
    """With only text to go by, the first row that is about as wide as the table."""
    candidates = [index for index, row in enumerate(rows) if row.filled and not _is_caption(row, body)]
    if not candidates:
        return next(index for index, row in enumerate(rows) if row.filled)
    half = body.usual_filled / 2
    # The first column often goes without a name.
    wide = (n for n in candidates if len(rows[n].filled) + (not rows[n].cells[0] and body.usual_filled == 2) > half)
    best = next(wide, candidates[0])
    for index in candidates[1:10]:
        if index <= best or body.is_data(rows[index]):
            continue
        first, row = rows[best], rows[index]
        after_gap = not rows[index - 1].filled
        is_title = body.usual_filled == 1 and index == best + 2 and len(first.filled[0].split()) > 2
        cut_short = first.fields < row.fields == body.rows[-1].fields and row.fields - first.fields > 1
        narrower = len(first.filled) < body.usual_filled <= len(row.filled)
        block = [other.filled for other in rows[best:index] if other.filled]
        pairs = len(block) > 1 and all(len(cells) <= 2 for cells in block)
        details = pairs and sum(bool(_DETAIL.match(cells[0])) for cells in block) > len(block) / 2
        if (after_gap and (narrower or is_title or details)) or (
            narrower and (cut_short or (pairs and len(row.filled) > 2))
        ):
            best = index
    header = rows[best]
    below = [row for row in rows[best + 1 :] if row.cells != header.cells]
    repeats = [sum(row.cells[n] == cell for row in below) for n, cell in enumerate(header.cells) if cell]
    recurring = sum(count > len(below) / 10 for count in repeats)
    is_value = any(_is_value(cell, [row.cells[n] for row in below]) for n, cell in enumerate(header.cells))
    return None if is_value or recurring >= max(len(header.filled) / 2, 1) else best


def _is_value(cell: str, below: Sequence[str]) -> bool:
    """An address, or a code such as AB-123 above others of its pattern."""
    patterns = {re.sub("[A-Za-z]", "a", re.sub(r"\d", "9", text)) for text in (cell, *below) if text}
    is_code = sum(map(str.isdigit, cell)) > 2 and any(below) and len(patterns) == 1
    return is_code or bool(re.fullmatch(r"\S+@\S+\.\w+|https?://\S+", cell))


def _is_complete(names: Sequence[str], other_row: Sequence[str]) -> bool:
    """Whether these names tell the columns apart with no help from the header's other row."""
    needed = [name for name, other in zip(names, other_row, strict=True) if name or other]
    return all(needed) and len(set(needed)) == len(needed)


def _continues_header(row: GridRow, below: GridRow, body: Body) -> bool:
    """Units or sub-headings. A row of data would have something in its columns of text."""
    numbered = body.numbered_labels(below) > 1 and not _is_complete(row.cells, below.cells)
    if not body.values(below) and _is_stepped(row, below, body):
        return True
    if not numbered and (body.values(below) or not body.labels(below)):
        return False
    if not numbered and any(re.match(r"[<>~≈≤≥] ?\d", cell) for cell in below.filled):
        return False
    beside = [cell for n, cell in enumerate(below.cells) if cell and n not in body.kinds and cell != row.cells[n]]
    fills_gaps = any(below.cells[index] and not row.cells[index] for index in body.kinds if index)
    in_brackets = all(cell[0] in "([（" for cell in below.filled)
    all_named = (
        _names_all(below, body) or _runs_on(row, below, body) or (numbered and len(set(row.filled)) < len(row.filled))
    )
    is_section_title = len(below.filled) == 1 < len(body.kinds) and bool(below.cells[0])
    return not is_section_title and below.cells != row.cells and (not beside or fills_gaps or in_brackets or all_named)


def _is_stepped(row: GridRow, below: GridRow, body: Body) -> bool:
    """Whether the row names just the columns that the header left out. One cell alone may head a section."""
    if not below.filled or any(upper and lower for upper, lower in zip(row.cells, below.cells, strict=True)):
        return False
    pattern = [bool(cell) for cell in below.cells]
    later = [other for other in body.all_rows if other.line > below.line]
    return not any(
        [bool(cell) for cell in other.cells] == pattern for other in later if other.line < body.rows[-1].line
    )


def _runs_on(row: GridRow, below: GridRow, body: Body) -> bool:
    """Whether the names run on into a row that has words over every column of values, and is unlike the data."""
    later = [other for other in body.rows if other.line > below.line]
    if not later or body.labels(below) < len(body.kinds) or sum(map(body.labels, later)) > len(later) / 10:
        return False
    cells = [(n, cell) for n, cell in enumerate(below.cells) if cell and n not in body.kinds]
    if any(cell == other.cells[n] for n, cell in cells for other in later):
        return False
    return (
        any(map(_UNFINISHED.search, row.filled))
        or any(
            _HEADER_WORD.fullmatch(cell)
            or cell[0] in "([（"
            or (
                cell[0].islower()
                and row.cells[n][:1].isupper()
                and not any(other.cells[n][:1].islower() for other in later)
            )
            for n, cell in cells
        )
        or all(_HEADER_WORD.fullmatch(below.cells[n]) or below.cells[n][0] in "([（" for n in body.kinds)
    )


def _only_explains(row: GridRow, below: GridRow) -> bool:
    """Units and translations, unlike the second half of a name."""
    in_brackets = all(cell[0] in "([（" for cell in below.filled)
    is_translation = language_of(" ".join(row.filled)) != language_of(" ".join(below.filled))
    are_symbols = not any(len(re.sub(r"\W", "", cell)) > 3 or _HEADER_WORD.fullmatch(cell) for cell in below.filled)
    return in_brackets or is_translation or are_symbols


def _names_all(row: GridRow, body: Body) -> bool:
    """Whether the row has a name of its own over each column of values. Two such words could also be remarks."""
    names = {row.cells[index] for index in body.kinds}
    if not body.labels(row) == len(names) == len(body.kinds) > 1:
        return False
    later = [other for other in body.rows if other.line >= row.line + _MORE_ROWS]
    recurs = any(cell and cell == other.cells[n] for other in later for n, cell in enumerate(row.cells))
    return len(names) > 2 or not (recurs or any(map(body.labels, later)) or re.search(r"\d", "".join(names)))


def _groups(above: GridRow, row: GridRow, body: Body, *, joined: bool) -> bool:
    """Whether the row above holds group names, which the header needs to tell its columns apart."""
    is_top_of_three = joined and len(above.filled) > 1 and not body.values(above)
    is_needed = is_top_of_three or all(map(is_year, above.filled)) or not _is_complete(row.cells, above.cells)
    if not any(above.cells[1:]) or not is_needed or _STATED_DETAIL.match(above.cells[0]):
        return False
    return not (len(above.filled) == 2 and _is_caption(above, body))


def _joined(rows: Sequence[GridRow]) -> GridRow:
    """A group's name stands over its first column alone. It holds until the next name in its row, or in one above."""
    names, groups = [], [""] * len(rows)
    for cells in zip(*(row.cells for row in rows), strict=True):
        if not any(cells):
            groups = [""] * len(rows)
        highest = next((level for level, cell in enumerate(cells) if cell), 0)
        groups[highest:] = cells[highest:]
        names.append(" ".join(dict.fromkeys(filter(None, groups))))
    return GridRow(rows[0].line, max(row.fields for row in rows), tuple(names))
