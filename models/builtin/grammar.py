"""How linked words combine into conditions, measures, groups and orders. The rules run from top to bottom.

Both languages share them: where English and Chinese put words in opposite orders, there is a rule for each order.
"""

from dataclasses import replace
from decimal import Decimal

from iquery.models.builtin.lexicon import Values
from iquery.models.builtin.literals import exact
from iquery.models.builtin.query import Compare, Field, Junction, Measure, Not, Unreadable, negated
from iquery.models.builtin.rewriting import Grammar
from iquery.models.builtin.symbols import OPPOSITE, Scope, Symbol, Test

GRAMMAR = Grammar()
rule = GRAMMAR.rule
Result = list[Symbol] | None
Maybe = Symbol | None

_APART = ("at", "among", "that", "have", "relation", "ask", "which")  # Soft words that start another phrase.


def present(*symbols: Maybe) -> list[Symbol]:
    return [symbol for symbol in symbols if symbol]


def is_bare(test: Symbol) -> bool:
    return bool(test.value.op == "=" and not test.value.unit and not test.value.field)


# Names


@rule("column column")
def one_column(scope: Scope, first: Symbol, second: Symbol) -> Result:
    """ "age is older", "month of the start date"."""
    if replace(first.value, part="") == replace(second.value, part=""):
        return [first.becomes("column", first.value if first.value.part else second.value)]
    return None


@rule("kind column")
def kind_of(scope: Scope, kind: Symbol, column: Symbol) -> Result:
    return [kind.becomes("column", column.value)] if column.value.role == "text" and column.lead <= {"of"} else None


@rule("column|value kind")
def with_kind(scope: Scope, named: Symbol, kind: Symbol) -> Result:
    field = named.value if named.kind == "column" else named.value.left
    return None if scope.domain.is_quantity(field) or scope.domain.profile(field).unique or kind.lead else [named]


@rule("column count kind")
def how_many_kinds(scope: Scope, column: Symbol, count: Symbol, kind: Symbol) -> Result:
    """ "颜色有几种"."""
    return [count, replace(column, lead=frozenset())] if scope.head_last else None


@rule("whether column|value")
def whether(scope: Scope, word: Symbol, named: Symbol) -> Result:
    """ "是否付款" is the column, and not the rows that say yes."""
    return [word.becomes("column", named.value if named.kind == "column" else named.value.left)]


# Numbers, and what they are tested by


@rule("ordinal_mark test")
def ordinal_before(scope: Scope, mark: Symbol, test: Symbol) -> Result:
    return [mark.becomes("ordinal", test.value.values[0])] if scope.head_last and is_bare(test) else None


@rule("test ordinal_mark")
def ordinal_after(scope: Scope, test: Symbol, mark: Symbol) -> Result:
    return [test.becomes("ordinal", test.value.values[0])] if is_bare(test) else None


@rule("test unit|share")
def with_unit(scope: Scope, test: Symbol, unit: Symbol) -> Result:
    if unit.lead or not is_bare(test) or (unit.kind == "share" and unit.text not in ("%", "percent")):
        return None
    return [test.becomes("test", replace(test.value, unit=unit.value or ("percent", 1)))]


@rule("unit test")
def with_sign(scope: Scope, sign: Symbol, test: Symbol) -> Result:
    return [sign.becomes("test", replace(test.value, unit=sign.value))] if not sign.text.isalnum() else None


@rule("between? test to|and test")
def span(scope: Scope, between: Maybe, low: Symbol, link: Symbol, high: Symbol) -> Result:
    """ "between 5 and 9", "5 to 9"."""
    first, last = low.value, high.value
    if (link.kind == "and" and not between) or {first.op, last.op} != {"="} or first.field != last.field:
        return None
    values = tuple(sorted(first.values + last.values))
    return [(between or low).becomes("test", Test("between", values, first.unit or last.unit, first.field))]


