"""Cells that a report leaves empty because they would only repeat, or go on with, the row above."""

import re
from collections.abc import Sequence
from itertools import pairwise

from iquery.data.files.grid import GridRow, cells_sql
from iquery.data.files.layout.footer import NOTE
from iquery.data.files.layout.header import Body
from iquery.data.files.layout.labels import TOTAL
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import shown
from iquery.data.files.types.cells import kind_of

_SAMPLE_ROWS = 500
_MAX_LABEL_COLUMNS = 4
_YEAR = r"(?:19|20)\d\d"
_PART_OF_YEAR = r"q[1-4]|h[12]|第?.季度|\d\d?月|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_PERIOD = re.compile(rf"(?i)(?:fy ?)?{_YEAR}(?:[-/]\d\d|年)?|(?:{_YEAR}[ 年-]*)?(?:{_PART_OF_YEAR})")


def join_continuations(table: GridTable, body: Body) -> None:
    """Add to its entry each line that has nothing but further words, as bank statements have."""
    grid = table.grid
    used = [index for index in range(grid.width) if any(row.cells[index] for row in body.rows[1:])]
    amounts = [index for index in used[1:] if body.kinds.get(index) == "number"]
    texts = [index for index in used[1:] if index not in body.kinds]
    if not amounts or not texts:
        return
    key, words = f"c{used[0]}", f"coalesce({cells_sql(texts)})"
    if not table.count(f"{key} IS NULL")[0]:
        return
    has_no_values = f"coalesce({cells_sql({used[0], *body.kinds})}) IS NULL"
    is_more = (
        f"{has_no_values} AND NOT regexp_full_match({words}, '{TOTAL}') AND NOT regexp_matches({words}, '^{NOTE}')"
    )
    if grid.choices.keep_rows:
        is_more += f" AND line NOT IN {tuple(grid.choices.keep_rows)}"
    lines = grid.staging.new_name()
    # A line belongs to the last row above it that is no such line, if that row is data and has an amount.
    grid.staging.run(f"""
        CREATE TABLE {lines} AS FROM (
            SELECT line, is_more, max(line) FILTER (NOT is_more) OVER (ORDER BY line) AS entry,
                   max(line) FILTER (is_entry) OVER (ORDER BY line) AS last_entry
            FROM (SELECT line, coalesce(reason IS NULL AND {is_more}, false) AS is_more,
                         reason IS NULL AND coalesce({cells_sql(amounts)}) IS NOT NULL AS is_entry
                  FROM {grid.name} WHERE {table.lines_sql})
        ) WHERE is_more""")
    [(entries, first, headings)] = grid.staging.run(
        "SELECT count(DISTINCT entry) FILTER (entry = last_entry), min(line) FILTER (entry = last_entry), "
        f"count(*) FILTER (last_entry IS NULL) FROM {lines}"
    )
    if headings or not entries:
        return  # They head the rows below them.
    is_short = table.count(f"line = {first} AND fields <= {max(amounts)} AND {grid.sheet is None}")[0]
    if not is_short and not table.count(f"line > {first} AND NOT ({has_no_values})")[0]:
        return  # They may be notes at the end.
    key_kind = body.kinds.get(used[0])
    has_groups = table.count(f"{key} IS NULL AND NOT ({has_no_values})")[0] > 1
    if key_kind != "date" and (has_groups or (entries < 2 and not key_kind and not is_short)):
        return  # They may be members of a group, whose figures are missing.
    joined = ", ".join(f"string_agg(c{index}, ' ' ORDER BY line) AS c{index}" for index in texts)
    changes = ", ".join(f"c{index} = nullif(concat_ws(' ', g.c{index}, more.c{index}), '')" for index in texts)
    grid.staging.run(f"""
        UPDATE {grid.name} AS g SET {changes}
        FROM (SELECT entry, {joined} FROM {grid.name} JOIN {lines} USING (line) WHERE entry = last_entry
              GROUP BY entry) AS more
        WHERE g.line = more.entry""")
    table.leave_out(f"line IN (SELECT line FROM {lines} WHERE entry = last_entry)", "continuation")
    table.notes[-1] += ", whose words were added to the row above"


