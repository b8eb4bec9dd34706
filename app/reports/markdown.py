"""Writes blocks as Markdown in which no text can turn into markup."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from iquery.app.reports.blocks import (
    Block,
    Callout,
    Code,
    Document,
    Heading,
    Items,
    Line,
    Paragraph,
    Picture,
    Span,
    TableBlock,
    text_of,
)
from iquery.app.reports.links import without_links_in_answers
from iquery.paths import replacing
from iquery.text import printable

_ACTIVE = re.compile(
    r"""[\\`*\[\]|~$<{#] | &(?=\#?\w+;)
    | (?<![^\W_])_ | _(?![^\W_])          # An underscore inside a word is inert.
    | :(?=//|[\w+-]+:) | (?<=www)\.       # Bare addresses and :emoji:.
    | ^[-+=>] | ^:(?=-) | (?<=\d)[.)](?=\s|$)""",
    re.VERBOSE | re.MULTILINE,
)
_ENTITIES = {"<": "&lt;", "&": "&amp;"}  # Not every dialect takes a backslash before these.

# Jupyter looks for maths after the Markdown is rendered, but never across an element.
_NOTEBOOK_ENTITIES = {**_ENTITIES, "$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"}


@dataclass(frozen=True)
class MarkdownWriter:
    store_picture: Callable[[bytes], str] | None = None  # Returns its address. Without it, pictures are left out.
    for_notebook: bool = False

    def blocks(self, blocks: Sequence[Block]) -> str:
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def _block(self, block: Block) -> str:
        match block:
            case Heading(level, line, anchor):
                words = re.sub(r"^(\d+)\\\.", r"\1.", self._line(line, " "))  # No list starts here.
                return f"{'#' * level} {words}{self._target(anchor)}"
            case Paragraph(line):
                return self._line(line, "  \n")
            case Items(items, start):
                markers = ["- " if start is None else f"{start + index}. " for index in range(len(items))]
                return "\n".join(self._item(marker, item) for marker, item in zip(markers, items, strict=True))
            case TableBlock(header, rows, numeric):
                head, *body = [[self._cell(cell) for cell in row] for row in (header, *rows)]
                rule = ["---:" if is_number else "---" for is_number in numeric]
                return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
            case Picture(png, description):
                return f"![{self._text(description)}]({self.store_picture(png)})" if self.store_picture else ""
            case Code(text, language):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                return f"{fence}{language if language.isalnum() else ''}\n{printable(text)}\n{fence}"
            case Callout(_, title, blocks):
                content = self.blocks([Paragraph([Span(title, bold=True)]), *blocks])
                return "\n".join(f"> {line}" if line else ">" for line in content.split("\n"))

    def _item(self, marker: str, blocks: Sequence[Block]) -> str:
        return marker + self.blocks(blocks).replace("\n", "\n" + " " * len(marker))

    def _cell(self, line: Line) -> str:
        return self._line(line, " ")

    def _line(self, line: Line, line_break: str) -> str:
        runs = groupby(line, key=lambda span: replace(span, text="", hint=""))  # Or bold would end and begin again.
        parts = "".join(self._span(replace(style, text=text_of(list(run)))) for style, run in runs).split("\n")
        return line_break.join(part.strip() for part in parts if part.strip())

    def _span(self, span: Span) -> str:
        text = self._styled(span)
        if span.anchor and not self.for_notebook:
            text = f'<a href="#{span.anchor}">{text}</a>'  # After a "!", Markdown's own link would be a picture.
        return self._target(span.target) + text

    def _target(self, name: str) -> str:
        return f'<a id="{name}"></a>' if name and not self.for_notebook else ""

    def _styled(self, span: Span) -> str:
        if span.code and not re.search(r"[`|\n<]", span.text):
            return f"`{printable(span.text)}`"
        marks = "*" * (2 * span.bold + span.italic)
        return re.sub(r"\S(.*\S)?", lambda words: f"{marks}{words[0]}{marks}", self._text(span.text))

    def _text(self, text: str) -> str:
        entities = _NOTEBOOK_ENTITIES if self.for_notebook else _ENTITIES
        unindented = re.sub(r"\n\s+", "\n", printable(text))
        indent = unindented[: len(unindented) - len(unindented.lstrip())]

        def disarm(found: re.Match[str]) -> str:
            ends_sentence = found[0] in ".)" and not _may_start_markup(found)
            return found[0] if ends_sentence else entities.get(found[0], "\\" + found[0])

        return indent + _ACTIVE.sub(disarm, unindented.lstrip())


def _may_start_markup(stop: re.Match[str]) -> bool:
    before = stop.string[stop.string.rfind("\n", 0, stop.start()) + 1 : stop.start()]
    return before.isdigit() or before.endswith("www")


def document_markdown(document: Document, path: Path) -> str:
    """Charts go in a folder beside `path`. They are named by their content, so no earlier report's chart changes."""
    folder = path.with_name(f"{path.stem}_files")

    def store(png: bytes) -> str:
        name = f"chart-{hashlib.sha256(png).hexdigest()[:12]}.png"
        with replacing(folder / name) as draft:
            draft.write_bytes(png)
        return quote(f"{folder.name}/{name}")

    top: list[Block] = [Heading(1, [Span(document.title)]), Paragraph([Span(document.byline)])]
    return MarkdownWriter(store).blocks([*top, *without_links_in_answers(document.blocks)]) + "\n"
