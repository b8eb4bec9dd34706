"""Whether a SELECT's joins repeat the rows of some of its tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from iquery.checks.message import Message
from iquery.checks.sql.probes import SCREEN_ROWS
from iquery.checks.sql.query import RanQuery
from iquery.checks.sql.scopes import Relation, aggregates_of, conjuncts, grouped_by, is_row_level

Field = tuple[Relation, str]  # A column's name, in lower case, in a relation.

_DOUBT = Message("the join of {tables} repeats rows", "{tables} 的连接造成了行的重复")


@dataclass(frozen=True)
class Repeat:
    """Several rows of `many` share a value of `columns`."""

    many: Relation
    columns: tuple[str, ...]


class JoinGraph:
    """Holding one row of a table still, follows equalities and keys to see which other rows that pins down."""

    def __init__(self, query: RanQuery, select: exp.Select) -> None:
        self._query, self._select = query, select
        self.relations = query.names.relations(select)
        self._equal: list[tuple[frozenset[Field], Field]] = []  # Given these fields, that one has one value.
        self._filters: dict[Relation, list[exp.Expr]] = {relation: [] for relation in self.relations}
        self._obscure: set[Relation] = set()  # Joined by more than equalities.
        joins = select.args.get("joins") or []
        for join in joins:
            self._read_using(join)
        self._doubt = _DOUBT(tables=", ".join(relation.label for relation in self.relations))
        for clause in (select.args.get("where"), *(join.args.get("on") for join in joins)):
            for condition in conjuncts(clause):
                self._read_condition(condition)

    def fields_in(self, node: exp.Expr) -> frozenset[Field]:
        owned = ((self._query.names.owner(column), column.name.casefold()) for column in node.find_all(exp.Column))
        return frozenset((owner, name) for owner, name in owned if owner and owner.select is self._select)

    def repeat_of(self, held: Iterable[Relation], keys: Sequence[exp.Expr]) -> Repeat | None:
        """The join that gives one row of the `held` relations several rows within one group of `keys`."""
        held = set(held)
        pinned, known = self.pinned(held, keys)
        loose = [relation for relation in self.relations if relation not in pinned]
        if not loose:
            return None
        many = max(
            loose, key=lambda relation: any(field[0] is relation and given for given, field in self._links(pinned))
        )
        if identity := self.identity(held):
            groups = [self._query.spelt(key) for key in keys if is_row_level(key)]
            columns = ", ".join(f"{each} AS k{place}" for place, each in enumerate([*identity, *groups]))
            joined_rows = self._query.rows_of(self._select, columns, *(f"{each} IS NOT NULL" for each in identity))
            if not self._any_twice(joined_rows, len(identity) + len(groups)):
                return None
        elif self._obscure.intersection(loose) and not self._outnumbers(held, keys):
            return None
        joined = {field for given, field in self._links(pinned) if given}
        return Repeat(many, self._spelt(many, {name for owner, name in known & joined if owner is many}))

    def pinned(
        self, held: Iterable[Relation], keys: Sequence[exp.Expr], *, by_keys_alone: bool = False
    ) -> tuple[set[Relation], set[Field]]:
        """The relations that have one row, and the fields that have one value, given `held` and `keys`."""
        pinned = {*held, *(relation for relation in self.relations if not (relation.table or relation.query))}
        known = {field for key in keys if isinstance(key.unnest(), exp.Column) for field in self.fields_in(key)}
        while True:
            size = len(pinned) + len(known)
            known |= {field for given, field in self._equal if all(f in known or f[0] in pinned for f in given)}
            loose = {r: {name for owner, name in known if owner is r} for r in self.relations if r not in pinned}
            pinned |= {relation for relation, names in loose.items() if self._is_key(relation, names)}
            if len(pinned) + len(known) > size:
                continue
            if by_keys_alone:
                return pinned, known
            # The data is asked last, and only about what no declared key settles.
            unique = next((r for r, names in loose.items() if names and not self._has_twins(r, names)), None)
            if unique is None:
                return pinned, known
            pinned.add(unique)

    def _links(self, pinned: set[Relation]) -> list[tuple[frozenset[Field], Field]]:
        return [(given, field) for given, field in self._equal if all(owner in pinned for owner, _ in given)]

    def _read_using(self, join: exp.Join) -> None:
        names = self._query.names
        right = next((relation for relation in self.relations if relation.node is join.this), None)
        if right is None:
            return
        shared = [item.name for item in join.args.get("using") or []]
        for name in names.column_names(right) if join.method == "NATURAL" else shared:
            for left in self.relations[: self.relations.index(right)]:
                if names.provides(left, name):
                    one, other = (left, name.casefold()), (right, name.casefold())
                    self._equal += [(frozenset([one]), other), (frozenset([other]), one)]
        if join.method in ("ASOF", "POSITIONAL") or not all(names.provides(right, name) for name in shared):
            self._obscure.add(right)

    def _read_condition(self, condition: exp.Expr) -> None:
        owners = {owner for owner, _ in self.fields_in(condition)}
        if len(owners) == 1 and not self._query.names.reads_outside(condition, self._select):
            self._filters[next(iter(owners))].append(condition)
        understood = len(owners) < 2
        if isinstance(condition, exp.EQ | exp.NullSafeEQ):
            for side, other in ((condition.this, condition.expression), (condition.expression, condition.this)):
                while isinstance(side, exp.Cast | exp.Paren | exp.Trim | exp.Lower | exp.Upper):
                    side = side.this
                if isinstance(side, exp.Column) and (fields := self.fields_in(side)):
                    self._equal.append((self.fields_in(other), next(iter(fields))))
                    understood = True
        if not understood:
            self._obscure |= owners

    def _is_key(self, relation: Relation, names: set[str]) -> bool:
        """By what is declared, or by how a subquery is built."""
        if relation.table:
            keys = [relation.table.primary_key, *relation.table.unique_keys]
            return any(key and {part.casefold() for part in key} <= names for key in keys)
        select = relation.query
        if not isinstance(select, exp.Select):
            return False
        limit = select.args.get("limit")
        if isinstance(limit, exp.Limit) and limit.expression.name == "1":
            return True
        given = [part for name in names for part in self._query.names.provides(relation, name)]
        if select.args.get("group") or aggregates_of(select):
            return all(key in given for key in grouped_by(select))
        return bool(select.args.get("distinct")) and all(item.unalias() in given for item in select.expressions)

    def _has_twins(self, relation: Relation, names: set[str]) -> bool:
        """Whether two of the rows that pass the relation's own filters agree in these columns."""
        probes, quote = self._query.probes, self._query.catalog.source.quote
        columns = [quote(name) for name in self._spelt(relation, names)]
        if not columns:
            return False
        filters = [f"({self._query.spelt(condition)})" for condition in self._filters[relation]]
        where = " AND ".join([*filters, *(f"{column} IS NOT NULL" for column in columns)])
        selected = ", ".join(f"{column} AS k{place}" for place, column in enumerate(columns))
        rows = f"{probes.with_clause(self._select)}SELECT {selected} FROM {probes.sql(relation.node)} WHERE {where}"
        return self._any_twice(rows, len(columns))

    def identity(self, held: set[Relation]) -> list[str]:
        """The columns that tell the rows apart in the join itself. None unless each relation has a declared key."""
        probes, quote = self._query.probes, self._query.catalog.source.quote
        identity = []
        for relation in sorted(held, key=self.relations.index):
            if not (relation.table and relation.table.primary_key) or self._is_correlated:
                return []
            alias = relation.node.args.get("alias")
            prefix = probes.sql(alias.this if alias else relation.node.this)
            identity += [f"{prefix}.{quote(name)}" for name in relation.table.primary_key]
        return identity

    def _outnumbers(self, held: set[Relation], keys: Sequence[exp.Expr]) -> bool:
        """For a table with no key, joined by a range or the like: whether one group has more rows than it has."""
        if len(held) > 1 or self._is_correlated:
            return False
        query, (relation,) = self._query, held
        groups = ", ".join(query.spelt(key) for key in keys if is_row_level(key))
        counts = query.rows_of(self._select, "COUNT(*) AS n") + (f" GROUP BY {groups}" if groups else "")
        most = f"{counts} HAVING COUNT(*) > (SELECT COUNT(*) FROM {query.probes.sql(relation.node)})"
        return bool(query.probes.exists(most, self._doubt))

    @property
    def _is_correlated(self) -> bool:
        return self._query.names.reads_outside(self._select, self._select)

    def _any_twice(self, rows: str, width: int) -> bool:
        """Repeats are mostly found in the first rows. That there are none, only all the rows can show."""
        probes, names = self._query.probes, ", ".join(f"k{place}" for place in range(width))
        ctes = probes.with_clause(self._select)
        rows = rows.removeprefix(ctes)
        first = f"SELECT COUNT(*) AS n FROM ({probes.limited(rows, SCREEN_ROWS)}) first_rows GROUP BY {names}"
        for most, total in probes.rows(f"{ctes}SELECT MAX(n), SUM(n) FROM ({first}) counts"):
            if (most or 0) > 1 or (total or 0) < SCREEN_ROWS:
                return (most or 0) > 1
        twice = f"{ctes}SELECT 1 FROM ({rows}) all_rows GROUP BY {names} HAVING COUNT(*) > 1"
        return bool(probes.exists(twice, self._doubt))

    def _spelt(self, relation: Relation, names: set[str]) -> tuple[str, ...]:
        return tuple(name for name in self._query.names.column_names(relation) if name.casefold() in names)
