"""A LIMIT that falls between rows which the ORDER BY cannot tell apart."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.top_rows import ROWS_PAST_THE_CUT, TopRows, top_rows

_LARGE_COUNT = 1000

_DOUBT = Message("the LIMIT cuts through a tie on {key}", "LIMIT 截断了在 {key} 上并列的行")
_TIED = Message(
    "{count} rows tie on {key}, and the LIMIT keeps {kept} of them by chance. "
    "Return them all, with RANK() or a comparison with the MAX or MIN, or say that there is a tie.",
    "有 {count} 行在 {key} 上并列，LIMIT 只是随意保留了其中 {kept} 行。"
    "请用 RANK() 或与 MAX、MIN 比较来返回全部并列的行，或说明存在并列。",
)
_AT_LEAST = Message("At least {count}", "至少 {count}")


def ties_cut(query: RanQuery) -> Iterator[Message]:
    for top in top_rows(query):
        is_short = top.select is query.tree and not top.skipped and query.row_count < top.kept
        if is_short or _sorts_by_a_key(query, top) or not (query.probes.can_repeat_query or _may_tie(query, top)):
            continue
        key, end = query.shown(top.key(query)), top.skipped + top.kept
        rows = top.ranked(query, _DOUBT(key=key))
        for cut in (end, top.skipped):
            if not 0 < cut < len(rows) or rows[cut - 1].keys != rows[cut].keys or rows[cut].keys[0] is None:
                continue
            tied = [place for place, row in enumerate(rows) if row.keys == rows[cut].keys]
            if any(rows[place].cells != rows[cut].cells for place in tied):
                count = _AT_LEAST(count=len(tied)) if tied[-1] == end + ROWS_PAST_THE_CUT - 1 else len(tied)
                yield _TIED(count=count, key=key, kept=sum(top.skipped <= place < end for place in tied))
                break


def _sorts_by_a_key(query: RanQuery, top: TopRows) -> bool:
    if not isinstance(top.select, exp.Select):
        return False
    keys = [top.key(query, place) for place in range(len(top.order))]
    if all(item.unalias() in keys for item in top.select.expressions):
        return True  # Rows that tie look the same.
    relations = query.names.relations(top.select)
    is_one_table = len(relations) == 1 and relations[0].table is not None
    return is_one_table and any((stored := query.names.stored(key)) and stored.is_key for key in keys)


def _may_tie(query: RanQuery, top: TopRows) -> bool:
    """A slow query is run again only where what it shows makes a tie likely enough."""
    key, shown = top.key(query), top.shown_keys(query) or []
    if len(set(map(repr, shown))) < len(shown):
        return True
    last = shown[-1][0] if shown else None
    if key.find(exp.Sum, exp.Avg, exp.Count):
        is_small = isinstance(last, int | float) and last % 1 == 0 and abs(last) < _LARGE_COUNT
        return is_small or (not shown and key.find(exp.Count) is not None)
    return len(shown) < 3
