"""What calamine doesn't tell about a zipped workbook: its true size, its failed formulas, its leading zeros."""

import re
import warnings
import zipfile
import zlib
from dataclasses import dataclass, field

from iquery.data.files.inputs import DataFile, UnreadableFile, check_size
from iquery.settings import Settings

MAX_CELLS = 30_000_000
"""Calamine holds the whole rectangle of a sheet in memory, however few of its cells are used."""

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')
_ZEROS_FORMAT = re.compile(rb'formatCode="0{2,}"')


@dataclass
class Package:
    uncalculated: int = 0
    errors: int = 0
    padded: dict[str, dict[tuple[int, int], int]] = field(default_factory=dict)
    """By sheet, then by row and column: the digits of a number that a format such as 00000 shows as a code."""


def inspect_package(file: DataFile, settings: Settings) -> Package:
    package = Package()
    try:
        with zipfile.ZipFile(file.path) as archive:
            check_size(file.label, sum(entry.file_size for entry in archive.infolist()), settings, unpacked=True)
            for name in archive.namelist():
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    _scan_sheet(file, archive, name, package)
            has_codes = "xl/styles.xml" in archive.namelist() and _ZEROS_FORMAT.search(archive.read("xl/styles.xml"))
    except (zlib.error, EOFError, RuntimeError) as error:
        raise zipfile.BadZipFile from error
    if has_codes:
        package.padded = _padded_cells(file)
    return package


def _scan_sheet(file: DataFile, archive: zipfile.ZipFile, name: str, package: Package) -> None:
    rows = columns = 0
    with archive.open(name) as stream:
        while chunk := stream.read(2**22):
            while not chunk.endswith(b"</c>") and len(chunk) % 2**22 < 2000 and (more := stream.read(1)):
                chunk += more  # Up to the end of the cell, so that none is cut in two.
            package.errors += chunk.count(b' t="e"')
            package.uncalculated += len(_UNCALCULATED.findall(chunk)) if b"<f" in chunk else 0
            if cells := _FILLED_CELL.findall(chunk):
                rows = max(rows, int(cells[-1][1]))
                columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            if rows * columns > MAX_CELLS:
                raise UnreadableFile(
                    f"{file.label} has a sheet of {rows:,} rows by {columns:,} columns, past the limit of "
                    f"{MAX_CELLS:,} cells. Delete any stray cells far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _padded_cells(file: DataFile) -> dict[str, dict[tuple[int, int], int]]:
    import openpyxl

    with file.open() as stream, warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        padded = {}
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()
            padded[sheet.title] = {
                (cell.row - 1, cell.column - 1): len(cell.number_format)
                for row in sheet.iter_rows()
                for cell in row
                if isinstance(cell.value, int) and re.fullmatch("0{2,}", cell.number_format)
            }
    return padded
