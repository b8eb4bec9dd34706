"""Joins that nobody declared: suggested by names, then held against the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from iquery.data.catalog.naming import name_prefixes, name_words, singular
from iquery.data.catalog.profile import QUERY_SECONDS, first_rows_sql
from iquery.data.schema import Column, Join, Table
from iquery.data.sources.source import Source
from iquery.errors import ToolError

_KEY_ENDINGS = ("id", "key", "code", "no", "number", "uuid", "sku", "编号", "代码", "编码", "号")
_NEVER_KEYS = ("boolean", "date", "datetime", "time")
_NOT_IDENTITIES = ("name", "index", "year")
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


class _Key(NamedTuple):
    rank: int
    table: Table
    column: Column
    spells_subject: bool = False  # As `customer_id` does, and `cid` or `code` does not.


def guess_joins(tables: Sequence[Table]) -> dict[str, list[list[Guess]]]:
    """By table, for each column whose name suggests a reference: the keys that it may refer to, the likeliest first."""
    prefixes = name_prefixes(tables)
    keys: dict[str, list[_Key]] = defaultdict(list)
    for table in tables:
        for name, key in _keys(table, prefixes[table.full_name]):
            keys[name].append(key)
    referred = {(join.target, name) for table in tables for join in table.foreign_keys for name in join.target_columns}
    guesses: dict[str, list[list[Guess]]] = defaultdict(list)
    for table in tables:
        declared = {name for join in table.foreign_keys for name in join.columns}
        tag = _column_tag(table)
        for column in table.columns:
            if column.name in declared or (table.full_name, column.name) in referred or column.kind in _NEVER_KEYS:
                continue
            words = name_words(column.name)
            # `billing_customer_id` may be a `customer_id`, and `o_custkey` a `custkey`.
            endings = ["_".join(words[at:]) for at in range(1, len(words) - 1)]
            if table.primary_key == (column.name,):  # A link table's own `order_item_id`, beside its `item_id`.
                endings = [
                    name for name in endings if _squeezed(name) not in (_squeezed(c.name) for c in table.columns)
                ]
            names = [column.name, column.name[len(tag) :], *endings]
            found = (_nearest(keys.get(_squeezed(name), []), table, prefixes) for name in dict.fromkeys(names))
            if options := [Guess(table, column, key.table, key.column) for key in next(filter(None, found), [])]:
                guesses[table.full_name].append(options)
    return guesses


def _nearest(keys: Sequence[_Key], table: Table, prefixes: dict[str, str]) -> list[_Key]:
    """Those of the table's own subject area or of none, if any. Its own key stays, since others may refer to it.

    Across areas, names such as `uid` agree by chance, so there the name must spell out the table that it refers to.
    """
    near = [key for key in keys if prefixes[key.table.full_name] in ("", prefixes[table.full_name])]
    if all(key.table is table for key in near):
        far = [key for key in keys if key.spells_subject or key.table is table]
        near = far if len(near) < len(far) and len(keys) <= _MOST_TARGETS else []
    return sorted(near, key=lambda key: (key.rank, len(key.table.name), key.table.name))[:_MOST_TARGETS]


def _keys(table: Table, prefix: str) -> Iterator[tuple[str, _Key]]:
    """What other tables would call each of this one's keys. One that is named after its table ranks first."""
    own_name = table.full_name[len(prefix) :]
    subjects = {_squeezed(name).removesuffix("表") for name in (table.name, own_name, *name_words(table.name)[-1:])}
    tag = _column_tag(table)
    for position, column in enumerate(table.columns):
        name, whole_name = _squeezed(column.name[len(tag) :]), _squeezed(column.name)
        stem = next((name.removesuffix(ending) for ending in _KEY_ENDINGS if name.endswith(ending)), None)
        undeclared = not _is_declared_key(table, column)
        if stem == "":
            # A tag such as `tbcust` holds the table's subject, perhaps shortened.
            callings = subjects | {_squeezed(tag[start:]) for start in range(len(tag) - 3)}
            yield from ((subject + name, _Key(undeclared, table, column, True)) for subject in sorted(callings))
        elif stem and (stem in subjects or (position == 0 and _squeezed(own_name).startswith(stem))):
            key = _Key(undeclared, table, column, stem in subjects)
            yield from ((each, key) for each in sorted({name, whole_name}))
        elif (table.primary_key == (column.name,) and name not in _NOT_IDENTITIES) or (stem and not table.primary_key):
            yield name, _Key(2 + undeclared + (position > 0), table, column)


def _column_tag(table: Table) -> str:
    """What all of a table's column names begin with, as `o_` in TPC-H's orders."""
    names = [column.name for column in table.columns]
    tag = "".join(
        letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    )
    return tag if len(names) > 2 and len(tag) > 1 and tag not in names else ""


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
        probed, matched = source.probe(sql, max_rows=1, timeout=min(timeout, QUERY_SECONDS)).rows[0]
    except ToolError:
        return guess.key_is_declared and guess.column.kind == guess.key.kind
    return bool(matched >= _MATCHING_SHARE * probed)
