"""Ranks tables for a question. A table scores by its own words, and by those of the tables that it could join."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from iquery.data.catalog.naming import name_prefixes, name_words
from iquery.data.retrieval.words import (
    ASKING_WORDS,
    HAN_RUN,
    content_words,
    keys_of,
    keys_of_word,
    rarity,
    stem,
    thesaurus,
)
from iquery.data.schema import Column, Join, Table

Evidence = dict[int, float]  # How strongly one word of the question points to each table, by its position.

_IDENTIFIER = re.compile(r"\w+", re.ASCII)
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")


@dataclass(frozen=True)
class Weights:
    """Where a word is found, how it was matched, and how far it carries. benchmarks/retrieval.py measures them."""

    table: float = 0.8
    whole_name: float = 0.8  # Shared among the words of a table's name, so that `orders` beats `order_item_notes`.
    column: float = 0.7
    description: float = 0.5
    prefix: float = 0.7
    related_word: float = 0.7
    word_part: float = 0.55
    asking_word: float = 0.3
    one_join: float = 0.7
    same_area: float = 0.65
    own_words: float = 0.4
    size: float = 0.08  # A table of many columns matches by chance more often, and takes more room.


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

    def _add(self, position: int, keys: Iterable[str], weight: float) -> None:
        for key in keys:
            self._postings[key][position] = max(weight, self._postings[key].get(position, 0))

    def _add_table(self, position: int, table: Table) -> None:
        weights, area = self._weights, self._areas[position]
        self._add(position, keys_of(area), weights.prefix)
        for name in (table.full_name[len(area) :], *table.synonyms):
            keys = _name_keys(name)
            self._add(position, keys, weights.table + weights.whole_name / max(1, len(keys)))
        self._add(position, keys_of(table.description), weights.description)
        self._add(position, _identifiers(table.name), weights.table + weights.whole_name)
        self._add(position, _identifiers(" ".join(column.name for column in table.columns)), weights.column)
        for column in table.columns:
            for name in (column.name, *column.synonyms):
                self._add(position, _name_keys(name), weights.column)
            self._add(position, keys_of(_explanations(column)), weights.description)

    def _split_compounds(self) -> None:
        """`orderdate` is also found by `order` and `date`, and `tblorder` by `order`, where those words are known."""
        known = {*self._postings, *thesaurus()}
        for key in [key for key in self._postings if len(key) > 4 and key.islower() and key not in thesaurus()]:
            for cut in range(1, len(key) - 2):
                head, tail = stem(key[:cut]) if cut > 2 else "", key[cut:]
                parts = [part for part in (head, tail) if part in known]
                if len(parts) < 2:
                    parts = [part for part in parts if len(part) > (3 if part == tail else 4)]
                for position, weight in list(self._postings[key].items()):
                    self._add(position, parts, 0.9 * weight)

    def meanings(self, question: str) -> dict[str, dict[str, float]]:
        """For each word of the question, the keys that it may stand for, and how surely."""
        weights = self._weights
        found: dict[str, dict[str, float]] = {}
        for word in content_words(question):
            triples = [word[start : start + 3] for start in range(len(word) - 2)] if HAN_RUN.fullmatch(word) else []
            for key in keys_of_word(word) + triples:
                found[key] = dict.fromkeys(self._parts(key), weights.word_part)
                found[key] |= dict.fromkeys(thesaurus().get(key, ()), weights.related_word) | {key: 1.0}
                if word in ASKING_WORDS:
                    found[key] = {key: weights.asking_word}
        for pair in pairwise(name_words(question)):
            if (joined := stem("".join(pair))) in self._postings:
                found.setdefault(stem(pair[1]), {})[joined] = 1.0
        found |= {name: {name: 1.0} for name in _identifiers(question)}
        if _YEAR.search(question):
            found.setdefault("year", {"year": weights.related_word, "date": weights.related_word})
        return found

    def _parts(self, key: str) -> list[str]:
        """Keys that hold this one, and keys that abbreviate it."""
        if len(key) < 4:
            return []
        holding = [other for other in self._postings if key in other and (len(key) > 4 or other.startswith(key))]
        return holding + [key[:size] for size in range(3, len(key)) if key[:size] in self._postings]

    def knows(self, word: str) -> bool:
        return all(key in self._postings or key in thesaurus() for key in keys_of_word(word))

    def evidence(self, question: str) -> list[Evidence]:
        found = []
        for word, keys in self.meanings(question).items():
            strengths: Evidence = {}
            for key, sureness in keys.items():
                holders = self._postings.get(key, {})
                # A rare stand-in for a common word tells no more than that word.
                worth = sureness * self.rarity(max(len(holders), len(self._postings.get(word, ()))))
                for position, weight in holders.items():
                    strengths[position] = max(strengths.get(position, 0), worth * weight)
            found.append(strengths)
        return [strengths for strengths in found if strengths]

    def rarity(self, holders: int) -> float:
        return rarity(holders, len(self.tables))

    def scores(self, evidence: Iterable[Evidence]) -> list[float]:
        totals = [0.0] * len(self.tables)
        for strengths in evidence:
            for position, strength in self._spread(strengths).items():
                totals[position] += strength + self._weights.own_words * strengths.get(position, 0)
        return [
            total / len(table.columns) ** self._weights.size for total, table in zip(totals, self.tables, strict=True)
        ]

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


def _identifiers(text: str) -> list[str]:
    """Names such as `sales_2024` are also keys as they stand, marked so that no word is taken for a part of one."""
    return [f"={name.upper()}" for name in _IDENTIFIER.findall(text) if not name.isalpha() and not name.isdigit()]


def _name_keys(name: str) -> list[str]:
    return [key for word in name_words(name) if not word.isdigit() for key in keys_of_word(word)]


def _explanations(column: Column) -> str:
    labels = (text for value, names in column.value_labels.items() for text in (value, *names))
    return " ".join((column.description, *column.synonyms, *labels))
