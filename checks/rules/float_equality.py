"""A single-precision number that shows as the literal, but is not equal to it."""

from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import comparisons
from iquery.checks.sql.query import RanQuery

_SINGLE_PRECISION = {"mysql": ("float",), "postgres": ("real", "float4")}
_PRECISION = 2e-7

_DOUBT = Message("rounding makes {condition} misjudge rows", "舍入误差使 {condition} 判断有误")
_MISJUDGED = Message(
    "{column} is a single-precision float, so {condition} misjudges the rows that show {value} ({count:,}). "
    "Compare CAST({subject} AS DECIMAL(20, {places})) instead.",
    "{column} 是单精度浮点数，{condition} 对显示为 {value} 的 {count:,} 行判断有误。"
    "请改为比较 CAST({subject} AS DECIMAL(20, {places}))。",
)


def float_equality(query: RanQuery) -> Iterator[Message]:
    types = _SINGLE_PRECISION.get(query.dialect, ())
    for comparison in comparisons(query) if types else ():
        stored, bound, condition = comparison.stored, comparison.bound, comparison.condition
        if not stored or not stored.column.type.lower().startswith(types) or not bound.is_number:
            continue
        number = float(bound.to_py())
        if number * 1024 % 1 == 0 and abs(number) < 2**14:  # It is stored exactly.
            continue
        subject, value = query.spelt(comparison.subject), query.spelt(bound)
        test = f"{subject} {comparison.operator} {value}"
        misjudged = f"NOT ({test})" if "=" in comparison.operator else test
        near = f"ABS({subject} - {value}) < {abs(number) * _PRECISION:.3e}"
        sql = query.rows_of(comparison.select, "COUNT(*)", near, misjudged, without=condition)
        if (rows := query.probes.settle(sql, _DOUBT(condition=query.shown(condition)))) and rows[0][0]:
            places = max(1, 6 - len(str(int(abs(number)))), len(value.partition(".")[2]))
            yield _MISJUDGED(
                column=stored.shown,
                condition=query.shown(condition),
                value=value,
                count=rows[0][0],
                subject=subject,
                places=places,
            ).at(condition)
