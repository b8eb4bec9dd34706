"""A query that has passed the guard. It is parsed once, and its tree travels with it."""

from contextlib import suppress
from dataclasses import dataclass

from sqlglot import Dialect, exp

from iquery.data.sources.guard import parse_query
from iquery.errors import ToolError


@dataclass(frozen=True)
class ParsedQuery:
    sql: str  # As it was written, and as it is sent.
    tree: exp.Expr  # Shared, and never changed.


def tree_of(sql: str, dialect: str | None) -> exp.Expr | None:
    """A stored step's tree: the guard's own, while that is cached. Where no dialect was stored, any that parses."""
    for each in ("sqlite", "postgres", "mysql", "duckdb") if dialect is None else (dialect,):
        with suppress(ToolError):
            return parse_query(sql, each)
    return None


def tables_in(tree: exp.Expr, dialect: str = "") -> list[exp.Table]:
    """Each place where a query reads a table, a view or a table function. Its own CTEs are none of these."""
    grammar = Dialect.get_or_raise(dialect)
    return [table for table in tree.find_all(exp.Table) if not _is_cte(table, grammar)]


def _is_cte(table: exp.Table, grammar: Dialect) -> bool:
    """Whether a WITH clause in reach defines the name. Within the clause, only earlier entries are in reach."""

    def resolved(name: exp.Expr) -> str:
        """To PostgreSQL "Staff" is not staff, and to MySQL neither is Staff."""
        return grammar.normalize_identifier(name.copy()).name

    inside: exp.Expr | None = None
    node: exp.Expr | None = table
    while node and not table.db:
        if isinstance(node, exp.CTE):
            inside = node
        if isinstance(node, exp.Query):
            for cte in node.ctes:
                if cte is inside and not cte.parent.args.get("recursive"):  # type: ignore[union-attr]
                    break
                if cte.alias.casefold() == table.name.casefold() and resolved(cte.args["alias"].this) == resolved(
                    table.this
                ):
                    return True
        node = node.parent
    return False
