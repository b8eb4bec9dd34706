"""Where a dictionary meets a database: each entry goes to its table or column, or stays text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from iquery.data.catalog.naming import name_words
from iquery.data.dictionary.entries import Dictionary, DictionaryEntry
from iquery.data.dictionary.phrases import inline_labels, row_names, short_names, take_synonyms
from iquery.data.schema import Column, Join, Table, Term

_ENOUGH = 0.6  # The share of a section's columns that a table of another name must have, to be the one meant.
_NUMBERING = re.compile(r"^(?:[\d.]+[.、)\s]|[一二三四五六七八九十]+、)\s*")
_TABLE_WORD = re.compile(r"\b(?:the|table|view)\b|数据表|資料表|表名|表(?![\u3400-\u9fff])|视图", re.IGNORECASE)
_CAPTION = re.compile(
    r"(?:各?字段(?:说明|列表|解释)|(?:column|field)s?(?: (?:description|definition)s)?)[:：]?", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\u3400-\u9fff]+|[\u3400-\u9fff]")


@dataclass
class Remainder:
    """What no table or column took."""

    terms: list[Term] = field(default_factory=list)
    entries: list[DictionaryEntry] = field(default_factory=list)


def attach(dictionary: Dictionary, tables: Sequence[Table]) -> Remainder:
    """Write the dictionary into `tables`."""
    for table in tables:
        table.synonyms += [name.removesuffix("表") for name in short_names(table.description)]
        for column in table.columns:
            if comment := column.description:
                column.description = ""
                _describe_column(column, _prose(comment))
    finder = _TableFinder(tables)
    sections = [list(group) for _, group in groupby(dictionary.entries, lambda entry: (entry.headings, entry.table))]
    named = [finder.named_by(section[0]) for section in sections]
    taken = {table.full_name for found in named for table in found}
    free: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        for column in table.columns if table.full_name not in taken else ():
            free[column.name.casefold()].append(table)
    remainder = Remainder()
    for section, found in zip(sections, named, strict=True):
        owners = found or _by_columns(section, free)
        _read_headings(section, owners, finder, by_name=bool(found))
        for entry in section:
            if _place(entry, owners, finder, by_name=bool(found)):
                continue
            if entry.term:
                remainder.terms.append(replace(entry.term, table=found[0].full_name if len(found) == 1 else ""))
            else:
                remainder.entries.append(entry)
    _define_keys(dictionary, finder)
    return remainder


def _define_keys(dictionary: Dictionary, finder: "_TableFinder") -> None:
    """A semantic model's keys, where they fit and the database declares none."""

    def stored(name: str, fields: Sequence[str]) -> tuple[Table, tuple[str, ...]] | None:
        logical = by_name.get(name.casefold())
        tables = [table for each in (logical.table_names if logical else ()) for table in finder.exactly(each)]
        if not logical or not tables:
            return None
        columns = tuple(column.name for each in fields if (column := tables[0].column(logical.column_of(each))))
        return (tables[0], columns) if columns and len(columns) == len(fields) else None

    by_name = {logical.name.casefold(): logical for logical in dictionary.logical_tables}
    for logical in dictionary.logical_tables:
        if key := stored(logical.name, logical.primary_key):
            key[0].primary_key = key[0].primary_key or key[1]
    for defined in dictionary.relationships:
        start, end = stored(defined.table, defined.columns), stored(defined.target, defined.target_columns)
        if start and end and all(join.columns != start[1] for join in start[0].foreign_keys):
            start[0].foreign_keys.append(Join(start[0].full_name, start[1], end[0].full_name, end[1]))


def entries_text(entries: Iterable[DictionaryEntry]) -> str:
    lines: list[str] = []
    for headings, section in groupby(entries, lambda entry: entry.headings):
        rows = [(header, [entry.text for entry in run]) for header, run in groupby(section, lambda entry: entry.header)]
        if title := " > ".join(headings[1:][-2:]) or (headings[0] if rows[0][0] else ""):
            lines.append(f"{title}:" if rows[0][1][0] else title)
        lines += [line for header, texts in rows for line in (header, *texts) if line]
    return "\n".join(lines)


class _TableFinder:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._by_words: dict[tuple[str, ...], list[Table]] = defaultdict(list)
        for table in tables:
            for name in {table.name, table.full_name}:
                self._by_words[_words(name)].append(table)

    def exactly(self, name: str) -> list[Table]:
        found = self._by_words.get(_words(name)) or self._by_words.get(("_".join(_words(name)),), [])
        return [table for table in found if not table.schema] or found

    def named_by(self, entry: DictionaryEntry) -> list[Table]:
        if entry.table:
            return self.in_heading(entry.table)
        found: list[Table] = []
        for heading in entry.headings:
            if not any(table.column(heading) for table in found):
                found = self.in_heading(heading) or found
        return found

    def in_heading(self, heading: str) -> list[Table]:
        """`2. orders`, `Table: shop.orders`, `订单表（orders）` or `orders数据表`; but not `How orders are counted`."""
        heading = _NUMBERING.sub("", heading)
        for text in (heading, _TABLE_WORD.sub(" ", heading)):
            parts = [text, *re.split(r"[()（）:：,，/]|\s[-–—]\s", text), *re.findall(r"[ -~]+", text)]
            parts += [*re.findall(r"[A-Za-z0-9]*[_.][A-Za-z0-9_.]+", text), text.rpartition(".")[2]]
            for part in parts:
                if found := self.exactly(part):
                    return found
        return []


