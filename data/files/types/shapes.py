"""A whole column, summed up by the shapes of its values: 1,234.50 and 7,000.25 are both `9,999.99`.

Ten million numbers have a few dozen shapes, so DuckDB looks at every value and Python judges only the shapes.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from iquery.data.files.grid import Grid
from iquery.data.files.names import shown

_MAX_SHAPES = 5000
_WIDE, _NARROW = "０１２３４５６７８９．，－＋％（）／：", "0123456789.,-+%()/:"


@dataclass(frozen=True)
class Shape:
    text: str
    """Every digit is 9, except a first digit that is 0."""
    count: int
    line: int
    """Where it first occurs, as `example`."""
    example: str


@dataclass(frozen=True)
class TypedColumn:
    """How a column's text becomes its values."""

    sql: str
    remarks: tuple[str, ...] = ()
    comment: str = ""
    """Stored with the column, for whoever writes queries."""


@dataclass
class TextColumn:
    grid: Grid
    name: str
    index: int
    rows_sql: str
    """The condition that picks the table's rows from the grid."""
    cell: str
    """SQL for the cell's text."""
    shapes: list[Shape] = field(default_factory=list)

    @property
    def name_in_words(self) -> str:
        """`OrderDate` and `order_date` are both `order date`."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.name).lower()

    def select(self, expressions: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.grid.staging.run(
            f"SELECT {expressions} FROM {self.grid.name} WHERE {self.rows_sql} AND {self.cell} IS NOT NULL {rest}"
        )

    def first(self, condition: str) -> tuple[int, str] | None:
        """The line and text of the first value that meets a condition."""
        [(line, value)] = self.select(f"min(line), arg_min({self.cell}, line)", f"AND ({condition})")
        return None if line is None else (line, value)

    def where(self, line: int) -> str:
        return f"{self.grid.label}, {self.grid.position(line)}, column {shown(self.name)}"

    def as_text(self, line: int, value: str, problem: str) -> TypedColumn:
        return TypedColumn(
            f"c{self.index}", (f"kept as text, because {shown(value)} in {self.grid.position(line)} {problem}",)
        )

    def find_shapes(self) -> bool:
        """Find the shapes. False if they are too many for anything but text."""
        cell = self.cell
        # translate() is slow. A plain number's or date's shape follows from its length and where its signs stand.
        plain = rf"regexp_full_match({cell}, '-?\d+(\.\d+)?|\d{{4}}-\d\d-\d\d')"
        found = self.select(
            f"count(*), min(line), arg_min({cell}, line)",
            f"GROUP BY CASE WHEN NOT {plain} THEN translate({cell}, '012345678', '999999999') END, strlen({cell}), "
            f"instr({cell}, '.'), instr({cell}, '-'), regexp_matches({cell}, '^[^0-9]*0') LIMIT {_MAX_SHAPES}",
        )
        shapes = [Shape(_shape_of(example), count, line, example) for count, line, example in found]
        self.shapes = sorted(shapes, key=lambda shape: shape.line)
        if any(character in _WIDE for shape in shapes for character in shape.text):
            self.cell = f"translate({self.cell}, '{_WIDE}', '{_NARROW}')"
            return self.find_shapes()
        return len(shapes) < _MAX_SHAPES


def _shape_of(value: str) -> str:
    shape = re.sub("[0-9]", "9", value)
    return shape.replace("9", "0", 1) if re.match("[^0-9]*0", value) else shape


def narrowed(text: str) -> str:
    """With the full-width digits and signs of Chinese and Japanese keyboards as their ASCII twins."""
    return text if text.isascii() else text.translate(str.maketrans(_WIDE, _NARROW))
