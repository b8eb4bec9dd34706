"""Whether a row holds the sum, or another statistic, of the rows above it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from iquery.data.files.layout.figures import FigureRow, agree
from iquery.data.files.layout.labels import STATISTICS, Statistic, is_balance, is_bare_total, statistic_of

_ROUNDED = 0.002  # A total of figures that were rounded one by one.
_MAX_STARTS = 500
_NEARBY_ROWS = 30
_MAX_SUMMARY_ROWS = 10


@dataclass
class TotalCandidate:
    """A row whose label or shape is that of a total."""

    row: FigureRow
    label: str
    """Empty if it has only the shape."""
    column: int
    is_sparse: bool
    """Whether it leaves out what describes the other rows."""
    is_dated: bool
    """Whether it has a date like any entry, and a label that an entry could have."""
    proofs: set[int] = field(default_factory=set)
    """The series in which it adds up."""


def add_up(
    rows: Sequence[FigureRow], candidates: dict[int, TotalCandidate], position: int, uncounted: Collection[int]
) -> None:
    """Note a proof for each candidate that holds the sum since the start, a heading or an earlier candidate."""
    running, count, previous = 0.0, 0, 0.0
    starts, nearby = [(running, count)], list[tuple[float, int]]()
    for row in rows:
        value = row.values[position]
        if found := candidates.get(row.line):
            tolerance = _ROUNDED if found.label else 1e-9
            fewest = 1 if (found.label or len(starts) > 1) and not found.is_dated else 2
            runs = (total for total, before in (*starts[:-_MAX_STARTS:-1], starts[0]) if count - before >= fewest)
            adds_up = any(agree(value, running - total, tolerance) for total in runs)
            if found.label and found.is_sparse and not adds_up:  # The group above may have had no total of its own.
                adds_up = any(agree(value, running - total) for total, _ in nearby[-_NEARBY_ROWS:-1])
                adds_up = adds_up or (is_balance(found.label) and agree(value, previous))
            if adds_up:
                found.proofs.add(position)
            nearby = []
        if (found or (value is None and set(row.values) == {None})) and starts[-1][1] != count:
            starts.append((running, count))
        if row.line not in uncounted and value is not None:
            nearby.append((running, count))
            running, count, previous = running + value, count + row.count, value


def opens_balance(row: FigureRow, following: FigureRow) -> bool:
    """Whether the next entry's balance differs from this row's by that entry's amount."""
    return any(
        agree(abs(amount), abs(after - before))
        for position, (before, after) in enumerate(zip(row.values, following.values, strict=True))
        if before is not None and after is not None
        for other, amount in enumerate(following.values)
        if amount and other != position
    )


def statistics_among(
    rows: Sequence[FigureRow], candidates: dict[int, TotalCandidate], totals: Collection[int]
) -> Iterator[int]:
    """The lines that hold an average, a count or an extreme: of their group, or of all the rows above."""
    data: list[FigureRow] = []
    start = end = 0  # The last group, within `data`.
    below_the_total = False
    for index, row in enumerate(rows):
        found = candidates.get(row.line)
        near_the_end = index >= len(rows) - _MAX_SUMMARY_ROWS
        named = statistic_of(found.label) if found else None
        # Max is a name, and Blood Count a test, unless their rows stand apart or with others of their kind.
        following = candidates.get(rows[index + 1].line) if named and row is not rows[-1] else None
        in_a_block = end == len(data) or bool(following and statistic_of(following.label))
        is_plain = found is not None and " " not in found.label and named not in (min, max) and row is rows[-1]
        tried: Iterable[Statistic] = STATISTICS.values() if below_the_total and near_the_end else ()
        if found and named and (found.is_sparse or (near_the_end and (in_a_block or is_plain))):
            tried = [named]
        groups = [data[start if end == len(data) else end :], data if near_the_end else []] if tried else []
        if row.line in totals or any(_holds(row, statistic, group) for statistic in tried for group in groups):
            start, end = (start, end) if end == len(data) else (end, len(data))
            below_the_total |= found is not None and is_bare_total(found.label) and not start
            yield row.line
        elif not (named and tried):
            data.append(row)
            below_the_total = False


def _holds(row: FigureRow, statistic: Statistic, group: Sequence[FigureRow]) -> bool:
    if any(member.count > 1 for member in group):
        return False
    for position, stated in enumerate(row.values):
        values = [value for member in group if (value := member.values[position]) is not None]
        with suppress(ValueError):  # Too few values.
            computed = statistic(values)
            if any(agree(stated, round(computed, places)) for places in range(12)):
                return True
    return False
