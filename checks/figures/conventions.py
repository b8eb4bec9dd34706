"""Numbers that are a manner of speaking, and units that an answer may convert to."""

import re
from collections.abc import Sequence

from iquery.checks.figures.mentions import Mention

_RANKING = re.compile(r"(?:\b(?:top|bottom|first|last)[ -]|[前后]|最[高低多少大小]的|#|No\. ?)$", re.I)
_RANKED = re.compile(r" (?:\w+est|most|least|best|worst|top)\b|[个名位条]最")
_CONFIDENCE = re.compile(r"\s?(?:confidence|CI\b|credible|significance|level|的?置信|的?显著)", re.I)
_P_VALUE = re.compile(r"(?:\bp|p[- ]values?|α|alpha|p ?值)\W*(?:is |of |well |far |远)*(?:[<>≤≥]|below|above|under|less than|[小大]于) ?$", re.I)  # fmt: skip  # noqa: E501
_BASE = re.compile(r"(?:\bper|\bevery|每|[×*]) ?$", re.I)
_WHOLE = re.compile(r"total|overall|\ball\b|\bsums?\b|\badds? up|合计|总计|总和|全部|总体", re.I)
_ENDS_A_RANGE = re.compile(r"\d ?(?:[-–~到至]|to) ?$")
_STARTS_A_RANGE = re.compile(
    r" ?(?:[-–~到至]|to) ?\d|(?: \w+)? (?:or|and) (?:more|over|older|above|up|less|fewer|under)|.{0,3}以[上下内]"
)
_OUT_OF = re.compile(r"\d(?P<fraction>\.\d+)?(?: out of | ?/ ?)$")
_ENDS_A_SCORE = re.compile(r" ?(?:$|[.,;:)。，；）分]|stars|points)")
_CHANGE_BEFORE = re.compile(
    r"(?:\b(?:up|down|rose|fell|grew|dropped|(?:in|de)creased)(?: by)? |高出|增长|增加|上升|下降|减少)了?"
    r"(?:about |roughly |约)?$",
    re.I,
)
_CHANGE_AFTER = re.compile(r" (?:more|less|fewer|higher|lower|increase|decrease)(?: than\b|[.,;)]|$)", re.I)
_ONE_IN = re.compile(r" (?:in|out of) (?:every )?\d")

# The unit that an answer names, and how many of the stored unit may make one.
_CONVERSIONS = tuple(
    (re.compile(rf"[ -]?(?:{names})(?![a-z])", re.I), divisors)
    for names, divisors in (
        ("seconds?|secs?|秒", (1000,)),
        ("minutes?|mins?|分钟", (60, 60_000)),
        ("hours?|hrs?|个?小时", (60, 3600, 3_600_000)),
        ("days?|天", (24, 86_400, 86_400_000)),
        ("weeks?|周", (7,)),
        ("years?|yrs?|年", (12, 365.25)),
        ("Ki?B", (1e3, 2**10)),
        ("Mi?B", (1e6, 2**20)),
        ("Gi?B", (1e9, 2**30)),
        ("km|kg|tonnes?|公里|千米|千克|公斤|吨", (1000,)),
        ("m|metres?|meters?|米", (100, 1000)),
    )
)


def is_convention(mention: Mention, line: str) -> bool:
    """As in "95% confidence", "p < 0.05", "per 1,000", "1 in 4", "4.5 out of 5", and the 100% of a total row."""
    if mention.unit == "percent":
        level = mention.size in (1, 5, 90, 95, 99) and _CONFIDENCE.match(mention.after)
        return bool(level or (mention.size == 100 and _WHOLE.search(line)))
    if mention.size in (0.1, 0.05, 0.01, 0.001, 0.0001):
        return bool(_P_VALUE.search(mention.before) or _CONFIDENCE.match(mention.after))
    if _is_top_of_a_scale(mention):
        return True
    if mention.size in (100, 1e3, 1e4, 1e5, 1e6):
        return bool(_BASE.search(mention.before))
    return mention.size == 1 and bool(_ONE_IN.match(mention.after))


def _is_top_of_a_scale(mention: Mention) -> bool:
    """Not "3 out of 10", which may be two counts."""
    score = _OUT_OF.search(mention.before)
    if not score or not _ENDS_A_SCORE.match(mention.after):
        return False
    return mention.size == 100 or (mention.size in (5, 10) and bool(score["fraction"]))


def is_part_of_a_split(mention: Mention, shares: Sequence[float]) -> bool:
    """As in "an 80/20 split" and "trained on 80%", where the code sets one share as a fraction."""
    sizes = {round(size, 6) for share in shares for size in (100 * share, 100 - 100 * share)}
    if mention.size not in sizes:
        return False
    other = f"{100 - mention.size:g}"
    paired = re.match(rf" ?[/:-] ?{other}\b", mention.after) or re.search(rf"\b{other}%? ?[/:-] ?$", mention.before)
    of_training = re.search(r"train|训练", mention.before[-30:] + mention.after[:30], re.I)
    return bool(paired or (mention.unit == "percent" and of_training))


def is_a_change(mention: Mention) -> bool:
    """As in "-12%", "up 12%" and "12% more", none of which is a share. "Make up 12%" is one."""
    before = re.sub(r"\b(?:ma[kd]|t[ao]+k|add|us|sum)\w* up ", "", mention.before, flags=re.I)
    return bool(mention.sign or _CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(mention.after))


def counts_the_unlisted(mention: Mention) -> bool:
    """As in "and 190 more"."""
    worded = re.match(r" (?:more|others?)\b(?! than)", mention.after) or re.search(
        r"(?:另有|另外|还有|其余) ?$", mention.before
    )
    return bool(worded) and not mention.unit


def is_ranking(mention: Mention) -> bool:
    """As in "the top 5" and "the 3 largest"."""
    return mention.text.isdigit() and bool(_RANKING.search(mention.before) or _RANKED.match(mention.after))


def is_one_in(mention: Mention) -> bool:
    """The 4 of "1 in 4"."""
    return bool(re.search(r"\b(?:1|one) (?:in|out of) (?:every )?$", mention.before, re.I))


def is_a_bound(mention: Mention) -> bool:
    """As in "over 65", "13-24" and "65 or older"."""
    in_a_range = _ENDS_A_RANGE.search(mention.before) or _STARTS_A_RANGE.match(mention.after)
    return mention.hedge in ("over", "under") or bool(in_a_range)


def divisors(mention: Mention) -> tuple[float, ...]:
    return next((found for unit, found in _CONVERSIONS if unit.match(mention.after)), ())


def speaks_of_a_mean(mention: Mention) -> bool:
    return bool(re.search(r"average|mean|\bper\b|each|均", mention.before + mention.after, re.I))


def speaks_of_the_top(line: str) -> bool:
    return bool(
        re.search(
            r"\b(?:top|first|together|combined|these|largest|others?|rest|remaining)\b|其[余他]|前|合计|共", line, re.I
        )
    )


def speaks_of_the_rest(mention: Mention) -> bool:
    return bool(re.search(r"\b(?:others?|rest|remaining)\b|其[余他]|剩", mention.before + mention.after, re.I))
