"""What moved between two runs of an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from iquery.app.reports.provenance import described
from iquery.records import Figure, Json, Record, Step, Turn


@dataclass
class Change(Record):
    """A figure as it was written then and now. `after` is None where it could not be found again."""

    turn: int
    label: str
    before: str
    after: str | None


def changes_between(old: Turn, new: Turn) -> list[Change]:
    moved = {(described(was), was.text, now.text if now else None): None for was, now in _pairs(old, new)}
    return [Change(new.number, label, before, after) for label, before, after in moved if after != before]


def new_labels(old: Turn, new: Turn) -> Iterator[str]:
    """Rows that have joined a result of which the answer named every row."""
    for position, (then, now) in enumerate(zip(old.steps, new.steps, strict=False)):
        cells = [cell for figure in old.figures for cell in figure.cells if not cell.turn and cell.step == position]
        labelled = {cell.row: cell.label for cell in cells if cell.label and not cell.printed}
        if not labelled or len(labelled) < len(then.rows):
            continue
        for values in (_row(now, at) for at in range(len(now.rows))):
            if not any(label.items() <= values.items() for label in labelled.values()):
                yield " ".join(str(values.get(column)) for column in next(iter(labelled.values())))


def outdated_texts(old: Turn, new: Turn) -> Iterator[tuple[int, str, str, str]]:
    """Text that the answer quotes on a figure's line from the figure's row, and that this row no longer holds.

    Gives its offset in the new answer, the text, its column, and what stands there now.
    """
    answer = new.answer or ""
    for was, figure in _pairs(old, new):
        if not figure:
            continue
        start = answer.rfind("\n", 0, figure.start) + 1
        line = answer[start:].partition("\n")[0]
        for cell, now in zip(was.cells, figure.cells, strict=True):
            if cell.turn or cell.printed or cell.row is None or now.row is None:
                continue
            then, values = _row(old.steps[cell.step], cell.row), _row(new.steps[now.step], now.row)
            for column, text in then.items():
                is_changed = isinstance(text, str) and text.strip() and values.get(column) != text
                if is_changed and (found := re.search(rf"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])", line)):
                    yield start + found.start(), text, column, str(values.get(column))


def _row(step: Step, position: int) -> Json:
    return dict(zip(step.columns, step.rows[position], strict=True)) if position < len(step.rows) else {}


def _pairs(old: Turn, new: Turn) -> Iterator[tuple[Figure, Figure | None]]:
    """Each old figure that rests on cells, with the new one in its place unless that has no support."""
    unpaired = [figure for figure in new.figures if figure.origin != "unsupported"]
    for was in (figure for figure in old.figures if figure.cells):
        if now := next((figure for figure in unpaired if _is_same(was, figure)), None):
            unpaired.remove(now)
        yield was, now


def _is_same(was: Figure, now: Figure) -> bool:
    pairs = zip(was.cells, now.cells, strict=False)
    labels = ((value, new.label.get(column, value)) for old, new in pairs for column, value in old.label.items())
    return _identity(was) == _identity(now) and all(str(then) == str(since) for then, since in labels)


def _identity(figure: Figure) -> str:
    places = [(cell.turn, cell.step, cell.column, cell.of, cell.test) for cell in figure.cells]
    return repr((figure.formula, abs(figure.scale), figure.decimals, places))
