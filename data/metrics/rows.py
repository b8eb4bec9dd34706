"""One table's rows with what they refer to joined on, so that each row still stands exactly once."""

from collections.abc import Sequence

from sqlglot import Dialect, exp

from iquery.data.metrics.entities import Entities, Entity, JoinPath, Link
from iquery.data.metrics.expressions import (
    columns_in,
    conditions_in,
    function_of,
    is_aggregate,
    is_condition,
    rewritten,
)
from iquery.data.sources.source import Source
from iquery.errors import Refused


class JoinedRows:
    """Joins are added as bound expressions are placed, so call `select` last.

    `peers` are the other tables that the metric aggregates. With `may_repeat`, a row may be joined to many.
    """

    def __init__(self, entities: Entities, grain: Entity, peers: Sequence[Entity] = (), *, may_repeat: bool = False):
        self.notes: list[str] = []
        self._entities, self._grain, self._peers, self._may_repeat = entities, grain, peers, may_repeat
        self._source = entities.catalog.source
        self._aliases: dict[JoinPath, str] = {(): _short_name(grain)}

    def value(self, tree: exp.Expr) -> exp.Expr:
        return rewritten(tree, lambda node: self._column(node) if isinstance(node, exp.Column) else None)

    def condition(self, tree: exp.Expr) -> exp.Expr:
        """What it says of a row's many rows in another table, one of those must meet. That repeats no row."""
        own: list[exp.Expr] = []
        of_many: dict[JoinPath, list[exp.Expr]] = {}
        for part in conditions_in(tree):
            paths = [path for path in map(self.path, columns_in(part)) if not _is_to_one(path)]
            if paths and not self._may_repeat:
                first_many = next(at for at, link in enumerate(paths[0]) if not link.to_one)
                of_many.setdefault(paths[0][: first_many + 1], []).append(part)
            else:
                own.append(self.value(part))
        return exp.and_(*own, *(self._has_row(path, parts) for path, parts in of_many.items()), copy=False)

    def aggregate(self, aggregate: exp.Expr) -> exp.Expr:
        """FILTER becomes CASE, which every engine has."""
        function = self.value(self._with_numbers(function_of(aggregate)))
        if isinstance(aggregate, exp.Filter):
            holder = function.expression if isinstance(function, exp.WithinGroup) else function
            argument = holder.expressions[0].this if isinstance(holder, exp.Order) else holder.this
            argument = argument.expressions[0] if isinstance(argument, exp.Distinct) else argument
            taken = exp.convert(1) if isinstance(argument, exp.Star) else argument.copy()
            argument.replace(exp.case().when(self.condition(aggregate.expression.this), taken))
        return with_true_division(function, self._source.dialect)

    def select(self, outputs: Sequence[exp.Expr], where: exp.Expr | None = None) -> exp.Select:
        select = exp.Select(expressions=list(outputs)).from_(self._table(self._grain, ()), copy=False)
        for path in filter(None, self._aliases):
            link = path[-1]
            pairs = zip(link.end_columns, link.columns, strict=True)
            on = exp.and_(*(self._named(path, key).eq(self._named(path[:-1], column)) for key, column in pairs))
            select.join(self._table(link.end, path), on=on, join_type="left", copy=False)
        return select.where(where, copy=False) if where else select

    def path(self, column: exp.Column) -> JoinPath:
        """The one way from the grain to a bound column's table."""
        if column.db:
            start = self._entities[column.catalog]
            link = next(
                each
                for each in self._entities.links(start)
                if (each.columns[0], each.end.name) == (column.db, column.table)
            )
            return (*self._path_to(start, column), link)
        return self._path_to(self._entities[column.table], column)

    def _path_to(self, end: Entity, column: exp.Column) -> JoinPath:
        entities, grain = self._entities, self._grain
        paths = entities.paths(grain, end) or entities.paths(grain, end, to_one=False)
        for peer in () if paths else self._peers:  # Refunds follow their invoices, where both are in the metric.
            paths += [
                up + down for up in entities.paths(grain, peer) for down in entities.paths(peer, end, to_one=False)
            ]
        if not paths:
            raise Refused(
                f"No key leads from the rows of {grain.name} to {end.name}.{column.name}, "
                "so they cannot be split or filtered by it."
            )
        if len(paths) > 1:
            ways = "; or ".join(", ".join(map(str, path)) for path in paths[:4])
            last = [path[-1] for path in paths if path[-1].to_one and [each[-1] for each in paths].count(path[-1]) == 1]
            advice = (
                f" Name the key to follow, as in {last[0].start.name}.{last[0].columns[0]}.{column.name}."
                if last
                else ""
            )
            raise Refused(f"There are {len(paths)} paths from {grain.name} to {end.name}: {ways}.{advice}")
        return paths[0]

    def _column(self, column: exp.Column) -> exp.Column:
        path = self.path(column)
        if not self._may_repeat and not _is_to_one(path):
            many = next(link.end for link in path if not link.to_one)
            raise Refused(
                f"A figure of {self._grain.name} cannot be split by {column.table}.{column.name}: one row of "
                f"{self._grain.name} goes with many rows of {many.name}, and would be counted for each. "
                f"Use a figure of {many.name}."
            )
        return self._named(path, column.name)

    def _named(self, path: JoinPath, column: str) -> exp.Column:
        return exp.Column(this=identifier(column, self._source), table=identifier(self._alias(path), self._source))

    def _alias(self, path: JoinPath) -> str:
        if path not in self._aliases:
            self._alias(path[:-1])
            self._check_key(path[-1])
            name = _short_name(path[-1].end)
            taken = {alias.casefold() for alias in self._aliases.values()}
            self._aliases[path] = f"{name}_{len(taken)}" if name.casefold() in taken else name
        return self._aliases[path]

    def _check_key(self, link: Link) -> None:
        """Only the database's own keys are taken on trust."""
        is_declared = link.origin != "defined" and link.end.is_key(link.end_columns) and not link.end.keys
        if link.to_one and not is_declared and self._entities.repeats(link.end, link.end_columns):
            key = f"{link.end.name}.{'+'.join(link.end_columns)}"
            raise Refused(f"{key} has repeated values, so the join {link} would count some rows twice.")

    def _table(self, entity: Entity, path: JoinPath) -> exp.Expr:
        alias, table = exp.TableAlias(this=identifier(self._aliases[path], self._source)), entity.table
        if entity.query:
            return exp.Subquery(this=entity.query.copy(), alias=alias)
        schema = identifier(table.schema, self._source) if table.schema else None
        return exp.Table(
            this=identifier(table.name, self._source), db=schema, alias=None if alias.name == table.name else alias
        )

    def _has_row(self, path: JoinPath, parts: Sequence[exp.Expr]) -> exp.Expr:
        grain, many = self._grain, path[-1].end
        key = path[0].columns if grain.is_key(path[0].columns) or not path[0].to_one else grain.table.primary_key
        if not key:
            raise Refused(f"{grain.name} has no primary key, so its rows cannot be filtered by those of {many.name}.")
        inner = JoinedRows(self._entities, grain, self._peers, may_repeat=True)
        where = inner.condition(exp.and_(*parts))
        matching = inner.select([inner._named((), name) for name in key], where)
        own = [self._named((), name) for name in key]
        self.notes.append(
            f"A row of {grain.name} counts, whole and once, if any of its rows in {many.name} meets the filter."
        )
        return exp.In(this=own[0] if len(own) == 1 else exp.Tuple(expressions=own), query=matching.subquery(copy=False))

    def _with_numbers(self, function: exp.Expr) -> exp.Expr:
        """Not every engine sums truth values, and some give an average as a decimal of few or of very many digits."""
        if not isinstance(function, exp.Sum | exp.Avg) or isinstance(argument := function.this.unnest(), exp.Distinct):
            return function
        column = (
            self._entities[argument.table].table.column(argument.name) if isinstance(argument, exp.Column) else None
        )
        is_truth = is_condition(argument) or (column and column.kind == "boolean")
        if self._source.dialect not in ("sqlite", "mysql") and is_truth:
            argument = exp.cast(argument, "INT")
        if (
            isinstance(function, exp.Avg)
            and self._source.dialect not in ("sqlite", "duckdb")
            and not (column and column.kind == "text")
        ):
            argument = exp.Cast(this=argument.copy(), to=exp.DataType.build("DOUBLE"))
        return type(function)(this=argument.copy())


