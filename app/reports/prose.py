"""Reads an answer's Markdown into blocks. Links, images and HTML are not recognised, so they stay as written."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, repeat
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from iquery.app.marks import MARK, doubts_in, with_marks
from iquery.app.reports.blocks import Block, Callout, Code, Heading, Items, Line, Paragraph, Span, TableBlock, text_of
from iquery.records import Summary, Turn

_BLOCKS = MarkdownIt("zero", {"maxNesting": 40}).enable(["blockquote", "fence", "heading", "hr", "list", "table"])

# Not CommonMark's emphasis, which reads 2*3*4 as 234 and __init__ as init, and misses the bold in 为**26.5%**的.
_INLINE = re.compile(
    r"""\\(?P<escaped>[!-/:-@\[-`{-~])
    | (?<!`)(?P<ticks>`{1,3})(?P<code>[^`].{0,1000}?)(?<!`)(?P=ticks)(?!`)
    | (?<![A-Za-z0-9*])\*\*(?=\S)(?P<bold>.{1,1000}?)(?<=[^\s\\])\*\*(?![A-Za-z0-9*])
    | (?<![\w*(])\*(?=\w)(?P<italic>[^*\n]{1,1000}?)(?<=[^\s\\])\*(?![\w*])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[-+−]?[$€£¥]?\d[\d,]*(\.\d+)?\s?[%万亿]?")
_NO_VALUE = {"", "-", "–", "—", "NULL"}


Styled = tuple[int, int, Mapping[str, Any]]  # A range of the Markdown, and the fields of `Span` that it gets.


def read_prose(markdown: str, styled: Iterable[Styled] = ()) -> list[Block]:
    return _ProseReader(markdown, styled).blocks(SyntaxTreeNode(_BLOCKS.parse(markdown)))


def read_answer(markdown: str, record: Turn | Summary, styled: Iterable[Styled] = ()) -> list[Block]:
    """With a mark on each figure and claim that the check did not accept."""
    doubts = doubts_in(markdown, record)

    def moved(offset: int) -> int:
        return offset + len(MARK) * sum(doubt.end <= offset for doubt in doubts)

    marked = [(moved(doubt.start), moved(doubt.end), {"doubt": doubt.reason}) for doubt in doubts]
    others = [(moved(start), moved(end - 1) + 1, style) for start, end, style in styled]
    return read_prose(with_marks(markdown, doubts), [*others, *marked])


class _ProseReader:
    def __init__(self, markdown: str, styled: Iterable[Styled]) -> None:
        self._markdown, self._read_to = markdown, 0
        self._line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", markdown))]
        self._styles: dict[int, dict[str, Any]] = {}
        for start, end, style in styled:
            for offset in range(start, end):
                self._styles.setdefault(offset, {}).update(style)

    def blocks(self, parent: SyntaxTreeNode) -> list[Block]:
        return [self._block(node) for node in parent.children if node.type != "hr"]

    def _block(self, node: SyntaxTreeNode) -> Block:
        match node.type:
            case "heading":
                return Heading(4, self._line(node))  # Below the report's own, whatever level the model chose.
            case "fence":
                return Code(node.content.rstrip("\n"), node.info.strip())
            case "blockquote":
                return Callout("note", "", self.blocks(node))
            case "bullet_list":
                return Items([self.blocks(item) for item in node.children])
            case "ordered_list":
                return Items([self.blocks(item) for item in node.children], int(node.attrs.get("start", 1)))
            case "table":
                header, *rows = [list(map(self._line, row.children)) for part in node.children for row in part.children]
                numeric = [_is_numeric([row[index] for row in rows]) for index in range(len(header))]
                return TableBlock(header, rows, numeric)
        return Paragraph(self._line(node))

    def _line(self, node: SyntaxTreeNode) -> Line:
        text, styles = node.children[0].content, self._styles_of(node.children[0])
        characters = _characters(text, range(len(text)), Span(""))
        return [
            replace(span, text="".join(text[at] for at, _ in run), **style)
            for (span, style), run in groupby(characters, key=lambda each: (each[1], styles[each[0]]))
        ]

    def _styles_of(self, inline: SyntaxTreeNode) -> list[dict[str, Any]]:
        """One for each character. The parser gives lines and no offsets, so each line is found in the Markdown."""
        first, last = inline.map or (0, 0)
        self._read_to = max(self._read_to, self._line_starts[first])
        limit = self._line_starts[last] if last < len(self._line_starts) else None
        styles: list[dict[str, Any]] = []
        for line in inline.content.split("\n"):
            if (start := self._markdown.find(line, self._read_to, limit)) < 0:
                styles += [{}] * (len(line) + 1)
            else:
                self._read_to = start + len(line)
                styles += [self._styles.get(offset, {}) for offset in range(start, self._read_to + 1)]
        return styles


def _is_numeric(column: list[Line]) -> bool:
    filled = {text_of(cell).removesuffix(MARK) for cell in column} - _NO_VALUE
    return bool(filled) and all(_NUMBER.fullmatch(text) for text in filled)


def _characters(text: str, part: range, style: Span) -> Iterator[tuple[int, Span]]:
    """The position and style of each character that is shown."""
    position = part.start
    for found in _INLINE.finditer(text[part.start : part.stop]):
        yield from ((at, style) for at in range(position, part.start + found.start()))
        position = part.start + found.end()
        kind = next(name for name in ("escaped", "code", "bold", "italic") if found[name])
        inner = part[found.start(kind) : found.end(kind)]
        if kind in ("bold", "italic"):
            emphasised = replace(style, bold=True) if kind == "bold" else replace(style, italic=True)
            yield from _characters(text, inner, emphasised)
        else:
            yield from zip(inner, repeat(replace(style, code=kind == "code")))
    yield from ((at, style) for at in range(position, part.stop))
