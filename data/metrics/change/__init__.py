"""Why a metric differs between two sets of rows, with no model. docs/metrics.md describes the method."""

from collections.abc import Sequence

from sqlglot import exp

from iquery.data.metrics.change.additive import additive_form
from iquery.data.metrics.change.columns import MOST_VALUES, Dimension, Omission, chosen_dimensions, likely_dimensions
from iquery.data.metrics.change.cube import ROWS, Cube, totals_by
from iquery.data.metrics.change.effects import effects_of, reversal_in, tidy, value_of
from iquery.data.metrics.change.evidence import Noise
from iquery.data.metrics.change.reader import CubeReader
from iquery.data.metrics.change.search import (
    LEAST_PART,
    columns_to_combine,
    find_segments,
    values_to_keep,
)
from iquery.data.metrics.definitions import Metric, SemanticLayer
from iquery.data.metrics.expressions import columns_in, conditions_in
from iquery.data.metrics.names import Vantage
from iquery.errors import Refused
from iquery.records import Explanation

MOST_CELLS = 50_000
_MOST_CHOSEN_VALUES = 20_000


def explain_change(layer: SemanticLayer, metric: str, before: str, after: str, by: Sequence[str] = ()) -> Explanation:
    """Its figures. The words, the table and the chart are the tool's to add."""
    binder = layer.binder
    sides = [binder.parse(before), binder.parse(after)]
    measured = layer.metric(metric, [entity for side in sides for entity in binder.tables_named(side)])
    form, grains = additive_form(measured, layer), layer.grains(measured)
    is_ratio = bool(form.denominator)
    if by:
        dimensions, left_out = chosen_dimensions(layer, by), dict[str, Omission]()
    else:
        bound = [binder.rows(side, Vantage(grains, grains[0])) for side in sides]
        dimensions, left_out = likely_dimensions(layer, grains, _ruled_out(measured, *bound))
    reader = CubeReader(layer, form, grains, sides)
    cube, margins, is_narrowed = _read(reader, dimensions, left_out, is_ratio=is_ratio)

    whole = cube.sums.sum(-1)
    old, new = (value_of(whole[:, side], form) if whole[ROWS, side] else None for side in (0, 1))
    if old is None or new is None:
        side, condition = (0, before) if old is None else (1, after)
        raise Refused(f"`{condition}` selects {'rows whose denominator is 0' if whole[ROWS, side] else 'no rows'}.")
    noise = Noise(cube.sums, is_ratio=is_ratio, margins=margins)
    own = [margin for margin in margins if margin.dimensions[0] in cube.dimensions]
    combined = columns_to_combine(own, cube.size, is_ratio=is_ratio)
    segments, membership = find_segments(cube, noise, (new - old) / (form.scale or 1), combined)
    *causes, rest = effects_of(segments, totals_by(membership, cube.sums), form)
    while causes and abs(causes[-1].effect) < LEAST_PART * abs(new - old):  # Its mix and rate cancel out.
        membership = membership.clip(max=len(causes) - 1)
        *causes, rest = effects_of(causes[:-1], totals_by(membership, cube.sums), form)
    is_real = noise.is_change_real
    return Explanation(
        "explain_change",
        {"metric": metric, "before": before, "after": after, **({"by": list(by)} if by else {})},
        before=old,
        after=new,
        change=tidy(new - old, old),
        causes=causes,
        rest=rest,
        verdict="segments" if causes else "unchanged" if old == new else "everywhere" if is_real else "noise",
        simpsons_paradox=reversal_in(margins, form) if causes or is_real else None,
        tried=[margin.dimensions[0].name for margin in margins],
        left_out=dict(left_out),
        narrowed=is_narrowed or len(combined) < len(own),
        notes=reader.notes,
    )


def _ruled_out(metric: Metric, before: exp.Expr, after: exp.Expr) -> dict[tuple[str, str], Omission]:
    """What the metric is made of, and what tells the two sides apart, would explain the change by itself."""
    differing = set(conditions_in(before)) ^ set(conditions_in(after))
    measured: dict[tuple[str, str], Omission] = {
        (each.table, each.name): "measured" for each in columns_in(metric.tree)
    }
    return measured | {(each.table, each.name): "sides" for each in columns_in(*differing)}


def _read(
    reader: CubeReader, dimensions: list[Dimension], left_out: dict[str, Omission], *, is_ratio: bool
) -> tuple[Cube, list[Cube], bool]:
    """The cube, each column's own totals, and whether the cube had to be narrowed. Adds to `left_out`.

    One query does where the cells are few. Otherwise each column is read alone, and then the notable values together.
    """
    cube = reader.read(dimensions, MOST_CELLS) if reader.likely_cells(dimensions) <= MOST_CELLS else None
    margins: dict[int, Cube] = {}
    for at, dimension in enumerate(dimensions):
        limit = MOST_VALUES if dimension.distinct else _MOST_CHOSEN_VALUES
        margin = cube.of([at]) if cube else reader.read([dimension], limit)
        if not margin or margin.size > limit:
            left_out[dimension.name] = "many_values"
        elif dimension.distinct and _follows_sides(margin):
            left_out[dimension.name] = "sides"
        elif margin.size > 1:
            margins[at] = margin
    useful = list(margins.values())
    if cube:
        return cube.of(list(margins)), useful, False
    best = [useful[at] for at in columns_to_combine(useful, 10 * MOST_CELLS, is_ratio=is_ratio)]
    kept = values_to_keep(best, MOST_CELLS, is_ratio=is_ratio)
    if not (cube := reader.read([margin.dimensions[0] for margin in best], MOST_CELLS, kept)):
        raise Refused("The data changed while it was read. Try again.")
    return cube, useful, bool(kept) or len(best) < len(useful)


def _follows_sides(margin: Cube) -> bool:
    """As the week does, where two months are compared: most rows of each side have a value that the other lacks."""
    rows = margin.sums[ROWS]
    return bool((rows[:, (rows == 0).any(0)].sum(-1) > rows.sum(-1) / 2).all())
