"""The totals of both sides for each combination of values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iquery.data.metrics.change.columns import Dimension

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# What is summed. A row adds x to the numerator and d to the denominator; to a plain total, it adds x, and d is 1.
ROWS, X, D, XX, XD, DD = range(6)
OTHER = object()  # Stands for all the values of a column that were not kept apart.


@dataclass(frozen=True)
class Cube:
    dimensions: Sequence[Dimension]
    values: Sequence[Sequence[Any]]  # Of each dimension.
    codes: Integers  # By dimension and cell: a position in `values`.
    sums: Floats  # By what is summed, side (before, after) and cell.

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    def grouped(self, columns: Sequence[int]) -> tuple[Integers, Integers]:
        """For each cell, its group by those dimensions; and for each group, one of its cells."""
        keys, span = np.zeros(self.size, dtype=np.int64), 1
        for column in columns:
            keys, span = keys * len(self.values[column]) + self.codes[column], span * len(self.values[column])
            if span > 4 * self.size:
                keys, span = np.unique(keys, return_inverse=True)[1], self.size
        cell_of = np.full(span, -1)
        cell_of[keys] = np.arange(self.size)
        return (np.cumsum(cell_of >= 0) - 1)[keys], cell_of[cell_of >= 0]

    def of(self, columns: Sequence[int]) -> "Cube":
        groups, cells = self.grouped(columns)
        dimensions, values = [self.dimensions[at] for at in columns], [self.values[at] for at in columns]
        return Cube(dimensions, values, self.codes[list(columns)][:, cells], totals_by(groups, self.sums))


def totals_by(groups: Integers, sums: Floats) -> Floats:
    totals = [np.bincount(groups, row) for row in sums.reshape(sums.shape[0] * 2, -1)]
    return np.array(totals, dtype=np.float64).reshape(*sums.shape[:2], -1)
