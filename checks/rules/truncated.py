"""A result that was cut before its end."""

from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery

_CUT = Message(
    "The result was cut before its end, so no total or count may be read from it. Aggregate in the query.",
    "结果过长，只读取了一部分，不能据此得出合计或总数。请在查询中汇总。",
)


def truncated(query: RanQuery) -> Iterator[Message]:
    if query.truncated:
        yield _CUT
