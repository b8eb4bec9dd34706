"""The separator and quoting of a delimited file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iquery.data.files.cells import kind_of

if TYPE_CHECKING:
    from _csv import Reader

_USUAL = ",;\t|"
_RARE = "\x01\x1f^~，； "
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\r?$', re.IGNORECASE)
_QUOTED_FIELD = r"(?:^|{0}) *{1}[^{1}\r\n]*{1}(?:{0}|\r?$)"


@dataclass(frozen=True)
class Dialect:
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

    def split(self, sample: str) -> list[list[str]]:
        return [row for row in self.reader(io.StringIO(sample, newline="")) if any(map(str.strip, row))]


def detect_dialect(sample: str) -> Dialect:
    """Rule out the separators that make no table of the sample. CleverCSV judges whatever doubt is left.

    Left to itself, it splits a single column at its spaces or decimal commas.
    """
    declared = _DECLARED.match(re.split(r"[\r\n]", sample, maxsplit=1)[0])
    separators = [declared[1]] if declared else _plausible_separators(sample)
    if not separators:
        return Dialect(None)
    separator = separators[0] if len(separators) == 1 else _cleverest(sample, separators)[0]
    quote, escape = '"', None
    if _has_quoted_fields(sample, separator, "'") and not _has_quoted_fields(sample, separator, '"'):
        quote = _cleverest(sample, [separator])[1]
    if f"\\{quote}" in sample and not _parses(sample, Dialect(separator, quote)):
        escape = "\\"
    return Dialect(separator, quote, escape, declared=bool(declared))


def _plausible_separators(sample: str) -> list[str]:
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    values = [line for line in lines[1:] if kind_of(line) != "missing"]
    titled = not any(separator in lines[0] for separator in _USUAL)
    if titled and "\t" not in sample and all(kind_of(value) != "text" for value in values):
        return []  # The commas are those of 1,5 or of Jan 5, 2024.

    fits = {separator: _fit(Dialect(separator).split(sample)) for separator in _USUAL if separator in sample}
    if max(fits.get(";", 0), fits.get("\t", 0)) >= fits.get(",", 0):
        fits.pop(",", None)  # Commas are common inside names and values; these are not.
    if best := max(fits.values(), default=0):
        return [separator for separator, fit in fits.items() if fit >= best * 0.9]
    return [separator for separator in _RARE if separator in lines[0] and _splits_evenly(sample, separator)][:1]


def _fit(rows: list[list[str]]) -> float:
    """How well the rows make a table: the share that have its width, and more if a header has it too."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
    start = next(index for index, row in enumerate(rows) if len(row) > 1)
    if start and (widths.total() < 2 or widths.total() < (len(rows) - start) / 2):
        return 0  # One column, with a comma in some of its values.
    headed = len(rows[0]) == width or (start == 0 and count < len(rows) / 2)
    broken_quotes = sum(cell.count('"') % 2 for row in rows for cell in row) > len(rows) / 2
    return (count / len(rows) + (0.3 if headed else 0)) * (0.5 if broken_quotes else 1)


def _splits_evenly(sample: str, separator: str) -> bool:
    rows = [[cell for cell in row if cell or separator != " "] for row in Dialect(separator).split(sample)]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    if separator != " ":
        return True
    numbers = min(sum(kind_of(cell) != "text" for cell in row) for row in rows[1:])
    return numbers >= 2 or (numbers == 1 and len(rows) > 2 and " " not in "".join(rows[0]) and len(rows[0]) > 2)


def _cleverest(sample: str, separators: list[str]) -> tuple[str, str]:
    import clevercsv

    whole_lines = "".join(sample.replace("\0", "").splitlines(keepends=True)[:100])
    try:
        found = clevercsv.Detector().detect(whole_lines, delimiters=separators)
    except clevercsv.Error:
        found = None
    if found is None or found.delimiter not in separators:
        return separators[-1], '"'  # Of the usual separators, the comma is the likeliest to be part of a value.
    return found.delimiter, "'" if found.quotechar == "'" else '"'


def _has_quoted_fields(sample: str, separator: str, quote: str) -> bool:
    return len(re.findall(_QUOTED_FIELD.format(re.escape(separator), quote), sample, re.MULTILINE)) > 1


def _parses(sample: str, dialect: Dialect) -> bool:
    try:
        list(dialect.reader(io.StringIO(sample, newline=""), strict=True))
    except csv.Error as error:
        return "end of data" in str(error)  # The sample may end inside a quoted value.
    return True
