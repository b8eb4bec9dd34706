"""Two things set against each other: in a working, and in the words around its figure."""

import math
import re
from dataclasses import dataclass

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.quantities import CellRef, Quantity, total
from iquery.checks.figures.text import words
from iquery.checks.figures.text.dates import Period

_FILLER = r"(?:by|of|about|around|roughly|nearly|almost|just|only|over|a|an|another|further|some|between|\w+ly|was|is)"
_LEADS_TO_FIGURE = re.compile(
    rf"(?: {_FILLER}){{0,4}} ?~?|[了约近达为仅是有高到 ]{{0,3}}(?<!到)|(?:了|幅度)?(?:超过|大约|将近|不到)"
)
_FOLLOWS_FIGURE = re.compile(
    r"(?: ?\([^()]{1,16}\))?,?(?: (?!of|and|but|to|in|with|is|was|are|were|ha[sd]|have)\w+){0,2} |\w{0,3}的"
)
_SAYS_IT_AGAIN = re.compile(r"\w{0,3}(?: \w+)?(?: ?\(|,? or |，(?:即|约|相当于))(?:about |roughly |约)?")
_NOUN = re.compile(r"rise|gain|jump|increase|growth|fall|drop|decline|decrease|dip|[\u3400-\u9fff]+", re.I)


@dataclass(frozen=True)
class Direction:
    start: int
    end: int
    sign: int
    in_time: bool  # "Rose", as against "higher".

    @classmethod
    def of(cls, found: re.Match[str]) -> "Direction":
        kind = (found.lastgroup or "").removesuffix("_zh")
        return cls(*found.span(), 1 if kind in ("rise", "more") else -1, kind in ("rise", "fall"))


@dataclass(frozen=True)
class Difference:
    """`first - second`. A change is also divided by `base`, which is one of the two."""

    first: Quantity
    second: Quantity
    base: Quantity | None = None

    def other_than(self, one: Quantity) -> Quantity:
        return self.second if one is self.first else self.first


def difference_in(quantity: Quantity) -> Difference | None:
    core = quantity.core
    if core.sign == "-":
        first, second = core.parts
        if first.refs and second.refs:
            return Difference(first, second)
        ratio = (first if first.refs else second).core
        if ratio.sign == "/" and ratio.parts[0].refs and core.constants & {1, 100}:
            return Difference(ratio.parts[0], ratio.parts[1], base=ratio.parts[1])
    if core.sign == "/" and (top := difference_in(core.parts[0])) and not top.base:
        base = next((side for side in (top.second, top.first) if math.isclose(side.value, core.parts[1].value)), None)
        return Difference(top.first, top.second, base) if base else None
    return None


def in_time_order(first: Quantity, second: Quantity) -> tuple[Quantity, Quantity] | None:
    """The earlier, then the later, where their rows or columns tell."""
    for time_of in (_row_time, _column_time):
        one, other = ([time_of(ref) for ref in side.refs] for side in (first, second))
        ones, others = [time for time in one if time], [time for time in other if time]
        if ones and others and all([*one, *other]) and (max(ones) < min(others) or max(others) < min(ones)):
            return (first, second) if max(ones) < min(others) else (second, first)
    return None


def directions_in(draft: Draft, start: int, end: int) -> list[Direction]:
    return [Direction.of(found) for found in words.DIRECTION.finditer(draft.unlabelled, start, end)]


def direction_of(draft: Draft, figure: Traced) -> Direction | None:
    """The word or sign that tells the figure as the size of a change or a gap, as in "fell by 5" and "5 fewer"."""
    mention, passage, text = figure.mention, figure.passage, draft.unlabelled
    if mention.sign:
        return Direction(mention.start, mention.end, mention.sign, in_time=True)
    for word in directions_in(draft, max(passage.start, mention.start - 50), min(passage.end, mention.end + 50)):
        if word.end <= mention.start and _LEADS_TO_FIGURE.fullmatch(text, word.end, mention.start):
            said = text[word.start : mention.start]
            if word.in_time or " by" in said or not (said.isascii() or "于" in said):
                return word
        follows = word.start >= mention.end and _FOLLOWS_FIGURE.fullmatch(text, mention.end, word.start)
        is_a_verb = word.in_time and not _NOUN.fullmatch(text, word.start, word.end)
        if follows and not is_a_verb and ("," not in follows[0] or mention.before.rstrip("about rghly").endswith(",")):
            return word
    before = draft.figures_in(passage.start, mention.start)[-1:]
    if (
        before
        and mention.is_rate
        and not before[0].mention.is_rate
        and _SAYS_IT_AGAIN.fullmatch(text, before[0].mention.end, mention.start)
    ):
        return direction_of(draft, before[0])
    return None


def row_formulas(draft: Draft, evidence: Evidence) -> list[Quantity]:
    """What the answer works out for one row, such as a rate, and so could be worked out for any."""
    found = {}
    for figure in draft.figures:
        if figure.quantity and figure.quantity.core.parts and len(figure.quantity.rows(evidence)) == 1:
            found[shape_of(figure.quantity)] = figure.quantity.core
    return list(found.values())


def shape_of(quantity: Quantity) -> str:
    return quantity.core.written(lambda ref, _: f"{ref.of}:{id(ref.column)}")


def for_rows(formula: Quantity, evidence: Evidence, rows: frozenset[int]) -> Quantity:
    """A row's formula, worked for another row or for several together."""

    def moved(ref: CellRef) -> Quantity | None:
        if ref.evidence is not evidence or ref.row is None or not ref.column:
            return None
        return total(ref.column, rows) if len(rows) == 1 or ref.column.is_additive else Quantity(math.nan)

    return formula.replaced(moved)


def _row_time(ref: CellRef) -> Period | None:
    return None if ref.row is None else ref.evidence.times.get(ref.row)


def _column_time(ref: CellRef) -> Period | None:
    return ref.column.time if ref.column else None
