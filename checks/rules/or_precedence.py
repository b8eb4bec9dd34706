"""`a OR b AND c`, where a and b are alternatives for one column and c was meant for both."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import tests_single_rows
from iquery.checks.sql.query import RanQuery

_DOUBT = Message("{condition} lacks parentheses", "{condition} 缺少括号")
_UNGROUPED = Message(
    "AND binds before OR, so rows that meet {alone} pass without {rest} ({count:,}). Put the OR in parentheses.",
    "AND 的优先级高于 OR，因此有 {count:,} 行只满足 {alone}、不满足 {rest} 也被选中。请给 OR 加上括号。",
)


def or_precedence(query: RanQuery) -> Iterator[Message]:
    for either in query.find(exp.Or):
        select = either.find_ancestor(exp.Select)
        if not select or isinstance(either.parent, exp.Or) or not tests_single_rows(query, either):
            continue
        branches = list(either.flatten(unnest=False))
        joint = [branch for branch in branches if isinstance(branch, exp.And)]
        if not joint or query.names.reads_outside(either, select):
            continue
        for alone, rest in _stranded(branches):
            others = exp.and_(*rest)
            met = " AND ".join(f"({query.spelt(part)})" for part in rest)
            tests = query.spelt(alone), f"CASE WHEN {met} THEN 1 ELSE 0 END = 0"
            sql = query.rows_of(select, "COUNT(*)", *tests, without=either)
            if (rows := query.probes.settle(sql, _DOUBT(condition=query.shown(either)))) and rows[0][0]:
                yield _UNGROUPED(alone=query.shown(alone), rest=query.shown(others), count=rows[0][0])
                break


def _stranded(branches: list[exp.Expr]) -> Iterator[tuple[exp.Expr, list[exp.Expr]]]:
    """A branch, and the conditions that it escapes, where it meets its neighbour on one column across the OR."""
    parts = [list(branch.flatten(unnest=False)) if isinstance(branch, exp.And) else [branch] for branch in branches]
    for place in range(len(parts) - 1):
        before, after = parts[place], parts[place + 1]
        if _columns(before[-1]) and _columns(before[-1]) == _columns(after[0]):
            for branch, own, rest in ((branches[place], before, after[1:]), (branches[place + 1], after, before[:-1])):
                tested = set().union(*map(_columns, own))
                if escaped := [part for part in rest if not _columns(part) <= tested]:
                    yield branch, escaped


def _columns(condition: exp.Expr) -> set[str]:
    return {column.name.casefold() for column in condition.find_all(exp.Column)}
