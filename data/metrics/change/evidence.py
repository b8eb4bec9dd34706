"""How far a segment's change stands out from that of the other rows, measured against the noise in the rows.

A segment can differ in two ways, tested apart: in its volume (its share of the rows, or of a ratio's denominator),
and in its rate (its value for each of those). Each test gives a chi-square with one degree of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from iquery.data.metrics.change.cube import DD, ROWS, XD, XX, Cube, D, Floats, X

_VOLUME_VARIANCE = 6  # Kept after the cube's six sums.
_PRIOR_ROWS = 30  # A segment's spread is taken as if so many more rows had the spread of all.
_FEWEST_ROWS = 5  # Fewer sampled rows tell nothing of their own spread.
_PRECISION = 1e-3  # Even exact data is given this much relative noise.
_MEDIAN_TO_DEVIATION = 1.4826  # For a normal distribution.
_MEDIAN_CHI_SQUARE = 0.455
_ONE_PERCENT_CHI_SQUARE = 6.63
_LARGEST_CLUSTER = 30


@dataclass(frozen=True)
class Contrast:
    """Each segment against the other rows."""

    chi_square: Floats  # Against the segment's own noise: whether it stands out.
    fit: Floats  # The same against the noise of all rows, which makes segments comparable: how much it explains.
    excess: Floats  # The part of the metric's change that it would not make if it moved as the others.


class Noise:
    """What the rows are decides what chance can do.

    Events (orders, visits) come and go by chance. In a panel, the same units are there on both sides, and only their
    values vary. Where the metric counts some out of all, that count varies as a binomial's does, or more.
    """

    def __init__(self, sums: Floats, *, is_ratio: bool, margins: Sequence[Cube] = ()) -> None:
        rows, x, d = sums[ROWS], sums[X], sums[D]
        self._is_ratio, self._is_panel = is_ratio, _is_panel(rows)
        self._divisors = d.sum(-1, keepdims=True) if is_ratio else np.ones((2, 1))  # From a numerator to the metric.
        is_whole = np.allclose(sums[[X, D]], sums[[X, D]].round(), rtol=0, atol=1e-6)
        self._is_count = bool(is_whole and (x >= 0).all() and (x <= d).all() and (sums[XX] <= sums[XD] + 1e-6).all())
        self._cluster = _clustering(margins)
        self._dispersion = _dispersion(sums) if self._is_count else 1.0
        self.sums = np.concatenate([sums, sums[[DD]]])  # For a panel, XX becomes the variance of X.
        if self._is_panel and rows.max() == 1:
            self.sums[XX] = _scatter(_over(x, d)) ** 2 * x**2
            self.sums[_VOLUME_VARIANCE] = np.maximum(_scatter(d) ** 2 * d**2, abs(d) * self._is_count)
        elif self._is_panel:
            unbiased = _over(rows, rows - 1)
            self.sums[XX] = _residual(sums) * unbiased
            self.sums[_VOLUME_VARIANCE] = np.maximum(sums[DD] - _over(d**2, rows), 0) * unbiased + abs(d)

    def rate(self, inside: Floats, outside: Floats) -> Contrast:
        """A change everywhere may add the same or multiply by the same. A segment must differ from both."""
        own, rest = _over(inside[X], inside[D]), _over(outside[X], outside[D])
        added = own[0] + rest[1] - rest[0]
        can_multiply = (rest[0] > 0) & (rest[1] >= 0) & (own[0] >= 0)
        multiplied = np.where(can_multiply, own[0] * _over(rest[1], rest[0]), added)
        expected = np.clip(own[1], np.minimum(added, multiplied), np.maximum(added, multiplied))
        is_tested = (inside[D] > 0).all(0) & (outside[D] > 0).all(0) & (abs(own[1] - own[0]) >= abs(rest[1] - rest[0]))
        if self._is_count:
            trials = _over(inside[D] * outside[D], inside[D] + outside[D])  # The rest's change is uncertain too.
            hits = trials * np.clip([expected, own[1]], 0, 1)
            chi_square = fit = _g_test(hits, trials - hits) / self._dispersion
        else:
            whole = inside[..., :1] + outside[..., :1]
            variance = (self._rate_variance(inside, whole) + self._rate_variance(outside, whole)).sum(0)
            chi_square = _over((own[1] - expected) ** 2, variance)
            fit = _over((own[1] - expected) ** 2, self._common_variance(inside, outside))
            is_tested &= self._is_panel | (inside[ROWS] >= _FEWEST_ROWS).all(0)
        return Contrast(
            chi_square * is_tested / self._cluster, fit, _over((own[1] - expected) * inside[D][1], self._divisors[1])
        )

    def volume(self, inside: Floats, outside: Floats) -> Contrast:
        whole = inside[..., :1] + outside[..., :1]
        own, rest = _over(inside[D], self._divisors), _over(outside[D], self._divisors)
        is_tested = (own >= 0).all(0) & (rest > 0).all(0) & (_moved(own) > _moved(rest))
        statistic, common = _g_test(inside[D], outside[D]), _volume_dispersion(whole)
        chi_square = _over(statistic, np.maximum(_volume_dispersion(inside), common))
        rate, other_rate = (_over(part[X].sum(0), part[D].sum(0)) for part in (inside, outside))
        if self._is_ratio:
            excess = (own[1] - own[0]) * (rate - other_rate)
            # A share that moves between equal rates changes nothing, so they too must differ by more than chance.
            both, *parts = (each.sum(1, keepdims=True) for each in (whole, inside, outside))
            variance = self._rate_variance(parts[0], both) + self._rate_variance(parts[1], both)
            is_tested &= (rate - other_rate) ** 2 > _ONE_PERCENT_CHI_SQUARE * variance[0]
            is_tested &= self.is_change_real  # Shifts that cancel each other out explain nothing.
        else:
            excess = (own[1] - own[0] * _over(rest[1], rest[0])) * rate
        return Contrast(chi_square * is_tested / self._cluster, _over(statistic, common), excess)

    @cached_property
    def is_change_real(self) -> bool:
        """Whether the change of all the rows together is more than noise."""
        whole = self.sums.sum(-1, keepdims=True)
        if self._is_count:
            rate = _g_test(whole[X], whole[D] - whole[X]) / self._dispersion
        else:
            rate = _over(np.diff(_over(whole[X], whole[D]), axis=0)[0] ** 2, self._rate_variance(whole, whole).sum(0))
        volume = _over(np.diff(whole[D], axis=0)[0] ** 2, whole[D].sum(0) * _volume_dispersion(whole))
        chi_square = rate[0] if self._is_ratio else max(rate[0], volume[0])
        return bool(chi_square / self._cluster > _ONE_PERCENT_CHI_SQUARE)

    def _common_variance(self, inside: Floats, outside: Floats) -> Floats:
        """It grows with a segment's level, or the dearest part of a segment would explain more than all of it."""
        whole = inside[..., :1] + outside[..., :1]
        level, usual = (abs(_over(part[X][0], part[D][0])) for part in (inside, whole))
        spread = (self._rate_variance(whole, whole) * whole[D]).min()
        variance: Floats = spread * np.maximum(1, _over(level, usual)) * _over(whole[D], inside[D] * outside[D]).sum(0)
        return variance

    def _rate_variance(self, part: Floats, whole: Floats) -> Floats:
        """Of each side's rate."""
        own, pooled = (each[XX] if self._is_panel else _residual(each) for each in (part, whole))
        typical = _over(pooled, whole[DD]).min(0) * part[DD]
        weight = part[ROWS] / (part[ROWS] + _PRIOR_ROWS)
        variance = np.maximum(own, weight * own + (1 - weight) * typical)
        floor = (_PRECISION * _over(whole[X], whole[D])) ** 2 * part[DD]
        return _over(np.maximum(variance, floor), part[D] ** 2)


