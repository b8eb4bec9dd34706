"""A column of JSON objects or lists."""

import re

from iquery.data.files.names import literal
from iquery.data.files.types.shapes import TextColumn, TypedColumn

_MAX_NESTED_FIELDS = 200


def read_nested(column: TextColumn) -> TypedColumn:
    """Structs and lists where the values agree on a structure, and JSON text where they don't."""
    cell = column.cell
    if column.first(f"NOT json_valid({cell}) OR {cell}[1] NOT IN ('[', '{{')"):
        return TypedColumn(cell, ("kept as JSON text, because only some values are nested",))
    [(structure,)] = column.select(f"json_group_structure(CAST({cell} AS JSON))")
    names = re.findall(r'"((?:[^"\\]|\\.)*)":', structure)
    awkward = len(set(names)) != len({name.lower() for name in names}) or "" in names or "{}" in structure
    if awkward or len(names) > _MAX_NESTED_FIELDS or column.first(f"regexp_matches({cell}, '[ \\[]-?\\d{{19}}')"):
        return TypedColumn(f"CAST({cell} AS JSON)")
    structure = re.sub(
        r'"(NULL|UBIGINT|HUGEINT)"(?!:)', lambda m: '"VARCHAR"' if m[1] == "NULL" else '"BIGINT"', structure
    )
    return TypedColumn(f"from_json({cell}, {literal(structure)})")
