"""No rows, or an aggregate of none."""

from collections.abc import Iterator

from iquery.checks.sql.query import RanQuery


def empty(query: RanQuery) -> Iterator[str]:
    if query.row_count == 0 and not query.truncated:
        yield "No rows came back, so no total may be read from this result. Nothing matches, or a filter is wrong."
    elif len(query.rows) == 1 and all(cell is None for cell in query.rows[0]) and query.folds_to_one_row:
        yield "There were no values to aggregate, so the result is NULL and no total may be read from it."
