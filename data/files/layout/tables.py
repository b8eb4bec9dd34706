"""Where the tables are in a grid, and what around them is no data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from iquery.data.files.grid import Grid, GridRow
from iquery.data.files.inputs import UnreadableFile
from iquery.data.files.layout.footer import count_notes
from iquery.data.files.layout.header import Body, Header, find_header
from iquery.data.files.layout.totals import SUBTOTAL, TOTAL, group_totals, is_summary, is_total_label, may_be_total
from iquery.data.files.names import counted, listed, literal, shown, unused_name

_SAMPLE_ROWS = 300
_NEARBY_ROWS = 20
_MAX_TABLES = 50
_RULE = re.compile(r"[-=:+ ]+")


@dataclass
class GridTable:
    grid: Grid
    conditions: list[str] = field(default_factory=list)
    """Together they pick its rows of data from the grid."""
    columns: dict[int, str] = field(default_factory=dict)
    """Names, by the index of the grid's column."""
    notes: list[str] = field(default_factory=list)
    comment: str = ""

    @property
    def rows_sql(self) -> str:
        return " AND ".join(["true", *self.conditions])

    @property
    def values_sql(self) -> str:
        """Lets blank rows through, since telling them apart means reading every column."""
        return " AND ".join(["true", *(part for part in self.conditions if self.grid.blank_sql not in part)])


def find_tables(grid: Grid) -> list[GridTable]:
    """Usually one; none if the grid is blank; more where tables stand one below another."""
    tables: list[GridTable] = []
    [(start, last)] = grid.staging.run(f"SELECT min(line), max(line) FROM {grid.name} WHERE NOT ({grid.blank_sql})")
    while start is not None:
        head = grid.rows(f"line BETWEEN {start} AND {last}", _SAMPLE_ROWS)
        following = _next_table(grid, head) if len(tables) < _MAX_TABLES else None
        end = following - 1 if following else last
        tables.append(_table(grid, [row for row in head if row.line <= end], end))
        start = following
    return tables


def name_columns(table: GridTable, names: dict[int, str]) -> None:
    """Keep the header's names, and make up those that it lacks or repeats."""
    renamed = []
    for position, (index, written) in enumerate(names.items(), 1):
        name = re.sub(r"\s*[\r\n]\s*", " ", written)
        if not name or name.lower() in map(str.lower, table.columns.values()):
            name = unused_name(name or f"column_{position}", [*names.values(), *table.columns.values()])
            renamed.append(name)
        table.columns[index] = name
    if renamed and any(names.values()):
        table.notes.append(f"named the columns with an empty or repeated header {listed(renamed)}")


