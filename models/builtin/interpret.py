"""From a question to its readings: link the words, parse them, make each meaning a request, and keep the surest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.context import Parsing, require
from iquery.models.builtin.compose.parser import Parser
from iquery.models.builtin.compose.topics import request_of
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.link import link
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Ask, Survey
from iquery.models.builtin.metrics import metric_names, with_counts_for_metrics, with_metrics
from iquery.models.builtin.query import Request, Unreadable
from iquery.text import language_of

_MOST_OPTIONS = 6


@dataclass(frozen=True)
class Reading:
    request: Request
    domain: Domain
    meaning: Ask | Survey  # What a follow-up changes.
    doubt: float
    is_sure: bool  # Otherwise the user is asked to confirm it.


Previous = Callable[[], Reading | Unreadable | None]  # A failure is returned, so that it can be cached.


def interpret(question: str, domains: Sequence[Domain], previous: Previous = lambda: None) -> list[Reading]:
    """One reading, or the few that are equally good. Raises `Unreadable`. `previous` is called only for a follow-up."""
    readings, refusals = [], []
    for domain in domains:
        try:
            readings += _metric_readings(question, domain, previous)
        except Unreadable as refusal:
            refusals.append(refusal)
    if not readings:
        raise refusals[0]
    readings.sort(key=lambda reading: reading.doubt)
    best: dict[tuple[Request, Domain], Reading] = {}
    for reading in readings:
        if reading.doubt < readings[0].doubt + doubt.CLOSE:
            best.setdefault((reading.request, reading.domain), reading)
    require(len(best) <= _MOST_OPTIONS, "vague")
    return list(best.values())


def _metric_readings(question: str, domain: Domain, previous: Previous) -> list[Reading]:
    """A metric's name means the metric wherever it can. Elsewhere, as in "the highest fee", it is ordinary words."""
    counted, metrics = with_counts_for_metrics(question, domain)
    if metrics:
        with suppress(Unreadable):
            return _readings(counted, domain, previous, metrics)
    try:
        return _readings(question, domain, previous)
    except Unreadable:
        if not metrics:
            raise
        return _readings(counted, domain, previous, metrics)  # Its refusal names the word that is at fault.


def _readings(question: str, domain: Domain, previous: Previous, metrics: tuple[str, ...] = ()) -> list[Reading]:
    def last() -> Ask | None:
        nonlocal metrics
        if not (reading := previous()):
            return None
        if isinstance(reading, Unreadable):
            raise reading
        if not metrics and (metrics := metric_names(reading.request.query)):
            require(not any(word.kind in ("count", "aggregate") for words in lattice for word in words), "follow")
        if reading.domain is domain and isinstance(reading.meaning, Ask):
            return reading.meaning
        raise Unreadable("follow")

    sentence = Sentence(question, domain)
    context = Parsing(sentence, last)
    unsure = doubt.UNSURE - (0 if domain.only_table else doubt.MANY_THINGS)
    readings, refusals = [], []
    lattice = link(sentence)
    for phrase in Parser(lattice, language_of(question), context).questions():
        try:
            for request, more in context.outcomes(request_of, phrase.value):
                total = phrase.doubt + more
                request = with_metrics(request, metrics, domain) if metrics else request
                readings.append(Reading(request, domain, phrase.value, total, total < unsure))
        except Unreadable as refusal:
            refusals.append((phrase.doubt, refusal))
    # A reading that was understood and refused must not let a worse one slip in.
    understood = [doubted + doubt.CLOSE for doubted, refusal in refusals if refusal.is_understood]
    ceiling = min([doubt.HOPELESS, *understood])
    if not (readings := [reading for reading in readings if reading.doubt < ceiling]):
        require(refusals, "vague")
        raise min(refusals, key=lambda found: (not found[1].is_understood, found[0]))[1]
    return readings
