"""The dictionary's metrics, held against one source. One that does not fit is reported, and the others work."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.metrics.entities import Entities, Entity
from iquery.data.metrics.expressions import (
    MetricError,
    aggregates_in,
    columns_in,
    function_of,
    ignores_repeats,
    is_aggregate,
    is_condition,
    shown,
    value_columns,
)
from iquery.data.metrics.names import Binder, Vantage, expanded, nearest
from iquery.data.schema import Term
from iquery.errors import ToolError
from iquery.records import Json


@dataclass(frozen=True)
class Metric:
    name: str
    expression: str  # As it was written.
    description: str = ""
    synonyms: tuple[str, ...] = ()
    # Arithmetic on aggregates of bound columns. Each aggregate knows its grain, in `meta`.
    tree: exp.Expr = field(default_factory=exp.Null, repr=False, compare=False)

    def to_dict(self) -> Json:
        return {
            "name": self.name,
            "expression": self.expression,
            "description": self.description,
            "synonyms": list(self.synonyms),
        }


def grain_name(aggregate: exp.Expr) -> str:
    """Of the entity whose rows a metric's aggregate is computed over."""
    return str(aggregate.meta["grain"])


class SemanticLayer:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.entities = Entities(catalog)
        self.terms = [term for term in catalog.terms if term.formulas]
        self.binder = Binder(self.entities, self.terms)
        self._expanded: dict[Term, exp.Expr] = {}

    @staticmethod
    def of(catalog: Catalog) -> "SemanticLayer":
        return catalog.remember(SemanticLayer, lambda: SemanticLayer(catalog))

    @property
    def metrics(self) -> list[Metric]:
        return self._checked[0]

    @property
    def problems(self) -> dict[str, str]:
        """The cause, by the place and name of each definition that does not fit."""
        return self._checked[1]

    def metric(self, text: str, near: Sequence[Entity] = ()) -> Metric:
        """By its name, or from an expression of aggregates. A bare COUNT(*) may count the rows of `near`."""
        if (term := self.binder.term(text)) and self._is_metric(term):
            try:
                return self._defined(term)
            except MetricError as error:
                raise MetricError(f"The definition of {term.name} ({term.place}) does not fit: {error}") from None
        if "(" not in text and not any(operator in text for operator in "+-*/"):
            names = [metric.name for metric in self.metrics]
            advice = nearest(text, names) or (f" The metrics are: {', '.join(names[:30])}." if names else "")
            raise MetricError(f"There is no metric {text!r}.{advice} An expression such as SUM(column) will do too.")
        return Metric("value", text, tree=self._figure(self.binder.parse(text), Vantage(), None, near))

    def grains(self, *metrics: Metric) -> tuple[Entity, ...]:
        names = (grain_name(aggregate) for metric in metrics for aggregate in aggregates_in(metric.tree))
        return tuple(self.entities[name] for name in dict.fromkeys(names))

    @cached_property
    def _checked(self) -> tuple[list[Metric], dict[str, str]]:
        metrics, problems = [], dict(self.entities.problems)
        for entity in self.entities:
            for each in entity.fields.values():
                try:
                    self.binder.member(entity, each.name, Vantage())
                except ToolError as error:
                    problems[f"{each.place}: {each.name}"] = str(error)
        for term in self.terms:
            try:
                first = self.binder.term(term.name)
                if first and first.formulas != term.formulas:
                    raise MetricError(f"It is defined already ({first.place}), and that definition is the one used.")
                if not self._is_metric(term):
                    self._check_condition(term)
                elif first is term:
                    metrics.append(self._defined(term))
            except ToolError as error:
                problems[f"{term.place}: {term.name}"] = str(error)
        return metrics, problems

    def _is_metric(self, term: Term, within: tuple[Term, ...] = ()) -> bool:
        """Whether it aggregates, itself or through the terms that it names."""
        for formula in term.formulas:
            try:
                tree = self.binder.parse(formula, term.dialect)
            except MetricError:
                return "(" in formula
            names = (column.name for column in columns_in(tree) if not column.table)
            inner = {found for name in names if (found := self.binder.term(name)) and found is not term}
            if aggregates_in(tree) or any(each in within or self._is_metric(each, (*within, term)) for each in inner):
                return True
        return False

    def _check_condition(self, term: Term) -> None:
        """Code that is no condition and names no table may be a path or a format, and is left in peace."""
        try:
            tree = self.binder.formula(term)
        except MetricError:
            return
        columns = columns_in(tree)
        if is_condition(tree) or any(column.table for column in columns):
            # A name that several tables have is settled where the term is used.
            for column in (each for each in columns if each.table or len(self.binder.holders(each.name)) < 2):
                self.binder.rows(column, Vantage(within=(term.name,)))

    def _defined(self, term: Term) -> Metric:
        prose = term.definition
        for formula in term.formulas:
            prose = prose.replace(f"`{' '.join(formula.split())}`", "")
        description = prose.strip(" .,:;，。：；`").removesuffix("Formula").rstrip(" :;")
        return Metric(term.name, term.formulas[0], description, term.synonyms, self._expand(term, Vantage()))

    def _expand(self, term: Term, vantage: Vantage) -> exp.Expr:
        if term not in self._expanded:
            self._expanded[term] = self._figure(self.binder.formula(term), vantage.inside(term.name), term)
        return self._expanded[term].copy()

    def _figure(self, tree: exp.Expr, vantage: Vantage, term: Term | None, near: Sequence[Entity] = ()) -> exp.Expr:
        def part(node: exp.Expr) -> exp.Expr | None:
            if is_aggregate(node):
                named = self.binder.tables_named(node) or self.binder.tables_named(tree, term) or tuple(near)
                return self._aggregate(node, replace(vantage, grains=named))
            if not isinstance(node, exp.Column):
                return None
            if not node.table and (inner := self.binder.term(node.name)) and self._is_metric(inner):
                return self._expand(inner, vantage)
            self.binder.rows(node, vantage)
            raise MetricError(f"{shown(node)} is one row's value. A metric needs an aggregate of it, such as SUM.")

        if tree.find(exp.Window):
            raise MetricError("A metric cannot hold a window function. Compare periods with `compare`.")
        figure = expanded(tree, part)
        if not (aggregates := aggregates_in(figure)):
            raise MetricError(f"{shown(tree)} has no aggregate, such as SUM or COUNT.")
        grains = {aggregate.meta["grain"] for aggregate in aggregates if "grain" in aggregate.meta}
        for aggregate in aggregates:
            if "grain" not in aggregate.meta:
                aggregate.meta["grain"] = self._counted(aggregate, grains, term, near).name
        return figure

    def _aggregate(self, node: exp.Expr, vantage: Vantage) -> exp.Expr:
        if any(
            aggregates_in(argument)
            for argument in function_of(node).iter_expressions()
            if not isinstance(function_of(node), exp.WithinGroup)
        ):
            raise MetricError(f"{shown(node)} has an aggregate inside an aggregate.")
        aggregate = self.binder.columns(node, vantage)
        used = columns_in(function_of(aggregate))
        if used:
            grain = self._finest(used, aggregate)
            # A condition on finer rows would take one value again for each of them.
            values = value_columns(aggregate)
            if (
                values
                and not ignores_repeats(aggregate)
                and grain not in self.entities.reached(own := self._finest(values, aggregate))
            ):
                raise MetricError(
                    f"{shown(aggregate)} would count a row of {own.name} once for each of its rows in {grain.name}. "
                    "Put the condition in FILTER (WHERE ...)."
                )
            aggregate.meta["grain"] = grain.name
        for star in [column for column in used if column.is_star]:
            star.replace(exp.Star())
        return aggregate

    def _finest(self, columns: Sequence[exp.Column], aggregate: exp.Expr) -> Entity:
        """The table of which each row has one row of every table that the columns are in."""
        tables = [self.entities[name] for name in dict.fromkeys(column.catalog or column.table for column in columns)]
        for entity in tables:
            if len(tables) == 1 or set(tables) <= set(self.entities.reached(entity)):
                return entity
        names = " and ".join(entity.name for entity in tables)
        raise MetricError(f"{shown(aggregate)} mixes {names}, and no key leads from one's row to one row of the other.")

    def _counted(self, aggregate: exp.Expr, grains: set[str], term: Term | None, near: Sequence[Entity]) -> Entity:
        """Whose rows COUNT(*) counts."""
        filtered = {column.table for column in columns_in(aggregate)}
        heading = {term.table} if term and term.table else set()
        everything = {entity.name for entity in self.entities}
        if len(names := heading or grains or filtered or {entity.name for entity in near} or everything) == 1:
            return self.entities[next(iter(names))]
        raise MetricError(
            f"{shown(aggregate)} does not say whose rows it counts. "
            f"Write COUNT({min(names, default='table')}.*) or the like."
        )
