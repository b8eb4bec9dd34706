"""Numbers as people write them, and the values that each could stand for."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

Unit = Literal["", "percent", "points", "times"]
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
_NUMBER = re.compile(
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
_NAME_GOES_ON = re.compile(r"_|\.\d|-[A-Z]{2}|(?:st|nd|rd|th)\b|(?![KMGT]i?B\b)[A-Z]|[a-z]+\d|[a-z]{5}|(?<=0)s\b")
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and) ?")
_HEDGE_WORDS: dict[Hedge, str] = {
    "about": r"\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some|close to|circa)|[~≈约近]|大概",
    "over": r"\b(?:over|above|more than|at least|exceed\w*|upwards of)|[>≥逾超]|超过|高于|大于|至少",
    "under": r"\b(?:under|below|less than|fewer than|at most|up to)|[<≤]|不到|不足|低于|小于",
}
_HEDGES = {hedge: re.compile(rf"(?:{words})(?: an?|[为是有了])? ?$", re.I) for hedge, words in _HEDGE_WORDS.items()}
_HEDGE_AFTER = re.compile(r"(?P<over>\+|[多余]|\w?以上)|\w?(?:左右|上下)| or so")
_BARE_POINTS = re.compile(r"[ -](?:points?|pts)\b|个点")
_RATE_BASE = re.compile(r" (?:\w+ )?(?:per|in every) (1[0,]*00)\b")
_HEADER_SCALE = re.compile(r"(?i:thousand|million|billion)|百万|[万亿]|千(?=元)|(?<=[($€£¥ ])(?:bn|[kKMB])(?=\))")
_HEADER_PERCENT = re.compile(r"%|percent|pct|share|rate|[率比]", re.I)
_CLAUSE_END = re.compile(r"[.!?;] |[。！？；]|, (?:and|but|while|whereas) |[,，] ?(?:而|但)")
_LOOSEST = 0.1  # However round a hedged figure is, it lies within this share of the truth.


@dataclass(frozen=True)
class Mention:
    text: str
    size: float  # Without its sign.
    step: float  # What one unit of its last digit is worth.
    sign: int = 0  # 0 where none is written: "fell by 5" may stand for -5.
    unit: Unit = ""
    scale: float = 1
    hedge: Hedge = ""
    unit_optional: bool = False  # The unit or scale comes from a heading or from the far end of a range.
    before: str = ""
    after: str = ""
    line: int = 0
    clause: int = 0  # Its place among the clauses of its line.
    header: str = ""  # Of its column, in a table.

    @property
    def value(self) -> float:
        return -self.size if self.sign < 0 else self.size

    @property
    def digits(self) -> int:
        """How many digits are significant."""
        return len(str(round(self.size / self.step)).rstrip("0"))

    @property
    def is_short(self) -> bool:
        """Written with one or two digits."""
        return self.size < 100 * self.step

    @property
    def span(self) -> tuple[float, float]:
        """The sizes that would be written this way."""
        half = self.step / 2 + self.size * 1e-13
        if not self.hedge:
            return self.size - half, self.size + half
        units = str(round(self.size / self.step))
        roundness = self.step * 10 ** (len(units) - len(units.rstrip("0")))
        reach = max(self.step, min(roundness, 2 * _LOOSEST * self.size))
        if self.hedge == "over":
            return self.size - half, self.size + reach
        if self.hedge == "under":
            return self.size - reach, self.size + half
        return self.size - max(half, reach / 2), self.size + max(half, reach / 2)

    def readings(self) -> list["Mention"]:
        """Itself, and itself without a unit that may not be meant."""
        if not self.unit_optional:
            return [self]
        return [self, replace(self, size=self.size / self.scale, step=self.step / self.scale, scale=1, unit="")]


def mentions_in(text: str, header: str = "", line: int = 0) -> list[Mention]:
    """The numbers in a text whose dates have been taken out."""
    found: list[Mention] = []
    previous_end = 0
    for match in _NUMBER.finditer(text):
        if _NAME_GOES_ON.match(text, match.end()) or len(match["digits"]) > 60:
            continue
        mention = _read(match, text, line)
        if not (math.isfinite(mention.size) and 0 < mention.step < math.inf):
            continue
        if found and _RANGE.fullmatch(text, previous_end, match.start("digits")):
            found[-1] = _borrow(found[-1], mention.unit, mention.scale)
            if text[match.start() - 1] != " ":
                mention = replace(mention, sign=0)
        if found:
            ended = _CLAUSE_END.search(text, previous_end, match.start())
            mention = replace(mention, clause=found[-1].clause + bool(ended))
        found.append(_under_header(mention, header) if header else mention)
        previous_end = match.end()
    return found


def values_in(text: str) -> list[float]:
    """The quick reading, for text that is evidence. In CSV or a list, 12,345 may also be two numbers."""
    values = []
    for match in _NUMBER.finditer(text):
        digits = match["digits"]
        if len(digits) > 60:
            continue
        size, _, scale = _size(match)
        values.append(-size if match["sign"] == "-" or match["late_sign"] else size)
        if scale != 1:
            values.append(size / scale)
        if "," in digits and "," in (text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]):
            values.extend(float(part) for part in digits.split(","))
    return [value for value in values if math.isfinite(value)]


def _size(match: re.Match[str]) -> tuple[float, float, float]:
    digits = re.sub(r"[^\d.]", "", match["digits"])
    exponent = re.split(r"[eE^]", match["exponent"])[-1] if match["exponent"] else "0"
    word = (match["scale"] or "").strip(" -")
    scale = _SCALES.get(word) or _SCALES.get(word.lower(), 1)
    size = float(f"{digits}e{exponent}") * scale
    step = float(f"1e{int(exponent) - len(digits.partition('.')[2])}") * scale
    if rest := match["rest"]:  # 1亿2000万, 3万5千, and the spoken 3万5
        step = _SCALES.get(rest[-1], scale / 10 if len(rest) == 1 else 1)
        size += int(rest.rstrip("万千")) * step
    return size, step, scale


def _read(match: re.Match[str], text: str, line: int) -> Mention:
    size, step, scale = _size(match)
    before, after = text[max(0, match.start() - 40) : match.start()], text[match.end() : match.end() + 40]
    sign = {"-": -1, "负": -1, "+": 1}.get(match["sign"] or match["late_sign"], 0)
    unit: Unit = "points" if match["points"] else "times" if match["times"] else ""
    if match["percent"] or before.endswith("百分之"):
        unit = "percent"
    hedge: Hedge = next((name for name, words in _HEDGES.items() if words.search(before[-18:])), "")
    if match["more"]:
        hedge = "over"
    elif not hedge and (late := _HEDGE_AFTER.match(after)):
        hedge = "over" if late["over"] else "about"
    if not unit and (base := _RATE_BASE.match(after)):
        scale = 100 / int(base[1].replace(",", ""))
        return Mention(match[0], size * scale, step * scale, sign, "percent", scale, hedge, True, before, after, line)
    if not unit and _BARE_POINTS.match(after):  # They may also be a score.
        return Mention(match[0], size, step, sign, "points", scale, hedge, True, before, after, line)
    may_be_metres = match["scale"] in ("m", "b", "B", "T") and not match["currency"]
    return Mention(match[0], size, step, sign, unit, scale, hedge, may_be_metres, before, after, line)


def _under_header(mention: Mention, header: str) -> Mention:
    mention = replace(mention, before=f"{header.strip()}| {mention.before.lstrip()}", header=header)
    scale = _HEADER_SCALE.search(header)
    factor = _SCALES.get(scale[0]) or _SCALES[scale[0].lower()] if scale else 1
    return _borrow(mention, "percent" if _HEADER_PERCENT.search(header) else "", factor)


def _borrow(mention: Mention, unit: Unit, scale: float) -> Mention:
    if mention.unit or mention.scale != 1 or (not unit and scale == 1):
        return mention
    size, step = mention.size * scale, mention.step * scale
    return replace(mention, size=size, step=step, scale=scale, unit=unit, unit_optional=True)
