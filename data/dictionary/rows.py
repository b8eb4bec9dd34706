"""The rows of a table in a dictionary, whether Markdown or CSV."""

import re
from collections.abc import Iterable, Sequence

from iquery.data.dictionary.entries import DictionaryEntry
from iquery.data.dictionary.phrases import (
    bare,
    inline_labels,
    is_glossary,
    listed_values,
    make_term,
    split_list,
    take_synonyms,
    value_labels,
)
from iquery.text import one_line

# The first pattern that fits a whole header cell, without its spaces and punctuation, gives its role.
_ROLES = {
    "number": r"|no|n|序号|序號|编号",
    "table": r"(original)?table(name)?|(数据|所属)?表(名称?)?|資料表",
    "term": r"(business)?(term|metric|kpi|concept)s?(name)?|(业务)?(术语|名词|指标)(名称?)?",
    "column": r"(original)?(column|field|variable|attribute|col)s?(name)?|name"
    r"|(字段|列|欄位|变量|属性)(英文)?(名[称稱]?)?|名称|英文名称?",
    "type": r"(data|column|field)?type|dataformat|(数据|字段|資料)?(类型|類型|型別)",
    "synonyms": r"synonyms?|alias(es)?|also(called|knownas)|aka|label|(display|business|chinese)name"
    r"|别名|別名|同义词|(字段)?中文名称?",
    "labels": r"values?(explanation|description|meaning|label)s?|codes|(取值|值|枚举值?|代码)(说明|解释|含义|說明)",
    "range": r"(value)?range|(allowed|possible|valid)?values|enum|取值(范围|範圍)?|值域|枚举值?|可选值",
    "description": r"(column|field|table)?(description|meaning|definition|comment|explanation|note|remark)s?"
    r"|(字段|业务)?(描述|说明|說明|含义|解释|注释|备注|定义|口径)",
}
_LINE_END = re.compile(r"(?<![:：;；,，.。\s])\s*\n")
_EMPTY = {"", "-", "--", "—", "/", "n/a", "无"}


def _role(header: str) -> str:
    squeezed = re.sub(r"[\W_]+", "", header).casefold()
    halves = [squeezed, re.sub(r"[^a-z]", "", squeezed) or squeezed]  # A bilingual header is known by its English.
    return next((role for text in halves for role, pattern in _ROLES.items() if re.fullmatch(pattern, text)), "other")


def is_header(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(_role(cell) in ("column", "table", "term") for cell in cells)


def row_entries(
    headings: tuple[str, ...], header: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]]
) -> list[DictionaryEntry]:
    """Each row comes with the number of its line."""
    titles = [bare(cell) for cell in header]
    roles = _roles(titles, is_glossary(headings))
    entries: list[DictionaryEntry] = []
    for line, row in rows:
        cells = [one_line(_LINE_END.sub("; ", cell.strip()).replace("**", "").replace("\\_", "_")) for cell in row]
        if not any(cells):
            continue
        entry = DictionaryEntry(
            headings, " | ".join(cells).rstrip(" |"), header=" | ".join(titles).rstrip(" |"), line=line
        )
        spare = [""] * len(cells)  # Cells beyond the header are kept, as description.
        for role, title, cell in zip([*roles, *spare], [*titles, *spare], cells, strict=False):
            if cell.casefold() not in _EMPTY:
                _fill(entry, role, title, cell)
        if "table" in roles and not entry.table and entries:
            entry.table = entries[-1].table  # As under a merged cell.
        if "term" in roles and entry.name:
            entry.term = make_term(entry.name, entry.description, entry.synonyms)
        entries.append(entry)
    return entries


def _roles(titles: Sequence[str], in_glossary: bool) -> list[str]:
    roles = [_role(title) for title in titles]
    stored = [role == "column" and "original" in title.casefold() for role, title in zip(roles, titles, strict=True)]
    if any(stored):  # Beside the stored name, wherever it stands, any other is a friendly one.
        roles = ["synonyms" if role == "column" and not own else role for role, own in zip(roles, stored, strict=True)]
    if not {"column", "table", "term"} & set(roles):
        # Headers in a language that is not listed: the first cell may still turn out to be a column's name.
        first = next((position for position, role in enumerate(roles) if role != "number"), 0)
        roles[first : first + 1] = ["column"]
    if in_glossary and "term" not in roles and "column" in roles:
        roles[roles.index("column")] = "term"
    return roles


def _fill(entry: DictionaryEntry, role: str, title: str, cell: str) -> None:
    if role == "table":
        entry.table = bare(cell)
    elif role in ("column", "term") and not entry.name:
        entry.name = bare(cell)
    elif role in ("column", "synonyms"):
        entry.synonyms += split_list(bare(cell))
    elif role in ("labels", "range") and (labels := _values(entry, role, cell)):
        entry.value_labels |= {value: names or entry.value_labels.get(value, []) for value, names in labels.items()}
    elif role not in ("number", "type"):
        text, synonyms = take_synonyms(cell)
        entry.synonyms += synonyms
        entry.value_labels |= inline_labels(cell)
        text = f"{title}: {text}" if role in ("range", "other") and title else text
        entry.description = "; ".join(filter(None, [entry.description.rstrip(".。"), text]))


def _values(entry: DictionaryEntry, role: str, cell: str) -> dict[str, list[str]]:
    labels = value_labels(cell, known=entry.value_labels)
    if labels and len(spaced := inline_labels(cell)) > len(labels):  # 0=no 1=yes
        return spaced
    return labels or (listed_values(cell) if role == "range" else {})
