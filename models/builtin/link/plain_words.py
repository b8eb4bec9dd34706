"""The meanings that words have in the language, as its vocabulary file gives them."""

from collections.abc import Iterator
from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.language import has_han, phrase, tokenize, vocabulary
from iquery.models.builtin.link.literals import relative_period
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Phrase, Ranking, Things

_LONGEST_PHRASE = 7


def starting(sentence: Sentence, start: int) -> Iterator[Phrase]:
    words, token = vocabulary(), sentence.tokens[start]
    # A capital inside a sentence makes a name of any letter: "grade A".
    is_letter = len(token.text) == 1 and token.text.isupper() and token.text != "I" and not sentence.opens_at(start)
    if token.quoted or is_letter:
        return
    for end in range(min(start + _LONGEST_PHRASE, len(sentence.tokens)), start, -1):
        said = phrase(sentence.tokens[start:end])
        for kind, value in words.words.get(said, ()):
            if kind == "beyond":
                return
            yield from _meanings(Phrase(kind, value, end), sentence.text(start, end), sentence)
    if sentence.is_a_verb(start):
        is_a_trade = token.folded in words.trades  # Where there is a table of sales, "sold" speaks of it.
        sales = [table for table in sentence.tables if is_a_trade and is_called(table, "sales")]
        yield from (Phrase("deed", table, start + 1) for table in sales if not sentence.domain.only_table)
        if not sales or sentence.domain.only_table:
            yield Phrase("verb", "verb", start + 1, doubt.OTHER_SENSE * sentence.names.has_part(token.folded))


def _meanings(word: Phrase, text: str, sentence: Sentence) -> Iterator[Phrase]:
    """Most words mean the same on any data. These few need its columns or tables."""
    domain = sentence.domain
    match word.kind:
        case "period":
            unit, distance = word.value.split()
            yield word._replace(value=relative_period(unit, int(distance)))
        case "part":
            yield word
            dates = [(field, more) for field, more in sentence.times if field.role == "date"]
            near = [field for field, more in dates if more <= doubt.PART and field.table in sentence.tables_spoken_of]
            for field, more in dates:
                more += doubt.LESS_LIKELY + doubt.PART * bool(near and field.table not in sentence.tables_spoken_of)
                yield Phrase("column", replace(field, part=word.value, said=text), word.end, more)
        case "trend":
            for field, more in sentence.times:
                yield Phrase("trend", replace(field, part="month" if field.role == "date" else ""), word.end, more)
        case "people":
            yield word
            tables = list(filter(domain.holds_people, [domain.only_table] if domain.only_table else sentence.tables))
            for table in [table for table in tables if table in sentence.tables_spoken_of] or tables:
                yield Phrase("table", Things(table, noun=text), word.end, doubt.NEARLY_WHOLE)
        case "their":
            yield word
            if any(sentence.hits[: word.end - 1]):  # It has something in this question to point to.
                yield word._replace(kind="filler")
        case "wish":
            is_the_askers = any(sentence.has(at, "speaker") for at in range(word.end - 3, word.end + 1))
            yield from [word._replace(kind="filler")] if is_the_askers or sentence.opens_at(word.end - 1) else []
        case "measure":
            is_counted = sentence.is_a_numeral(word.end - 2) or sentence.has(word.end - 2, "before_measure")
            yield from [word._replace(kind="filler")] if is_counted or sentence.has(word.end, "after_measure") else []
        case "all":
            yield from [word._replace(kind="filler")] if sentence.has(word.end + 1, "asking") else []
        case "degree":  # 比他大两岁 is a difference.
            yield from [] if sentence.is_a_numeral(word.end) else [word]
        case "exclude":  # 除了A还B is "besides".
            yield from (
                [] if any(sentence.has(at, "besides") for at in range(word.end, len(sentence.tokens))) else [word]
            )
        case "quote":
            yield word._replace(kind="filler")
        case "scale" if not (has_han(text) and word.value[1] in "<>" and sentence.is_a_numeral(word.end)):
            yield from _on_a_scale(word, sentence)
        case _:
            yield word


def _on_a_scale(word: Phrase, sentence: Sentence) -> Iterator[Phrase]:
    """The heaviest has the highest weight, and what is heavier has a weight that is more."""
    scale, use = word.value
    found = [(field, more, False) for field, more in sentence.times] if scale == "time" else []
    for opposite in (False, True):
        for tokens in map(tokenize, vocabulary().scale_columns.get((scale, opposite), ())):
            found += [
                (sentence.domain.field(hit.name.table, hit.name.column), hit.doubt + doubt.SYNONYM * opposite, opposite)
                for hit in sentence.names.starting(tokens, 0)
                if hit.end == len(tokens) and hit.name.column and hit.name.table in sentence.tables
            ]
    for field, more, opposite in found:
        if field.role in ("number", "date") and use in ("max", "min"):
            yield Phrase("best", Ranking(field, (use == "max") != opposite, limit=1), word.end, more)
        elif field.role == "number" and not opposite:
            kind, value = ("column", field) if use == "=" else ("comparative", (field, use))
            yield Phrase(kind, value, word.end, more)
