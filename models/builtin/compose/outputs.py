"""What the result shows, where the question does not name it as a column."""

from iquery.data.naming import name_words
from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.language import has_han, vocabulary
from iquery.models.builtin.link.symbols import Symbol
from iquery.models.builtin.query import Field, Measure, Unreadable, measured_table, tables_in

_ROW_WORDS = ("rows", "everything")


def asked_tables(draft: Draft) -> None:
    """A table that is asked for, alone or in a list, shows as its rows' names."""
    asks_nothing_else = not (draft.columns or draft.measures or draft.groups or draft.of_kind("share"))
    for symbol in draft.of_kind("table"):
        following = draft.after(symbol)[0]
        is_owner = following.kind in ("column", "measure") and following.adjoins
        is_listed = draft.is_listed(symbol) and symbol.lead <= {"ask", "which", "be"} and not symbol.in_clause
        is_listed &= draft.before(symbol).kind in ("and", "end", "distinct")
        is_asked = (asks_nothing_else and symbol.value == draft.subject) or (is_listed and not is_owner)
        is_shown = draft.among(symbol.value, [*tables_in(draft.columns), *map(measured_table, draft.measures)])
        if (is_asked and not is_shown) or _heads_a_list(draft, symbol):
            _show_rows(draft, symbol.value, first=draft.before(symbol).kind != "and")
    if asks_nothing_else and not draft.columns:
        _show_unnamed(draft)
    if draft.of_kind("everything") and not draft.whole_rows:
        raise Unreadable(words=draft.of_kind("everything")[0].text)


def _heads_a_list(draft: Draft, table: Symbol) -> bool:
    """List the red items and their prices."""
    columns = draft.of_kind("column")
    opens = table.after("ask", "which") or draft.before(table).kind == "limit"
    if not columns or draft.measures or not opens or columns[0] not in draft.after(table):
        return False
    link = draft.before(columns[0])
    return (
        link.kind == "and"
        and link.text[-1].isalpha()
        and not draft.whole_rows
        and bool(draft.domain.label(table.value))
    )


def _show_unnamed(draft: Draft) -> None:
    """Who is the oldest; the second highest price; show 5 rows."""
    wants_rows = draft.of_kind(*_ROW_WORDS) or draft.says("which")
    table = next(iter(tables_in(draft.order, draft.values("condition", "denied"))), draft.domain.only_table)
    if draft.order and isinstance(draft.order.key, Field) and not wants_rows:
        draft.columns = [draft.order.key]
    elif table and (wants_rows or (draft.says("ask") and draft.of_kind("condition", "denied"))):
        _show_rows(draft, table, first=True)
    else:
        raise Unreadable("structure" if table else "which_table")


def _show_rows(draft: Draft, table: str, *, first: bool) -> None:
    if draft.says("amount"):  # "How much" asks for a number.
        raise Unreadable
    domain = draft.domain
    is_selected = draft.order or draft.measures or draft.of_kind("condition", "denied", "absent")
    names = domain.label(table) or (domain.key(table) if is_selected else ())
    draft.whole_rows = bool(not names or draft.of_kind("everything", "rows") or (draft.limit and not draft.order))
    draft.asked.append(table)
    fields = domain.fields(table) if draft.whole_rows else names
    draft.columns = list(dict.fromkeys([*fields, *draft.columns] if first else [*draft.columns, *fields]))


def named_figures(draft: Draft) -> None:
    """A column called "total" or "maximum", asked for alone, is wanted as that figure. Of one row, it is the same."""
    symbols = [symbol for symbol in draft.of_kind("column") if symbol.value not in draft.groups]
    if not symbols or draft.order or draft.measures or draft.limit:
        return
    if (
        [symbol.value for symbol in symbols]
        == [field for field in draft.columns if field not in draft.groups]
        == draft.quantities
    ):
        functions = ["sum" if symbol.noun else _function_in(symbol.text) for symbol in symbols]
        if all(functions):
            draft.groups += draft.each
            draft.measures, draft.columns = list(map(Measure, functions, draft.quantities)), []
        elif draft.each and not draft.of_kind("distinct"):  # The price of each item says which item.
            draft.columns = [*draft.domain.label(draft.each[0]), *draft.columns]


def _function_in(text: str) -> str:
    meanings = (
        meaning
        for word in name_words(text)
        for meaning in vocabulary().words.get(word[:1] if has_han(word) else word, ())
    )
    return next((function for kind, function in meanings if kind == "aggregate"), "")


def share(draft: Draft) -> None:
    """What share of A are B: A narrows the whole, and B is the part. With no part, it is each group's share."""
    words = draft.of_kind("share")
    if not words:
        return
    runs = _runs_of_conditions(draft)
    others = [measure for measure in draft.measures if measure.function != "count"]
    if len(words) > 1 or others or draft.quantities or not (runs or draft.groups or draft.columns):
        raise Unreadable(words=words[0].text)
    counted = draft.subject or next(filter(None, map(measured_table, draft.measures)), None)
    if runs:
        draft.part = runs[-1] if _last_is_predicate(draft, runs) else draft.scope.choose(_possible_parts(runs))
    elif not draft.groups:
        draft.groups, draft.columns = [*draft.columns], []
    draft.measures = [*([] if runs else draft.measures), Measure("share", counted)]


def _runs_of_conditions(draft: Draft) -> list[list[Symbol]]:
    """The conditions that may be the part; those joined by "and" go together. What follows "among" is the whole."""
    runs: list[list[Symbol]] = []
    for symbol in draft.of_kind("condition", "denied", "absent"):
        marked = draft.after(symbol) if draft.scope.head_last else [symbol, draft.before(symbol)]
        link = draft.before(symbol)
        if runs and link.kind == "and" and draft.before(link) is runs[-1][-1]:
            runs[-1].append(symbol)
        elif not symbol.after("earlier") and not any(other.after("among") for other in marked):
            runs.append([symbol])
    return runs


def _last_is_predicate(draft: Draft, runs: list[list[Symbol]]) -> bool:
    last = runs[-1][0]
    is_set_off = last.after("be", "have", "relation", "that") or draft.before(last).kind == "table"
    return is_set_off and not draft.scope.head_last and not any(run[0].after("that", "be") for run in runs[:-1])


def _possible_parts(runs: list[list[Symbol]]) -> list[list[Symbol]]:
    return [*runs[::-1], [symbol for run in runs for symbol in run]] if len(runs) > 1 else runs
