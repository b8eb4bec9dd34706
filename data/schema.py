"""What is known about tables and columns: declared by the database, described by people, or measured."""

from dataclasses import dataclass, field
from typing import Any, Literal

ColumnKind = Literal["integer", "number", "text", "boolean", "date", "datetime", "time", "other"]
Doubt = Literal["uncomputed", "blank_labels", "unknown_unit"]  # Why a column of a file may not hold what it seems to.


@dataclass
class Column:
    name: str
    type: str  # As the engine spells it.
    kind: ColumnKind
    nullable: bool = True
    description: str = ""  # The database's comment, merged with the dictionary.
    synonyms: list[str] = field(default_factory=list)  # Other names for it, from the dictionary.
    value_labels: dict[str, list[str]] = field(default_factory=dict)  # Stored value, as text: what people call it.
    secret: bool = False  # By its name or its origin, so it is never read for a profile.
    doubt: Doubt | None = None


@dataclass(frozen=True)
class Join:
    """`columns` of `table` refer to `target_columns` of `target`. Tables are named by `Table.full_name`."""

    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    inferred: bool = False


@dataclass(frozen=True)
class TotalRows:
    """Some rows of a table hold the sums of others. Both fields are SQL on the table's columns."""

    details: str  # True for the rows that sum up nothing.
    level: str  # Greater for a row than for those that include it.
    proved: bool  # False where only their labels say so.


@dataclass
class Table:
    name: str
    columns: list[Column]
    schema: str | None = None  # None for the connection's default schema.
    kind: Literal["table", "view", "materialized view"] = "table"
    primary_key: tuple[str, ...] = ()
    unique_keys: list[tuple[str, ...]] = field(default_factory=list)
    foreign_keys: list[Join] = field(default_factory=list)
    estimated_rows: int | None = None  # From the engine's statistics, where they are free.
    description: str = ""
    synonyms: list[str] = field(default_factory=list)  # What its rows are called, from the dictionary.
    total_rows: list[TotalRows] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    def column(self, name: str) -> Column | None:
        """The column of that name; failing that, of that name in another case."""
        exact = (column for column in self.columns if column.name == name)
        folded = (column for column in self.columns if column.name.casefold() == name.casefold())
        return next(exact, None) or next(folded, None)


@dataclass
class Definitions:
    """How some tables and columns are made from others. Tables are named by `Table.full_name`."""

    default_schema: str | None = None
    views: dict[str, str] = field(default_factory=dict)  # The SQL of each view, where the account may read it.
    generated: dict[str, dict[str, str]] = field(default_factory=dict)  # By table and column: the expression.
    parents: list[tuple[str, str]] = field(default_factory=list)  # A table, and one that shows its rows too.
    routines: set[str] = field(default_factory=set)  # Stored functions and macros, which may read any table.


@dataclass
class ColumnProfile:
    """Measured on `TableProfile.measured_rows` rows. Values are plain (see `iquery.values`)."""

    nulls: int = 0
    blanks: int = 0  # Text that is empty or only spaces.
    distinct: int = 0
    unique: bool = False  # No value repeats.
    minimum: Any = None
    maximum: Any = None
    range_complete: bool = False  # `minimum` and `maximum` are those of the whole table.
    values: list[Any] = field(default_factory=list)  # The most frequent first.
    values_complete: bool = False  # `values` holds every value of the whole table.
    numbers_as_text: bool = False
    not_numbers: int = 0  # Where `numbers_as_text`: cells that are neither blank nor a number.
    dates_as_text: bool = False  # Text in ISO form, as SQLite keeps dates.
    secret: bool = False  # By its name, its origin or its values, of which none is kept.


@dataclass
class TableProfile:
    row_count: int | None
    row_count_exact: bool
    measured_rows: int
    columns: dict[str, ColumnProfile]

    @property
    def sampled(self) -> bool:
        return not self.row_count_exact or self.measured_rows != self.row_count


@dataclass(frozen=True)
class ValueMatch:
    """A stored value that resembles some text."""

    table: str
    column: str
    value: str
    score: float  # 100 where they differ in case at most.


@dataclass(frozen=True)
class Term:
    """A business term from the dictionary."""

    name: str
    definition: str
    synonyms: tuple[str, ...] = ()
    condition: str | None = None  # SQL, where the definition gives a filter in backticks.
    formulas: tuple[str, ...] = ()  # All the SQL that the definition gives. A term runs only if there is just one.
    dialect: str | None = None  # Of that SQL, where it is not the source's own.
    table: str = field(default="", compare=False)  # The table under whose heading it stands.
    place: str = field(default="", compare=False)  # Such as "shop.md, line 12".
