"""A data dictionary as it was read, before it meets any database."""

from dataclasses import dataclass, field

from iquery.data.schema import Term


@dataclass(eq=False)
class Entry:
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


@dataclass(frozen=True)
class Dictionary:
    text: str = ""
    entries: tuple[Entry, ...] = ()
