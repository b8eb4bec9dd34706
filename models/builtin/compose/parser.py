"""A chart parser: it finds every meaning that the grammar gives to the whole question."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, require
from iquery.models.builtin.compose.grammar import Rule, Slot, rules_by_first_kind
from iquery.models.builtin.meaning import Lattice, Phrase
from iquery.models.builtin.query import Unreadable
from iquery.text import Language

# For one kind of phrase over one stretch of words: how many meanings are kept, and how far behind the surest.
_BEAM, _MOST_BEHIND = 16, 1.0
_MAY_HOLD_A_DEED = ("link", "stranded", "deed")  # A rule may pass over these only where they say nothing.
_MOST_WORK = 30_000  # Rules applied to one question.


class Parser:
    def __init__(self, words: Lattice, language: Language, context: Parsing) -> None:
        self.words, self.rules, self.context = words, rules_by_first_kind(language), context
        self.chart: list[dict[str, list[Phrase]]] = [{} for _ in words]
        self._refusals: list[tuple[int, int, Unreadable]] = []  # Each with the stretch of words that it is about.
        self._work = 0

    def questions(self) -> list[Phrase]:
        """From the last word to the first, so that all that may follow a phrase is known when the phrase is made."""
        for start in reversed(range(len(self.words))):
            self._fill(start)
        if found := self.chart[0].get("question"):
            return found
        raise self._refusal()

    def _fill(self, start: int) -> None:
        order = count()
        agenda = sorted((word.end, word.doubt, next(order), word) for word in self.words[start])
        seen: set[tuple[str, int, Any]] = set()
        kept: dict[tuple[str, int], list[float]] = defaultdict(list)  # The doubts, the least first.
        while agenda:
            *_, phrase = heapq.heappop(agenda)
            stretch = phrase.kind, phrase.end
            ceiling = min([doubt.HOPELESS, *(least + _MOST_BEHIND for least in kept[stretch][:1])])
            if phrase.doubt >= ceiling or len(kept[stretch]) == _BEAM or (*stretch, phrase.value) in seen:
                continue
            seen.add((*stretch, phrase.value))
            kept[stretch].append(phrase.doubt)
            self.chart[start].setdefault(phrase.kind, []).append(phrase)
            for rule, position in self.rules.get(phrase.kind, ()):
                if rule.kind != "question" or start == 0:
                    for made in self._apply(rule, position, phrase, start):
                        heapq.heappush(agenda, (made.end, made.doubt, next(order), made))

    def _apply(self, rule: Rule, position: int, first: Phrase, start: int) -> Iterator[Phrase]:
        for rest, end in self._matches(rule.slots[position + 1 :], first.end):
            self._work += 1
            require(self._work < _MOST_WORK, "long")
            parts = {rule.slots[position].name: first, **rest}
            so_far = sum(part.doubt for part in parts.values())
            unused = (part for name, part in parts.items() if name not in rule.arguments)
            if so_far >= doubt.HOPELESS or any(part.kind in _MAY_HOLD_A_DEED and part.value for part in unused):
                continue
            arguments = (parts[name].value if name in parts else None for name in rule.arguments)
            try:
                for value, more in self.context.outcomes(rule.meaning, *arguments):
                    yield Phrase(rule.kind, value, end, so_far + more)
            except Unreadable as refusal:
                if refusal.is_understood and so_far < doubt.UNSURE:
                    self._refusals.append((start, end, refusal))

    def _matches(self, slots: Sequence[Slot], start: int) -> Iterator[tuple[dict[str, Phrase], int]]:
        if not slots:
            yield {}, start
            return
        if slots[0].is_optional:
            yield from self._matches(slots[1:], start)
        for kind in slots[0].kinds if start < len(self.chart) else ():
            for phrase in self.chart[start].get(kind, ()):
                for rest, end in self._matches(slots[1:], phrase.end):
                    yield {slots[0].name: phrase, **rest}, end

    def _refusal(self) -> Unreadable:
        """The cause that a rule gave for words which nothing else could read, or else the words that are left over."""
        ends = [max((phrase.end for found in at.values() for phrase in found), default=0) for at in self.chart]
        if causes := [(end - start, no) for start, end, no in self._refusals if max(ends[: start + 1]) < end]:
            return max(causes, key=lambda cause: cause[0])[1]
        sentence = self.context.sentence
        stop = max(ends[0], ends[ends[0]]) if ends[0] < len(ends) else ends[0]
        left_over = [at for at in range(stop, len(sentence.tokens)) if sentence.tokens[at].text.isalnum()]
        return Unreadable(words=sentence.text(left_over[0], left_over[-1] + 1) if left_over else "")
