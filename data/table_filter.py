"""The tables that a LangChain SQLDatabase was told to include or ignore."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from iquery.data.schema import Table
from iquery.errors import Refused


@dataclass(frozen=True)
class TableFilter:
    names: tuple[str, ...]
    schema: str | None

    @classmethod
    def of(cls, db: Any) -> Self | None:
        if not any(getattr(db, name, None) for name in ("_include_tables", "_ignore_tables", "_schema")):
            return None
        return cls(tuple(sorted(db.get_usable_table_names())), db._schema)

    def keep(self, tables: list[Table]) -> list[Table]:
        # The default schema has no name in a Table, so a schema that no table names is the default one.
        schema = self.schema if any(table.schema == self.schema for table in tables) else None
        kept = {table.full_name: table for table in tables if table.schema == schema and table.name in self.names}
        return [
            replace(table, foreign_keys=[join for join in table.foreign_keys if join.target in kept])
            for table in kept.values()
        ]

    def check(self, tree: exp.Expr) -> None:
        """Refuse a query that reads any other table, or that lists tables."""
        allowed = {name.casefold() for name in self.names}
        if isinstance(tree, exp.Command):
            raise Refused(f"{tree.name} is not available, as this source is limited to some tables. Use SELECT.")
        ctes = _references_to_ctes(tree)
        for table in tree.find_all(exp.Table):
            other_schema = table.db.casefold() not in ("", (self.schema or "").casefold())
            if id(table) not in ctes and (other_schema or table.name.casefold() not in allowed):
                raise Refused(f"{exp.table_name(table) or table.this} is not among the tables that this source allows.")


def _references_to_ctes(tree: exp.Expr) -> set[int]:
    try:
        scopes = traverse_scope(tree.this if isinstance(tree, exp.Describe) else tree)
    except SqlglotError:
        return set()
    return {id(table) for scope in scopes for table in scope.tables if not table.db and table.name in scope.cte_sources}
