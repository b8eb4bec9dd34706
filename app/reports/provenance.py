"""Leads from each figure to the cell or the working behind it, and lists them in small print."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from iquery.app.reports.blocks import Block, Paragraph, Span
from iquery.app.reports.labels import Labels
from iquery.app.reports.prose import Styled
from iquery.records import Cell, Figure
from iquery.text import one_line, shorten

_MOST_LISTED = 6

Origin = tuple[int, ...] | str  # The numbers of steps; or else what `Figure.origin` says.


def step_anchor(number: int) -> str:
    return f"step-{number}"


def cell_anchor(number: int, row: int, column: str) -> str:
    """Word allows a bookmark's name 40 plain characters."""
    return f"cell-{number}-{row}-{zlib.crc32(column.encode(errors='replace')):x}"


def described(figure: Figure) -> str:
    """What it is in words, such as "USA total / sum(total)"."""
    return figure.formula.format(*map(_cell_name, figure.cells)) if figure.cells else ""


def _cell_name(cell: Cell) -> str:
    if cell.of != "cell":
        return f"{cell.of}({' '.join(filter(None, [cell.column, cell.test]))})"
    words = [*map(str, cell.label.values()), *([] if cell.printed else [cell.column])]
    return shorten(one_line(" ".join(words)), 80) or f"{cell.value:g}"


@dataclass(frozen=True)
class Provenance:
    """Of one answer or summary."""

    figures: Sequence[Figure]
    name: str  # Tells its anchors from those of the report's other answers.
    numbers: Sequence[int]  # Of the step at each position.
    say: Labels
    first_steps: Mapping[int, int] = field(default_factory=dict)  # Of earlier turns, by their numbers.

    def links(self) -> Iterator[Styled]:
        """To the cell where the report shows it; otherwise to the figure's place in the small print."""
        origins = list(self._groups())
        for figure in self.figures:
            if figure.start is None or figure.end is None or figure.origin == "unsupported":
                continue
            origin, entry = self._origin(figure), self._entry(figure)
            anchors = [self._cell_anchor(figure), self._target(entry), self._target(origins.index(origin))]
            hint = "".join(span.text for span in self._named(origin)) + self.say("colon") + entry
            yield figure.start, figure.end, {"anchor": " ".join(anchors), "hint": hint}

    def small_print(self) -> list[Block]:
        groups, say = self._groups(), self.say
        of_steps = [origin for origin in groups if isinstance(origin, tuple)]
        longest = max(of_steps, key=lambda origin: len(groups[origin]), default=None)
        line = [Span(say("sources"))]
        for index, (origin, entries) in enumerate(groups.items()):
            spans = [Span(entry, anchor=cell, target=self._target(entry)) for entry, cell in entries.items()]
            # One long list can go unsaid with no loss, as whatever is not named elsewhere belongs to it.
            if origin == longest and len(spans) > _MOST_LISTED:
                spans = [span for span in spans if " = " in span.text]
                spans.append(Span(say("other_figures" if spans or len(groups) > 1 else "all_figures")))
            line += [Span(say("semicolon"))] if index else []
            line += [*self._named(origin), Span(say("colon"), target=self._target(index))]
            line += [part for span in spans for part in (Span(say("beside")), span)][1:]
        return [Paragraph(line, quiet=True)] if groups else []

    def _groups(self) -> dict[Origin, dict[str, str]]:
        """Each entry with the anchor of its cell, if it has one."""
        groups: dict[Origin, dict[str, str]] = {}
        for figure in self.figures:
            groups.setdefault(self._origin(figure), {})[self._entry(figure)] = self._cell_anchor(figure)
        return groups

    def _origin(self, figure: Figure) -> Origin:
        if figure.origin == "unsupported":
            return figure.origin
        numbers = {*(self.numbers[position] for position in figure.steps), *map(self._step_of, figure.cells)}
        return tuple(sorted(numbers - {0})) or figure.origin

    def _step_of(self, cell: Cell) -> int:
        """0 where its turn is not at hand."""
        if cell.turn is None:
            return self.numbers[cell.step]
        return self.first_steps[cell.turn] + cell.step if cell.turn in self.first_steps else 0

    def _entry(self, figure: Figure) -> str:
        if figure.origin == "unsupported":
            return figure.text
        is_worked = figure.how and (figure.origin == "arithmetic" or len(figure.cells) > 1)
        text = f"{figure.text} = {figure.how}" if is_worked else figure.text
        return f"{text} ({words})" if (words := described(figure)) and words != figure.how else text

    def _cell_anchor(self, figure: Figure) -> str:
        if figure.formula != "{0}" or figure.origin == "unsupported":
            return ""
        cell = figure.cells[0]
        return "" if cell.row is None or cell.printed else cell_anchor(self._step_of(cell), cell.row, cell.column)

    def _target(self, key: str | int) -> str:
        return f"{self.name}-{zlib.crc32(repr(key).encode()):x}"

    def _named(self, origin: Origin) -> list[Span]:
        if isinstance(origin, str):
            return [Span(self.say(f"origin_{origin}"), bold=origin == "unsupported")]
        steps = (Span(self.say("step", number), anchor=step_anchor(number)) for number in origin)
        return [part for step in steps for part in (Span(self.say("comma")), step)][1:]
