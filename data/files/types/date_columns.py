"""A column of dates or times: which order it is in, and the SQL that reads it."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from iquery.data.files.choices import SUFFIX
from iquery.data.files.names import literal, quoted
from iquery.data.files.questions import AmbiguousFile, FileReading
from iquery.data.files.types.dates import ORDERS, TRAILING_CLOCK, date_parts, fits_weekday, to_date
from iquery.data.files.types.number_columns import CODE_NAME
from iquery.data.files.types.shapes import TextColumn, TypedColumn
from iquery.text import language_of

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?)?")
_BIRTH = re.compile(r"birth|born|\bdob\b|geburt|naissance|nacimiento|出生|生日")
_DATE_NAME = re.compile(r"\b(date|datum|fecha|dob)\b|日期")
_EVENT_NAME = re.compile(r"[a-z]{3}ed (on|at)$|^(created|updated|modified|day|date ?time)$|(创建|更新|下单|交易)时间")
_MONTH_NAME = re.compile(r"\b(month|monat|mois|mes)$|月份")
_NO_DATE_NAME = re.compile(r"\b(to|by|per|at|on|since|key|id|sk|days|count|number)\b")
_ANY_TIME_NAME = re.compile(
    r"date|datum|fecha|\b(day|dt|tag|jour|dia|data|dob|due|from|to|on|at|when|start|end|since|until|month)\b|"
    r"week|period|time|birth|born|expir|deadline|[a-z]{3}ed$|paid|sent|sold|日|时间|期|月"
)
_SHORT_CODE = re.compile(r"\d\d?([-.])\d\d?\1\d\d")
_CLOCK_PARTS = "['noon', 'hour', 'minute', 'second', 'half', 'utc', 'sign', 'zone_hour', 'zone_minute']"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_CHINESE_ORDER_NAMES = {"dmy": "日在前", "mdy": "月在前", "ymd": "年在前"}
_LAST_YEAR = 2049
_MAX_DAYS = 400_000


@dataclass(frozen=True)
class DateClues:
    """What the rest of the file says about the order."""

    orders: set[str]
    decimal_comma: bool


class DateReader:
    """A column whose every value is spelled like a date. Its distinct days are few, so Python reads them."""

    def __init__(self, column: TextColumn):
        self.column = column
        self._clocks = [re.search(TRAILING_CLOCK, shape.text) for shape in column.shapes]
        self._iso = all(_ISO.fullmatch(shape.text) for shape in column.shapes) and not column.choices.swap_day_and_month
        self._day_sql = f"regexp_replace({column.cell}, '{TRAILING_CLOCK}', '')" if any(self._clocks) else column.cell
        self._last_year = date.today().year if _BIRTH.search(column.name_in_words) else _LAST_YEAR
        days = [] if self._iso else column.select(f"{self._day_sql}, min(line)", f"GROUP BY 1 LIMIT {_MAX_DAYS}")
        self._lines: dict[str, int] = dict(sorted(days, key=lambda day: day[1]))
        self._parts = {day: date_parts(day) for day in self._lines}
        self._short_years = any(len(year) == 2 for parts in self._parts.values() for year, _, _ in parts.values())
        self._dates = {
            order: [
                to_date(parts[order], self._last_year) if order in parts else None for parts in self._parts.values()
            ]
            for order in ORDERS
        }
        self._valid = {order: list(filter(None, dates)) for order, dates in self._dates.items() if None not in dates}

    @property
    def evidence(self) -> str | None:
        """The order that this column shows its file to use."""
        orders = self._likely_orders()
        return orders[0] if len(orders) == 1 and not self._may_be_codes else None

    def read(self, clues: DateClues) -> TypedColumn:
        column = self.column
        if self._iso:
            return self._read_iso()
        if self._may_be_codes and self._valid:
            remark = 'kept as text, since such values may be codes; if they are dates, choose type = "date"'
            return TypedColumn(column.raw, (remark,))
        if list(self._lines) == [""]:
            return self._times()
        if not self._valid or len(self._lines) == _MAX_DAYS:
            return self._unreadable()
        order, remarks = self._order(clues)
        dates = self._valid[order]
        if column.choices.swap_day_and_month is None and self._half_converted(order):
            raise self._swap_question(dates)
        if column.choices.swap_day_and_month:
            dates = [
                _swapped(day) if _ISO.fullmatch(text) else day for text, day in zip(self._lines, dates, strict=True)
            ]
        if self._short_years:
            remarks.append(f"two-digit years were read as {self._last_year - 99} to {self._last_year}")
        day = self._lookup_sql(dates)
        return self._timestamps(day, remarks) if any(self._clocks) else TypedColumn(day, tuple(remarks))

    def _read_iso(self) -> TypedColumn:
        column, cell = self.column, self.column.cell
        for shape in column.shapes:
            if not _is_iso_date(shape.example, any_year=bool(column.choices.type or self._is_named_as_time)):
                return column.as_text(shape.line, shape.example, "is no date")
        if any(self._clocks):
            return TypedColumn(f"CAST({cell} AS TIMESTAMP)", holds_for=f"regexp_full_match({cell}, '{_ISO.pattern}')")
        holds_for = rf"regexp_full_match({cell}, '(19|20|99)\d\d-\d\d-\d\d')"
        return TypedColumn(f"CAST({cell} AS DATE)", holds_for=holds_for)

    @property
    def _is_named_as_time(self) -> bool:
        return bool(_ANY_TIME_NAME.search(self.column.name_in_words))

    @cached_property
    def _may_be_codes(self) -> bool:
        """10-11-12 is a date only if something says so: its name, the user, or a calendar's worth of days."""
        column = self.column
        if self._iso or column.choices.type or column.choices.date_order or self._is_named_as_time:
            return False
        if CODE_NAME.search(column.name_in_words) and all(re.fullmatch(r"[-.\d]+", day) for day in self._lines):
            return not any(self._clocks)
        fills_a_month = any(len({day.day for day in dates}) >= 28 for dates in self._valid.values())
        return all(_SHORT_CODE.fullmatch(shape.text) for shape in column.shapes) and not fills_a_month

    def _half_converted(self, order: str) -> bool:
        """A spreadsheet that expects the other order misreads the dates that it can, and leaves the rest as text."""
        days = zip(self._lines, self._valid[order], strict=True)
        kinds = {(bool(_ISO.fullmatch(text)), day.day <= 12) for text, day in days if day.day != day.month}
        return (
            self.column.table.grid.sheet is not None
            and len(self._valid) == 1
            and kinds == {(True, True), (False, False)}
        )

    def _likely_orders(self) -> list[str]:
        """Nearly every dd/mm/yy is a valid yy/mm/dd too. That counts only where it makes the dates lie closer."""
        others = [order for order in self._valid if order != "ymd"]
        if not others or "ymd" not in self._valid or not self._lines:
            return list(self._valid)
        spans = {order: max(dates) - min(dates) for order, dates in self._valid.items()}
        closer = all(spans["ymd"] < spans[order] for order in others)
        same = all(self._valid["ymd"] == self._valid[order] for order in others)
        return list(self._valid) if closer or same or language_of(self.column.name) == "zh" else others

    def _order(self, clues: DateClues) -> tuple[str, list[str]]:
        grid = self.column.table.grid
        chosen = self.column.choices.date_order or grid.choices.date_order or grid.staging.settings.date_order
        if chosen is not None and chosen in self._valid:
            return chosen, []
        orders = self._likely_orders()
        if all(self._valid[order] == self._valid[orders[0]] for order in orders):
            certain = len(self._valid) == 1 and not chosen
            plain = certain or (len(orders) > 1 and not chosen) or len(orders) == len(ORDERS)
            return orders[0], [] if plain else [f"dates were read {_ORDER_NAMES[orders[0]]}, as their values show"]

        dotted = all("." in day for day in self._lines)
        named_month = bool(_MONTH_NAME.search(self.column.name_in_words))
        hints = (
            ([o for o in orders if all(map(fits_weekday, self._lines, self._valid[o]))], "as their weekdays show"),
            ([order for order in orders if order in clues.orders], "as other dates in the file are"),
            (
                [order for order in orders if _is_monthly(self._valid[order], named_month)],
                "which makes them the first of each month",
            ),
            ([order for order in orders if dotted and order != "mdy"], "as is usual with dots"),
            ([order for order in orders if clues.decimal_comma and order != "mdy"], "as is usual with decimal commas"),
        )
        for fitting, reason in hints:
            if len(fitting) == 1:
                return fitting[0], [f"dates were read {_ORDER_NAMES[fitting[0]]}, {reason}; if not, set --date-order"]
        raise self._ambiguity(orders)

    def _ambiguity(self, orders: list[str]) -> AmbiguousFile:
        def differing(index: int) -> int:
            return len({self._valid[order][index] for order in orders})

        index = max(range(len(self._lines)), key=differing)
        day, line = list(self._lines.items())[index]
        readings = [
            _reading(self._valid[order][index], _ORDER_NAMES[order], _CHINESE_ORDER_NAMES[order], {"date_order": order})
            for order in orders
        ]
        options = " or ".join(f"--date-order {order}" for order in orders)
        return self.column.ambiguity(line, day, readings, f"Say which: {options} (or IQUERY_DATE_ORDER).")

    def _swap_question(self, dates: list[date]) -> AmbiguousFile:
        column = self.column
        days = zip(self._lines.items(), dates, strict=True)
        text, line, day = next(
            (text, line, day) for (text, line), day in days if day.day != day.month and day.day <= 12
        )

        def choices(swap: bool) -> dict[str, object]:
            return {"sheets": {column.table.grid.sheet: {"columns": {column.name: {"swap_day_and_month": swap}}}}}

        readings = [
            _reading(_swapped(day), "the spreadsheet swapped day and month", "电子表格颠倒了日和月", choices(True)),
            _reading(day, "as stored", "按所存的值", choices(False)),
        ]
        advice = (
            f"Only the days up to the 12th are stored as dates. Write columns.{quoted(column.name)}.swap_day_and_month "
            f"= true or false in {column.table.grid.file.label}{SUFFIX}."
        )
        return column.ambiguity(line, text, readings, advice)

    def _unreadable(self) -> TypedColumn:
        best = min(self._dates.values(), key=lambda dates: dates.count(None))
        if best.count(None) > len(best) / 2 and not self.column.choices.type:
            return TypedColumn(self.column.raw)  # Codes such as 40-47-84.
        index = best.index(None) if None in best else 0
        day, line = list(self._lines.items())[index]
        in_another_order = any(dates[index] for dates in self._dates.values())
        problem = "has day and month in another order than other values" if in_another_order else "is no date"
        return self.column.as_text(line, day, problem)

    def _lookup_sql(self, dates: list[date]) -> str:
        """An enum serves as the look-up table: unlike a join, it streams and keeps the rows in order."""
        staging = self.column.table.grid.staging
        name = staging.new_name()
        staging.run(f"CREATE TYPE {name} AS ENUM ({', '.join(map(literal, self._lines))})")
        staging.run(f"SET VARIABLE {name} = CAST(string_split('{' '.join(map(str, dates))}', ' ') AS DATE[])")
        return f"getvariable('{name}')[CAST(enum_code(CAST({self._day_sql} AS {name})) AS BIGINT) + 1]"

    def _clock_sql(self) -> tuple[str, str]:
        """The time of day (NULL where it is none), and the zone's offset in minutes."""
        clock = f"regexp_extract({self.column.cell}, '{TRAILING_CLOCK}', {_CLOCK_PARTS})"

        def number(part: str) -> str:
            return f"CAST('0' || {clock}.{part} AS INTEGER)"

        half = f"lower({clock}.half) || {clock}.noon"
        hour = (
            f"CASE WHEN {half} = '' THEN {number('hour')} "
            f"ELSE {number('hour')} % 12 + CASE WHEN {half} IN ('p', '下午') OR {number('hour')} > 12 "
            "THEN 12 ELSE 0 END END"
        )
        second = f"coalesce(nullif(replace({clock}.second, ',', '.'), ''), '00')"
        time = f"TRY_CAST(({hour}) || ':' || lpad({clock}.minute, 2, '0') || ':' || {second} AS TIME)"
        offset = f"if({clock}.sign = '-', -1, 1) * ({number('zone_hour')} * 60 + {number('zone_minute')})"
        return time, offset

    def _zoned(self) -> list[bool]:
        return [bool(clock and (clock[6] or clock[7])) for clock in self._clocks]

    def _times(self) -> TypedColumn:
        """Without seconds or AM and PM, 3:45 may as well be a song's length, and stays text."""
        time, _ = self._clock_sql()
        clear = self.column.choices.type or all(clock and (clock[1] or clock[4] or clock[5]) for clock in self._clocks)
        if not clear or any(self._zoned()) or self.column.first(f"{time} IS NULL"):
            return TypedColumn(self.column.raw)
        return TypedColumn(time)

    def _timestamps(self, day: str, remarks: list[str]) -> TypedColumn:
        column, zoned = self.column, self._zoned()
        time, offset = self._clock_sql()
        if wrong := column.first(f"{time} IS NULL"):
            return column.as_text(*wrong, "has no valid time")
        if not any(zoned):
            return TypedColumn(f"{day} + {time}", tuple(remarks))
        if not all(zoned):
            shape = column.shapes[zoned.index(False)]
            return column.as_text(shape.line, shape.example, "has no time zone, as other values do")
        # The day that is meant is the day that is written, so the times stay local.
        offsets = [minutes for (minutes,) in column.select(f"DISTINCT {offset}", "LIMIT 2")]
        if len(offsets) > 1:
            remarks.append("times stay local; as their offsets differ, a further column has them in UTC")
            utc = f"{day} + {time} - to_minutes({offset})"
            return TypedColumn(f"{day} + {time}", tuple(remarks), "Local time, at various offsets.", utc_sql=utc)
        hours, minutes = divmod(abs(offsets[0]), 60)
        zone = (
            f"Local time, at UTC{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}." if offsets[0] else "In UTC."
        )
        return TypedColumn(f"{day} + {time}", tuple(remarks), zone)


