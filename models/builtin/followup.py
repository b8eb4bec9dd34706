"""A follow-up changes the last question: what it says replaces what was said of the same thing, and the rest stays."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.language import phrase, tokenize, vocabulary
from iquery.models.builtin.query import Field, Unreadable, fields_in
from iquery.models.builtin.symbols import Scope, Symbol

_ASKS = {"measure", "share", "column", "subject", "everything", "topic", "blank"}
_ORDERS = {"key", "sort", "direction", "pick"}
_FILTERS = {"condition", "denied"}


def is_follow_up(symbols: Sequence[Symbol], *, reduced: bool = False) -> bool:
    """It says so ("and", "what about", "of them"), or it asks for nothing by itself ("by month", "as a chart")."""
    if reduced:
        return not any(symbol.kind in (*_ASKS, "table", "rows", "people", "pick") for symbol in symbols)
    for position, symbol in enumerate(symbols):
        at_an_edge = position >= len(symbols) - 2 or all(
            s.kind in ("follow", "and", "count", "share") for s in symbols[:position]
        )
        if symbol.kind == "follow" and not at_an_edge:
            raise Unreadable(words=symbol.text)
    return symbols[0].kind == "and" or any(symbol.kind == "follow" for symbol in symbols)


def opens_as_follow_up(question: str) -> bool:
    tokens = tokenize(question)
    openings = (phrase(tokens[:size]) for size in (1, 2))
    return any(kind in ("and", "follow") for words in openings for kind, _ in vocabulary().words.get(words, ()))


def merged(last: Sequence[Symbol], new: Sequence[Symbol], scope: Scope) -> list[Symbol]:
    new = [symbol for position, symbol in enumerate(new) if position or symbol.kind != "and"]
    if len(new) == 1:
        raise Unreadable
    before = {symbol.kind for symbol in last}
    if not {symbol.kind for symbol in new} & (_ASKS - {"column"}):
        new = [_like_the_last(symbol, last, scope) for symbol in new]
    said = {symbol.kind for symbol in new}
    asks_anew = bool(said & _ASKS) or (
        "table" in said and not said & (_FILTERS | {"group", "chart", "limit", *_ORDERS})
    )
    if said & {"measure", "share", "topic"} and before & {"pick", "limit", "ordinal"}:
        raise Unreadable("follow")
    dropped = set(said & {"group", "chart", "limit", "ordinal"})
    dropped |= _ORDERS if said & (_ORDERS - {"direction", "sort"}) else said & {"direction"}
    dropped |= {*_ASKS, "chart", *(() if said & {"measure", "share"} else ("group",))} if asks_anew else set()
    refiltered = {field for symbol in new if symbol.kind in _FILTERS for field in fields_in(symbol.value)}
    kept, replaced = [], False
    for symbol in last[:-1]:
        if symbol.kind in _FILTERS and refiltered & set(fields_in(symbol.value)):
            replaced = not symbol.after("earlier", "among")
        elif symbol.kind not in dropped:
            kept.append(_of_the_whole(symbol) if "share" in said else symbol)
        elif symbol.kind == "measure" and isinstance(symbol.value.of, str):
            kept.append(Symbol("table", symbol.value.of, lead=frozenset({"of"})))
    if "share" in before - dropped and not replaced:
        new = [_of_the_whole(symbol) for symbol in new]
    return [*kept, *new]


def _of_the_whole(symbol: Symbol) -> Symbol:
    """A condition from another turn narrows the whole that a share is taken of."""
    return replace(symbol, lead=symbol.lead | {"earlier"}) if symbol.kind in _FILTERS else symbol


def _like_the_last(symbol: Symbol, last: Sequence[Symbol], scope: Scope) -> Symbol:
    """ "And weight?" after an average is the average weight; "and colour?" after a grouping is by colour."""
    if symbol.kind != "column" or symbol.after("ask"):
        return symbol
    measures = [other.value for other in last if other.kind == "measure" and isinstance(other.value.of, Field)]
    if scope.domain.is_quantity(symbol.value):
        return symbol.becomes("measure", replace(measures[0], of=symbol.value)) if len(measures) == 1 else symbol
    return symbol.becomes("group", symbol.value) if any(other.kind == "group" for other in last) else symbol
