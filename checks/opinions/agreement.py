"""Whether two results say the same. The order of rows and columns, extra columns and rounding do not count."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from iquery.records import Step

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d+)?")  # Not 007, which is a code.
_ROUNDS = re.compile(r"\b(?:round|decimal|numeric|printf|format)\s*\(", re.I)
_MOST_MATCHINGS = 1000

Cell = Decimal | str | None


@dataclass(frozen=True, eq=False)
class _ResultColumn:
    cells: list[Cell]
    rounded_to: int | None  # Decimal places, where it may have been rounded.


def results_agree(one: Step, other: Step) -> bool | None:
    """None where both are too long to have been read to the end."""
    if one.truncated and other.truncated:
        return None
    if one.truncated or other.truncated or len(one.rows) != len(other.rows):
        return False
    narrow, wide = sorted((_columns(one), _columns(other)), key=len)
    options = [[column for column in wide if _same_rows([(wanted, column)])] for wanted in narrow]
    matchings = islice(_matchings(options, []), _MOST_MATCHINGS) if all(options) else ()
    return any(_same_rows(list(zip(narrow, chosen, strict=True))) for chosen in matchings)


def _columns(step: Step) -> list[_ResultColumn]:
    columns = []
    for values in zip(*step.rows, strict=True):
        cells = list(map(_cell, values))
        places = max(
            (-int(cell.normalize().as_tuple().exponent) for cell in cells if isinstance(cell, Decimal)), default=0
        )
        # Unless the query rounds, 3 is not 3.4: that is how a division of whole numbers goes wrong.
        columns.append(_ResultColumn(cells, max(places, 0) if places >= 2 or _ROUNDS.search(step.code) else None))
    return columns


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return Decimal(value)
    if isinstance(value, int | float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return Decimal(str(value))
    return None if value is None else str(value).removesuffix(" 00:00:00")


def _matchings(options: list[list[_ResultColumn]], chosen: list[_ResultColumn]) -> Iterator[list[_ResultColumn]]:
    """Each way to give every column of the narrower result one of its own in the wider."""
    if len(chosen) == len(options):
        yield chosen
        return
    tried: list[list[Cell]] = []
    for column in options[len(chosen)]:
        if column not in chosen and column.cells not in tried:
            tried.append(column.cells)
            yield from _matchings(options, [*chosen, column])


def _same_rows(pairs: Sequence[tuple[_ResultColumn, _ResultColumn]]) -> bool:
    pairs = sorted(pairs, key=lambda pair: pair[0].rounded_to is not None or pair[1].rounded_to is not None)
    places = [min((each.rounded_to for each in pair if each.rounded_to is not None), default=None) for pair in pairs]

    def in_order(side: int) -> list[tuple[Cell, ...]]:
        rows = zip(*(pair[side].cells for pair in pairs), strict=True)
        return sorted(rows, key=lambda row: list(map(_sort_key, row, places)))

    return all(all(map(_same_cell, a, b, places)) for a, b in zip(in_order(0), in_order(1), strict=True))


def _sort_key(cell: Cell, places: int | None) -> tuple[int, float | str]:
    if isinstance(cell, Decimal):
        return 0, float(cell) if places is None else round(float(cell), min(places, 6))
    return (1, "") if cell is None else (2, cell)


def _same_cell(one: Cell, other: Cell, places: int | None) -> bool:
    if one == other or not (isinstance(one, Decimal) and isinstance(other, Decimal)):
        return one == other
    if one == one.to_integral_value() and other == other.to_integral_value():
        return False  # Counts and ids are exact, however large.
    half_a_unit = 0 if places is None else 0.5000001 * 10**-places
    return math.isclose(one, other, rel_tol=1e-7, abs_tol=half_a_unit)
