"""A column of dates or times: which order it is in, and the SQL that reads it."""

import re
from dataclasses import dataclass
from datetime import date

from iquery.data.files.names import literal, shown
from iquery.data.files.types.dates import ORDERS, TRAILING_CLOCK, date_parts, fits_weekday, to_date
from iquery.data.files.types.shapes import TextColumn, TypedColumn
from iquery.errors import SetupError
from iquery.text import language_of

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?)?")
_BIRTH = re.compile(r"birth|born|\bdob\b|geburt|naissance|nacimiento|出生|生日")
_DATE_NAME = re.compile(r"\b(date|datum|fecha|dob)\b|日期")
_EVENT_NAME = re.compile(r"[a-z]{3}ed (on|at)$|^(created|updated|modified|day|date ?time)$|(创建|更新|下单|交易)时间")
_MONTH_NAME = re.compile(r"\b(month|monat|mois|mes)$|月份")
_NO_DATE_NAME = re.compile(r"\b(to|by|per|at|on|since|key|id|sk|days|count|number)\b")
_CLOCK_PARTS = "['noon', 'hour', 'minute', 'second', 'half', 'utc', 'sign', 'zone_hour', 'zone_minute']"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LAST_YEAR = 2049
_MAX_DAYS = 400_000


@dataclass(frozen=True)
class DateClues:
    """What the rest of the file says about the order."""

    orders: set[str]
    decimal_comma: bool


class Dates:
    """A column whose every value is spelled like a date. Its distinct days are few, so Python reads them."""

    def __init__(self, column: TextColumn):
        self.column = column
        self._clocks = [re.search(TRAILING_CLOCK, shape.text) for shape in column.shapes]
        self._iso = all(_ISO.fullmatch(shape.text) for shape in column.shapes)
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
        return orders[0] if len(orders) == 1 else None

    def read(self, clues: DateClues) -> TypedColumn:
        column = self.column
        if self._iso:
            sql_type = "TIMESTAMP" if any(self._clocks) else "DATE"
            wrong = column.first(f"TRY_CAST({column.cell} AS {sql_type}) IS NULL")
            return column.as_text(*wrong, "is no date") if wrong else TypedColumn(f"CAST({column.cell} AS {sql_type})")
        if list(self._lines) == [""]:
            return self._times()
        if not self._valid or len(self._lines) == _MAX_DAYS:
            return self._unreadable()
        order, remarks = self._order(clues)
        if self._half_converted(order):
            remarks.append(
                "only the dates up to a month's 12th are stored as dates, so the spreadsheet may have swapped "
                "their day and month; check them against the original"
            )
        if self._short_years:
            remarks.append(f"two-digit years were read as {self._last_year - 99} to {self._last_year}")
        day = self._lookup_sql(self._valid[order])
        return self._timestamps(day, remarks) if any(self._clocks) else TypedColumn(day, tuple(remarks))

    def _half_converted(self, order: str) -> bool:
        """A spreadsheet that expects the other order misreads the dates that it can, and leaves the rest as text."""
        days = zip(self._lines, self._valid[order], strict=True)
        kinds = {(bool(_ISO.fullmatch(text)), day.day <= 12) for text, day in days if day.day != day.month}
        return self.column.grid.sheet is not None and len(self._valid) == 1 and kinds == {(True, True), (False, False)}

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
        chosen = self.column.grid.staging.settings.date_order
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

    def _ambiguity(self, orders: list[str]) -> SetupError:
        index = next(n for n in range(len(self._lines)) if len({self._valid[order][n] for order in orders}) > 1)
        day, line = list(self._lines.items())[index]
        readings = " or ".join(f"{_ORDER_NAMES[o]} ({self._valid[o][index]})" for o in orders)
        options = " or ".join(f"--date-order {order}" for order in orders)
        return SetupError(
            f"{self.column.where(line)}: the date {shown(day)} could be {readings}. "
            f"Say which: {options} (or IQUERY_DATE_ORDER)."
        )

    def _unreadable(self) -> TypedColumn:
        best = min(self._dates.values(), key=lambda dates: dates.count(None))
        if best.count(None) > len(best) / 2:
            return TypedColumn(f"c{self.column.index}")  # Codes such as 40-47-84.
        index = best.index(None) if None in best else 0
        day, line = list(self._lines.items())[index]
        in_another_order = any(dates[index] for dates in self._dates.values())
        problem = "has day and month in another order than other values" if in_another_order else "is no date"
        return self.column.as_text(line, day, problem)

    def _lookup_sql(self, dates: list[date]) -> str:
        """An enum serves as the look-up table: unlike a join, it streams and keeps the rows in order."""
        staging = self.column.grid.staging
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
        clear = all(clock and (clock[1] or clock[4] or clock[5]) for clock in self._clocks)
        if not clear or any(self._zoned()) or self.column.first(f"{time} IS NULL"):
            return TypedColumn(f"c{self.column.index}")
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
        if any(clock and clock[7] for clock in self._clocks) and column.first(f"{offset} <> 0"):
            remarks.append("times were converted to UTC")
        return TypedColumn(f"{day} + {time} - to_minutes({offset})", tuple(remarks), "In UTC.")


def numbers_as_dates(column: TextColumn) -> TypedColumn | None:
    """20240105, or the 45296 that a spreadsheet shows for a date which has lost its format. The name must agree."""
    name = column.name_in_words
    if not _EVENT_NAME.search(name) and (not _DATE_NAME.search(name) or _NO_DATE_NAME.search(name)):
        return None
    cell = column.cell
    if all(shape.text == "99999999" for shape in column.shapes):
        day = f"CAST(try_strptime({cell}, '%Y%m%d') AS DATE)"
        fits = not column.first(f"{day} IS NULL OR year({day}) NOT BETWEEN 1800 AND 2200")
        return TypedColumn(day, ("numbers such as 20240131 were read as dates",)) if fits else None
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
