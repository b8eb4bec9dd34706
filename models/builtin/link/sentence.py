"""A question's tokens, and the part of the catalog that it may be about."""

from dataclasses import dataclass
from functools import cached_property

from iquery.data.naming import name_words
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import has_han, stem, tokenize, vocabulary
from iquery.models.builtin.link.literals import Period
from iquery.models.builtin.link.names import Names
from iquery.models.builtin.link.symbols import Symbol, Test
from iquery.models.builtin.query import Field, Unreadable

_MOST_TOKENS = 120
_MOST_TABLES = 40  # With more, only the tables that the question names, and their neighbours, are searched.


@dataclass(frozen=True)
class Edge:
    """One meaning of the tokens up to `end`. A word that counts costs 1, so one long match beats two short ones."""

    end: int
    symbols: tuple[Symbol, ...]
    cost: float


class Sentence:
    def __init__(self, question: str, domain: Domain) -> None:
        self.question, self.domain = question, domain
        self.tokens = tokenize(question[: _MOST_TOKENS * 50])
        if len(self.tokens) > _MOST_TOKENS or len(question) > _MOST_TOKENS * 50:
            raise Unreadable("long")
        self.names = Names.of(domain, has_han(question))
        self.hits = [list(self.names.starting(self.tokens, start)) for start in range(len(self.tokens))]
        hits = sorted((hit for found in self.hits for hit in found if hit.name.table), key=lambda hit: hit.cost)
        self.named = list(dict.fromkeys(hit.name.table for hit in hits if not hit.name.column and hit.cost < 0.6))
        self.tables = list(domain.tables)
        if len(self.tables) > _MOST_TABLES:
            near = (self.named or [hit.name.table for hit in hits if not hit.cost])[:_MOST_TABLES]
            neighbours = (hop.target for table in near for hop in domain.hops(table))
            self.tables = list(dict.fromkeys([*near, *neighbours]))[:_MOST_TABLES]

    def text(self, start: int, end: int) -> str:
        if self.tokens[start].quoted and end == start + 1:
            return self.tokens[start].text
        return self.question[self.tokens[start].start : self.tokens[end - 1].end]

    def edge(self, start: int, end: int, kind: str, value: object, cost: float) -> Edge:
        return Edge(end, (Symbol(kind, value, self.text(start, end)),), cost)

    def opens_at(self, start: int) -> bool:
        return start == 0 or self.tokens[start - 1].text in ".?!,:;，。？"

    def names_something(self, start: int, end: int) -> bool:
        """The tokens are a column's whole name, or some of a table's."""
        return any(hit.end == end and hit.name.table and not (hit.cost and hit.name.column) for hit in self.hits[start])

    def is_unnamed(self, table: str) -> bool:
        return bool(self.named) and not any(self.domain.same_things(table, named) for named in self.named)

    @cached_property
    def time_fields(self) -> list[Field]:
        return [field for table in self.tables for field in self.domain.fields(table) if self.domain.is_time(field)]

    def doubt_of(self, time: Field | None) -> float:
        """Of a table's dates, the one called just "date", or after the table, is the one that goes without saying."""

        def is_plain(field: Field) -> bool:
            rest = set(map(stem, name_words(field.column))) - set(map(stem, name_words(field.table)))
            return rest <= vocabulary().names["generic"]

        rivals = (field for field in self.time_fields if time and field.table == time.table)
        return 0.3 if time and not is_plain(time) and any(map(is_plain, rivals)) else 0

    def tests_of(self, period: Period) -> list[Test]:
        """The period on each column that can hold it."""
        is_a_year = (period[1] - period[0]).days > 31
        fields = [field for field in self.time_fields if field.role == "date" or is_a_year]
        return [Test("=", (period if field.role == "date" else period[0].year,), field=field) for field in fields]
