"""What iQuery needs from a database engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from iquery.data.schema import Definitions, Table
from iquery.data.sources.query import ParsedQuery
from iquery.errors import IQueryError
from iquery.records import EngineWarning

if TYPE_CHECKING:
    import sqlalchemy

CONNECT_SECONDS = 10

Row = tuple[Any, ...]
Fetch = Callable[[str], list[Row]]
"""Runs one of the engine module's own statements, and returns every row."""


@dataclass
class Cursor:
    """A result that is still on the engine's side."""

    description: Sequence[Sequence[Any]]  # As in the DB-API.
    fetch: Callable[[int], Sequence[Row]]  # At most so many rows; none at the end.
    # Instead of `fetch`: from a batch size to an Arrow schema, and a function that gives the next batch or None.
    arrow: Callable[[int], tuple[Any, Callable[[], Any]]] | None = None
    warnings: Callable[[], list[EngineWarning]] = list


class Session(Protocol):
    """One read-only connection. It serves one query at a time, and raises its driver's own errors."""

    def begin(self, timeout: float, row_limit: int | None) -> None:
        """Get ready for a query. Raises if the connection went stale while idle. `row_limit` is only a hint."""

    def execute(self, sql: str) -> Cursor:
        """Run `sql` as written, without loading its result."""

    def cancel(self) -> None:
        """Stop the query on the engine's side. Called from any thread, perhaps more than once."""

    def finish(self) -> bool:
        """Drop the rest of the result, and tell whether the connection can serve another query."""

    def close(self) -> None: ...


class Engine(Protocol):
    dialect: str  # sqlglot's name.
    notes: Sequence[str] = ()  # What the user should be told, such as the protections that it lacks.
    short_text: str | None = None  # SQL for the first {length} characters of {column}. With it, LIMIT works too.
    reports_changes: bool = True  # Whether `version` changes with the data.
    metered: bool = False  # Whether it bills by the bytes that a query reads.

    def connect(self) -> Session: ...

    def check(self, query: ParsedQuery, fetch: Fetch) -> None:
        """Raise where the engine would run the query, but misread it."""
        return

    def explain(self, error: Exception) -> IQueryError:
        """Sort a driver's error by who must act."""

    def product(self, fetch: Fetch) -> str: ...

    def reflect(self, fetch: Fetch) -> list[Table]: ...

    def definitions(self, fetch: Fetch) -> Definitions: ...

    def version(self, fetch: Fetch) -> str: ...

    def needs_quotes(self, name: str, fetch: Fetch) -> bool:
        """Whether the engine would misread this name, which is made of letters, digits and underscores."""

    def can_write(self, fetch: Fetch) -> bool | None: ...

    def url(self) -> "sqlalchemy.URL | None":
        return None
