"""Verifies a working: finds the cell behind each of its numbers, and does the arithmetic."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.labels import tokens_of
from iquery.checks.figures.results.quantities import Quantity, aggregate, cell, number_text, row_count
from iquery.checks.figures.results.scaling import scale_for, scales
from iquery.checks.figures.text import words
from iquery.checks.figures.text.mentions import Mention
from iquery.checks.figures.text.spelled import count_of
from iquery.checks.figures.tracing.expressions import (
    CellAddress,
    ColumnCall,
    Expression,
    MalformedWorking,
    Operand,
    Operation,
    operands_of,
    parse,
)
from iquery.checks.figures.tracing.given import Given
from iquery.checks.figures.wording import Wording, rounded

# Counts of a few, and what converts units. They may multiply or divide a result, and stand for nothing by themselves.
PLAIN_CONSTANTS = frozenset(
    {*range(13), *(10.0**power for power in range(-3, 13)), *(2.0**power for power in (10, 20, 30, 40))}
    | {0.5, 24, 30, 52, 60, 360, 365, 365.25, 1440, 3600, 60_000, 86_400, 3_600_000, 86_400_000}
)
_MOST_READINGS = 32
_MOST_LEAVES = 200
_MOST_TWINS = 50


class Unproven(Exception):
    """`was_worked_out`: the working is sound, and gives another number."""

    def __init__(self, reason: str, *, was_worked_out: bool = False) -> None:
        self.reason, self.was_worked_out = reason, was_worked_out


class WorkingCheck:
    def __init__(self, figure: Traced, draft: Draft, given: Given, earlier: Sequence[Traced], say: Wording) -> None:
        self._figure, self._draft, self._given, self._say = figure, draft, given, say
        self._worked = [other for other in [*draft.figures, *earlier] if other.quantity and other is not figure]
        self._is_sure = True

    def verify(self, working: str) -> tuple[Quantity, float, bool]:
        """The quantity, its scale, and whether no other cells would fit as well."""
        try:
            expression = parse(working)
        except MalformedWorking:
            raise Unproven(self._say("malformed")) from None
        operands = operands_of(expression)
        self._cells = {id(each): self._cells_for(each) for each in operands if isinstance(each, Mention)}
        options = [self._options(operand, role) for operand, role in _roles(expression, "")]
        tried: list[Quantity] = []
        for choice in islice(product(*options), _MOST_READINGS):
            if sum(len(quantity.leaves) for quantity, _ in choice) > _MOST_LEAVES:
                raise Unproven(self._say("malformed"))
            exact = _built(expression, (quantity for quantity, _ in choice))
            as_written = _built(expression, (replace(quantity, value=value) for quantity, value in choice))
            if not exact.refs and not exact.constants & (self._given.asked - {0, 1, 100}):
                raise Unproven(self._say("no_cells"))
            if scale := scale_for(self._figure.mention, exact) or scale_for(self._figure.mention, as_written):
                return exact, scale, self._is_sure
            tried.append(exact)
        raise self._mismatch(tried[0])

    def _mismatch(self, quantity: Quantity) -> Unproven:
        if not math.isfinite(quantity.value):
            return Unproven(self._say("undefined", how=quantity.written()))
        mention, value = self._figure.mention, rounded(quantity.value)
        if mention.is_rate:
            value = f"{rounded(quantity.value * next(iter(scales(mention, quantity)), 1))}%"
        return Unproven(self._say("differs", how=quantity.written(), value=value), was_worked_out=bool(quantity.parts))

    def _options(self, operand: Operand, role: str) -> list[tuple[Quantity, float]]:
        """What the operand may stand for, each with its value as written."""
        if not isinstance(operand, Mention):
            found = self._addressed(operand) if isinstance(operand, CellAddress) else self._called(operand)
            return [(quantity, quantity.value) for quantity in found]
        quantity = self._number(operand, role)
        value = math.copysign(operand.value, quantity.value)
        as_fraction = [(quantity / Quantity(100), value / 100)] if operand.form == "percent" else []
        if value != operand.value:
            return [(Quantity(0) - quantity, -value)]
        return [*as_fraction, (quantity, value)]

    def _addressed(self, address: CellAddress) -> list[Quantity]:
        for evidence in self._draft.results:
            if evidence.step.id == address.step and evidence.turn is None and address.column < len(evidence.columns):
                return [cell(evidence.columns[address.column], address.row)]
        raise Unproven(self._say("no_cells"))

    def _called(self, call: ColumnCall) -> list[Quantity]:
        tables = [evidence for evidence in self._draft.results if not evidence.printed]
        if call.of == "count" and call.column == "*":
            found, columns = [row_count(evidence) for evidence in tables], []
        else:
            names = {tokens_of(call.column), tokens_of(call.column.rpartition(".")[2])}
            columns = [column for evidence in tables for column in evidence.columns if tokens_of(column.name) in names]
            if call.of == "cell":
                found = [cell(column, row) for column in columns for row in column.values]
                found = [
                    each
                    for each in found
                    if each.refs[0].evidence.size == 1 or self._draft.relevance(self._figure, each)
                ]
            else:
                found = [aggregate(column, call.of, call.test) for column in columns]
        if defined := [quantity for quantity in found if not math.isnan(quantity.value)]:
            return defined
        is_cut = any(not column.evidence.is_complete for column in columns)
        raise Unproven(self._say("cut" if is_cut else "no_column", name=call.column[:40]))

    def _number(self, number: Mention, role: str) -> Quantity:
        size = abs(number.value)
        cells = self._cells[id(number)]
        is_plain = size in PLAIN_CONSTANTS and role in ("*", "/")
        if (role == "*" and size == 100) or (size == 0 and number.end == 0):
            return Quantity(size)
        if is_plain or size == 1:  # A cell has that value by chance, unless it goes with the others.
            cells = [each for each in cells if self._ties(each, number) >= (1 if role == "/" else 2)]
        if exact := [each for each in cells if abs(each.value) == size]:
            return self._likeliest(exact, number)
        if role in ("+", "-") and size in self._counts_told() and size <= 20 and not self._among_totals(number):
            return Quantity(number.value)
        if worked := self._among_figures(number):
            return worked
        if size in self._given.asked or round(size * 100, 9) in self._given.asked - {100}:
            return Quantity(number.value)
        if not (is_plain and role == "*") and size > 1 and (whole := self._among_totals(number)):
            return whole
        if is_plain or size in (1, 100) or (role and size in self._counts_told()):
            return Quantity(number.value)
        if cells:
            return self._likeliest(cells, number)
        raise Unproven(self._say("invented", number=number_text(size)))

    def _cells_for(self, number: Mention) -> list[Quantity]:
        """Exact, or rounded to no fewer than two digits. A fraction may be given in per cent."""
        size = number.size * number.scale
        low, high = (
            (bound * number.scale for bound in number.span) if number.size >= 10 or number.decimals else (size, size)
        )
        found: list[Quantity] = []
        for column in (column for evidence in self._draft.results for column in evidence.columns if column.is_measure):
            found += [cell(column, row) for row in sorted(column.rows_between(low, high))[:_MOST_TWINS]]
            if (column.is_fraction or column.evidence.printed) and size > 1 and number.decimals + column.is_fraction:
                found += [
                    cell(column, row).times(100) for row in column.rows_between(low / 100, high / 100)[:_MOST_TWINS]
                ]
        return found

    def _ties(self, quantity: Quantity, number: Mention) -> int:
        """How well a cell goes with the working's other cells: along a row, or down a column."""
        ref, points = quantity.refs[0], 0
        for key, cells in self._cells.items():
            refs = [each.refs[0] for each in cells if key != id(number) and each.refs[0] != ref]
            in_row = any(other.evidence is ref.evidence and other.row == ref.row for other in refs)
            points += 2 * in_row or any(other.column is ref.column for other in refs)
        return points

    def _likeliest(self, cells: Sequence[Quantity], number: Mention) -> Quantity:
        def rank(quantity: Quantity) -> tuple[bool, int]:
            points = self._ties(quantity, number) + self._draft.relevance(self._figure, quantity.core)
            return quantity.refs[0].evidence.turn is None, points

        ranks = [rank(quantity) for quantity in cells] if len(cells) > 1 else [(True, 0)]
        self._is_sure &= ranks.count(max(ranks)) == 1
        return cells[ranks.index(max(ranks))]

    def _among_figures(self, number: Mention) -> Quantity | None:
        here = self._figure.mention.start
        for other in sorted(self._worked, key=lambda each: (each.origin == "earlier", abs(each.mention.start - here))):
            assert other.quantity
            for scale in (other.scale, other.scale * other.mention.scale, 1):
                size = abs(other.quantity.value * scale) / number.scale
                is_as_told = (
                    scale == other.scale
                    and (number.size, number.decimals) == (other.mention.size, other.mention.decimals)
                    and not other.mention.in_words
                )
                if is_as_told or (number.digits >= 2 and number.stands_for(size)):
                    self._is_sure &= other.is_sure
                    return other.quantity.times(scale)
        return None

    def _among_totals(self, number: Mention) -> Quantity | None:
        for evidence in self._draft.results:
            wholes = [row_count(evidence), *(aggregate(column, "sum") for column in evidence.measures)]
            for whole in wholes:
                is_rounded = number.digits >= 3 and number.stands_for(abs(whole.value) / number.scale)
                if is_rounded or math.isclose(abs(whole.value), abs(number.value)):
                    return whole
        return None

    def _counts_told(self) -> set[int]:
        """The 4 of "the top four", and how many rows the answer names or lists."""
        draft = self._draft
        counts = {count_of(found["count"] or found["best"]) for found in words.FIRST_ROWS.finditer(draft.text)}
        blocks = [passage.block for passage in draft.prose.passages if passage.is_entry]
        counts |= {blocks.count(block) for block in set(blocks)}
        return counts | {
            len(naming.all)
            for passage in draft.prose.passages
            for naming in draft.namings_in(passage.start, passage.end)
        }


def _roles(expression: Expression, role: str) -> Iterator[tuple[Operand, str]]:
    """Each operand with the operation that it enters. A dividend has none: no constant can be one."""
    if not isinstance(expression, Operation):
        yield expression, role
        return
    sign = expression.sign
    yield from _roles(expression.left, (role if role in ("*", "/") else "") if sign == "/" else sign)
    yield from _roles(expression.right, sign)


def _built(expression: Expression, operands: Iterator[Quantity]) -> Quantity:
    if isinstance(expression, Operation):
        left = _built(expression.left, operands)
        return left.combined(expression.sign, _built(expression.right, operands))
    return next(operands)
