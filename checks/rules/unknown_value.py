"""A comparison with a literal that no row matches. The engine is asked, so its collation has the last word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql import suggestions
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored

_FEW_VALUES = 8
_SURELY_A_SLIP = 0.8
_NUMERIC = ("integer", "number", "boolean")
_WRAPPERS = (exp.Lower, exp.Upper, exp.Trim, exp.Collate, exp.Paren)
_NUMBER = re.compile(r"\s*[-+]?[\d.]+(?:e[-+]?\d+)?\s*", re.I)
_DATE = re.compile(r"\d{4}[-/]\d\d.*")

_DOUBT = Message("{column} lacks the value {value}", "{column} 中没有 {value} 这个值")
_NO_VALUE = Message("{column} has no value {value}.", "{column} 中没有 {value} 这个值。")
_NO_VALUE_LIKE = Message("{column} has no value like {value}.", "{column} 中没有与 {value} 匹配的值。")
_CHECK_SPELLING = Message("Check its spelling, its case and the column.", "请检查拼写、大小写以及列是否正确。")
_HELD_ELSEWHERE = Message("{value} is a value of {column}.", "{value} 是 {column} 的值。")
_NEAREST = Message("The nearest stored: {values}.", "最接近的已有值：{values}。")
_ALL_VALUES = Message("Its values are {values}.", "它的值有 {values}。")
_SOME_VALUES = Message("Its values look like {values}.", "它的值形如 {values}。")


@dataclass(frozen=True)
class _Comparison:
    condition: exp.Expr
    subject: exp.Expr
    literal: exp.Literal
    is_one_of_several: bool

    @property
    def is_pattern(self) -> bool:
        return isinstance(self.condition, exp.Like | exp.ILike)

    @property
    def excludes(self) -> bool:
        negated = isinstance(self.condition.parent, exp.Not) or self.condition.args.get("negate")
        return bool(negated or isinstance(self.condition, exp.NEQ | exp.NullSafeNEQ))


def unknown_value(query: RanQuery) -> Iterator[Message]:
    seen = set()
    for comparison in _comparisons(query):
        readings = _readings(query, comparison.subject)
        key = (*(str(stored) for stored, _ in readings), comparison.literal.name)
        if not readings or key in seen or (comparison.is_pattern and not comparison.literal.name.strip("%")):
            continue
        seen.add(key)
        is_unknown = all(_is_missing(query, comparison, stored, subject) for stored, subject in readings)
        if is_unknown and (message := _message(query, comparison, readings[0][0])):
            yield message.at(comparison.condition)


def _comparisons(query: RanQuery) -> Iterator[_Comparison]:
    for node in query.find(exp.Predicate, exp.Case):
        for subject, others in _sides(node):
            for other in others:
                if literal := _literal(query, other):
                    yield _Comparison(node, subject, literal, is_one_of_several=len(others) > 1)


def _sides(node: exp.Expr) -> list[tuple[exp.Expr, list[exp.Expr]]]:
    """What is tested, and the values that it is tested against."""
    if isinstance(node, exp.EQ | exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
        if isinstance(node.expression, exp.Any | exp.All) and (listed := node.expression.find(exp.Array)):
            return [(node.this, listed.expressions)]
        return [(node.this, [node.expression]), (node.expression, [node.this])]
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
        return [(node.this, [node.expression])]
    if isinstance(node, exp.In):
        return [(node.this, node.expressions)]
    if isinstance(node, exp.Case) and node.this:
        return [(node.this, [branch.this for branch in node.args["ifs"]])]
    return []


def _literal(query: RanQuery, node: exp.Expr) -> exp.Literal | None:
    if isinstance(node, exp.Paren):
        return _literal(query, node.this)
    if isinstance(node, exp.National):
        return exp.Literal.string(node.name)
    if isinstance(node, exp.Lower | exp.Upper) and node.this.is_string and node.this.name.isascii():
        return exp.Literal.string(node.this.name.lower() if isinstance(node, exp.Lower) else node.this.name.upper())
    if isinstance(node, exp.Boolean):
        return exp.Literal(this=str(int(node.this)), is_string=False)
    # SQLite reads "Male" as text where no column has that name.
    in_quotes = query.dialect == "sqlite" and isinstance(node, exp.Column) and not node.table and node.this.quoted
    if in_quotes and isinstance(node, exp.Column) and not query.names.definitions(node):
        return None if query.catalog.settings.hide else exp.Literal.string(node.name)
    return node if isinstance(node, exp.Literal) else None


def _readings(query: RanQuery, subject: exp.Expr) -> list[tuple[Stored, exp.Expr]]:
    """The stored columns behind an expression, each with that expression rewritten to read it directly."""
    readings, seen = [], set()
    waiting: list[tuple[exp.Expr | Stored, tuple[exp.Expr, ...]]] = [(subject, ())]
    while waiting:
        node, wrappers = waiting.pop(0)
        if id(node) in seen:
            continue
        seen.add(id(node))
        as_text = isinstance(node, exp.Cast) and node.to.is_type("binary", *exp.DataType.TEXT_TYPES)
        if isinstance(node, Stored):
            reading: exp.Expr = exp.column(exp.to_identifier(node.column.name, quoted=True))
            for wrapper in reversed(wrappers):
                inner, reading = reading, wrapper.copy()
                reading.set("this", inner)
            readings.append((node, reading))
        elif isinstance(node, exp.Column) and (definitions := query.names.definitions(node)):
            waiting += [(each, wrappers) for each in definitions]
        elif isinstance(node, _WRAPPERS) or as_text:
            waiting.append((node.this, (*wrappers, node)))
        else:
            return []
    return readings


def _is_missing(query: RanQuery, comparison: _Comparison, stored: Stored, subject: exp.Expr) -> bool:
    literal, kind, probes = comparison.literal, stored.column.kind, query.probes
    if kind in _NUMERIC:
        if _NUMBER.fullmatch(literal.name) or comparison.is_pattern or query.dialect not in ("sqlite", "mysql"):
            return False
        if query.dialect == "mysql":  # It reads any word as 0, and so matches the wrong rows.
            return True
    elif kind != "text" and (stored.column.type or literal.is_number):
        return False
    elif query.dialect == "mysql" and literal.is_number:
        values = suggestions.stored_values(query, stored)
        return bool(values) and not any(map(_NUMBER.fullmatch, values)) and "enum" not in stored.column.type.lower()
    profile = probes.profile(stored)
    if profile and isinstance(subject, exp.Column) and literal.name in profile.values:
        return False
    if query.held_for_some_row(comparison.condition) and not (comparison.excludes or comparison.is_one_of_several):
        return False
    operator = type(comparison.condition) if comparison.is_pattern else exp.EQ
    test = probes.sql(operator(this=subject.copy(), expression=literal.copy()))
    doubt = _DOUBT(column=stored.shown, value=probes.sql(literal))
    return probes.exists(f"SELECT 1 FROM {probes.table(stored)} WHERE {test}", doubt) is False


def _message(query: RanQuery, comparison: _Comparison, stored: Stored) -> Message | None:
    literal = comparison.literal
    text = literal.name.replace("%", "") if comparison.is_pattern else literal.name
    values = suggestions.stored_values(query, stored)
    meant, likeness = _meant(query, text, stored, values, comparison.is_pattern)
    wrong_type = (stored.column.kind in _NUMERIC) != literal.is_number
    # Finding no blanks, or nothing on some day, is an answer, and excluding what isn't there does no harm.
    needs_a_slip = comparison.excludes or not text.strip() or _DATE.fullmatch(text)
    if needs_a_slip and likeness < _SURELY_A_SLIP and not wrong_type:
        return None
    shown = quoted(literal.name) if literal.is_string else literal.name
    fact = (_NO_VALUE_LIKE if comparison.is_pattern else _NO_VALUE)(column=stored.shown, value=shown)
    if not values or not query.probes.shows_values(stored):
        return fact + _CHECK_SPELLING
    if likeness < 1 and not wrong_type and (holder := suggestions.held_elsewhere(query, text, stored)):
        fact += _HELD_ELSEWHERE(value=quoted(holder[1]), column=holder[0].shown)
    if meant:
        return fact + _NEAREST(values=_listed(meant, stored))
    if len(values) <= _FEW_VALUES and not query.probes.is_larger_than_sample(stored.table):
        return fact + _ALL_VALUES(values=_listed(values, stored))
    return fact + _SOME_VALUES(values=_listed(values[: len(values) if len(values) <= _FEW_VALUES else 3], stored))


def _meant(query: RanQuery, text: str, stored: Stored, values: list[str], as_part: bool) -> tuple[list[str], float]:
    """The values that were probably meant, and how like the text the best is."""
    if _DATE.fullmatch(text):  # The next day is no slip of the pen, but the same day stored with its time is.
        timed = [value for value in values if value.startswith(text)][:1]
        return timed, len(timed)
    near = suggestions.nearest(text, values, as_part=as_part)
    if not near or near[0][1] < 1:
        named = suggestions.labelled(text, stored)
        if not named and query.probes.is_larger_than_sample(stored.table):
            named = suggestions.in_another_case(query, text, stored)
        if named:
            return [value for value in named if value != text], float(text not in named)
    return [value for value, _ in near], near[0][1] if near else 0


def _listed(values: list[str], stored: Stored) -> str:
    numeric = stored.column.kind in _NUMERIC
    return ", ".join(value if numeric and _NUMBER.fullmatch(value) else quoted(value) for value in values)
