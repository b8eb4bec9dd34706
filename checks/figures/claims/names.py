"""A name or other value that is given as the answer, though no result holds it."""

import re
from collections.abc import Iterator
from functools import cached_property

from iquery.checks.figures.claims.extremes import SUPERLATIVE
from iquery.checks.figures.draft import Draft
from iquery.checks.figures.results.labels import EVERYDAY, tokens_of
from iquery.checks.figures.text import words
from iquery.checks.figures.text.prose import Extent, Passage
from iquery.checks.figures.tracing.given import Given
from iquery.checks.figures.wording import Wording
from iquery.records import Claim

_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ž]+(?:[A-Z'-][A-Za-zß-ž]{2,})?"
_PROPER = re.compile(
    rf"(?<![A-Za-z_])(?!(?:The|Our|Your|An|In|At|By|For) ){_CAPITALISED}"
    rf"(?: (?:[A-Z]\. |de |van |von )?{_CAPITALISED})*(?![A-Za-z_\d])"
)
_IDENTIFIER = re.compile(
    r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<![\w-])(?:\d{3,}-[A-Z]{2,}|[A-Z]{1,5}-?(?!(?:19|20)\d\d\b)\d{4,})[A-Z\d-]*",
    re.A,
)
_HAN_NAME = re.compile(r"(?<=[是为“「:]) ?([\u3400-\u9fff]{2,8})(?=[，。(”」]|$)|^([\u3400-\u9fff]{2,4}?)(?=[是的以])")
_ASKS_WHO = re.compile(
    r"\b(?:who|whom|whose|which|name)\b|\bwhat (?!is|are|was|were|do|does|percent|share)|谁|哪|名字|名称", re.I
)
_IS = re.compile(r"(?:\b(?:is|was|are|were|named|called|to|by|from)(?: the)? |[是为:] ?)[\"“]?$")
_DOES = re.compile(
    r"(?: \([^()]*\))?,? (?:is|was|has|had|leads|with|at|\w+ed|spent|sold|made|wrote|won|\w+s the)\b"
    r"| ?(?:\([^()]*\))?[是的以]|: ?[$\d]"
)
_LISTED = re.compile(r"(?: ?\([^()]*\))?(?:,|,? and|[、和]) ?")
_HAN = re.compile(r"[\u3400-\u9fff]")


def unknown_names(draft: Draft, given: Given, say: Wording) -> Iterator[Claim]:
    if any(evidence.turn is None for evidence in draft.results):
        for extent in dict.fromkeys(_NameCheck(draft, given).unknown()):
            yield draft.claim("name", say("no_name"), *extent)


class _NameCheck:
    def __init__(self, draft: Draft, given: Given) -> None:
        self._draft, self._given = draft, given

    def unknown(self) -> Iterator[Extent]:
        draft = self._draft
        for found in _IDENTIFIER.finditer(draft.prose.claims):
            if found[0].casefold() not in self._sources and found[0] not in self._given.reference:
                yield found.span()
        first = next((each for each in draft.prose.passages if not draft.text.startswith("#", each.start)), None)
        for passage in draft.prose.passages:
            for start, end in self._names_in(passage):
                is_given = passage is first and self._is_the_answer(passage, start, end)
                if (is_given or self._is_listed(passage, start, end)) and not self._is_known(draft.text[start:end]):
                    yield start, end

    def _names_in(self, passage: Passage) -> Iterator[Extent]:
        draft = self._draft
        if passage.kind == "headings":
            return
        found = [each.span() for each in _PROPER.finditer(draft.prose.claims, passage.start, passage.end)]
        if self._has_labels(in_han=True):
            sentence = draft.text[passage.start : passage.end]
            spans = (each.span(each.lastindex or 0) for each in _HAN_NAME.finditer(sentence))
            found += [(passage.start + start, passage.start + end) for start, end in spans]
        for start, end in found:
            is_a_date = any(date.start < end and start < date.end for date in draft.dates)
            if not is_a_date and not draft.namings_in(start, end):
                yield start, end

    def _is_the_answer(self, passage: Passage, start: int, end: int) -> bool:
        """The first sentence gives it, and no label besides."""
        draft, text = self._draft, self._draft.text
        asks = _ASKS_WHO.search(self._given.question) or SUPERLATIVE.search(text, passage.start, passage.end)
        named = [
            text[each.start : each.end]
            for each in draft.namings_in(passage.start, passage.end)
            if each.key and not each.key.periods
        ]
        if not asks or any(label.casefold() not in self._given.question.casefold() for label in named):
            return False
        if self._may_spell_out_a_label(text[start:end]) or words.NEGATION.search(text, passage.start, passage.end):
            return False
        if _HAN.match(text, start):
            return not (SUPERLATIVE.search(text, start, end) or words.WHOLE.search(text, start, end)) and (
                start > passage.start or self._is_bold(start)
            )
        if start == passage.start:  # Any word has a capital there.
            does = _DOES.match(text, end) or (" " in text[start:end] and SUPERLATIVE.search(text, end, passage.end))
            return bool(does) and (
                " " in text[start:end]
                or self._is_bold(start)
                or not text.isascii()
                or bool(SUPERLATIVE.search(text, end, min(passage.end, end + 24)) and self._has_labels(in_han=False))
            )
        return bool(_IS.search(text, passage.start, start))

    def _is_listed(self, passage: Passage, start: int, end: int) -> bool:
        """Where labels stand: among others in a sentence, or at the head of an entry among others."""
        draft, text = self._draft, self._draft.text
        if _HAN.match(text, start) or self._may_spell_out_a_label(text[start:end]):
            return False
        if (
            words.REST.search(text, start, end)
            or words.WHOLE.search(text, start, end)
            or words.PER.search(text, start, end)
        ):
            return False
        for naming in draft.namings_in(passage.start, start):
            in_a_list = _LISTED.fullmatch(text, naming.end, start) and re.match(
                r" ?\(|[,.、。]|$| and ", text[end : end + 5]
            )
            if in_a_list and naming.key and not naming.key.periods and (len(naming.members) > 1 or "(" in in_a_list[0]):
                return passage.kind != "row"
        if not passage.is_entry or text[passage.start : start].strip("| 0123456789"):
            return False
        others = [
            each
            for each in draft.prose.passages
            if each.block == passage.block and each.is_entry and each is not passage
        ]
        offsets = [(each, draft.namings_in(each.start, each.end)[:1]) for each in others]
        headed = all(first and not text[each.start : first[0].start].strip("| 0123456789") for each, first in offsets)
        return (
            len(others) > 1
            and headed
            and not self._is_worked_out(passage)
            and bool(re.match(r" ?(?:[(|:–—-]|$|\n)", text[end : end + 2]))
        )

    def _is_worked_out(self, passage: Passage) -> bool:
        """An entry with no cell in it may be a group of the writer's own, or a remark."""
        figures = self._draft.figures_in(passage.start, passage.end)
        is_remark = not figures and passage.end - passage.start > 40
        return is_remark or (
            bool(figures)
            and not any(
                f.quantity and f.quantity.ref and f.quantity.ref.row is not None and f.quantity.ref.evidence.size > 1
                for f in figures
            )
        )

    def _may_spell_out_a_label(self, name: str) -> bool:
        """As "Norway" does NO, "United States" USA, or an English name a Chinese one."""
        if _HAN.match(name):
            return False
        labels = [
            cell
            for evidence in self._draft.results
            for key in evidence.keys
            for cell in key.cells
            if isinstance(cell, str)
        ]
        codes = (label for label in labels if len(label) <= 5 and label.isupper())
        return self._has_labels(in_han=True) or any(code[0] == name[0] for code in codes)

    def _has_labels(self, *, in_han: bool) -> bool:
        keys = (key for evidence in self._draft.results for key in evidence.keys if not key.periods)
        return any(
            isinstance(cell, str) and bool(_HAN.search(cell)) == in_han for key in keys for cell in key.cells[:20]
        )

    def _is_bold(self, start: int) -> bool:
        prose = self._draft.prose
        return prose.markdown.endswith("**", 0, prose.in_markdown(start, start + 1)[0])

    def _is_known(self, name: str) -> bool:
        if name.casefold() in self._sources:
            return True
        return not _HAN.match(name) and all(token in EVERYDAY or token in self._vocabulary for token in tokens_of(name))

    @cached_property
    def _sources(self) -> str:
        given = self._given
        steps = [
            step
            for step in [*given.steps, *(step for turn in given.earlier for step in turn.steps)]
            if step.status == "ok"
        ]
        texts = [given.question, *(turn.question for turn in given.earlier)]
        texts += [text for step in steps for text in (step.code, step.output, str(step.rows))]
        return "\n".join(texts).replace("_", " ").casefold() + "\n" + "\n".join(texts).casefold()

    @cached_property
    def _vocabulary(self) -> set[str]:
        """Words that describe, and name nobody: those of the question, the code and the headings."""
        given = self._given
        headings = (column.words for evidence in self._draft.results for column in evidence.columns)
        return set(tokens_of(" ".join([given.question, *(step.code for step in given.steps), *headings])))
