"""Unknown or ambiguous names: each is an error, and the error says what to write instead."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.catalog.paths import shortest_paths
from iquery.data.schema import Table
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
        mentions = [node for node in tree.find_all(exp.Column) if blamed(node.name)]
        for node in [node for node in mentions if not _is_sound(node, catalog)] or mentions[:1]:
            yield _correction(node, catalog) or _column_hint(node.name, used, catalog)


def _table_hint(name: str, catalog: Catalog, other_sources: Sequence[Catalog]) -> str:
    for other in other_sources:
        if other.table(name):
            return f"{name} is in source '{other.source.name}'. One query reads one source; join the two in Python."
    names = [(table.name, catalog.source.table_sql(table)) for table in catalog.tables]
    if nearest := _nearest(name, names):
        return f"Nearest tables: {', '.join(nearest)}."
    return f"The tables: {_listing([spelling for _, spelling in names])}."


def _is_sound(node: exp.Column, catalog: Catalog) -> bool:
    """An error gives only the name, which the query may use rightly elsewhere."""
    meant = [table.column(node.name) for alias, table in _in_reach(node, catalog) if node.table in ("", alias.name)]
    return [column.name for column in meant if column] == [node.name]


def _correction(node: exp.Column, catalog: Catalog) -> str | None:
    """The alias or the join that the column lacks, where the tables around it tell."""
    source, in_reach = catalog.source, _in_reach(node, catalog)
    if not in_reach:
        return None
    if node.table and node.table not in (alias.name for alias, _ in in_reach):
        outer = _in_reach(node.parent_select or node, catalog)
        if table := next((table for alias, table in outer if alias.name == node.table), None):
            return _columns_of(table, catalog)
        in_reach = [(alias, table) for alias, table in outer if _is_named(table, node.table)] or in_reach
    spellings = [
        f"{alias.sql(source.dialect)}.{source.quote(column.name)}"
        for alias, table in in_reach
        if (column := table.column(node.name))
    ]
    owners = [table for table in catalog.tables if table.column(node.name)]
    left_out = [table for table in owners if all(table is not other for _, other in in_reach)]
    named = [table for table in left_out if _is_named(table, node.table)]
    if spellings and not named:
        return f"In place of {node.sql(source.dialect)}, write {' or '.join(spellings)}."
    aliases = {table.full_name: alias.sql(source.dialect) for alias, table in in_reach}
    ways = [
        f"{path.sql(catalog, aliases)}, and write {_spelt([path.tables[-1]], catalog, node.name)}"
        for path in shortest_paths(catalog, (table for _, table in in_reach), named or left_out)
        if not any(_is_named(table, alias.name) for table in path.tables[1:] for alias, _ in in_reach)
    ]
    return f"Add {'. Or add '.join(ways)}." if ways else None


def _is_named(table: Table, name: str) -> bool:
    return table.name.casefold() == name.casefold()


def _column_hint(name: str, used: list[Table], catalog: Catalog) -> str:
    source = catalog.source
    if owners := [table for table in used if table.column(name)] or [t for t in catalog.tables if t.column(name)]:
        return f"It exists as {_spelt(owners[:_NEAREST], catalog, name)}: check the spelling, the alias and the joins."
    columns = [(c.name, f"{source.table_sql(t)}.{source.quote(c.name)}") for t in used for c in t.columns]
    if nearest := _nearest(name, columns):
        return f"Nearest columns: {', '.join(nearest)}."
    return " ".join(_columns_of(table, catalog) for table in used[:_NEAREST])


def _spelt(owners: list[Table], catalog: Catalog, name: str) -> str:
    source = catalog.source
    return ", ".join(f"{source.table_sql(t)}.{source.quote(column.name)}" for t in owners if (column := t.column(name)))


def _columns_of(table: Table, catalog: Catalog) -> str:
    names = [catalog.source.quote(column.name) for column in table.columns]
    return f"{catalog.source.table_sql(table)} has {_listing(names)}."


def _in_reach(node: exp.Expr, catalog: Catalog) -> list[tuple[exp.Expr, Table]]:
    """The tables of the SELECT around the node, with their aliases. Empty where it reads anything else too."""
    select = node.parent_select
    clauses = (
        [clause for clause in select.iter_expressions() if isinstance(clause, exp.From | exp.Join)] if select else []
    )
    stored, found = tables_in(node.root()), []
    for each in (clause.this for clause in clauses):
        if not (any(each is other for other in stored) and (table := catalog.table(each.name, each.db))):
            return []
        found.append(((each.args["alias"] if each.alias else each).this, table))
    return found


def _nearest(name: str, candidates: list[tuple[str, str]]) -> list[str]:
    """Each candidate is a bare name, and its spelling in a query."""
    from rapidfuzz import fuzz, process

    names = [bare for bare, _ in candidates]
    found = process.extract(name, names, scorer=fuzz.WRatio, processor=str.casefold, limit=_NEAREST, score_cutoff=75)
    return [candidates[position][1] for *_, position in found]


def _listing(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")
