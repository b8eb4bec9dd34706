"""Excel and OpenDocument workbooks, read into a grid for each visible sheet."""

import datetime
import zipfile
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

from iquery.data.files.formats.xlsx import Package, inspect_package
from iquery.data.files.grid import Grid, Staging, stage_rows
from iquery.data.files.inputs import DataFile, UnreadableFile
from iquery.data.files.names import counted, listed, shown


def read_workbook(staging: Staging, file: DataFile) -> tuple[list[Grid], list[str]]:
    """The grids, and notes on the workbook as a whole."""
    grids, hidden = [], []
    try:
        package = inspect_package(file, staging.settings) if zipfile.is_zipfile(file.path) else Package()
        with _open(file) as workbook:
            for done, entry in enumerate(workbook.sheets_metadata):
                staging.advance(0.5 * done / len(workbook.sheet_names))
                if entry.visible != SheetVisibleEnum.Visible:
                    hidden.append(shown(entry.name))
                elif entry.typ == SheetTypeEnum.WorkSheet:
                    grids.append(_read_sheet(staging, file, workbook.get_sheet_by_name(entry.name), package))
    except PasswordError:
        raise UnreadableFile(f"{file.label} is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile):
        raise UnreadableFile(
            f"{file.label} is damaged, encrypted or no workbook. Save it again as plain .xlsx."
        ) from None
    notes = [f"skipped the hidden {'sheets' if len(hidden) > 1 else 'sheet'} {listed(hidden)}"] if hidden else []
    if package.uncalculated:
        notes.append(
            f"read {counted(package.uncalculated, 'formula')} with no stored result as missing; "
            "open and save the workbook to calculate them"
        )
    if package.errors:
        notes.append(f"read {counted(package.errors, 'cell')} with an error such as #N/A as missing")
    return grids, notes


def _open(file: DataFile) -> CalamineWorkbook:
    with file.open() as stream:  # From a path, calamine would trust the extension.
        return CalamineWorkbook.from_filelike(stream)


def _read_sheet(staging: Staging, file: DataFile, sheet: CalamineSheet, package: Package) -> Grid:
    stored_numbers: set[int] = set()
    padding = package.padded.get(sheet.name, {})
    _, left = sheet.start or (0, 0)
    merged = {
        (first_row, column): last_row
        for (first_row, column), (last_row, last_column) in sheet.merged_cell_ranges or ()
        if last_row > first_row and column == last_column
    }
    repeated: dict[int, tuple[int, str]] = {}
    notes: dict[str, None] = {}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for row, values in enumerate(sheet.iter_rows() if sheet.start else ()):
            cells = [_text(value) for value in values]
            for index, value in enumerate(values):
                place = (row, index + left)
                if isinstance(value, float) and not value.is_integer():
                    stored_numbers.add(index)
                elif isinstance(value, float) and abs(value) > 2**53:
                    notes["it holds numbers longer than the 15 digits that a spreadsheet keeps exactly"] = None
                elif padding and place in padding:
                    cells[index] = cells[index].zfill(padding[place])
                if merged and place in merged and cells[index]:
                    # A label holds for each of its rows. An amount that was repeated would be summed twice.
                    if index and isinstance(value, int | float):
                        notes["a number in merged cells counts for their first row alone"] = None
                    else:
                        repeated[index] = (merged[place], cells[index])
                        notes["a label in merged cells was repeated in each of their rows"] = None
                elif index in repeated and row <= repeated[index][0]:
                    cells[index] = repeated[index][1]
            yield row + 1, cells

    grid = stage_rows(staging, f"{file.label}, sheet {shown(sheet.name)}", rows())
    grid.sheet, grid.point_columns, grid.notes = sheet.name, stored_numbers, list(notes)
    return grid


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, which hides that its 0.1 + 0.2 is 0.30000000000000004.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)
