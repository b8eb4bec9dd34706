"""The names of tables and columns and the dictionary's terms, found by any of their words in any order.

Each hit has a cost. A whole name costs nothing, and a part costs more the more it leaves unsaid.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from iquery.data.naming import name_words
from iquery.data.schema import Term
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.language import Token, has_han, spelling, split_chinese, stem, vocabulary
from iquery.models.builtin.query import Defined, Field

SYNONYM = 0.3
_LONGEST_WORD = 6  # In tokens: a Chinese word has one for each character.
_LONGEST_NAME = 12  # In words.


@dataclass(frozen=True, eq=False)
class Name:
    """One way to say a table, a column or a term. With none of those, it is the data's own name."""

    parts: tuple[str, ...]
    table: str = ""
    column: str = ""
    term: Defined | None = None
    implied: frozenset[str] = frozenset()  # Parts that go without saying: in a column's name, its table's.


class Hit(NamedTuple):
    end: int
    name: Name
    cost: float


Progress = dict[Name, tuple[frozenset[str], float]]  # For each name: which parts have been said, and at what cost.


class Names:
    def __init__(self, domain: Domain, chinese: bool) -> None:
        self.domain, self.chinese = domain, chinese
        self.spellings: set[str] = set()
        self._index: dict[str, Progress] = defaultdict(dict)
        for name, table in domain.tables.items():
            nicknames = self._row_names(name)
            own = frozenset(stem(word) for text in (table.name, *nicknames) for word in self._words(text))
            self._add([table.name, *table.synonyms], table=name)
            self._add(nicknames, SYNONYM, table=name)
            for column in table.columns:
                self._add([column.name, *column.synonyms], table=name, column=column.name, implied=own)
            if len(table.primary_key) == 1 and table.primary_key[0].casefold().endswith("id"):
                self._add(["id"], table=name, column=table.primary_key[0])
        for term in domain.catalog.terms:
            if defined := self._defined(term):
                self._add([term.name, *term.synonyms], term=defined)
        self._add([PurePath(domain.catalog.source.label).stem])

    @staticmethod
    def of(domain: Domain, chinese: bool) -> "Names":
        """Chinese names are split, and the splitter loaded, only for a question with Chinese in it."""
        return domain.catalog.remember((Names, chinese), lambda: Names(domain, chinese))

    def _words(self, name: str) -> list[str]:
        if has_han(name) and not self.chinese:
            return []
        return [part for word in name_words(name) for part in (split_chinese(word) if has_han(word) else [word])]

    def _row_names(self, table: str) -> list[str]:
        """A first column such as `parcel_id` tells what the rows are, whatever the file is called."""
        names, columns = vocabulary().names, self.domain.tables[table].columns
        words = [word for column in columns[:1] for word in self._words(column.name) if word not in names["connective"]]
        if len(words) < 2 or len(self.domain.tables) > FEW_VALUES:
            return []
        first = Field(table, columns[0].name)
        identifies = stem(words[-1]) in names["key"] | names["label"] and self.domain.profile(first).unique
        is_own = not (referred := self.domain.referred(first)) or self.domain.same_things(table, referred)
        return [" ".join(words[:-1])] if (identifies and is_own) or stem(words[-1]) in names["kind"] else []

    def _add(self, texts: Sequence[str], cost: float = 0, **target: object) -> None:
        for text in texts:
            words = self._words(text)[:_LONGEST_NAME]
            self.spellings.update(words)
            name = Name(tuple(map(stem, words)), **target)  # type: ignore[arg-type]
            for start, end in ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)):
                key, parts = stem("".join(words[start:end])), frozenset(name.parts[start:end])
                self._index[key][name] = (parts, cost)
                for synonym in vocabulary().synonyms.get(key, ()):
                    self._index[synonym].setdefault(name, (parts, cost + SYNONYM))

    def _defined(self, term: Term) -> Defined | None:
        """The term with its columns found, where each is in one table, or in twins."""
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
        is_a_filter = fields and isinstance(tree.unnest(), exp.Predicate | exp.Connector | exp.Not)
        return (
            Defined(term.name, term.condition or "", tuple(fields))
            if is_a_filter and not tree.find(exp.Select, exp.AggFunc)
            else None
        )

    def starting(self, tokens: Sequence[Token], start: int) -> Iterator[Hit]:
        """Each name that the tokens from `start` may say."""
        open_: list[tuple[int, Progress | None, bool]] = [(start, None, False)]
        for position, so_far, after_connective in open_:
            if so_far and position < len(tokens) and tokens[position].folded in vocabulary().names["connective"]:
                open_.append((position + 1, so_far, True))
            for end, found in self._words_at(tokens, position):
                if after_connective and any(n.table and not n.column and n.parts[-1] in found[n][0] for n in found):
                    continue  # In "the name of the shop", the shop is a table of its own.
                found = _continued(so_far, found) if so_far else found
                open_ += [(end, found, False)] if found else []
                for name, (parts, cost) in found.items():
                    if (more := self._cost(name, parts, tokens[start : end + 1], end - start)) is not None:
                        yield Hit(end, name, cost + more)

    def _words_at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, Progress]]:
        word = ""
        for end, token in enumerate(tokens[start : start + _LONGEST_WORD], start + 1):
            word += (letters := spelling(token.text))
            if not word:
                return
            # In "sent to Al", the stemmer would take the name for an ending.
            is_swallowed = len(stem(word)) <= len(word) - len(letters) and token.folded != "'s"
            if letters and not is_swallowed and (found := self._index.get(stem(word))):
                yield end, found

    def _cost(self, name: Name, said: frozenset[str], tokens: Sequence[Token], length: int) -> float | None:
        """`tokens` are the `length` that were said, and the next one."""
        names, unsaid = vocabulary().names, set(name.parts) - said
        missing = unsaid - name.implied - names["connective"]
        if said <= names["connective"] or (unsaid and (name.term or all(part.isdigit() for part in said))):
            return None
        if not name.column:
            return 0 if not unsaid else 0.3 if not missing else 0.5 if name.parts[-1] in said else 0.7
        field = self.domain.field(name.table, name.column) if missing or len(said) > 1 else None
        if (
            field
            and tokens[0].folded == "number"
            and "number" not in {name.parts[0], *vocabulary().synonyms.get(name.parts[0], ())}
        ):
            # The number of seats is no seat number.
            return 1.3 if self.domain.is_quantity(field) and not missing else None
        missing -= {name.parts[-1]} & vocabulary().units
        if not missing or not field:
            return 0
        # "First" alone is a first name only in a list: "first and last name".
        is_keyword = length == 1 and tokens[0].folded in vocabulary().words and tokens[-1].folded not in (",", "and")
        is_soft = length == 1 and tokens[0].folded in vocabulary().soft
        says_little = said <= names["tally"] or said <= name.implied | names["connective"]
        if says_little or is_soft or (is_keyword and name.parts[-1] not in said):
            return None
        if missing <= names["generic"]:
            return 0.4 if missing <= names["label"] else 0.7
        if name.parts[-1] in said:
            return 0.9 if said <= names["generic"] else 0.7
        return (
            0.8
            if len(missing) < 3 and (field.role == "text" or self.domain.truth(field) or self.domain.referred(field))
            else None
        )


def _continued(so_far: Progress, found: Progress) -> Progress:
    return {
        name: (parts | so_far[name][0], cost + so_far[name][1])
        for name, (parts, cost) in found.items()
        if name in so_far and not parts & so_far[name][0]
    }
