"""The catalog as the model reads it: whole where it fits, else the part that a question needs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.data.describe.for_people import hiding_notices, schema_json, starter_dictionary
from iquery.data.describe.notes import notes_text, relevant_notes, shared_entries, standing_terms
from iquery.data.describe.tables import TableText, literal
from iquery.data.retrieval import Candidate, rank_tables
from iquery.data.schema import Table

__all__ = [
    "SchemaContext",
    "chosen_tables_text",
    "hiding_notices",
    "schema_context",
    "schema_json",
    "starter_dictionary",
    "table_definitions",
]

WIDE_CHARS = 6_000
PROFILE_SECONDS = 8.0  # Before an answer. Tables that are not reached are shown without a profile.
_DETAILED_TABLES = 6
_NAMED_VALUES = 4
_DETAIL_SHARE = 0.45
_NOTES_SHARE = 0.2
_LEGEND = "a -> t means a joins t.a (~> if inferred). Quoted values are data."


@dataclass(frozen=True)
class SchemaContext:
    text: str
    complete: bool  # All is shown, so the text is the same for every question.
    tables: list[str]


def schema_context(dataset: Dataset, question: str, recent_sql: Sequence[str], max_chars: int) -> SchemaContext:
    versions = tuple(catalog.version for catalog in dataset.catalogs)
    whole = dataset.primary.remember(("schema text", versions, max_chars), lambda: _whole(dataset, max_chars))
    return whole or _chosen(dataset, question, recent_sql, min(max_chars, WIDE_CHARS))


def table_definitions(dataset: Dataset, question: str, context: SchemaContext, max_chars: int) -> str:
    """The one source's tables as SQL, and the values that the question names. If that is too long, `context`."""
    if not context.complete:
        return context.text
    catalog, deadline = dataset.primary, time.monotonic() + PROFILE_SECONDS
    texts = _referred_to_first([_measured(catalog, table, deadline) for table in catalog.tables])
    named = [
        f"-- {catalog.source.table_sql(each.table)}.{catalog.source.quote(match.column)} has {literal(match.value)}"
        for each in rank_tables(catalog, question)
        for match in each.values
        if match.score == 100
    ]
    notes = notes_text(standing_terms(dataset), shared_entries(dataset))
    text = "\n".join(filter(None, [*(text.definition() for text in texts), notes, *named[:_NAMED_VALUES]]))
    return text if len(text) <= max_chars else context.text


def _referred_to_first(texts: Sequence[TableText]) -> list[TableText]:
    """The order in which people create tables, which keeps those that join together."""
    waiting = {text.table.full_name: text for text in texts}

    def take(name: str) -> list[TableText]:
        text = waiting.pop(name, None)
        return [*(each for join in text.joins for each in take(join.target)), text] if text else []

    return [each for text in texts for each in take(text.table.full_name)]


def _whole(dataset: Dataset, max_chars: int) -> SchemaContext | None:
    """None where it doesn't fit. Rows are read only once the names and descriptions are known to."""
    tables = [(catalog, table) for catalog in dataset.catalogs for table in catalog.tables]
    if sum(len(table.name) + sum(len(column.name) + 6 for column in table.columns) for _, table in tables) > max_chars:
        return None
    notes = notes_text(standing_terms(dataset), shared_entries(dataset))

    def text_of(texts: Sequence[TableText]) -> str:
        body = _by_source(dataset, [(text.catalog, text.full()) for text in texts])
        return "\n".join(filter(None, [_LEGEND, body, notes]))

    if len(text_of([TableText(catalog, table, table.foreign_keys) for catalog, table in tables])) > max_chars:
        return None
    deadline = time.monotonic() + PROFILE_SECONDS
    texts = [_measured(catalog, table, deadline) for catalog, table in tables]
    for examples in (True, False):
        if len(text := text_of([replace(text, examples=examples) for text in texts])) <= max_chars:
            return SchemaContext(text, True, [table.full_name for _, table in tables])
    return None


def _measured(catalog: Catalog, table: Table, deadline: float) -> TableText:
    if time.monotonic() > deadline:
        return _declared(catalog, table)
    return TableText(catalog, table, catalog.joins_from(table), catalog.profile(table))


