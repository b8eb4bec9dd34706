"""Holds a draft against the results: its figures, its workings and its claims."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iquery.checks.figures.claims import wrong_claims
from iquery.checks.figures.draft import Draft
from iquery.checks.figures.provenance import quantity_of, record_of
from iquery.checks.figures.results.evidence import Evidence, evidence_of
from iquery.checks.figures.text.mentions import Mention
from iquery.checks.figures.tracing.given import Given, sizes_in
from iquery.checks.figures.tracing.tracer import Tracer
from iquery.checks.figures.tracing.workings import PLAIN_CONSTANTS
from iquery.checks.figures.wording import Wording
from iquery.records import Claim, Figure, Finding, Step, Turn
from iquery.text import Language, language_of, one_line, shorten
from iquery.workings import split_workings

_MOST_NAMED = 12


@dataclass(frozen=True)
class CheckedAnswer:
    text: str  # Without workings.
    figures: list[Figure]
    claims: list[Claim]
    warnings: list[Finding]
    unworked: list[Figure]  # Those of the unsupported figures that a working might yet prove.

    @property
    def unsupported(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.origin == "unsupported"]

    @property
    def faults(self) -> list[Figure | Claim]:
        """In the order of the text."""
        found: list[Figure | Claim] = [*self.unsupported, *self.claims]
        return sorted(found, key=lambda fault: fault.start or 0)


def check_answer(
    draft: str,
    steps: Sequence[Step],
    *,
    question: str = "",
    reference: str = "",
    earlier: Sequence[Turn] = (),
    language: Language | None = None,
    known: Sequence[Figure] = (),
    with_claims: bool = True,
) -> CheckedAnswer:
    """`reference` is what the writer was told of the data. `known` figures have their provenance already."""
    text, workings = split_workings(draft)
    say = Wording(language or _language(question or text, earlier))
    results = results_of(steps, earlier, f"{question}\n{reference}")
    reading, given = Draft(text, results), Given(question, reference, steps, results, earlier)
    _settle(reading, known)
    Tracer(reading, given, say).trace(workings)
    traced = sorted([*reading.figures, *reading.dated], key=lambda figure: figure.mention.start)
    figures = [record_of(figure, reading) for figure in traced]
    claims = wrong_claims(reading, given, say) if with_claims else []
    unworked = [
        figure
        for figure, each in zip(figures, traced, strict=True)
        if not each.origin and each.working is None and not each.is_settled and each not in reading.dated
    ]
    return CheckedAnswer(text, figures, claims, list(_warnings(figures, unworked, claims, say)), unworked)


def results_of(steps: Sequence[Step], earlier: Sequence[Turn], told: str = "") -> list[Evidence]:
    """This turn's, then those of earlier turns; the latest first."""
    found = [
        *evidence_of(steps),
        *(each for turn in reversed(earlier) for each in evidence_of(turn.steps, turn.number)),
    ]
    kept: list[Evidence] = []
    for evidence in reversed(found):
        # Code that reads no data is a calculator, and its output is as good as its input.
        if evidence.reads_data or all(_is_known(size, kept, told) for size in evidence.literals.settings):
            kept.append(evidence)
    return kept[::-1]


def _language(question: str, earlier: Sequence[Turn]) -> Language:
    """A follow-up such as "2024?" or "DSL?" does not tell."""
    is_telling = len(question.split()) > 2 or not question.isascii()
    return language_of(question if is_telling else " ".join([*(turn.question for turn in earlier[-1:]), question]))


def _is_known(size: float, results: Sequence[Evidence], told: str) -> bool:
    if size in PLAIN_CONSTANTS or size in sizes_in(told) or any(size == evidence.row_count for evidence in results):
        return True
    low, high = Mention(0, 0, size, len(f"{size:.12f}".rstrip("0").partition(".")[2])).span
    columns = (column for evidence in results for column in evidence.columns)
    return any(column.rows_between(low / scale, high / scale) for column in columns for scale in (1, 100))


def _settle(reading: Draft, known: Sequence[Figure]) -> None:
    by_start = {reading.prose.in_text(figure.start): figure for figure in known if figure.start is not None}
    for traced in reading.figures:
        if figure := by_start.get(traced.mention.start):
            traced.is_settled, traced.reason = True, figure.reason
            if figure.origin != "unsupported" and (quantity := quantity_of(figure, reading.results)):
                traced.rest_on(quantity, abs(figure.scale))


def _warnings(
    figures: Sequence[Figure], unworked: Sequence[Figure], claims: Sequence[Claim], say: Wording
) -> Iterator[Finding]:
    bare = {figure.start for figure in unworked}
    told = (
        _plain(figure.text) if figure.start in bare else say("because", text=_plain(figure.text), reason=figure.reason)
        for figure in figures
        if figure.origin == "unsupported"
    )
    if texts := list(dict.fromkeys(told)):
        more = say("more", count=len(texts) - _MOST_NAMED) if len(texts) > _MOST_NAMED else ""
        items = say("semicolon").join(shorten(text, 160) for text in texts[:_MOST_NAMED]) + more
        yield Finding("unsupported_number", say("unsupported_number", items=items))
    for claim in claims[:_MOST_NAMED]:
        yield Finding("wrong_claim", say("wrong_claim", text=_plain(claim.text), reason=claim.reason))


def _plain(markdown: str) -> str:
    return shorten(one_line(markdown.replace("**", "")), 80)
