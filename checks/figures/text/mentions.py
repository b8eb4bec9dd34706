"""Numbers as people write them, and the values that each could stand for."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from iquery.checks.figures.text.units import MONEY, Unit, unit_after, unit_named

Form = Literal["", "percent", "points", "times"]
Hedge = Literal["", "about", "over", "under"]

_SCALES = {
    **dict.fromkeys(("k", "K", "thousand", "千"), 1e3),
    **dict.fromkeys(("万", "萬"), 1e4),
    **dict.fromkeys(("M", "m", "mn", "MM", "million", "百万"), 1e6),
    "千万": 1e7,
    **dict.fromkeys(("亿", "億"), 1e8),
    **dict.fromkeys(("B", "b", "bn", "billion", "十亿"), 1e9),
    **dict.fromkeys(("T", "trillion", "万亿"), 1e12),
}
NUMBER = re.compile(
    r"""
    (?<![\dA-Za-z_])(?<!\d\.)(?<![A-Za-z]-)
    (?P<sign>(?<![%)\-])[-+]|负)?(?P<currency>[$€£¥￥]|(?:USD|EUR|GBP|RMB|CNY))?(?P<late_sign>(?<=[$€£¥￥])-)?
    (?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?
        |(?<![^\s(=<>\-])\.\d+)
    (?P<exponent>[eE][-+]?\d{1,3}(?!\d)|[ ]?×[ ]?10\^-?\d{1,3})?
    (?P<more>[多余])?
    (?P<scale>[ ]?(?:万亿|千万|百万|十亿|[万萬亿億]|千(?![克米瓦卡]))
        |[ -]?(?i:thousand|million|billion|trillion)\b|(?:bn|mn|MM|[kKmMbBT]|[ ][KMB])(?![A-Za-z\d]))?
    (?P<rest>(?<=[万亿])\d{1,4}[万千]?(?![\d.%]))?
    (?:(?P<points>[ -]?(?:(?:percentage|%)[ -]points?|pp\b|p\.p\.|个?百分点))
        |(?P<percent>[ ]?(?:%|per[ ]?cent\b|pct\b))
        |(?P<times>[x×](?![A-Za-z\d])|[ ]?倍|-fold|[ ]times\b))?
    """,
    re.X,
)
# What makes digits part of a name: 7590-VHVEG, 3D, 1.2.3, 2nd. A short unit, as in 12kg, does not.
_NAME_GOES_ON = re.compile(r"_|\.\d|-[A-Z]{2}|(?:st|nd|rd|th)\b|(?![KMGT]i?B\b)[A-Z]|[a-z]+\d|[a-z]{5}|(?<=0)s\b|@")
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and) ?")
_HEDGE_WORDS: dict[Hedge, str] = {
    "about": r"\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some|close to|circa)|[~≈约近]|大概",
    "over": r"\b(?:over|above|more than|at least|exceed\w*|upwards of)|[>≥逾超]|超过|高于|大于|至少",
    "under": r"\b(?:under|below|less than|fewer than|at most|up to|within)|[<≤]|不到|不足|低于|小于|不超过",
}
_HEDGES = {hedge: re.compile(rf"(?:{words})(?: an?|[为是有了])? ?$", re.I) for hedge, words in _HEDGE_WORDS.items()}
_HEDGE_AFTER = re.compile(r"(?P<over>\+|[多余]|\w{0,2}以上)|(?P<under>\w{0,2}以[下内])|\w{0,2}(?:左右|上下)| or so")
_BARE_POINTS = re.compile(r"[ -](?:points?|pts?)\b|个点")
_RATE_BASE = re.compile(r" (?:\w+ )?(?:per|in every) (1[0,]{0,8}00)\b")
_HEADING_SCALE = re.compile(r"(?i:thousand|million|billion)|百万|[万亿]|千(?=元)|(?<=[($€£¥ ])(?:bn|[kKMB])(?=\)|$)")
_HEADING_PERCENT = re.compile(r"%|percent|pct|share|rate|[率比]", re.I)
_LOOSEST = 0.1  # However round a hedged figure is, it lies within this share of the truth.
_MOST_DIGITS = 60


@dataclass(frozen=True)
class Mention:
    """For "$1.2M", `size` is 1.2, `decimals` 1 and `scale` a million."""

    start: int
    end: int
    size: float
    decimals: int = 0
    sign: int = 0  # 0 where none is written: "fell by 5" may stand for -5.
    form: Form = ""
    scale: float = 1
    unit: Unit | None = None
    hedge: Hedge = ""
    borrowed: bool = False  # The form or scale may not be meant: it comes from a heading, or the far end of a range.
    in_words: bool = False
    before: str = ""
    after: str = ""

    @property
    def value(self) -> float:
        return (self.sign or 1) * self.size * self.scale

    @property
    def digits(self) -> int:
        """How many digits are significant."""
        return len(self._units.rstrip("0"))

    @property
    def is_rate(self) -> bool:
        return self.form in ("percent", "points")

    @property
    def is_whole_number(self) -> bool:
        return not (self.decimals or self.form or self.sign) and self.scale == 1

    @property
    def span(self) -> tuple[float, float]:
        """The sizes that would be written this way."""
        step = 10.0**-self.decimals
        half = step / 2 + self.size * 1e-12
        roundness = step * 10 ** (len(self._units) - self.digits)
        reach = max(step, min(roundness, 2 * _LOOSEST * self.size))
        if self.in_words and self.form:
            half, reach = 1.5 * _LOOSEST * self.size, self.size / 2
            return self.size - (reach if self.hedge == "under" else half), self.size + (
                reach if self.hedge == "over" else half
            )
        if self.hedge == "over":
            return self.size - half, self.size + reach
        if self.hedge == "under":
            return self.size - reach, self.size + half
        half = max(half, reach / 2 if self.hedge else 0)
        return self.size - half, self.size + half

    def stands_for(self, size: float) -> bool:
        low, high = self.span
        # 2,280 is a fair rounding of a mean of 2,283.3, but 1,870 is not one of a count of 1,869.
        zeros = len(self._units) - self.digits if self.digits >= 3 and not self.decimals and size % 1 else 0
        return low <= size <= high or (zeros > 0 and abs(size - self.size) <= 10**zeros / 2)

    @property
    def _units(self) -> str:
        return f"{self.size * 10.0**self.decimals:.0f}"


def mentions_in(text: str, start: int = 0, end: int | None = None, heading: str = "") -> list[Mention]:
    """The numbers in a part of a text whose dates have been taken out."""
    found: list[Mention] = []
    end = len(text) if end is None else end
    for match in NUMBER.finditer(text, start, end):
        if _NAME_GOES_ON.match(text, match.end(), end) or not (mention := _read(match, text, start, end)):
            continue
        if found and _RANGE.fullmatch(text, found[-1].end, match.start("digits")):
            found[-1] = _borrow(found[-1], mention.form, mention.scale, mention.unit)
            if match["sign"] and text[match.start() - 1] != " ":
                mention = replace(mention, start=mention.start + 1, sign=0)
        form: Form = "percent" if _HEADING_PERCENT.search(heading) else ""
        found.append(_borrow(mention, form, scale_named(heading), unit_named(heading)) if heading else mention)
    return found


def values_in(text: str) -> list[float]:
    """The quick reading, for text that is evidence."""
    return [value for match in NUMBER.finditer(text) for value in values_of(match)]


def values_of(match: re.Match[str]) -> list[float]:
    """In CSV or a list, 12,345 may also be two numbers."""
    if not (read := _size(match)):
        return []
    size, _, scale = read
    digits, text = match["digits"], match.string
    values = [-size * scale if match["sign"] == "-" or match["late_sign"] else size * scale]
    if scale != 1:
        values.append(size)
    if "," in digits and "," in (text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]):
        values.extend(float(part) for part in digits.split(","))
    return values


def scale_named(heading: str) -> float:
    found = _HEADING_SCALE.search(heading)
    return _SCALES.get(found[0]) or _SCALES[found[0].lower()] if found else 1


def hedge_of(before: str, after: str) -> Hedge:
    hedges = [name for name, words in _HEDGES.items() if words.search(before[-18:])]
    if not hedges and (late := _HEDGE_AFTER.match(after)):
        return "over" if late["over"] else "under" if late["under"] else "about"
    return hedges[-1] if hedges else ""


def _size(match: re.Match[str]) -> tuple[float, int, float] | None:
    """The size, decimals and scale."""
    digits = match["digits"].replace(",", "")
    exponent = int(re.split(r"[eE^]", match["exponent"])[-1]) if match["exponent"] else 0
    word = (match["scale"] or "").strip(" -")
    scale = _SCALES.get(word) or _SCALES.get(word.lower(), 1)
    size, decimals = float(f"{digits[:_MOST_DIGITS]}e{exponent}"), len(digits.partition(".")[2]) - exponent
    if rest := match["rest"]:  # 1亿2000万, 3万5千, and the spoken 3万5
        step = _SCALES.get(rest[-1], scale / 10 if len(rest) == 1 else 1) / scale
        size, decimals = size + int(rest.rstrip("万千")) * step, -round(math.log10(step))
    return (size, decimals, scale) if len(digits) <= _MOST_DIGITS and size < 1e200 and abs(decimals) < 300 else None


def _read(match: re.Match[str], text: str, start: int, end: int) -> Mention | None:
    if not (read := _size(match)):
        return None
    size, decimals, scale = read
    before, after = text[max(start, match.start() - 40) : match.start()], text[match.end() : min(end, match.end() + 40)]
    sign = {"-": -1, "负": -1, "+": 1}.get(match["sign"] or match["late_sign"], 0)
    form: Form = "points" if match["points"] else "times" if match["times"] else ""
    if match["percent"] or before.endswith("百分之"):
        form = "percent"
    unit = MONEY if match["currency"] else unit_after(text, match.end())
    borrowed = match["scale"] in ("m", "b", "B", "T") and not match["currency"]  # They may be metres or bytes.
    if not form and (base := _RATE_BASE.match(after)):
        form, scale, borrowed = "percent", 100 / int(base[1].replace(",", "")), True
    elif not form and _BARE_POINTS.match(after):  # They may also be a score.
        form, borrowed = "points", True
    hedge = "over" if match["more"] else hedge_of(before, after)
    return Mention(*match.span(), size, decimals, sign, form, scale, unit, hedge, borrowed, False, before, after)


def _borrow(mention: Mention, form: Form, scale: float, unit: Unit | None) -> Mention:
    mention = replace(mention, unit=mention.unit or unit)
    if mention.form or mention.scale != 1 or (not form and scale == 1):
        return mention
    return replace(mention, scale=scale, form=form, borrowed=True)
