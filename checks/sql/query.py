"""A query that has run, as the rules see it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from sqlglot import exp

from iquery.checks.message import Subject
from iquery.checks.sql.probes import Probes
from iquery.checks.sql.scopes import Scopes, aggregates_of, conjuncts
from iquery.data.catalog import Catalog
from iquery.data.sources.guard import parse_query
from iquery.records import Step
from iquery.text import one_line, shorten

Node = TypeVar("Node")


class RanQuery:
    def __init__(self, catalog: Catalog, step: Step, question: str = "") -> None:
        self.catalog, self.step, self.question = catalog, step, question
        self.dialect = catalog.source.dialect
        self.rows, self.row_count, self.truncated = step.rows, step.row_count or len(step.rows), step.truncated
        self.names = Scopes(catalog)
        self.probes = Probes(catalog, step.seconds)

    @cached_property
    def tree(self) -> exp.Expr:
        return parse_query(self.step.code, self.dialect)

    @cached_property
    def _nodes(self) -> list[exp.Expr]:
        """None for EXPLAIN, SHOW and the like, whose result is not the query's."""
        return list(self.tree.dfs()) if isinstance(self.tree, exp.Query) else []

    def find(self, *kinds: type[Node]) -> Iterator[Node]:
        return (node for node in self._nodes if isinstance(node, kinds))

    @property
    def has_all_rows(self) -> bool:
        """Whether `rows` is the whole result. An extract keeps only its first ones."""
        return not self.truncated and len(self.rows) == self.row_count

    @cached_property
    def result_columns(self) -> list[tuple[exp.Expr, list[Any]]]:
        """Each expression of the outermost SELECT, with its cells. None where a * hides which is which."""
        if not isinstance(self.tree, exp.Select) or self.tree.is_star or not self.rows:
            return []
        items = [item.unalias() for item in self.tree.expressions]
        if len(items) != len(self.rows[0]):
            return []
        return [(item, [row[place] for row in self.rows]) for place, item in enumerate(items)]

    def cells_from(self, node: exp.Expr) -> list[Any]:
        """The cells of the result's column that a node is part of, if it is."""
        return next((cells for item, cells in self.result_columns if _holds(item, node)), [])

    @cached_property
    def folds_to_one_row(self) -> bool:
        """Such a query returns a row even when its filter lets none through."""
        return _is_a_total(self.tree)

    @cached_property
    def matched_rows(self) -> bool:
        """Whether the result proves that some row passed the outermost WHERE."""
        if not self.row_count or not isinstance(self.tree, exp.Select):
            return False
        if not self.folds_to_one_row:
            return True
        return any(cells[0] and _needs_a_row(item) for item, cells in self.result_columns)

    def held_for_some_row(self, condition: exp.Expr) -> bool:
        """Known without a probe, for a condition that every row of the result had to meet."""
        return id(condition) in self._conditions_met

    @cached_property
    def _conditions_met(self) -> set[int]:
        """Those of the outermost SELECT, and of each query in a FROM that must have given it a row."""
        met: set[int] = set()
        seen, waiting = set(), [self.tree] if self.matched_rows else []
        while waiting:
            select = waiting.pop()
            if not isinstance(select, exp.Select) or id(select) in seen:
                continue
            seen.add(id(select))
            needed = [relation for relation in self.names.relations(select) if not relation.is_optional]
            joins = [join for join in select.args.get("joins") or [] if any(join.this is each.node for each in needed)]
            clauses = [select.args.get("where"), *(join.args.get("on") for join in joins if not join.side)]
            met |= {id(part) for clause in clauses for part in conjuncts(clause)}
            waiting += [each.query for each in needed if each.query and not _is_a_total(each.query)]
        return met

    def rows_of(self, select: exp.Select, selected: str, *conditions: str, without: exp.Expr | None = None) -> str:
        """
        A query of the rows that a SELECT reads, before any grouping, as if the condition `without` were not there.

        Conditions on an outer query's columns are left out too, so that it can run alone.
        """
        joins = select.args.get("joins") or []
        tests = [part for join in joins for part in conjuncts(join.args.get("on"))]
        tests += (filters := conjuncts(select.args.get("where")))
        dropped = [part for part in tests if self.names.reads_outside(part, select) or _holds(part, without)]
        tables = " ".join(self.spelt(clause, *dropped) for clause in [select.args.get("from_"), *joins] if clause)
        kept = [self.spelt(part) for part in filters if not any(part is other for other in dropped)]
        where = " AND ".join(f"({condition})" for condition in [*kept, *conditions])
        return f"{self.probes.with_clause(select)}SELECT {selected} {tables}{where and f' WHERE {where}'}"

    def spelt(self, node: exp.Expr, *made_true: exp.Expr) -> str:
        """As SQL that needs none of its SELECT's aliases."""
        select, holder = node.find_ancestor(exp.Select), exp.Paren(this=node.copy())
        for original, copy in list(zip(node.walk(), holder.this.walk(), strict=True)):
            is_own_column = isinstance(original, exp.Column) and original.find_ancestor(exp.Select) is select
            if any(original is condition for condition in made_true):
                copy.replace(exp.Literal.number(1).eq(1))
            elif is_own_column and isinstance(original, exp.Column) and (aliased := self.names.aliased(original)):
                copy.replace(exp.var(f"({self.spelt(aliased)})"))
        return self.probes.sql(holder.this)

    def shown(self, node: exp.Expr) -> Subject:
        columns = tuple(column.name for column in node.find_all(exp.Column))
        return Subject(shorten(one_line(node.sql(self.dialect or None, comments=False)), 120), columns)


def _is_a_total(query: exp.Expr) -> bool:
    return isinstance(query, exp.Select) and not query.args.get("group") and bool(aggregates_of(query))


def _holds(node: exp.Expr, part: exp.Expr | None) -> bool:
    return part is not None and any(each is part for each in node.walk())


def _needs_a_row(item: exp.Expr) -> bool:
    """Whether it would be 0 or NULL over no rows."""
    while isinstance(item, exp.Round | exp.Cast | exp.Paren | exp.Div):
        item = item.this
    return isinstance(item, exp.Count | exp.Sum | exp.Avg | exp.Max | exp.Min)
