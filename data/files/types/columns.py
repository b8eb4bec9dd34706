"""Each column's type, decided from all of its values. No value is ever dropped to make a type fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from iquery.data.files.layout.table import NO_CHOICES, GridTable
from iquery.data.files.names import listed, literal, shown
from iquery.data.files.types.cells import ERROR_MARKERS, MARKERS, WORD_MARKERS, Kind, kind_of, usual_kind
from iquery.data.files.types.date_columns import DateClues, DateReader, numbers_as_dates
from iquery.data.files.types.durations import read_durations
from iquery.data.files.types.nested import read_nested
from iquery.data.files.types.number_columns import NumberReader
from iquery.data.files.types.numbers import parse_number
from iquery.data.files.types.shapes import Shape, TextColumn, TypedColumn, each_cell_sql, find_shapes
from iquery.text import language_of

_ZERO_DATE = re.compile(r"0000-00-00( 00:00:00)?")
_PLACE_OR_CODE = re.compile(r"countr|region|continent|market|geo|territor|area|iso|code|symbol|name|国|区|码", re.I)
_MOSTLY = 0.6
_SAMPLE_ROWS = 500
_KINDS: dict[str, Kind] = {"number": "number", "date": "date", "duration": "date"}


@dataclass
class _Examined:
    """What a column holds, before the rest of the file has had its say."""

    column: TextColumn
    values: NumberReader | DateReader | TypedColumn | None
    """None for ordinary text."""
    markers: Sequence[str] = ()


def read_columns(tables: Sequence[GridTable]) -> list[list[TypedColumn]]:
    """A reading for each column of each table. The tables are those of one file, and share its conventions."""
    examined = [_examine_table(table) for table in tables]
    every = [each for found in examined for each in found]
    marks = {each.values.evidence for each in every if isinstance(each.values, NumberReader)}
    marks = (marks - {None}) or {mark for table in tables for mark in table.proved_marks}
    orders = {each.values.evidence for each in every if isinstance(each.values, DateReader)}
    clues = DateClues({order for order in orders if order}, decimal_comma=marks == {","})
    markers = {marker for each in every for marker in each.markers if marker.lower() in WORD_MARKERS}

    def read_table(table: GridTable, found: list[_Examined]) -> list[TypedColumn]:
        texts = _read_texts([each.column for each in found if each.values is None], markers)
        usual_mark = _usual_mark(table, marks, found)
        return [texts[each.column.index] if each.values is None else read(each, usual_mark) for each in found]

    def read(each: _Examined, usual_mark: str | None) -> TypedColumn:
        values = each.values
        assert values is not None
        if isinstance(values, NumberReader):
            values = values.read(usual_mark)
        elif isinstance(values, DateReader):
            values = values.read(clues)
        if each.markers and values.sql != each.column.raw:
            return replace(values, remarks=(*values.remarks, _as_missing(each.markers)))
        return values

    return [read_table(table, found) for table, found in zip(tables, examined, strict=True)]


def _usual_mark(table: GridTable, marks: set[str | None], columns: Sequence[_Examined]) -> str | None:
    """The decimal mark for a column such as 1.234, which could have either."""
    if marks:
        return next(iter(marks)) if len(marks) == 1 else None
    # Where the comma marks decimals, spreadsheets separate with semicolons; and Chinese always has a point.
    if table.grid.separator != "," and not any(language_of(name) == "zh" for name in table.columns.values()):
        return None
    numbers = (each.values for each in columns if isinstance(each.values, NumberReader))
    return None if any(reader.points_look_like_thousands for reader in numbers) else "."


def _examine_table(table: GridTable) -> list[_Examined]:
    grid = table.grid
    sample = grid.rows(table.rows_sql, _SAMPLE_ROWS)
    columns = [TextColumn(table, index, f"c{index}") for index in table.columns]
    examined: dict[int, _Examined] = {}
    for column in columns:
        kinds = Counter(kind_of(row.cells[column.index]) for row in sample)
        if column.choices.type == "text":
            sql = _without(column.raw, column.choices.missing)
            examined[column.index] = _Examined(column, TypedColumn(sql, holds_for="true"))
        elif column.index in grid.nested_columns:
            examined[column.index] = _Examined(column, read_nested(column))
        elif kinds["text"] > (len(sample) - kinds["missing"]) / 2 + 5 and column.choices is NO_CHOICES:
            examined[column.index] = _Examined(column, None)  # Some text proves it; no number could.
    grid.staging.advance(0.5)
    find_shapes([column for column in columns if column.index not in examined])
    return [examined.get(column.index) or _examine(column) for column in columns]


def _examine(column: TextColumn) -> _Examined:
    chosen = column.choices
    markers = [shape.example for shape in column.shapes if _is_marker(shape)]
    column.cell = _without(column.cell, markers + chosen.missing)
    column.shapes = [shape for shape in column.shapes if not _is_marker(shape)]
    if chosen.missing:
        find_shapes([column])
    counts: Counter[Kind] = Counter()
    for shape in column.shapes:
        counts[kind_of(shape.text)] += shape.count
    if not counts:
        is_empty = not column.first("true") if chosen.type or column.index in column.table.grid.uncomputed else False
        if is_empty:  # A query can still do its arithmetic, and be told why nothing comes of it.
            sql_type = {"date": "DATE", "duration": "INTERVAL"}.get(chosen.type or "", "DOUBLE")
            return _Examined(column, TypedColumn(f"CAST(NULL AS {sql_type})"), markers)
        return _Examined(column, None)
    if chosen.type in (None, "date") and set(counts) == {"number"} and (dates := numbers_as_dates(column)):
        return _Examined(column, dates, markers)
    kind = _KINDS[chosen.type] if chosen.type else usual_kind(counts)
    if not chosen.type and (kind == "text" or counts[kind] < counts.total() * _MOSTLY):
        return _Examined(column, None)
    if stray := next((shape for shape in column.shapes if kind_of(shape.text) != kind), None):
        if not chosen.type and any(re.fullmatch(r"0\d+", shape.text) for shape in column.shapes):
            return _Examined(column, None)
        return _Examined(column, column.as_text(stray.line, stray.example, f"is no {chosen.type or kind}"))
    if kind == "boolean":
        is_boolean = f"lower({column.cell}) IN ('true', 'false')"
        return _Examined(column, TypedColumn(f"CAST({column.cell} AS BOOLEAN)", holds_for=is_boolean), markers)
    if kind == "date":
        durations = read_durations(column)
        if not durations and chosen.type == "duration":
            column.as_text(column.shapes[0].line, column.shapes[0].example, "is no duration")
        return _Examined(column, durations or DateReader(column), markers)
    numbers = {shape: number for shape in column.shapes if (number := parse_number(shape.text))}
    return _Examined(column, NumberReader(column, numbers), markers)


def _is_marker(shape: Shape) -> bool:
    return shape.text.lower() in MARKERS or bool(_ZERO_DATE.fullmatch(shape.example))


def _read_texts(columns: Sequence[TextColumn], file_markers: set[str]) -> dict[int, TypedColumn]:
    """In text, a word such as N/A is missing only if the file's numbers use it so."""
    if not columns:
        return {}
    for column in columns:
        column.cell = column.raw
    candidates = {marker.upper() for marker in ERROR_MARKERS} | {"NULL"} | file_markers
    found, has_words = defaultdict(set), set()
    for index, marker in columns[0].table.grid.staging.run(f"""
        SELECT DISTINCT col, CASE WHEN cell IN ({_literals(sorted(candidates))}) THEN cell END
        FROM {each_cell_sql(columns)} WHERE cell IS NOT NULL"""):
        if marker:
            found[index].add(marker)
        else:
            has_words.add(index)
    texts = {}
    for column in columns:
        unseen = "|".join(map(re.escape, sorted(candidates - found[column.index])))
        holds_for = f"NOT regexp_full_match({column.raw}, {literal(unseen)})"
        holds_for = holds_for if column.index in has_words else f"{column.raw} IS NULL"
        texts[column.index] = _read_text(column, sorted(found[column.index]), holds_for)
    return texts


def _read_text(column: TextColumn, markers: list[str], holds_for: str) -> TypedColumn:
    cell, remarks = column.raw, []
    if "NA" in markers:
        is_code = f"({cell} <> 'NA' AND {cell} SIMILAR TO '[A-Z]{{2,5}}')"
        if _PLACE_OR_CODE.search(column.name) or column.first(is_code):
            markers.remove("NA")
            remarks.append('"NA" was kept as text, since it may be a code')
        else:
            holds_for += f" AND NOT {is_code}"
    if markers:
        remarks.append(_as_missing(markers))
    return TypedColumn(_without(cell, markers + column.choices.missing), tuple(remarks), holds_for=holds_for)


def _without(cell: str, markers: Sequence[str]) -> str:
    return f"CASE WHEN {cell} NOT IN ({_literals(markers)}) THEN {cell} END" if markers else cell


def _literals(texts: Sequence[str]) -> str:
    return ", ".join(map(literal, texts))


def _as_missing(markers: Sequence[str]) -> str:
    return f"read {listed([shown(marker) for marker in sorted(markers)])} as missing"
