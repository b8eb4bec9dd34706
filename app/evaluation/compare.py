"""Whether a result says what the gold result says."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from iquery.data.sources.guard import parse_query
from iquery.errors import ToolError
from iquery.values import plain

MOST_EXTRA_COLUMNS = 2
_TOLERANCE = 1e-6
_MOST_ASSIGNMENTS = 5_000
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d+)?")  # Not 007, which is a code.

Rows = Sequence[Sequence[Any]]
_Cell = tuple[int, Any]  # Its kind first, so that any two can be sorted.
_NULL, _NUMERIC, _TEXT = range(3)


def same_result(gold_rows: Rows, rows: Rows, ordered: bool) -> bool:
    """The order of columns doesn't count, nor do up to two extra ones. Repeated rows do."""
    if len(gold_rows) != len(rows):
        return False
    if not rows:
        return True
    gold, given = _columns(gold_rows), _columns(rows)
    if not 0 <= len(given) - len(gold) <= MOST_EXTRA_COLUMNS:
        return False
    options = [[column for column in given if _same_rows([wanted], [column], ordered)] for wanted in gold]
    assignments = islice(_assignments(options, []), _MOST_ASSIGNMENTS)
    return all(options) and any(_same_rows(gold, chosen, ordered) for chosen in assignments)


def is_ordered(sql: str, dialect: str) -> bool:
    """Whether the query itself, and not only a subquery or a window, has an ORDER BY."""
    try:
        tree = parse_query(sql, dialect)
    except ToolError:
        return False
    return bool(tree.args.get("order") or tree.unnest().args.get("order"))


def _columns(rows: Rows) -> list[list[_Cell]]:
    return [[_cell(value) for value in column] for column in zip(*rows, strict=True)]


def _cell(value: Any) -> _Cell:
    value = plain(value)
    if value is None:
        return _NULL, 0
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return _NUMERIC, float(value) if "." in value else int(value)
    return (_NUMERIC, value) if isinstance(value, int | float) else (_TEXT, str(value).removesuffix(" 00:00:00"))


def _assignments(options: list[list[list[_Cell]]], chosen: list[list[_Cell]]) -> Iterator[list[list[_Cell]]]:
    """Each way to give every gold column a column of its own. Equal columns are tried once."""
    if len(chosen) == len(options):
        yield chosen
        return
    tried: list[list[_Cell]] = []
    for column in options[len(chosen)]:
        if all(column is not taken for taken in chosen) and column not in tried:
            tried.append(column)
            yield from _assignments(options, [*chosen, column])


def _same_rows(gold: list[list[_Cell]], given: list[list[_Cell]], ordered: bool) -> bool:
    wanted, found = list(zip(*gold, strict=True)), list(zip(*given, strict=True))
    if not ordered:
        wanted.sort(key=_sort_key)
        found.sort(key=_sort_key)
    return all(all(map(_same_cell, one, other)) for one, other in zip(wanted, found, strict=True))


def _sort_key(row: Sequence[_Cell]) -> tuple[list[_Cell], Sequence[_Cell]]:
    """Rounded first, so that noise in the last digits cannot put equal rows in different places."""
    return [(kind, float(f"{value:.5g}") if kind == _NUMERIC else value) for kind, value in row], row


def _same_cell(one: _Cell, other: _Cell) -> bool:
    if one == other or not one[0] == other[0] == _NUMERIC:
        return one == other
    both_whole = one[1] % 1 == 0 and other[1] % 1 == 0  # Counts and ids are exact, however large.
    return not both_whole and math.isclose(one[1], other[1], rel_tol=_TOLERANCE, abs_tol=1e-9)
