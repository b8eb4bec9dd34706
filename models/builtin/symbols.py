"""What the first stage hands to the second: the words that count, each with one meaning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import Field, Unreadable

T = TypeVar("T")

OPPOSITE = {"=": "!=", "!=": "=", ">": "<=", "<=": ">", "<": ">=", ">=": "<"}
_MOST_OUTCOMES = 12


@dataclass(frozen=True)
class Symbol:
    """`kind` is one of the vocabulary's, or table, column, value, test, text, or what a rule made of those."""

    kind: str
    value: Any = None
    text: str = ""
    lead: frozenset[str] = frozenset()  # The kinds of the soft words just before it.
    in_clause: bool = False  # It stands after a "that" or a "with", so it is not what was asked for.
    noun: str = ""  # Of a count: the user's word for what is counted.

    def becomes(self, kind: str, value: Any) -> "Symbol":
        return replace(self, kind=kind, value=value)

    def after(self, *kinds: str) -> bool:
        return not self.lead.isdisjoint(kinds)


@dataclass(frozen=True)
class Test:
    """A comparison that has not met its column yet. A date brings `field`, and its values are (start, end) pairs."""

    op: str
    values: tuple[Any, ...]
    unit: tuple[str, int] | None = None
    field: Field | None = None


class Scope:
    """What the grammar may consult. Where the words leave something open, it calls `choose`."""

    def __init__(self, domain: Domain, head_last: bool, script: Sequence[int] = ()) -> None:
        self.domain, self.head_last = domain, head_last
        self._script = script
        self._taken: list[tuple[int, int]] = []

    def choose(self, options: Sequence[T]) -> T:
        if not options:
            raise Unreadable
        step = len(self._taken)
        index = self._script[step] if step < len(self._script) else 0
        self._taken.append((index, len(options)))
        return options[index]

    def outcomes(self, work: Callable[["Scope"], T]) -> Iterator[T]:
        """Run `work` once for each way that its choices can go. If no way succeeds, raise the first failure."""
        scripts: list[list[int]] = [[]]
        failures = []
        for script in scripts:
            if len(scripts) > _MOST_OUTCOMES:
                raise Unreadable
            scope = Scope(self.domain, self.head_last, script)
            try:
                yield work(scope)
            except Unreadable as failure:
                failures.append(failure)
            path = [index for index, _ in scope._taken]
            for step in range(len(script), len(path)):
                scripts += ([*path[:step], other] for other in range(1, scope._taken[step][1]))
        if len(failures) == len(scripts):
            raise failures[0]
