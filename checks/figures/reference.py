"""Whether a short number is quoted from reference text, rather than being there by chance."""

import re

from iquery.checks.figures.conventions import is_a_bound
from iquery.checks.figures.evidence import read_context
from iquery.checks.figures.mentions import Mention

_FEW_NUMBERS = 6
_REACH = 60  # Characters on each side.
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_COMMON = frozenset({"the", "and", "are", "all", "for", "has", "have", "was", "with", "that", "ther", "valu", "row"})
_IS_A_CODE_OR_AGE = re.compile(r"= ?#|#(?:岁|个月|天)")  # These need no word in common, as across languages.


def is_quoted_from(text: str, mention: Mention, *, in_a_row: bool) -> bool:
    """`in_a_row`: it stands in the entry for a result's row, whose words the schema is bound to share."""
    if is_a_bound(mention) or _IS_A_CODE_OR_AGE.search(f"{mention.before[-2:]}#{mention.after[:2]}"):
        return True
    if in_a_row:
        return False
    if mention.size >= 10 and len(read_context(text).values) <= _FEW_NUMBERS:
        return True
    wording = _words(f"{mention.before} {mention.after}")
    written = ",?".join(map(re.escape, f"{mention.size:.12g}"))
    for found in re.finditer(rf"(?<![\d.]){written}(?![.,]?\d)", text):
        before = text[max(0, found.start() - _REACH) : found.start()].rpartition("\n")[2]
        line_start = text[text.rfind("\n", 0, found.start()) + 1 :][: _REACH // 2].partition("\n")[0]
        after = text[found.end() : found.end() + _REACH].partition("\n")[0]
        if wording & _words(f"{line_start} {before} {after}"):
            return True
    return False


def _words(text: str) -> set[str]:
    stems = {word.lower().removesuffix("s")[:4] for word in _WORD.findall(text) if word.lower() not in _COMMON}
    return (stems - _COMMON) | set(re.findall(r"(?=([\u3400-\u9fff]{2}))", text))
