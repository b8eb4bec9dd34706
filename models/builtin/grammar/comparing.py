"""A test meets its column: the types must agree, and the units."""

from decimal import Decimal

from iquery.models.builtin.link.literals import exact
from iquery.models.builtin.link.symbols import PERCENT, Scope, Test
from iquery.models.builtin.link.values import Values, forms_of
from iquery.models.builtin.query import Compare, Field, Measure, Unreadable


def tested(scope: Scope, left: Field | Measure, test: Test) -> Compare | None:
    if test.field:
        is_own = isinstance(left, Field) and (left.table, left.column) == (test.field.table, test.field.column)
        return dated(test.field, test) if is_own else None
    if isinstance(left, Field) and left.role == "text" and test.is_bare:
        stored = Values.of(scope.domain, left.table).matching(forms_of(str(test.number)))
        return next((compare for compare, cost in stored if compare.left == left and not cost), None)
    field = left.of if isinstance(left, Measure) and left.function not in ("count", "distinct") else left
    is_share = isinstance(left, Measure) and left.function == "share"
    if (isinstance(field, Field) and field.role != "number") or is_share != (test.unit == PERCENT):
        return None
    if test.unit and not is_share and not isinstance(field, Field):
        return None
    values = _in_stored_unit(scope, field, test) if isinstance(field, Field) else test.values
    return Compare(left, "in" if test.op == "=" else test.op, values)


def dated(field: Field, test: Test) -> Compare:
    """A period runs up to the next one's first day, so that times of day on its last are inside it."""
    if field.role != "date":
        return Compare(field, "in" if test.op == "=" else test.op, test.values)
    start, end = test.values[0][0].isoformat(), test.values[-1][1].isoformat()
    if test.op in ("=", "between"):
        return Compare(field, "during", (start, end))
    if test.op == "!=":
        raise Unreadable
    op, edge = {">": (">=", end), ">=": (">=", start), "<": ("<", start), "<=": ("<", end)}[test.op]
    return Compare(field, op, (edge,))


def _in_stored_unit(scope: Scope, field: Field, test: Test) -> tuple[int | float, ...]:
    if not test.unit:
        return test.values
    (dimension, size), stored = test.unit, scope.domain.unit(field)
    if stored and stored[0] == dimension:
        return tuple(exact(Decimal(str(value)) * size / stored[1]) for value in test.values)
    # Where no unit is stated, the column's range tells grams from kilograms. It cannot tell months from years.
    low, high = scope.domain.profile(field).minimum, scope.domain.profile(field).maximum
    in_range = isinstance(low, int | float) and isinstance(high, int | float) and low <= test.number <= high
    if not stored and (dimension == "money" or (dimension in ("mass", "length") and in_range)):
        return test.values
    raise Unreadable("unit", field.column)
