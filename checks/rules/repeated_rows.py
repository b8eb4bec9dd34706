"""A list in which a join shows the same stored row several times, with nothing to tell the copies apart."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import is_row_level

_REPEATED = Message(
    "Only {distinct:,} of these {rows:,} rows differ: the join to {many} repeats rows of {one}. "
    "Use DISTINCT or EXISTS to list each once, or add a column that tells them apart.",
    "这 {rows:,} 行中只有 {distinct:,} 行互不相同：与 {many} 的连接使 {one} 的行重复出现。"
    "如需每项只列一次，请使用 DISTINCT 或 EXISTS；否则请加上能区分它们的列。",
)


def repeated_rows(query: RanQuery) -> Iterator[Message]:
    select = query.tree
    if query.step.tool == "extract_data":  # Its rows are there to be counted.
        return
    if not isinstance(select, exp.Select) or not select.args.get("joins") or select.args.get("group"):
        return
    distinct = len(set(map(repr, query.rows)))
    if distinct == len(query.rows) or not all(map(is_row_level, select.expressions)):
        return
    graph = JoinGraph(query, select)
    shown = {owner for item in select.expressions for owner, _ in graph.fields_in(item)}
    is_part = shown and not any(isinstance(item, exp.Star) for item in select.expressions)
    if is_part and all(each.table or each.query for each in shown) and (repeat := graph.repeat_of(shown, [])):
        one = ", ".join(sorted(relation.label for relation in shown))
        yield _REPEATED(distinct=distinct, rows=len(query.rows), many=repeat.many.label, one=one)
