"""Rankings, orders and limits."""

from dataclasses import replace

from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.link.symbols import Symbol
from iquery.models.builtin.query import Compare, Field, Measure, Order, Unreadable, fields_in, measured_table, tables_in


def limit(draft: Draft) -> None:
    count, place = (draft.only("limit") or [None])[0], draft.only("ordinal")
    for number in (count, place):
        if number is not None and not (isinstance(number, int) and number > 0 and None in (count, place)):
            raise Unreadable(words=str(number))
    for symbol in draft.of_kind("ordinal"):
        if draft.after(symbol)[0].kind == "and":  # "The first and last name" names no place.
            raise Unreadable(words=symbol.text)
    draft.limit, draft.offset = (1, place - 1) if place else (count, 0)


def rank(draft: Draft) -> None:
    """The highest price is a figure. The item with the highest price is a ranking."""
    picks = draft.values("pick")
    has_subject = len(draft.measures) == 1 and (draft.limit or (draft.columns and not draft.groups))
    for symbol in draft.of_kind("measure"):
        following = draft.after(symbol)[0]
        describes = following.kind in ("table", "rows") and (draft.scope.head_last or not following.lead)
        asks_which = draft.says("which") and not draft.groups
        if symbol.value.function in ("min", "max") and (symbol.in_clause or describes or has_subject or asks_which):
            picks.append(symbol.value)
            draft.measures.remove(symbol.value)
    if len(picks) > 1 or (picks and (draft.groups or draft.of_kind("key", "direction", "sort"))):
        raise Unreadable
    if picks:
        draft.order, draft.limit = Order(picks[0].of, picks[0].function == "max"), draft.limit or 1


def sort(draft: Draft) -> None:
    direction, end = draft.only("direction") or "", (draft.only("limit") or [""])[-1]
    ranks = end in ("max", "min") or bool(end and draft.scope.head_last and (draft.measures or draft.groups))
    if end == "last":
        raise Unreadable
    if draft.order or not (ranks or draft.of_kind("direction", "sort", "key")):
        return
    key = draft.only("key") or _implied_key(draft, direction, ranks)
    largest_first = end != "min" and (ranks or draft.only("sort") == "rank" or not draft.of_kind("sort"))
    draft.order = Order(key, direction in ("descending", "reverse_alphabetical") if direction else largest_first)


def _implied_key(draft: Draft, direction: str, ranks: bool) -> Field | Measure:
    by = [symbol.value for symbol in draft.of_kind("group") if symbol.after("by")]
    if by and not draft.measures:
        draft.groups.remove(by[-1])
        return by[-1] if isinstance(by[-1], Field) else Measure("count", by[-1])
    if "alphabetical" in direction:
        named = (*draft.groups, *draft.columns, *(draft.domain.label(draft.subject) if draft.subject else ()))
        return draft.scope.choose([field for field in named if isinstance(field, Field) and field.role == "text"][:1])
    options: list[Field | Measure] = [*draft.measures] or [*(draft.quantities if ranks else draft.columns)]
    return draft.scope.choose(options)


def unordered_place(draft: Draft) -> None:
    """The first row is the first one stored. The first member is the earliest by some date that is not said."""
    if draft.of_kind("ordinal") and not draft.order and not draft.of_kind("rows"):
        raise Unreadable(words=draft.of_kind("ordinal")[0].text)


def rank_categories(draft: Draft) -> None:
    """Which colour has the highest price: by one row's price, by their average, or by their sum?"""
    key, domain = draft.order and draft.order.key, draft.domain
    if not (draft.order and draft.limit and isinstance(key, Field) and domain.is_quantity(key)):
        return
    if draft.measures or key in draft.columns or draft.among(key.table, draft.values("table")):
        return

    def tells_rows_apart(field: Field) -> bool:
        if domain.same_things(field.table, key.table):
            return domain.profile(field).unique or field in domain.label(field.table)
        return domain.reaches(field.table, key.table)

    if not any(map(tells_rows_apart, draft.columns)):
        options: list[Field | Measure] = [Measure("avg", key), Measure("sum", key), key]
        draft.order = replace(draft.order, key=draft.scope.choose(options))


def rank_as_condition(draft: Draft) -> None:
    """How many items does the largest shop have: the ranking picks the shop, and is no order of the result."""
    if not (draft.order and draft.limit and isinstance(key := draft.order.key, Field)):
        return
    tables = [*tables_in(draft.columns), *filter(None, map(measured_table, draft.measures))]
    if draft.measures or not all(draft.domain.reaches(key.table, table) for table in tables):
        is_narrowed = draft.groups or draft.of_kind("condition", "denied", "absent")
        if draft.limit > 1 or draft.offset or is_narrowed or key in fields_in(draft.measures):
            raise Unreadable
        best = Measure("max" if draft.order.descending else "min", key)
        draft.symbols.insert(-1, Symbol("condition", Compare(key, "=", (best,))))
        draft.order = draft.limit = None
