"""The `hide` setting: tables and columns that the model neither sees nor reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile

from sqlglot import exp

from iquery.data.schema import Join, Table
from iquery.errors import Refused

_SENTENCE = re.compile(r"(?<=[。；！？])|(?<=[.;!?] )")
_NAME = re.compile(r"[a-z0-9_$]+")
_READS_BY_NAME = re.compile(r"query(_table)?|(query|table|schema|database|cursor)_to_xml\w*|ts_stat|ts_rewrite")


class Hiding:
    """A pattern names a table, a column of any table, or `table.column`; in any case, with `*` and `?`."""

    def __init__(self, patterns: Sequence[str], tables: Sequence[Table]) -> None:
        self._patterns = [pattern.casefold() for pattern in patterns]
        self._all = tables
        self._tables = {table.full_name for table in tables if self._hides(table.name, table.full_name)}
        self._columns = {table.full_name: self._hidden_columns(table) for table in tables if patterns}
        self._tables |= {
            table.full_name
            for table in tables
            if patterns and len(self._columns[table.full_name]) == len(table.columns)
        }
        self._names = {name for pattern in self._patterns if (name := pattern.rpartition(".")[2]).isidentifier()}
        self._inside: set[str] = set()  # Column names that only hidden tables have.
        for table in tables if patterns else ():
            if table.full_name in self._tables:
                self._names.add(table.name.casefold())
                self._inside.update(column.name.casefold() for column in table.columns)
            for column in table.columns:
                if column.name.casefold() in self._columns[table.full_name]:
                    self._names.update(name.casefold() for name in (column.name, *column.synonyms))
        shown = (table for table in tables if patterns and table.full_name not in self._tables)
        self._inside -= {column.name.casefold() for table in shown for column in table.columns}

    def _hides(self, *names: str) -> bool:
        return any(
            name.casefold() == pattern or fnmatchcase(name.casefold(), pattern)
            for pattern in self._patterns
            for name in names
        )

    def _hidden_columns(self, table: Table) -> set[str]:
        return {
            column.name.casefold()
            for column in table.columns
            if self._hides(column.name, f"{table.name}.{column.name}", f"{table.full_name}.{column.name}")
        }

    def unmatched(self) -> list[str]:
        """Patterns that hide nothing, and so are probably misspelt."""
        return [pattern for pattern in self._patterns if Hiding([pattern], self._all)._hides_nothing()]

    def _hides_nothing(self) -> bool:
        return not self._tables and not any(self._columns.values())

    def visible_tables(self) -> list[Table]:
        if not self._patterns:
            return list(self._all)
        return [self._visible_part(table) for table in self._all if table.full_name not in self._tables]

    def _visible_part(self, table: Table) -> Table:
        name = table.full_name
        return replace(
            table,
            columns=[
                replace(column, description=self._redacted(column.description, column.name))
                for column in table.columns
                if self._shows(name, [column.name])
            ],
            primary_key=table.primary_key if self._shows(name, table.primary_key) else (),
            unique_keys=[key for key in table.unique_keys if self._shows(name, key)],
            foreign_keys=[join for join in table.foreign_keys if self._shows_join(join)],
            description=self._redacted(table.description),
        )

    def _shows(self, table: str, columns: Iterable[str]) -> bool:
        hidden = self._columns.get(table, set())
        return table not in self._tables and not any(column.casefold() in hidden for column in columns)

    def _shows_join(self, join: Join) -> bool:
        return self._shows(join.table, join.columns) and self._shows(join.target, join.target_columns)

    def _redacted(self, text: str, own_name: str = "") -> str:
        """Each paragraph up to its first sentence that names something hidden: the next may go on about it."""
        names = self._names - {own_name.casefold()}
        kept = (takewhile(lambda part: not _mentions(part, names), _SENTENCE.split(line)) for line in text.split("\n"))
        return "\n".join(filter(None, ("".join(parts).strip() for parts in kept)))

    def shows_note(self, *texts: str) -> bool:
        return not self._patterns or not _mentions(" ".join(texts), self._names | self._inside)

    def check(self, query: exp.Expr) -> None:
        """Errs toward refusing: a name that could be a hidden column's is taken for it."""
        if not isinstance(query, exp.Query | exp.Values) or query.find(exp.Summarize, exp.Describe, exp.Show):
            raise _refusal("Only SELECT queries can run, since other statements may list hidden names")
        if any(_READS_BY_NAME.fullmatch(call.name.casefold()) for call in query.find_all(exp.Anonymous)):
            raise _refusal("A function that runs other SQL cannot be checked")
        own = {cte.alias.casefold() for cte in query.find_all(exp.CTE)}
        for test in query.find_all(exp.In):  # SQLite's `x IN table`.
            if (field := test.args.get("field")) and field.name.casefold() in {t.name.casefold() for t in self._all}:
                raise _refusal("Write IN (SELECT ...) in full")
        for node in query.find_all(exp.Table):
            tables = self._tables_named(node)
            makes_rows = isinstance(node.this, exp.GenerateSeries | exp.Unnest) or node.name.casefold() == "dual"
            if not tables and not makes_rows and (node.db or node.name.casefold() not in own):
                raise _refusal(f"{node.name or node.this.name} is not one of the tables that you can read")
            for table in tables:
                if table.full_name in self._tables:
                    raise _refusal(f"{node.name} is not one of the tables that you can read")
                if hidden := self._columns[table.full_name]:
                    _check_columns(node, hidden, query)

    def _tables_named(self, node: exp.Table) -> list[Table]:
        named = [table for table in self._all if table.name.casefold() == node.name.casefold()]
        in_schema = [table for table in named if (table.schema or "").casefold() == node.db.casefold()]
        return in_schema or named


