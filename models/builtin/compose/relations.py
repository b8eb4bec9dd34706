"""A condition meets the things that it is said of. What concerns another table becomes a filter, and never a join."""

from dataclasses import replace
from itertools import permutations

from iquery.models.builtin import doubt
from iquery.models.builtin.compose import joins
from iquery.models.builtin.compose.assembly import settled
from iquery.models.builtin.compose.conditions import PAIRS, any_of, denied, in_one_order, pairs_in
from iquery.models.builtin.compose.context import Parsing, any_bare, expected, require
from iquery.models.builtin.language import is_participle
from iquery.models.builtin.meaning import Has, Things, Via
from iquery.models.builtin.query import (
    OPPOSITE,
    Compare,
    Condition,
    Field,
    Hop,
    Junction,
    Measure,
    Not,
    Query,
    Related,
    affirmed,
    all_of,
    compared_with_figure,
    fields_in,
    negated,
    related_in,
    substituted,
    tables_in,
    within,
)

_CHOICES = ("in", "during", "blank", *PAIRS)

# What is said


def having(context: Parsing, things: Things, via: Via = None) -> Condition:
    """with red items; in the largest shop; in colours that have over 9 items"""
    things = settled(context, things.by_way_of(via))
    require(not things.whole)
    if things.columns:
        require(context.are_values(things) and not things.via and things.conditions)
        require(all(isinstance(affirmed(condition), Related) for condition in things.conditions))
        return all_of(things.conditions)
    context.doubt(0 if things.noun or context.are_named(things) else doubt.UNSAID_TABLE)
    return Has(things.table, (), things.conditions, via=things.via, distinct=things.distinct)


def being(context: Parsing, things: Things, denial: object = None) -> Condition:
    """that are red items"""
    require(things.conditions and not things.columns and not things.ranking)
    condition = all_of(things.conditions)
    if denial and things.noun and isinstance(condition, Junction):  # A noun holds its qualities together.
        condition = Not(any_of(condition))
    elif denial:
        condition = denied(context, condition)
    return Has(things.table, (), (condition,), is_same=True)


def linked(context: Parsing, said: Condition | None, via: Via, denial: object = None, via2: Via = None) -> Condition:
    """who have not rented a red item; who rented in 2020; who never rented"""
    via = via or via2
    if denial == "other":  # To sell outside Ayr is to sell somewhere else, and not to sell nothing in Ayr.
        said, denial = _otherwise(context, said), None
    if isinstance(said, Has):
        said = replace(said, via=said.via or via)
    elif via or not said:
        deeds = Things.done(expected(str, via))
        said = having(context, narrowed(context, deeds, said) if said else deeds)
    return denied(context, said) if denial else said


def _otherwise(context: Parsing, said: Condition | None) -> Condition:
    if not isinstance(said, Has):
        return denied(context, expected(Compare, said))
    require(len(said.conditions) == 1 and not said.having)
    return replace(said, conditions=(_otherwise(context, said.conditions[0]),))


def not_one(context: Parsing, things: Things, number: float) -> Condition:
    """一个商品都没有"""
    require(number == 1)
    return Not(having(context, things))


def agent(context: Parsing, said: Condition, via: Via, denial: object) -> Condition:
    """by French authors; but "by author" and "by refunded" are groupings, and "by May" is not in May."""
    require(not isinstance(said, Has) or said.conditions or said.having)
    require(not any(context.domain.truth(field) or context.domain.is_time(field) for field in fields_in(said)))
    return linked(context, said, via, denial)


# What it is said of


def rows_narrowed(context: Parsing, things: Things, said: Condition) -> Things:
    """Of columns, it is the rows that are narrowed, and not their values as groups."""
    return replace(narrowed(context, replace(things, columns=()), said), columns=things.columns)


def narrowed(context: Parsing, things: Things, said: Condition) -> Things:
    made = _said_of(context, things, said)
    added = _one_by_one(made)
    # "With items in red": what more is said of related rows must describe the same ones. Of values, all of it must.
    ways = _ways_to_many(things.conditions)
    require(not ways or not (context.are_values(things) or ways & _ways_to_many(added)))
    conditions = _of_one_row((*things.conditions, *added))
    # "Which large shop has the cheapest item" is not about the cheapest of all.
    extremes = [c for c in conditions if _ways_to_many((c,)) and any(e.op == "=" for e in compared_with_figure([c]))]
    require(not extremes or len(conditions) == 1, "nested")
    return replace(things, conditions=conditions)


