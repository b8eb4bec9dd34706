"""A follow-up changes the last question: what it says replaces what was said of the same thing, and the rest stays."""

from collections.abc import Iterable
from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, require
from iquery.models.builtin.compose.relations import clash, narrowed
from iquery.models.builtin.compose.shares import share, share_of
from iquery.models.builtin.compose.tails import Tail, changed
from iquery.models.builtin.compose.things import owned
from iquery.models.builtin.meaning import Ask, Grouping, Ranking, Things
from iquery.models.builtin.query import Compare, Condition, Field, Junction, Measure, Not, Unreadable, fields_in, within


def them(context: Parsing) -> Things:
    """how many of them. After a share, they may be the part or the whole."""
    things, parts = _subject(context), [measure.when for measure in _last(context).measures if measure.when]
    part = context.choose([*parts, None])
    return narrowed(context, things, part) if part else things


def followed(context: Parsing, tail: Tail, too: object = None) -> Ask:
    """and for women; by month; by month too; the top 3; as a chart"""
    last = _last(context)
    match tail:
        case Grouping():
            last = replace(last, groups=(), shown=()) if last.measures and not too else last
            return changed(context, _freed(last, (), fields_in([things.columns for things in tail.things])), tail)
        case Ranking():
            return _reordered(context, last, tail)
        case str():
            return changed(context, replace(last, chart=""), tail)
    said = tail.conditions if isinstance(tail, Things) else (tail,)
    if isinstance(tail, Things) and any(_tested(m.when) & _tested(*said) for m in last.measures if m.when):
        return _of_another_part(context, last, tail)
    return changed(context, _freed(last, said), tail)


def carried(context: Parsing, ask: Ask, word: str | None = None) -> Ask:
    """What about the average price: of the same things, in the same groups. Their average price: of no others."""
    if not context.last():
        return ask
    last, things = _last(context), ask.only_things
    if word in ("their", "they"):
        ask = changed(context, ask, them(context))
    elif word == "only" and things and not things.columns:
        return followed(context, things)
    elif things and not things.ranking and (last.measures or last.topic or last.order):
        return (_of_other_columns if things.columns else _of_other_things)(context, last, things)
    elif ask.over and ask.over.noun and context.either_way():
        return ask  # "And how many items are red" may as well begin anew.
    else:
        kept = _freed(Ask((_subject(context),)), ask.parts[0].conditions if ask.parts else ())
        ask = changed(context, ask, kept.shown[0])
    return replace(ask, groups=ask.groups or last.groups) if ask.measures and not ask.shown else ask


def share_of_them(context: Parsing, part: Condition) -> Ask:
    """What percentage are red: of the things that were just picked out, as likely as of all."""
    whole = them(context)
    require(whole.conditions)
    return share(context, whole, part)


def unsaid(context: Parsing, figure: Ask) -> Ask:
    """how many are there"""
    require(not figure.parts and context.last())
    ask = carried(context, figure)
    return replace(ask, groups=()) if context.sentence.says("in_all") else ask


def _of_other_things(context: Parsing, last: Ask, things: Things) -> Ask:
    """what about women"""
    domain, subject = context.domain, last.parts[0]
    require(things.conditions and (not things.noun or domain.same_things(things.table, subject.table)), "follow")
    if any(measure.when for measure in last.measures) and subject.noun and context.either_way():
        return _of_another_part(context, last, things)
    # After "with a garden" or "of Ann", "what about a garage" may add to that, or take its place.
    is_flag = all(map(domain.truth, fields_in(things.conditions)))
    fields = {condition: list(fields_in(list(within([condition])))) for condition in subject.conditions}
    rest = tuple(
        c for c in fields if not any(domain.names_a_row(f) or (is_flag and domain.truth(f)) for f in fields[c])
    )
    if rest != subject.conditions and _freed(last, things.conditions) == last and context.either_way():
        last = last.with_parts(lambda part: replace(part, conditions=rest) if part is subject else part)
        return changed(context, last, things)
    return followed(context, things)


def _of_other_columns(context: Parsing, last: Ask, things: Things) -> Ask:
    """After an average, "what about the weight" is the average weight. After a grouping, "and colour" is by colour."""
    domain, subject = context.domain, last.parts[0]
    require(things == Things(things.table, things.columns) and not subject.ranking, "follow")
    if not last.measures:
        return replace(last, shown=(owned(context, things.columns, replace(subject, columns=())),))
    if not context.are_quantities(things):
        require(last.groups, "follow")
        context.doubt(doubt.LESS_LIKELY * all(map(domain.truth, things.columns)))
        return followed(context, Grouping((things,)))
    require(all(m.of and m.function != "distinct" for m in last.measures) and not last.order, "follow")
    require(domain.same_things(things.table, subject.table), "follow")
    measures = (Measure(measure.function, field) for field in things.columns for measure in last.measures)
    return replace(last, measures=tuple(dict.fromkeys(measures)))


def _of_another_part(context: Parsing, last: Ask, part: Things) -> Ask:
    require(len(last.measures) == 1 and not last.order, "follow")
    return replace(last, measures=share_of(context, part, last.over).measures)


def _reordered(context: Parsing, last: Ask, new: Ranking) -> Ask:
    old = last.order or last.parts[0].ranking
    if not old:
        return changed(context, last, new)
    descending = old.descending if new.limit and not new.is_top else new.descending
    order = Ranking(new.key or old.key, descending, new.limit or old.limit, is_top=old.is_top or new.is_top)
    require(not old.offset and (new.limit or not old.limit), "follow")  # The top 3, sorted anew, are other rows.
    return replace(last.with_parts(lambda things: replace(things, ranking=None)), order=order)


def _last(context: Parsing) -> Ask:
    if (last := context.last()) and last.parts:
        return last
    raise Unreadable("follow")


def _subject(context: Parsing) -> Things:
    last = _last(context)
    things = last.parts[0]
    # A figure of "the top 5" would need the ranking inside the query.
    require(not things.ranking and not (last.order and last.order.limit), "follow")
    return replace(things, columns=(), whole=False, noun=things.noun or things.table)


def _freed(ask: Ask, said: tuple[Condition, ...], grouped: Iterable[Field] = ()) -> Ask:
    """Without the conditions that these, or a grouping by the same column, take the place of."""
    anew = {*_tested(*said), *grouped}

    def stays(old: Condition) -> bool:
        if not _tested(old) & anew:
            return True
        require(_tested(old) <= anew or isinstance(old, Junction), "follow")
        return any(_make_a_range(old, new) or _make_a_range(new, old) for new in said)

    return ask.with_parts(lambda things: replace(things, conditions=tuple(filter(stays, things.conditions))))


def _tested(*conditions: Condition) -> set[Field | Measure]:
    """An exclusion takes no other condition's place, and gives up none."""
    chosen = (condition for condition in conditions if not isinstance(condition, Not))
    return {part.left for part in within(chosen) if isinstance(part, Compare)}


def _make_a_range(low: Condition, high: Condition) -> bool:
    is_pair = isinstance(low, Compare) and isinstance(high, Compare) and (low.op[0], high.op[0]) == (">", "<")
    return is_pair and not clash(low, high)
