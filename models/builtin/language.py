"""Text as tokens, and what each language's data files say of them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, get_args

from iquery.data.catalog.naming import name_words, singular
from iquery.text import Language

_FOLDER = Path(__file__).parent / "languages"
_HAN = "\u3400-\u9fff"
_HAS_HAN = re.compile(f"[{_HAN}]")
_LETTER = rf"[^\W\d_{_HAN}]"
# A sign counts at the end or between digits: "A-" is not "A", and "1/2" is not "12".
_SPELT = re.compile(r"[^\W_]+|[+#<>]|\.(?=\d)|(?<=\w)[-*]$|(?<=\d)[-/:](?=\d)")
_TOKEN = re.compile(
    rf"""(?:"|“|``|「|《|(?<![A-Za-z0-9])['‘`])(?P<quoted>[^"“”「」《》]+?)(?:"|”|''|」|》|['’`](?![A-Za-z]))
      | \d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d) | \d+(?:\.\d+)?
      | {_LETTER}+(?:n['’]t|['’](?:d|re)\b)? | ['’]s\b | [<>!]= | <> | [^\s_()（）]""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    """A word, a number, a sign, a quotation, or one Chinese character."""

    text: str
    start: int
    end: int
    quoted: bool = False

    @property
    def folded(self) -> str:
        return self.text.casefold().replace("’", "'")


def tokenize(text: str) -> list[Token]:
    return [Token(m["quoted"] or m[0], m.start(), m.end(), bool(m["quoted"])) for m in _TOKEN.finditer(text)]


def has_han(text: str) -> bool:
    return bool(_HAS_HAN.search(text))


def spelling(text: str) -> str:
    """What stays of a name or a value when case, spaces and punctuation are set aside."""
    return "".join(_SPELT.findall(text.casefold().strip()))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    # A stemmer holds the word that it works on, so threads cannot share one.
    return str(EnglishStemmer().stemWord(word)) if word.isascii() else word


def split_chinese(text: str) -> list[str]:
    import rjieba

    return list(rjieba.cut(text))


def chinese_name_words(name: str) -> list[str]:
    """Like `split_chinese`, but a compound of two words is taken apart: 建筑面积 is a kind of 面积."""
    import rjieba

    inner, words = set(rjieba.cut_for_search(name)), []
    for word in split_chinese(name):
        halves = [word[:2], word[2:]]
        words += halves if len(word) > 3 and inner >= set(halves) else [word]
    return words


@cache
def language_file(language: Language, kind: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{language}.{kind}.toml").read_text(encoding="utf-8"))


def entries(listed: str) -> list[str]:
    """The files list words with a comma and a space between them. A comma that is itself an entry is in quotes."""
    return [entry[1] if re.fullmatch("'.'", entry) else entry for entry in re.split(r",\s+", listed.strip()) if entry]


class Vocabulary:
    """Every language's words at once, since a question in one may quote names from another."""

    def __init__(self, files: Iterable[dict[str, Any]]) -> None:
        self.words: dict[str, list[tuple[str, Any]]] = defaultdict(list)  # By `phrase`: each kind and value.
        self.verbs: set[str] = set()
        self.trades: set[str] = set()
        self.determiners: set[str] = set()
        self.scale_columns: dict[tuple[str, bool], list[str]] = {}  # By scale, and whether they run the opposite way.
        self.units: set[str] = set()
        self.multipliers: dict[str, int] = {}
        self.months: dict[str, int] = {}
        self.names: dict[str, set[str]] = defaultdict(set)  # Each list of [names], by `stem` of `spelling`.
        self.spelt_out: dict[str, str] = {}
        self.synonyms: dict[str, set[str]] = defaultdict(set)
        self.value_synonyms: dict[str, set[str]] = defaultdict(set)
        for file in files:
            self._read_words(file)
            self._read_quantities(file)
            self._read_names(file["names"])

    def says(self, text: str, kind: str) -> bool:
        """Whether the text is no more than a word of that list in the [names] section."""
        return stem(spelling(text)) in self.names[kind]

    def _add(self, listed: str, kind: str, value: Any = True) -> None:
        for entry in entries(listed):
            self.words[phrase(tokenize(entry))].append((kind, value))

    def _read_words(self, file: dict[str, Any]) -> None:
        self.determiners |= set(entries(file.get("determiners", "")))
        self.trades |= {form for verb in entries(file.get("trades", "")) for form in _inflected(verb)}
        self.verbs |= self.trades
        for verb in entries(file["verbs"]):
            for form in _inflected(verb):
                self._add(form, "verb") if has_han(form) else self.verbs.add(form)
        for kind, section in file["words"].items():
            for value, listed in section.items() if isinstance(section, dict) else [(kind, section)]:
                self._add(listed, kind, value)
        for scale, section in file["scales"].items():
            for use, listed in section.items():
                if use in ("columns", "opposite"):
                    self.scale_columns[scale, use == "opposite"] = entries(listed)
                else:
                    self._add(listed, "scale", (scale, use))

    def _read_quantities(self, file: dict[str, Any]) -> None:
        numbers = file["numbers"]
        for kind, section in (("number", "cardinal"), ("ordinal", "ordinal")):
            for value, word in enumerate(entries(numbers.get(section, ""))):
                self._add(word, kind, value)
        for word, value in numbers.get("others", {}).items():
            self._add(word, "number", value)
        self._add(numbers["ordinal_mark"], "ordinal_mark")
        self.multipliers |= numbers["multipliers"]
        self.units |= set(numbers["multipliers"])
        for number, month in enumerate(entries(file.get("time", {}).get("months", "")), 1):
            self.months |= {month: number, month[:3]: number}
        for dimension, sizes in file["units"].items():
            for size, listed in sizes.items():
                self._add(listed, "unit", (dimension, int(size)))
                self.units |= set(map(stem, entries(listed)))

    def _read_names(self, section: dict[str, Any]) -> None:
        for kind, listed in section.items():
            if isinstance(listed, str):
                self.names[kind] |= {stem(spelling(entry)) for entry in entries(listed)}
        self.spelt_out |= section.get("spelt_out", {})
        for line in section["synonyms"]:
            group = {stem(spelling(entry)) for entry in entries(line)}
            for word in group:
                self.synonyms[word] |= group - {word}
        for line in section["values"]:
            group = {spelling(entry) for entry in entries(line)}
            for word in (word for word in group if len(word) > 1 or has_han(word)):
                self.value_synonyms[word] |= group - {word}


def _inflected(verb: str) -> set[str]:
    """Every regular form, and some that are no words."""
    roots = (verb, verb.removesuffix("e"), verb + verb[-1], verb[:-1] + "i") if verb.isascii() else ()
    return {verb, *(root + ending for root in roots for ending in ("s", "es", "ed", "ing"))}


def full_words(name: str) -> tuple[str, ...]:
    """A name's words, with short forms spelt out: `ship_dt` is a ship date."""
    return tuple(full for word in name_words(name) for full in vocabulary().spelt_out.get(word, word).split())


def is_bare(text: str) -> bool:
    """A word such as "name" or "id", which says nothing of whose it is."""
    return vocabulary().says(text, "bare")


def is_plural(word: str) -> bool:
    return singular(word) != word


def is_participle(word: str) -> bool:
    is_chinese_verb = ("verb", "verb") in vocabulary().words.get(phrase(tokenize(word)), ())
    is_regular = word.endswith("ed") and stem(word) != word  # Not "speed".
    return is_chinese_verb or is_regular or word in vocabulary().names["participle"]


def opens_with(text: str, kind: str) -> bool:
    """Whether the text begins with a word of that kind."""
    return any(kind in dict(vocabulary().words.get(phrase(tokenize(text)[:size]), ())) for size in (1, 2))


def function_in(texts: Iterable[str]) -> str:
    """The figure that all of these begin with: "total cost" may be a column's name, and still mean a sum."""
    firsts = (token.folded for text in texts for token in tokenize(text)[:1])
    found = {dict(vocabulary().words.get(first, ())).get("aggregate", "") for first in firsts}
    return str(found.pop()) if len(found) == 1 else ""


def phrase(tokens: Iterable[Token]) -> str:
    return " ".join(token.folded for token in tokens)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(language_file(language, "words") for language in get_args(Language))
