"""Unknown tables and columns: each is an error, and the error names the nearest real ones."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.schema import Table
from iquery.data.sources.query import ParsedQuery, tables_in
from iquery.errors import QueryError, QueryTimeout

_UNKNOWN_NAME = re.compile(r"no such|unknown|not exist|n't exist|not found|not have a column|cannot be resolved", re.I)
# An engine's own guesses would name hidden tables and columns too.
_ENGINES_GUESS = re.compile(r"\s*(Candidate bindings|Did you mean|Perhaps you meant to reference the column).*", re.S)
_NEAREST, _LISTED = 3, 25


@contextmanager
def hinting(query: ParsedQuery, catalog: Catalog, other_sources: Sequence[Catalog]) -> Iterator[None]:
    """Add the nearest real names to an error that the query raises in the block."""
    try:
        yield
    except QueryTimeout:
        raise
    except QueryError as error:
        message = _ENGINES_GUESS.sub("", str(error))
        if _UNKNOWN_NAME.search(message):
            hints = list(dict.fromkeys(_hints(query.tree, message, catalog, other_sources)))
            message = " ".join([message.rstrip(".!") + ".", *hints[:3]])
        raise QueryError(message) from None


def _hints(tree: exp.Expr, message: str, catalog: Catalog, other_sources: Sequence[Catalog]) -> Iterator[str]:
    def blamed(name: str) -> bool:
        """Names stand quoted or last in these messages, which tells a column `table` from the word."""
        return bool(name and re.search(rf"""([."'`]|: |name ){re.escape(name)}(["'`]|$| does)""", message, re.I))

    if not re.search(r"\bcolumn\b", message, re.I):
        yield from (_table_hint(node.name, catalog, other_sources) for node in tables_in(tree) if blamed(node.name))
    elif used := catalog.tables_read(tree):
        yield from (_column_hint(node.name, used, catalog) for node in tree.find_all(exp.Column) if blamed(node.name))


def _table_hint(name: str, catalog: Catalog, other_sources: Sequence[Catalog]) -> str:
    for other in other_sources:
        if other.table(name):
            return f"{name} is in source '{other.source.name}'. One query reads one source; join the two in Python."
    names = [(table.name, catalog.source.table_sql(table)) for table in catalog.tables]
    if nearest := _nearest(name, names):
        return f"Nearest tables: {', '.join(nearest)}."
    return f"The tables: {_listing([spelling for _, spelling in names])}."


def _column_hint(name: str, used: list[Table], catalog: Catalog) -> str:
    source = catalog.source

    def columns(tables: list[Table]) -> list[tuple[str, str]]:
        return [(c.name, f"{source.table_sql(t)}.{source.quote(c.name)}") for t in tables for c in t.columns]

    owners = [table for table in used if table.column(name)] or [t for t in catalog.tables if t.column(name)]
    if owners:
        exact = [spelling for found, spelling in columns(owners[:_NEAREST]) if found.casefold() == name.casefold()]
        return f"It exists as {', '.join(exact)}: check the spelling, the alias and the joins."
    if nearest := _nearest(name, columns(used)):
        return f"Nearest columns: {', '.join(nearest)}."
    return " ".join(
        f"{source.table_sql(table)} has {_listing([source.quote(column.name) for column in table.columns])}."
        for table in used[:_NEAREST]
    )


def _nearest(name: str, candidates: list[tuple[str, str]]) -> list[str]:
    """Each candidate is a bare name, and its spelling in a query."""
    from rapidfuzz import fuzz, process

    names = [bare for bare, _ in candidates]
    found = process.extract(name, names, scorer=fuzz.WRatio, processor=str.casefold, limit=_NEAREST, score_cutoff=75)
    return [candidates[position][1] for *_, position in found]


def _listing(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")
