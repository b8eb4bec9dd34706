"""The numbers and dates that an answer may draw on, indexed by size."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import filterfalse, islice
from typing import Any

from iquery.checks.figures.dates import Day, day_before, take_dates
from iquery.checks.figures.literals import Literals, literals_in
from iquery.checks.figures.mentions import Mention, values_in
from iquery.checks.figures.prose import plain_digits
from iquery.records import Step

_DIGIT = re.compile(r"\d")
_NUMBER_AS_TEXT = re.compile(r"\s*-?\d{1,60}(?:\.\d+)?\s*")
_LINE_NUMBERING = re.compile(r"^(?:#+ *)?\d{1,2}[.、](?!\d)", re.M)
_FRAME_INDEX = re.compile(r"^\d+(?= {2,}\S)", re.M)
_ROW_WORD = re.compile(r" (?:row|record|result)|[行条]")
_ANY_NOUN = re.compile(r" [A-Za-z]|[\u3400-\u9fff]")
_MOST_ROWS_NAMED = 30
_READS_A_TABLE = re.compile(r"^(?!\s*with\b).*\bfrom\s+[^\s(]", re.I | re.S)
_RATE = re.compile(r"%|percent|pct|share|rate|[率比]", re.I)
_KEY = re.compile(r"(?:^|[\W_])(?i:id|no|code|zip|rank)$|[a-z](?:Id|ID)$")
_PERIOD = re.compile(r"(?:^|[\W_])(?<!per_)(?<!last_)(?<!this_)(?:year|month|quarter)$|^[年月]份?$", re.I)


class Numbers:
    def __init__(self, values: Iterable[float], days: Iterable[Day] = ()) -> None:
        self.values = sorted(set(values), key=abs)
        self.days = set(days)
        self._sizes = [abs(value) for value in self.values]

    def between(self, low: float, high: float) -> list[float]:
        return self.values[bisect_left(self._sizes, low) : bisect_right(self._sizes, high)]

    def written_as(self, mention: Mention) -> list[float]:
        """The values that the mention is a fair way to write, the closest first."""
        low, high = mention.span
        found = self.between(low, high)
        if mention.digits >= 3 and mention.step == 1 and mention.size % 10 == 0:
            # 2,280 is a fair rounding of a mean of 2,283.3, but 1,870 is not one of a count of 1,869.
            reach = 10 ** (len(str(int(mention.size))) - mention.digits) / 2
            found += [value for value in self.between(mention.size - reach, mention.size + reach) if value % 1]
        found.sort(key=lambda value: abs(abs(value) - mention.size))
        if mention.unit in ("percent", "points"):
            found += self.between(low / 100, high / 100)
        return [value for value in found if value * mention.sign >= 0]

    def has_year(self, mention: Mention) -> bool:
        return mention.text.isdigit() and any(day[0] == mention.size for day in self.days)


def read_text(text: str) -> Numbers:
    dates, rest = take_dates(plain_digits(text))
    return Numbers(values_in(rest), (reading for date in dates for reading in date.readings))


@lru_cache(maxsize=64)
def read_context(text: str) -> Numbers:
    """For the texts that come again with every question: the dictionary and earlier turns."""
    return read_text(_LINE_NUMBERING.sub("", text))


def number_in(cell: Any) -> float | None:
    if isinstance(cell, str) and _NUMBER_AS_TEXT.fullmatch(cell):
        return float(cell)
    if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
        return float(cell)
    return None


@dataclass(frozen=True)
class Operand:
    """A number that arithmetic may start from."""

    value: float
    steps: tuple[int, ...] = ()
    columns: frozenset[tuple[int, int]] = frozenset()  # Each as a step and a position in it.
    rows: frozenset[tuple[int, int]] = frozenset()  # Empty unless it is a cell of a result of several rows.
    percent: bool = False  # Known to be a rate, from how the answer wrote it.
    is_total: bool = False
    is_derived: bool = False

    def is_related_to(self, other: "Operand") -> bool:
        """Two cells of one result go together only along a row or a column."""
        in_one_result = self.rows and other.rows and self.steps == other.steps
        return not in_one_result or bool(self.rows & other.rows or self.columns & other.columns)


class StepEvidence:
    """What one successful step showed. Each part is read when first needed: most figures are a cell."""

    def __init__(self, position: int, step: Step) -> None:
        self.position = position
        self.step = step

    @cached_property
    def grid(self) -> list[list[float | None]]:
        return [[number_in(cell) for cell in row] for row in self.step.rows]

    @cached_property
    def cells(self) -> Numbers:
        return Numbers(number for row in self.grid for number in row if number is not None)

    @cached_property
    def printed(self) -> Numbers:
        """Numbers inside text: in labels, and in what code printed."""
        step = self.step
        cells = (cell for row in step.rows for cell in row if isinstance(cell, str | list | dict))
        texts = {str(cell) for cell in cells if number_in(cell) is None}
        parts = [text for text in texts if _DIGIT.search(text)]
        if step.tool != "sql_inter" or not step.columns:
            output = step.output
            for finding in step.warnings:
                output = output.replace(finding.message, "")
            parts.append(_FRAME_INDEX.sub("", output))
        return read_text("\n".join(parts))

    @cached_property
    def in_findings(self) -> Numbers:
        return read_text("\n".join(finding.message for finding in self.step.warnings))

    @cached_property
    def labels(self) -> Numbers:
        """Numbers that name things: in headings, and down the side of a printed frame."""
        index = _FRAME_INDEX.findall(self.step.output) if self.step.language == "python" else []
        return read_text(" ".join([*self.step.columns, *index]).replace("_", " "))

    @cached_property
    def row_counts(self) -> Numbers:
        step = self.step
        if not step.columns and step.row_count is None:
            return Numbers([])
        if step.row_count is not None:
            return Numbers([step.row_count])
        return Numbers([] if step.truncated else [len(step.rows)])

    @cached_property
    def in_code(self) -> Numbers:
        numbers = read_text(self.step.code)
        return Numbers(numbers.values, numbers.days | {day_before(day) for day in numbers.days})

    @cached_property
    def literals(self) -> Literals:
        return literals_in(self.step.code, self.step.language)

    @property
    def may_be_a_calculator(self) -> bool:
        """A cheap look, so that most queries are not parsed here."""
        step = self.step
        return step.language == "python" or (step.language == "sql" and not _READS_A_TABLE.search(step.code))

    @cached_property
    def settings(self) -> Numbers:
        return Numbers(self.literals.settings)

    def typed(self, value: float) -> bool:
        """The cheap look at the code comes first, so that most queries are not parsed here."""
        size = abs(value)
        if not self.in_code.between(size, size) or size not in self.literals.typed:
            return False
        if self.step.language == "python":  # Beside the heading "Top 5", a count may truly be 5.
            in_output, in_code = (values_in(text).count(value) for text in (self.step.output, self.step.code))
            return in_output <= max(1, in_code) or not self.literals.reads_data
        # Beside `SELECT 1 AS position`, a count may truly be 1.
        holders = {column for row in self.grid for column, number in enumerate(row) if number == value}
        return len(holders) < 2 or not self.literals.reads_data

    @cached_property
    def measures(self) -> list[int]:
        """The columns that it makes sense to add up or divide."""
        return [
            column
            for column, name in enumerate(self.step.columns)
            if not (_KEY.search(name) or _PERIOD.search(name))
            and any(row[column] is not None for row in self.grid)
            and all(
                row[column] is not None or raw[column] is None
                for row, raw in zip(self.grid, self.step.rows, strict=True)
            )
        ]

    @cached_property
    def measured(self) -> dict[int, list[float]]:
        """The numbers of each measure. A typed constant fills its column, so the first tells."""
        columns = {c: [number for row in self.grid if (number := row[c]) is not None] for c in self.measures}
        return {c: numbers for c, numbers in columns.items() if not self.typed(numbers[0])}

    @cached_property
    def totals(self) -> dict[int, float]:
        """None from a result that was cut."""
        if self.step.truncated or len(self.grid) < 2 or (self.step.row_count or 0) > len(self.grid):
            return {}
        return {column: math.fsum(numbers) for column, numbers in self.measured.items()}

    def shown_as(self, mention: Mention) -> Iterator[float]:
        """The values of the result that the mention may stand for."""
        is_percent = mention.unit == "percent"
        for value in self.cells.written_as(mention):
            if not (self.typed(value) or (is_percent and self._is_a_count(value))):
                yield value
        # The 25 of a label such as "Room 25" is no percentage.
        if not is_percent or self.step.tool != "sql_inter" or self._has_percent_sign:
            yield from filterfalse(self.typed, self.printed.written_as(mention))

    @cached_property
    def _has_percent_sign(self) -> bool:
        return "%" in str(self.step.rows)

    def _is_a_count(self, value: float) -> bool:
        names = [self.step.columns[column] for _, column in self.places[value]]
        counted = self.step.language == "sql" and "count(" in self.step.code.lower() and value > 1 and value % 1 == 0
        return counted and "100" not in self.step.code and not any(_RATE.search(name) for name in names)

    def has_this_many_rows(self, mention: Mention) -> bool:
        if mention.unit or not self.row_counts.written_as(mention):
            return False
        if self.row_counts.values != [1] or not self.grid or set(self.grid[0]) == {None}:
            return True
        # Every total is one row, so a 1 beside it must say what it counts.
        return bool((_ANY_NOUN if None in self.grid[0] else _ROW_WORD).match(mention.after))

    @cached_property
    def rows_shown(self) -> set[int]:
        """How many rows were kept and how many the model saw, as the first line of a result tells it."""
        if not self.step.columns or len(self.step.rows) < 2:
            return set()
        told = values_in(self.step.output.partition("\n")[0])
        return {*map(int, told), len(self.step.rows)} - set(self.row_counts.values)

    @cached_property
    def places(self) -> dict[float, list[tuple[int, int]]]:
        """The row and column of each number."""
        places: dict[float, list[tuple[int, int]]] = {}
        for row, numbers in enumerate(self.grid):
            for column, number in enumerate(numbers):
                if number is not None:
                    places.setdefault(number, []).append((row, column))
        return places

    def operand(self, value: float) -> Operand | None:
        """None for an id, a year, or a number inside a label."""
        if not self.step.columns or self.step.tool != "sql_inter":
            return Operand(value, (self.position,))
        places = [(row, column) for row, column in self.places.get(value, []) if column in self.measures]
        columns = frozenset((self.position, column) for _, column in places)
        rows = frozenset((self.position, row) for row, _ in places if len(self.grid) > 1)
        return Operand(value, (self.position,), columns, rows) if places else None

    def operands(self, rows: Iterable[int]) -> list[Operand]:
        numbers = [self.grid[row][column] for row in islice(rows, _MOST_ROWS_NAMED) for column in self.measures]
        return list(filter(None, (self.operand(n) for n in numbers if n is not None and not self.typed(n))))

    def operand_of_column(self, column: int, total: float) -> Operand:
        return Operand(total, (self.position,), frozenset({(self.position, column)}), is_total=True)
