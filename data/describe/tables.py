"""One table as the model reads it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from iquery.data.catalog import Catalog
from iquery.data.catalog.naming import name_words, singular
from iquery.data.schema import Column, ColumnProfile, Join, Table, TableProfile
from iquery.text import one_line, printable, shorten

_SET_CHARS = 450
_FEW_IDENTIFIERS = 6
_SET_VALUE_CHARS = 60
_EXAMPLE_CHARS = 32
_EXAMPLES = 2
_FEW_NUMBERS = 6
_FEW_CATEGORIES = 8
_TYPE_CHARS = 200
_MEMBERS = re.compile(r"(?<=enum)\(.*|(?<=set)\(.*", re.IGNORECASE | re.DOTALL)  # These are values.
_SIZE = re.compile(rf"(?<=char)\(\d+\)|(?<=int)\(\d+\)|{_MEMBERS.pattern}| without time zone")
_DIGIT = re.compile(r"\d")
_ADDRESS = re.compile(r"\S+@\S+\.\w+|(?:\w+://|www\.)\S+")
_ONLY_WORDS = re.compile(r"[A-Za-z_ '().]+")
_FILLER = frozenset({"the", "a", "an", "of", "for", "this", "s"})
_KEY_FILLER = frozenset({"id", "identifier", "unique", "primary", "foreign", "key", "map", "reference", "to"})
_LEADING_ZERO = re.compile(r"0\d")
_UNENDED_LINE = re.compile(r"(?<![.。:：;；!?\s])\n")
_LINE_BREAKS = {ord(character): repr(character)[1:-1] for character in "\n\r\t\u2028\u2029"}


def literal(value: Any, limit: int = _SET_VALUE_CHARS) -> str:
    """Cells are data, never instructions: quoted, short and on one line."""
    if not isinstance(value, str):
        return shorten(f"{value:.10g}" if isinstance(value, float) else str(value), limit)
    return "'" + printable(shorten(value, limit).translate(_LINE_BREAKS)).replace("'", "''") + "'"


@dataclass(frozen=True)
class TableText:
    """Without a `profile`, the text holds only what the database and the dictionary declare."""

    catalog: Catalog
    table: Table
    joins: Sequence[Join]
    profile: TableProfile | None = None
    examples: bool = True

    def outline(self, columns: Collection[str] | None = None) -> str:
        """One line of names and joins: of all columns, or of those given."""
        kept = [column for column in self.table.columns if columns is None or column.name in columns]
        parts = [" ".join([self._quote(column.name), *self._references(column)]) for column in kept]
        if left_out := len(self.table.columns) - len(kept):
            parts.append(f"… {left_out} more columns")
        return f"{self.catalog.source.table_sql(self.table)}({', '.join(parts + self._compound_joins())})"

    def full(self, detailed: Collection[str] | None = None) -> str:
        """A line for each column of which something is known; or only for those given, with the rest by name."""
        lines, plain = [], []
        for column in self.table.columns:
            wanted = detailed is None or column.name in detailed
            notes = self._notes(column) if wanted else ""
            head = " ".join(
                [self._quote(column.name), *(self._type(column) if wanted else ()), *self._references(column)]
            )
            if notes:
                lines.append(f"{head}: {notes}")
            else:
                plain.append(head)
        key = self.table.primary_key
        plain += [f"PK ({self._names(key)})"] if len(key) > 1 else []
        plain += self._compound_joins()
        return "\n ".join([self._heading(), *([", ".join(plain)] if plain else []), *lines])

    def definition(self) -> str:
        """As `CREATE TABLE`, with comments only on meanings and categories. A small model wants it plain."""
        table, source, key = self.table, self.catalog.source, self.table.primary_key
        lines = [(self._column_definition(column), self._comment(column)) for column in table.columns]
        lines += [(f"PRIMARY KEY ({self._names(key)})", "")] if len(key) > 1 else []
        for join in self.joins:
            target = f"{self._target(join)}({self._names(join.target_columns)})"
            lines.append((f"FOREIGN KEY ({self._names(join.columns)}) REFERENCES {target}", ""))
        body = [
            f"  {line}{',' if number < len(lines) else ''}{note and f' -- {note}'}"
            for number, (line, note) in enumerate(lines, 1)
        ]
        meaning = _meaning(table.description, table.synonyms)
        return "\n".join([f"CREATE TABLE {source.table_sql(table)} ({meaning and f' -- {meaning}'}", *body, ");"])

    def _column_definition(self, column: Column) -> str:
        key = "PRIMARY KEY" if self.table.primary_key == (column.name,) else ""
        declared = shorten(_MEMBERS.sub("", column.type), _TYPE_CHARS)
        return " ".join(filter(None, [self._quote(column.name), declared, key]))

    def _comment(self, column: Column) -> str:
        measured = self._measured(column)
        if column.secret or (measured and measured.secret):
            return self._notes(column)
        listed = self._categories(column, measured) if measured else []
        meaning = _meaning(self._description(column), column.synonyms).rstrip(".。")
        values = ", ".join(_labelled(value, column) for value in listed)
        return "; ".join(filter(None, [meaning, values, _documented(column, listed)]))

    def _heading(self) -> str:
        table, profile = self.table, self.profile
        facts: list[str] = [] if table.kind == "table" else [table.kind]
        if profile and profile.row_count is not None:
            facts.append(f"{'' if profile.row_count_exact else 'about '}{profile.row_count} rows")
        if profile and profile.sampled:
            facts.append(
                f"profile of the first {profile.measured_rows} rows" if profile.measured_rows else "no profile"
            )
        heading = self.catalog.source.table_sql(table) + (f" ({', '.join(facts)})" if facts else "")
        meaning = _meaning(table.description, table.synonyms)
        return f"{heading}: {meaning}" if meaning else heading

    def _quote(self, name: str) -> str:
        return self.catalog.source.quote(name)

    def _names(self, names: Sequence[str]) -> str:
        return ", ".join(map(self._quote, names))

    def _type(self, column: Column) -> list[str]:
        is_key = self.table.primary_key == (column.name,)
        return [word for word in (self._type_name(column), "PK" if is_key else "") if word]

    def _type_name(self, column: Column) -> str:
        # A struct's fields are names.
        declared = "" if column.type.lower().startswith("struct") else column.type.lower()
        return shorten(_SIZE.sub("", declared.replace("character varying", "varchar")) or column.type, _TYPE_CHARS)

    def _arrow(self, join: Join) -> str:
        return f"{'~>' if join.inferred else '->'} {self._target(join)}"

    def _target(self, join: Join) -> str:
        target = self.catalog.table(join.target)
        return self.catalog.source.table_sql(target) if target else join.target

    def _references(self, column: Column) -> list[str]:
        return [
            self._arrow(join) + ("" if join.target_columns == join.columns else f".{self._names(join.target_columns)}")
            for join in self.joins
            if join.table == self.table.full_name and join.columns == (column.name,)
        ]

    def _compound_joins(self) -> list[str]:
        return [
            f"({self._names(join.columns)}) {self._arrow(join)}({self._names(join.target_columns)})"
            for join in self.joins
            if join.table == self.table.full_name and len(join.columns) > 1
        ]

    def _measured(self, column: Column) -> ColumnProfile | None:
        return self.profile.columns[column.name] if self.profile and self.profile.measured_rows else None

    def _notes(self, column: Column) -> str:
        measured = self._measured(column)
        notes = [_meaning(self._description(column), column.synonyms).rstrip(".。")]
        if column.secret or (measured and measured.secret):
            return "; ".join(filter(None, [*notes, "values withheld"]))
        listed = self._value_set(column, measured) if measured else []
        if measured and listed:
            values = ", ".join(_labelled(value, column) for value in listed)
            notes.append(f"{'all values' if measured.values_complete else 'sample values'} {values}")
        elif measured:
            notes.append(self._range(column, measured) or self._examples(column, measured))
        notes.append(_documented(column, listed))
        return "; ".join(filter(None, notes + (_cautions(measured) if measured else [])))

    def _description(self, column: Column) -> str:
        """Without the clauses that only repeat the names and joins, such as "the unique identifier of the order"."""
        targets = [
            name for join in self.joins if column.name in join.columns for name in (join.target, *join.target_columns)
        ]
        known = _FILLER | _stems(" ".join([self.table.name, column.name, *targets]))
        known |= _KEY_FILLER if self._is_key(column) else set()
        clauses = column.description.split("; ")
        return "; ".join(
            clause for clause in clauses if not (_ONLY_WORDS.fullmatch(clause) and _stems(clause) <= known)
        )

    def _value_set(self, column: Column, measured: ColumnProfile) -> list[Any]:
        """All the values that were seen, where they are few enough to filter by."""
        values = measured.values
        if not self.catalog.settings.sample_values or len(values) < measured.distinct or measured.dates_as_text:
            return []
        if column.value_labels or column.kind == "text" or not column.type:
            sizes = [len(str(value)) for value in values]
            fits = sum(sizes) + 4 * len(sizes) <= _SET_CHARS and max(sizes, default=0) <= _SET_VALUE_CHARS
            are_identifiers = (measured.unique or self._is_key(column)) and all(map(_DIGIT.search, map(str, values)))
            are_identifiers = are_identifiers or all(map(_ADDRESS.fullmatch, map(str, values)))
            return values if fits and not (are_identifiers and len(values) > _FEW_IDENTIFIERS) else []
        is_code = column.kind == "integer" and len(values) <= _FEW_NUMBERS and not measured.unique
        return (
            sorted(values, key=lambda value: (len(str(value)), str(value)))
            if is_code and not self._is_key(column)
            else []
        )

    def _categories(self, column: Column, measured: ColumnProfile) -> list[str]:
        """A few words that many rows share."""
        rows = self.profile.measured_rows if self.profile else 0
        if measured.distinct > min(_FEW_CATEGORIES, rows // 2) or self._is_key(column):
            return []
        return [value for value in self._value_set(column, measured) if isinstance(value, str) and value.strip()]

    def _is_key(self, column: Column) -> bool:
        return self.table.primary_key == (column.name,) or bool(self._references(column))

    def _range(self, column: Column, measured: ColumnProfile) -> str:
        if not self.catalog.settings.sample_values or measured.minimum is None or self._is_key(column):
            return ""
        if column.kind == "boolean" or (
            measured.numbers_as_text and any(map(_LEADING_ZERO.match, map(str, measured.values)))
        ):
            return ""
        ends = f"{literal(measured.minimum)} to {literal(measured.maximum)}"
        return ends if measured.range_complete else f"sample range {ends}"

    def _examples(self, column: Column, measured: ColumnProfile) -> str:
        shown = [value for value in measured.values if isinstance(value, str) and value.strip()][:_EXAMPLES]
        if not (shown and self.examples and self.catalog.settings.sample_values) or self._references(column):
            return ""
        shown = shown[:1] if self._is_key(column) else shown
        return "e.g. " + ", ".join(literal(value, _EXAMPLE_CHARS) for value in shown)


def _stems(text: str) -> set[str]:
    return {singular(word) or word for word in name_words(text)}


def _meaning(description: str, synonyms: Sequence[str]) -> str:
    others = [name for name in synonyms if name.casefold() not in description.casefold()]
    description = _UNENDED_LINE.sub("; ", description)
    return printable(one_line(f"{description} (aka {', '.join(others)})" if others else description))


def _labelled(value: Any, column: Column) -> str:
    labels = [] if _is_explained(str(value), column) else column.value_labels.get(str(value), [])
    return literal(value) + (f" ({', '.join(labels)})" if labels else "")


def _is_explained(value: str, column: Column) -> bool:
    return all(text in column.description for text in (value, *column.value_labels.get(value, [])))


def _documented(column: Column, listed: Sequence[Any]) -> str:
    """The dictionary's values that are not already shown, as stored values or in the description."""
    shown = {str(value) for value in listed}
    rest = [
        value
        for value, labels in column.value_labels.items()
        if not {value, f"{value} ({', '.join(labels)})"} & shown and not _is_explained(value, column)
    ]
    is_number = column.kind in ("integer", "number")
    values = ", ".join(_labelled(int(value) if is_number and value.isdecimal() else value, column) for value in rest)
    return values and f"{'documented but not seen' if listed else 'documented values'} {values}"


def _cautions(measured: ColumnProfile) -> list[str]:
    counts = {"blank": measured.blanks, "not numbers": measured.not_numbers, "NULL": measured.nulls}
    cautions = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    return ["numbers stored as text" if measured.numbers_as_text else "", cautions]
