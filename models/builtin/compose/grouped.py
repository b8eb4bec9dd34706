"""The query for figures: what it groups by, and how each figure is worked out over the joined rows."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose import joins
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.meaning import Ask, Things
from iquery.models.builtin.query import (
    Compare,
    Field,
    Measure,
    Not,
    Order,
    Query,
    Related,
    all_of,
    fields_in,
    tables_in,
)


def grouped_query(context: Parsing, ask: Ask) -> Query:
    domain, order = context.domain, ask.order
    require(all(measure.of or measure.function in ("count", "share") for measure in ask.measures))
    over = ask.over or Things(next((t.table for t in ask.parts if t.columns), domain.only_table or ""))
    require(over.table, "which_table")
    context.doubt(doubt.LESS_LIKELY * (not ask.parts))  # It may rather follow up the last question.
    if all(measure.function == "avg" for measure in ask.measures):  # The average price per item is the average price.
        groups = (g for g in ask.groups if g.columns or g.conditions or not domain.same_things(g.table, over.table))
        ask = replace(ask, groups=tuple(groups))
    tables = [things.table for things in ask.groups or ask.shown if _stand_for_rows(context, things, ask)]
    names = _names(context, ask, tables)
    # A table's rows are grouped by its key, so that two with one name stay apart.
    keys = tuple(dict.fromkeys([*(field for table in tables for field in domain.key(table)), *names]))
    require(keys or not (order or Measure("share") in ask.measures))
    query = joins.rows_with(context, (over, *ask.groups, *ask.shown), [*keys, *ask.measures])
    measures = {measure: _at_root(context, measure, over, query.table, tables, ask) for measure in ask.measures}
    query = _with_plain_shares(context, replace(query, outputs=(*names, *measures.values()), groups=keys), ask)
    if not order:
        return query
    key: Field | Measure
    if isinstance(order.key, Field) or (order.is_alphabetical and not order.key):
        key = expected(Field, order.key or next((name for name in names if name.role == "text"), None))
    else:
        key = measures[context.choose((order.key or ask).measures)]
    query = replace(query, order=Order(key, order.descending), limit=order.limit, offset=order.offset)
    return _with_the_empty(context, query, tables)


def _stand_for_rows(context: Parsing, things: Things, ask: Ask) -> bool:
    is_ranked = ask.order and ask.order.limit and things.noun  # The town of the shop with the most items.
    return bool(not things.columns or is_ranked or not context.domain.stand_for_values(things.columns))


def _names(context: Parsing, ask: Ask, tables: Sequence[str]) -> list[Field]:
    """The columns that stand beside the figures. `tables` are those that have a group for each row."""
    domain = context.domain
    require(not any(things.whole for things in ask.shown))
    shown = [field for things in ask.shown for field in things.columns or domain.row_names(things.table)]
    stated: list[Field] = []
    for group in ask.groups:
        needs_a_name = domain.stand_for_values([field for field in shown if field.table == group.table])
        stated += group.columns or (domain.row_names(group.table) if needs_a_name else ())
    sorted_by = [ask.order.key] if ask.order and isinstance(ask.order.key, Field) else []
    # Beside the groups, only what each of them has one of can be shown.
    known, further = (stated, shown + sorted_by) if ask.groups else (shown, sorted_by)
    require(all(field in known or any(domain.reaches(table, field.table) for table in tables) for field in further))
    if shown and not (ask.groups or ask.order):
        # A column beside an extreme may be that of the one row that has it, and a quantity may be a figure too.
        context.doubt(doubt.UNSURE * all(measure.function in ("min", "max") for measure in ask.measures))
        require(tables or not any(map(domain.is_quantity, shown)))
    return list(dict.fromkeys([*stated, *shown, *sorted_by]))


def _at_root(context: Parsing, measure: Measure, over: Things, root: str, tables: Sequence[str], ask: Ask) -> Measure:
    same_things = context.domain.same_things
    if same_things(root, over.table):
        # A count or an average of one row for each row means that some other rows were meant.
        require(measure.function == "sum" or not any(same_things(root, table) for table in tables))
        return measure
    is_a_link = not over.distinct and not any(same_things(root, things.table) for things in ask.parts)
    far = (context.domain.routes(root, things.table, to_one=True) for things in (*ask.groups, *ask.shown))
    links = {hop.table for routes in far for hops in routes[:1] for hop in hops} if is_a_link else set()
    return joins.met_again(context, measure, over.table, sorted(links))


def _with_plain_shares(context: Parsing, query: Query, ask: Ask) -> Query:
    """A share must not be of rows that are all, or none, its part."""
    chosen = {c.left for c in query.conditions if isinstance(c, Compare) and c.op == "in"}
    require(not any(chosen & set(fields_in(measure.when)) for measure in query.measures))
    if Measure("share") not in query.outputs or not query.conditions:
        return query
    # The share of red items by size: of all red items, or of all items of that size?
    require(not set(fields_in(query.conditions)) & set(query.groups))
    context.doubt(doubt.LESS_LIKELY)
    if len(query.measures) > 1 or ask.order or ask.topic or context.either_way():
        return query
    within_group = Measure("share", None, all_of(query.conditions))
    return replace(query, outputs=(*query.outputs[:-1], within_group), conditions=())


def _with_the_empty(context: Parsing, query: Query, tables: Sequence[str]) -> Query:
    """The fewest may be none at all, and a join does not show those. Where there are such, the user decides."""
    key = query.order.key if query.order and query.limit and not (query.order.descending or query.offset) else None
    if not isinstance(key, Measure) or key.function != "count" or not tables or tables_in(query.groups) != tables[:1]:
        return query
    if tables[0] in (query.table, *tables_in(query.conditions)):
        return query
    hops = joins.route(context, tables[0], query.table)
    if not (query.conditions or joins.some_have_none(context, hops[0])) or context.either_way():
        return query
    further = tuple(hop for hop in query.hops if hop.target not in {step.table for step in hops})
    names = tuple(output for output in query.outputs if isinstance(output, Field))
    return Query(tables[0], names, conditions=(Not(Related(query.table, hops + further, query.conditions)),))
