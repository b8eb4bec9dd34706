"""A step's result as a table of numbers with labelled rows. What code printed is read as one too."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from iquery.checks.figures.results.literals import Literals, literals_in
from iquery.checks.figures.text import words
from iquery.checks.figures.text.dates import Period, period, periods_in, take_dates
from iquery.checks.figures.text.mentions import NUMBER, scale_named, values_in, values_of
from iquery.checks.figures.text.prose import plain_digits
from iquery.checks.figures.text.units import Unit, unit_named
from iquery.records import Json, Step

_NUMBER_AS_TEXT = re.compile(
    r"\s*[-+]?[$€£¥￥]?\d[\d,]{0,60}(?:\.\d{1,60})?(?:[eE][-+]?\d\d?)? ?(?:%|[a-z]{1,2}|[元万])?\s*"
)
_FRAME_INDEX = re.compile(r"^\d+(?= {2,}\S)", re.M)
_KEY = re.compile(r"(?:^| )(?:id|no|code|zip|rank|key)$|编号|排名")
_PERIOD = re.compile(r"(?:^| )(?<!per )(?<!last )(?<!this )(year|yr|month|quarter|week|day|hour)$|^([年月])[份度]?$")
_LIMIT = re.compile(r"\b(?:limit|top|first|head|nlargest|nsmallest)[ (]+(\d+)", re.I)
_SUMMARY_ROW = re.compile(r"(?:grand )?total|all|overall|合计|总计", re.I)
_READS_A_TABLE = re.compile(r"^(?!\s*with\b).*\bfrom\s+[^\s(]", re.I | re.S)
_EARLY = re.compile(r"\b(?:prev\w*|prior|old|before|start|open|last (?:year|month|week|quarter))\b|[上去][年月期]")
_LATE = re.compile(r"\b(?:curr?\w*|new|after|end|close|this)\b|[今本][年月期]")


class Series:
    """A column, and what its name and values tell of it."""

    def __init__(self, evidence: "Evidence", name: str, cells: Sequence[Any]) -> None:
        self.evidence, self.name, self.cells = evidence, name, cells
        self.words = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", name).lower().strip()
        self.numbers = [number_in(cell) for cell in cells]
        self.headings: set[str] = set()  # What the answer's tables call it, perhaps in another language.

    @cached_property
    def values(self) -> dict[int, float]:
        """By row. A number that was typed into the code and came back is left out."""
        typed = self.evidence.typed
        found = {row: number for row, number in enumerate(self.numbers) if number is not None}
        return {row: number for row, number in found.items() if not typed(number)}

    @cached_property
    def summary(self) -> dict[str, float]:
        values = [value for row, value in self.values.items() if row in self.evidence.rows]
        return (
            {"sum": sum(values), "mean": sum(values) / len(values), "min": min(values), "max": max(values)}
            if values
            else {}
        )

    @cached_property
    def is_measure(self) -> bool:
        """Whether it makes sense to add or compare its values."""
        if self.evidence.printed:
            return True
        if _KEY.search(self.words) or _PERIOD.search(self.words) or not self.values:
            return False
        return all(
            number is not None or cell in (None, "") for number, cell in zip(self.numbers, self.cells, strict=True)
        )

    @cached_property
    def is_rate(self) -> bool:
        return bool(words.RATE.search(f"{self.name} {self.words}")) or "%" in str(self.cells[0]) or self.is_fraction

    @cached_property
    def is_additive(self) -> bool:
        return self.is_measure and not (self.is_rate or words.PER.search(self.words) or "median" in self.words)

    @cached_property
    def is_fraction(self) -> bool:
        """Whether 0.4 here can only be 40%."""
        said_in_percent = re.search("%|pct|percent|百分", f"{self.name}{self.cells[0]}", re.I)
        if said_in_percent or self.evidence.printed or re.search(r"\b100\b", self.evidence.step.code):
            return False
        return not self.is_whole and all(abs(value) <= 1 for value in self.values.values())

    @cached_property
    def is_whole(self) -> bool:
        return all(value % 1 == 0 for value in self.values.values())

    @cached_property
    def is_amount(self) -> bool:
        """A count or a sum, and so no percentage."""
        code = self.evidence.step.code.lower()
        is_added_up = re.search(r"\b(?:count|sum)\(", code) and (self.is_whole or not re.search(r"/|avg\(", code))
        return bool(is_added_up) and not self.is_rate and not re.search(r"\b100\b", code)

    @cached_property
    def unit(self) -> Unit | None:
        may_be_a_minimum = re.search(r"min\b(?:\(|['\"])", self.evidence.step.code, re.I)
        return unit_named(self.words if may_be_a_minimum else re.sub(" min$", " minutes", self.words))

    @cached_property
    def scale(self) -> float:
        return scale_named(re.sub(r" m$", " M", self.words))

    @cached_property
    def periods(self) -> dict[int, Period]:
        """By row, where the column holds dates or parts of dates."""
        named = _PERIOD.search(self.words)
        part = (named[1] or named[2]) if named else ""
        found: dict[int, Period] = {}
        for row, (cell, number) in enumerate(zip(self.cells, self.numbers, strict=True)):
            if number is not None and part in ("month", "月") and 1 <= number <= 12:
                found[row] = period(month=int(number))
            elif number is not None and part == "quarter" and 1 <= number <= 4:
                found[row] = Period(quarter=int(number))
            elif cell is not None and (part or isinstance(cell, str)):
                dates = periods_in(str(cell)) if len(str(cell)) <= 32 else []
                if len(dates) != 1 or dates[0].start > 2:
                    return {}
                found[row] = dates[0].readings[0]
        return found

    @cached_property
    def period(self) -> Period | None:
        """That of a column such as `sales_2024`."""
        dates = periods_in(self.words.title())
        return dates[0].readings[0] if len(dates) == 1 else None

    @cached_property
    def time(self) -> Period | None:
        """What orders it among columns such as `before` and `after`."""
        return self.period or (
            Period(1) if _EARLY.search(self.words) else Period(2) if _LATE.search(self.words) else None
        )

    def rows_between(self, low: float, high: float) -> list[int]:
        sizes, rows = self._by_size
        return rows[bisect_left(sizes, low) : bisect_right(sizes, high)]

    @cached_property
    def _by_size(self) -> tuple[list[float], list[int]]:
        rows = sorted(self.values, key=lambda row: abs(self.values[row]))
        return [abs(self.values[row]) for row in rows], rows


class Evidence:
    """`turn` is the number of an earlier turn, or None for the one that is being answered."""

    def __init__(self, step: Step, position: int, turn: int | None, lines: Sequence[str] | None = None) -> None:
        self.step, self.position, self.turn, self.printed = step, position, turn, lines is not None
        self.lines = lines or ()
        rows = step.rows if lines is None else [_numbers_on(line) for line in lines]
        names = step.columns if lines is None else [str(at + 1) for at in range(max(map(len, rows), default=0))]
        self.size = len(rows)
        self.columns = [
            Series(self, name, [row[at] if at < len(row) else None for row in rows])
            for at, name in enumerate(names if rows else ())
        ]

    @cached_property
    def keys(self) -> list[Series]:
        """The columns that label the rows. A group may be labelled by a number, such as a price or a flag."""
        if self.printed:
            return []
        keys = [column for column in self.columns if not column.is_measure and any(map(_is_label, column.cells))]
        for column in self.columns[:-1]:
            if (
                self.size < 2
                or len({tuple(str(key.cells[row]) for key in keys) for row in range(self.size)}) == self.size
            ):
                break
            if column not in keys and (not keys or column.is_whole):
                keys.append(column)
        return sorted(keys, key=self.columns.index)

    @cached_property
    def has_unique_label(self) -> bool:
        """Whether one column tells all the rows apart."""
        return any(len(set(map(str, key.cells))) == self.size for key in self.keys)

    @cached_property
    def measures(self) -> list[Series]:
        return [column for column in self.columns if column.is_measure and column not in self.keys]

    @cached_property
    def rows(self) -> frozenset[int]:
        """Without one that totals the others."""
        rows = range(self.size)
        totals = {row for key in self.keys for row in rows if _SUMMARY_ROW.fullmatch(str(key.cells[row]))}
        return frozenset(set(rows) - totals or rows)

    @cached_property
    def mixed_cells(self) -> list[Any]:
        """Lists, and short texts with digits in them."""
        cells = [cell for column in self.columns if not column.is_measure for cell in column.cells]
        texts = {cell for cell in cells if isinstance(cell, str) and len(cell) <= 80 and re.search(r"\d", cell)}
        return [*(text for text in texts if number_in(text) is None), *(c for c in cells if isinstance(c, list | dict))]

    @property
    def row_count(self) -> int | None:
        if self.printed or (self.step.row_count is None and self.step.truncated):
            return None
        return self.size if self.step.row_count is None else self.step.row_count

    @property
    def is_complete(self) -> bool:
        return self.row_count == self.size and not self.step.truncated

    @cached_property
    def is_top_rows(self) -> bool:
        """The code kept only the first rows, so their total is not the whole."""
        return self.size > 1 and str(self.size) in _LIMIT.findall(self.step.code)

    @cached_property
    def times(self) -> dict[int, Period]:
        """Each row's period, which may be spread over columns."""
        dated = [key.periods for key in self.keys if key.periods]
        rows = [row for row in range(self.size) if dated and all(row in periods for periods in dated)]
        apart = len({tuple(map(bool, next(iter(periods.values())))) for periods in dated}) == len(dated)
        return {row: Period(*map(max, Period(), *(periods[row] for periods in dated))) for row in rows if apart}

    def rows_before(self, row: int) -> list[int]:
        """Those of earlier periods with otherwise the same labels, the latest first."""
        others = [key for key in self.keys if not key.periods]
        alike = [other for other in self.times if all(key.cells[other] == key.cells[row] for key in others)]
        earlier = [other for other in alike if row in self.times and self.times[other] < self.times[row]]
        return sorted(earlier, key=self.times.__getitem__, reverse=True)

    def label(self, row: int) -> Json:
        if self.printed:
            return {"line": " ".join(NUMBER.sub("#", self.lines[row]).split())[:200]}
        return {key.name: key.cells[row] for key in self.keys}

    def has_label(self, row: int, label: Json) -> bool:
        """Compared as text, since another database may give the year 2024 as '2024'."""
        own = self.label(row) if self.printed else {column.name: column.cells[row] for column in self.columns}
        return all(name in own and _as_text(own[name]) == _as_text(value) for name, value in label.items())

    def column(self, name: str) -> Series | None:
        return next((column for column in self.columns if column.name == name), None)

    @cached_property
    def literals(self) -> Literals:
        return literals_in(self.step.code, self.step.language, self.step.dialect)

    @property
    def reads_data(self) -> bool:
        """The cheap look comes first, so that most queries are not parsed here."""
        return bool(self.step.language == "sql" and _READS_A_TABLE.search(self.step.code)) or self.literals.reads_data

    def typed(self, value: float) -> bool:
        if abs(value) not in self._in_code or abs(value) not in self.literals.typed:
            return False
        # Beside the heading "Top 5", or `SELECT 1 AS position`, a count may truly be 5 or 1.
        if self.printed:
            holders = sum(column.numbers.count(value) for column in self.columns)
            return holders <= self._in_code.count(abs(value)) or not self.reads_data
        return sum(value in column.numbers for column in self.columns) < 2 or not self.reads_data

    @cached_property
    def _in_code(self) -> list[float]:
        return [abs(value) for value in values_in(self.step.code)]


