"""The segments that account for a change: the one that stands out most, then the next among the rows that are left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, log, prod
from statistics import NormalDist
from typing import Any

import numpy as np

from iquery.data.metrics.change.columns import Dimension
from iquery.data.metrics.change.cube import OTHER, ROWS, Cube, Floats, Integers, totals_by
from iquery.data.metrics.change.evidence import Noise
from iquery.records import Effect

MOST_COLUMNS = 3
MOST_CAUSES = 5
FALSE_ALARMS = 0.01  # The chance that noise alone yields a cause, over all the segments that are tried.
LEAST_PART = 0.1  # Of the change, for a segment to be worth naming.
_MOST_WORK = 20_000_000  # Cells times combinations of columns.
_ALWAYS_COMBINED = 8


@dataclass(frozen=True)
class _Lead:
    score: float
    excess: float
    columns: tuple[int, ...]
    cell: int


def find_segments(cube: Cube, noise: Noise, change: float, combined: Sequence[int]) -> tuple[list[Effect], Integers]:
    """Every column is tried alone, and those in `combined` together.

    Returns the segments, as yet without figures, and for each cell the position of the first that holds it: after
    the last, if none does.
    """
    sets: list[tuple[int, ...]] = [(column,) for column in range(len(cube.dimensions))]
    sets += [each for size in range(2, MOST_COLUMNS + 1) for each in combinations(combined, size)]
    as_simple = {size: sum(len(each) <= size for each in sets) for size in range(1, MOST_COLUMNS + 1)}
    found: list[Effect] = []
    membership = np.zeros(cube.size, dtype=np.int64)
    while len(found) < MOST_CAUSES:
        left = membership == len(found)
        rest = Cube(cube.dimensions, cube.values, cube.codes.compress(left, -1), noise.sums.compress(left, -1))
        best: dict[str, _Lead] = {}
        for columns in sets:
            rivals = MOST_COLUMNS * as_simple[len(columns)]
            for test, lead in _leads(rest, noise, columns, rivals, LEAST_PART * abs(change)):
                if test not in best or lead.score > best[test].score + 1e-9 * abs(lead.score):
                    best[test] = lead
        if not best:
            break
        lead = max(best.values(), key=lambda each: abs(each.excess))
        codes = rest.codes[list(lead.columns), lead.cell]
        holds = (cube.codes[list(lead.columns)] == codes[:, None]).all(0)
        membership += left & ~holds
        values = {cube.dimensions[at].name: cube.values[at][code] for at, code in zip(lead.columns, codes, strict=True)}
        found.append(Effect(values, overlaps=bool((holds & ~left).any())))
    return found, membership


def _leads(
    cube: Cube, noise: Noise, columns: tuple[int, ...], rivals: int, least: float
) -> Iterator[tuple[str, _Lead]]:
    """By each test, the best segment of those columns. One of many must show more, or narrow ones would win by luck."""
    groups, cells = cube.grouped(columns)
    inside = totals_by(groups, cube.sums)
    outside = inside.sum(-1, keepdims=True) - inside
    is_named = np.ones(len(cells), dtype=bool)
    for column in (each for each in columns if OTHER in cube.values[each]):
        is_named &= cube.codes[column, cells] != cube.values[column].index(OTHER)
    tried = 2 * rivals * len(cells)
    for test, contrast in (("rate", noise.rate(inside, outside)), ("volume", noise.volume(inside, outside))):
        counts = is_named & (contrast.chi_square > _critical_value(tried)) & (abs(contrast.excess) > least)
        if counts.any():
            at = np.where(counts, contrast.fit, -1).argmax()
            yield test, _Lead(contrast.fit[at] - 2 * log(tried), contrast.excess[at], columns, cells[at])


def _critical_value(tests: int) -> float:
    return NormalDist().inv_cdf(FALSE_ALARMS / tests / 2) ** 2


def columns_to_combine(margins: Sequence[Cube], cells: int, *, is_ratio: bool) -> list[int]:
    """All, or as many of the most notable as the bound on work allows. A margin is the cube of one column."""
    count = len(margins)
    while count > _ALWAYS_COMBINED and comb(count, MOST_COLUMNS) * max(cells, 5000) > _MOST_WORK:
        count -= 1
    scores = [_notability(margin, is_ratio=is_ratio).max() - 2 * log(margin.size) for margin in margins]
    return sorted(sorted(range(len(margins)), key=lambda column: -scores[column])[:count])


def values_to_keep(margins: Sequence[Cube], most_cells: int, *, is_ratio: bool) -> dict[Dimension, list[Any]]:
    """For the columns that cannot keep all their values within `most_cells`: their most notable ones."""
    scores = [_notability(margin, is_ratio=is_ratio) for margin in margins]
    orders = [np.argsort(-each, kind="stable") for each in scores]
    sizes = [1] * len(margins)
    turns = [(rank, -scores[at][cell], at) for at, order in enumerate(orders) for rank, cell in enumerate(order[:-1])]
    for *_, column in sorted(turns):
        if prod(sizes) // sizes[column] * (sizes[column] + 1) <= most_cells:
            sizes[column] += 1
    return {
        margin.dimensions[0]: [margin.values[0][code] for code in margin.codes[0, order[: size - 1]]]
        for margin, order, size in zip(margins, orders, sizes, strict=True)
        if size < len(order)
    }


def _notability(margin: Cube, *, is_ratio: bool) -> Floats:
    """Of each value. Ties go to the more frequent."""
    noise = Noise(margin.sums, is_ratio=is_ratio)
    inside, outside = noise.sums, noise.sums.sum(-1, keepdims=True) - noise.sums
    shares = inside[ROWS].sum(0) / inside[ROWS].sum()
    score: Floats = noise.rate(inside, outside).chi_square + noise.volume(inside, outside).chi_square + shares
    return score
