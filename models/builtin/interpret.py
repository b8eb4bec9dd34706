"""From a question to its readings: link, reduce and compose each way through the words, and keep the cheapest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from iquery.models.builtin.compose.followup import is_fragment, merged, says_it_follows
from iquery.models.builtin.compose.topics import request_from
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.grammar import phrases_of
from iquery.models.builtin.language import language_file
from iquery.models.builtin.link.linker import Path, link
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Request, Unreadable, tables_read
from iquery.text import language_of

_MOST_OPTIONS = 6
_DETOUR = 0.35  # For each table that is joined though no word is of it.
_TOO_MUCH_GUESSWORK = 1.0
_CLOSE = 0.24  # Readings that differ by less than this in cost are put to the user.
_STRAINED = 1.1  # A way through the words that costs this much more than the plainest one is not tried.


@dataclass(frozen=True)
class Reading:
    request: Request
    domain: Domain
    phrases: tuple[Symbol, ...]  # What a follow-up changes.
    cost: float
    is_sure: bool = True  # Otherwise the user is asked to confirm it.
    keeps_choices: bool = False  # A follow-up that settles open points as the last turn did.


Previous = Callable[[], Reading | None]


def interpret(
    question: str, domains: Sequence[Domain], previous: Previous = lambda: None, *, revises: bool = False
) -> list[Reading]:
    """One reading, or the few that are equally good. Raises `Unreadable`. `previous` is called only for a follow-up."""
    readings, failures = [], []
    for domain in domains:
        try:
            readings += _readings(question, domain, previous, revises)
        except Unreadable as failure:
            failures.append(failure)
    if not readings:
        raise failures[0]
    readings.sort(key=lambda reading: reading.cost)
    best: dict[tuple[Request, Domain], Reading] = {}
    for reading in readings:
        if reading.cost <= readings[0].cost + _CLOSE:
            best.setdefault((reading.request, reading.domain), reading)
    if len(best) > _MOST_OPTIONS:
        raise Unreadable("vague")
    return list(best.values())


def _readings(question: str, domain: Domain, previous: Previous, revises: bool) -> list[Reading]:
    scope = Scope(domain, language_file(language_of(question), "words")["head_last"])
    # Each of a turn's calls reads the question again.
    paths = domain.catalog.remember(link, lambda: lru_cache(64)(link))(question, domain, scope.head_last)
    readings: list[Reading] = []
    failures = []
    # A topic such as "come from" is also plain words, and is no measure of how plain the others are.
    plainest = next((path for path in paths if all(symbol.kind != "topic" for symbol in path.symbols)), paths[0])
    ceiling = plainest.cost + _STRAINED
    for path in paths:
        if path.cost > min([ceiling, *(reading.cost + _CLOSE for reading in readings)]):
            break
        try:
            outcomes = list(scope.outcomes(partial(_read, path, previous, revises)))
            readings += [reading for reading in outcomes if reading.keeps_choices] or outcomes
        except Unreadable as failure:
            failures.append(failure)
            if failure.is_understood:  # A worse reading must not slip in for it.
                ceiling = min(ceiling, path.cost + _CLOSE)
    if not readings:
        raise failures[0]
    return readings


def _read(path: Path, previous: Previous, revises: bool, scope: Scope) -> Reading:
    phrases = phrases_of([symbol for symbol in path.symbols if symbol.kind != "follow"], scope)
    last = None
    if says_it_follows(path.symbols) or revises or is_fragment(phrases):
        last = previous()
        if last and last.domain is not scope.domain:
            raise Unreadable("follow")
        phrases = merged(last.phrases, phrases, scope) if last else phrases
    request = request_from(phrases, scope)
    unnamed = tables_read(request.query) - path.tables - {symbol.table for symbol in phrases}
    detours = sum(not any(scope.domain.same_things(table, named) for named in path.tables) for table in unnamed)
    # In data about one thing, a loose word has little else that it could mean.
    is_sure = path.guesswork + _DETOUR * detours < _TOO_MUCH_GUESSWORK * (2 if scope.domain.only_table else 1)
    old, new = last and last.request.query, request.query
    keeps = bool(old and new and old.measures == new.measures and set(old.hops) <= set(new.hops))
    return Reading(request, scope.domain, tuple(phrases), path.cost, is_sure, keeps)
