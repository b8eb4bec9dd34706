"""An explanation in words and as a table. The words claim association, and never a cause."""

from itertools import groupby
from math import floor, log10
from typing import Any

from iquery.checks.message import Message, quoted
from iquery.records import Effect, Explanation
from iquery.text import Language, one_line, shorten

BEFORE, AFTER = Message("before", "之前"), Message("after", "之后")
_HEADINGS = [Message("segment", "分组"), BEFORE, AFTER, Message("effect", "贡献"), Message("% of change", "占变化的 %")]
_RATIO_HEADINGS = [Message("rate effect", "比率效应"), Message("mix effect", "结构效应")]
_REST, _ALL = Message("the rest", "其余"), Message("all rows", "全部")

_REMAINING = Message("{name} (without the above)", "{name}（不含以上分组）")

_ROSE = Message("{metric} rose from {before} to {after} ({change}).", "{metric} 从 {before} 升至 {after}（{change}）。")
_FELL = Message("{metric} fell from {before} to {after} ({change}).", "{metric} 从 {before} 降至 {after}（{change}）。")
_SAME = Message("{metric} is {before} on both sides.", "{metric} 前后都是 {before}。")
_VERDICTS = {
    "everywhere": Message(
        "The change is everywhere: no segment of the columns tried stands out from the others.",
        "变化普遍存在：在所尝试的各列中，没有哪个分组明显有别于其他分组。",
    ),
    "noise": Message(
        "The change is within noise, and no segment stands out.", "这一变化在随机波动的范围内，也没有突出的分组。"
    ),
    "unchanged": Message("No segment stands out.", "没有突出的分组。"),
}
_WITH = Message(
    "{effect} of the change is associated with {segment}, which went from {before} to {after}.",
    "变化中有 {effect} 与 {segment} 相关，该分组从 {before} 变为 {after}。",
)
_AGAINST = Message(
    "{segment} went from {before} to {after}, which offsets the rest by {effect}.",
    "{segment} 从 {before} 变为 {after}，对其余部分的抵消为 {effect}。",
)
_MIX = Message(
    "Of that, {rate} goes with its own rate, and {mix} with the mix: its share went from {old:.1%} to {new:.1%}.",
    "其中 {rate} 来自其自身的比率，{mix} 来自结构：它的占比从 {old:.1%} 变为 {new:.1%}。",
)
_SIMPSON = Message(
    "This is Simpson's paradox: within each value of {column}, the metric moved the other way. "
    "Their rates account for {rate}, and the shift in their mix for {mix}.",
    "这是辛普森悖论：在 {column} 的每个取值内，指标的变动方向都与整体相反。"
    "各自比率的贡献为 {rate}，结构变化的贡献为 {mix}。",
)
_TRIED = Message("Columns tried: {names}.", "尝试过的列：{names}。")
_NONE_TRIED = Message("There was no column to try.", "没有可供尝试的列。")
_OMISSIONS = {
    "identifier": Message("Left out as identifiers: {names}.", "作为标识符而未尝试：{names}。"),
    "many_values": Message("Left out for having too many values: {names}.", "因取值过多而未尝试：{names}。"),
    "date": Message("Left out as dates: {names}.", "作为日期而未尝试：{names}。"),
    "measured": Message("Left out as part of the metric: {names}.", "属于指标本身而未尝试：{names}。"),
    "sides": Message("Left out as telling the two sides apart: {names}.", "用于区分前后两组而未尝试：{names}。"),
    "paths": Message("Left out as joined in more than one way: {names}.", "因连接路径不止一条而未尝试：{names}。"),
    "private": Message(
        "Left out unless named, as their values are private: {names}.", "取值不公开，未指名则不尝试：{names}。"
    ),
}
_NARROWED = Message(
    "Each column was tried whole. Combinations were tried among the most notable columns and values.",
    "每一列都已完整尝试；列的组合只在最突出的列和取值中尝试。",
)
_NO_PROOF = Message(
    "This shows where the change is, and not what caused it.", "以上说明变化出现在哪里，并不证明其原因。"
)
_MOST_NAMES = 25


