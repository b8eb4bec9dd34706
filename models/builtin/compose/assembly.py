"""What was asked becomes one typed query."""

from dataclasses import replace

from iquery.models.builtin.compose import joins
from iquery.models.builtin.compose.conditions import any_of, pairs_in
from iquery.models.builtin.compose.context import Parsing, expected, require, says_its_table
from iquery.models.builtin.compose.grouped import grouped_query
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import function_in, opens_with
from iquery.models.builtin.meaning import Ask, Fields, Ranking, Things
from iquery.models.builtin.query import (
    Compare,
    Field,
    Measure,
    Not,
    Order,
    Query,
    Related,
    compared_with_figure,
    fields_in,
)


def query_of(context: Parsing, ask: Ask) -> Query:
    for decide in (_one_order, _figure_to_rank_by, _figure_by_name, _pairs_apart):
        ask = decide(context, ask)
    query = grouped_query(context, ask) if ask.measures else _listing(context, ask)
    if query.order and isinstance(key := query.order.key, Field):  # As text, "9 May" comes after "10 June".
        require(key.role in ("number", "date") or not is_called(key.column, "date"), "dates", key.column)
    # If the result could only repeat a value from the question, something else was asked for.
    given = [c.left for c in query.conditions if isinstance(c, Compare) and c.op == "in" and len(c.values) == 1]
    require(not all(output in given for output in query.outputs))
    require(not ask.apart or query.groups or len(query.outputs) > 1)  # One figure compares nothing.
    return _without_blanks(context, query)


def figure_of(context: Parsing, ask: Ask) -> Query:
    """The query for one figure, to compare with."""
    require(not any(pairs_in(things.conditions) for things in ask.parts) and len(ask.measures) == 1 and not ask.groups)
    return query_of(context, ask)


def settled(context: Parsing, things: Things) -> Things:
    """Inside another phrase, "the largest shop" is a condition: its size is the largest. So all that tie are kept."""
    if not (ranking := things.ranking):
        return things
    require(ranking.key)
    require(isinstance(ranking.key, Field) and ranking.picks_one, "nested")
    key, things = expected(Field, ranking.key), replace(things, ranking=None)
    require(context.domain.same_things(things.table, key.table))
    extreme = Ask(measures=(Measure("max" if ranking.descending else "min", key),), over=replace(things, columns=()))
    return replace(things, conditions=(*things.conditions, Compare(key, "=", (figure_of(context, extreme),))))


def cut_and_sorted(cut: Ranking, order: Ranking) -> Ranking:
    """the first 3, sorted by price; the top 3 cheapest. "The bottom 3 dearest" contradicts itself."""
    is_superlative = order.limit == 1 and order.key
    require(cut.limit and not (cut.key or cut.offset or order.offset) and (is_superlative or not order.limit))
    require(not cut.is_top or cut.descending == order.descending or (is_superlative and cut.descending))
    return replace(order, limit=cut.limit)


def _one_order(context: Parsing, ask: Ask) -> Ask:
    """The ranking of what is shown is the result's order. There is no other, so no "best of each"."""
    extremes = [c for things in ask.parts for c in compared_with_figure(things.conditions) if c.op == "="]
    require(not (ask.of_each and extremes) and not any(t.ranking for t in (*ask.shown[1:], *ask.groups)), "nested")
    if not ask.shown or not (ranking := ask.shown[0].ranking):
        return ask
    require(not ask.groups and not (ask.measures and ranking.key), "nested")
    if ask.order and not ranking.key:
        ranking = cut_and_sorted(ranking, ask.order)
    elif ask.order:  # The 3 dearest, in descending order.
        require(
            not ranking.picks_one and ask.order in (Ranking(None, ranking.descending), replace(ranking, limit=None))
        )
    return replace(ask, shown=(replace(ask.shown[0], ranking=None), *ask.shown[1:]), order=ranking)


def _figure_to_rank_by(context: Parsing, ask: Ask) -> Ask:
    if not ask.order or not isinstance(figure := ask.order.key, Ask):
        return ask
    if repeated := ask.repeated_by(figure):
        return replace(ask, order=replace(ask.order, key=Ask(measures=(context.choose(repeated),))))
    if ask.over and figure.over:
        require(context.domain.same_things(ask.over.table, figure.over.table))
        require(figure.over.conditions in ((), ask.over.conditions))
    return replace(ask, measures=tuple(dict.fromkeys(ask.measures + figure.measures)), over=ask.over or figure.over)


def _figure_by_name(context: Parsing, ask: Ask) -> Ask:
    """A column called "total cost", asked for alone, is wanted as that figure."""
    if len(ask.shown) != 1 or ask.measures or ask.order or ask.topic or ask.chart or ask.of_each:
        return ask
    (things,) = ask.shown
    if not context.are_quantities(things) or context.are_named(things) or things.distinct:
        return ask
    function = function_in(field.said for field in things.columns)
    is_a_number = all(is_called(f.said, "number") or opens_with(f.said, "amount_of") for f in things.columns)
    if not function and (is_a_number or context.sentence.says("in_all")):
        function = context.choose(["sum", ""])  # The number of seats in the halls: in all, or in each?
    measures = tuple(Measure(function, field) for field in things.columns)
    return replace(ask, shown=(), measures=measures, over=replace(things, columns=())) if function else ask


