"""The rows that ORDER BY and LIMIT keep, and those that just miss the cut."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import branches_of

MOST_KEPT = 100  # A longer list is a page of rows, and no ranking.
ROWS_PAST_THE_CUT = 20


@dataclass(frozen=True)
class RankedRow:
    cells: tuple[Any, ...]
    keys: tuple[Any, ...]


@dataclass(frozen=True)
class TopRows:
    select: exp.Query
    order: list[exp.Ordered]
    skipped: int
    kept: int

    def key(self, query: RanQuery, place: int = 0) -> exp.Expr:
        """What is sorted by, with a position or an alias spelt out."""
        key: exp.Expr = self.order[place].this
        column = self._column(query, key)
        items = next(branches_of(self.select)).expressions
        return key if column is None or any(item.is_star for item in items) else items[column].unalias()

    def shown_keys(self, query: RanQuery) -> list[tuple[Any, ...]] | None:
        """The keys of the rows that were kept, where the result itself has them."""
        columns = [self._column(query, each.this) for each in self.order]
        if self.select is not query.tree or not query.has_all_rows or None in columns:
            return None
        return [tuple(row[column] for column in columns if column is not None) for row in query.rows]

    def ranked(self, query: RanQuery, doubt: Message) -> list[RankedRow]:
        """The query again, with its keys, from the first row to a little past the cut."""
        columns = [self._column(query, each.this) for each in self.order]
        hidden = [each.this for each, column in zip(self.order, columns, strict=True) if column is None]
        longer, count = self.select.copy(), self.skipped + self.kept + ROWS_PAST_THE_CUT
        if hidden and (not isinstance(longer, exp.Select) or longer.args.get("distinct")):
            return []  # One more column would change which rows are distinct.
        for clause in ("with_", "offset", "limit"):
            longer.set(clause, None)
        for place, key in enumerate(hidden):
            longer.append("expressions", exp.alias_(exp.var(query.spelt(key)), f"sort_key_{place}"))
        sql = query.probes.with_clause(self.select) + query.probes.sql(longer.limit(count, copy=False))
        places = iter(range(-len(hidden), 0))
        at = [next(places) if column is None else column for column in columns]
        rows = query.probes.settle(sql, doubt, limit=count) or []
        return [RankedRow(row[: len(row) - len(hidden)], tuple(row[place] for place in at)) for row in rows]

    def _column(self, query: RanQuery, key: exp.Expr) -> int | None:
        """The position of a sort key among the query's own columns."""
        if key.is_int:
            return int(key.to_py()) - 1
        first = next(branches_of(self.select))
        names = [item.alias_or_name for item in first.expressions]
        if first.is_star:
            names = query.step.columns if self.select is query.tree else []
        named = [place for place, name in enumerate(names) if name.casefold() == key.name.casefold()]
        if isinstance(key, exp.Column) and not key.table and named:
            return named[0]
        same = (place for place, item in enumerate(first.expressions) if item.unalias() == key)
        return None if first.is_star else next(same, None)


def top_rows(query: RanQuery) -> Iterator[TopRows]:
    """A correlated subquery has a cut for each outer row, and is passed over."""
    for select in query.find(exp.Select, exp.SetOperation):
        assert isinstance(select, exp.Query)
        order, limit, offset = (select.args.get(clause) for clause in ("order", "limit", "offset"))
        if not order or not limit or order.find(exp.Rand) or query.names.reads_outside(select, select):
            continue
        options = limit.args.get("limit_options")
        kept = limit.expression if isinstance(limit, exp.Limit) else limit.args.get("count") or exp.Literal.number(1)
        skipped = offset.expression if offset else exp.Literal.number(0)
        is_plain = not (options and (options.args.get("percent") or options.args.get("with_ties")))
        by_all = any(isinstance(each.this, exp.Var) for each in order.expressions)
        if is_plain and not by_all and kept.is_int and skipped.is_int:
            top = TopRows(select, order.expressions, int(skipped.to_py()), int(kept.to_py()))
            if top.kept > 0 and top.skipped + top.kept <= MOST_KEPT:
                yield top
