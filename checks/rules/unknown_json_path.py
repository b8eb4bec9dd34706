"""A JSON path that no document of its column has."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlglot import exp

from iquery.checks.message import Message, quoted
from iquery.checks.sql import suggestions
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Stored

_EXTRACTS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar, exp.JSONValue)
_DOCUMENTS_READ, _MOST_PATHS = 50, 8

_DOUBT = Message("{path} matches nothing", "{path} 匹配不到任何内容")
_NO_MATCH = Message(
    "{path} is NULL in every row: no document in {column} has that path.",
    "{path} 在每一行都是 NULL：{column} 中没有任何文档含有该路径。",
)
_PATHS = Message("Paths that it has: {paths}.", "已有的路径：{paths}。")


def unknown_json_path(query: RanQuery) -> Iterator[Message]:
    probes = query.probes
    for extract in query.find(*_EXTRACTS):
        assert isinstance(extract, exp.Expr)
        columns = list(extract.find_all(exp.Column))
        if isinstance(extract.parent, _EXTRACTS) or len(columns) != 1 or extract.find(exp.Query, exp.AggFunc):
            continue
        if not (stored := query.names.stored(columns[0])):
            continue
        value, path = probes.sql(probes.on_column(extract, stored)), query.shown(extract)
        if (
            probes.exists(f"SELECT 1 FROM {probes.table(stored)} WHERE ({value}) IS NOT NULL", _DOUBT(path=path))
            is False
        ):
            fact = _NO_MATCH(path=path, column=stored.shown)
            known = _paths_like(query, stored, extract) if probes.shows_values(stored) else []
            told = fact + _PATHS(paths=", ".join(map(quoted, known))) if known else fact
            yield told.at(extract.find_ancestor(exp.Predicate))


def _paths_like(query: RanQuery, stored: Stored, extract: exp.Expr) -> list[str]:
    probes, name = query.probes, query.probes.name(stored)
    select = probes.limited(f"SELECT {name} FROM {probes.table(stored)} WHERE {name} IS NOT NULL", _DOCUMENTS_READ)
    paths: dict[str, None] = {}
    for (document,) in probes.rows(select, limit=_DOCUMENTS_READ):
        with suppress(ValueError, RecursionError):
            paths |= dict.fromkeys(_paths(json.loads(document) if isinstance(document, str) else document, "$"))
    wanted = ".".join(["$", *(key.name for key in extract.find_all(exp.JSONPathKey, bfs=False))])
    return [path for path, _ in suggestions.nearest(wanted, list(paths))] or list(paths)[:_MOST_PATHS]


def _paths(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, f"{path}.{key}")
    elif isinstance(value, list) and value:
        yield from _paths(value[0], f"{path}[0]")
    else:
        yield path
