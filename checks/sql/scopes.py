"""What the names in a query refer to, through aliases, CTEs and subqueries. The shared tree is only read."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from iquery.checks.message import Subject
from iquery.data.catalog import Catalog
from iquery.data.schema import Column, Table

_DEEPEST = 12  # Also ends the walk round a recursive CTE.


@dataclass(frozen=True, eq=False)
class Stored:
    """A column of a table."""

    table: Table
    column: Column

    def __str__(self) -> str:
        return f"{self.table.full_name}.{self.column.name}"

    @property
    def shown(self) -> Subject:
        return Subject(str(self), (self.column.name,))


@dataclass(frozen=True, eq=False)
class Relation:
    """One item of a FROM clause: a table, a query, or neither where it is a function or is hidden."""

    node: exp.Expr
    select: exp.Select
    table: Table | None = None
    query: exp.Expr | None = None
    renamed: tuple[str, ...] = ()  # As in `WITH t(a, b)`.

    @property
    def alias(self) -> str:
        return self.node.alias_or_name

    @property
    def label(self) -> str:
        return self.table.full_name if self.table else self.alias or "a subquery"


class Scopes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._relations: dict[int, list[Relation]] = {}

    def relations(self, select: exp.Select) -> list[Relation]:
        if id(select) not in self._relations:
            self._relations[id(select)] = [self._relation(node, select) for node in _items(select)]
        return self._relations[id(select)]

    def owner(self, column: exp.Column) -> Relation | None:
        """The relation that a column is read from, in its own query or one around it."""
        select = column.find_ancestor(exp.Select)
        while select:
            relations = self.relations(select)
            if column.table:
                found = [relation for relation in relations if relation.alias.casefold() == column.table.casefold()]
            else:
                found = [relation for relation in relations if self.provides(relation, column.name)]
            if found:
                return found[0]
            if not column.table and any(not (relation.table or relation.query) for relation in relations):
                return None
            select = None if isinstance(select.parent, exp.CTE) else select.find_ancestor(exp.Select)
        return None

    def definitions(self, column: exp.Column) -> list[Stored | exp.Expr]:
        """One step back: the stored column, or the expression given that name; one for each branch of a UNION."""
        aliased = _aliased(column)
        relation = self.owner(column)
        if aliased and (relation is None or isinstance(column.parent, exp.Ordered)):
            return [aliased]
        return self.provides(relation, column.name) if relation else []

    def stored(self, node: exp.Expr | Stored, depth: int = 0) -> Stored | None:
        """The stored column whose values an expression passes on unchanged."""
        if isinstance(node, Stored):
            return node
        node = node.unnest()
        found = self.definitions(node) if isinstance(node, exp.Column) and depth < _DEEPEST else []
        return self.stored(found[0], depth + 1) if len(found) == 1 else None

    def provides(self, relation: Relation, name: str, depth: int = 0) -> list[Stored | exp.Expr]:
        if relation.table:
            column = relation.table.column(name)
            return [Stored(relation.table, column)] if column and not relation.renamed else []
        if relation.query is None or depth > _DEEPEST:
            return []
        branches = [self._outputs(branch, depth) for branch in branches_of(relation.query)]
        names = [*relation.renamed, *(known for known, _ in branches[0][len(relation.renamed) :])]
        position = next((place for place, known in enumerate(names) if known.casefold() == name.casefold()), None)
        if position is None or any(position >= len(outputs) for outputs in branches):
            return []
        return [definition for outputs in branches for definition in outputs[position][1]]

    def column_names(self, relation: Relation, depth: int = 0) -> list[str]:
        if relation.table:
            return [column.name for column in relation.table.columns]
        if relation.query is None or depth > _DEEPEST:
            return []
        first = next(branches_of(relation.query))
        return [*relation.renamed, *(name for name, _ in self._outputs(first, depth)[len(relation.renamed) :])]

    def _outputs(self, select: exp.Expr, depth: int) -> list[tuple[str, list[Stored | exp.Expr]]]:
        if not isinstance(select, exp.Select):
            return []
        outputs: list[tuple[str, list[Stored | exp.Expr]]] = []
        for projection in select.expressions:
            if not isinstance(projection, exp.Star | exp.Column) or not projection.is_star:
                outputs.append((projection.alias_or_name, [projection.unalias()]))
                continue
            star = projection if isinstance(projection, exp.Star) else projection.this
            if star.args.get("replace") or star.args.get("rename"):
                return []
            for relation in self.relations(select):
                if projection.text("table").casefold() in ("", relation.alias.casefold()):
                    names = self.column_names(relation, depth + 1)
                    outputs += [(name, self.provides(relation, name, depth + 1)) for name in names]
        return outputs

    def _relation(self, node: exp.Expr, select: exp.Select) -> Relation:
        renamed = tuple(node.alias_column_names)
        if node.args.get("pivots"):
            return Relation(node, select)
        if isinstance(node, exp.Subquery):
            return Relation(node, select, query=node.unnest(), renamed=renamed)
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            return Relation(node, select)
        for cte in [] if node.db else reversed(ctes_visible_from(node)):
            if cte.alias.casefold() == node.name.casefold():
                return Relation(node, select, query=cte.this, renamed=renamed or tuple(cte.alias_column_names))
        return Relation(node, select, table=self._catalog.table(node.name, node.db or None), renamed=renamed)


def ctes_visible_from(node: exp.Expr) -> list[exp.CTE]:
    """The outermost first. From inside a CTE, only those before it."""
    found: list[exp.CTE] = []
    child: exp.Expr | None = None
    holder: exp.Expr | None = node
    while holder is not None:
        if isinstance(holder, exp.With) and child is not None:
            found[:0] = holder.expressions[: child.index]
        elif (clause := holder.args.get("with_")) and clause is not child:
            found[:0] = clause.expressions
        child, holder = holder, holder.parent
    return found


def branches_of(query: exp.Expr) -> Iterator[exp.Expr]:
    """The queries whose rows a set operation can return."""
    query = query.unnest()
    if not isinstance(query, exp.SetOperation):
        yield query
        return
    yield from branches_of(query.this)
    if isinstance(query, exp.Union):
        yield from branches_of(query.expression)


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts of a WHERE or ON that must all hold."""
    if condition is None:
        return []
    if isinstance(condition, exp.Where | exp.Paren):
        return conjuncts(condition.this)
    if isinstance(condition, exp.And):
        return [part for side in condition.flatten() for part in conjuncts(side)]
    return [condition]


