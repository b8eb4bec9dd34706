"""What a metric is split by: a column, an expression, or the periods of a date."""

from dataclasses import dataclass

from sqlglot import exp, parse_one

from iquery.data.metrics.expressions import MetricError, columns_in, rewritten, shown
from iquery.data.metrics.names import Binder, Vantage
from iquery.text import one_line

# Each period, and how far it is to the one before.
PERIODS = {"day": (1, "day"), "week": (7, "day"), "month": (1, "month"), "quarter": (3, "month"), "year": (1, "year")}

# A period's first day, where the engine has no DATE_TRUNC. Weeks start on Monday.
_STARTS = {
    "sqlite": {
        "day": "DATE(x)",
        "week": "DATE(x, '-6 days', 'weekday 1')",
        "month": "DATE(x, 'start of month')",
        "quarter": "DATE(x, 'start of month', '-' || ((STRFTIME('%m', x) - 1) % 3) || ' months')",
        "year": "DATE(x, 'start of year')",
    },
    "mysql": {
        "day": "DATE(x)",
        "week": "DATE(x) - INTERVAL WEEKDAY(x) DAY",
        "month": "CAST(DATE_FORMAT(x, '%Y-%m-01') AS DATE)",
        "quarter": "MAKEDATE(YEAR(x), 1) + INTERVAL (QUARTER(x) - 1) QUARTER",
        "year": "MAKEDATE(YEAR(x), 1)",
    },
}


@dataclass(frozen=True)
class Split:
    tree: exp.Expr  # As it was written.
    period: str = ""
    text: str = ""

    @staticmethod
    def read(text: str, binder: Binder) -> "Split":
        """`region`, `customer.region` or `invoice.date:month`."""
        if binder.holders(text):
            return Split(exp.column(text, quoted=True))
        start, colon, period = text.rpartition(":")
        if not colon or not period.strip().isalpha() or start.endswith(":"):
            return Split(binder.parse(text), text=text)
        if (period := period.strip().casefold()) not in PERIODS:
            raise MetricError(f"There is no period {period!r}. The periods are: {', '.join(PERIODS)}.")
        return Split(Split.read(start, binder).tree, period, text)

    def names(self) -> list[str]:
        """What its column may be called in a result, the shortest first."""
        if not isinstance(self.tree, exp.Column):
            return [one_line(self.text)[:60]]
        full = shown(self.tree)
        return [self.tree.name, f"{self.tree.name}:{self.period}" if self.period else full, f"{full}:{self.period}"]

    def bind(self, binder: Binder, vantage: Vantage) -> exp.Expr:
        value = binder.rows(self.tree, vantage)
        if not columns_in(value):
            raise MetricError(f"{shown(self.tree)} names no column to split by.")
        if not self.period:
            return value
        if isinstance(value, exp.Column) and _is_date_text(value, binder) and binder.dialect != "sqlite":
            value = exp.cast(exp.Nullif(this=exp.Trim(this=value), expression=exp.convert("")), "DATE")
        if binder.dialect in _STARTS:
            return _filled(_STARTS[binder.dialect][self.period], binder.dialect, value)
        return _filled(f"CAST(DATE_TRUNC('{self.period}', x) AS DATE)", "postgres", value)


def distinct_names(choices: list[list[str]], taken: tuple[str, ...] = ()) -> list[str]:
    """For each list, its first name that no other list has in that place."""
    names: list[str] = []
    for own in choices:
        free = (name for at, name in enumerate(own) if sum(other[at : at + 1] == [name] for other in choices) == 1)
        name = next(free, own[0]).removesuffix(":")
        while name.casefold() in map(str.casefold, (*names, *taken)):
            name += "_"
        names.append(name)
    return names


def earlier_period(start: exp.Expr, period: str, compare: str, dialect: str) -> exp.Expr:
    """The first day of the period before, or of the same period a year before: for a week, 52 weeks."""
    count, unit = PERIODS[period] if compare == "period" else (364, "day") if period == "week" else (1, "year")
    if dialect != "sqlite":
        return _filled(f"CAST(x - INTERVAL '{count}' {unit.upper()} AS DATE)", "postgres", start)
    if (period, unit) == ("day", "year"):  # SQLite would take 29 February to 1 March.
        return _filled("MIN(DATE(x, '-1 year'), DATE(x, 'start of month', '-11 months', '-1 day'))", dialect, start)
    return _filled(f"DATE(x, '-{count} {unit}')", dialect, start)


def _is_date_text(column: exp.Column, binder: Binder) -> bool:
    """Raises where the column holds no dates: SQLite and MySQL would put every row in one period, NULL."""
    entity, stored = binder.entities[column.table], binder.stored(column)
    if entity.query or (stored.kind in ("date", "datetime") and binder.dialect != "sqlite"):
        return False
    profile = binder.entities.catalog.profile(entity.table).columns[stored.name]
    if profile.distinct > bool(profile.blanks) and not profile.dates_as_text:
        raise MetricError(f"{shown(column)} has no periods: it holds neither dates nor text such as 2024-03-31.")
    return True


def _filled(template: str, dialect: str, value: exp.Expr) -> exp.Expr:
    return rewritten(
        parse_one(template, dialect=dialect), lambda node: value.copy() if isinstance(node, exp.Column) else None
    )