def _reading(day: date, english: str, chinese: str, choices: dict[str, object]) -> FileReading:
    labels = f"{day.day} {day:%B %Y} ({english})", f"{day.year}年{day.month}月{day.day}日（{chinese}）"
    return FileReading(day.isoformat(), {"en": labels[0], "zh": labels[1]}, choices)


def _swapped(day: date) -> date:
    return date(day.year, day.day, day.month) if day.day <= 12 else day


def _is_iso_date(text: str, *, any_year: bool) -> bool:
    """The account 4010-01-02 is none. Years 1 and 9999 stand for never and for ever."""
    try:
        year = datetime.fromisoformat(text.replace(" 24:00:00", " 00:00:00")).year
    except ValueError:
        return False
    return any_year or 1500 <= year < 2300 or year in (1, 9999)


def numbers_as_dates(column: TextColumn) -> TypedColumn | None:
    """20240105, or the 45296 that a spreadsheet shows for a date which has lost its format. The name must agree."""
    name = column.name_in_words
    is_named = _EVENT_NAME.search(name) or (_DATE_NAME.search(name) and not _NO_DATE_NAME.search(name))
    if not is_named and not column.choices.type:
        return None
    cell = column.cell
    if all(shape.text == "99999999" for shape in column.shapes):
        day = f"CAST(try_strptime({cell}, '%Y%m%d') AS DATE)"
        fits = not column.first(f"{day} IS NULL OR year({day}) NOT BETWEEN 1800 AND 2200")
        return TypedColumn(day, ("numbers such as 20240131 were read as dates",)) if fits else None
    if (
        all(shape.text == "9" * 13 or shape.text == "9" * 12 for shape in column.shapes)
        and column.table.grid.file.suffix == ".json"
    ):
        return TypedColumn(f"epoch_ms(CAST({cell} AS BIGINT))", ("numbers were read as milliseconds since 1970",))
    wholes = {re.sub(r"\.9+$", "", shape.text) for shape in column.shapes}
    if wholes not in ({"99999"}, {"9999", "99999"}):  # By themselves, four digits would be years.
        return None
    if column.first(f"TRY_CAST({cell} AS DOUBLE) > 60000"):
        return None
    moment = f"TIMESTAMP '1899-12-30' + to_seconds(round(CAST({cell} AS DOUBLE) * 86400))"
    timed = any("." in shape.text for shape in column.shapes)
    remark = "numbers were read as a spreadsheet's dates, so 45322 is 2024-01-31"
    return TypedColumn(moment if timed else f"CAST({moment} AS DATE)", (remark,))


def _is_monthly(dates: list[date], named_month: bool) -> bool:
    """Read the other way, such a series would cover the first twelve days of January, year after year."""
    over_a_year = len({day.month for day in dates}) == 12 < len(set(dates))
    return {day.day for day in dates} == {1} and (named_month or over_a_year)