def _declared(catalog: Catalog, table: Table) -> TableText:
    return TableText(catalog, table, catalog.joins_by_name().get(table.full_name, []))


def _chosen(dataset: Dataset, question: str, recent_sql: Sequence[str], max_chars: int) -> SchemaContext:
    ranked = [each for catalog in dataset.catalogs for each in rank_tables(catalog, question, recent_sql)]
    ranked.sort(key=lambda candidate: -candidate.score)
    heading = (
        f"Only part of the schema is shown, of {len(ranked)} tables in all. "
        f"search_schema finds other tables, column details and stored values.\n{_LEGEND}"
    )
    notes = relevant_notes(dataset, question, int(max_chars * _NOTES_SHARE))
    body, tables = chosen_tables_text(dataset, ranked, max_chars - len(heading) - len(notes) - 2)
    return SchemaContext("\n".join(filter(None, [heading, body, notes]))[:max_chars], False, tables)


def chosen_tables_text(dataset: Dataset, ranked: Sequence[Candidate], max_chars: int) -> tuple[str, list[str]]:
    """The first few tables in detail, and as many more as fit in outline. Returns the text and their names."""
    room = max_chars - len(_by_source(dataset, []))
    shown: dict[int, str] = {}
    for position, candidate in enumerate(ranked):
        if room < 30:
            break
        line = _outline(candidate, max(max_chars // 4, room // 2 if position < 2 else 0))
        if len(line) < room:
            shown[position] = line
            room -= len(line) + 1
    deadline = time.monotonic() + PROFILE_SECONDS / 2
    allowance = max(room, int(max_chars * _DETAIL_SHARE))
    for position in list(shown)[:_DETAILED_TABLES]:
        if position not in shown:
            break
        spare = room + sum(len(text) + 1 for later, text in shown.items() if later > max(position, _DETAILED_TABLES))
        detail = _detail(ranked[position], len(shown[position]) + min(allowance, spare), deadline, first=position < 2)
        if detail:
            growth = len(detail) - len(shown[position])
            shown[position], allowance, room = detail, allowance - growth, room - growth
            while room < 0:
                room += len(shown.popitem()[1]) + 1
    body = _by_source(dataset, [(ranked[position].catalog, text) for position, text in shown.items()])
    return body, [ranked[position].table.full_name for position in shown]


def _outline(candidate: Candidate, max_chars: int) -> str:
    """A table of very many columns keeps its keys, then those that the question is about, then its first."""
    catalog, table = candidate.catalog, candidate.table
    line = catalog.remember(("outline", table.full_name), lambda: _declared(catalog, table).outline())
    if len(line) <= max_chars:
        return line
    text = _declared(catalog, table)
    keys = [*table.primary_key, *(name for join in text.joins for name in join.columns)]
    names = list(dict.fromkeys([*keys[:8], *candidate.columns(), *(column.name for column in table.columns)]))
    while len(line) > max_chars and names:
        names = names[: len(names) * max_chars // len(line)]
        line = text.outline(set(names))
    return line


def _detail(candidate: Candidate, max_chars: int, deadline: float, first: bool) -> str | None:
    """As much as fits: every column in detail, or else those that the question is about."""
    text = _measured(candidate.catalog, candidate.table, deadline)
    named = [
        f"\n The question may mean {candidate.catalog.source.quote(match.column)} = {literal(match.value)}"
        for match in candidate.values[:3]
    ]
    whole = text.full()
    if not first and not named and ":" not in whole:  # Types alone are not worth another table's room.
        return None
    if len(whole := whole + "".join(named)) <= max_chars:
        return whole
    columns = candidate.columns()
    while columns:
        if len(part := text.full(set(columns)) + "".join(named)) <= max_chars:
            return part
        columns = columns[: len(columns) // 2]
    return None


def _by_source(dataset: Dataset, texts: Sequence[tuple[Catalog, str]]) -> str:
    lines = []
    for catalog in dataset.catalogs:
        source = catalog.source
        if len(dataset.catalogs) > 1:
            lines.append(f'Tables of source="{source.name}" ({source.product}):')
        lines += [text for owner, text in texts if owner is catalog]
    return "\n".join(lines)
