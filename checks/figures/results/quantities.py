"""A value together with the cells and the arithmetic that give it."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from iquery.checks.figures.results.evidence import Evidence, Series, number_in
from iquery.checks.figures.text.units import Unit
from iquery.records import Cell, CellKind

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_TESTS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, "<>": operator.ne, "==": operator.eq}
_TESTS |= {">": operator.gt, "<": operator.lt, "=": operator.eq}
TEST = re.compile(rf"({'|'.join(_TESTS)})\s*(.+)")


@dataclass(frozen=True)
class CellRef:
    evidence: Evidence
    column: Series | None  # None for the number of rows.
    row: int | None = None
    of: CellKind = "cell"
    test: str = ""

    def record(self, value: float) -> Cell:
        evidence, name = self.evidence, self.column.name if self.column else ""
        label = {} if self.row is None else evidence.label(self.row)
        return Cell(
            evidence.position, name, value, self.row, label, self.of, self.test, evidence.turn, evidence.printed
        )


@dataclass(frozen=True)
class Quantity:
    """A cell (`ref`), an operation on two `parts`, or with neither a constant. What is undefined has the value NaN."""

    value: float
    ref: CellRef | None = None
    sign: str = ""
    parts: tuple["Quantity", ...] = ()

    def combined(self, sign: str, other: "Quantity") -> "Quantity":
        value = math.nan if sign == "/" and not other.value else _ARITHMETIC[sign](self.value, other.value)
        return Quantity(value, None, sign, (self, other))

    def __add__(self, other: "Quantity") -> "Quantity":
        return self.combined("+", other)

    def __sub__(self, other: "Quantity") -> "Quantity":
        return self.combined("-", other)

    def __truediv__(self, other: "Quantity") -> "Quantity":
        return self.combined("/", other)

    def times(self, factor: float) -> "Quantity":
        return self if factor == 1 else self.combined("*", Quantity(factor))

    @cached_property
    def leaves(self) -> tuple["Quantity", ...]:
        return tuple(leaf for part in self.parts for leaf in part.leaves) if self.parts else (self,)

    @cached_property
    def refs(self) -> list[CellRef]:
        return [leaf.ref for leaf in self.leaves if leaf.ref]

    @cached_property
    def constants(self) -> set[float]:
        return {leaf.value for leaf in self.leaves if not leaf.ref}

    @cached_property
    def columns(self) -> frozenset[Series]:
        return frozenset(ref.column for ref in self.refs if ref.column)

    def rows(self, evidence: Evidence) -> frozenset[int]:
        """Those of which it takes a single cell."""
        return frozenset(ref.row for ref in self.refs if ref.evidence is evidence and ref.row is not None)

    @property
    def core(self) -> "Quantity":
        """Without the constants that only rescale it."""
        if self.sign in ("*", "/") and not self.parts[1].refs and self.parts[1].value > 0:
            return self.parts[0].core
        if self.sign == "*" and not self.parts[0].refs and self.parts[0].value > 0:
            return self.parts[1].core
        return self

    @property
    def addends(self) -> list["Quantity"]:
        return [addend for part in self.parts for addend in part.addends] if self.sign == "+" else [self]

    @property
    def is_fraction(self) -> bool:
        """Whether it must be multiplied by 100 to be told in per cent."""
        if self.ref:
            return bool(self.ref.column and self.ref.column.is_fraction and self.ref.of != "count")
        if not self.parts or self.hundreds > 0:
            return False
        left, right = self.parts
        if self.sign == "/" and right.refs:
            is_a_mean = any(column.is_rate for column in left.columns - right.columns) or right.is_count_of_rows
            return not is_a_mean or left.is_fraction
        return left.is_fraction or right.is_fraction

    @property
    def hundreds(self) -> int:
        """How many times it has been multiplied by 100, less those that it has been divided."""
        if not self.parts:
            return 0 if self.ref else {100: 1, 0.01: -1}.get(self.value, 0)
        left, right = (part.hundreds for part in self.parts)
        return {"*": left + right, "/": left - right}.get(self.sign, max(left, right))

    @property
    def is_count_of_rows(self) -> bool:
        return bool(self.ref and self.ref.of in ("count", "rows"))

    @property
    def unit(self) -> Unit | None:
        if self.ref:
            return self.ref.column.unit if self.ref.column and not self.is_count_of_rows else None
        if not self.parts:
            return None
        left, right = self.parts
        if self.sign in "+-":
            return left.unit if left.unit == right.unit else None
        return left.unit if self.sign == "/" and right.refs and not right.unit else None

    def replaced(self, leaf: Callable[[CellRef], "Quantity | None"]) -> "Quantity":
        """The same arithmetic on other cells. A cell for which `leaf` gives None stays."""
        if self.parts:
            return self.parts[0].replaced(leaf).combined(self.sign, self.parts[1].replaced(leaf))
        return (self.ref and leaf(self.ref)) or self

    def written(self, leaf: Callable[[CellRef, float], str] | None = None) -> str:
        if not self.parts:
            return (leaf or _leaf_text)(self.ref, self.value) if self.ref else number_text(self.value)
        left, right = (part.written(leaf) for part in self.parts)
        if self.sign in "*/" and self.parts[0].sign in ("+", "-"):
            left = f"({left})"
        if self.parts[1].sign and self.sign != "+" and (self.sign == "/" or self.parts[1].sign in "+-"):
            right = f"({right})"
        return f"{left} {self.sign} {right}"

    def provenance(self) -> tuple[str, list[Cell]]:
        """The formula, and the cells that it numbers."""
        values = {leaf.ref: leaf.value for leaf in self.leaves if leaf.ref}
        order = list(values)
        return self.written(lambda ref, _: f"{{{order.index(ref)}}}"), [ref.record(values[ref]) for ref in order]


def cell(column: Series, row: int) -> Quantity:
    return Quantity(column.values.get(row, math.nan), CellRef(column.evidence, column, row))


def row_count(evidence: Evidence) -> Quantity:
    return Quantity(math.nan if evidence.row_count is None else evidence.row_count, CellRef(evidence, None, of="rows"))


def aggregate(column: Series, of: CellKind, test: str = "") -> Quantity:
    """Undefined for a result that was cut."""
    value = math.nan
    if column.evidence.is_complete and of == "count":
        value = sum(_passes(column.cells[row], test) for row in column.evidence.rows)
    elif column.evidence.is_complete:
        value = column.summary.get(of, math.nan)
    return Quantity(value, CellRef(column.evidence, column, None, of, test))


def total(column: Series, rows: Iterable[int]) -> Quantity:
    """Of some rows, or of all."""
    chosen = frozenset(rows)
    if len(chosen) == 1:
        return cell(column, min(chosen))
    if chosen == column.evidence.rows:
        return aggregate(column, "sum")
    left_out = column.evidence.rows - chosen
    if len(chosen) > max(3, len(left_out)) and column.evidence.is_complete:
        return aggregate(column, "sum") - added(cell(column, row) for row in sorted(left_out))
    return added(cell(column, row) for row in sorted(chosen) if row in column.values)


def added(parts: Iterable[Quantity]) -> Quantity:
    listed = list(parts)
    return reduce(operator.add, listed) if 0 < len(listed) <= 60 else Quantity(math.nan)


def number_text(value: float) -> str:
    return f"{value:.12g}"


def _leaf_text(ref: CellRef, value: float) -> str:
    if ref.of in ("cell", "rows") or not ref.column:
        return number_text(value)
    return f"{ref.of}({' '.join(filter(None, [ref.column.name, ref.test]))})"


def _passes(value: Any, test: str) -> bool:
    if value is None or not (parts := TEST.fullmatch(test)):
        return value is not None
    wanted = parts[2].strip("'\"")
    number, limit = number_in(value), number_in(wanted)
    if number is not None and limit is not None:
        return bool(_TESTS[parts[1]](number, limit))
    return bool(_TESTS[parts[1]](str(value).casefold(), wanted.casefold()))
