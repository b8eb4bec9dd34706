"""The meanings that words have in the data: tables, columns, terms, stored values, numbers and dates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from iquery.data.catalog.naming import name_words
from iquery.models.builtin import doubt
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import Token, has_han, is_bare, is_participle, phrase, spelling, vocabulary
from iquery.models.builtin.link.literals import chinese_numbers, end_of, numbers, periods
from iquery.models.builtin.link.names import Hit
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.link.values import Values, forms_of
from iquery.models.builtin.meaning import Phrase, Things
from iquery.models.builtin.query import Compare, Field

_MOST_VALUE_TOKENS = 16
_CODE = re.compile(r"(?<![\w@.-])(?=[\w@.-]*[\d@])(?=[\w@.-]*[a-z])[\w@.-]{4,}\w", re.ASCII | re.IGNORECASE)
_SLIGHT_WORDS = {"filler", "show", "that", "be", "have", "at", "of", "to", "and", "they", "which", "who"}
_MANY_TITLES = 100


def starting(sentence: Sentence, start: int) -> Iterator[Phrase]:
    for find in (_names, _values, _rare_values, _literals):
        yield from find(sentence, start)


def _names(sentence: Sentence, start: int) -> Iterator[Phrase]:
    best: dict[tuple[int, str, str], Hit] = {}
    for hit in sorted(sentence.hits[start], key=lambda hit: hit.doubt):
        if not hit.name.table or hit.name.table in sentence.tables:
            best.setdefault((hit.end, hit.name.table, hit.name.column), hit)
    for hit in best.values():
        rivals = [other for other in best.values() if other.end == hit.end and other is not hit and other.name.table]
        if hit.name.term:
            yield Phrase("term", hit.name.term, hit.end)
        elif hit.name.column:
            yield from _column(sentence, start, hit, rivals)
        elif not hit.name.table:
            if not rivals and not is_participle(sentence.text(start, hit.end)):
                yield Phrase("source", "source", hit.end, doubt.PART)
        elif not any(_is_closer(other, hit) for other in rivals):
            yield from _table(sentence, start, hit, Things(hit.name.table))


def _is_closer(other: Hit, table: Hit) -> bool:
    return other.doubt < table.doubt - doubt.CLOSE * bool(other.name.column and other.doubt)


def _table(sentence: Sentence, start: int, hit: Hit, things: Things) -> Iterator[Phrase]:
    """Said as a verb, a table or a key is a `deed`, by which two things are related: "who *rented* it"."""
    text, is_verb = sentence.text(start, hit.end), sentence.is_a_verb(start)
    is_inflected = text.endswith("ed") and name_words(text) != name_words(things.table)
    is_inflected |= phrase(sentence.tokens[hit.end : hit.end + 1]) in vocabulary().names["aspect"]
    if not is_inflected:
        yield Phrase("table", replace(things, noun=text), hit.end, hit.doubt)
    is_an_act = text.endswith(("ed", "ing")) or has_han(text) or name_words(things.table)[-1].endswith(("ing", "ment"))
    if (is_verb or is_an_act) and not sentence.domain.only_table:
        yield Phrase("deed", things.via or things.table, hit.end, 0 if is_verb else hit.doubt)


def _column(sentence: Sentence, start: int, hit: Hit, rivals: Sequence[Hit]) -> Iterator[Phrase]:
    domain, text = sentence.domain, sentence.text(start, hit.end)
    field = replace(domain.field(hit.name.table, hit.name.column), said=text)
    if (more := _against_rivals(sentence, field, hit, rivals)) is None:
        return
    if referred := domain.referred(field):
        more += doubt.NEARLY_WHOLE  # The key that it refers to is the likelier meaning.
        if not is_called(text, "key"):  # Who asks for the owner, and not for the owner's id, means a row.
            role = hit._replace(doubt=min(hit.doubt, doubt.NEARLY_WHOLE))
            yield from _table(sentence, start, role, Things(referred, via=field))
    yield Phrase("column", field, hit.end, hit.doubt + more)
    if len(names := domain.label(field.table)) > 1 and field == names[0] and vocabulary().says(text, "label"):
        yield Phrase("names", tuple(replace(name, said=text) for name in names), hit.end)  # First and last name.


def _against_rivals(sentence: Sentence, field: Field, hit: Hit, rivals: Sequence[Hit]) -> float | None:
    """The doubt that other meanings of the same words cast on a column. None if they rule it out."""
    domain = sentence.domain
    is_stray = is_bare(field.said) and sentence.tables_spoken_of and field.table not in sentence.tables_spoken_of
    siblings = (other.doubt for other in rivals if other.name.column and other.name.table == field.table)
    if is_stray or domain.is_copy(field) or any(closer + doubt.CLOSE < hit.doubt for closer in siblings):
        return None
    if domain.is_loop(field) and spelling(field.said) != spelling(field.column):
        # "Manager" is not `manager_id`, and a table cannot be joined to itself.
        return None
    # A word that names a table means that table, unless it names a column that is no key at least as well.
    tables = {other.name.table: other.doubt for other in rivals if not other.name.column}
    if tables and (hit.doubt > min(tables.values()) or domain.referred(field)):
        return None
    if min(tables.values(), default=1) > doubt.SLIGHT or (field.table in tables and domain.is_category(field)):
        return 0
    return doubt.PART if field.role == "text" or field.table in tables else None


def _values(sentence: Sentence, start: int) -> Iterator[Phrase]:
    tokens, first = sentence.tokens, sentence.tokens[start]
    for end in range(start + 1, start + 2 if first.quoted else min(start + _MOST_VALUE_TOKENS, len(tokens)) + 1):
        last = tokens[end - 1].text[-1]
        if not (first.quoted or (first.text[0].isalnum() and (last.isalnum() or last in "+#-*"))):
            continue
        is_a_name = any(h.end == end and h.name.table and not (h.doubt and h.name.column) for h in sentence.hits[start])
        # "No refund" is more likely a negation than the value that is spelt so.
        is_a_denial = end > start + 1 and first.folded in vocabulary().names["no"]
        more = doubt.OTHER_SENSE * (not first.quoted and (is_a_name or is_a_denial))
        # Away from its column, 两年 may be that value, or two years of something else.
        is_an_amount = sentence.is_a_numeral(start) and "unit" in dict(
            vocabulary().words.get(tokens[end - 1].folded, ())
        )
        forms = forms_of(sentence.text(start, end))
        if phrase(tokens[start:end]) in vocabulary().words and not first.quoted:  # "Was" is not the plural of WA.
            forms = {form: loose for form, loose in forms.items() if not loose}
        for table in sentence.tables:
            for compare, loose in Values.of(sentence.domain, table).matching(forms):
                kind = _kind_of(compare, sentence, start, end)
                yield Phrase(kind, compare, end, loose + more + doubt.UNSURE * is_an_amount)
                yield from [Phrase("answer", compare, end, loose + more)] if is_an_amount else []


def _rare_values(sentence: Sentence, start: int) -> Iterator[Phrase]:
    """A quotation or a code is looked for in the database, where a column has more values than the catalog keeps."""
    tokens, domain = sentence.tokens, sentence.domain
    code = _CODE.match(sentence.question, tokens[start].start)
    end = start + 1 if tokens[start].quoted else code and end_of(tokens, code.end())
    if end and (tables := [table for table in sentence.tables if Values.of(domain, table).incomplete]):
        for match in domain.catalog.find_values(sentence.text(start, end), tables):
            field = domain.field(match.table, match.column)
            if match.score == 100 and not domain.is_copy(field):
                compare = Compare(field, "in", (match.value,))
                yield Phrase(_kind_of(compare, sentence, start, end), compare, end)


def _kind_of(compare: Compare, sentence: Sentence, start: int, end: int) -> str:
    """A `name` picks out a row, and a `value` describes rows. An everyday word is only an `answer` to a column that
    was just named: "status is open", "paid is no"."""
    domain, words, field = sentence.domain, vocabulary(), compare.left
    text, span = sentence.text(start, end), sentence.tokens[start:end]
    assert isinstance(field, Field)
    if text.casefold() in words.names["yes"] | words.names["no"] and domain.truth(field):
        return "answer"
    kind = "name" if domain.names_a_row(field) else "value"
    if span[0].quoted:
        return kind
    if text.replace(".", "").isdigit():
        return "answer"
    kinds = ({kind for kind, _ in words.words.get(token.folded, ())} for token in span)
    is_a_word = phrase(span) in words.words or all(found & _SLIGHT_WORDS for found in kinds)
    if is_a_word and not is_participle(phrase(span)):  # "Stored" or "listed" may be a status.
        is_set_apart = start > 0 and text in compare.values and not text.islower() and not has_han(text)
        return kind if is_set_apart else "answer"
    # Among thousands of titles, some title is any given word.
    is_title = kind == "name" and domain.profile(field).distinct > _MANY_TITLES
    is_capitalised = not (text[1:] if start == 0 else text).islower()
    is_everyday = text.isalpha() and not is_capitalised and text.lower() not in compare.values
    return "answer" if is_title and is_everyday else kind


def _literals(sentence: Sentence, start: int) -> Iterator[Phrase]:
    tokens, words = sentence.tokens, vocabulary().words
    yield from (Phrase("number", number, end) for end, number in numbers(tokens, start))
    if "beyond" not in dict(words.get(phrase(tokens[start : start + 2]), ())):
        yield from (Phrase("number", number, end) for end, number in chinese_numbers(sentence.question, tokens, start))
    yield from (Phrase("period", period, end) for end, period in periods(sentence.question, tokens, start))
    if tokens[start].quoted or _is_sought(tokens, start):
        yield Phrase("text", tokens[start].text, start + 1)


def _is_sought(tokens: Sequence[Token], start: int) -> bool:
    """A word without quotes that is looked for in a text: "contains salt", "the letter a"."""
    spans = [(at, at + size) for at in range(max(0, start - 4), start) for size in (1, 2)]
    kinds = {span: dict(vocabulary().words.get(phrase(tokens[slice(*span)]), ())) for span in spans}
    quotes = {end for (_, end), found in kinds.items() if "quote" in found}
    if not tokens[start].text.isalpha() or start + 1 in quotes:
        return False
    is_a_letter = len(tokens[start].text) == 1 and (start in quotes or tokens[start].text.isupper())
    is_a_word = tokens[start].folded in vocabulary().words and not is_a_letter
    return not is_a_word and bool(quotes or any("match" in found for found in kinds.values()))
