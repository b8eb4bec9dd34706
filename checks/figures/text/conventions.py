"""Numbers that are a manner of speaking, and say nothing of the data."""

import re

from iquery.checks.figures.text.mentions import Mention

_RANKING = re.compile(r"(?:\b(?:top|bottom|first|last)[ -]|[前后]|最[高低多少大小]的|#|No\. ?)$", re.I)
_RANKED = re.compile(r" (?:\w{3,}est|most|least|best|worst|top)\b|[个名位条]最")
_CONFIDENCE = re.compile(r"\s?(?:confidence|CI\b|credible|significance|level|的?置信|的?显著)", re.I)
_P_VALUE = re.compile(
    r"(?:\bp|p[- ]values?|α|alpha|p ?值)\W*(?:is |of |well |far |远)*"
    r"(?:[<>≤≥]|below|above|under|less than|[小大]于) ?$",
    re.I,
)
_BASE = re.compile(r"(?:\bper|\bevery|每|[×*]) ?$", re.I)
_WHOLE = re.compile(r"total|overall|\ball\b|\bsums?\b|\badds? up|合计|总计|总和|全部|总体", re.I)
_ENDS_A_RANGE = re.compile(r"\d ?(?:[-–~到至]|to) ?$")
_STARTS_A_RANGE = re.compile(
    r" ?(?:[-–~到至]|to) ?\d|(?: \w+)? (?:or|and) (?:more|over|older|above|up|less|fewer|under)|.{0,3}以[上下内]"
)
_OUT_OF = re.compile(r"\d(?P<fraction>\.\d+)?(?: out of | ?/ ?)$")
_ENDS_A_SCORE = re.compile(r" ?(?:$|[.,;:)。，；分]|stars|points)")
_ONE_IN = re.compile(r" in (?:every )?\d")
_IN_ONE = re.compile(r"\b(?:1|one) in (?:every )?$", re.I)


def is_convention(mention: Mention, sentence: str) -> bool:
    """As in "95% confidence", "p < 0.05", "per 1,000", "1 in 4", "4.5 out of 5", and the 100% of a total row."""
    size = mention.size * mention.scale
    if mention.form == "percent":
        level = size in (1, 5, 90, 95, 99) and _CONFIDENCE.match(mention.after)
        return bool(level or (size == 100 and _WHOLE.search(sentence)))
    if size in (0.1, 0.05, 0.01, 0.001, 0.0001):
        return bool(_P_VALUE.search(mention.before) or _CONFIDENCE.match(mention.after))
    if _is_top_of_a_scale(mention) or _IN_ONE.search(mention.before):
        return True
    if size in (100, 1e3, 1e4, 1e5, 1e6):
        return bool(_BASE.search(mention.before))
    return size == 1 and bool(_ONE_IN.match(mention.after))


def _is_top_of_a_scale(mention: Mention) -> bool:
    """Not "3 out of 10", which may be two counts."""
    score = _OUT_OF.search(mention.before)
    if not score or not _ENDS_A_SCORE.match(mention.after):
        return False
    return mention.size == 100 or (mention.size in (5, 10) and bool(score["fraction"]))


def is_ranking(mention: Mention) -> bool:
    """As in "the top 5" and "the 3 largest"."""
    return mention.is_whole_number and bool(_RANKING.search(mention.before) or _RANKED.match(mention.after))


def is_a_bound(mention: Mention) -> bool:
    """As in "over 65", "13-24" and "65 or older"."""
    in_a_range = _ENDS_A_RANGE.search(mention.before) or _STARTS_A_RANGE.match(mention.after)
    return mention.hedge in ("over", "under") or bool(in_a_range)
