"""The part of a Markdown text that makes claims: no code, links or numbering."""

import re
from collections.abc import Iterator

_HALF_WIDTH = str.maketrans("０１２３４５６７８９％．＋－−\u2011\u00a0\u2009\u202f", "0123456789%.+---   ")
_GROUP_MARK = re.compile(r"(?<=\d)(?:[\u00a0\u2009\u202f]|\{,\})(?=\d{3}(?!\d))")  # As typesetters and LaTeX write it.
_EMPHASIS = re.compile(r"\*\*|__(?=\d)|(?<=\d)__|(?<=\d)\*(?![\d*])|(?<![\d*])\*(?=\d)|\\(?=[-.$%|_*#+(){}\[\]])")
_CODE_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n.*?(?:^[ \t]*\1|\Z)|```.+?```", re.S | re.M)
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_NUMBER_OR_NAME = re.compile(r"[-+$€£¥]?\d[\d,.]*%?|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)
_LIST_MARK = re.compile(
    r"^([ \t>]*)(?:[-*+•] +)?(?:\d{1,3}[.)](?=[ \t]|[^\W\d])|\d{1,3}[、）]|[(（]\d{1,2}[)）]|[+•] )", re.M
)
_NOT_A_CLAIM = re.compile(
    r"""
    ^\#{1,6}[ ]*\d{1,2}(?:\.\d{1,2})*[.、)](?!\d) | ^\#{2,6}[ ]*\d\.\d(?=[ ])          # a heading's number
    | (?<=[:;：；])[ ]?[(（]?\d[)）] | \[\^?\d{1,2}\]
    | \b(?:steps?|figure|fig\.|table|chart|query|option|section|phase)[ ]\#?\d{1,2}(?![\d%]|[.,]\d)
    | 第[ ]?\d{1,3}[ ]?[步名位章节次季周行列]? | (?:步骤|图|方案)[ ]?\d{1,2}(?![\d%]|[.,]\d)
    | \]\([^)\s]*\) | https?://[!-~]+ | (?<![\w/])(?:[a-z]:\\|~?/)[a-z_.][!-~]*[/\\][!-~]+
    | &\#\d+;
    """,
    re.X | re.M | re.I,
)
_TABLE_RULE = re.compile(r"\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*")
_RANK_HEADER = re.compile(r"\s*(?:#|no\.?|rank(?:ing)?|position|row|序号|排名|名次)?\s*", re.I)


def plain_digits(text: str) -> str:
    return _GROUP_MARK.sub(",", text).translate(_HALF_WIDTH)


def claims_in(markdown: str) -> str:
    text = _CODE_BLOCK.sub(" ", plain_digits(markdown))
    text = _INLINE_CODE.sub(lambda code: code[1] if _NUMBER_OR_NAME.fullmatch(code[1]) else " ", text)
    return _NOT_A_CLAIM.sub(" ", _LIST_MARK.sub(r"\1- ", _EMPHASIS.sub("", text)))


def passages(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line or table cell, as its line's number, its text, and the heading of its column if it has one."""
    lines = text.split("\n")
    headers: list[str] = []
    row = 0
    for number, line in enumerate(lines):
        if "|" not in line:
            headers = []
            yield number, line, ""
        elif _TABLE_RULE.fullmatch(line):
            headers, row = _cells(lines[number - 1]), 0
        else:
            row += 1
            for position, cell in enumerate(_cells(line)):
                header = headers[position] if position < len(headers) else ""
                is_rank = headers and position == 0 and cell.strip() == str(row) and _RANK_HEADER.fullmatch(header)
                if not is_rank:
                    yield number, cell, header


def list_lengths(claims: str) -> set[int]:
    """How many items each list or table has, since an answer may count what it lists."""
    lengths, items = set(), 0
    for line in claims.split("\n"):
        if "|" in line and _TABLE_RULE.fullmatch(line):
            items = 0
        elif line.lstrip().startswith(("- ", "* ", "|")):
            items += 1
        elif line.strip() and not line.startswith("  "):
            lengths.add(items)
            items = 0
    return (lengths | {items}) - {0, 1}


def _cells(line: str) -> list[str]:
    return line.strip().removeprefix("|").removesuffix("|").split("|")
