"""Whole requests: things to show, figures to work out, and several of those side by side."""

from dataclasses import replace
from itertools import permutations

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, any_bare, expected, require
from iquery.models.builtin.compose.things import owned
from iquery.models.builtin.meaning import Ask, Fields, Things, Via
from iquery.models.builtin.query import related_in


def showing(context: Parsing, things: Things, each: object = None) -> Ask:
    # A yes-or-no column on its own may be the column, or the rows that say yes.
    is_unclear = not things.noun and not things.ranking and all(map(context.domain.truth, things.columns))
    context.doubt(doubt.LESS_LIKELY * is_unclear)
    require(each != "per")
    return Ask((things,), of_each=bool(each))


def of_those(context: Parsing, things: Things, fields: Fields, each: object) -> Ask:
    """for red items, show the name and the shop's town"""
    require(things.noun and things.conditions)
    return showing(context, owned(context, fields, things), each)


def an_amount(context: Parsing, ask: Ask) -> Ask:
    """……是多少: what is asked for is no thing, but a value."""
    require(ask.measures or all(things.columns for things in ask.shown))
    context.doubt(doubt.LESS_LIKELY * any(things.ranking for things in ask.shown))
    return ask


def beside(context: Parsing, first: Ask, second: Ask) -> Ask:
    """the names and the number of items. What follows a plain "and" may as well belong to what came last."""
    require(not first.order and not (_is_a_list(first) and _is_a_list(second)))  # That is one longer list.
    for things in second.shown[:1]:
        require(not things.distinct if first.measures else not first.groups)  # "Count the items and distinct colours"
        # "The ids of shops and items" are the ids of both, and "the name and the age of X" are both X's.
        require(things.columns or not (first.measures or any(t.columns or t.conditions for t in first.shown)))
        require(not any(any_bare(last.columns) for last in first.shown[-1:] if not last.noun))
        if not things.columns and (other := first.only_things):  # "Shops and clerks in Ayr" may be two lists.
            pairs = permutations((things.table, other.table))
            require(not things.conditions and any(context.domain.reaches(*pair) for pair in pairs))
        # In "red items and blue items' prices", no item is both.
        chosen = {part.table for part in first.shown if part.conditions}
        require(not any(related.table in chosen for related in related_in(things.conditions)))
        is_open = first.groups or any(part.conditions for part in first.parts)
        context.doubt(doubt.LESS_LIKELY * bool(is_open and not things.noun))
    return and_also(context, first, second)


def with_theirs(context: Parsing, first: Ask, things: Things, via: Via) -> Ask:
    """the shops and the items they sell"""
    return and_also(context, first, Ask((things.by_way_of(via),)))


def with_their(context: Parsing, first: Ask, fields: Fields) -> Ask:
    """which shop is the largest, and what town is it in"""
    require(first.shown)
    return and_also(context, first, Ask((Things(fields[0].table, fields),)))


def with_columns(context: Parsing, first: Ask, fields: Fields) -> Ask:
    """……是谁，价格是多少"""
    require(first.shown and not first.measures)
    return with_their(context, first, fields)


def with_own_figure(context: Parsing, fields: Fields, figure: Ask, owner: Things) -> Ask:
    """the name and the number of items of the shop with the most items"""
    key = expected(Ask, owner.ranking and owner.ranking.key)
    require(figure.over and figure.over.conditions == expected(Things, key.over).conditions)
    return and_also(context, Ask((owned(context, fields, owner),)), figure)


def with_figure(context: Parsing, first: Ask, second: Ask) -> Ask:
    """the shops with the number of items; but "the shop with the highest price" is a ranking"""
    require(not first.measures and not any(measure.function in ("min", "max") for measure in second.measures))
    context.doubt(doubt.LESS_LIKELY)
    return and_also(context, first, second)


def instead(context: Parsing, first: Ask, second: Ask) -> Ask:
    """Which item is the cheapest? Give its name and price."""
    if first.shown and second.shown and not first.shown[0].columns and _are_only_columns(second.shown[0]):
        subject = owned(context, second.shown[0].columns, first.shown[0])
        first, second = replace(first, shown=(subject, *first.shown[1:])), replace(second, shown=second.shown[1:])
    return and_also(context, first, second)


def and_also(context: Parsing, first: Ask, second: Ask) -> Ask:
    """the items and their prices; which has the most items, and how many"""
    require(not (second.order or second.chart or second.topic or first.topic))
    shown = list(first.shown)
    for things in second.shown:
        if shown and _are_only_columns(things) and (not things.noun or things.table == shown[-1].table):
            shown[-1] = _widened(context, shown[-1], things)
        else:
            require(not any(context.domain.same_things(things.table, other.table) for other in shown))
            shown.append(things)
    ask = replace(first, shown=tuple(shown), of_each=first.of_each or second.of_each, apart=first.apart or second.apart)
    ranking = (first.shown[0].ranking or first.order) if first.shown and not first.measures else None
    if second.measures and ranking and isinstance(ranking.key, Ask):  # A ranking shows its figure anyway.
        require(ranking.key.repeated_by(second) and not second.groups)
    elif second.measures and not first.repeated_by(second):
        ask = _with_figures(context, ask, second)
    return replace(ask, groups=tuple(dict.fromkeys(first.groups + second.groups)))


def _are_only_columns(things: Things) -> bool:
    return bool(things.columns) and not things.conditions and not things.ranking


def _is_a_list(ask: Ask) -> bool:
    things = ask.only_things
    return bool(things and things.columns and things == Things(things.table, things.columns))


def _widened(context: Parsing, things: Things, more: Things) -> Things:
    others = [field for field in more.columns if not context.domain.same_things(things.table, field.table)]
    require(not things.whole and not any_bare(others))
    # More columns would change what is ranked.
    require(not (things.ranking and context.are_values(things)) or set(more.columns) <= set(things.columns))
    if things.ranking or not (things.noun or things.columns):
        require(all(context.domain.reaches(things.table, field.table) for field in others))
    context.doubt(doubt.UNSAID_TABLE * bool(others))
    known = things.columns or context.domain.row_names(things.table)
    return replace(things, columns=tuple(dict.fromkeys(known + more.columns)))


def _with_figures(context: Parsing, ask: Ask, more: Ask) -> Ask:
    """Figures in one result are over the same rows. One that does not say which takes the other's."""
    both = [things for things in (ask.over, more.over) if things]
    said = [things for things in both if things.noun or things.conditions]
    require(all(context.domain.same_things(both[0].table, things.table) for things in both), "double")
    require(len({things.conditions for things in said}) < 2, "scope", "and")
    require(not set(ask.measures) & set(more.measures))
    return replace(ask, measures=ask.measures + more.measures, over=next(iter(said or both), None))
