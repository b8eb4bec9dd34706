"""Rows that sum up other rows, which a query's sum would count twice. Their arithmetic gives them away."""

import math
import re
from collections.abc import Sequence

from iquery.data.files.grid import Grid, GridRow
from iquery.data.files.layout.header import Body
from iquery.data.files.types.cells import kind_of

# Without lookarounds: DuckDB runs these too.
_SPACED = "[ \u3000]*"
SUBTOTAL = rf"(?i)(?:.* )?sub-? ?totals?(?:[ :].*)?|.*小{_SPACED}[计計][:：]?|zwischensumme|sous-total"
TOTAL = (
    r"(?i)(?:.* )?totals?:?|total[ :(].*|total[et]|totaal|totaux|sum:?|summe:?|gesamt\S*|insgesamt|.* ergebnis|итого:?"
    rf"|.*(?:[合共]{_SPACED}[计計]|[总總]{_SPACED}[计計和]|汇总)(?:[(（].*)?[:：]?"
)
_GRAND_TOTAL = re.compile(rf"(?i)grand total:?|totals|total:|gesamt(?:summe|ergebnis)|[合总總]{_SPACED}[计計][:：]?")
_STATISTIC = re.compile(r"(?i)(?:average|avg|mean|median|overall|平均值?):?")
_EXACT, _ROUNDED = 1e-9, 0.002
_FEWEST_TERMS = 3


def is_total_label(cell: str) -> bool:
    return bool(re.fullmatch(TOTAL, cell) or re.fullmatch(SUBTOTAL, cell))


def is_summary(row: GridRow, body: Body, grid: Grid, rows_above: str) -> bool:
    """Whether the last row sums up those above. Total is also a company's name, so a label is not enough."""
    words = [n for n, cell in enumerate(row.cells) if kind_of(cell) == "text"]
    others = [other for other in body.rows if other.line < row.line]
    if not _numbers(row, body) or not others:
        return False
    left_empty = [n for n, cell in enumerate(row.cells) if not cell and all(other.cells[n] for other in others)]
    lacks_identity = any(body.kinds.get(index) != "number" or index == 0 for index in left_empty)
    if not words:
        return lacks_identity and len(others) > 1 and _adds_up(row, body, grid, rows_above) > 0
    label = row.cells[words[0]]
    if not is_total_label(label) and not _STATISTIC.fullmatch(label):
        return lacks_identity and len(others) > 1 and _adds_up(row, body, grid, rows_above) > 1
    if not re.fullmatch(SUBTOTAL, label) and any(other.cells[words[0]] == label for other in others):
        return False  # A category, as in the tables of statistics offices.
    if _GRAND_TOTAL.fullmatch(label) or words[0] in body.kinds or (lacks_identity and len(words) == 1):
        return True
    without_totals = f"{rows_above} AND NOT regexp_full_match(coalesce(c{words[0]}, ''), '{SUBTOTAL}|{TOTAL}')"
    function = "sum" if is_total_label(label) else "avg"
    return _adds_up(row, body, grid, without_totals, _ROUNDED if len(words) <= 2 else _EXACT, function) > 0


def _adds_up(row: GridRow, body: Body, grid: Grid, rows: str, tolerance: float = _EXACT, function: str = "sum") -> int:
    """In how many columns the row holds the sum of `rows`."""
    values = _values_sql(_numbers(row, body))
    [expected] = grid.staging.run(
        f"SELECT {', '.join(f'{function}({v})' for v in values)} FROM {grid.name} WHERE {rows}"
    )
    [stated] = grid.staging.run(f"SELECT {', '.join(values)} FROM {grid.name} WHERE line = {row.line}")
    agree = [bool(a and b and math.isclose(a, b, rel_tol=tolerance)) for a, b in zip(expected, stated, strict=True)]
    return sum(point or comma for point, comma in zip(agree[::2], agree[1::2], strict=True))


