"""What may stand before or after a request, or follow it up: a grouping, an order, a scope or a chart."""

from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose import figures
from iquery.models.builtin.compose.assembly import cut_and_sorted
from iquery.models.builtin.compose.columns import date_part
from iquery.models.builtin.compose.context import Parsing, any_bare, require
from iquery.models.builtin.compose.relations import narrowed
from iquery.models.builtin.compose.things import among, columns, owned, those
from iquery.models.builtin.language import function_in, is_participle
from iquery.models.builtin.meaning import Ask, Fields, Grouping, Ranking, Things, Via
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Measure,
    Not,
    compared_with_figure,
    fields_in,
    related_in,
)

Tail = Grouping | Ranking | Things | Condition | str  # The text is a kind of chart.


def changed(context: Parsing, ask: Ask, *tails: Tail | None) -> Ask:
    for tail in tails:
        match tail:
            case Grouping():
                ask = _grouped(context, ask, tail)
            case Ranking():
                ask = _ordered(context, ask, tail)
            case str():
                ask = replace(ask, chart=chart(context, tail, ask.chart))
            case _ if tail:
                ask = _scoped(context, ask, tail)
    return ask


def apart(context: Parsing, ask: Ask, scope: Things | None = None) -> Ask:
    """compare the price of red and blue items"""
    return replace(changed(context, ask, scope), apart=True)


def unrepeated(context: Parsing, ask: Ask) -> Ask:
    """the colours, without repeats"""
    require(ask.shown and ask.shown[0].columns and not ask.measures)
    return replace(ask, shown=(replace(ask.shown[0], distinct=True), *ask.shown[1:]))


def chart(context: Parsing, kind: str, other: str | None) -> str:
    """plot a bar chart"""
    require("auto" in (kind, other) or not other)
    return other if other and kind == "auto" else kind


# Groups


def grouping(context: Parsing, things: Things, word: str | None, via: Via = None) -> Grouping:
    """for each shop; by colour"""
    require(not things.ranking and (things.columns or things.noun), "nested")
    require(word != "by" or not things.conditions or things.columns)  # "By French authors" is no grouping.
    require(word != "per" or not context.are_quantities(things))  # "Price per kg" is a ratio.
    return Grouping((things.by_way_of(via),), counts=word in ("by", "per"))


def of_each_such(context: Parsing, fields: Fields, quality: Condition, each: str) -> Ask:
    """The price of each saw. With several values, "each" may be of the values and not of the rows."""
    require(isinstance(quality, Compare) and len(quality.values) == 1)
    such = those(context, quality)
    return changed(context, Ask((columns(context, fields),)), grouping(context, replace(such, noun=such.table), each))


def by_time(context: Parsing, field: Field, part: str) -> Grouping:
    """shipped per year"""
    require(is_participle(field.said))
    done = (Not(Compare(field, "blank")),) if context.domain.may_be_blank(field) else ()
    return Grouping((Things(field.table, (date_part(context, part, field),), done),), counts=True)


def further(context: Parsing, first: Grouping, things: Things) -> Grouping:
    """by colour and size"""
    return replace(first, things=first.things + grouping(context, things, None).things)


def again(context: Parsing, ask: Ask, things: Things | None) -> Ask:
    """the colours, and the number of items of each; ... in that colour"""
    named = [other for other in (*ask.groups, *ask.shown) if not things or things.table == other.table]
    has_figure = ask.measures or any(other.ranking and isinstance(other.ranking.key, Ask) for other in ask.shown)
    require(has_figure and any(not things or set(things.columns) <= set(other.columns) for other in named))
    require(not things or not things.conditions)
    return ask


def over_time(context: Parsing, ask: Ask, time: Field) -> Ask:
    by_time = Grouping((Things.values_of(time),), counts=True)
    return changed(context, ask, by_time, "line" if ask.chart in ("", "auto") else None)


