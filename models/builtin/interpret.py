"""From a question to its readings: link, reduce and compose each way through the words, and keep the cheapest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.followup import is_follow_up, merged
from iquery.models.builtin.grammar import GRAMMAR
from iquery.models.builtin.language import language_file
from iquery.models.builtin.link import link
from iquery.models.builtin.query import Request, Unreadable
from iquery.models.builtin.render import render
from iquery.models.builtin.symbols import Scope, Symbol
from iquery.models.builtin.topics import request_from
from iquery.text import language_of

MOST_OPTIONS = 6
_CLOSE = 0.24  # Readings that differ by less than this in cost are put to the user.
_STRAINED = 1.45  # A reading that costs this much more than the plainest one is not tried.


@dataclass(frozen=True)
class Reading:
    request: Request
    domain: Domain
    phrases: tuple[Symbol, ...]  # What a follow-up changes.
    cost: float


def interpret(
    question: str,
    domains: Sequence[Domain],
    previous: Callable[[], Reading | None] = lambda: None,
    *,
    revises: bool = False,
) -> list[Reading]:
    """One reading, or the few that are equally good. Raises `Unreadable`. `previous` is asked only for a follow-up."""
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
    if len(best) > MOST_OPTIONS:
        raise Unreadable("vague")
    return list(best.values())


def _readings(question: str, domain: Domain, previous: Callable[[], Reading | None], revises: bool) -> list[Reading]:
    scope = Scope(domain, language_file(language_of(question), "words")["head_last"])
    paths = link(question, domain, scope.head_last)
    opening = [Symbol("follow")] if revises else []
    readings: list[Reading] = []
    failures = []
    for cost, symbols in paths:
        if cost > min([paths[0][0] + _STRAINED, *(reading.cost + _CLOSE for reading in readings)]):
            break
        try:
            readings += scope.outcomes(lambda scope: _read([*opening, *symbols], cost, scope, previous))  # noqa: B023
        except Unreadable as failure:
            failures.append(failure)
    if not readings:
        raise failures[0]
    return readings


def _read(symbols: list[Symbol], cost: float, scope: Scope, previous: Callable[[], Reading | None]) -> Reading:
    follows = is_follow_up(symbols)
    phrases = GRAMMAR.reduce([symbol for symbol in symbols if symbol.kind != "follow"], scope)
    if follows or is_follow_up(phrases, reduced=True):
        last = previous()
        if last and last.domain is scope.domain:
            phrases = merged(last.phrases, phrases, scope)
        elif any(symbol.kind == "follow" and symbol.value == "back" for symbol in symbols) and not any(
            s.kind in ("table", "topic", "rows") for s in symbols
        ):
            raise Unreadable("follow")
    request = request_from(phrases, scope)
    if request.query:
        render(request.query, scope.domain)  # What the engine cannot do is found now, while it can still be declined.
    return Reading(request, scope.domain, tuple(phrases), cost)
