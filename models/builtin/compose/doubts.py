"""Readings that make a query, and yet may not be what was asked. A wrong answer costs more than a refusal."""

from collections.abc import Iterator

from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.query import (
    Compare,
    Measure,
    Query,
    Related,
    Unreadable,
    affirmed,
    measured_table,
    tables_in,
)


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
    heads = [symbol.value for symbol in draft.of_kind("table") if not symbol.in_clause]
    if draft.among(query.table, heads) or not draft.columns or not all(map(draft.domain.is_category, draft.columns)):
        return
    for symbol in draft.of_kind("denied", "absent"):
        if symbol.after("have", "relation") or symbol.value not in query.conditions:
            yield Unreadable("scope", symbol.text)


def two_sets_of_rows(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Shops with cheap items and items that are red: no one row need meet both conditions."""
    own = [symbol for symbol in draft.of_kind("table") if draft.among(symbol.value, [query.table])]
    for symbol in own[1:]:
        is_filtered = any(other.kind in ("condition", "denied") for other in draft.after(symbol))
        link = draft.before(symbol)
        if is_filtered and link.kind == "and" and draft.before(link).kind in ("condition", "denied"):
            yield Unreadable("scope", link.text)


def columns_of_columns(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The size of the capital is neither the size nor the capital. Columns that are both wanted have an "and"."""
    for symbol in draft.of_kind("column"):
        is_owned = draft.before(symbol).kind == "column" and not symbol.after("ask", "which", "be", "relation")
        if is_owned and not draft.scope.head_last:
            yield Unreadable(words=symbol.text)


def circular_answers(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """If the result could only repeat a value from the question, something else was asked for."""
    given = [c.left for c in query.conditions if isinstance(c, Compare) and c.op == "in" and len(c.values) == 1]
    if all(output in given for output in query.outputs):
        yield Unreadable()


def misplaced_rankings(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The titles in the shop with the most books: it is shops that are ranked, and the result would rank titles."""
    for symbol in draft.of_kind("pick"):
        ranked = draft.before(symbol)
        if (
            symbol.in_clause
            and ranked.kind == "table"
            and query.groups
            and not draft.among(ranked.value, tables_in(query.groups))
        ):
            yield Unreadable(words=symbol.text)


def arbitrary_limits(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Any 3 rows are a fair sample. In "the 3 colours", the number is no limit."""
    if query.limit and not query.order and not draft.of_kind("table", "rows"):
        yield Unreadable()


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


_DOUBTS = (
    idle_verbs,
    negated_categories,
    two_sets_of_rows,
    columns_of_columns,
    circular_answers,
    misplaced_rankings,
    arbitrary_limits,
    narrowed_averages,
    unsettled_pairs,
    counts_of_one,
    unrelated_figures,
    absent_and_read,
)


def refuse_doubtful(draft: Draft, query: Query) -> None:
    for doubt in _DOUBTS:
        for failure in doubt(draft, query):
            raise failure