def fill_down(table: GridTable, body: Body) -> None:
    """Repeat a label that is written only on the first row of its group. Where that is unsure, mark the column."""
    columns = list(table.columns)
    filled: list[int] = []
    for position, index in enumerate(columns):
        chosen = table.choices(index).fill_down
        may_be = chosen is None and position == len(filled) < min(_MAX_LABEL_COLUMNS, len(columns) - 1)
        if may_be and table.count(f"c{index} IS NULL")[0]:
            rows = table.grid.rows(table.rows_sql, _SAMPLE_ROWS)
            inner = [other for other in columns[position + 1 :] if body.kinds.get(other) != "number"][:3]
            if _heads_groups(rows, index, filled, inner or columns[position + 1 : position + 2], body):
                labels = [row.cells[index] for row in rows if row.cells[index]]
                is_often_empty = len(rows) - len(labels) >= max(2, len(rows) / 4)
                chosen = _has_group_totals(table, labels) or (is_often_empty and _is_sure(table, rows, index, inner))
                if not chosen and (is_often_empty or _is_statement(index, body)):
                    table.doubts[index] = "blank_labels"
        if chosen:
            _fill(table, index, filled)
            filled.append(index)
    if not filled and table.choices(columns[0]).fill_down is None and columns[0] not in body.kinds:
        _fill_years(table, body, columns[0])


def _fill_years(table: GridTable, body: Body, index: int) -> None:
    """2023 Nov, Dec, 2024 Jan, Feb: the year shares a cell with its first month."""
    grid, cell = table.grid, f"c{index}"
    cells = [row.cells[index] for row in body.rows]
    if not any(re.fullmatch(rf"(?i){_PART_OF_YEAR}", text) for text in cells):
        return
    year, is_bare = f"regexp_extract({cell}, '^{_YEAR}[ 年-]+')", f"regexp_full_match({cell}, '(?i){_PART_OF_YEAR}')"
    if table.count(f"{year} <> ''")[1] != table.count()[1] or table.count(f"{year} = '' AND NOT {is_bare}")[0]:
        return
    grid.staging.run(f"""
        UPDATE {grid.name} AS g SET {cell} = above.year || {cell}
        FROM (SELECT line, last_value(nullif({year}, '') IGNORE NULLS) OVER (ORDER BY line) AS year
              FROM {grid.name} WHERE {table.rows_sql}) AS above
        WHERE g.line = above.line AND {is_bare}""")
    table.notes.append(f"added the year above to each period of {shown(table.columns[index])} that lacked it")


def _heads_groups(rows: Sequence[GridRow], index: int, outer: list[int], inner: list[int], body: Body) -> bool:
    """Whether the column begins with a label, and never has the same one twice running."""
    cells = [row.cells[index] for row in rows]
    labels = [tuple(row.cells[n] for n in (*outer, index)) for row in rows if row.cells[index]]
    is_label = body.kinds.get(index) != "number" or all(cell.isdecimal() for cell in cells if cell)
    return (
        is_label
        and bool(cells[0])
        and all(above != below for above, below in pairwise(labels))
        and all(any(row.cells[n] for n in inner) for row in rows if not row.cells[index])
    )


def _has_group_totals(table: GridTable, labels: Sequence[str]) -> bool:
    [(totals,)] = table.grid.staging.run(
        f"SELECT count(*) FROM {table.grid.name} WHERE {table.lines_sql} AND reason = 'total'"
    )
    return totals >= len(labels) > 1


def _is_statement(index: int, body: Body) -> bool:
    """Where no date is written twice, even a few empty ones may be a day's further entries."""
    dates = [row.cells[index] for row in body.rows if row.cells[index]]
    return body.kinds.get(index) == "date" and len(set(dates)) == len(dates)


def _is_sure(table: GridTable, rows: Sequence[GridRow], index: int, inner: list[int]) -> bool:
    """The labels are periods, or the same members recur from group to group."""
    labels = [row.cells[index] for row in rows if row.cells[index]]
    if all(_PERIOD.fullmatch(label) or kind_of(label) == "date" for label in labels):
        return True
    groups: list[list[GridRow]] = []
    for row in rows:
        if row.cells[index]:
            groups.append([])
        groups[-1].append(row)
    if len(groups) < 2 or table.is_tree:
        return len(groups) > 1
    for other in inner:
        members = [[row.cells[other] for row in group if row.cells[other]] for group in groups]
        distinct = len({cell for group in members for cell in group})
        if all(len(set(group)) == len(group) for group in members) and 1 < distinct <= 0.6 * sum(map(len, members)):
            return True
    return False


def _fill(table: GridTable, index: int, outer: list[int]) -> None:
    grid, cell = table.grid, f"c{index}"
    within = f"PARTITION BY {cells_sql(outer)}" if outer else ""
    grid.staging.run(f"""
        UPDATE {grid.name} AS g SET {cell} = above.label
        FROM (SELECT line, last_value({cell} IGNORE NULLS) OVER ({within} ORDER BY line) AS label
              FROM {grid.name} WHERE {table.rows_sql}) AS above
        WHERE g.line = above.line AND g.{cell} IS NULL""")
    table.notes.append(f"filled the empty cells of {shown(table.columns[index])} with the label above them")
