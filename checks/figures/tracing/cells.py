"""Finds the cell that a figure copies. Of several with its value, the words around the figure choose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.labels import columns_named
from iquery.checks.figures.results.quantities import Quantity, cell, row_count
from iquery.checks.figures.results.scaling import rows_near, scale_for
from iquery.checks.figures.text import words

_ROW_WORD = re.compile(r" (?:row|record|result)|[行条]")
_ROWS_AT_A_GLANCE = 50


@dataclass(frozen=True)
class CellMatch:
    quantity: Quantity
    scale: float
    rank: tuple[int, bool, bool, bool]
    is_misplaced: bool  # It stands beside another row's label, or under another column's name.
    is_loose: bool  # A short figure that only rounds to the cell, in a row that the sentence does not speak of.


def cell_matches(figure: Traced, draft: Draft, results: Sequence[Evidence]) -> Iterator[CellMatch]:
    mention = figure.mention
    said = figure.passage.heading_at(mention.start) or draft.text[slice(*draft.clause_at(mention.start))]
    for evidence in results:
        found = list(_candidates(figure, draft, evidence))
        named = columns_named(said, evidence) if found else []
        for quantity, scale in found:
            ref, relevance = quantity.refs[0], draft.relevance(figure, quantity)
            is_exact = abs(abs(quantity.value * scale) - mention.size) <= 1e-9 * mention.size
            is_misplaced = bool(draft.misplaced(figure, quantity) or draft.heading_against(figure, quantity))
            is_short = mention.digits < 3 and (not is_exact or bool(words.REST.search(mention.before[-12:])))
            is_loose = is_short and not relevance and evidence.size > 1 and ref.row is not None
            if not (is_misplaced and is_loose and not mention.decimals):
                rank = (relevance, ref.column in named, is_exact, ref.row is None)
                yield CellMatch(quantity, scale, rank, is_misplaced, is_loose)


def _candidates(figure: Traced, draft: Draft, evidence: Evidence) -> Iterator[tuple[Quantity, float]]:
    mention, passage = figure.mention, figure.passage
    named = [naming.all for naming in draft.namings_in(passage.start, passage.end, evidence) if naming.key]
    for column in evidence.columns:
        for row in rows_near(mention, column):
            # Far down a long result, some cell has any short number.
            is_far = row >= _ROWS_AT_A_GLANCE and mention.digits < 4 and not evidence.printed
            if is_far and not any(row in rows for rows in named):
                continue
            scale = scale_for(mention, quantity := cell(column, row))
            if scale and (column.is_measure or (scale == 1 and not mention.hedge)):
                yield quantity, scale
    is_a_count = not mention.form and (not mention.unit or mention.unit.dimension == "time")
    if is_a_count and not (named and passage.kind == "row") and (scale := scale_for(mention, row_count(evidence))):
        # Every total is one row, so a 1 beside it must say what it counts.
        is_a_total = evidence.row_count == 1 and evidence.measures and not evidence.keys
        if not is_a_total or _ROW_WORD.match(mention.after):
            yield row_count(evidence), scale
