"""Counts, sums, averages and extremes, and the things that they are worked out over."""

from dataclasses import replace
from itertools import product

from iquery.data.catalog.naming import name_words
from iquery.models.builtin import doubt
from iquery.models.builtin.compose.assembly import settled
from iquery.models.builtin.compose.context import Parsing, any_bare, require
from iquery.models.builtin.compose.relations import narrowed
from iquery.models.builtin.compose.things import among, those
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import is_participle, spelling, stem, vocabulary
from iquery.models.builtin.meaning import Ask, Fields, Ranking, Things, Via
from iquery.models.builtin.query import (
    Condition,
    Field,
    Measure,
    compared_with_figure,
    fields_in,
    related_in,
    within,
)

# Counts


def counted(context: Parsing, things: Things | Condition | None, scope: Things | None = None) -> Ask:
    """the number of items; the number of colours; how many are red"""
    if not things:
        return Ask(measures=(Measure("count"),))
    domain = context.domain
    things = things if isinstance(things, Things) else those(context, things)
    require(not (things.ranking and things.conditions), "nested")  # "How many of the oldest are red"
    things = settled(context, things)
    require(things.noun or things.columns or not context.are_named(things))  # That would be one.
    context.doubt(doubt.UNSURE * _may_be_units(context, things))
    measures = [Measure("count")]
    if things.columns:
        field, *others = things.columns
        truth = domain.truth(field)
        require(not others and (not truth or len(truth.values) > 1))
        require(things.distinct or not (truth or domain.is_quantity(field)))
        # "Invoices issued" are no dates of issue.
        require(not is_participle(field.said) and (field.role != "date" or field.part or is_called(field.said, "date")))
        # With a `supplier` column in `local_suppliers`, the suppliers may be its values or the rows.
        names_rows = stem(field.said.casefold()) in map(stem, name_words(field.table)[-1:])
        may_be_rows = names_rows and not things.distinct and not domain.profile(field).unique
        measures = [Measure("distinct", field), *measures[:may_be_rows]]
        things = replace(things, columns=(), distinct=False, noun=field.said)
    figure = Ask(measures=(context.choose(measures),), over=replace(things, whole=False))
    return over(context, figure, scope) if scope else figure


def _may_be_units(context: Parsing, things: Things) -> bool:
    """How many products were sold: different ones, or the sum of the sales' quantities?"""
    domain, sentence = context.domain, context.sentence
    if things.distinct or things.columns or domain.answers_who(things.table) or is_called(things.table, "sales"):
        return False
    below = (hop.target for related in related_in(things.conditions) for hop in related.hops if hop.downward)
    has_quantity = any(is_called(field.column, "quantity") for table in below for field in domain.fields(table))
    return has_quantity and (sentence.has_verb or any(is_participle(token.folded) for token in sentence.tokens))


def counted_among(context: Parsing, things: Things, condition: Condition) -> Ask:
    """among red items, how many of them are large"""
    return counted(context, narrowed(context, settled(context, things), condition))


# Sums, averages and extremes


def functions(context: Parsing, first: str, rest: tuple[str, ...] | None) -> tuple[str, ...]:
    """the minimum, maximum and average"""
    return (first, *(rest or ()))


def aggregated(context: Parsing, functions: tuple[str, ...], fields: Fields, condition: Condition | None = None) -> Ask:
    require(all(context.domain.same_things(fields[0].table, field.table) for field in fields))
    require(not any(field.said.casefold() in vocabulary().words for field in fields[1:]))  # "and the average"
    measures = []
    for field, function in product(fields, functions):
        is_extreme = function in ("min", "max")
        require(is_extreme or context.domain.is_quantity(field))
        measures.append(Measure(extreme_of(context, function, field) if is_extreme else function, field))
    things = Things(fields[0].table)
    return Ask(measures=tuple(measures), over=narrowed(context, things, condition) if condition else things)


def extreme_of(context: Parsing, function: str, field: Field) -> str:
    require(function in ("min", "max") and field.role in ("number", "date"))
    return context.choose(["min", "max"]) if is_called(field.column, "place") else function  # Rank 1 may be highest.


def extreme(context: Parsing, ranking: Ranking, field: Field) -> Ask:
    """the earliest start date"""
    require(ranking == Ranking(field, ranking.descending, limit=1))
    return Ask(measures=(Measure("max" if ranking.descending else "min", field),), over=Things(field.table))


def first_or_last(context: Parsing, function: str, field: Field) -> Ask:
    """the last start date"""
    require(field.role == "date" and not is_participle(field.said))
    return aggregated(context, (function,), (field,))


