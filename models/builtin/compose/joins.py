"""How tables are joined, so that nothing is counted twice."""

from collections.abc import Sequence

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, require
from iquery.models.builtin.meaning import Fields, Things, Via
from iquery.models.builtin.query import (
    Condition,
    Field,
    Hop,
    Measure,
    Query,
    Related,
    Unreadable,
    affirmed,
    related_in,
    tables_in,
)

Route = tuple[Hop, ...]

_DEEPEST_LINK = 3


def route(context: Parsing, start: str, end: str, via: Via = None, *, to_one: bool = False) -> Route:
    """Of the shortest routes, one that the words allow. Between equals, the user decides."""
    domain = context.domain
    if isinstance(via, str) and via != end:
        require(not domain.same_things(start, via))
        ways = [(first, last) for first in domain.routes(start, via) for last in domain.routes(via, end)]
        routes = [first + last for first, last in ways if not {hop.table for hop in first} & _targets(last)]
    else:
        # A verb says that the two are related, and not how. So a longer way may be the one that is meant.
        routes = domain.routes(start, end, to_one=to_one, shortest=to_one or bool(via) or not context.sentence.has_verb)
    require(routes, "join", f"{start}, {end}")
    return context.choose([hops for hops in routes if not isinstance(via, Field) or any(h.uses(via) for h in hops)])


def to_rows_of(context: Parsing, columns: Fields) -> Hop:
    """From a value to the rows that hold it."""
    table, *others = tables_in(columns)
    require(not others and not any(f.part or context.domain.is_quantity(f) or context.domain.truth(f) for f in columns))
    names = tuple(field.column for field in columns)
    return Hop(table, names, table, names, to_one=False, downward=True)


def with_twins(context: Parsing, hops: Route, table: str, *parts: object) -> Route:
    """The hops, and those from `table` to the tables of the same things that the parts read."""
    twins, reached = context.domain.twins(table), {hop.table for hop in hops} | _targets(hops)
    return hops + tuple(twins[other] for other in tables_in(*parts) if other in twins and other not in reached)


def rows_with(context: Parsing, parts: Sequence[Things], outputs: Sequence[Field | Measure]) -> Query:
    """The rows that have one of each of the parts, joined to every table that is read. It has no outputs yet."""
    domain = context.domain
    conditions = tuple(dict.fromkeys(condition for things in parts for condition in things.conditions))
    shares = (output.when for output in outputs if isinstance(output, Measure) and output.when)
    filters = related_in([*conditions, *shares], deep=False)
    read = [*tables_in(outputs, conditions), *(related.hops[0].table for related in filters)]
    # Of twin tables, take one that is read anyway.
    own = [next((t for t in sorted(read) if domain.same_things(t, things.table)), things.table) for things in parts]
    vias = [things.via for things in parts if things.via and (len(set(own)) > 1 or not conditions)]
    needed = list(dict.fromkeys([*own, *read, *(via if isinstance(via, str) else via.table for via in vias)]))
    require(len(set(own)) > 1 or not vias)
    if context.sentence.has_verb and not vias and len(domain.routes(own[0], own[-1], shortest=False)) > 1:
        context.doubt(doubt.UNSURE)  # The verb may mean a longer way than the one that is taken.
    root, keys = _root_of(context, needed), {domain.referred(via): via for via in vias if isinstance(via, Field)}
    routes = sorted((route(context, root, table, keys.get(table), to_one=True) for table in sorted(needed)), key=len)
    hops = tuple(dict.fromkeys(hop for found in routes for hop in found))
    require(len(_targets(hops)) == len(hops))  # Or one table would have two roles.
    return Query(root, (), hops, tuple(c for c in conditions if not _is_implied(c, {root, *_targets(hops)})))


def _root_of(context: Parsing, tables: Sequence[str]) -> str:
    """The table that has one row of each of these for each of its own: one of them, or one that links them."""
    domain, candidates = context.domain, list(tables)
    for _ in range(_DEEPEST_LINK):
        ways = {table: [domain.routes(table, other, to_one=True) for other in tables] for table in candidates}
        if lengths := {table: sum(len(way[0]) for way in found) for table, found in ways.items() if all(found)}:
            first, *others = (table for table, length in lengths.items() if length == min(lengths.values()))
            return context.choose([first, *(table for table in others if not domain.reaches(first, table))])
        below = (hop.target for table in candidates for hop in domain.hops(table) if hop.downward)
        candidates = list(dict.fromkeys([*candidates, *below]))
    raise Unreadable("join", ", ".join(tables))


def _is_implied(condition: Condition, joined: set[str]) -> bool:
    """A filter by rows that are joined anyway says nothing, or else may have been meant of the joined ones."""
    related = affirmed(condition)
    if not isinstance(related, Related) or related.hops[0].target not in joined - {related.hops[0].table}:
        return False
    # "Shops with red items, and the prices": those of the red items, or of all?
    is_plain = related.table in joined and not related.conditions
    require(is_plain or related.hops[0].to_one)
    is_implied = is_plain and not related.having
    require(related is condition or not is_implied)
    return is_implied


def met_again(context: Parsing, measure: Measure, table: str, links: Sequence[str]) -> Measure:
    """The measure, where a join may meet one of the table's rows several times. `links` are the tables between."""
    if measure.function in ("distinct", "min", "max"):
        return measure
    key = context.domain.key(table)
    require(measure.function == "count" and len(key) == 1, "double")
    # Who borrowed the most books: titles, or loans?
    may_be_times = len(links) > 1 or any(_may_repeat(context, link) for link in links)
    return context.choose([Measure("count", key[0]), measure][: 1 + may_be_times])


def some_have_none(context: Parsing, hop: Hop) -> bool:
    referred = context.domain.profile(Field(hop.target, hop.target_columns[0])).distinct
    return hop.table != hop.target and referred < (context.domain.row_count(hop.table) or 0)


def _may_repeat(context: Parsing, link: str) -> bool:
    domain = context.domain
    is_once = any(not hop.downward and domain.reaches(hop.target, link) for hop in domain.hops(link))
    return len(domain.key(link)) < 2 and not is_once


def _targets(hops: Route) -> set[str]:
    return {hop.target for hop in hops}
