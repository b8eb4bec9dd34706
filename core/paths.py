"""Where things live under `IQUERY_HOME`, and how they are written safely."""

import hashlib
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ORDINARY_NAME = re.compile(r"[a-z0-9\u3400-\u9fff][a-z0-9_\u3400-\u9fff-]{0,63}")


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


def result_file(folder: Path, step_id: str) -> Path:
    """Where, in its thread's folder, the whole frame lies that a step's Python gave."""
    return folder / "results" / f"{step_id}.frame"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `target` only if the block succeeds, so no reader sees half a file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
