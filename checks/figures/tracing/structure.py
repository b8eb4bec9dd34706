"""What stands in for a missing working. The sentence says which rows it speaks of, and what kind of figure this is."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, permutations

from iquery.checks.figures.comparisons import direction_of, for_rows, row_formulas, shape_of
from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.results.evidence import Evidence, Series
from iquery.checks.figures.results.labels import columns_named, tokens_of
from iquery.checks.figures.results.quantities import Quantity, aggregate, cell, row_count, total
from iquery.checks.figures.results.scaling import scale_for, scales
from iquery.checks.figures.text import words
from iquery.checks.figures.text.prose import Passage
from iquery.checks.figures.text.spelled import count_of

Rows = frozenset[int]
_MOST_WORKINGS = 60
_MOST_SUBJECTS, _MOST_COLUMNS, _MOST_QUOTED = 6, 6, 8
_OF_A_WHOLE = re.compile(r" of\b")


class Structure:
    def __init__(self, figure: Traced, draft: Draft) -> None:
        self._figure, self._draft, self._passage = figure, draft, figure.passage
        mention = figure.mention
        heading = figure.passage.heading_at(mention.start)
        self._words = f"{heading} {draft.unlabelled[figure.passage.start : figure.passage.end]}"
        self._clause = f"{heading} {draft.text[slice(*draft.clause_at(mention.start))]}"
        self._counts_the_unlisted = mention.before.endswith("and ") and mention.after.startswith(" more")
        self._tells_the_rest = bool(words.REST.search(self._clause) or self._counts_the_unlisted)
        self._spoken_of, self._named_in = cache(self._find_spoken_of), cache(self._find_named_in)
        self._is_a_ratio = mention.form in ("percent", "times")
        self._tables = [evidence for evidence in draft.results if evidence.turn is None and not evidence.printed]

    def working(self) -> tuple[Quantity, float, bool] | None:
        """The one that gives the figure, its scale, and whether no other cells would. None if it may be chance."""
        mention = self._figure.mention
        allowed = dict.fromkeys(each for each in self._workings() if each.value and math.isfinite(each.value))
        fitting = {
            each: scale
            for each in allowed
            if (scale := scale_for(mention, each)) and not self._draft.misplaced(self._figure, each)
        }
        if not fitting or len(allowed) > _MOST_WORKINGS:
            return None
        best = max(fitting, key=self._closeness)
        rivals = [
            abs(other.value * scale)
            for other, scale in fitting.items()
            if set(other.refs) != set(best.refs) and self._closeness(other) == self._closeness(best)
        ]
        # Where other cells give another value that rounds alike, only the writer knows which was meant.
        if not all(math.isclose(rival, abs(best.value * fitting[best]), rel_tol=1e-3) for rival in rivals):
            return None
        # Some column gives any short share or ratio, so it must be one that the sentence speaks of.
        is_short = self._is_a_ratio and mention.digits < 3
        is_unspoken = best.columns and not best.columns & self._spoken_columns
        if is_unspoken and is_short and any(column.is_additive for column in self._spoken_columns):
            return None
        return best, fitting[best], not rivals

    def _workings(self) -> Iterator[Quantity]:
        mention = self._figure.mention
        word = direction_of(self._draft, self._figure)
        is_a_gap = word and not self._counts_the_unlisted and not _OF_A_WHOLE.match(mention.after)
        compares = is_a_gap or words.GAP.search(self._words) or words.DIRECTION.search(self._words)
        if mention.form == "times":
            yield from (first / second for pair in self._pairs() for first, second in permutations(pair))
            return
        if mention.form == "percent" and not is_a_gap:
            yield from self._shares()
        if mention.form == "percent" and compares:
            changes = [(new - old) / old for pair in self._pairs() for new, old in permutations(pair)]
            yield from sorted(changes, key=lambda change: change.value * (word.sign if word else 0) < 0)
        if mention.form == "points" or (mention.form == "percent" and mention.borrowed and is_a_gap):
            yield from (first - second for first, second in self._pairs() if _is_a_rate(first))
        if mention.form and not mention.borrowed:
            return
        if not is_a_gap:
            yield from self._totals()
        if not is_a_gap and words.PER.search(self._words):
            yield from self._means()
        if compares:
            yield from (_larger_first(*pair) for pair in self._pairs())
        elif self._tells_the_rest or mention.digits >= 3:
            wholes = [*self._quoted, *(self._quoted_before if self._tells_the_rest else ())]
            yield from (_larger_first(one, other) for one, other in combinations(wholes, 2) if _are_alike(one, other))

    def _closeness(self, working: Quantity) -> tuple[bool, bool, bool]:
        """Whether the sentence quotes all its cells; whether it speaks of its columns; whether it is no subtotal."""
        quoted = {ref for quantity in self._quoted for ref in quantity.refs}
        return set(working.refs) <= quoted, working.columns <= self._spoken_columns, "+" not in working.written()

    @cached_property
    def _spoken_columns(self) -> set[Series]:
        quoted = {column for quantity in [*self._quoted, *self._quoted_before] for column in quantity.columns}
        return quoted | {column for evidence in self._tables for column in columns_named(self._words, evidence)}

    def _totals(self) -> Iterator[Quantity]:
        for evidence in self._tables:
            if evidence.size > 1:
                yield from (aggregate(column, "sum") for column in self._columns(evidence) if column.is_additive)
            for rows in self._subjects(evidence):
                if len(rows) > 1:
                    yield from (total(column, rows) for column in self._columns(evidence) if column.is_additive)
            for rows in self._spoken_of(evidence) if self._tells_the_rest else ():
                yield row_count(evidence) - Quantity(len(rows))
            for column in self._columns(evidence) if self._tells_the_rest and evidence.size > 1 else ():
                yield from (whole - row_count(evidence) for whole in self._lone_totals if evidence.is_top_rows)
                yield from (whole - aggregate(column, "sum") for whole in self._lone_totals if column.is_additive)
        yield from (quantity.times(12) for quantity in self._quoted if words.YEARLY.search(self._clause))

    def _shares(self) -> Iterator[Quantity]:
        for evidence in self._tables:
            columns = [column for column in self._columns(evidence) if column.is_additive]
            for rows in self._subjects(evidence):
                for column in columns:
                    part = total(column, rows)
                    yield from (part / whole for whole in self._wholes(column, rows) if 0 < part.value < whole.value)
            for column in columns if evidence.is_top_rows and words.TOGETHER.search(self._words) else ():
                yield from (aggregate(column, "sum") / whole for whole in self._lone_totals)
            for rows in self._subjects(evidence, or_all=True):
                yield from (each for each in self._ratios(evidence, rows) if abs(each.value) < 1)
        amounts = [quantity for quantity in self._quoted if not _is_a_rate(quantity)]
        wholes = [*amounts, *self._lone_totals]
        yield from (part / whole for part in amounts for whole in wholes if 0 < part.value < whole.value)

    def _means(self) -> Iterator[Quantity]:
        for evidence in self._tables:
            yield from (aggregate(column, "mean") for column in self._columns(evidence) if evidence.size > 1)
            for rows in self._subjects(evidence, or_all=True):
                yield from (each for each in self._ratios(evidence, rows) if each.parts[1].value % 1 == 0)

    def _ratios(self, evidence: Evidence, rows: Rows) -> Iterator[Quantity]:
        amounts = [total(column, rows) for column in evidence.measures[:_MOST_COLUMNS] if column.is_additive]
        return (top / bottom for top, bottom in permutations(amounts, 2))

    def _wholes(self, column: Series, rows: Rows) -> Iterator[Quantity]:
        evidence = column.evidence
        yield from (whole for whole in self._lone_totals if not evidence.is_complete or evidence.is_top_rows)
        yield aggregate(column, "sum")
        for key in evidence.keys if len(evidence.keys) > 1 else ():
            labels = [key.cells[row] for row in rows]
            yield total(column, (row for row in evidence.rows if key.cells[row] in labels))

    def _pairs(self) -> Iterator[tuple[Quantity, Quantity]]:
        """Like things that the sentence speaks of. Where one rate is in per cent, so is the other."""
        for one, other in self._like_things():
            is_mixed = (
                one.is_fraction != other.is_fraction
                and _is_a_rate(one)
                and any(c.is_rate for c in one.columns | other.columns)
            )
            yield (
                one.times(100 if is_mixed and one.is_fraction else 1),
                other.times(100 if is_mixed and other.is_fraction else 1),
            )

    def _like_things(self) -> Iterator[tuple[Quantity, Quantity]]:
        yield from ((one, other) for one, other in combinations(self._quoted, 2) if _are_alike(one, other))
        for evidence in self._tables:
            subjects, columns = self._subjects(evidence), self._columns(evidence)
            measures = [*(cell(column, 0) for column in columns), *row_formulas(self._draft, evidence)]
            takes_any_two = not self._is_a_ratio or (self._figure.mention.form == "times" and evidence.size == 1)
            for rows in self._subjects(evidence, or_all=True):
                for left, right in combinations(evidence.measures[:_MOST_COLUMNS], 2):
                    pair = (total(right, rows), total(left, rows))
                    is_meant = takes_any_two or _are_kin(left, right)
                    if is_meant and _are_alike(*pair) and (len(rows) == 1 or left.is_additive):
                        yield pair
            for one, other in self._pairs_of_rows(evidence, subjects):
                yield from ((for_rows(each, evidence, one), for_rows(each, evidence, other)) for each in measures)
            for own in (cell(column, min(rows)) for rows in subjects if len(rows) == 1 for column in columns):
                yield from ((own, other) for other in self._counterparts(own) if _are_alike(own, other))

    def _pairs_of_rows(self, evidence: Evidence, subjects: Sequence[Rows]) -> Iterator[tuple[Rows, Rows]]:
        yield from ((one, other) for one, other in combinations(subjects, 2) if not one & other)
        for rows in subjects:
            if len(rows) == 1 and (before := evidence.rows_before(min(rows))):
                yield rows, frozenset(before[:1])
            if len(subjects) == 1:
                yield from ((rows, other) for other in self._before(evidence) if not rows & other)
        if len(evidence.rows) == 2:
            yield frozenset([min(evidence.rows)]), frozenset([max(evidence.rows)])
        if len(evidence.times) > 2 and len(subjects) < 2 and len(evidence.keys) == 1:
            first, *_, last = sorted(evidence.times, key=evidence.times.__getitem__)
            yield frozenset([last]), frozenset([first])

    def _counterparts(self, own: Quantity) -> Iterator[Quantity]:
        """What a cell is set against outside its result: an average, or the same cell in an earlier turn."""
        ref = own.refs[0]
        assert ref.column and ref.row is not None
        if words.PER.search(self._words) or words.WHOLE.search(self._words):
            yield from (whole for whole in self._lone_totals if not whole.rows(ref.evidence))
        for earlier in (evidence for evidence in self._draft.results if evidence.turn is not None):
            same = [row for row in range(earlier.size) if earlier.label(row) == ref.evidence.label(ref.row)]
            if len(same) == 1 and (column := earlier.column(ref.column.name)):
                yield cell(column, same[0])
                return

    @cached_property
    def _quoted(self) -> list[Quantity]:
        """The sentence's other figures, the nearest first."""
        return self._quoted_in(self._passage)

    @cached_property
    def _quoted_before(self) -> list[Quantity]:
        """Those of the sentence before, whose remainder this one tells."""
        before = self._draft.prose.passage_at(self._passage.start - 1)
        return self._quoted_in(before) if before.line == self._passage.line and before is not self._passage else []

    def _quoted_in(self, passage: Passage) -> list[Quantity]:
        here = self._figure.mention.start
        figures = sorted(self._draft.figures_in(passage.start, passage.end), key=lambda f: abs(f.mention.start - here))
        quantities = [figure.quantity for figure in figures if figure.quantity and figure.quantity.refs]
        measured = [each for each in quantities if all(column.is_measure for column in each.columns)]
        return list(dict.fromkeys(measured))[:_MOST_QUOTED]

    @cached_property
    def _lone_totals(self) -> list[Quantity]:
        """The cells of results of one row, such as a grand total."""
        lone = [evidence for evidence in self._tables if evidence.size == 1]
        return [cell(column, 0) for evidence in lone for column in evidence.measures][:_MOST_COLUMNS]

    def _columns(self, evidence: Evidence) -> list[Series]:
        """Those that the clause names come first, then those that the sentence quotes."""
        quoted = [column for quantity in self._quoted for column in evidence.measures if column in quantity.columns]
        return list(dict.fromkeys([*columns_named(self._clause, evidence), *quoted, *evidence.measures]))[
            :_MOST_COLUMNS
        ]

    def _subjects(self, evidence: Evidence, *, or_all: bool = False) -> list[Rows]:
        """The rows, and groups of rows, that the figure may be about."""
        if evidence.size == 1:
            return [evidence.rows]
        found = self._spoken_of(evidence)
        if self._tells_the_rest:
            found = [*(evidence.rows - rows for rows in found), *found]
        found = [rows for rows in found if rows and rows != evidence.rows][:_MOST_SUBJECTS]
        is_overall = words.WHOLE.search(self._words) or not self._named_in(self._passage, evidence)
        return [*found, evidence.rows] if or_all and is_overall else found

    def _find_spoken_of(self, evidence: Evidence) -> list[Rows]:
        found = [*self._named_in(self._passage, evidence)]
        if not found or self._tells_the_rest:
            found += self._before(evidence)
        if not found and len(evidence.rows) == 2:
            found = [frozenset([row]) for row in sorted(evidence.rows)]
        opening = self._draft.prose.passages[0]  # What the answer is about, where the sentence names nothing.
        return list(dict.fromkeys(found or (self._named_in(opening, evidence) if not self._passage.is_entry else ())))

    def _before(self, evidence: Evidence) -> list[Rows]:
        """What "it" or "they" may point back to: the last sentence that named rows, or the list that it ends."""
        passages = self._draft.prose.passages
        at = passages.index(self._passage)
        for passage in reversed(passages[max(0, at - 3) : at] if not self._passage.is_entry else ()):
            if passage.is_entry and passage.line != self._passage.line:
                entries = (each for each in passages if each.block == passage.block)
                listed = [rows for each in entries for rows in self._named_in(each, evidence)[:1]]
                return [rows for rows in [frozenset().union(*listed)] if rows and rows != evidence.rows]
            if found := self._named_in(passage, evidence):
                return found
        return []

    def _find_named_in(self, passage: Passage, evidence: Evidence) -> list[Rows]:
        """By label, by a figure, or as "the top three". What stands nearest to the figure comes first."""
        draft, here = self._draft, self._figure.mention.start
        namings = [naming for naming in draft.namings_in(passage.start, passage.end, evidence) if naming.key]
        placed = [(naming.end, rows) for naming in namings for rows in (naming.all, *naming.members)]
        placed += [
            (one.end, one.all & other.all) for one, other in combinations(namings, 2) if one.key is not other.key
        ]
        for figure in draft.figures_in(passage.start, passage.end):
            if figure.quantity and figure.is_sure:
                placed.append((figure.mention.end, figure.quantity.rows(evidence)))
        for first in words.FIRST_ROWS.finditer(draft.text, passage.start, passage.end):
            count, rows = count_of(first["count"] or first["best"]), sorted(evidence.rows)
            from_the_end = (first["end"] or first["end_zh"] or "").lower() in ("bottom", "last", "后")
            placed.append((first.end(), frozenset(rows[-count:] if from_the_end else rows[:count])))
        found = [rows for _, rows in sorted(placed, key=lambda pair: (pair[0] > here, abs(pair[0] - here))) if rows]
        if len(found) > 1 and words.TOGETHER.search(draft.unlabelled, passage.start, passage.end):
            found.append(frozenset().union(*found))
        return list(dict.fromkeys(rows for rows in found if rows != evidence.rows))


