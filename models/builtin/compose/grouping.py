"""What each row of the result stands for."""

from dataclasses import replace
from itertools import pairwise

from iquery.models.builtin.compose.draft import Draft
from iquery.models.builtin.query import Compare, Field, Measure, Not, Unreadable, fields_in, measured_table, tables_in


def compared_values(draft: Draft) -> None:
    """For red and blue: no one row is both, so each gets its figure. Related rows can be both, and are left."""
    if draft.of_kind("compare_groups") and not draft.groups:
        draft.groups = [field for field in draft.columns if field not in draft.quantities]
    owner = draft.subject or next(filter(None, map(measured_table, draft.measures)), None)
    for symbol in draft.of_kind("condition", "denied"):
        compare, field = symbol.comparison, symbol.field
        if not compare or compare.op != "both" or not field:
            continue
        is_held = symbol.after("have", "that", "relation", "both") or symbol.in_clause or draft.says("have")
        if owner and is_held and not draft.domain.reaches(owner, field.table):
            continue
        about_groups = draft.columns and is_held and not draft.measures and not draft.subject
        wants_best_of_each = draft.order and draft.limit and not draft.groups and field not in draft.columns
        if draft.says("both") or about_groups or wants_best_of_each or symbol in draft.part:
            raise Unreadable(words=symbol.text)
        either = replace(compare, op="in")
        made = symbol.becomes(symbol.kind, either if symbol.value is compare else Not(either))
        draft.symbols[draft.symbols.index(symbol)] = made
        if symbol.value is not compare or field in draft.groups:
            continue
        if draft.columns and field in draft.domain.label(field.table) and not draft.of_kind("distinct", "measure"):
            draft.columns = list(dict.fromkeys([field, *draft.columns]))  # The price of A and B: say which is whose.
        # How many are in Ayr and Bath: in each, or together?
        functions = {measure.function for measure in draft.measures}
        may_be_together = "sum" in functions or ("count" in functions and symbol.after("at"))
        if draft.of_kind("compare_groups") or (
            draft.measures and (not may_be_together or draft.scope.choose([True, False]))
        ):
            draft.groups.append(field)
    draft.columns = [field for field in draft.columns if field not in draft.groups]


def implied_measures(draft: Draft) -> None:
    """Items by colour are counted. Price by colour may be an average or a sum."""
    if not draft.groups or draft.measures:
        return
    tables = [group for group in draft.groups if isinstance(group, str)]
    one_each = all(any(draft.domain.reaches(table, field.table) for table in tables) for field in draft.columns)
    if not draft.columns and (draft.subject or not tables):
        if draft.says("ask") and any(isinstance(g, Field) and draft.domain.is_quantity(g) for g in draft.groups):
            raise Unreadable  # "List the items by price" may as well be an order.
        draft.measures = [Measure("count", draft.subject)]
    elif draft.columns and draft.columns == draft.quantities and not one_each:
        function = draft.scope.choose(["avg", "sum"])
        draft.measures, draft.columns = [Measure(function, field) for field in draft.columns], []
    elif not any(symbol.tested_measure for symbol in draft.symbols):
        draft.columns, draft.groups = [*shown_groups(draft), *draft.columns], []


def group_conditions(draft: Draft) -> None:
    """A condition on a count is about groups, unless it describes the rows of the table that is asked about."""
    owner = draft.subject or next((measure.of for measure in draft.measures if isinstance(measure.of, str)), None)
    for symbol in list(draft.symbols):
        measure = symbol.tested_measure
        table = measure and measured_table(measure)
        if not measure or (
            table and owner and not draft.domain.reaches(owner, table) and measure not in draft.measures
        ):
            continue
        if not isinstance(symbol.value, Compare):
            raise Unreadable(words=symbol.text)
        draft.symbols.remove(symbol)
        draft.having.append(symbol.value)
    if draft.having and not (draft.groups or draft.columns):  # How many colours have more than 2 items?
        if [measure.function for measure in draft.measures] != ["distinct"]:
            raise Unreadable
        draft.columns, draft.measures, draft.count_groups = list(fields_in(draft.measures)), [], True


def shown_groups(draft: Draft) -> list[Field]:
    named = [group for group in draft.groups if group not in tables_in(draft.columns)]
    return [f for group in named for f in ([group] if isinstance(group, Field) else draft.domain.row_names(group))]


def _is_listed_apart(draft: Draft) -> bool:
    """An "and" parts each column from each figure. A quantity that follows a figure may be a figure too."""
    kinds = [symbol.kind for symbol in draft.of_kind("column", "measure", "and")]
    if draft.quantities and kinds[-1] == "column":
        return False
    return "and" in kinds and {"column", "measure"} not in map(set, pairwise(kinds))


def group_keys(draft: Draft, measures: list[Measure]) -> list[Field]:
    """What to group by. A table's rows are grouped by its key, so that two with one name stay apart."""
    domain, measured = draft.domain, [measured_table(measure) for measure in measures]
    if all(measure.function == "avg" for measure in measures):  # The average price per item is the average price.
        draft.groups = [group for group in draft.groups if isinstance(group, Field) or not draft.among(group, measured)]
    things = [*draft.asked, *(group for group in draft.groups if isinstance(group, str))]
    for field in draft.columns:
        names_a_thing = field.table in draft.values("table") or field in domain.label(field.table)
        if names_a_thing and any(measured) and not draft.among(field.table, measured):
            things.append(field.table)
    # A column beside a figure implies a grouping only if something says so: a ranking, a list, or "different".
    is_implied = draft.order or draft.having or draft.of_kind("distinct") or _is_listed_apart(draft)
    strays = [field for field in draft.columns if field.table not in things] if draft.groups else draft.columns
    is_tally = any(symbol.noun and symbol.value in strays for symbol in draft.of_kind("column"))  # "how many seats"
    if draft.whole_rows or is_tally or (strays and (draft.groups or not is_implied)):
        raise Unreadable(words=draft.columns[0].column)
    keys = [*(field for table in things for field in domain.key(table)), *shown_groups(draft), *draft.columns]
    if not keys and (draft.order or draft.having or draft.limit):
        raise Unreadable
    return list(dict.fromkeys(keys))
