"""Which table's rows a query reads, and how each other table is brought in without counting anything twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Hop,
    Junction,
    Measure,
    Not,
    Related,
    Unreadable,
    negated,
    tables_in,
)
from iquery.models.builtin.symbols import OPPOSITE, Scope, Symbol


def measured_table(measure: Measure) -> str | None:
    if isinstance(measure.of, str):
        return measure.of
    return measured_table(measure.of) if isinstance(measure.of, Measure) else next(iter(tables_in(measure)), None)


def choose_root(needed: Sequence[str], scope: Scope) -> str:
    """The table that has one row of each needed table for each of its own: one of them, or one that links them."""
    domain = scope.domain
    candidates = list(dict.fromkeys(needed))
    for _ in range(3):
        ways = {table: [domain.routes(table, other, to_one=True) for other in needed] for table in candidates}
        lengths = {table: sum(len(way[0]) for way in found) for table, found in ways.items() if all(found)}
        if lengths:
            best = [table for table, length in lengths.items() if length == min(lengths.values())]
            return scope.choose([best[0], *(table for table in best if not domain.same_things(best[0], table))])
        below = (hop.target for table in candidates for hop in domain.hops(table) if hop.downward)
        candidates = list(dict.fromkeys([*candidates, *below]))
    raise Unreadable("join", ", ".join(dict.fromkeys(needed)))


@dataclass
class _Branch:
    """What one phrase says of related rows: "no red item that costs over 5"."""

    tables: list[str]
    absent: bool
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
        if table not in self._routes:
            routes = self.domain.routes(self.root, table, to_one=True)
            any_routes = self.domain.routes(self.root, table, to_one=False, named=self.named)
            routes = routes or any_routes
            if not routes:
                raise Unreadable("join", f"{self.root}, {table}")
            most = max(map(self._support, routes))
            self._routes[table] = self.scope.choose([route for route in routes if self._support(route) == most])
        return self._routes[table]

    def _support(self, route: Sequence[Hop]) -> int:
        return sum(2 * any(_uses(hop, key) for key in self.keys) + (hop.target in self.named) for hop in route)

    def is_near(self, table: str) -> bool:
        return all(hop.to_one for hop in self.route(table))

    def join(self, tables: Sequence[str]) -> None:
        self.hops = _merged(self.hops, *map(self.route, tables))

    def check_keys_used(self) -> None:
        if not all(any(_uses(hop, key) for route in self._routes.values() for hop in route) for key in self.keys):
            raise Unreadable

    def conditions(self, symbols: Sequence[Symbol], *, joined: bool = True) -> list[Condition]:
        """What the symbols ask of the root's rows. Unless `joined`, rows that lack a partner are not lost."""
        near: list[Condition] = []
        branches: list[_Branch] = []
        joined_by_and = False
        absent = {symbol.value for symbol in symbols if symbol.kind == "absent"}
        for symbol in symbols:
            if symbol.kind in ("table", "absent", "condition", "denied"):
                tables = self._tables(symbol)
                own = all(self.domain.same_things(self.root, table) for table in tables)
                counts = isinstance(getattr(_positive(symbol), "left", None), Measure)
                if own and (symbol.kind == "absent" or counts):
                    raise Unreadable
                if not own and (counts or not joined or absent & set(tables) or not all(map(self.is_near, tables))):
                    self._extend(branches, symbol, tables, joined_by_and)
                elif symbol.kind != "table":
                    self.join(tables)
                    near.append(symbol.value)
                elif not own and not any(hop.target == symbol.value for hop in self.hops):
                    self.join(tables)
            joined_by_and = symbol.kind == "and"
        _refuse_contradictions(near)
        return near + [related for branch in branches for related in self._related(branch)]

    def _tables(self, symbol: Symbol) -> list[str]:
        if isinstance(symbol.value, str):
            return [symbol.value]
        left = getattr(_positive(symbol), "left", None)
        return [measured_table(left) or self.root] if isinstance(left, Measure) else tables_in(symbol.value)

    def _extend(self, branches: list[_Branch], symbol: Symbol, tables: list[str], joined_by_and: bool) -> None:
        first_hops = {self.route(table)[:1] for table in tables}
        if len(first_hops) > 1:
            raise Unreadable
        branch = next((b for b in reversed(branches) if self.route(b.tables[0])[:1] in first_hops), None)
        denies = symbol.kind == "absent" or (symbol.kind == "denied" and not (branch and symbol.lead <= {"be", "that"}))
        if branch and joined_by_and and branch.absent and not denies:
            raise Unreadable("scope", symbol.text)
        repeats = branch and symbol.kind == "table" and symbol.value in branch.tables
        if not branch or (joined_by_and and (denies or repeats)):
            branch = _Branch([], denies)
            branches.append(branch)
        elif denies and branch.absent:
            raise Unreadable("scope", symbol.text)
        branch.absent |= denies
        branch.tables += tables
        if symbol.kind in ("condition", "denied"):
            condition = _positive(symbol) if denies else symbol.value
            if not isinstance(condition, Compare) or isinstance(condition.left, Field):
                branch.conditions.append(condition)
            elif branch.having:
                raise Unreadable
            else:
                branch.having = condition

    def _related(self, branch: _Branch) -> list[Condition]:
        hops = tuple(_merged(*map(self.route, branch.tables)))
        related = Related(branch.tables[-1], hops, tuple(branch.conditions))
        _refuse_contradictions(branch.conditions)
        found: list[Condition] = [related]
        if both := next((c for c in branch.conditions if isinstance(c, Compare) and c.op == "both"), None):
            if branch.absent or branch.having:
                raise Unreadable
            others = tuple(condition for condition in branch.conditions if condition is not both)
            found = [replace(related, conditions=(*others, Compare(both.left, "in", (v,)))) for v in both.values]
        elif branch.having:
            found = [self._counted(related, branch.having)]
        return [negated(condition) if branch.absent else condition for condition in found]

    def _counted(self, related: Related, having: Compare) -> Condition:
        assert isinstance(having.left, Measure)
        measure, table = having.left, measured_table(having.left) or self.root
        multiplies = any(not hop.to_one and hop not in self.route(table) for hop in related.hops)
        if multiplies or not self.route(table)[-1].downward:
            if measure.function not in ("count", "distinct", "min", "max"):
                raise Unreadable("double")
            measure = self.count_of(table) if measure.function == "count" else measure
        related = replace(related, table=table, having=replace(having, left=measure))
        if having.left.function not in ("count", "distinct") or not _holds_of_zero(having):
            return related
        if having.values == (0,):
            return Not(replace(related, having=None))
        if having.op not in ("<", "<="):
            raise Unreadable
        with_none = Not(replace(related, having=Compare(measure, OPPOSITE[having.op], having.values)))
        return self.scope.choose([with_none, related]) if self.some_have_none(related) else related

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


