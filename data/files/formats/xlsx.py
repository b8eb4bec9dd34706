"""What calamine doesn't tell about a zipped workbook: its true size, its formulas, its leading zeros and indents."""

import re
import warnings
import zipfile
import zlib
from dataclasses import dataclass, field

from iquery.data.files.grid import column_number
from iquery.data.files.inputs import DataFile, UnreadableFile, check_size
from iquery.settings import Settings

MAX_CELLS = 30_000_000
"""Calamine holds the whole rectangle of a sheet in memory, however few of its cells are used."""

_MAX_INDENTED_CELLS = 500_000  # Styles are slow to read, and a large hierarchy is known by its arithmetic too.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]*))?")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*\bhidden="(?:1|true)"[^>]*(?<!/)>\s*<(?:\w+:)?c ')
_ZEROS_FORMAT = re.compile(rb'formatCode="0{2,}"')
_INDENT = re.compile(rb' indent="[1-9]')
_CALCULATE_ON_OPENING = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


@dataclass
class SheetStyles:
    """Cells are known by row and column, from 0."""

    digits: dict[tuple[int, int], int] = field(default_factory=dict)
    """Of a number that a format such as 00000 shows as a code."""
    indents: dict[tuple[int, int], int] = field(default_factory=dict)
    formulas: set[tuple[int, int]] = field(default_factory=set)
    """Only where the workbook has some with no result."""


@dataclass
class Package:
    errors: int = 0
    hidden_rows: int = 0
    cells: int = 0
    empty_results: bool = False
    zero_results: bool = False
    calculate_on_opening: bool = False
    """A program that cannot calculate says so, and may store 0 for each result."""
    sheets: dict[str, SheetStyles] = field(default_factory=dict)


def inspect_package(file: DataFile, settings: Settings) -> Package:
    package = Package()
    try:
        with zipfile.ZipFile(file.path) as archive:
            check_size(file.label, sum(entry.file_size for entry in archive.infolist()), settings, unpacked=True)
            names = archive.namelist()
            for name in names:
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    _scan_sheet(file, archive, name, package)
            styles, book = (
                archive.read(name) if name in names else b"" for name in ("xl/styles.xml", "xl/workbook.xml")
            )
    except (zlib.error, EOFError, RuntimeError) as error:
        raise zipfile.BadZipFile from error
    package.calculate_on_opening = bool(_CALCULATE_ON_OPENING.search(book))
    uncomputed = package.empty_results or (package.zero_results and package.calculate_on_opening)
    if uncomputed or _ZEROS_FORMAT.search(styles) or (_INDENT.search(styles) and package.cells < _MAX_INDENTED_CELLS):
        package.sheets = _read_styles(file, with_formulas=uncomputed)
    return package


def _scan_sheet(file: DataFile, archive: zipfile.ZipFile, name: str, package: Package) -> None:
    rows = columns = 0
    with archive.open(name) as stream:
        while chunk := stream.read(2**22):
            while not chunk.endswith(b"</c>") and len(chunk) % 2**22 < 2000 and (more := stream.read(1)):
                chunk += more  # Up to the end of the cell, so that none is cut in two.
            package.errors += chunk.count(b' t="e"')
            package.hidden_rows += len(_HIDDEN_ROW.findall(chunk))
            for attributes, result in _FORMULA.findall(chunk):
                package.empty_results |= not result and b't="str"' not in attributes
                package.zero_results |= result in (b"0", b"0.0")
            if cells := _FILLED_CELL.findall(chunk):
                rows = max(rows, int(cells[-1][1]))
                columns = max(columns, *(column_number(letters.decode()) for letters in {found[0] for found in cells}))
            if rows * columns > MAX_CELLS:
                raise UnreadableFile(
                    f"{file.label} has a sheet of {rows:,} rows by {columns:,} columns, past the limit of "
                    f"{MAX_CELLS:,} cells. Delete any stray cells far from the table, or save it as CSV."
                )
    package.cells += rows * columns


def _read_styles(file: DataFile, *, with_formulas: bool) -> dict[str, SheetStyles]:
    import openpyxl

    sheets = {}
    with file.open() as stream, warnings.catch_warnings(action="ignore"):
        try:
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=not with_formulas).worksheets:
                sheet.reset_dimensions()
                sheets[sheet.title] = styles = SheetStyles()
                for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                    position = (cell.row - 1, cell.column - 1)
                    if cell.data_type == "f":
                        styles.formulas.add(position)
                    if cell.data_type != "s" and re.fullmatch("0{2,}", cell.number_format):
                        styles.digits[position] = len(cell.number_format)
                    elif isinstance(cell.value, str) and cell.alignment.indent:
                        styles.indents[position] = int(cell.alignment.indent)
        except (LookupError, TypeError, ValueError, SyntaxError) as error:  # openpyxl is stricter than calamine.
            if with_formulas:
                raise zipfile.BadZipFile from error
    return sheets
