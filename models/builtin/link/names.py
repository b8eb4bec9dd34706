"""The names of tables and columns and the dictionary's terms, found by any of their words in any order.

A whole name leaves no doubt, and a part leaves more the more of it is unsaid.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import PurePath
from typing import NamedTuple

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from iquery.data.catalog.naming import name_words, singular
from iquery.data.schema import Term
from iquery.models.builtin import doubt
from iquery.models.builtin.domain import FEW_TABLES, Domain
from iquery.models.builtin.language import (
    Token,
    chinese_name_words,
    full_words,
    has_han,
    is_participle,
    is_plural,
    spelling,
    stem,
    vocabulary,
)
from iquery.models.builtin.query import Defined, Field

# `Price (EUR)` and `price_per_kg` are prices, and `是否有机` says what is 有机.
_QUALIFIER = re.compile(r"[(（\[].*|[_ ]per[_ ].*|^是否", re.IGNORECASE)
_LONGEST_WORD = 6  # In tokens: a Chinese word has one for each character.
_LONGEST_NAME = 12  # In words.


@dataclass(frozen=True, eq=False)
class Name:
    """One way to say a table, a column or a term. With none of those, it is the data's own name."""

    parts: tuple[str, ...] = ()
    table: str = ""
    column: str = ""
    term: Defined | None = None
    implied: frozenset[str] = frozenset()  # Parts that go without saying: in a column's name, its table's.


class Hit(NamedTuple):
    end: int
    name: Name
    doubt: float


Progress = dict[Name, tuple[frozenset[str], float]]  # For each name: which parts have been said, and how loosely.


