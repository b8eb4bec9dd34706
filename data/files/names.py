"""Names for tables and columns, and how text goes into SQL and into notes."""

import glob
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from iquery.data.files.inputs import DataFile
from iquery.text import one_line, printable, shorten


def identifier(text: str) -> str:
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).lower()).strip("_") or "data"
    return f"t_{name}" if name[0].isdigit() else name


def table_stems(files: Sequence[DataFile]) -> list[str]:
    """Files that share a stem are told apart by their format, or else by their folder."""
    stems = Counter(identifier(file.stem) for file in files)
    names = Counter((identifier(file.stem), file.suffix) for file in files)

    def stem(file: DataFile) -> str:
        plain = identifier(file.stem)
        if stems[plain] == 1:
            return plain
        if names[plain, file.suffix] == 1:
            return identifier(file.stem + file.suffix)
        siblings = [other for other in files if other.path.parent == file.path.parent]
        in_one_folder = sum(identifier(other.stem) == plain for other in siblings) == stems[plain]
        return plain if in_one_folder else identifier(f"{file.path.parent.name}_{file.stem}")

    return [stem(file) for file in files]


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name_2` and so on. DuckDB ignores case in names."""
    lowered = {other.lower() for other in taken}
    candidate, number = name, 1
    while candidate.lower() in lowered:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB reads every path as a pattern, so `sales[1].csv` would otherwise load `sales1.csv`."""
    return literal(glob.escape(str(path)))


def shown(value: str) -> str:
    """A value from the file, as a note or an error quotes it."""
    return f'"{shorten(printable(one_line(value)), 50)}"'


def listed(names: Sequence[str], limit: int = 4) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
