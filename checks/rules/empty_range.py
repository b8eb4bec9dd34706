"""A range, or a test of a computed value, that no row of its table meets."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql.comparisons import Comparison, comparisons
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import clause_of

_STILL_THE_STORED_TEXT = (exp.Lower, exp.Upper, exp.Trim, exp.Collate)  # Those are for `unknown_value`.

_DOUBT = Message("no row meets {condition}", "没有任何行满足 {condition}")
_NO_ROW = Message("No row of {table} meets {condition}.", "{table} 中没有任何行满足 {condition}。")
_SPAN = Message("{subject} runs from {low} to {high}.", "{subject} 的范围是 {low} 到 {high}。")
_CHECK = Message("Check the bounds, their order, unit and type.", "请检查上下限及其顺序、单位和类型。")


def empty_range(query: RanQuery) -> Iterator[Message]:
    probes, seen = query.probes, set()
    for comparison in comparisons(query):
        condition = comparison.condition
        if id(condition) in seen or not _is_a_risk(query, comparison):
            continue
        seen.add(id(condition))
        read = [query.names.stored(column) for column in condition.find_all(exp.Column)]
        if not (stored := read[0]) or any(not other or other.column is not stored.column for other in read):
            continue
        test, subject = (probes.sql(probes.on_column(node, stored)) for node in (condition, comparison.subject))
        doubt = _DOUBT(condition=query.shown(condition))
        if probes.exists(f"SELECT 1 FROM {probes.table(stored)} WHERE {test}", doubt) is not False:
            continue
        fact = _NO_ROW(table=stored.table.full_name, condition=query.shown(condition))
        if probes.shows_values(stored):
            for low, high in probes.rows(f"SELECT MIN({subject}), MAX({subject}) FROM {probes.table(stored)}"):
                fact += _SPAN(subject=query.shown(comparison.subject), low=quoted(low), high=quoted(high))
        yield (fact + _CHECK).at(condition)


def _is_a_risk(query: RanQuery, comparison: Comparison) -> bool:
    condition, bound = comparison.condition, comparison.bound
    is_computed = isinstance(comparison.subject.unnest(), exp.Func) and not isinstance(
        comparison.subject.unnest(), _STILL_THE_STORED_TEXT
    )
    if not (comparison.is_range or (comparison.operator == "=" and is_computed)):
        return False
    if comparison.operator in ("<", "<=") and bound.is_number and bound.to_py() == 0:
        return False  # A search for bad values, where none is the hoped-for answer.
    if isinstance(condition.find_ancestor(exp.Not, exp.Select), exp.Not) or query.held_for_some_row(condition):
        return False
    if clause_of(condition) == "expressions":  # A band of a CASE may well be empty, but not all that is counted.
        item = next((cells for item, cells in query.result_columns if any(n is condition for n in item.walk())), [1])
        return not any(item)
    return not (query.matched_rows and isinstance(condition.find_ancestor(exp.Or, exp.Select), exp.Or))
