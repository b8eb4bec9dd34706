"""The separator and quoting of a delimited file."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iquery.data.files.types.cells import kind_of

if TYPE_CHECKING:
    from _csv import Reader

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE)
_PADDING_TABS = re.compile(
    r'\t+(?="?(?:[,;]|$))|(?:^|(?<=[,;]))"?\t+'
)  # They keep spreadsheets from converting a cell.
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class CsvDialect:
    separator: str | None
    """None for a file of one column."""
    quote: str | None = '"'
    escape: str | None = None
    declared: bool = False
    """Whether the first line is Excel's `sep=;`."""

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.separator or "\x1e",
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def detect_dialect(sample: str, chosen: str | None = None) -> CsvDialect:
    """`chosen` is the user's separator, or empty for a single column."""
    lines = [line for line in re.split(r"[\r\n]+", sample.replace("\0", "")) if line.strip()][:_SAMPLE_LINES]
    declared = _DECLARED.match(lines[0])
    separators = list(chosen) if chosen is not None else [declared[1]] if declared else _candidates(lines)
    if not separators or (len(separators) == 1 and not re.search(r"'|\\\"", sample)):  # There is nothing to detect.
        return CsvDialect(next(iter(separators), None), declared=bool(declared))
    import clevercsv

    found = clevercsv.Detector().detect("\n".join(lines[bool(declared) :]), delimiters=separators)
    separator = found.delimiter if found and found.delimiter in separators else separators[0]
    quote = "'" if found and found.quotechar == "'" else '"'
    return CsvDialect(separator, quote, "\\" if found and found.escapechar == "\\" else None, bool(declared))


def _candidates(lines: list[str]) -> list[str]:
    """Commas and spaces also stand inside values, as in 1,5 and Jan 5, 2024. They separate only where none else can."""
    unpadded = [_PADDING_TABS.sub("", line) for line in lines]
    lines = lines if "\t" in "".join(unpadded) else unpadded
    if everywhere := [mark for mark in ";\t" if all(mark in line.strip(" ") for line in lines)]:
        return everywhere
    usual = [mark for mark in ",;\t|" if any(mark in line for line in lines)]
    if usual == [","] and "," not in lines[0]:  # A title, or the header of a single column.
        header = next(index for index, line in enumerate(lines) if "," in line)
        return usual if kind_of(lines[header]) == "text" and "," in "".join(lines[header + 1 :]) else []
    words = [line.split() for line in lines]
    has_values = all(any(kind_of(word) == "number" for word in row) for row in words[1:])
    return usual or ([" "] if has_values and len({len(row) for row in words}) == 1 < len(words[0]) else [])
