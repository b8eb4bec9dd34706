"""Conditions on rows, and how and, or and not combine them."""

from iquery.models.builtin.grammar.comparing import dated, tested
from iquery.models.builtin.grammar.rewriting import Maybe, Result, Rules, present
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.link.values import Values
from iquery.models.builtin.query import Compare, Condition, Junction, Measure, Not, Unreadable, negated

rule = Rules()


def stated(first: Symbol, condition: Condition, denial: object = None) -> Symbol:
    return first.becomes("condition", Not(condition) if denial else condition)


@rule("table? column|measure not? test column|table?")
def column_test(scope: Scope, table: Maybe, left: Symbol, denial: Maybe, test: Symbol, following: Maybe) -> Result:
    """price above 5; items shipped in 2020; but not "the dates in 2020\""""
    if test.value.field:
        stands_apart = bool(test.lead - {"be"}) and not (left.in_clause or table)
    else:
        stands_apart = test.after("that", "have", "relation", "which", "of" if scope.head_last else "")
        stands_apart |= test.after("at") and test.value.is_bare
        stands_apart |= bool(following and following.kind == "table" and not following.lead)  # above 5 items
    compare = None if stands_apart else tested(scope, left.value, test.value)
    if not compare and not stands_apart and test.value.field and left.field and scope.domain.is_time(left.field):
        raise Unreadable(words=test.text)  # The date was said of this column, and linked to another.
    is_repeated = following and following.value == left.value
    return present(table, stated(left, compare, denial), None if is_repeated else following) if compare else None


@rule("test column")
def test_column(scope: Scope, test: Symbol, column: Symbol) -> Result:
    """more than 5 seats; but "list 5 prices" is a limit"""
    is_limit = test.value.is_bare and not test.after("have", "be", "at") and not scope.head_last
    compare = tested(scope, column.value, test.value) if column.adjoins and not is_limit else None
    return [stated(test, compare)] if compare else None


@rule("condition and|or test column|table?")
def further_test(scope: Scope, first: Symbol, link: Symbol, test: Symbol, following: Maybe) -> Result:
    """above 5 and below 9"""
    if not isinstance(first.value, Compare) or test.after("relation") or (following and not following.lead):
        return None
    compare = tested(scope, first.value.left, test.value)
    return present(first, link, stated(test, compare), following) if compare else None


@rule("test")
def date_alone(scope: Scope, test: Symbol) -> Result:
    """in 2020"""
    return [stated(test, dated(test.value.field, test.value))] if test.value.field else None


@rule("value table and|or value table")
def table_said_twice(scope: Scope, first: Symbol, table: Symbol, link: Symbol, second: Symbol, again: Symbol) -> Result:
    """red items and blue items"""
    return [first, link, second, again] if first.field == second.field and table.value == again.value else None


@rule("between? value|answer or|and? value|answer")
def several_values(scope: Scope, between: Maybe, first: Symbol, link: Maybe, second: Symbol) -> Result:
    """red or blue; 红色和蓝色. What "and" means is settled later."""
    if first.field != second.field or not (link or (scope.head_last and not second.lead)):
        return None
    op = "in" if link and link.kind == "or" else "both"
    return [first.becomes(first.kind, Compare(first.value.left, op, first.value.values + second.value.values))]


@rule("column not? match text")
def matches(scope: Scope, column: Symbol, denial: Maybe, word: Symbol, text: Symbol) -> Result:
    """name contains 'a'"""
    compare = Compare(column.value, word.value, (text.value,))
    return [stated(column, compare, denial)] if column.value.role == "text" else None


@rule("match? text column")
def text_in(scope: Scope, word: Maybe, text: Symbol, column: Symbol) -> Result:
    """'a' in its name"""
    named = (word or text).becomes("column", column.value)
    return matches(scope, named, None, word or Symbol("match", "contains"), text) if column.after("at") else None


@rule("column not? compare? value|answer|text")
def column_value(scope: Scope, column: Symbol, denial: Maybe, sign: Maybe, value: Symbol) -> Result:
    """colour is red. A key stands for the row that it refers to, and so tells which `route` to join by."""
    if (sign and sign.value not in ("=", "!=")) or value.after("that", "have", "ask"):
        return None
    denied = bool(denial) != bool(sign and sign.value == "!=")
    first = column.led_by(*column.lead, *value.lead & {"both"})
    if value.kind == "text":
        if column.value not in Values.of(scope.domain, column.value.table).incomplete:
            raise Unreadable("value", value.text)
        return [stated(first, Compare(column.value, "in", (value.value,)), denied)]
    if value.field == column.value:
        return [stated(first, value.value, denied)]
    if scope.domain.referred(column.value) == value.value.left.table:
        return [stated(first, value.value, denied), Symbol("route", column.value)]
    return None


