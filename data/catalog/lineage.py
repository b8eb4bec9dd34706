"""Where else a column's values show: in views, generated columns, child tables and foreign keys."""

from collections.abc import Sequence
from functools import lru_cache

import sqlglot
from sqlglot import exp

from iquery.data.catalog.access import Withheld
from iquery.data.schema import Definitions, Table
from iquery.data.sources.query import tables_in

_CLOCKS = (exp.CurrentDate, exp.CurrentDatetime, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtimestamp)


def follow(withheld: Withheld, tables: Sequence[Table], definitions: Definitions, *, strictly: bool) -> None:
    """
    Withhold all that is made from what is withheld already.

    `strictly`: so is a view that only filters by such a column, and one whose sources cannot all be told.
    """
    by_name = {table.full_name: table for table in tables}
    family = [(by_name[a], by_name[b]) for a, b in definitions.parents if a in by_name and b in by_name]

    def spread(pairs: Sequence[tuple[Table, Table]]) -> bool:
        return any(withheld.add(to, _columns_of(withheld, origin)) for to, origin in pairs)

    def derive(table: Table) -> bool:
        if table.full_name in withheld.tables:
            return False
        if table.kind == "table":
            return withheld.add(table, _derived_columns(withheld, table, definitions))
        return withheld.add(table, _view_columns(withheld, table, definitions.views.get(table.full_name, ""), strictly))

    while spread(family):  # A child has its parent's columns.
        pass
    upward = [(parent, child) for child, parent in family]  # A parent shows its children's rows.
    while any([spread(upward), *map(derive, tables)]):
        pass


def is_plain_view(view: Table, known: Withheld, definitions: Definitions, depth: int = 0) -> bool:
    """Whether its rows change only when the source's own tables do: not with the clock, or with another database."""
    query = _view_query(definitions.views.get(view.full_name, ""), known.dialect)
    if query is None or depth > 20 or any(known.unknowns(query)) or query.find(exp.Anonymous, *_CLOCKS):
        return False
    if any(literal.name.casefold() == "now" for literal in query.find_all(exp.Literal)):
        return False
    return all(
        (not node.db or node.db in (table.schema, definitions.default_schema))
        and (table.kind != "view" or is_plain_view(table, known, definitions, depth + 1))
        for node in tables_in(query, known.dialect)
        for table in known.tables_named(node, view.schema)
    )


def _columns_of(withheld: Withheld, table: Table) -> set[str] | None:
    return None if table.full_name in withheld.tables else withheld.columns[table.full_name]


def _derived_columns(withheld: Withheld, table: Table, definitions: Definitions) -> set[str]:
    hidden = withheld.columns[table.full_name]
    generated = definitions.generated.get(table.full_name, {}) if hidden else {}
    found = {name for name, sql in generated.items() if _mentions(sql, hidden, withheld.dialect)}
    for key in table.foreign_keys:
        if key.target not in withheld.tables:  # To hide a table is not to hide which of its rows others refer to.
            targets = withheld.columns[key.target]
            found.update(
                own for own, to in zip(key.columns, key.target_columns, strict=False) if to.casefold() in targets
            )
    return {name.casefold() for name in found}


def _mentions(sql: str, names: set[str], dialect: str) -> bool:
    try:
        return any(token.text.casefold() in names for token in sqlglot.tokenize(sql, dialect))
    except sqlglot.errors.SqlglotError:
        return True


def _view_columns(withheld: Withheld, view: Table, sql: str, strictly: bool) -> set[str] | None:
    """Those of its columns that are made from something withheld; None for all."""
    text = sql.casefold()
    if not strictly and not any(
        name.rpartition(".")[2].casefold() in text for name, some in withheld.columns.items() if some
    ):
        return set()
    query = _view_query(sql, withheld.dialect)
    if query is None or (strictly and any(withheld.unknowns(query))):
        return None if strictly else set()
    if not any(withheld.reads(query, view.schema)):
        return set()
    items = _select_list(query, withheld, view.schema) if isinstance(query, exp.Select) else []
    if len(items) != len(view.columns):
        return None
    rest = query.copy()
    rest.set("expressions", [])
    for clause in () if strictly else ("where", "order", "having"):
        rest.set(clause, None)

    def reads(item: exp.Expr) -> bool:
        rest.set("expressions", [item.copy()])
        return any(withheld.reads(rest, view.schema))

    if reads(exp.null()):
        return None
    tainted = [position for position, item in enumerate(items) if reads(item)]
    # A clause or another item may refer to an item by its alias or its number.
    aliases = {items[position].alias.casefold() for position in tainted}
    numbers = {str(position + 1) for position in tainted}
    rest.set("expressions", [item.copy() for position, item in enumerate(items) if position not in tainted])
    if any(column.name.casefold() in aliases and not column.table for column in rest.find_all(exp.Column)):
        return None
    if any(
        each.name in numbers and isinstance(each.parent, exp.Ordered | exp.Group) for each in rest.find_all(exp.Literal)
    ):
        return None
    return {view.columns[position].name.casefold() for position in tainted}


def _select_list(query: exp.Select, withheld: Withheld, schema: str | None) -> list[exp.Expr]:
    """With each plain star spelt out; none where that cannot be done."""
    sources = [clause.this for clause in (query.args.get("from_"), *query.args.get("joins", ())) if clause]
    items: list[exp.Expr] = []
    for item in query.expressions:
        if not item.is_star:
            items.append(item)
            continue
        if any(item.find(exp.Star).args.values()):  # EXCLUDE, REPLACE and the like.
            return []
        for source in sources:
            if item.text("table").casefold() in ("", source.alias_or_name.casefold()):
                tables = withheld.tables_named(source, schema) if isinstance(source, exp.Table) else []
                if len(tables) != 1:
                    return []
                items += [exp.column(column.name, source.alias_or_name) for column in tables[0].columns]
    return items


@lru_cache(maxsize=4096)
def _view_query(sql: str, dialect: str) -> exp.Expr | None:
    """`sql` is a query, or the CREATE VIEW statement around one."""
    try:
        tree = sqlglot.parse_one(sql, dialect=dialect)
    except Exception:  # Odd input makes the parser raise more than its own errors.
        return None
    query = tree.expression if isinstance(tree, exp.Create) else tree
    return query.unnest() if isinstance(query, exp.Query | exp.Values) else None
