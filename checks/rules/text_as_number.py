"""Numbers kept as text: they sort by their characters, and some engines read a blank or a word as 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.probes import SAMPLE_ROWS, Rows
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
_NUMBER_TYPES = {"sqlite": "REAL", "mysql": "DOUBLE", "postgres": "NUMERIC"}
_IS_NUMBER = {
    "sqlite": "{0} GLOB '*[0-9]*' AND TRIM({0}) NOT GLOB '*[^0-9.eE+-]*'",
    "mysql": "TRIM({0}) REGEXP '^[-+]?[0-9]*[.]?[0-9]+$'",
    "postgres": "TRIM({0}) ~ '^[-+]?[0-9]*[.]?[0-9]+$'",
}
_TRY_CAST = "TRY_CAST(TRIM({0}) AS DOUBLE)"

_DOUBT = Message("the text in {column} is misread as numbers", "{column} 中的文本被错误地当作数字")
_NUMBERS_AS_TEXT = Message(
    "{column} holds numbers as text, so {harm}. Of its values, {blanks:,} are blank and {words:,} are not numbers. "
    "Use {cast} instead.",
    "{column} 以文本形式存放数字，因此{harm}。其中 {blanks:,} 个为空白，{words:,} 个不是数字。请改用 {cast}。",
)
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
                blanks=census.blanks,
                words=census.words + census.decorated,
                cast=_cast(query, column, stored),
            ).at(column.parent)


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
    probes, kind = query.probes, stored.column.kind
    if kind != "text" and (query.dialect != "sqlite" or kind not in ("integer", "number", "other")):
        return False
    if kind != "text":
        if stored.table.primary_key == (stored.column.name,):
            return False
        rows = probes.screened_rows(stored)
        return bool(probes.screen(f"SELECT 1 FROM {rows} WHERE typeof({probes.name(stored)}) = 'text' LIMIT 1"))
    profile = probes.profile(stored)
    if profile and profile.numbers_as_text:
        return True
    if profile:
        return any(_DECORATED.fullmatch(str(value)) for value in profile.values)
    texts = [str(value) for value in probes.first_values(stored) if str(value).strip()]
    return not texts or any(_NUMBER.fullmatch(text) or _DECORATED.fullmatch(text) for text in texts)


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


def _values(query: RanQuery, stored: Stored, conditions: list[exp.Expr]) -> Rows:
    """Values with their counts. Of a large table's numbers, a few stand for the rest."""
    probes, name, doubt = query.probes, query.probes.name(stored), _DOUBT(column=stored.shown)
    where = " AND ".join(f"({probes.sql(probes.on_column(condition, stored))})" for condition in conditions)
    rest = f"FROM {probes.table(stored)} WHERE {where or '1 = 1'}"
    if not probes.is_larger_than_sample(stored.table):
        each = f"SELECT {name}, COUNT(*) {rest} GROUP BY {name}"
        return probes.settle(each, doubt, limit=SAMPLE_ROWS) or []
    # Numbers of one length, with the point in one place, sort alike as text; so the ends of each such group will do.
    is_number = _IS_NUMBER.get(query.dialect, f"{_TRY_CAST} IS NOT NULL").format(name)
    point = probes.sql(exp.StrPosition(this=exp.var(name), substr=exp.Literal.string(".")))
    groups = f"CASE WHEN {is_number} THEN NULL ELSE {name} END, LENGTH({name}), {point}, SUBSTR({name}, 1, 1)"
    ends = f"SELECT MIN({name}), MAX({name}), COUNT(*) {rest} GROUP BY {groups}"
    rows = probes.settle(ends, doubt, limit=SAMPLE_ROWS) or []
    return [row for low, high, count in rows for row in ((low, count), (high, 0))[: 1 + (low != high)]]


def _census(query: RanQuery, stored: Stored, conditions: list[exp.Expr]) -> _Census | None:
    """None where the column is not mostly numbers."""
    census, words = _Census(), 0
    numbers: list[tuple[str, float]] = []
    for value, count in _values(query, stored, conditions):
        text = str(value)
        if value is None:
            continue
        census.rows += count
        if _NUMBER.fullmatch(text):
            numbers.append((text if isinstance(value, str) else "", float(text)))
            continue
        if _DECORATED.fullmatch(text):
            census.decorated += count
            census.marks += "".join(mark for mark in _DECORATIONS if mark in text and mark not in census.marks)
            numbers.append((text, float(re.sub(r"[^\d.]", "", text))))
        elif text.strip():
            census.words, words = census.words + count, words + 1
        else:
            census.blanks += count
        census.misordered |= stored.column.kind != "text" or bool(census.words)
    census.misordered |= any(first > second for (_, first), (_, second) in pairwise(sorted(numbers)))
    only_placeholders = words <= 2 < len(numbers)  # Such as "N/A", however often.
    is_numeric = only_placeholders or census.words <= (1 - _NUMBER_SHARE) * (census.rows - census.blanks)
    return census if numbers and is_numeric else None


def _cast(query: RanQuery, column: exp.Column, stored: Stored) -> str:
    """It must suit the whole column, not only the rows that this query keeps."""
    census = _census(query, stored, []) or _Census(words=1)
    text = query.probes.sql(column)
    for mark in census.marks:
        text = f"REPLACE({text}, '{mark}', '')"
    if not (number := _NUMBER_TYPES.get(query.dialect)):
        return _TRY_CAST.format(text)
    if census.words:
        return f"CASE WHEN {_IS_NUMBER[query.dialect].format(text)} THEN CAST({text} AS {number}) END"
    return f"CAST(NULLIF(TRIM({text}), '') AS {number})"
