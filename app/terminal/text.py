"""Text, code and tables for Rich. Whatever they hold stays text: no markup, no control sequence."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from iquery.text import printable, shorten

_PIPE_WIDTH = 240
_LONGEST_CELL = 120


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
