"""Reads each file and writes its tables to a new DuckDB database."""

import lzma
import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import duckdb

from iquery.data.files.formats.delimited import read_delimited
from iquery.data.files.formats.json import read_json
from iquery.data.files.formats.parquet import copy_parquet
from iquery.data.files.grid import MEMORY_MB, Staging
from iquery.data.files.inputs import JSON, PARQUET, DataFile, UnreadableFile
from iquery.data.files.layout.tables import GridTable, find_tables
from iquery.data.files.names import identifier, listed, literal, quoted, shown, table_stems, unused_name
from iquery.data.files.types.columns import read_columns
from iquery.data.files.types.shapes import TypedColumn
from iquery.errors import SetupError
from iquery.events import Progress
from iquery.settings import Settings
from iquery.text import one_line, printable, shorten

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def build_database(files: Sequence[DataFile], target: Path, settings: Settings, progress: Progress) -> list[str]:
    """Write `target`, with its folder as scratch space. Returns the notes."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{MEMORY_MB}MB",
        "threads": min(os.cpu_count() or 1, 4),
        "autoinstall_known_extensions": False,
    }
    notes: list[str] = []
    names: list[str] = []
    done, total = 0, sum(file.size for file in files) or 1
    with duckdb.connect(target.with_name("staging.duckdb"), config=config) as connection:
        # A cursor draws no progress bar. The connection's own can't be turned off in Jupyter without ipywidgets.
        staging = Staging(connection.cursor(), target.parent, settings, progress)
        staging.run(f"ATTACH {literal(str(target))} AS loaded")
        for file, stem in zip(files, table_stems(files), strict=True):
            staging.begin(file.label, done / total, (done := done + file.size) / total)
            try:
                notes += _load_file(staging, file, stem, names)
            except UnreadableFile as error:
                if not file.in_folder or len(files) == 1:
                    raise
                notes.append(f"Skipped: {error}")
            staging.advance(1)
        for renaming in settings.table_names.split(",") if settings.table_names else ():
            name, wanted = renaming.split("=")
            if name in names and wanted not in names:
                staging.run(f"ALTER TABLE loaded.{quoted(name)} RENAME TO {quoted(wanted)}")
                names[names.index(name)] = wanted
        staging.run("DETACH loaded")
    if not names:
        raise SetupError(f"None of the files holds a table. {notes[0].removeprefix('Skipped: ')}")
    return [printable(note) for note in notes]


def _load_file(staging: Staging, file: DataFile, stem: str, names: list[str]) -> list[str]:
    """Adds the names of the file's tables to `names`."""
    try:
        start = b"" if file.parts else _signature(file)
        if start == b"PAR1" or (file.suffix in PARQUET and (start or file.parts)):
            name = unused_name(stem, names)
            copy_parquet(staging, file, f"loaded.{quoted(name)}")
            names.append(name)
            return []
        tables, notes = _find_tables(staging, file, start)
        several_sheets = len({table.grid.sheet for table in tables}) > 1
        for table, readings in zip(tables, read_columns(tables), strict=True):
            name = unused_name(identifier(f"{stem}_{table.grid.sheet}") if several_sheets else stem, names)
            staging.advance(0.8)
            _write(staging, f"loaded.{quoted(name)}", table, readings)
            names.append(name)
            notes += _notes(table, readings, name if sum(t.grid is table.grid for t in tables) > 1 else None)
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
        raise SetupError(f"{file.label} could not be loaded ({problem}). Save it as plain CSV or Parquet.") from error
    return list(dict.fromkeys(notes))


def _signature(file: DataFile) -> bytes:
    with file.open() as stream:
        return stream.read(4)


def _find_tables(staging: Staging, file: DataFile, signature: bytes) -> tuple[list[GridTable], list[str]]:
    """The content decides, not the name: many an .xls is really tab-separated text."""
    notes: list[str] = []
    if signature in _WORKBOOK_SIGNATURES and not file.compressed:
        from iquery.data.files.formats.workbook import read_workbook

        grids, notes = read_workbook(staging, file)
        tables = [table for grid in grids for table in find_tables(grid)]
    elif file.suffix in JSON:
        tables = [read_json(staging, file)]
    else:
        tables = find_tables(read_delimited(staging, file))
    if not tables:
        raise UnreadableFile(f"{file.label} is empty{''.join(f' ({note})' for note in notes)}. Export it again.")
    return tables, [f"{file.label}: {note}." for note in notes]


def _write(staging: Staging, target: str, table: GridTable, readings: list[TypedColumn]) -> None:
    columns = dict(zip(map(quoted, table.columns.values()), readings, strict=True))
    # Named by position, since a column of the file may itself be called c1 or line.
    values = ", ".join(f"{reading.sql} AS v{position}" for position, reading in enumerate(readings))
    rows = f"SELECT {values} FROM {table.grid.name} WHERE {table.rows_sql}"
    staging.run(f"CREATE TABLE {target} AS FROM ({rows}) AS typed({', '.join(columns)})")
    if table.comment:
        staging.run(f"COMMENT ON TABLE {target} IS {literal(table.comment)}")
    for name, reading in columns.items():
        if reading.comment:
            staging.run(f"COMMENT ON COLUMN {target}.{name} IS {literal(reading.comment)}")


def _notes(table: GridTable, readings: list[TypedColumn], one_of_several: str | None) -> list[str]:
    """A remark that holds for several columns is made once."""
    label = table.grid.label
    notes = [f"{label}: {note}." for note in table.grid.notes]
    if one_of_several:
        notes.append(f"{label}: its tables, one below another, were loaded separately.")
        label += f", table {one_of_several}"
    notes += [f"{label}: {note}." for note in table.notes]
    remarks = defaultdict(list)
    for name, reading in zip(table.columns.values(), readings, strict=True):
        for remark in reading.remarks:
            remarks[remark].append(shown(name))
    for remark, columns in remarks.items():
        notes.append(f"{label}, {'columns' if len(columns) > 1 else 'column'} {listed(columns, 3)}: {remark}.")
    return notes
