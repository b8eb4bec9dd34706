"""Measure a table at a bounded cost. Its first rows are counted here, so any engine and any type will do."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp, parse_one

from iquery.data.catalog.secret_columns import look_secret, secret_among
from iquery.data.schema import Column, ColumnProfile, Table, TableProfile
from iquery.data.sources.source import Result, Source
from iquery.errors import QueryTimeout, ToolError
from iquery.values import plain

SAMPLE_CELLS = 400_000
SAMPLE_ROWS = 50_000
SCAN_ROWS = 5_000_000  # Up to here, a sample's ranges and small sets are completed from the whole table.
QUERY_SECONDS = 3.0
_STORED_ROWS_SECONDS = 15.0  # A table's first rows are bounded work, so only a busy machine makes them slow.
SMALL_SET = 30
LONGEST_VALUE = 200
_EXAMPLES = 5
_NUMBER_SHARE = 0.9
_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?\s*", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-[01]\d-[0-3]\d(?:[ T]\d\d:\d\d.*)?")


def measure_table(source: Source, table: Table, timeout: float) -> TableProfile:
    """A table that cannot be read in time gets an empty profile, which claims nothing."""
    patience = QUERY_SECONDS if table.kind == "view" else _STORED_ROWS_SECONDS
    limit = min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(table.columns)))
    try:
        result = _first_rows(source, table, limit, min(timeout, patience))
    except ToolError:
        return TableProfile(
            table.estimated_rows,
            False,
            0,
            {column.name: ColumnProfile(secret=column.secret) for column in table.columns},
        )
    rows, whole = result.rows, not result.truncated
    columns = {
        column.name: _measure_column(column, [row[position] for row in rows], whole)
        for position, column in enumerate(table.columns)
    }
    columns |= {name: _withheld(columns[name]) for name in secret_among(table.columns, rows)}
    profile = TableProfile(len(rows), whole, len(rows), columns)
    if not whole:
        profile.row_count = table.estimated_rows if (table.estimated_rows or 0) > len(rows) else None
        with suppress(ToolError):
            _scan(source, table, profile, min(timeout, QUERY_SECONDS))
    return profile


def as_sample(profile: TableProfile) -> TableProfile:
    """For keeping when the table may change unnoticed: it no longer claims to be complete."""
    columns = {
        name: replace(column, values_complete=False, range_complete=False) for name, column in profile.columns.items()
    }
    return replace(profile, row_count_exact=False, columns=columns)


def first_rows_sql(source: Source, table: Table, selected: str, limit: int) -> str:
    """On an engine whose SQL is unknown, the caller's row cap does the work."""
    sql = f"SELECT {selected} FROM {source.table_sql(table)}"
    if source.short_text:
        return f"{sql} LIMIT {limit}"
    return (
        parse_one(sql, into=exp.Select, dialect=source.dialect).limit(limit).sql(source.dialect)
        if source.dialect
        else sql
    )


def short_text_sql(source: Source, column: Column) -> str:
    """One character more than is kept, so that a value that was cut can be told."""
    return (source.short_text or "{column}").format(column=source.quote(column.name), length=LONGEST_VALUE + 1)


def _is_opaque(column: Column) -> bool:
    """Secrets, blobs, arrays, documents and the like. A SQLite column of no declared type is not."""
    return column.secret or (column.kind == "other" and bool(column.type))


def _withheld(measured: ColumnProfile) -> ColumnProfile:
    return ColumnProfile(measured.nulls, measured.blanks, measured.distinct, measured.unique, secret=True)


def _first_rows(source: Source, table: Table, limit: int, timeout: float) -> Result:
    def selected(column: Column, cautious: bool) -> str:
        name = source.quote(column.name)
        if _is_opaque(column):
            return f"CASE WHEN {name} IS NOT NULL THEN 1 END"
        as_text = column.kind == "text" or (cautious and column.kind in ("date", "datetime", "time"))
        return short_text_sql(source, column) if as_text else name

    def read(cautious: bool) -> Result:
        columns = ", ".join(selected(column, cautious) for column in table.columns)
        return source.probe(first_rows_sql(source, table, columns, limit + 1), max_rows=limit, timeout=timeout)

    try:
        return read(cautious=False)
    except QueryTimeout:
        raise
    except ToolError:  # Drivers refuse some dates, such as PostgreSQL's 'infinity'.
        return read(cautious=True)


