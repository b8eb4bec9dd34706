"""Lengths of time, which unlike times of day may pass 24 hours."""

import re

from iquery.data.files.types.shapes import TextColumn, TypedColumn

_DURATION = re.compile(r"-?(\d{1,6}):\d\d(:\d\d(?:\.\d{1,6})?)?")
_DURATION_NAME = re.compile(r"duration|elapsed|spent|worked|overtime|\b(hours|hrs)\b|时长|工时|耗时|用时")
_HOURS_NAME = re.compile(r"worked|overtime|\b(hours?|hrs|hh?:mm)\b|工时|小时")
_MINUTES_NAME = re.compile(r"\b(minutes|mins?|mm?:ss)\b|分钟")


def is_duration(text: str) -> bool:
    return bool(_DURATION.fullmatch(text))


def read_durations(column: TextColumn) -> TypedColumn | None:
    """None if the values are not durations, or may as well be times of day."""
    found = [match for shape in column.shapes if (match := _DURATION.fullmatch(shape.text))]
    if len(found) < len(column.shapes) or column.choices.type == "date":
        return None
    cell, name = column.cell, column.name_in_words
    is_declared = column.choices.type == "duration" or column.index in column.table.grid.duration_columns
    in_full = any(match[2] for match in found)
    in_minutes = not in_full and _MINUTES_NAME.search(name) and not _HOURS_NAME.search(name)
    if not (in_full or is_declared or in_minutes or _HOURS_NAME.search(name)):
        # 3:45 may be a time, a shift or a song. As text, 10:00 sorts before it.
        return TypedColumn(column.raw, doubt="unknown_unit" if len({len(match[0]) for match in found}) > 1 else None)
    is_no_time = f"NOT regexp_matches({cell}, '^([01]?[0-9]|2[0-3]):')"
    if in_full and not is_declared and not _DURATION_NAME.search(name) and not column.first(is_no_time):
        return None
    if wrong := column.first(f"regexp_matches({cell}, ':[6-9]')"):
        return column.as_text(*wrong, "is no duration")
    sql = f"CAST({cell} AS INTERVAL)" + (" / 60" if in_minutes else "")
    remarks = () if in_full else (f"read as {'minutes and seconds' if in_minutes else 'hours and minutes'}",)
    return TypedColumn(sql, remarks, "A duration: add it up in hours, as SUM(epoch(x)) / 3600.")
