"""What words and phrases mean, before they are a query. Larger meanings are made of smaller ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from iquery.models.builtin.language import is_plural
from iquery.models.builtin.query import Condition, Field, Measure, Related


class Phrase(NamedTuple):
    """One meaning of the tokens up to `end`. `kind` is what the grammar calls it."""

    kind: str
    value: Any
    end: int
    doubt: float = 0


Lattice = list[list[Phrase]]  # The phrases that begin at each token.
Fields = tuple[Field, ...]
Via = Field | str | None  # A key or a table that the words say to join by.


@dataclass(frozen=True)
class Test:
    """A comparison that has not met its column yet: "above 5 kg". If `op` is a conjunction, its values are tests."""

    op: str
    values: tuple[Any, ...]
    unit: tuple[str, int] | None = None


@dataclass(frozen=True)
class Ranking:
    """An order, a cut, or both: "by price", "the first 5", "the 3 with the most sales"."""

    key: "Field | Ask | None" = None
    descending: bool = False
    limit: int | None = None
    offset: int = 0
    is_alphabetical: bool = False
    is_top: bool = False  # "The top 3" are no mere sample, even if it is not said by what.

    @property
    def picks_one(self) -> bool:
        return (self.limit, self.offset) == (1, 0)


@dataclass(frozen=True)
class Things:
    """A table's rows ("red items"), or columns of them ("the colours of the items")."""

    table: str
    columns: Fields = ()
    conditions: tuple[Condition, ...] = ()
    ranking: Ranking | None = None
    noun: str = ""  # The user's word for the table, if they said one.
    via: Via = None
    distinct: bool = False
    whole: bool = False  # Every column is wanted.

    @staticmethod
    def values_of(field: Field) -> "Things":
        return Things(field.table, (field,))

    @staticmethod
    def done(deed: str) -> "Things":
        """The rows that a verb speaks of: "rented" of the rentals."""
        return Things(deed, noun=deed)

    @property
    def are_several(self) -> bool:
        """They were said in the plural."""
        return is_plural(self.columns[0].said if self.columns else self.noun)

    def by_way_of(self, via: Via) -> "Things":
        return replace(self, via=self.via or via)


@dataclass(frozen=True)
class Has(Related):
    """The phrase "with red items", before it is known whose they are: a `Related` that has no hops yet."""

    via: Via = None
    distinct: bool = False
    is_same: bool = False  # It is said of the things themselves: "that are red items".


@dataclass(frozen=True)
class Grouping:
    things: tuple[Things, ...]
    counts: bool = False  # "Items by colour" are counted, and "the items of each colour" are listed.


@dataclass(frozen=True)
class Ask:
    """Things to show, figures `over` things, or both. A count may leave unsaid what it is over."""

    shown: tuple[Things, ...] = ()
    measures: tuple[Measure, ...] = ()
    over: Things | None = None
    groups: tuple[Things, ...] = ()
    order: Ranking | None = None
    chart: str = ""
    topic: str = ""
    of_each: bool = False  # It says "each", or has groups.
    apart: bool = False  # It says "compare": "red and blue" are not taken together.

    @property
    def parts(self) -> tuple[Things, ...]:
        """The first is what the question is about."""
        return (*filter(None, [self.over]), *self.shown, *self.groups)

    @property
    def only_things(self) -> Things | None:
        """What it shows, if it says nothing else."""
        return self.shown[0] if self.shown and self == Ask(self.shown[:1]) else None

    def with_parts(self, change: Callable[[Things], Things]) -> "Ask":
        shown, groups = tuple(map(change, self.shown)), tuple(map(change, self.groups))
        return replace(self, shown=shown, groups=groups, over=self.over and change(self.over))

    def repeated_by(self, figure: "Ask") -> list[Measure]:
        """Those of its measures that "the total", or "how many items", says again."""
        own, other = self.over, figure.over
        if other and not (own and other.table == own.table and other.conditions in ((), own.conditions)):
            return []
        return [measure for measure in self.measures if figure.measures in ((measure,), (Measure(measure.function),))]


@dataclass(frozen=True)
class Survey:
    """A question about the data itself: its `topics`, and the tables, columns or target that it names."""

    topics: frozenset[str] = frozenset()
    named: tuple[Any, ...] = ()