def total(context: Parsing, count: str, field: Field) -> Ask:
    """how many seats, where a column holds that number"""
    require(count == "how" and context.domain.is_tally(field))
    return aggregated(context, ("sum",), (field,))


def split_name(context: Parsing, first: Field, functions: tuple[str, ...], second: Field) -> Ask:
    """尾巴的平均长度: the two halves make a whole name"""
    require(first == second)
    context.doubt(-doubt.SCRAP)
    return aggregated(context, functions, (first,))


def in_all(context: Parsing, function: str, figure: Ask | Things | None) -> Ask:
    """The total count is the count, and "total items" are counted. "The total" must have been said in full before."""
    if not figure:
        return Ask(measures=(Measure(function),))
    if isinstance(figure, Things):
        require(figure.noun and not figure.columns)
        # "Total sales" may well be money.
        context.doubt(doubt.NEARLY_WHOLE if context.domain.holds_people(figure.table) else doubt.UNSURE)
        figure = counted(context, figure)
    alike = {"sum": {"count", "distinct"}, "avg": {"share"}}.get(function, set())
    require({measure.function for measure in figure.measures} <= alike)
    return figure


def throughout(context: Parsing, ask: Ask, function: str) -> Ask:
    """the number of items in total; how long is a film on average; how many seats has a hall on average"""
    if (things := ask.only_things) and context.are_quantities(things):
        ask = _figure_of_column(context, things, function)
    elif function == "avg":
        require(all(m.function == "sum" and m.of and context.domain.is_tally(m.of) for m in ask.measures))
        ask = replace(ask, measures=tuple(replace(measure, function="avg") for measure in ask.measures))
    if function == "avg":  # For each month, or for an album of songs, it would be an average of sums.
        require(ask.over and not (ask.groups or ask.shown or related_in(ask.over.conditions)))
    require(ask.measures and all(measure.function in (function, "count", "distinct") for measure in ask.measures))
    return ask


def _figure_of_column(context: Parsing, things: Things, function: str) -> Ask:
    require(len(things.columns) == 1 and context.domain.same_things(things.table, things.columns[0].table))
    # In "floors with more than 9 beds in total", the words belong to the test.
    is_tested = any(map(context.domain.is_quantity, fields_in(list(within(things.conditions)))))
    require(not (is_tested or things.ranking or things.distinct))
    context.doubt(-doubt.LESS_LIKELY)  # Here the word is no filler.
    return _now_over(aggregated(context, (function,), things.columns), replace(things, columns=()))


# What they are over


def over(context: Parsing, figure: Ask, things: Things, via: Via = None) -> Ask:
    """the average price of red items; the number of items in the largest shop"""
    if not figure.over and not things.columns:
        return replace(figure, over=counted(context, things.by_way_of(via)).over)
    things = settled(context, things.by_way_of(via))
    own = figure.over or Things(things.table)
    require(not (things.conditions and compared_with_figure(own.conditions)))
    if not context.domain.same_things(own.table, things.table) and not own.noun:
        fields = [measure.of for measure in figure.measures if measure.of]
        require(not any_bare(fields))
        is_loose = any(spelling(field.column) not in spelling(field.said) for field in fields)
        context.doubt(doubt.UNSAID_TABLE + doubt.PART * is_loose)  # The price of an order is no `unit_price`.
    return _now_over(figure, among(context, own, things))


def of_things(context: Parsing, figure: Ask, things: Things, via: Via) -> Ask:
    """What follows "the share of items" is the part, and does not narrow the whole."""
    require(not (figure.over and figure.over.noun and any(measure.when for measure in figure.measures)))
    return over(context, figure, things, via)


def where(context: Parsing, figure: Ask, condition: Condition) -> Ask:
    """the average price, for red"""
    require(not (figure.over and compared_with_figure(figure.over.conditions)))
    return _now_over(figure, narrowed(context, figure.over, condition) if figure.over else those(context, condition))


def qualified(context: Parsing, figure: Ask, condition: Condition) -> Ask:
    """the red refund rate; the average price where the colour is red. What follows a noun is said of the noun."""
    require(figure.over and not figure.over.noun)
    return where(context, figure, condition)


def _now_over(figure: Ask, things: Things) -> Ask:
    """The total price of the sales is not that of the items that were ever sold."""
    filters = related_in(things.conditions, deep=False)
    is_finer = not things.noun and any(not hop.to_one and hop.table != hop.target for f in filters for hop in f.hops)
    require(not is_finer or {m.function for m in figure.measures} <= {"count", "distinct", "min", "max"}, "double")
    return replace(figure, over=things)
