"""The `hide` setting: tables and columns that the model neither sees nor reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, takewhile

from sqlglot import exp

from iquery.data.catalog.access import Withheld
from iquery.data.catalog.lineage import follow
from iquery.data.schema import Definitions, Join, Table
from iquery.errors import Refused

_SENTENCE = re.compile(r"(?<=[。；！？])|(?<=[.;!?] )")
_NAME = re.compile(r"[a-z0-9_$]+")


class Hiding:
    """A pattern names a table, a column of any table, or `table.column`; in any case, with `*` and `?`."""

    def __init__(self, patterns: Sequence[str], tables: Sequence[Table], definitions: Definitions, dialect: str):
        patterns = [pattern.casefold() for pattern in patterns]
        self._all, self._hidden = tables, Withheld(tables, dialect, definitions.routines)
        self.unmatched = [pattern for pattern in patterns if not self._hide(pattern)]  # Probably misspelt.
        self._names = {name for pattern in patterns if (name := pattern.rpartition(".")[2]).isidentifier()}
        for table in tables:
            if table.full_name in self._hidden.tables:
                self._names.add(table.name.casefold())
            else:
                hidden = (column for column in table.columns if not self._shows(table.full_name, [column.name]))
                self._names.update(name.casefold() for column in hidden for name in (column.name, *column.synonyms))
        named = set(self._hidden.tables)
        follow(self._hidden, tables, definitions, strictly=True)
        self.also_hidden = sorted(self._hidden.tables - named)  # Whole tables and views that no pattern names.
        self._names.update(name.rpartition(".")[2].casefold() for name in self.also_hidden)
        # Column names that only hidden tables and columns have.
        self._inside = set(chain(*self._hidden.columns.values())) - {
            column.name.casefold() for table in self.visible_tables() for column in table.columns
        }

    def _hide(self, pattern: str) -> bool:
        """Tells whether the pattern matches anything."""

        def matches(*names: str) -> bool:
            return any(name.casefold() == pattern or fnmatchcase(name.casefold(), pattern) for name in names)

        matched = False
        for table in self._all:
            whole = matches(table.name, table.full_name)
            columns = {
                column.name.casefold()
                for column in table.columns
                if whole or matches(column.name, f"{table.name}.{column.name}", f"{table.full_name}.{column.name}")
            }
            self._hidden.add(table, columns)
            matched |= bool(columns)
        return matched

    def visible_tables(self) -> list[Table]:
        return [self._visible_part(table) for table in self._all if table.full_name not in self._hidden.tables]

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
        return self._hidden.columns[table].isdisjoint(map(str.casefold, columns))

    def _shows_join(self, join: Join) -> bool:
        return self._shows(join.table, join.columns) and self._shows(join.target, join.target_columns)

    def _redacted(self, text: str, own_name: str = "") -> str:
        """Each paragraph up to its first sentence that names something hidden: the next may go on about it."""
        names = self._names - {own_name.casefold()}
        kept = (takewhile(lambda part: not _mentions(part, names), _SENTENCE.split(line)) for line in text.split("\n"))
        return "\n".join(filter(None, ("".join(parts).strip() for parts in kept)))

    def shows_note(self, *texts: str) -> bool:
        return not _mentions(" ".join(texts), self._names | self._inside)

    def check(self, query: exp.Expr) -> None:
        for reason in chain(self._hidden.unknowns(query), self._hidden.reads(query)):
            raise Refused(f"{reason}. The user keeps some tables and columns from the model (IQUERY_HIDE).")


def _mentions(text: str, names: set[str]) -> bool:
    folded = text.casefold()
    words = set(_NAME.findall(folded))
    return any(name in words if _NAME.fullmatch(name) else name in folded for name in names)
