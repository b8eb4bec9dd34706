"""Markdown as plain sentences, each character of which knows its place in the original."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

_HALF_WIDTH = str.maketrans("０１２３４５６７８９％．＋－−（）：\u2011\u00a0\u2009\u202f’", "0123456789%.+--():-   '")
_GROUP_MARK = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")  # As typesetters write it.
_MARKUP = re.compile(
    r"\*\*|__(?=\d)|(?<=\d)__|(?<![\d*\s\\])\*(?![\d*])|(?<=\d)\*(?![\d*])|(?<![\d*\\])\*(?=\w)|`"
    r"|\\(?=[-.$%_*#+(){}\[\]<>&~:])|(?<=\d)\{(?=,\})|(?<=\d\{,)\}"
)
_CODE_BLOCK = re.compile(r"^[ \t>]*(`{3,}|~{3,})[^\n`]*\n.*?(?:^[ \t>]*\1|\Z)|```.+?```", re.S | re.M)
_INLINE_CODE = re.compile(r"(?<![`\\])(`+)(?!`)(?![-+$€£¥]?\d[\d,.]*%?`)[^\n]+?(?<!`)\1(?!`)")
_LIST_MARK = re.compile(r"[ \t>]*(?:(?:[-*+•] +)?(?:\d{1,3}[.)](?=[ \t]|[^\W\d])|\d{1,3}、|\(\d{1,2}\))|[-*+•] )[ \t]*")
_NOT_A_FIGURE = re.compile(
    r"""
    ^\#{1,6}[ ]*\d{1,2}(?:\.\d{1,2})*[.、)](?!\d) | ^\#{2,6}[ ]*\d\.\d(?=[ ])          # a heading's number
    | (?<=[:;；])[ ]?\(?\d\) | \[\^?\d{1,2}\]
    | \b(?:steps?|figure|fig\.|table|chart|query|option|section|phase)[ ]\#?\d{1,2}(?![\d%]|[.,]\d)
    | 第[ ]?\d{1,3}[ ]?[步名位章节次季周行列]? | (?:步骤|图|方案)[ ]?\d{1,2}(?![\d%]|[.,]\d)
    | \]\([^)\s]*\) | https?://[!-~]+ | (?<![\w/])(?:[a-z]:\\|~?/)[a-z_.][!-~]*[/\\][!-~]+
    | &\#\d+; | (?<![\d.])\d{1,2}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?(?!\d)   # a clock time
    """,
    re.X | re.M | re.I,
)
_TABLE_RULE = re.compile(r"(?=.*\|)[ |:]*-[ |:-]*")
_BAR = re.compile(r"(?<!\\)\|")
_RANK_HEADING = re.compile(r"(?:#|no\.?|rank(?:ing)?|position|row|序号|排名|名次)?", re.I)
_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\b[A-Z])(?<!\bNo)(?<!approx)(?<!e\.g)(?<!i\.e)[.!?] +(?![a-z(])|[。！？]")

_LONGEST_SENTENCE = 800

Extent = tuple[int, int]


@dataclass(frozen=True)
class Passage:
    """A sentence, or a row of a table."""

    start: int
    end: int
    line: int
    block: int  # The paragraph, list or table.
    kind: Literal["prose", "item", "row", "headings"] = "prose"
    opens_line: bool = True
    cells: tuple[Extent, ...] = ()
    headings: tuple[str, ...] = ()

    @property
    def is_entry(self) -> bool:
        return self.kind == "row" or (self.kind == "item" and self.opens_line)

    def cell_at(self, position: int) -> int | None:
        return next((at for at, (start, end) in enumerate(self.cells) if start <= position < end), None)

    def heading_at(self, position: int) -> str:
        at = self.cell_at(position)
        return self.headings[at] if at is not None and at < len(self.headings) else ""


class Prose:
    """`text` has no markup and no code blocks. `claims` also has blanks for inline code, links and numbering."""

    def __init__(self, markdown: str) -> None:
        self.markdown = markdown
        whole = _CODE_BLOCK.sub(_blanks, plain_digits(markdown))
        dropped = {at for found in _MARKUP.finditer(whole) for at in range(*found.span())}
        self._offsets = [at for at in range(len(whole)) if at not in dropped]
        no_code = _INLINE_CODE.sub(_blanks, whole)
        self.text, claims = ("".join(text[at] for at in self._offsets) for text in (whole, no_code))
        self.passages = list(self._passages()) or [Passage(0, 0, 0, 0)]
        self._starts = [passage.start for passage in self.passages]
        kept = [" "] * len(claims)
        for passage in self.passages:
            start = passage.cells[0][1] if self._is_ranked(passage) else passage.start
            kept[start : passage.end] = claims[start : passage.end]
        self.claims = _NOT_A_FIGURE.sub(
            _blanks, "".join("\n" if c == "\n" else k for c, k in zip(claims, kept, strict=True))
        )

    def passage_at(self, position: int) -> Passage:
        return self.passages[max(0, bisect_right(self._starts, position) - 1)]

    def in_markdown(self, start: int, end: int) -> Extent:
        return self._offsets[start], self._offsets[end - 1] + 1

    def in_text(self, position: int) -> int:
        return bisect_right(self._offsets, position - 1)

    def _is_ranked(self, row: Passage) -> bool:
        if not (row.kind == "row" and row.cells and row.headings and _RANK_HEADING.fullmatch(row.headings[0])):
            return False
        first = self.text[slice(*row.cells[0])].strip()
        return first.isdecimal() and len(first) < 4

    def _passages(self) -> Iterator[Passage]:
        lines = self.text.split("\n")
        headings: tuple[str, ...] = ()
        start = block = 0
        was = ""
        for number, line in enumerate(lines):
            end = start + len(line)
            heads_a_table = "|" in line and number + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[number + 1].strip())
            mark = _LIST_MARK.match(line)
            now = "table" if heads_a_table or (was == "table" and "|" in line) else "list" if mark else line.strip()[:1]
            block += now != was or now not in ("table", "list")
            if heads_a_table:
                cells = _cells(line, start)
                headings = tuple(self.text[slice(*cell)].strip() for cell in cells)
                yield Passage(start, end, number, block, "headings", cells=cells)
            elif now == "table" and not _TABLE_RULE.fullmatch(line.strip()):
                yield Passage(start, end, number, block, "row", cells=_cells(line, start), headings=headings)
            elif now and now != "table":
                first = start + (mark.end() if mark else 0)
                yield from self._sentences(Passage(first, end, number, block, "item" if mark else "prose"))
            start, was = end + 1, now

    def _sentences(self, line: Passage) -> Iterator[Passage]:
        start = line.start
        for end in [*(found.end() for found in _SENTENCE_END.finditer(self.text, line.start, line.end)), line.end]:
            while (space := self.text.find(" ", start + _LONGEST_SENTENCE, end)) > 0:
                yield replace(line, start=start, end=space, opens_line=start == line.start)
                start = space
            if end > start:
                yield replace(line, start=start, end=end, opens_line=start == line.start)
            start = end


def plain_digits(text: str) -> str:
    """Of the same length."""
    return _GROUP_MARK.sub(",", text).translate(_HALF_WIDTH)


def _blanks(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _cells(line: str, offset: int) -> tuple[Extent, ...]:
    bars = [-1, *(bar.start() for bar in _BAR.finditer(line)), len(line)]
    cells = [(left + 1, right) for left, right in pairwise(bars)]
    inner = [cell for at, cell in enumerate(cells) if 0 < at < len(cells) - 1 or line[slice(*cell)].strip()]
    return tuple((offset + start, offset + end) for start, end in inner)
