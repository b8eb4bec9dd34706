"""Those who have no X, sought with a join and `<> X`. That keeps whoever has an X and something else."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import aggregates_of, clause_of

_DOUBT = Message("{condition} keeps rows of {one} that it should exclude", "{condition} 保留了 {one} 中本应排除的行")
_KEPT = Message(
    "{condition} drops single rows of {many}, so rows of {one} that have such a row and another are still there. "
    "For those that have none, use NOT EXISTS; for those that have any other, use EXISTS.",
    "{condition} 只去掉了 {many} 中的个别行，{one} 中既有这种行又有其他行的记录仍被保留。"
    "如果要找完全没有这种行的记录，请用 NOT EXISTS；如果要找有其他行的记录，请用 EXISTS。",
)


def partial_exclusion(query: RanQuery) -> Iterator[Message]:
    for negation in query.find(exp.NEQ, exp.Not):
        assert isinstance(negation, exp.Expr)
        select, test = negation.find_ancestor(exp.Select), negation.this if isinstance(negation, exp.Not) else negation
        if not select or select is not query.tree or not select.args.get("joins") or clause_of(negation) != "where":
            continue
        if not isinstance(test, exp.NEQ | exp.In) or test.find(exp.Query) or not test.find(exp.Literal):
            continue
        if aggregates_of(select):
            continue  # It measures the rows that are left, such as orders that were not cancelled.
        graph = JoinGraph(query, select)
        shown = {owner for item in select.expressions for owner, _ in graph.fields_in(item)}
        tested = {owner for owner, _ in graph.fields_in(test)}
        if len(shown) != 1 or len(tested) != 1 or not (identity := graph.identity(shown)):
            continue
        (one,), (many,) = shown, tested
        if many in graph.pinned(shown, [], by_keys_alone=True)[0]:
            continue
        passes = f"CASE WHEN {query.spelt(negation)} THEN 1 WHEN NOT ({query.spelt(negation)}) THEN 0 END"
        rows = query.rows_of(select, "1", without=negation)
        both = f"{rows} GROUP BY {', '.join(identity)} HAVING MIN({passes}) < MAX({passes})"
        if query.probes.exists(both, _DOUBT(condition=query.shown(negation), one=one.label)):
            yield _KEPT(condition=query.shown(negation), one=one.label, many=many.label).at(negation)
