"""A table's rows as numbers, for the arithmetic that proves totals. Types are not settled yet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from iquery.data.files.grid import GridRow, cells_sql
from iquery.data.files.layout.header import Body
from iquery.data.files.layout.table import GridTable
from iquery.data.files.types.cells import kind_of
from iquery.data.files.types.durations import is_duration
from iquery.data.files.types.numbers import number_sql, parse_number

MAX_ROWS = 200_000
"""In a longer table, the rows between two possible totals are fetched as one."""

_MAX_MEASURES = 12
_MAX_LABELS = 12


@dataclass(frozen=True, slots=True)
class FigureRow:
    line: int
    count: int
    """How many of the table's rows it stands for."""
    is_candidate: bool
    indent: int
    labels: tuple[str, ...]
    values: tuple[float | None, ...]


class TableFigures:
    """`FigureRow.labels` follow `label_columns`, and `FigureRow.values` follow `series`."""

    def __init__(self, table: GridTable, body: Body, more_labels: Sequence[int]):
        self._table = table
        rows = body.rows[1:] or body.rows
        used = [index for index in range(table.grid.width) if any(row.cells[index] for row in rows)]
        measures = [index for index in body.kinds if body.kinds[index] == "number" or _holds_durations(rows, index)]
        self.series = [(index, mark) for index in _spread(measures) for mark in _marks(rows, index, table)]
        """A column and a decimal mark; both marks where the values allow either. A duration has none."""
        self.describing = sorted({*used[:1], *[index for index in used if index not in measures][:_MAX_LABELS]})
        """The columns that say what a row is about."""
        self.label_columns = sorted({*self.describing, *more_labels})

    def value_sql(self, position: int) -> str:
        index, mark = self.series[position]
        if not mark:
            return f"epoch(TRY_CAST(c{index} AS INTERVAL))"
        number = f"TRY_CAST({number_sql(f'c{index}', mark)} AS DOUBLE)"
        return f"CASE WHEN regexp_matches(c{index}, '^[^0-9]{{0,5}}[0-9]') THEN {number} END"

    def fetch(self, candidate: str, limit: int | None = None, *, summed: bool = False) -> list[FigureRow]:
        grid = self._table.grid
        values = [f"{self.value_sql(position)} AS v{position}" for position in range(len(self.series))]
        rows = f"""
            SELECT line, coalesce({candidate}, false) AS candidate, indent, [{cells_sql(self.label_columns)}] AS labels,
                   {", ".join(values)}
            FROM {grid.name} WHERE {self._table.rows_sql} {f"LIMIT {limit}" if limit else ""}"""
        names = [f"v{position}" for position in range(len(values))]
        if summed:
            query = f"""
                WITH rows AS NOT MATERIALIZED ({rows}), starts AS (SELECT line AS start FROM rows WHERE candidate)
                SELECT min(line), count(*), candidate, 0, any_value(labels), sum({"), sum(".join(names)})
                FROM rows ASOF LEFT JOIN starts ON line >= start GROUP BY start, candidate ORDER BY 1"""
        else:
            query = f"SELECT line, 1, candidate, indent, labels, {', '.join(names)} FROM ({rows}) ORDER BY line"
        return [
            FigureRow(line, count, is_candidate, indent, tuple(label or "" for label in labels), tuple(figures))
            for line, count, is_candidate, indent, labels, *figures in grid.staging.run(query)
        ]

    def count_columns(self, positions: Sequence[int] | set[int]) -> int:
        return len({self.series[position][0] for position in positions})


def agree(stated: float | None, computed: float, tolerance: float = 1e-9) -> bool:
    """Zero proves nothing."""
    return bool(stated) and math.isclose(stated or 0, computed, rel_tol=tolerance, abs_tol=1e-6)


def _spread(columns: list[int]) -> list[int]:
    """A few from each end are enough to prove a total."""
    half = _MAX_MEASURES // 2
    return sorted({*columns[:half], *columns[-half:]})


def _holds_durations(rows: Sequence[GridRow], index: int) -> bool:
    return all(is_duration(row.cells[index]) for row in rows if kind_of(row.cells[index]) == "date")


def _marks(rows: Sequence[GridRow], index: int, table: GridTable) -> list[str]:
    numbers = [number for row in rows if (number := parse_number(row.cells[index]))]
    if not numbers:
        return [""]
    possible = {".", ","}.intersection(*(number.readings for number in numbers))
    return ["."] if index in table.grid.point_columns else sorted(possible or ".")
