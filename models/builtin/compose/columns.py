"""Phrases that name one column, and lists of them."""

from dataclasses import replace

from iquery.data.catalog.naming import name_words
from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import is_participle, spelling
from iquery.models.builtin.meaning import Fields, Things
from iquery.models.builtin.query import Compare, Field


def of_table(context: Parsing, table: Things, field: Field) -> Field:
    """item price; the price of the item"""
    require(context.domain.same_things(table.table, field.table) and not table.via)
    return replace(field, said=f"{table.noun} {field.said}")


def numeric_key(context: Parsing, table: str) -> Field:
    key = context.domain.key(table)
    require([field.role for field in key] == ["number"])
    return key[0]


def key_of(context: Parsing, table: Things) -> Field:
    """the item number"""
    require(not context.domain.code(table.table))
    return of_table(context, table, numeric_key(context, table.table))


def kind_of(context: Parsing, field: Field) -> Field:
    """kinds of colour"""
    require(field.role == "text" or context.domain.truth(field))
    require(not context.domain.referred(field) or is_called(field.column, "kind"))  # "Shop names" are no `shop_code`.
    return field


def tally(context: Parsing, count: str, field: Field) -> Field:
    """the number of seats, where a column holds that number"""
    require(count != "how" and context.domain.is_quantity(field))
    context.doubt(0 if context.domain.is_tally(field) else doubt.PART)
    return replace(field, said=f"number {field.said}")


def amount_of(context: Parsing, field: Field) -> Field:
    """the amount of rent"""
    require(context.domain.is_quantity(field))
    return replace(field, said=f"amount {field.said}")


def date_part(context: Parsing, part: str, field: Field) -> Field:
    """the month of the start date"""
    if part == "year" and context.domain.is_year(field) and is_participle(field.said):
        return field
    require(field.role == "date" and not field.part)
    return replace(field, part=part)


def asked_about(context: Parsing, value: Compare) -> Field:
    """是否付款, whether paid: the column, and not the rows that say yes"""
    field = expected(Field, value.left)
    require(context.domain.truth(field))
    return field


def listed(context: Parsing, first: Field | Fields | Things, rest: Fields | Things | None = None) -> Fields:
    head, tail = _as_fields(context, first), _as_fields(context, rest or ())
    if tail and not context.domain.same_things(head[-1].table, tail[0].table):
        # Where both tables have both columns, the list does not pass from one to the other unless it says so.
        require(not (_could_be_of(context, tail[0].table, head[-1]) and _could_be_of(context, head[-1].table, tail[0])))
        context.doubt(doubt.UNSAID_TABLE)
    if tail:
        last, following = _completed(context, head[-1], tail[0]), _completed(context, tail[0], head[-1])
        head, tail = (*head[:-1], last), (following, *tail[1:])
    require(not set(head) & set(tail))
    return head + tail


def _as_fields(context: Parsing, part: Field | Fields | Things) -> Fields:
    if isinstance(part, Things):  # In a list, a table stands for its rows' names: "the title and author".
        keys = context.domain.hops(part.via.table) if isinstance(part.via, Field) else []
        require(sum(hop.target == part.table for hop in keys) < 2)
        return tuple(replace(field, said=part.noun) for field in context.domain.row_names(part.table))
    if isinstance(part, Field):  # "Who was hired" does not ask for `hire_date`.
        said, own = name_words(part.said), name_words(part.column)
        require(not (said and is_participle(said[-1])) or said == own or (len(said) > 1 and said[-1] in own))
        return (part,)
    return part


def _could_be_of(context: Parsing, table: str, field: Field) -> bool:
    return spelling(field.said) == spelling(field.column) and bool(context.domain.tables[table].column(field.column))


def _completed(context: Parsing, field: Field, neighbour: Field) -> Field:
    """In "billing city and country" there may be a billing country, and a plain one."""
    shared = set(name_words(neighbour.column)[:-1]) & set(name_words(neighbour.said))
    fuller = (f for f in context.domain.fields(neighbour.table) if name_words(f.column)[1:] == name_words(field.column))
    found = [f for f in fuller if name_words(f.column)[0] in shared and f != neighbour and " " not in field.said]
    return context.choose([field, *found])
