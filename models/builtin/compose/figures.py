"""Counts, sums, averages, extremes and shares, and the things that they are worked out over."""

from dataclasses import replace
from itertools import product

from iquery.data.naming import name_words
from iquery.models.builtin import doubt
from iquery.models.builtin.compose.amounts import tested
from iquery.models.builtin.compose.assembly import settled
from iquery.models.builtin.compose.conditions import pairs_in
from iquery.models.builtin.compose.context import Context, any_bare, expected, require
from iquery.models.builtin.compose.relations import narrowed
from iquery.models.builtin.compose.things import among, those
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import is_participle, spelling, stem, vocabulary
from iquery.models.builtin.meaning import Ask, Fields, Has, Ranking, Test, Things, Via
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Measure,
    all_of,
    compared_with_figure,
    fields_in,
    related_in,
)

# Counts


def counted(context: Context, things: Things | Condition | None, scope: Things | None = None) -> Ask:
    """the number of items; the number of colours; how many are red"""
    if not things:
        return Ask(measures=(Measure("count"),))
    domain = context.domain
    things = things if isinstance(things, Things) else those(context, things)
    require(not (things.ranking and things.conditions), "nested")  # "How many of the oldest are red"
    things = settled(context, things)
    require(things.noun or things.columns or not context.are_named(things))  # That would be one.
    measures = [Measure("count")]
    if things.columns:
        field, *others = things.columns
        truth = domain.truth(field)
        require(not others and (not truth or len(truth.values) > 1))
        require(things.distinct or not (truth or domain.is_quantity(field)))
        require(not is_participle(field.said))  # "Invoices issued" are no dates of issue.
        # With a `supplier` column in `local_suppliers`, the suppliers may be its values or the rows.
        names_rows = stem(field.said.casefold()) in map(stem, name_words(field.table)[-1:])
        may_be_rows = names_rows and not things.distinct and not domain.profile(field).unique
        measures = [Measure("distinct", field), *measures[:may_be_rows]]
        things = replace(things, columns=(), distinct=False, noun=field.said)
    figure = Ask(measures=(context.choose(measures),), over=replace(things, whole=False))
    return over(context, figure, scope) if scope else figure


def counted_among(context: Context, things: Things, condition: Condition) -> Ask:
    """among red items, how many of them are large"""
    return counted(context, narrowed(context, settled(context, things), condition))


def reaching(context: Context, figure: Ask | Things, test: Test, via: Via = None) -> Condition:
    """with an average price above 5; with more than 2 red items"""
    require(isinstance(figure, Ask) or not figure.ranking)  # "The 3 cheapest items" are no count.
    figure = figure if isinstance(figure, Ask) else counted(context, figure)
    things = expected(Things, figure.over).by_way_of(via)
    require(len(figure.measures) == 1 and not figure.groups and figure.measures != (Measure("share"),))
    having = expected(Compare, tested(context, figure.measures[0], test))
    require(not pairs_in([having]))
    return Has(things.table, (), things.conditions, having, things.via, things.distinct)


def reaching_over(context: Context, things: Things, figure: Ask, test: Test) -> Condition:
    """whose items have an average price above 5"""
    require(things.noun and not things.columns and figure.over == Things(things.table))
    return reaching(context, over(context, figure, things), test)


def repeatedly(context: Context, deed: Via, test: Test) -> Condition:
    """rented more than twice"""
    return reaching(context, Things.done(expected(str, deed)), test)


def in_all_reaching(context: Context, field: Field, test: Test, function: str) -> Condition:
    """with more than 9 seats in total"""
    return reaching(context, aggregated(context, (function,), (field,)), test)


# Sums, averages and extremes


def functions(context: Context, first: str, rest: tuple[str, ...] | None) -> tuple[str, ...]:
    """the minimum, maximum and average"""
    return (first, *(rest or ()))


def aggregated(context: Context, functions: tuple[str, ...], fields: Fields, condition: Condition | None = None) -> Ask:
    require(all(context.domain.same_things(fields[0].table, field.table) for field in fields))
    require(not any(field.said.casefold() in vocabulary().words for field in fields[1:]))  # "and the average"
    measures = []
    for field, function in product(fields, functions):
        is_extreme = function in ("min", "max")
        require(is_extreme or context.domain.is_quantity(field))
        measures.append(Measure(extreme_of(context, function, field) if is_extreme else function, field))
    things = Things(fields[0].table)
    return Ask(measures=tuple(measures), over=narrowed(context, things, condition) if condition else things)


def extreme_of(context: Context, function: str, field: Field) -> str:
    require(function in ("min", "max") and field.role in ("number", "date"))
    return context.choose(["min", "max"]) if is_called(field.column, "place") else function  # Rank 1 may be highest.


