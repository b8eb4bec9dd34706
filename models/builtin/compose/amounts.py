"""Numbers and dates become tests ("above 5 kg"), and a test meets its column."""

from dataclasses import replace
from decimal import Decimal

from iquery.data.catalog.naming import name_words, singular
from iquery.models.builtin.compose.assembly import figure_of
from iquery.models.builtin.compose.conditions import any_of, joined
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import spelling, vocabulary
from iquery.models.builtin.link.literals import Period, exact, year_of
from iquery.models.builtin.link.values import Values, forms_of
from iquery.models.builtin.meaning import Ask, Test, Things
from iquery.models.builtin.query import OPPOSITE, Compare, Condition, Field, Measure, Not, Query, related_in

Standard = Test | Ask | Things | str  # An amount, a figure, a row that is named, or a bare "average".

_PERCENT = ("percent", 1)
_SIGNS = {"share": _PERCENT, "percent": _PERCENT, "currency": ("money", 1)}


def amount(context: Parsing, value: float | Period, unit: tuple[str, int] | str | None) -> Test:
    return Test("=", (value,), _SIGNS[unit] if isinstance(unit, str) else unit)


def year(context: Parsing, part: str, number: float) -> Test:
    """the year 2020"""
    require(part == "year" and year_of(number))
    return Test("=", (number,))


def many(context: Parsing) -> Test:
    return Test(">", (1,))


def how_often(context: Parsing, number: str, op: str | None) -> Test:
    """more than twice"""
    return Test(op or "=", (int(number),))


def typical(context: Parsing, function: str, things: Things) -> Ask:
    """(dearer than) the average item: the comparison will say which column's average"""
    require(function == "avg" and things.noun and not things.columns and not things.ranking)
    return Ask(measures=(Measure(function),), over=things)


def compared(context: Parsing, op: str, standard: Standard, denial: object = None) -> Test:
    test = standard if isinstance(standard, Test) else Test("=", (standard,))
    return replace(test, op=OPPOSITE[op] if denial else op)


def by_degree(context: Parsing, degree: str, standard: Standard) -> Test:
    """比……高"""
    return compared(context, ">" if degree == "max" else "<", standard)


def between(context: Parsing, low: Test, high: Test) -> Test:
    require(isinstance(low.values[0], tuple) == isinstance(high.values[0], tuple))
    require(not (low.unit and high.unit) or low.unit == high.unit)
    return Test("between", tuple(sorted(low.values + high.values)), low.unit or high.unit)


def spanning(context: Parsing, low: Test, high: Test, field: Field) -> Condition:
    """18到20岁"""
    return tested(context, field, between(context, low, high))


def several(context: Parsing, first: Test, link: str, second: Test, both: object = None) -> Test:
    return Test("both" if both else link, (replace(first, unit=first.unit or second.unit), second))


def tested(context: Parsing, left: Field | Measure, test: Test, denial: object = None) -> Condition:
    if denial and test.op in ("<", ">", "<=", ">="):
        return tested(context, left, replace(test, op=OPPOSITE[test.op]))
    if denial:
        return Not(any_of(tested(context, left, test)))
    if isinstance(value := test.values[0], Test):
        first, second = (tested(context, left, part) for part in test.values)
        return joined(context, first, "and" if test.op == "both" else test.op, second, test.op == "both")
    if isinstance(value, Things) and value.columns and not (value.conditions or value.ranking):
        return _between_columns(context, expected(Field, left), test.op, value)
    if not isinstance(value, int | float | tuple):
        return Compare(left, test.op, (_figure(context, expected(Field, left), value),))
    if isinstance(value, tuple) or (isinstance(left, Field) and left.role == "date"):
        return _dated(context, expected(Field, left), test)
    field = left if isinstance(left, Field) else None if left.function == "distinct" else left.of
    if left is field and context.domain.is_key(field) and test.op != "=":  # "Shops above 3" is not `shop_id > 3`.
        require(is_called(field.said, "key") or spelling(field.said) == spelling(field.column))
    if field and field.role != "number":  # A code in digits.
        stored = Values.of(context.domain, field.table).matching(forms_of(str(value)))
        require(left is field and test.op == "=" and not test.unit)
        return context.choose([compare for compare, loose in stored if compare.left == field and not loose])
    require(field or test.unit == (_PERCENT if expected(Measure, left).function == "share" else None))
    values = _as_stored(context, field, test) if field else test.values
    return Compare(left, "in" if test.op == "=" else test.op, values)


def at_time(context: Parsing, field: Field, test: Test, denial: object) -> Condition:
    """shipped in 2020"""
    require(context.domain.is_time(field))
    return tested(context, field, test, denial)


def around(context: Parsing, op: str | None, field: Field, standard: Standard) -> Condition:
    """above age 20; a greater weight than 10"""
    return tested(context, field, compared(context, op or "=", standard))


