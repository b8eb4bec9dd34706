"""Noun phrases: a table's rows, or columns of them."""

from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.columns import date_part, numeric_key
from iquery.models.builtin.compose.conditions import either
from iquery.models.builtin.compose.context import Parsing, any_bare, require, says_its_table
from iquery.models.builtin.compose.relations import being, having, narrowed, rows_narrowed
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.meaning import Fields, Has, Things, Via
from iquery.models.builtin.query import Compare, Condition, Field, Related, fields_in, tables_in, within


def columns(context: Parsing, fields: Fields) -> Things:
    """Columns that nothing owns. If the question names a table, they are likelier its."""
    is_plain = context.domain.only_table or all(field.part or says_its_table(field) for field in fields)
    context.doubt(0 if is_plain else doubt.LESS_LIKELY)
    return Things(fields[0].table, fields)


def those(context: Parsing, condition: Condition, word: str | None = None) -> Things:
    """women; rows where the price is above 5"""
    tables = tables_in(condition)
    require(tables and not _relates(condition))
    require(word != "who" or context.domain.answers_who(tables[0]))
    require(word != "people" or context.domain.holds_people(tables[0]))
    return narrowed(context, Things(tables[0], whole=word == "rows"), condition)


def the_rows(context: Parsing, things: Things | None = None) -> Things:
    """all information about red items; the rows"""
    things = things or Things(context.domain.only_table or "")
    require(things.table and not things.columns)
    return replace(things, whole=True)


def in_table(context: Parsing, things: Things, table: Things | None) -> Things:
    """the items in the item table; the rows in the database"""
    require(not table or context.domain.same_things(things.table, table.table))
    return replace(things, table=table.table, noun=table.noun) if table and not things.noun else things


def in_role(context: Parsing, role: Things, things: Things) -> Things:
    """the home shop, where the key is called just `home`"""
    require(role.via and not things.via and role.table == things.table)
    return role


def different(context: Parsing, things: Things) -> Things:
    require(things.noun or things.columns)
    return replace(things, distinct=True)


def kinds_of(context: Parsing, things: Things) -> Things:
    """每类商品: each item, or each of their categories"""
    fields = [] if things.columns else filter(context.domain.is_category, context.domain.fields(things.table))
    kinds = (replace(things, columns=(field,), noun="") for field in fields if is_called(field.column, "kind"))
    return context.choose([things, *kinds])


def names_of(context: Parsing, things: Things) -> Things:
    """what the shops are called"""
    require(names := context.domain.label(things.table))
    return owned(context, names, things)


def called(context: Parsing, things: Things, name: Condition | float) -> Things:
    """the shop Acme; item 17"""
    if isinstance(name, int | float):
        context.doubt(doubt.LESS_LIKELY)
        name = Compare(numeric_key(context, things.table), "in", (name,))
    for field in fields_in(name):
        require(context.domain.names_a_row(field) and context.domain.same_things(things.table, field.table))
    return narrowed(context, things, name)


def described(context: Parsing, things: Things, condition: Condition) -> Things:
    """red items. Of columns, it describes their rows: "red item prices"."""
    if not all(context.domain.reaches(things.table, table) for table in tables_in(condition)):
        require(not things.ranking)  # 女生人数最多的班级 is not the largest class that has a girl.
        context.doubt(doubt.UNSAID_TABLE)
        condition = having(context, those(context, condition))
    has_nearer_noun = any(isinstance(known, Related) for known in things.conditions)
    context.doubt(doubt.LESS_LIKELY * has_nearer_noun)
    return (narrowed if _relates(condition) else rows_narrowed)(context, things, condition)


def paired(context: Parsing, first: Things, link: str, second: Things) -> Things:
    """red items and blue items"""
    require(first.table == second.table and len(first.conditions) == len(second.conditions) == 1 and first.noun)
    require(second.noun and not (first.ranking or second.ranking))
    return replace(first, conditions=(either(context, first.conditions[0], link, second.conditions[0]),))


def among(context: Parsing, things: Things, scope: Things, via: Via = None) -> Things:
    """items, among red items; items, in large shops"""
    if scope.columns or not context.domain.same_things(things.table, scope.table):
        require(not context.are_unowned(things))
        return rows_narrowed(context, things, having(context, scope, via))
    # "The clerks of Ann" are some other clerks.
    require(not (things.noun and context.are_named(scope)) and not (scope.ranking or scope.via or via))
    if not things.noun:
        things = replace(things, table=scope.table, noun="" if things.columns else scope.noun)
    return rows_narrowed(context, things, being(context, scope)) if scope.conditions else things


def belonging(context: Parsing, things: Things, owner: Things, via: Via = None, which: object = None) -> Things:
    """the shop's name; the large shop's items"""
    if things.columns and not (things.conditions or things.noun or things.ranking or via):
        return (asked_of if which else owned)(context, things.columns, owner)
    if things.columns and not things.noun:
        return narrowed(context, things, having(context, owner, via))
    # In "which shop's items", it is a shop that is asked for.
    require(owner.conditions or owner.ranking or context.domain.same_things(things.table, owner.table))
    return among(context, things, owner, via)


def owned(context: Parsing, fields: Fields, owner: Things) -> Things:
    """the names and prices of red items"""
    domain = context.domain
    others = [field for field in fields if not domain.same_things(owner.table, field.table)]
    require(not owner.columns and not any_bare(others))  # A bare "name" is its own.
    context.doubt(doubt.UNSAID_TABLE * len(tables_in([field for field in others if not says_its_table(field)])))
    is_reached = all(domain.reaches(owner.table, field.table) for field in others)
    is_of_another = len(others) == len(fields) and len(tables_in(fields)) == 1
    if is_of_another and not (is_reached and (owner.ranking or domain.stand_for_values(fields))):
        # The shop names of red items: each shop once.
        return replace(narrowed(context, Things(fields[0].table), having(context, owner)), columns=fields)
    require(is_reached or not owner.ranking)
    context.doubt(doubt.UNSAID_TABLE * (not is_reached))  # Its rows would repeat.
    return replace(owner, columns=fields, whole=False, noun=owner.noun or owner.table)


def made_by(context: Parsing, fields: Fields, owner: Things) -> Things:
    """the titles by Ann; but "the prices by refunded" is a grouping"""
    require(owner.noun or context.are_named(owner))
    return owned(context, fields, owner)


def asked_of(context: Parsing, fields: Fields | Field, owner: Things) -> Things:
    """which colours are the items in"""
    things = owned(context, fields if isinstance(fields, tuple) else (fields,), owner)
    domain = context.domain
    is_shared = domain.stand_for_values(things.columns) and not any(map(domain.is_quantity, things.columns))
    return replace(things, distinct=is_shared and not things.ranking and not context.are_named(things))


def when(context: Parsing, owner: Things, field: Field, part: str | None = None) -> Things:
    """when was it founded; in what year"""
    require(context.domain.is_time(field) and context.domain.same_things(owner.table, field.table))
    field = date_part(context, part, field) if part else field
    return owned(context, (field,), owner)


def _relates(condition: Condition) -> bool:
    return any(isinstance(part, Has) for part in within([condition]))
