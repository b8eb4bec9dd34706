"""A large, clean CSV file goes into its table in one pass, without being staged.

Its first and last rows decide the layout and types. Every other cell is tested on its way in, and the first one that
could have decided otherwise ends the attempt.
"""

import duckdb

from iquery.data.files.formats.delimited import DelimitedFile
from iquery.data.files.grid import UNTIDY
from iquery.data.files.layout.find import find_tables
from iquery.data.files.layout.labels import TOTAL
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import literal
from iquery.data.files.types.columns import read_columns
from iquery.data.files.types.shapes import TypedColumn
from iquery.data.files.write import create_table
from iquery.errors import SetupError


def copy_clean_csv(file: DelimitedFile, name: str) -> tuple[GridTable, list[TypedColumn]] | None:
    """Write the table, and return how it was read; or write nothing, if the file is not so clean."""
    if (file.regular_width or 0) < 2:
        return None
    try:
        grid = file.read_ends()
        table, *others = find_tables(grid)
        has_row_choices = grid.choices.skip_rows or grid.choices.header_row is not None
        if others or has_row_choices or table.left_out or table.is_tree or table.total_labels or table.doubts:
            return None
        if table.count()[1] != 2 or len(table.columns) < grid.width or any(map(_changes_rows, table.notes)):
            return None
        [columns] = read_columns([table])
    except SetupError:  # The rest of the file may settle it.
        return None
    if not all(column.holds_for for column in columns):
        return None
    tests = [f"coalesce(c0 <> {literal(table.columns[0])}, false)"]  # Totals and continuations lack their first cell.
    for index, column in enumerate(columns):
        tests.append(f"({column.holds_for}) IS NOT FALSE")
        if not column.sql.startswith("CAST("):
            cell = f"c{index}"
            is_tidy = f"NOT regexp_matches({cell}, '{UNTIDY}|^(?:{TOTAL})$') AND nfc_normalize({cell}) = {cell}"
            tests.append(f"({is_tidy}) IS NOT FALSE")
    rows = f"{file.rows_sql(header=True)} WHERE CASE WHEN {' AND '.join(tests)} THEN true ELSE error('not clean') END"
    grid.staging.advance(0.05)
    # These take a third of the time, to shrink a copy that is smaller than its file already.
    grid.staging.run("SET disabled_compression_methods = 'fsst,dict_fsst,alprd'")
    try:
        create_table(table, columns, name, rows)
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException, UnicodeError):
        return None
    return table, columns


def _changes_rows(note: str) -> bool:
    return not note.startswith("named the columns")
