"""What the first stage hands to the second: the words that count, each with one meaning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import Compare, Field, Measure, Unreadable, affirmed, fields_in

T = TypeVar("T")

OPPOSITE = {"=": "!=", "!=": "=", ">": "<=", "<=": ">", "<": ">=", ">=": "<"}
PERCENT = ("percent", 1)
_MOST_OUTCOMES = 12


@dataclass(frozen=True)
class Test:
    """A comparison that has not met its column yet. A date brings `field`, and its values are (start, end) pairs."""

    op: str
    values: tuple[Any, ...]
    unit: tuple[str, int] | None = None
    field: Field | None = None

    @property
    def is_bare(self) -> bool:
        return self.op == "=" and not self.unit and not self.field

    @property
    def number(self) -> Any:
        return self.values[0]


@dataclass(frozen=True, eq=False)
class Symbol:
    """`kind` is one of the vocabulary's, or table, column, value, test or text, or what a rule made of those."""

    kind: str
    value: Any = None
    text: str = ""
    lead: frozenset[str] = frozenset()  # The kinds of the soft words just before it.
    in_clause: bool = False  # It stands after a "that" or a "with", so it is not what was asked for.
    noun: str = ""  # Of a count: the user's word for what is counted.

    def becomes(self, kind: str, value: Any) -> "Symbol":
        return replace(self, kind=kind, value=value)

    def led_by(self, *kinds: str) -> "Symbol":
        return replace(self, lead=frozenset(kinds))

    def counting(self, counted: "Symbol") -> "Symbol":
        return replace(self, noun=counted.noun if counted.kind == "measure" else counted.text)

    def after(self, *kinds: str) -> bool:
        return not self.lead.isdisjoint(kinds)

    @property
    def adjoins(self) -> bool:
        """Nothing but an "of" parts it from the symbol before."""
        return self.lead <= {"of"}

    @property
    def field(self) -> Field | None:
        return self.value.field if isinstance(self.value, Test) else next(fields_in(self.value), None)

    @property
    def table(self) -> str | None:
        if self.kind in ("table", "absent"):
            return str(self.value)
        return field.table if (field := self.field) else None

    @property
    def comparison(self) -> Compare | None:
        return found if isinstance(found := affirmed(self.value), Compare) else None

    @property
    def tested_measure(self) -> Measure | None:
        return self.comparison.left if self.comparison and isinstance(self.comparison.left, Measure) else None


class Scope:
    """What the second stage may consult. Where the words leave something open, it calls `choose`."""

    def __init__(self, domain: Domain, head_last: bool, script: Sequence[int] = ()) -> None:
        self.domain, self.head_last = domain, head_last
        self._script = script
        self._taken: list[tuple[int, int]] = []  # Each choice made, and of how many.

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
                raise Unreadable("vague")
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
