"""What the order of words says: which are asked for, which describe, and which table a column belongs to."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.domain import Domain, is_called
from iquery.models.builtin.language import spelling, stem, vocabulary
from iquery.models.builtin.link.symbols import Symbol

_A_NAME = -0.2
_OTHER_TABLE = 0.55
_UNLIKELY = 1.2
_IMPOSSIBLE = 5.0
_IN_A_LIST = ("column", "and", "aggregate", "each", "pick", "value", "distinct")


def place_soft_words(symbols: Sequence[Symbol], head_last: bool) -> list[Symbol]:
    """Fold the soft words into the `lead` of the symbol that follows. The last symbol is always an `end`."""
    placed: list[Symbol] = []
    lead: set[str] = set()
    in_clause = False
    for symbol in (*symbols, Symbol("end")):
        opens = not placed or placed[-1].kind in ("and", "follow")
        if symbol.kind != "soft":
            in_clause = in_clause and symbol.kind != "also" and not (opens and symbol.kind == "count")
            kind = "and" if symbol.kind == "also" else symbol.kind
            if kind in ("and", "end") and placed and placed[-1].kind == "and":
                comma = placed.pop()
                lead |= comma.lead
                symbol = replace(symbol, text=f"{comma.text} and") if symbol.text == "and" else symbol
            placed.append(replace(symbol, kind=kind, lead=frozenset(lead), in_clause=in_clause))
            lead = set()
        elif symbol.value == "that" and opens and not lead and not in_clause:
            placed.append(symbol.becomes("adverb", None))  # "Where ...?" and "When ...?" ask for something.
        elif symbol.value == "back":
            if all(earlier.kind == "column" or not earlier.table for earlier in placed):
                placed.insert(0, Symbol("follow", "back"))  # With nothing to point to here, it points to the last turn.
        elif symbol.value != "filler":
            soft = "that" if symbol.value == "which" and not opens and not head_last else symbol.value
            lead.add(soft)
            if soft in ("that", "have", "ask", "which"):
                in_clause = soft in ("that", "have") and not head_last
    return placed


def attachment_cost(symbols: Sequence[Symbol], domain: Domain, head_last: bool) -> float:
    """A column or a value most likely belongs to the table that it is said of."""
    return sum(_cost(s, symbols[:at], symbols[at + 1 :], domain, head_last) for at, s in enumerate(symbols))


def _cost(symbol: Symbol, before: Sequence[Symbol], after: Sequence[Symbol], domain: Domain, head_last: bool) -> float:
    if not (field := symbol.field):
        return 0
    if symbol.kind == "value" and [other.kind for other in before[-2:]] in (["value", "and"], ["value", "or"]):
        return 0 if before[-2].field == field else _OTHER_TABLE  # Red or blue are of one column.
    firm = _firm_owner(symbol, before, after, head_last)
    owner = firm or _likely_owner(symbol, before, after, head_last)
    is_own = not owner or domain.same_things(owner, field.table)
    if symbol.kind == "value" and field in domain.label(field.table):
        # In "the songs of Nemo", Nemo names some other thing than a song.
        is_apart = owner and not firm and before and before[-1].kind == "table" and not symbol.after("named")
        return _UNLIKELY if is_own and is_apart else _OTHER_TABLE if firm and not is_own else _A_NAME
    if symbol.kind == "column" and stem(spelling(symbol.text)) in vocabulary().names["generic"]:
        # A bare "name" or "date" cannot bring a table into the question by itself.
        others = {other.table for other in (*before, *after) if other.table and other.text != symbol.text}
        is_stray = others and not any(domain.same_things(table, field.table) for table in others)
        if (firm and not is_own) or (is_stray and is_called(symbol.text, "label")):
            return _IMPOSSIBLE
    return 0 if is_own else _OTHER_TABLE


def _firm_owner(symbol: Symbol, before: Sequence[Symbol], after: Sequence[Symbol], head_last: bool) -> str | None:
    """item's price; the price and size of items; red items"""
    is_column = symbol.kind == "column"
    if before and before[-1].kind == "table" and (not symbol.lead or (is_column and symbol.adjoins)):
        return before[-1].table
    if not is_column:
        return after[0].table if after[0].kind == "table" and not after[0].lead else None
    for previous, other in zip((symbol, *after), after, strict=False):
        if other.kind == "table" and not head_last and not symbol.in_clause and previous.kind != "and":
            return other.table if other.lead <= {"of", "at"} and (other.lead or previous is not symbol) else None
        if other.kind not in _IN_A_LIST or other.after("that", "have", "be", "relation"):
            break
    return None


def _likely_owner(symbol: Symbol, before: Sequence[Symbol], after: Sequence[Symbol], head_last: bool) -> str | None:
    """What is asked for belongs to the question's subject, and what describes belongs to the last thing named."""
    earlier = [other for other in before if other.kind == "table"]
    opening = next((at for at in range(len(before), 0, -1) if (*before, symbol)[at].lead), 0)
    if opening and (*before, symbol)[opening].after("that") and before[opening - 1].kind == "value":
        return before[opening - 1].table  # has a cat that is 3 years old
    if symbol.kind == "column" and not symbol.in_clause and not head_last:
        earlier = [other for other in earlier if not other.in_clause][:1] or earlier
    has_own_verb = any(other.after("that") for other in (*before, symbol))
    if symbol.after("be") and not has_own_verb and not head_last:
        earlier = earlier[:1]  # Which shops without clerks are in Ayr
    return next((other.table for other in (*earlier[-1:], *after) if other.kind == "table"), None)
