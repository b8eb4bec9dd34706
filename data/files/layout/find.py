"""Where the tables are in a grid, and what around them is no data."""

import re
from dataclasses import replace
from itertools import pairwise

from iquery.data.files.choices import SUFFIX
from iquery.data.files.grid import Grid, GridRow, cells_sql
from iquery.data.files.inputs import UnreadableFile
from iquery.data.files.layout.footer import count_notes
from iquery.data.files.layout.gaps import fill_down, join_continuations
from iquery.data.files.layout.header import Body, Header, chosen_header, find_header
from iquery.data.files.layout.table import GridTable, among_sql
from iquery.data.files.layout.totals import find_totals
from iquery.data.files.names import counted, literal, shown
from iquery.errors import SetupError

_SAMPLE_ROWS = 300
_MAX_TABLES = 50
_RULE = re.compile(r"[-=:+ ]+")


def find_tables(grid: Grid) -> list[GridTable]:
    """Usually one; none if the grid is blank; more where tables stand side by side, or one below another."""
    tables: list[GridTable] = []
    is_one = grid.choices.range or grid.choices.header_row is not None
    start: int | None
    start, last = _extent(grid)
    while start is not None:
        head = grid.rows(f"line BETWEEN {start} AND {last}", _SAMPLE_ROWS)
        if not tables and not is_one and (gutter := _gutter(grid, head)):
            return [table for part in grid.split(gutter) for table in find_tables(part)]
        following = _next_table(grid, head) if len(tables) < _MAX_TABLES and not is_one else None
        table = GridTable(grid, start, following - 1 if following else last)
        _lay_out(table, [row for row in head if row.line <= table.last_line])
        tables.append(table)
        start = following
    return tables


def table_of_records(grid: Grid, names: list[str]) -> GridTable:
    """Records name their own values, and nothing stands around them."""
    grid.staging.run(f"UPDATE {grid.name} SET reason = NULL WHERE reason = 'blank'")
    table = GridTable(grid, *_extent(grid))
    table.name_columns(dict(enumerate(names)))
    _skip_chosen(table)
    return table


def _extent(grid: Grid) -> tuple[int, int]:
    [(first, last)] = grid.staging.run(f"SELECT min(line), max(line) FROM {grid.name} WHERE reason IS NULL")
    return first, last


def _gutter(grid: Grid, head: list[GridRow]) -> int | None:
    """An empty column between two tables: the second has labels of its own, and another length or the same names."""
    used = [index for index in range(grid.width) if any(row.cells[index] for row in head)]
    for left, right in pairwise(used[1:-1]):
        if right == left + 1 or Body(head).kinds.get(right) == "number":
            continue
        sides = [[row for row in head if any(row.cells[part])] for part in (slice(right), slice(right, None))]
        if sum(all(row.cells[right : right + 2]) for row in head) < 3:
            continue
        if sides[1][-1].line - sides[1][0].line >= 1.25 * len(sides[1]):
            continue  # Scattered remarks beside a table.
        pairs = ((row.cells[used[0] : used[0] + 2], row.cells[right : right + 2]) for row in head[:5])
        same_names = any(all(first) and first == second for first, second in pairs)
        lengths_differ = sides[0][-1] is not sides[1][-1] and all(len(side[-1].filled) > 1 for side in sides)
        if same_names or lengths_differ:
            return right
    return None


def _next_table(grid: Grid, head: list[GridRow]) -> int | None:
    """The line of a new header, below a blank row that ends a table with a header and data of its own."""
    gaps = grid.staging.run(
        f"SELECT line FROM {grid.name} WHERE line > {head[0].line} AND reason = 'blank' ORDER BY 1 LIMIT 100"
    )
    if not gaps:
        return None
    nearby = " OR ".join(f"line BETWEEN {line} AND {line + 5}" for (line,) in gaps)
    rows = {row.line: row for row in grid.rows(nearby, 600)}
    for (gap,) in gaps:
        block = [rows[line] for line in range(gap + 1, gap + 6) if line in rows]
        titles = next((n for n, row in enumerate(block) if len(row.filled) != 1), 0)
        block = block[titles:]
        if len(block) < 2 or len(block[0].filled) < 2 or len(block[1].filled) < 2:
            continue
        below = Body(block[:2])
        if below.values(block[0]) or not below.kinds or below.labels(block[0]) < len(below.kinds):
            continue
        earlier = [row for row in head if row.line < gap]
        above = Body(earlier)
        if not above.kinds:
            continue
        header = find_header(earlier, above)
        data = [row for row in above.rows if row.line >= header.data_line and above.is_data(row)]
        is_details = above.usual_filled <= 2 and (len(data) < len(above.rows) - 1 or len(data) < 2)
        if header.names and data and not is_details and header.names != block[0].cells:
            return int(gap + 1)
    return None


