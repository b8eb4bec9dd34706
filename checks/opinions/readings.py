"""Two queries that differ, in plain words. The words come from the queries themselves, so they cannot flatter."""

from collections.abc import Iterator, Sequence
from typing import cast

from sqlglot import exp

from iquery.checks.message import Message, joined, quoted
from iquery.checks.sql.scopes import conjuncts, grouped_by, projected
from iquery.data.sources.guard import parse_query
from iquery.records import Step
from iquery.text import Language, one_line, shorten

_ROWS_TOLD, _CELLS_TOLD = 3, 4

_DISAGREEMENT = Message(
    "A second opinion read the question otherwise. This answer {first}, and gets {first_result}. "
    "The other reading {second}, and gets {second_result}.",
    "第二意见对问题有不同的理解。本回答{first}，结果是 {first_result}。另一种理解{second}，结果是 {second_result}。",
)
_NO_ROWS = Message("no rows", "没有任何行")
_ROWS = Message("{count} rows ({rows})", "{count} 行（{rows}）")
_PHRASES: dict[type[exp.Expr], Message] = {
    exp.Sum: Message("the total of {this}", "{this} 的合计"),
    exp.Avg: Message("the average of {this}", "{this} 的平均值"),
    exp.Min: Message("the lowest {this}", "{this} 的最小值"),
    exp.Max: Message("the highest {this}", "{this} 的最大值"),
    exp.Count: Message("the number of {this}", "{this} 的个数"),
    exp.Star: Message("every column", "所有列"),
    exp.EQ: Message("{this} is {expression}", "{this} 为 {expression}"),
    exp.NEQ: Message("{this} is not {expression}", "{this} 不为 {expression}"),
    exp.GT: Message("{this} is above {expression}", "{this} 大于 {expression}"),
    exp.GTE: Message("{this} is at least {expression}", "{this} 不小于 {expression}"),
    exp.LT: Message("{this} is below {expression}", "{this} 小于 {expression}"),
    exp.LTE: Message("{this} is at most {expression}", "{this} 不大于 {expression}"),
    exp.Between: Message("{this} is from {low} to {high}", "{this} 在 {low} 到 {high} 之间"),
    exp.Like: Message("{this} looks like {expression}", "{this} 形如 {expression}"),
    exp.Is: Message("{this} is {expression}", "{this} 为{expression}"),
    exp.Null: Message("missing", "空"),
    exp.Not: Message("it is not so that {this}", "不满足 {this}"),
    exp.And: Message("{this} and {expression}", "{this} 且 {expression}"),
    exp.Or: Message("either {this} or {expression}", "{this} 或 {expression}"),
    exp.Exists: Message("something is found by a look-up that {this}", "存在这样的行：{this}"),
    exp.Div: Message("{this} divided by {expression}", "{this} 除以 {expression}"),
    exp.Mul: Message("{this} times {expression}", "{this} 乘以 {expression}"),
    exp.Add: Message("({this} plus {expression})", "（{this} 加 {expression}）"),
    exp.Sub: Message("({this} minus {expression})", "（{this} 减 {expression}）"),
    exp.If: Message("{true} where {this}", "{this} 时的 {true}"),
    exp.Union: Message("{this}, and adds what {expression}", "{this}，再并上：{expression}"),
    exp.Intersect: Message("{this}, and keeps what also {expression}", "{this}，再取交集：{expression}"),
    exp.Except: Message("{this}, and takes away what {expression}", "{this}，再去掉：{expression}"),
}
_ROWS_WHERE = Message("the number of rows where {this}", "{this} 的行数")
_DIFFERENT = Message("different {this}", "不同的 {this}")
_AMONG = Message("{this} is among {those}", "{this} 属于 {those}")
_NOT_AMONG = Message("{this} is not among {those}", "{this} 不属于 {those}")
_ROW_COUNT = Message("the number of rows", "行数")
_WHAT = Message("(a look-up that {this})", "（{this}）")
_TAKES = Message("gives {this}", "给出 {this}")
_FROM = Message("draws on {this}", "使用 {this}")
_KEEPING = Message("keeps rows with no match in {this}", "保留在 {this} 中没有匹配的行")
_MATCHING = Message("matches rows where {this}", "按 {this} 匹配")
_WHERE = Message("keeps only those where {this}", "只保留 {this} 的部分")
_EACH = Message("goes by each {this}", "按 {this} 分组")
_ONCE = Message("lists each only once", "每项只列一次")
_HIGHEST = Message("ranks by {this}, highest first", "按 {this} 从高到低排列")
_LOWEST = Message("ranks by {this}, lowest first", "按 {this} 从低到高排列")
_FIRST = Message("stops after {this}", "只取前 {this} 行")
_AS_WRITTEN = Message("runs {this}", "执行 {this}")


def disagreement(first: Step, second: Step, dialects: Sequence[str], language: Language) -> str:
    """What each reading does, leaving out the steps that they share, and what it gets."""
    trees = [
        (parse_query(step.code, dialect), dialect) for step, dialect in zip((first, second), dialects, strict=True)
    ]
    for with_joins in (False, True):  # How tables are matched is told only where nothing else differs.
        parts = [
            [part.text(language) for part in _parts(tree, dialect, with_joins=with_joins)] for tree, dialect in trees
        ]
        if parts[0] != parts[1]:
            break
    else:
        parts = [[_AS_WRITTEN(this=shorten(one_line(step.code), 300)).text(language)] for step in (first, second)]
    own = [[part for part in mine if part not in theirs] for mine, theirs in (parts, parts[::-1])]
    told = [
        joined([mine[0], *(part for part in only if part != mine[0])]) for mine, only in zip(parts, own, strict=True)
    ]
    readings = _DISAGREEMENT(first=told[0], second=told[1])
    return readings(first_result=_result(first, second), second_result=_result(second, first)).text(language)


