"""A share whose base has shrunk, because an inner join dropped the rows that have nothing to look up."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.joins import key_pairs
from iquery.checks.sql.nulls import may_be_null
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Relation, clause_of, own_nodes

_DOUBT = Message("the join to {target} drops rows from {base}", "与 {target} 的连接使 {base} 少算了一些行")
_SHRUNK = Message(
    "{base} leaves out the rows where {key} is NULL, as the join to {target} drops them. "
    "If the share is of all rows, make that a LEFT JOIN.",
    "与 {target} 的连接去掉了 {key} 为 NULL 的行，{base} 没有计入它们。如果占比应以全部行为基数，请改用 LEFT JOIN。",
)


def rows_lost_in_join(query: RanQuery) -> Iterator[Message]:
    for pair in key_pairs(query):
        join = pair.condition.find_ancestor(exp.Join, exp.Select)
        if not isinstance(pair.condition, exp.EQ) or not isinstance(join, exp.Join) or join.side:
            continue
        select = pair.relations[0].select
        if pair.left.is_key == pair.right.is_key or not (base := _base(select)):
            continue
        key, target = (
            (pair.condition.expression, pair.relations[0])
            if pair.left.is_key
            else (pair.condition.this, pair.relations[1])
        )
        if join.this is not target.node or _is_filtered_or_grouped(query, select, target):
            continue
        doubt = _DOUBT(target=target.label, base=query.shown(base))
        if may_be_null(query, key, doubt):
            lost = query.rows_of(select, "1", f"{query.spelt(key)} IS NULL", without=pair.condition)
            if query.probes.exists(lost, doubt):
                yield _SHRUNK(base=query.shown(base), key=query.shown(key), target=target.label)
                return


def _base(select: exp.Select) -> exp.Count | None:
    """The count of all rows that something is divided by."""
    for division in (node for node in own_nodes(select) if isinstance(node, exp.Div)):
        for node in own_nodes(division.expression):
            if (
                isinstance(node, exp.Count)
                and not node.find(exp.Case, exp.If)
                and not isinstance(node.parent, exp.Filter)
            ):
                return node
    return None


def _is_filtered_or_grouped(query: RanQuery, select: exp.Select, target: Relation) -> bool:
    columns = (node for node in own_nodes(select) if isinstance(node, exp.Column))
    return any(query.names.owner(each) is target and clause_of(each) in ("where", "group") for each in columns)
