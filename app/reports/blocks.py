"""A document that belongs to no format. Its strings are always text: each writer escapes all that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from iquery.text import Language


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    anchor: str = ""  # It links to this heading or target in the same document. Nothing links outside it.
    target: str = ""  # The name by which others link to it.
    hint: str = ""  # Shown under the pointer.
    doubt: str | None = None  # Why the check did not accept these words. They are highlighted.


Line = Sequence[Span]


def text_of(line: Line) -> str:
    return "".join(span.text for span in line)


@dataclass(frozen=True)
class Heading:
    level: int
    line: Line
    anchor: str = ""
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    line: Line
    quiet: bool = False  # Small print.


@dataclass(frozen=True)
class Items:
    items: Sequence[Sequence["Block"]]
    start: int | None = None  # None for bullets.


@dataclass(frozen=True)
class TableBlock:
    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    numeric: Sequence[bool]


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Callout:
    tone: Literal["note", "warning"]
    title: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Items | TableBlock | Picture | Code | Callout


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    language: Language
    blocks: Sequence[Block]


def paragraph(text: str) -> Paragraph:
    return Paragraph([Span(text)])


def small_print(text: str) -> Paragraph:
    return Paragraph([Span(text)], quiet=True)


def listing(texts: Sequence[str], start: int | None = None) -> Items:
    return Items([[paragraph(text)] for text in texts], start)
