"""Every word of a question gets a meaning, or the question is declined.

A word may have several. `link` gives the cheapest ways through the whole question, and the grammar tries each.
"""

from collections.abc import Sequence
from typing import NamedTuple

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import has_han, split_chinese
from iquery.models.builtin.link import data_words, plain_words
from iquery.models.builtin.link.attachment import attachment_cost, place_soft_words
from iquery.models.builtin.link.sentence import Edge, Sentence
from iquery.models.builtin.link.symbols import Symbol
from iquery.models.builtin.query import Unreadable

_BEAM = 48
_EACH_TABLE = 0.3
_UNNAMED_TABLE = 0.1


class Path(NamedTuple):
    cost: float
    symbols: tuple[Symbol, ...] = ()
    tables: frozenset[str] = frozenset()
    guesswork: float = 0  # The part of the cost that comes from names and values that fit loosely.


def link(question: str, domain: Domain, head_last: bool) -> list[Path]:
    """Ways to read the words, the cheapest first."""
    sentence = Sentence(question, domain)
    edges = [_edges(sentence, start) for start in range(len(sentence.tokens))]
    arriving: list[list[Path]] = [[Path(0)], *([] for _ in edges)]
    for start, leaving in enumerate(edges):
        best = _cheapest(arriving[start])
        for edge in leaving:
            tables = frozenset(symbol.table for symbol in edge.symbols if symbol.table)
            cost = edge.cost + _UNNAMED_TABLE * any(map(sentence.is_unnamed, tables))
            loose = max(0, edge.cost - 1) if edge.symbols[0].kind in ("table", "column", "value", "pick") else 0
            for path in best:
                total = path.cost + cost + _EACH_TABLE * len(tables - path.tables)
                arriving[edge.end].append(
                    Path(total, path.symbols + edge.symbols, path.tables | tables, path.guesswork + loose)
                )
    if not arriving[-1]:
        stop = max(position for position, paths in enumerate(arriving) if paths)
        raise Unreadable("word", _unplaced(sentence, stop, edges))
    return _cheapest([_placed(path, domain, head_last) for path in _cheapest(arriving[-1])])


def _placed(path: Path, domain: Domain, head_last: bool) -> Path:
    symbols = tuple(place_soft_words(path.symbols, head_last))
    cost = attachment_cost(symbols, domain, head_last)
    return path._replace(cost=path.cost + cost, symbols=symbols)


def _edges(sentence: Sentence, start: int) -> list[Edge]:
    of_data = list(data_words.edges(sentence, start))
    return [*of_data, *plain_words.edges(sentence, start, of_data)]


def _cheapest(paths: Sequence[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: path.cost)[:_BEAM]


def _unplaced(sentence: Sentence, stop: int, edges: Sequence[Sequence[Edge]]) -> str:
    """The word at which every reading stopped."""
    token, end = sentence.tokens[stop], stop + 1
    if has_han(token.text) and not token.quoted:
        reached = 0
        for word in split_chinese(sentence.question):
            if (reached := reached + len(word)) > token.start:
                return word
    while end < len(edges) and not edges[end] and sentence.tokens[end].text.isalnum():
        end += 1
    return sentence.text(stop, end)