def _grouped(context: Parsing, ask: Ask, grouping: Grouping) -> Ask:
    domain, group = context.domain, grouping.things[0]
    if ask.measures:
        tables = [g.table for g in grouping.things if g.columns]
        context.doubt(doubt.UNSAID_TABLE * sum(not domain.same_things(t, (ask.over or group).table) for t in tables))
        return replace(ask, groups=tuple(dict.fromkeys(ask.groups + grouping.things)), of_each=True)
    things, *others = ask.shown
    require(not things.ranking, "nested")
    if things.columns and not group.columns and all(domain.reaches(group.table, f.table) for f in things.columns):
        require(not things.conditions and not grouping.counts and len(grouping.things) == 1)
        made = owned(context, things.columns, replace(group, distinct=things.distinct))
        if domain.stand_for_values(made.columns) and not made.distinct:  # The price of each item says which item.
            made = replace(made, columns=tuple(dict.fromkeys(domain.row_names(group.table) + made.columns)))
        return replace(ask, shown=(made, *others), of_each=True)
    # "Items by price" may be an order.
    require(not others and not any(map(context.are_quantities, grouping.things)))
    if context.are_quantities(things):  # Price by colour.
        function = function_in(field.said for field in things.columns) or context.choose(["avg", "sum"])
        measures = tuple(Measure(function, field) for field in things.columns)
    elif grouping.counts:  # Items by colour; sizes by colour.
        require(not things.columns or (context.are_values(things) and not things.distinct))
        require(not set(things.columns) & set(group.columns))
        measures = (Measure("count"),)
        grouping = replace(grouping, things=(*grouping.things, *(Things.values_of(f) for f in things.columns)))
    else:  # The items of each colour.
        require(things.noun or not any_bare(things.columns))
        return replace(ask, shown=(*grouping.things, things), of_each=True)
    return _grouped(context, replace(ask, shown=(), measures=measures, over=replace(things, columns=())), grouping)


# Orders


def order(context: Parsing, key: Field | Ask | None, direction: Ranking | None, verb: str | None = "rank") -> Ranking:
    """sorted by price, from high to low. What is ranked, and has no direction, has its largest first."""
    direction = direction or Ranking(descending=verb == "rank")
    require(not key or direction.key in (None, key))
    require(not isinstance(key, Ask) or (len(key.measures) == 1 and not key.groups))
    return replace(direction, key=key or direction.key)


def direction(context: Parsing, first: str | Ranking, last: str | Ranking | None = None) -> Ranking:
    """descending; from highest to lowest; oldest first"""
    one, other = (_way(end) if isinstance(end, str) else end for end in (first, last))
    assert one
    require(first not in ("sum", "avg", "median") and one.limit in (1, None) and not one.offset)
    require(not other or (other.descending != one.descending and other.key in (None, one.key)))
    return replace(one, limit=None)


def foremost(context: Parsing, end: str, key: Field | Ask) -> Ranking:
    """highest price first"""
    return order(context, key, direction(context, end))


def _way(word: str) -> Ranking:
    return Ranking(descending=word in ("max", "descending", "z_to_a"), is_alphabetical=word in ("a_to_z", "z_to_a"))


def sorted_by(context: Parsing, ask: Ask, key: Field | Ask | None, direction: Ranking | None, verb: str) -> Ask:
    """sort the items by price"""
    return changed(context, ask, order(context, key, direction, verb))


def topmost(context: Parsing, ask: Ask, top: Ranking) -> Ask:
    """the top 3 items, sorted by price. "The top items" are more than one."""
    require(not (top.picks_one and ask.shown and ask.shown[0].are_several))
    return changed(context, ask, top)


def _ordered(context: Parsing, ask: Ask, order: Ranking) -> Ask:
    if ask.order:  # Sorted by price, the top 3; or the other way round.
        order = cut_and_sorted(order, ask.order) if order.limit else cut_and_sorted(ask.order, order)
    shown = fields_in([things.columns for things in ask.shown])
    if isinstance(key := order.key, Field) and not ask.measures and key not in shown:
        context.doubt(doubt.UNSAID_TABLE * (not context.domain.same_things(ask.shown[0].table, key.table)))
    return replace(ask, order=order)


# Scopes


def _scoped(context: Parsing, ask: Ask, scope: Things | Condition) -> Ask:
    """among red items; in 2020"""
    if ask.measures:
        return figures.over(context, ask, scope) if isinstance(scope, Things) else figures.where(context, ask, scope)
    things, *others = ask.shown
    context.doubt(doubt.LESS_LIKELY)
    if things.ranking and isinstance(things.ranking.key, Ask) and context.either_way():
        # In 2020, which shop had the most sales: it is the sales that are narrowed.
        things = replace(things, ranking=replace(things.ranking, key=_scoped(context, things.ranking.key, scope)))
    else:
        # It is not plain whether a figure that is tested, or compared with, is narrowed too.
        tests = [related for related in related_in(things.conditions) if related.having]
        require(not tests and not compared_with_figure(things.conditions))
        things = among(context, things, scope) if isinstance(scope, Things) else narrowed(context, things, scope)
    return replace(ask, shown=(things, *others))
