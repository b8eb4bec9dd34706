"""Superlatives and limits, and the things that they rank."""

from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.assembly import cut_and_sorted
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.compose.figures import counted, extreme_of
from iquery.models.builtin.compose.things import owned, the_rows
from iquery.models.builtin.language import is_participle
from iquery.models.builtin.meaning import Ask, Ranking, Things, Via
from iquery.models.builtin.query import Field, Measure


def best(context: Parsing, function: str, key: Field | Ask, via: Via = None) -> Ranking:
    """the highest price; the lowest average price"""
    if isinstance(key, Field):
        require(not via)
        return Ranking(key, extreme_of(context, function, key) == "max", limit=1)
    require(function in ("max", "min") and len(key.measures) == 1 and key.over and not key.groups)
    return Ranking(key.with_parts(lambda things: things.by_way_of(via)), function == "max", limit=1)


def most(context: Parsing, function: str, things: Things | Ask | None = None, via: Via = None) -> Ranking:
    """the most red items; the most seats; the most common"""
    if not things:
        return Ranking(counted(context, None), function == "max", limit=1)
    if isinstance(things, Things) and context.are_quantities(things):
        require(things == Things.values_of(things.columns[0]))
        return best(context, function, things.columns[0], via)
    if isinstance(things, Things) and things.columns and not things.distinct:  # "The most damage" is no count of kinds.
        context.doubt(doubt.UNSURE * (things.columns[0].said.isascii() and not things.are_several))
    return best(context, function, things if isinstance(things, Ask) else counted(context, things), via)


def most_often(context: Parsing, deed: Via, function: str) -> Ranking:
    """rented the most times"""
    return most(context, function, Things.done(expected(str, deed)))


def by_named(context: Parsing, field: Field, ranking: Ranking) -> Ranking:
    """hired most recently; the earliest date of birth"""
    require(ranking.key == field and context.domain.is_time(field) and not field.part)
    context.doubt(-doubt.PART * (not context.domain.goes_without_saying(field)))  # The date is no guess after all.
    return ranking


def by_verb(context: Parsing, field: Field, function: str) -> Ranking:
    """most downloaded; weighs the most"""
    require(context.domain.is_quantity(field) and (is_participle(field.said) or not field.said))
    return best(context, function, field)


def several_best(context: Parsing, top: Ranking | float, ranking: Ranking) -> Ranking:
    """the 3 highest; the top 3 highest"""
    return cut_and_sorted(_as_cut(top), ranking)


def place(context: Parsing, number: float) -> Ranking:
    """the 2nd"""
    require(number > 0)
    return Ranking(limit=1, offset=expected(int, number) - 1)


def nth_best(context: Parsing, place: Ranking, ranking: Ranking | str, key: Field | None = None) -> Ranking:
    """the second highest price; 价格第二高"""
    ranking = ranking if isinstance(ranking, Ranking) else best(context, ranking, expected(Field, key))
    require(ranking.picks_one)
    return replace(ranking, offset=place.offset)


def top(context: Parsing, end: str, number: float | None) -> Ranking:
    """the top 3; the first 3"""
    require(number is not None or end != "first")
    return replace(_as_cut(1 if number is None else number), descending=end == "max", is_top=end != "first")


def ranked(context: Parsing, things: Things, ranking: Ranking, via: Via = None, via2: Via = None) -> Things:
    """the item with the highest price; the 3 shops with the most items"""
    domain, key, via = context.domain, ranking.key, via or via2
    require(not things.noun or all(domain.reaches(things.table, field.table) for field in things.columns))
    ranking = cut_and_sorted(things.ranking, ranking) if things.ranking else ranking
    if isinstance(key, Field):
        require(things.noun or things.columns != (key,))
        context.doubt(doubt.UNSAID_TABLE * (not domain.same_things(things.table, key.table)))
        if not domain.reaches(things.table, key.table) or (context.are_values(things) and domain.is_quantity(key)):
            # The colour with the highest price: by their average, by their sum, or by one item's?
            require(domain.is_quantity(key))
            function = context.choose(["avg", "sum", "max" if ranking.descending else "min"])
            key = Ask(measures=(Measure(function, key),), over=Things(key.table))
    elif key and not key.over:  # The most common are values, whoever's they are.
        require(things.columns and domain.stand_for_values(things.columns))
        key, things = replace(key, over=Things(things.table)), replace(things, noun="")
    elif key and key.over and context.are_values(things):
        context.doubt(doubt.UNSAID_TABLE * (not domain.same_things(things.table, key.over.table)))
    if via:
        key = expected(Ask, key).with_parts(lambda counted: counted.by_way_of(via))
    return replace(things, ranking=replace(ranking, key=key))


def superlative(context: Parsing, things: Things, ranking: Ranking) -> Things:
    """The cheapest item has the lowest price itself."""
    require(not isinstance(ranking.key, Field) or context.domain.same_things(things.table, ranking.key.table))
    return ranked(context, things, ranking)


def top_by(context: Parsing, things: Things, top: Ranking, key: Field | Ask) -> Things:
    """the top 3 items by price"""
    require(top.is_top)
    limit = None if things.are_several and top.limit == 1 else top.limit  # "The top items by price" are a list.
    return ranked(context, things, replace(best(context, "max" if top.descending else "min", key), limit=limit))


def best_by(context: Parsing, things: Things, top: float | None, function: str, key: Field | Ask) -> Things:
    """the 3 largest shops by area"""
    require(things.noun and not things.columns and (not isinstance(key, Field) or context.domain.is_quantity(key)))
    require(function in ("min", "max"))
    return top_by(context, things, replace(_as_cut(top or 1), descending=function == "max", is_top=True), key)


def cut(context: Parsing, things: Things, top: Ranking | float) -> Things:
    """the top 3 items; 3 items. Which they are may be said before or after."""
    require(not (things.are_several and _as_cut(top).picks_one))
    return replace(things, ranking=several_best(context, top, things.ranking) if things.ranking else _as_cut(top))


def row_at(context: Parsing, things: Things | None, place: Ranking) -> Things:
    """The first row is the first one stored. The first member is the earliest by some date that is not said."""
    things = the_rows(context, things)
    require(not things.ranking)
    return replace(things, ranking=place)


def the_best(context: Parsing, word: str, ranking: Ranking) -> Things:
    """which is the cheapest; who is the oldest"""
    table = expected(Field, ranking.key).table
    require(word != "who" or context.domain.answers_who(table))
    return Things(table, ranking=ranking)


def who_most(context: Parsing, ranking: Ranking) -> Things:
    """who has the most items: one of the people that an item refers to"""
    counted = expected(Things, expected(Ask, ranking.key).over)
    referred = dict.fromkeys(hop.target for hop in context.domain.hops(counted.table) if not hop.downward)
    context.doubt(doubt.PART)
    table = context.choose(list(filter(context.domain.answers_who, referred)))
    return ranked(context, Things(table, noun=table), ranking)


def best_values(context: Parsing, ranking: Ranking, owner: Things | None = None) -> Things:
    """the 3 highest prices; the second highest price"""
    key = expected(Field, ranking.key)
    things = owned(context, (key,), owner) if owner else Things.values_of(key)
    require((ranking.limit != 1 or ranking.offset) and not things.ranking)
    return replace(things, ranking=ranking, distinct=bool(ranking.offset))


def _as_cut(top: Ranking | float) -> Ranking:
    require(isinstance(top, Ranking) or top > 0)
    return top if isinstance(top, Ranking) else Ranking(limit=expected(int, top))
