"""A query that has passed the guard. It is parsed once, and its tree travels with it."""

from dataclasses import dataclass

from sqlglot import exp


@dataclass(frozen=True)
class ParsedQuery:
    sql: str  # As it was written, and as it is sent.
    tree: exp.Expr  # Shared, and never changed.


def tables_in(tree: exp.Expr) -> list[exp.Table]:
    """Each place where a query reads a table, a view or a table function. Its own CTEs are none of these."""
    return [table for table in tree.find_all(exp.Table) if not _is_cte(table)]


def _is_cte(table: exp.Table) -> bool:
    """Whether a WITH clause in reach defines the name. Within the clause, only earlier entries are in reach."""
    inside: exp.Expr | None = None
    node: exp.Expr | None = table
    while node and not table.db:
        if isinstance(node, exp.CTE):
            inside = node
        if isinstance(node, exp.Query):
            for cte in node.ctes:
                if cte is inside and not cte.parent.args.get("recursive"):  # type: ignore[union-attr]
                    break
                if cte.alias.casefold() == table.name.casefold():
                    return True
        node = node.parent
    return False
