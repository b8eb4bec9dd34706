"""Tables whose parents and children are all real rows: account trees, pivot tables, a country above its regions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from iquery.data.files.layout.figures import FigureRow, TableFigures, agree
from iquery.data.files.layout.header import Body
from iquery.data.files.layout.labels import names_everything
from iquery.data.files.layout.table import GridTable
from iquery.data.files.names import counted
from iquery.data.files.staging import list_sql
from iquery.data.files.types.cells import kind_of

_MOSTLY = 0.6  # Debit and credit balances offset each other, so not every parent adds up.

_Children = dict[int, list[FigureRow]]
"""By the parent's line."""


@dataclass(frozen=True)
class RowTree:
    parents: set[int]
    levels: dict[int, int]
    """By line, for the rows below the top level, which is 1."""


def find_tree(
    rows: Sequence[FigureRow], figures: TableFigures, body: Body, kept: Collection[int] = ()
) -> RowTree | None:
    """The hierarchy that codes or indents suggest, if it adds up; or else one that the arithmetic alone shows."""
    for children in _proved(rows, figures, body):
        children |= _root_above(rows, children)
        parent_of = {row.line: line for line, members in children.items() if line not in kept for row in members}
        levels = {}
        for line in parent_of:
            above, levels[line] = line, 1
            while above in parent_of:
                above, levels[line] = parent_of[above], levels[line] + 1
        return RowTree(set(parent_of.values()), levels) if parent_of else None
    return None


def _root_above(rows: Sequence[FigureRow], children: _Children) -> _Children:
    """The first or last row, if it sums up the top level although its code or indent does not say so."""
    members = {row.line for found in children.values() for row in found}
    top = [row for row in rows if row.line not in members]
    for root, others in ((top[0], top[1:]), (top[-1], top[:-1])):
        if root.line not in children and len(others) > 1 and _summing(root, others):
            return {root.line: others}
    return {}


def mark_tree(table: GridTable, tree: RowTree) -> None:
    grid = table.grid
    lines = sorted(tree.parents | set(tree.levels))
    marks = {
        "line": list_sql(lines, "BIGINT"),
        "is_leaf": list_sql([line not in tree.parents for line in lines], "BOOLEAN"),
        "level": list_sql([tree.levels.get(line, 1) for line in lines], "INTEGER"),
    }
    grid.staging.run(f"""
        ALTER TABLE {grid.name} ADD COLUMN IF NOT EXISTS is_leaf BOOLEAN;
        ALTER TABLE {grid.name} ADD COLUMN IF NOT EXISTS level INTEGER;
        UPDATE {grid.name} SET is_leaf = marks.is_leaf, level = marks.level
        FROM (SELECT {", ".join(f"unnest({values}) AS {name}" for name, values in marks.items())}) AS marks
        WHERE marks.line = {grid.name}.line""")
    table.is_tree = True
    count = len(tree.parents)
    table.notes.append(
        f"found the sums of other rows in {counted(count, 'row')} ({table.starting(count, min(tree.parents))}); "
        "the added column is_leaf is false there"
    )


def _proved(rows: Sequence[FigureRow], figures: TableFigures, body: Body) -> Iterator[_Children]:
    for is_under, fewest in _relations(rows, figures, body):
        for ordered in (rows, rows[::-1]):
            if (children := _nest(ordered, is_under)) and _adds_up(rows, children, fewest):
                yield children
    dates = [n for n, index in enumerate(figures.label_columns) if body.kinds.get(index) == "date"]
    has_names = any(index not in body.kinds for index in figures.describing)
    # Rows with dates of their own are events, whatever their figures happen to be.
    if has_names and not any(len({row.labels[n] for row in rows} - {""}) > 1 for n in dates):
        for ordered in (rows[::-1], rows):
            for position in range(len(figures.series)):
                if (groups := _by_arithmetic(ordered, position)) and _is_no_chance(rows, groups, figures):
                    yield groups


