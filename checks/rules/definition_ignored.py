"""The question names a metric, and the query works it out otherwise than the dictionary does.

One figure can be written in many ways, so results are compared where they can be: the definition is computed for
the query's own groups and filters. Where it cannot, the query must at least use all that the definition does.
"""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from sqlglot import exp

from iquery.checks.message import Message, Subject
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import conjuncts
from iquery.data.metrics import Metric, SemanticLayer, metrics_named
from iquery.data.metrics.compiler import compile_metrics
from iquery.data.metrics.definitions import grain_name
from iquery.data.metrics.expressions import aggregates_in, columns_in, function_of, value_columns
from iquery.data.metrics.names import name_key
from iquery.errors import ToolError
from iquery.text import one_line
from iquery.values import plain

_MOST_GROUPS = 5_000

_DEFINED = Message(
    "The dictionary defines {metric} as {expression}, and {fault}. Use query_metrics, or say how your figure differs.",
    "数据字典把 {metric} 定义为 {expression}，而{fault}。请使用 query_metrics，或说明你的数字有何不同。",
)
_LACKS = Message("this query does not use {parts}", "这条查询没有用到 {parts}")
_DIFFERS = Message(
    "for the same rows that gives other figures than this query", "按此定义对相同的行算出的数字与这条查询不同"
)


def definition_ignored(query: RanQuery) -> Iterator[Message]:
    if not query.question or query.step.sql or not any(term.formulas for term in query.catalog.terms):
        return
    layer = SemanticLayer.of(query.catalog)
    named = dict.fromkeys(metric for metric, _ in metrics_named(query.question, layer.metrics))
    agreed = {metric: _agrees(query, layer, metric) for metric in named if _attempts(query, layer, metric)}
    for metric, agrees in agreed.items():
        is_labelled = _is_labelled(query, metric)
        if agrees or (any(agreed.values()) and not is_labelled):  # It may be the other metric that was asked for.
            continue
        subject = Subject(metric.name, tuple(column.name for column in columns_in(metric.tree)))
        defined = _DEFINED(metric=subject, expression=one_line(metric.expression))
        if lacking := _lacking(query, layer, metric):
            yield defined(fault=_LACKS(parts=", ".join(lacking)))
        elif agrees is False and (is_labelled or _is_all_it_computes(query, metric)):
            yield defined(fault=_DIFFERS)


def _is_labelled(query: RanQuery, metric: Metric) -> bool:
    return bool(set(map(name_key, query.step.columns)) & set(map(name_key, (metric.name, *metric.synonyms))))


def _attempts(query: RanQuery, layer: SemanticLayer, metric: Metric) -> bool:
    """A look at the range of dates, or at the rows, is no attempt at the figure."""
    aggregates = aggregates_in(metric.tree)
    values = {_key(layer, column) for aggregate in aggregates for column in value_columns(aggregate)}
    counted = {
        layer.entities[grain_name(each)].table.full_name
        for each in aggregates
        if isinstance(function_of(each), exp.Count)
    }
    if (
        all(isinstance(function_of(each), exp.Count) for each in aggregates)
        and any(query.find(exp.Count))
        and counted & _tables(query)
    ):
        return True
    summed = (column for total in query.find(exp.Sum, exp.Avg) for column in total.find_all(exp.Column))
    return _is_labelled(query, metric) or any(str(query.names.stored(column)) in values for column in summed)


def _is_all_it_computes(query: RanQuery, metric: Metric) -> bool:
    """Not a share of the metric, its growth or the like: one figure, of no more aggregates and no window."""
    is_as_simple = len(list(query.find(exp.AggFunc))) <= len(aggregates_in(metric.tree))
    return is_as_simple and not any(query.find(exp.Window)) and len(query.step.columns) == len(_splits(query)) + 1


def _lacking(query: RanQuery, layer: SemanticLayer, metric: Metric) -> list[str]:
    """The definition's columns and stored texts that the query has nowhere. Rows can be counted by any column."""
    read = {str(query.names.stored(column)) for column in query.find(exp.Column)}
    texts = {literal.name.casefold() for literal in query.find(exp.Literal)}
    lacking = []
    for aggregate in aggregates_in(metric.tree):
        function, table = function_of(aggregate), layer.entities[grain_name(aggregate)].table.full_name
        counted = (
            value_columns(aggregate) if isinstance(function, exp.Count) and not function.find(exp.Distinct) else []
        )
        needed = (column for column in columns_in(aggregate) if column not in counted and not _is_key(layer, column))
        lacking += [_key(layer, column) for column in needed if _key(layer, column) not in read]
        lacking += [
            each.sql()
            for each in aggregate.find_all(exp.Literal)
            if each.is_string and each.name.casefold() not in texts
        ]
        if (
            table not in _tables(query)
            and not any(name.startswith(f"{table}.") for name in lacking)
            and not function.find(exp.Distinct)
        ):
            lacking.append(table)
    return list(dict.fromkeys(lacking))


