"""Text, code and tables for Rich. Whatever they hold stays text: no markup, no control sequence."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from iquery.app.marks import Doubt, with_marks
from iquery.text import printable, shorten

_PIPE_WIDTH = 240
_LONGEST_CELL = 120
_MARK_OPENS, _MARK_CLOSES = "\u2063", "\u2064"
_DOUBTED = Style(color="black", bgcolor="yellow")


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not (made.is_terminal or made.is_jupyter or sys.stderr.isatty()):  # Piped to a pager, it keeps its width.
        made.width = _PIPE_WIDTH
    return made


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def code(source: str, language: str, screen: Console) -> RenderableType:
    """Wrapped, never cropped: what is approved must be seen whole."""
    if not screen.is_terminal:
        return line(source)
    from rich.syntax import Syntax

    return Syntax(printable(source), language, theme="ansi_dark", word_wrap=True, background_color="default")


def markdown(source: str, screen: Console) -> RenderableType:
    if not screen.is_terminal:
        return line(source)
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    rendered = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    # Rich's own parser would swallow "<b>", and a cell's value may be just that.
    parser = MarkdownIt(options_update={"html": False}).enable(["table", "strikethrough"]).disable("image")
    rendered.parsed = parser.parse(printable(source))
    for inline in (child for token in rendered.parsed for child in token.children or ()):
        inline.content = printable(inline.content)  # An entity may spell a control character.
    return rendered


def marked_markdown(source: str, doubts: list[Doubt], screen: Console) -> RenderableType:
    if not (doubts and screen.is_terminal):
        return markdown(with_marks(source, doubts), screen)
    return _Highlighted(markdown(with_marks(source, doubts, _MARK_OPENS, _MARK_CLOSES), screen))


@dataclass(frozen=True)
class _Highlighted:
    """Colours what lies between the two invisible characters, which pass through Markdown as they are."""

    inner: RenderableType

    def __rich_console__(self, screen: Console, options: ConsoleOptions) -> RenderResult:
        is_inside = False
        for segment in screen.render(self.inner, options):
            for part in re.split(f"([{_MARK_OPENS}{_MARK_CLOSES}])", segment.text):
                if part in (_MARK_OPENS, _MARK_CLOSES):
                    is_inside = part == _MARK_OPENS
                elif part:
                    yield Segment(part, _DOUBTED + segment.style if is_inside and part.strip() else segment.style)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    for position, name in enumerate(columns):
        numeric = rows and all(isinstance(row[position], int | float | None) for row in rows)
        grid.add_column(line(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_cell, row))
    return grid


def _cell(value: Any) -> Text:
    if value is None:
        return Text("NULL", "dim")
    return line(
        shorten(f"{value:.12g}" if isinstance(value, float) and abs(value) < 1e9 else str(value), _LONGEST_CELL)
    )