def modified(context: Parsing, things: Things, said: Condition, verb: str | None = None) -> Things:
    """In "shops with items that are red", the nearer noun is likelier meant. A main verb may speak of either."""
    require(not compared_with_figure(things.conditions))  # "Above the average in Ayr" may narrow the average.
    denials = (c.condition for c in things.conditions if isinstance(c, Not) and isinstance(c.condition, Compare))
    is_a_verb = any(is_participle(str(value)) for denial in denials for value in denial.values)
    require(not is_a_verb, "scope", "not")  # "Not paid in May" is not "unpaid, and in May".
    if verb in (None, "with") and related_in(things.conditions):
        require(not any_bare(fields_in(said)))
        context.doubt(doubt.LESS_LIKELY)
    return narrowed(context, things, said)


def _said_of(context: Parsing, things: Things, said: Condition) -> Condition:
    domain, are_values = context.domain, context.are_values(things)
    is_of_rows = are_values and not isinstance(affirmed(said), Related) and set(fields_in(said)) != set(things.columns)
    match said:
        case Junction(op, parts):
            is_bare_table = (isinstance(c, Has) and not (c.conditions or c.having) for c in map(affirmed, parts))
            require(not (are_values and any(is_bare_table)))  # "Towns with shops and clerks": each has its own towns.
            return Junction(op, in_one_order(_said_of(context, things, part) for part in parts))
        case Not(inner):
            require(not (are_values and inner == Has(things.table, ())))  # Every town that a shop names has a shop.
            require(not is_of_rows, "scope", "not")  # "Colours that are not in stock" may mean in none of their rows.
            return _negation(context, _said_of(context, things, inner))
        case Has(table, _, parts, is_same=True):
            require(domain.same_things(things.table, table) and not are_values)
            return parts[0]
        case Has():
            return _related(context, things, said)
    table = said.hops[0].table if isinstance(said, Related) else tables_in(said)[0]
    if is_of_rows and not any(map(domain.is_quantity, things.columns)):
        context.doubt(doubt.LESS_LIKELY)
        for field in fields_in(said):  # "Towns with over 9 seats", or "with no parking": of one hall, or of all?
            is_denial = said == Compare(field, "in", domain.answers(field, "no"))
            require(not is_denial and not (domain.is_quantity(field) and domain.is_tally(field)), "scope", field.said)
    if domain.same_things(things.table, table):
        return said
    require(domain.reaches(things.table, table))
    hops = joins.route(context, things.table, table, to_one=True)
    context.doubt(doubt.UNSAID_TABLE * len(hops))
    return Related(table, joins.with_twins(context, hops, table, said), (said,))


def _negation(context: Parsing, condition: Condition) -> Condition:
    """Is an item with no colour "not red", and one with no shop "not from Ayr"? The user decides."""
    options = [negated(condition)]
    if isinstance(condition, Related) and condition.is_to_one and len(condition.conditions) == 1:
        hop = condition.hops[0]
        may_lack = hop.downward or context.domain.profile(Field(hop.table, hop.columns[0])).nulls
        options = [replace(condition, conditions=(negated(condition.conditions[0]),)), *options[: bool(may_lack)]]
    elif isinstance(condition, Compare) and isinstance(field := condition.left, Field) and condition.op != "blank":
        options += [Junction("or", (*options, Compare(field, "blank")))] if context.domain.profile(field).nulls else []
    return context.choose(options)


