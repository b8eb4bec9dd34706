"""What the names in an expression mean: a column, a semantic model's field, or a term of the dictionary.

A bound column is `entity.column`. One that is reached through a certain foreign key is `start.key.entity.column`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from sqlglot import exp

from iquery.data.metrics.entities import Entities, Entity, Link
from iquery.data.metrics.expressions import MetricError, aggregates_in, columns_in, parse_expression, rewritten, shown
from iquery.data.schema import Column, Term

_MOST_PARTS = 5_000


@dataclass(frozen=True)
class Vantage:
    """From where a name is read. That settles which of several tables a bare name means."""

    grains: tuple[Entity, ...] = ()  # The tables whose rows are aggregated, or that a definition names.
    own: Entity | None = None  # The one of them that is being compiled.
    within: tuple[str, ...] = ()  # The definitions that are being expanded.

    def inside(self, name: str) -> "Vantage":
        if name in self.within:
            raise MetricError(f"{name} is defined by itself ({' -> '.join((*self.within, name))}).")
        return replace(self, within=(*self.within, name))


def bound(entity: Entity, column: str, via: Link | None = None) -> exp.Column:
    key, start = (via.columns[0], via.start.name) if via else (None, None)
    return exp.column(column, entity.name, key, start, quoted=True)


def name_key(name: str) -> str:
    """`Net Revenue` and `net_revenue` are one name."""
    return " ".join(name.casefold().replace("_", " ").split())


class Binder:
    def __init__(self, entities: Entities, terms: Sequence[Term]) -> None:
        self.entities, self.dialect = entities, entities.catalog.source.dialect
        self._terms = {name_key(name): term for term in reversed(terms) for name in term.synonyms}
        self._terms |= {name_key(term.name): term for term in reversed(terms)}

    def term(self, name: str) -> Term | None:
        return self._terms.get(name_key(name))

    def parse(self, text: str, dialect: str | None = None) -> exp.Expr:
        return parse_expression(text, self.dialect if dialect is None else dialect, self._names)

    def formula(self, term: Term) -> exp.Expr:
        if len(term.formulas) > 1:
            raise MetricError(f"{term.name} has {len(term.formulas)} expressions in backticks. Write it as one.")
        return self.parse(term.formulas[0], term.dialect)

    def rows(self, tree: exp.Expr, vantage: Vantage) -> exp.Expr:
        """An expression of one row, with every name bound to a stored column."""
        if aggregates := aggregates_in(tree):
            raise MetricError(f"{shown(aggregates[0])} is a figure of many rows, where one row's value is needed.")
        return self.columns(tree, vantage)

    def columns(self, tree: exp.Expr, vantage: Vantage) -> exp.Expr:
        return expanded(tree, lambda node: self._column(node, vantage) if isinstance(node, exp.Column) else None)

    def tables_named(self, tree: exp.Expr, term: Term | None = None) -> tuple[Entity, ...]:
        """Those that an expression leaves no doubt of."""
        found = [self.entities.find(term.table)] if term and term.table else []
        for column in columns_in(tree):
            holders = [self.entities.find(_qualifier(column))] if column.table else self.holders(column.name)
            found += holders if len(holders) == 1 else []
        return tuple(dict.fromkeys(filter(None, found)))

    def holders(self, name: str) -> list[Entity]:
        return [entity for entity in self.entities if entity.has(name)]

    def stored(self, column: exp.Column) -> Column:
        """Of a bound column."""
        found = self.entities[column.table].table.column(column.name)
        assert found
        return found

    def member(self, entity: Entity, name: str, vantage: Vantage, via: Link | None = None) -> exp.Expr:
        """A field comes before a column of its name, except in that field's own expression."""
        field, label = entity.fields.get(name.casefold()), f"{entity.name}.{name.casefold()}"
        if field and not (label in vantage.within and entity.table.column(name)):
            inner = vantage.inside(label)

            def part(node: exp.Expr) -> exp.Expr | None:
                if not isinstance(node, exp.Column):
                    return None
                if node.table and self.entities.find(_qualifier(node)) not in (entity, None):
                    return self._column(node, inner)
                column = entity.table.column(node.name)
                return bound(entity, column.name, via) if column else self.member(entity, node.name, inner, via)

            return expanded(parse_expression(field.expression, field.dialect or ""), part)
        if column := entity.column(name):
            return bound(entity, column.name, via)
        known = [*(column.name for column in entity.table.columns), *entity.fields]
        raise MetricError(f"There is no column {entity.name}.{name}.{nearest(name, known)}")

    @cached_property
    def _names(self) -> set[str]:
        """A stored name such as `a-b` is not among them: without quotes, it may be a difference."""
        spellings = (name for term in self._terms.values() for name in (term.name, *term.synonyms))
        stored = (name for each in self.entities for name in (each.table.name, *(c.name for c in each.table.columns)))
        return {*spellings, *self._terms, *(name for name in stored if " " in name.strip() or name.isidentifier())}

    def _column(self, node: exp.Column, vantage: Vantage) -> exp.Expr:
        if node.table:
            entity, via = self._qualified(_qualifier(node), vantage)
            return (
                exp.Column(this=exp.Star(), table=exp.to_identifier(entity.name))
                if node.is_star
                else self.member(entity, node.name, vantage, via)
            )
        holders, term = self.holders(node.name), self.term(node.name)
        if term and term.name not in vantage.within[-1:] and not set(holders) & self._near(vantage, holders):
            tree = self.formula(term)
            if aggregates_in(tree):
                if holders:
                    return self.member(self._holder(node.name, holders, vantage), node.name, vantage)
                raise MetricError(f"{term.name} is a metric, where one row's value is needed.")
            inner = vantage.inside(term.name)
            named = self.tables_named(tree, term)
            return self.rows(tree, replace(inner, grains=named, own=None) if named else inner)
        holders = holders or [entity for entity in self.entities if entity.column(node.name)]
        if not holders:
            known = [*self._terms, *(column.name for entity in self.entities for column in entity.table.columns)]
            raise MetricError(f"There is no column or term {node.name}.{nearest(node.name, known)}")
        return self.member(self._holder(node.name, holders, vantage), node.name, vantage)

    def _near(self, vantage: Vantage, otherwise: Iterable[Entity]) -> set[Entity]:
        return {entity for grain in vantage.grains for entity in self.entities.reached(grain)} or set(otherwise)

    def _holder(self, name: str, holders: list[Entity], vantage: Vantage) -> Entity:
        """The one table that a bare name can mean from all the grains; failing any, each grain's own."""
        grains = vantage.grains
        if len(holders) == 1:
            return holders[0]
        if len(grains) == 1 and grains[0] in holders:
            return grains[0]
        common = [each for each in holders if all(each in self.entities.reached(other) for other in grains or holders)]
        if not common and vantage.own and all(grain in holders for grain in grains):
            return vantage.own
        rivals = [each for each in holders if each in common or each in grains or not grains] or holders
        if (
            common
            and (grains or common == holders)
            and all(self._share_key(name, other, common[0]) for other in rivals)
        ):
            return vantage.own if vantage.own and vantage.own in rivals else common[0]
        choices = " or ".join(f"{entity.name}.{name}" for entity in rivals[:6])
        raise MetricError(f"{name} is in several tables. Write {choices}.")

    def _share_key(self, name: str, first: Entity, second: Entity) -> bool:
        """Whether the two are joined by the column of that name, so that it has the same value in both."""
        paths = [*self.entities.paths(first, second), *self.entities.paths(second, first)]
        keys = ({column.casefold() for link in path for column in (*link.columns, *link.end_columns)} for path in paths)
        return any(names <= {name.casefold()} for names in keys)

    def _qualified(self, qualifier: str, vantage: Vantage) -> tuple[Entity, Link | None]:
        """A table, or the row that a foreign key refers to: `origin_id.name`, `flight.origin_id.name`."""
        if entity := self.entities.find(qualifier):
            return entity, None
        owner, _, key = qualifier.rpartition(".")
        starts = [self.entities.find(owner)] if owner else self.holders(key)
        near = self._near(vantage, filter(None, starts))
        links = [
            link
            for start in starts
            if start and start in near
            for link in self.entities.links(start)
            if link.to_one and link.columns[0].casefold() == key.casefold()
        ]
        if len(links := [link for link in links if not link.start.is_key(link.columns)] or links) == 1:
            return links[0].end, links[0]
        if links:
            raise MetricError(f"Several tables have the key {key}. Write {links[0].start.name}.{key} or the like.")
        raise MetricError(f"There is no table {qualifier}.{nearest(qualifier, (each.name for each in self.entities))}")


def expanded(tree: exp.Expr, rewrite: Callable[[exp.Expr], exp.Expr | None]) -> exp.Expr:
    whole = rewritten(tree, rewrite)
    if sum(1 for _ in whole.walk()) > _MOST_PARTS:
        raise MetricError(f"With its terms written out, an expression has more than {_MOST_PARTS:,} parts.")
    return whole


def nearest(name: str, known: Iterable[str]) -> str:
    by_folded = {each.casefold(): each for each in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]}?" if close else ""


def _qualifier(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts[:-1])
