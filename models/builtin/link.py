"""The first stage: every word of a question gets a meaning, or the question is declined.

A word may have several. `link` gives the cheapest ways through the whole question, and the grammar tries each.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from iquery.models.builtin.attachment import attachment_cost, place_soft_words, table_of
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.language import has_han, phrase, split_chinese, stem, tokenize, vocabulary
from iquery.models.builtin.lexicon import Match, Name, Names, Values
from iquery.models.builtin.literals import Period, numbers, periods, relative_period
from iquery.models.builtin.query import Compare, Field, Measure, Unreadable
from iquery.models.builtin.symbols import Symbol, Test

MOST_TOKENS = 120
TABLE_COST = 0.3  # For each table that a reading brings in.
_BEAM = 48
_LONGEST_PHRASE = 7
_LONGEST_VALUE = 16
_FEW_TABLES = 40  # With more, only the tables that the question names, and their neighbours, are searched.


@dataclass(frozen=True)
class Edge:
    end: int
    symbols: tuple[Symbol, ...]
    cost: float


def link(question: str, domain: Domain, head_last: bool) -> list[tuple[float, list[Symbol]]]:
    """Ways to read the words, each with its cost, the cheapest first."""
    linker = _Linker(question, domain)
    paths: list[list[tuple[float, tuple[Symbol, ...], frozenset[str]]]] = [[] for _ in range(len(linker.tokens) + 1)]
    paths[0].append((0, (), frozenset()))
    edges = [linker.edges(start) for start in range(len(linker.tokens))]
    for start, leaving in enumerate(edges):
        best = sorted(paths[start], key=lambda path: path[0])[:_BEAM]
        for edge in leaving if best else ():
            touched = frozenset(filter(None, map(table_of, edge.symbols)))
            paths[edge.end] += [
                (cost + edge.cost + TABLE_COST * len(touched - tables), symbols + edge.symbols, tables | touched)
                for cost, symbols, tables in best
            ]
    if not paths[-1]:
        raise Unreadable("word", linker.unplaced(max(at for at, arrived in enumerate(paths) if arrived), edges))
    readings = []
    for cost, symbols, _ in sorted(paths[-1], key=lambda path: path[0])[:_BEAM]:
        placed = place_soft_words(symbols, head_last)
        readings.append((cost + attachment_cost(placed, domain, head_last), placed))
    return sorted(readings, key=lambda reading: reading[0])


class _Linker:
    def __init__(self, question: str, domain: Domain) -> None:
        self.question, self.domain = question, domain
        self.tokens = tokenize(question)
        if len(self.tokens) > MOST_TOKENS:
            raise Unreadable("long")
        self.names = Names.of(domain, has_han(question))
        self.found = [list(self.names.starting(self.tokens, start)) for start in range(len(self.tokens))]
        hits = [(name, cost) for found in self.found for _, name, cost in found if name.table]
        self.named = {name.table for name, cost in hits if not name.column and cost < 0.6}
        self.tables = list(domain.tables)
        if len(self.tables) > _FEW_TABLES:
            near = sorted(self.named or {name.table for name, cost in hits if not cost})[:_FEW_TABLES]
            self.tables = list(dict.fromkeys([*near, *(hop.target for table in near for hop in domain.hops(table))]))
            del self.tables[_FEW_TABLES:]

    def text(self, start: int, end: int) -> str:
        if self.tokens[start].quoted and end == start + 1:
            return self.tokens[start].text
        return self.question[self.tokens[start].start : self.tokens[end - 1].end]

    def edges(self, start: int) -> list[Edge]:
        spans: dict[int, list[Match]] = defaultdict(list)
        for source in (self.named_things, self.values, self.literals):
            for end, match in source(start):
                spans[end].append(match)
        edges = [
            Edge(end, (Symbol(kind, value, self.text(start, end)),), 1 + cost)
            for end, matches in spans.items()
            for kind, value, cost in matches
        ]
        edges += () if self.tokens[start].quoted else self.words(start, spans)
        return [replace(edge, cost=edge.cost + self.distance(edge)) for edge in edges]

    def distance(self, edge: Edge) -> float:
        table = table_of(edge.symbols[0])
        far = table and self.named and not any(self.domain.same_things(table, named) for named in self.named)
        return 0.1 if far else 0

    def named_things(self, start: int) -> Iterator[tuple[int, Match]]:
        best: dict[tuple[int, str, str], tuple[Name, float]] = {}
        for end, name, cost in sorted(self.found[start], key=lambda found: found[2]):
            if name.term or name.table in self.tables:
                best.setdefault((end, name.table, name.column), (name, cost))
        for (end, table, column), (name, cost) in best.items():
            rivals = [(other, price) for (at, *_), (other, price) in best.items() if at == end and other is not name]
            if name.term:
                if defined := self.names.defined(name.term):
                    yield end, ("condition", defined, -0.1)
            elif column:
                # A key that twin tables share is one column.
                is_copy = any(
                    hop.columns == (column,) and not hop.downward for hop in self.domain.twins(table).values()
                )
                if not (
                    is_copy
                    and any(other.column == column and other.table in self.domain.twins(table) for other, _ in rivals)
                ):
                    yield end, ("column", self.domain.field(table, column), cost)
            elif not any(price < cost and (not other.column or (not price and cost > 0.3)) for other, price in rivals):
                yield end, ("table", table, cost)

    def values(self, start: int) -> Iterator[tuple[int, Match]]:
        words, first = vocabulary(), self.tokens[start]
        for end in range(start + 1, start + 2 if first.quoted else min(start + _LONGEST_VALUE, len(self.tokens)) + 1):
            span, text = self.tokens[start:end], self.text(start, end)
            if not (
                first.quoted or (first.text[0].isalnum() and (span[-1].text[-1].isalnum() or span[-1].text in "+#"))
            ):
                continue
            plain = not first.quoted and all(
                token.folded in words.soft or token.folded in words.words for token in span
            )
            plain = plain and (not has_han(text) or phrase(span) in words.soft or phrase(span) in words.words)
            is_name = any(at == end and not cost for at, _, cost in self.found[start])
            denies = len(span) > 1 and first.folded in words.names["no"]
            for table in self.tables:
                for compare, cost in Values.of(self.domain, table).matching(text):
                    cost += 0.4 * (is_name and not first.quoted) + 1.5 * denies
                    yield end, ("value" if self.stands_alone(compare, text, start, plain) else "answer", compare, cost)

    def stands_alone(self, compare: Compare, text: str, start: int, plain: bool) -> bool:
        """An everyday word is a value only as the `answer` to a column just named: "status is open", "paid is no"."""
        assert isinstance(compare.left, Field)
        names = vocabulary().names
        if stem(text.casefold()) in names["yes"] | names["no"] and self.domain.truth(compare.left):
            return False
        if self.tokens[start].quoted:
            return True
        if text.replace(".", "").isdigit():
            return False
        if plain:
            return start > 0 and text in compare.values and not text.islower() and not has_han(text)
        is_title = (
            compare.left in self.domain.label(compare.left.table)
            and self.domain.profile(compare.left).distinct > FEW_VALUES
        )
        return not (is_title and text.isalpha() and text[start == 0 :].islower() and text.lower() not in compare.values)

    def literals(self, start: int) -> Iterator[tuple[int, Match]]:
        token = self.tokens[start]
        for end, number in numbers(self.tokens, start):
            yield end, ("test", Test("=", (number,)), 0)
        for end, period in periods(self.question, self.tokens, start):
            yield from ((end, ("test", test, 0.3)) for test in self.dated(period))
        before = [phrase(self.tokens[max(0, start - size) : start]) for size in (1, 2, 3)]
        follows_match = any(kind == "match" for words in before for kind, _ in vocabulary().words.get(words, ()))
        if token.quoted or (follows_match and token.text.isalpha() and token.folded not in vocabulary().soft):
            yield start + 1, ("text", token.text, 0.2)

    def time_fields(self) -> list[Field]:
        fields = (field for table in self.tables for field in self.domain.fields(table))
        return [field for field in fields if field.role == "date" or self.domain.is_year(field)]

    def dated(self, period: Period) -> Iterator[Test]:
        first, last = period
        for field in self.time_fields():
            if field.role == "date":
                yield Test("=", (period,), field=field)
            elif (last - first).days > 31:
                yield Test("=", (first.year,), field=field)

    def words(self, start: int, spans: dict[int, list[Match]]) -> Iterator[Edge]:
        """The vocabulary's meanings. Stopping short of a longer phrase costs more."""
        words, token = vocabulary(), self.tokens[start]
        opens = start == 0 or self.tokens[start - 1].text in ".?!,:;，。？"
        # A capital inside a sentence makes a name of any word: "grade A".
        is_capital = not opens and token.text.isupper() and token.text != "I" and not self.question.isupper()
        shorter = 0.0
        for end in range(min(start + _LONGEST_PHRASE, len(self.tokens)), start, -1):
            said, text = phrase(self.tokens[start:end]), self.text(start, end)
            meanings = words.words.get(said, [])
            if ("beyond", None) in meanings:
                return
            soft = words.soft.get(said) or ("relation" if stem(said) in words.relations else None)
            if soft and not (is_capital and len(text) == 1):
                is_data = any(kind != "answer" and cost < 0.8 for kind, _, cost in spans.get(end, ()))
                cost = 2.4 if is_data and not (opens and soft == "ask") else 0.05
                yield Edge(
                    end, (Symbol("soft", soft, text),), shorter + (min(cost, 1.2) if soft == "relation" else cost)
                )
            for kind, value in meanings:
                for symbols, cost in self.meaning(Symbol(kind, value, text)):
                    yield Edge(end, symbols, shorter + cost)
            if soft or any(kind != "topic" for kind, _ in meanings):
                shorter = 0.5

    def meaning(self, word: Symbol) -> Iterator[tuple[tuple[Symbol, ...], float]]:
        match word.kind:
            case "number":
                yield (word.becomes("test", Test("=", (word.value,))),), 1
            case "period":
                unit, distance = word.value.split()
                yield from (
                    ((word.becomes("test", test),), 1) for test in self.dated(relative_period(unit, int(distance)))
                )
            case "part":
                dates = (field for field in self.time_fields() if field.role == "date")
                yield from (((word.becomes("column", replace(field, part=word.value)),), 1.3) for field in dates)
            case "scale":
                yield from self.scale(word)
            case "topic" if word.value == "trend":
                for field in self.time_fields():
                    by_time = word.becomes("group", replace(field, part="month") if field.role == "date" else field)
                    yield (by_time, word.becomes("chart", "line")), 1
            case "and" | "also":
                yield (word,), 0.1
            case _:
                yield (word,), 1

    def scale(self, word: Symbol) -> Iterator[tuple[tuple[Symbol, ...], float]]:
        """ "Heaviest" is the highest weight, and "heavier" a weight that is more."""
        scale, use = word.value
        fields = [(field, 0.0, False) for field in self.time_fields()] if scale == "time" else []
        for role in ("columns", "opposite"):
            for tokens in map(tokenize, vocabulary().scale_columns.get((scale, role), ())):
                found = (hit for hit in self.names.starting(tokens, 0) if hit[0] == len(tokens) and hit[1].column)
                fields += [
                    (self.domain.field(name.table, name.column), cost + 0.4 * (role == "opposite"), role == "opposite")
                    for _, name, cost in found
                    if name.table in self.tables
                ]
        for field, cost, opposite in fields:
            if field.role not in ("number", "date"):
                continue
            if use in ("max", "min"):
                yield (word.becomes("pick", Measure("max" if (use == "max") != opposite else "min", field)),), 1 + cost
            elif not opposite:
                column = word.becomes("column", field)
                yield (column,) if use == "=" else (column, word.becomes("compare", use)), 1 + cost

    def unplaced(self, start: int, edges: Sequence[Sequence[Edge]]) -> str:
        """The word at which every reading stopped."""
        token = self.tokens[start]
        if has_han(token.text) and not token.quoted:
            reached = 0
            for word in split_chinese(self.question):
                reached += len(word)
                if reached > token.start:
                    return word
        end = start + 1
        while end < len(self.tokens) and not edges[end] and self.tokens[end].text.isalnum():
            end += 1
        return self.text(start, end)
