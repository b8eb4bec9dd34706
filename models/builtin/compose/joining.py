"""Which table's rows a query reads, and how each other table is brought in without counting anything twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from iquery.models.builtin.link.symbols import OPPOSITE, Scope, Symbol
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Hop,
    Measure,
    Not,
    Related,
    Unreadable,
    affirmed,
    measured_table,
    negated,
    tables_in,
)


def choose_root(needed: Sequence[str], scope: Scope) -> str:
    """The table that has one row of each needed table for each of its own: one of them, or one that links them."""
    domain = scope.domain
    candidates = list(dict.fromkeys(needed))
    for _ in range(3):
        ways = {table: [domain.routes(table, other, to_one=True) for other in needed] for table in candidates}
        if lengths := {table: sum(len(way[0]) for way in found) for table, found in ways.items() if all(found)}:
            first, *others = (table for table, length in lengths.items() if length == min(lengths.values()))
            return scope.choose([first, *(table for table in others if not domain.same_things(first, table))])
        below = (hop.target for table in candidates for hop in domain.hops(table) if hop.downward)
        candidates = list(dict.fromkeys([*candidates, *below]))
    raise Unreadable("join", ", ".join(dict.fromkeys(needed)))


@dataclass
class _Branch:
    """What one phrase says of related rows: "no red item that costs over 5"."""

    tables: list[str] = field(default_factory=list)
    absent: bool = False
    conditions: list[Condition] = field(default_factory=list)
    having: Compare | None = None


class Joiner:
    def __init__(self, root: str, symbols: Sequence[Symbol], scope: Scope) -> None:
        self.root, self.scope, self.domain = root, scope, scope.domain
        self.named = {symbol.value for symbol in symbols if symbol.kind in ("table", "absent")}
        self.keys = [symbol.value for symbol in symbols if symbol.kind == "route"]
        self.hops: list[Hop] = []
        self._routes: dict[str, tuple[Hop, ...]] = {root: ()}

    def route(self, table: str) -> tuple[Hop, ...]:
        """Of the shortest routes, the one that the question's words support. Between equals, the user decides."""
        if table not in self._routes:
            routes = self.domain.routes(self.root, table, to_one=True)
            routes = routes or self.domain.routes(self.root, table, to_one=False, named=self.named)
            if not routes:
                raise Unreadable("join", f"{self.root}, {table}")
            most = max(map(self._support, routes))
            self._routes[table] = self.scope.choose([route for route in routes if self._support(route) == most])
        return self._routes[table]

    def _support(self, route: Sequence[Hop]) -> int:
        return sum(2 * any(map(hop.uses, self.keys)) + (hop.target in self.named) for hop in route)

    def join(self, tables: Sequence[str]) -> None:
        self.hops = _merged(self.hops, *map(self.route, tables))

    def check_keys_used(self) -> None:
        if not all(any(hop.uses(key) for route in self._routes.values() for hop in route) for key in self.keys):
            raise Unreadable

    def conditions(self, symbols: Sequence[Symbol], *, joined: bool = True) -> list[Condition]:
        """What the symbols ask of the root's rows. Unless `joined`, rows that lack a partner are not lost."""
        near: list[Condition] = []
        branches: list[_Branch] = []
        absent = {symbol.value for symbol in symbols if symbol.kind == "absent"}
        for previous, symbol in zip((Symbol("end"), *symbols), symbols, strict=False):
            if symbol.kind not in ("table", "absent", "condition", "denied"):
                continue
            counts = symbol.tested_measure
            tables = [measured_table(counts) or self.root] if counts else tables_in(symbol.value) or [symbol.value]
            is_own = all(self.domain.same_things(self.root, table) for table in tables)
            is_near = joined and all(hop.to_one for table in tables for hop in self.route(table))
            if is_own and (symbol.kind == "absent" or counts):
                raise Unreadable(words=symbol.text)
            if not is_own and (counts or not is_near or absent & set(tables)):
                self._extend(branches, symbol, tables, is_another=previous.kind == "and")
            elif symbol.kind != "table" or not is_own:
                self.join(tables)
                near += [symbol.value] if symbol.kind != "table" else []
        _refuse_contradictions(near)
        return near + [related for branch in branches for related in self._related(branch)]

    def _extend(self, branches: list[_Branch], symbol: Symbol, tables: list[str], *, is_another: bool) -> None:
        """A symbol goes on describing the same related rows, unless "and" brings a negation or names them anew."""
        first_hop, *others = {self.route(table)[:1] for table in tables}
        branch = next((b for b in reversed(branches) if self.route(b.tables[0])[:1] == first_hop), None)
        # "items that are not red", "items not from Ayr"
        is_inner = branch and symbol.lead <= ({"be", "that"} if is_another else {"be", "that", "at"})
        denies = symbol.kind == "absent" or (symbol.kind == "denied" and not is_inner)
        if others or (branch and branch.absent and denies != is_another):
            raise Unreadable("scope", symbol.text)
        if not branch or (is_another and (denies or (symbol.kind == "table" and symbol.value in branch.tables))):
            branches.append(branch := _Branch())
        branch.absent |= denies
        branch.tables += tables
        if symbol.kind in ("condition", "denied"):
            condition = negated(symbol.value) if denies else symbol.value
            if not symbol.tested_measure:
                branch.conditions.append(condition)
            elif isinstance(condition, Compare) and not branch.having:
                branch.having = condition
            else:
                raise Unreadable(words=symbol.text)

    def _related(self, branch: _Branch) -> list[Condition]:
        _refuse_contradictions(branch.conditions)
        hops = tuple(_merged(*map(self.route, branch.tables)))
        related = Related(branch.tables[-1], hops, tuple(branch.conditions))
        found = [self._counted(related, branch.having) if branch.having else related]
        for both in (c for c in map(affirmed, branch.conditions) if isinstance(c, Compare) and c.op == "both"):
            if branch.absent or len(found) > 1 or branch.having or both not in branch.conditions:
                raise Unreadable
            others = tuple(condition for condition in branch.conditions if condition is not both)
            found = [replace(related, conditions=(*others, Compare(both.left, "in", (v,)))) for v in both.values]
        return [negated(condition) if branch.absent else condition for condition in found]

    def _counted(self, related: Related, having: Compare) -> Condition:
        assert isinstance(having.left, Measure)
        measure, table = having.left, measured_table(having.left) or self.root
        multiplies = any(not hop.to_one and hop not in self.route(table) for hop in related.hops)
        if multiplies or not all(hop.downward for hop in self.route(table)):
            if measure.function not in ("count", "distinct", "min", "max"):
                raise Unreadable("double")
            measure = self.count_of(table) if measure.function == "count" else measure
        related = replace(related, table=table, having=replace(having, left=measure))
        if measure.function not in ("count", "distinct") or not _holds_of_zero(having):
            return related
        # A row with no related rows is in no group, and yet it has fewer than two.
        if (having.op, having.values) == ("in", (0,)):
            return Not(replace(related, having=None))
        if having.op not in ("<", "<="):
            raise Unreadable
        with_none = Not(replace(related, having=Compare(measure, OPPOSITE[having.op], having.values)))
        options: list[Condition] = [with_none, related]
        return self.scope.choose(options) if self.some_have_none(related) else related

    def count_of(self, table: str) -> Measure:
        """Counts each of a table's rows once, however many times the query meets it."""
        key = self.domain.key(table)
        if len(key) != 1:
            raise Unreadable("double")
        return Measure("count", key[0])

    def some_have_none(self, related: Related) -> bool:
        first = related.hops[0]
        referred = self.domain.profile(Field(first.target, first.target_columns[0])).distinct
        return bool(related.conditions) or referred < (self.domain.row_count(first.table) or 0)


def _merged(*routes: Sequence[Hop]) -> list[Hop]:
    hops = list(dict.fromkeys(hop for route in routes for hop in route))
    if len({hop.target for hop in hops}) < len(hops):  # One table in two roles.
        raise Unreadable
    return hops


def _holds_of_zero(having: Compare) -> bool:
    low = having.values[0]
    return bool({"<": low > 0, "<=": True, "!=": low != 0, ">": low < 0}.get(having.op, low <= 0))


def _refuse_contradictions(conditions: Sequence[Condition]) -> None:
    """Two conditions on one column are a range, or two exclusions. Otherwise they were meant of different rows."""
    for pair in combinations(dict.fromkeys(conditions), 2):
        first, second = map(affirmed, pair)
        if not (isinstance(first, Compare) and isinstance(second, Compare) and first.left == second.left):
            continue
        low, high = sorted((first, second), key=lambda compare: compare.op, reverse=True)
        are_plain = not any(isinstance(value, Measure) for value in low.values + high.values)
        is_range = low.op[0] == ">" and high.op[0] == "<" and are_plain and low.values <= high.values
        if not is_range and not all(isinstance(condition, Not) for condition in pair):
            raise Unreadable