def own_nodes(select: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes under an expression, without those of queries nested in it."""
    return select.walk(prune=lambda node: node is not select and isinstance(node, exp.Query))


def aggregates_of(select: exp.Expr) -> list[exp.AggFunc]:
    """Those that fold rows together: not window functions, nor SQLite's MAX(a, b)."""
    return [
        node
        for node in own_nodes(select)
        if isinstance(node, exp.AggFunc)
        and not (isinstance(node, exp.Max | exp.Min) and node.expressions)
        and not isinstance(node.parent.parent if isinstance(node.parent, exp.Filter) else node.parent, exp.Window)
    ]


def grouped_by(select: exp.Select) -> list[exp.Expr]:
    """The GROUP BY's expressions, with positions and aliases spelt out."""
    group = select.args.get("group")
    if not group:
        return []
    if group.args.get("all"):
        return [item.unalias() for item in select.expressions if not aggregates_of(item)]
    keys = [part for key in group.iter_expressions() for part in (key.expressions if _is_set(key) else [key])]
    return [projected(select, key) or (isinstance(key, exp.Column) and _aliased(key)) or key for key in keys]


def projected(select: exp.Select, key: exp.Expr) -> exp.Expr | None:
    """What the 2 of `ORDER BY 2` stands for."""
    if key.is_int and 0 < int(key.to_py()) <= len(select.expressions) and not select.is_star:
        found: exp.Expr = select.expressions[int(key.to_py()) - 1].unalias()
        return found
    return None


def _is_set(key: exp.Expr) -> bool:
    return isinstance(key, exp.Rollup | exp.Cube | exp.Tuple)


def _aliased(column: exp.Column) -> exp.Expr | None:
    select = column.find_ancestor(exp.Select)
    if column.table or select is None:
        return None
    for item in select.expressions:
        if item.alias.casefold() == column.name.casefold() and not any(part is column for part in item.walk()):
            return item.unalias()  # type: ignore[no-any-return]
    return None


def _items(select: exp.Select) -> list[exp.Expr]:
    start = select.args.get("from_")
    joins = [join.this for join in select.args.get("joins") or [] if join.kind not in ("SEMI", "ANTI")]
    return [start.this, *joins, *(select.args.get("laterals") or [])] if start else []
