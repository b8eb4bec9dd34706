"""The tables that a LangChain SQLDatabase was told to include or ignore."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sqlglot import exp

from iquery.data.schema import Table
from iquery.data.sources.query import tables_in
from iquery.errors import Refused


@dataclass(frozen=True)
class TableFilter:
    names: tuple[str, ...]
    schema: str | None
    default_schema: str | None

    @classmethod
    def of(cls, db: Any) -> Self | None:
        if not any(getattr(db, name, None) for name in ("_include_tables", "_ignore_tables", "_schema")):
            return None
        return cls(tuple(sorted(db.get_usable_table_names())), db._schema, db._engine.dialect.default_schema_name)

    def keep(self, tables: list[Table]) -> list[Table]:
        schema = None if self.schema == self.default_schema else self.schema
        kept = {table.full_name: table for table in tables if table.schema == schema and table.name in self.names}
        return [
            replace(table, foreign_keys=[join for join in table.foreign_keys if join.target in kept])
            for table in kept.values()
        ]

    def check(self, tree: exp.Expr, dialect: str) -> None:
        """Refuse a query that reads any other table, or that lists tables."""
        if isinstance(tree, exp.Command):
            raise Refused(f"{tree.name} is not available, as this source is limited to some tables. Use SELECT.")
        allowed = {((self.schema or self.default_schema or "").casefold(), name.casefold()) for name in self.names}
        for table in tables_in(tree, dialect):
            name = table.name or table.this.name
            makes_rows = not table.name and not name.casefold().startswith(("pragma_", "duckdb_", "pg_", "dbstat"))
            schema = table.db or self.default_schema or ""
            if not makes_rows and (schema.casefold(), name.casefold()) not in allowed:
                raise Refused(f"{exp.table_name(table) or name} is not among the tables that this source allows.")
