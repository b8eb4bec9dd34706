"""A whole number divided by another, on an engine that drops the fraction."""

from collections.abc import Iterator, Sequence

from sqlglot import Dialect, exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored, grouped_by

_ALWAYS_WHOLE = (exp.Count, exp.CountIf, exp.Length, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Null, exp.Predicate)
_AS_ITS_ARGUMENT = (exp.Paren, exp.Neg, exp.Abs, exp.Min, exp.Max, exp.Nullif, exp.Window, exp.Filter, exp.Alias)
_AS_ALL_ITS_PARTS = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Coalesce, exp.Distinct, exp.Greatest, exp.Least)

_DROPS_FRACTION = Message(
    "{division} divides whole numbers, and this engine drops the fraction. Write {corrected} instead.",
    "{division} 是整数相除，此数据库会舍去小数部分。请改写为 {corrected}。",
)


def integer_division(query: RanQuery) -> Iterator[Message]:
    for division in query.find(exp.Div):
        if not Dialect.get_or_raise(query.dialect).TYPED_DIVISION or _is_meant(division):
            continue
        if not isinstance(division.this.unnest(), exp.Div) and _is_whole(query, division):
            corrected = division.copy()
            corrected.set("this", exp.Mul(this=exp.Literal.number("1.0"), expression=corrected.this))
            yield _DROPS_FRACTION(division=query.shown(division), corrected=query.probes.sql(corrected))


def _is_meant(division: exp.Div) -> bool:
    """Bands such as `age / 10 * 10`, and an explicit FLOOR."""
    outer = division.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    if isinstance(outer, exp.Floor) or (isinstance(outer, exp.Cast) and outer.to.is_type(*exp.DataType.INTEGER_TYPES)):
        return True
    divisor = division.expression
    if not divisor.is_int:
        return False
    if division.this.is_int:
        return not divisor.to_py() or division.this.to_py() % divisor.to_py() == 0
    select = division.find_ancestor(exp.Select)
    is_group = select and any(part == division for key in grouped_by(select) for part in key.walk())
    scaled_back = isinstance(outer, exp.Mul) and divisor in (outer.this, outer.expression)
    is_position = division.find_ancestor(exp.Limit, exp.Offset) or (divisor.to_py() == 2 and isinstance(outer, exp.In))
    return bool(is_group or scaled_back or is_position or isinstance(outer, exp.Mod) or divisor.to_py() == 1)


def _is_whole(query: RanQuery, expression: exp.Expr) -> bool:
    """Whether all that it is made of is whole. Each part is visited once, however many names lead to it."""
    waiting: list[exp.Expr | Stored] = [expression]
    seen = set()
    while waiting:
        node = waiting.pop()
        if id(node) not in seen and not isinstance(node, Stored):
            seen.add(id(node))
            if (parts := _deciding_parts(query, node)) is None:
                return False
            waiting += [part for part in parts if part is not None]
        elif isinstance(node, Stored) and not _holds_integers(query, node):
            return False
    return True


def _deciding_parts(query: RanQuery, node: exp.Expr) -> Sequence[exp.Expr | Stored | None] | None:
    """What must be whole for the node to be. None where it is not, whatever its parts are."""
    match node:
        case exp.Column():
            return query.names.definitions(node) or None
        case exp.Cast():
            return [] if node.to.is_type(*exp.DataType.INTEGER_TYPES) else None
        case exp.Sum():
            return None if query.dialect == "postgres" and _is_bigint(query, node.this) else [node.this]
        case exp.Case():
            return [*node.args["ifs"], node.args.get("default")]
        case exp.If():
            return [node.args.get("true"), node.args.get("false")]
        case exp.Subquery():
            return inner.expressions[:1] if isinstance(inner := node.unnest(), exp.Select) else None
    if isinstance(node, (*_AS_ITS_ARGUMENT, exp.Lag, exp.Lead)):
        return [node.this]
    if isinstance(node, _AS_ALL_ITS_PARTS):
        return list(node.iter_expressions())
    return [] if node.is_int or isinstance(node, (*_ALWAYS_WHOLE, exp.Connector, exp.Not)) else None


def _holds_integers(query: RanQuery, stored: Stored) -> bool:
    """In SQLite the value has the type, and a DECIMAL column keeps 5.00 as the integer 5."""
    if query.dialect != "sqlite":
        return stored.column.kind == "integer"
    sample = query.probes.sample(stored.table, [stored.column.name], 1000)
    types = query.probes.screen(f"SELECT DISTINCT typeof({query.probes.name(stored)}) FROM {sample}", limit=5)
    kinds = {kind for (kind,) in types} - {"null"}
    return kinds == {"integer"} if kinds else stored.column.kind == "integer"


def _is_bigint(query: RanQuery, expression: exp.Expr) -> bool:
    """PostgreSQL sums a bigint, and so a count or a sum, as numeric."""
    waiting: list[exp.Expr | Stored] = [expression]
    seen = set()
    while waiting:
        node = waiting.pop()
        if isinstance(node, Stored):
            if node.column.type.lower() in ("bigint", "int8"):
                return True
        elif isinstance(node, exp.Count | exp.Sum | exp.RowNumber) or (
            isinstance(node, exp.Cast) and node.to.is_type("bigint")
        ):
            return True
        elif id(node) not in seen and not isinstance(node, exp.Predicate | exp.Cast):
            seen.add(id(node))
            waiting += query.names.definitions(node) if isinstance(node, exp.Column) else node.iter_expressions()
    return False
