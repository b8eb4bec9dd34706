"""What the file system tells about a database file."""

from contextlib import suppress
from pathlib import Path


def identity(path: Path) -> tuple[int, int]:
    """Changes when another file takes the path, which an open connection would never notice."""
    status = path.stat()
    return status.st_dev, status.st_ino


def file_version(path: Path, log_suffix: str) -> str:
    """Changes with each write to the file or its write-ahead log. The empty log that a reader leaves is no change."""
    marks = []
    for file in (path, path.with_name(path.name + log_suffix)):
        with suppress(FileNotFoundError):
            status = file.stat()
            if status.st_size:
                marks.append(f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")
    return " ".join(marks)
