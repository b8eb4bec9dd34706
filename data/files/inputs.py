"""Which files the user means, and whether they are within the size limit."""

import bz2
import gzip
import lzma
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from iquery.errors import SetupError
from iquery.settings import Settings

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON = {".jsonl", ".ndjson", ".json"}
PARQUET = {".parquet", ".pq"}
_DELIMITED = {".csv", ".tsv", ".tab", ".psv", ".txt"}
_COMPRESSION: dict[str, Callable[[Path], object]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class UnreadableFile(SetupError):
    """No table can be read from the file. Among several it is skipped with a note; alone, it is an error."""


@dataclass(frozen=True)
class DataFile:
    path: Path
    parts: tuple[Path, ...] = ()
    """Where `path` is a folder that holds one Parquet table in pieces, as Spark writes it: the pieces."""

    @property
    def suffix(self) -> str:
        return ".parquet" if self.parts else _unpacked(self.path).suffix.lower()

    @property
    def stem(self) -> str:
        return _unpacked(self.path).stem

    @property
    def label(self) -> str:
        return self.path.name.encode(errors="surrogateescape").decode(errors="replace")

    @property
    def compressed(self) -> bool:
        return self.path.suffix.lower() in _COMPRESSION

    @property
    def members(self) -> tuple[Path, ...]:
        return self.parts or (self.path,)

    @property
    def size(self) -> int:
        return sum(member.stat().st_size for member in self.members)

    def open(self) -> BinaryIO:
        if not self.compressed:
            return self.path.open("rb")
        return cast(BinaryIO, _COMPRESSION[self.path.suffix.lower()](self.path))


def is_data_file(path: Path) -> bool:
    """Whether the name is that of a data file, or the path is a folder."""
    return _has_data_suffix(path) or path.is_dir()


def find_files(paths: Sequence[Path]) -> tuple[list[DataFile], list[str]]:
    """Each file once, and notes on what the folders hold besides."""
    found: dict[Path, DataFile] = {}
    notes = []
    for given in paths:
        path = Path(os.path.normpath(given.expanduser().absolute())) if given.name in ("", "..") else given
        path = path.expanduser().absolute()
        if path.is_file():
            found[path.resolve()] = DataFile(path)
        elif not path.is_dir():
            raise SetupError(f"There is no file or folder at {path}. Check the path given to --db.")
        elif parts := _parquet_parts(path):
            found[path.resolve()] = DataFile(path, parts=parts)
        else:
            files, passed_over = _folder(path)
            for file in files:
                found.setdefault(file.path.resolve(), file)
            if passed_over:
                notes.append(f"{path.name}: skipped {', '.join(passed_over[:8])}. Name one with --db to load it.")
    return list(found.values()), notes


def check_size(label: str, size: int, settings: Settings, *, unpacked: bool = False) -> None:
    if size > settings.max_file_mb * 2**20:
        raise UnreadableFile(
            f"{label} {'unpacks to' if unpacked else 'is'} more than the limit of {settings.max_file_mb:,} MB. "
            "Raise IQUERY_MAX_FILE_MB, or load it into a database."
        )


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSION else path


def _has_data_suffix(path: Path) -> bool:
    suffix = _unpacked(path).suffix.lower()
    return suffix in _DELIMITED | JSON or path.suffix.lower() in WORKBOOKS | PARQUET


def _visible(folder: Path) -> list[Path]:
    """Without hidden files, and the lock files that office programs keep beside an open document."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$", "__MACOSX")))


def _folder(folder: Path) -> tuple[list[DataFile], list[str]]:
    files, passed_over = [], []
    for entry in _visible(folder):
        if entry.is_dir():
            if not os.access(entry, os.R_OK | os.X_OK):
                continue
            if parts := _parquet_parts(entry):
                files.append(DataFile(entry, parts=parts))
            elif any(map(_has_data_suffix, _visible(entry))):
                passed_over.append(f"{entry.name}/")
        elif _unpacked(entry).suffix.lower() == ".txt":  # More often a read-me than a table.
            passed_over.append(entry.name)
        elif _has_data_suffix(entry) and entry.is_file():
            files.append(DataFile(entry))
    if not files:
        advice = f"Name {passed_over[0]} itself with --db." if passed_over else "Check the path given to --db."
        raise SetupError(f"The folder {folder} holds no CSV, TSV, Excel, Parquet or JSON Lines file. {advice}")
    return files, passed_over


def _parquet_parts(folder: Path) -> tuple[Path, ...]:
    def pieces(inside: Path) -> Iterator[Path]:
        for entry in _visible(inside):
            if "=" in entry.name and entry.is_dir():
                yield from pieces(entry)
            elif _has_data_suffix(entry):
                yield entry

    parts = tuple(pieces(folder))
    named_as_one = folder.suffix.lower() in PARQUET
    is_one_table = all(
        part.suffix.lower() in PARQUET
        and part.is_file()
        and (named_as_one or part.parent != folder or part.name.startswith(("part-", "part.")))
        for part in parts
    )
    return parts if is_one_table else ()
