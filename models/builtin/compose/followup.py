"""A follow-up changes the last question: what it says replaces what was said of the same thing, and the rest stays."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.language import phrase, tokenize, vocabulary
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Field, Unreadable

_ASKS = {"measure", "share", "column", "subject", "everything", "topic", "blank"}
_KEYS = {"key", "pick"}
_FILTERS = {"condition", "denied"}
_CUTS = {"pick", "limit", "ordinal"}


def says_it_follows(symbols: Sequence[Symbol]) -> bool:
    """And ...; what about ...; how many of them ... But in "with only a phone", "only" is a condition."""
    for position, symbol in enumerate(symbols[:-2]):
        if symbol.kind == "follow" and any(
            s.kind not in ("follow", "and", "count", "share") for s in symbols[:position]
        ):
            raise Unreadable(words=symbol.text)
    return symbols[0].kind == "and" or any(symbol.kind == "follow" for symbol in symbols)


def is_fragment(phrases: Sequence[Symbol]) -> bool:
    """By month; as a chart: it asks for nothing by itself."""
    return not any(symbol.kind in (*_ASKS, "table", "rows", "pick") for symbol in phrases)


def opens_as_follow_up(question: str) -> bool:
    openings = (phrase(tokenize(question[:40])[:size]) for size in (1, 2))
    return any(kind in ("and", "follow") for words in openings for kind, _ in vocabulary().words.get(words, ()))


def merged(last: Sequence[Symbol], new: Sequence[Symbol], scope: Scope) -> list[Symbol]:
    new = new[1:] if new[0].kind == "and" else new
    if not _kinds(new) & (_ASKS - {"column"}):
        new = [_like_the_last(symbol, last, scope) for symbol in new]
    said, dropped = _kinds(new), _superseded(_kinds(new))
    # A figure of "the top 5" would need the ranking inside the query.
    if said == {"end"} or (said & {"measure", "share", "topic"} and _kinds(last) & _CUTS):
        raise Unreadable("follow")
    refiltered = {symbol.field for symbol in new if symbol.kind in _FILTERS}
    kept, replaces_part = [], False
    for symbol in last[:-1]:
        if symbol.kind in _FILTERS and symbol.field in refiltered:
            replaces_part = not symbol.after("earlier", "among")
        elif symbol.kind not in dropped:
            kept.append(_of_the_whole(symbol) if "share" in said else symbol)
        elif symbol.kind == "measure" and isinstance(symbol.value.of, str):
            kept.append(symbol.becomes("table", symbol.value.of).led_by("of"))
    if "share" in _kinds(kept) and not replaces_part:
        new = [_of_the_whole(symbol) for symbol in new]
    return [*kept, *new]


def _kinds(symbols: Sequence[Symbol]) -> set[str]:
    return {symbol.kind for symbol in symbols}


def _superseded(said: set[str]) -> set[str]:
    dropped = said & {"group", "chart", "direction"}
    dropped |= {"limit", "ordinal"} if said & {"limit", "ordinal"} else set()
    dropped |= {*_KEYS, "sort", "direction"} if said & _KEYS else set()
    if said & _ASKS or said <= {"table", "end"}:
        dropped |= _ASKS | (set() if said & {"measure", "share"} else {"group", "chart"})
    return dropped


def _of_the_whole(symbol: Symbol) -> Symbol:
    """A condition from another turn narrows the whole that a share is taken of."""
    return symbol.led_by(*symbol.lead, "earlier") if symbol.kind in _FILTERS else symbol


def _like_the_last(symbol: Symbol, last: Sequence[Symbol], scope: Scope) -> Symbol:
    """After an average, "and weight?" is the average weight. After a grouping, "and colour?" is by colour."""
    if symbol.kind != "column" or symbol.after("ask"):
        return symbol
    measures = [other.value for other in last if other.kind == "measure" and isinstance(other.value.of, Field)]
    if scope.domain.is_quantity(symbol.value):
        return symbol.becomes("measure", replace(measures[0], of=symbol.value)) if len(measures) == 1 else symbol
    return symbol.becomes("group", symbol.value) if "group" in _kinds(last) else symbol
