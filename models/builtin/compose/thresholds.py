"""Conditions on a figure of related rows: how many there are, or what they add up to."""

from iquery.models.builtin.compose.amounts import compared, tested
from iquery.models.builtin.compose.conditions import pairs_in
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.compose.figures import aggregated, counted, over
from iquery.models.builtin.meaning import Ask, Has, Test, Things, Via
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Measure,
)


def reaching(context: Parsing, figure: Ask | Things, test: Test, via: Via = None) -> Condition:
    """with an average price above 5; with more than 2 red items"""
    require(isinstance(figure, Ask) or not figure.ranking)  # "The 3 cheapest items" are no count.
    figure = figure if isinstance(figure, Ask) else counted(context, figure)
    things = expected(Things, figure.over).by_way_of(via)
    require(len(figure.measures) == 1 and not figure.groups and figure.measures != (Measure("share"),))
    having = expected(Compare, tested(context, figure.measures[0], test))
    require(not pairs_in([having]))
    return Has(things.table, (), things.conditions, having, things.via, things.distinct)


def numbering(context: Parsing, things: Things, op: str, amount: Test, denial: object) -> Condition:
    """商品多于3个"""
    return reaching(context, things, compared(context, op, amount, denial))


def reaching_over(context: Parsing, things: Things, figure: Ask, test: Test) -> Condition:
    """whose items have an average price above 5"""
    require(things.noun and not things.columns and figure.over == Things(things.table))
    return reaching(context, over(context, figure, things), test)


def repeatedly(context: Parsing, deed: Via, test: Test) -> Condition:
    """rented more than twice"""
    return reaching(context, Things.done(expected(str, deed)), test)


def in_all_reaching(context: Parsing, field: Field, test: Test, function: str) -> Condition:
    """with more than 9 seats in total"""
    return reaching(context, aggregated(context, (function,), (field,)), test)