def _result(step: Step, other: Step) -> Message | str:
    """The rows that the other lacks come first."""
    rows = sorted(step.rows, key=lambda row: row in other.rows)[:_ROWS_TOLD]
    told = "; ".join(", ".join(shorten(quoted(cell), 40) for cell in row[:_CELLS_TOLD]) for row in rows)
    if len(step.rows) < 2:
        return told or _NO_ROWS
    count = f"{len(step.rows):,}{'+' if step.truncated else ''}"
    return _ROWS(count=count, rows=told + ("; …" if len(step.rows) > len(rows) else ""))


def _parts(query: exp.Expr, dialect: str, *, with_joins: bool = False) -> Iterator[Message]:
    """What a query does, one step at a time, starting with what it returns."""

    def words(nodes: Sequence[exp.Expr]) -> Message:
        return joined([_words(node, dialect) for node in nodes])

    if not isinstance(query, exp.Select):
        yield _words(query, dialect) if isinstance(query, exp.SetOperation) else _AS_WRITTEN(this=_sql(query, dialect))
        return
    yield _TAKES(this=words(query.expressions))
    for inner in (
        *(cte.this for cte in query.ctes),
        *(each.unnest() for each in _read(query) if isinstance(each, exp.Subquery)),
    ):
        yield from _parts(inner, dialect, with_joins=with_joins)
    if tables := sorted({each.name for each in _read(query) if isinstance(each, exp.Table)}):
        yield _FROM(this=joined(tables))
    for join in query.args.get("joins") or []:
        if join.side:
            yield _KEEPING(this=join.this.name or join.this.alias)
        for condition in conjuncts(join.args.get("on")) if with_joins else []:
            yield _MATCHING(this=words([_sides_in_order(condition)]))
    having = query.args.get("having")
    for condition in (*conjuncts(query.args.get("where")), *conjuncts(having and having.this)):
        yield _WHERE(this=words([condition]))
    if keys := grouped_by(query):
        yield _EACH(this=words(keys))
    if query.args.get("distinct"):
        yield _ONCE
    if (limit := query.args.get("limit")) and (count := limit.expression or limit.args.get("count")):
        for each in query.args["order"].expressions if query.args.get("order") else []:
            yield (_HIGHEST if each.args.get("desc") else _LOWEST)(
                this=words([projected(query, each.this) or each.this])
            )
        yield _FIRST(this=words([count]))


def _sides_in_order(condition: exp.Expr) -> exp.Expr:
    if isinstance(condition, exp.EQ) and condition.this.name > condition.expression.name:
        return exp.EQ(this=condition.expression.copy(), expression=condition.this.copy())
    return condition


def _read(select: exp.Select) -> list[exp.Expr]:
    return [clause.this for clause in (select.args.get("from_"), *(select.args.get("joins") or [])) if clause]


def _words(node: exp.Expr, dialect: str) -> Message:
    if isinstance(node, exp.Alias | exp.Paren | exp.Subquery | exp.Cast | exp.Round):
        inner = _words(node.this, dialect)
        return _WHAT(this=inner) if isinstance(node, exp.Subquery) else inner
    if isinstance(node, exp.Select):
        return joined(list(_parts(node, dialect)))
    if isinstance(node, exp.Case) and not node.this and len(node.args["ifs"]) == 1:
        return _words(node.args["ifs"][0], dialect)
    if isinstance(node, exp.Sum | exp.Count) and (counted := _counted_condition(node.this)):
        return _ROWS_WHERE(this=_words(counted, dialect))
    if isinstance(node, exp.Distinct):
        return _DIFFERENT(this=joined([_words(each, dialect) for each in node.expressions]))
    if isinstance(test := node.this if isinstance(node, exp.Not) else node, exp.In):
        those = [test.args["query"]] if test.args.get("query") else test.expressions
        phrase = _AMONG if test is node else _NOT_AMONG
        return phrase(this=_words(test.this, dialect), those=joined([_words(each, dialect) for each in those]))
    if isinstance(node, exp.Count) and isinstance(node.this, exp.Star | exp.Literal | None):
        return _ROW_COUNT
    if type(node) in _PHRASES:
        parts = {name: _words(part, dialect) for name, part in node.args.items() if isinstance(part, exp.Expr)}
        phrase = _PHRASES[type(node)](**parts)
        return _PHRASES[exp.Not](this=phrase) if node.args.get("negate") else phrase
    return joined([_sql(node, dialect)])


def _counted_condition(node: exp.Expr | None) -> exp.Expr | None:
    """The x of SUM(x) or of SUM(CASE WHEN x THEN 1 END)."""
    if isinstance(node, exp.Case) and not node.this and len(node.args["ifs"]) == 1:
        node = node.args["ifs"][0]
    if isinstance(node, exp.If) and node.args["true"].name == "1":
        return cast(exp.Expr, node.this)
    return node if isinstance(node, exp.Predicate) else None


def _sql(node: exp.Expr, dialect: str) -> str:
    """Without the aliases of tables, which two writers choose differently."""
    bare = node.transform(lambda part: exp.Column(this=part.this.copy()) if isinstance(part, exp.Column) else part)
    return shorten(one_line(bare.sql(dialect or None, comments=False)), 120)
