"""A change shared out among segments and the rest, exactly; for a ratio, as mix and rate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from iquery.data.metrics.change.additive import AdditiveForm
from iquery.data.metrics.change.cube import Cube, D, Floats, X
from iquery.records import Effect, Reversal

_SLIGHT_SHARE = 0.01  # A value with less of the rows has no say in whether all values moved one way.


def tidy(number: float, beside: float = 0) -> float:
    """Without the last digits, which only show the order in which floats were added."""
    size = max(abs(number), abs(beside))
    return round(float(number), max(0, 12 - int(np.log10(size)))) + 0.0 if size else 0.0


def value_of(sums: Floats, form: AdditiveForm) -> float | None:
    """Of one side of one set of rows."""
    if form.denominator and not sums[D]:
        return None
    return tidy(form.offset + form.scale * sums[X] / (sums[D] if form.denominator else 1))


def effects_of(segments: Sequence[Effect], sums: Floats, form: AdditiveForm) -> list[Effect]:
    """`sums` has a cell for each segment, and last one for the rest."""
    effects = [
        replace(segment, before=value_of(sums[:, 0, at], form), after=value_of(sums[:, 1, at], form))
        for at, segment in enumerate([*segments, Effect()])
    ]
    if not form.denominator:
        for effect, (before, after) in zip(effects, form.scale * sums[X].T, strict=True):
            effect.effect = tidy(after - before, before)
        return effects
    shares = sums[D] / sums[D].sum(-1, keepdims=True)
    for effect, (rate, mix), share in zip(effects, form.scale * _rate_and_mix(sums).T, shares.T, strict=True):
        effect.rate, effect.mix, effect.effect = (tidy(each, effect.before or 0) for each in (rate, mix, rate + mix))
        effect.share_before, effect.share_after = map(tidy, share)
    return effects


def _rate_and_mix(sums: Floats) -> Floats:
    """Kitagawa's decomposition. A share that a cell gains is taken from the last cell, and valued against its ratio."""
    totals = sums[D].sum(-1, keepdims=True)
    shares = sums[D] / totals
    ratios = np.divide(sums[X], sums[D], out=np.zeros_like(shares), where=shares != 0)
    ratios = np.where(shares != 0, ratios, ratios[::-1])  # What is new or gone has changed in its share alone.
    gained, usual = shares[1] - shares[0], ratios.mean(0)
    # Taken as what the mix leaves, so that it includes a numerator whose cell has no denominator.
    rate = np.diff(sums[X] / totals, axis=0)[0] - gained * usual
    return np.stack([rate, gained * (usual - usual[-1])])


def reversal_in(margins: Sequence[Cube], form: AdditiveForm) -> Reversal | None:
    """Simpson's paradox, in the column where it is strongest."""
    found = []
    for margin in margins if form.denominator else ():
        x, d = margin.sums[X], margin.sums[D]
        change = np.diff(x.sum(-1) / d.sum(-1))[0]
        counted = (d > 0).all(0) & (d.sum(0) >= _SLIGHT_SHARE * d.sum())
        moves = np.diff(x[:, counted] / d[:, counted], axis=0)[0] * np.sign(change)
        rate, mix = _rate_and_mix(margin.sums).sum(-1)
        if counted.sum() > 1 and (moves < -1e-9 * abs(change)).all() and rate * change < 0:
            found.append(Reversal(margin.dimensions[0].name, tidy(form.scale * rate), tidy(form.scale * mix)))
    return max(found, key=lambda reversal: abs(reversal.rate), default=None)
