"""Readings that make a query, and yet may not be what was asked. A wrong answer costs more than a refusal."""

from collections.abc import Iterator

from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.query import Compare, Measure, Query, Related, Unreadable, affirmed, measured_table


def refuse_doubtful(draft: Draft, query: Query) -> None:
    for doubt in (
        idle_verbs,
        negated_categories,
        narrowed_averages,
        unsettled_pairs,
        counts_of_one,
        unrelated_figures,
        absent_and_read,
    ):
        for failure in doubt(draft, query):
            raise failure


def idle_verbs(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """In "how many items were sold", the verb is a condition, unless it leads to another table or to a value."""
    domain = draft.domain
    relates = any(not domain.is_twin(hop) for hop in query.hops)
    relates |= any(isinstance(affirmed(condition), Related) for condition in query.conditions)
    is_asked = any(s.after("which", "ask") and domain.is_category(s.value) for s in draft.of_kind("column"))
    for symbol in draft.symbols:
        objects = [symbol, draft.before(symbol)] if draft.scope.head_last else [symbol]
        has_object = any(
            s.kind in ("condition", "denied", "group", "pick", "measure") and not (s.field and domain.is_time(s.field))
            for s in objects
        )
        if symbol.after("relation") and not (relates or has_object or is_asked):
            yield Unreadable("verb")


def negated_categories(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Which colours have no cheap items is about groups. A filter on rows would answer something else."""
    for symbol in draft.of_kind("denied"):
        is_on_rows = symbol.value in query.conditions
        is_about_rows = (
            draft.subject and not draft.of_kind("table")[0].in_clause and draft.among(draft.subject, [query.table])
        )
        if is_on_rows and symbol.after("have", "relation") and draft.columns and not is_about_rows:
            yield Unreadable("scope", symbol.text)


def narrowed_averages(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Above the average price of red items: the average is of the whole table, so nothing may narrow it."""
    for symbol in draft.of_kind("condition"):
        compare = symbol.comparison
        is_narrowed = draft.groups or any(other.kind in ("condition", "denied") for other in draft.after(symbol))
        if is_narrowed and compare and any(isinstance(value, Measure) for value in compare.values):
            yield Unreadable("scope", symbol.text)


def unsettled_pairs(draft: Draft, query: Query) -> Iterator[Unreadable]:
    for condition in map(affirmed, (*query.conditions, *query.having)):
        if isinstance(condition, Compare) and condition.op == "both":
            yield Unreadable()


def counts_of_one(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Counting a table's rows for each of its own rows means that something else was to be counted."""
    key = draft.domain.key(query.table)
    if key and set(key) <= set(query.groups) and any(measure.function == "count" for measure in query.measures):
        yield Unreadable()


def unrelated_figures(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """How many shops and items are there: a join would lose the rows of each that have none of the other."""
    tables = [table for table in map(measured_table, draft.measures) if table]
    tables += [
        s.value
        for s in draft.of_kind("table")
        if draft.before(s).kind == "and" and not s.lead and draft.before(draft.before(s)).kind == "measure"
    ]
    if not all(draft.among(table, tables[:1]) for table in tables):
        yield Unreadable()


def absent_and_read(draft: Draft, query: Query) -> Iterator[Unreadable]:
    for symbol in draft.of_kind("absent"):
        if any(hop.target == symbol.value for hop in query.hops):
            yield Unreadable(words=symbol.text)