def number(value: float | None, *, signed: bool = False) -> str:
    """With cents, or four digits where that shows more."""
    if value is None:
        return "–"
    decimals = 0 if value == round(value) else max(2, 3 - floor(log10(abs(value))))
    return f"{value:{'+' if signed and value else ''},.{decimals}f}"


def segment_name(effect: Effect, language: Language) -> str:
    tests = (
        f"{name} IS NULL" if value is None else f"{name} = {quoted(value)}" for name, value in effect.segment.items()
    )
    name = " AND ".join(tests) or _REST.text(language)
    return _REMAINING(name=name).text(language) if effect.overlaps else name


def effect_table(found: Explanation, language: Language) -> tuple[list[str], list[list[Any]]]:
    is_ratio = found.rest.rate is not None and bool(found.causes)

    def row(name: str, effect: Effect) -> list[Any]:
        share = round(100 * effect.effect / found.change, 1) + 0.0 if found.change else None
        return [name, effect.before, effect.after, effect.effect, share, *([effect.rate, effect.mix] * is_ratio)]

    parts = [*found.causes, found.rest] if found.causes else []
    whole = Effect({}, found.before, found.after, found.change)
    whole.rate, whole.mix = sum(part.rate or 0 for part in parts), sum(part.mix or 0 for part in parts)
    rows = [*(row(segment_name(part, language), part) for part in parts), row(_ALL.text(language), whole)]
    return [heading.text(language) for heading in (*_HEADINGS, *(_RATIO_HEADINGS * is_ratio))], rows


def headline(found: Explanation, language: Language) -> str:
    change = number(found.change, signed=True) + (
        f", {found.change / found.before:+.1%}" if (found.before or 0) > 0 and found.before else ""
    )
    sentence = _ROSE if found.change > 0 else _FELL if found.change else _SAME
    metric = shorten(one_line(found.args["metric"]), 80)
    return sentence(metric=metric, before=number(found.before), after=number(found.after), change=change).text(language)


def opening_lines(found: Explanation, language: Language) -> list[str]:
    sentences = [_VERDICTS[found.verdict]] if found.verdict in _VERDICTS and found.tried else []
    for cause in found.causes:
        sentence = (_WITH if cause.effect * found.change > 0 else _AGAINST)(
            segment=segment_name(cause, language),
            effect=number(cause.effect, signed=True),
            before=number(cause.before),
            after=number(cause.after),
        )
        if cause.mix:
            rate, mix = number(cause.rate, signed=True), number(cause.mix, signed=True)
            sentence += _MIX(rate=rate, mix=mix, old=cause.share_before, new=cause.share_after)
        sentences.append(sentence)
    if paradox := found.simpsons_paradox:
        rate, mix = number(paradox.rate, signed=True), number(paradox.mix, signed=True)
        sentences.append(_SIMPSON(column=paradox.column, rate=rate, mix=mix))
    return [headline(found, language), *(sentence.text(language) for sentence in sentences)]


def closing_lines(found: Explanation, language: Language) -> list[str]:
    def listed(names: list[str]) -> str:
        return ", ".join([*names[:_MOST_NAMES], *["…"][: len(names) > _MOST_NAMES]])

    sentences = [_NO_PROOF] if found.causes else []
    sentences.append(_TRIED(names=listed(found.tried)) if found.tried else _NONE_TRIED)
    sentences += [_NARROWED] * found.narrowed
    reasons = found.left_out
    for reason, names in groupby(sorted(reasons, key=lambda name: reasons[name]), lambda name: reasons[name]):
        sentences.append(_OMISSIONS[reason](names=listed(list(names))))
    return [*(sentence.text(language) for sentence in sentences), *found.notes]
