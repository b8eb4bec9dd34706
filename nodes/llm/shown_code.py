"""Finds the code in a reply's text."""

import re
from dataclasses import dataclass

from iquery.models.replies import Reply

_BLOCK = re.compile(r"```[ \t]*((?!select\s|with\s)\w+(?=\s)|)(.*?)(```|\Z)", re.DOTALL | re.IGNORECASE)
_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_QUERY = re.compile(rf"(?:\s|\(|(?>{_COMMENT}))*(?:select\b.*\S|with\s.+\bas\s*\(.*)", re.DOTALL | re.IGNORECASE)
# A query with no fence goes on past a blank line where SQL would. Prose that is taken along only fails to run, while a
# query that is cut short may give a wrong result.
_CLAUSE = (
    r"[),]|--|/\*|(?:FROM|ON|USING|OFFSET|FETCH|WINDOW|QUALIFY|from|on|using|offset|fetch|window|qualify)\b"
    r"|(?i:where|and|or|having|limit|(?:group|order) by|(?:\w+ ){0,2}join|union|intersect|except)\b"
)
_NEXT_SELECT = r"(?i:(?:(?<=\))|(?<=union)|(?<=all)|(?<=except)|(?<=intersect))\s*select\s)"
_END = rf"(?:[;。]|(?<![,(\s])(?!{_NEXT_SELECT})[ \t\r]*\n[ \t\r]*\n(?!\s*(?:{_CLAUSE}))|\Z)"
_BODY = rf"""(?>'[^'\n]*'|"[^"\n]*"|{_COMMENT}|[^;。])*?"""
_BARE = rf"[ \t]*((?:SELECT|WITH)\s{_BODY}\bFROM\s{_BODY}){_END}"
_INLINE = rf"`[ \t]*((?:SELECT|WITH)\s[^`;]*?\bFROM\s{_BODY})(?:`|{_END})"
_ON_ITS_OWN_LINE = re.compile(rf"^(?:[ \t]*{_INLINE}|{_BARE})", re.DOTALL | re.MULTILINE)
_IN_A_SENTENCE = re.compile(rf"{_INLINE}|(?:^|[:：]){_BARE}", re.DOTALL | re.MULTILINE)
_IN_EITHER_CASE = re.compile(rf"^[ \t]*((?:SELECT|WITH|select|with)\s{_BODY}){_END}", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class ShownCode:
    code: str
    text_before: str


def shown_queries(text: str, *, cut_off: bool = False, in_sentences: bool = True) -> list[ShownCode]:
    """Those in code blocks; failing that, those in the prose. Of a text that was cut off, only whole blocks."""
    fenced = [each for _, each in _blocks(text, cut_off) if _QUERY.fullmatch(each.code)]
    if fenced or cut_off:
        return fenced
    return _unfenced(text, _IN_A_SENTENCE if in_sentences else _ON_ITS_OWN_LINE)


def shown_python(text: str, *, cut_off: bool = False) -> list[str]:
    return [each.code for language, each in _blocks(text, cut_off) if language in ("python", "py")]


def first_query(reply: Reply) -> str:
    """Of a reply that was asked to be a query. What follows it only explains, or offers another."""
    found = [each for _, each in _blocks(reply.text, reply.cut_off)]
    if not reply.cut_off:
        found += [*_unfenced(reply.text, _IN_EITHER_CASE), *_unfenced(reply.text, _IN_A_SENTENCE)]
    return next((each.code for each in found if _QUERY.fullmatch(each.code)), "")


def normalized(code: str) -> str:
    """Layout, comments and case aside. Quoted text keeps its case, since a correction may change nothing else."""
    parts = re.findall(rf"('[^']*')|{_COMMENT}|([^\s;])", code, re.DOTALL)
    return "".join(quoted + other.lower() for quoted, other in parts)


def _blocks(text: str, cut_off: bool) -> list[tuple[str, ShownCode]]:
    """Each with its language."""
    whole = (found for found in _BLOCK.finditer(text) if found[3] or not cut_off)
    return [(found[1].lower(), ShownCode(found[2].strip(), text[: found.start()])) for found in whole]


def _unfenced(text: str, pattern: re.Pattern[str]) -> list[ShownCode]:
    prose = _BLOCK.sub(";\n", text)
    return [ShownCode((found[1] or found[2]).strip(), prose[: found.start()]) for found in pattern.finditer(prose)]
