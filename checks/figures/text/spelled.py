"""Numbers in words: "eight", "two-thirds", "twice", 四成. They count as figures where a working follows them."""

import re

from iquery.checks.figures.text.mentions import Form, Mention, hedge_of

_ENGLISH = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_COUNTS = {word: count for words in (_ENGLISH.split(), "一二三四五六七八九十") for count, word in enumerate(words, 1)}
_COUNTS |= {"两": 2, "a": 1, "an": 1}
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8, "tenth": 10}
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3, "翻倍": 2}
COUNT = rf"(?:\b(?:{'|'.join(_ENGLISH.split())})\b|[一二两三四五六七八九十])"
_SPELLED = re.compile(
    rf"""
    (?: (?P<top>{COUNT}|\ban?)[ -](?P<part>{"|".join(_PARTS)})s?
      | (?P<whole>{COUNT})分之(?P<some>{COUNT})
      | (?P<these>{COUNT}|\b\d)[ ](?:in|out[ ]of)[ ](?:every[ ])?(?P<those>{COUNT}|\d\d?)
      | (?<![\d.])(?P<over>\d)/(?P<under>\d\d?)
      | (?P<half>\bhalf|一半|半数|过半)
      | (?P<tenths>{COUNT})成
      | (?P<multiple>{"|".join(_MULTIPLES)})
      | (?P<times>{COUNT})(?:[ ]times|-?fold|倍)
      | (?<![一二两三四五六七八九十百千-])(?P<count>{COUNT})[个名位家种类项]?
    )(?:左右|以上|多)?$
    """,
    re.X | re.I,
)


def count_of(word: str) -> int:
    return int(word) if word.isdecimal() else _COUNTS[word.lower()]


def spelled_before(text: str, end: int) -> Mention | None:
    found = _SPELLED.search(text, max(0, end - 30), end)
    if not found:
        return None
    form: Form = "percent"
    if found["part"]:
        size = 100 * count_of(found["top"]) / _PARTS[found["part"].lower()]
    elif found["under"]:
        size = 100 * int(found["over"]) / max(1, int(found["under"]))
    elif found["whole"] or found["those"]:
        size = 100 * count_of(found["some"] or found["these"]) / max(1, count_of(found["whole"] or found["those"]))
    elif found["half"] or found["tenths"]:
        size = 50 if found["half"] else 10 * count_of(found["tenths"])
    elif found["count"]:
        size, form = count_of(found["count"]), ""
    else:
        size, form = count_of(found["times"]) if found["times"] else _MULTIPLES[found["multiple"].lower()], "times"
    before, after = text[max(0, found.start() - 40) : found.start()], text[end : end + 40]
    hedge = "over" if re.search("以上|[多过]", found[0]) else hedge_of(before, after)
    return Mention(*found.span(), size, form=form, hedge=hedge, in_words=True, before=before, after=after)
