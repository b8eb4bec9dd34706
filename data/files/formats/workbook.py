"""Excel and OpenDocument workbooks, read into a grid for each visible sheet."""

import datetime
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from iquery.data.files.choices import FileChoices
from iquery.data.files.formats.xlsx import Package, SheetStyles, inspect_package
from iquery.data.files.grid import Grid
from iquery.data.files.inputs import DataFile, UnreadableFile
from iquery.data.files.names import counted, listed, shown
from iquery.data.files.staging import Staging


def read_workbook(staging: Staging, file: DataFile, choices: FileChoices) -> tuple[list[Grid], list[str]]:
    """The grids, and notes on the workbook as a whole. A hidden sheet is read if the choices name it."""
    grids, hidden = [], []
    try:
        package = inspect_package(file, staging.settings) if zipfile.is_zipfile(file.path) else Package()
        with _open(file) as workbook:
            for done, entry in enumerate(workbook.sheets_metadata):
                staging.advance(0.5 * done / len(workbook.sheet_names))
                if entry.visible != SheetVisibleEnum.Visible and entry.name not in choices.sheets:
                    hidden.append(shown(entry.name))
                elif entry.typ == SheetTypeEnum.WorkSheet:
                    grid = Grid(staging, file, choices.for_sheet(entry.name), entry.name)
                    grids.append(grid.fill(_rows(grid, workbook.get_sheet_by_name(entry.name), package)))
    except PasswordError:
        raise UnreadableFile(f"{file.label} is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile):
        raise UnreadableFile(
            f"{file.label} is damaged, encrypted or no workbook. Save it again as plain .xlsx."
        ) from None
    notes = [f"skipped the hidden {'sheets' if len(hidden) > 1 else 'sheet'} {listed(hidden)}"] if hidden else []
    if uncomputed := sum(len(lines) for grid in grids for lines in grid.uncomputed.values()):
        notes.append(
            f"read {counted(uncomputed, 'formula')} with no computed result as missing; "
            "open the workbook in a spreadsheet and save it, so that they are recalculated"
        )
    if package.errors:
        notes.append(f"read {counted(package.errors, 'cell')} with an error such as #N/A as missing")
    if package.hidden_rows:
        notes.append(f"it has {counted(package.hidden_rows, 'hidden row')}; rows are read whether hidden or not")
    return grids, notes


def _open(file: DataFile) -> CalamineWorkbook:
    with file.open() as stream:  # From a path, calamine would trust the extension.
        return CalamineWorkbook.from_filelike(stream)


def _values(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """Each row from column A on, with its number from 0."""
    if sheet.start:
        margin: list[Any] = [""] * sheet.start[1]
        yield from enumerate(margin + values for values in sheet.iter_rows())


def _rows(grid: Grid, sheet: CalamineSheet, package: Package) -> Iterator[tuple[int, list[str]]]:
    styles = package.sheets.get(sheet.name, SheetStyles())
    uncomputed = _uncomputed(sheet, styles, package)
    for row, index in sorted(uncomputed):
        grid.uncomputed.setdefault(index, []).append(row + 1)
    merged = {
        (first_row, column): last_row
        for (first_row, column), (last_row, last_column) in sheet.merged_cell_ranges or ()
        if last_row > first_row and column == last_column
    }
    repeated: dict[int, tuple[int, str]] = {}
    notes: dict[str, None] = {}
    for row, values in _values(sheet):
        cells = [_text(value) for value in values]
        for index, value in enumerate(values):
            position = (row, index)
            if position in uncomputed:
                cells[index] = ""
            elif isinstance(value, datetime.timedelta):
                grid.duration_columns.add(index)
            elif isinstance(value, float) and not value.is_integer():
                grid.point_columns.add(index)
            elif isinstance(value, float) and abs(value) > 2**53:
                notes["it holds numbers longer than the 15 digits that a spreadsheet keeps exactly"] = None
            elif position in styles.digits and cells[index].isdecimal():
                cells[index] = cells[index].zfill(styles.digits[position])
            elif position in styles.indents:
                cells[index] = " " * styles.indents[position] + cells[index]
            if position in merged and cells[index]:
                # A label holds for each of its rows. An amount that was repeated would be summed twice.
                if any(cells[:index]) and isinstance(value, int | float):
                    notes["a number in merged cells counts for their first row alone"] = None
                else:
                    repeated[index] = (merged[position], cells[index])
                    notes["a label in merged cells was repeated in each of their rows"] = None
            elif index in repeated and row <= repeated[index][0]:
                cells[index] = repeated[index][1]
        yield row + 1, cells
    grid.notes += notes


def _uncomputed(sheet: CalamineSheet, styles: SheetStyles, package: Package) -> set[tuple[int, int]]:
    """The formulas with no result; and those with the stand-in 0, where no formula of their column has another."""
    if not styles.formulas:
        return set()
    results: dict[int, dict[int, Any]] = defaultdict(dict)
    for row, index in styles.formulas:
        results[index][row] = ""
    for row, values in _values(sheet):
        for index, column in results.items():
            if row in column and index < len(values):
                column[row] = values[index]
    uncomputed: set[tuple[int, int]] = set()
    for index, column in results.items():
        never_calculated = package.calculate_on_opening and all(map(_is_zero_or_empty, column.values()))
        rows = (row for row, value in column.items() if never_calculated or (value == "" and package.empty_results))
        uncomputed.update((row, index) for row in rows)
    return uncomputed


def _is_zero_or_empty(value: Any) -> bool:
    """In a cell formatted as a date or a duration, 0 is read as midnight."""
    return not value or value == datetime.time()


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, which hides that its 0.1 + 0.2 is 0.30000000000000004.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds(), 3)), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if value.days < 0 else clock
    return str(value)
