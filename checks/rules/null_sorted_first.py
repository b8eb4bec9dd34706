"""A row with no value that passes for the highest or the lowest."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.nulls import may_be_null
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.top_rows import TopRows, top_rows

_DOUBT = Message("a NULL in {key} sorts first", "{key} 为 NULL 的行排在了最前")
_NULL_FIRST = Message(
    "Rows where {key} is NULL sort first here, and take places under the LIMIT. Leave them out with IS NOT NULL.",
    "{key} 为 NULL 的行排在了最前，占用了 LIMIT 的名额。请用 IS NOT NULL 排除这些行。",
)


def null_sorted_first(query: RanQuery) -> Iterator[Message]:
    for top in top_rows(query):
        first = top.order[0]
        if not first.args.get("nulls_first") or _asks_for_nulls_first(query):
            continue
        key = query.shown(top.key(query))
        keys = top.shown_keys(query) if not top.skipped else None
        if keys is None and _may_be_null(query, top, _DOUBT(key=key)):
            keys = [row.keys for row in top.ranked(query, _DOUBT(key=key))]
        is_cut = top.select is not query.tree or query.row_count == top.kept
        if keys and keys[0][0] is None and is_cut:
            yield _NULL_FIRST(key=key)


def _asks_for_nulls_first(query: RanQuery) -> bool:
    """The tree doesn't tell the engine's default from the writer's wish."""
    return "NULLS FIRST" in " ".join(query.step.code.upper().split())


def _may_be_null(query: RanQuery, top: TopRows, doubt: Message) -> bool:
    key = top.key(query)
    if isinstance(key, exp.Count | exp.Coalesce):
        return False
    if key.find(exp.Div, exp.Case, exp.Nullif, exp.Subquery) or query.probes.can_repeat_query:
        return True
    return any(may_be_null(query, column, doubt) for column in key.find_all(exp.Column))