def _uses(hop: Hop, key: Field) -> bool:
    return (key.table, (key.column,)) in ((hop.table, hop.columns), (hop.target, hop.target_columns))


def _positive(symbol: Symbol) -> Condition:
    condition: Condition = symbol.value
    return negated(condition) if symbol.kind == "denied" else condition


def _merged(*routes: Sequence[Hop]) -> list[Hop]:
    hops = list(dict.fromkeys(hop for route in routes for hop in route))
    if len({hop.target for hop in hops}) < len(hops):
        raise Unreadable
    return hops


def _holds_of_zero(having: Compare) -> bool:
    low = having.values[0]
    return bool({"<": low > 0, "<=": True, "!=": low != 0, ">": low < 0}.get(having.op, low <= 0))


def _refuse_contradictions(conditions: Sequence[Condition]) -> None:
    """Two conditions that no one row can meet were meant of different rows."""
    compares = [condition for condition in conditions if isinstance(condition, Compare)]
    for position, first in enumerate(compares):
        for second in (other for other in compares[position + 1 :] if other.left == first.left and other != first):
            low, high = sorted((first, second), key=lambda compare: compare.op, reverse=True)
            comparable = (
                type(low.values[:1] and low.values[0]) is not Measure
                and type(high.values[:1] and high.values[0]) is not Measure
            )
            if not (low.op[0] == ">" and high.op[0] == "<" and comparable and low.values <= high.values):
                raise Unreadable


def all_of(conditions: Sequence[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else Junction("and", tuple(conditions))
