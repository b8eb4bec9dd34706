"""What an answer may restate though no cell holds it: the user's numbers and dates, the code's, the dictionary's."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from iquery.checks.figures.results.evidence import Evidence, number_in
from iquery.checks.figures.text.conventions import is_a_bound
from iquery.checks.figures.text.dates import DateMention, Period, day_before, period, periods_in, take_dates
from iquery.checks.figures.text.mentions import Mention, values_in
from iquery.checks.figures.text.prose import plain_digits
from iquery.checks.figures.text.units import conversions
from iquery.records import Origin, Step, Turn

SET_IN_CODE, IN_A_FINDING = "set in its code", "from a finding about it"
_LINE_NUMBERING = re.compile(r"^(?:#+ *)?\d{1,2}[.、](?!\d)", re.M)
_BAND = re.compile(r"[^\w]*(?:[^\W\d]{1,9} ?)?[\d.,]+(?:(?:\W+|\W*(?:to|至|到)\W*)[\d.,]+)?\W*(?:[^\W\d]{1,9}\W*){0,2}")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_COMMON = frozenset({"the", "and", "are", "all", "for", "has", "have", "was", "with", "that", "ther", "valu", "row"})
_CODE_OR_AGE = re.compile(r"= ?#|#(?:岁|个月|天)")  # These need no word in common, as across languages.
_TRAINING = re.compile(r"train|test|split|hold|训练|测试", re.I)


@dataclass(frozen=True)
class Restated:
    origin: Origin
    step: int | None = None
    how: str = ""


class Given:
    def __init__(
        self, question: str, reference: str, steps: Sequence[Step], results: Sequence[Evidence], earlier: Sequence[Turn]
    ) -> None:
        self.question, self.steps, self.earlier = question, steps, earlier
        self.reference = "\n".join([reference, *(step.output for step in steps if step.tool == "search_schema")])
        self._results = [evidence for evidence in results if evidence.turn is None]
        marked = (figure.text for turn in earlier for figure in turn.figures if figure.origin == "unsupported")
        # Neither the user's repeating a marked figure, nor the code's, makes it a source.
        self._marked = frozenset().union(*map(sizes_in, marked))

    @cached_property
    def asked(self) -> frozenset[float]:
        """The numbers of the thread's questions."""
        return (
            frozenset().union(*map(sizes_in, [self.question, *(turn.question for turn in self.earlier)])) - self._marked
        )

    def in_question(self, mention: Mention) -> Restated | None:
        return Restated("question") if _restates(mention, sizes_in(self.question) - self._marked) else None

    def in_steps(self, mention: Mention) -> Restated | None:
        for evidence in self._results:
            step, settings = evidence.step, evidence.literals.settings - self._marked
            if _is_a_setting(mention, settings, step.code) or _restates(mention, sizes_in(" ".join(step.columns))):
                return Restated("step", evidence.position, SET_IN_CODE)
            if _restates(mention, sizes_in("\n".join(finding.message for finding in step.warnings))):
                return Restated("step", evidence.position, IN_A_FINDING)
            if _is_in_a_label(mention, evidence):
                return Restated("step", evidence.position)
            shown = {len(step.rows), *sizes_in(step.output.partition("\n")[0])} if len(step.rows) > 1 else set()
            if mention.is_whole_number and mention.size in shown and step.tool != "python_inter":
                return Restated("step", evidence.position, "the rows shown")
        is_year = mention.is_whole_number and 1900 <= mention.size < 2100 and mention.end - mention.start == 4
        return self.date(DateMention(0, 0, (Period(int(mention.size)),))) if is_year else None

    def in_context(self, mention: Mention, *, in_a_row: bool) -> Restated | None:
        if _restates(mention, self.asked):
            return Restated("earlier")
        sizes = sizes_in(self.reference) - self._marked
        rounds = mention.digits >= 3 or mention.hedge == "about"
        if not (
            _restates(mention, sizes) or (rounds and any(mention.stands_for(size / mention.scale) for size in sizes))
        ):
            return None
        # Reference text is full of numbers, so beside a result a short one must show that it comes from there.
        is_quoted = (
            not self._results
            or is_a_bound(mention)
            or _CODE_OR_AGE.search(f"{mention.before[-2:]}#{mention.after[:2]}")
        )
        counts_rows = mention.digits >= 3 and f"{mention.size:.0f} rows" in self.reference
        if is_quoted or (
            not in_a_row and (mention.digits >= 4 or counts_rows or _shares_a_word(mention, self.reference))
        ):
            return Restated("dictionary")
        return None

    def date(self, date: DateMention) -> Restated | None:
        for evidence in self._results:
            if any(map(date.holds, _periods_of(evidence.step))) or any(map(date.holds, evidence.times.values())):
                return Restated("step", evidence.position)
        earlier = [period for turn in self.earlier for step in turn.steps for period in _periods_of(step)]
        today = dt.date.today()
        known: list[tuple[Iterable[Period], Restated]] = [
            (_periods_in(self.question), Restated("question")),
            *((_in_code(each.step.code), Restated("step", each.position, SET_IN_CODE)) for each in self._results),
            ([*earlier, *(p for turn in self.earlier for p in _periods_in(turn.question))], Restated("earlier")),
            (_periods_in(self.reference), Restated("dictionary")),
            ([period(today.year, today.month, today.day)], Restated("question", how="today's date")),
        ]
        year, _, month, day = date.readings[0]
        is_part_of_a_year = not day or (month, day) in ((1, 1), (12, 31))
        for periods, source in known:
            if any(date.holds(each) or (is_part_of_a_year and each == Period(year)) for each in periods):
                return source
        return None


