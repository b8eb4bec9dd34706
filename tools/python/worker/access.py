"""What a worker may read: Python's own files, and no more."""

import functools
import importlib.util
import mimetypes
import os
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INSIDE = Path(__file__).with_name("inside")
_FRAMES = INSIDE.parents[3] / "frames.py"  # It needs pandas, so it is imported late, when the worker is confined.

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/dev/urandom", "/dev/zero", "/etc/localtime"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
    *("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)


@functools.cache
def package_folders() -> list[str]:
    """Where packages are installed. The rest of `sys.path` may be the user's project, with its .env."""
    folders = [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]
    if (pandas := importlib.util.find_spec("pandas")) and pandas.origin:
        folders.append(str(Path(pandas.origin).parents[1]))
    return list(dict.fromkeys(folders))


def import_folders() -> list[str]:
    """With links resolved: one folder may be spelt in several ways, as under Homebrew."""
    library = sysconfig.get_path("stdlib")
    extensions = [folder for folder in sys.path if Path(folder).name in ("lib-dynload", "DLLs")]
    return [os.path.realpath(folder) for folder in (library, *extensions, *package_folders())]


def readable(private: list[Path]) -> list[str]:
    """`private` is left out even where it lies within one of Python's folders."""
    python: list[str | Path] = [
        sys.executable,
        Path(sys.prefix, "pyvenv.cfg"),
        Path(sys.base_prefix, "lib"),
        *import_folders(),
        # Homebrew keeps the libraries that Python loads (zlib, SQLite, OpenSSL) beside it, not in /usr/lib.
        *(folder for folder in Path(sys.base_prefix).resolve().parents if folder.name == "Cellar"),
    ]
    own = [INSIDE, *INSIDE.iterdir(), _FRAMES]  # Each file too: in an editable install they are links.
    wanted: list[Any] = [*python, *own, *_SYSTEM, *zoneinfo.TZPATH, *mimetypes.knownfiles]
    private = [path.resolve() for path in private]
    return [str(part) for path in wanted for part in _without(Path(os.path.realpath(path)), private)]


def _without(path: Path, private: list[Path]) -> Iterator[Path]:
    if path in private:
        return
    if any(each.is_relative_to(path) and each.exists() for each in private):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, private)
    else:
        yield path
