"""The pairs of columns by which a query matches the rows of two tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Relation, Stored, conjuncts


@dataclass(frozen=True)
class KeyPair:
    condition: exp.Expr  # The equality, the IN, or the join that has USING.
    left: Stored
    right: Stored
    relations: tuple[Relation, ...]


@lru_cache(maxsize=1)  # Several rules ask in turn.
def key_pairs(query: RanQuery) -> tuple[KeyPair, ...]:
    return tuple(_key_pairs(query))


def _key_pairs(query: RanQuery) -> Iterator[KeyPair]:
    names = query.names
    for select in query.find(exp.Select):
        joins, relations = select.args.get("joins") or [], names.relations(select)
        for clause in (select.args.get("where"), *(join.args.get("on") for join in joins)):
            for condition in conjuncts(clause):
                yield from _of_condition(query, condition)
        for join in joins:
            place = next((place for place, relation in enumerate(relations) if relation.node is join.this), 0)
            for name in (item.name for item in join.args.get("using") or []):
                left = next((relation for relation in relations[:place] if names.provides(relation, name)), None)
                sides = [*names.provides(left, name), *names.provides(relations[place], name)] if left else []
                stored = [side if isinstance(side, Stored) else names.stored(side) for side in sides]
                if left and len(stored) == 2 and stored[0] and stored[1]:
                    yield KeyPair(join, stored[0], stored[1], (left, relations[place]))


def _of_condition(query: RanQuery, condition: exp.Expr) -> Iterator[KeyPair]:
    test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
    inner = test.args["query"].unnest() if isinstance(test, exp.In) and test.args.get("query") else None
    if isinstance(inner, exp.Select) and len(inner.expressions) == 1:
        sides = [test.this, inner.expressions[0].unalias()]
    elif isinstance(condition, exp.EQ):
        sides = [condition.this, condition.expression]
    else:
        return
    one, other = (query.names.owner(side) if isinstance(side, exp.Column) else None for side in sides)
    left, right = map(query.names.stored, sides)
    if one and other and one is not other and left and right:
        yield KeyPair(condition, left, right, (one, other))
