"""An answer whose figures open their cells or their working. page.js opens them, with no call to the server."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import streamlit as st

from iquery.app.reports.blocks import Block, Code, Line, Paragraph, Span, TableBlock, paragraph, small_print, text_of
from iquery.app.reports.compose import Section, sections, step_title
from iquery.app.reports.html import blocks_html
from iquery.app.reports.prose import read_answer
from iquery.app.reports.provenance import described
from iquery.app.reports.results import cell_text
from iquery.records import Cell, Figure, Step, Thread
from iquery.text import shorten

_MOST_ROWS, _MOST_COLUMNS = 8, 6
_LONGEST_CELL, _LONGEST_CODE = 60, 600


@dataclass
class LinkedAnswer:
    text: str
    section: Section
    thread: Thread

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """By their anchors."""
        turn = self.section.turn
        return {f"figure-{turn.number}-{figure.start}": figure for figure in turn.figures if figure.end is not None}

    @cached_property
    def blocks(self) -> list[Block]:
        links = [(figure.start or 0, figure.end or 0, {"anchor": anchor}) for anchor, figure in self.figures.items()]
        return read_answer(self.text, self.section.turn, links)

    def show(self, blocks: Sequence[Block]) -> None:
        """Any of `blocks`, with the hidden cards of the figures that are in them."""
        html = blocks_html(blocks)
        cards = (
            f'<div class="working" id="{anchor}">{blocks_html(self._working(figure))}</div>'
            for anchor, figure in self.figures.items()
            if f'"#{anchor}"' in html
        )
        if blocks:
            st.html(f'<div class="iquery">{html}</div><div class="iquery">{"".join(cards)}</div>')

    def step_shown(self, table: TableBlock) -> int | None:
        """The step whose first rows these are, cell for cell; of several, the shortest."""
        lines = [line for row in table.rows for line in row]
        fitting = [
            (len(step.rows), -number)
            for number, step in self.section.numbered_steps
            if 0 < len(table.rows) <= len(step.rows) and len(table.header) == len(step.columns)
            if all(map(self._shows, lines, chain.from_iterable(step.rows)))
        ]
        return -min(fitting)[1] if fitting else None

    def _shows(self, line: Line, value: object) -> bool:
        """As it is stored, or as a figure that rounds it. A long decimal is stored as text."""
        figures = (self.figures[span.anchor] for span in line if span.anchor)
        cited = [figure.cells[0].value for figure in figures if figure.formula == "{0}"]
        with suppress(ValueError):
            if float(cell_text(value)) in cited:
                return True
        return text_of(line) == cell_text(value)

    def _working(self, figure: Figure) -> list[Block]:
        say = self.section.say
        is_worked = figure.how and figure.formula != "{0}"
        blocks: list[Block] = [Paragraph([Span(figure.text, bold=True), Span(f" = {figure.how}" if is_worked else "")])]
        if not figure.cells or figure.origin == "unsupported":
            return [*blocks, paragraph(figure.reason or say("sources") + say(f"origin_{figure.origin}"))]
        blocks += [small_print(described(figure))] if is_worked else []
        for number, step, cells in self._by_step(figure.cells):
            blocks += [small_print(step_title(step, number, say)), *_excerpt(step, cells)]
            blocks.append(Code(shorten(step.code.strip(), _LONGEST_CODE)))
        return blocks

    def _by_step(self, cells: Sequence[Cell]) -> Iterator[tuple[int, Step, list[Cell]]]:
        for part in sections(self.thread, self.section.say):
            own = [cell for cell in cells if (cell.turn or self.section.turn.number) == part.turn.number]
            for position, (number, step) in enumerate(part.numbered_steps if own else ()):
                if found := [cell for cell in own if cell.step == position]:
                    yield number, step, found


def _excerpt(step: Step, cells: Sequence[Cell]) -> list[Block]:
    """The rows that hold the cells, with the cells in bold. Of what was printed, the lines."""
    printed = dict.fromkeys(
        f"{' '.join(map(str, cell.label.values()))} {cell.value:,}" for cell in cells if cell.printed
    )
    marked = {(cell.row, cell.column) for cell in cells if cell.row is not None and not cell.printed}
    rows = sorted({row for row, _ in marked if row < len(step.rows)})[:_MOST_ROWS]
    needed = {name for cell in cells for name in (cell.column, *cell.label)}
    columns = sorted(sorted(enumerate(step.columns), key=lambda column: column[1] not in needed)[:_MOST_COLUMNS])
    lines = [
        [
            [Span(shorten(cell_text(step.rows[row][at]), _LONGEST_CELL), bold=(row, name) in marked)]
            for at, name in columns
        ]
        for row in rows
    ]
    table = TableBlock([[Span(name)] for _, name in columns], lines, [False] * len(columns))
    return [*([table] if rows else []), *map(paragraph, printed)]
