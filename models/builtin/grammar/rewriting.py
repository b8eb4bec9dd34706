"""The grammar's engine: a rule replaces a run of symbols that fits its pattern."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from iquery.models.builtin.link.symbols import Scope, Symbol

Maybe = Symbol | None
Result = list[Symbol] | None
Rewrite = Callable[..., Result]

_letters: dict[str, str] = {}  # Each kind is a letter, so that `re` can do the matching.


@dataclass(frozen=True)
class Rule:
    """A pattern such as "column|measure not? test": `?` marks what may be absent, and `*` what may repeat.

    `rewrite` gets the scope and one argument for each element, and returns None where it does not apply after all.
    """

    elements: Sequence[str]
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
            start = found.end(next(group for group in range(1, len(self.elements) + 1) if found[group]))
        return False


class Rules(list[Rule]):
    """Used as a decorator, it keeps rules in the order in which they are written."""

    def __call__(self, pattern: str) -> Callable[[Rewrite], Rewrite]:
        def register(rewrite: Rewrite) -> Rewrite:
            elements = pattern.split()
            self.append(Rule(elements, re.compile("".join(map(_regex, elements))), rewrite))
            return rewrite

        return register


def rewritten(symbols: Sequence[Symbol], rules: Iterable[Rule], scope: Scope) -> list[Symbol]:
    """Each rule is applied for as long as it fits, and then the next."""
    reduced, kinds = list(symbols), _kinds(symbols)
    for rule in rules:
        while rule.apply(reduced, kinds, scope):
            kinds = _kinds(reduced)
    return reduced


def present(*symbols: Maybe) -> list[Symbol]:
    return [symbol for symbol in symbols if symbol]


def _regex(element: str) -> str:
    kinds = element.rstrip("?*")
    letters = (_letters.setdefault(kind, chr(0x100 + len(_letters))) for kind in kinds.split("|"))
    return f"([{''.join(letters)}]{element[len(kinds) :]})"


def _kinds(symbols: Sequence[Symbol]) -> str:
    return "".join(_letters.get(symbol.kind, " ") for symbol in symbols)