class Names:
    def __init__(self, domain: Domain, chinese: bool) -> None:
        self.domain, self.chinese = domain, chinese
        self.spellings: set[str] = set()
        self._index: dict[str, Progress] = defaultdict(dict)  # By stem.
        self._exact: dict[str, set[Name]] = defaultdict(set)  # By singular: an auctioneer is no auction.
        firsts = {name_words(table.name)[:1] for table in domain.tables.values()}
        prefix = firsts.pop() if len(firsts) == 1 and len(domain.tables) > 1 else ()
        for name, table in domain.tables.items():
            self._add([table.name, *table.synonyms], Name(table=name, implied=self._stems(prefix)))
            self._add(nicknames := [*self._row_names(name), *self._head(table.name)], Name(table=name), doubt.SYNONYM)
            self._add_columns(name, [word for text in (table.name, *nicknames) for word in self._words(text)])
        for term in domain.catalog.terms:
            if defined := self._defined(term):
                tables = (twin for field in defined.fields for twin in (field.table, *domain.twins(field.table)))
                nouns = self._stems(noun for table in tables for noun in domain.tables[table].synonyms)
                self._add([term.name, *term.synonyms], Name(term=defined, implied=nouns))
        self._add([PurePath(domain.catalog.source.label).stem], Name())

    @staticmethod
    def of(domain: Domain, chinese: bool) -> "Names":
        """Chinese names are split, and the splitter loaded, only for a question with Chinese in it."""
        return domain.catalog.remember((Names, chinese), lambda: Names(domain, chinese))

    def has_part(self, word: str) -> bool:
        """Whether the word is in some date's or quantity's name, as "built" is in `year_built`."""
        names = (name for name in self._index.get(stem(word), ()) if name.column)
        fields = (self.domain.field(name.table, name.column) for name in names)
        return any(self.domain.is_time(field) or self.domain.is_quantity(field) for field in fields)

    def _stems(self, texts: Iterable[str]) -> frozenset[str]:
        return frozenset(stem(word) for text in texts for word in self._words(text))

    def _words(self, name: str) -> list[str]:
        if has_han(name) and not self.chinese:
            return []
        return [part for word in name_words(name) for part in (chinese_name_words(word) if has_han(word) else [word])]

    def _head(self, name: str) -> list[str]:
        """A Chinese noun ends in what it is a kind of: 货车 are 车, unless another table's name has 车 too."""
        head = name.removesuffix("表")[-1:]
        return [head] if has_han(head) and sum(head in table for table in self.domain.tables) == 1 else []

    def _row_names(self, table: str) -> list[str]:
        """A first column such as `parcel_id` tells what the rows are, whatever the file is called."""
        names, columns = vocabulary().names, self.domain.tables[table].columns
        words = [word for column in columns[:1] for word in self._words(column.name) if word not in names["connective"]]
        if len(words) < 2 or len(self.domain.tables) > FEW_TABLES:
            return []
        first = Field(table, columns[0].name)
        identifies = stem(words[-1]) in names["key"] | names["label"] and self.domain.profile(first).unique
        is_own = not (referred := self.domain.referred(first)) or self.domain.same_things(table, referred)
        return [" ".join(words[:-1])] if (identifies and is_own) or stem(words[-1]) in names["kind"] else []

    def _add_columns(self, table: str, own: Sequence[str]) -> None:
        implied = self._stems([*own, *(word[:size] for word in own for size in (3, 4))])  # As in `cust_name`.
        found = self.domain.tables[table]
        for column in found.columns:
            name = Name(table=table, column=column.name, implied=implied)
            self._add([column.name, *column.synonyms], name)
            if (plainer := full_words(_QUALIFIER.sub("", column.name))) != name_words(column.name):
                self._add([" ".join(plainer)], name, doubt.SLIGHT)
        if len(found.primary_key) == 1 and found.primary_key[0].casefold().endswith("id"):
            self._add(["id"], Name(table=table, column=found.primary_key[0]))
        if len(self.domain.tables) <= FEW_TABLES and len(label := self.domain.label(table)) == 1:
            self._add(["name"], Name(table=table, column=label[0].column), doubt.SYNONYM)

    def _add(self, texts: Iterable[str], target: Name, loose: float = 0) -> None:
        for text in texts:
            words = self._words(text)[:_LONGEST_NAME]
            self.spellings.update(words)
            name = replace(target, parts=tuple(map(stem, words)))
            for start, end in combinations(range(len(words) + 1), 2):
                run, parts = "".join(words[start:end]), frozenset(name.parts[start:end])
                self._index[stem(run)][name] = (parts, loose)
                self._exact[singular(run)].add(name)
                for synonym in vocabulary().synonyms.get(stem(run), ()):
                    # "Email" is all of `email_address`, though it is a part too.
                    if parts > self._index[synonym].get(name, (frozenset(), 0))[0]:
                        self._index[synonym][name] = (parts, loose + doubt.SYNONYM)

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
                for name, (parts, loose) in found.items():
                    if (more := self._doubt(name, parts, tokens[start : end + 1], end - start)) is not None:
                        yield Hit(end, name, loose + more)

    def _words_at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[int, Progress]]:
        word = ""
        for end, token in enumerate(tokens[start : start + _LONGEST_WORD], start + 1):
            word += (letters := spelling(token.text))
            if not word:
                return
            # In "sent to Al", the stemmer would take the name for an ending.
            is_swallowed = len(stem(word)) <= len(word) - len(letters) and token.folded != "'s"
            if letters and not is_swallowed and (found := self._index.get(stem(word))):
                exact = self._exact.get(singular(word), ())
                yield end, {n: (parts, loose or doubt.SLIGHT * (n not in exact)) for n, (parts, loose) in found.items()}

    def _doubt(self, name: Name, said: frozenset[str], tokens: Sequence[Token], length: int) -> float | None:
        """None if too little was said to mean the name. `tokens` are the `length` that were said, and the next."""
        names, first = vocabulary().names, tokens[0].folded
        unsaid, empty = set(name.parts) - said, name.implied | names["connective"]
        missing, has_head = unsaid - empty, name.parts[-1] in said
        # Neither "the number of seats" nor "no seats" is `seat_no`, and "in stock" is not `stock_in`.
        is_turned = first in ("number", "no") and length > 1 and not vocabulary().says(name.parts[0], "number")
        is_turned |= first in names["connective"] and first != name.parts[0]
        says_nothing = said <= empty or all(map(str.isdigit, said))
        if is_turned or said <= names["connective"] or (says_nothing and (missing if name.column else unsaid)):
            return None
        if name.term:
            return None if missing else doubt.SYNONYM * bool(unsaid)
        if not name.column and unsaid <= name.implied:
            return doubt.SLIGHT * bool(unsaid)
        if not name.column:
            return doubt.NEARLY_WHOLE if has_head or not missing else doubt.SCRAP
        is_a_character = length == 1 and has_han(first) and first == name.parts[-1]
        if missing and (is_a_character or said <= names["tally"] | names["connective"]):
            return None
        if missing <= {name.parts[-1]} & vocabulary().units:
            return 0
        # "Seats" is all that `num_seats` says, and "open" all that `open_yn` does.
        is_a_tally = missing <= names["number"] and has_head and is_plural(tokens[length - 1].folded)
        if is_a_tally or missing <= names["flag_mark"]:
            return doubt.SLIGHT
        # "First" alone is a first name only in a list: "first and last name".
        is_keyword = length == 1 and first in vocabulary().words and tokens[-1].folded not in (",", "and")
        return None if is_keyword and not has_head else self._doubt_of_part(name, said, missing)

    def _doubt_of_part(self, name: Name, said: frozenset[str], missing: set[str]) -> float | None:
        generic, head = vocabulary().names["generic"], name.parts[-1]
        field = self.domain.field(name.table, name.column)
        # What is left of `shop_name`, `depth_m` or `seats_sold` says only how it is given.
        ends_in_verb = len(missing) == 1 and is_participle(name_words(name.column)[-1])
        is_tail = head in missing and name.parts[0] in said and (ends_in_verb or max(map(len, missing)) < 4)
        if missing <= generic | ({head} & vocabulary().units) or (is_tail and field.role != "text"):
            return doubt.NEARLY_WHOLE
        if head in said or (head in vocabulary().units and name.parts[-2] in said):  # `full_height_cm` is a height.
            return doubt.SCRAP if said <= generic else doubt.PART
        is_no_quantity = field.role == "text" or self.domain.truth(field) or self.domain.referred(field)
        return doubt.SCRAP if len(missing) < 3 and is_no_quantity else None


def _continued(so_far: Progress, found: Progress) -> Progress:
    return {
        name: (parts | so_far[name][0], loose + so_far[name][1])
        for name, (parts, loose) in found.items()
        if name in so_far and not parts & so_far[name][0]
    }
