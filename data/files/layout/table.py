"""One table within a grid. A row that is no data is never deleted: it is given a reason."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from iquery.data.files.choices import ColumnChoices
from iquery.data.files.grid import Grid
from iquery.data.files.names import counted, listed, literal, shown, unused_name
from iquery.data.files.staging import list_sql
from iquery.data.schema import Doubt

NO_CHOICES = ColumnChoices()
_POSITIONS = ("above the header", "below the table")


@dataclass(frozen=True)
class TotalLabels:
    """Rows that stay in the table although they are labelled as totals."""

    column: int
    labels: list[str]
    proved: bool


@dataclass
class GridTable:
    grid: Grid
    first_line: int
    last_line: int
    columns: dict[int, str] = field(default_factory=dict)
    """Names, by the index of the grid's column."""
    notes: list[str] = field(default_factory=list)
    left_out: int = 0
    """How many rows, not counting blank ones and the header."""
    is_tree: bool = False
    """Then the grid has the columns `is_leaf` and `level` too."""
    total_labels: list[TotalLabels] = field(default_factory=list)
    proved_marks: set[str] = field(default_factory=set)
    """The decimal marks without which a total would not add up."""
    doubts: dict[int, Doubt] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    """What a further row of the header says of each column."""

    @property
    def lines_sql(self) -> str:
        return f"line BETWEEN {self.first_line} AND {self.last_line}"

    @property
    def rows_sql(self) -> str:
        """The condition that picks its rows of data from the grid."""
        return f"{self.lines_sql} AND reason IS NULL"

    def choices(self, index: int) -> ColumnChoices:
        return self.grid.choices.columns.get(self.columns.get(index, "")) or NO_CHOICES

    def count(self, condition: str = "true") -> tuple[int, int]:
        """How many rows of data meet the condition, and the line of the first."""
        [(count, line)] = self.grid.staging.run(
            f"SELECT count(*), min(line) FROM {self.grid.name} WHERE {self.rows_sql} AND ({condition})"
        )
        return count, line

    def leave_out(self, condition: str, reason: str) -> None:
        """Take rows out of the data, with a note, unless the user has chosen to keep them."""
        grid = self.grid
        if grid.choices.keep_rows:
            condition = f"({condition}) AND NOT {among_sql(grid.choices.keep_rows)}"
        count, line = self.count(condition)
        if not count:
            return
        grid.staging.run(f"UPDATE {grid.name} SET reason = {literal(reason)} WHERE {self.rows_sql} AND ({condition})")
        if reason != "header":
            self.left_out += count
            [row] = grid.rows(f"line = {line}", 1)
            rows = f"{counted(count, 'row')} {reason}" if reason in _POSITIONS else counted(count, f"{reason} row")
            self.notes.append(f"left out {rows} ({self.starting(count, line)}: {shown(' '.join(row.filled))})")

    def starting(self, count: int, line: int) -> str:
        return f"{'from ' if count > 1 else ''}{self.grid.position(line)}"

    def name_columns(self, names: dict[int, str]) -> None:
        """Keep the header's names, and make up those that it lacks or repeats."""
        renamed, taken = [], set[str]()
        for position, (index, written) in enumerate(names.items(), 1):
            name = re.sub(r"\s*[\r\n]\s*", " ", written)
            if not name or name.lower() in taken:
                name = unused_name(name or f"column_{position}", [*names.values(), *taken])
                renamed.append(name)
            self.columns[index] = name
            taken.add(name.lower())
        if renamed and any(names.values()):
            self.notes.append(f"named the columns with an empty or repeated header {listed(renamed)}")


def among_sql(lines: Iterable[int]) -> str:
    return f"line IN (SELECT unnest({list_sql(list(lines), 'BIGINT')}))"
