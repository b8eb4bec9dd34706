"""An explanation as a waterfall chart. It uses no pyplot, and changes none of the program's own chart settings."""

import textwrap
from itertools import accumulate
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from noto_cjk_sans_otc import FONT_PATH

from iquery.checks.message import Message
from iquery.paths import replacing
from iquery.records import Explanation
from iquery.text import Language, one_line, shorten
from iquery.tools.metrics.wording import AFTER, BEFORE, headline, number, segment_name

_TOTAL, _UP, _DOWN, _REST = "#5B6770", "#0072B2", "#D55E00", "#B5B5B5"
_NO_SEGMENT = Message("no segment stands out", "没有突出的分组")
_CUT_AXIS = Message("The axis does not start at 0.", "横轴不从 0 开始。")


def draw_waterfall(found: Explanation, language: Language, path: Path) -> None:
    """The bars lie on their sides, since segments have long names."""
    effects = [*found.causes, found.rest]
    levels = list(accumulate((each.effect for each in effects), initial=found.before or 0))
    low, high = min(levels), max(levels)
    span = high - low or abs(high) or 1
    # From zero, a small change in a large total would be too thin to see.
    base = low - span / 2 if low > 2 * span else high + span / 2 if high < -2 * span else 0

    names = [segment_name(each, language) if found.causes else _NO_SEGMENT.text(language) for each in effects]
    first, last = (
        f"{word.text(language)}: {one_line(found.args[side])}" for word, side in ((BEFORE, "before"), (AFTER, "after"))
    )
    bars = [(first, base, levels[0], number(found.before), _TOTAL)]
    for name, each, start in zip(names, effects, levels, strict=False):
        colour = _REST if each is found.rest else _UP if each.effect > 0 else _DOWN
        bars.append((name, start, start + each.effect, number(each.effect, signed=True), colour))
    bars.append((last, base, levels[-1], number(found.after), _TOTAL))

    font = FontProperties(fname=FONT_PATH, size=10)
    text = {"fontproperties": font, "parse_math": False}
    figure = Figure(figsize=(9, 1.5 + 0.62 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for at, (_, start, end, label, colour) in enumerate(bars):
        axes.barh(at, end - start, left=start, height=0.62, color=colour)
        axes.annotate(label, (max(start, end), at), (5, 0), textcoords="offset points", va="center", **text)  # type: ignore[arg-type]
    for at, level in enumerate(levels):
        axes.plot([level, level], [at - 0.31, at + 1.31], color="#555555", linewidth=0.7)
    labels = [textwrap.fill(shorten(name, 105), 38 if name.isascii() else 26) for name, *_ in bars]
    axes.set_yticks(range(len(bars)), labels, **text)  # type: ignore[arg-type]
    left, right = min(low, base), max(high, base)
    axes.set_xlim(left, right + (right - left or 1) * 0.18)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=6)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.set_xlabel(_CUT_AXIS.text(language) if base else "", color="#666666", **text)  # type: ignore[arg-type]
    figure.suptitle(textwrap.fill(headline(found, language), 90), size=13, **text)
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix.lstrip(".").lower(), dpi=150)
