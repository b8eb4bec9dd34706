"""Errors, notices and progress are written in English, for a terminal. messages.toml words them for the page.

They are looked up as they are shown, so those in stored threads are translated too. One that is not listed, such as a
database's own, stays as it is.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from iquery.text import Language

_LONGEST = 1500
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])|\n")
_NOTE = re.compile(r"(.+?): (.+)\.")  # Such as "sales.csv: it has a header but no rows."


@cache
def templates(language: Language) -> list[tuple[str, re.Pattern[str], str]]:
    """Each message, its pattern and its new wording. The most particular come first."""
    listed = tomllib.loads(files(__package__).joinpath("messages.toml").read_text(encoding="utf-8"))[language]
    return [
        (old, re.compile(re.escape(old).replace(r"\{\}", "(.*?)").replace(r"\(s\)", "s?")), listed[old])
        for old in sorted(listed, key=lambda old: -len(old.replace("{}", "")))
    ]


@lru_cache(maxsize=4096)
def translated(message: str, language: Language) -> str:
    if len(message) > _LONGEST:
        return message
    space, colon, stop = ("", "：", "。") if language == "zh" else (" ", ": ", ".")
    first, *rest = _SENTENCE_END.split(message, maxsplit=1)
    if rest:
        parts = [translated(part, language) for part in (first, *rest)]
        between = "\n" if message[len(first)] == "\n" else space if parts[0] != first else " "
        return between.join(filter(None, parts))
    note = _NOTE.fullmatch(message)
    for old, pattern, wording in templates(language):
        is_sentence = old[0].isupper() or old.endswith(".")
        if (is_sentence or not note) and (found := pattern.fullmatch(message)):
            return _filled(wording, found, language)
    if note and (said := translated(note[2], language)) != note[2]:
        return translated(note[1], language) + colon + said + stop
    return message


def _filled(wording: str, found: re.Match[str], language: Language) -> str:
    def part(slot: re.Match[str]) -> str:
        text = found[int(slot[1]) + 1]
        return translated(text, language) if slot[2] else text

    return re.sub(r"\{(\d)(\*)?\}", part, wording)
