"""Readings that make a query, and yet may not be what was asked. A wrong answer costs more than a refusal."""

from collections.abc import Iterator

from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.query import (
    Compare,
    Field,
    Measure,
    Query,
    Related,
    Unreadable,
    affirmed,
    measured_table,
    tables_in,
)

_PLAIN_LINKS = ("and", ",", ", and")  # Not "and their", which says whose.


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
    if not draft.columns or not all(map(draft.domain.is_category, draft.columns)):
        return
    for symbol in draft.of_kind("denied", "absent"):
        later = [] if draft.scope.head_last else draft.after(symbol)
        heads = [table.value for table in draft.of_kind("table") if not table.in_clause and table not in later]
        is_of_rows = not symbol.after("have", "relation") and symbol.value in query.conditions
        if not is_of_rows and not draft.among(query.table, heads):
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


def rankings_of_parts(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The top shops, with a column of their items: the groups would be items, and no longer shops."""
    for table in tables_in(query.groups) if query.limit else ():
        if draft.subject and not draft.among(table, [draft.subject]) and draft.domain.reaches(table, draft.subject):
            yield Unreadable()


def members_of_groups(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The items in the colour with the most items: the result would list colours, and items were asked for."""
    if draft.scope.head_last or not query.groups or not (query.having or query.limit):
        return
    figures = [*(having.left for having in draft.having), draft.order and draft.order.key]
    is_counted = Measure("count", query.table) in figures
    for symbol in draft.of_kind("table"):
        if is_counted and symbol.value == query.table and not symbol.in_clause and symbol.value not in draft.asked:
            following = draft.after(symbol)[0]
            if following.kind in ("table", "column") and following.after("of", "at", "that"):
                yield Unreadable("scope", following.text)


def counts_said_of_another(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The shelves of each shop with over 9 items: it may be the shop that has them, and the query asks the shelf."""
    counted = [c for c in map(affirmed, query.conditions) if isinstance(c, Related) and c.having]
    for symbol in draft.of_kind("condition", "denied") if counted else ():
        owner = draft.before(symbol)
        is_a_table = owner.kind in ("table", "group") and isinstance(owner.value, str)
        passed = [table for related in counted for hop in related.hops for table in (hop.table, hop.target)]
        if symbol.tested_measure and is_a_table and not draft.among(owner.value, passed):
            yield Unreadable("scope", symbol.text)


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
    """A count or an average of one row for each row means that some other rows were meant."""
    domain = draft.domain
    key, names = domain.key(query.table), domain.label(query.table)
    is_named = len(names) == 1 and names[0] in query.groups and domain.profile(names[0]).unique
    if (is_named or (key and set(key) <= set(query.groups))) and any(m.function != "sum" for m in query.measures):
        yield Unreadable()


def totals_of_several(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Towns with over 9 seats, where each hall has its number of seats: in one hall, or in all of the town's?"""
    domain = draft.domain
    for symbol in draft.of_kind("condition", "denied"):
        field = symbol.comparison.left if symbol.comparison else None
        if not (isinstance(field, Field) and domain.is_quantity(field) and domain.is_tally(field)):
            continue
        is_coarser = query.distinct or not domain.reaches(query.table, field.table)
        if is_coarser and not draft.among(field.table, draft.values("table", "absent")):
            yield Unreadable("scope", symbol.text)


def columns_of_two_tables(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """The towns of shops and clerks, or towns with shops and clerks: each table has its own towns."""
    for symbol in draft.of_kind("table"):
        link = draft.before(symbol)
        first = draft.before(link)
        if link.text not in _PLAIN_LINKS or first.kind != "table" or not (first.after("of") or first.in_clause):
            continue
        names = {field.column.casefold() for field in draft.domain.fields(symbol.value)}
        for field in draft.values("column"):
            is_shared = field.column.casefold() in names or draft.domain.is_key(field)
            if field.table == first.value and is_shared and field not in draft.domain.label(field.table):
                yield Unreadable("scope", link.text)


def dates_out_of_order(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """As text, "9 May" comes after "10 June"."""
    key = query.order.key if query.order else None
    if isinstance(key, Field) and key.role in ("text", "other") and is_called(key.column, "date"):
        yield Unreadable("dates", key.column)


def second_sort_keys(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """By price and name: a query has one order, and the name must not pass for a column to show."""
    for symbol in draft.of_kind("column"):
        link = draft.before(symbol)
        if link.text in _PLAIN_LINKS and draft.before(link).kind in ("key", "direction") and not symbol.lead:
            yield Unreadable("scope", link.text)


def verbs_for_columns(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """Who joined last does not ask for `date_joined`, nor who reports to Ann for her own `reports_to`."""
    domain = draft.domain
    for symbol in draft.of_kind("column"):
        table, column = domain.tables[symbol.value.table], symbol.value.column
        joins = domain.catalog.joins(table)
        is_loop = any(join.table == join.target and column in join.columns for join in joins)
        if (is_loop and query.conditions) or (symbol.after("which") and symbol.text.endswith("ed")):
            yield Unreadable("verb" if symbol.after("which") else "scope", symbol.text)


def unrelated_figures(draft: Draft, query: Query) -> Iterator[Unreadable]:
    """How many shops and items are there: a join would lose the rows of each that have none of the other."""
    tables = [table for table in map(measured_table, draft.measures) if table]
    if not all(draft.among(table, tables[:1]) for table in tables):
        yield Unreadable()
    for symbol in draft.of_kind("table", "distinct"):  # The number of seats and halls: the halls are counted too.
        link = draft.before(symbol)
        if link.kind == "and" and not symbol.lead and draft.before(link).kind == "measure":
            yield Unreadable("scope", link.text)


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
    rankings_of_parts,
    members_of_groups,
    counts_said_of_another,
    arbitrary_limits,
    narrowed_averages,
    unsettled_pairs,
    counts_of_one,
    totals_of_several,
    columns_of_two_tables,
    dates_out_of_order,
    second_sort_keys,
    verbs_for_columns,
    unrelated_figures,
    absent_and_read,
)


def refuse_doubtful(draft: Draft, query: Query) -> None:
    for doubt in _DOUBTS:
        for failure in doubt(draft, query):
            failure.is_understood = True
            raise failure
