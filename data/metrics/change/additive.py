"""A metric as sums over rows, or as a ratio of such sums. Only then do its segments' effects add up."""

from dataclasses import dataclass, replace

from sqlglot import exp

from iquery.data.metrics.definitions import Metric, SemanticLayer, grain_name
from iquery.data.metrics.expressions import function_of, is_aggregate, shown
from iquery.errors import Refused


@dataclass(frozen=True)
class Addend:
    weight: float
    grain: str
    total: exp.Expr  # A SUM, perhaps with a FILTER.


@dataclass(frozen=True)
class AdditiveForm:
    """`offset + scale * numerator / denominator`. Without a denominator it is a plain total."""

    numerator: tuple[Addend, ...] = ()
    denominator: tuple[Addend, ...] = ()
    scale: float = 1
    offset: float = 0

    def times(self, factor: float) -> "AdditiveForm":
        return replace(self, scale=self.scale * factor, offset=self.offset * factor)

    def weighted(self) -> tuple[Addend, ...]:
        return tuple(replace(addend, weight=addend.weight * self.scale) for addend in self.numerator)


def additive_form(metric: Metric, layer: SemanticLayer) -> AdditiveForm:
    def form(node: exp.Expr) -> AdditiveForm:
        if node.is_number:
            return AdditiveForm(offset=float(node.to_py()))
        if is_aggregate(node):
            return _of_aggregate(node, layer)
        if _changes_little(node):
            return form(node.this)
        if isinstance(node, exp.Neg):
            return form(node.this).times(-1)
        is_arithmetic = isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div)
        if is_arithmetic and (combined := _combined(node, form(node.this), form(node.expression))):
            return combined
        raise _refusal(node)

    return form(metric.tree)


def _changes_little(node: exp.Expr) -> bool:
    """Brackets, rounding, and the usual guards against NULL, zero and whole-number division."""
    if isinstance(node, exp.Nullif | exp.Coalesce):
        return all(other == exp.convert(0) for other in node.iter_expressions() if other is not node.this)
    is_fractional = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES)
    return is_fractional or isinstance(node, exp.Paren | exp.Round)


def _combined(node: exp.Expr, left: AdditiveForm, right: AdditiveForm) -> AdditiveForm | None:
    if isinstance(node, exp.Mul):
        constant, other = (right, left) if left.numerator else (left, right)
        return None if constant.numerator else other.times(constant.offset)
    if isinstance(node, exp.Div):
        if not right.numerator:
            return left.times(1 / right.offset) if right.offset else None
        is_plain = left.numerator and not (left.denominator or right.denominator or left.offset or right.offset)
        return (
            AdditiveForm(left.numerator, right.numerator, left.scale / right.scale)
            if is_plain and right.scale
            else None
        )
    right = right.times(-1) if isinstance(node, exp.Sub) else right
    offset = left.offset + right.offset
    if not left.numerator or not right.numerator:
        return replace(left if left.numerator else right, offset=offset)
    if left.denominator == right.denominator:
        return AdditiveForm(left.weighted() + right.weighted(), left.denominator, offset=offset)
    return None


def _of_aggregate(node: exp.Expr, layer: SemanticLayer) -> AdditiveForm:
    def total(value: exp.Expr) -> tuple[Addend]:
        summed = exp.Sum(this=value.copy())
        whole = exp.Filter(this=summed, expression=node.expression.copy()) if isinstance(node, exp.Filter) else summed
        return (Addend(1, grain.name, whole),)

    def count(value: exp.Expr) -> tuple[Addend]:
        is_star = isinstance(value, exp.Star)
        return total(exp.convert(1) if is_star else exp.case().when(exp.paren(value).is_(exp.null()), "0").else_("1"))

    function, grain = function_of(node), layer.entities[grain_name(node)]
    argument = function.this or exp.Star()
    if isinstance(function, exp.Count) and isinstance(argument, exp.Distinct):
        keys = argument.expressions
        if all(isinstance(key, exp.Column) for key in keys) and grain.is_key([key.name for key in keys]):
            argument = keys[0]
    if isinstance(argument, exp.Distinct) or not isinstance(function, exp.Sum | exp.Count | exp.CountIf | exp.Avg):
        raise _refusal(node)
    if isinstance(function, exp.Count):
        return AdditiveForm(count(argument))
    if isinstance(argument, exp.Column) and layer.binder.stored(argument).kind == "text":
        number = f"CAST(NULLIF(TRIM({argument.name}), '') AS DECIMAL(20, 4))"
        raise Refused(f"{shown(argument)} is text, and a blank would count as 0. Make it a number: {number}.")
    return AdditiveForm(total(argument), count(argument) if isinstance(function, exp.Avg) else ())


def _refusal(node: exp.Expr) -> Refused:
    return Refused(
        f"{shown(node)} does not add up over segments, so its change cannot be shared among them. "
        "Sums, counts, averages and a ratio of two totals can be explained."
    )
