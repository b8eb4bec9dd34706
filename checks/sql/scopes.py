"""What the names in a query refer to, through aliases, CTEs and subqueries. The shared tree is only read."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from iquery.checks.message import Subject
from iquery.data.catalog import Catalog
from iquery.data.schema import Column, Table


@dataclass(frozen=True, eq=False)
class Stored:
    """A column of a table."""

    table: Table
    column: Column

    @property
    def is_key(self) -> bool:
        return (self.column.name,) in (self.table.primary_key, *self.table.unique_keys)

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
        return self.table.full_name if self.table else self.alias or "(SELECT ...)"

    @property
    def is_optional(self) -> bool:
        """Whether an outer join gives it a row of NULLs where it has no match."""
        joins = self.select.args.get("joins") or []
        own = next((place for place, join in enumerate(joins) if join.this is self.node), -1)
        is_joined_so = own >= 0 and joins[own].side in ("LEFT", "FULL")
        return is_joined_so or any(join.side in ("RIGHT", "FULL") for join in joins[own + 1 :])


Definitions = list[Stored | exp.Expr]  # One for each branch of a UNION.


class Scopes:
    """Each SELECT and relation is worked out once, so a chain of CTEs costs its length."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._relations: dict[int, list[Relation]] = {}
        self._outputs: dict[int, list[tuple[str, Definitions]]] = {}
        self._provided: dict[Relation, dict[str, Definitions]] = {}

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

    def definitions(self, column: exp.Column) -> Definitions:
        """One step back: the stored column, or the expression given that name."""
        if aliased := self.aliased(column):
            return [aliased]
        relation = self.owner(column)
        return self.provides(relation, column.name) if relation else []

    def aliased(self, column: exp.Column) -> exp.Expr | None:
        """The expression of its own SELECT that a name stands for."""
        found = _aliased(column)
        return found if found and (isinstance(column.parent, exp.Ordered) or self.owner(column) is None) else None

    def origin(self, node: exp.Expr) -> Stored | exp.Expr:
        """What is left when names are followed back: a stored column, an expression, or a name that is unclear."""
        found: Stored | exp.Expr = node.unnest() if isinstance(node, exp.Paren) else node
        while isinstance(found, exp.Column) and len(definitions := self.definitions(found)) == 1:
            found = definitions[0].unnest() if isinstance(definitions[0], exp.Paren) else definitions[0]
        return found

    def stored(self, node: exp.Expr) -> Stored | None:
        """The stored column whose values an expression passes on unchanged."""
        return found if isinstance(found := self.origin(node), Stored) else None

    def provides(self, relation: Relation, name: str) -> Definitions:
        if relation.table:
            column = relation.table.column(name)
            return [Stored(relation.table, column)] if column and not relation.renamed else []
        if relation not in self._provided:
            self._provided[relation] = {known.casefold(): found for known, found in reversed(self._columns(relation))}
        return self._provided[relation].get(name.casefold(), [])

    def column_names(self, relation: Relation) -> list[str]:
        return [name for name, _ in self._columns(relation)]

    def outputs(self, select: exp.Expr) -> list[tuple[str, Definitions]]:
        """The columns that a SELECT returns, with each * spelt out. None where that cannot be done."""
        if id(select) not in self._outputs:
            self._outputs[id(select)] = self._spell_out(select) if isinstance(select, exp.Select) else []
        return self._outputs[id(select)]

    def reads_outside(self, node: exp.Expr, query: exp.Expr) -> bool:
        """Whether a part of a query is correlated: it names a column of a query around that one."""
        around, outer = [], query.find_ancestor(exp.Select)
        while outer:
            around.append(outer)
            outer = outer.find_ancestor(exp.Select)
        owners = (self.owner(column) for column in node.find_all(exp.Column)) if around else ()
        return any(owner.select is select for owner in owners if owner for select in around)

    def _columns(self, relation: Relation) -> list[tuple[str, Definitions]]:
        if relation.table:
            return [(column.name, self.provides(relation, column.name)) for column in relation.table.columns]
        if relation.query is None:
            return []
        branches = [self.outputs(branch) for branch in branches_of(relation.query)]
        names = [*relation.renamed, *(name for name, _ in branches[0][len(relation.renamed) :])]
        known = min(map(len, branches))
        return [
            (name, list({id(each): each for outputs in branches for each in outputs[place][1]}.values()))
            if place < known
            else (name, [])
            for place, name in enumerate(names)
        ]

    def _spell_out(self, select: exp.Select) -> list[tuple[str, Definitions]]:
        outputs: list[tuple[str, Definitions]] = []
        for projection in select.expressions:
            if not isinstance(projection, exp.Star | exp.Column) or not projection.is_star:
                outputs.append((projection.alias_or_name, [projection.unalias()]))
                continue
            star = projection if isinstance(projection, exp.Star) else projection.this
            if star.args.get("replace") or star.args.get("rename"):
                return []
            for relation in self.relations(select):
                if projection.text("table").casefold() in ("", relation.alias.casefold()):
                    outputs += self._columns(relation)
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


def clause_of(node: exp.Expr) -> str:
    """The part of its own SELECT that a node is in: "expressions", "joins", "where", "having", "order" and so on."""
    while node.parent is not None and not isinstance(node.parent, exp.Query):
        node = node.parent
    return node.arg_key or ""


def is_row_level(node: exp.Expr) -> bool:
    """Whether it has a value for a single row, and so may stand in a WHERE."""
    return not any(isinstance(part, exp.AggFunc | exp.Window) for part in own_nodes(node))


def _is_set(key: exp.Expr) -> bool:
    return isinstance(key, exp.Rollup | exp.Cube | exp.Tuple)


def _aliased(column: exp.Column) -> exp.Expr | None:
    select = column.find_ancestor(exp.Select)
    if column.table or select is None:
        return None
    clause: exp.Expr = column
    while clause.parent is not None and clause.parent is not select:
        clause = clause.parent
    earlier = select.expressions[: clause.index] if clause.arg_key == "expressions" else select.expressions
    return next((item.unalias() for item in earlier if item.alias.casefold() == column.name.casefold()), None)


def _items(select: exp.Select) -> list[exp.Expr]:
    start = select.args.get("from_")
    joins = [join.this for join in select.args.get("joins") or [] if join.kind not in ("SEMI", "ANTI")]
    return [start.this, *joins, *(select.args.get("laterals") or [])] if start else []