def _pairs_apart(context: Parsing, ask: Ask) -> Ask:
    """For red and blue: each gets its own figure, or its own rows."""
    paired = set(fields_in([pairs_in(things.conditions) for things in ask.parts]))
    ask = ask.with_parts(lambda things: replace(things, conditions=tuple(map(any_of, things.conditions))))
    for field in sorted(paired - set(fields_in([things.columns for things in ask.parts])), key=repr):
        require(not (ask.order and ask.order.limit), "nested")
        ask = _by_value(context, ask, Things.values_of(field))
    return ask


def _by_value(context: Parsing, ask: Ask, values: Things) -> Ask:
    if not ask.measures:
        things = ask.shown[0]
        if not (ask.apart and context.are_quantities(things)):  # The price of A and B: say which is whose.
            require(not ask.topic and not ask.chart, "chart")
            is_whose = context.are_quantities(things) or context.domain.names_a_row(values.columns[0])
            return replace(ask, shown=(values, *ask.shown)) if things.columns and is_whose else ask
        averages = tuple(Measure("avg", field) for field in things.columns)  # To compare prices is to average them.
        ask = replace(ask, shown=ask.shown[1:], measures=averages, over=replace(things, columns=()))
    adds_up = any(measure.function in ("count", "sum") for measure in ask.measures)
    if adds_up and not (ask.apart or ask.of_each or ask.topic) and not context.either_way():
        return ask  # Red and blue together.
    if ask.shown and not ask.groups:
        return replace(ask, shown=(*ask.shown, values))
    return replace(ask, groups=(*ask.groups, values))


def _listing(context: Parsing, ask: Ask) -> Query:
    domain, first, order = context.domain, ask.shown[0], ask.order or Ranking()
    is_sample = bool(order.limit and not order.key and not order.is_top)
    require(not is_sample or first.noun or first.whole)  # Any 3 rows will do. In "the 3 colours", 3 is no limit.
    outputs = [field for things in ask.shown for field in _columns(context, things, ask, is_sample)]
    key = None
    if ask.order and not is_sample:
        options = [field for field in outputs if field not in domain.key(field.table)] or outputs
        options = [field for field in outputs if field.role == "text"][:1] if order.is_alphabetical else options
        require(order.key or not first.whole)
        key = expected(Field, order.key or context.choose(options))
        require(order.key or not order.is_top or (outputs == [key] and domain.is_quantity(key)))  # The top 3 prices.
        outputs.append(key)
    outputs = list(dict.fromkeys(outputs))
    distinct = bool(first.columns) and any(things.distinct for things in ask.shown)
    require(not distinct or not key or key in fields_in([things.columns for things in ask.shown]))
    if context.are_values(first) and len(outputs) == 1 and not (order.limit or ask.topic or context.are_named(first)):
        distinct |= _is_wanted_once(context, outputs[0])
    query = joins.rows_with(context, ask.shown, outputs)
    require(not order.limit or is_sample or domain.same_things(query.table, first.table))
    # Beside a shop's name, the "total cost" of its orders is a sum.
    require(all(domain.reaches(first.table, field.table) for field in outputs if function_in([field.said])))
    query = replace(query, outputs=tuple(outputs), distinct=distinct, limit=order.limit, offset=order.offset)
    return _without_loop(replace(query, order=Order(key, order.descending)) if key else query)


def _is_wanted_once(context: Parsing, field: Field) -> bool:
    """The colours are each colour once. The item notes are each item's note, though two may happen to agree."""
    domain = context.domain
    has_few = 2 * domain.profile(field).distinct <= (domain.row_count(field.table) or 0)
    is_a_kind = has_few or is_called(field.column, "kind")
    return (domain.is_category(field) or domain.is_time(field)) and (is_a_kind or not says_its_table(field))


def _columns(context: Parsing, things: Things, ask: Ask, is_sample: bool) -> Fields:
    """Things that are asked for are shown by their names. A table that has none, or a sample, is shown whole."""
    domain, is_selected = context.domain, things.conditions or ask.order or len(ask.shown) > 1
    names = domain.label(things.table) or (domain.key(things.table) + domain.code(things.table) if is_selected else ())
    return things.columns or (tuple(domain.fields(things.table)) if things.whole or is_sample or not names else names)


def _without_loop(query: Query) -> Query:
    """Values that are kept for what their own rows hold need no subquery: they are those rows' values, or groups."""
    related, fields = next(iter(query.conditions), None), tuple(fields_in(query.outputs))
    if not isinstance(related, Related) or len(query.conditions) > 1 or query.hops or query.limit:
        return query
    if related.hops[0].target != query.table or related.hops[0].columns != tuple(field.column for field in fields):
        return query
    query = replace(query, hops=related.hops[1:], conditions=related.conditions, distinct=not related.having)
    if test := related.having:
        return replace(query, outputs=(*fields, test.left), groups=fields, having=(test,))
    return query


def _without_blanks(context: Parsing, query: Query) -> Query:
    """A missing value is not the lowest, and the rows that lack a name are no group that can win or qualify."""
    key = query.order.key if query.order and query.limit else None
    is_contest = (query.limit or query.having) and Measure("share") not in query.outputs  # A share is of all rows.
    contenders = query.groups if is_contest and len(query.groups) == 1 else ()
    fields = (field for field in (key.of if isinstance(key, Measure) else key, *contenders) if field)
    known = (Not(Compare(replace(f, part=""), "blank")) for f in fields if context.domain.may_be_blank(f))
    return replace(query, conditions=tuple(dict.fromkeys((*query.conditions, *known))))
