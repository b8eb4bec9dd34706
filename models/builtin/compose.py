"""The second stage: the grammar's phrases become one typed query. A phrase that finds no place fails the reading."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from iquery.models.builtin.domain import is_called
from iquery.models.builtin.joining import Joiner, all_of, choose_root, measured_table
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Field,
    Measure,
    Not,
    Order,
    Query,
    Related,
    Unreadable,
    fields_in,
    tables_in,
)
from iquery.models.builtin.symbols import Scope, Symbol

_PLACED = {
    *("table", "absent", "rows", "people", "everything", "column", "subject", "route", "condition", "denied"),
    *("measure", "share", "pick", "group", "compare_groups", "key", "sort", "direction", "limit", "ordinal"),
    *("distinct", "and", "end"),
}
_DESCENDING = ("descending", "reverse_alphabetical", "max")


def compose(symbols: Sequence[Symbol], scope: Scope) -> Query:
    if stray := next((symbol for symbol in symbols if symbol.kind not in _PLACED), None):
        raise Unreadable("value" if stray.kind == "text" else "structure", stray.text)
    draft = _Draft(symbols, scope)
    for step in (draft.rank, draft.sort, draft.ask, draft.share, draft.group):
        step()
    return draft.finish()


class _Draft:
    def __init__(self, symbols: Sequence[Symbol], scope: Scope) -> None:
        self.scope, self.domain = scope, scope.domain
        self.symbols = list(symbols)
        self.columns: list[Field] = list(dict.fromkeys(self.values("column", "subject")))
        self.measures: list[Measure] = self.values("measure")
        self.groups: list[Field | str] = self.values("group")
        self.order: Order | None = None
        self.limit: int | None = None
        self.offset = 0
        self.having: list[Compare] = []
        self.extra: list[Condition] = []
        self.numerator: list[Symbol] = []
        self.whole_rows = self.count_groups = False
        if any(symbol.in_clause and symbol.kind == "column" for symbol in symbols):
            raise Unreadable(words=next(s.text for s in symbols if s.in_clause and s.kind == "column"))

    def of_kind(self, *kinds: str) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.kind in kinds]

    def values(self, *kinds: str) -> list[Any]:
        return [symbol.value for symbol in self.of_kind(*kinds)]

    def at_most_one(self, *kinds: str) -> Any:
        found = self.of_kind(*kinds)
        if len({symbol.value for symbol in found}) > 1:
            raise Unreadable(words=found[-1].text)
        return found[0].value if found else None

    def neighbours(self, symbol: Symbol) -> tuple[Symbol, Symbol]:
        position = next(at for at, other in enumerate(self.symbols) if other is symbol)
        return self.symbols[position - 1], self.symbols[position + 1]  # The first symbol's left is the `end`.

    @property
    def subject(self) -> str | None:
        """The table that the question is about."""
        tables = self.of_kind("table")
        asked = [symbol for symbol in tables if symbol.after("which")]
        tables = asked or (tables[::-1] if self.scope.head_last else [s for s in tables if not s.in_clause] or tables)
        return tables[0].value if tables else None

    def rank(self) -> None:
        """ "The highest price" is a figure; "the item with the highest price" is a ranking."""
        count, end = self.at_most_one("limit") or (None, "")
        place = self.at_most_one("ordinal")
        if any(number is not None and not (isinstance(number, int) and number > 0) for number in (count, place)) or (
            count and place
        ):
            raise Unreadable
        self.limit, self.offset = (1, place - 1) if place else (count, 0)
        picks = self.values("pick")
        for symbol in self.of_kind("measure"):
            following = self.neighbours(symbol)[1]
            describes = following.kind in ("table", "rows", "people") and (self.scope.head_last or not following.lead)
            has_subject = len(self.measures) == 1 and (self.limit or (self.columns and not self.groups))
            is_asked = any(other.after("which") and other is not symbol for other in self.symbols) and not self.groups
            if symbol.value.function in ("min", "max") and (symbol.in_clause or describes or has_subject or is_asked):
                picks.append(symbol.value)
                self.measures.remove(symbol.value)
        if len(picks) > 1 or (picks and (self.groups or self.of_kind("key", "direction", "sort"))):
            raise Unreadable
        if picks:
            self.order, self.limit = Order(picks[0].of, picks[0].function == "max"), self.limit or 1
        self.end = end

    def sort(self) -> None:
        direction, key = self.at_most_one("direction"), self.at_most_one("key")
        ranks = self.end in ("max", "min") or (self.limit and self.scope.head_last)
        if self.order or not (direction or key or self.of_kind("sort") or ranks):
            return
        by = [symbol.value for symbol in self.of_kind("group") if symbol.after("by")]
        if not key and by and not self.measures:
            self.groups.remove(by[-1])
            key = Measure("count", by[-1]) if isinstance(by[-1], str) else by[-1]
        elif not key and "alphabetical" in (direction or ""):
            names = [*self.columns, *(g for g in self.groups if isinstance(g, Field))]
            key = self.scope.choose(
                [f for f in names if f.role == "text"][:1] or self.domain.label(self.subject or "")[:1]
                if names or self.subject
                else []
            )
        elif not key and (self.measures or self.end != "first"):
            quantities = [field for field in self.columns if self.domain.is_quantity(field)]
            key = self.scope.choose(self.measures or (quantities if ranks else self.columns))
        if key:
            largest_first = self.end != "min" and bool(ranks or isinstance(key, Measure))
            self.order = Order(key, direction in _DESCENDING if direction else largest_first)

    def ask(self) -> None:
        """A table that is asked for shows as its rows' names."""
        shown = set(tables_in(self.columns))
        for symbol in self.of_kind("table"):
            before, after = self.neighbours(symbol)
            listed = "and" in (before.kind, after.kind) and symbol.lead <= {"ask", "which"} and not symbol.in_clause
            is_owner = after.kind in ("column", "measure") and after.lead <= {"of"}
            alone = symbol.value == self.subject and not (
                self.columns or self.measures or self.groups or self.of_kind("share")
            )
            counted = any(self.domain.same_things(symbol.value, measured_table(m) or "") for m in self.measures)
            if (alone or (listed and not is_owner and not counted)) and not any(
                self.domain.same_things(symbol.value, t) for t in shown
            ):
                self.show_rows(symbol.value, first=before.kind != "and")
        if not (self.columns or self.measures or self.groups or self.of_kind("share")):
            asks = self.of_kind("rows", "people", "everything", "limit", "ordinal") or any(
                s.after("which") for s in self.symbols
            )
            table = next(iter(tables_in(self.order, self.values("condition", "denied"))), self.domain.only_table)
            if (
                self.order
                and isinstance(self.order.key, Field)
                and not any(s.after("which") for s in self.symbols)
                and not self.of_kind("rows", "people", "everything")
            ):
                self.columns = [self.order.key]
            elif table and (asks or any(symbol.after("ask") for symbol in self.symbols)):
                self.show_rows(table, first=True)
            else:
                raise Unreadable
        elif self.of_kind("everything") and not self.whole_rows:
            raise Unreadable(words=self.of_kind("everything")[0].text)

    def show_rows(self, table: str, *, first: bool) -> None:
        wants_all = self.of_kind("everything", "rows") or (self.limit and not self.order)
        names = self.domain.label(table) or (self.domain.key(table) if self.order or self.measures else ())
        fields = list(names) if names and not wants_all else self.domain.fields(table)
        self.whole_rows = bool(wants_all or not names)
        self.columns = [*fields, *self.columns] if first else [*self.columns, *fields]
        if any(symbol.after("amount") for symbol in self.symbols):
            raise Unreadable

    def share(self) -> None:
        """In "what share of A are B", A is the whole and B the part."""
        words = self.of_kind("share")
        if not words:
            return
        runs: list[list[Symbol]] = []
        for symbol in self.of_kind("condition", "denied", "absent"):
            is_whole = symbol.after("among") if not self.scope.head_last else self.before_among(symbol)
            if (
                runs
                and self.neighbours(symbol)[0].kind == "and"
                and self.neighbours(self.neighbours(symbol)[0])[0] is runs[-1][-1]
            ):
                runs[-1].append(symbol)
            elif not is_whole and not symbol.after("earlier"):
                runs.append([symbol])
        everything = [symbol for run in runs for symbol in run]
        if len(runs) > 1 and not self.scope.head_last and runs[-1][0].after("be") and not runs[-1][0].in_clause:
            self.numerator = runs[-1]
        elif runs:
            self.numerator = self.scope.choose([*runs[::-1], everything] if len(runs) > 1 else runs)
        elif not (self.groups or self.columns):
            raise Unreadable(words=words[0].text)
        if (
            len(words) > 1
            or any(self.domain.is_quantity(field) for field in self.columns)
            or any(m.function != "count" for m in self.measures)
        ):
            raise Unreadable(words=words[0].text)
        if not runs and not self.groups:
            self.groups, self.columns = list(self.columns), []
        counted = self.subject or next(filter(None, map(measured_table, self.measures)), None)
        self.measures = [m for m in self.measures if not runs] + [Measure("share", counted)]

    def before_among(self, symbol: Symbol) -> bool:
        position = next(at for at, other in enumerate(self.symbols) if other is symbol)
        return any(other.after("among") for other in self.symbols[position + 1 :])

    def group(self) -> None:
        """Decide what each row of the result stands for."""
        quantities = [field for field in self.columns if self.domain.is_quantity(field)]
        if self.of_kind("compare_groups") and not self.groups:
            self.groups = [field for field in self.columns if field not in quantities]
        self.columns = [field for field in self.columns if field not in self.groups]
        self.split_compared_values()
        totals = [s.value for s in self.of_kind("column") if is_called(s.text, "sum") and s.value in quantities]
        if self.columns == totals and totals and not (self.order or self.measures or self.limit):
            self.measures, self.columns = [Measure("sum", field) for field in totals], []
        if self.groups and not self.measures:
            self.measure_groups(quantities)
        if self.order and isinstance(key := self.order.key, Field) and self.limit and self.domain.is_quantity(key):
            self.rank_categories(key, self.order)

    def split_compared_values(self) -> None:
        """ "for red and blue" asks for a figure each."""
        for position, symbol in enumerate(self.symbols):
            compare = symbol.value.condition if isinstance(symbol.value, Not) else symbol.value
            if not isinstance(compare, Compare) or compare.op != "both" or not isinstance(compare.left, Field):
                continue
            others = [table for table in self.values("table") + [measured_table(m) for m in self.measures] if table]
            if others and not self.domain.routes(self.subject or others[0], compare.left.table, to_one=True):
                continue
            if symbol.after("both") or (symbol.after("have", "that") and not self.measures) or symbol in self.numerator:
                raise Unreadable(words=symbol.text)
            either = replace(compare, op="in")
            self.symbols[position] = replace(symbol, value=Not(either) if compare is not symbol.value else either)
            if (
                compare is symbol.value
                and compare.left not in self.groups
                and (self.measures or self.of_kind("compare_groups"))
            ):
                self.groups.append(compare.left)

    def measure_groups(self, quantities: list[Field]) -> None:
        tables = [group for group in self.groups if isinstance(group, str)]
        own = all(
            any(self.domain.routes(table, field.table, to_one=True) for table in tables) for field in self.columns
        )
        if not self.columns and (self.subject or not tables):
            self.measures = [Measure("count", self.subject)]
        elif self.columns and self.columns == quantities and not own:
            function = self.scope.choose(["avg", "sum"])
            self.measures, self.columns = [Measure(function, field) for field in quantities], []
        elif not self.having_conditions():
            for group in self.groups:
                if isinstance(group, Field) or group not in tables_in(self.columns):
                    self.columns[:0] = [group] if isinstance(group, Field) else self.domain.row_names(group)
            self.groups = []

    def rank_categories(self, key: Field, order: Order) -> None:
        """ "Which colour has the highest price" may mean one row's price, their average, or their sum."""
        if (
            self.measures
            or key in self.columns
            or any(self.domain.same_things(t, key.table) for t in self.values("table"))
        ):
            return
        names_rows = any(
            self.domain.same_things(field.table, key.table)
            and (self.domain.profile(field).unique or field in self.domain.label(field.table))
            for field in self.columns
        )
        if not names_rows and not all(
            self.domain.routes(table, key.table, to_one=True) and not self.domain.same_things(table, key.table)
            for table in tables_in(self.columns)
        ):
            self.order = replace(order, key=self.scope.choose([Measure("avg", key), Measure("sum", key), key]))

    def having_conditions(self) -> list[Symbol]:
        found = self.of_kind("condition", "denied")
        return [s for s in found if isinstance(getattr(getattr(s.value, "condition", s.value), "left", None), Measure)]

    def take_group_conditions(self) -> None:
        """A condition on a count is about groups, unless it describes the rows of the table that is asked about."""
        counted = next((m.of for m in self.measures if isinstance(m.of, str)), None)
        for symbol in self.having_conditions():
            measure = getattr(symbol.value, "condition", symbol.value).left
            table, owner = measured_table(measure), self.subject or counted
            if table and owner and not self.domain.routes(owner, table, to_one=True) and measure not in self.measures:
                continue
            if symbol.kind == "denied":
                raise Unreadable(words=symbol.text)
            self.symbols.remove(symbol)
            self.having.append(symbol.value)
        if self.having and not (self.groups or self.columns):
            if len(self.measures) != 1 or self.measures[0].function != "distinct":
                raise Unreadable
            self.columns, self.measures, self.count_groups = list(fields_in(self.measures)), [], True

    def finish(self) -> Query:
        self.take_group_conditions()
        self.rank_within_parent()
        ranked = [self.order.key] if self.order else []
        figures = [*self.measures, *(having.left for having in self.having), *ranked]
        measures = list(dict.fromkeys(figure for figure in figures if isinstance(figure, Measure)))
        groups = self.group_fields(measures) if measures else []
        joiner = Joiner(self.root(measures, groups), self.symbols, self.scope)
        shown = [f for group in self.groups for f in ([group] if isinstance(group, Field) else self.group_names(group))]
        outputs = list(dict.fromkeys([*shown, *self.columns, *figures]))
        joiner.join(tables_in(groups, outputs))
        rest = [symbol for symbol in self.symbols if not any(symbol is part for part in self.numerator)]
        conditions = [*joiner.conditions(rest), *self.extra]
        final = {measure: self.at_root(measure, joiner) for measure in measures}
        key = ranked and final.get(ranked[0], ranked[0])  # type: ignore[arg-type]
        if (
            self.limit
            and key
            and (field := key.of if isinstance(key, Measure) else key)
            and isinstance(field, Field)
            and self.domain.may_be_blank(field)
        ):
            conditions.append(Not(Compare(field, "blank")))
        self.check(joiner, groups, conditions)
        query = Query(
            table=joiner.root,
            outputs=tuple(final.get(output, output) for output in outputs),  # type: ignore[arg-type]
            hops=tuple(joiner.hops),
            conditions=tuple(dict.fromkeys(conditions)),
            groups=tuple(groups),
            having=tuple(replace(having, left=final[having.left]) for having in self.having),  # type: ignore[index]
            order=replace(self.order, key=key) if self.order and key else None,
            limit=self.limit,
            offset=self.offset,
            distinct=not measures and self.is_distinct(outputs),
            count_groups=self.count_groups,
        )
        return self.with_the_empty(query, joiner)

    def rank_within_parent(self) -> None:
        """ "How many items does the largest shop have": the ranking picks the shop, and is no order of the result."""
        if not self.order or not isinstance(key := self.order.key, Field) or not self.limit:
            return
        tables = [*tables_in(self.columns), *filter(None, map(measured_table, self.measures))]
        if self.measures or any(not self.domain.routes(key.table, table, to_one=True) for table in tables):
            if self.limit > 1 or self.offset or self.groups or self.of_kind("condition", "denied", "absent"):
                raise Unreadable
            best = Compare(key, "=", (Measure("max" if self.order.descending else "min", key),))
            self.symbols.insert(-1, Symbol("condition", best))
            self.order = self.limit = None

    def group_names(self, table: str) -> Sequence[Field]:
        return () if table in tables_in(self.columns) else self.domain.row_names(table)

    def group_fields(self, measures: list[Measure]) -> list[Field]:
        """Rows of a table are grouped by its key, so that two with one name stay apart."""
        measured = [table for table in map(measured_table, measures) if table]
        own = [g for g in self.groups if isinstance(g, str) and any(self.domain.same_things(g, t) for t in measured)]
        if own and all(measure.function == "avg" for measure in measures):  # "The average price per item".
            self.groups = [group for group in self.groups if group not in own]
        things = [group for group in self.groups if isinstance(group, str)]
        for field in self.columns:
            is_thing = field.table in self.values("table") or field in self.domain.label(field.table)
            if is_thing and measured and not any(self.domain.same_things(field.table, table) for table in measured):
                things.append(field.table)
        loose = [field for field in self.columns if field.table not in things]
        listed = (
            self.order
            or self.having
            or self.of_kind("distinct")
            or any(
                symbol.kind == "column" and "and" in (s.kind for s in self.neighbours(symbol))
                for symbol in self.symbols
            )
        )
        if (self.columns and not listed and not self.groups) or (loose and self.groups) or self.whole_rows:
            raise Unreadable(words=self.columns[0].column)
        keys = [field for table in things for field in (*self.domain.key(table), *self.group_names(table))]
        fields = list(dict.fromkeys([*keys, *(g for g in self.groups if isinstance(g, Field)), *self.columns]))
        if not fields and (self.order or self.having or self.limit):
            raise Unreadable
        return fields

    def root(self, measures: list[Measure], groups: list[Field]) -> str:
        used = tables_in(self.columns, groups, measures, self.order)
        filtered = tables_in(self.values("condition", "denied"))
        counted = [m.of or self.subject for m in measures if not isinstance(m.of, Field) and not m.when]
        counted += [self.subject for m in measures if m.when and self.subject]
        # Of twin tables, count the one that is read anyway.
        counted = [
            next((t for t in (*used, *filtered) if self.domain.same_things(t, table)), table)
            for table in counted
            if table
        ]
        needed = [*counted, *tables_in(measures), *used] or filtered[:1] or list(filter(None, [self.domain.only_table]))
        if not needed:
            raise Unreadable("which_table")
        return choose_root(needed, self.scope)

    def at_root(self, measure: Measure, joiner: Joiner) -> Measure:
        table = measured_table(measure) or self.subject or joiner.root
        own = self.domain.same_things(joiner.root, table)
        if measure.function == "count":
            if not own:
                joiner.join([table])
            return Measure("count", joiner.root) if own else joiner.count_of(table)
        if not own and measure.function not in ("distinct", "min", "max"):
            raise Unreadable("double")
        if measure.function == "share" and not measure.when and self.numerator:
            return Measure("share", None, all_of(joiner.conditions(self.numerator, joined=False)))
        return replace(measure, of=None) if measure.function == "share" else measure

    def is_distinct(self, outputs: Sequence[Field | Measure]) -> bool:
        only = self.columns[0] if len(outputs) == 1 and not self.of_kind("table", "rows") else None
        if not self.of_kind("distinct"):
            return bool(
                only
                and (self.offset or (not self.limit and not self.domain.is_quantity(only)))
                and not self.domain.profile(only).unique
            )
        if len(outputs) > len(self.columns):
            raise Unreadable
        return True

    def check(self, joiner: Joiner, groups: list[Field], conditions: Sequence[Condition]) -> None:
        """Refuse readings in which a word did no work."""
        joiner.check_keys_used()
        related = any(not self.domain.is_twin(hop) for hop in joiner.hops) or any(
            isinstance(getattr(condition, "condition", condition), Related) for condition in conditions
        )
        for symbol in self.symbols:
            field = next(fields_in(symbol.value), None)
            dated = field and (field.role == "date" or self.domain.is_year(field))
            explained = symbol.kind in ("condition", "denied", "group", "pick") and not dated
            if symbol.after("relation") and not (
                related
                or explained
                or any(
                    s.kind == "column" and s.after("which", "ask")
                    for s in self.symbols
                    if s.kind == "column" and s.value.role == "text" and s.value not in self.domain.label(s.value.table)
                )
            ):
                raise Unreadable("verb")
            # "Which colours have no cheap items" is about groups, and a filter on rows would answer something else.
            if (
                symbol.kind == "denied"
                and symbol.after("have", "relation")
                and self.columns
                and not self.subject
                and not related
            ):
                raise Unreadable("scope", symbol.text)
            if (
                symbol.kind == "condition"
                and isinstance(symbol.value, Compare)
                and isinstance(symbol.value.values[:1] and symbol.value.values[0], Measure)
            ):
                if any(
                    other.kind in ("condition", "denied") for other in self.symbols[self.symbols.index(symbol) + 1 :]
                ):
                    raise Unreadable("scope", symbol.text)
        if any(getattr(getattr(c, "condition", c), "op", "") == "both" for c in conditions):
            raise Unreadable
        counts_itself = (
            any(f in self.domain.key(joiner.root) for f in groups) and len(self.domain.key(joiner.root)) == 1
        )
        if counts_itself and self.order and self.order.key == Measure("count"):
            raise Unreadable

    def with_the_empty(self, query: Query, joiner: Joiner) -> Query:
        """ "The fewest" may be none at all, and a join does not show those."""
        key = query.order.key if query.order and not query.order.descending and query.limit else None
        tables = tables_in(query.groups)
        if not (isinstance(key, Measure) and key.function == "count" and len(tables) == 1) or self.domain.same_things(
            tables[0], query.table
        ):
            return query
        back = Joiner(tables[0], self.symbols, self.scope)
        related = Related(query.table, back.route(query.table))
        if not back.some_have_none(related) or self.scope.choose([True, False]):
            return query
        if query.conditions:
            related = replace(
                related,
                conditions=query.conditions,
                hops=(*related.hops, *(h for h in query.hops if h.target not in {r.table for r in related.hops})),
            )
        return Query(tables[0], tuple(o for o in query.outputs if isinstance(o, Field)), conditions=(Not(related),))
