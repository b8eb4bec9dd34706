"""Work is a generator: it yields a tool call, is sent the step that ran, and returns its part of the answer.

The analyst keeps no state, so each time it is called it starts the work again and replays the steps so far.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from iquery.models.builtin.answer.reading import Describer
from iquery.models.builtin.answer.voice import Voice
from iquery.models.builtin.domain import Domain
from iquery.records import Json, Step

T = TypeVar("T")


@dataclass(frozen=True)
class Move:
    """A tool call, and the words that go with it. With no tool, the words are the answer."""

    tool: str = ""
    args: Json | None = None
    text: str = ""


Work = Generator[Move, Step, T]


@dataclass(frozen=True)
class Job:
    """What any piece of work has at hand."""

    domain: Domain
    say: Voice
    names_source: bool = False  # Tools take a `source` only where there are two.

    @property
    def describe(self) -> Describer:
        return Describer(self.domain, self.say)

    def sql(self, sql: str) -> Move:
        return Move("sql_inter", {"sql_query": sql, **self._source})

    def extract(self, sql: str, name: str) -> Move:
        return Move("extract_data", {"sql_query": sql, "df_name": name, **self._source})

    def metrics(self, args: Json) -> Move:
        return Move("query_metrics", {**args, **self._source})

    @property
    def _source(self) -> Json:
        return {"source": self.domain.catalog.source.name} if self.names_source else {}
