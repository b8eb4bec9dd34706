"""A file's cells as text in DuckDB, before anything is known about their meaning."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from iquery.data.files.choices import RANGE, SheetChoices
from iquery.data.files.inputs import DataFile, UnreadableFile
from iquery.data.files.names import literal, path_literal, shown
from iquery.data.files.staging import Staging

MAX_COLUMNS = 2000
MAX_LINE_BYTES = 8 * 2**20

_INVISIBLE = r"\x00\x1a\x{200b}\x{feff}"
_SPACES = r"\x{a0}\x{2007}\x{2009}\x{202f}"
_PADDING = r"[\s\x{3000}\x{200e}]"
UNTIDY = rf'^{_PADDING}|{_PADDING}$|[{_INVISIBLE}{_SPACES}]|^="'
"""Finds what `_TIDIED` would change, but for normalisation."""

# Trims, drops what can't be seen, and unwraps ="007", which is how exports keep Excel from eating zeros.
_TIDIED = rf"""nullif(nfc_normalize(CASE WHEN NOT regexp_matches(cell, '{UNTIDY}') THEN cell ELSE regexp_replace(
    regexp_replace(regexp_replace(regexp_replace(cell, '[{_INVISIBLE}]', '', 'g'), '[{_SPACES}]', ' ', 'g'),
                   '^{_PADDING}+|{_PADDING}+$', '', 'g'),
    '^="([^"]*)"$', '\1') END), '')"""

NumberedRows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class GridRow:
    line: int
    fields: int
    """How many cells the line itself had, empty ones too."""
    cells: tuple[str, ...]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class Grid:
    """A file, or one sheet of it.

    Once filled, the table `name` has the columns `c0`, `c1` and so on, which are NULL where empty, beside `line`,
    `fields`, `indent`, and `reason`, which says why a row is no data.
    """

    staging: Staging
    file: DataFile
    choices: SheetChoices
    sheet: str | None = None
    separator: str | None = None
    name: str = ""
    width: int = 0
    point_columns: set[int] = field(default_factory=set)
    """Columns whose numbers the file stored as numbers, so that their point is known to be a decimal point."""
    duration_columns: set[int] = field(default_factory=set)
    nested_columns: set[int] = field(default_factory=set)
    uncomputed: dict[int, list[int]] = field(default_factory=dict)
    """By column, the lines whose formula has no result."""
    notes: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.file.label + ("" if self.sheet is None else f", sheet {shown(self.sheet)}")

    def position(self, line: int) -> str:
        return f"{'line' if self.sheet is None else 'row'} {line}"

    def fill(self, rows: NumberedRows) -> "Grid":
        """Stream rows of any lengths into DuckDB, by way of a regular CSV file."""
        regular, width = self.staging.scratch / "rows.csv", 1
        with regular.open("w", encoding="utf-8", errors="replace", newline="") as out:
            write = csv.writer(out).writerow
            for line, cells in _within(self.choices.range, rows) if self.choices.range else rows:
                if len(cells) > width:
                    width = len(cells)
                    check_width(self.label, width)
                write((line, len(cells), *cells))
        options = r"null_padding = true, parallel = false, new_line = '\r\n'"
        self.fill_from(csv_sql(regular, ",", width, options, counters=("line", "fields")), width)
        regular.unlink()
        return self

    def fill_from(self, source: str, width: int) -> int:
        """Take a relation of `line`, `fields` and raw cells. Returns its number of rows."""
        self.name, self.width = self.staging.new_name(), width
        self.staging.reserve_memory(width)
        indent = " + ".join(
            rf"coalesce(length(c{index}) - length(ltrim(c{index}, {literal(' ' + chr(0xA0) + chr(0x3000))})), 0)"
            for index in range(min(width, 2))
        )
        # Through a list, the expression is compiled once rather than once a column.
        tidied = f"list_transform([{cells_sql(range(width))}], lambda cell: {_TIDIED})"
        [(rows,)] = self.staging.run(f"""
            CREATE TABLE {self.name} AS
            SELECT line, fields, indent, CASE WHEN list_count(cells) = 0 THEN 'blank' END AS reason,
                   {", ".join(f"cells[{index + 1}] AS c{index}" for index in range(width))}
            FROM (SELECT line, fields, {indent} AS indent, {tidied} AS cells FROM {source})""")
        return int(rows)

    def split(self, column: int) -> list["Grid"]:
        """The columns before this one, and the rest."""
        parts = []
        for own in (range(column), range(column, self.width)):
            part = replace(self, name=self.staging.new_name(), notes=list(self.notes))
            cells = ", ".join(f"{f'c{n}' if n in own else 'NULL::VARCHAR'} AS c{n}" for n in range(self.width))
            reason = f"CASE WHEN coalesce({cells_sql(own)}) IS NULL THEN 'blank' END AS reason"
            self.staging.run(
                f"CREATE TABLE {part.name} AS SELECT line, {self.width} AS fields, indent, {reason}, {cells} "
                f"FROM {self.name}"
            )
            parts.append(part)
        return parts

    def rows(self, where: str, limit: int, *, last: bool = False) -> list[GridRow]:
        """The first or the last rows that meet a condition, in the file's order."""
        # Finding the lines first spares DuckDB from sorting every column.
        order = "DESC" if last else "ASC"
        lines = self.staging.run(f"SELECT line FROM {self.name} WHERE {where} ORDER BY line {order} LIMIT {limit}")
        if not lines:
            return []
        found = self.staging.run(
            f"SELECT line, fields, [{cells_sql(range(self.width))}] FROM {self.name} "
            f"WHERE line BETWEEN {min(lines)[0]} AND {max(lines)[0]} AND ({where})"
        )
        return [GridRow(line, fields, tuple(cell or "" for cell in cells)) for line, fields, cells in sorted(found)]


def cells_sql(columns: Iterable[int]) -> str:
    return ", ".join(f"c{index}" for index in columns)


def check_width(label: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise UnreadableFile(
            f"{label} has more than the limit of {MAX_COLUMNS:,} columns. Save the ones that you need."
        )


def column_number(letters: str) -> int:
    """A is 1."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def csv_sql(path: Path, separator: str, width: int, options: str, counters: Sequence[str] = ()) -> str:
    """A call of DuckDB's CSV reader that leaves it nothing to guess."""
    columns = [f"{name}: 'BIGINT'" for name in counters] + [f"c{index}: 'VARCHAR'" for index in range(width)]
    return (
        f"read_csv({path_literal(path)}, columns = {{{', '.join(columns)}}}, delim = '{separator}', quote = '\"', "
        "escape = '\"', auto_detect = false, hive_partitioning = false, "
        f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}, {options})"
    )


def _within(cell_range: str, rows: NumberedRows) -> Iterator[tuple[int, Sequence[str]]]:
    """The cells of a range such as B3:F40, or B3:F. They keep their columns."""
    found = RANGE.fullmatch(cell_range)
    assert found
    left, right = column_number(found[1]) - 1, column_number(found[3])
    for line, cells in rows:
        if found[4] and line > int(found[4]):
            return
        if line >= int(found[2] or 0):
            yield line, [""] * left + list(cells[left:right])
