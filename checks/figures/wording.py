"""What the check tells the reader and the model, in the thread's language."""

import math
from dataclasses import dataclass

from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.quantities import Quantity
from iquery.text import Language, one_line, shorten

_PHRASES = {
    "unsupported_number": ("No result supports these figures: {items}.", "以下数字没有查询结果支持：{items}。"),
    "wrong_claim": ("The results contradict “{text}”: {reason}.", "查询结果与“{text}”不符：{reason}。"),
    "more": (" and {count} more", "等，另有 {count} 处"),
    "because": ("{text} ({reason})", "{text}（{reason}）"),
    "semicolon": ("; ", "；"),
    "comma": (", ", "，"),
    "row": ("row {number}", "第 {number} 行"),
    "nowhere": ("no result holds it, and it has no working", "查询结果中没有它，也没有给出算式"),
    "row_holds": ("{label} has {cells}", "{label} 的数据是 {cells}"),
    "result_holds": ("the result has {cells}", "查询结果是 {cells}"),
    "malformed": ("its working cannot be read", "它的算式无法解析"),
    "invented": ("its working uses {number}, which no result holds", "它的算式用到了 {number}，而查询结果中没有这个数"),
    "no_cells": ("its working uses no result", "它的算式没有用到任何查询结果"),
    "no_column": ("no result has a column {name}", "查询结果中没有 {name} 列"),
    "cut": ("the result with {name} was cut, so it has no total", "含 {name} 列的结果被截断了，不能据此汇总"),
    "undefined": ("{how} is not defined", "{how} 无法计算"),
    "differs": ("{how} is {value}", "{how} 等于 {value}"),
    "gone": ("the new results no longer hold {place}", "新的查询结果中已没有 {place}"),
    "belongs": ("{figure} belongs to {owner}", "{figure} 是 {owner} 的数据"),
    "went": ("it went from {first} to {second}", "实际是从 {first} 到 {second}"),
    "against": ("it is {first} against {second}", "实际是 {first} 对 {second}"),
    "the_change": ("the change is {value}", "实际变化是 {value}"),
    "highest": ("{measure} is highest for {label}, at {value}", "{measure} 最高的是 {label}，为 {value}"),
    "lowest": ("{measure} is lowest for {label}, at {value}", "{measure} 最低的是 {label}，为 {value}"),
    "change_of": ("the change in {name}", "{name} 的变化"),
    "no_name": ("no result holds it", "查询结果中没有它"),
    "change_base": (
        "a change is worked on the value that it starts from, and {how} is {value}",
        "变化幅度应以起始值为基数，{how} 等于 {value}",
    ),
    "share_base": ("it is worked on {used}, which is not the total named", "它的分母是 {used}，不是所说的总数"),
    "in_points": ("it is a difference, in points and not in per cent", "它是差值，单位应是点，而不是百分比"),
    "in_percent": ("it is a relative change, in per cent and not in points", "它是相对变化，应是百分比，而不是百分点"),
}


@dataclass(frozen=True)
class Wording:
    language: Language

    def __call__(self, key: str, /, **parts: object) -> str:
        return _PHRASES[key][self.language == "zh"].format(**parts)

    def label(self, evidence: Evidence, row: int) -> str:
        label = " / ".join(shorten(one_line(str(value)), 40) for value in list(evidence.label(row).values())[:3])
        return label or self("row", number=row + 1)

    def row(self, evidence: Evidence, row: int) -> str:
        """What a row holds."""
        cells = [
            f"{column.name} = {rounded(column.values[row])}" for column in evidence.measures if row in column.values
        ]
        listed = self("comma").join(cells[:6])
        return (
            self("row_holds", label=self.label(evidence, row), cells=listed)
            if evidence.keys
            else self("result_holds", cells=listed)
        )

    def labelled(self, quantity: Quantity) -> str:
        """The value, with its row or column where it has just one."""
        rows = {(ref.evidence, ref.row) for ref in quantity.refs}
        evidence, row = rows.pop()
        names = [self.label(evidence, row)] if not rows and row is not None and evidence.keys else []
        names += [
            column.name for column in quantity.columns if len(quantity.columns) == 1 and (column.time or not names)
        ]
        return rounded(quantity.value) + (f" ({', '.join(names)})" if names else "")

    def measure(self, quantity: Quantity) -> str:
        return quantity.core.written(
            lambda ref, _: (f"{ref.of}({{}})" if ref.row is None else "{}").format(
                ref.column.name if ref.column else ""
            )
        )


def rounded(value: float) -> str:
    if not math.isfinite(value) or abs(value) < 1:
        return f"{value:.4g}"
    return f"{value:,.{2 if abs(value) >= 100 else 3}f}".rstrip("0").removesuffix(".")
