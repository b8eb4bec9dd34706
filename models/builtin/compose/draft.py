"""A query in the making: the phrases, and what has been decided of them so far."""

from collections.abc import Sequence
from typing import Any

from iquery.models.builtin.domain import is_called
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Compare, Field, Measure, Order, Unreadable


class Draft:
    def __init__(self, symbols: Sequence[Symbol], scope: Scope) -> None:
        self.scope, self.domain = scope, scope.domain
        self.symbols = list(symbols)
        each = [symbol for symbol in self.of_kind("group") if not symbol.field and not symbol.after("by")]
        if self.of_kind("measure", "share", "key", "pick", "limit", "ordinal"):
            each = []
        # With nothing to work out, "each item" is just the items.
        self.symbols = [symbol.becomes("table", symbol.value) if symbol in each else symbol for symbol in symbols]
        self.each: list[str] = [symbol.value for symbol in each]
        self.asked: list[str] = []  # The tables whose rows are shown by their names.
        self._name_what_keys_refer_to()
        self.columns: list[Field] = list(dict.fromkeys(self.values("column", "subject")))
        self.measures: list[Measure] = self.values("measure")
        self.groups: list[Field | str] = self.values("group")  # A column, or a table's rows.
        self.having: list[Compare] = []
        self.order: Order | None = None
        self.limit: int | None = None
        self.offset = 0
        self.part: list[Symbol] = []  # The conditions that a share counts.
        self.whole_rows = False
        self.count_groups = False

    def _name_what_keys_refer_to(self) -> None:
        """Who asks for the owner, and not for the owner's id, wants a name."""
        for position, symbol in enumerate(self.symbols):
            key = symbol.field if symbol.kind in ("column", "group") else None
            referred = key and key.role == "number" and not is_called(symbol.text, "key") and self.domain.referred(key)
            if referred and len(label := self.domain.label(referred)) == 1:
                self.symbols[position] = symbol.becomes(symbol.kind, label[0])
                self.symbols[-1:-1] = [Symbol("route", key)]

    def of_kind(self, *kinds: str) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.kind in kinds]

    def values(self, *kinds: str) -> list[Any]:
        return [symbol.value for symbol in self.of_kind(*kinds)]

    def only(self, kind: str) -> Any:
        """The value of a phrase that a question can hold but once."""
        found = self.of_kind(kind)
        if len({symbol.value for symbol in found}) > 1:
            raise Unreadable(words=found[-1].text)
        return found[0].value if found else None

    def says(self, *soft: str) -> bool:
        return any(symbol.after(*soft) for symbol in self.symbols)

    def before(self, symbol: Symbol) -> Symbol:
        """Before the first symbol stands the `end`."""
        return self.symbols[self.symbols.index(symbol) - 1]

    def after(self, symbol: Symbol) -> list[Symbol]:
        return self.symbols[self.symbols.index(symbol) + 1 :]

    def is_listed(self, symbol: Symbol) -> bool:
        return "and" in (self.before(symbol).kind, self.after(symbol)[0].kind)

    def among(self, table: str | None, tables: Sequence[str | None]) -> bool:
        return any(table and other and self.domain.same_things(table, other) for other in tables)

    @property
    def subject(self) -> str | None:
        """The table that the question is about."""
        tables = self.of_kind("table")
        heads = tables[::-1] if self.scope.head_last else [symbol for symbol in tables if not symbol.in_clause]
        return next((symbol.value for symbol in (*(s for s in tables if s.after("which")), *heads, *tables)), None)

    @property
    def quantities(self) -> list[Field]:
        return [field for field in self.columns if self.domain.is_quantity(field)]
