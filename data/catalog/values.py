"""The distinct values of text columns, and finding the stored spelling of one."""

import re
import unicodedata
from collections.abc import Sequence

from iquery.data.catalog.profile import LONGEST_VALUE, QUERY_SECONDS, first_rows_sql, short_text_sql
from iquery.data.catalog.secret_columns import look_secret
from iquery.data.schema import Column, Table
from iquery.data.sources.source import Source
from iquery.errors import ToolError

MAX_VALUES = 5_000
_ALIKE = 80
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_LETTERS = re.compile(r"[\W_]+")


def distinct_values(source: Source, table: Table, column: Column, timeout: float) -> tuple[list[str], bool]:
    """Sorted, and whether they are all."""
    sql = first_rows_sql(source, table, f"DISTINCT {short_text_sql(source, column)}", MAX_VALUES + 2)
    try:
        rows = source.probe(sql, max_rows=MAX_VALUES + 2, timeout=min(timeout, QUERY_SECONDS)).rows
    except ToolError:
        return [], False
    found = [str(value) for (value,) in rows if value is not None]
    if look_secret(column, found):
        return [], False
    kept = sorted(value for value in found if len(value) <= LONGEST_VALUE)[:MAX_VALUES]
    return kept, len(kept) == len(found)


def values_containing(source: Source, table: Table, column: Column, text: str, timeout: float) -> list[str]:
    """For a column with more values than are kept, ask the engine."""
    from sqlglot import exp

    escaped = "".join(f"!{character}" if character in "!%_" else character for character in text.lower())
    value = short_text_sql(source, column)
    patterns = [exp.Literal.string(form).sql(source.dialect or None) for form in (escaped, f"%{escaped}%")]
    sql = (
        f"SELECT {value} FROM {source.table_sql(table)} WHERE LOWER({value}) LIKE {patterns[1]} ESCAPE '!' "
        f"GROUP BY {value} ORDER BY CASE WHEN LOWER(MIN({value})) LIKE {patterns[0]} ESCAPE '!' THEN 0 ELSE 1 END, 1"
    )
    try:
        rows = source.probe(sql, max_rows=10, timeout=min(timeout, QUERY_SECONDS)).rows
    except ToolError:
        return []
    return [str(found) for (found,) in rows if not look_secret(column, [found])]


def _folded(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _NOT_LETTERS.sub(" ", text).strip().casefold()


def resembling(text: str, values: Sequence[str], limit: int) -> list[tuple[str, float]]:
    """100: the same but for case. 95: but for accents, spaces and punctuation. Less: misspelt, or a part."""
    from rapidfuzz import fuzz, process

    wanted = _folded(text)
    near = process.extract(text, values, scorer=fuzz.partial_ratio, processor=_folded, score_cutoff=70, limit=None)

    def score(value: str) -> float:
        stored = _folded(value)
        if value.casefold() == text.casefold():
            return 100
        if stored.replace(" ", "") == wanted.replace(" ", ""):
            return 95
        short, long = sorted((wanted, stored), key=len)
        is_part = f" {short}" in f" {long}" and len(short) > 2 if short.isascii() else short in long and len(short) > 1
        return max(min(fuzz.ratio(wanted, stored), 94), _ALIKE + 10 * len(short) / len(long) if is_part else 0)

    scored = [(value, round(score(value), 1)) for value, _, _ in near] if wanted else []
    return sorted((item for item in scored if item[1] >= _ALIKE), key=lambda item: (-item[1], item[0]))[:limit]
