"""Fixed dates in a script: pointing them out, and replacing them, or any other text."""

import calendar
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from iquery.errors import UsageError
from iquery.records import Step, Turn

_FIXED = re.compile(
    r"""(?<=['"])(?:\d{4}[-/]\d\d?(?:[-/]\d\d?)?|\d\d?/\d\d?/\d{4}|\d{4}-?Q[1-4]|(?:19|20)\d\d(?:[01]\d(?:[0-3]\d)?)?)
      (?=['" T%]|-%)
    | (?:date|datetime|timestamp)\(\s*(?P<built>\d{4},\s*\d\d?(?:,\s*\d\d?)?)
    | (?:year|年份?)[^=<>,\n]{0,40}?(?:[=<>]+|\bin\s*\(|\bbetween)\s*(?P<year>(?:19|20)\d\d)\b
    | (?P<part>\b(?:month|quarter|月份?|季度)\b[^=<>,\n]{0,40}?==?\s*'?\d\d?\b'?)""",
    re.VERBOSE | re.IGNORECASE,
)
_MONTH = re.compile(r"\d{4}[-/](0?[1-9]|1[0-2])\b")


def fixed_dates(step: Step) -> list[str]:
    """As its code spells them, so that each can be given to `--replace`."""
    found = (match for text in _texts(step.args) for match in _FIXED.finditer(text))
    return list(dict.fromkeys(match["built"] or match["year"] or match[0] for match in found))


class Replacements:
    """All are made at once, so that the end of one month may become the start of the next. None cuts into a word."""

    def __init__(self, pairs: Mapping[str, str]) -> None:
        if "" in pairs:
            raise UsageError("There is nothing to replace. Write it as OLD=NEW, such as 2024-03=2024-04.")
        self._pairs, self._used = pairs, set[str]()
        olds = "|".join(map(re.escape, sorted(pairs, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?<![A-Za-z0-9_])(?:{olds})(?![A-SU-Za-z0-9_]|T(?!\d))")

    def apply(self, script: Sequence[Turn]) -> None:
        """To the code, the wording, and the labels by which figures find their rows."""
        for turn in script:
            turn.question, turn.plan = self._replaced(turn.question), self._replaced(turn.plan)
            for step in turn.steps:
                step.args = self._replaced(step.args)
            for cell in (cell for figure in turn.figures for cell in figure.cells):
                cell.label, cell.column = self._replaced(cell.label), self._replaced(cell.column)
            self._apply_to_answer(turn)
        if unused := [old for old in self._pairs if old not in self._used]:
            dates = dict.fromkeys(date for turn in script for step in turn.steps for date in fixed_dates(step))
            advice = f" Its fixed dates are: {', '.join(dates)}." if dates else ""
            raise UsageError(f"{unused[0]!r} is nowhere in this thread's code or wording.{advice}")

    def is_new(self, date: str) -> bool:
        return any(new in date for new in self._pairs.values())

    def old_months(self, text: str) -> Iterator[str]:
        """Names in the text of a month that the replacements took out of the code."""
        months = {int(found[1]) for old in self._pairs if (found := _MONTH.match(old))}
        for month in sorted(months - {int(found[1]) for new in self._pairs.values() if (found := _MONTH.match(new))}):
            yield from re.findall(rf"\b{calendar.month_name[month]}\b|(?<!\d){month} ?月", text)[:1]

    def _replaced(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._replaced(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._replaced, value))
        if type(value) is int and self._pairs.get(str(value), "").isdecimal():  # A year, as a row's label.
            return int(self._pairs[str(value)])
        return self._pattern.sub(self._new, value) if isinstance(value, str) else value

    def _new(self, found: re.Match[str]) -> str:
        self._used.add(found[0])
        return self._pairs[found[0]]

    def _apply_to_answer(self, turn: Turn) -> None:
        """From the end, so that the offsets before each replacement stand."""
        text = turn.answer or ""
        for found in reversed(list(self._pattern.finditer(text))):
            placed = [(figure, figure.start, figure.end) for figure in turn.figures]
            spans = [(figure, start, end) for figure, start, end in placed if start is not None and end is not None]
            touched = [figure for figure, start, end in spans if start < found.end() and found.start() < end]
            if any(figure.cells for figure in touched):  # It gets its new value from the results.
                continue
            new = self._new(found)
            text, shift = text[: found.start()] + new + text[found.end() :], len(new) - len(found[0])
            for figure, start, end in spans:
                if start >= found.end():
                    figure.start, figure.end = start + shift, end + shift
            turn.figures = [figure for figure in turn.figures if figure not in touched]
        turn.answer = text


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