def _mentions(text: str, names: set[str]) -> bool:
    folded = text.casefold()
    words = set(_NAME.findall(folded))
    return any(name in words if _NAME.fullmatch(name) else name in folded for name in names)


def _check_columns(node: exp.Table, hidden: set[str], query: exp.Expr) -> None:
    """Look at the SELECT that reads the table, and at all within it."""
    select = node.find_ancestor(exp.Select)
    alias = node.alias_or_name.casefold()
    every_column = _refusal(f"This would read every column of {node.name}. Name the columns that you need")
    group = node.find_ancestor(exp.Subquery, exp.Select)  # A join in brackets, which may rename all that it holds.
    renamed = node.alias_column_names or (isinstance(group, exp.Subquery) and group.alias)
    if select is None or renamed or select.find(exp.Columns, exp.PositionalColumn, exp.Pivot):
        raise every_column
    if any(join.method == "NATURAL" for join in select.find_all(exp.Join)):
        raise every_column
    for star in select.find_all(exp.Star):
        owner = star.parent.table.casefold() if isinstance(star.parent, exp.Column) else ""
        if (owner == alias or (not owner and star.parent_select is select)) and not isinstance(star.parent, exp.Count):
            raise every_column
    others = {table.alias_or_name.casefold() for table in query.find_all(exp.Table)} - {alias}
    quoted_fields = (text for text in select.find_all(exp.Literal) if isinstance(text.parent, exp.Column | exp.Dot))
    for name in (*select.find_all(exp.Identifier), *quoted_fields):
        column = name.parent if isinstance(name.parent, exp.Column) else None
        if column and name.name.casefold() == alias and name is column.this:
            raise every_column  # A table's bare name is its whole row.
        is_label = isinstance(name.parent, exp.Table | exp.TableAlias) or name.arg_key == "alias"
        if name.name.casefold() in hidden and not is_label and not (column and column.table.casefold() in others):
            raise _refusal(f"The column {name.name} cannot be read")


def _refusal(reason: str) -> Refused:
    return Refused(f"{reason}. The user keeps some tables and columns from the model (IQUERY_HIDE).")
