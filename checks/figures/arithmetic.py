"""One operation on traced numbers, accepted only where chance would seldom give the same."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from iquery.checks.figures.evidence import Operand
from iquery.checks.figures.mentions import Mention

MOST_OPERANDS = 24
_NEIGHBOURS = 20  # On each side of a figure, in units of its last digit.
_MOST_REACHABLE = 0.15


@dataclass(frozen=True)
class Derivation:
    value: float
    formula: str  # With a {} for each operand.
    operands: tuple[Operand, ...]

    @property
    def how(self) -> str:
        return self.formula.format(*(f"{operand.value:.10g}" for operand in self.operands))

    @property
    def steps(self) -> list[int]:
        return sorted({step for operand in self.operands for step in operand.steps})


def best_fit(mention: Mention, candidates: Sequence[Derivation], *, however_many: bool = False) -> Derivation | None:
    """The candidate that the mention rounds, unless the candidates would as well explain its neighbours."""
    low, high = mention.span
    fitting = next((candidate for candidate in candidates if low <= abs(candidate.value) <= high), None)
    if fitting is None or however_many:
        return fitting
    width = high - low
    reached = {math.floor((abs(candidate.value) - low) / width) for candidate in candidates}
    neighbours = [slot for slot in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if slot and high + slot * width > 0]
    return fitting if len(reached.intersection(neighbours)) <= _MOST_REACHABLE * len(neighbours) else None


def combinations(mention: Mention, operands: Sequence[Operand]) -> list[Derivation]:
    """All that one operation can make of the operands, in the mention's unit."""
    operands = list({operand.value: operand for operand in operands if operand.value}.values())
    if len(operands) > MOST_OPERANDS:
        return []
    operation = {"percent": _percentages, "points": _points, "times": _multiples, "": _amounts}[mention.unit]
    found = [
        Derivation(value, formula, (a, b))
        for a, b in permutations(operands, 2)
        for value, formula in operation(a, b, mention)
    ]
    if mention.unit == "percent":
        found += [Derivation(100 - a.value, "100 - {}", (a,)) for a in operands if _is_percent(a)]
        found += [Derivation(100 - 100 * a.value, "1 - {}", (a,)) for a in operands if 0 < a.value < 1]
    return [candidate for candidate in found if abs(candidate.value) < 1e200]


def _is_percent(operand: Operand) -> bool:
    return operand.percent or (1 < operand.value < 100 and operand.value % 1 != 0)


def _percentages(a: Operand, b: Operand, mention: Mention) -> Iterator[tuple[float, str]]:
    if a.percent == b.percent:
        yield 100 * a.value / b.value, "{} / {}"
        yield 100 * (a.value - b.value) / b.value, "({0} - {1}) / {1}"
    if a.percent and b.percent:
        yield a.value + b.value, "{} + {}"
        yield a.value - b.value, "{} - {}"
    elif a.value > 0 and b.value > 0 and not (a.percent or b.percent):
        yield 100 * a.value / (a.value + b.value), "{0} / ({0} + {1})"


def _points(a: Operand, b: Operand, mention: Mention) -> Iterator[tuple[float, str]]:
    if a.value > b.value:
        as_fractions = abs(a.value) <= 1 and abs(b.value) <= 1 and not a.percent
        yield (a.value - b.value) * (100 if as_fractions else 1), "{} - {}"


def _multiples(a: Operand, b: Operand, mention: Mention) -> Iterator[tuple[float, str]]:
    if a.percent == b.percent:
        yield a.value / b.value, "{} / {}"


def _amounts(a: Operand, b: Operand, mention: Mention) -> Iterator[tuple[float, str]]:
    precise = mention.step < 1 or mention.digits >= 3 or bool(mention.hedge)
    if a.percent != b.percent:
        if b.percent and precise:
            yield a.value * b.value / 100, "{} × {}%"
        return
    if a.value > b.value:
        yield a.value - b.value, "{} - {}"
        yield a.value + b.value, "{} + {}"
        if mention.digits >= 3:
            yield a.value * b.value, "{} × {}"
    if precise:
        yield a.value / b.value, "{} / {}"
