"""Where an answer names a result's rows, by their labels, and its columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from iquery.checks.figures.results.evidence import Evidence, Series
from iquery.checks.figures.text.dates import periods_in
from iquery.checks.figures.text.prose import Prose, plain_digits

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|(?<=\d)\+|[<>…]")
_JOINS = re.compile(r"(?:[年月]|'s)? ?(?:,|,? ?(?:and|or|&)(?: the)?|[、，和与及/]|以及) ?")
_ENDING = re.compile(r"(?<=ss)(?:es|ful)$|(?<!s)s$")
# Words that any sentence may hold, whatever the labels are.
EVERYDAY = frozenset({
    "a", "an", "the", "i", "it", "is", "in", "on", "at", "of", "to", "and", "or", "by", "for", "no", "not", "non",
    "yes", "none", "all", "any", "one", "two", "three", "four", "five", "new", "old", "other", "total", "top", "high",
    "low", "more", "most", "less", "very", "per", "each", "with", "without", "first", "last", "next", "over", "under",
    "up", "down", "this", "that", "true", "false", "average", "number", "count", "sum", "avg", "n", "num",
    "是", "否", "无", "有", "高", "中", "低", "其他",
})  # fmt: skip
_LONGEST_LABEL = 8  # Words. Past that a text is prose, and only its whole names the row.

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Naming:
    """A label in the text, or several in a row, as in "Ada, Bo and Cy"."""

    start: int
    end: int
    evidence: Evidence
    key: Series | None  # The column of labels. None where a period names columns, as 2024 does `sales_2024`.
    members: tuple[frozenset[int], ...]  # For each label, the positions of its rows or columns.

    @property
    def all(self) -> frozenset[int]:
        return frozenset().union(*self.members)


def tokens_of(text: str) -> Tokens:
    return tuple(_stem(token) for token in _TOKEN.findall(plain_digits(text)))


def find_namings(prose: Prose, evidence: Evidence, aliases: Iterable[tuple[str, Series, int]] = ()) -> list[Naming]:
    """`aliases` are other words for a row's label in a column, such as translations."""
    found = list(_periods(prose, evidence))
    tokens = list(_TOKEN.finditer(prose.text))
    stems = [_stem(token[0]) for token in tokens]
    for key in evidence.keys:
        if key.periods:
            continue
        spellings = _spellings(key, set(stems))
        for alias, _, row in (entry for entry in aliases if entry[1] is key):
            spellings.setdefault(tokens_of(alias), (alias, _rows_like(key, row)))
        found += _matches(prose, key, spellings, tokens, stems)
    return _joined(prose, found)


def columns_named(text: str, evidence: Evidence) -> list[Series]:
    """The measures that share a telling word with the text. One that only shares part of another's words gives way."""
    said = set(tokens_of(text))
    shared: dict[Series, set[str]] = {}
    for column in evidence.measures:
        own = {token for token in tokens_of(column.words) if token not in EVERYDAY and token.isascii()}
        shared[column] = {word for word in own if any(_alike(word, other) for other in said)}
        shared[column] |= {pair for pair in re.findall(r"(?=([\u3400-\u9fff]{2}))", column.name) if pair in text}
        shared[column] |= {heading for heading in column.headings if heading in text}
    return [column for column, own in shared.items() if own and not any(own < other for other in shared.values())]


def _alike(word: str, other: str) -> bool:
    return word == other or (min(len(word), len(other)) >= 4 and (word.startswith(other) or other.startswith(word)))


def _stem(token: str) -> str:
    token = token.casefold()
    return _ENDING.sub("", token) if len(token) > 3 else token


def _rows_like(key: Series, row: int) -> frozenset[int]:
    return frozenset(other for other, cell in enumerate(key.cells) if cell == key.cells[row])


