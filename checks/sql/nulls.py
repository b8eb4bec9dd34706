"""Whether a column can be NULL where it is read."""

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored


def may_be_null(query: RanQuery, column: exp.Column, doubt: Message) -> bool:
    """The table alone is asked, which is cheaper than the query's joins, and serves later queries too."""
    node: Stored | exp.Expr = column
    while isinstance(node, exp.Column):
        owner, definitions = query.names.owner(node), query.names.definitions(node)
        if len(definitions) != 1 or (owner and (owner.is_optional or _hides_an_outer_join(owner.query))):
            return bool(definitions)
        node = definitions[0]
    if not isinstance(node, Stored):
        return not isinstance(node, exp.Count | exp.Literal | exp.Coalesce)
    if not node.column.nullable or node.table.primary_key == (node.column.name,):
        return False
    probes = query.probes
    if (profile := probes.profile(node)) and profile.nulls:
        return True
    return bool(probes.exists(f"SELECT 1 FROM {probes.table(node)} WHERE {probes.name(node)} IS NULL", doubt))


def _hides_an_outer_join(inner: exp.Expr | None) -> bool:
    """A * leads straight to the stored column, past the joins on the way."""
    return isinstance(inner, exp.Select) and inner.is_star and any(join.side for join in inner.find_all(exp.Join))
