"""The meanings that words have in the language, as its vocabulary file gives them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from iquery.models.builtin.language import phrase, tokenize, vocabulary
from iquery.models.builtin.link.literals import relative_period
from iquery.models.builtin.link.sentence import Edge, Sentence
from iquery.models.builtin.link.symbols import Symbol, Test
from iquery.models.builtin.query import Measure

Meanings = Iterator[tuple[tuple[Symbol, ...], float]]

_LONGEST_PHRASE = 7
_SOFT = 0.05
_FAIR_MATCH = 1.8
_ALSO_A_NAME = 0.6
_STOPS_SHORT = 0.5


def edges(sentence: Sentence, start: int, of_data: Sequence[Edge]) -> Iterator[Edge]:
    words, token = vocabulary(), sentence.tokens[start]
    if token.quoted:
        return
    # A capital inside a sentence makes a name of any letter: "grade A".
    is_letter = len(token.text) == 1 and token.text.isupper() and token.text != "I" and not sentence.opens_at(start)
    short = 0.0
    for end in range(min(start + _LONGEST_PHRASE, len(sentence.tokens)), start, -1):
        said = phrase(sentence.tokens[start:end])
        keywords = words.words.get(said, [])
        if ("beyond", None) in keywords:
            return
        soft = words.soft.get(said) or ("relation" if _is_a_verb(said, sentence, start) else "")
        data = min((e.cost for e in of_data if e.end == end and e.symbols[0].kind != "answer"), default=math.inf)
        if soft and not (is_letter and end == start + 1):
            cost = _soft_cost(soft, bool(keywords), data, sentence.opens_at(start))
            yield sentence.edge(start, end, "soft", soft, cost + 2 * short)
        for kind, value in keywords:
            is_a_name = data <= 1 and kind not in ("aggregate", "scale", "part")
            for symbols, cost in _meanings(Symbol(kind, value, sentence.text(start, end)), sentence):
                yield Edge(end, symbols, cost + short + _ALSO_A_NAME * is_a_name)
        if soft or any(kind != "topic" for kind, _ in keywords):
            short = _STOPS_SHORT


def _is_a_verb(word: str, sentence: Sentence, start: int) -> bool:
    """Not "manager", nor "the visits", though each has a verb's stem."""
    words = vocabulary()
    follows_determiner = start and sentence.tokens[start - 1].folded in words.determiners
    return word in words.relations and not follows_determiner


def _soft_cost(soft: str, is_keyword: bool, data: float, opens: bool) -> float:
    """Passing over a word that could count is a last resort. `data` is the cost of its best match in the data."""
    if data < _FAIR_MATCH and not (soft == "ask" and opens):
        return {"relation": data + 0.3, "ask": 9.0, "filler": 9.0}.get(soft, 2.4)
    return 1.8 if is_keyword else _SOFT


def _meanings(word: Symbol, sentence: Sentence) -> Meanings:
    match word.kind:
        case "number":
            yield (word.becomes("test", Test("=", (word.value,))),), 1
        case "period":
            unit, distance = word.value.split()
            for test in sentence.tests_of(relative_period(unit, int(distance))):
                yield (word.becomes("test", test),), 1 + sentence.doubt_of(test.field)
        case "part":
            for field in (field for field in sentence.time_fields if field.role == "date"):
                yield (word.becomes("column", replace(field, part=word.value)),), 1.3 + sentence.doubt_of(field)
        case "trend":
            for field in sentence.time_fields:
                by_time = word.becomes("group", replace(field, part="month") if field.role == "date" else field)
                yield (by_time, word.becomes("chart", "line")), 1 + sentence.doubt_of(field)
        case "people":
            for table in filter(sentence.domain.holds_people, sentence.tables):
                yield (word.becomes("table", table),), 1.3
        case "scale":
            yield from _on_a_scale(word, sentence)
        case "and" | "also":
            yield (word,), 2 * _SOFT
        case _:
            yield (word,), 1


def _on_a_scale(word: Symbol, sentence: Sentence) -> Meanings:
    """The heaviest has the highest weight, and what is heavier has a weight that is more."""
    scale, use = word.value
    found = [(f, 1 + sentence.doubt_of(f), False) for f in sentence.time_fields] if scale == "time" else []
    for opposite in (False, True):
        for tokens in map(tokenize, vocabulary().scale_columns.get((scale, opposite), ())):
            found += [
                (sentence.domain.field(hit.name.table, hit.name.column), 1 + hit.cost + 0.4 * opposite, opposite)
                for hit in sentence.names.starting(tokens, 0)
                if hit.end == len(tokens) and hit.name.column and hit.name.table in sentence.tables
            ]
    for field, cost, opposite in found:
        if field.role in ("number", "date") and use in ("max", "min"):
            yield (word.becomes("pick", Measure("max" if (use == "max") != opposite else "min", field)),), cost
        elif field.role == "number" and not opposite:
            column = word.becomes("column", field)
            yield (column,) if use == "=" else (column, word.becomes("compare", use)), cost
