"""What a rule may consult, and how it says that the words leave something open."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from iquery.data.catalog.naming import name_words
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import is_bare, stem
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Ask, Things
from iquery.models.builtin.query import Field, Unreadable, fields_in

T = TypeVar("T")

_MOST_OUTCOMES = 24


class Parsing:
    """Rules are written as if all were certain. One that calls `choose` is run again for each option."""

    def __init__(self, sentence: Sentence, last: Callable[[], Ask | None] = lambda: None) -> None:
        self.sentence, self.last = sentence, last
        self.domain: Domain = sentence.domain
        self._script: Sequence[int] = ()
        self._taken: list[tuple[int, int]] = []  # Each choice made, and of how many.
        self._doubt = 0.0

    def doubt(self, amount: float) -> None:
        self._doubt += amount

    def choose(self, options: Sequence[T]) -> T:
        if not options:
            raise Unreadable
        step = len(self._taken)
        index = self._script[step] if step < len(self._script) else 0
        self._taken.append((index, len(options)))
        return options[index]

    def either_way(self) -> bool:
        """True in one reading, and false in another."""
        return self.choose([True, False])

    def are_values(self, things: Things) -> bool:
        """The phrase "colours" is values that many rows share. "The colours of items" are still the items'."""
        return bool(things.columns) and not things.noun and self.domain.stand_for_values(things.columns)

    def are_unowned(self, things: Things) -> bool:
        """Columns of several tables, before it is said whose rows bring them together."""
        return not things.noun and not all(self.domain.same_things(things.table, f.table) for f in things.columns)

    def are_quantities(self, things: Things) -> bool:
        return bool(things.columns) and all(map(self.domain.is_quantity, things.columns))

    def are_named(self, things: Things) -> bool:
        """Picked out by their names or keys."""
        return any(self.domain.names_a_row(field) for field in fields_in(things.conditions))

    def outcomes(self, rule: Callable[..., T], *arguments: object) -> list[tuple[T, float]]:
        """What the rule gives for each way that its choices can go, with the doubt. If it never does, its refusal."""
        found: list[tuple[T, float]] = []
        refusals = []
        scripts: list[list[int]] = [[]]
        for script in scripts:
            if len(scripts) > _MOST_OUTCOMES:
                raise Unreadable("vague")
            self._script, self._taken, self._doubt = script, [], 0
            try:
                found.append((rule(self, *arguments), self._doubt))
            except Unreadable as refusal:
                refusals.append(refusal)
            path = [index for index, _ in self._taken]
            for step in range(len(script), len(path)):
                scripts += ([*path[:step], other] for other in range(1, self._taken[step][1]))
        if not found:
            raise refusals[0]
        return found


def require(condition: object, reason: str = "structure", words: str = "") -> None:
    if not condition:
        raise Unreadable(reason, words)


def any_bare(fields: Iterable[Field]) -> bool:
    return any(is_bare(field.said) for field in fields)


def says_its_table(field: Field) -> bool:
    """As "item price" does, and "price" does not."""
    said = set(map(stem, name_words(field.said)))
    return len(said) > 1 and bool(said & set(map(stem, name_words(field.table))))


def expected(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise Unreadable
    return value
