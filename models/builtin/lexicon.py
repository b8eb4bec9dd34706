"""The data's own words: the names of tables and columns, the dictionary's terms, and the stored values.

Each match has a cost. A whole name costs nothing, and a part costs more the more it leaves unsaid.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from iquery.data.naming import name_words, singular
from iquery.data.schema import Term
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.language import Token, has_han, spelling, split_chinese, stem, vocabulary
from iquery.models.builtin.query import Compare, Defined, Field

Match = tuple[str, Any, float]  # Kind, value and cost.

_LONGEST_WORD = 6  # In tokens: a Chinese word has one for each character.
_LONGEST_VALUE = 80
_SYNONYM = 0.3


@dataclass(frozen=True, eq=False)
class Name:
    """One way to say a table, a column or a term."""

    parts: tuple[str, ...]
    table: str = ""
    column: str = ""
    term: Term | None = None
    implied: frozenset[str] = frozenset()  # Parts that go without saying, such as the table's name in a column's.


class Names:
    def __init__(self, domain: Domain, chinese: bool) -> None:
        self.domain, self.chinese = domain, chinese
        self._index: dict[str, dict[Name, tuple[frozenset[str], float]]] = defaultdict(dict)
        self.spellings: set[str] = set()
        for name, table in domain.tables.items():
            own = [*self._add(table.name, table.synonyms, table=name), *self._row_name(name)]
            for column in table.columns:
                self._add(column.name, column.synonyms, table=name, column=column.name, implied=frozenset(own))
        for term in domain.catalog.terms:
            if term.condition:
                self._add(term.name, term.synonyms, term=term)

    @staticmethod
    def of(domain: Domain, chinese: bool) -> "Names":
        return domain.catalog.remember((Names, chinese), lambda: Names(domain, chinese))

    def _words(self, name: str) -> list[str]:
        if has_han(name) and not self.chinese:
            return []
        return [part for word in name_words(name) for part in (split_chinese(word) if has_han(word) else [word])]

    def _row_name(self, table: str) -> list[str]:
        """A first column such as `parcel_id` tells what the rows are, whatever the file is called."""
        first = self.domain.tables[table].columns[:1]
        words = (
            [word for word in self._words(first[0].name) if word not in vocabulary().names["connective"]]
            if first
            else []
        )
        names, few = vocabulary().names, len(self.domain.tables) <= FEW_VALUES
        if len(words) > 1 and few:
            unique = (
                stem(words[-1]) in names["key"] | names["label"]
                and self.domain.profile(Field(table, first[0].name)).unique
            )
            if unique or stem(words[-1]) in names["kind"]:
                return self._add(" ".join(words[:-1]), [], _SYNONYM, table=table)
        return []

    def _add(self, first: str, others: Iterable[str], cost: float = 0, **target: Any) -> list[str]:
        for text in (first, *others):
            words = self._words(text)
            self.spellings.update(words)
            name = Name(tuple(map(stem, words)), **target)
            runs = [(start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1)]
            for start, end in runs:
                key, parts = stem("".join(words[start:end])), frozenset(name.parts[start:end])
                self._index[key][name] = (parts, cost)
                for synonym in vocabulary().synonyms.get(key, ()):
                    self._index[synonym].setdefault(name, (parts, cost + _SYNONYM))
        return [stem(word) for word in self._words(first)]

    def starting(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, Name, float]]:
        """Each name that the tokens from `start` may say, in any order of its words: where it ends, and its cost."""
        connectives = vocabulary().names["connective"]
        open_: list[tuple[int, dict[Name, tuple[frozenset[str], float]] | None]] = [(start, None)]
        for position, so_far in open_:
            if so_far and position < len(tokens) and tokens[position].folded in connectives:
                open_.append((position + 1, so_far))
            for end in range(position + 1, min(position + _LONGEST_WORD, len(tokens)) + 1):
                word = spelling("".join(token.text for token in tokens[position:end]))
                if not spelling(tokens[end - 1].text) or not spelling(tokens[position].text):
                    continue
                found = self._index.get(stem(word), {})
                if so_far:
                    found = {
                        name: (parts | so_far[name][0], cost + so_far[name][1])
                        for name, (parts, cost) in found.items()
                        if name in so_far and not parts & so_far[name][0]
                    }
                if found:
                    open_.append((end, found))
                for name, (parts, cost) in found.items():
                    if (more := self._cost(name, parts, stem(tokens[start].folded))) is not None:
                        yield end, name, cost + more

    def _cost(self, name: Name, said: frozenset[str], first_word: str) -> float | None:
        names = vocabulary().names
        unsaid = set(name.parts) - said
        missing = unsaid - name.implied - names["connective"]
        if said <= names["connective"] or (unsaid and (name.term or all(part.isdigit() for part in said))):
            return None
        if not name.column:
            return 0 if not unsaid else 0.3 if not missing else 0.5 if name.parts[-1] in said else 0.7
        if first_word == "number" and name.parts[0] not in ("number", "num", "no", "nbr") and len(said) > 1:
            # "The number of seats" is not the seat number.
            return 1.3 if self.domain.is_quantity(self.domain.field(name.table, name.column)) else None
        if not missing:
            return 0
        if said <= names["tally"] or (said <= name.implied and missing - names["generic"]):
            return None
        if missing <= names["generic"]:
            return 0.4 if missing <= names["label"] else 0.7
        if name.parts[-1] in said:
            return 0.9 if said <= names["generic"] else 0.7
        field = self.domain.field(name.table, name.column)
        is_category = self.domain.profile(field).values_complete and not self.domain.is_quantity(field)
        return 0.8 if len(missing) == 1 and is_category and not self.domain.profile(field).unique else None

    def defined(self, term: Term) -> Defined | None:
        """The term with its columns found, where they are all in one table or its twins."""
        try:
            tree = parse_one(term.condition or "", dialect=self.domain.catalog.source.dialect or None)
        except SqlglotError:
            return None
        fields = []
        for used in tree.find_all(exp.Column):
            tables = [table for table in self.domain.tables.values() if used.table in ("", table.name)]
            found = [(table.full_name, column.name) for table in tables if (column := table.column(used.name))]
            if not found or not all(self.domain.same_things(found[0][0], table) for table, _ in found):
                return None
            fields.append(self.domain.field(*found[0]))
        usable = fields and not tree.find(exp.Select, exp.AggFunc)
        return Defined(term.name, term.condition or "", tuple(fields)) if usable else None


class Values:
    """One table's stored values, and what the dictionary calls them."""

    def __init__(self, domain: Domain, table: str) -> None:
        self.domain, self.table = domain, table
        self.incomplete: set[Field] = set()

    @staticmethod
    def of(domain: Domain, table: str) -> "Values":
        return domain.catalog.remember((Values, table), lambda: Values(domain, table))

    @cached_property
    def _index(self) -> dict[str, dict[Field, tuple[list[Any], float]]]:
        index: dict[str, dict[Field, tuple[list[Any], float]]] = defaultdict(dict)
        for field in self.domain.fields(self.table):
            for key, value, cost in sorted(self._spellings(field), key=lambda found: found[2]):
                values, least = index[key].setdefault(field, ([], cost))
                if cost == least and value not in values:
                    values.append(value)
        return dict(index)

    def _spellings(self, field: Field) -> Iterator[tuple[str, Any, float]]:
        stored = {str(value).casefold(): value for value in self.domain.profile(field).values}
        for value, labels in self.domain.column(field).value_labels.items():
            if value.casefold() in stored or not self.domain.profile(field).values_complete:
                yield from ((spelling(label), stored.get(value.casefold(), value), 0) for label in labels)
        if field.role != "text":
            return
        values, complete = self.domain.catalog.values(self.domain.tables[field.table], field.column)
        if not complete:
            self.incomplete.add(field)
        for value in values:
            if len(value) <= _LONGEST_VALUE:
                yield spelling(value), value, 0
            if len(values) <= FEW_VALUES // 2 and not self.domain.profile(field).unique:
                yield from ((short, value, 0.6) for short in _short_forms(value))

    def matching(self, text: str) -> Iterator[tuple[Compare, float]]:
        said = spelling(text)
        forms = {other: _SYNONYM for other in vocabulary().value_synonyms.get(singular(said), ())}
        forms |= {other: _SYNONYM for other in vocabulary().value_synonyms.get(said, ())}
        forms |= {singular(said): 0.1, said: 0}
        for form, cost in forms.items():
            for field, (values, more) in self._index.get(form, {}).items() if form else ():
                # A lone letter stands for a word only in a column of two or three such codes.
                is_code = form != said and len(form) == 1 and form.isascii()
                if not (is_code and self.domain.profile(field).distinct > 3) and not (more and cost == _SYNONYM):
                    yield Compare(field, "in", tuple(values)), cost + more


def _short_forms(value: str) -> Iterator[str]:
    """A value without its last word."""
    words = name_words(value)
    if len(words) > 1 and not has_han(value):
        yield spelling("".join(words[:-1]))
    elif has_han(value) and len(value) > 3:
        yield from (spelling(value[:-cut]) for cut in (1, 2) if len(value) - cut > 2)
