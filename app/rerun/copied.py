"""Numbers that a model typed into its code from an earlier result. Run again, such code would give the old figures."""

import re
from collections.abc import Sequence

from iquery.records import Step

_NUMBER = re.compile(r"(?<![\w.:/-])\d+(?:\.\d+)?(?![\w.:]|-\d)|(?<=\d/)\d{3,}(?![\w.])")
_COMMONPLACE = {*range(13), 24, 30, 31, 60, 100, 365, 1000, *range(1900, 2101)}


def copied_numbers(step: Step, before: Sequence[Step]) -> list[str]:
    """Those in the step's code that the steps `before` it gave."""
    typed = [text for text in dict.fromkeys(_NUMBER.findall(step.code)) if float(text) not in _COMMONPLACE]
    if not typed:
        return []
    given, in_code = _values(before), {text for each in before for text in _NUMBER.findall(each.code)}
    copied = [text for text in typed if text not in in_code and _is_among(text, given)]
    # One short number, such as a threshold of 50, may equal a cell by chance.
    return copied if len(copied) > 1 or any(len(text.replace(".", "").strip("0")) > 2 for text in copied) else []


def outdated_numbers(step: Step, then: Sequence[Step], now: Sequence[Step]) -> list[str]:
    """Those that it copied from the steps as they were `then`, and that they do not give `now`."""
    return [text for text in copied_numbers(step, then) if not _is_among(text, _values(now))]


def gives_any(step: Step, numbers: Sequence[str]) -> bool:
    return any(_is_among(text, _values([step])) for text in numbers)


def _values(steps: Sequence[Step]) -> set[float]:
    """Those that the model was shown."""
    return {float(text) for step in steps for text in _NUMBER.findall(step.output)}


def _is_among(text: str, values: set[float]) -> bool:
    decimals = len(text.partition(".")[2])
    rounded = (round(value * scale, decimals) for value in values for scale in (1, 100))
    return float(text) in values or (decimals > 0 and float(text) in rounded)
