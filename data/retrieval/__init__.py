"""Which tables a question is about, where there are too many to show."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from iquery.data.catalog import Catalog
from iquery.data.retrieval.cells import CellIndex
from iquery.data.retrieval.index import Evidence, TableIndex, columns_matching
from iquery.data.retrieval.words import content_words, keys_of
from iquery.data.schema import Table, Term, ValueMatch
from iquery.errors import ToolError

_LONGEST_QUESTION = 2_000
_RECENT = 1_000.0  # Above any score that words can give.
_MOST_RECENT = 8
_LIKELY_TABLES = 30
_VALUE = 0.8  # What a stored value counts for, beside the weights of words.
_LOOKS_LIKE_A_VALUE = re.compile(r"""(?<!\w)['"“‘「]([^'"”’」]+)|(?<=[\w,] )([A-Z]\w+)|([\u3400-\u9fff]+)""")


@dataclass(frozen=True)
class Candidate:
    catalog: Catalog
    table: Table
    score: float  # 0 where nothing points to the table.
    keys: set[str]
    values: list[ValueMatch]  # Its cells that the question names.

    def columns(self) -> list[str]:
        """Those that the question seems to be about."""
        return list(dict.fromkeys([match.column for match in self.values] + columns_matching(self.table, self.keys)))


def rank_tables(catalog: Catalog, question: str, recent_sql: Sequence[str] = ()) -> list[Candidate]:
    """Every table, the likeliest first."""
    index = catalog.remember(
        "table index", lambda: TableIndex(catalog.tables, chain(*catalog.joins_by_name().values()))
    )
    question = question[:_LONGEST_QUESTION]
    question += "".join(f" {term.definition}" for term in catalog.terms if mentions_term(question, term))
    evidence = index.evidence(question)
    named = _named_values(catalog, index, question, evidence)
    for matches in named:
        evidence.append({index.positions[match.table]: _VALUE * index.rarity(len(matches)) for match in matches})
    recent = [index.positions[name] for name in _recent_tables(catalog, recent_sql)]
    scores = index.scores([*evidence, dict.fromkeys(recent, index.rarity(len(recent)))])
    if recent:  # They are kept for a follow-up, but must not crowd out the best tables of a new subject.
        for position in {*_best_first(scores)[:3], *recent}:
            scores[position] += _RECENT
    keys = {key for meanings in index.meanings(question).values() for key in meanings}
    values: dict[str, list[ValueMatch]] = {}
    for match in (match for matches in named for match in matches):
        values.setdefault(match.table, []).append(match)
    order = sorted(range(len(scores)), key=lambda position: (-scores[position], -len(index.partners[position])))
    tables = index.tables
    return [Candidate(catalog, tables[at], scores[at], keys, values.get(tables[at].full_name, [])) for at in order]


def mentions_term(question: str, term: Term) -> bool:
    asked = set(keys_of(question))
    return any(keys and asked.issuperset(keys) for keys in map(keys_of, (term.name, *term.synonyms)))


def _named_values(
    catalog: Catalog, index: TableIndex, question: str, evidence: list[Evidence]
) -> list[list[ValueMatch]]:
    """Rows are read only when the question has words that no name explains, and that may well be values."""
    if not catalog.settings.sample_values:
        return []
    cells = catalog.remember("cell index", lambda: CellIndex(catalog))
    words = content_words(question)
    unknown = {word for word in words if not index.knows(word)}
    marked = content_words(" ".join("".join(groups) for groups in _LOOKS_LIKE_A_VALUE.findall(question)))
    mostly_unknown = bool(unknown) and 3 * len(unknown) >= len(words)
    if mostly_unknown or unknown.intersection(marked):
        tables = [index.tables[position] for position in _best_first(index.scores(evidence))]
        cells.sample(tables[:_LIKELY_TABLES])
        if mostly_unknown and not cells.named_in(" ".join(word for word in words if word in unknown), unknown):
            cells.sample(tables)
    return cells.named_in(question, unknown)


def _best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda position: -scores[position])


def _recent_tables(catalog: Catalog, recent_sql: Sequence[str]) -> list[str]:
    """Those that the last queries name, the latest first."""
    names: list[str] = []
    for sql in reversed(recent_sql):
        with suppress(ToolError):  # It was refused, or written for another source.
            names += [table.full_name for table in catalog.tables_read(catalog.source.parse(sql).tree)]
    return list(dict.fromkeys(names))[:_MOST_RECENT]
