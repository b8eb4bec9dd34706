"""A join whose two columns have no value in common."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql.joins import KeyPair, key_pairs
from iquery.checks.sql.probes import SCREEN_ROWS
from iquery.checks.sql.query import RanQuery

_DOUBT = Message("{left} and {right} share no value", "{left} 与 {right} 没有任何相同的值")
_DISJOINT = Message(
    "{left} and {right} have no value in common, so matching them finds nothing.",
    "{left} 与 {right} 没有任何相同的值，按它们匹配不到任何行。",
)
_EXAMPLES = Message("They look like {one} and {other}.", "两列的值分别形如 {one} 和 {other}。")
_CHECK = Message("Check that these are the right keys, written alike.", "请检查连接键是否正确、写法是否一致。")


def disjoint_keys(query: RanQuery) -> Iterator[Message]:
    probes = query.probes
    for pair in key_pairs(query):
        left, right = pair.left, pair.right
        if left.column is right.column or _result_shows_a_match(query, pair):
            continue
        one, other = f"a.{probes.name(left)}", f"b.{probes.name(right)}"
        first, second = (
            probes.sample(side.table, [side.column.name], SCREEN_ROWS).removesuffix("first_rows")
            for side in (left, right)
        )
        if probes.screen(probes.limited(f"SELECT 1 FROM {first} a WHERE {one} IN (SELECT {other} FROM {second} b)", 1)):
            continue
        whole = f"SELECT 1 FROM {probes.table(left)} a WHERE {one} IN (SELECT {other} FROM {probes.table(right)} b)"
        if probes.exists(whole, _DOUBT(left=left.shown, right=right.shown)) is not False:
            continue
        examples = [probes.first_values(side) for side in (left, right)]
        if all(examples):  # A table that is still empty is no mistake of the query's.
            fact = _DISJOINT(left=left.shown, right=right.shown)
            if probes.shows_values(left) and probes.shows_values(right):
                fact += _EXAMPLES(one=quoted(examples[0][0]), other=quoted(examples[1][0]))
            yield (fact + _CHECK).at(pair.condition)


def _result_shows_a_match(query: RanQuery, pair: KeyPair) -> bool:
    condition = pair.condition
    if isinstance(condition, exp.Join) and not condition.side:
        return condition.parent is query.tree and query.matched_rows
    if query.held_for_some_row(condition):
        return not isinstance(condition, exp.Not)
    optional = [relation for relation in pair.relations if relation.is_optional]
    for item, cells in query.result_columns if len(optional) == 1 else []:
        column = item.this if isinstance(item, exp.AggFunc) else item
        if isinstance(column, exp.Column) and query.names.owner(column) is optional[0] and any(cells):
            return True
    return False