def with_true_division(tree: exp.Expr, dialect: str) -> exp.Expr:
    """The same on every engine: a division keeps its fraction, and one by zero is NULL. Changes `tree`."""
    grammar = Dialect.get_or_raise(dialect or None)
    for node in reversed(
        list(tree.dfs(prune=lambda part: isinstance(part, exp.Query) or (part is not tree and is_aggregate(part))))
    ):
        if isinstance(node, exp.Div):
            if dialect != "duckdb" and not (isinstance(node.this, exp.Div) or node.this.is_type("double")):
                node.set("this", exp.Cast(this=_unbracketed(node.this), to=exp.DataType.build("DOUBLE")))
            if not isinstance(node.expression, exp.Nullif) and not (
                node.expression.is_number and node.expression.to_py()
            ):
                node.set("expression", exp.Nullif(this=_unbracketed(node.expression), expression=exp.convert(0)))
            node.args.update(typed=grammar.TYPED_DIVISION, safe=grammar.SAFE_DIVISION)
        elif isinstance(node, exp.Round) and dialect == "postgres" and node.args.get("decimals"):
            node.set("this", exp.Cast(this=node.this, to=exp.DataType.build("DECIMAL")))
    return tree


def identifier(name: str, source: Source) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=source.quote(name) != name)


def _unbracketed(node: exp.Expr) -> exp.Expr:
    return _unbracketed(node.this) if isinstance(node, exp.Paren) else node


def _short_name(entity: Entity) -> str:
    return entity.table.name if entity.name == entity.table.full_name else entity.name


def _is_to_one(path: JoinPath) -> bool:
    return all(link.to_one for link in path)
