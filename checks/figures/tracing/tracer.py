"""Finds where each figure of an answer came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from iquery.checks.figures.draft import Draft, Traced
from iquery.checks.figures.provenance import quantity_of
from iquery.checks.figures.results.labels import Naming, tokens_of
from iquery.checks.figures.text import conventions
from iquery.checks.figures.text.mentions import Mention, mentions_in
from iquery.checks.figures.text.prose import Passage, plain_digits
from iquery.checks.figures.text.spelled import spelled_before
from iquery.checks.figures.tracing.cells import cell_matches
from iquery.checks.figures.tracing.expressions import is_readable
from iquery.checks.figures.tracing.given import Given, Restated, sizes_in
from iquery.checks.figures.tracing.structure import Structure, bounded_by
from iquery.checks.figures.tracing.workings import Unproven, WorkingCheck
from iquery.checks.figures.wording import Wording
from iquery.workings import WrittenWorking

_UNIT_WORDS = re.compile(r"(?:[ /-]?[A-Za-z]{1,12}\b){0,3}[ ).,]?|[^\x00-\x7f，。；]{1,5}")
_PROSE = re.compile(r"\b[a-z]{2,}\b.{1,40}\b[a-z]{2,}\b|[\u3400-\u9fff]{5}")
_OPENS_A_QUOTE = re.compile(r"[\"'“‘「《*`>:：(]\W{0,2}$")
_MOST_UNWORKED = 300
_PASSES = 3


class Tracer:
    def __init__(self, draft: Draft, given: Given, say: Wording) -> None:
        self._draft, self._given, self._say = draft, given, say
        self._earlier = list(self._earlier_figures())
        self._refuted: set[Traced] = set()

    def trace(self, workings: Sequence[WrittenWorking]) -> None:
        draft = self._draft
        for working in workings:
            self._attach(working)
        draft.figures = [figure for figure in draft.figures if figure.working is not None or self._is_a_claim(figure)]
        plain = [figure for figure in self._open() if figure.working is None]
        for figure in plain:
            self._in_a_label(figure) or self._in_results(figure, plainly=True)
        for figure in plain:  # The figures beside it now tell which of several equal cells is meant.
            if not figure.is_sure:
                self._in_results(figure)
        self._repeat(self._by_working, with_working=True)
        draft.learn_labels(self._given.reference)
        for figure in self._open():
            if figure not in self._refuted:
                self._in_a_label(figure) or self._in_results(figure, plainly=True)
        self._try(self._restated)
        self._repeat(self._by_structure)
        if self._try(self._in_results) | self._try(self._in_context):
            self._try(self._by_structure)
        for figure in self._open():
            if figure.working is None and not self._in_results(figure, anywhere=True):
                figure.reason = self._what_is_there(figure)
        self._dates()

    def _try(self, find: Callable[[Traced], object], *, with_working: bool = False) -> bool:
        """On each figure that is still open. Whether that traced any."""
        figures = [figure for figure in self._open() if (figure.working is not None) == with_working]
        for figure in figures if with_working else figures[:_MOST_UNWORKED]:
            find(figure)
        return any(figure.origin for figure in figures)

    def _repeat(self, find: Callable[[Traced], object], *, with_working: bool = False) -> None:
        """A figure may rest on another that is worked out further on."""
        for _ in range(_PASSES):
            if not self._try(find, with_working=with_working):
                return

    def _open(self) -> list[Traced]:
        return [figure for figure in self._draft.figures if not figure.origin and not figure.is_settled]

    def _attach(self, working: WrittenWorking) -> None:
        """To the figure before it. One that follows no figure proves nothing, and is passed over."""
        draft = self._draft
        at = draft.prose.in_text(working.position)
        passage = draft.prose.passage_at(max(0, at - 1))
        before = [figure for figure in draft.figures_in(passage.start, at) if figure.working is None]
        spelled = spelled_before(draft.prose.claims, at)
        in_digits = spelled and before and before[-1].mention.end == at and self._gives(before[-1], working)
        if spelled and not in_digits:
            draft.figures = [figure for figure in draft.figures if not spelled.start <= figure.mention.start < at]
            draft.figures.append(Traced(spelled, passage, working.expression))
            draft.figures.sort(key=lambda figure: figure.mention.start)
        elif before and _UNIT_WORDS.fullmatch(draft.text, min(at, before[-1].mention.end), at):
            before[-1].working = working.expression
        else:  # At the end of a phrase, it belongs to whichever figure it gives.
            given = (figure for figure in before[:-4:-1] if self._gives(figure, working))
            if owner := next(given, None) or (before and not is_readable(working.expression) and before[-1]):
                owner.working = working.expression

    def _gives(self, figure: Traced, working: WrittenWorking) -> bool:
        try:
            WorkingCheck(figure, self._draft, self._given, self._earlier, self._say).verify(working.expression)
        except Unproven:
            return False
        return True

    def _is_a_claim(self, figure: Traced) -> bool:
        mention, passage = figure.mention, figure.passage
        if conventions.is_ranking(mention) and mention.size <= max([10, *(each.size for each in self._draft.results)]):
            return False
        return not conventions.is_convention(mention, self._draft.text[passage.start : passage.end])

    def _by_working(self, figure: Traced) -> None:
        check = WorkingCheck(figure, self._draft, self._given, self._earlier, self._say)
        try:
            quantity, scale, is_sure = check.verify(figure.working or "")
        except Unproven as failure:
            figure.reason = failure.reason
            # It may still copy a cell, unless it is short enough to equal one by chance.
            if (failure.was_worked_out and figure.mention.digits < 3) or not is_readable(figure.working or ""):
                self._refuted.add(figure)
        else:
            figure.rest_on(quantity, scale, is_sure=is_sure)

    def _in_a_label(self, figure: Traced) -> bool:
        mention = figure.mention
        for naming in self._draft.namings_in(mention.start, mention.end):
            is_a_cell = naming.key and naming.key.is_measure and len(naming.members) == 1
            if not is_a_cell and self._is_told_as_text(naming, mention):
                is_own = naming.evidence.turn is None
                figure.origin, figure.step = ("step", naming.evidence.position) if is_own else ("earlier", None)
                return True
        return False

    def _is_told_as_text(self, naming: Naming, mention: Mention) -> bool:
        """A name may stand anywhere. A cell's prose must be quoted, or it would pass for a finding."""
        prose = self._draft.prose
        if (
            mention.form
            and naming.end < mention.end
            and not any("%" in str(naming.evidence.label(row)) for row in naming.all if naming.key)
        ):
            return False
        if len(naming.members) > 1 or not _PROSE.search(prose.text, naming.start, naming.end):
            return True
        passage, start = prose.passage_at(naming.start), prose.in_markdown(naming.start, naming.end)[0]
        return passage.kind != "prose" or bool(_OPENS_A_QUOTE.search(prose.markdown, max(0, start - 4), start))

    def _in_results(
        self, figure: Traced, *, plainly: bool = False, anywhere: bool = False, earlier: bool = False
    ) -> bool:
        """`plainly`: no loose match. `anywhere`: also beside another row's label, for the claims to report."""
        results = [evidence for evidence in self._draft.results if (evidence.turn is not None) == earlier]
        matches = [
            match
            for match in cell_matches(figure, self._draft, results)
            if (anywhere or not match.is_misplaced) and not (plainly and match.is_loose)
        ]
        empty = next((evidence for evidence in results if evidence.step.rows == [[None]]), None)
        if matches:
            best = max(matches, key=lambda match: match.rank)
            rows = {match.quantity.refs[0].row for match in matches if match.rank == best.rank}
            figure.rest_on(best.quantity, best.scale, is_sure=len(rows) == 1)
        elif empty and not earlier and figure.mention.size == 0:  # The sum of no rows.
            figure.origin, figure.step = "step", empty.position
        return bool(figure.origin)

    def _restated(self, figure: Traced) -> None:
        beside = self._draft.figures_in(figure.passage.start, figure.passage.end)
        for ref in (ref for other in beside if other.quantity for ref in other.quantity.refs):
            if abs(figure.mention.value) in sizes_in(ref.test):  # The 40 of count(column > 40).
                figure.origin, figure.how = (
                    "arithmetic",
                    f"the bound of {ref.of}({ref.column and ref.column.name} {ref.test})",
                )
        if not figure.origin and not self._fills_a_column(figure):
            self._take(figure, self._given.in_question(figure.mention) or self._given.in_steps(figure.mention))

    def _by_structure(self, figure: Traced) -> None:
        if self._fills_a_column(figure):
            return
        if found := Structure(figure, self._draft).working():
            figure.rest_on(*found[:2], is_sure=found[2])

    def _in_context(self, figure: Traced) -> None:
        draft, mention, passage = self._draft, figure.mention, figure.passage
        if self._fills_a_column(figure) or self._in_results(figure, earlier=True):
            return
        for earlier in self._earlier:
            told = earlier.mention
            if told.form == mention.form and mention.stands_for(told.size * told.scale / mention.scale):
                figure.origin, figure.quantity = "earlier", earlier.quantity
                figure.scale = earlier.scale * told.scale / mention.scale
                return
        if measure := bounded_by(figure, draft):
            figure.origin, figure.step, figure.how = (
                "step",
                measure.refs[0].evidence.position,
                f"a bound on {self._say.measure(measure)}",
            )
            return
        in_a_row = passage.is_entry and bool(draft.namings_in(passage.start, passage.end))
        self._take(figure, self._given.in_context(mention, in_a_row=in_a_row))
        blocks = [each.block for each in draft.prose.passages if each.is_entry]
        listed = {blocks.count(block) for block in set(blocks)} - {1}
        if (
            not figure.origin
            and mention.is_whole_number
            and not (passage.is_entry or mention.unit)
            and mention.size in listed
        ):
            figure.origin, figure.how = "arithmetic", "the number of items listed"

    def _fills_a_column(self, figure: Traced) -> bool:
        """In a table, beside a row's label and under a column's very name, only that cell will do."""
        heading = tokens_of(figure.passage.heading_at(figure.mention.start))
        return (
            bool(heading)
            and not figure.mention.form
            and any(
                len(naming.all) == 1 and any(tokens_of(column.name) == heading for column in naming.evidence.measures)
                for naming in self._draft.namings_in(figure.passage.start, figure.mention.start)
                if naming.key and naming.evidence.turn is None
            )
        )

    def _take(self, figure: Traced, source: Restated | None) -> None:
        if source:
            figure.origin, figure.step, figure.how = source.origin, source.step, source.how

    def _what_is_there(self, figure: Traced) -> str:
        told = [self._say("nowhere")]
        own = [
            evidence
            for evidence in self._draft.results
            if evidence.turn is None and evidence.measures and not evidence.printed
        ]
        for evidence in own:
            near = [
                naming.all for namings in self._draft.beside(figure, evidence) for naming in namings[:1] if naming.key
            ]
            rows = evidence.rows.intersection(*near)
            if len(rows) == 1 and (near or len(own) == 1):
                return self._say("semicolon").join([*told, self._say.row(evidence, min(rows))])
        return told[0]

    def _dates(self) -> None:
        draft = self._draft
        for date in draft.dates:
            year, _, month, day = date.readings[0]
            if not (day or (year and month)):
                continue
            figure = Traced(
                Mention(date.start, date.end, 0), draft.prose.passage_at(date.start), reason=self._say("no_name")
            )
            self._take(figure, self._given.date(date))
            draft.dated.append(figure)

    def _earlier_figures(self) -> Iterator[Traced]:
        """Those that earlier answers worked out, and that were not marked."""
        for turn in reversed(self._given.earlier):
            for figure in turn.figures:
                is_disputed = any(claim.start <= (figure.start or 0) < claim.end for claim in turn.claims)
                if figure.origin in ("arithmetic", "earlier") and not is_disputed:
                    quantity = quantity_of(figure, self._draft.results, turn.number)
                    for mention in mentions_in(plain_digits(figure.text))[:1]:
                        told = replace(mention, start=-1)
                        yield Traced(told, Passage(0, 0, 0, 0), None, "earlier", quantity, abs(figure.scale))