def _related(context: Parsing, things: Things, has: Has) -> Condition:
    # Neither a bare "name" nor "the newest" says whose it is, so it is not of other things than those named.
    require(things.noun or not (any_bare(things.columns) or (things.ranking and not things.columns)))
    require(not context.are_unowned(things))
    hops = joins.route(context, things.table, has.table, has.via)
    shortest = hops if has.via else context.domain.routes(things.table, has.table)[0]
    context.doubt(doubt.UNSAID_TABLE * sum(hop.target not in (has.table, has.via) for hop in shortest))
    # In "the days on which Ann had a late shift", it is that day's shift that is late, and not just any of Ann's.
    onward = {hop.target for c in related_in(has.conditions) if not c.having for hop in c.hops}
    require(not onward & {hop.table for hop in hops})
    # In "sales whose clerk is the owner of the shop", it is that sale's shop, and not just any.
    bare = (c.table for c in related_in(has.conditions) if not (c.conditions or c.having or c.is_to_one))
    require(not any(context.domain.reaches(things.table, table) for table in bare))
    is_own = context.domain.same_things(things.table, has.table)
    if context.are_values(things):
        hops = (joins.to_rows_of(context, things.columns), *hops)
        context.doubt(doubt.LESS_LIKELY + doubt.UNSAID_TABLE * (not is_own))
    else:
        require(not is_own)
    # An item that refers to the row "No colour" has none.
    nothings = (Compare(name, "in", context.domain.nothings(name)) for name in context.domain.label(has.table))
    conditions = has.conditions or tuple(Not(test) for test in nothings if test.values)
    related = Related(has.table, joins.with_twins(context, hops, has.table, conditions, has.having), conditions)
    if all(hop.to_one for hop in hops):
        require(not has.having)
        return related
    if has.having:
        return _counted(context, any_of(related), has.having, hops, has.distinct)
    for pair in (pair for pair in pairs_in(has.conditions) if pair.op == "both"):  # A red item, and a blue one.
        each = (any_of(substituted(related, pair, Compare(pair.left, "in", (value,)))) for value in pair.values)
        return Junction("and", in_one_order(each))
    return any_of(related)


def _counted(context: Parsing, related: Related, test: Compare, hops: joins.Route, distinct: bool) -> Condition:
    measure, op, low = expected(Measure, test.left), test.op, test.values[0]
    if not all(hop.downward or context.domain.is_twin(hop) for hop in hops):
        links = [] if distinct else [hop.target for hop in hops if hop.downward and hop.target != hop.table]
        measure = joins.met_again(context, measure, related.table, links)
    counted = replace(related, having=replace(test, left=measure))
    # Whether zero passes the test.
    holds_of_none = {"<": low > 0, "<=": True, ">": False}.get(op, low <= 0)
    if measure.function not in ("count", "distinct", "sum") or not holds_of_none:
        return counted
    # A row with no related rows is in no group, and yet it has fewer than two.
    if (op, test.values) == ("in", (0,)) and measure.function != "sum":
        return Not(related)
    require(op in ("<", "<="))
    options: list[Condition] = [counted, Not(replace(related, having=Compare(measure, OPPOSITE[op], test.values)))]
    return context.choose(options[: 1 + bool(related.conditions or joins.some_have_none(context, hops[0]))])


def _of_one_row(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """What is said of one related row goes together."""
    partners: dict[tuple[Hop, ...], Related] = {}
    others = set()
    for condition in conditions:
        if isinstance(condition, Related) and condition.is_to_one:
            known = partners.get(condition.hops, condition)
            partners[condition.hops] = replace(known, conditions=_of_one_row(known.conditions + condition.conditions))
        else:
            others.add(condition)
    require(not any(clash(*pair) for pair in permutations(others, 2)))
    return in_one_order((*others, *partners.values()))


def clash(first: Condition, second: Condition) -> bool:
    """A row has one value in a column, so a second test of which it is was meant of some other row."""
    if not isinstance(first, Compare):
        return False
    same = [c for c in within([second], deep=False) if isinstance(c, Compare) and c.left == first.left]
    if first.op in _CHOICES:
        return any(other.op in _CHOICES for other in same)
    is_range = second in same and (first.op[0], same[0].op[0]) == (">", "<")
    are_literals = not any(isinstance(c.values[0], Field | Query) for c in (first, *same) if is_range)
    return is_range and are_literals and first.values > same[0].values


def _one_by_one(condition: Condition) -> tuple[Condition, ...]:
    if isinstance(condition, Junction) and condition.op == "and":
        return tuple(part for inner in condition.conditions for part in _one_by_one(inner))
    return (condition,)


def _ways_to_many(conditions: tuple[Condition, ...]) -> set[Hop]:
    return {related.hops[0] for related in related_in(conditions, deep=False) if not related.is_to_one}
