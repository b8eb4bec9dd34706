"""A data dictionary as it was read, before it meets any database."""

import re
from dataclasses import dataclass, field

from iquery.data.schema import Term


@dataclass(eq=False)
class DictionaryEntry:
    """One paragraph, list item or table row. Whether `name` is a column shows only when it is attached."""

    headings: tuple[str, ...]  # Those above it, the outermost first.
    text: str  # What the model is told if nothing takes it.
    header: str = ""  # Of a row: its table's header.
    table: str = ""  # The table that the entry itself names.
    name: str = ""
    description: str = ""
    synonyms: list[str] = field(default_factory=list)
    value_labels: dict[str, list[str]] = field(default_factory=dict)
    term: Term | None = None
    line: int = 0


@dataclass(frozen=True)
class LogicalField:
    name: str
    expression: str
    dialect: str | None
    place: str


@dataclass(frozen=True)
class LogicalTable:
    """A semantic model's dataset: a table or a query, under a name of the model's own."""

    name: str
    source: str
    primary_key: tuple[str, ...]
    unique_keys: tuple[tuple[str, ...], ...]
    fields: tuple[LogicalField, ...]
    place: str

    @property
    def is_query(self) -> bool:
        return bool(re.match(r"[\s(]*(select|with)\s", self.source, re.IGNORECASE))

    @property
    def table_names(self) -> list[str]:
        """What a catalog may call `database.schema.table`, the fuller name first."""
        parts = [] if self.is_query else [part.strip('"`[] ') for part in self.source.split(".")]
        return [".".join(parts[-2:]), parts[-1]] if parts else []

    def column_of(self, name: str) -> str:
        """The column behind a field that only renames one."""
        found = next((each.expression for each in self.fields if each.name.casefold() == name.casefold()), name)
        return plain_column(found) or name


@dataclass(frozen=True)
class Relationship:
    """`columns` of the logical table `table` refer to `target_columns` of `target`."""

    name: str
    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    place: str


@dataclass(frozen=True)
class Dictionary:
    text: str = ""
    entries: tuple[DictionaryEntry, ...] = ()
    logical_tables: tuple[LogicalTable, ...] = ()
    relationships: tuple[Relationship, ...] = ()
    faults: tuple[str, ...] = ()  # Parts of a semantic model that could not be read, each with its place.
    is_demo: bool = False  # Nobody chose its metrics, so the model is told of them only when a question names one.


def plain_column(expression: str) -> str | None:
    found = re.fullmatch(r'(?:\w+\.)?(?:([^\W\d]\w*)|"([^"]+)"|`([^`]+)`)', expression.strip())
    return (found[1] or found[2] or found[3]) if found else None
