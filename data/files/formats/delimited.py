"""CSV and its relatives, read into a grid."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import duckdb

from iquery.data.files.formats.dialect import CsvDialect, detect_dialect
from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import MAX_LINE_BYTES, Grid, Staging, check_width, csv_sql, stage_rows, tidied_sql
from iquery.data.files.inputs import DataFile, UnreadableFile

_LARGE_BYTES = 2 * 2**20


class _OpenQuote(UnreadableFile):
    pass


def read_delimited(staging: Staging, file: DataFile) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    text = TextFile(staging, file)
    sample = _sample(text)
    dialect = detect_dialect(sample)
    grid = _read_regular(staging, file, text, dialect, sample)
    try:
        grid = grid or stage_rows(staging, file.label, _records(text, dialect))
    except _OpenQuote:
        if dialect.separator not in ("\t", "|"):
            raise
        # Such files are often written with no quoting at all, so that a quote is just a character.
        grid = stage_rows(staging, file.label, _records(text, replace(dialect, quote=None)))
        grid.notes.append("its quotation marks don't pair up, so they were kept as part of the text")
    grid.separator = dialect.separator
    grid.notes[:0] = text.notes
    return grid


def _sample(text: TextFile) -> str:
    file, sample = text.file, text.start()
    start = sample.lstrip().lower()
    if not re.search(r"[^\s,;\0]", start):
        raise UnreadableFile(f"{file.label} is empty. Export it again.")
    if start.startswith(("<!doctype", "<html", "<?xml", "<table", "<meta", "%pdf", "{\\rtf")):
        raise UnreadableFile(
            f"{file.label} is a web page or a document, whatever its name says. Save it as CSV or .xlsx."
        )
    if start.startswith("version https://git-lfs"):
        raise UnreadableFile(f"{file.label} is only a Git LFS pointer. Fetch the data with `git lfs pull`.")
    return sample


def _records(text: TextFile, dialect: CsvDialect) -> Iterator[tuple[int, list[str]]]:
    """Every record with its first line's number. A stray quote never swallows the lines below it."""
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in text.lines():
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
            cells = _repaired(pending, dialect, f"{text.file.label}, line {number}", str(error))
        yield number, cells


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


def _read_regular(staging: Staging, file: DataFile, text: TextFile, dialect: CsvDialect, sample: str) -> Grid | None:
    """Let DuckDB read a large file by itself, if every line of it is one row of the same width."""
    separator = dialect.separator
    if text.size < _LARGE_BYTES or file.compressed or text.encoding not in ("utf-8", "utf-8-sig"):
        return None
    if separator is None or separator not in ",;\t|" or dialect != CsvDialect(separator) or f'{separator} "' in sample:
        return None
    width, *other_widths = {len(row) for row in dialect.reader(io.StringIO(sample, newline="")) if row} or {1}
    if other_widths:
        return None
    check_width(file.label, width)
    name = staging.new_name()
    staging.reserve_memory(width)
    staging.advance(0.05)
    source = csv_sql(file.path, separator, width, (), "strict_mode = true, compression = 'none'")
    try:
        cells = f"row_number() OVER () AS line, {width} AS fields, {tidied_sql(width)}"
        [(rows,)] = staging.run(f"CREATE TABLE {name} AS SELECT {cells} FROM {source}")
    except (duckdb.InvalidInputException, duckdb.IOException, UnicodeError):
        return None
    if rows != _count_lines(file):
        staging.run(f"DROP TABLE {name}")
        return None
    return Grid(staging, file.label, name, width)


def _count_lines(file: DataFile) -> int:
    """Up to the last one that holds anything."""
    ends, trailing = 0, 0
    with file.open() as stream:
        while chunk := stream.read(2**20):
            ends += chunk.count(b"\n")
            content = chunk.rstrip(b"\r\n")
            trailing = chunk.count(b"\n", len(content)) + (0 if content else trailing)
    return ends - trailing + 1