@lru_cache(maxsize=64)
def sizes_in(text: str) -> frozenset[float]:
    rest = take_dates(plain_digits(_LINE_NUMBERING.sub("", text).replace("_", " ")))[1]
    return frozenset(map(abs, values_in(rest)))


@lru_cache(maxsize=64)
def _periods_in(text: str) -> frozenset[Period]:
    return frozenset(reading for date in periods_in(plain_digits(text)) for reading in date.readings)


def _periods_of(step: Step) -> frozenset[Period]:
    texts = {cell for row in step.rows for cell in row if isinstance(cell, str)} if step.status == "ok" else set()
    printed = step.output if step.status == "ok" and step.tool != "sql_inter" else ""
    return _periods_in("\n".join([*sorted(texts), " ".join(step.columns).replace("_", " "), printed]))


def _in_code(code: str) -> set[Period]:
    return {day for each in _periods_in(code) for day in (each, day_before(each))}


def _restates(mention: Mention, sizes: Iterable[float]) -> bool:
    meant = {mention.size * mention.scale, *([mention.size / 100] if mention.is_rate else [])}
    meant |= {mention.size} if mention.borrowed else set()
    return not {round(size, 9) for size in meant}.isdisjoint(sizes)


def _is_a_setting(mention: Mention, settings: frozenset[float], code: str) -> bool:
    """A threshold, limit or quantile. "Over 12" may be told as "13 or more", and 24 months as 2 years."""
    if mention.form == "percent" and _TRAINING.search(mention.before + mention.after):
        settings |= {round(1 - share, 9) for share in settings}
    if _TRAINING.search(mention.before + mention.after) and "/" in mention.before[-1:] + mention.after[:1]:
        return any(round(mention.size / 100, 9) in (share, round(1 - share, 9)) for share in settings)
    if is_a_bound(mention):
        neighbours = [mention.size - 1, mention.size + 1] if mention.is_whole_number else []
        converted = [round(mention.size / factor, 6) for factor in conversions(None, mention.unit)]
        return _restates(mention, settings) or not settings.isdisjoint([*neighbours, *converted])
    if mention.size in (0, 1):  # Flags. Told bare, they would pass for a count.
        return (
            mention.size in settings and bool(re.search(r"(?:=| (?:is|of)|为|等于) ?$", mention.before)) and "=" in code
        )
    if mention.is_rate:
        return round(mention.size / 100, 9) in settings
    return _restates(mention, settings)


def _is_in_a_label(mention: Mention, evidence: Evidence) -> bool:
    """An end of a band such as "13-24", a part of a name such as "Area 51", or an item of a list in a cell."""
    written = f"{mention.size:.12g}"
    before, after = re.search(r"[A-Z]\w*\.? $", mention.before), re.match(r" [A-Z]\w+", mention.after)
    phrases = [phrase for phrase in (before and before[0] + written, after and written + after[0]) if phrase]
    may_be_an_end = is_a_bound(mention) or mention.unit
    for cell in evidence.mixed_cells:
        if not isinstance(cell, str):
            is_in_it = any(mention.stands_for(abs(value) / mention.scale) for value in _numbers_within(cell))
        elif may_be_an_end and _BAND.fullmatch(cell) and ("%" in cell or not mention.form):
            is_in_it = _restates(mention, sizes_in(cell))
        else:
            is_in_it = any(
                phrase in cell and re.search(rf"(?<!\d){re.escape(phrase)}(?!\d)", cell) for phrase in phrases
            )
        if is_in_it:
            return True
    return False


def _numbers_within(value: object) -> list[float]:
    if isinstance(value, list | dict):
        return [
            number
            for item in (value.values() if isinstance(value, dict) else value)
            for number in _numbers_within(item)
        ]
    return [] if (number := number_in(value)) is None else [number]


def _shares_a_word(mention: Mention, text: str) -> bool:
    wording = _words(f"{mention.before} {mention.after}")
    written = re.compile(rf"(?<![\d.]){',?'.join(map(re.escape, f'{mention.size:.12g}'))}(?![.,]?\d)")
    for line in text.split("\n"):
        for found in written.finditer(line):
            if wording & _words(f"{line[:30]} {line[max(0, found.start() - 60) : found.end() + 60]}"):
                return True
    return False


def _words(text: str) -> set[str]:
    stems = {word.lower().removesuffix("s")[:4] for word in _WORD.findall(text) if word.lower() not in _COMMON}
    return (stems - _COMMON) | set(re.findall(r"(?=([\u3400-\u9fff]{2}))", text))