def extreme(context: Context, ranking: Ranking, field: Field) -> Ask:
    """the earliest start date"""
    require(ranking == Ranking(field, ranking.descending, limit=1))
    return Ask(measures=(Measure("max" if ranking.descending else "min", field),), over=Things(field.table))


def first_or_last(context: Context, function: str, field: Field) -> Ask:
    """the last start date"""
    require(field.role == "date" and not is_participle(field.said))
    return aggregated(context, (function,), (field,))


def total(context: Context, count: str, field: Field) -> Ask:
    """how many seats, where a column holds that number"""
    require(count == "how" and context.domain.is_tally(field))
    return aggregated(context, ("sum",), (field,))


def split_name(context: Context, first: Field, functions: tuple[str, ...], second: Field) -> Ask:
    """尾巴的平均长度: the two halves make a whole name"""
    require(first == second)
    context.doubt(-doubt.SCRAP)
    return aggregated(context, functions, (first,))


def in_all(context: Context, function: str, figure: Ask | Things | None) -> Ask:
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


def throughout(context: Context, ask: Ask, function: str) -> Ask:
    """the number of items in total; how many seats has a hall on average; how long is a film on average"""
    if (things := ask.only_things) and context.are_quantities(things) and not (things.ranking or things.distinct):
        require(context.domain.same_things(things.table, things.columns[0].table))
        return _now_over(aggregated(context, (function,), things.columns), replace(things, columns=()))
    require(ask.measures)
    if function == "sum":
        return ask
    # "The total price of a sale, on average" would be an average of sums.
    require(all(m.function == "sum" and m.of and context.domain.is_tally(m.of) for m in ask.measures))
    require(ask.over and not related_in(ask.over.conditions) and not ask.order)
    return replace(ask, measures=tuple(replace(measure, function="avg") for measure in ask.measures))


def concluded(context: Context, figure: Ask, via: Via) -> Ask:
    """A last verb says nothing of a column's values. Of rows it does: "how many rooms are used" are not all."""
    require(not via and all(measure.of and measure.function != "count" for measure in figure.measures))
    require(not any(context.domain.names_a_row(field) for field in fields_in(figure.measures)))
    require(figure.over and (not figure.over.noun or figure.measures[0].function == "distinct"))
    return figure


# Shares


def share(context: Context, whole: Things | None, part: Condition | None = None) -> Ask:
    """What share of the whole is the part. With no part, it is each group's share of all."""
    if whole and whole.columns:
        require(not part and not any(context.domain.is_quantity(f) or context.domain.truth(f) for f in whole.columns))
        groups = (Things(whole.table, whole.columns),)
        return Ask(measures=(Measure("share"),), over=replace(whole, columns=()), groups=groups)
    whole = whole and replace(settled(context, whole), whole=False)
    if not part:
        return Ask(measures=(Measure("share"),), over=whole)
    whole = whole or Things(those(context, part).table)
    return share_of(context, narrowed(context, Things(whole.table), part), whole)


def share_of(context: Context, part: Things, whole: Things | None = None) -> Ask:
    """the share of red items; red items as a share of large items"""
    require(part.conditions and not (part.columns or part.ranking or pairs_in(part.conditions)))
    context.doubt(doubt.LESS_LIKELY * (not whole))  # Some of the conditions may narrow the whole.
    whole = settled(context, whole) if whole else Things(part.table, noun=part.noun)
    require(context.domain.same_things(whole.table, part.table) and not whole.columns)
    return Ask(measures=(Measure("share", None, all_of(part.conditions)),), over=whole)


# What they are over


def over(context: Context, figure: Ask, things: Things, via: Via = None) -> Ask:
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


def of_things(context: Context, figure: Ask, things: Things, via: Via) -> Ask:
    """What follows "the share of items" is the part, and does not narrow the whole."""
    require(not (figure.over and figure.over.noun and any(measure.when for measure in figure.measures)))
    return over(context, figure, things, via)


def where(context: Context, figure: Ask, condition: Condition) -> Ask:
    """the average price, for red"""
    require(not (figure.over and compared_with_figure(figure.over.conditions)))
    return _now_over(figure, narrowed(context, figure.over, condition) if figure.over else those(context, condition))


def qualified(context: Context, figure: Ask, condition: Condition) -> Ask:
    """the red refund rate; the average price where the colour is red. What follows a noun is said of the noun."""
    require(figure.over and not figure.over.noun)
    return where(context, figure, condition)


def _now_over(figure: Ask, things: Things) -> Ask:
    """The total price of the sales is not that of the items that were ever sold."""
    filters = related_in(things.conditions, deep=False)
    is_finer = not things.noun and any(not hop.to_one and hop.table != hop.target for f in filters for hop in f.hops)
    require(not is_finer or {m.function for m in figure.measures} <= {"count", "distinct", "min", "max"}, "double")
    return replace(figure, over=things)