def _over(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    quotient: Floats = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient


def _moved(volume: Floats) -> Floats:
    """Of two halves that trade places, the one that grew moved more."""
    moved: Floats = np.abs(_over(volume[1] - volume[0], volume.sum(0)) + 1e-9)
    return moved


def _g_test(first: Floats, second: Floats) -> Floats:
    """The likelihood-ratio statistic of a 2 by 2 table: two counts, each by side."""
    table = np.maximum(np.stack([first, second]), 0)
    expected = _over(table.sum(0, keepdims=True) * table.sum(1, keepdims=True), table.sum((0, 1)))
    statistic: Floats = 2 * (table * np.log(np.maximum(_over(table, expected), 1e-300))).sum((0, 1))
    return statistic


def _residual(sums: Floats) -> Floats:
    """The squares of what each row's numerator has beyond the common rate, summed."""
    rate = _over(sums[X], sums[D])
    squares: Floats = np.maximum(sums[XX] - 2 * rate * sums[XD] + rate**2 * sums[DD], 0)
    return squares


def _dispersion(sums: Floats) -> float:
    """How many times more the rows of one cell differ than binomial counts would."""
    rate = _over(sums[X], sums[D])
    expected = rate * (1 - rate) * (sums[D] - _over(sums[DD], sums[D]))
    freedom = (sums[ROWS] - 1) * (expected > 1e-9)
    return max(1.0, float(_over((freedom * _over(_residual(sums), expected)).sum(), freedom.sum())))


def _volume_dispersion(part: Floats) -> Floats:
    return _over(np.maximum(part[_VOLUME_VARIANCE], _PRECISION**2 * part[DD]).sum(0), part[D].sum(0))


def _clustering(margins: Sequence[Cube]) -> float:
    """How many rows come and go together, as an order's lines do. It shows in how far typical counts moved."""
    squares: list[float] = []
    for margin in margins:
        rows = margin.sums[ROWS][:, margin.sums[ROWS].sum(0) >= _FEWEST_ROWS]
        if rows.shape[1] >= 5:
            total, shares = rows.sum(0), rows[1] / rows.sum(0)
            usual = np.median(shares)
            squares += list(_over(total * (shares - usual) ** 2, usual * (1 - usual)))
    size = float(np.median(squares)) / _MEDIAN_CHI_SQUARE if len(squares) >= 20 else 1.0
    return min(size, _LARGEST_CLUSTER) if size > 2 else 1.0  # Less may be the estimate's own noise.


def _is_panel(rows: Floats) -> bool:
    """Whether most rows are in cells whose numbers of rows on the two sides stand in exactly one proportion."""
    paired = rows[:, (rows > 0).all(0)]
    if not paired.size:
        return False
    _, proportion = np.unique(paired[1] / paired[0], return_inverse=True)
    alike = paired[:, proportion == np.bincount(proportion, paired.sum(0)).argmax()]
    return bool(alike.sum() > rows.sum() / 2 and (alike.shape[1] > 1 or rows.max() == 1))


def _scatter(values: Floats) -> float:
    """With one row a side, a cell's relative noise shows only in how differently the cells changed."""
    paired = values[:, (values != 0).any(0)]
    if paired.shape[1] < 3:
        return 0.0
    changes = (paired[1] - paired[0]) / abs(paired).mean(0)
    return float(_MEDIAN_TO_DEVIATION * np.median(abs(changes - np.median(changes))) / np.sqrt(2))