def _spellings(key: Series, said: set[str]) -> dict[Tokens, tuple[str, frozenset[int]]]:
    """Each label whole, and the short forms that only one label has: "Jane" and "Peacock" for "Jane Peacock"."""
    rows: dict[str, set[int]] = defaultdict(set)
    for row, cell in enumerate(key.cells):
        if isinstance(cell, str | int | float):
            rows[str(cell).removesuffix(".0")].add(row)
    whole = {tokens_of(label): label for label in rows}
    holders: dict[Tokens, set[str]] = defaultdict(set)
    for tokens, label in whole.items():
        if len(tokens) <= _LONGEST_LABEL and said.intersection(tokens):
            for start in range(len(tokens)):
                for end in range(start + 1, len(tokens) + 1):
                    holders[tokens[start:end]].add(label)
    found = {}
    for tokens, label in whole.items():
        shorts = [tokens_of(label.partition("(")[0].partition("（")[0])]
        if not re.search(r"[\d\u3400-\u9fff]", label):
            shorts += [tokens[:end] for end in range(1, min(len(tokens), _LONGEST_LABEL))]
            shorts += [tokens[-1:]] if label.istitle() else []
        shorts += [tokens[:-1]] if len(tokens) > 2 and label[-1] in "省市区县店部类" else []
        for short in shorts:
            if holders.get(short) == {label} and short not in whole and short[-1] not in EVERYDAY:
                found[short] = (label if len(short) > 1 or label.islower() else f"{label[0]}…", frozenset(rows[label]))
        if len(tokens) > _LONGEST_LABEL and said.issuperset(tokens[:_LONGEST_LABEL]):
            found |= {
                (*tokens[:end], "…"): (label, frozenset(rows[label]))
                for end in range(_LONGEST_LABEL, min(len(tokens), 150))
            }
        found[tokens] = (label, frozenset(rows[label]))
    return {tokens: entry for tokens, entry in found.items() if tokens and tokens[0] in said}


def _matches(
    prose: Prose,
    key: Series,
    spellings: dict[Tokens, tuple[str, frozenset[int]]],
    tokens: Sequence[re.Match[str]],
    stems: Sequence[str],
) -> Iterator[Naming]:
    lengths = sorted({len(spelling) for spelling in spellings}, reverse=True)
    firsts = {spelling[0] for spelling in spellings if spelling}
    free = 0
    for at, stem in enumerate(stems):
        for length in lengths if at >= free and stem in firsts else ():
            if at + length > len(stems) or not (entry := spellings.get(tuple(stems[at : at + length]))):
                continue
            start, end = tokens[at].start(), tokens[at + length - 1].end()
            if length and _is_meant(prose, start, end, entry[0], key):
                yield Naming(start, end, key.evidence, key, (entry[1],))
                free = at + length
                break


def _is_meant(prose: Prose, start: int, end: int, label: str, key: Series) -> bool:
    """A label such as "No" or 3 is only taken for one where it heads an entry, or follows its column's name."""
    written, passage = prose.text[start:end], prose.passage_at(start)
    if "\n" in written or written.count("|") > label.count("|"):
        return False
    heading = tokens_of(passage.heading_at(start))
    is_its_column = heading == tokens_of(key.name)
    if heading and not is_its_column and any(heading == tokens_of(other.name) for other in key.evidence.columns):
        return False
    if written.casefold() in EVERYDAY or re.fullmatch(r"[\d.,]+|[A-Za-z]", written):
        if (at := passage.cell_at(start)) is not None:
            fills_it = prose.text[slice(*passage.cells[at])].strip(" $€£¥") == written
            return fills_it and ((at == 0 and key is key.evidence.keys[0]) or is_its_column or not written[0].isdigit())
        if passage.is_entry and start == passage.start and prose.text[end : end + 1] == ":":
            return True
        before = tokens_of(prose.text[max(passage.start, start - 20) : start])
        return bool(before) and before[-1] in set(tokens_of(key.words)) - EVERYDAY and not key.is_measure
    if re.search(r"non-?$|非$", prose.text[max(0, start - 4) : start], re.I):
        return False
    is_short = label.endswith("…") or len(written) <= 3
    return not is_short or label[0].isupper() <= written[0].isupper()


def _periods(prose: Prose, evidence: Evidence) -> Iterator[Naming]:
    dated = [key for key in evidence.keys if key.periods]
    headed = {at: column.period for at, column in enumerate(evidence.columns) if column.period}
    for date in periods_in(prose.text) if dated or headed else ():
        for key in dated:
            times = evidence.times or key.periods
            if rows := frozenset(row for row, period in times.items() if date.holds(period)):
                yield Naming(date.start, date.end, evidence, key, (rows,))
                if evidence.times:
                    break
        if columns := frozenset(at for at, period in headed.items() if date.holds(period)):
            yield Naming(date.start, date.end, evidence, None, (columns,))


def _joined(prose: Prose, namings: Iterable[Naming]) -> list[Naming]:
    joined: list[Naming] = []
    last: dict[Series | None, int] = {}
    for naming in sorted(namings, key=lambda each: each.start):
        at = last.get(naming.key)
        join = _JOINS.fullmatch(prose.text, joined[at].end, naming.start) if at is not None else None
        if at is not None and join and (len(joined[at].members) > 1 or not re.search(", (?:and|or)|，", join[0])):
            joined[at] = replace(joined[at], end=naming.end, members=joined[at].members + naming.members)
        else:
            last[naming.key] = len(joined)
            joined.append(naming)
    return joined
