"""Puts new files in the place of a thread's old ones.

A new file is loaded under its old one's table name, and the queries are left alone. So the dictionary, the metrics
and the rules that hide columns hold for it too.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import PurePath
from typing import Any

from sqlglot import exp

from iquery.app.reports.labels import Labels
from iquery.data.dataset import Dataset
from iquery.data.sources.query import tables_in
from iquery.errors import SetupError, ToolError
from iquery.nodes.state import SourceRef
from iquery.records import Turn

Tables = dict[str, set[str]]  # Each table's columns, all in lower case.
Opener = Callable[[SourceRef], Dataset]


def with_old_names(db: Any, old: SourceRef, opened: Opener, say: Labels) -> tuple[Any, list[str]]:
    """DataFrames under the names of the tables whose columns they have, and what to tell the user. Others stay."""
    frames = db if isinstance(db, Mapping) else {"data": db} if hasattr(db, "columns") else {}
    given = {str(name): {str(each).lower() for each in getattr(frames[name], "columns", ())} for name in frames}
    with suppress(SetupError):
        before = _tables(opened(old)) if given else {}
        missing = {name: columns for name, columns in before.items() if name not in map(str.lower, given)}
        if names := _paired(missing, {name: columns for name, columns in given.items() if name.lower() not in before}):
            notices = [say("stands_in", *pair) for pair in names.items()]
            return {names.get(name, name): frame for name, frame in frames.items()}, notices
    return db, []


def with_stand_ins(
    old: SourceRef, new: SourceRef, script: Sequence[Turn], opened: Opener, say: Labels
) -> tuple[SourceRef, list[str]]:
    """The source to run on, and what to tell the user of it."""
    present = _tables(opened(new))
    try:
        before = _tables(opened(old))
    except SetupError:  # Last month's file may be gone.
        before = _tables_queried(script, opened(new), present)
    missing = {name: columns for name, columns in before.items() if name not in present}
    spare = {name: columns for name, columns in _tables(opened(new), "files").items() if name not in before}
    names = _paired(missing, spare)
    notices = [say("stands_in", given, replaced) for given, replaced in names.items()]

    kept = []
    for reference in old["db"] if len(new["db"]) < len(old["db"]) else ():
        with suppress(SetupError):
            if not _tables(opened({**old, "db": [reference]})).keys() & {*present, *names.values()}:
                kept.append(reference)
                notices.append(say("kept", PurePath(reference.partition("?")[0]).name))
    renamings = [old["reading"].get("table_names"), *map("=".join, names.items())]
    reading = {**new["reading"], "table_names": ",".join(filter(None, renamings))}
    return {**new, "db": [*kept, *new["db"]], "reading": {name: how for name, how in reading.items() if how}}, notices


def _tables(dataset: Dataset, source: str | None = None) -> Tables:
    tables = (
        table for catalog in dataset.catalogs if source in (None, catalog.source.name) for table in catalog.tables
    )
    return {table.name.lower(): {column.name.lower() for column in table.columns} for table in tables}


def _tables_queried(script: Sequence[Turn], dataset: Dataset, present: Tables) -> Tables:
    """With the columns that the queries name, and that none of their other tables explains."""
    tables: Tables = {}
    for step in (step for turn in script for step in turn.steps if step.language == "sql"):
        with suppress(ToolError):
            tree = dataset.catalog(step.args.get("source")).source.parse(step.code).tree
            made = {node.alias.lower() for node in tree.find_all(exp.Alias)}
            read = {table.name.lower() for table in tables_in(tree)}
            explained = made.union(*(present.get(name, ()) for name in read))
            for name in read:
                tables.setdefault(name, set()).update({c.name.lower() for c in tree.find_all(exp.Column)} - explained)
    return tables


def _paired(missing: Mapping[str, set[str]], spare: Mapping[str, set[str]]) -> dict[str, str]:
    """The old name for each new table: by columns, then by the words of their names. A tie is left alone."""

    def likeness(pair: tuple[str, str]) -> tuple[float, int, int]:
        given, replaced = pair
        share = len(spare[given] & missing[replaced]) / len(missing[replaced]) if missing[replaced] else 1
        return share, -len(spare[given] ^ missing[replaced]), len(set(given.split("_")) & set(replaced.split("_")))

    pairs = sorted((pair for pair in product(spare, missing) if likeness(pair)[0] >= 0.5), key=likeness, reverse=True)
    names = {}
    while pairs:
        best, *pairs = pairs
        rivals = [pair for pair in pairs if pair[0] == best[0] or pair[1] == best[1]]
        if all(likeness(rival) < likeness(best) for rival in rivals):
            names[best[0]] = best[1]
        pairs = [pair for pair in pairs if pair not in rivals]
    return names
