"""Joins that nobody declared: suggested by names, then held against the rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from iquery.data.naming import name_prefixes, name_words, singular
from iquery.data.profile import QUERY_SECONDS, first_rows_sql
from iquery.data.schema import Column, Join, Table
from iquery.data.source import Source
from iquery.errors import ToolError

_KEY_ENDINGS = ("id", "key", "code", "no", "number", "uuid", "sku", "编号", "代码", "编码", "号")
_NEVER_KEYS = ("boolean", "date", "datetime", "time")
_MOST_TARGETS = 4
_PROBED_ROWS = 200
_MATCHING_SHARE = 0.5


@dataclass(frozen=True)
class Guess:
    table: Table
    column: Column
    target: Table
    key: Column

    @property
    def join(self) -> Join:
        return Join(self.table.full_name, (self.column.name,), self.target.full_name, (self.key.name,), inferred=True)

    @property
    def key_is_declared(self) -> bool:
        return _is_declared_key(self.target, self.key)


def guess_joins(tables: Sequence[Table]) -> dict[str, list[list[Guess]]]:
    """By table, for each column whose name suggests a reference: the keys that it may refer to, the likeliest first."""
    prefixes = name_prefixes(tables)
    keys: dict[str, list[tuple[int, Table, Column]]] = defaultdict(list)
    for table in tables:
        for rank, name, column in _names_of_keys(table, prefixes[table.full_name]):
            keys[name].append((rank + (0 if _is_declared_key(table, column) else 1), table, column))
    guesses: dict[str, list[list[Guess]]] = defaultdict(list)
    referred = {(join.target, name) for table in tables for join in table.foreign_keys for name in join.target_columns}
    for table in tables:
        declared = {name for join in table.foreign_keys for name in join.columns}
        for column in table.columns:
            if column.name in declared or (table.full_name, column.name) in referred or column.kind in _NEVER_KEYS:
                continue
            found = _nearest(keys.get(_squeezed(column.name), []), table, prefixes)
            if options := [Guess(table, column, target, key) for target, key in found]:
                guesses[table.full_name].append(options)
    return guesses


def _nearest(
    keys: Sequence[tuple[int, Table, Column]], table: Table, prefixes: dict[str, str]
) -> list[tuple[Table, Column]]:
    """Those in the table's own subject area if there are any. The table itself stays in the list, to mark its rank."""
    others = [key for key in keys if key[1] is not table]
    near = [key for key in others if prefixes[key[1].full_name] == prefixes[table.full_name]]
    if not near and (not others or len(keys) > _MOST_TARGETS):
        return []
    ranked = sorted([key for key in keys if key[1] is table] + (near or others), key=lambda key: (key[0], key[1].name))
    return [(target, column) for _, target, column in ranked[:_MOST_TARGETS]]


def _names_of_keys(table: Table, prefix: str) -> list[tuple[int, str, Column]]:
    """What other tables would call this one's keys. A key named after its table ranks first."""
    names = (table.name, table.full_name[len(prefix) :], *name_words(table.name)[-1:])
    subjects = {_squeezed(name).removesuffix("表") for name in names}
    found = []
    for column in table.columns:
        name, words = _squeezed(column.name), name_words(column.name)
        if name in _KEY_ENDINGS:
            found += [(0, subject + name, column) for subject in sorted(subjects)]
        elif any(name == subject + ending for subject in subjects for ending in _KEY_ENDINGS):
            found.append((0, name, column))
        elif table.primary_key == (column.name,):
            found += [(2, name, column)] if name not in ("name", "index", "year") else []
        elif not table.primary_key and words and (words[-1] in _KEY_ENDINGS or name.endswith(("id", "号", "码"))):
            found.append((2, name, column))
    return found


def _squeezed(name: str) -> str:
    return "".join(map(singular, name_words(name)))


def _is_declared_key(table: Table, column: Column) -> bool:
    return (column.name,) in (table.primary_key, *table.unique_keys)


def rows_agree(source: Source, guess: Guess, timeout: float) -> bool:
    """Whether most of the column's first values are found in the key. With no rows to go by, the names stand."""
    column, key = source.quote(guess.column.name), source.quote(guess.key.name)
    first = first_rows_sql(source, guess.table, f"{column} AS v", _PROBED_ROWS)
    sql = (
        f"SELECT COUNT(DISTINCT f.v), COUNT(DISTINCT t.{key}) FROM ({first}) f "
        f"LEFT JOIN {source.table_sql(guess.target)} t ON t.{key} = f.v"
    )
    try:
        probed, matched = source.query(sql, max_rows=1, timeout=min(timeout, QUERY_SECONDS)).rows[0]
    except ToolError:
        return guess.key_is_declared and guess.column.kind == guess.key.kind
    return bool(matched >= _MATCHING_SHARE * probed)