def _relations(
    rows: Sequence[FigureRow], figures: TableFigures, body: Body
) -> Iterator[tuple[Callable[[FigureRow, FigureRow], bool], int]]:
    """Ways in which one row may lie under another, each with the fewest parents that must add up."""
    if any(row.indent for row in rows):
        yield (lambda row, above: row.indent > above.indent), 1
    for n, index in enumerate(figures.label_columns[:3]):
        if body.kinds.get(index) == "date" and all(kind_of(row.labels[n]) == "date" for row in rows[:50]):
            continue
        codes = {
            row.line: row.labels[n].partition(" ")[0] if row.labels[n][:1].isdigit() else row.labels[n] for row in rows
        }
        yield _by_code(codes), 1
        yield _by_code({line: code.rstrip("0.-") for line, code in codes.items()}), 2  # 1000, 1100, 1110


def _by_code(codes: dict[int, str]) -> Callable[[FigureRow, FigureRow], bool]:
    def is_under(row: FigureRow, above: FigureRow) -> bool:
        code, prefix = codes[row.line], codes[above.line]
        rest = code.removeprefix(prefix)
        is_sibling = "." in prefix and rest.isdecimal() and len(prefix.rpartition(".")[2]) == 1  # 1.10 beside 1.1
        is_code = any(map(str.isdigit, prefix)) or rest.lstrip()[:1] in ":/>_-."  # Batman II is not under Batman.
        return rest not in ("", code) and is_code and not is_sibling

    return is_under


def _nest(rows: Sequence[FigureRow], is_under: Callable[[FigureRow, FigureRow], bool]) -> _Children:
    children: _Children = defaultdict(list)
    path: list[FigureRow] = []
    for row in rows:
        while path and not is_under(row, path[-1]):
            path.pop()
        if path:
            children[path[-1].line].append(row)
        path.append(row)
    return children


def _summing(parent: FigureRow, members: Sequence[FigureRow]) -> list[int]:
    """The series in which the parent holds its members' sum."""
    sums = (sum(row.values[position] or 0 for row in members) for position in range(len(parent.values)))
    return [position for position, total in enumerate(sums) if agree(parent.values[position], total)]


def _adds_up(rows: Sequence[FigureRow], children: _Children, fewest: int) -> bool:
    parents = [row for row in rows if row.line in children]
    summing = {row.line: _summing(row, children[row.line]) for row in parents}
    for position in range(len(rows[0].values)):
        stated = [
            row for row in parents if row.values[position] and any(c.values[position] for c in children[row.line])
        ]
        agreeing = [row for row in stated if position in summing[row.line]]
        # An only child equals its parent, but so does any row in a column of few values.
        distinct = len({row.values[position] for row in rows}) >= len(rows) - len(agreeing) > 1
        if not distinct or fewest > 1:
            stated = [row for row in stated if len(children[row.line]) > 1]
        if sum(position in summing[row.line] for row in stated) >= max(fewest, _MOSTLY * len(stated)):
            return True
    return False


def _by_arithmetic(rows: Sequence[FigureRow], position: int) -> _Children | None:
    """With members before their parents: a tree in which every row is a group's member or its sum."""
    children: _Children = {}
    waiting: dict[int, list[FigureRow]] = defaultdict(list)  # By height: the rows that have no parent yet.
    sums: dict[int, float] = defaultdict(float)
    for row in rows:
        value = row.values[position]
        lowest = min(waiting, default=0)
        height = lowest + 1 if waiting and agree(value, sums[lowest]) else 0
        if height:
            children[row.line] = waiting.pop(lowest)
            del sums[lowest]
        waiting[height].append(row)
        sums[height] += value or 0
    if 0 not in waiting:
        return children
    # Two equal neighbours pass for a group above, and would hide a plain total.
    *members, last = rows
    return {last.line: members} if position in _summing(last, members) else None


def _is_no_chance(rows: Sequence[FigureRow], children: _Children, figures: TableFigures) -> bool:
    groups = [(row, children[row.line]) for row in rows if len(children.get(row.line, ())) > 1]
    if len(groups) != 1:
        # In a column of ones and twos, much adds up by itself.
        varied = [members for _, members in groups if len({member.values for member in members}) > 1]
        return len(varied) >= max(2, len(children) / 2) and len({row.values for row, _ in groups}) > 1
    [(parent, members)] = groups
    summing = _summing(parent, members)
    if len(members) < len(rows) - 1:
        return False
    terms = max(sum(bool(row.values[position]) for row in members) for position in summing)
    is_named = any(map(names_everything, parent.labels))
    return is_named or terms >= 5 or (terms >= 3 and figures.count_columns(summing) > 1)
