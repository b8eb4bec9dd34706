"""What a cell was in an earlier turn's result, since a follow-up is told by how it differs."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from iquery.checks.figures.evidence import Operand, StepEvidence, number_in

_TABLE = re.compile(r"^(`{3,})[^\n]+\n(.+?)\n\1$", re.M | re.S)


class EarlierResults:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def counterparts(self, evidence: StepEvidence, value: float) -> list[Operand]:
        """From the latest result that has the value's column, and a row with the same labels."""
        places = [(row, column) for row, column in evidence.places.get(value, []) if column in evidence.measures]
        for table in self._tables if places else ():
            if found := [number for row, column in places for number in _same_cell(table, evidence, row, column)]:
                return [Operand(number) for number in found]
        return []

    @cached_property
    def _tables(self) -> list[list[list[str]]]:
        blocks = [block for text in self._texts for _, block in _TABLE.findall(text)]
        return [[[cell.strip('"') for cell in line.split("|")] for line in block.split("\n")] for block in blocks[::-1]]


def _same_cell(table: Sequence[Sequence[str]], evidence: StepEvidence, row: int, column: int) -> Iterator[float]:
    header, *rows = table
    names = evidence.step.columns
    labels = {str(cell) for at, cell in enumerate(evidence.step.rows[row]) if at not in evidence.measures}
    if not labels and len(rows) != 1:
        return
    if names[column] in header:
        column = header.index(names[column])
    elif len(header) != len(names):
        return
    for cells in rows:
        if len(cells) == len(header) and labels <= set(cells) and (number := number_in(cells[column])) is not None:
            yield number
