"""Text as search keys: English words by their stems, Chinese by pairs of characters."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from iquery.data.catalog.naming import name_words

HAN_RUN = re.compile(r"[\u3400-\u9fff]+")
_EMPTY_WORDS = """a about above across after all along also among an and any anything are as at be been before being
below between both but by can could did display do does done each either ever every except fewer fewest find for from
get give greater had has have having he her his how i if in include including into is it its just largest larger least
less many me more most much my neither no nor not of on once one ones only or other our out over per please respective
return s same she should show smaller smallest so some such t tell than that the their them then there these they this
those three to together top two under up us was we were what when where whether which while who whom whose why will with
without would you your corresponding different distinct unique ascending descending alphabetical alphabetically sorted
ordered highest lowest maximum minimum greatest"""
EMPTY_WORDS = frozenset(_EMPTY_WORDS.split())
# These may name a column, but more often say what to do with one.
ASKING_WORDS = frozenset({"list", "number", "count", "total", "average", "mean", "sum", "record", "information"})
_EMPTY_HAN = re.compile(
    r"多少|哪些|哪个|什么|每个|所有|一共|分别|请问|列出|查询|显示|平均|最[多少高低大小]|[的了吗呢是有在和与]"
)
_SORTING = re.compile(
    r"\b(?:(?:a|de)scending|alphabetical|lexicographical|reversed?) order\b|\border(?= by\b)", re.IGNORECASE
)
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "sold": "sale", "paid": "pay"}


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    return str(EnglishStemmer().stemWord(_IRREGULAR.get(word, word)))  # A stemmer holds state, so none is shared.


def content_words(text: str) -> list[str]:
    """Lower-case words, and runs of Chinese, without those that any question might hold."""
    words = name_words(_EMPTY_HAN.sub(" ", _SORTING.sub(" ", text)))
    return [word for word in words if word not in EMPTY_WORDS and not word.isdigit()]


def keys_of_word(word: str) -> list[str]:
    if HAN_RUN.fullmatch(word):
        return [word[start : start + 2] for start in range(max(1, len(word) - 1))]
    return [stem(word)]


def keys_of(text: str) -> list[str]:
    return [key for word in content_words(text) for key in keys_of_word(word)]


def rarity(holders: int, total: int) -> float:
    """Inverse document frequency: the fewer texts hold a word, the more it tells."""
    return math.log(1 + total / max(1, holders))


def likeness(question: str, texts: Sequence[str]) -> list[float]:
    """For each text, from 0 to 1: the cosine of its keys and the question's, with rare keys weighing more."""
    asked, keys = _key_set(question), [_key_set(text) for text in texts]
    holders = Counter(key for each in keys for key in each)

    def weight(some: frozenset[str]) -> float:
        return sum(rarity(holders[key], len(texts)) for key in some)

    return [weight(asked & each) / math.sqrt(weight(asked) * weight(each)) if asked & each else 0 for each in keys]


@lru_cache(maxsize=16_384)
def _key_set(text: str) -> frozenset[str]:
    return frozenset(keys_of(text))


@cache
def thesaurus() -> dict[str, set[str]]:
    """From an English stem or a Chinese word to the keys of words that may mean the same."""
    related: dict[str, set[str]] = defaultdict(set)
    for line in Path(__file__).with_name("thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            kinds, _, members = line.rpartition(":")
            meanings = {key for word in (kinds or members).split() for key in keys_of_word(word)}
            for word in members.split():
                related[word if HAN_RUN.fullmatch(word) else stem(word)] |= meanings
    return dict(related)
