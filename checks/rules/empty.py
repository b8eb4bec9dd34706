"""No rows, or an aggregate of none."""

from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery

_NO_ROWS = Message(
    "No rows came back, so no total may be read from this result. Nothing matches, or a filter is wrong.",
    "查询没有返回任何行，不能据此得出任何合计。可能确实没有符合条件的数据，也可能是筛选条件有误。",
)
_NO_VALUES = Message(
    "There were no values to aggregate, so the result is NULL and no total may be read from it.",
    "没有可供汇总的值，结果为 NULL，不能据此得出任何合计。",
)


def empty(query: RanQuery) -> Iterator[Message]:
    if query.row_count == 0 and not query.truncated:
        yield _NO_ROWS
    elif len(query.rows) == 1 and all(cell is None for cell in query.rows[0]) and query.folds_to_one_row:
        yield _NO_VALUES
