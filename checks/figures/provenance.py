"""Between a figure's record and the quantity behind it."""

import re
from collections.abc import Sequence

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.quantities import Quantity, aggregate, cell, row_count
from iquery.checks.figures.text.mentions import Mention
from iquery.checks.figures.tracing.expressions import CellAddress, Expression, Operation, parse_formula
from iquery.checks.figures.tracing.given import IN_A_FINDING, SET_IN_CODE
from iquery.records import Cell, Figure


def steps_quoted(figures: Sequence[Figure]) -> set[int]:
    """The steps whose results the figures come from."""
    return {step for figure in figures if figure.how not in (SET_IN_CODE, IN_A_FINDING) for step in figure.steps}


def record_of(traced: Traced, draft: Draft) -> Figure:
    start, end = draft.prose.in_markdown(traced.mention.start, traced.mention.end)
    figure = Figure(
        draft.prose.markdown[start:end], traced.origin or "unsupported", how=traced.how, start=start, end=end
    )
    figure.steps = [] if traced.step is None else [traced.step]
    figure.reason = "" if traced.origin else traced.reason
    if traced.origin and (quantity := traced.quantity):
        figure.formula, figure.cells = quantity.provenance()
        figure.steps = sorted({each.step for each in figure.cells if each.turn is None})
        figure.decimals = traced.mention.decimals
        figure.scale = -traced.scale if quantity.value * (traced.mention.sign or 1) < 0 else traced.scale
        figure.how = traced.how if quantity.ref and quantity.ref.of in ("cell", "rows") else quantity.written()
    return figure


def quantity_of(figure: Figure, results: Sequence[Evidence], turn: int | None = None) -> Quantity | None:
    """The figure's formula on these results, each row found by its label. `turn` is the figure's own among them."""
    cells = [_found_again(each, results, each.turn or turn) for each in figure.cells]
    if not figure.formula or not all(cells):
        return None

    def built(expression: Expression) -> Quantity:
        if isinstance(expression, Operation):
            return built(expression.left).combined(expression.sign, built(expression.right))
        if isinstance(expression, CellAddress) and (found := cells[expression.row]):
            return found
        assert isinstance(expression, Mention)
        return Quantity(expression.value)

    return built(parse_formula(re.sub(r"\{(\d+)}", r"@:\1:0", figure.formula)))


def _found_again(place: Cell, results: Sequence[Evidence], turn: int | None) -> Quantity | None:
    for evidence in results:
        if (evidence.turn, evidence.position, evidence.printed) != (turn, place.step, place.printed):
            continue
        if place.of == "rows":
            return row_count(evidence)
        if not (column := evidence.column(place.column)):
            return None
        if place.of != "cell":
            return aggregate(column, place.of, place.test)
        rows = [row for row in range(evidence.size) if evidence.has_label(row, place.label)]
        if len(rows) > 1:  # The label does not tell them apart, so the position must.
            rows = [row for row in rows if row == place.row]
        return cell(column, rows[0]) if rows and rows[0] in column.values else None
    return None
