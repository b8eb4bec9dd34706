"""Phrases in the user's language, and the data's own text made safe to stand in Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from iquery.models.builtin.language import has_han, language_file
from iquery.records import Step
from iquery.text import Language, one_line, printable, shorten

MOST_ROWS = 20
_MOST_COLUMNS = 25
_CELL_CHARS = 120
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")


@dataclass(frozen=True)
class Voice:
    language: Language

    def __call__(self, key: str, /, **parts: object) -> str:
        """The phrase `section.name`, with its parts filled in."""
        section, _, name = key.partition(".")
        return spaced(language_file(self.language, "phrases")[section][name].format(**parts))

    def join(self, items: Iterable[str], by: str = "comma") -> str:
        return self(f"text.{by}").join(filter(None, items))

    def table(
        self, columns: Sequence[str], rows: Sequence[Sequence[str]], *, more: bool = False, most: int = MOST_ROWS
    ) -> str:
        """`rows` hold cells that are already escaped."""
        lines = [[escaped(column) for column in columns], ["---"] * len(columns), *rows[:most]]
        cut = " … |" if len(columns) > _MOST_COLUMNS else ""
        text = "\n".join(
            f"| {' | '.join(line[:_MOST_COLUMNS])} |{cut.replace('…', '---') if number == 1 else cut}"
            for number, line in enumerate(lines)
        )
        return paragraphs(text, self("answer.more") if more or len(rows) > most else "")


def spaced(text: str) -> str:
    """Code reads better with a space between it and Chinese."""
    parts = re.split(r"(?<![`\\])(`[^`\n]+`)(?!`)", text)
    for at in range(1, len(parts), 2):
        parts[at] = f"{' ' * has_han(parts[at - 1][-1:])}{parts[at]}{' ' * has_han(parts[at + 1][:1])}"
    return "".join(parts)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def escaped(value: Any, limit: int = _CELL_CHARS) -> str:
    text = "" if value is None else printable(one_line(str(value)))
    if len(text) > limit:  # A number that was cut in two would be a figure that no step gave.
        text = shorten(text, limit)[:-1].rstrip("0123456789.,-:/") + "…"
    return _MARKUP.sub(r"\\\g<0>", text)


def code(value: Any) -> str:
    text = shorten(printable(one_line(str(value))), _CELL_CHARS) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"`{text}`" if len(fence) == 1 else f"{fence} {text} {fence}"


def figure(value: Any, *, percent: bool = False) -> str:
    """A computed number, rounded for reading. Results give a decimal that no float holds as text."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+\.\d+", value):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return escaped(value)
    if percent:
        return f"{value:.2g}%" if 0 < abs(value) < 0.005 else f"{value:.2f}%"
    if isinstance(value, int) or value.is_integer():
        return f"{int(value):,}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"


def cited(step: Step, row: int, column: int, text: str | None = None) -> str:
    """A cell's figure with its address as the working, so that the check need not look for it."""
    text = figure(step.rows[row][column]) if text is None else text
    is_a_figure = re.fullmatch(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?", text)
    return f"{text}[=@{step.id}:{row}:{column % len(step.columns)}]" if is_a_figure else text
