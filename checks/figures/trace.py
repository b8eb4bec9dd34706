"""Finds where each number in an answer came from."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

from iquery.checks.figures import conventions
from iquery.checks.figures.arithmetic import MOST_OPERANDS, Derivation, best_fit, combinations
from iquery.checks.figures.dates import DateMention, take_dates
from iquery.checks.figures.evidence import Numbers, Operand, StepEvidence, read_context, read_text
from iquery.checks.figures.mentions import Mention, mentions_in
from iquery.checks.figures.prose import claims_in, list_lengths, passages
from iquery.records import Figure, Step

SET_IN_CODE = "set in its code"
_ContextOrigin = Literal["question", "dictionary", "earlier"]
_EVERYDAY_CONSTANTS = frozenset({*range(13), 24, 60, 100, 365, 1000, 3600, 10_000, 1_000_000})
_FEW = 3  # So few operands on the figure's own line are evidently what it was worked out from.


def trace_figures(
    answer: str, steps: Sequence[Step], *, question: str, dictionary: str = "", earlier: Sequence[str] = ()
) -> list[Figure]:
    """One figure for each different number or date in the answer.

    `dictionary` is all the reference text that the model saw, and `earlier` the results and answers of earlier turns.
    """
    return _Tracer(answer, steps, question, dictionary, earlier).trace()


class _Tracer:
    def __init__(self, answer: str, steps: Sequence[Step], question: str, dictionary: str, earlier: Sequence[str]):
        self._answer = answer
        self._claims = claims_in(answer)
        self._lines = self._claims.split("\n")
        self._texts: list[tuple[_ContextOrigin, str]] = [("question", question)]
        self._texts += [("earlier", text) for text in earlier]
        self._texts.append(("dictionary", dictionary))
        self._cited: dict[int, list[Operand]] = {}  # The traced numbers of each line.
        self._steps: list[StepEvidence] = []  # The latest first: a figure belongs to the step that corrected another.
        for position, step in enumerate(steps):
            evidence = StepEvidence(position, step)
            if step.status == "ok" and not self._works_on_invented_numbers(evidence):
                self._steps.insert(0, evidence)

    def trace(self) -> list[Figure]:
        mentions: list[Mention] = []
        dates: list[DateMention] = []
        for line, passage, header in passages(self._claims):
            found, rest = take_dates(passage)
            dates += found
            mentions += [m for m in mentions_in(rest, header, line) if not self._claims_nothing(m)]
        figures = [self._in_results(mention) for mention in mentions]
        # Arithmetic runs twice, since a share may rest on a total that the answer works out further on.
        for find in (self._in_question_or_code, self._by_arithmetic, self._in_context, self._by_arithmetic):
            figures = [figure or find(mention) for figure, mention in zip(figures, mentions, strict=True)]
        traced = [figure or Figure(m.text, "unsupported") for figure, m in zip(figures, mentions, strict=True)]
        traced += filter(None, map(self._date, dates))
        return list({(figure.text, figure.origin, *figure.steps): figure for figure in traced}.values())

    def _works_on_invented_numbers(self, evidence: StepEvidence) -> bool:
        """Code that reads no data is a calculator, and its output is as good as its input."""
        if evidence.step.language == "json" or " from " in evidence.step.code.lower() or evidence.literals.reads_data:
            return False
        known = [numbers for earlier in self._steps for numbers in (earlier.cells, earlier.printed, earlier.row_counts)]
        known += [read_context(text) for _, text in self._texts]
        inputs = [Mention("", size, _last_digit(size), unit="percent") for size in evidence.literals.settings]
        return any(
            given.size not in _EVERYDAY_CONSTANTS and not any(numbers.written_as(given) for numbers in known)
            for given in inputs
        )

    def _claims_nothing(self, mention: Mention) -> bool:
        if conventions.is_ranking(mention) and mention.size <= max([10, *(len(e.step.rows) for e in self._steps)]):
            return True
        return conventions.is_convention(mention, self._lines[mention.line])

    def _in_results(self, mention: Mention) -> Figure | None:
        for evidence in self._steps:
            for reading in mention.readings():
                for part in ("cells", "row_counts", "printed"):
                    numbers: Numbers = getattr(evidence, part)
                    values = [value for value in numbers.written_as(reading) if not evidence.typed(value)]
                    if values and not (part == "row_counts" and reading.unit in ("percent", "points")):
                        self._cite(reading, values[0], [evidence.position])
                        how = "its number of rows" if part == "row_counts" else ""
                        return Figure(mention.text, "step", [evidence.position], how)
            no_value = mention.size == 0 and evidence.step.rows in ([[None]], [[]])
            if no_value or evidence.printed.has_year(mention):
                return Figure(mention.text, "step", [evidence.position])
        return None

    def _in_question_or_code(self, mention: Mention) -> Figure | None:
        if figure := self._in_text(mention, *self._texts[0]):
            return figure
        for evidence in self._steps:
            restated = any(
                self._restates(reading, evidence.settings)
                or (self._restates(reading, evidence.labels) and reading.size not in evidence.literals.typed)
                for reading in mention.readings()
            )
            if restated or evidence.in_code.has_year(mention):
                return Figure(mention.text, "step", [evidence.position], SET_IN_CODE)
            if evidence.step.truncated and mention.size == len(evidence.step.rows) and not mention.unit:
                return Figure(mention.text, "step", [evidence.position], "the rows before the cut")
        return None

    def _in_context(self, mention: Mention) -> Figure | None:
        for origin, text in self._texts[1:]:
            if figure := self._in_text(mention, origin, text):
                return figure
        if mention.text.isdigit() and mention.size in list_lengths(self._answer):
            return Figure(mention.text, "arithmetic", how="the number of items listed")
        if mention.text == str(dt.date.today().year):
            return Figure(mention.text, "question", how="this year")
        return None

    def _in_text(self, mention: Mention, origin: _ContextOrigin, text: str) -> Figure | None:
        numbers = read_text(text) if origin == "question" else read_context(text)
        for reading in mention.readings():
            # Reference text is full of numbers, so a figure of few digits must be there as it is written.
            may_round = origin == "earlier" or reading.digits >= 3 or reading.hedge == "about"
            if (numbers.written_as(reading) and may_round) or self._restates(reading, numbers):
                self._cite(reading, reading.value, [])
                return Figure(mention.text, origin)
        return Figure(mention.text, origin) if numbers.has_year(mention) else None

    @staticmethod
    def _restates(mention: Mention, numbers: Numbers) -> bool:
        return bool(numbers.written_as(replace(mention, step=mention.step * 1e-6, hedge="", sign=0)))

    def _by_arithmetic(self, mention: Mention) -> Figure | None:
        for reading in mention.readings():
            if conventions.is_one_in(reading):
                reading = replace(reading, unit="times")
            for candidates, evident in self._candidates(reading):
                if found := best_fit(reading, candidates, however_many=evident):
                    self._cite(reading, math.copysign(found.value, reading.value), found.steps)
                    return Figure(mention.text, "arithmetic", found.steps, found.how)
        return None

    def _candidates(self, mention: Mention) -> Iterator[tuple[list[Derivation], bool]]:
        """Ever wider circles of what the figure could be worked out from, and whether the circle is evident."""
        on_line = self._cited.get(mention.line, [])
        cited = [operand for operands in self._cited.values() for operand in operands]
        rows = [o for e in self._steps for o in e.operands(e.rows_named_in(self._lines[mention.line]))]
        totals = [Operand(total, (e.position,)) for e in self._steps for total in e.totals.values() if total]
        near = [*rows, *on_line]
        if not mention.unit:
            yield list(self._summaries()), False
            divisors = conventions.divisors(mention)
            sources = near or self._small_results
            yield [Derivation(o.value / by, f"{{}} / {by:.10g}", (o,)) for o in sources for by in divisors], False
        yield combinations(mention, on_line), len({operand.value for operand in on_line}) <= _FEW
        if mention.unit == "percent":
            parts = [*near, *_sum_of(on_line), *_sum_of(rows)] or [*self._small_results, *self._leading_sums()]
            yield [Derivation(100 * a.value / b.value, "{} / {}", (a, b)) for a in parts for b in totals], False
        else:
            yield [Derivation(o.value, "the sum of the figures beside it", (o,)) for o in _sum_of(near)], False
        yield combinations(mention, near), False
        above = [o for line, operands in self._cited.items() if 0 < mention.line - line <= 1 for o in operands]
        yield combinations(mention, [*above, *near]), False
        yield combinations(mention, [*totals, *cited, *near]), False
        yield combinations(mention, [*totals, *self._small_results, *cited]), False
        if mention.digits >= 3:
            sums = [*self._leading_sums(), *_sum_of(cited)]
            if mention.unit == "percent":
                yield [Derivation(100 * a.value / b.value, "{} / {}", (a, b)) for a in sums for b in totals], False
            elif not mention.unit:
                yield [Derivation(o.value, "the sum of the first rows", (o,)) for o in sums], False

    def _summaries(self) -> Iterator[Derivation]:
        for evidence in self._steps:
            for column, total in evidence.totals.items():
                name = evidence.step.columns[column].replace("{", "{{").replace("}", "}}")
                source = (Operand(total, (evidence.position,)),)
                yield Derivation(total, f"the sum of {name}", source)
                if (mean := total / max(1, len(evidence.column(column)))) >= 100:
                    yield Derivation(mean, f"the mean of {name}", source)

    def _leading_sums(self) -> list[Operand]:
        """As in "the top three make up 46%"."""
        return [
            Operand(running, (evidence.position,))
            for evidence in self._steps
            for column in evidence.totals
            for running in list(accumulate(evidence.column(column)[:10]))[1:]
        ]

    @cached_property
    def _small_results(self) -> list[Operand]:
        """The numbers of results so small that an answer may work on them without quoting them."""
        operands: list[Operand] = []
        for evidence in self._steps:
            if evidence.step.columns:
                found = evidence.operands(range(min(len(evidence.grid), MOST_OPERANDS + 1)))
            else:
                found = [Operand(v, (evidence.position,)) for v in evidence.printed.values if not evidence.typed(v)]
            if len(operands) + len(found) <= MOST_OPERANDS // 2:
                operands += found
        return operands

    def _cite(self, mention: Mention, value: float, steps: Sequence[int]) -> None:
        """Both the exact value and the rounded one may be what a later figure was worked out from."""
        percent = mention.unit == "percent"
        exact = value * 100 if percent and abs(value) < mention.size / 50 else value
        sizes = (exact,) if mention.hedge else (math.copysign(mention.size, exact), exact)
        self._cited.setdefault(mention.line, []).extend(Operand(v, tuple(steps), percent) for v in dict.fromkeys(sizes))

    def _date(self, date: DateMention) -> Figure | None:
        for evidence in self._steps:
            if any(map(date.fits, evidence.printed.days)) or _in_separate_columns(date, evidence):
                return Figure(date.text, "step", [evidence.position])
        for origin, text in self._texts:
            if any(map(date.fits, read_context(text).days)):
                return Figure(date.text, origin)
        for evidence in self._steps:
            if any(map(date.fits, evidence.in_code.days)):
                return Figure(date.text, "step", [evidence.position], SET_IN_CODE)
        today = dt.date.today()
        if date.fits((today.year, today.month, today.day)):
            return Figure(date.text, "question", how="today's date")
        year, month, day = date.readings[0]
        if year is None and day is None:
            return None
        if year and (day is None or (month, day) in ((1, 1), (12, 31))):  # A month, or an end, of a known year.
            figure = self._in_question_or_code(Mention(str(year), year, 1))
            if figure:
                return replace(figure, text=date.text)
        return Figure(date.text, "unsupported")


def _sum_of(operands: Sequence[Operand]) -> list[Operand]:
    amounts = {round(operand.value, 2): operand for operand in operands if not operand.percent}.values()
    steps = tuple(sorted({step for operand in amounts for step in operand.steps}))
    return [Operand(math.fsum(operand.value for operand in amounts), steps)] if len(amounts) > 1 else []


def _in_separate_columns(date: DateMention, evidence: StepEvidence) -> bool:
    parts = {part for part in date.readings[0] if part is not None}
    return any(parts <= set(row) for row in evidence.grid)


def _last_digit(size: float) -> float:
    return float(10 ** -len(f"{size:.12f}".rstrip("0").partition(".")[2]))