def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.casefold()))


def _by_columns(section: Sequence[DictionaryEntry], holders: Mapping[str, Sequence[Table]]) -> list[Table]:
    """The tables that a section must mean, though it names none that exists."""
    rows = [entry for entry in section if entry.header] or section
    names = {entry.name.casefold() for entry in rows if entry.name and not entry.term}
    existing = sorted(names & holders.keys())
    if not existing or len(existing) < _ENOUGH * len(names):
        return []
    tables = {table.full_name: table for name in existing for table in holders[name]}.values()
    return [table for table in tables if all(map(table.column, existing))] or list(tables)


def _read_headings(
    section: Sequence[DictionaryEntry], owners: Sequence[Table], finder: _TableFinder, *, by_name: bool
) -> None:
    """What a table's heading says besides its name, and the caption of a passage under it."""
    headings = section[0].headings[1:]
    has_prose = any(not entry.header and not entry.term and not _columns(owners, entry.name) for entry in section)
    if not headings or (not by_name and not (has_prose and len(owners) == 1)):
        return
    for table in owners:
        if not by_name:
            names = (column.name for entry in section for column in _columns(owners, entry.name))
            _describe_table(table, f"Of {', '.join(names)}:", [])
        elif table in finder.in_heading(headings[-1]):
            for words in _beside_name(headings[-1], table):
                is_name = words in short_names(words) or (len(words) <= 6 and not words.isascii())
                _describe_table(table, "" if is_name else words, [words] if is_name else [])
        elif has_prose and not table.column(headings[-1]) and not _CAPTION.fullmatch(headings[-1]):
            _describe_table(table, f"{headings[-1]}:", [])


def _beside_name(heading: str, table: Table) -> list[str]:
    """`orders（订单表）` gives `订单`."""
    name = re.escape(table.name).replace("_", "[_ ]")
    rest = re.sub(rf"(?a:\w+\.)?{name}", ",", _NUMBERING.sub("", heading), count=1, flags=re.IGNORECASE)
    parts = (part.strip(" .") for part in re.split(r"[()（）:：,，/–—]|\s-\s", rest))
    return [part.removesuffix("表") for part in parts if len(_TABLE_WORD.sub("", part).strip()) > 1]


def _place(entry: DictionaryEntry, owners: Sequence[Table], finder: _TableFinder, *, by_name: bool) -> bool:
    """Whether a table or a column took the entry."""
    prefix, _, name = entry.name.rpartition(".")
    if columns := _columns(owners, entry.name) or _columns(finder.exactly(prefix), name):
        for column in columns:
            _describe_column(column, entry)
    elif entry.term or _CAPTION.fullmatch(entry.text):
        return not entry.term
    elif by_name and (columns := _columns(owners, entry.headings[-1])) and not finder.exactly(entry.headings[-1]):
        for column in columns:
            _describe_column(column, _prose(entry.text))
    elif not owners and (tables := finder.exactly(entry.name)):
        for table in tables:
            _describe_table(table, entry.description, entry.synonyms)
    elif by_name or (len(owners) == 1 and not entry.header):
        for table in owners:
            _describe_table(table, *_about_table(entry))
    else:
        return False
    return True


def _columns(tables: Sequence[Table], name: str) -> list[Column]:
    return [column for table in tables if (column := table.column(name))]


def _prose(text: str) -> DictionaryEntry:
    description, synonyms = take_synonyms(text)
    return DictionaryEntry((), text, description=description, synonyms=synonyms, value_labels=inline_labels(text))


def _about_table(entry: DictionaryEntry) -> tuple[str, list[str]]:
    if entry.header and entry.table and not entry.name:
        return entry.description, entry.synonyms
    if entry.header:
        return f"Not a column: {entry.text}", []
    return take_synonyms(entry.text)


def _describe_table(table: Table, text: str, synonyms: Sequence[str]) -> None:
    """A paragraph a line."""
    if text not in table.description:
        table.description = f"{table.description}\n{text}".strip()
    table.synonyms = _merged(table.name, table.synonyms, [*synonyms, *row_names(text)])


def _describe_column(column: Column, entry: DictionaryEntry) -> None:
    column.description = _joined(column.description, entry.description)
    names = [*entry.synonyms, *short_names(entry.description)]
    others = [name for name in names if name_words(name) != name_words(column.name)]
    column.synonyms = _merged(column.name, column.synonyms, others)
    for value, labels in entry.value_labels.items():
        column.value_labels[value] = _merged(value, column.value_labels.get(value, []), labels)


def _joined(known: str, more: str) -> str:
    if more in known or known in more:
        return max(known, more, key=len)
    return f"{known}{' ' if known[-1] in '.。!?:：;；)' else '; '}{more}"


def _merged(own_name: str, known: Sequence[str], more: Sequence[str]) -> list[str]:
    names: dict[str, str] = {}
    for name in (own_name, *known, *more):
        names.setdefault(name.casefold(), name)
    return list(names.values())[1:]
