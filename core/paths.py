"""Where things live under `IQUERY_HOME`, and how they are written and removed safely."""

import hashlib
import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ORDINARY_NAME = re.compile(r"[a-z0-9\u3400-\u9fff][a-z0-9_\u3400-\u9fff-]{0,63}")
_HOME_FOLDERS = ("cache", "evaluations", "frames", "locks", "projects", "saved", "threads", "trusted")
_HOME_FILES = ("history", "threads.sqlite")


def folder_name(name: str) -> str:
    """One path component for any name. No two names share one, even where the file system ignores case."""
    if _ORDINARY_NAME.fullmatch(name):
        return name
    readable = re.sub(r"\W+", "-", name).strip("-")[:40]
    return f"{readable or 'x'}.{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def thread_folder(home: Path, thread_id: str) -> Path:
    return home / "threads" / folder_name(thread_id)


def frames_folder(home: Path) -> Path:
    """Holds the copies of DataFrames that were given as sources."""
    return home / "frames"


def result_file(folder: Path, revision: str) -> Path:
    """The whole frame that a step's Python gave. It goes by the step's revision, since two branches share step ids."""
    return folder / "results" / f"{revision}.frame"


def extract_file(folder: Path, revision: str) -> Path:
    """An extract's rows as they were fetched, whatever code has since done to the frame."""
    return folder / "results" / f"{revision}.arrow"


def make_private(home: Path) -> None:
    """Create the home, or close an existing one to other users. If it can't be written, its first writer says so."""
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        facts = home.stat()
        if os.name != "posix" or not facts.st_mode & 0o077:
            return
        if facts.st_uid == os.geteuid() and not facts.st_mode & stat.S_ISVTX:
            home.chmod(stat.S_IMODE(facts.st_mode) & ~0o077)
            return
        # A folder such as /tmp or a mounted volume is not ours to close, so what we keep in it is closed instead.
        for name in _HOME_FOLDERS:
            (home / name).mkdir(exist_ok=True)
        for name in _HOME_FILES:
            if not (home / name).exists():  # Closing a file would drop SQLite's locks on it.
                (home / name).touch()
        for path in (home / name for name in (*_HOME_FOLDERS, *_HOME_FILES, "threads.sqlite-wal")):
            if path.exists() and not path.is_symlink():
                path.chmod(stat.S_IMODE(path.stat().st_mode) & ~0o077)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `target` only if the block succeeds, so no reader sees half a file.

    A file that is replaced keeps its mode and group.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
    try:
        if old:
            draft.touch(mode=0o600)
        yield draft
        if old:
            _copy_rights(old, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_rights(old: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(old.st_mode) & 0o777
    try:
        if draft.stat().st_gid != old.st_gid:
            os.chown(draft, -1, old.st_gid)
    except PermissionError:
        mode &= ~0o070  # Those rights were another group's.
    with suppress(PermissionError):  # Some file systems have no modes.
        draft.chmod(mode)


def remove_tree(root: Path) -> None:
    """Remove a folder of any depth and any modes, following no link.

    `shutil.rmtree` recurses. Here each subfolder is first moved to the top, so that no path grows long either.
    """
    if root.is_symlink() or not root.is_dir():
        root.unlink(missing_ok=True)
        return
    root.chmod(0o700)
    pending = [root]
    while pending:
        folder = pending.pop()
        for path in list(folder.iterdir()):
            if stat.S_ISDIR(path.lstat().st_mode):
                path.chmod(0o700)
                pending.append(path.rename(root / uuid.uuid4().hex))
            else:
                path.unlink()
        if folder != root:
            folder.rmdir()
    root.rmdir()
