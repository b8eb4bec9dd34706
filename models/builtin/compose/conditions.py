"""Conditions on one row, and how and, or and not combine them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeGuard

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import is_participle, opens_with
from iquery.models.builtin.link.values import Values
from iquery.models.builtin.query import (
    C,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Unreadable,
    negated,
    substituted,
    within,
)

# "Red and blue" may mean things that have both, or each colour in turn. No one row has both, so such a pair stays
# open until it is known what it is said of.
PAIRS = ("both", "each")


def valued(context: Parsing, field: Field, value: Condition, denial: object = None) -> Condition:
    """colour is red"""
    require(expected(Compare, value).left == field)
    if denial == "other" and _is_a_choice(value):  # What has a colour other than red has one.
        value = replace(value, values=tuple(dict.fromkeys(value.values + context.domain.nothings(field))))
    return Not(any_of(value)) if denial else value


def before_column(context: Parsing, value: Compare, field: Field) -> Condition:
    """red colour; but "no refund" is a negation"""
    require(not set(expected(Compare, value).values) & set(context.domain.answers(field, "no")))
    return valued(context, field, value)


def before_kind(context: Parsing, value: Compare) -> Condition:
    """the saw type"""
    field = expected(Field, value.left)
    require(is_called(f"{field.table} {field.column}", "kind"))
    return value


def quoted(context: Parsing, field: Field, text: str, denial: object) -> Condition:
    """A quotation that is no known value may still be among those that the catalog does not keep."""
    require(field in Values.of(context.domain, field.table).incomplete, "value", text)
    return valued(context, field, Compare(field, "in", (text,)), denial)


def matching(context: Parsing, field: Field, op: str | None, text: str, denial: object = None) -> Condition:
    """name contains 'a'"""
    require(field.role == "text")
    return valued(context, field, Compare(field, op or "contains", (text,)), denial)


def blank(context: Parsing, field: Field, denial: object = None) -> Condition:
    return valued(context, field, Compare(field, "blank"), denial)


def filled(context: Parsing, field: Field, denial: object = None) -> Condition:
    """with an email; without one"""
    domain = context.domain
    require(not domain.truth(field) and not is_participle(field.said) and (denial or domain.may_be_blank(field)))
    require(field not in domain.key(field.table) and denial != "other")
    require(not domain.is_quantity(field) or domain.profile(field).minimum != 0)  # "No delay" may be a delay of 0.
    context.doubt(0 if denial else doubt.LESS_LIKELY)
    lacking: Condition = Compare(field, "blank")
    if nothings := domain.nothings(field):
        lacking = Junction("or", (lacking, Compare(field, "in", nothings)))
    return lacking if denial else Not(lacking)


def flagged(context: Parsing, field: Field) -> Condition:
    """A yes-or-no column states a condition by being named."""
    truth = expected(Compare, context.domain.truth(field))
    require(not opens_with(field.said, "whether"))  # "Whether paid" is the column, and not the rows that say yes.
    context.doubt(doubt.LESS_LIKELY * (len(truth.values) > 1))  # It has more to say than yes.
    return truth


def denied(context: Parsing, condition: Condition) -> Condition:
    # How far the "not" reaches in "not red and large" is anyone's guess.
    require(not (isinstance(condition, Junction) and condition.op == "and"), "scope", "not")
    field = condition.left if isinstance(condition, Compare) else None
    if not isinstance(field, Field) or not (truth := context.domain.truth(field)) or condition != truth:
        return negated(any_of(condition))
    # Where a third value says neither yes nor no, "no" and "not yes" differ.
    no = context.domain.answers(field, "no")
    has_third = any(value not in (*no, *truth.values) for value in context.domain.profile(field).values)
    options: list[Condition] = [Compare(field, "in", no), Not(truth)]
    return context.choose(options[: 1 + has_third])


def joined(context: Parsing, first: Condition, link: str | None, second: Condition, both: object = None) -> Condition:
    """`link` is "and", "yet", "or" or "comma". Without one, both conditions hold: "large red"."""
    if _is_a_choice(first) and _is_a_choice(second) and first.left == second.left:
        return either(context, first, link, second, both)
    op = "or" if link == "or" else expected(Junction, second).op if link == "comma" else "and"
    context.doubt(doubt.LESS_LIKELY * any(isinstance(c, Junction) and c.op != op for c in (first, second)))
    parts = (c.conditions if isinstance(c, Junction) and c.op == op else (c,) for c in (first, second))
    return Junction(op, in_one_order(part for several in parts for part in several))


def alike(context: Parsing, first: Condition, link: str | None, second: Condition, both: object = None) -> Condition:
    """Before a noun, "and" joins only values of one column: "red and large items" need not be both."""
    return (either if link == "and" and not both else joined)(context, first, link, second, both)


def either(context: Parsing, first: Condition, link: str | None, second: Condition, both: object = None) -> Condition:
    """Values of one column stay one comparison: "red, green or blue"."""
    if not (_is_a_choice(first) and _is_a_choice(second) and first.left == second.left):
        raise Unreadable
    if link == "or":
        require(first.op != "both")
        op = "in"
    elif link in ("and", "yet"):
        op = "both" if both or link == "yet" else context.choose(PAIRS)
    else:
        op = second.op if len(second.values) > 1 else "each"
    return replace(first, op=op, values=tuple(dict.fromkeys(first.values + second.values)))


def full_name(context: Parsing, first: Condition, last: Condition) -> Condition:
    fields = expected(Compare, first).left, expected(Compare, last).left
    require(fields == context.domain.label(expected(Field, fields[0]).table))
    return joined(context, first, None, last)


def pairs_in(conditions: Iterable[Condition]) -> list[Compare]:
    return [part for part in within(conditions) if isinstance(part, Compare) and part.op in PAIRS]


def any_of(condition: C) -> C:
    """Settles its pairs as "either one"."""
    for pair in pairs_in([condition]):
        require(pair.op == "each")
        condition = substituted(condition, pair, replace(pair, op="in"))
    return condition


def in_one_order(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """So that two ways of saying the same are equal."""
    return tuple(sorted(set(conditions), key=repr))


def _is_a_choice(condition: Condition) -> TypeGuard[Compare]:
    return isinstance(condition, Compare) and condition.op in ("in", *PAIRS)
