"""Which of a table's last rows are notes or totals. A row that may be data stays."""

import math
import re
from collections.abc import Sequence

from iquery.data.files.cells import kind_of
from iquery.data.files.grid import Grid, Row
from iquery.data.files.header import Body

# Without lookarounds: DuckDB runs these too.
SUBTOTAL = r"(?i)(?:.* )?sub-? ?totals?(?:[ :].*)?|.*小 *[计計][:：]?|zwischensumme|sous-total"
TOTAL = (
    r"(?i)(?:.* )?totals?:?|total[ :(].*|totale|totaal|totaux|sum:?|summe:?|gesamt\S*|insgesamt|итого:?"
    r"|.*(?:合 *[计計]|[总總] *[计計和])[:：]?"
)
_GRAND_TOTAL = re.compile(r"(?i)grand total:?|totals|total:|gesamt(?:summe|ergebnis)|[合总總] *[计計][:：]?")
_STATISTIC = re.compile(r"(?i)(?:average|avg|mean|median|overall|平均值?):?")
_NOTE = re.compile(
    r"(?i)[*†‡©]|#\W|```|\(?\d+ (?:rows?|records?)\b|\[\d\]|\(\d\) |"
    r"(?:notes?|sources?|data source|quelle|fuente|legend|key)\s*\d*\s*[:：]|"
    r"(?:generated|exported|printed|created|prepared|downloaded|updated|last updated) (?:on|by|at|from|\d)|"
    r"copyright|end of (?:report|file|data)|(?:注|备注|備註|说明|(?:数据|资料)?来源|制表人?)\s*\d*[:：]"
)


def count_notes(tail: Sequence[Row], body: Body) -> int:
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


def _may_be_note(row: Row, body: Body) -> bool:
    filled = len(row.filled)
    if body.usual_filled == 1 or filled <= max(1, body.usual_filled / 2):
        return True
    unlike_data = filled < body.usual_filled or body.labels(row)
    return not body.values(row) and bool((unlike_data and _is_worded(row)) or row.fields != body.rows[0].fields)


def _is_worded(row: Row) -> bool:
    return bool(_NOTE.match(row.filled[0])) or row.filled[0].endswith((":", "："))


def _is_stray(row: Row, body: Body, sparsest: int) -> bool:
    return bool(body.kinds) and not body.values(row) and 0 < len(row.filled) <= sparsest / 4


def _is_note(row: Row, body: Body, sparsest: int, *, after_gap: bool) -> bool:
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


def is_summary(row: Row, body: Body, grid: Grid, rows_above: str) -> bool:
    """Whether the last row sums up those above. Total is also a company's name, so the label alone is not enough."""
    numbers = [n for n, kind in body.kinds.items() if kind == "number" and kind_of(row.cells[n]) == "number"]
    words = [n for n, cell in enumerate(row.cells) if kind_of(cell) == "text"]
    others = [other for other in body.rows if other.line < row.line]
    if not numbers or not others or len(words) > 2:
        return False
    left_empty = [n for n, cell in enumerate(row.cells) if not cell and all(other.cells[n] for other in others)]
    lacks_identity = any(body.kinds.get(index) != "number" or index == 0 for index in left_empty)
    if not words:
        return lacks_identity and len(others) > 1 and _adds_up(row, numbers, grid, rows_above, 1e-9)
    label = row.cells[words[0]]
    is_total = re.fullmatch(TOTAL, label) or re.fullmatch(SUBTOTAL, label)
    if not is_total and not _STATISTIC.fullmatch(label):
        return False
    if not re.fullmatch(SUBTOTAL, label) and any(other.cells[words[0]] == label for other in others):
        return False  # A category, as in the tables of statistics offices.
    if _GRAND_TOTAL.fullmatch(label) or words[0] in body.kinds or (lacks_identity and len(words) == 1):
        return True
    without_totals = f"{rows_above} AND NOT regexp_full_match(coalesce(c{words[0]}, ''), '{SUBTOTAL}|{TOTAL}')"
    return _adds_up(row, numbers, grid, without_totals, 0.002, "sum" if is_total else "avg")


def _adds_up(row: Row, numbers: list[int], grid: Grid, rows: str, tolerance: float, function: str = "sum") -> bool:
    """In some column, with either decimal mark, since that is not settled yet."""
    values = [
        f"TRY_CAST(replace(regexp_replace(replace(c{index}, '(', '-'), '[^-0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"
        for index in numbers[-20:]
        for mark in ".,"
    ]
    [expected] = grid.bench.run(f"SELECT {', '.join(f'{function}({v})' for v in values)} FROM {grid.name} WHERE {rows}")
    [stated] = grid.bench.run(f"SELECT {', '.join(values)} FROM {grid.name} WHERE line = {row.line}")
    return any(a and b and math.isclose(a, b, rel_tol=tolerance) for a, b in zip(expected, stated, strict=True))
