"""What the analyst needs to know of a catalog: what columns hold, what rows are called, and how tables join."""

import re
from collections.abc import Sequence
from functools import cached_property

from iquery.data.catalog import Catalog
from iquery.data.catalog.naming import name_words, singular
from iquery.data.schema import Column, ColumnProfile, Table
from iquery.models.builtin.language import full_words, phrase, spelling, stem, tokenize, vocabulary
from iquery.models.builtin.query import Compare, Field, Hop, Unreadable

FEW_VALUES = FEW_TABLES = 30
_LONGEST_ROUTE = 4
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_called(name: str, kind: str) -> bool:
    """Whether a name holds a word of that list in the languages' [names] section."""
    listed = vocabulary().names[kind]
    chinese = (word for word in listed if not word.isascii())
    return any(stem(word) in listed for word in full_words(name)) or any(word in name for word in chinese)


class Domain:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.tables: dict[str, Table] = {table.full_name: table for table in catalog.tables}
        self._fields: dict[tuple[str, str], Field] = {}
        self._hops: dict[str, list[Hop]] = {}

    @staticmethod
    def of(catalog: Catalog) -> "Domain":
        return catalog.remember(Domain, lambda: Domain(catalog))

    # Columns

    def field(self, table: str, column: str) -> Field:
        if (table, column) not in self._fields:
            self._fields[table, column] = self._classify(Field(table, column))
        return self._fields[table, column]

    def fields(self, table: str) -> list[Field]:
        return [self.field(table, column.name) for column in self.tables[table].columns]

    def column(self, field: Field) -> Column:
        return next(column for column in self.tables[field.table].columns if column.name == field.column)

    def profile(self, field: Field) -> ColumnProfile:
        return self.catalog.profile(self.tables[field.table]).columns.get(field.column) or ColumnProfile()

    def row_count(self, table: str) -> int | None:
        return self.catalog.profile(self.tables[table]).row_count

    def _classify(self, field: Field) -> Field:
        kind, profile = self.column(field).kind, self.profile(field)
        table, name = field.table, field.column
        if profile.numbers_as_text or (kind in ("integer", "number") and (profile.blanks or profile.not_numbers)):
            untidy = profile.not_numbers or self.catalog.profile(self.tables[table]).sampled
            return Field(table, name, "number", "untidy text" if untidy else "text")
        if kind in ("integer", "number"):
            return Field(table, name, "number")
        if profile.dates_as_text:
            return Field(table, name, "date", "text")
        # SQLite lets a DATE column hold anything.
        if kind in ("date", "datetime") and (profile.minimum is None or _ISO_DATE.match(str(profile.minimum))):
            return Field(table, name, "date")
        return Field(table, name, "text" if kind == "text" or not self.column(field).type else "other")

    def is_year(self, field: Field) -> bool:
        if field.role != "number" or not is_called(field.column, "year"):
            return False
        return bool(re.match(r"[12]\d{3}(\.0)?$", str(self.profile(field).maximum)))

    def is_time(self, field: Field) -> bool:
        return field.role == "date" or self.is_year(field)

    def goes_without_saying(self, field: Field) -> bool:
        """Of a table's dates, the one that is called just "date", or after the table."""
        rest = set(map(stem, full_words(field.column))) - set(map(stem, name_words(field.table)))
        return rest <= vocabulary().names["generic"] or is_called(field.column, "plain_date")

    def names_a_row(self, field: Field) -> bool:
        label, profile = self.label(field.table), self.profile(field)
        is_label = field in label and (len(label) > 1 or 2 * profile.distinct > (self.row_count(field.table) or 0))
        return is_label or (field,) in (self.key(field.table), self.code(field.table))

    def stand_for_values(self, fields: Sequence[Field]) -> bool:
        """None of these tells rows apart, so many rows share what they hold."""
        own_keys = (field for field in fields if self.is_key(field) and not self.referred(field))
        return not any(map(self.names_a_row, fields)) and not any(self.profile(key).unique for key in own_keys)

    def is_category(self, field: Field) -> bool:
        """Its values repeat, and are no rows' names."""
        is_coded = field.role == "text" or bool(self.truth(field))
        return is_coded and not self.profile(field).unique and field not in self.label(field.table)

    def is_key(self, field: Field) -> bool:
        joined = any(field.column in hop.columns for hop in self.hops(field.table))
        is_tally = "of" in name_words(field.column)[1:2] and self.is_tally(field)
        is_called_so = is_called(field.column, "key") and not is_tally
        return joined or is_called_so or self.is_loop(field) or field in self.key(field.table)

    def is_tally(self, field: Field) -> bool:
        """Its name says that it holds how many there are of something: `no_of_seats`, `seat_count`, `seats`."""
        words = full_words(field.column) or ("",)
        said = {same for word in map(stem, words) for same in (word, *vocabulary().synonyms.get(word, ()))}
        return bool(said & vocabulary().names["tally"]) or singular(words[-1]) != words[-1]

    def is_quantity(self, field: Field) -> bool:
        """A number that it makes sense to add up."""
        return field.role == "number" and not (self.is_key(field) or self.is_year(field) or self.truth(field))

    def may_be_blank(self, field: Field) -> bool:
        profile = self.profile(field)
        sampled = self.catalog.profile(self.tables[field.table]).sampled
        return bool(profile.nulls or profile.blanks or profile.not_numbers or (sampled and self.column(field).nullable))

    def answers(self, field: Field, answer: str) -> tuple[object, ...]:
        """The values by which a column of few values says "yes", or "no"."""
        profile = self.profile(field)
        if self.column(field).kind == "boolean" and all(isinstance(value, bool) for value in profile.values):
            return (answer == "yes",)
        if not profile.values_complete or len(profile.values) > 5 or self._holds_two_letter_codes(field):
            return ()
        found = tuple(value for value in profile.values if stem(spelling(str(value))) in vocabulary().names[answer])
        return found if len(profile.values) <= 2 or any(len(str(value)) > 1 for value in found) else ()

    def _holds_two_letter_codes(self, field: Field) -> bool:
        """Among which NO is a country."""
        values = self.profile(field).values
        return len(values) > 1 and all(re.fullmatch("[A-Z]{2}", str(value)) for value in values)

    def nothings(self, field: Field) -> tuple[str, ...]:
        """The stored values that say there is none: "None", "No colour"."""
        if field.role != "text" or self._holds_two_letter_codes(field):
            return ()
        openings = tuple(words := vocabulary().names["nothing"])
        values = (v for v in self.catalog.values(field.table, field.column)[0] if v.casefold().startswith(openings))
        own = set(map(stem, name_words(f"{field.table} {field.column}")))
        return tuple(v for v in values if "".join(w for w in map(stem, name_words(v)) if w not in own) in words)

    def truth(self, field: Field) -> Compare | None:
        """The condition that a yes-or-no column states by being named."""
        yes, no = self.answers(field, "yes"), self.answers(field, "no")
        if yes and (no or self.column(field).kind == "boolean"):
            return Compare(field, "in", yes)
        if no and len(str(no[0])) > 1 and (others := [v for v in self.profile(field).values if v not in no]):
            return Compare(field, "in", tuple(others))
        return None

    def unit(self, field: Field) -> tuple[str, int] | None:
        """The dimension and size of the unit that a column's name or description gives."""
        tokens = tokenize(" ".join((*name_words(field.column), self.column(field).description)))
        spans = (phrase(tokens[start : start + size]) for size in (2, 1) for start in range(len(tokens)))
        units = (value for span in spans for kind, value in vocabulary().words.get(span, ()) if kind == "unit")
        return next(units, ("calendar", 12) if is_called(field.column, "age") else None)

    # Rows

    def key(self, table: str) -> tuple[Field, ...]:
        names = self.tables[table].primary_key
        if not names:
            referred = (hop.columns for hop in self.hops(table) if hop.downward)
            named = (
                (f.column,) for f in self.fields(table)[:1] if is_called(f.column, "key") and self.profile(f).unique
            )
            names = next(referred, ()) or next(named, ())
        return tuple(self.field(table, name) for name in names if self.tables[table].column(name))

    def code(self, table: str) -> tuple[Field, ...]:
        """A column such as `shelf_code`, which people know a row by sooner than by its key."""
        return self.catalog.remember((Domain.code, table), lambda: self._find_code(table))

    def _find_code(self, table: str) -> tuple[Field, ...]:
        own = {stem(word) for word in name_words(self.tables[table].name)}
        rests = {field: set(map(stem, full_words(field.column))) - own for field in self.fields(table)}
        codes = (f for f, rest in rests.items() if f.role == "text" and rest and rest <= vocabulary().names["code"])
        return tuple(field for field in codes if self.profile(field).unique and field not in self.key(table))[:1]

    def label(self, table: str) -> tuple[Field, ...]:
        """The columns by which people know a row: its name, its first and last name, or its title."""
        return self.catalog.remember((Domain.label, table), lambda: self._find_label(table))

    def _find_label(self, table: str) -> tuple[Field, ...]:
        words, name = vocabulary(), self.tables[table].name
        own = {stem(word) for word in name_words(name)}
        # What is left of each text column's name without its table's.
        rests = {
            field: stem(
                "".join(w for w in full_words(field.column) if stem(w) not in own).removeprefix(
                    singular(spelling(name))
                )
            )
            for field in self.fields(table)
            if field.role == "text"
        }
        unique = [field for field in rests if self.profile(field).unique]
        names = [field for field, rest in rests.items() if rest == "name"]
        person = [f for f, rest in rests.items() if words.names["name_parts"] & {rest, *words.synonyms.get(rest, ())}]
        titles = [field for field, rest in rests.items() if rest in words.names["label"]]
        alike = [field for field in unique if not rests[field]]
        others = [
            field for field in unique if is_called(field.column, "label") or field.column.casefold().endswith("name")
        ]
        return tuple(names[:1] or person or titles[:1] or alike[:1] or (others if len(others) == 1 else ()))

    def holds_people(self, table: str) -> bool:
        tables = [self.tables[name] for name in (table, *self.twins(table))]
        columns = (column.name for found in tables for column in found.columns)
        is_named_so = any(is_called(name, "person") for found in tables for name in (found.name, *found.synonyms))
        return is_named_so or len(self.label(table)) > 1 or any(is_called(name, "personal") for name in columns)

    def answers_who(self, table: str) -> bool:
        """It holds people, or is named as people often are: drivers, authors, artists."""
        head = singular("".join(name_words(self.tables[table].name)[-1:]))
        is_named_so = head.endswith(tuple(vocabulary().names["person_ending"]))
        return self.holds_people(table) or (is_named_so and bool(self.label(table)))

    def row_names(self, table: str) -> tuple[Field, ...]:
        """What tells a table's rows apart in a result."""
        if found := self.label(table) or self.key(table) + self.code(table):
            return found
        raise Unreadable

    # Joins

    def hops(self, table: str) -> list[Hop]:
        if table not in self._hops:
            self._hops[table] = list(dict.fromkeys(self._find_hops(table)))
        return self._hops[table]

    def _find_hops(self, table: str) -> list[Hop]:
        hops = []
        for join in self.catalog.joins(self.tables[table]):
            ends = [(join.table, join.columns), (join.target, join.target_columns)]
            if join.table == join.target or not all(self._has(*end) for end in ends):
                continue
            downward = join.target == table
            (_, columns), (target, target_columns) = reversed(ends) if downward else ends
            hops.append(Hop(table, columns, target, target_columns, self._unique(target, target_columns), downward))
        return hops

    def _has(self, table: str, columns: tuple[str, ...]) -> bool:
        return table in self.tables and set(columns) <= {column.name for column in self.tables[table].columns}

    def _unique(self, table: str, columns: tuple[str, ...]) -> bool:
        found = self.tables[table]
        if any(key and set(key) <= set(columns) for key in (found.primary_key, *found.unique_keys)):
            return True
        return any(self.profile(Field(table, column)).unique for column in columns)

    def is_twin(self, hop: Hop) -> bool:
        """Both tables hold the same things, a row each."""
        same_size = self.row_count(hop.table) == self.row_count(hop.target)
        return hop.to_one and same_size and self._unique(hop.table, hop.columns)

    def twins(self, table: str) -> dict[str, Hop]:
        """The other tables that hold the same things, each with a direct hop to it."""
        return self.catalog.remember((Domain.twins, table), lambda: self._find_twins(table))

    def _find_twins(self, table: str) -> dict[str, Hop]:
        found = {hop.target: hop for hop in self.hops(table) if self.is_twin(hop)}
        for first in list(found.values()):
            for hop in self.hops(first.target):
                if hop.columns == first.target_columns and hop.target != table and self.is_twin(hop):
                    found.setdefault(hop.target, Hop(table, first.columns, hop.target, hop.target_columns, True))
        return found

    def same_things(self, table: str, other: str) -> bool:
        return table == other or other in self.twins(table)

    @cached_property
    def only_table(self) -> str | None:
        """The table that a question means when it names none."""
        first = next(iter(self.tables), None)
        return first if first and all(self.same_things(first, other) for other in self.tables) else None

    def routes(self, start: str, end: str, *, to_one: bool = False, shortest: bool = True) -> list[tuple[Hop, ...]]:
        """The ways between two tables. None leads through a table that both sides merely refer to: two things that
        share a country are not thereby related."""
        if start == end:
            return [()]
        if twin := self.twins(start).get(end):
            return [(twin,)]
        routes: list[tuple[Hop, ...]] = [()]
        arrived: list[tuple[Hop, ...]] = []
        seen = {start}
        for _ in range(_LONGEST_ROUTE):
            routes = [
                (*route, hop)
                for route in routes
                for hop in self.hops(route[-1].target if route else start)
                if hop.target not in seen and (hop.to_one or not to_one)
                if not (route and hop.downward and not route[-1].downward)
                or self.is_twin(hop)
                or self.is_twin(route[-1])
            ]
            arrived += [route for route in routes if route[-1].target == end]
            # A key that is called as its target is, says no more than that the two belong together.
            is_plain = any(len(route) == 1 and route[0].columns == route[0].target_columns for route in arrived)
            if arrived and (shortest or is_plain):
                break
            routes = [route for route in routes if route[-1].target != end]
            seen |= {route[-1].target for route in routes}
        return arrived

    def reaches(self, start: str, end: str) -> bool:
        """Each row of `start` has at most one row of `end`."""
        return bool(self.routes(start, end, to_one=True))

    def is_copy(self, field: Field) -> bool:
        """A key that twin tables share is one column, and this is not the original."""
        return self.referred(field) in self.twins(field.table)

    def is_loop(self, field: Field) -> bool:
        joins = self.catalog.joins(self.tables[field.table])
        return any(join.table == join.target and field.column in join.columns for join in joins)

    def referred(self, field: Field) -> str | None:
        """The table that a foreign key refers to."""
        return next(
            (hop.target for hop in self.hops(field.table) if hop.columns == (field.column,) and not hop.downward), None
        )
