"""A follow-up changes the last question: what it says replaces what was said of the same thing, and the rest stays."""

from dataclasses import replace

from iquery.models.builtin.compose.context import Context, require
from iquery.models.builtin.compose.tails import Tail, changed
from iquery.models.builtin.meaning import Ask, Grouping, Ranking, Things
from iquery.models.builtin.query import Compare, Condition, Field, Measure, Unreadable, within


def them(context: Context) -> Things:
    """how many of them"""
    last = _last(context)
    things = last.parts[0]
    # A figure of "the top 5" would need the ranking inside the query.
    require(not things.ranking and not (last.order and last.order.limit), "follow")
    return replace(things, columns=(), whole=False, noun=things.noun or things.table)


def followed(context: Context, tail: Tail) -> Ask:
    """and for women; by month; the top 3; as a chart"""
    last = _last(context)
    match tail:
        case Grouping():
            last = replace(last, groups=(), shown=()) if last.measures else last
        case Ranking():
            return _reordered(context, last, tail)
        case str():
            last = replace(last, chart="")
        case _:
            said = tail.conditions if isinstance(tail, Things) else (tail,)
            last = last.with_parts(lambda things: _freed(things, said))
    return changed(context, last, tail)


def carried(context: Context, ask: Ask, word: str | None = None) -> Ask:
    """What about the average price: of the same things, in the same groups."""
    if not (last := context.last()):
        return ask
    if word != "their" and ask.over and ask.over.noun and context.choose([False, True]):
        return ask  # "And how many items are red" may as well begin anew.
    things = ask.shown[0] if ask == Ask(ask.shown[:1]) else None
    if things and things.conditions and not things.columns and not things.ranking:
        if not things.noun or context.domain.same_things(things.table, last.parts[0].table):
            return followed(context, things)
    elif things and things == Things(things.table, things.columns) and last.measures:
        if not context.are_quantities(things):  # After a grouping, "and colour?" is by colour.
            require(last.groups, "follow")
            return followed(context, Grouping((things,)))
        require(all(measure.of and measure.function != "distinct" for measure in last.measures), "follow")
        measures = (Measure(measure.function, field) for field in things.columns for measure in last.measures)
        ask = Ask(measures=tuple(dict.fromkeys(measures)), over=Things(things.table), chart=last.chart)
    ask = changed(context, ask, _freed(them(context), ask.parts[0].conditions if ask.parts else ()))
    return replace(ask, groups=ask.groups or last.groups) if ask.measures and not ask.shown else ask


def _last(context: Context) -> Ask:
    if (last := context.last()) and last.parts:
        return last
    raise Unreadable("follow")


def _reordered(context: Context, last: Ask, new: Ranking) -> Ask:
    old = last.order or last.parts[0].ranking
    if not old:
        return changed(context, last, new)
    descending = old.descending if new.limit and not new.is_top else new.descending
    order = Ranking(new.key or old.key, descending, new.limit or old.limit, is_top=old.is_top)
    require(not old.offset and (new.limit or not old.limit), "follow")  # The top 3, sorted anew, are other rows.
    return replace(last.with_parts(lambda things: replace(things, ranking=None)), order=order)


def _freed(things: Things, said: tuple[Condition, ...]) -> Things:
    """Without the conditions on columns that are now tested anew."""

    def tested(*conditions: Condition) -> set[Field | Measure]:
        return {part.left for part in within(conditions) if isinstance(part, Compare)}

    return replace(things, conditions=tuple(c for c in things.conditions if not set() < tested(c) <= tested(*said)))
