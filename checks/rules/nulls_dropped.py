"""`<>` and NOT are not true of a NULL, so "all but these" leaves out the rows with no value too."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.comparisons import tests_single_rows
from iquery.checks.sql.nulls import may_be_null
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import aggregates_of, own_nodes

_MEANS_MISSING = {"", "0", "-", "--", "?", "n/a", "na", "none", "null", "unknown", "未知", "无"}

_DOUBT = Message("{condition} drops rows that are NULL", "{condition} 漏掉了值为 NULL 的行")
_DROPPED = Message(
    "{condition} also leaves out the rows where {column} is NULL ({count:,}). "
    "Add OR {column} IS NULL to keep them, or AND {column} IS NOT NULL if they should go.",
    "{condition} 同时排除了 {column} 为 NULL 的 {count:,} 行。"
    "如需保留，请加上 OR {column} IS NULL；如确应排除，请加上 AND {column} IS NOT NULL。",
)


def nulls_dropped(query: RanQuery) -> Iterator[Message]:
    for negation in query.find(exp.NEQ, exp.Not, exp.Like, exp.ILike):
        assert isinstance(negation, exp.Expr)
        select = negation.find_ancestor(exp.Select)
        if not select or not _excludes_values(negation) or not (whole := _decision(negation)):
            continue
        if not tests_single_rows(query, whole) or query.names.reads_outside(whole, select):
            continue
        columns = [node for node in own_nodes(negation) if isinstance(node, exp.Column)]
        if len({query.names.owner(column) for column in columns} - {None}) != 1:
            continue  # Between two tables it pairs rows, and filters none.
        doubt = _DOUBT(condition=query.shown(negation))
        for column in dict.fromkeys(columns):
            if _only_aggregates(select, column) or not may_be_null(query, column, doubt):
                continue
            tests = f"{query.spelt(column)} IS NULL", f"({query.spelt(whole)}) IS NULL", query.spelt(whole, negation)
            dropped = query.rows_of(select, "COUNT(*)", *tests, without=negation)
            if (rows := query.probes.settle(dropped, doubt)) and rows[0][0]:
                yield _DROPPED(condition=query.shown(negation), column=query.shown(column), count=rows[0][0]).at(
                    negation
                )
                break


def _excludes_values(node: exp.Expr) -> bool:
    """Whoever excludes blanks, zeros or "unknown" wants the NULLs gone as well."""
    if isinstance(node, exp.Like | exp.ILike) and not node.args.get("negate"):
        return False
    if isinstance(node, exp.Not) and isinstance(node.this.unnest(), exp.Is | exp.Exists):
        return False
    if isinstance(node.find_ancestor(exp.Not, exp.Select), exp.Not):
        return False
    literals = [part.name.strip().casefold() for part in own_nodes(node) if isinstance(part, exp.Literal)]
    return not literals or not _MEANS_MISSING.issuperset(literals)


def _decision(negation: exp.Expr) -> exp.Expr | None:
    """The whole condition that it is part of, where that decides whether a row is kept or counted."""
    whole = negation
    while isinstance(whole.parent, exp.Connector | exp.Paren):
        whole = whole.parent
    is_counted = isinstance(whole.parent, exp.If | exp.Sum | exp.CountIf) and whole.arg_key == "this"
    is_aggregated = isinstance(whole.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)
    return whole if isinstance(whole.parent, exp.Where) or (is_counted and is_aggregated) else None


def _only_aggregates(select: exp.Select, column: exp.Column) -> bool:
    """They skip its NULLs in any case."""
    aggregates = aggregates_of(select)
    return bool(aggregates) and not select.args.get("group") and all(each.this == column for each in aggregates)
