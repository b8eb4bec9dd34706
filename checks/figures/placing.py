"""Which row and column of a result the answer gives a figure as. The right number in the wrong place is wrong."""

import re
from collections.abc import Sequence
from functools import cached_property

from iquery.checks.figures.evidence import Numbers, StepEvidence
from iquery.checks.figures.mentions import Mention

_LINK = re.compile(r"(?: (?:has|have|had|with|is|was|at) |[:：] ?| ?[(（]|[为是有] ?)$")


class Placing:
    """Rows are known by their labels, so an answer that translates or rewords those is held to nothing here."""

    def __init__(self, evidence: StepEvidence) -> None:
        self._evidence, self._step = evidence, evidence.step
        self._has_rows = len(evidence.step.rows) > 1
        self._named: dict[str, list[str]] = {}

    def rows_named_in(self, line: str) -> list[int]:
        return sorted({row for label in self._labels_in(line) for row in self._labelled[label]})

    def is_entry_for_a_row(self, line: str) -> bool:
        """Whether the line is a list item or a table row that has a label of this result as a field of its own."""
        if not self._has_rows or not line.lstrip().startswith(("- ", "* ", "|")):
            return False
        field = r"(?:^\s*[-*] |[|:：])\s*{}\s*(?:[|:：(（–—]|- |$)"
        return any(re.search(field.format(re.escape(label)), line.casefold()) for label in self._labels_in(line))

    def claims_a_cell(self, mention: Mention) -> bool:
        """Whether it stands after a row's label, or under a column's name."""
        return self._has_rows and (bool(self._rows_it_is_said_of(mention)) or self._column_of(mention) is not None)

    def is_part_of_a_label(self, mention: Mention, line: str) -> bool:
        before, after = mention.before.casefold(), mention.after.casefold()
        parts = (label.partition(mention.text.casefold()) for label in self._labels_in(line))
        return any(
            found and (head or tail) and before.endswith(head[-30:]) and after.startswith(tail[:30])
            for head, found, tail in parts
        )

    def is_misplaced(self, value: float, mention: Mention, line: str, beside: Sequence[Mention]) -> bool:
        """Whether the value is another row's or column's, given in place of the one that belongs here."""
        places = self._evidence.places.get(value) if self._has_rows else None
        if not places:
            return False
        named = self.rows_named_in(line) if self.is_entry_for_a_row(line) else []
        if (under := self._column_of(mention)) is not None:
            places = [(row, column) for row, column in places if column == under]
            named = named or self._rows_keyed_by(beside[0])
            return not places or bool(named and not any(row in named for row, _ in places))
        if not named:
            named = self._rows_it_is_said_of(mention)
            beside = [other for other in beside if not self._rows_it_is_said_of(other)]
        if not named or any(row in named for row, _ in places):
            return False
        # Once the row's own value is given, another's may stand beside it for comparison.
        own = Numbers(n for row in named for _, column in places if (n := self._evidence.grid[row][column]) is not None)
        return not any(own.written_as(reading) for other in beside for reading in other.readings())

    def _column_of(self, mention: Mention) -> int | None:
        names = [_squeezed(name) for name in self._step.columns] if mention.header else []
        header = _squeezed(mention.header)
        return names.index(header) if header and names.count(header) == 1 else None

    def _rows_keyed_by(self, first: Mention) -> list[int]:
        """For a table whose rows start with an id."""
        column = self._column_of(first)
        if column is None or column in self._evidence.measures:
            return []
        return [row for row, found in self._evidence.places.get(first.value, []) if found == column]

    def _rows_it_is_said_of(self, mention: Mention) -> list[int]:
        """Those whose label comes right before the figure, as in "Norway has 12". Labels such as "No" don't count."""
        link = _LINK.search(mention.before)
        subject = mention.before[: link.start()].casefold() if link else ""
        labels = [label for label in self._labels_in(subject) if len(label.encode()) > 3 and subject.endswith(label)]
        return [row for label in labels for row in self._labelled[label]]

    def _labels_in(self, line: str) -> list[str]:
        if line not in self._named:
            folded = line.casefold()
            whole = r"(?<![a-z\d]){}(?![a-z\d])"
            found = (label for label in self._labelled if label in folded)
            self._named[line] = [label for label in found if re.search(whole.format(re.escape(label)), folded)]
        return self._named[line]

    @cached_property
    def _labelled(self) -> dict[str, list[int]]:
        """Texts and years. Not ids, since any small figure would name one."""
        rows: dict[str, list[int]] = {}
        for position, row in enumerate(self._step.rows):
            for column, cell in enumerate(row):
                is_label = cell.strip() if isinstance(cell, str) else isinstance(cell, int) and 1900 <= cell <= 2100
                if is_label and column not in self._evidence.measures:
                    rows.setdefault(str(cell).strip().casefold(), []).append(position)
        return rows


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