def _lay_out(table: GridTable, head: list[GridRow]) -> None:
    grid = table.grid
    _skip_chosen(table)
    header, body = _take_header(table, [row for row in head if row.line not in grid.choices.skip_rows] or head)
    join_continuations(table, body)
    tail = grid.rows(
        f"line BETWEEN {header.data_line} AND {table.last_line} AND coalesce(reason, 'blank') = 'blank'",
        _SAMPLE_ROWS,
        last=True,
    )
    if count := count_notes(tail, body):
        table.leave_out(f"line >= {tail[-count].line}", "below the table")
    _note_blank_rows(table)
    if grid.choices.find_totals:
        find_totals(table, body, tail)
    if grid.sheet is None:
        header = _check_lengths(table, header, body)

    names = header.names or ("",) * grid.width
    unnamed = [index for index, name in enumerate(names) if not name]
    counts = ", ".join(["count(*)", *(f"count(c{index})" for index in unnamed)])
    [(rows, *filled)] = grid.staging.run(f"SELECT {counts} FROM {grid.name} WHERE {table.rows_sql}")
    empty = {index for index, count in zip(unnamed, filled, strict=True) if not count}
    table.name_columns({index: name for index, name in enumerate(names) if index not in empty})
    if not table.columns:
        raise SetupError(f"The choices for {grid.label} leave no table. Check its range and rows.")
    if not rows:
        table.notes.append("it has a header but no rows")
    fill_down(table, body)


def _skip_chosen(table: GridTable) -> None:
    if lines := table.grid.choices.skip_rows:
        table.leave_out(among_sql(lines), "chosen")


def _take_header(table: GridTable, head: list[GridRow]) -> tuple[Header, Body]:
    grid, kept = table.grid, table.grid.choices.keep_rows
    if grid.choices.header_row is None:
        body = Body(head)
        header = find_header([row for row in head if row.line not in kept] or head, body)
    else:
        header, body = chosen_header(table, grid.choices.header_row)
    table.leave_out(f"line < {header.first_line}", "above the header")
    if header.units:
        table.units = {index: unit for index, unit in enumerate(header.units.cells) if unit}
        table.leave_out(f"line = {header.units.line}", "further header")
    table.leave_out(f"line < {header.data_line}", "header")
    table.notes += header.notes
    for row in header.rows:
        same = [f"c{index} = {literal(name)}" for index, name in enumerate(row.cells) if name]
        if len(same) > 1 or (same and body.kinds):
            table.leave_out(" AND ".join(same[:20]), "repeated header")
    if grid.width > 1 and any(_RULE.fullmatch("".join(row.cells)) for row in head if row.line == header.data_line):
        table.leave_out(f"line = {header.data_line}", "ruled")
    return header, body


def _note_blank_rows(table: GridTable) -> None:
    """Those between rows of data."""
    grid = table.grid
    [(first, last)] = grid.staging.run(f"SELECT min(line), max(line) FROM {grid.name} WHERE {table.rows_sql}")
    [(count, line)] = grid.staging.run(
        f"SELECT count(*), min(line) FROM {grid.name} "
        f"WHERE line BETWEEN {first or 0} AND {last or 0} AND reason = 'blank'"
    )
    if count:
        table.notes.append(f"skipped {counted(count, 'blank row')} ({table.starting(count, line)})")


def _check_lengths(table: GridTable, header: Header, body: Body) -> Header:
    """A line with too many cells has values under the wrong names, and nothing tells which."""
    grid = table.grid
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=header.fields)
    short, line = table.count(f"fields < {named}")
    if short:
        table.notes.append(f"filled up {counted(short, 'short row')} with missing values (from line {line})")
    if header.fields >= grid.width:
        return header
    long, line = table.count(f"coalesce({cells_sql(range(header.fields, grid.width))}) IS NOT NULL")
    if not long:
        return header
    if not table.count(f"fields <> {header.fields + 1}")[0] and header.names:
        data = [row for row in body.rows if row.line >= header.data_line]
        if len(data) > 1 and [row.cells[0] for row in data] == [str(n) for n in range(1, len(data) + 1)]:
            has_id = re.search(r"(?i)id$|^n[or]\b|^#|num|rank|index|号", header.names[0])
            if not has_id:  # R writes no name over its row numbers.
                return replace(header, names=("", *header.names[:-1]))
    [row] = grid.rows(f"line = {line}", 1)
    raise UnreadableFile(
        f"{grid.label}, line {line}: there are {row.fields} cells where the table has {header.fields} "
        f"({shown((grid.separator or ',').join(row.cells[: row.fields]))}). "
        "Put quotes round the value that holds a separator, name the extra column in the header, "
        f"or put skip_rows = [{line}] in {grid.file.label}{SUFFIX}."
    )
