"""What a literal that matches nothing was probably meant to be."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from sqlglot import exp

from iquery.checks.sql.probes import SAMPLE_ROWS
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored
from iquery.data.catalog.profile import LONGEST_VALUE, short_text_sql
from iquery.data.schema import Table

_MOST_SUGGESTED = 3
_ALIKE = 0.6
_MOST_TABLES, _MOST_COLUMNS, _ROWS_ELSEWHERE = 20, 40, 10_000


def stored_values(query: RanQuery, stored: Stored) -> list[str]:
    """The column's values, or those of its first rows."""
    profile = query.probes.profile(stored)
    if profile and profile.values_complete:
        return [str(value) for value in profile.values]
    text = short_text_sql(query.catalog.source, stored.column)
    sample = query.probes.sample(stored.table, [stored.column.name])
    rows = query.probes.rows(f"SELECT DISTINCT {text} FROM {sample}", limit=SAMPLE_ROWS)
    return [str(value) for (value,) in rows if value is not None and len(str(value)) <= LONGEST_VALUE]


def nearest(text: str, values: Sequence[str], *, as_part: bool = False) -> list[tuple[str, float]]:
    """The likeliest first, each with a likeness up to 1, which means the same but for case, accents and spacing."""
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    wanted, folded = _folded(text), [_folded(value) for value in values]
    scores: dict[int, float] = {}
    lowest = 0.5 if len(wanted) <= 4 else _ALIKE  # One slip is much of a short word.
    for _, score, place in process.extract(
        wanted, folded, scorer=OSA.normalized_similarity, score_cutoff=lowest, limit=20
    ):
        scores[place] = score
    if len(wanted) >= (3 if wanted.isascii() else 1):
        cutoff = 75 if as_part else 100
        for value, score, place in process.extract(
            wanted, folded, scorer=fuzz.partial_ratio, score_cutoff=cutoff, limit=50
        ):
            if len(value) >= len(wanted) or (not as_part and (len(value) >= 4 or wanted.startswith(value or " "))):
                scores[place] = max(scores.get(place, 0), _ALIKE * score / 100)

    def rank(place: int) -> tuple[float, bool, float, str]:
        same_letters = sorted(folded[place]) == sorted(wanted)
        return -scores[place], not same_letters, -fuzz.ratio(text, values[place]), values[place]

    best = sorted(scores, key=rank)[:_MOST_SUGGESTED]
    return [(values[place], scores[place]) for place in best if scores[place] >= scores[best[0]] - 0.1]


def labelled(text: str, stored: Stored) -> list[str]:
    """The values that the dictionary calls by this name."""
    labels = stored.column.value_labels
    return [value for value, names in labels.items() if _folded(text) in map(_folded, names)]


def in_another_case(query: RanQuery, text: str, stored: Stored) -> list[str]:
    """For a table larger than the sample."""
    source, value = query.catalog.source, short_text_sql(query.catalog.source, stored.column)
    sql = f"SELECT {value} FROM {source.table_sql(stored.table)} WHERE LOWER({value}) = {_lowered(query, text)}"
    return [str(found) for (found,) in query.probes.rows(query.probes.limited(sql, 1))]


def held_elsewhere(query: RanQuery, text: str, stored: Stored) -> tuple[Stored, str] | None:
    """Another column that holds the literal, and its spelling there."""
    for table in _tables_to_search(query, stored):
        others = [c for c in table.columns if c.kind == "text" and c is not stored.column]
        columns = [column for column in others if not column.secret][:_MOST_COLUMNS]
        profiles = [query.probes.profile(Stored(table, column)) for column in columns]
        for column, profile in zip(columns, profiles, strict=True):
            for value in profile.values if profile else []:
                if str(value).strip().casefold() == text.casefold():
                    return Stored(table, column), str(value)
        columns = [c for c, known in zip(columns, profiles, strict=True) if not (known and known.values_complete)]
        if not columns:
            continue
        texts = [short_text_sql(query.catalog.source, column) for column in columns]
        wanted = _lowered(query, text)
        tests = ", ".join(f"MAX(CASE WHEN LOWER(TRIM({each})) = {wanted} THEN {each} END)" for each in texts)
        sample = query.probes.sample(table, [column.name for column in columns], _ROWS_ELSEWHERE)
        for row in query.probes.rows(f"SELECT {tests} FROM {sample}"):
            for column, value in zip(columns, row, strict=True):
                if value is not None and query.probes.shows_values(Stored(table, column)):
                    return Stored(table, column), str(value)
    return None


def _tables_to_search(query: RanQuery, stored: Stored) -> Iterator[Table]:
    """Its own table, the query's others, those that they refer to, and in a small database the rest."""
    catalog = query.catalog
    read = [stored.table, *(r.table for s in query.find(exp.Select) for r in query.names.relations(s) if r.table)]
    referred = [target for table in read for key in table.foreign_keys if (target := catalog.table(key.target))]
    rest = [table for table in catalog.tables if table.kind == "table"] if len(catalog.tables) <= _MOST_TABLES else []
    yield from list({table.full_name: table for table in [*read, *referred, *rest]}.values())[:_MOST_TABLES]


def _lowered(query: RanQuery, text: str) -> str:
    return f"LOWER({query.probes.sql(exp.Literal.string(text))})"


def _folded(text: str) -> str:
    if not text.isascii():
        text = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    return re.sub(r"[\s_-]+", "", text.casefold())
