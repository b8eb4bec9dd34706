"""Whether a query would read something that is withheld. In doubt, it would."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sqlglot import exp

from iquery.data.schema import Table
from iquery.data.sources.query import tables_in

_READS_BY_NAME = re.compile(r"query(_table)?|(query|table|schema|database|cursor)_to_xml\w*|ts_stat|ts_rewrite")
_ROW_IDS = {"rowid", "oid", "_rowid_", "_rowid"}  # In SQLite and MySQL, other names for an integer primary key.


class Withheld:
    """Some tables and columns of a source. Tables go by their full names, and columns by their folded ones."""

    def __init__(self, everything: Sequence[Table], dialect: str, routines: Collection[str] = ()) -> None:
        self.tables: set[str] = set()
        self.columns: dict[str, set[str]] = defaultdict(set)
        self.dialect = dialect
        self._routines = {name.casefold() for name in routines}
        self._by_name: dict[str, list[Table]] = defaultdict(list)
        for table in everything:
            self._by_name[table.name.casefold()].append(table)

    def add(self, table: Table, columns: Collection[str] | None = None) -> bool:
        """Withhold some of a table's columns, or all. Tells whether any was new."""
        own = {column.name.casefold() for column in table.columns}
        new = (own if columns is None else own.intersection(columns)) - self.columns[table.full_name]
        self.columns[table.full_name] |= new
        if self.columns[table.full_name] == own:
            self.tables.add(table.full_name)
        return bool(new)

    def unknowns(self, query: exp.Expr) -> Iterator[str]:
        """Each way in which the query reads what is no table of the source, and so could read anything."""
        if not isinstance(query, exp.Query | exp.Values) or query.find(exp.Summarize, exp.Describe, exp.Show):
            yield "Only SELECT queries can run, since other statements may list hidden names"
        for call in query.find_all(exp.Func):
            for name in map(str.casefold, [call.name] if isinstance(call, exp.Anonymous) else call.sql_names()):
                if name in self._routines or _READS_BY_NAME.fullmatch(name):
                    yield f"{name}() runs other SQL, which cannot be checked"
        for node in tables_in(query, self.dialect):
            makes_rows = isinstance(node.this, exp.GenerateSeries | exp.Unnest) or node.name.casefold() == "dual"
            if not makes_rows and not self.tables_named(node):
                yield _not_readable(node)

    def reads(self, query: exp.Expr, schema: str | None = None) -> Iterator[str]:
        """Each way in which it reads something withheld. `schema` is that of the view whose query it is."""
        for node in query.find_all(exp.Table):  # With CTEs' names, which an engine may resolve otherwise.
            for table in self.tables_named(node, schema):
                if table.full_name in self.tables:
                    yield _not_readable(node)
                elif hidden := self.columns.get(table.full_name):
                    yield from self._columns_read(node, table, hidden, query)

    def tables_named(self, node: exp.Table, schema: str | None = None) -> list[Table]:
        named = self._by_name.get(node.name.casefold(), [])
        schemas = {node.db.casefold()} if node.db else {"", (schema or "").casefold()}
        return [table for table in named if (table.schema or "").casefold() in schemas] or named

    def _columns_read(self, node: exp.Table, table: Table, hidden: set[str], query: exp.Expr) -> Iterator[str]:
        """Looks at the SELECT that reads the table, and at all within it."""
        select, alias = node.find_ancestor(exp.Select), node.alias_or_name.casefold()
        every_column = f"This would read every column of {node.name}. Name the columns that you need"
        if select is None or _takes_every_column(select, node):
            yield every_column
            return
        if hidden.intersection(map(str.casefold, table.primary_key)):
            hidden = hidden | _ROW_IDS
        others = {other.alias_or_name.casefold() for other in query.find_all(exp.Table)} - {alias}
        fields = (text for text in select.find_all(exp.Literal) if isinstance(text.parent, exp.Column | exp.Dot))
        for name in (*select.find_all(exp.Identifier), *fields):
            if isinstance(name.parent, exp.Table | exp.TableAlias) or name.arg_key == "alias":
                continue
            word, column = name.name.casefold(), name.parent if isinstance(name.parent, exp.Column) else None
            is_qualifier = column is not None and name is not column.this
            is_its_own = column is not None and not is_qualifier and column.table.casefold() == alias
            if word in hidden and not (column and column.table.casefold() in others):
                yield f"The column {name.name} cannot be read"
            elif word == alias and not is_qualifier and not (is_its_own and table.column(word)):
                yield every_column  # A table's bare name is its whole row, as in to_json(s) and s.to_json().
            elif self.dialect == "postgres" and is_its_own and not table.column(word):  # s.to_json is to_json(s).
                yield f"{node.name} has no column {name.name} that you can read"


def _takes_every_column(select: exp.Select, node: exp.Table) -> bool:
    group = node.find_ancestor(exp.Subquery, exp.Select)  # A join in brackets, which may rename all that it holds.
    if node.alias_column_names or (isinstance(group, exp.Subquery) and group.alias):
        return True
    if select.find(exp.Columns, exp.PositionalColumn, exp.Pivot):
        return True
    for star in select.find_all(exp.Star):
        owner = star.parent.table.casefold() if isinstance(star.parent, exp.Column) else ""
        is_its_own = owner == node.alias_or_name.casefold() if owner else star.parent_select is select
        if is_its_own and not isinstance(star.parent, exp.Count):
            return True
    return any(join.method == "NATURAL" for join in select.find_all(exp.Join))


def _not_readable(node: exp.Table) -> str:
    return f"{node.name or node.this.name} is not one of the tables that you can read"
