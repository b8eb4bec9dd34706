"""Numbers kept as text: they sort by their characters, and some engines read a blank or a word as 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.probes import SAMPLE_ROWS
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored, conjuncts, projected

Use = Literal["order", "mean", "sum"]

_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?\s*", re.ASCII)
_DECORATED = re.compile(r"\s*-?[$€£¥]?-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?%?\s*", re.ASCII)
_DECORATIONS = ",$€£¥%"
_MEANS = (exp.Avg, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop, exp.Median)
_STILL_TEXT = (exp.Paren, exp.Trim, exp.Nullif, exp.Distinct, exp.Case, exp.If)
_CONVERTING = (exp.Cast, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round, exp.Abs, exp.Neg)
_COERCING_DIALECTS = ("sqlite", "mysql")
_NUMBER_SHARE = 0.8
_SAMPLE_ROWS = 300
_CASTS = {  # For blanks alone, and for any text.
    "sqlite": (
        "CAST(NULLIF(TRIM({0}), '') AS REAL)",
        "CASE WHEN {0} GLOB '*[0-9]*' AND TRIM({0}) NOT GLOB '*[^0-9.eE+-]*' THEN CAST({0} AS REAL) END",
    ),
    "mysql": (
        "CAST(NULLIF(TRIM({0}), '') AS DOUBLE)",
        "CASE WHEN TRIM({0}) REGEXP '^[-+]?[0-9]*[.]?[0-9]+$' THEN CAST({0} AS DOUBLE) END",
    ),
    "postgres": (
        "CAST(NULLIF(TRIM({0}), '') AS NUMERIC)",
        "CASE WHEN TRIM({0}) ~ '^[-+]?[0-9]*[.]?[0-9]+$' THEN CAST({0} AS NUMERIC) END",
    ),
}
_TRY_CAST = "TRY_CAST(TRIM({0}) AS DOUBLE)"

_NUMBERS_AS_TEXT = Message(
    "{column} holds numbers as text, so {harm}. Of {among}, {blanks:,} are blank and {words:,} are not numbers. "
    "Use {cast} instead.",
    "{column} 以文本形式存放数字，因此{harm}。{among}中，{blanks:,} 个为空白，{words:,} 个不是数字。请改用 {cast}。",
)
_ALL_VALUES = Message("its values", "其全部值")
_FIRST_ROWS = Message("its first {rows:,} rows", "其前 {rows:,} 行")
_MISORDERED = Message("they are compared by their characters", "会按字符而不是按大小比较")
_MISREAD = Message("those with a separator or a symbol are misread", "带分隔符或符号的值会被读错")
_READ_AS_ZERO = Message("what is no number counts as 0", "不是数字的值会被当作 0")


@dataclass
class _Census:
    rows: int = 0
    blanks: int = 0
    words: int = 0
    decorated: int = 0  # Such as $1,200, which no engine reads as 1200.
    marks: str = ""
    misordered: bool = False


def text_as_number(query: RanQuery) -> Iterator[Message]:
    reported = set()
    for column in query.find(exp.Column):
        use, expression = _use_of(query, column)
        stored = query.names.stored(column) if use else None
        if not use or not stored or str(stored) in reported or not _may_hold_numbers_as_text(query, stored):
            continue
        census = _census(query, stored, [*_filters(query, column, stored), expression.is_(exp.null()).not_()])
        if census and (harm := _harm(use, census)):
            reported.add(str(stored))
            yield _NUMBERS_AS_TEXT(
                column=stored.shown,
                harm=harm,
                among=_FIRST_ROWS(rows=SAMPLE_ROWS) if census.rows >= SAMPLE_ROWS else _ALL_VALUES,
                blanks=census.blanks,
                words=census.words + census.decorated,
                cast=_cast(query, column, stored),
            )


def _harm(use: Use, census: _Census) -> Message | None:
    if use == "order":
        return _MISORDERED if census.misordered else None
    if census.decorated:
        return _MISREAD
    return _READ_AS_ZERO if use == "mean" and census.blanks + census.words else None


def _use_of(query: RanQuery, column: exp.Column) -> tuple[Use | None, exp.Expr]:
    """What is done with the column's values, and the widest expression of it alone on the way there."""
    node: exp.Expr = column
    widest, converted = node, False
    while isinstance(outer := node.parent, (*_STILL_TEXT, *_CONVERTING)):
        if isinstance(outer, exp.If | exp.Case) and node.arg_key == "this":
            return None, column
        converted |= isinstance(outer, _CONVERTING)
        others = [other for other in outer.find_all(exp.Column) if other != column]
        if not others and not isinstance(outer, exp.Distinct) and outer.arg_key != "ifs":
            widest = outer
        elif isinstance(outer, exp.If) and others and any(part == column for part in outer.this.walk()):
            return None, column
        node = outer
    coerces = query.dialect in _COERCING_DIALECTS
    if isinstance(outer, exp.Sum):
        return "sum" if coerces else None, widest
    if isinstance(outer, _MEANS) or (converted and isinstance(outer, exp.Min)):
        return "mean" if coerces else None, widest
    if converted:
        return "sum" if coerces and isinstance(outer, exp.Max | exp.Ordered) else None, widest
    is_ordered = isinstance(outer, exp.Min | exp.Max | exp.Ordered) or _is_sorted_by_position(node)
    return "order" if is_ordered or _is_compared_as_text(query, node) else None, widest


