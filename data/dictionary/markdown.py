"""Markdown into entries. Read line by line, since a strict parser drops the ragged tables that people type."""

import re
from collections.abc import Iterator
from itertools import groupby

from iquery.data.dictionary.entries import DictionaryEntry
from iquery.data.dictionary.phrases import bare, inline_labels, is_glossary, read_term, take_synonyms, term_of_heading
from iquery.data.dictionary.rows import row_entries
from iquery.text import one_line

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_FENCE = re.compile(r"(^[ \t]*```.*?^[ \t]*```[ \t]*$)", re.DOTALL | re.MULTILINE)
_UNDERLINED = re.compile(r"^([^\s|#*-][^|\n]*)\n(={3,}|-{3,})[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"(#{1,6})(.+)|\*\*([^*]{0,40}[^*.。!！])\*\*[:：]?")
_RULE = re.compile(r"[\s|:=*_+-]*")
_ITEM = re.compile(r"(?:[-*+•]\s+|\d+[.)]\s+|\d+、)")
_CELL_BORDER = re.compile(r"(?<!\\)[|｜]")
_NAMED = re.compile(
    r"(`[^`]+`|\*\*[^*]+\*\*|[\w. ]{1,64}?)\s*(?:[(（]([^()（）]*)[)）])?\s*(?:[:：]|\s[-–—]\s|——)\s*(.+)"
)
_SAYS_NOTHING = re.compile(r"(data )?dictionary|(business )?terms|tables|数据字典", re.IGNORECASE)
_BOLD_LEVEL = 7


def markdown_entries(text: str, file_name: str) -> list[DictionaryEntry]:
    """The file's name is the outermost heading, so that orders.md describes the table orders."""
    entries: list[DictionaryEntry] = []
    outline = {0: file_name}
    for kind, start, lines in _blocks(text):
        headings = tuple(outline.values())
        if kind == "heading":
            for found in filter(None, map(_HEADING.fullmatch, lines)):
                level = len(found[1]) if found[1] else _BOLD_LEVEL
                outline = {depth: title for depth, title in outline.items() if depth < level}
                outline[level] = bare((found[2] or found[3]).strip("# :："))
                entries.append(DictionaryEntry(tuple(outline.values()), ""))
        elif kind == "code":
            entries.append(DictionaryEntry(headings, "\n".join(lines)))
        elif kind == "table":
            rows = [(number, _cells(line)) for number, line in enumerate(lines, start) if not _RULE.fullmatch(line)]
            entries += row_entries(headings, rows[0][1], rows[1:]) if rows else []
        else:
            entries += [_prose_entry(headings, passage, number) for number, passage in _passages(lines, start).items()]
    # A heading is an entry itself only where nothing stands under it.
    spoken_for = {entry.headings for entry in entries if entry.text}
    return [
        entry
        for entry in entries
        if entry.text or not (entry.headings in spoken_for or _SAYS_NOTHING.fullmatch(entry.headings[-1]))
    ]


def _blocks(text: str) -> Iterator[tuple[str, int, list[str]]]:
    """Each block's kind, the number of its first line, and its lines."""
    next_start = 1
    for position, part in enumerate(_FENCE.split(_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text))):
        start, next_start = next_start, next_start + part.count("\n")
        if position % 2:
            yield "code", start, part.splitlines()
            continue
        part = _UNDERLINED.sub(lambda found: ("# " if "=" in found[2] else "## ") + found[1] + "\n", part)
        lines = [line.strip().removeprefix(">").strip() for line in part.split("\n")]
        for kind, group in groupby(lines, _kind):
            block = list(group)
            if kind != "blank":
                yield ("prose" if kind == "table" and len(block) == 1 else kind), start, block
            start += len(block)


def _kind(line: str) -> str:
    if _HEADING.fullmatch(line):
        return "heading"
    if _CELL_BORDER.search(line) and (_RULE.fullmatch(line) or not _ITEM.match(line)):
        return "table"
    return "blank" if _RULE.fullmatch(line) else "prose"


def _cells(line: str) -> list[str]:
    cells = _CELL_BORDER.split(line.removeprefix("|").removeprefix("｜"))
    return [re.sub(r"<br\s*/?>", "; ", cell).replace("\\|", "|") for cell in cells]


def _passages(lines: list[str], start: int) -> dict[int, str]:
    """Join wrapped lines. A list item, or a line of the form `name: text`, starts a passage of its own."""
    passages: dict[int, str] = {}
    for number, line in enumerate(lines, start):
        item = _ITEM.match(line)
        named = _NAMED.fullmatch(line)
        if item or not passages or (named and len(named[1].split()) <= 2):
            passages[start := number] = line[item.end() :] if item else line
        else:
            passages[start] += " " + line
    return {number: one_line(passage).replace("\\_", "_") for number, passage in passages.items()}


def _prose_entry(headings: tuple[str, ...], text: str, line: int) -> DictionaryEntry:
    term = term_of_heading(headings, text, read_term(text, in_glossary=is_glossary(headings)))
    entry = DictionaryEntry(headings, text.replace("**", ""), term=term, line=line)
    if found := _NAMED.fullmatch(text):
        entry.name = bare(found[1])
        entry.description, entry.synonyms = take_synonyms(found[3] + (f" ({found[2]})" if found[2] else ""))
        entry.value_labels = inline_labels(found[3])
    return entry
