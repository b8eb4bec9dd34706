"""The grammar's engine: a rule replaces a run of symbols that fits its pattern."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from iquery.models.builtin.symbols import Scope, Symbol

Rewrite = Callable[..., Sequence[Symbol] | None]

_letters: dict[str, str] = {}


@dataclass(frozen=True)
class Rule:
    """A pattern such as "column|measure not? test": `?` marks what may be absent, and `*` what may repeat.

    `rewrite` gets the scope and one argument for each element, and returns None where it does not apply after all.
    """

    elements: tuple[str, ...]
    regex: re.Pattern[str]
    rewrite: Rewrite

    def apply(self, symbols: list[Symbol], kinds: str, scope: Scope) -> bool:
        start = 0
        while found := self.regex.search(kinds, start):
            arguments: list[Any] = []
            for group, element in enumerate(self.elements, 1):
                run = symbols[slice(*found.span(group))]
                arguments.append(run if element.endswith("*") else next(iter(run), None))
            if (replacement := self.rewrite(scope, *arguments)) is not None:
                symbols[slice(*found.span())] = replacement
                return True
            start = found.start() + 1
        return False


class Grammar:
    """Rules in the order in which they were written. Each is applied for as long as it fits, then the next."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []

    def rule(self, pattern: str) -> Callable[[Rewrite], Rewrite]:
        def register(rewrite: Rewrite) -> Rewrite:
            elements = tuple(pattern.split())
            self.rules.append(Rule(elements, re.compile("".join(map(_regex, elements))), rewrite))
            return rewrite

        return register

    def reduce(self, symbols: Sequence[Symbol], scope: Scope) -> list[Symbol]:
        reduced, kinds = list(symbols), _kinds(symbols)
        for rule in self.rules:
            while rule.apply(reduced, kinds, scope):
                kinds = _kinds(reduced)
        return reduced


def _regex(element: str) -> str:
    """Each kind is a letter, so that `re` can do the matching."""
    kinds = element.rstrip("?*")
    letters = (_letters.setdefault(kind, chr(0x100 + len(_letters))) for kind in kinds.split("|"))
    return f"([{''.join(letters)}]{element[len(kinds) :]})"


def _kinds(symbols: Sequence[Symbol]) -> str:
    return "".join(_letters.get(symbol.kind, " ") for symbol in symbols)
