"""From a table's layout and types to its place in the loaded database."""

from collections import defaultdict
from collections.abc import Sequence

from iquery.data.files.cache import LEFT_OUT
from iquery.data.files.grid import cells_sql
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import listed, literal, quoted, shown, unused_name
from iquery.data.files.types.shapes import TypedColumn
from iquery.data.schema import Doubt, TotalRows

_DOUBTS: dict[Doubt, str] = {
    "uncomputed": "Formulas with no computed result are NULL here: the workbook must be recalculated.",
    "blank_labels": "An empty cell may stand for the label above it.",
    "unknown_unit": "Text, since it may be hours and minutes, or minutes and seconds.",
}


def create_table(table: GridTable, columns: Sequence[TypedColumn], name: str, rows: str | None = None) -> None:
    """`rows` stands in for the grid's rows of data."""
    run, target = table.grid.staging.run, f"loaded.main.{quoted(name)}"
    doubts = doubts_of(table, columns)
    values: dict[str, str] = {}
    comments: dict[str, str] = {}
    for (index, title), column in zip(table.columns.items(), columns, strict=True):
        values[title] = column.sql
        doubt = _DOUBTS[doubts[title]] if title in doubts else ""
        comments[title] = " ".join(filter(None, (table.units.get(index), column.comment, doubt)))
    for title, column in zip(table.columns.values(), columns, strict=True):
        if column.utc_sql:
            added = unused_name(f"{title}_utc", values)
            values[added], comments[added] = column.utc_sql, f"{title} in UTC, for ordering and subtracting."
    if table.is_tree:
        is_leaf, level = _tree_columns(table)
        values[is_leaf], comments[is_leaf] = "coalesce(is_leaf, true)", "False where the row sums up others."
        values[level], comments[level] = "coalesce(level, 1)", "The row's depth in the hierarchy; 1 at the top."
    run(f"CREATE TABLE {target} AS {_select(values, rows or f'{table.grid.name} WHERE {table.rows_sql}')}")
    for title, comment in comments.items():
        if comment:
            run(f"COMMENT ON COLUMN {target}.{quoted(title)} IS {literal(comment)}")
    if advice := [_advice(found) for found in total_rows_of(table)]:
        run(f"COMMENT ON TABLE {target} IS {literal(' '.join(advice))}")
    if table.left_out:
        _keep_left_out(table, name)


def total_rows_of(table: GridTable) -> list[TotalRows]:
    found = []
    if table.is_tree:
        is_leaf, level = _tree_columns(table)
        found.append(TotalRows(is_leaf, level, proved=True))
    for rows in table.total_labels:
        if rows.column in table.columns:
            column = quoted(table.columns[rows.column])
            details = f"coalesce({column}, '') NOT IN ({', '.join(map(literal, rows.labels))})"
            found.append(TotalRows(details, f"CAST({details} AS INTEGER)", rows.proved))
    return found


def doubts_of(table: GridTable, columns: Sequence[TypedColumn]) -> dict[str, Doubt]:
    doubts: dict[str, Doubt] = {}
    for (index, name), column in zip(table.columns.items(), columns, strict=True):
        uncomputed = table.grid.uncomputed.get(index)
        if uncomputed and table.count(f"c{index} IS NULL AND list_contains({uncomputed[:1000]}, line)")[0]:
            doubts[name] = "uncomputed"
        elif doubt := table.doubts.get(index) or column.doubt:
            doubts[name] = doubt
    return doubts


def notes_of(table: GridTable, columns: Sequence[TypedColumn], name: str, *, one_of_several: bool) -> list[str]:
    """A remark that holds for several columns is made once."""
    label = table.grid.label
    notes = [f"{label}: {note}." for note in table.grid.notes]
    if one_of_several:
        notes.append(f"{label}: it holds several tables, which were loaded separately.")
        label += f", table {name}"
    notes += [f"{label}: {note}." for note in table.notes]
    if table.left_out:
        notes.append(f"{label}: what was left out is in the table {LEFT_OUT}.{name}.")
    remarks = defaultdict(list)
    for (index, title), column in zip(table.columns.items(), columns, strict=True):
        for remark in column.remarks:
            remarks[remark].append(shown(title))
        if table.doubts.get(index):
            remarks["its empty cells may stand for the label above; if so, choose fill_down"].append(shown(title))
    for remark, titles in remarks.items():
        notes.append(f"{label}, {'columns' if len(titles) > 1 else 'column'} {listed(titles, 3)}: {remark}.")
    return notes


def _select(values: dict[str, str], rows: str) -> str:
    """Named by position at first, since a column of the file may itself be called c1 or line."""
    numbered = ", ".join(f"{sql} AS v{position}" for position, sql in enumerate(values.values()))
    return f"FROM (SELECT {numbered} FROM {rows}) AS typed({', '.join(map(quoted, values))})"


def _tree_columns(table: GridTable) -> tuple[str, str]:
    return unused_name("is_leaf", table.columns.values()), unused_name("tree_level", table.columns.values())


def _advice(rows: TotalRows) -> str:
    certainty = "hold" if rows.proved else "are labelled as totals, and may hold"
    return f"Some rows {certainty} the sums of others: sum only WHERE {rows.details}."


def _keep_left_out(table: GridTable, name: str) -> None:
    """As text, under the table's own names, with any cells that lay beside its columns."""
    grid = table.grid
    rows = f"{grid.name} WHERE {table.lines_sql} AND reason NOT IN ('blank', 'header')"
    values = {unused_name(title, table.columns.values()): title for title in ("line", "reason")}
    values |= {title: f"c{index}" for index, title in table.columns.items()}
    if beside := [index for index in range(grid.width) if index not in table.columns]:
        values[unused_name("other_cells", values)] = f"nullif(concat_ws(' ', {cells_sql(beside)}), '')"
    grid.staging.run(f"CREATE SCHEMA IF NOT EXISTS loaded.{LEFT_OUT}")
    grid.staging.run(f"CREATE TABLE loaded.{LEFT_OUT}.{quoted(name)} AS {_select(values, rows)}")
