"""A workspace on disk, inside its thread's folder.

    workspace/files      the code's current folder          the code may write
    workspace/tmp        its temporary files                the code may write
    workspace/outbox     what the worker hands over         the code may write
    workspace/snapshot   the variables after recent steps   the code may read
    figures              pictures, never overwritten        out of its reach

Nothing here follows a link in a folder that the code may write.
"""

import contextlib
import itertools
import json
import os
import stat
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from iquery.paths import remove_tree, replacing
from iquery.records import Json

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}

_MOST_ENTRIES = 20_000
_DEEPEST = 12
_LARGEST_PICTURE = 50 << 20
_KEPT_REVISIONS = 64

Listing = dict[Path, tuple[int, int, int]]


@dataclass
class SnapshotState:
    """Replacing this one file commits a step: its variables and its outcome together."""

    revision: str = ""
    groups: list[Json] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    unkept: list[str] = field(default_factory=list)  # These live only as long as the worker does.
    step: str = ""  # Identifies the last step, whose outcome is in the file that `revision` names.
    parent: str | None = None  # The revision that the step began from.
    earlier: list[str] = field(default_factory=list)  # The other revisions on disk, newest first, for forks and undo.


class Folders:
    def __init__(self, thread: Path) -> None:
        self.thread = thread = thread.absolute()
        self.files, self.tmp, self.outbox, self.snapshot = (
            thread / "workspace" / name for name in ("files", "tmp", "outbox", "snapshot")
        )
        self.figures = thread / "figures"
        self.writable = [self.files, self.tmp, self.outbox]

    def create(self) -> None:
        for folder in (*self.writable, self.snapshot):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def state(self, revision: str | None = None) -> SnapshotState:
        """That revision, or else the newest. One that is not on disk is an empty workspace."""
        newest = self._read("state.json")
        return newest if revision in (None, newest.revision) else self._read(f"{revision}.state.json")

    def outcome(self, state: SnapshotState) -> Json:
        outcome: Json = json.loads((self.snapshot / f"{state.revision}.json").read_bytes())
        return outcome

    @contextlib.contextmanager
    def delivery(self) -> Iterator[Path]:
        """A file for the worker to read. If a crash leaves it behind, the next commit removes it."""
        self.create()
        path = self.snapshot / "delivery"
        try:
            yield path
        finally:
            with contextlib.suppress(OSError):
                path.unlink()

    def take_blobs(self, groups: list[Json]) -> None:
        """Move new files out of the code's reach. They are never opened here."""
        for name in _blobs(groups):
            if not (self.snapshot / name).exists():
                self.take(name, self.snapshot / name)

    def take(self, name: str, target: Path) -> None:
        """Move a file out of the outbox."""
        if not stat.S_ISREG((self.outbox / name).lstat().st_mode):
            raise OSError(f"{name} is not a plain file")
        target.parent.mkdir(exist_ok=True)
        (self.outbox / name).replace(target)

    def commit(self, state: SnapshotState, outcome: Json, *, undo_point: str | None, spare_bytes: int) -> None:
        """Earlier revisions stay while their own files fit in `spare_bytes`. The undo point stays whatever its size."""
        if (newest := self.state()).revision:
            self._write(f"{newest.revision}.state.json", newest)
        needed = {*_blobs(state.groups), "state.json", f"{state.revision}.json"}
        kept: list[str] = []
        for revision in filter(None, [newest.revision, *newest.earlier]):
            own = _blobs(self.state(revision).groups) - needed
            size = sum(path.stat().st_size for name in own if (path := self.snapshot / name).exists())
            if revision == undo_point or (size <= spare_bytes and len(kept) < _KEPT_REVISIONS):
                needed |= {*own, f"{revision}.state.json"}
                kept.append(revision)
                spare_bytes = max(spare_bytes - size, 0)
        (self.snapshot / f"{state.revision}.json").write_text(json.dumps(outcome))
        self._write("state.json", replace(state, earlier=kept))
        for path in (*self.snapshot.iterdir(), *self.outbox.iterdir()):
            if path.parent == self.outbox or path.name not in needed:
                with contextlib.suppress(OSError):
                    path.unlink()

    def listing(self) -> Listing:
        """The code's plain files, each with what changes when it is written."""
        found = {}
        for entry in itertools.islice(_walk(self.files, _DEEPEST), _MOST_ENTRIES):
            with contextlib.suppress(OSError, UnicodeError):
                entry.path.encode()
                if stat.S_ISREG((facts := entry.stat(follow_symlinks=False)).st_mode):
                    found[Path(entry.path)] = (facts.st_ino, facts.st_size, facts.st_mtime_ns)
        return found

    def keep_picture(self, source: Path, name: str) -> Path:
        """Copy a picture to where no later step can overwrite it."""
        flags = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
        with os.fdopen(os.open(source, flags), "rb") as picture:
            facts = os.fstat(picture.fileno())
            if not stat.S_ISREG(facts.st_mode) or facts.st_size > _LARGEST_PICTURE:
                raise OSError(f"{name} is not a plain file of at most {_LARGEST_PICTURE >> 20} MB")
            self.figures.mkdir(exist_ok=True)
            stem, suffix = Path(name).stem, Path(name).suffix
            names = itertools.chain([name], (f"{stem}-{number}{suffix}" for number in itertools.count(2)))
            target = next(path for each in names if not (path := self.figures / each).exists())
            with replacing(target) as draft:
                draft.write_bytes(picture.read(_LARGEST_PICTURE))
        return target

    def clear_tmp(self) -> None:
        for entry in list(_walk(self.tmp, 0)):
            if entry.name != "matplotlib":
                with contextlib.suppress(OSError):
                    remove_tree(Path(entry.path))

    def _read(self, name: str) -> SnapshotState:
        try:
            return SnapshotState(**json.loads((self.snapshot / name).read_bytes()))
        except (FileNotFoundError, ValueError):
            return SnapshotState()

    def _write(self, name: str, state: SnapshotState) -> None:
        with replacing(self.snapshot / name) as draft:
            draft.write_text(json.dumps(asdict(state)))


def _blobs(groups: list[Json]) -> set[str]:
    return {name for group in groups for name in group["blobs"]}


def _walk(folder: Path, depth: int) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            yield entry
            if depth and entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry.path), depth - 1)