def evidence_of(steps: Sequence[Step], turn: int | None = None) -> Iterator[Evidence]:
    """The latest step first: a figure belongs to the step that corrected another."""
    for position, step in reversed(list(enumerate(steps))):
        if step.status != "ok" or step.tool == "search_schema":
            continue
        if step.columns or step.row_count is not None:
            yield Evidence(step, position, turn)
        if step.tool not in ("sql_inter", "extract_data", "query_metrics"):
            yield Evidence(step, position, turn, _printed_lines(step, steps))


def number_in(cell: Any) -> float | None:
    if isinstance(cell, str) and _NUMBER_AS_TEXT.fullmatch(cell):
        return next(iter(values_in(cell)), None)
    if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
        return float(cell)
    return None


def _as_text(cell: Any) -> str:
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")


def _is_label(cell: Any) -> bool:
    return isinstance(cell, str | int | float)


def _printed_lines(step: Step, steps: Sequence[Step]) -> list[str]:
    output = step.output
    prose = {cell for other in steps for row in other.rows for cell in row if isinstance(cell, str) and " " in cell}
    for text in [*(finding.message for finding in step.warnings), *prose]:
        if text in output and number_in(text) is None:  # Printing a text does not make its numbers results.
            output = output.replace(text, re.sub(r"\d", "#", text))
    return take_dates(_FRAME_INDEX.sub("", plain_digits(output)))[1].split("\n")


def _numbers_on(line: str) -> list[float]:
    return [value for match in NUMBER.finditer(line) for value in values_of(match)]
