"""A sum, mean or count of rows that a join has repeated."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph, Repeat
from iquery.checks.sql.scopes import Relation, Stored, aggregates_of, conjuncts, grouped_by, own_nodes

_UNHARMED_BY_REPEATS = (exp.Min, exp.Max, exp.AnyValue, exp.ApproxDistinct, exp.LogicalAnd, exp.LogicalOr)
_NOT_FIGURES = (exp.GroupConcat, exp.ArrayAgg, exp.ArgMax, exp.ArgMin, exp.First, exp.Last)

_REPEATED = Message(
    "{aggregate} takes each row of {one} more than once: {cause}. {advice}, or replace that join with EXISTS.",
    "{aggregate} 重复计入了 {one} 的行：{cause}。{advice}，或把该连接改为 EXISTS。",
)
_COUNT_DISTINCT = Message("Use COUNT(DISTINCT ...) of its key", "请对其主键使用 COUNT(DISTINCT ...)")
_AGGREGATE_ALONE = Message("Aggregate {one} by itself", "请单独汇总 {one}")
_COMBINATIONS = Message(
    "{aggregate} counts combinations of rows, not the rows of any one table: {cause}. "
    "Use COUNT(DISTINCT ...) of a key, or aggregate each table before the join.",
    "{aggregate} 统计的是行的组合，而不是某一张表的行数：{cause}。"
    "请对主键使用 COUNT(DISTINCT ...)，或先分别汇总再连接。",
)
_SEVERAL_ROWS = Message("the join to {many} repeats them, as it has several rows", "{many} 有多行，连接后造成重复")
_SEVERAL_ROWS_EACH = Message(
    "the join to {many} repeats them, as it has several rows for one {key}",
    "{many} 中同一个 {key} 对应多行，连接后造成重复",
)


def fan_out(query: RanQuery) -> Iterator[Message]:
    if not any(query.find(exp.Join)):
        return
    for select in query.find(exp.Select):
        for aggregate in aggregates_of(select):
            if isinstance(aggregate, _UNHARMED_BY_REPEATS + _NOT_FIGURES) or isinstance(aggregate.this, exp.Distinct):
                continue
            columns = [column for argument in aggregate.iter_expressions() for column in _value_columns(argument)]
            if message := _check(query, aggregate, select, columns, grouped_by(select)):
                yield message


def _value_columns(node: exp.Expr) -> list[exp.Column]:
    """Without those that only decide whether a row counts, as in SUM(CASE WHEN ... THEN 1 END)."""
    if isinstance(node, exp.Column):
        return [] if node.is_star else [node]
    if isinstance(node, exp.Predicate | exp.Query):
        return []
    tested = node.this if isinstance(node, exp.If | exp.Case) else None
    return [column for part in node.iter_expressions() if part is not tested for column in _value_columns(part)]


def _check(
    query: RanQuery,
    aggregate: exp.AggFunc,
    select: exp.Select,
    columns: Sequence[exp.Column],
    keys: Sequence[exp.Expr],
) -> Message | None:
    graph = JoinGraph(query, select)
    held = {owner for column in columns for owner, _ in graph.fields_in(column)}
    if not columns:
        return _check_row_count(query, aggregate, graph, keys)
    if not held or not all(relation.table or relation.query for relation in held):
        return None
    # Where each group is one row of the table, its mean is unharmed and its count is meant as that of the other side.
    if len(graph.relations) > 1 and (repeat := graph.repeat_of(held, keys)):
        if not isinstance(aggregate, exp.Sum) and held <= graph.pinned([], keys)[0]:
            return _check_row_count(query, aggregate, graph, keys) if isinstance(aggregate, exp.Count) else None
        one = ", ".join(sorted(relation.label for relation in held))
        advice = _COUNT_DISTINCT if isinstance(aggregate, exp.Count) else _AGGREGATE_ALONE(one=one)
        return _REPEATED(aggregate=query.shown(aggregate), one=one, cause=_cause(repeat), advice=advice)
    if len(held) == 1 and (inner := _passes_rows_on(relation := held.pop())):
        found = (column for part in _inside(query, relation, columns) for column in _value_columns(part))
        inside = list(dict.fromkeys(found))
        fixed = [part.this for part in conjuncts(select.args.get("where")) if isinstance(part, exp.EQ)]
        if inside:
            return _check(query, aggregate, inner, inside, _inside(query, relation, [*keys, *fixed]))
    return None


def _check_row_count(
    query: RanQuery, aggregate: exp.AggFunc, graph: JoinGraph, keys: Sequence[exp.Expr]
) -> Message | None:
    """COUNT(*) is sound if it counts the rows of some one table. Two joins to many rows multiply each other."""
    tables = {relation.label for relation in graph.relations}  # A table joined to itself is there to count pairs.
    if len(tables) < 2 or not isinstance(aggregate, exp.Count | exp.Sum):
        return None
    if any(len(graph.pinned([each], keys, by_keys_alone=True)[0]) == len(graph.relations) for each in graph.relations):
        return None
    repeats: list[Repeat] = []
    for relation in reversed(graph.relations):
        if not (repeat := graph.repeat_of([relation], keys)):
            return None
        repeats.append(repeat)
    return _COMBINATIONS(aggregate=query.shown(aggregate), cause=_cause(repeats[0]))


def _cause(repeat: Repeat) -> Message:
    wording = _SEVERAL_ROWS_EACH if repeat.columns else _SEVERAL_ROWS
    return wording(many=repeat.many.label, key=", ".join(repeat.columns))


def _passes_rows_on(relation: Relation) -> exp.Select | None:
    """The relation's query, if it does nothing that could remove repeats."""
    select = relation.query
    if not isinstance(select, exp.Select) or any(select.args.get(part) for part in ("group", "distinct", "limit")):
        return None
    return None if any(isinstance(node, exp.AggFunc | exp.Window) for node in own_nodes(select)) else select


def _inside(query: RanQuery, relation: Relation, nodes: Sequence[exp.Expr]) -> list[exp.Expr]:
    """What the relation's query calls these columns."""
    found: list[exp.Expr] = []
    for node in nodes:
        if isinstance(node, exp.Column) and query.names.owner(node) is relation:
            for definition in query.names.provides(relation, node.name):
                is_own = not isinstance(definition, Stored) and definition.find_ancestor(exp.Select) is relation.query
                found += (
                    [definition]
                    if is_own and isinstance(definition, exp.Expr)
                    else _through_star(query, relation, node)
                )
    return found


def _through_star(query: RanQuery, relation: Relation, column: exp.Column) -> list[exp.Expr]:
    """A column that * brings has no node of its own, so one is made that points into the query."""
    assert isinstance(relation.query, exp.Select)
    owners = [each for each in query.names.relations(relation.query) if query.names.provides(each, column.name)]
    if not owners:  # The relation's column list has renamed it.
        return []
    stand_in = exp.column(column.this.copy(), table=owners[0].alias)
    stand_in.parent = relation.query
    return [stand_in]
