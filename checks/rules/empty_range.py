"""A range, or another test of one column, that no row of its table meets."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql.comparisons import Comparison, comparisons
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored, clause_of, conjuncts

_STILL_THE_STORED_TEXT = (exp.Lower, exp.Upper, exp.Trim, exp.Collate)  # Those are for `unknown_value`.

_DOUBT = Message("no row meets {condition}", "没有任何行满足 {condition}")
_NO_ROW = Message("No row of {table} meets {condition}.", "{table} 中没有任何行满足 {condition}。")
_SPAN = Message("{subject} runs from {low} to {high}.", "{subject} 的范围是 {low} 到 {high}。")
_CHECK = Message("Check the bounds, their order, unit and type.", "请检查上下限及其顺序、单位和类型。")
_NOT_AT_ONCE = Message(
    "One row has only one value: use IN for either, or INTERSECT for those that have both.",
    "一行只有一个值：要任取其一请用 IN，要同时具备请用 INTERSECT。",
)


def empty_range(query: RanQuery) -> Iterator[Message]:
    filters = conjuncts(query.tree.args.get("where")) if not query.matched_rows else []
    together: dict[tuple[object, str], list[tuple[Comparison, Stored]]] = {}
    for comparison in {id(each.condition): each for each in comparisons(query)}.values():
        columns = list(comparison.condition.find_all(exp.Column))
        if comparison.subject.find(exp.Coalesce, exp.Case, exp.If):
            continue  # It may be meant for the NULLs of an outer join, which its table does not have.
        if len(set(columns)) > 1 or not (stored := query.names.stored(columns[0])):
            continue
        if _is_a_risk(query, comparison) and _is_unmet(query, stored, [comparison]):
            yield _message(query, stored, [comparison])
        elif any(comparison.condition is condition for condition in filters):
            together.setdefault((query.names.owner(columns[0]), str(stored)), []).append((comparison, stored))
    for tests in together.values():  # Each may hold for some row, and yet not all for one.
        group, stored = [comparison for comparison, _ in tests], tests[0][1]
        if len(group) > 1 and _is_unmet(query, stored, group):
            yield _message(query, stored, group)


def _is_a_risk(query: RanQuery, comparison: Comparison) -> bool:
    condition, bound, subject = comparison.condition, comparison.bound, comparison.subject.unnest()
    is_computed = isinstance(subject, exp.Func) and not isinstance(subject, _STILL_THE_STORED_TEXT)
    if not (comparison.is_range or (comparison.operator == "=" and is_computed)):
        return False
    if comparison.operator in ("<", "<=") and bound.is_number and bound.to_py() == 0:
        return False  # A search for bad values, where none is the hoped-for answer.
    if isinstance(condition.find_ancestor(exp.Not, exp.Select), exp.Not) or query.held_for_some_row(condition):
        return False
    if clause_of(condition) == "expressions":  # A band of a CASE may well be empty, but not all that is counted.
        return not any(query.cells_from(condition) or [True])
    return not (query.matched_rows and isinstance(condition.find_ancestor(exp.Or, exp.Select), exp.Or))


def _is_unmet(query: RanQuery, stored: Stored, group: Sequence[Comparison]) -> bool:
    probes, condition = query.probes, exp.and_(*(each.condition for each in group))
    sql = f"SELECT 1 FROM {probes.table(stored)} WHERE {probes.sql(probes.on_column(condition, stored))}"
    return probes.exists(sql, _DOUBT(condition=query.shown(condition))) is False


def _message(query: RanQuery, stored: Stored, group: Sequence[Comparison]) -> Message:
    probes, first = query.probes, group[0]
    fact = _NO_ROW(table=stored.table.full_name, condition=query.shown(exp.and_(*(each.condition for each in group))))
    if len(group) > 1 and all(each.operator == "=" for each in group):
        return (fact + _NOT_AT_ONCE).at(first.condition)
    if probes.shows_values(stored):
        subject = probes.sql(probes.on_column(first.subject, stored))
        for low, high in probes.rows(f"SELECT MIN({subject}), MAX({subject}) FROM {probes.table(stored)}"):
            fact += _SPAN(subject=query.shown(first.subject), low=quoted(low), high=quoted(high))
    return (fact + _CHECK).at(first.condition)
