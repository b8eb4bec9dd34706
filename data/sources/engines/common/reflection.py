"""Builds tables from the flat lists that an engine's own catalog gives."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any

from iquery.data.schema import Column, ColumnKind, Definitions, Join, Table
from iquery.data.sources.engines.protocol import Row

_KINDS: tuple[tuple[str, ColumnKind], ...] = (
    (r".*\]$|(array|struct|map|row|union|list)\b", "other"),
    (r"bool(ean)?\b", "boolean"),
    (r"(unsigned )?(big )?u?(tiny|small|medium|big|huge)?(int(eger)?|serial)\d*\b|year\b", "integer"),
    (r"((big)?(decimal|numeric)|dec|number|real|(binary_)?(double|float)|(small)?money)\d*\b", "number"),
    (r"timestamp|(small)?datetime", "datetime"),
    (r"date\d*\b", "date"),
    (r"time(tz|_ns)?\b", "time"),
    (r"(enum\d*|set|name)\b|[\w ]*(char|text|clob|string)", "text"),
)
_WRAPPERS = re.compile(r"^((Nullable|LowCardinality)\(|SimpleAggregateFunction\(\w+, *)+", re.I)  # ClickHouse's.


@lru_cache(maxsize=1024)
def kind_of(type_name: str) -> ColumnKind:
    inner = _WRAPPERS.sub("", type_name)
    return next((kind for pattern, kind in _KINDS if re.match(pattern, inner, re.I)), "other")


def assemble(
    default_schema: str | None, tables: Iterable[Row], columns: Iterable[Row], keys: Iterable[Row] = ()
) -> list[Table]:
    """
    | list | each row |
    | --- | --- |
    | `tables` | schema, table, kind, estimated rows, comment |
    | `columns`, in order | schema, table, column, type, nullable, comment |
    | `keys`, in order | schema, table, id, P, U or F (primary, unique, foreign), column, its target's three names |
    """

    def named(schema: str | None, name: str, **more: Any) -> Table:
        return Table(name, [], None if schema == default_schema else schema, **more)

    found = {
        (schema, name): named(schema, name, kind=kind, estimated_rows=rows, description=comment or "")
        for schema, name, kind, rows, comment in tables
    }
    for schema, name, column, type_name, nullable, comment in columns:
        if table := found.get((schema, name)):
            table.columns.append(Column(column, type_name, kind_of(type_name), bool(nullable), comment or ""))
    for (schema, name, _, role), group in groupby(keys, key=lambda row: row[:4]):
        own, target_schemas, targets, target_columns = zip(*(row[4:] for row in group), strict=True)
        table = found.get((schema, name))
        if table is None or None in own:  # An index on an expression has no column.
            continue
        if role == "P":
            table.primary_key = own
        elif role == "F":
            target = named(target_schemas[0], targets[0]).full_name
            table.foreign_keys.append(Join(table.full_name, own, target, target_columns))
        elif own not in table.unique_keys:
            table.unique_keys.append(own)
    readable = (table for table in found.values() if table.columns)
    return sorted(readable, key=lambda table: (table.schema or "", table.name))


def assemble_definitions(
    default_schema: str | None,
    views: Iterable[Row],
    generated: Iterable[Row] = (),
    parents: Iterable[Row] = (),
    routines: Iterable[Row] = (),
) -> Definitions:
    """
    | list | each row |
    | --- | --- |
    | `views` | schema, view, SQL |
    | `generated` | schema, table, column, expression |
    | `parents` | schema, table, its parent's two names |
    | `routines` | name |
    """

    def full_name(schema: str | None, name: str) -> str:
        return Table(name, [], None if schema == default_schema else schema).full_name

    found = Definitions(default_schema, routines={name for (name,) in routines})
    found.views = {full_name(schema, name): sql or "" for schema, name, sql in views}
    found.parents = [(full_name(*row[:2]), full_name(*row[2:])) for row in parents]
    for schema, table, column, expression in generated:
        found.generated.setdefault(full_name(schema, table), {})[column] = expression
    return found
