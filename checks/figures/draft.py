"""An answer as read against the results: its figures, the labels beside them, and its clauses."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from iquery.checks.figures.results.evidence import Evidence, Series
from iquery.checks.figures.results.labels import Naming, find_namings, tokens_of
from iquery.checks.figures.results.quantities import Quantity
from iquery.checks.figures.text import words
from iquery.checks.figures.text.dates import take_dates
from iquery.checks.figures.text.mentions import Mention, mentions_in
from iquery.checks.figures.text.prose import Extent, Passage, Prose
from iquery.records import Claim, ClaimKind, Origin

_CLAUSE_BREAK = re.compile(r"[,;](?!\d)|[，；、|]| (?:and|but|while|whereas|though|although|so) |—|[而但]")
_HEAD = re.compile(r"[^:(,，|]{1,24}(?=[:(|])")
_GLOSS = re.compile(r"([A-Za-z][\w -]{0,30}?) ?\(([\u3400-\u9fff]{1,12})\)")
_TIES_TO_NEXT = re.compile(r"(?: \w+){0,2} (?:in|for|on|at|of|to|by|among)(?: the)? | ?\(?|\w{0,3}的")
_VERSUS = re.compile(r"\d.*\b(?:vs\.?|versus|against|compared (?:with|to)) $")
_NEAR = 48  # Characters between a label and its figure.


@dataclass(eq=False)
class Traced:
    """A figure of the answer, and what has been found of it so far."""

    mention: Mention
    passage: Passage
    working: str | None = None
    origin: Origin | None = None
    quantity: Quantity | None = None
    scale: float = 1
    step: int | None = None  # Where it has a step but no cell.
    how: str = ""
    reason: str = ""
    is_sure: bool = True  # No other cells would fit it as well.
    is_settled: bool = False  # The caller gave its provenance, or the lack of one.

    def rest_on(self, quantity: Quantity, scale: float, *, is_sure: bool = True) -> None:
        self.quantity, self.scale, self.is_sure = quantity, scale, is_sure
        ref = quantity.ref
        if not ref or ref.of not in ("cell", "rows"):
            self.origin = "arithmetic"
        else:
            self.origin = "step" if ref.evidence.turn is None else "earlier"
            self.how = "its number of rows" if ref.of == "rows" else ""


class Draft:
    def __init__(self, markdown: str, results: Sequence[Evidence]) -> None:
        self.prose, self.results = Prose(markdown), results
        self.text = self.prose.text
        self.dates, rest = take_dates(self.prose.claims)
        self.figures = [
            Traced(mention, passage)
            for passage in self.prose.passages
            for start, end in passage.cells or [(passage.start, passage.end)]
            for mention in mentions_in(rest, start, end, passage.heading_at(start))
        ]
        self.dated: list[Traced] = []
        self._aliases: list[tuple[str, Series, int]] = []
        self._by_evidence: dict[Evidence, list[Naming]] = {}
        self._find_labels(results)

    def figures_in(self, start: int, end: int) -> list[Traced]:
        first, last = (bisect_left(self.figures, at, key=lambda figure: figure.mention.start) for at in (start, end))
        return self.figures[first:last]

    def table_columns(self) -> list[list[Traced]]:
        """The figures of each column of the answer's tables."""
        columns: dict[tuple[int, int | None], list[Traced]] = defaultdict(list)
        for figure in self.figures:
            if figure.passage.kind == "row":
                columns[figure.passage.block, figure.passage.cell_at(figure.mention.start)].append(figure)
        return list(columns.values())

    def namings_in(self, start: int, end: int, evidence: Evidence | None = None) -> list[Naming]:
        found = self._namings.get(self.prose.passage_at(start), ())
        return [each for each in found if each.start < end and start < each.end and evidence in (None, each.evidence)]

    def clause_at(self, position: int) -> Extent:
        passage, at = self.prose.passage_at(position), bisect_right(self._breaks, (position, len(self.text)))
        start = self._breaks[at - 1][1] if at else 0
        end = self._breaks[at][0] if at < len(self._breaks) else len(self.text)
        return min(position, max(start, passage.start)), min(end, passage.end)

    def beside(self, figure: Traced, evidence: Evidence) -> list[list[Naming]]:
        """For each column of labels, those that the figure stands beside, so that it must belong to one of them."""
        mention, passage = figure.mention, figure.passage
        by_key: dict[Series | None, list[Naming]] = defaultdict(list)
        for naming in self.namings_in(passage.start, passage.end, evidence):
            if not naming.start <= mention.start < naming.end:
                by_key[naming.key].append(naming)
        if passage.kind == "row":
            compares = words.AGAINST.search(passage.heading_at(mention.start))
            return [] if compares else [found for key, found in by_key.items() if key]
        return [near for found in by_key.values() if (near := self._near(figure, found))]

    def misplaced(self, figure: Traced, quantity: Quantity) -> Naming | None:
        """The label beside the figure, where none of the figure's cells is in that row."""
        for evidence in dict.fromkeys(ref.evidence for ref in quantity.refs if ref.row is not None):
            if any(ref.row is None for ref in quantity.refs) and quantity.core.sign == "-":
                continue  # What is left of a total belongs to the other rows.
            columns = {at for at, column in enumerate(evidence.columns) if column in quantity.columns and column.period}
            for namings in self.beside(figure, evidence):
                own = quantity.rows(evidence) if namings[0].key else columns
                if own and not any(own & naming.all for naming in namings):
                    return namings[0]
        return None

    def heading_against(self, figure: Traced, quantity: Quantity) -> Series | None:
        """The column whose very name heads the figure in a table, where the figure is a cell of another."""
        heading = tokens_of(figure.passage.heading_at(figure.mention.start))
        if not (heading and quantity.ref and quantity.ref.row is not None):
            return None
        named = [column for column in quantity.ref.evidence.measures if tokens_of(column.name) == heading]
        if not named and (own := quantity.ref.column):  # "Good" heads `good_avg`, as against `bad_avg`.
            kin = [column for column in own.evidence.measures if set(column.words.split()) & set(own.words.split())]
            named = [column for column in kin if set(heading) - {"年"} <= set(tokens_of(column.words))]
        is_another = named and quantity.ref.column not in named and named[0].is_rate == figure.mention.is_rate
        return named[0] if is_another else None

    def relevance(self, figure: Traced, quantity: Quantity) -> int:
        """How closely the text ties the figure to a cell's row."""
        if not (ref := quantity.ref) or ref.row is None:
            return 0
        passage, evidence = figure.passage, ref.evidence
        if evidence.printed:
            said = set(re.findall(r"[^\W\d]{3,}", self.text[passage.start : passage.end].lower()))
            return bool(said & set(re.findall(r"[^\W\d]{3,}", evidence.lines[ref.row].lower())))
        at = evidence.columns.index(ref.column) if ref.column else -1
        near = [naming for namings in self.beside(figure, evidence) for naming in namings]
        found = [*near, *near, *self.namings_in(passage.start, passage.end, evidence)]
        points = sum((ref.row if naming.key else at) in naming.all for naming in found)
        others = (other.quantity for other in self.figures_in(passage.start, passage.end) if other is not figure)
        return 2 * points + any(other and ref.row in other.rows(evidence) for other in others)

    def learn_labels(self, reference: str) -> None:
        """Translated labels: the dictionary's "Male (男性)", and heads of entries whose figures share a row."""
        for figures in self.table_columns():
            columns = {ref.column for figure in figures if figure.quantity and (ref := figure.quantity.ref)}
            heading = figures[0].passage.heading_at(figures[0].mention.start).partition("(")[0].strip()
            if len(columns) == 1 and (column := columns.pop()) and not heading.isascii():
                column.headings.add(heading)
        learnt = [*self._glossed(reference), *self._headed()]
        self._aliases += learnt
        if learnt:
            self._find_labels({key.evidence for _, key, _ in learnt})

    def _glossed(self, reference: str) -> Iterator[tuple[str, Series, int]]:
        glosses = {label.casefold(): gloss for label, gloss in _GLOSS.findall(reference) if gloss in self.text}
        for key in (key for evidence in self.results for key in evidence.keys if glosses):
            for row, label in enumerate(key.cells):
                if gloss := glosses.get(str(label).casefold()):
                    yield gloss, key, row

    def _headed(self) -> Iterator[tuple[str, Series, int]]:
        for passage in self.prose.passages:
            start = passage.cells[0][0] if passage.cells else passage.start
            head = _HEAD.match(self.text, start, passage.end) if passage.is_entry else None
            if not head or head[0].isascii() or self.namings_in(passage.start, passage.end):
                continue
            refs = [
                ref for f in self.figures_in(start, passage.end) if f.is_sure and f.quantity for ref in f.quantity.refs
            ]
            places = {(ref.evidence, ref.row) for ref in refs if ref.row is not None and len(ref.evidence.keys) == 1}
            if len(places) == 1 and not words.WHOLE.search(head[0]):
                evidence, row = places.pop()
                yield head[0].strip(), evidence.keys[0], row

    def _find_labels(self, results: Iterable[Evidence]) -> None:
        self._by_evidence |= {evidence: find_namings(self.prose, evidence, self._aliases) for evidence in results}
        self._namings: dict[Passage, list[Naming]] = defaultdict(list)
        masked = list(self.text)
        for naming in sorted((each for found in self._by_evidence.values() for each in found), key=lambda n: n.start):
            self._namings[self.prose.passage_at(naming.start)].append(naming)
            masked[naming.start : naming.end] = "_" * (naming.end - naming.start)
        self.unlabelled = "".join(masked)  # So that the "and" or "more" inside a label is not read.
        self._breaks = [found.span() for found in _CLAUSE_BREAK.finditer(self.unlabelled)]

    def _near(self, figure: Traced, namings: Sequence[Naming]) -> list[Naming]:
        mention, passage = figure.mention, figure.passage
        start, end = self.clause_at(mention.start)
        near = []
        if before := [naming for naming in namings if naming.end <= mention.start]:
            last = before[-1]
            gap = self.unlabelled[last.end : mention.start]
            leads_in = last.start - passage.start <= 3 and not self.figures_in(last.end, mention.start)
            is_subject = not words.AGAINST.search(self.unlabelled, max(start, last.start - 14), last.start)
            is_close = (last.end > start or (leads_in and start - last.end <= 2)) and len(gap) <= _NEAR
            if is_close and (is_subject or len(gap) <= 3) and not words.AGAINST.search(gap):
                # In "A follows B with 5", only the verb tells whose the figure is.
                near += [
                    each
                    for each in before[::-1]
                    if each is last or (each.start >= start and not self.figures_in(each.end, last.start))
                ]
        if after := [naming for naming in namings if mention.end <= naming.start < end]:
            gap = self.unlabelled[mention.end : after[0].start]
            if near or (_TIES_TO_NEXT.fullmatch(gap) and not words.AGAINST.search(gap)):
                near += after[:1] if len(gap) <= _NEAR and not self.figures_in(mention.end, after[0].start) else []
                near += [] if _VERSUS.search(self.text, start, mention.start) else before[-1:]
        return near

    def claim(self, kind: ClaimKind, reason: str, *positions: int) -> Claim:
        """Over all the text that lies between the positions."""
        start, end = self.prose.in_markdown(min(positions), max(positions))
        return Claim(self.prose.markdown[start:end], start, end, kind, reason)
