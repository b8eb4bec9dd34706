"""A query's comparisons with constants, in one form whichever way they are written."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored, is_row_level

_OPERATORS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Comparison:
    """`subject operator bound`. BETWEEN makes two of them, and IN one for each item."""

    condition: exp.Expr
    select: exp.Select
    subject: exp.Expr
    operator: str
    bound: exp.Expr
    stored: Stored | None  # Where the subject is a stored column as it stands.

    @property
    def is_range(self) -> bool:
        return self.operator in _MIRRORED

    @property
    def literal(self) -> exp.Literal | None:
        """Also that of DATE '2024-01-31'."""
        bound = self.bound.this if isinstance(self.bound, exp.Cast) else self.bound
        return bound if isinstance(bound, exp.Literal) else None


@lru_cache(maxsize=1)  # A dozen rules ask in turn.
def comparisons(query: RanQuery) -> tuple[Comparison, ...]:
    """Those that test single rows of their own SELECT."""
    return tuple(_comparisons(query))


def _comparisons(query: RanQuery) -> Iterator[Comparison]:
    for condition in query.find(exp.Predicate):
        select = condition.find_ancestor(exp.Select)
        for subject, operator, bound in _sides(condition):
            if select is None or bound.find(exp.Column, exp.Query, exp.AggFunc) or not subject.find(exp.Column):
                continue
            if tests_single_rows(query, subject) and not query.names.reads_outside(subject, select):
                yield Comparison(condition, select, subject, operator, bound.unnest(), query.names.stored(subject))


def tests_single_rows(query: RanQuery, node: exp.Expr) -> bool:
    """Not so an aggregate, under its alias either."""
    aliased = (query.names.aliased(column) for column in node.find_all(exp.Column))
    return is_row_level(node) and all(tests_single_rows(query, each) for each in aliased if each)


def _sides(condition: exp.Expr) -> list[tuple[exp.Expr, str, exp.Expr]]:
    if isinstance(condition, exp.Between):
        return [(condition.this, ">=", condition.args["low"]), (condition.this, "<=", condition.args["high"])]
    if isinstance(condition, exp.In):
        return [(condition.this, "=", item) for item in condition.expressions]
    if operator := _OPERATORS.get(type(condition)):
        left, right = condition.this, condition.expression
        return [(left, operator, right), (right, _MIRRORED.get(operator, operator), left)]
    return []