def _next_table(grid: Grid, head: list[GridRow]) -> int | None:
    """The line of a new header, below a blank row that ends a table with a header and data of its own."""
    gaps = grid.staging.run(
        f"SELECT line FROM {grid.name} WHERE line > {head[0].line} AND {grid.blank_sql} ORDER BY 1 LIMIT 100"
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


def _table(grid: Grid, head: list[GridRow], end: int) -> GridTable:
    body = Body(head)
    header = find_header(head, body)
    table = GridTable(grid)
    _note_skipped(table, [row for row in head if row.line < header.first_line], "above the header")
    table.notes += header.notes

    end = _end_of_data(table, header, body, end)
    table.conditions.append(f"line BETWEEN {header.data_line} AND {end}")
    _leave_out(table, grid.blank_sql, "blank row")
    if header.names:
        same = [f"c{n} IS NOT DISTINCT FROM {literal(name)}" for n, name in enumerate(header.names) if name]
        if len(same) > 1 or body.kinds:
            _leave_out(table, " AND ".join(same[:20]), "repeated header")
    if grid.width > 1 and any(_RULE.fullmatch("".join(row.cells)) for row in head if row.line == header.data_line):
        _leave_out(table, f"line = {header.data_line}", "ruled line")
    _handle_totals(table, body)
    if grid.sheet is None:
        header = _check_lengths(table, header, body)

    counts = ", ".join(f"count(c{index})" for index in range(grid.width))
    [filled] = grid.staging.run(f"SELECT {counts} FROM {grid.name} WHERE {table.rows_sql}")
    names = header.names or ("",) * grid.width
    name_columns(table, {index: name for index, name in enumerate(names) if name or filled[index]})
    if not any(filled):
        table.notes.append("it has a header but no rows")
    return table


def _end_of_data(table: GridTable, header: Header, body: Body, end: int) -> int:
    grid = table.grid
    tail = grid.rows(f"line BETWEEN {header.data_line} AND {end}", _SAMPLE_ROWS, last=True)
    notes: list[GridRow] = []
    totals: list[GridRow] = []
    while tail:
        last = tail[-1]
        if not last.filled:
            tail.pop()
        elif is_summary(last, body, grid, f"line BETWEEN {header.data_line} AND {last.line - 1}"):
            totals.insert(0, tail.pop())
        elif count := count_notes(tail, body):
            notes[:0], tail = tail[-count:], tail[:-count]
        else:
            break
    _note_skipped(table, totals, "of totals")
    _note_skipped(table, notes, "below the table")
    return tail[-1].line if tail else header.data_line - 1


def _note_skipped(table: GridTable, rows: Sequence[GridRow], what: str) -> None:
    if rows := [row for row in rows if row.filled]:
        start = f"{'from ' if len(rows) > 1 else ''}{table.grid.position(rows[0].line)}"
        table.notes.append(f"skipped {counted(len(rows), 'row')} {what} ({start}: {shown(' '.join(rows[0].filled))})")


def _find(table: GridTable, condition: str) -> tuple[int, int]:
    """How many of the table's rows meet the condition, and the line of the first."""
    grid = table.grid
    [(count, line)] = grid.staging.run(
        f"SELECT count(*), min(line) FROM {grid.name} WHERE {table.rows_sql} AND ({condition})"
    )
    return count, line


def _leave_out(table: GridTable, condition: str, noun: str) -> None:
    count, line = _find(table, condition)
    if count:
        table.conditions.append(f"({condition}) IS NOT TRUE")
        table.notes.append(
            f"skipped {counted(count, noun)} ({'from ' if count > 1 else ''}{table.grid.position(line)})"
        )


def _handle_totals(table: GridTable, body: Body) -> None:
    """Totals among the rows would be counted twice in a sum. Those that may also be data stay, with a warning."""
    grid = table.grid
    if "number" not in body.kinds.values():
        return
    head = grid.rows(table.rows_sql, _SAMPLE_ROWS)
    used = [index for index in range(grid.width) if any(row.cells[index] for row in body.rows)]
    labels = {index for index in used[:2] if index == used[0] or index not in body.kinds}
    labels |= {index for index in used if any(is_total_label(row.cells[index]) for row in head)}

    def labelled(pattern: str) -> str:
        return " OR ".join(f"(strlen(c{n}) < 60 AND regexp_full_match(c{n}, '{pattern}'))" for n in sorted(labels))

    has_labels = _find(table, labelled(f"{SUBTOTAL}|{TOTAL}"))[0]
    if has_labels:
        _leave_out(table, labelled(SUBTOTAL), "subtotal row")
    if condition := group_totals(head, body, grid, table.rows_sql):
        _leave_out(table, condition, "subtotal row")
    count, line = _find(table, labelled(TOTAL)) if has_labels else (0, 0)
    row = _overall_total(table, body) if count < 2 else None
    if row and row.line == line:
        _leave_out(table, f"line = {line}", "total row")
        return
    if row:
        label = shown(" ".join(row.filled))
        table.comment = "One row equals the sum of the others: if it is their total, leave it out of sums."
        table.notes.append(f"kept {grid.position(row.line)} ({label}), which may be the total of the other rows")
    if count:
        table.comment = "Some rows are labelled as totals: leave them out of sums."
        place = f"{'from ' if count > 1 else ''}{grid.position(line)}"
        table.notes.append(f"kept {counted(count, 'row')} labelled as a total ({place}), which a sum may count twice")


def _overall_total(table: GridTable, body: Body) -> GridRow | None:
    """The first or the last row, if it equals the sum of the others."""
    grid = table.grid
    for last in (False, True):
        rows = grid.rows(table.rows_sql, _NEARBY_ROWS, last=last)
        if rows and may_be_total(row := rows.pop(-1 if last else 0), rows, body, grid, table.rows_sql):
            return row
    return None


def _check_lengths(table: GridTable, header: Header, body: Body) -> Header:
    """A line with too many cells has values under the wrong names, and nothing tells which."""
    grid = table.grid
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=header.fields)
    short, line = _find(table, f"fields < {named}")
    if short:
        table.notes.append(f"filled up {counted(short, 'short row')} with missing values (from line {line})")
    if header.fields >= grid.width:
        return header
    beyond = ", ".join(f"c{index}" for index in range(header.fields, grid.width))
    long, line = _find(table, f"coalesce({beyond}) IS NOT NULL")
    if not long:
        return header
    if not _find(table, f"fields <> {header.fields + 1}")[0] and header.names:
        data = [row for row in body.rows if row.line >= header.data_line]
        if len(data) > 1 and [row.cells[0] for row in data] == [str(n) for n in range(1, len(data) + 1)]:
            has_id = re.search(r"(?i)id$|^n[or]\b|^#|num|rank|index|号", header.names[0])
            if not has_id:  # R writes no name over its row numbers.
                return replace(header, names=("", *header.names[:-1]))
    [row] = grid.rows(f"line = {line}", 1)
    raise UnreadableFile(
        f"{grid.label}, line {line}: there are {row.fields} cells where the table has {header.fields} "
        f"({shown((grid.separator or ',').join(row.cells[: row.fields]))}). "
        "Put quotes round the value that holds a separator, or name the extra column in the header."
    )
