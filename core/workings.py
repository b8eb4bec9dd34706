"""Takes workings, as in `26.5%[=1869/7043]`, out of a model's text, whole or as it streams. Code keeps its own."""

import re
from dataclasses import dataclass

_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_MAY_BECOME_A_FENCE = re.compile(r"[ \t>]*(?:[-*+] *|\d{1,3}(?:[.)] *)?)?(?:`{0,2}|~{0,2}|```.*|~~~.*)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_NEXT = re.compile(r"\\[\\`\[]|(?P<opening> ?(?P<quote>`?)[\[［【] ?[=＝])|(?P<ticks>`+)")
_UNDECIDED_END = re.compile(r"(?: ?`?[\[［【] ?| ?`| |\\)\Z")
_BRACKET = re.compile(r"(?P<opens>[\[［【])|[\]］】]")
_DEEPEST = 3
_UNCLOSED = re.compile(r"(?:[-+*/(]+ ?| ?[-+*/] ?|[a-z]+\(\w*|\d+(?:[.,]\d+)*|\))*")


@dataclass(frozen=True)
class WrittenWorking:
    position: int  # Where it stood, in the text without workings.
    expression: str


class WorkingFilter:
    """However a text is cut into pieces, the same text comes out. What may yet open a working is held back."""

    def __init__(self) -> None:
        self.workings: list[WrittenWorking] = []
        self._held = ""
        self._length = 0
        self._line = ""  # What has been let through of the current line.
        self._fence = ""
        self._has_started = self._in_code = self._in_list = False
        self._may_indent = True

    def feed(self, piece: str) -> str:
        *lines, rest = (self._held + piece).split("\n")
        shown = "".join(self._read(line, whole=True) + self._end_line() for line in lines)
        return shown + self._read(rest, whole=False)

    def close(self) -> str:
        return self._read(self._held, whole=True)

    def _end_line(self) -> str:
        if self._line.strip():
            self._in_list = bool(_LIST_ITEM.match(self._line)) or (self._in_list and self._line[0] in " \t")
        self._may_indent = not self._line.strip() or (self._in_code and not self._fence)
        self._line, self._has_started, self._length = "", False, self._length + 1
        return "\n"

    def _read(self, text: str, *, whole: bool) -> str:
        self._held = ""
        if not self._has_started:
            if not whole and _MAY_BECOME_A_FENCE.fullmatch(text):
                self._held = text
                return ""
            self._start_line(text)
        shown = text if self._in_code else self._outside_code(text, whole)
        self._line, self._length = (self._line + shown)[:80], self._length + len(shown)
        return shown

    def _start_line(self, text: str) -> None:
        self._has_started, fence = True, _FENCE.match(text)
        indented = self._may_indent and not self._in_list and text.startswith(("    ", "\t"))
        self._in_code = bool(self._fence or fence or indented)
        if fence and not self._fence:
            self._fence = fence[1]
        elif fence and fence[1].startswith(self._fence):
            self._fence = ""

    def _outside_code(self, text: str, whole: bool) -> str:
        limit = len(text)
        if not whole and (undecided := _UNDECIDED_END.search(text, max(0, limit - 4))):
            limit = undecided.start()
        parts: list[str] = []
        kept = at = length = 0
        while (found := _NEXT.search(text, at)) and found.start() < limit:
            end = _end_of(found, text, whole)
            if end is None:
                limit = found.start() - (text[kept : found.start()].endswith(" "))
                break
            at, limit = end, max(limit, end)
            if found["opening"]:
                parts.append(text[kept : found.start()])
                length, kept = length + len(parts[-1]), end
                expression = text[found.end() : end].removesuffix(found["quote"]).rstrip("]］】")
                self.workings.append(WrittenWorking(self._length + length, expression.strip()))
        self._held = text[limit:]
        return "".join(parts) + text[kept:limit]


def _end_of(found: re.Match[str], text: str, whole: bool) -> int | None:
    """Of the working, inline code or escape that starts here. None where the rest of the line will tell."""
    if ticks := found["ticks"]:
        closing = re.compile(f"(?<!`){ticks}(?!`)").search(text, found.end())
        if closing and (whole or closing.end() < len(text)):
            return closing.end()
        return found.end() if whole else None
    if not found["opening"]:
        return found.end()
    depth = 1
    for bracket in _BRACKET.finditer(text, found.end()):
        depth += 1 if bracket["opens"] else -1
        if depth > _DEEPEST or (not whole and found["quote"] and bracket.end() == len(text)):
            break
        if depth == 0:
            return bracket.end() + bool(found["quote"] and text.startswith("`", bracket.end()))
    unclosed = _UNCLOSED.match(text, found.end())
    return unclosed.end() if whole and unclosed else None


def split_workings(draft: str) -> tuple[str, list[WrittenWorking]]:
    """The text as a reader sees it, and the workings that it held."""
    reader = WorkingFilter()
    return reader.feed(draft) + reader.close(), reader.workings


def without_workings(draft: str) -> str:
    return split_workings(draft)[0]
