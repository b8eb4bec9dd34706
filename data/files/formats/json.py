"""JSON Lines, and JSON documents that hold a table: as records, as rows, or in any of pandas' layouts."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, zip_longest
from typing import Any

from iquery.data.files.formats.text import TextFile
from iquery.data.files.grid import Grid
from iquery.data.files.inputs import UnreadableFile

_MAX_DOCUMENT_BYTES = 200 * 2**20
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


def read_json(text: TextFile) -> tuple[Grid, list[str]]:
    """The grid, and the records' keys; none where the file has lists for rows, of which one may be a header.

    DuckDB's own reader would guess the order of dates, and round long numbers.
    """
    grid = text.new_grid(",")
    keys: dict[str, int] = {}

    def rows() -> Iterator[tuple[int, list[str]]]:
        kind = None
        for line, record in _records(text, grid.notes):
            kind = kind or type(record)
            if not isinstance(record, dict | list) or not isinstance(record, kind):
                raise UnreadableFile(f'{grid.label}, line {line}: this is not a record. Write each as {{"name": 1}}.')
            if isinstance(record, dict):
                for key in record:
                    keys.setdefault(key, len(keys))
                record = [record.get(key) for key in keys]
            yield line, [_text(grid, index, value) for index, value in enumerate(record)]
        if not keys and kind is not list:
            raise UnreadableFile(f"{grid.label} holds no records. Export it again.")

    grid.fill(rows())
    return grid, [key.replace("\0", "").strip() for key in keys]


def _text(grid: Grid, index: int, value: Any) -> str:
    if isinstance(value, dict | list):
        grid.nested_columns.add(index)
        return json.dumps(value, ensure_ascii=False, default=_exactly)
    if isinstance(value, Decimal):
        grid.point_columns.add(index)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _exactly(number: Decimal) -> float | str:
    return float(number) if Decimal(repr(float(number))) == number else str(number)


def _records(text: TextFile, notes: list[str]) -> Iterator[tuple[int, Any]]:
    lines = text.lines()
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = next(numbered, None)
    if first is None:
        return
    start = first[1].strip()
    is_only_line = text.file.suffix == ".json" and not text.start[len(first[1]) :].lstrip().startswith('{"')
    if start.startswith("[") or not start.rstrip(",").endswith("}") or is_only_line or re.search(r":\s*\[\s*$", start):
        if text.size > _MAX_DOCUMENT_BYTES:
            raise UnreadableFile(f"{text.file.label} is one JSON document of more than 200 MB. Save it as JSON Lines.")
        values = _values(text, "\n" * (first[0] - 1) + first[1] + "".join(lines))
        yield from enumerate(_table_in(values[0], notes) if len(values) == 1 else values, 1)
        return
    for number, line in chain([first], numbered):
        try:
            yield number, _DECODER.decode(line.strip().removesuffix(","))
        except (ValueError, RecursionError) as error:
            raise _invalid(text, number, error) from None


def _values(file: TextFile, text: str) -> list[Any]:
    """One document, or several one after another."""
    values, position, start = [], 0, re.compile(r"[^\s,]")
    try:
        while found := start.search(text, position):
            value, position = _DECODER.raw_decode(text, found.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise _invalid(file, getattr(error, "lineno", 1), error) from None
    return values


def _table_in(document: Any, notes: list[str]) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    members = list(document.values())
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict | list)]
    names = lists.get("columns", [])
    if "data" in lists and names and all(isinstance(row, list) and len(row) == len(names) for row in lists["data"]):
        if all(isinstance(name, str | int) for name in names) and len(set(map(str, names))) == len(names):
            records = [dict(zip(map(str, names), row, strict=True)) for row in lists["data"]]
            return _indexed(lists.get("index", []), records)
        return [names, *lists["data"]]
    if len(lists) == len(members) > len(tables) and len(set(map(len, members))) == 1 and len(members[0]) > 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if len(tables) == 1:
        notes.append(f"read the records under {json.dumps(tables[0], ensure_ascii=False)}")
        return lists[tables[0]]
    if members and all(
        isinstance(member, dict) and member and member.keys() == members[0].keys() for member in members
    ):
        if not _is_by_column(document):
            return _indexed(list(document), members)
        index = list(members[0])
        return _indexed(index, [{name: column[key] for name, column in document.items()} for key in index])
    return [document]


def _is_by_column(document: dict[str, dict[str, Any]]) -> bool:
    """Rows are known by their numbers, or else by holding values of several types."""
    if all(key.isdecimal() for key in next(iter(document.values()))):
        return True
    kinds = ({isinstance(value, str) for value in member.values() if value is not None} for member in document.values())
    return not all(map(str.isdecimal, document)) and all(len(found) < 2 for found in kinds)


def _indexed(index: list[Any], records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An index becomes a column, unless it only counts the rows."""
    if list(map(str, index)) == list(map(str, range(len(index)))):
        return records
    name = "index_2" if records and "index" in records[0] else "index"
    return [{name: key, **(record or {})} for key, record in zip_longest(index, records)]


def _invalid(text: TextFile, line: int, error: Exception) -> UnreadableFile:
    problem = getattr(error, "msg", "too long or too deep").removesuffix(" at")
    return UnreadableFile(f"{text.file.label}, line {line}: this is not valid JSON ({problem}). Fix or remove it.")
