"""Uploaded files lie in their thread's folder, so they survive a restart and go when the thread is deleted."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from iquery.data.files import is_data_file
from iquery.errors import UsageError
from iquery.paths import make_private, replacing, thread_folder
from iquery.text import shorten

_UNSAFE = re.compile(r"[^\w .()+-]")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Names that Windows keeps for itself.
_LONGEST_NAME = 80  # Characters, of up to three bytes each.


@dataclass(frozen=True)
class Uploads:
    home: Path
    thread_id: str

    @property
    def folder(self) -> Path:
        return thread_folder(self.home, self.thread_id).resolve() / "uploads"

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*"))

    @property
    def dictionaries(self) -> list[Path]:
        return [path for path in self.files if is_dictionary(path)]

    def add(self, name: str, content: bytes) -> Path:
        """A file never takes another's place unasked: a second sales.csv is kept as sales (2).csv."""
        path = first = self.folder / _file_name(name)
        if not (path.suffix and (is_data_file(path) or is_dictionary(path))):
            raise UsageError(
                f"{shorten(name, 80)} is not a kind of file that the page reads. "
                "Upload CSV, TSV, Excel, Parquet or JSON Lines, or a dictionary in Markdown."
            )
        stem, _, suffixes = first.name.partition(".")
        for number in count(2):
            if not path.exists() or path.read_bytes() == content:
                break
            path = first.with_name(f"{stem} ({number}).{suffixes}")
        make_private(self.home)
        with replacing(path) as draft:
            draft.write_bytes(content)
        return path

    def namesake(self, path: Path) -> Path | None:
        """The earlier upload whose name this one came with."""
        first = path.with_name(re.sub(r" \(\d+\)(?=\.)", "", path.name, count=1)) if path in self.files else path
        return first if first != path and first.exists() else None


def is_dictionary(path: Path) -> bool:
    return path.suffix.lower() == ".md"


def _file_name(given: str) -> str:
    """One harmless path component, as close to the name as may be, since tables are named after it."""
    name = _UNSAFE.sub("_", re.split(r"[/\\]", given)[-1])[-_LONGEST_NAME:].strip(". ") or "upload"
    return f"_{name}" if _DEVICE.match(name) else name
