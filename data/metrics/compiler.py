"""Metrics, splits and a filter into one query for the source's own engine.

Each table is aggregated by itself. Where there are several, their groups are stacked and merged, and not joined:
so a group that one of them lacks is kept, NULL is a group like any other, and MySQL needs no FULL JOIN.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from iquery.data.metrics.definitions import Metric, SemanticLayer, grain_name
from iquery.data.metrics.entities import Entity
from iquery.data.metrics.expressions import (
    MetricError,
    aggregates_in,
    columns_in,
    conditions_in,
    function_of,
    ignores_repeats,
    is_aggregate,
    rewritten,
    value_columns,
)
from iquery.data.metrics.names import Vantage
from iquery.data.metrics.rows import JoinedRows, identifier, with_true_division
from iquery.data.metrics.splits import Split, distinct_names, earlier_period

COMPARISONS = ("period", "year")
_LONGEST_NAME = 40


@dataclass(frozen=True)
class CompiledMetrics:
    sql: str
    metrics: list[Metric]
    notes: list[str]  # How a filter was read, where that is not plain.


def compile_metrics(
    layer: SemanticLayer,
    metrics: Sequence[str],
    by: Sequence[str] = (),
    where: str | None = None,
    compare: str | None = None,
) -> CompiledMetrics:
    """The columns are the splits, then the metrics. With `compare`, each has its earlier value and change after it."""
    if not metrics:
        raise MetricError("Name a metric.")
    binder = layer.binder
    splits = [Split.read(text, binder) for text in dict.fromkeys(by)]
    condition = binder.parse(where) if where and where.strip() else None
    near = [
        entity
        for tree in (*(split.tree for split in splits), condition)
        if tree
        for entity in binder.tables_named(tree)
    ]
    compiler = _Compiler(layer, [layer.metric(text, near) for text in metrics], splits, condition)
    query = compiler.compared(compare) if compare else compiler.figures()
    if splits:
        query.order_by(*(str(at + 1) for at in range(len(splits))), dialect=binder.dialect or None, copy=False)
    for name, part in compiler.named_queries.items():
        query.with_(exp.TableAlias(this=compiler.name(name)), as_=part, copy=False)
    sql = query.sql(binder.dialect or None, pretty=True, comments=False)
    return CompiledMetrics(sql, compiler.metrics, list(dict.fromkeys(compiler.notes)))


class _Compiler:
    def __init__(self, layer: SemanticLayer, metrics: list[Metric], splits: list[Split], where: exp.Expr | None):
        self.metrics, self._splits, self._where = metrics, splits, where
        self.named_queries: dict[str, exp.Query] = {}
        self.notes: list[str] = []
        self._layer, self._binder = layer, layer.binder
        self._grains = layer.grains(*metrics)
        self._aggregates = {_key(each): each for metric in metrics for each in aggregates_in(metric.tree)}
        self._keys = distinct_names([split.names() for split in splits])
        self._values = distinct_names(
            [[metric.name, metric.expression[:_LONGEST_NAME]] for metric in metrics], tuple(self._keys)
        )
        parts = distinct_names([_part_names(each) for each in self._aggregates.values()], tuple(self._keys))
        self._parts = dict(zip(self._aggregates, parts, strict=True))

    def name(self, text: str) -> exp.Identifier:
        return identifier(text, self._layer.catalog.source)

    def figures(self, all_dates_of: Split | None = None) -> exp.Select:
        """With `all_dates_of`, what the filter says of that split's date alone is left out."""
        if len(self._grains) == 1:
            return self._grouped(self._grains[0], all_dates_of, lambda rows: self._metrics(rows.aggregate))
        totals = {grain: self._totals(grain, all_dates_of) for grain in self._grains}
        stacked: exp.Query | None = None
        for grain in self._grains:
            parts = [self._stacked_part(key, grain, totals) for key in self._aggregates]
            branch = exp.select(*map(self._column, self._keys), *parts).from_(self._table(totals[grain]))
            stacked = stacked.union(branch, distinct=False, copy=False) if stacked else branch
        assert stacked
        merged = self._metrics(lambda aggregate: exp.Max(this=self._column(self._parts[_key(aggregate)])), merged=True)
        select = exp.select(*map(self._column, self._keys), *merged).from_(self._table(self._named("stacked", stacked)))
        return select.group_by(*map(self._column, self._keys), copy=False) if self._keys else select

    def compared(self, compare: str) -> exp.Select:
        """The earlier period is looked up by its date, so a gap is never skipped; and it may lie outside the filter."""
        periods = [(split, key) for split, key in zip(self._splits, self._keys, strict=True) if split.period]
        if compare not in COMPARISONS:
            raise MetricError(f"Compare with the {' or the '.join(COMPARISONS)} before, not with {compare!r}.")
        if len(periods) != 1:
            raise MetricError("A comparison needs one split by period, such as date:month.")
        ((split, period),), dialect = periods, self._binder.dialect
        figures, unfiltered = self.figures(), self.figures(split) if self._where else None
        current = self._named("periods", figures)
        earlier = self._named("all_periods", unfiltered) if unfiltered else current
        outputs: list[exp.Expr] = [self._column(key, "this") for key in self._keys]
        for name in self._values:
            now, then = self._column(name, "this"), self._column(name, "earlier")
            percent = with_true_division(
                exp.Div(this=exp.convert(100) * (now - then), expression=exp.Abs(this=then.copy())), dialect
            )
            label = name[: _LONGEST_NAME if name.isascii() else _LONGEST_NAME // 3]  # PostgreSQL cuts at 63 bytes.
            named = {f"{label} a {compare} before": then, f"{label} change": now - then, f"{label} change %": percent}
            outputs += [now, *(exp.alias_(value, self.name(alias)) for alias, value in named.items())]
        on: list[exp.Expr] = [
            self._column(period, "earlier").eq(
                earlier_period(self._column(period, "this"), split.period, compare, dialect)
            )
        ]
        on += [
            exp.NullSafeEQ(this=self._column(key, "earlier"), expression=self._column(key, "this"))
            for key in self._keys
            if key != period
        ]
        select = exp.select(*outputs).from_(self._table(current, "this"))
        return select.join(self._table(earlier, "earlier"), on=exp.and_(*on), join_type="left", copy=False)

    def _grouped(
        self, grain: Entity, all_dates_of: Split | None, figures: Callable[[JoinedRows], list[exp.Expr]]
    ) -> exp.Select:
        entities, vantage = self._layer.entities, Vantage(self._grains, grain)
        splits = [split.bind(self._binder, vantage) for split in self._splits]
        conditions = conditions_in(self._binder.rows(self._where, vantage)) if self._where else []
        if all_dates_of:
            dates = set(columns_in(all_dates_of.bind(self._binder, vantage)))
            conditions = [part for part in conditions if set(columns_in(part)) != dates]
        rows = JoinedRows(entities, grain, self._grains)
        own = [each for each in self._aggregates.values() if grain_name(each) == grain.name]
        is_finer = any(not link.to_one for column in columns_in(*splits) for link in rows.path(column))
        if is_finer and all(map(ignores_repeats, own)):  # Customers by product: each counts once in each of theirs.
            rows = JoinedRows(entities, grain, self._grains, may_repeat=True)
        keys = [rows.value(split) for split in splits]
        outputs = [*map(self._as, keys, self._keys), *figures(rows)]
        select = rows.select(outputs, rows.condition(exp.and_(*conditions)) if conditions else None)
        self.notes += rows.notes
        groups = [key.copy() if isinstance(key, exp.Column) else exp.convert(at) for at, key in enumerate(keys, 1)]
        return select.group_by(*groups, copy=False) if groups else select

    def _totals(self, grain: Entity, all_dates_of: Split | None) -> str:
        own = {key: each for key, each in self._aggregates.items() if grain_name(each) == grain.name}

        def parts(rows: JoinedRows) -> list[exp.Expr]:
            return [self._as(rows.aggregate(aggregate), self._parts[key]) for key, aggregate in own.items()]

        return self._named(
            f"{grain.name.rpartition('.')[2][:_LONGEST_NAME]}_totals", self._grouped(grain, all_dates_of, parts)
        )

    def _stacked_part(self, key: tuple[str, str], grain: Entity, totals: dict[Entity, str]) -> exp.Expr:
        name, owner = self._parts[key], self._layer.entities[key[0]]
        if owner is grain:
            return self._column(name)
        if self._binder.dialect == "postgres" and grain is self._grains[0] and owner is not self._grains[1]:
            # Under another bare NULL, PostgreSQL would take the column for text.
            return self._as(
                exp.select(self._column(name)).from_(self._table(totals[owner])).where("FALSE").subquery(), name
            )
        return self._as(exp.null(), name)

    def _metrics(self, computed: Callable[[exp.Expr], exp.Expr], *, merged: bool = False) -> list[exp.Expr]:
        def part(node: exp.Expr) -> exp.Expr | None:
            if not is_aggregate(node):
                return None
            # No refunds take nothing from the sales. A sum that stands alone is NULL without values, as in SQL.
            is_term = (
                isinstance(function_of(node), exp.Sum) and node.parent and not isinstance(node.parent, exp.Coalesce)
            )
            is_count = merged and isinstance(function_of(node), exp.Count | exp.CountIf)
            return (
                exp.Coalesce(this=computed(node), expressions=[exp.convert(0)])
                if is_term or is_count
                else computed(node)
            )

        trees = (with_true_division(rewritten(metric.tree, part), self._binder.dialect) for metric in self.metrics)
        return list(map(self._as, trees, self._values))

    def _named(self, name: str, query: exp.Query) -> str:
        """The name under which the query stands in WITH. It must hide no table."""
        while self._layer.catalog.table(name) or self.named_queries.get(name, query) != query:
            name += "_"
        same = next((known for known, other in self.named_queries.items() if other == query), name)
        self.named_queries.setdefault(same, query)
        return same

    def _table(self, name: str, alias: str = "") -> exp.Table:
        return exp.Table(this=self.name(name), alias=exp.TableAlias(this=self.name(alias)) if alias else None)

    def _column(self, name: str, table: str = "") -> exp.Column:
        return exp.Column(this=self.name(name), table=self.name(table) if table else None)

    def _as(self, value: exp.Expr, name: str) -> exp.Expr:
        return (
            value
            if isinstance(value, exp.Column) and value.name == name
            else exp.Alias(this=value, alias=self.name(name))
        )


def _key(aggregate: exp.Expr) -> tuple[str, str]:
    return grain_name(aggregate), aggregate.sql()


def _part_names(aggregate: exp.Expr) -> list[str]:
    subject = next((column.name for column in value_columns(aggregate)), "rows")[: _LONGEST_NAME // 3]
    function, table = function_of(aggregate).key, grain_name(aggregate).rpartition(".")[2][: _LONGEST_NAME // 3]
    return [f"{function}_{subject}".lower(), f"{function}_{table}_{subject}".lower()]
