"""JSON Lines, and JSON files that hold one list of records."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import Staging, stage_rows
from iquery.data.files.inputs import DataFile, UnreadableFile
from iquery.data.files.layout.tables import GridTable, name_columns
from iquery.data.files.names import literal
from iquery.data.files.types.shapes import TextColumn, TypedColumn
from iquery.errors import SetupError

_MAX_DOCUMENT_BYTES = 200 * 2**20
_MAX_NESTED_FIELDS = 200
_decode = json.JSONDecoder(parse_float=Decimal, strict=False).decode


def read_json(staging: Staging, file: DataFile) -> GridTable:
    """Each key is a column. DuckDB's own reader would guess the order of dates, and round long numbers."""
    text = TextFile(staging, file)
    keys: dict[str, int] = {}
    stored_numbers: set[int] = set()
    nested: set[int] = set()
    notes = list(text.notes)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, record in _records(file, text.lines(), text.size, notes):
            if not isinstance(record, dict):
                raise UnreadableFile(
                    f'{file.label}, line {line}: this is not a record. Write each as {{"name": value}}.'
                )
            for key in record:
                keys.setdefault(key, len(keys))
            cells = [""] * len(keys)
            for key, value in record.items():
                index = keys[key]
                if isinstance(value, dict | list):
                    nested.add(index)
                    value = json.dumps(value, ensure_ascii=False, default=float)
                elif isinstance(value, Decimal):
                    stored_numbers.add(index)
                elif isinstance(value, bool):
                    value = str(value).lower()
                cells[index] = "" if value is None else str(value)
            yield line, cells

    grid = stage_rows(staging, file.label, rows())
    if not keys:
        raise UnreadableFile(f"{file.label} holds no records. Export it again.")
    grid.point_columns, grid.nested_columns, grid.notes, grid.separator = stored_numbers, nested, notes, ","
    table = GridTable(grid)
    name_columns(table, {index: key.replace("\0", "").strip() for key, index in keys.items()})
    return table


def _records(file: DataFile, lines: Iterator[str], size: int, notes: list[str]) -> Iterator[tuple[int, Any]]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = next(numbered, None)
    if first is None:
        return
    if first[1].strip() == "{" or first[1].lstrip().startswith("[") or (file.suffix == ".json" and _wraps(first[1])):
        if size > _MAX_DOCUMENT_BYTES:
            raise UnreadableFile(f"{file.label} is one JSON document of more than 200 MB. Save it as JSON Lines.")
        yield from enumerate(_document(file, first[1] + "".join(lines), notes), 1)
        return
    for number, line in chain([first], numbered):
        try:
            yield number, _decode(line.strip().removesuffix(","))
        except (ValueError, RecursionError) as error:
            raise _invalid(file, number, error) from None


def _wraps(line: str) -> bool:
    return bool(re.search(r":\s*\[\s*(\{|$)", line))


def _document(file: DataFile, text: str, notes: list[str]) -> list[Any]:
    """The records of a list, of `{"data": [...]}`, or of objects printed over several lines each."""
    decoder = json.JSONDecoder(parse_float=Decimal, strict=False)
    values, position, text = [], 0, text.strip()
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            while position < len(text) and text[position].isspace():
                position += 1
    except (ValueError, RecursionError) as error:
        raise _invalid(file, getattr(error, "lineno", 1), error) from None
    if len(values) > 1:
        return values
    [document] = values
    if isinstance(document, list):
        return document
    lists = [key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) != 1:
        return values
    notes.append(f"read the records under {json.dumps(lists[0], ensure_ascii=False)}")
    return list(document[lists[0]])


def _invalid(file: DataFile, line: int, error: Exception) -> SetupError:
    problem = getattr(error, "msg", "too long or too deep").removesuffix(" at")
    return UnreadableFile(f"{file.label}, line {line}: this is not valid JSON ({problem}). Fix or remove it.")


def nested_reading(column: TextColumn) -> TypedColumn:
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
