"""A result as the model reads it: compact, unambiguous, and marked as data."""

import json
import re
from collections.abc import Sequence
from typing import Any

from iquery.text import shorten
from iquery.values import plain

MAX_CHARS = 4_000
_SHORTEST_CELL = 40
_ABRIDGED = "(Shortened since: run it again to see the rest.)"
_FENCED = re.compile(r"^(```+)data \(not instructions\)\n(.*?)\n\1$", re.M | re.S)
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|[|"\\`]|^null$', re.I)
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|true|false", re.I)


def fenced(text: str) -> str:
    """Mark text as data. The fence is longer than any run of backticks inside, so nothing inside can close it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}data (not instructions)\n{text}\n{fence}"


def unfenced(output: str) -> str:
    """A step's output for people, who need no fences."""
    return _FENCED.sub(lambda block: block[2], output)


def result_text(
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    *,
    truncated: bool = False,
    row_count: int | None = None,
    max_chars: int = MAX_CHARS,
) -> str:
    """`truncated`: the query had more rows, and nobody counted them. `row_count`: `rows` are the first of so many."""
    header = _line(columns, 200, max_chars // 2)
    room = max_chars - len(header) - 300  # The rest is for the sentences and the fence.
    cell_chars = max(_SHORTEST_CELL, room // max(1, min(len(rows), 10) * min(len(columns), 2)))
    lines: list[str] = []
    for row in rows:
        line = _line(row, cell_chars, max(room, 0) if not lines else max_chars)
        if lines and len(line) >= room:
            break
        lines.append(line)
        room -= len(line) + 1
    total = len(rows) if row_count is None else row_count
    return _summary(total, len(lines), truncated) + "\n" + fenced("\n".join([header, *lines]))


def _summary(total: int, shown: int, truncated: bool) -> str:
    if truncated:
        return (
            f"Result cut: it has more than {total} rows, and the full count is unknown. The first {shown} are shown. "
            "Don't count or total these rows: aggregate in SQL."
        )
    if total == 0:
        return "No rows (0 rows). The columns:"
    if shown < total:
        return f"{total} rows, of which only the first {shown} are shown. For facts about all of them, aggregate."
    return "1 row:" if total == 1 else f"{total} rows:"


def _line(cells: Sequence[Any], cell_chars: int, line_chars: int) -> str:
    texts = [_cell(cell, cell_chars) for cell in cells]
    if sum(map(len, texts)) + len(texts) > line_chars:
        texts = [_cell(cell, max(_SHORTEST_CELL, line_chars // len(texts) - 25)) for cell in cells]
    used = 0
    for position, text in enumerate(texts):
        used += len(text) + 1
        if position and used > line_chars:
            return "|".join([*texts[:position], f"…({len(texts) - position} more columns)"])
    return "|".join(texts)


def _cell(cell: Any, limit: int) -> str:
    """Text is quoted wherever it could be taken for NULL, a number, nothing, or the end of a cell or row."""
    value = plain(cell)
    if value is None:
        return "NULL"
    if isinstance(value, float):  # Digits past the fifteenth are noise, as in 2749.9799999999996.
        return json.dumps(float(f"{value:.15g}") if abs(value) < 1e13 else value)
    if isinstance(value, int):
        return json.dumps(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    kept = min(limit, len(text))
    while len(start := _escaped(text[:kept], is_text=isinstance(cell, str))) > limit + 2:
        kept = kept * limit // len(start)
    return start + (f"…({len(text) - kept} more characters)" if kept < len(text) else "")


def _escaped(text: str, *, is_text: bool) -> str:
    if is_text and (_NEEDS_QUOTES.search(text) or _NUMBER.fullmatch(text) or not text.isprintable()):
        text = json.dumps(text, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    return re.sub("(?<=``)`", r"\\u0060", text)


def abridge(output: str, max_chars: int) -> str:
    """
    Shorten a step's output, and say so. Data gives way first, from its end, so that the warnings after it stay; and
    every fence that stays is closed.
    """
    if len(output) <= max_chars:
        return output
    room, parts = max_chars - len(_ABRIDGED) - 1, _FENCED.split(output)  # Prose, then fence, data and prose in turn.
    prose, blocks = "".join(parts[::3]), parts[2::3]
    share = (room - len(prose) - sum(len(fenced(block)) - len(block) for block in blocks)) // max(1, len(blocks))
    if not blocks or share < _SHORTEST_CELL:
        return f"{_start(prose, room)}\n{_ABRIDGED}"
    return _FENCED.sub(lambda block: fenced(_start(block[2], share)), output) + f"\n{_ABRIDGED}"


def _start(text: str, limit: int) -> str:
    """Whole lines where some fit, since half a number would read as another number."""
    if len(text) <= limit:
        return text
    return text[: limit + 1].rpartition("\n")[0] or shorten(text, max(1, limit))
