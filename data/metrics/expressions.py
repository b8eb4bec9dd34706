"""SQL expressions as people type them into a definition, `--by` or `--where`: parsing, and finding their parts."""

import re
from collections.abc import Callable, Iterable, Iterator

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from iquery.errors import Refused, ToolError
from iquery.text import one_line, shorten

MAX_CHARS = 10_000
_QUOTED = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`"""


class MetricError(ToolError):
    """A definition, a split or a filter does not fit the data."""


def parse_expression(text: str, dialect: str, names: Iterable[str] = ()) -> exp.Expr:
    """One expression. Each of `names` is read as one name wherever it stands, though it has spaces."""
    if len(text) > MAX_CHARS:
        raise Refused(f"An expression has {len(text):,} characters, and the limit is {MAX_CHARS:,}.")
    try:
        tree = parse_one(_with_names_quoted(text, dialect, names), dialect=dialect or None)
    except (SqlglotError, RecursionError):
        tree = None
    if not isinstance(tree, exp.Condition | exp.Subquery | exp.Filter | exp.WithinGroup):
        raise MetricError(f"`{shorten(one_line(text), 200)}` is not one SQL expression.")
    return tree


def _with_names_quoted(text: str, dialect: str, names: Iterable[str]) -> str:
    folded = one_line(text).casefold()
    used = sorted((name for name in names if name.strip() and name.casefold() in folded), key=len, reverse=True)
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in used if not name.isidentifier()) or "(?!)"

    def quoted(found: re.Match[str]) -> str:
        # MySQL would read "Unit Price" as a text, and sum it as 0.
        name = found[1] or (one_line(found[0][1:-1]) if found[0][0] == '"' else "")
        is_known = one_line(name).casefold() in map(str.casefold, used)
        return exp.to_identifier(one_line(name), quoted=True).sql(dialect or None) if is_known else found[0]

    return re.sub(rf"{_QUOTED}|(?<!\w)({choices})(?![\w(])", quoted, text, flags=re.IGNORECASE) if used else text


def is_aggregate(node: exp.Expr) -> bool:
    """With its FILTER or WITHIN GROUP, where it has one. SQLite's MAX(a, b) is none."""
    is_scalar = isinstance(node, exp.Max | exp.Min) and node.expressions
    return isinstance(node, exp.AggFunc | exp.Filter | exp.WithinGroup) and not is_scalar


def own_parts(tree: exp.Expr) -> Iterator[exp.Expr]:
    """Without what is inside a subquery, which names its own tables."""
    return tree.dfs(prune=lambda node: isinstance(node, exp.Query))


def columns_in(*trees: exp.Expr) -> list[exp.Column]:
    return [node for tree in trees for node in own_parts(tree) if isinstance(node, exp.Column)]


def aggregates_in(tree: exp.Expr) -> list[exp.Expr]:
    parts = tree.dfs(prune=lambda node: isinstance(node, exp.Query) or is_aggregate(node))
    return [node for node in parts if is_aggregate(node)]


def function_of(aggregate: exp.Expr) -> exp.Expr:
    function: exp.Expr = aggregate.this if isinstance(aggregate, exp.Filter) else aggregate
    return function


def value_columns(aggregate: exp.Expr) -> list[exp.Column]:
    """Those whose values it takes, and not those that only say which rows count."""

    def only_chooses(node: exp.Expr) -> bool:
        return isinstance(node, exp.Query) or (isinstance(node.parent, exp.If | exp.Case) and node.arg_key == "this")

    parts = function_of(aggregate).dfs(prune=only_chooses)
    return [node for node in parts if isinstance(node, exp.Column) and not only_chooses(node)]


def ignores_repeats(aggregate: exp.Expr) -> bool:
    function = function_of(aggregate)
    return isinstance(function, exp.Min | exp.Max) or isinstance(function.this, exp.Distinct)


def is_condition(tree: exp.Expr) -> bool:
    return isinstance(tree.unnest(), exp.Predicate | exp.Connector | exp.Not)


def conditions_in(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts that must all hold."""
    while isinstance(condition, exp.Paren):
        condition = condition.this
    if isinstance(condition, exp.And):
        return [part for side in condition.flatten(unnest=False) for part in conditions_in(side)]
    return [condition] if condition else []


def rewritten(tree: exp.Expr, rewrite: Callable[[exp.Expr], exp.Expr | None]) -> exp.Expr:
    """A copy in which each outermost part that `rewrite` answers for is replaced. Subqueries stay as they are."""

    def visit(node: exp.Expr) -> exp.Expr:
        new = node.copy() if isinstance(node, exp.Query) else rewrite(node)
        if new is None:
            return node
        is_operand = isinstance(node.parent, exp.Binary | exp.Unary | exp.Predicate)
        return bracketed(new) if is_operand and not isinstance(node.parent, exp.Paren) else new

    return tree.transform(visit)


def bracketed(node: exp.Expr) -> exp.Expr:
    """Safe to stand beside any operator."""
    is_loose = isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg) and not isinstance(node, exp.Query)
    return exp.Paren(this=node) if is_loose else node


def shown(tree: exp.Expr) -> str:
    """For a message."""
    bare = tree.transform(lambda node: exp.Identifier(this=node.name) if isinstance(node, exp.Identifier) else node)
    return shorten(bare.sql(comments=False), 160)
