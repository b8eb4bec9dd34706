"""All that is known about one source: its tables, merged with the dictionary, and what their rows show."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from sqlglot import exp

from iquery.data.catalog.access import Withheld
from iquery.data.catalog.cache import ProfileCache
from iquery.data.catalog.hiding import Hiding
from iquery.data.catalog.joins import Guess, guess_joins, rows_agree
from iquery.data.catalog.lineage import is_plain_view
from iquery.data.catalog.profile import as_sample, measure_table
from iquery.data.catalog.secret_columns import mark_secrets
from iquery.data.catalog.values import distinct_values, resembling, values_containing
from iquery.data.dictionary import Dictionary
from iquery.data.dictionary.attach import attach, entries_text
from iquery.data.dictionary.entries import DictionaryEntry
from iquery.data.schema import Column, ColumnProfile, Definitions, Join, Table, TableProfile, Term, ValueMatch
from iquery.data.sources.query import ParsedQuery, tables_in
from iquery.data.sources.source import Source
from iquery.errors import QueryError, SetupError
from iquery.settings import Settings

T = TypeVar("T")

SEARCH_SECONDS = 5.0
_SLOW_SECONDS = 1.0  # A view that takes longer is not measured anew for each question.
_FEW_TABLES = 60  # With more, asking for every join reads no rows.


@dataclass(frozen=True)
class _Contents:
    tables: list[Table]
    by_name: dict[str, Table]
    terms: list[Term]
    unattached: list[DictionaryEntry]
    hiding: Hiding | None


class _Memory:
    """What was learnt from one version of the source. Each thing is worked out once, whichever thread asks."""

    def __init__(self, version: str) -> None:
        self.version = version
        self.known: dict[Hashable, Any] = {}
        self.may_go_stale = False  # Some of it is about rows that can change while the version stays.
        self.locks: dict[Hashable, threading.Lock] = {}


class Catalog:
    """Cheap to make: everything is read when it is first needed. Tables are given as objects or by name."""

    def __init__(self, source: Source, dictionary: Dictionary, settings: Settings) -> None:
        self.source = source
        self.dictionary = dictionary
        self.settings = settings
        self._memory: _Memory | None = None

    def refresh(self) -> None:
        """Forget everything if the source has changed, and whatever was measured if its rows may have."""
        version = self.source.version()
        if not self._memory or version != self._memory.version:
            self._memory = _Memory(version)
        elif self._memory.may_go_stale:
            old, self._memory = self._memory.known, _Memory(version)
            self._memory.known = {key: old[key] for key in ("contents", "definitions", "table index") if key in old}

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """What `work` returns, kept until the source changes."""
        memory = self._current()
        if key not in memory.known:
            with memory.locks.setdefault(key, threading.Lock()):
                if key not in memory.known:
                    memory.known[key] = work()
        known: T = memory.known[key]
        return known

    @property
    def version(self) -> str:
        """Of the source, when it was last looked at."""
        return self._current().version

    @property
    def tables(self) -> list[Table]:
        return self._contents.tables

    @property
    def terms(self) -> list[Term]:
        return self._contents.terms

    @property
    def unattached(self) -> list[DictionaryEntry]:
        """The dictionary's entries that are about no table, column or term."""
        return self._contents.unattached

    @property
    def hiding(self) -> Hiding | None:
        return self._contents.hiding if self.settings.hide else None

    @property
    def about(self) -> str:
        return entries_text(self.unattached)

    def table(self, name: str, schema: str | None = None) -> Table | None:
        by_name = self._contents.by_name
        full_name = f"{schema}.{name}" if schema else name
        found = by_name.get(full_name) or by_name.get(full_name.casefold())
        if found or not (schema or "." in name):
            return found
        # The default schema has a name too, but its tables do not carry it.
        schema, _, name = full_name.rpartition(".")
        found = self.table(name)
        is_other_schema = any((table.schema or "").casefold() == schema.casefold() for table in self.tables)
        return found if found and not found.schema and not is_other_schema else None

    def tables_read(self, tree: exp.Expr) -> list[Table]:
        """The tables that a query names, each once."""
        found = (self.table(node.name, node.db or None) for node in tables_in(tree, self.source.dialect))
        return list({table.full_name: table for table in found if table}.values())

    def profile(self, table: Table | str) -> TableProfile:
        found = self._resolve(table)

        def load() -> TableProfile:
            if stored := self._disk.read(subject):
                self._current().may_go_stale |= found.kind == "view" and not stored["row_count_exact"]
                columns = {name: ColumnProfile(**column) for name, column in stored["columns"].items()}
                return TableProfile(**{**stored, "columns": columns})
            started, profile = time.monotonic(), measure_table(self.source, found, self.settings.timeout)
            was_read = profile.measured_rows or profile.row_count_exact
            # A slow view stays slow, but a table that could not be read may only have been locked.
            if was_read or (found.kind == "view" and not self.source.metered):
                self._keep(found, subject, asdict(profile), asdict(as_sample(profile)), started if was_read else 0)
            return profile

        subject = _profile_subject(found)
        return self.remember(subject, load)

    def known_profile(self, table: Table | str) -> TableProfile | None:
        """The profile, if it can be had without reading the table."""
        subject = _profile_subject(self._resolve(table))
        return self.profile(table) if subject in self._current().known or self._disk.read(subject) else None

    def joins(self, table: Table | str | None = None) -> list[Join]:
        """Declared and inferred: those that touch `table`, or all."""
        name = self._resolve(table).full_name if table else None

        def find() -> list[Join]:
            if name is None and len(self.tables) > _FEW_TABLES:
                return [join for joins in self.joins_by_name().values() for join in joins]
            owners = [each for each in self.tables if name is None or self._may_touch(each, name)]
            return [
                join for each in owners for join in self.joins_from(each) if name in (None, join.table, join.target)
            ]

        return self.remember(("joins", name), find)

    def joins_from(self, table: Table) -> list[Join]:
        """The joins by which `table` refers to others."""
        return self.remember(("joins from", table.full_name), lambda: self._joins_from(table, read_rows=True))

    def joins_by_name(self) -> dict[str, list[Join]]:
        """`joins_from` for every table, as far as names and declared keys tell. Reads no rows."""
        return self.remember(
            "joins by name",
            lambda: {table.full_name: self._joins_from(table, read_rows=False) for table in self.tables},
        )

    def values(self, table: Table | str, column: Column | str) -> tuple[list[str], bool]:
        """For iQuery's own use, whatever `sample_values` says. What goes to the model comes from `find_values`."""
        owner = self._resolve(table)
        found = owner.column(column if isinstance(column, str) else column.name)
        if found is None:
            return [], False

        def load() -> tuple[list[str], bool]:
            measured = self.profile(owner).columns[found.name]
            if measured.secret:
                return [], False
            if measured.values_complete or self.profile(owner).row_count == 0:
                return [str(value) for value in measured.values], True
            if (stored := self._disk.read(subject)) is None:
                started, stored = time.monotonic(), distinct_values(self.source, owner, found, timeout)
                if not self.source.metered:
                    self._keep(owner, subject, stored, (stored[0], False), started)
            values, complete = stored
            return (values, complete) if values else ([str(value) for value in measured.values], complete)

        subject, timeout = ("values", owner.full_name, found.name), self.settings.timeout
        return self.remember(subject, load)

    def shows_values(self, table: Table, column: Column) -> bool:
        """Whether the model may be told a column's values, where no query of its own asked for them."""
        if not self.settings.sample_values or column.secret:
            return False
        return not self.profile(table).columns[column.name].secret

    def find_values(self, text: str, tables: Sequence[Table | str] | None = None, limit: int = 10) -> list[ValueMatch]:
        """Stored values like `text`, the best first. Searches the tables in order, for `SEARCH_SECONDS` at most."""
        if not self.settings.sample_values or not text.strip():
            return []
        matches: list[ValueMatch] = []
        deadline = time.monotonic() + SEARCH_SECONDS
        for table in self.tables if tables is None else map(self._resolve, tables):
            for column in table.columns:
                is_text = column.kind == "text" or not column.type
                if is_text and time.monotonic() < deadline and self.shows_values(table, column):
                    values, complete = self.values(table, column)
                    if not complete:
                        more = values_containing(self.source, table, column, text, self.settings.timeout)
                        values = list({*values, *more})
                    found = resembling(text, values, limit)
                    matches += [ValueMatch(table.full_name, column.name, value, score) for value, score in found]
        return sorted(matches, key=lambda match: -match.score)[:limit]

    def ensure_visible(self, sql: str) -> ParsedQuery:
        """Parse a query of the model's. Raises `Refused` where it would write, or read something hidden."""
        query = self.source.parse(sql)
        if self.hiding:
            self.hiding.check(query.tree)
        return query

    def _current(self) -> _Memory:
        if self._memory is None:
            self._memory = _Memory(self.source.version())
        return self._memory

    @property
    def _disk(self) -> ProfileCache:
        return ProfileCache(self.settings.home, self.source.identity, self.version)

    def _keep(self, table: Table, subject: Hashable, measured: Any, sample: Any, started: float) -> None:
        """Where the rows can change unnoticed, a measurement is stored as a mere sample or, if quick, not at all."""
        is_slow = time.monotonic() - started > _SLOW_SECONDS
        if self.source.reports_changes and (table.kind != "view" or self._is_plain_view(table)):
            self._disk.write(subject, measured)
            return
        self._current().may_go_stale = True
        if is_slow or not self.source.reports_changes:
            self._disk.write(subject, sample, expires=True)

    def _is_plain_view(self, view: Table) -> bool:
        known = Withheld(self.tables, self.source.dialect, self._definitions.routines)
        return is_plain_view(view, known, self._definitions)

    @property
    def _definitions(self) -> Definitions:
        def read() -> Definitions:
            try:
                return self.source.definitions()
            except QueryError as error:  # As on a server that only imitates MySQL or PostgreSQL.
                if self.settings.hide:
                    message = f"IQUERY_HIDE cannot be kept, as the source's definitions cannot be read: {error}"
                    raise SetupError(message) from None
                return Definitions()

        return self.remember("definitions", read)

    @property
    def _contents(self) -> _Contents:
        return self.remember("contents", self._read)

    def _read(self) -> _Contents:
        everything = self.source.reflect()
        remainder = attach(self.dictionary, everything)
        mark_secrets(everything, self.source.dialect, lambda: self._definitions)
        tables, terms, unattached, hiding = everything, remainder.terms, remainder.entries, None
        if self.settings.hide:
            hiding = Hiding(self.settings.hide, everything, self._definitions, self.source.dialect)
            tables = hiding.visible_tables()
            terms = [term for term in terms if hiding.shows_note(term.name, term.definition, *term.synonyms)]
            unattached = [entry for entry in unattached if hiding.shows_note(*entry.headings[1:], entry.text)]
        by_name = {table.name.casefold(): table for table in reversed(tables)}
        by_name |= {table.full_name.casefold(): table for table in tables}
        by_name |= {table.full_name: table for table in tables}
        return _Contents(tables, by_name, terms, unattached, hiding)

    def _resolve(self, table: Table | str) -> Table:
        name = table if isinstance(table, str) else table.full_name
        if found := self.table(name):
            return found
        raise QueryError(f"There is no table {name}.")

    def _guesses(self, table: Table) -> list[list[Guess]]:
        return self.remember("guesses", lambda: guess_joins(self.tables)).get(table.full_name, [])

    def _may_touch(self, table: Table, name: str) -> bool:
        guessed = (guess.target.full_name for options in self._guesses(table) for guess in options)
        return name in (table.full_name, *(join.target for join in table.foreign_keys), *guessed)

    def _joins_from(self, table: Table, read_rows: bool) -> list[Join]:
        inferred = (self._settle(options, read_rows) for options in self._guesses(table))
        return [*table.foreign_keys, *filter(None, inferred)]

    def _settle(self, options: Sequence[Guess], read_rows: bool) -> Join | None:
        """The first option whose key is one. Where that is the column itself, the others refer to it."""
        for guess in options:
            if not guess.key_is_declared and not (
                read_rows and self.profile(guess.target).columns[guess.key.name].unique
            ):
                continue
            if guess.key is guess.column:
                return None
            if not read_rows or self._rows_agree(guess):
                return guess.join
        return None

    def _rows_agree(self, guess: Guess) -> bool:
        def probe() -> bool:
            if (agree := self._disk.read(guess.join)) is None:
                self._disk.write(guess.join, agree := rows_agree(self.source, guess, self.settings.timeout))
            return bool(agree)

        return self.remember(guess.join, probe)


def _profile_subject(table: Table) -> Hashable:
    """Hidden and secret columns are never read, so a profile is of one set of columns."""
    return "profile", table.full_name, tuple((column.name, column.secret) for column in table.columns)
