"""A whole column, summed up by the shapes of its values: 1,234.50 and 7,000.25 are both `9,999.99`.

Ten million numbers have a few dozen shapes, so DuckDB looks at every value and Python judges only the shapes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from iquery.data.files.choices import ColumnChoices
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import shown
from iquery.data.files.questions import AmbiguousFile, FileQuestion, FileReading
from iquery.data.schema import Doubt
from iquery.errors import SetupError
from iquery.text import Language

_MAX_SHAPES = 5000
_WIDE, _NARROW = "０１２３４５６７８９．，－＋％（）／：", "0123456789.,-+%()/:"


@dataclass(frozen=True)
class Shape:
    """Values of one shape also agree in ending with 0, in having 0 after a point, and in being valid as ISO dates."""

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
    doubt: Doubt | None = None
    utc_sql: str | None = None
    """For a further column, where local times have different offsets."""
    holds_for: str | None = None
    """A condition on a cell that was not looked at. If it holds, that cell would have changed nothing here."""


@dataclass
class TextColumn:
    table: GridTable
    index: int
    cell: str
    """SQL for the cell's text, once narrowed and without the markers of missing values."""
    shapes: list[Shape] = field(default_factory=list)

    @property
    def raw(self) -> str:
        return f"c{self.index}"

    @property
    def name(self) -> str:
        return self.table.columns[self.index]

    @cached_property
    def name_in_words(self) -> str:
        """`OrderDate` and `order_date` are both `order date`."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.name).lower()

    @cached_property
    def choices(self) -> ColumnChoices:
        return self.table.choices(self.index)

    def select(self, expressions: str, rest: str = "") -> list[tuple[Any, ...]]:
        grid = self.table.grid
        return grid.staging.run(
            f"SELECT {expressions} FROM {grid.name} WHERE {self.table.rows_sql} AND {self.cell} IS NOT NULL {rest}"
        )

    def first(self, condition: str) -> tuple[int, str] | None:
        """The line and text of the first value that meets a condition."""
        [(line, value)] = self.select(f"min(line), arg_min({self.cell}, line)", f"AND ({condition})")
        return None if line is None else (line, value)

    def where(self, line: int) -> str:
        return f"{self.table.grid.label}, {self.table.grid.position(line)}, column {shown(self.name)}"

    def as_text(self, line: int, value: str, problem: str) -> TypedColumn:
        """Where the user chose another type, this is an error."""
        if self.choices.type:
            raise SetupError(
                f"{self.where(line)}: {shown(value)} {problem}, so the type cannot be {self.choices.type}. "
                "Correct it, or list it under the column's choice `missing`."
            )
        position = self.table.grid.position(line)
        return TypedColumn(self.raw, (f"kept as text, because {shown(value)} in {position} {problem}",))

    def ambiguity(self, line: int, value: str, readings: list[FileReading], advice: str) -> AmbiguousFile:
        grid = self.table.grid
        sheet = "" if grid.sheet is None else f" 的工作表 {shown(grid.sheet)}"
        english = f"{self.where(line)}: what does {shown(value)} mean?"
        chinese = f"{grid.file.label}{sheet} 第 {line} 行，{shown(self.name)} 列：{shown(value)} 是什么意思？"
        text: dict[Language, str] = {"en": english, "zh": chinese}
        question = FileQuestion(str(grid.file.path), grid.sheet, self.name, line, value, text, readings)
        meanings = " or ".join(reading.label["en"] for reading in readings)
        return AmbiguousFile(f"{self.where(line)}: {shown(value)} could be {meanings}. {advice}", question)


def each_cell_sql(columns: Sequence[TextColumn]) -> str:
    """The columns of one table as rows of `line`, `col` and `cell`, so that one query serves them all."""
    table = columns[0].table
    return f"""(
        SELECT line, unnest({[column.index for column in columns]}) AS col,
               unnest([{", ".join(column.cell for column in columns)}]) AS cell
        FROM {table.grid.name} WHERE {table.rows_sql})"""


def find_shapes(columns: Sequence[TextColumn]) -> None:
    """A column with too many shapes for anything but text gets none."""
    if not columns:
        return
    # translate() is slow. A plain number's or date's shape follows from its length and where its signs stand.
    found = columns[0].table.grid.staging.run(rf"""
        SELECT col, count(*), min(line), arg_min(cell, line) FROM {each_cell_sql(columns)} WHERE cell IS NOT NULL
        GROUP BY col, strlen(cell), instr(cell, '.'), instr(cell, '-'), ends_with(cell, '0'), contains(cell, '.0'),
            regexp_matches(cell, '^[^0-9]*0'),
            CASE WHEN instr(cell, '-') = 5 THEN year(TRY_CAST(cell AS TIMESTAMP)) // 100 END,
            CASE WHEN NOT regexp_full_match(cell, '-?\d+(\.\d+)?|\d{{4}}-\d\d-\d\d')
                 THEN translate(cell, '012345678', '999999999') END
        QUALIFY row_number() OVER (PARTITION BY col) <= {_MAX_SHAPES} ORDER BY 3""")
    shapes = defaultdict(list)
    for index, count, line, example in found:
        shapes[index].append(Shape(_shape_of(example), count, line, example))
    wide = []
    for column in columns:
        column.shapes = shapes[column.index] if len(shapes[column.index]) < _MAX_SHAPES else []
        if any(shape.text != narrowed(shape.text) for shape in column.shapes):
            column.cell = f"translate({column.cell}, '{_WIDE}', '{_NARROW}')"
            wide.append(column)
    find_shapes(wide)


def _shape_of(value: str) -> str:
    shape = re.sub("[0-9]", "9", value)
    return shape.replace("9", "0", 1) if re.match("[^0-9]*0", value) else shape


def narrowed(text: str) -> str:
    """With the full-width digits and signs of Chinese and Japanese keyboards as their ASCII twins."""
    return text if text.isascii() else text.translate(str.maketrans(_WIDE, _NARROW))