def _measure_column(column: Column, cells: Sequence[Any], whole: bool) -> ColumnProfile:
    try:
        counts = Counter(cells)
    except TypeError:
        counts = Counter(cell if cell is None else str(cell) for cell in cells)
    profile = ColumnProfile(nulls=counts.pop(None, 0), range_complete=whole, secret=column.secret)
    if _is_opaque(column) or not counts:
        return profile
    profile.distinct = len(counts)
    profile.unique = len(counts) == len(cells) - profile.nulls
    profile.blanks = sum(count for value, count in counts.items() if isinstance(value, str) and not value.strip())
    _keep_values(profile, counts, whole)
    filled = [value for value in counts if not isinstance(value, str) or value.strip()]
    texts = [value for value in filled if isinstance(value, str)]
    if texts and len(texts) == len(filled) and all(map(_ISO_DATE.fullmatch, texts)):
        profile.dates_as_text = True
    elif texts:
        filled = _numbers_among(filled, counts, profile)
    ordered = [value for value in filled if value == value and not isinstance(value, bytes)]  # NaN has no order.
    with suppress(TypeError, ValueError):
        profile.minimum, profile.maximum = plain(min(ordered)), plain(max(ordered))
    return profile


def _keep_values(profile: ColumnProfile, counts: Counter[Any], whole: bool) -> None:
    small = len(counts) <= SMALL_SET
    common = (
        sorted(counts.items(), key=lambda item: (-item[1], str(item[0]))) if small else counts.most_common(_EXAMPLES)
    )
    profile.values = [plain(value) for value, _ in common if len(str(value)) <= LONGEST_VALUE]
    profile.values_complete = whole and len(profile.values) == len(counts)


def _numbers_among(filled: Sequence[Any], counts: Counter[Any], profile: ColumnProfile) -> list[Any]:
    """Where nearly all of a column's text is numbers, note that and return them."""
    numeric = [value for value in filled if _NUMBER.fullmatch(str(value))]
    total, numbers = (sum(counts[value] for value in values) for values in (filled, numeric))
    placeholders_only = len(filled) - len(numeric) <= 2 < len(numeric)  # Such as "N/A", however often.
    if numbers < _NUMBER_SHARE * total and not placeholders_only:
        return []
    profile.numbers_as_text, profile.not_numbers = True, total - numbers
    return [Decimal(str(value).strip()) for value in numeric]


def _scan(source: Source, table: Table, profile: TableProfile, timeout: float) -> None:
    """The first rows of a table are often its oldest, so ask the engine for what they would get wrong."""
    if (profile.row_count or 0) > SCAN_ROWS and source.dialect != "duckdb":  # DuckDB counts without reading.
        return
    name = source.table_sql(table)

    def rows_of(sql: str, limit: int = 1) -> list[tuple[Any, ...]]:
        return source.probe(sql, max_rows=limit, timeout=timeout).rows

    count = int(rows_of(f"SELECT COUNT(*) FROM {name}")[0][0])
    profile.row_count, profile.row_count_exact = count, True
    if count > SCAN_ROWS:
        return
    measured = [(column, found) for column in table.columns if not (found := profile.columns[column.name]).secret]
    ranged = [
        (source.quote(column.name), found)
        for column, found in measured
        if found.dates_as_text or (found.minimum is not None and not found.numbers_as_text and column.kind != "boolean")
    ]
    if ranged:
        ends = rows_of(f"SELECT {', '.join(f'MIN({sql}), MAX({sql})' for sql, _ in ranged)} FROM {name}")[0]
        for (_, found), low, high in zip(ranged, ends[::2], ends[1::2], strict=True):
            found.minimum, found.maximum, found.range_complete = plain(low), plain(high), True
    small = [(column, found) for column, found in measured if column.kind == "text" and found.distinct <= SMALL_SET]
    if small and source.short_text:
        groups = [
            f"SELECT * FROM (SELECT {position} AS c, {short_text_sql(source, column)} AS v, COUNT(*) AS n FROM {name} "
            f"WHERE {source.quote(column.name)} IS NOT NULL GROUP BY 2 LIMIT {SMALL_SET + 1}) AS g"
            for position, (column, _) in enumerate(small)
        ]
        rows = rows_of(" UNION ALL ".join(groups), len(small) * (SMALL_SET + 1))
        for position, (column, found) in enumerate(small):
            counts = Counter({value: times for group, value, times in rows if group == position})
            if look_secret(column, counts):
                profile.columns[column.name] = _withheld(found)
            elif len(counts) <= SMALL_SET:
                _keep_values(found, counts, whole=True)
