"""CSV and its relatives, read into a grid."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import duckdb

from iquery.data.files.formats.dialect import CsvDialect, detect_dialect
from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import MAX_LINE_BYTES, Grid, check_width, csv_sql
from iquery.data.files.inputs import UnreadableFile

_LARGE_BYTES = 2 * 2**20
_FIRST_ROWS = 1000
_LAST_BYTES = 16_000


class _OpenQuote(UnreadableFile):
    pass


class DelimitedFile:
    def __init__(self, text: TextFile):
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        self._text, self._file = text, text.file
        _check_start(text)
        self._dialect = detect_dialect(text.start, text.choices.separator)

    def read(self) -> Grid:
        grid = self._grid()
        try:
            return self._read_regular(grid) or grid.fill(self._records(self._dialect))
        except _OpenQuote:
            if self._dialect.separator not in ("\t", "|"):
                raise
            # Such files are often written with no quoting at all, so that a quote is just a character.
            grid.notes.append("its quotation marks don't pair up, so they were kept as part of the text")
            return grid.fill(self._records(replace(self._dialect, quote=None)))

    def read_ends(self) -> Grid:
        """The first and last rows of a file that has a `regular_width`."""
        first = list(islice(self._records(self._dialect), _FIRST_ROWS))
        with self._file.open() as stream:
            stream.seek(-_LAST_BYTES, io.SEEK_END)
            lines = stream.read().decode(errors="replace").splitlines()[1:]
        last = (row for row in self._dialect.reader(lines) if len(row) == self.regular_width)
        return self._grid().fill([*first, *enumerate(last, first[-1][0] + 1)])

    @cached_property
    def regular_width(self) -> int | None:
        """The number of columns, if the file is large and begins so plainly that DuckDB could parse it."""
        text, separator = self._text, self._dialect.separator
        if text.size < _LARGE_BYTES or self._file.compressed or text.encoding not in ("utf-8", "utf-8-sig"):
            return None
        if separator not in (",", ";", "\t", "|") or self._dialect != CsvDialect(separator) or text.choices.range:
            return None
        widths = {len(row) for row in self._dialect.reader(io.StringIO(text.start, newline="")) if row}
        if len(widths) != 1 or f'{separator} "' in text.start:
            return None
        check_width(self._file.label, max(widths))
        return max(widths)

    def rows_sql(self, *, header: bool) -> str:
        """DuckDB's own reading of a file that has a `regular_width`. It fails on any line that is not so."""
        assert self._dialect.separator and self.regular_width
        options = f"header = {header}, strict_mode = true, compression = 'none'"
        return csv_sql(self._file.path, self._dialect.separator, self.regular_width, options)

    def _grid(self) -> Grid:
        return self._text.new_grid(self._dialect.separator)

    def _read_regular(self, grid: Grid) -> Grid | None:
        """Only where every line is one row, since notes and choices count lines."""
        if not (width := self.regular_width):
            return None
        grid.staging.advance(0.05)
        source = f"(SELECT row_number() OVER () AS line, {width} AS fields, * FROM {self.rows_sql(header=False)})"
        try:
            rows = grid.fill_from(source, width)
        except (duckdb.InvalidInputException, duckdb.IOException, UnicodeError):
            return None
        if rows == self._count_lines():
            return grid
        grid.staging.run(f"DROP TABLE {grid.name}")
        return None

    def _count_lines(self) -> int:
        """Up to the last one that holds anything."""
        ends, trailing = 0, 0
        with self._file.open() as stream:
            while chunk := stream.read(2**20):
                ends += chunk.count(b"\n")
                content = chunk.rstrip(b"\r\n")
                trailing = chunk.count(b"\n", len(content)) + (0 if content else trailing)
        return ends - trailing + 1

    def _records(self, dialect: CsvDialect) -> Iterator[tuple[int, list[str]]]:
        """Every record with its first line's number. A stray quote never swallows the lines below it."""
        pending: list[str] = []

        def remembered() -> Iterator[str]:
            for line in self._text.lines():
                pending.append(line)
                yield line

        reader = dialect.reader(remembered(), strict=True)
        if dialect.declared:
            next(reader)
        while True:
            pending.clear()
            number = reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cells = _repaired(pending, dialect, f"{self._file.label}, line {number}", str(error))
            if cells and pending[0].startswith(" "):  # The reader drops the indent, which may show a hierarchy.
                cells[0] = pending[0][: -len(pending[0].lstrip(" "))] + cells[0]
            yield number, cells


def _check_start(text: TextFile) -> None:
    label, start = text.file.label, text.start.lstrip().lower()
    if not re.search(r"[^\s,;\0]", start):
        raise UnreadableFile(f"{label} is empty. Export it again.")
    if start.startswith(("%pdf", "{\\rtf")):
        raise UnreadableFile(f"{label} is a document, whatever its name says. Save it as CSV or .xlsx.")
    if start.startswith("version https://git-lfs"):
        raise UnreadableFile(f"{label} is only a Git LFS pointer. Fetch the data with `git lfs pull`.")


def _repaired(lines: list[str], dialect: CsvDialect, where: str, problem: str) -> list[str]:
    """A record with text after a closing quote, such as padding, or `"Big" Joe`."""
    if len(lines) == 1 and "field limit" in problem:
        raise UnreadableFile(f"{where}: a cell is longer than the limit of {MAX_LINE_BYTES // 2**20} MB. Shorten it.")
    if len(lines) == 1 and "end of data" not in problem:
        cells = next(dialect.reader(lines))
        if not cells[-1].endswith(("\r", "\n")):
            as_written = next(replace(dialect, quote=None).reader(lines))
            if len(as_written) != len(cells):
                return cells
            pairs = zip(cells, as_written, strict=True)
            return [cell if written.rstrip().endswith(dialect.quote or "") else written for cell, written in pairs]
    raise _OpenQuote(f"{where}: a quotation mark opens here and is never closed. Close it or remove it.")
