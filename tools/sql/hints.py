"""Unknown or ambiguous names: each is an error, and the error says what to write instead."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.schema import Join, Table
from iquery.data.sources.query import ParsedQuery, tables_in
from iquery.errors import QueryError, QueryTimeout

_BAD_NAME = re.compile(r"no such|unknown|n[o']t exist|not found|not have a column|cannot be resolved|ambiguous", re.I)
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
        if _BAD_NAME.search(message):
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
        for node in tree.find_all(exp.Column):
            if blamed(node.name) and (hint := _column_hint(node, used, catalog)):
                yield hint


def _table_hint(name: str, catalog: Catalog, other_sources: Sequence[Catalog]) -> str:
    for other in other_sources:
        if other.table(name):
            return f"{name} is in source '{other.source.name}'. One query reads one source; join the two in Python."
    names = [(table.name, catalog.source.table_sql(table)) for table in catalog.tables]
    if nearest := _nearest(name, names):
        return f"Nearest tables: {', '.join(nearest)}."
    return f"The tables: {_listing([spelling for _, spelling in names])}."


def _column_hint(node: exp.Column, used: list[Table], catalog: Catalog) -> str | None:
    """None where this mention of the name is sound, and another is at fault."""
    source, name, in_reach = catalog.source, node.name, _in_reach(node, catalog)

    def columns(tables: list[Table]) -> list[tuple[str, str]]:
        return [(c.name, f"{source.table_sql(t)}.{source.quote(c.name)}") for t in tables for c in t.columns]

    if node.table not in (alias.name for alias in in_reach):
        outer = (each for each in tables_in(node.root()) if each.alias_or_name == node.table)
        if table := next((catalog.table(each.name, each.db) for each in outer), None):
            return None if table.column(name) else _columns_of(table, catalog)
    found = {alias: column for alias, table in in_reach.items() if (column := table.column(name))}
    meant = [column.name for alias, column in found.items() if node.table in ("", alias.name)]
    if meant == [name]:
        return None
    if found:
        spellings = [f"{alias.sql(source.dialect)}.{source.quote(column.name)}" for alias, column in found.items()]
        return f"In place of {node.sql(source.dialect)}, write {' or '.join(spellings)}."
    if owners := [table for table in used if table.column(name)] or [t for t in catalog.tables if t.column(name)]:
        exact = [spelling for found, spelling in columns(owners[:_NEAREST]) if found.casefold() == name.casefold()]
        paths = (_join_path(table, owner, catalog) for owner in owners[:_NEAREST] for table in in_reach.values())
        path = min(filter(None, paths), key=len, default=[])
        advice = f"join on {' and '.join(map(catalog.condition, path))}" if path else "check the alias and the joins"
        return f"It exists as {', '.join(exact)}: {advice}."
    if nearest := _nearest(name, columns(used)):
        return f"Nearest columns: {', '.join(nearest)}."
    return " ".join(_columns_of(table, catalog) for table in used[:_NEAREST])


def _columns_of(table: Table, catalog: Catalog) -> str:
    names = [catalog.source.quote(column.name) for column in table.columns]
    return f"{catalog.source.table_sql(table)} has {_listing(names)}."


def _in_reach(node: exp.Column, catalog: Catalog) -> dict[exp.Expr, Table]:
    """The tables of the column's own SELECT, by their aliases."""
    select = node.parent_select
    named = [each for each in select.find_all(exp.Table) if each.parent_select is select] if select else []
    tables = {(each.args["alias"] if each.alias else each).this: catalog.table(each.name, each.db) for each in named}
    return {alias: table for alias, table in tables.items() if table}


def _join_path(start: Table, end: Table, catalog: Catalog) -> list[Join]:
    """The join of two tables, or the two joins through a third. Empty where there is none."""
    joins = [join for each in catalog.joins_by_name().values() for join in each if catalog.table(join.target)]

    def neighbours(name: str) -> dict[str, Join]:
        touching = (join for join in joins if name in (join.table, join.target))
        return {join.target if join.table == name else join.table: join for join in touching}

    first, second = neighbours(start.full_name), neighbours(end.full_name)
    if end.full_name in first:
        return [first[end.full_name]]
    return next(([first[between], second[between]] for between in first if between in second), [])


def _nearest(name: str, candidates: list[tuple[str, str]]) -> list[str]:
    """Each candidate is a bare name, and its spelling in a query."""
    from rapidfuzz import fuzz, process

    names = [bare for bare, _ in candidates]
    found = process.extract(name, names, scorer=fuzz.WRatio, processor=str.casefold, limit=_NEAREST, score_cutoff=75)
    return [candidates[position][1] for *_, position in found]


def _listing(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")