def may_be_total(row: GridRow, nearby: Sequence[GridRow], body: Body, grid: Grid, rows: str) -> bool:
    """Whether a row under any name, such as a country above its regions, holds the sums of all the other rows."""
    numbers = _numbers(row, body)

    def stands_out(index: int) -> bool:
        """This spares most tables a pass over all of their rows."""
        sizes = [size for other in nearby if (size := _size(other.cells[index]))]
        return len(sizes) >= _FEWEST_TERMS and _size(row.cells[index]) >= 0.9 * sum(sizes)

    large = sum(map(stands_out, numbers))
    if not large or len(body.values(row)) == len(row.filled):
        return False
    return _adds_up(row, body, grid, f"{rows} AND line <> {row.line}") >= min(2, large)


def group_totals(head: Sequence[GridRow], body: Body, grid: Grid, rows: str) -> str | None:
    """The condition that picks the totals below groups of rows, if the table has them and every one adds up.

    Unlike a category that is called Total, such a row leaves empty some cell that describes the others.
    """
    numbers = [index for index, kind in body.kinds.items() if kind == "number"]
    described = [n for n in range(grid.width) if n not in numbers and any(row.cells[n] for row in head)]
    labelled = [n for n in range(grid.width) if any(is_total_label(row.cells[n]) for row in head)]
    bare = any(body.values(row) and not any(row.cells[n] for n in described) for row in head)
    if not described or not (labelled or bare):
        return None
    empty = [f"c{index} IS NULL" for index in described]
    label = " OR ".join(f"regexp_full_match(coalesce(c{index}, ''), '{TOTAL}')" for index in labelled)
    condition = f"({label}) AND ({' OR '.join(empty)})" if labelled else " AND ".join(empty)
    for part in (f"{rows} AND line <= {head[-1].line}", rows):  # The first rows refute most at little cost.
        if not _groups_add_up(grid, part, condition, numbers, fewest=1 if labelled else 2):
            return None
    return condition


def _groups_add_up(grid: Grid, rows: str, condition: str, numbers: Sequence[int], fewest: int) -> bool:
    """Whether each row that meets the condition sums up those since the last such row, or all that came before."""
    values = _values_sql(numbers)
    terms = ", ".join(f"{value} AS v{n}" for n, value in enumerate(values))
    sums = ", ".join(
        f"sum(v{n}) FILTER (is_total) AS stated{n}, sum(v{n}) FILTER (NOT is_total) AS own{n}, "
        f"sum(own{n}) OVER (ORDER BY part) AS running{n}"
        for n in range(len(values))
    )
    agree = " OR ".join(
        f"abs(stated{n} - {expected}{n}) <= abs(stated{n}) * {_EXACT}"
        for n in range(len(values))
        for expected in ("own", "running")
    )
    [(proved,)] = grid.staging.run(f"""
        WITH marked AS (SELECT line, {condition} AS is_total, {terms} FROM {grid.name} WHERE {rows}),
        parted AS (SELECT *, count_if(is_total) OVER (ORDER BY line) - is_total::INTEGER AS part FROM marked),
        parts AS (SELECT count(*) AS size, bool_or(is_total) AS closed, {sums} FROM parted GROUP BY part)
        SELECT bool_and(({agree}) IS TRUE) AND max(size) > 2 AND count(*) >= {fewest} FROM parts WHERE closed""")
    return bool(proved)


def _numbers(row: GridRow, body: Body) -> list[int]:
    return [n for n, kind in body.kinds.items() if kind == "number" and kind_of(row.cells[n]) == "number"]


def _size(cell: str) -> float:
    """Roughly: one or two digits after the last mark are taken for decimals, and three for thousands."""
    whole = re.sub(r"[.,](\d\d?|\d{4,})\D*$", "", cell)
    return float(re.sub(r"\D", "", whole) or 0)


def _values_sql(columns: Sequence[int]) -> list[str]:
    """Each column's numbers twice, with either decimal mark, since that is not settled yet."""
    return [
        f"TRY_CAST(replace(regexp_replace(replace(c{index}, '(', '-'), '[^-0-9{mark}]', '', 'g'), ',', '.') AS DOUBLE)"
        for index in columns[-20:]
        for mark in ".,"
    ]
