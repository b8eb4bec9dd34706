"""One operation on traced numbers, accepted only where chance would seldom give the same."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from iquery.checks.figures.conventions import is_a_change, is_one_in
from iquery.checks.figures.evidence import Operand
from iquery.checks.figures.mentions import Mention

MOST_OPERANDS = 24
_NEIGHBOURS = 20  # On each side of a figure, in units of its last digit.
_MOST_REACHABLE = 0.1
_SAYS_DIFFERENCE = re.compile(
    r"\b(?:more|fewer|less|\w+er than|higher|lower|differ\w*|gap|lead\w*|ahead|behind|up|down|by|rose|rise|fell|fall"
    r"|drop\w*|gr[eo]w\w*|[id][ne]creas\w*|declin\w*|change\w*|rest|remain\w*|leav\w*|others?|not|without|above"
    r"|below|range|spread|vs|yoy|mom|from|to|than|up\w+|gain\w*|jump\w*|loss|premium|exceed\w*)\b|n't|[到至多少差增减降升涨跌高低余剩未不Δ]|其他|[同环]比|变化",
    re.I,
)
_SAYS_SUM = re.compile(
    r"\b(?:total\w*|together|combined|sum|all|overall|both|across|of(?: the)? $)|[共总]|合计|累计", re.I
)


@dataclass(frozen=True)
class Derivation:
    value: float
    formula: str  # With a {} for each operand.
    operands: tuple[Operand, ...]
    is_sum: bool = False

    @property
    def how(self) -> str:
        return self.formula.format(*(f"{operand.value:.10g}" for operand in self.operands))

    @property
    def steps(self) -> list[int]:
        return sorted({step for operand in self.operands for step in operand.steps})


def may_be_a_sum(mention: Mention) -> bool:
    """Short numbers are sums and differences of each other by chance, so the wording must say that it is one."""
    return not mention.is_short or bool(_SAYS_SUM.search(mention.before) or _SAYS_SUM.search(mention.after[:16]))


def may_be_a_difference(mention: Mention) -> bool:
    worded = mention.sign or _SAYS_DIFFERENCE.search(f"{mention.before} {mention.after[:24]}")
    return bool(worded) or not (mention.is_short or mention.unit == "percent")


def best_fit(mention: Mention, candidates: Sequence[Derivation], *, however_many: bool = False) -> Derivation | None:
    """The candidate that the mention rounds, unless the candidates would as well explain its neighbours."""
    low, high = mention.span
    fitting = next((candidate for candidate in candidates if low <= abs(candidate.value) <= high), None)
    if fitting is None or however_many:
        return fitting
    width = high - low
    reached = {math.floor(place) for c in candidates if abs(place := (abs(c.value) - low) / width) < 2 * _NEIGHBOURS}
    neighbours = [slot for slot in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if slot and high + slot * width > 0]
    return fitting if len(reached.intersection(neighbours)) <= _MOST_REACHABLE * len(neighbours) else None


def shares(parts: Sequence[Operand], totals: Sequence[Operand]) -> list[Derivation]:
    """Each part as a percentage of its own column's total."""
    return [
        Derivation(100 * part.value / total.value, "{} / {}", (part, total))
        for part in parts
        for total in totals
        if part.columns & total.columns and part.value != total.value
    ]


def combinations(mention: Mention, operands: Sequence[Operand], *, any_wording: bool = False) -> list[Derivation]:
    """All that one operation can make of the operands, in the mention's unit."""
    operands = list({operand.value: operand for operand in operands if operand.value}.values())
    if len(operands) > MOST_OPERANDS:
        return []
    operation = {"percent": _percentages, "points": _points, "times": _multiples, "": _amounts}[mention.unit]
    allowed = {"": True, "+": any_wording or may_be_a_sum(mention), "-": any_wording or may_be_a_difference(mention)}
    allowed["/"] = not is_a_change(mention)
    found = [
        Derivation(value, formula, (a, b), needs == "+")
        for a, b in permutations(operands, 2)
        if a.is_related_to(b)
        for value, formula, needs in operation(a, b, mention)
        if allowed[needs]
    ]
    if mention.unit == "times":  # As in "26.5%, or 1 in 4".
        found += [Derivation(100 / a.value, "100 / {}", (a,)) for a in operands if a.percent and is_one_in(mention)]
    if mention.unit == "percent":
        found += [Derivation(100 - a.value, "100 - {}", (a,)) for a in operands if _is_percent(a) and allowed["/"]]
        found += [Derivation(100 - 100 * a.value, "1 - {}", (a,)) for a in operands if 0 < a.value < 1]
    return [candidate for candidate in found if abs(candidate.value) < 1e200]


# A value, its formula, and what the wording must allow: a sum (+), a difference (-), a share (/), or anything.
_Results = Iterator[tuple[float, str, str]]


def _is_percent(operand: Operand) -> bool:
    return operand.percent or (1 < operand.value < 100 and operand.value % 1 != 0)


def _percentages(a: Operand, b: Operand, mention: Mention) -> _Results:
    if a.percent != b.percent or a.is_total:
        return
    is_two_of_a_kind = bool(a.columns & b.columns) and a.value > 0  # So a is no change of b.
    yield 100 * a.value / b.value, "{} / {}", "/" if is_two_of_a_kind else ""
    if not (b.is_total and is_a_change(mention)):  # Against its own total, this is the share of the rest.
        yield 100 * (a.value - b.value) / b.value, "({0} - {1}) / {1}", "-"
    if a.percent:
        yield a.value + b.value, "{} + {}", "+"
        yield a.value - b.value, "{} - {}", "-"
    elif a.value > 0 and b.value > 0 and not b.is_total:
        yield 100 * a.value / (a.value + b.value), "{0} / ({0} + {1})", "/"


def _points(a: Operand, b: Operand, mention: Mention) -> _Results:
    if a.value > b.value:
        as_fractions = abs(a.value) <= 1 and abs(b.value) <= 1 and not a.percent
        yield (a.value - b.value) * (100 if as_fractions else 1), "{} - {}", ""


def _multiples(a: Operand, b: Operand, mention: Mention) -> _Results:
    if a.percent == b.percent:
        yield a.value / b.value, "{} / {}", ""


def _amounts(a: Operand, b: Operand, mention: Mention) -> _Results:
    precise = mention.step < 1 or not mention.is_short or bool(mention.hedge)
    if a.percent != b.percent:
        if b.percent and precise and not b.is_derived:
            yield a.value * b.value / 100, "{} × {}%", ""
        return
    # Cells of two columns that differ a hundredfold are hardly amounts of one thing.
    alike = not (a.rows and b.rows) or a.columns & b.columns or 0.01 < abs(b.value / a.value) < 100
    if a.value > b.value and alike and not (b.is_total and a.columns & b.columns) and (b.value > 0 or not a.is_total):
        yield a.value - b.value, "{} - {}", "-"
        if not (a.is_total or b.is_total):
            yield a.value + b.value, "{} + {}", "+"
    if a.value * b.value * mention.sign < 0:
        return
    if a.value > b.value and mention.digits >= 3 and not a.columns & b.columns:
        yield a.value * b.value, "{} × {}", ""
    if precise:
        yield a.value / b.value, "{} / {}", ""
