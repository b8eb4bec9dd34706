"""Reads each file and writes its tables to a new DuckDB database."""

import lzma
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb

from iquery.data.files.cache import LEFT_OUT, LoadedFiles
from iquery.data.files.choices import FileChoices, checked_choices
from iquery.data.files.clean_csv import copy_clean_csv
from iquery.data.files.formats.delimited import DelimitedFile
from iquery.data.files.formats.json import read_json
from iquery.data.files.formats.markup import is_markup, read_markup
from iquery.data.files.formats.parquet import copy_parquet
from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import Grid
from iquery.data.files.inputs import JSON, PARQUET, DataFile, UnreadableFile, check_size
from iquery.data.files.layout.find import find_tables, table_of_records
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import identifier, listed, literal, quoted, shown, table_stems, unused_name
from iquery.data.files.staging import MEMORY_MB, Staging
from iquery.data.files.types.columns import read_columns
from iquery.data.files.types.shapes import TypedColumn
from iquery.data.files.write import create_table, doubts_of, notes_of, total_rows_of
from iquery.errors import SetupError
from iquery.events import Progress
from iquery.settings import Settings
from iquery.text import one_line, printable, shorten

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def build_database(
    files: Mapping[DataFile, Mapping[str, Any]], target: Path, settings: Settings, progress: Progress
) -> LoadedFiles:
    """Write `target` from files and their choices, with its folder as scratch space."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{MEMORY_MB}MB",
        "temp_directory": str(target.with_name("spilled")),
        "threads": min(os.cpu_count() or 1, 4),
        "autoinstall_known_extensions": False,
    }
    done, total = 0, sum(file.size for file in files) or 1
    with duckdb.connect(config=config) as connection:
        # A cursor draws no progress bar. The connection's own can't be turned off in Jupyter without ipywidgets.
        staging = Staging(connection.cursor(), target.parent, settings, progress)
        staging.run(f"ATTACH {literal(str(target))} AS loaded")
        builder = _Builder(staging, LoadedFiles(target))
        for (file, choices), stem in zip(files.items(), table_stems(list(files)), strict=True):
            staging.begin(file.label, done / total, (done := done + file.size) / total)
            try:
                builder.add_file(file, checked_choices(choices, file.label), stem)
            except UnreadableFile as error:
                if len(files) == 1:
                    raise
                builder.note([f"Skipped: {error}"])
            staging.advance(1)
        for renaming in settings.table_names.split(",") if settings.table_names else ():
            builder.rename(*renaming.split("="))
        staging.run("DETACH loaded")
    if not builder.names:
        raise SetupError(f"None of the files holds a table. {builder.loaded.notes[0].removeprefix('Skipped: ')}")
    return builder.loaded


class _Builder:
    def __init__(self, staging: Staging, loaded: LoadedFiles):
        self._staging = staging
        self.loaded = loaded
        self.names: list[str] = []

    def note(self, notes: Sequence[str]) -> None:
        self.loaded.notes.extend(note for note in dict.fromkeys(map(printable, notes)) if note not in self.loaded.notes)

    def add_file(self, file: DataFile, choices: FileChoices, stem: str) -> None:
        check_size(file.label, file.size, self._staging.settings)
        try:
            self._read(file, choices, stem)
        except PermissionError as error:
            if error.filename != str(file.path):
                raise
            raise UnreadableFile(f"{file.label} cannot be opened ({error.strerror}). Check its permissions.") from None
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise UnreadableFile(f"{file.label} is damaged or cut short ({error}). Fetch it again.") from None
        except duckdb.Error as error:
            problem = shorten(one_line(str(error)), 200)
            # A want of memory or disk is no fault of the file, and must not be cached as one.
            kind = SetupError if isinstance(error, duckdb.OperationalError | duckdb.FatalException) else UnreadableFile
            raise kind(f"{file.label} could not be loaded ({problem}). Save it as plain CSV or Parquet.") from error

    def rename(self, name: str, wanted: str) -> None:
        if name not in self.names or wanted in self.names:
            return
        for schema in ("main", LEFT_OUT):
            self._staging.run(f"ALTER TABLE IF EXISTS loaded.{schema}.{quoted(name)} RENAME TO {quoted(wanted)}")
        self.names[self.names.index(name)] = wanted
        self.loaded.total_rows[wanted] = self.loaded.total_rows.pop(name, [])
        self.loaded.doubts[wanted] = self.loaded.doubts.pop(name, {})
        self.loaded.notes[:] = [
            note.replace(f"{LEFT_OUT}.{name}.", f"{LEFT_OUT}.{wanted}.") for note in self.loaded.notes
        ]

    def _read(self, file: DataFile, choices: FileChoices, stem: str) -> None:
        """The content decides, not the name: many an .xls is really a web page, or tab-separated text."""
        staging, name = self._staging, unused_name(stem, self.names)
        start = b"" if file.parts else _signature(file)
        if start == b"PAR1" or (file.suffix in PARQUET and (start or file.parts)):
            if choices.model_fields_set:
                raise SetupError(f"{file.label} is Parquet, which has types of its own. Remove the choices for it.")
            copy_parquet(staging, file, f"loaded.main.{quoted(name)}")
            self.names.append(name)
        elif start in _WORKBOOK_SIGNATURES and not file.compressed:
            from iquery.data.files.formats.workbook import read_workbook

            grids, notes = read_workbook(staging, file, choices)
            self._add_grids(file, choices, grids, stem, notes)
        elif is_markup(text := TextFile(staging, file, choices)):
            self._add_grids(file, choices, read_markup(text), stem)
        elif file.suffix in JSON:
            grid, keys = read_json(text)
            self._add_tables(file, choices, [table_of_records(grid, keys)] if keys else find_tables(grid), stem)
        elif copied := copy_clean_csv(delimited := DelimitedFile(text), name):
            _check_names(file, choices, [copied[0]])
            self._record(*copied, name, one_of_several=False)
        else:
            self._add_grids(file, choices, [delimited.read()], stem)

    def _add_grids(
        self, file: DataFile, choices: FileChoices, grids: list[Grid], stem: str, notes: Sequence[str] = ()
    ) -> None:
        self._add_tables(file, choices, [table for grid in grids for table in find_tables(grid)], stem, notes)
        for grid in grids:
            self._staging.run(f"DROP TABLE {grid.name}")

    def _add_tables(
        self, file: DataFile, choices: FileChoices, tables: list[GridTable], stem: str, notes: Sequence[str] = ()
    ) -> None:
        _check_names(file, choices, tables)
        if not tables:
            raise UnreadableFile(f"{file.label} is empty{''.join(f' ({note})' for note in notes)}. Export it again.")
        self.note([f"{file.label}: {note}." for note in notes])
        several_sheets = len({table.grid.sheet for table in tables}) > 1
        for table, columns in zip(tables, read_columns(tables), strict=True):
            name = unused_name(identifier(f"{stem}_{table.grid.sheet}") if several_sheets else stem, self.names)
            self._staging.advance(0.8)
            create_table(table, columns, name)
            self._record(
                table, columns, name, one_of_several=sum(other.grid.sheet == table.grid.sheet for other in tables) > 1
            )

    def _record(self, table: GridTable, columns: list[TypedColumn], name: str, *, one_of_several: bool) -> None:
        self.names.append(name)
        self.note(notes_of(table, columns, name, one_of_several=one_of_several))
        self.loaded.total_rows[name] = total_rows_of(table)
        self.loaded.doubts[name] = doubts_of(table, columns)


def _signature(file: DataFile) -> bytes:
    with file.open() as stream:
        return stream.read(4)


def _check_names(file: DataFile, choices: FileChoices, tables: Sequence[GridTable]) -> None:
    """A choice that names nothing would be passed over in silence."""

    def check(noun: str, chosen: Mapping[str, object], known: Sequence[str]) -> None:
        if unknown := next((name for name in chosen if name not in known), None):
            have = listed([shown(name) for name in dict.fromkeys(known)], 8) or "none"
            raise SetupError(f"The choices for {file.label} name the {noun} {shown(unknown)}, but it has {have}.")

    check("sheet", choices.sheets, [table.grid.sheet for table in tables if table.grid.sheet])
    for sheet, own in [(None, choices), *choices.sheets.items()]:
        names = [name for table in tables if sheet in (None, table.grid.sheet) for name in table.columns.values()]
        check("column", own.columns, names)
