"""The third stage: a typed query as SQL for the engine at hand."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import Dialect, exp, parse_one

from iquery.data.catalog.naming import name_words
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import (
    Compare,
    Condition,
    Defined,
    Field,
    Hop,
    Junction,
    Measure,
    Not,
    Order,
    Query,
    Related,
    Unreadable,
)

TIES = "tied"
_SIGNS = {"=": exp.EQ, "!=": exp.NEQ, ">": exp.GT, ">=": exp.GTE, "<": exp.LT, "<=": exp.LTE}
_AGGREGATES = {"sum": exp.Sum, "avg": exp.Avg, "min": exp.Min, "max": exp.Max, "median": exp.Median}
_PATTERNS = {"contains": "%{}%", "starts": "{}%", "ends": "%{}"}
_DATE_PARTS = {"year": ("%Y", 4), "month": ("%Y-%m", 7), "day": ("%Y-%m-%d", 10)}
_SINGLE = {"mysql": "FLOAT", "postgres": "REAL"}
_READS_DATE_TEXT = ("sqlite", "mysql", "postgres", "duckdb")


def render(query: Query, domain: Domain) -> str:
    return sql_text(Renderer(domain, qualify=bool(query.hops)).select(query), domain)


def sql_text(tree: exp.Expr, domain: Domain) -> str:
    """One clause a line, unless it is short."""
    dialect = domain.catalog.source.dialect or None
    flat = tree.sql(dialect)
    return flat if len(flat) <= 100 else tree.sql(dialect, pretty=True)


def output_names(outputs: Sequence[Field | Measure]) -> list[str]:
    names: list[str] = []
    for output in outputs:
        name = name_of(output)
        if name.casefold() in map(str.casefold, names) and isinstance(output, Field):
            name = f"{output.table.rpartition('.')[2]}_{name}"
        while name.casefold() in map(str.casefold, names):
            name += "_"
        names.append(name)
    return names


def name_of(output: Field | Measure) -> str:
    match output:
        case Field():
            return output.part or output.column
        case Measure("share"):
            return "percent"
        case Measure(function, Field(column=column)):
            return "_".join((function, *name_words(column)))[:60]
    return "count"


class Renderer:
    def __init__(self, domain: Domain, *, qualify: bool) -> None:
        self.domain, self.qualify = domain, qualify
        self.dialect = domain.catalog.source.dialect

    def select(self, query: Query) -> exp.Select:
        names = dict(zip(query.outputs, output_names(query.outputs), strict=True))
        outputs = [self.named(output, name) for output, name in names.items()]
        if query.picks_one and query.order:
            # A share of all rows is a window already, and ties where the counts do.
            key = Measure("count") if query.order.key == Measure("share") else query.order.key
            ties = exp.Window(this=exp.Count(this=exp.Star()), partition_by=[self.value(key)], over="OVER")
            outputs.append(exp.alias_(ties, TIES))
        select = self.rows(outputs, query.table, query.hops, query.conditions)
        if query.groups:
            select.group_by(*map(self.shown, query.groups), copy=False)
        if query.having:
            select.having(*map(self.condition, query.having), copy=False)
        if query.distinct:
            select.distinct(copy=False)
        if order := query.order or self.natural_order(query):
            is_figure = isinstance(order.key, Measure)
            keys = [exp.column(self.identifier(names[order.key])) if is_figure else self.value(order.key)]
            # Where a limit cuts through a tie, the same groups win each time, on any engine.
            keys += map(self.shown, query.groups[:1] if query.limit and is_figure else ())
            select.order_by(*(self.ordered(key, order.descending) for key in keys), copy=False)
        if query.limit is not None:
            select.limit(query.limit, copy=False)
        return select.offset(query.offset, copy=False) if query.offset else select

    def natural_order(self, query: Query) -> Order | None:
        """Groups come in the order of time or number, and otherwise the largest first."""
        first = next((output for output in query.outputs if output in query.groups), None)
        if not isinstance(first, Field) or not query.measures:
            return None
        return Order(first) if first.role in ("date", "number") else Order(query.measures[0], descending=True)

    def rows(
        self, outputs: Iterable[exp.Expr], table: str, hops: Iterable[Hop] = (), conditions: Sequence[Condition] = ()
    ) -> exp.Select:
        select = exp.Select(expressions=list(outputs)).from_(self.table(table), copy=False)
        for hop in hops:
            pairs = zip(self.keys(hop.target, hop.target_columns), self.keys(hop.table, hop.columns), strict=True)
            select.join(self.table(hop.target), on=exp.and_(*(left.eq(right) for left, right in pairs)), copy=False)
        return select.where(*map(self.condition, conditions), copy=False) if conditions else select

    def named(self, output: Field | Measure, name: str) -> exp.Expr:
        shown = self.shown(output)
        is_named_so = isinstance(shown, exp.Column) and shown.name == name
        return shown if is_named_so else exp.alias_(shown, self.identifier(name))

    def ordered(self, key: exp.Expr, descending: bool) -> exp.Ordered:
        # Asking for the engine's own place for NULL keeps the clause plain. Rankings leave NULL out beforehand.
        nulls = Dialect.get_or_raise(self.dialect or None).NULL_ORDERING
        first = nulls == ("nulls_are_large" if descending else "nulls_are_small")
        return exp.Ordered(this=key, desc=descending or None, nulls_first=first)

    # Names

    def identifier(self, name: str) -> exp.Identifier:
        return exp.Identifier(this=name, quoted=self.domain.catalog.source.quote(name) != name)

    def table(self, name: str) -> exp.Table:
        table = self.domain.tables[name]
        return exp.Table(this=self.identifier(table.name), db=self.identifier(table.schema) if table.schema else None)

    def column(self, field: Field) -> exp.Expr:
        table = self.identifier(self.domain.tables[field.table].name) if self.qualify else None
        return exp.Column(this=self.identifier(field.column), table=table)

    def keys(self, table: str, columns: Iterable[str]) -> list[exp.Expr]:
        return [self.column(Field(table, column)) for column in columns]

    # Values

    def shown(self, item: Field | Measure) -> exp.Expr:
        """A column appears in a result as it is stored."""
        return self.column(item) if isinstance(item, Field) and not item.part else self.value(item)

    def value(self, item: Field | Measure) -> exp.Expr:
        """What is compared, added up and sorted: a number as a number, however it is stored."""
        if isinstance(item, Measure):
            return self.measure(item)
        column = self.column(item)
        if item.part:
            pattern, length = _DATE_PARTS[item.part]
            if item.stored == "text":
                return exp.Substring(this=column, start=exp.convert(1), length=exp.convert(length))
            return exp.TimeToStr(this=column, format=exp.convert(pattern))
        return self.number(column, item) if item.role == "number" and item.stored != "typed" else column

    def number(self, column: exp.Expr, field: Field) -> exp.Expr:
        text, double = exp.Trim(this=column), exp.DataType.build("DOUBLE")
        if self.dialect not in ("sqlite", "mysql", "postgres"):
            return exp.TryCast(this=text, to=double)
        if field.stored == "text":
            return exp.Cast(this=exp.Nullif(this=text, expression=exp.convert("")), to=double)
        pattern = exp.convert("^[-+]?[0-9]*[.]?[0-9]+$")
        is_number: exp.Expr = exp.RegexpLike(this=text, expression=pattern)
        if self.dialect == "mysql":  # MariaDB has no REGEXP_LIKE.
            is_number = exp.Anonymous(this="REGEXP_INSTR", expressions=[text, pattern]) > 0
        if self.dialect == "sqlite":
            digits, others = (exp.Glob(this=text.copy(), expression=exp.convert(p)) for p in ("*[0-9]*", "*[^0-9.+-]*"))
            is_number = exp.and_(digits, exp.not_(others))
        return exp.case().when(is_number, exp.Cast(this=text.copy(), to=double))

    def measure(self, measure: Measure) -> exp.Expr:
        count = exp.Count(this=exp.Star())
        match measure:
            case Measure("share", _, None):
                whole = exp.Window(this=exp.Sum(this=count.copy()), over="OVER")
                return exp.Div(this=exp.Literal.number("100.0") * count, expression=whole, typed=True, safe=True)
            case Measure("share", _, when) if when:
                return exp.Avg(this=exp.case().when(self.condition(when), "100.0").else_("0"))
            case Measure("count" | "distinct", Field() as field):
                return exp.Count(this=exp.Distinct(expressions=[self.shown(field)]))
            case Measure("median") if self.dialect not in ("duckdb", "postgres"):
                raise Unreadable("median", self.domain.catalog.source.product)
            case Measure(function, Field() as field):
                return _AGGREGATES[function](this=self.value(field))
        return count

    # Conditions

    def condition(self, condition: Condition) -> exp.Expr:
        match condition:
            case Not(Related() as related):
                return self.related(related, absent=True)
            case Not(Compare(Field(stored="typed", role="number" | "date") as field, "blank")):
                return exp.Is(this=self.column(field), expression=exp.null(), negate=True)
            case Not(Compare(left, "in", (value,))):
                return self.compare(Compare(left, "!=", (value,)))
            case Not(inner):
                return exp.not_(self.condition(inner))
            case Junction(op, conditions):
                return (exp.and_ if op == "and" else exp.or_)(*map(self.condition, conditions))
            case Related():
                return self.related(condition, absent=False)
            case Defined(_, sql, fields):
                by_name = {field.column.casefold(): field for field in fields}
                return parse_one(sql, dialect=self.dialect or None).transform(
                    lambda node: self.column(by_name[node.name.casefold()]) if isinstance(node, exp.Column) else node
                )
        return self.compare(condition)

    def compare(self, compare: Compare) -> exp.Expr:
        left, op = compare.left, compare.op
        if isinstance(left, Field) and op == "blank":
            return self.blank(left)
        if isinstance(left, Field) and op in _PATTERNS:
            pattern = _PATTERNS[op].format(re.sub("[%_!]", r"!\g<0>", str(compare.values[0])))
            # The engine lowers both sides, since SQLite leaves a capital with an accent as it is.
            like = exp.Like(this=exp.Lower(this=self.column(left)), expression=exp.Lower(this=exp.convert(pattern)))
            return exp.Escape(this=like, expression=exp.convert("!")) if "!" in pattern else like
        as_stored = isinstance(left, Field) and all(isinstance(value, str) for value in compare.values)
        this = self.column(left) if isinstance(left, Field) and as_stored else self.value(left)
        values = [self.literal(value, left) for value in compare.values]
        if op == "during":
            return exp.and_(this >= values[0], this.copy() < values[1])
        if op == "between":
            return this.between(values[0], values[1])
        if op == "in":
            return this.isin(*values) if len(values) > 1 else this.eq(values[0])
        return _SIGNS[op](this=this, expression=values[0])

    def blank(self, field: Field) -> exp.Expr:
        if field.stored == "untidy text":  # A cell such as "n/a" is as missing as an empty one.
            return self.value(field).is_(exp.null())
        null = self.column(field).is_(exp.null())
        if field.role != "text" and field.stored == "typed":
            return null
        return exp.or_(null, exp.Trim(this=self.column(field)).eq(""))

    def literal(self, value: Any, left: Field | Measure) -> exp.Expr:
        if isinstance(value, Field):
            return self.value(value)
        if isinstance(value, Query):
            inner = Renderer(self.domain, qualify=bool(value.hops))
            return inner.rows(map(inner.value, value.outputs), value.table, value.hops, value.conditions).subquery()
        field = left if isinstance(left, Field) else left.of if left.function in ("min", "max") else None
        if field and field.role == "date" and field.stored == "typed" and self.dialect not in _READS_DATE_TEXT:
            return exp.cast(exp.convert(value), "DATE")
        # Single precision holds 70.35 as 70.3499985, which these engines would compare with the exact number.
        is_single = field and self.domain.column(field).type.upper().startswith(_SINGLE.get(self.dialect, ()))
        return exp.cast(exp.convert(value), "FLOAT") if is_single and isinstance(value, float) else exp.convert(value)

    def related(self, related: Related, *, absent: bool) -> exp.Expr:
        first, *rest = related.hops
        inner = Renderer(self.domain, qualify=bool(rest))
        keys = inner.keys(first.target, first.target_columns)
        select = inner.rows(keys, first.target, rest, related.conditions)
        if related.having:
            select.group_by(*(key.copy() for key in keys), copy=False).having(inner.compare(related.having), copy=False)
        own = self.keys(first.table, first.columns)
        if absent:  # One NULL among the keys would make NOT IN true of no row.
            select.where(*(exp.Is(this=key.copy(), expression=exp.null(), negate=True) for key in keys), copy=False)
        found = exp.In(this=own[0] if len(own) == 1 else exp.Tuple(expressions=own), query=select.subquery())
        if not absent:
            return found
        return exp.not_(found) if first.downward else exp.or_(own[0].is_(exp.null()), exp.not_(found))
