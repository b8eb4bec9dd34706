"""Unknown tables and columns: each is an error, and the error names the nearest real ones."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.schema import Table
from iquery.data.sources.guard import parse_query
from iquery.errors import QueryError, ToolError

_UNKNOWN_NAME = re.compile(r"no such|unknown|not exist|n't exist|not found|not have a column|cannot be resolved", re.I)
# An engine's own guesses would name hidden tables and columns too.
_ENGINES_GUESS = re.compile(r"\s*(Candidate bindings|Did you mean|Perhaps you meant to reference the column).*", re.S)
_NEAREST, _LISTED = 3, 25
_KEEPS_A_COLUMN = (exp.Paren, exp.Cast, exp.Distinct, exp.Lower, exp.Upper, exp.Trim, exp.Round)
_TAKES_A_COLUMN = (
    exp.Sum,
    exp.Avg,
    exp.Min,
    exp.Max,
    exp.Count,
    exp.Group,
    exp.Ordered,
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
)


def reject_misread_names(sql: str, catalog: Catalog) -> None:
    """
    SQLite takes an unknown "name" for text, so that `"age" >= 60` is silently true of every row. Where a column must
    have been meant, have SQLite compile it in backticks, which are never text. `city = "Oslo"` is left as it is.
    """
    if catalog.source.dialect != "sqlite" or '"' not in sql:
        return
    tree = parse_query(sql, "sqlite")
    tables = [table for node in tree.find_all(exp.Table) if (table := catalog.table(node.name))]
    meant = {column.name for column in tree.find_all(exp.Column) if _stands_for_a_column(column)}
    doubtful = {name for name in meant if f'"{name}"' in sql and not any(table.column(name) for table in tables)}
    if tables and doubtful and isinstance(tree, exp.Query):
        for name in doubtful:
            sql = sql.replace(f'"{name}"', f"`{name.replace('`', '``')}`")
        catalog.source.query(f"EXPLAIN {sql}", max_rows=1)


def _stands_for_a_column(column: exp.Column) -> bool:
    node: exp.Expr = column
    while isinstance(node.parent, _KEEPS_A_COLUMN) and node.arg_key in ("this", "expressions"):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Predicate):  # Unless it may be the value, as in "Oslo" = city.
        return node.arg_key == "this" and len(list(parent.find_all(exp.Column))) == 1
    if isinstance(parent, exp.Select):  # Unless it may be a label, as in SELECT "total", count(*) ... UNION ...
        return not parent.find_ancestor(exp.SetOperation)
    return isinstance(parent, _TAKES_A_COLUMN)


def with_hint(error: QueryError, sql: str, catalog: Catalog, other_sources: Sequence[Catalog] = ()) -> QueryError:
    message = _ENGINES_GUESS.sub("", str(error))
    if not _UNKNOWN_NAME.search(message):
        return QueryError(message)
    try:
        hints = list(dict.fromkeys(_hints(parse_query(sql, catalog.source.dialect), message, catalog, other_sources)))
    except ToolError:
        hints = []
    return QueryError(" ".join([message.rstrip(".!") + ".", *hints[:3]]))


def _hints(tree: exp.Expr, message: str, catalog: Catalog, other_sources: Sequence[Catalog]) -> Iterator[str]:
    def blamed(name: str) -> bool:
        """Names stand quoted or last in these messages, which tells a column `table` from the word."""
        return bool(name and re.search(rf"""([."'`]|: |name ){re.escape(name)}(["'`]|$| does)""", message, re.I))

    ctes = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    used: dict[str, Table] = {}
    for node in tree.find_all(exp.Table):
        table = catalog.table(node.name, node.db or None)
        if table:
            used[table.full_name] = table
        if blamed(node.name) and node.name.casefold() not in ctes and not re.search(r"\bcolumn\b", message, re.I):
            yield _table_hint(node.name, catalog, other_sources)
    for column in tree.find_all(exp.Column):
        if used and blamed(column.name) and re.search(r"\bcolumn\b", message, re.I):
            yield _column_hint(column.name, list(used.values()), catalog)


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