@rule("not? compare column? test")
def compared(scope: Scope, denial: Maybe, word: Symbol, column: Maybe, test: Symbol) -> Result:
    """ "at least 5", "no more than 5", "above age 5"."""
    if test.value.op != "=":
        return None
    is_own = denial and not word.after("have", "relation", "at")
    op = OPPOSITE[word.value] if is_own else word.value
    first = denial if denial and is_own else word
    made = first.becomes("test", replace(test.value, op=op))
    named = [first.becomes("column", column.value), replace(made, lead=frozenset())] if column else [made]
    return [*present(None if is_own else denial), *named]


@rule("test column|table? bound")
def bounded(scope: Scope, test: Symbol, between: Maybe, bound: Symbol) -> Result:
    """ "5 or more", "5岁以上"."""
    return (
        [test.becomes("test", replace(test.value, op=bound.value)), *present(between)] if test.value.op == "=" else None
    )


@rule("test or|and test")
def either_number(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    a, b = first.value, second.value
    if a.op in ("=", "in", "both") and b.op == "=" and a.field == b.field and not (a.field and a.field.role == "date"):
        return [
            first.becomes("test", Test("in" if link.kind == "or" else "both", a.values + b.values, b.unit, a.field))
        ]
    return None


@rule("top test")
def top(scope: Scope, word: Symbol, test: Symbol) -> Result:
    return [word.becomes("limit", (test.value.values[0], word.value))] if is_bare(test) else None


@rule("test aggregate|most|commonest|pick")
def several_best(scope: Scope, test: Symbol, best: Symbol) -> Result:
    """ "the 3 highest"."""
    return (
        [test.becomes("limit", (test.value.values[0], "")), best]
        if is_bare(test) and not best.lead and not scope.head_last
        else None
    )


# Measures of a column


@rule("aggregate|most|pick column? to aggregate|most|pick column?")
def from_end_to_end(scope: Scope, first: Symbol, key: Maybe, to: Symbol, last: Symbol, again: Maybe) -> Result:
    """ "from highest to lowest"."""
    function = first.value.function if first.kind == "pick" else first.value
    named = first.value.of if first.kind == "pick" else next((column.value for column in present(key, again)), None)
    direction = first.becomes("direction", "descending" if function == "max" else "ascending")
    return [direction, *([Symbol("column", named, lead=frozenset({"of"}))] if named else [])]


@rule("column compare aggregate column?")
def against_average(scope: Scope, column: Symbol, word: Symbol, average: Symbol, again: Maybe) -> Result:
    """ "price above the average"."""
    if average.value != "avg" or column.value.role != "number" or (again and again.value != column.value):
        return None
    return [column.becomes("condition", Compare(column.value, word.value, (Measure("avg", column.value),)))]


@rule("compare aggregate column")
def above_average(scope: Scope, word: Symbol, average: Symbol, column: Symbol) -> Result:
    return against_average(scope, word.becomes("column", column.value), word, average, None)


@rule("aggregate|most? count column")
def stored_count(scope: Scope, word: Maybe, count: Symbol, column: Symbol) -> Result:
    """ "the highest number of seats", where a column holds that number."""
    if not scope.domain.is_quantity(column.value) or column.after(*_APART) or not (word or count.value == "total"):
        return None
    return [word or count.becomes("aggregate", "sum"), replace(column, lead=frozenset())]


def aggregated(scope: Scope, word: Symbol, field: Field) -> Measure | None:
    function = word.value
    fits = scope.domain.is_quantity(field) or (function in ("min", "max") and field.role in ("number", "date"))
    if function == "sum" and field.role == "number" and scope.domain.truth(field):
        fits = True
    return Measure(function, field) if fits else None


@rule("column aggregate|most column?")
def measure_after(scope: Scope, column: Symbol, word: Symbol, following: Maybe) -> Result:
    """ "价格最高", "whose price is the highest"."""
    belongs_on = following and not following.lead and following.value.role == "number"
    if belongs_on or not (scope.head_last or (word.after("be") and column.in_clause)):
        return None
    measure = aggregated(scope, word, column.value)
    return [column.becomes("measure", measure), *present(following)] if measure else None


@rule("aggregate|most condition|value* table? column")
def measure_before(scope: Scope, word: Symbol, between: list[Symbol], table: Maybe, column: Symbol) -> Result:
    """ "average price", "highest item price"."""
    measure = aggregated(scope, word, column.value)
    if not measure or column.after(*_APART) or (table and scope.head_last and table.after("of")):
        return None
    return [word.becomes("measure", measure), *between, *([replace(table, lead=frozenset({"of"}))] if table else [])]


@rule("aggregate aggregate* and aggregate|and* measure")
def shared_column(
    scope: Scope, word: Symbol, more: list[Symbol], link: Symbol, rest: list[Symbol], last: Symbol
) -> Result:
    """ "average and maximum price"."""
    measure = aggregated(scope, word, last.value.of)
    return [word.becomes("measure", measure), *more, link, *rest, last] if measure else None


@rule("measure and aggregate")
def shared_column_after(scope: Scope, first: Symbol, link: Symbol, word: Symbol) -> Result:
    """ "价格的最大值和最小值"."""
    measure = aggregated(scope, word, first.value.of)
    return [first, link, word.becomes("measure", measure)] if measure else None


@rule("measure and column test?")
def shared_function(scope: Scope, first: Symbol, link: Symbol, column: Symbol, test: Maybe) -> Result:
    """ "average price and weight"."""
    if test or column.lead or first.in_clause or not scope.domain.is_quantity(column.value):
        return None
    return [first, link, column.becomes("measure", replace(first.value, of=column.value))]


@rule("column and measure")
def shared_function_after(scope: Scope, column: Symbol, link: Symbol, last: Symbol) -> Result:
    """ "价格和重量的平均值"."""
    if not scope.head_last or last.value.function in ("min", "max") or not scope.domain.is_quantity(column.value):
        return None
    return [column.becomes("measure", replace(last.value, of=column.value)), link, last]


# Conditions


def tested(scope: Scope, left: Field | Measure, test: Test) -> Compare | None:
    """The comparison, where the test suits what it is applied to."""
    field = left.of if isinstance(left, Measure) and left.function not in ("count", "distinct") else left
    if test.field:
        return _dated(test) if isinstance(left, Field) and replace(left, part="") == test.field else None
    if isinstance(left, Field) and left.role == "text" and test.op == "=" and not test.unit:
        known = Values.of(scope.domain, left.table).matching(str(test.values[0]))
        return next((compare for compare, cost in known if compare.left == left and not cost), None)
    if isinstance(field, Field) and field.role != "number":
        return None
    is_share = isinstance(left, Measure) and left.function == "share"
    if is_share != (test.unit == ("percent", 1)):
        return None
    values = _in_stored_unit(scope, field, test) if test.unit and isinstance(field, Field) else test.values
    return Compare(left, "in" if test.op == "=" else test.op, values)


def _dated(test: Test) -> Compare:
    assert test.field
    if test.field.role != "date":
        return Compare(test.field, "in" if test.op == "=" else test.op, test.values)
    start, end = test.values[0][0].isoformat(), test.values[-1][1].isoformat()
    edges = {">": (">=", end), ">=": (">=", start), "<": ("<", start), "<=": ("<", end)}
    if test.op in edges:
        return Compare(test.field, edges[test.op][0], edges[test.op][1:])
    if test.op == "!=":
        raise Unreadable
    return Compare(test.field, "during", (start, end))


def _in_stored_unit(scope: Scope, field: Field, test: Test) -> tuple[int | float, ...]:
    assert test.unit
    (dimension, size), stored = test.unit, scope.domain.unit(field)
    if stored and stored[0] == dimension:
        return tuple(exact(Decimal(str(value)) * size / stored[1]) for value in test.values)
    # With no unit stated, a mass or a length within the column's range is in the column's unit. Time is too close to call.
    low, high = scope.domain.profile(field).minimum, scope.domain.profile(field).maximum
    in_range = isinstance(low, int | float) and isinstance(high, int | float) and low <= test.values[0] <= high
    if not stored and (dimension == "dollars" or (dimension in ("mass", "length") and in_range)):
        return test.values
    raise Unreadable("unit", field.column)


@rule("column|measure not? test column|table?")
def column_test(scope: Scope, left: Symbol, denial: Maybe, test: Symbol, following: Maybe) -> Result:
    """ "price above 5"."""
    counts = (
        following and following.kind == "table" and not following.lead and not test.value.field and test.lead - {"be"}
    )
    aside = test.after("that", "have", "relation", "which") or (
        test.after("at") and test.value.op == "=" and not test.value.field
    )
    is_best = left.kind == "measure" and scope.head_last and test.after("of")
    compare = (
        None
        if counts or aside or is_best or (left.kind == "measure" and test.value.field)
        else tested(scope, left.value, test.value)
    )
    if not compare:
        return None
    repeats = following and following.value == left.value
    return [left.becomes("condition", Not(compare) if denial else compare), *([] if repeats else present(following))]


@rule("test column")
def test_column(scope: Scope, test: Symbol, column: Symbol) -> Result:
    """ "more than 5 seats"."""
    is_limit = is_bare(test) and not test.after("have", "be", "at") and not scope.head_last
    compare = None if is_limit or column.lead - {"of"} else tested(scope, column.value, test.value)
    return [test.becomes("condition", compare)] if compare else None


@rule("condition and|or test column|table?")
def further_test(scope: Scope, first: Symbol, link: Symbol, test: Symbol, following: Maybe) -> Result:
    """ "above 5 and below 9"."""
    if not isinstance(first.value, Compare) or (following and not following.lead):
        return None
    compare = tested(scope, first.value.left, test.value)
    return [first, link, test.becomes("condition", compare), *present(following)] if compare else None


@rule("test")
def date_alone(scope: Scope, test: Symbol) -> Result:
    return [test.becomes("condition", _dated(test.value))] if test.value.field else None


@rule("between? value|answer or|and? value|answer")
def either_value(scope: Scope, between: Maybe, first: Symbol, link: Maybe, second: Symbol) -> Result:
    if first.value.left != second.value.left or not (link or (scope.head_last and not second.lead)):
        return None
    values = first.value.values + second.value.values
    return [
        first.becomes(first.kind, Compare(first.value.left, "in" if link and link.kind == "or" else "both", values))
    ]


@rule("column not? match text")
def matches(scope: Scope, column: Symbol, denial: Maybe, word: Symbol, text: Symbol) -> Result:
    compare = Compare(column.value, word.value, (text.value,))
    return [column.becomes("condition", Not(compare) if denial else compare)] if column.value.role == "text" else None


@rule("column text match")
def matches_after(scope: Scope, column: Symbol, text: Symbol, word: Symbol) -> Result:
    return matches(scope, column, None, word, text)


@rule("match? text column")
def text_in(scope: Scope, word: Maybe, text: Symbol, column: Symbol) -> Result:
    """ "'abc' in its name"."""
    named = (word or text).becomes("column", column.value)
    return matches(scope, named, None, word or Symbol("match", "contains"), text) if column.after("at") else None


@rule("column not? compare? value|answer|text")
def column_value(scope: Scope, column: Symbol, denial: Maybe, sign: Maybe, value: Symbol) -> Result:
    """ "colour is red". A key stands for what it refers to, and so tells which way to join."""
    if (sign and sign.value not in ("=", "!=")) or value.after("that", "have", "ask"):
        return None
    compare, keep = value.value, []
    if value.kind == "text":
        if column.value not in Values.of(scope.domain, column.value.table).incomplete:
            raise Unreadable("value", value.text)
        compare = Compare(column.value, "in", (value.value,))
    elif compare.left != column.value:
        if not _refers(scope, column.value, compare.left.table):
            return None
        keep = [column.becomes("route", column.value)]
    denied = bool(denial) != bool(sign and sign.value == "!=")
    return [*keep, column.becomes("condition", Not(compare) if denied else compare)]


def _refers(scope: Scope, key: Field, table: str) -> bool:
    return any(
        hop.columns == (key.column,) and hop.target == table and not hop.downward
        for hop in scope.domain.hops(key.table)
    )


@rule("value column")
def value_column(scope: Scope, value: Symbol, column: Symbol) -> Result:
    """ "red colour"."""
    if column.lead - {"of"}:
        return None
    if _refers(scope, column.value, value.value.left.table):
        return [value.becomes("condition", value.value), column.becomes("route", column.value)]
    return [value.becomes("condition", value.value)] if value.value.left == column.value else None


@rule("value")
def value_alone(scope: Scope, value: Symbol) -> Result:
    return [value.becomes("condition", value.value)]


@rule("column|condition rate")
def rate(scope: Scope, named: Symbol, word: Symbol) -> Result:
    """ "refund rate"."""
    when = scope.domain.truth(named.value) if named.kind == "column" else named.value
    return [named.becomes("measure", Measure("share", None, when))] if when and not word.lead else None


@rule("rate column|condition")
def rate_of(scope: Scope, word: Symbol, named: Symbol) -> Result:
    return rate(scope, replace(named, lead=word.lead), replace(word, lead=frozenset()))


@rule("column not? blank")
def is_blank(scope: Scope, column: Symbol, denial: Maybe, word: Symbol) -> Result:
    blank = Compare(column.value, "blank")
    return [column.becomes("condition", Not(blank) if denial else blank)]


@rule("blank column")
def blank_column(scope: Scope, word: Symbol, column: Symbol) -> Result:
    return [word.becomes("condition", Compare(column.value, "blank"))]


# Groups and orders


@rule("sort|direction by column|measure")
def sorted_by(scope: Scope, word: Symbol, by: Symbol, key: Symbol) -> Result:
    return [word, by.becomes("key", key.value)]


@rule("by table? column|measure sort|direction")
def by_sorted(scope: Scope, by: Symbol, table: Maybe, key: Symbol, word: Symbol) -> Result:
    is_key = key.kind == "measure" or key.value.role in ("number", "date")
    return [*present(table), by.becomes("key", key.value), word] if is_key else None


@rule("direction|sort table? column")
def order_of(scope: Scope, word: Symbol, table: Maybe, key: Symbol) -> Result:
    """ "in descending order of price"."""
    return [word, *present(table), key.becomes("key", key.value)] if (table or key).after("of") else None


@rule("each|by table? column")
def group(scope: Scope, word: Symbol, table: Maybe, column: Symbol) -> Result:
    if column.lead - {"of"} or (table and scope.head_last and (column.lead or scope.domain.is_quantity(column.value))):
        return None
    return [replace(word.becomes("group", column.value), lead=word.lead | {word.kind})]


@rule("group and column condition|test?")
def further_group(scope: Scope, first: Symbol, link: Symbol, column: Symbol, following: Maybe) -> Result:
    if column.lead or link.text in ",，" or scope.domain.is_quantity(column.value):
        return None
    return [first, column.becomes("group", column.value), *present(following)]


@rule("by table condition?")
def by_table(scope: Scope, by: Symbol, table: Symbol, following: Maybe) -> Result:
    """ "by author" groups; "written by authors" and "by the author Poe" don't."""
    describes = (
        following and isinstance(following.value, Compare) and getattr(following.value.left, "table", "") == table.value
    )
    groups = not by.after("relation") and not (
        following and describes and (not following.lead or scope.choose([True, False]))
    )
    return [
        Symbol("group", table.value, table.text, frozenset({"by"})) if groups else replace(table, lead=by.lead),
        *present(following),
    ]


@rule("each condition* table")
def each_table(scope: Scope, word: Symbol, between: list[Symbol], table: Symbol) -> Result:
    return [*between, word.becomes("group", table.value)]


@rule("each people|rows")
def each_row(scope: Scope, word: Symbol, rows: Symbol) -> Result:
    return [rows]


@rule("by condition|test|pick")
def by_whom(scope: Scope, by: Symbol, agent: Symbol) -> Result:
    return [replace(agent, lead=by.lead | {"have"})]


@rule("topic column")
def about_column(scope: Scope, topic: Symbol, column: Symbol) -> Result:
    return [topic, column.becomes("subject", column.value)]


@rule("column topic")
def column_about(scope: Scope, column: Symbol, topic: Symbol) -> Result:
    return [column.becomes("subject", column.value), topic]


# Columns that state a condition by being named


@rule("column and column")
def listed_flag(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """In "the name and active of each", a yes-or-no column is wanted, and is no condition."""
    flags = [bool(scope.domain.truth(symbol.value)) for symbol in (first, second)]
    if first.in_clause or second.lead or flags[0] == flags[1] or first.after("have"):
        return None
    return [
        s.becomes("subject", s.value) if flag else s
        for s, flag in zip((first, link, second), (flags[0], False, flags[1]), strict=True)
    ]


@rule("not? column")
def flag(scope: Scope, denial: Maybe, column: Symbol) -> Result:
    """ "active members", "without an email"."""
    domain, field = scope.domain, column.value
    if truth := domain.truth(field):
        return [*present(denial), column.becomes("condition", truth)]
    if (denial or column.after("have")) and domain.may_be_blank(field) and not column.after("which"):
        blank = Compare(field, "blank")
        return [(denial or column).becomes("condition", blank if denial else Not(blank))]
    return None


@rule("condition or condition")
def either(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    a, b = first.value, second.value
    if isinstance(a, Compare) and isinstance(b, Compare) and a.left == b.left and a.op == b.op == "in":
        return [first.becomes("condition", Compare(a.left, "in", a.values + b.values))]
    return [first.becomes("condition", Junction("or", (a, b)))]


@rule("exclude table|people|rows? condition")
def excluded(scope: Scope, word: Symbol, table: Maybe, condition: Symbol) -> Result:
    """ "leave out items that are red"."""
    return [*present(table), word.becomes("not", None), replace(condition, lead=frozenset())]


@rule("not condition and? condition?")
def denied(scope: Scope, denial: Symbol, first: Symbol, link: Maybe, second: Maybe) -> Result:
    condition = first.value
    if link and second and not second.lead:
        raise Unreadable("scope", denial.text)
    if (
        isinstance(condition, Compare)
        and isinstance(field := condition.left, Field)
        and condition == scope.domain.truth(field)
    ):
        # Where a third value says neither yes nor no, "not yes" and "no" differ.
        no = scope.domain.answers(field, "no")
        others = [value for value in scope.domain.profile(field).values if value not in (*no, *condition.values)]
        made = denial.becomes(
            "condition", scope.choose([Compare(field, "in", no), *([Not(condition)] if others else [])])
        )
    else:
        made = replace(denial.becomes("denied", negated(condition)), lead=denial.lead | first.lead)
    return [made, *present(link, second)]


@rule("not? condition|denied and condition|denied")
def mixed_junctions(scope: Scope, denial: Maybe, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """ "A and B or C" can be read two ways."""
    if any(isinstance(symbol.value, Junction) for symbol in (first, second)):
        raise Unreadable("scope", link.text)
    return None


# Counts, and measures of measures


@rule("count distinct? condition* distinct? table|rows|people|column")
def count_before(
    scope: Scope, word: Symbol, distinct: Maybe, between: list[Symbol], again: Maybe, counted: Symbol
) -> Result:
    """ "how many red items", "number of different colours"."""
    if word.value == "rows" or any(symbol.lead - {"of"} for symbol in (*between, counted)):
        return None
    if scope.head_last and counted.after("of"):
        return None
    measure = _count(scope, counted, bool(distinct or again))
    return [replace(word.becomes("measure", measure), noun=counted.text), *between] if measure else None


@rule("table|rows|people|column count")
def count_after(scope: Scope, counted: Symbol, word: Symbol) -> Result:
    """ "item count", "商品有多少"."""
    if (word.lead and not scope.head_last) or (counted.kind == "column" and word.value == "rows"):
        return None
    measure = _count(scope, counted, False)
    return [replace(counted.becomes("measure", measure), noun=counted.text)] if measure else None


def _count(scope: Scope, counted: Symbol, distinct: bool) -> Measure | None:
    if counted.kind != "column":
        return None if distinct and counted.kind != "table" else Measure("count", counted.value)
    return Measure("distinct", counted.value) if distinct or not scope.domain.is_quantity(counted.value) else None


@rule("count condition?")
def count_alone(scope: Scope, word: Symbol, condition: Maybe) -> Result:
    """ "how many are red"; in "how many cats", the value tells what is counted."""
    field = getattr(condition.value, "left", None) if condition and not condition.lead else None
    if isinstance(field, Field) and scope.domain.profile(field).unique:
        return None
    return [
        word.becomes("measure", Measure("count", field.table if isinstance(field, Field) else None)),
        *present(condition),
    ]


@rule("test condition* distinct? table|column|people|rows")
def how_many_of(scope: Scope, test: Symbol, between: list[Symbol], distinct: Maybe, counted: Symbol) -> Result:
    """ "with more than 2 items" is a condition on a count; "list 2 items" is a limit."""
    if is_bare(test) and not test.after("have", "relation") and not test.in_clause:
        return [test.becomes("limit", (test.value.values[0], "")), *between, *present(distinct), counted]
    measure = _count(scope, counted, False)
    compare = tested(scope, measure, test.value) if measure and not counted.lead - {"of"} else None
    return [test.becomes("condition", compare), *between] if compare else None


@rule("measure test")
def measure_test(scope: Scope, measure: Symbol, test: Symbol) -> Result:
    """ "whose number of items is above 2"."""
    compare = tested(scope, measure.value, test.value) if measure.in_clause or scope.head_last else None
    return [measure.becomes("condition", compare)] if compare and not test.after("of") else None


@rule("table|people|measure aggregate|most")
def best_after(scope: Scope, measured: Symbol, word: Symbol) -> Result:
    """ "商品最多", "平均价格最高"."""
    if word.value not in ("min", "max") or not (scope.head_last or word.after("be")):
        return None
    if measured.kind != "measure" and word.kind != "most":
        return None
    inner = measured.value if measured.kind == "measure" else Measure("count", measured.value)
    return [measured.becomes("pick", Measure(word.value, inner))]


@rule("aggregate|most condition* distinct? measure|table|people|rows|column")
def best_before(scope: Scope, word: Symbol, between: list[Symbol], distinct: Maybe, measured: Symbol) -> Result:
    """ "most items", "highest average price"; and "total number", which is only the number."""
    is_measure = measured.kind == "measure"
    if is_measure and (word.value, measured.value.function) in (("sum", "count"), ("avg", "share")):
        return [*between, replace(measured, lead=word.lead)]
    inner = measured.value if is_measure else _count(scope, measured, False) if word.kind == "most" else None
    if word.value not in ("min", "max") or not inner or measured.lead - {"of"}:
        return None
    return [word.becomes("pick", Measure(word.value, inner)), *between]


@rule("commonest")
def commonest(scope: Scope, word: Symbol) -> Result:
    return [word.becomes("pick", Measure(word.value, Measure("count")))]


@rule("most")
def most_alone(scope: Scope, word: Symbol) -> Result:
    return commonest(scope, word) if scope.head_last else None


@rule("by|direction measure")
def by_measure(scope: Scope, word: Symbol, measure: Symbol) -> Result:
    if word.kind == "direction":
        return [word, measure.becomes("key", measure.value)] if measure.after("of") else None
    return [word.becomes("key", measure.value)]


@rule("not table")
def absent(scope: Scope, denial: Symbol, table: Symbol) -> Result:
    return [denial.becomes("absent", table.value)]


@rule("top|test")
def limit_alone(scope: Scope, word: Symbol) -> Result:
    """ "the top seller", "最高的3个"."""
    if word.kind == "top":
        return [word.becomes("limit", (1, word.value))] if word.value != "first" else None
    return (
        [word.becomes("limit", (word.value.values[0], ""))]
        if scope.head_last and is_bare(word) and word.after("of")
        else None
    )
