"""What the order of words says: which are asked for, which describe, and which table a column belongs to."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.domain import Domain, is_called
from iquery.models.builtin.query import fields_in
from iquery.models.builtin.symbols import Symbol, Test

_OTHER_TABLE = 0.45
_IMPOSSIBLE = 5.0


def table_of(symbol: Symbol) -> str | None:
    if symbol.kind == "table":
        return str(symbol.value)
    field = symbol.value.field if isinstance(symbol.value, Test) else next(fields_in(symbol.value), None)
    return field.table if field else None


def place_soft_words(symbols: Sequence[Symbol], head_last: bool) -> list[Symbol]:
    """Fold the soft words into the `lead` of the symbol that follows. The last symbol is always an `end`."""
    placed: list[Symbol] = []
    lead: set[str] = set()
    in_clause = False
    for symbol in (*symbols, Symbol("end")):
        opens = not placed or placed[-1].kind in ("and", "follow")
        if symbol.kind != "soft":
            in_clause = in_clause and symbol.kind not in ("also", "count" if opens else "")
            kind = "and" if symbol.kind == "also" else symbol.kind
            if kind == "and" and opens and placed:
                continue
            if kind == "end" and placed and placed[-1].kind == "and":
                lead |= placed.pop().lead
            placed.append(replace(symbol, kind=kind, lead=frozenset(lead), in_clause=in_clause))
            lead = set()
        elif symbol.value == "that" and opens and not lead and not in_clause:
            placed.append(symbol.becomes("adverb", None))  # "Where ...?" and "When ...?" ask for something.
        elif symbol.value == "which" and not opens and not head_last:
            lead.add("that")
            in_clause = True
        elif symbol.value == "back":
            # With nothing before it in this question, "their" points to the last one.
            if not any(table_of(earlier) and earlier.kind != "column" for earlier in placed):
                placed.insert(0, Symbol("follow", "back"))
        elif symbol.value != "filler":
            lead.add(symbol.value)
            if symbol.value in ("that", "have", "ask", "which"):
                in_clause = symbol.value in ("that", "have") and not head_last
    return placed


def attachment_cost(symbols: Sequence[Symbol], domain: Domain, head_last: bool) -> float:
    """A column or a value most likely belongs to the table that it is said of."""
    cost = 0.0
    for position, symbol in enumerate(symbols):
        table = table_of(symbol)
        if not table or symbol.kind == "table":
            continue
        owner, firmly = _owner(symbols, position, head_last)
        if owner and not domain.same_things(owner, table):
            is_name = symbol.kind == "column" and is_called(symbol.text, "label") and len(symbol.text.split()) == 1
            cost += _IMPOSSIBLE if firmly and is_name else _OTHER_TABLE
    return cost


def _owner(symbols: Sequence[Symbol], position: int, head_last: bool) -> tuple[str | None, bool]:
    """The table that a symbol is said of, and whether the words leave no doubt of it."""
    symbol, before, after = symbols[position], symbols[:position], symbols[position + 1 :]
    if before and before[-1].kind == "table" and symbol.lead <= {"of"}:
        return before[-1].value, symbol.kind == "column"
    listed = ("column", "and", "aggregate", "each", "pick", "value", "distinct") if symbol.kind != "value" else ()
    following = next(
        other for other in after if other.kind not in listed or other.after("that", "have", "be", "relation")
    )
    if following.kind == "table" and following.lead <= {"of", "at"} and not (symbol.in_clause and following.lead):
        passed = after[: after.index(following)]
        if not (passed and passed[-1].kind == "and") and not (head_last and symbol.kind == "column" and not passed):
            return following.value, not head_last and symbol.kind == "column" and all(s.kind != "value" for s in passed)
    earlier = [other for other in before if other.kind == "table"]
    later = [other for other in after if other.kind == "table"]
    if earlier and not symbol.in_clause and symbol.kind == "column" and not head_last:
        earlier = [other for other in earlier if not other.in_clause][:1] or earlier
    nearest = earlier[-1:] or later[:1]
    return (nearest[0].value if nearest else None), False
