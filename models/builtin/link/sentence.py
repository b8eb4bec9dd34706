"""A question's tokens, and the part of the catalog that it may be about."""

from functools import cached_property

from iquery.models.builtin import doubt
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import has_han, is_bare, is_participle, phrase, tokenize, vocabulary
from iquery.models.builtin.link.literals import NUMERALS
from iquery.models.builtin.link.names import Names
from iquery.models.builtin.query import Field, Unreadable

_MOST_TOKENS, _MOST_CHARACTERS = 120, 6_000
_MOST_TABLES = 40  # With more, only the tables that the question names, and their neighbours, are searched.


class Sentence:
    def __init__(self, question: str, domain: Domain) -> None:
        self.question, self.domain = question, domain
        if len(question) > _MOST_CHARACTERS or len(tokens := tokenize(question)) > _MOST_TOKENS:
            raise Unreadable("long")
        self.tokens = tokens
        self.names = Names.of(domain, has_han(question))
        self.hits = [list(self.names.starting(self.tokens, start)) for start in range(len(self.tokens))]
        self.tables = list(domain.tables)
        if len(self.tables) > _MOST_TABLES:
            hits = sorted((hit for found in self.hits for hit in found if hit.name.table), key=lambda hit: hit.doubt)
            named = [hit.name.table for hit in hits if not hit.name.column and hit.doubt < doubt.SCRAP]
            near = list(dict.fromkeys(named or [hit.name.table for hit in hits if not hit.doubt]))[:_MOST_TABLES]
            neighbours = (hop.target for table in near for hop in domain.hops(table))
            self.tables = list(dict.fromkeys([*near, *neighbours]))[:_MOST_TABLES]

    def text(self, start: int, end: int) -> str:
        if self.tokens[start].quoted and end == start + 1:
            return self.tokens[start].text
        return self.question[self.tokens[start].start : self.tokens[end - 1].end]

    def has(self, at: int, kind: str) -> bool:
        """Whether there is a token there, and of that list in the languages' [names] section."""
        return 0 <= at < len(self.tokens) and vocabulary().says(self.tokens[at].text, kind)

    def is_a_numeral(self, at: int) -> bool:
        return 0 <= at < len(self.tokens) and self.tokens[at].text[0] in NUMERALS

    def says(self, kind: str) -> bool:
        """Whether a word of that kind is anywhere in the question."""
        spans = (self.tokens[start : start + size] for start in range(len(self.tokens)) for size in (1, 2))
        return any(kind in dict(vocabulary().words.get(phrase(span), ())) for span in spans)

    def opens_at(self, start: int) -> bool:
        return start == 0 or self.tokens[start - 1].text in set(".?!,:;，。？")

    @cached_property
    def tables_spoken_of(self) -> set[str]:
        """By their own names, or by a column's that says more than "name" or "id"."""
        hits = ((hit, self.text(start, hit.end)) for start, found in enumerate(self.hits) for hit in found)
        named = {hit.name.table for hit, text in hits if not (hit.name.column and (hit.doubt or is_bare(text)))}
        return {twin for table in named if table for twin in (table, *self.domain.twins(table))}

    def is_a_verb(self, at: int) -> bool:
        """Not "the visits", though it is spelt like one."""
        follows_determiner = at and self.tokens[at - 1].folded in vocabulary().determiners
        return self.tokens[at].folded in vocabulary().verbs and not follows_determiner

    @cached_property
    def has_verb(self) -> bool:
        return any(map(self.is_a_verb, range(len(self.tokens))))

    @cached_property
    def times(self) -> list[tuple[Field, float]]:
        """The columns that "in 2020" or "latest" may be about, each with its doubt."""
        domain = self.domain
        times = [field for table in self.tables for field in domain.fields(table) if domain.is_time(field)]
        plain = list(filter(domain.goes_without_saying, times))
        verbs = (hit.name for at, hits in enumerate(self.hits) if is_participle(self.tokens[at].folded) for hit in hits)
        # In "shipped in 2020", a `ship_date` is as likely as any.
        is_told = {(name.table, name.column) for name in verbs} & {(f.table, f.column) for f in times if f not in plain}
        spoken_of = [field for field in times if field.table in self.tables_spoken_of]
        found = []
        for field in times:
            # In "which clerks sold in 2020", the time is the verb's, though a clerk's only date is that of hiring.
            is_sole = [field] in (spoken_of, times) and (is_told or not (self.has_verb or self.says("verb")))
            loose = doubt.PART if is_sole else doubt.PART + doubt.SCRAP
            found.append((field, doubt.NEARLY_WHOLE * bool(is_told) if field in plain else loose))
        return found
