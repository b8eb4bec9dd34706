"""COUNT(*) over an outer join, which counts 1 for a row that has no match."""

from collections.abc import Iterator

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.joins import key_pairs
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.repeats import JoinGraph
from iquery.checks.sql.scopes import aggregates_of

_DOUBT = Message("COUNT(*) counts rows that have no match in {many}", "COUNT(*) 计入了在 {many} 中没有匹配的行")
_COUNTED = Message(
    "COUNT(*) gives 1, and not 0, for a row of {one} that has no match in {many}. Write COUNT({key}).",
    "{one} 中在 {many} 里没有匹配的行，COUNT(*) 会计为 1 而不是 0。请改写为 COUNT({key})。",
)


def unmatched_counted(query: RanQuery) -> Iterator[Message]:
    for pair in key_pairs(query):
        one, many = sorted(pair.relations, key=lambda relation: relation.is_optional)
        select = many.select
        if one.is_optional or not many.is_optional or one.select is not select or not select.args.get("group"):
            continue
        counts = [each for each in aggregates_of(select) if isinstance(each, exp.Count)]
        if not counts or not all(isinstance(count.this, exp.Star | exp.Literal) for count in counts):
            continue
        keys = [column for column in pair.condition.find_all(exp.Column) if query.names.owner(column) is many]
        if not keys or query.names.reads_outside(select, select):
            continue
        key = query.spelt(keys[0])
        graph = JoinGraph(query, select)
        if many in graph.pinned([one], [])[0]:
            continue  # A look-up, so it is the rows of `one` that are counted.
        doubt = _DOUBT(many=many.label)
        matched = query.rows_of(select, "1", f"{key} IS NOT NULL")
        if query.probes.exists(query.rows_of(select, "1", f"{key} IS NULL"), doubt) and query.probes.exists(
            matched, doubt
        ):
            yield _COUNTED(one=one.label, many=many.label, key=query.shown(keys[0]))
