"""The meanings that words have in the data: tables, columns, terms, stored values, numbers and dates."""

import re
from collections.abc import Iterator, Sequence

from iquery.models.builtin.domain import Domain
from iquery.models.builtin.language import has_han, phrase, spelling, stem, vocabulary
from iquery.models.builtin.link.literals import numbers, periods
from iquery.models.builtin.link.names import Hit
from iquery.models.builtin.link.sentence import Edge, Sentence
from iquery.models.builtin.link.symbols import Symbol, Test
from iquery.models.builtin.link.values import Values, forms_of
from iquery.models.builtin.query import Compare, Field

_LONGEST_VALUE = 16  # In tokens.
_CODE = re.compile(r"(?<![\w@.-])(?=[\w@.-]*[\d@])(?=[\w@.-]*[a-z])[\w@.-]{4,}\w", re.ASCII | re.IGNORECASE)
_MANY_TITLES = 100
_ALSO_A_TABLE = 0.55
_FOREIGN_KEY = 0.45  # The key that it refers to is the likelier meaning.
_WHOLE_NAME = 0.8  # Against half of it, which is a poor match for "name".
_ALSO_A_NAME = 0.8
_BEGINS_WITH_NO = 1.5  # "No refund" is more likely a negation than the value that is spelt so.


def edges(sentence: Sentence, start: int) -> Iterator[Edge]:
    yield from _names(sentence, start)
    yield from _full_names(sentence, start)
    yield from _values(sentence, start)
    yield from _rare_values(sentence, start)
    yield from _literals(sentence, start)


def _names(sentence: Sentence, start: int) -> Iterator[Edge]:
    best: dict[tuple[int, str, str], Hit] = {}
    for hit in sorted(sentence.hits[start], key=lambda hit: hit.cost):
        if not hit.name.table or hit.name.table in sentence.tables:
            best.setdefault((hit.end, hit.name.table, hit.name.column), hit)
    for hit in best.values():
        name, rivals = hit.name, [other for other in best.values() if other.end == hit.end and other is not hit]
        if name.term:
            yield sentence.edge(start, hit.end, "condition", name.term, 0.9)
        elif not name.table:
            yield from [] if rivals else [sentence.edge(start, hit.end, "source", None, 1.8)]
        elif name.column:
            field = sentence.domain.field(name.table, name.column)
            if (cost := _column_cost(field, hit, rivals, sentence.domain)) is not None:
                yield sentence.edge(start, hit.end, "column", field, 1 + cost + _is_a_figure(sentence, start, hit))
        elif not any(other.cost < hit.cost - (0.3 if other.name.column else 0) for other in rivals if other.name.table):
            yield sentence.edge(start, hit.end, "table", name.table, 1 + hit.cost)


def _is_a_figure(sentence: Sentence, start: int, hit: Hit) -> bool:
    """Where there is a `price` as well as a `min_price`, "minimum price" may equally be a figure of the first."""
    is_aggregate = any(kind == "aggregate" for kind, _ in vocabulary().words.get(sentence.tokens[start].folded, ()))
    rest = sentence.hits[start + 1] if is_aggregate and hit.end > start + 1 else ()
    return any(
        other.end == hit.end and other.name.column and not other.cost and other.name.column != hit.name.column
        for other in rest
    )


def _full_names(sentence: Sentence, start: int) -> Iterator[Edge]:
    """A person's name is the first name and the last."""
    for hit in sentence.hits[start]:
        text = sentence.text(start, hit.end)
        if (
            hit.name.table in sentence.tables
            and hit.name.column
            and stem(spelling(text)) in vocabulary().names["label"]
        ):
            first, *others = sentence.domain.label(hit.name.table) or [None]
            if first and others and first.column == hit.name.column:
                yield Edge(
                    hit.end,
                    (Symbol("column", first, text), Symbol("and", text="&"), Symbol("column", others[0], text)),
                    1 + hit.cost - _WHOLE_NAME,
                )


