"""Finds where each number in an answer came from."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from iquery.checks.figures import conventions
from iquery.checks.figures.dates import DateMention, take_dates
from iquery.checks.figures.earlier import EarlierResults
from iquery.checks.figures.evidence import Numbers, Operand, StepEvidence, read_context
from iquery.checks.figures.mentions import Mention, mentions_in
from iquery.checks.figures.placing import Placing
from iquery.checks.figures.prose import claims_in, list_lengths, passages
from iquery.checks.figures.reference import is_quoted_from
from iquery.checks.figures.working import Working
from iquery.records import Figure, Step

SET_IN_CODE, IN_A_FINDING = "set in its code", "from a finding about it"
_Text = tuple[Literal["question", "dictionary", "earlier"], str]
_EVERYDAY_CONSTANTS = frozenset({*range(13), 24, 60, 100, 365, 1000, 3600, 10_000, 1_000_000})


def trace_figures(
    answer: str, steps: Sequence[Step], *, question: str, dictionary: str = "", earlier: Sequence[str] = ()
) -> list[Figure]:
    """One figure for each different number or date in the answer.

    `dictionary` is all the reference text that the model saw, and `earlier` the results and answers of earlier turns.
    """
    texts: list[_Text] = [("question", question)]
    texts += [("earlier", text) for text in earlier]
    return _Tracer(answer, steps, [*texts, ("dictionary", dictionary)]).trace()


def steps_quoted(figures: Sequence[Figure]) -> set[int]:
    """The steps whose results the figures come from."""
    return {step for figure in figures if figure.how not in (SET_IN_CODE, IN_A_FINDING) for step in figure.steps}


class _Tracer:
    def __init__(self, answer: str, steps: Sequence[Step], texts: Sequence[_Text]) -> None:
        self._claims, self._texts = claims_in(answer), texts
        self._lines = self._claims.split("\n")
        self._on_line: dict[int, list[Mention]] = {}
        self._steps: list[StepEvidence] = []  # The latest first: a figure belongs to the step that corrected another.
        for position, step in enumerate(steps):
            evidence = StepEvidence(position, step)
            if step.status == "ok" and not self._works_on_invented_numbers(evidence):
                self._steps.insert(0, evidence)
        self._placings = [Placing(evidence) for evidence in self._steps]
        earlier = EarlierResults([text for origin, text in texts if origin == "earlier"])
        self._working = Working(self._steps, self._placings, self._lines, earlier)

    def trace(self) -> list[Figure]:
        dates: list[DateMention] = []
        for line, passage, header in passages(self._claims):
            found, rest = take_dates(passage)
            dates += found
            self._on_line.setdefault(line, []).extend(mentions_in(rest, header, line))
        mentions = [each for found in self._on_line.values() for each in found if not self._claims_nothing(each)]
        figures = [self._in_results(mention) for mention in mentions]
        # Arithmetic runs twice, since a share may rest on a figure of an earlier turn or on a total further on.
        for find in (self._in_question_or_code, self._by_arithmetic, self._in_context, self._by_arithmetic):
            figures = [figure or find(mention) for figure, mention in zip(figures, mentions, strict=True)]
        traced = [figure or Figure(m.text, "unsupported") for figure, m in zip(figures, mentions, strict=True)]
        traced += filter(None, map(self._date, dates))
        return list({(figure.text, figure.origin, *figure.steps): figure for figure in traced}.values())

    def _works_on_invented_numbers(self, evidence: StepEvidence) -> bool:
        """Code that reads no data is a calculator, and its output is as good as its input."""
        if not evidence.may_be_a_calculator or evidence.literals.reads_data:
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
        line, beside = self._lines[mention.line], self._on_line[mention.line]
        for evidence, placing in zip(self._steps, self._placings, strict=True):
            if placing.is_part_of_a_label(mention, line):
                return Figure(mention.text, "step", [evidence.position])
            for reading in mention.readings():
                for value in evidence.shown_as(reading):
                    if not placing.is_misplaced(value, mention, line, beside):
                        if operand := evidence.operand(value):
                            self._working.cite(reading, operand)
                        return Figure(mention.text, "step", [evidence.position])
                is_placed = placing.is_entry_for_a_row(line) or placing.claims_a_cell(mention)
                if evidence.has_this_many_rows(reading) and not is_placed:
                    self._working.cite(reading, Operand(evidence.row_counts.values[0], (evidence.position,)))
                    return Figure(mention.text, "step", [evidence.position], "its number of rows")
            if (mention.size == 0 and evidence.step.rows == [[None]]) or evidence.printed.has_year(mention):
                return Figure(mention.text, "step", [evidence.position])
        return None

    def _claims_a_cell(self, mention: Mention) -> bool:
        is_plain = not (mention.unit or conventions.is_a_bound(mention))
        return is_plain and mention.is_short and any(placing.claims_a_cell(mention) for placing in self._placings)

    def _in_question_or_code(self, mention: Mention) -> Figure | None:
        if self._claims_a_cell(mention):
            return None
        if figure := self._in_text(mention, self._texts[0]):
            return figure
        for evidence in self._steps:
            restated = any(
                (_restates(reading, evidence.settings) and _reads_as_a_setting(reading, evidence.step.code))
                or (_restates(reading, evidence.labels) and reading.size not in evidence.literals.typed)
                for reading in mention.readings()
            )
            restated = restated or conventions.is_part_of_a_split(mention, evidence.settings.between(0.01, 0.99))
            if restated or _rewords_a_bound(mention, evidence.settings) or evidence.in_code.has_year(mention):
                return Figure(mention.text, "step", [evidence.position], SET_IN_CODE)
            if _restates(mention, evidence.in_findings):
                self._working.cite(mention, Operand(mention.value))
                return Figure(mention.text, "step", [evidence.position], IN_A_FINDING)
            if mention.size in evidence.rows_shown and not mention.unit:
                return Figure(mention.text, "step", [evidence.position], "the rows shown")
        return None

    def _by_arithmetic(self, mention: Mention) -> Figure | None:
        line = self._lines[mention.line]
        if mention.header and self._claims_a_cell(mention) and any(p.is_entry_for_a_row(line) for p in self._placings):
            return None
        found = next(filter(None, map(self._working.explain, mention.readings())), None)
        return Figure(mention.text, "arithmetic", found.steps, found.how) if found else None

    def _in_context(self, mention: Mention) -> Figure | None:
        for text in self._texts[1:]:
            if figure := self._in_text(mention, text):
                return figure
        is_entry = self._lines[mention.line].lstrip().startswith(("-", "*", "|"))
        if mention.text.isdigit() and not is_entry and mention.size in list_lengths(self._claims):
            return Figure(mention.text, "arithmetic", how="the number of items listed")
        if mention.text == str(dt.date.today().year):
            return Figure(mention.text, "question", how="this year")
        return None

    def _in_text(self, mention: Mention, source: _Text) -> Figure | None:
        origin, text = source
        numbers = read_context(text)
        for reading in mention.readings():
            may_round = origin == "earlier" or reading.digits >= 3 or reading.hedge == "about"
            if not ((numbers.written_as(reading) and may_round) or _restates(reading, numbers)):
                continue
            if origin != "dictionary" or self._is_quoted(reading, text):
                self._working.cite(reading, Operand(reading.value))
                return Figure(mention.text, origin)
        return Figure(mention.text, origin) if numbers.has_year(mention) else None

    def _is_quoted(self, mention: Mention, dictionary: str) -> bool:
        """Reference text is full of numbers, so beside a result a round one must show that it comes from there."""
        line = self._lines[mention.line]
        in_a_row = self._claims_a_cell(mention) or any(placing.is_entry_for_a_row(line) for placing in self._placings)
        if not any(evidence.step.columns for evidence in self._steps) or (mention.digits >= 3 and not in_a_row):
            return True
        return is_quoted_from(dictionary, mention, in_a_row=in_a_row)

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
        is_month_or_end = day is None or (month, day) in ((1, 1), (12, 31))
        if year and is_month_or_end and (of_a_known_year := self._in_question_or_code(Mention(str(year), year, 1))):
            return replace(of_a_known_year, text=date.text)
        return Figure(date.text, "unsupported")


def _restates(mention: Mention, numbers: Numbers) -> bool:
    """With no rounding."""
    return bool(numbers.written_as(replace(mention, step=mention.step * 1e-6, hedge="")))


def _reads_as_a_setting(mention: Mention, code: str) -> bool:
    """Most code holds a 0 or a 1, so those must come as a bound, or near a name from the code."""
    if mention.size > 1 or mention.step != 1 or conventions.is_a_bound(mention) or "=" in mention.before[-3:]:
        return True
    nearby = re.findall(r"[a-z_]{3,}", mention.before.lower())[-3:] + re.findall(r"^ ([a-z]{4})", mention.after)
    return any(word in code.lower() for word in nearby if word not in ("the", "and", "then", "count"))


def _rewords_a_bound(mention: Mention, settings: Numbers) -> bool:
    """`> 12` may be told as "13 or more", and `> 24` months as "over 2 years"."""
    sizes = [mention.size * divisor for divisor in conventions.divisors(mention)]
    if mention.step == 1 and not mention.unit and conventions.is_a_bound(mention):
        sizes += [mention.size - 1, mention.size + 1]
    return any(settings.between(size, size) for size in sizes)


def _in_separate_columns(date: DateMention, evidence: StepEvidence) -> bool:
    parts = {part for part in date.readings[0] if part is not None}
    return any(parts <= set(row) for row in evidence.grid)


def _last_digit(size: float) -> float:
    return float(10 ** -len(f"{size:.12f}".rstrip("0").partition(".")[2]))
