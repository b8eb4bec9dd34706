"""A figure beside another row's label, or under another column's name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.labels import columns_named
from iquery.checks.figures.results.quantities import CellRef, cell
from iquery.checks.figures.results.scaling import scale_for
from iquery.checks.figures.text import words
from iquery.checks.figures.wording import Wording
from iquery.records import Claim


def wrong_places(draft: Draft, say: Wording) -> Iterator[Claim]:
    yield from _beside_other_labels(draft, say)
    for figure, ref in [*_out_of_line(draft), *_exchanged(draft)]:
        assert ref.column and ref.row is not None
        owner = f"{say.label(ref.evidence, ref.row)}, {ref.column.name}" if ref.evidence.keys else ref.column.name
        reason = say("belongs", figure=draft.text[figure.mention.start : figure.mention.end], owner=owner)
        yield draft.claim("label", reason, figure.mention.start, figure.mention.end)


def _cells(figures: Iterable[Traced]) -> list[tuple[Traced, CellRef]]:
    found = [(each, ref) for each in figures if each.is_sure and each.quantity and (ref := each.quantity.ref)]
    return [
        (each, ref)
        for each, ref in found
        if ref.row is not None and ref.column in ref.evidence.measures and not ref.evidence.printed
    ]


def _out_of_line(draft: Draft) -> Iterator[tuple[Traced, CellRef]]:
    """In a table's column, the one figure that comes from another column of the result than all the rest."""
    for cells in map(_cells, draft.table_columns()):
        counts = Counter(ref.column for _, ref in cells).most_common()
        if len(counts) == 2 and counts[0][1] > 1 == counts[1][1] and len({ref.row for _, ref in cells}) == len(cells):
            usual = counts[0][0]
            for figure, ref in cells:
                is_other = usual and usual.evidence is ref.evidence and ref.column is not usual and ref.row is not None
                if is_other and usual and not scale_for(figure.mention, cell(usual, ref.row or 0)):
                    yield figure, ref


def _exchanged(draft: Draft) -> Iterator[tuple[Traced, CellRef]]:
    """Two figures, each told of the row or column that is the other's. One alone might be a manner of speaking."""
    told: dict[tuple[CellRef, CellRef], Traced] = {}
    for figure, ref in _cells(figure for figure in draft.figures if figure.passage.kind != "row"):
        passage, evidence = figure.passage, ref.evidence
        start, end = draft.clause_at(figure.mention.start)
        following = re.match(r" \w+", figure.mention.after)
        columns = columns_named(following[0] if following else "", evidence) or columns_named(
            draft.unlabelled[start:end], evidence
        )
        if len(columns) == 1 and not scale_for(figure.mention, cell(columns[0], ref.row or 0)):
            told[ref, replace(ref, column=columns[0])] = figure
        rows = {naming.all for naming in draft.namings_in(passage.start, passage.end, evidence) if naming.key}
        if len(rows) == 1 and len(named := rows.pop()) == 1 and not words.AGAINST.search(draft.unlabelled, start, end):
            told[ref, replace(ref, row=min(named))] = figure
    return ((figure, own) for (own, other), figure in told.items() if own != other and (other, own) in told)


def _beside_other_labels(draft: Draft, say: Wording) -> Iterator[Claim]:
    for figure in draft.figures:
        quantity, mention = figure.quantity, figure.mention
        if not quantity or (quantity.parts and not figure.is_sure):
            continue
        text = draft.text[mention.start : mention.end]
        if naming := draft.misplaced(figure, quantity):
            evidence = naming.evidence
            owners = [say.label(evidence, row) for row in sorted(quantity.rows(evidence))[:3]]
            owners = owners if naming.key else sorted(column.name for column in quantity.columns)
            told = [say("belongs", figure=text, owner=say("comma").join(owners))]
            told += [say.row(evidence, min(naming.all))] if naming.key and len(naming.all) == 1 else []
            yield draft.claim("label", say("semicolon").join(told), mention.start, mention.end)
        elif draft.heading_against(figure, quantity) and (ref := quantity.ref) and ref.column and ref.row is not None:
            told = [say("belongs", figure=text, owner=ref.column.name), say.row(ref.evidence, ref.row)]
            yield draft.claim("label", say("semicolon").join(told), mention.start, mention.end)
