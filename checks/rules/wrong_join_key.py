"""A join of two keys that the schema declares to identify different things. Their numbers meet by chance."""

from collections.abc import Iterator

from iquery.checks.message import Message
from iquery.checks.sql.joins import key_pairs
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored
from iquery.data.catalog import Catalog

_UNRELATED = Message(
    "{left} identifies rows of {one} and {right} rows of {other}, so they are equal only by chance.",
    "{left} 标识的是 {one} 的行，而 {right} 标识的是 {other} 的行，二者相等只是巧合。",
)
_DECLARED = Message("The schema joins them by {keys}.", "表结构中声明的连接是 {keys}。")
_FOLLOW_KEYS = Message("Join along the foreign keys.", "请沿外键连接。")


def wrong_join_key(query: RanQuery) -> Iterator[Message]:
    for pair in key_pairs(query):
        left, right = pair.left, pair.right
        one, other = _identified(query.catalog, left), _identified(query.catalog, right)
        if not one or not other or one.table is other.table:
            continue
        declared = [
            " AND ".join(
                f"{key.table}.{a} = {key.target}.{b}" for a, b in zip(key.columns, key.target_columns, strict=False)
            )
            for table, target in ((left.table, right.table), (right.table, left.table))
            for key in table.foreign_keys
            if key.target == target.full_name
        ]
        # With nothing declared between them, two tables may well share their key, as `id` or as `user_id`.
        same_name = one.column.name.casefold() == other.column.name.casefold()
        if declared or (not same_name and _is_related(query.catalog, one) and _is_related(query.catalog, other)):
            fact = _UNRELATED(left=left.shown, right=right.shown, one=one.table.full_name, other=other.table.full_name)
            yield (fact + (_DECLARED(keys="; ".join(declared)) if declared else _FOLLOW_KEYS)).at(pair.condition)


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
