"""Each column's type, decided from all of its values. No value is ever dropped to make a type fit."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from iquery.data.files.formats.json import nested_reading
from iquery.data.files.layout.tables import GridTable
from iquery.data.files.names import listed, literal, shown
from iquery.data.files.types.cells import ERROR_MARKERS, MARKERS, WORD_MARKERS, Kind, kind_of, usual_kind
from iquery.data.files.types.date_columns import DateClues, Dates, numbers_as_dates
from iquery.data.files.types.numbers import NumberReader, parse_number
from iquery.data.files.types.shapes import Shape, TextColumn, TypedColumn
from iquery.text import language_of

_ZERO_DATE = re.compile(r"0000-00-00( 00:00:00)?")
_PLACE_OR_CODE = re.compile(r"countr|region|continent|market|geo|territor|area|iso|code|symbol|name|国|区|码", re.I)
_MOSTLY = 0.6
_SAMPLE_ROWS = 500


@dataclass
class _Examined:
    """What a column holds, before the rest of the file has had its say."""

    column: TextColumn
    values: NumberReader | Dates | TypedColumn | None
    """None for ordinary text."""
    markers: Sequence[str] = ()


def read_columns(tables: Sequence[GridTable]) -> list[list[TypedColumn]]:
    """A reading for each column of each table. The tables are those of one file, and share its conventions."""
    findings = [_examine_table(table) for table in tables]
    every = [finding for found in findings for finding in found]
    marks = {f.values.evidence for f in every if isinstance(f.values, NumberReader)} - {None}
    groupings = {f.values.grouping_mark for f in every if isinstance(f.values, NumberReader) and not marks}
    orders = {f.values.evidence for f in every if isinstance(f.values, Dates) and f.values.evidence}
    clues = DateClues({order for order in orders if order}, decimal_comma=marks == {","})
    markers = {marker for finding in every for marker in finding.markers if marker.lower() in WORD_MARKERS}

    def read(finding: _Examined, table: GridTable) -> TypedColumn:
        values = finding.values
        if values is None:
            return _text(finding.column, markers)
        if isinstance(values, NumberReader):
            values = values.read(_usual_mark(table, marks, groupings))
        elif isinstance(values, Dates):
            values = values.read(clues)
        if finding.markers and values.sql != f"c{finding.column.index}":
            return replace(values, remarks=(*values.remarks, _as_missing(finding.markers)))
        return values

    return [[read(finding, table) for finding in found] for table, found in zip(tables, findings, strict=True)]


def _usual_mark(table: GridTable, marks: set[str | None], groupings: set[str | None]) -> str | None:
    """The decimal mark for a column such as 1.234, which could have either."""
    if chosen := table.grid.staging.settings.decimal:
        return chosen
    if marks:
        return next(iter(marks)) if len(marks) == 1 else None
    # Where the comma marks decimals, spreadsheets separate with semicolons; and Chinese always has a point.
    chinese = any(language_of(name) == "zh" for name in table.columns.values())
    clues = {"."} if table.grid.separator == "," or chinese else set()
    clues |= {"," if grouping == "." else "." for grouping in groupings if grouping}
    return clues.pop() if len(clues) == 1 else None


def _examine_table(table: GridTable) -> list[_Examined]:
    grid = table.grid
    sample = grid.rows(table.rows_sql, _SAMPLE_ROWS)
    findings = []
    for done, (index, name) in enumerate(table.columns.items()):
        grid.staging.advance(0.5 + 0.3 * done / len(table.columns))
        column = TextColumn(grid, name, index, table.values_sql, f"c{index}")
        kinds = Counter(kind_of(row.cells[index]) for row in sample)
        if index in grid.nested_columns:
            findings.append(_Examined(column, nested_reading(column)))
        elif kinds["text"] > (len(sample) - kinds["missing"]) / 2 + 5:  # Some text proves it; no number could.
            findings.append(_Examined(column, None))
        else:
            findings.append(_examine(column))
    return findings


def _examine(column: TextColumn) -> _Examined:
    if not column.find_shapes():
        return _Examined(column, None)
    markers = [shape.example for shape in column.shapes if _is_marker(shape)]
    if markers:
        column.cell = f"CASE WHEN {column.cell} NOT IN ({', '.join(map(literal, markers))}) THEN {column.cell} END"
        column.shapes = [shape for shape in column.shapes if not _is_marker(shape)]
    counts: Counter[Kind] = Counter()
    for shape in column.shapes:
        counts[kind_of(shape.text)] += shape.count
    kind = usual_kind(counts)
    if kind == "text" or counts[kind] < counts.total() * _MOSTLY:
        return _Examined(column, None)
    if stray := next((shape for shape in column.shapes if kind_of(shape.text) != kind), None):
        if any(re.fullmatch(r"0\d+", shape.text) for shape in column.shapes):
            return _Examined(column, None)
        return _Examined(column, column.as_text(stray.line, stray.example, f"is no {kind}"))
    if kind == "boolean":
        return _Examined(column, TypedColumn(f"CAST({column.cell} AS BOOLEAN)"), markers)
    if kind == "date":
        return _Examined(column, Dates(column), markers)
    numbers = {shape: number for shape in column.shapes if (number := parse_number(shape.text))}
    return _Examined(column, numbers_as_dates(column) or NumberReader(column, numbers), markers)


def _is_marker(shape: Shape) -> bool:
    return shape.text.lower() in MARKERS or bool(_ZERO_DATE.fullmatch(shape.example))


def _text(column: TextColumn, file_markers: set[str]) -> TypedColumn:
    """In text, a word such as N/A is missing only if the file's numbers use it so, and NA only if it is no code."""
    column.cell = cell = f"c{column.index}"
    errors = {marker.upper() for marker in ERROR_MARKERS}
    candidates = ", ".join(map(literal, sorted(errors | {"NULL"} | file_markers)))
    markers = sorted(marker for (marker,) in column.select(f"DISTINCT {cell}", f"AND {cell} IN ({candidates})"))
    remarks = []
    if "NA" in markers and (
        _PLACE_OR_CODE.search(column.name) or column.first(f"{cell} <> 'NA' AND {cell} SIMILAR TO '[A-Z]{{2,5}}'")
    ):
        markers.remove("NA")
        remarks.append('"NA" was kept as text, since it may be a code')
    if not markers:
        return TypedColumn(cell, tuple(remarks))
    sql = f"CASE WHEN {cell} NOT IN ({', '.join(map(literal, markers))}) THEN {cell} END"
    return TypedColumn(sql, (*remarks, _as_missing(markers)))


def _as_missing(markers: Sequence[str]) -> str:
    return f"read {listed([shown(marker) for marker in sorted(markers)])} as missing"
