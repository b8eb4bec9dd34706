"""Files are read once, and again when they change.

Each set of paths and options has a folder of its own, which holds the database for the files' current state.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from iquery.data.files.inputs import DataFile, check_size, find_files
from iquery.errors import SetupError
from iquery.events import Progress, no_progress
from iquery.paths import replacing
from iquery.settings import Settings

READER_VERSION = 5
"""Raise this with any change to how a file is read, so that no one keeps a copy that was read the old way."""

_UNUSED_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class LoadedFiles:
    database: Path
    notes: list[str]
    """What was skipped or assumed."""


def load_files(paths: Sequence[Path], settings: Settings, progress: Progress = no_progress) -> LoadedFiles:
    """The DuckDB database that holds these files and folders. Its path changes when they do."""
    try:
        files, notes = find_files(paths)
        for file in files:
            check_size(file.label, file.size, settings)
        named = sorted(str(path.expanduser().resolve()) for path in paths)
        options = (settings.encoding, settings.date_order, settings.decimal, settings.table_names)
        folder = settings.home / "cache" / "files" / _digest((named, options))
        loaded = _cached(folder, files) or _load(folder, files, named, settings, progress)
    except OSError as error:
        path = error.filename or "the files"
        raise SetupError(f"Cannot use {path}: {error.strerror or error}. Check its permissions and disk.") from None
    return LoadedFiles(loaded.database, notes + loaded.notes)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _database_path(folder: Path, files: list[DataFile]) -> Path:
    # The change time catches an edit that kept the size and restored the modification time.
    stats = [(str(member), member.stat()) for file in files for member in file.members]
    state = sorted((name, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats)
    return folder / f"files_{_digest((READER_VERSION, folder.name, state))}.duckdb"


def _cached(folder: Path, files: list[DataFile]) -> LoadedFiles | None:
    database = _database_path(folder, files)
    try:
        record = json.loads(database.with_suffix(".json").read_bytes())
        if database.stat().st_size != record["bytes"]:
            return None
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        folder.touch()  # Marks it as in use.
    return LoadedFiles(database, record["notes"])


def _load(folder: Path, files: list[DataFile], named: list[str], settings: Settings, progress: Progress) -> LoadedFiles:
    from filelock import FileLock

    from iquery.data.files.build import build_database

    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(folder.with_suffix(".lock")):
        if loaded := _cached(folder, files):  # Another process loaded them while this one waited.
            return loaded
        shutil.rmtree(folder, ignore_errors=True)  # The stale copy, and whatever a killed process left.
        database = _database_path(folder, files)
        scratch = folder / "scratch"
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            notes = build_database(files, scratch / "draft.duckdb", settings, progress)
            if _database_path(folder, files) != database:
                raise SetupError("A file changed while it was being read. Try again once it has been saved.")
            (scratch / "draft.duckdb").replace(database)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        with replacing(database.with_suffix(".json")) as draft:
            draft.write_text(json.dumps({"places": named, "notes": notes, "bytes": database.stat().st_size}))
    _drop_abandoned(folder.parent)
    return LoadedFiles(database, notes)


def _drop_abandoned(cache: Path) -> None:
    """Remove the copies of files that are gone or long unused, and the remains of loads that never finished."""
    from filelock import FileLock

    for folder in filter(Path.is_dir, cache.iterdir()):
        with suppress(OSError, ValueError), FileLock(folder.with_suffix(".lock"), timeout=0):
            places = [place for record in folder.glob("*.json") for place in json.loads(record.read_bytes())["places"]]
            unused = time.time() - folder.stat().st_mtime > _UNUSED_SECONDS
            if unused or not places or not all(Path(place).exists() for place in places):
                shutil.rmtree(folder)