def _agrees(query: RanQuery, layer: SemanticLayer, metric: Metric) -> bool | None:
    """Whether a column of the result holds the metric's values. None where they cannot be had for the same rows."""
    splits, conditions = _splits(query), _conditions(query)
    if not query.rows or None in (*splits.values(), *conditions):
        return None
    try:
        where = " AND ".join(f"({condition})" for condition in dict.fromkeys(conditions))
        compiled = compile_metrics(layer, [metric.name], list(map(str, splits.values())), where)
        query.catalog.ensure_visible(compiled.sql)
    except ToolError:
        return None
    rows = query.probes.rows(compiled.sql, limit=_MOST_GROUPS)
    defined = {tuple(map(plain, row[:-1])): row[-1] for row in rows}
    pairs = [(row, defined[key]) for row in query.rows if (key := tuple(row[at] for at in splits)) in defined]
    if not pairs:
        return None
    figures = [at for at in range(len(query.step.columns)) if at not in splits]
    if any(
        all(_is_about(row[at], value, scale) for row, value in pairs)
        for at in figures
        for scale in ("1", "100", "0.01")
    ):
        return True
    # Conditions in several queries, or on rows of which the metric's have many, may each apply to one part only.
    return False if len(list(query.find(exp.Where))) <= 1 and not compiled.notes else None


def _splits(query: RanQuery) -> dict[int, str | None]:
    """The result's columns that are no figures, by position, as `by` would name them."""
    return {
        at: _on_stored_columns(query, item)
        for at, (item, _) in enumerate(query.result_columns)
        if item.find(exp.Column) and not _is_figure(query, item)
    }


def _is_figure(query: RanQuery, item: exp.Expr) -> bool:
    origins = (query.names.origin(column) for column in item.find_all(exp.Column))
    inner = (each for each in origins if isinstance(each, exp.Expr) and not isinstance(each, exp.Column))
    return bool(item.find(exp.AggFunc, exp.Window)) or any(_is_figure(query, each) for each in inner)


def _conditions(query: RanQuery) -> list[str | None]:
    """Every WHERE's, without those that only join."""
    parts = (part for where in query.find(exp.Where) for part in conjuncts(where))
    return [
        _on_stored_columns(query, part)
        for part in parts
        if not (isinstance(part, exp.EQ) and all(isinstance(side, exp.Column) for side in (part.left, part.right)))
    ]


def _on_stored_columns(query: RanQuery, node: exp.Expr) -> str | None:
    copy = exp.Paren(this=node.copy())
    for original, column in list(zip(node.find_all(exp.Column), copy.this.find_all(exp.Column), strict=True)):
        if node.find(exp.Query) or not (stored := query.names.stored(original)):
            return None
        column.replace(exp.column(stored.column.name, stored.table.name, stored.table.schema, quoted=True))
    return str(copy.this.sql(query.dialect or None))


def _is_about(cell: Any, value: Any, scale: str) -> bool:
    """As far as the cell's digits go. No value and 0 are alike."""
    try:
        written, exact = Decimal(str(cell or 0)), Decimal(str(value or 0)) * Decimal(scale)
        rounding = Decimal(1).scaleb(min(0, int(written.normalize().as_tuple().exponent))) / 2
        return abs(written - exact) <= max(min(rounding, abs(exact) / 20), abs(exact) / 10**6)
    except (InvalidOperation, ValueError):
        return bool(cell == plain(value))


def _tables(query: RanQuery) -> set[str]:
    return {table.full_name for table in query.catalog.tables_read(query.tree)}


def _key(layer: SemanticLayer, column: exp.Column) -> str:
    return f"{layer.entities[column.table].table.full_name}.{column.name}"


def _is_key(layer: SemanticLayer, column: exp.Column) -> bool:
    """A foreign key can stand for it."""
    return layer.entities[column.table].is_key([column.name])
