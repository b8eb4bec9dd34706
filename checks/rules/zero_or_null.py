"""A column of the result that says nothing, though the query did not ask for that."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery

_ALL_NULL = Message(
    "{column} is NULL in every row of the result. Check its column, its joins and what it converts or divides by.",
    "{column} 在结果的每一行都是 NULL。请检查所用的列、连接，以及其中的转换和除数。",
)
_ALL_ZERO = Message(
    "{column} is 0 in every row of the result. Check its column, its conditions and its joins.",
    "{column} 在结果的每一行都是 0。请检查所用的列、条件和连接。",
)


def zero_or_null(query: RanQuery) -> Iterator[Message]:
    if not query.has_all_rows or (query.folds_to_one_row and all(cell is None for cell in query.rows[0])):
        return
    for item, cells in query.result_columns:
        origin = query.names.origin(item)
        is_computed = isinstance(origin, exp.Expr) and not isinstance(origin, exp.Column)
        if isinstance(origin, exp.Expr) and not origin.find(exp.Column, exp.Star):
            continue
        if all(cell is None for cell in cells):
            # One row may well lack a value, and the first has none before it.
            least, message = 1 if is_computed and not item.find(exp.Window) else 3, _ALL_NULL
        elif all(cell is None or (cell == 0 and cell is not False) for cell in cells):
            # A single count of 0 is an answer.
            least, message = 1 if item.find(exp.Div) else 2 if is_computed else 3, _ALL_ZERO
        else:
            continue
        if len(cells) >= least and not _is_asked_for(query, item):
            yield message(column=query.shown(item))


def _is_asked_for(query: RanQuery, item: exp.Expr) -> bool:
    """By a filter on it, by taking the lowest, or by counting what is missing."""
    select = query.tree
    clauses = [select.args.get("where"), select.args.get("having")]
    if item.find(exp.Is) or any(clause and _seeks_nulls(clause) for clause in clauses):
        return True
    order = select.args.get("order")
    if order and select.args.get("limit") and not order.expressions[0].args.get("desc"):
        clauses.append(order.expressions[0])
    tested = [node for clause in clauses if clause for node in clause.walk()]
    return any(node == item or (isinstance(node, exp.Column) and _is_named(query, node, item)) for node in tested)


def _seeks_nulls(clause: exp.Expr) -> bool:
    return any(not isinstance(test.parent, exp.Not) and not test.args.get("negate") for test in clause.find_all(exp.Is))


def _is_named(query: RanQuery, column: exp.Column, item: exp.Expr) -> bool:
    is_read = any(column.name.casefold() == other.name.casefold() for other in item.find_all(exp.Column))
    return is_read or query.names.aliased(column) is item
