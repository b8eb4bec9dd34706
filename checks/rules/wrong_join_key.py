"""A join of two keys that the schema declares to identify different things. Their numbers meet by chance."""

from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.joins import key_pairs
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored
from iquery.data.catalog import Catalog
from iquery.data.catalog.paths import shortest_paths
from iquery.data.schema import Table

_UNRELATED = Message(
    "{left} identifies rows of {one} and {right} rows of {other}, so they are equal only by chance.",
    "{left} 标识的是 {one} 的行，而 {right} 标识的是 {other} 的行，二者相等只是巧合。",
)
_DIRECTLY = Message("The schema joins them by {keys}.", "表结构中的连接是 {keys}。")
_THROUGH_OTHERS = Message("The schema joins them as {ways}.", "按表结构，它们的连接方式是 {ways}。")
_FOLLOW_KEYS = Message("Join along the foreign keys.", "请沿外键连接。")


def wrong_join_key(query: RanQuery) -> Iterator[Message]:
    for pair in key_pairs(query):
        left, right = pair.left, pair.right
        one, other = _identified(query.catalog, left), _identified(query.catalog, right)
        if not one or not other or one.table is other.table:
            continue
        # With nothing declared between them, two tables may well share their key, as `id` or as `user_id`.
        same_name = one.column.name.casefold() == other.column.name.casefold()
        has_own_key = _refer(left.table, right.table) or _refer(one.table, other.table)
        if has_own_key or (not same_name and _is_related(query.catalog, one) and _is_related(query.catalog, other)):
            fact = _UNRELATED(left=left.shown, right=right.shown, one=one.table.full_name, other=other.table.full_name)
            yield (fact + _advice(query.catalog, left.table, right.table)).at(pair.condition)


def _advice(catalog: Catalog, start: Table, end: Table) -> Message:
    if not (paths := shortest_paths(catalog, [start], [end])):
        return _FOLLOW_KEYS
    if len(paths[0].joins) == 1:
        return _DIRECTLY(keys="; ".join(path.conditions(catalog)[0] for path in paths))
    return _THROUGH_OTHERS(ways="; ".join(f"{catalog.source.table_sql(start)} {path.sql(catalog)}" for path in paths))


def _refer(one: Table, other: Table) -> bool:
    """Whether either has a foreign key to the other."""
    pairs = ((one, other), (other, one))
    return any(key.target == target.full_name for table, target in pairs for key in table.foreign_keys)


def _identified(catalog: Catalog, stored: Stored) -> Stored | None:
    """The primary key that a column is, or that its foreign keys lead to."""
    seen = set()
    while str(stored) not in seen:
        seen.add(str(stored))
        for key in stored.table.foreign_keys:
            target = catalog.table(key.target)
            name = dict(zip(key.columns, key.target_columns, strict=False)).get(stored.column.name)
            if target and name and (column := target.column(name)):
                stored = Stored(target, column)
                break
    is_numbered = stored.table.primary_key == (stored.column.name,) and stored.column.kind == "integer"
    return stored if is_numbered else None


def _is_related(catalog: Catalog, key: Stored) -> bool:
    return any(each.target == key.table.full_name for table in catalog.tables for each in table.foreign_keys)