def _column_cost(field: Field, hit: Hit, rivals: Sequence[Hit], domain: Domain) -> float | None:
    """A word that names a table means that table, unless it names a text column at least as well."""
    tables = {other.name.table: other.cost for other in rivals if other.name.table and not other.name.column}
    if tables and (hit.cost > min(tables.values()) or (hit.cost and domain.is_key(field))):
        return None
    referred = domain.referred(field)
    if referred and any((other.name.table, other.name.column) == (referred, field.column) for other in rivals):
        # A list of codes may hold some that are never used, and then either may be meant.
        differs = field.role == "text" and domain.profile(field).distinct != domain.row_count(referred)
        return None if domain.is_copy(field) else hit.cost + (0.1 if differs else _FOREIGN_KEY)
    if 0 not in tables.values() or (tables.get(field.table) == 0 and domain.is_category(field)):
        return hit.cost
    return hit.cost + _ALSO_A_TABLE if field.role == "text" or field.table in tables else None


def _values(sentence: Sentence, start: int) -> Iterator[Edge]:
    tokens, first = sentence.tokens, sentence.tokens[start]
    for end in range(start + 1, start + 2 if first.quoted else min(start + _LONGEST_VALUE, len(tokens)) + 1):
        last = tokens[end - 1].text[-1]
        if not (first.quoted or (first.text[0].isalnum() and (last.isalnum() or last in "+#"))):
            continue
        forms = forms_of(sentence.text(start, end))
        for table in sentence.tables:
            for compare, cost in Values.of(sentence.domain, table).matching(forms):
                cost += _ALSO_A_NAME * (not first.quoted and sentence.names_something(start, end))
                cost += _BEGINS_WITH_NO * (end > start + 1 and first.folded in vocabulary().names["no"])
                kind = "value" if _stands_alone(compare, sentence, start, end) else "answer"
                yield sentence.edge(start, end, kind, compare, 1 + cost)


def _rare_values(sentence: Sentence, start: int) -> Iterator[Edge]:
    """A quotation or a code is looked for in the database, where a column has more values than the catalog keeps."""
    tokens, domain = sentence.tokens, sentence.domain
    code = _CODE.match(sentence.question, tokens[start].start)
    ends = (
        [start + 1] if tokens[start].quoted else [at + 1 for at, t in enumerate(tokens) if code and t.end == code.end()]
    )
    tables = [table for table in sentence.tables if Values.of(domain, table).incomplete] if ends else []
    for match in domain.catalog.find_values(sentence.text(start, ends[0]), tables) if tables else ():
        field = domain.field(match.table, match.column)
        if match.score == 100 and not domain.is_copy(field):
            yield sentence.edge(start, ends[0], "value", Compare(field, "in", (match.value,)), 1)


def _stands_alone(compare: Compare, sentence: Sentence, start: int, end: int) -> bool:
    """An everyday word is a value only as the `answer` to a column just named: "status is open", "paid is no"."""
    domain, words, field = sentence.domain, vocabulary(), compare.left
    text, span = sentence.text(start, end), sentence.tokens[start:end]
    assert isinstance(field, Field)
    if text.casefold() in words.names["yes"] | words.names["no"] and domain.truth(field):
        return False
    if span[0].quoted:
        return True
    if text.replace(".", "").isdigit():
        return False
    if phrase(span) in words.words or phrase(span) in words.soft or all(token.folded in words.soft for token in span):
        return start > 0 and text in compare.values and not text.islower() and not has_han(text)
    # Among thousands of titles, some title is any given word.
    is_title = field in domain.label(field.table) and domain.profile(field).distinct > _MANY_TITLES
    return not (is_title and text.isalpha() and text[start == 0 :].islower() and text.lower() not in compare.values)


def _literals(sentence: Sentence, start: int) -> Iterator[Edge]:
    tokens, words = sentence.tokens, vocabulary()
    for end, number in numbers(tokens, start):
        yield sentence.edge(start, end, "test", Test("=", (number,)), 1)
    for end, period in periods(sentence.question, tokens, start):
        yield from (
            sentence.edge(start, end, "test", test, 1.3 + sentence.doubt_of(test.field))
            for test in sentence.tests_of(period)
        )
    before = (phrase(tokens[max(0, start - size) : start]) for size in (1, 2, 3))
    follows_match = any(kind == "match" for said in before for kind, _ in words.words.get(said, ()))
    if tokens[start].quoted or (
        follows_match and tokens[start].text.isalpha() and tokens[start].folded not in words.soft
    ):
        yield sentence.edge(start, start + 1, "text", tokens[start].text, 1.3)
