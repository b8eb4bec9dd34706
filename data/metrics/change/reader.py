"""A cube from the database. The engine aggregates, and only a bounded number of totals come here."""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf, prod
from typing import Any

import numpy as np
from sqlglot import exp

from iquery.data.metrics.change.additive import Addend, AdditiveForm
from iquery.data.metrics.change.columns import Dimension
from iquery.data.metrics.change.cube import OTHER, Cube, Floats, Integers
from iquery.data.metrics.definitions import SemanticLayer
from iquery.data.metrics.entities import Entity
from iquery.data.metrics.expressions import bracketed
from iquery.data.metrics.names import Vantage
from iquery.data.metrics.rows import JoinedRows
from iquery.errors import Refused
from iquery.values import plain

KeptValues = Mapping[Dimension, Sequence[Any]]

_BEFORE, _AFTER = 1, 2  # A row may be on both sides, as where a part is compared with the whole.


class CubeReader:
    def __init__(self, layer: SemanticLayer, form: AdditiveForm, grains: Sequence[Entity], sides: Sequence[exp.Expr]):
        self.notes: list[str] = []
        self._layer, self._form, self._grains, self._sides = layer, form, tuple(grains), sides
        self._catalog, self._dialect = layer.catalog, layer.catalog.source.dialect

    def likely_cells(self, dimensions: Sequence[Dimension]) -> float:
        """A guess from the profiles, to spare the engine a grouping that would be thrown away."""
        counts = (None if grain.query else self._catalog.profile(grain.table).row_count for grain in self._grains)
        rows = sum(inf if count is None else count for count in counts)
        return min(rows, prod(each.distinct or 1 for each in dimensions))

    def read(self, dimensions: Sequence[Dimension], most_cells: int, kept: KeptValues | None = None) -> Cube | None:
        """None where it has too many cells. Of a dimension in `kept`, all other values count as one."""
        kept, limit = kept or {}, 3 * most_cells
        batches: list[tuple[Integers, Floats]] = []
        known: list[dict[Any, int]] = [{} for _ in dimensions]
        for grain in self._grains:
            sql = self._query(grain, dimensions, kept).limit(limit + 1).sql(self._dialect or None, comments=False)
            count = 0
            with self._catalog.source.stream(self._catalog.ensure_visible(sql)) as stream:
                for batch in stream:
                    if (count := count + len(batch)) > limit:
                        return None
                    batches.append(_encoded(batch, known))
        if not batches:
            raise Refused("Neither condition selects any rows.")
        codes, numbers = (np.concatenate(parts, axis=1) for parts in zip(*batches, strict=True))
        if not np.isfinite(numbers).all():
            raise Refused("Some of the values are infinite or NaN, so they have no total. Leave those rows out.")
        values = [
            self._values(list(seen), row, kept.get(each))
            for each, seen, row in zip(dimensions, known, codes, strict=True)
        ]
        side, sums = numbers[0], numbers[1:] if self._form.denominator else numbers[[1, 2, 1, 3, 2, 1]]
        by_side = np.stack([sums * (side != _AFTER), sums * (side != _BEFORE)], axis=1)
        return Cube(dimensions, values, codes, by_side).of(range(len(dimensions)))

    def _values(self, read: list[Any], codes: Integers, kept: Sequence[Any] | None) -> list[Any]:
        if kept is not None:
            return [OTHER if position is None else kept[position] for position in read]
        if self._dialect == "mysql":  # It groups `West` with `west`, and names each group by whichever it met first.
            first: dict[Any, int] = {}
            folded = (value.casefold().rstrip() if isinstance(value, str) else value for value in read)
            codes[:] = np.array([first.setdefault(value, at) for at, value in enumerate(folded)])[codes]
        return [plain(value) for value in read]

    def _query(self, grain: Entity, dimensions: Sequence[Dimension], kept: KeptValues) -> exp.Select:
        rows, vantage = JoinedRows(self._layer.entities, grain, self._grains), Vantage(self._grains, grain)
        before, after = (rows.condition(self._layer.binder.rows(side, vantage)) for side in self._sides)
        keys = {}
        for at, dimension in enumerate(dimensions):
            value = rows.value(dimension.bind(self._layer, vantage))
            keys[f"k{at}"] = _position(value, kept[dimension]) if dimension in kept else value
        keys["side"] = exp.case().when(before, str(_BEFORE)).else_("0") + exp.case().when(after, str(_AFTER)).else_("0")
        amounts = {"x": self._amount(self._form.numerator, grain, rows)}
        sums = ["COUNT(*)", "SUM(x)", "SUM(x * x)"]
        if self._form.denominator:
            amounts["d"] = self._amount(self._form.denominator, grain, rows)
            sums = ["COUNT(*)", "SUM(x)", "SUM(d)", "SUM(x * x)", "SUM(x * d)", "SUM(d * d)"]
        outputs = [exp.Alias(this=value, alias=exp.to_identifier(name)) for name, value in (keys | amounts).items()]
        compared = rows.select(outputs, exp.or_(before, after))
        self.notes += [note for note in dict.fromkeys(rows.notes) if note not in self.notes]
        return exp.select(*keys, *sums).from_(compared.subquery("compared"), copy=False).group_by(*keys, copy=False)

    def _amount(self, addends: Sequence[Addend], grain: Entity, rows: JoinedRows) -> exp.Expr:
        parts: list[exp.Expr] = []
        for addend in (each for each in addends if each.grain == grain.name):
            value = exp.Cast(this=rows.aggregate(addend.total).this, to=exp.DataType.build("DOUBLE"))
            part = exp.Coalesce(this=value, expressions=[exp.convert(0)])
            parts.append(part if addend.weight == 1 else part * addend.weight)
        return reduce(lambda total, part: total + part, parts) if parts else exp.convert(0)


def _encoded(rows: Sequence[Sequence[Any]], known: Sequence[dict[Any, int]]) -> tuple[Integers, Floats]:
    """The dimensions' values as their positions in `known`, which grows; and the numbers after them."""
    columns = list(zip(*rows, strict=True))
    codes = [[seen.setdefault(value, len(seen)) for value in columns[at]] for at, seen in enumerate(known)]
    return np.array(codes, np.int64).reshape(len(known), len(rows)), np.array(columns[len(known) :], np.float64)


def _position(value: exp.Expr, among: Sequence[Any]) -> exp.Expr:
    operand = bracketed(value)
    tests = (operand.is_(exp.null()) if each is None else operand.eq(exp.convert(each)) for each in among)
    return exp.Case(ifs=[exp.If(this=test, true=exp.convert(at)) for at, test in enumerate(tests)])
