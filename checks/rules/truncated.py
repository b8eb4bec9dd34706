"""A result that was cut before its end."""

from collections.abc import Iterator

from iquery.checks.sql.query import RanQuery


def truncated(query: RanQuery) -> Iterator[str]:
    if query.truncated:
        yield "The result was cut before its end, so no total or count may be read from it. Aggregate in the query."
