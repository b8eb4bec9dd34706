"""Files are read once, and again when they change.

Each set of paths and options has a folder of its own, which holds the database for the files' current state.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from iquery.data.files.choices import choices_for
from iquery.data.files.inputs import DataFile, find_files, is_data_file
from iquery.data.schema import Doubt, TotalRows
from iquery.errors import SetupError
from iquery.events import Progress, no_progress
from iquery.paths import replacing
from iquery.settings import Settings

READER_VERSION = 6
"""Raise this with any change to how a file is read, so that no one keeps a copy that was read the old way."""

LEFT_OUT = "left_out"
"""The schema where each table's namesake holds the rows that are not part of its data."""

_UNUSED_SECONDS = 30 * 24 * 3600

_ChoicesByFile = Mapping[DataFile, Mapping[str, Any]]


@dataclass(frozen=True)
class LoadedFiles:
    database: Path
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed."""
    total_rows: dict[str, list[TotalRows]] = field(default_factory=dict)
    """By table."""
    doubts: dict[str, dict[str, Doubt]] = field(default_factory=dict)
    """By table and column."""


def load_files(paths: Sequence[Path], settings: Settings, progress: Progress = no_progress) -> LoadedFiles:
    """The DuckDB database that holds these files and folders. Its path changes when they do."""
    try:
        found, notes = find_files(paths)
        files = {file: choices_for(file, settings) for file in found}
        named = _resolved(paths)
        chosen = {str(file.path): choices for file, choices in files.items() if choices}
        options = (settings.reading | {"file_choices": chosen}, settings.max_file_mb)
        folder = _cache(settings) / f"{_digest(named)}_{_digest(options)}"
        loaded = _cached(folder, files) or _load(folder, files, named, settings, progress)
    except OSError as error:
        path = error.filename or "the files"
        raise SetupError(f"Cannot use {path}: {error.strerror or error}. Check its permissions and disk.") from None
    return replace(loaded, notes=notes + loaded.notes)


def forget_files(paths: Sequence[Path], settings: Settings) -> None:
    """Remove every copy of this set of files, however it was read. The files themselves may be gone."""
    from filelock import FileLock

    # A folder that is gone is known by having no extension.
    named = _resolved(path for path in paths if is_data_file(path) or not (path.exists() or path.suffix))
    for folder in filter(Path.is_dir, _cache(settings).glob("*")):
        if folder.name.startswith(_digest(named)) or _paths_of(folder) == named:
            with FileLock(folder.with_suffix(".lock")):
                shutil.rmtree(folder, ignore_errors=True)


def discard_copy(database: Path) -> None:
    """Have the next load make this copy again."""
    database.unlink(missing_ok=True)


def _cache(settings: Settings) -> Path:
    return settings.home / "cache" / "files"


def _resolved(paths: Iterable[Path]) -> list[str]:
    return sorted({str(path.expanduser().resolve()) for path in paths})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def _state(path: Path) -> list[int]:
    """The change time catches an edit that kept the size and restored the modification time."""
    stat = path.stat()
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _database_path(folder: Path, files: Iterable[DataFile]) -> Path:
    states = sorted((str(member), _state(member)) for file in files for member in file.members)
    return folder / f"files_{_digest((READER_VERSION, folder.name, states))}.duckdb"


def _cached(folder: Path, files: Iterable[DataFile]) -> LoadedFiles | None:
    """None as well if the copy or its record has been touched since it was made."""
    database = _database_path(folder, files)
    try:
        record = json.loads(database.with_suffix(".json").read_bytes())
        facts = record["facts"]
        if record["digest"] != _digest((facts, _state(database))):
            return None
    except (OSError, ValueError, LookupError, TypeError):
        return None
    with suppress(OSError):
        folder.touch()  # Marks it as in use.
    total_rows = {table: [TotalRows(**rows) for rows in found] for table, found in facts["total_rows"].items()}
    return LoadedFiles(database, facts["notes"], total_rows, facts["doubts"])


def _load(folder: Path, files: _ChoicesByFile, named: list[str], settings: Settings, progress: Progress) -> LoadedFiles:
    from filelock import FileLock

    from iquery.data.files.build import build_database

    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(folder.with_suffix(".lock")):
        if loaded := _cached(folder, files):  # Another process loaded them while this one waited.
            return loaded
        shutil.rmtree(folder, ignore_errors=True)  # The stale copy, and whatever a killed process left.
        if folder.is_file():
            folder.unlink()
        database = _database_path(folder, files)
        scratch = folder / "scratch"
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            loaded = build_database(files, scratch / "draft.duckdb", settings, progress)
            if _database_path(folder, files) != database:
                raise SetupError("A file changed while it was being read. Try again once it has been saved.")
            loaded.database.replace(database)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        facts = {name: value for name, value in asdict(loaded).items() if name != "database"}
        with replacing(database.with_suffix(".json")) as draft:
            draft.write_text(
                json.dumps({"places": named, "facts": facts, "digest": _digest((facts, _state(database)))})
            )
    _drop_abandoned(folder.parent)
    return replace(loaded, database=database)


def _paths_of(folder: Path) -> list[str]:
    """What the copy in this folder was made of. Empty if it was never finished, or its record is damaged."""
    try:
        return [str(path) for record in folder.glob("*.json") for path in json.loads(record.read_bytes())["places"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _drop_abandoned(cache: Path) -> None:
    """Remove the copies of files that are gone or long unused, and the remains of loads that never finished."""
    from filelock import FileLock

    for folder in filter(Path.is_dir, cache.iterdir()):
        with suppress(OSError, ValueError), FileLock(folder.with_suffix(".lock"), timeout=0):
            paths = _paths_of(folder)
            unused = time.time() - folder.stat().st_mtime > _UNUSED_SECONDS
            if unused or not paths or not all(Path(path).exists() for path in paths):
                shutil.rmtree(folder)
