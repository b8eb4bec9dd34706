"""The parser of workings. An expression is only ever read, never executed."""

import re
from dataclasses import dataclass

from iquery.checks.figures.results.quantities import TEST
from iquery.checks.figures.text.mentions import Mention, mentions_in
from iquery.checks.figures.text.prose import plain_digits
from iquery.records import CellKind

LONGEST, DEEPEST = 600, 12
_FUNCTIONS: dict[str, CellKind] = {
    "sum": "sum",
    "mean": "mean",
    "avg": "mean",
    "count": "count",
    "min": "min",
    "max": "max",
}
_SIGNS = str.maketrans("×÷–＊／＞＜＝", "*/-*/><=")
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<function>{"|".join(_FUNCTIONS)})\s*\((?P<argument>(?:[^()]|\((?:[^()]|\([^()]*\))*\))+)\)
    | @(?P<address>[\w-]*:\d+:\d+)
    | (?P<number>[$€£¥]?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d{{1,3}})?(?:%|[万亿]|[kM]\b)?)
    | (?P<name>[^\W\d]\w*)
    | (?P<mark>[-+*/()])
    )\s*""",
    re.X | re.I,
)


class MalformedWorking(ValueError):
    pass


@dataclass(frozen=True)
class ColumnCall:
    """Such as sum(total). With `of` "cell", a bare column's name."""

    of: CellKind
    column: str
    test: str = ""


@dataclass(frozen=True)
class CellAddress:
    """`@step:row:column`, by the step's id. The built-in analyst knows its cells, and writes these."""

    step: str
    row: int
    column: int


@dataclass(frozen=True)
class Operation:
    sign: str
    left: "Expression"
    right: "Expression"


Operand = Mention | ColumnCall | CellAddress
Expression = Operand | Operation


def parse(text: str) -> Expression:
    if len(text) > LONGEST:
        raise MalformedWorking
    return _parsed(plain_digits(text).translate(_SIGNS), DEEPEST)


def is_readable(text: str) -> bool:
    try:
        return bool(parse(text))
    except MalformedWorking:
        return False


def parse_formula(text: str) -> Expression:
    """One of our own, which may hold several workings inside one another."""
    return _parsed(text, 200)


def _parsed(text: str, room: int) -> Expression:
    tokens: list[Operand | str] = []
    at = 0
    while at < len(text):
        if not (found := _TOKEN.match(text, at)):
            raise MalformedWorking
        tokens.append(_token(found))
        at = found.end()
    tokens.reverse()
    expression = _sum(tokens, room)
    if tokens:
        raise MalformedWorking
    return expression


def operands_of(expression: Expression) -> list[Operand]:
    if isinstance(expression, Operation):
        return [*operands_of(expression.left), *operands_of(expression.right)]
    return [expression]


def _token(found: re.Match[str]) -> Operand | str:
    if found["function"]:
        argument = found["argument"].strip()
        test = TEST.search(argument) if found["function"].lower() == "count" else None
        column = argument[: test.start()] if test else argument
        return ColumnCall(
            _FUNCTIONS[found["function"].lower()], column.strip(" \"'`"), " ".join(test.groups()) if test else ""
        )
    if found["address"]:
        step, row, position = found["address"].split(":")
        return CellAddress(step, int(row), int(position))
    if found["number"]:
        if not (numbers := mentions_in(found["number"])):
            raise MalformedWorking
        return numbers[0]
    return ColumnCall("cell", found["name"]) if found["name"] else found["mark"]


def _sum(tokens: list[Operand | str], room: int) -> Expression:
    expression = _product(tokens, room)
    while tokens and tokens[-1] in ("+", "-"):
        expression = Operation(str(tokens.pop()), expression, _product(tokens, room))
    return expression


def _product(tokens: list[Operand | str], room: int) -> Expression:
    expression = _factor(tokens, room)
    while tokens and tokens[-1] in ("*", "/"):
        expression = Operation(str(tokens.pop()), expression, _factor(tokens, room))
    return expression


def _factor(tokens: list[Operand | str], room: int) -> Expression:
    if not tokens or room < 0:
        raise MalformedWorking
    token = tokens.pop()
    if token == ColumnCall("cell", "abs") or token == "+":  # A figure's sign is checked as a direction.
        return _factor(tokens, room - 1)
    if token == "-":
        inner = _factor(tokens, room - 1)
        if isinstance(inner, Mention):
            return Mention(inner.start, inner.end, inner.size, inner.decimals, -1, inner.form, inner.scale)
        return Operation("-", Mention(0, 0, 0), inner)
    if token == "(":
        inner = _sum(tokens, room - 1)
        if not tokens or tokens.pop() != ")":
            raise MalformedWorking
        return inner
    if isinstance(token, str):
        raise MalformedWorking
    return token