def on_scale(context: Parsing, word: tuple[Field, str], standard: Standard, field: Field | None) -> Condition:
    """older than 20; whose age is older than 20"""
    require(field in (None, word[0]))
    return around(context, word[1], word[0], standard)


def alone(context: Parsing, test: Test, at: object = None) -> Condition:
    """With no column before it, "above the average price" names its own, and "in 2020" is about some date."""
    value = test.values[0]
    while isinstance(value, Test):
        value = value.values[0]
    if isinstance(value, Ask):
        return tested(context, expected(Field, value.measures[0].of), test)
    require(not test.unit and (isinstance(value, tuple) or (year_of(value) and (at or test.op != "="))))
    field, more = context.choose(context.sentence.times)
    context.doubt(more)
    return tested(context, field, test)


def _between_columns(context: Parsing, field: Field, op: str, things: Things) -> Compare:
    """A price below the cost, in the same row."""
    domain, (other, *more) = context.domain, things.columns
    require(not (more or things.noun) and field != other and domain.same_things(field.table, other.table))
    are_dates = field.role == other.role == "date" and field.stored == other.stored and not (field.part or other.part)
    require(are_dates or (domain.is_quantity(field) and domain.is_quantity(other)))
    require(domain.unit(field) == domain.unit(other), "unit", other.column)
    return Compare(field, op, (other,))


def _figure(context: Parsing, field: Field, standard: Standard) -> Query:
    """The query that gives the figure to compare with."""
    if standard == "avg":
        standard = Ask(measures=(Measure("avg", field),), over=Things(field.table))
    elif isinstance(standard, Ask) and standard.measures == (Measure("avg"),) and standard.over:
        require(context.domain.same_things(standard.over.table, field.table))
        standard = replace(standard, measures=(Measure("avg", field),))
    elif isinstance(standard, Things) and standard.ranking:  # Taller than the tallest man.
        ranking = standard.ranking
        require(ranking.key == field and ranking.picks_one and not standard.columns)
        extreme = Measure("max" if ranking.descending else "min", field)
        standard = Ask(measures=(extreme,), over=replace(standard, ranking=None))
    elif isinstance(standard, Things):
        names = (c.left for c in standard.conditions if isinstance(c, Compare) and (c.op, len(c.values)) == ("in", 1))
        require(any(context.domain.profile(expected(Field, name)).unique for name in names) and not standard.ranking)
        require(context.are_named(standard))
        require(standard.columns in ((), (field,)) and context.domain.same_things(standard.table, field.table))
        standard = Ask(measures=(Measure("max", field),), over=replace(standard, columns=()))
    figure = expected(Ask, standard)
    require(figure.measures[0].of == field and not field.part)
    # "The class average" is that of each pupil's own class.
    require(all(related.conditions or related.having for related in related_in(figure.parts[0].conditions)))
    require(field.role == "number" or (field.role == "date" and figure.measures[0].function in ("min", "max")))
    return figure_of(context, figure)


def _dated(context: Parsing, field: Field, test: Test) -> Compare:
    """A period runs up to the next one's first day, so that times of day on its last are inside it."""
    periods = [expected(tuple, value if isinstance(value, tuple) else year_of(value)) for value in test.values]
    require(context.domain.is_time(field) and not test.unit)
    if field.role != "date":
        require(all((last - first).days > 31 for first, last in periods))
        return Compare(field, "in" if test.op == "=" else test.op, tuple(first.year for first, _ in periods))
    field, start, end = replace(field, part=""), periods[0][0].isoformat(), periods[-1][1].isoformat()
    if test.op in ("=", "between"):
        return Compare(field, "during", (start, end))
    op, edge = {">": (">=", end), ">=": (">=", start), "<": ("<", start), "<=": ("<", end)}[test.op]
    return Compare(field, op, (edge,))


def _as_stored(context: Parsing, field: Field, test: Test) -> tuple[int | float, ...]:
    """The numbers in the column's own unit."""
    scales = (vocabulary().multipliers.get(singular(word), 0) for word in name_words(field.column))
    require(not any(0 < scale <= abs(test.values[0]) for scale in scales), "unit", field.column)  # `cost_millions`
    if not test.unit:
        return test.values
    (dimension, size), stored, profile = test.unit, context.domain.unit(field), context.domain.profile(field)
    if stored and stored[0] == dimension:
        return tuple(exact(Decimal(str(value)) * size / stored[1]) for value in test.values)
    # Where no unit is stated, the column's range tells grams from kilograms. It cannot tell months from years.
    low, high = profile.minimum, profile.maximum
    in_range = isinstance(low, int | float) and isinstance(high, int | float) and low <= test.values[0] <= high
    is_plausible = dimension == "money" or (dimension in ("mass", "length") and in_range)
    require(is_plausible and not stored, "unit", field.column)
    return test.values
