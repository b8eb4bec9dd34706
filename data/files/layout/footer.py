"""Which of a table's last rows are notes. A row that may be data stays."""

import re
from collections.abc import Sequence

from iquery.data.files.grid import GridRow
from iquery.data.files.layout.header import Body
from iquery.data.files.types.cells import kind_of

NOTE = (
    r"(?i:[*†‡©]|#\W|```|[-=_]{10}|(?:共计?|\S+[:：]) ?\d+ ?[笔条]|\(?\d+ (?:rows?|records?)\b|\[\d\]|\(\d\) |"
    r"(?:notes?|sources?|data source|quelle|fuente|legend|key)\s*\d*\s*[:：]|"
    r"(?:generated|exported|printed|created|prepared|downloaded|updated|last updated) (?:on|by|at|from|\d)|"
    r"copyright|end of (?:report|file|data)|(?:注|备注|備註|说明|(?:数据|资料)?来源|制表人?)\s*\d*[:：])"
)
_NOTE = re.compile(NOTE)


def count_notes(tail: Sequence[GridRow], body: Body) -> int:
    """How many rows at the end of `tail` (blank ones too) are notes below the table."""
    start = len(tail)
    while start and _may_be_note(tail[start - 1], body):
        start -= 1
    if start == 0:
        return 0
    sparsest = min((len(row.filled) for row in tail[:start] if row.filled), default=0)
    for index in range(start, len(tail)):
        row = tail[index]
        if row.filled and _is_note(row, body, sparsest, after_gap=not tail[index - 1].filled):
            rest = [other for other in tail[index:] if other.filled]
            # A heading in mid-table, with sparse data below it, is no footnote.
            if sum(bool(body.values(other)) and not _is_worded(other) for other in rest) <= len(rest) / 2:
                runs_on = not _is_worded(row) and row.cells[0] == ""  # The text began in the rows above.
                while runs_on and index > start and _is_stray(tail[index - 1], body, sparsest):
                    index -= 1
                return len(tail) - index
    return 0


def _may_be_note(row: GridRow, body: Body) -> bool:
    filled = len(row.filled)
    if row.fields <= body.rows[0].fields / 2 and filled and _is_worded(row):
        return True  # A note with a comma in it.
    if filled > 1 and any(kind == "number" == kind_of(row.cells[index]) for index, kind in body.kinds.items() if index):
        return False  # A figure leaves the data only by its arithmetic.
    if body.usual_filled == 1 or filled <= max(1, body.usual_filled / 2):
        return True
    unlike_data = filled < body.usual_filled or body.labels(row)
    return not body.values(row) and bool((unlike_data and _is_worded(row)) or row.fields != body.rows[0].fields)


def _is_worded(row: GridRow) -> bool:
    return bool(_NOTE.match(row.filled[0])) or row.filled[0].endswith((":", "："))


def _is_stray(row: GridRow, body: Body, sparsest: int) -> bool:
    return bool(body.kinds) and not body.values(row) and 0 < len(row.filled) <= sparsest / 4


def _is_note(row: GridRow, body: Body, sparsest: int, *, after_gap: bool) -> bool:
    first = next(index for index, cell in enumerate(row.cells) if cell)
    text = row.cells[first]
    column = [other.cells[first] for other in body.rows if other.line < row.line]
    if _is_worded(row) and not any(_NOTE.match(cell) for cell in column):
        return True
    if body.values(row) or kind_of(text) != "text" or text in column:
        return False
    bare = all(row.fields < other.fields for other in body.rows if other.line < row.line)
    is_sentence = (len(text.split()) > (2 if bare else 3) or len(text.encode()) > 30) and len(text) > 1.5 * max(
        map(len, column or [""])
    )
    if body.usual_filled == 1:
        return (after_gap or is_sentence) and bool(body.labels(row))
    if body.labels(row) or is_sentence:
        return True
    if after_gap:
        return len(row.filled) < sparsest
    return _is_stray(row, body, sparsest) and len(text.split()) > max(len(cell.split()) for cell in column or [""])