def _is_sorted_by_position(node: exp.Expr) -> bool:
    select = node.find_ancestor(exp.Select)
    order = select.args.get("order") if select else None
    if select is None or order is None:
        return False
    return any(projected(select, key.this) is node for key in order.expressions)


def _is_compared_as_text(query: RanQuery, node: exp.Expr) -> bool:
    """SQLite turns the number in `text > 100` into text, where MySQL turns the text into a number."""
    if not isinstance(node.parent, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
        return False
    bounds = [part for part in node.parent.iter_expressions() if part is not node]
    if query.dialect == "sqlite" and any(bound.is_number for bound in bounds):
        return True
    return any(bound.is_string and _NUMBER.fullmatch(bound.name) for bound in bounds)


def _may_hold_numbers_as_text(query: RanQuery, stored: Stored) -> bool:
    """A quick look, which spares most columns a census. In SQLite a numeric column can hold text too."""
    probes, name, kind = query.probes, query.catalog.source.quote(stored.column.name), stored.column.kind
    if kind != "text" and (query.dialect != "sqlite" or kind not in ("integer", "number", "other")):
        return False
    if kind != "text":
        if stored.table.primary_key == (stored.column.name,):
            return False
        sample = probes.sample(stored.table, [stored.column.name])
        return bool(probes.finds_a_row(f"SELECT 1 FROM {sample} WHERE typeof({name}) = 'text'"))
    profile = probes.profile(stored)
    if profile and profile.numbers_as_text:
        return True
    if profile:
        return any(_DECORATED.fullmatch(str(value)) for value in profile.values)
    sample = probes.sample(stored.table, [stored.column.name])
    first_rows = probes.limited(f"SELECT SUBSTR({name}, 1, 40) FROM {sample} WHERE {name} <> ''", _SAMPLE_ROWS)
    texts = [str(text) for (text,) in probes.rows(first_rows, limit=_SAMPLE_ROWS) or []]
    return any(_NUMBER.fullmatch(text) or _DECORATED.fullmatch(text) for text in texts)


def _filters(query: RanQuery, column: exp.Column, stored: Stored) -> Iterator[exp.Expr]:
    """The conditions on this column alone, here and in the queries that it comes from: they may drop the blanks."""
    step: exp.Expr | Stored = column
    while isinstance(step, exp.Column):
        select, aggregate = step.find_ancestor(exp.Select), step.find_ancestor(exp.Filter)
        conditions = conjuncts(select.args.get("where")) if select else []
        for condition in [*conditions, *conjuncts(aggregate.expression if aggregate else None)]:
            read = [query.names.stored(other) for other in condition.find_all(exp.Column)]
            is_own = any(part is column for part in condition.walk())
            if read and not is_own and all(other and other.column is stored.column for other in read):
                yield condition
        step = query.names.definitions(step)[0]


def _census(query: RanQuery, stored: Stored, conditions: list[exp.Expr]) -> _Census | None:
    """None where the column is not mostly numbers."""
    probes, name = query.probes, query.catalog.source.quote(stored.column.name)
    where = " AND ".join(f"({probes.sql(probes.on_column(condition, stored))})" for condition in conditions)
    sql = f"SELECT {name}, COUNT(*) FROM {probes.sample(stored.table, [stored.column.name])} WHERE {where or '1 = 1'}"
    sql += f" GROUP BY {name} ORDER BY {name}"

    def take() -> _Census | None:
        rows = probes.rows(sql, limit=SAMPLE_ROWS, keep=False)
        if rows is None:
            raise TimeoutError  # So that the failure is not remembered.
        census, numbers, words = _Census(), [], 0
        for value, count in rows:
            text = str(value)
            if value is None:
                continue
            census.rows += count
            if _NUMBER.fullmatch(text):
                numbers.append(float(text))
                continue
            if _DECORATED.fullmatch(text):
                census.decorated += count
                census.marks += "".join(mark for mark in _DECORATIONS if mark in text and mark not in census.marks)
                numbers.append(float(re.sub(r"[^\d.]", "", text)))
            elif text.strip():
                census.words, words = census.words + count, words + 1
            else:
                census.blanks += count
            census.misordered |= stored.column.kind != "text" or bool(census.words)
        census.misordered |= any(first > second for first, second in pairwise(numbers))
        only_placeholders = words <= 2 < len(numbers)  # Such as "N/A", however often.
        is_numeric = only_placeholders or census.words <= (1 - _NUMBER_SHARE) * (census.rows - census.blanks)
        if probes.is_larger_than_sample(stored.table):
            census.rows = SAMPLE_ROWS
        return census if numbers and is_numeric else None

    try:
        return query.catalog.remember(("census", sql), take)
    except TimeoutError:
        return None


def _cast(query: RanQuery, column: exp.Column, stored: Stored) -> str:
    """It must suit the whole column, not only the rows that this query keeps."""
    census = _census(query, stored, []) or _Census(words=1)
    text = query.probes.sql(column)
    for mark in census.marks:
        text = f"REPLACE({text}, '{mark}', '')"
    for_blanks, for_any = _CASTS.get(query.dialect, (_TRY_CAST, _TRY_CAST))
    return (for_any if census.words or census.rows >= SAMPLE_ROWS else for_blanks).format(text)