@rule("value column")
def value_column(scope: Scope, value: Symbol, column: Symbol) -> Result:
    """red colour"""
    return (
        column_value(scope, value.becomes("column", column.value), None, None, value.led_by())
        if column.adjoins
        else None
    )


@rule("value")
def value_alone(scope: Scope, value: Symbol) -> Result:
    return [stated(value, value.value)]


@rule("column|condition rate")
def rate(scope: Scope, named: Symbol, word: Symbol) -> Result:
    """refund rate"""
    when = scope.domain.truth(named.value) if named.kind == "column" else named.value
    return [named.becomes("measure", Measure("share", None, when))] if when and not word.lead else None


@rule("rate column|condition")
def rate_of(scope: Scope, word: Symbol, named: Symbol) -> Result:
    return rate(scope, word.becomes(named.kind, named.value), word.led_by()) if named.adjoins else None


@rule("column not? blank")
def is_blank(scope: Scope, column: Symbol, denial: Maybe, word: Symbol) -> Result:
    return [stated(column, Compare(column.value, "blank"), denial)]


@rule("blank column")
def blank_column(scope: Scope, word: Symbol, column: Symbol) -> Result:
    return [stated(word, Compare(column.value, "blank"))]


@rule("column and column")
def listed_flag(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """the name and refunded of each: in a list of columns, a yes-or-no column is wanted, and is no condition"""
    flags = [symbol for symbol in (first, second) if scope.domain.truth(symbol.value)]
    if first.in_clause or first.after("have") or second.lead or len(flags) != 1:
        return None
    return [symbol.becomes("subject", symbol.value) if symbol in flags else symbol for symbol in (first, link, second)]


@rule("not? column end?")
def flag(scope: Scope, denial: Maybe, column: Symbol, end: Maybe) -> Result:
    """refunded orders; without an email; but not "list the refunds\""""
    if end and column.after("ask") and not denial:
        return None
    if (truth := scope.domain.truth(column.value)) and not column.after("which"):
        return present(denial, stated(column, truth), end)
    if (denial or column.after("have")) and scope.domain.may_be_blank(column.value) and not column.after("which"):
        return present(stated(denial or column, Compare(column.value, "blank"), not denial), end)
    return None


@rule("by condition|test|pick|most")
def by_whom(scope: Scope, by: Symbol, agent: Symbol) -> Result:
    """paid by cash"""
    return [agent.led_by(*by.lead, "have")]


@rule("not? condition or condition")
def either(scope: Scope, denial: Maybe, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """red or large. A "not" before them denies both, unless the second has a verb of its own."""
    if denial and second.after("have", "be", "that", "relation"):
        raise Unreadable("scope", denial.text)
    a, b = first.value, second.value
    if isinstance(a, Compare) and isinstance(b, Compare) and a.left == b.left and a.op == b.op == "in":
        return present(denial, stated(first, Compare(a.left, "in", a.values + b.values)))
    return present(denial, stated(first, Junction("or", (a, b))))


@rule("exclude table|rows? condition|table")
def excluded(scope: Scope, word: Symbol, table: Maybe, what: Symbol) -> Result:
    """leave out items that are red"""
    return present(table and table.led_by("of"), word.becomes("not", None), what.led_by())


@rule("not condition table")
def none_such(scope: Scope, denial: Symbol, first: Symbol, table: Symbol) -> Result:
    """has no refunded orders, which is not to have an order that was not refunded"""
    if table.lead or not (denial.after("have") or first.after("have")):
        return None
    return [denial.becomes("denied", negated(first.value)).led_by(*denial.lead, *first.lead), table]


@rule("not condition and? condition?")
def denied(scope: Scope, denial: Symbol, first: Symbol, link: Maybe, second: Maybe) -> Result:
    """not red. In "not red and large", how far the "not" reaches is anyone's guess."""
    if link and second and not second.after("have", "be", "that", "relation"):
        raise Unreadable("scope", denial.text)
    field = first.field
    if not field or first.value != scope.domain.truth(field):
        return present(denial.becomes("denied", negated(first.value)).led_by(*denial.lead, *first.lead), link, second)
    # Where a third value says neither yes nor no, "no" and "not yes" differ.
    no = scope.domain.answers(field, "no")
    has_third = any(value not in (*no, *first.value.values) for value in scope.domain.profile(field).values)
    options: list[Condition] = [Compare(field, "in", no), Not(first.value)]
    return present(stated(denial, scope.choose(options[: 1 + has_third])), link, second)


@rule("condition|denied and condition|denied")
def mixed(scope: Scope, first: Symbol, link: Symbol, second: Symbol) -> Result:
    """A and B or C"""
    if isinstance(first.value, Junction) or isinstance(second.value, Junction):
        raise Unreadable("scope", link.text)
    return None
