"""Ranks tables for a question. A table scores by its own words, and by those of the tables that it could join."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from iquery.data.naming import name_prefixes, name_words
from iquery.data.retrieval.words import HAN_RUN, content_words, keys_of, keys_of_word, stem, thesaurus
from iquery.data.schema import Column, Join, Table

Evidence = dict[int, float]  # How strongly one word of the question points to each table, by its position.


@dataclass(frozen=True)
class Weights:
    """Where a word is found, how it was matched, and how far it carries. benchmarks/retrieval.py measures them."""

    column: float = 0.7
    description: float = 0.5
    prefix: float = 0.6
    related_word: float = 0.6
    word_part: float = 0.5
    one_join: float = 0.8
    same_area: float = 0.55
    own_words: float = 0.3


class TableIndex:
    def __init__(self, tables: Sequence[Table], joins: Iterable[Join], weights: Weights | None = None) -> None:
        self.tables = tables
        self._weights = weights or Weights()
        self.positions = {table.full_name: position for position, table in enumerate(tables)}
        self.partners: list[set[int]] = [set() for _ in tables]
        for join in joins:
            one, other = self.positions.get(join.table), self.positions.get(join.target)
            if one is not None and other is not None and one != other:
                self.partners[one].add(other)
                self.partners[other].add(one)
        prefixes = name_prefixes(tables)
        self._areas = [prefixes[table.full_name] for table in tables]
        self._members: dict[str, list[int]] = defaultdict(list)
        self._postings: dict[str, Evidence] = defaultdict(dict)
        for position, table in enumerate(tables):
            self._members[self._areas[position]].append(position)
            self._add_table(position, table)
        self._split_compounds()
        self._vocabulary = sorted(self._postings)

    def _add(self, position: int, keys: Iterable[str], weight: float) -> None:
        for key in keys:
            self._postings[key][position] = max(weight, self._postings[key].get(position, 0))

    def _add_table(self, position: int, table: Table) -> None:
        weights, area = self._weights, self._areas[position]
        self._add(position, keys_of(area), weights.prefix)
        for name in (table.full_name[len(area) :], *table.synonyms):
            keys = _name_keys(name)
            self._add(position, keys, weights.column + (1 - weights.column) / max(1, len(keys)) + 0.1)
        self._add(position, keys_of(table.description), weights.description)
        for column in table.columns:
            for name in (column.name, *column.synonyms):
                self._add(position, _name_keys(name), weights.column)
            self._add(position, keys_of(_explanations(column)), weights.description)

    def _split_compounds(self) -> None:
        """`orderdate` is also found by `order` and by `date`, where the schema or the thesaurus knows both."""
        known = {*self._postings, *thesaurus()}
        for key in [key for key in self._postings if len(key) > 5]:
            for cut in range(3, len(key) - 2):
                if key[cut:] in known and (head := stem(key[:cut])) in known:
                    for position, weight in list(self._postings[key].items()):
                        self._add(position, (head, key[cut:]), 0.9 * weight)

    def meanings(self, question: str) -> dict[str, dict[str, float]]:
        """For each word of the question, the keys that it may stand for, and how surely."""
        found: dict[str, dict[str, float]] = {}
        words = content_words(question)
        for word in words:
            for key in keys_of_word(word):
                found[key] = dict.fromkeys(self._parts(key), self._weights.word_part)
                found[key] |= dict.fromkeys(thesaurus().get(key, ()), self._weights.related_word) | {key: 1.0}
            if HAN_RUN.fullmatch(word):
                for triple in (word[start : start + 3] for start in range(len(word) - 2)):
                    if triple in thesaurus():
                        found[triple] = dict.fromkeys(thesaurus()[triple], self._weights.related_word)
        for pair in pairwise(name_words(question)):
            if (joined := stem("".join(pair))) in self._postings:
                found.setdefault(joined, {joined: 1.0})
        return found

    def _parts(self, key: str) -> list[str]:
        """Keys that abbreviate this one, or that it abbreviates."""
        if len(key) < 4:
            return []
        start, end = bisect_left(self._vocabulary, key), bisect_left(self._vocabulary, key + "\uffff")
        return self._vocabulary[start:end] + [key[:size] for size in range(3, len(key)) if key[:size] in self._postings]

    def knows(self, word: str) -> bool:
        return all(key in self._postings for key in keys_of_word(word))

    def evidence(self, question: str) -> list[Evidence]:
        found = []
        for keys in self.meanings(question).values():
            strengths: Evidence = {}
            for key, sureness in keys.items():
                for position, strength in self.weighed(self._postings.get(key, {})).items():
                    strengths[position] = max(strengths.get(position, 0), sureness * strength)
            found.append(strengths)
        return [strengths for strengths in found if strengths]

    def weighed(self, found: Evidence) -> Evidence:
        """The fewer tables a word is found in, the more it tells."""
        rarity = math.log(1 + len(self.tables) / max(1, len(found)))
        return {position: weight * rarity for position, weight in found.items()}

    def scores(self, evidence: Iterable[Evidence]) -> list[float]:
        totals = [0.0] * len(self.tables)
        for strengths in evidence:
            for position, strength in self._spread(strengths).items():
                totals[position] += strength + self._weights.own_words * strengths.get(position, 0)
        return totals

    def _spread(self, strengths: Evidence) -> Evidence:
        """A word counts once for a table: where it is nearest. So a table that bridges two words gains from both."""
        reached, frontier = dict(strengths), strengths
        for _ in range(3):
            step: Evidence = {}
            for position, strength in frontier.items():
                carried = strength * self._weights.one_join
                for partner in self.partners[position]:
                    if carried > reached.get(partner, 0):
                        reached[partner] = step[partner] = carried
            frontier = step
        by_area: dict[str, float] = {}
        for position, strength in strengths.items():
            if area := self._areas[position]:
                by_area[area] = max(by_area.get(area, 0), strength * self._weights.same_area)
        for area, strength in by_area.items():
            for position in self._members[area]:
                reached[position] = max(reached.get(position, 0), strength)
        return reached


def columns_matching(table: Table, keys: set[str]) -> list[str]:
    """The columns that share a key with the question, those that share most first."""
    shared = {
        column.name: len(keys.intersection(_name_keys(column.name) + keys_of(_explanations(column))))
        + len(keys.intersection(_name_keys(column.name)))
        for column in table.columns
    }
    return sorted((name for name, count in shared.items() if count), key=lambda name: -shared[name])


def _name_keys(name: str) -> list[str]:
    return [key for word in name_words(name) if not word.isdigit() for key in keys_of_word(word)]


def _explanations(column: Column) -> str:
    labels = (text for value, names in column.value_labels.items() for text in (value, *names))
    return " ".join((column.description, *column.synonyms, *labels))
