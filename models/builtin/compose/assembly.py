"""The phrases become one typed query. A phrase that finds no place fails the reading: none is ever dropped."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.compose import grouping, ordering, outputs
from iquery.models.builtin.compose.doubts import refuse_doubtful
from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.compose.joining import Joiner, choose_root
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import (
    Compare,
    Field,
    Junction,
    Measure,
    Not,
    Query,
    Related,
    Unreadable,
    fields_in,
    measured_table,
    tables_in,
)

_PHRASES = {
    *("table", "absent", "rows", "everything", "column", "subject", "route", "condition", "denied"),
    *("measure", "share", "pick", "group", "compare_groups", "key", "sort", "direction", "limit", "ordinal"),
    *("distinct", "and", "end"),
}
_DECISIONS = (
    ordering.limit,
    ordering.rank,
    ordering.sort,
    ordering.unordered_place,
    outputs.asked_tables,
    outputs.share,
    outputs.named_figures,
    grouping.compared_values,
    grouping.implied_measures,
    ordering.rank_categories,
    grouping.group_conditions,
    ordering.rank_as_condition,
)


def compose(symbols: Sequence[Symbol], scope: Scope) -> Query:
    for symbol in symbols:
        if symbol.kind not in _PHRASES or (symbol.kind == "column" and symbol.in_clause):
            raise Unreadable("value" if symbol.kind == "text" else "structure", symbol.text)
    draft = Draft(symbols, scope)
    for decide in _DECISIONS:
        decide(draft)
    query = _assembled(draft)
    refuse_doubtful(draft, query)
    return _with_the_empty(query, draft)


def _assembled(draft: Draft) -> Query:
    figures = [*draft.measures, *(having.left for having in draft.having), *([draft.order.key] if draft.order else [])]
    measures = list(dict.fromkeys(figure for figure in figures if isinstance(figure, Measure)))
    groups = grouping.group_keys(draft, measures) if measures else []
    shown = list(dict.fromkeys([*grouping.shown_groups(draft), *draft.columns, *figures]))
    joiner = Joiner(_root(draft, measures, groups), draft.symbols, draft.scope)
    joiner.join(tables_in(groups, shown))
    conditions = joiner.conditions([symbol for symbol in draft.symbols if symbol not in draft.part])
    final = {item: _at_root(item, draft, joiner) if isinstance(item, Measure) else item for item in shown}
    joiner.check_keys_used()
    order = draft.order and replace(draft.order, key=final[draft.order.key])
    ranked = order and draft.limit and (order.key if isinstance(order.key, Field) else order.key.of)
    # A missing value is not the lowest, and the rows that lack a name are no group that can win or qualify.
    contenders = groups if len(groups) == 1 and (draft.limit or draft.having) else []
    for field in (ranked, *contenders):
        if isinstance(field, Field) and draft.domain.may_be_blank(field):
            conditions.append(Not(Compare(field, "blank")))
    return Query(
        table=joiner.root,
        outputs=tuple(dict.fromkeys(final.values())),
        hops=tuple(joiner.hops),
        conditions=tuple(dict.fromkeys(conditions)),
        groups=tuple(groups),
        having=tuple(replace(having, left=final[having.left]) for having in draft.having),
        order=order,
        limit=draft.limit,
        offset=draft.offset,
        distinct=not measures and _is_distinct(draft, shown),
        count_groups=draft.count_groups,
    )


def _root(draft: Draft, measures: list[Measure], groups: list[Field]) -> str:
    used = tables_in(measures, draft.columns, groups, draft.order)
    filtered = tables_in(draft.values("condition", "denied"))
    counted = [m.of or draft.subject for m in measures if m.function in ("count", "share")]
    # Of twin tables, count the one that is read anyway.
    twins = [
        next((t for t in (*used, *filtered) if draft.among(t, [table])), table)
        for table in counted
        if isinstance(table, str)
    ]
    # The colours of the items: a row for each item, though the colour is another table's.
    heads = [symbol.value for symbol in draft.of_kind("table") if symbol.after("of", "at") and not symbol.in_clause]
    owners = [
        t
        for t in heads[:1]
        if not measures and not draft.among(t, used) and all(draft.domain.reaches(t, u) for u in used)
    ]
    needed = [*twins, *used, *owners] or filtered[:1] or list(filter(None, [draft.domain.only_table]))
    if not needed:
        raise Unreadable("which_table")
    return choose_root(needed, draft.scope)


def _at_root(measure: Measure, draft: Draft, joiner: Joiner) -> Measure:
    """The measure, as it is worked out over the root's rows."""
    table = measured_table(measure) or draft.subject or joiner.root
    is_own = draft.domain.same_things(joiner.root, table)
    if measure.function == "count" and not is_own:
        joiner.join([table])
        # Where a pair can repeat, it may be the things that are to be counted, or the times.
        may_repeat = len(draft.domain.key(joiner.root)) < 2 and not draft.says("distinct")
        return draft.scope.choose([joiner.count_of(table), Measure("count")][: 1 + may_repeat])
    if not is_own and measure.function not in ("distinct", "min", "max"):
        raise Unreadable("double")
    if measure.function == "share" and draft.part:
        part = joiner.conditions(draft.part, joined=False)
        return Measure("share", None, part[0] if len(part) == 1 else Junction("and", tuple(part)))
    return measure if isinstance(measure.of, Field) else replace(measure, of=None)


def _is_distinct(draft: Draft, shown: Sequence[Field | Measure]) -> bool:
    """Asked for; or implied, where one category is asked for, and not as that of each of a table's rows."""
    if draft.of_kind("distinct"):
        if len(shown) > len(draft.columns):
            raise Unreadable
        return True
    if len(shown) > 1 or draft.asked or draft.of_kind("rows", "sort", "direction"):
        return False
    domain, column = draft.domain, draft.columns[0]
    if draft.limit:
        return bool(draft.offset) and not draft.of_kind("table")
    if any(symbol.after("which") for symbol in draft.of_kind("column")):
        return domain.is_category(column) or domain.is_time(column)
    return domain.is_category(column) and all(symbol.in_clause for symbol in draft.of_kind("table"))


def _with_the_empty(query: Query, draft: Draft) -> Query:
    """The fewest may be none at all, and a join does not show those. Where there are such, the user decides."""
    key = query.order.key if query.order and query.limit and not query.order.descending else None
    table, *others = tables_in(query.groups) or [query.table]
    if not isinstance(key, Measure) or key.function != "count" or others or draft.among(table, [query.table]):
        return query
    back = Joiner(table, draft.symbols, draft.scope)
    hops = back.route(query.table)
    further = tuple(hop for hop in query.hops if hop.target not in {step.table for step in hops})
    related = Related(query.table, hops + further, query.conditions)
    is_about_rows = set(draft.domain.key(table)) <= set(query.groups) and table not in tables_in(query.conditions)
    if not is_about_rows or not back.some_have_none(related) or draft.scope.choose([True, False]):
        return query
    return Query(
        table, tuple(dict.fromkeys(f for f in fields_in(query.outputs) if f.table == table)), conditions=(Not(related),)
    )
