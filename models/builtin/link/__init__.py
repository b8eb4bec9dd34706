"""The first stage: every word of a question gets its possible meanings, or the question is declined."""

from collections.abc import Sequence

from iquery.models.builtin import doubt
from iquery.models.builtin.language import has_han, split_chinese
from iquery.models.builtin.link import data_words, plain_words
from iquery.models.builtin.link.sentence import Sentence
from iquery.models.builtin.meaning import Lattice, Phrase
from iquery.models.builtin.query import Unreadable

_NAMES_AND_VALUES = ("table", "column", "term", "value", "name", "deed")
_NO_RIVALS = ("topic", "answer", "text", "show")  # These fit too few sentences to cast doubt on others.


def link(sentence: Sentence) -> Lattice:
    """The words that begin at each token, and then an `end`. A filler is taken into the word that follows it."""
    count = len(sentence.tokens)
    lattice: Lattice = []
    for start in range(count):
        words = [*data_words.starting(sentence, start), *plain_words.starting(sentence, start)]
        lattice.append([word._replace(doubt=word.doubt + _rivalry(word, words)) for word in words])
    _refuse_unplaced(sentence, lattice)
    lattice.append([Phrase("end", None, count + 1)])
    for start in reversed(range(count)):
        fillers = [word for word in lattice[start] if word.kind == "filler"]
        words = [word for word in lattice[start] if word.kind != "filler"]
        words += [word._replace(doubt=word.doubt + filler.doubt) for filler in fillers for word in lattice[filler.end]]
        surest = {word[:3]: word for word in sorted(words, key=lambda word: -word.doubt)}
        lattice[start] = list(surest.values())
    return lattice


def _rivalry(word: Phrase, words: Sequence[Phrase]) -> float:
    """A longer phrase comes before a shorter one, and the data's own words before the language's."""
    rivals = [other for other in words if other.doubt <= doubt.SYNONYM and other.kind not in _NO_RIVALS]
    longer = {other.kind for other in rivals if other.end > word.end}
    is_broken = "follow" in longer or (word.kind == "aggregate" and "column" in longer)  # `min_price`
    split = doubt.PASSED_OVER if is_broken else doubt.SPLIT * bool(longer)
    in_the_data = {other.kind for other in rivals if other.end == word.end and other.kind in _NAMES_AND_VALUES}
    if not in_the_data or word.kind in (*_NAMES_AND_VALUES, "aggregate", "best", "part", "count"):
        return split
    is_lost = word.kind == "filler" or (word.kind == "verb" and in_the_data & {"value", "term"})
    return split + (doubt.PASSED_OVER if is_lost else doubt.LESS_LIKELY)


def _refuse_unplaced(sentence: Sentence, lattice: Lattice) -> None:
    """Name the word at which every way through the question stops."""
    reached = {0}
    for start, words in enumerate(lattice):
        reached |= {word.end for word in words if start in reached}
    if (stop := max(reached)) == len(lattice):
        return
    token, end = sentence.tokens[stop], stop + 1
    if has_han(token.text) and not token.quoted:
        position = 0
        for word in split_chinese(sentence.question):
            if (position := position + len(word)) > token.start:
                raise Unreadable("word", word)
    while end < len(lattice) and not lattice[end] and sentence.tokens[end].text.isalnum():
        end += 1
    raise Unreadable("word", sentence.text(stop, end))
