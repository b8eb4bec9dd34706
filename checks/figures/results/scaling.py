"""Whether a written number is a fair way to tell a value: rounded, rescaled, in per cent or in another unit."""

import math

from iquery.checks.figures.results.evidence import Series
from iquery.checks.figures.results.quantities import Quantity, cell
from iquery.checks.figures.text.mentions import Mention
from iquery.checks.figures.text.units import Unit, conversions

_METRES = Unit("length", (1,))


def scale_for(mention: Mention, quantity: Quantity) -> float | None:
    """What the value is multiplied by to give the number as written; None where it gives another."""
    if not math.isfinite(quantity.value):
        return None
    if quantity.ref and quantity.value * mention.sign < 0:  # A working may subtract either way round.
        return None
    return next((scale for scale in scales(mention, quantity) if mention.stands_for(abs(quantity.value * scale))), None)


def scales(mention: Mention, quantity: Quantity) -> list[float]:
    """The likeliest first."""
    found: list[float] = []
    column = quantity.ref.column if quantity.ref and not quantity.is_count_of_rows else None
    if mention.form == "times" and column and column.is_amount and mention.after.startswith((" the ", " as ")):
        return []  # A multiple is no count.
    if not mention.is_rate:
        stored = {each.scale for each in quantity.columns}
        worked_in_it = [1.0] if quantity.constants & {mention.scale, 1 / mention.scale} else []
        found += [factor / mention.scale for factor in conversions(quantity.unit, mention.unit)] + worked_in_it
        found += [scale / mention.scale for scale in stored - {1}]
    elif quantity.is_fraction:
        found.append(100 / mention.scale)
    elif not quantity.ref:
        found += [1 / mention.scale] if quantity.hundreds > 0 else [1 / mention.scale, 100 / mention.scale]
    elif column and column.is_measure and not column.is_amount:
        may_be_a_fraction = column.is_rate or (abs(quantity.value) <= 1 and not column.is_whole)
        found += [
            1 / mention.scale,
            *([100 / mention.scale] if may_be_a_fraction and "100" not in column.evidence.step.code else []),
        ]
        found += [100 / mention.scale] if column.evidence.printed else []
    if mention.borrowed:
        found += conversions(quantity.unit, _METRES if mention.scale == 1e6 and quantity.unit else mention.unit)
    return found


def rows_near(mention: Mention, column: Series) -> list[int]:
    """Those whose value may be the mention's, found without a look at each."""
    low, high = mention.span
    low, high = min(low, mention.size * 0.995), max(high, mention.size * 1.005)
    likely = {*scales(mention, cell(column, 0)), *([100 / mention.scale] if mention.is_rate else [])}
    return sorted({row for scale in likely for row in column.rows_between(low / scale, high / scale)})
