"""`= NULL` and `<> NULL`, which are true of no row."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import comparisons
from iquery.checks.sql.query import RanQuery

_DOUBT = Message("{condition} misses rows", "{condition} 漏掉了一些行")
_NEVER_TRUE = Message(
    "A comparison with NULL is never true, so {condition} misses rows. Write {corrected}.",
    "与 NULL 的比较永远不成立，因此 {condition} 漏掉了一些行。请改写为 {corrected}。",
)


def equals_null(query: RanQuery) -> Iterator[Message]:
    for comparison in comparisons(query):
        condition = comparison.condition
        if not isinstance(comparison.bound, exp.Null) or isinstance(condition.parent, exp.Not):
            continue
        corrected = f"{query.spelt(comparison.subject)} IS {'NULL' if comparison.operator == '=' else 'NOT NULL'}"
        missed = query.rows_of(comparison.select, "1", corrected, without=condition)
        if query.probes.exists(missed, _DOUBT(condition=query.shown(condition))):
            yield _NEVER_TRUE(condition=query.shown(condition), corrected=corrected).at(condition)
