"""Arithmetic with a NULL is NULL, so a row that lacks one part loses the others too."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import tests_single_rows
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import Relation, clause_of

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_PASSES_NULL_ON = (*_ARITHMETIC, exp.Paren, exp.Neg, exp.Abs, exp.Round, exp.Cast)

_DOUBT = Message("NULLs make {expression} lose rows", "NULL 使 {expression} 漏掉了一些行")
_LOST = Message(
    "{expression} is NULL where {column} is, {cause}, so those rows ({count:,}) lose their other values too. "
    "Say what a missing value counts as, such as COALESCE({column}, 0).",
    "{column} 为 NULL 时（{cause}），{expression} 也为 NULL，这 {count:,} 行的其他数值因此一并丢失。"
    "请指明缺失值按多少计算，例如 COALESCE({column}, 0)。",
)
_UNMATCHED = Message("as when the outer join finds no match", "例如外连接没有匹配到行")
_NOT_FILLED = Message("as it is not always filled", "该列并非每行都有值")


def null_arithmetic(query: RanQuery) -> Iterator[Message]:
    for expression in query.find(*_ARITHMETIC):
        select = expression.find_ancestor(exp.Select)
        if not select or not _is_outermost(expression) or clause_of(expression) == "joins" or _is_guarded(expression):
            continue
        if query.names.reads_outside(expression, select):
            continue
        operands = list(dict.fromkeys(_operands(expression)))
        for operand in operands:
            others = [other for other in operands if other is not operand]
            if others and (cause := _cause(query, select, expression, operand, others)):
                count = _rows_lost(query, select, expression, operand, others)
                if count:
                    shown = {"expression": query.shown(expression), "column": query.shown(operand)}
                    yield _LOST(**shown, cause=cause, count=count)
                    break


def _is_outermost(expression: exp.Expr) -> bool:
    outer = expression.parent
    while isinstance(outer, _PASSES_NULL_ON) and not isinstance(outer, _ARITHMETIC):
        outer = outer.parent
    return not isinstance(outer, _ARITHMETIC)


def _is_guarded(expression: exp.Expr) -> bool:
    """The writer has thought of NULLs. A COALESCE outside the aggregate comes too late."""
    outer = expression.find_ancestor(exp.Coalesce, exp.Case, exp.If, exp.AggFunc, exp.Select)
    return isinstance(outer, exp.Coalesce) or (isinstance(outer, exp.Case | exp.If) and bool(outer.find(exp.Is)))


def _operands(node: exp.Expr) -> Iterator[exp.Expr]:
    """The columns, and sums of a column, whose NULL would reach the top."""
    if isinstance(node, exp.Column) or (isinstance(node, exp.Sum) and isinstance(node.this, exp.Column)):
        yield node
    elif isinstance(node, _PASSES_NULL_ON):
        for part in node.iter_expressions():
            yield from _operands(part)


def _column(operand: exp.Expr) -> exp.Column:
    return next(operand.find_all(exp.Column))


def _cause(
    query: RanQuery, select: exp.Select, expression: exp.Expr, operand: exp.Expr, others: list[exp.Expr]
) -> Message | None:
    stored, owner = query.names.stored(_column(operand)), query.names.owner(_column(operand))
    if not owner or (stored and stored.column.kind not in ("integer", "number")):
        return None  # The time until what has not happened is rightly unknown.
    ancestor, is_added = operand, False
    while ancestor is not expression and ancestor.parent:
        ancestor = ancestor.parent
        is_added |= isinstance(ancestor, exp.Add | exp.Sub)
    owners = [each for other in others if (each := query.names.owner(_column(other))) and not each.is_optional]
    kept = [each for each in owners if (each.table or each.query) is not (owner.table or owner.query)]
    if owner.is_optional:
        return _UNMATCHED if kept and (is_added or _is_looked_up(query, select, owner, kept)) else None
    if not (stored and stored.column.nullable and is_added and expression.find_ancestor(exp.Sum)):
        return None
    probes = query.probes
    nulls = f"SELECT 1 FROM {probes.screened_rows(stored)} WHERE {probes.name(stored)} IS NULL"
    return _NOT_FILLED if probes.screen(probes.limited(nulls, 1)) else None


def _is_looked_up(query: RanQuery, select: exp.Select, owner: Relation, kept: list[Relation]) -> bool:
    """A product with a missing rate is lost, but one with a missing quantity is rightly nothing."""
    graph = JoinGraph(query, select)
    return owner in graph.pinned(kept, [])[0] and not graph.pinned([owner], [])[0].issuperset(kept)


def _rows_lost(
    query: RanQuery, select: exp.Select, expression: exp.Expr, operand: exp.Expr, others: list[exp.Expr]
) -> int:
    doubt = _DOUBT(expression=query.shown(expression))
    if not tests_single_rows(query, expression):  # Of sums, so it is whole groups that are lost, in plain view.
        return query.cells_from(expression).count(None)
    has_more = " OR ".join(f"{query.spelt(other)} IS NOT NULL" for other in others)
    lost = query.rows_of(select, "COUNT(*)", f"{query.spelt(operand)} IS NULL", has_more, without=expression)
    rows = query.probes.settle(lost, doubt)
    return int(rows[0][0]) if rows else 0
