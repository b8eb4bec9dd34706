"""What a figure that is in no result may have been worked out from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from iquery.checks.figures import conventions
from iquery.checks.figures.arithmetic import MOST_OPERANDS, Derivation, best_fit, combinations, may_be_a_sum, shares
from iquery.checks.figures.earlier import EarlierResults
from iquery.checks.figures.evidence import Operand, StepEvidence
from iquery.checks.figures.mentions import Mention
from iquery.checks.figures.placing import Placing

_FEW = 2  # So few numbers beside a figure are evidently what it was worked out from.
_LEADING_ROWS = 10
_MOST_FAILURES = 60  # A search that fails is the costly kind, and by then the answer is beyond saving.

_Circle = tuple[list[Derivation], bool]  # Candidates, and whether they are evident.


class Working:
    """Holds the figures traced so far, line by line, since those are what arithmetic starts from."""

    def __init__(
        self, steps: Sequence[StepEvidence], placings: Sequence[Placing], lines: Sequence[str], earlier: EarlierResults
    ) -> None:
        self._steps, self._placings, self._lines, self._earlier = steps, placings, lines, earlier
        self._in_clause: dict[tuple[int, int], list[Operand]] = {}
        self._failures = 0
        self._cited: dict[int, list[tuple[Operand, float]]] = {}  # Each with its value as the answer rounded it.

    def cite(self, mention: Mention, operand: Operand) -> None:
        percent = mention.unit == "percent"
        exact = operand.value * 100 if percent and abs(operand.value) < mention.size / 50 else operand.value
        rounded = exact if mention.hedge else math.copysign(mention.size, exact)
        operand = replace(operand, value=exact, percent=percent)
        self._cited.setdefault(mention.line, []).append((operand, rounded))
        if not operand.is_derived:
            self._in_clause.setdefault((mention.line, mention.clause), []).append(operand)

    def explain(self, mention: Mention) -> Derivation | None:
        if self._failures >= _MOST_FAILURES:
            return None
        if conventions.is_one_in(mention):
            mention = replace(mention, unit="times")
        for candidates, evident in self._circles(mention):
            if found := best_fit(mention, candidates, however_many=evident):
                if found.is_sum or mention.unit == "percent":  # Further steps from a difference lead in circles.
                    columns = frozenset().union(*(operand.columns for operand in found.operands))
                    value = math.copysign(found.value, mention.value)
                    total = found.is_sum and not mention.unit
                    self.cite(mention, Operand(value, tuple(found.steps), columns, is_total=total, is_derived=True))
                return found
        self._failures += 1
        return None

    def _circles(self, mention: Mention) -> Iterator[_Circle]:
        """Ever wider: the figure's own line, the rows that it names, the whole answer, and small results."""
        line = self._lines[mention.line]
        beside = self._cited.get(mention.line, [])
        on_line = [operand for operand, _ in beside]
        placed = zip(self._steps, self._placings, strict=True)
        rows = [operand for evidence, placing in placed for operand in evidence.operands(placing.rows_named_in(line))]
        near = [*rows, *on_line]
        is_entry = any(placing.is_entry_for_a_row(line) for placing in self._placings)
        few = len({operand.value for operand in on_line if not operand.is_derived}) <= _FEW
        if not mention.unit:
            yield from self._of_a_column(mention, near, is_entry)
        yield combinations(mention, on_line, any_wording=few and bool(mention.unit or not rows)), few
        yield combinations(mention, [replace(operand, value=rounded) for operand, rounded in beside]), few
        yield from self._of_its_clause(mention)
        if conventions.counts_the_unlisted(mention):
            yield self._unlisted_rows(line), True
        if mention.unit == "percent" and not conventions.is_a_change(mention):
            parts = [*near, *_sums(near)] or self._small_results
            yield shares(parts, self._totals), 0 < len(near) <= 2 * _FEW
        for column in sorted({column for operand in near for column in operand.columns}):
            along = {operand.value: operand for operand in near if column in operand.columns}
            yield combinations(mention, list(along.values())), len(along) <= _FEW
        yield combinations(mention, near), len({operand.value for operand in near}) <= _FEW
        above = [operand for operand, _ in self._cited.get(mention.line - 1, [])]
        yield combinations(mention, [*above, *near]), False
        cited = [operand for operands in self._cited.values() for operand, _ in operands]
        if is_entry:  # Its own row, set against something that the answer or a small result gives.
            others = [*self._totals, *self._small_results, *cited]
            for own in near:
                pairs = (combinations(mention, [own, other]) for other in others[: 4 * MOST_OPERANDS])
                yield [candidate for candidates in pairs for candidate in candidates], False
            return
        rounded = [replace(operand, value=value) for operands in self._cited.values() for operand, value in operands]
        for operands in ([*cited, *near], rounded, [*self._small_results, *cited]):
            yield combinations(mention, [*self._totals, *operands]), False
        for operands in self._each_small_result:
            yield combinations(mention, operands), len(operands) <= _FEW
        sums = [*self._leading_sums, *_sums(cited)]
        if conventions.speaks_of_the_rest(mention):
            rests = [(total, part) for total in self._totals for part in sums if total.columns & part.columns]
            sums += [replace(total, value=total.value - part.value) for total, part in rests]
        if mention.unit == "percent" and (not mention.is_short or conventions.speaks_of_the_top(line)):
            yield shares(sums, self._totals), False
        elif not mention.unit and (may_be_a_sum(mention) or conventions.speaks_of_the_rest(mention)):
            yield [Derivation(each.value, "the sum of some rows", (each,), is_sum=True) for each in sums], False

    def _of_its_clause(self, mention: Mention) -> Iterator[_Circle]:
        """A paragraph holds too many numbers for any pair of them to be evident, but a clause holds few."""
        own = list({each.value: each for each in self._in_clause.get((mention.line, mention.clause), [])}.values())
        yield combinations(mention, own), len(own) <= _FEW
        pairs = [
            [operand, before]
            for operand in own
            for evidence in self._steps
            if evidence.position in operand.steps
            for before in self._earlier.counterparts(evidence, operand.value)
        ]
        yield [found for pair in pairs for found in combinations(mention, pair)], len(pairs) <= _FEW
        if not mention.is_short:  # As in "5,634 rows for training and 1,409 for testing".
            pairs = [[operand, whole] for operand in own for whole in self._frame_sizes if operand.value < whole.value]
            yield [found for pair in pairs for found in combinations(mention, pair)], False

    def _unlisted_rows(self, line: str) -> list[Derivation]:
        return [
            Derivation(count - listed, f"{{}} - {listed} listed", (Operand(count, (evidence.position,)),))
            for evidence, placing in zip(self._steps, self._placings, strict=True)
            for count in evidence.row_counts.values
            for text in (line, "\n".join(self._lines))
            if (listed := len(placing.rows_named_in(text)))
        ]

    def _of_a_column(self, mention: Mention, near: Sequence[Operand], is_entry: bool) -> Iterator[_Circle]:
        if may_be_a_sum(mention) and not is_entry:
            totals = [*self._totals, *_sums(near)]
            yield [Derivation(total.value, "the sum of its column", (total,), is_sum=True) for total in totals], False
        if not mention.is_short or conventions.speaks_of_a_mean(mention):
            means = [
                (e.operand_of_column(c, total), len(e.measured[c]))
                for e in self._steps
                for c, total in e.totals.items()
            ]
            yield (
                [Derivation(total.value / count, f"{{}} / {count}", (total,)) for total, count in means if count],
                False,
            )
        divisors, sources = conventions.divisors(mention), near or self._small_results
        yield [Derivation(each.value / by, f"{{}} / {by:.10g}", (each,)) for each in sources for by in divisors], False

    @cached_property
    def _totals(self) -> list[Operand]:
        return [e.operand_of_column(column, total) for e in self._steps for column, total in e.totals.items() if total]

    @cached_property
    def _frame_sizes(self) -> list[Operand]:
        extracts = [evidence for evidence in self._steps if evidence.step.tool == "extract_data"]
        return [Operand(count, (evidence.position,)) for evidence in extracts for count in evidence.row_counts.values]

    @cached_property
    def _leading_sums(self) -> list[Operand]:
        """As in "the top three make up 46%"."""
        return [
            evidence.operand_of_column(column, running)
            for evidence in self._steps
            for column in evidence.totals
            for running in list(accumulate(evidence.measured[column][:_LEADING_ROWS]))[1:]
        ]

    @cached_property
    def _each_small_result(self) -> list[list[Operand]]:
        """The numbers of each result so small that an answer may work on them without quoting them."""
        results = [
            evidence.operands(range(min(len(evidence.grid), MOST_OPERANDS)))
            if evidence.step.columns
            else [Operand(v, (evidence.position,)) for v in evidence.printed.values if not evidence.typed(v)]
            for evidence in self._steps
        ]
        return [operands for operands in results if 0 < len(operands) <= MOST_OPERANDS // 2]

    @cached_property
    def _small_results(self) -> list[Operand]:
        """As many of them together as are still few, the latest first."""
        operands: list[Operand] = []
        for found in self._each_small_result:
            if len(operands) + len(found) <= MOST_OPERANDS // 2:
                operands += found
        return operands


def _sums(operands: Sequence[Operand]) -> list[Operand]:
    """One for each column that several of the operands come from, and one for those from results of one row."""
    groups: dict[object, dict[object, Operand]] = {}
    for operand in operands:
        if not (operand.percent or operand.is_derived):
            for column in operand.columns if operand.rows else [None]:
                groups.setdefault(column, {})[operand.value] = operand
    return [
        Operand(
            math.fsum(operand.value for operand in group.values()),
            tuple(sorted({step for operand in group.values() for step in operand.steps})),
            frozenset.intersection(*(operand.columns for operand in group.values())),
            is_total=True,
        )
        for group in groups.values()
        if len(group) > 1
    ]
