"""A query that leans on a column which its file leaves open to doubt."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import grouped_by
from iquery.data.schema import Doubt

_MESSAGES: dict[Doubt, Message] = {
    "uncomputed": Message(
        "{column} has formulas with no computed result, which are NULL here. Open the workbook in a spreadsheet and "
        "save it, so that they are recalculated.",
        "{column} 含有尚未计算的公式，此处为 NULL。请用电子表格软件打开并保存该工作簿，使其重新计算。",
    ),
    "blank_labels": Message(
        "{column} is empty in many rows, which may stand for the label above them; then this result leaves those rows "
        "out of their groups. If so, choose fill_down for the column.",
        "{column} 有许多空单元格，可能表示“同上”；那样的话，此结果未把这些行计入所属的组。"
        "若是如此，请为该列选择 fill_down。",
    ),
    "unknown_unit": Message(
        "{column} holds values such as 3:45 as text, so 10:00 sorts before 9:00. Convert them first, or choose the "
        "type duration for the column.",
        "{column} 以文本保存 3:45 这样的值，因此 10:00 会排在 9:00 之前。请先转换，或为该列选择 duration 类型。",
    ),
}


def doubtful_column(query: RanQuery) -> Iterator[Message]:
    for column in query.find(exp.Column):
        stored = query.names.stored(column)
        if stored and stored.column.doubt and _matters(stored.column.doubt, column):
            yield _MESSAGES[stored.column.doubt](column=stored)


def _matters(doubt: Doubt, column: exp.Column) -> bool:
    if doubt == "unknown_unit":
        return isinstance(
            column.parent, exp.Ordered | exp.Min | exp.Max | exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between
        )
    if doubt == "blank_labels":
        select = column.find_ancestor(exp.Select)
        is_key = select is not None and any(part is column for key in grouped_by(select) for part in key.walk())
        return is_key or (bool(column.find_ancestor(exp.Predicate)) and not isinstance(column.parent, exp.Is))
    return True