def _is_a_rate(quantity: Quantity) -> bool:
    return quantity.is_fraction or any(column.is_rate for column in quantity.columns)


def _are_alike(one: Quantity, other: Quantity) -> bool:
    """Whether they measure the same thing, as far as their columns tell."""
    if one == other or _is_a_rate(one) != _is_a_rate(other):
        return False
    if one.columns == other.columns or not (one.columns and other.columns):
        return True
    if one.core.sign == "/" or other.core.sign == "/":
        return one.core.sign == other.core.sign or _is_a_rate(one)
    results = {ref.evidence for ref in (*one.refs, *other.refs)}
    counts = {column.is_whole for column in one.columns | other.columns}
    return len(results) > 1 or len(counts) == 1 or all(column.time for column in one.columns | other.columns)


def _are_kin(one: Series, other: Series) -> bool:
    """As `before` and `after` are, or `good_avg` and `bad_avg`."""
    return bool((one.time and other.time) or set(tokens_of(one.words)) & set(tokens_of(other.words)))


def _larger_first(one: Quantity, other: Quantity) -> Quantity:
    return one - other if one.value >= other.value else other - one


def bounded_by(figure: Traced, draft: Draft) -> Quantity | None:
    """The measure on which a round bound holds, as in "all but two have under 1,000"."""
    mention, (start, end) = figure.mention, draft.clause_at(figure.mention.start)
    if mention.hedge not in ("over", "under") or mention.digits > 1 + (f"{mention.size:g}".rstrip("0")[-1:] == "5"):
        return None
    quoted = {shape_of(each.quantity): each.quantity.core for each in draft.figures if each.quantity}
    for evidence in (each for each in draft.results if each.turn is None and each.size > 1 and not each.printed):
        named = [cell(column, 0) for column in columns_named(draft.text[start:end], evidence)]
        rows = frozenset().union(*(naming.all for naming in draft.namings_in(start, end, evidence) if naming.key))
        for measure in [
            *named,
            *(each for each in quoted.values() if len(each.rows(evidence)) == 1 and (each.parts or not named)),
        ]:
            scale = next(iter(scales(mention, measure)), 0) if _is_a_rate(measure) == mention.is_rate else 0
            sizes = [for_rows(measure, evidence, frozenset([row])).value * scale for row in rows or evidence.rows]
            within = [
                size for size in sizes if (size >= mention.size if mention.hedge == "over" else size <= mention.size)
            ]
            is_near = any(mention.size / 2 <= size <= mention.size * 2 for size in within)
            if is_near and (len(within) == len(sizes) or not rows):
                return measure
    return None
