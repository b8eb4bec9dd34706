"""The tables that metrics read, and the links by which a row of one has at most one row of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from iquery.data.catalog import Catalog
from iquery.data.dictionary.entries import LogicalField, LogicalTable, Relationship
from iquery.data.metrics.expressions import MetricError, columns_in, parse_expression
from iquery.data.schema import Column, Table
from iquery.errors import ToolError

_LONGEST_PATH = 6


@dataclass(eq=False)
class Entity:
    """A table; or a semantic model's query, or second use of a table, under the model's name for it."""

    name: str
    table: Table
    query: exp.Expr | None = None
    fields: dict[str, LogicalField] = field(default_factory=dict)  # By name, in lower case.
    keys: list[tuple[str, ...]] = field(default_factory=list)  # Those of the semantic model.

    def column(self, name: str) -> Column | None:
        """By its own name, or else by a synonym that no other column has."""
        alike = [each for each in self.table.columns if name.casefold() in map(str.casefold, each.synonyms)]
        return self.table.column(name) or (alike[0] if len(alike) == 1 else None)

    def has(self, name: str) -> bool:
        return name.casefold() in self.fields or self.table.column(name) is not None

    def is_key(self, columns: Sequence[str]) -> bool:
        return any(
            key and set(key) <= set(columns) for key in (self.table.primary_key, *self.table.unique_keys, *self.keys)
        )


@dataclass(frozen=True)
class Link:
    start: Entity
    columns: tuple[str, ...]
    end: Entity
    end_columns: tuple[str, ...]
    to_one: bool = True
    origin: str = field(default="declared", compare=False)  # Or "inferred", or "defined".

    def reversed(self, *, to_one: bool) -> "Link":
        return Link(self.end, self.end_columns, self.start, self.columns, to_one, self.origin)

    def __str__(self) -> str:
        return f"{self.start.name}.{'+'.join(self.columns)} -> {self.end.name}"


JoinPath = tuple[Link, ...]


class Entities:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.problems: list[tuple[str, str]] = []  # Each one's place and cause.
        self._stored = {table.full_name: Entity(table.full_name, table) for table in catalog.tables}
        self._logical: dict[str, Entity] = {}
        self._defined: list[Link] = []
        self._links: dict[Entity, list[Link]] = {}
        for logical in catalog.dictionary.logical_tables:
            try:
                self._add(logical)
            except ToolError as error:
                self.problems.append((f"{logical.place}: {logical.name}", str(error)))
        for relationship in catalog.dictionary.relationships:
            try:
                self._defined.append(self._link(relationship))
            except MetricError as error:
                self.problems.append((f"{relationship.place}: {relationship.name}", str(error)))
        self._by_name = {entity.name: entity for entity in (*self._stored.values(), *self._logical.values())}

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Entity:
        return self._by_name[name]

    def find(self, name: str) -> Entity | None:
        table = self.catalog.table(name)
        return self._logical.get(name.casefold()) or (self._stored[table.full_name] if table else None)

    def links(self, entity: Entity) -> list[Link]:
        """In both directions."""
        if entity not in self._links:
            is_stored = self._stored.get(entity.name) is entity
            defined = {(link.start, link.columns) for link in self._defined}
            found = [link for link in self._defined if entity in (link.start, link.end)]
            for join in self.catalog.joins(entity.table) if is_stored else ():
                start, end = self._stored.get(join.table), self._stored.get(join.target)
                if start and end and (start, join.columns) not in defined:
                    origin = "inferred" if join.inferred else "declared"
                    found.append(Link(start, join.columns, end, join.target_columns, origin=origin))
            back = [link.reversed(to_one=self._is_one_to_one(link)) for link in found if link.end is entity]
            self._links[entity] = [*(link for link in found if link.start is entity), *back]
        return self._links[entity]

    def reached(self, start: Entity) -> list[Entity]:
        """Itself, and those of which each of its rows has at most one row; the nearest first."""
        found = [start]
        for entity in found:
            found += dict.fromkeys(link.end for link in self.links(entity) if link.to_one and link.end not in found)
        return found

    def paths(self, start: Entity, end: Entity, *, to_one: bool = True) -> list[JoinPath]:
        """Every different way. One that is not `to_one` first goes to the rows that refer to `start`, then on."""
        found: dict[JoinPath, None] = {}

        def walk(path: JoinPath, seen: tuple[Entity, ...], may_multiply: bool) -> None:
            if seen[-1] is end:
                found[_shortened(path)] = None
            elif len(path) < _LONGEST_PATH:
                for link in self.links(seen[-1]):
                    if link.end not in seen and (link.to_one or may_multiply):
                        is_twin = link.to_one and link.start.is_key(link.columns)
                        walk((*path, link), (*seen, link.end), may_multiply and (is_twin or not link.to_one))

        walk((), (start,), not to_one)
        return [path for path in found if all(link.origin == "defined" for link in path)] or list(found)

    def repeats(self, entity: Entity, columns: Sequence[str]) -> bool:
        """Whether two rows agree in those columns. It reads the whole table, once, where that is free."""
        source, names = self.catalog.source, ", ".join(map(self.catalog.source.quote, columns))
        rows = f"({entity.query.sql(source.dialect or None)}) q" if entity.query else source.table_sql(entity.table)
        filled = " AND ".join(f"{source.quote(column)} IS NOT NULL" for column in columns)
        sql = f"SELECT {names} FROM {rows} WHERE {filled} GROUP BY {names} HAVING COUNT(*) > 1"

        def probe() -> bool:
            return not source.metered and bool(source.query(self.catalog.ensure_visible(sql), max_rows=1).rows)

        return self.catalog.remember(("repeats", sql), probe)

    def _is_one_to_one(self, link: Link) -> bool:
        """A key says so. In a table without any, such as a file, so does a first column that no two rows share."""
        entity = link.start
        if entity.table.primary_key or entity.keys or entity.query or entity.is_key(link.columns):
            return entity.is_key(link.columns)
        first = entity.table.columns[0].name
        return (
            link.columns == (first,)
            and self.catalog.profile(entity.table).columns[first].unique
            and not self.repeats(entity, link.columns)
        )

    def _add(self, logical: LogicalTable) -> None:
        if logical.is_query:
            query = parse_expression(f"({logical.source.rstrip('; ')}\n)", self.catalog.source.dialect).unnest()
            entity = Entity(logical.name, Table(logical.name, _columns_of(logical, query)), query)
        elif not (table := self._table(logical)):
            raise MetricError(f"There is no table {logical.source}.")
        elif logical.name.casefold() != table.name.casefold() and any(
            other is not logical and self._table(other) is table for other in self.catalog.dictionary.logical_tables
        ):
            entity = Entity(logical.name, table)
        else:
            entity = self._stored[table.full_name]
        if entity.name in self._stored and self._stored[entity.name] is not entity:
            entity.name += "_"
        hiding = self.catalog.hiding
        shown = (each for each in logical.fields if not hiding or hiding.shows_note(each.expression))
        entity.fields |= {each.name.casefold(): each for each in shown}
        for key in filter(None, (logical.primary_key, *logical.unique_keys)):
            columns = [entity.table.column(logical.column_of(name)) for name in key]
            entity.keys += [tuple(column.name for column in columns if column)] if all(columns) else []
        self._logical[logical.name.casefold()] = entity

    def _table(self, logical: LogicalTable) -> Table | None:
        return next(filter(None, map(self.catalog.table, logical.table_names)), None)

    def _link(self, relationship: Relationship) -> Link:
        def side(name: str, fields: Sequence[str]) -> tuple[Entity, tuple[str, ...]]:
            if not (entity := self.find(name)):
                raise MetricError(f"There is no table {name}.")
            logical = next((each for each in self.catalog.dictionary.logical_tables if each.name == name), None)
            columns = []
            for wanted in map(logical.column_of, fields) if logical else fields:
                if not (column := entity.table.column(wanted)):
                    raise MetricError(f"There is no column {name}.{wanted}.")
                columns.append(column.name)
            return entity, tuple(columns)

        start, end = (
            side(relationship.table, relationship.columns),
            side(relationship.target, relationship.target_columns),
        )
        return Link(*start, *end, origin="defined")


def _columns_of(logical: LogicalTable, query: exp.Expr) -> list[Column]:
    """A query's columns, as far as it and the model's fields tell."""
    trees = [parse_expression(each.expression, each.dialect or "") for each in logical.fields]
    names = [
        *(query.named_selects if isinstance(query, exp.Query) else ()),
        *(column.name for column in columns_in(*trees)),
    ]
    return [Column(name, "", "other") for name in dict.fromkeys(names) if name != "*"]


def _shortened(path: JoinPath) -> JoinPath:
    """Without the tables that only pass a key on: tables that share one key are one step apart, by any way."""
    links: list[Link] = []
    for link in path:
        if links and links[-1].to_one and links[-1].end_columns == link.columns:
            last = links.pop()
            origin = link.origin if link.origin == last.origin else "inferred"
            link = Link(last.start, last.columns, link.end, link.end_columns, link.to_one, origin)
        links.append(link)
    return tuple(links)
