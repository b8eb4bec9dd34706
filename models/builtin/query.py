"""The typed query: what a question means, before it is any engine's SQL.

A query reads the rows of one table. It joins only tables that have at most one row for each of those, and reaches
any other table through `Related`, which filters and never multiplies. So no figure is counted twice.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, cast

OPPOSITE = {">": "<=", "<=": ">", "<": ">=", ">=": "<"}


class Unreadable(Exception):
    """The words don't make a query. `reason` names a phrase of the languages' [declined] section."""

    def __init__(self, reason: str = "structure", words: str = "") -> None:
        super().__init__(reason, words)
        self.reason, self.words = reason, words
        self.is_understood = reason != "structure"  # The words were read, and the reading was refused.


@dataclass(frozen=True)
class Field:
    """A column, or the year, month or day of one."""

    table: str
    column: str
    role: Literal["number", "date", "text", "other"] = "other"
    stored: Literal["typed", "text", "untidy text"] = "typed"  # Untidy: some cells may be no number.
    part: str = ""
    said: str = field(default="", compare=False, repr=False)  # The user's words for it.


@dataclass(frozen=True)
class Hop:
    """One step along a key."""

    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    to_one: bool
    downward: bool = False  # From the table that is referred to, to the one that refers.

    def uses(self, key: Field) -> bool:
        return (key.table, (key.column,)) in ((self.table, self.columns), (self.target, self.target_columns))


@dataclass(frozen=True)
class Measure:
    """count, distinct, sum, avg, median, min, max or share, `of` a field or else of the rows.

    A count `of` a key is still a count of rows, where a join meets them more than once.
    """

    function: str
    of: Field | None = None
    when: "Condition | None" = None  # What a share counts. Without it: each group's share of all rows.
    name: str = ""  # Of a metric of the dictionary, whose function is "metric".


@dataclass(frozen=True)
class Compare:
    """`op` is a sign, or one of: in, between, during (from the first value, up to the second), blank, contains,
    starts, ends. A value may be another `Field`, or a `Query` that gives one figure."""

    left: Field | Measure
    op: str
    values: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Defined:
    """A business term, with the dictionary's own condition."""

    name: str
    sql: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True)
class Junction:
    op: Literal["and", "or"]
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class Related:
    """The row has rows in `table`, at the end of `hops`, that meet `conditions` and together meet `having`."""

    table: str
    hops: tuple[Hop, ...]
    conditions: tuple["Condition", ...] = ()
    having: Compare | None = None

    @property
    def is_to_one(self) -> bool:
        return all(hop.to_one for hop in self.hops)


Condition = Compare | Defined | Not | Junction | Related
C = TypeVar("C", bound=Condition)


@dataclass(frozen=True)
class Order:
    key: Field | Measure
    descending: bool = False


@dataclass(frozen=True)
class Query:
    table: str
    outputs: tuple[Field | Measure, ...]
    hops: tuple[Hop, ...] = ()
    conditions: tuple[Condition, ...] = ()
    groups: tuple[Field, ...] = ()
    having: tuple[Compare, ...] = ()
    order: Order | None = None
    limit: int | None = None
    offset: int = 0
    distinct: bool = False

    @property
    def measures(self) -> list[Measure]:
        return [output for output in self.outputs if isinstance(output, Measure)]

    @property
    def picks_one(self) -> bool:
        """Such a query also says how many rows tie for the place."""
        return self.limit == 1 and self.order is not None and not self.distinct


@dataclass(frozen=True)
class Request:
    """A query, or a `topic` such as missing values, which concerns `tables` or the query's outputs."""

    query: Query | None = None
    topic: str = ""
    tables: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()
    chart: str = ""
    noun: str = field(default="", compare=False)  # The user's word for what is counted.


def fields_in(part: object) -> Iterator[Field]:
    """The fields that a part of a query reads from the query's own rows."""
    match part:
        case Field():
            yield part
        case Measure(of=first, when=second):
            yield from fields_in((first, second))
        case Compare(left=first, values=values):
            yield from fields_in((first, values))
        case Not(condition=inner) | Order(key=inner):
            yield from fields_in(inner)
        case Defined(fields=several) | Junction(conditions=several):
            yield from fields_in(several)
        case tuple() | list():
            for item in part:
                yield from fields_in(item)


def tables_in(*parts: object) -> list[str]:
    return list(dict.fromkeys(found.table for found in fields_in(parts)))


def negated(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def affirmed(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else condition


def within(conditions: Iterable[Condition], *, deep: bool = True) -> Iterator[Condition]:
    """The conditions and their parts. Only if `deep`, those of related rows too."""
    for condition in conditions:
        yield condition
        if isinstance(condition, Not):
            yield from within([condition.condition], deep=deep)
        elif isinstance(condition, Junction) or (deep and isinstance(condition, Related)):
            yield from within(condition.conditions, deep=deep)


def related_in(conditions: Iterable[Condition], *, deep: bool = True) -> list[Related]:
    return [part for part in within(conditions, deep=deep) if isinstance(part, Related)]


def substituted(condition: C, old: Compare, new: Compare) -> C:
    if isinstance(condition, Not):
        return replace(condition, condition=substituted(condition.condition, old, new))
    if isinstance(condition, Junction | Related):
        return replace(condition, conditions=tuple(substituted(part, old, new) for part in condition.conditions))
    return cast("C", new) if condition == old else condition


def all_of(conditions: tuple[Condition, ...]) -> Condition:
    return Junction("and", conditions) if len(conditions) > 1 else conditions[0]


def compared_with_figure(conditions: Iterable[Condition]) -> list[Compare]:
    return [c for c in within(conditions) if isinstance(c, Compare) and c.values and isinstance(c.values[0], Query)]
