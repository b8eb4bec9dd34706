"""Questions about the data as a whole, and requests for charts: what is not simply a query."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.compose import compose
from iquery.models.builtin.domain import FEW_VALUES
from iquery.models.builtin.query import Compare, Field, Measure, Query, Request, Unreadable, tables_in
from iquery.models.builtin.symbols import Scope, Symbol

_INCIDENTAL = ("table", "rows", "everything", "whether", "each", "and", "end")
_ABOUT_COLUMNS = ("about", "columns", "origin", "missing", "duplicates", "same_keys", "profile")
# Where a question names several topics, the first of these is meant: "describe the duplicate rows".
_PRECEDENCE = (
    *("missing", "duplicates", "same_rows", "same_keys", "origin", "correlation", "distribution"),
    *("profile", "drivers", "columns", "about"),
)


def request_from(symbols: Sequence[Symbol], scope: Scope) -> Request:
    charts = [symbol.value for symbol in symbols if symbol.kind == "chart"]
    chart = next((kind for kind in charts if kind != "auto"), "auto" if charts else "")
    said = {
        "missing" if symbol.kind == "blank" else symbol.value for symbol in symbols if symbol.kind in ("topic", "blank")
    }
    topic = next((topic for topic in _PRECEDENCE if topic in said), "")
    rest = [symbol for symbol in symbols if symbol.kind not in ("topic", "blank", "chart", "follow")]
    only_columns = not any(symbol.kind in ("measure", "pick", "share", "group") for symbol in rest)
    if said - {topic, "about", "columns", "drivers", "same_keys", "profile"}:
        raise Unreadable
    if topic in ("distribution", "correlation") or (chart and not topic and only_columns):
        return _shape(topic, rest, chart, scope)
    if topic == "drivers" and any(symbol.kind in ("subject", "column", "condition", "measure") for symbol in rest):
        return _drivers(rest, scope)
    if topic:
        return _inspection("profile" if topic == "drivers" else topic, rest, scope)
    query = compose(rest, scope)
    if chart and not (query.groups and query.measures) and not (query.limit and len(query.outputs) > 1):
        raise Unreadable("chart")
    return Request(query, chart=chart, noun=next((symbol.noun for symbol in rest if symbol.noun), ""))


def _shape(topic: str, symbols: list[Symbol], chart: str, scope: Scope) -> Request:
    """A distribution or a correlation, of the rows that the conditions leave."""
    domain = scope.domain
    fields = [symbol.value for symbol in symbols if symbol.kind in ("column", "subject")]
    symbols = [symbol for symbol in symbols if symbol.kind not in ("between", "whether")]
    if topic == "correlation" and not fields:
        table = next((symbol.value for symbol in symbols if symbol.kind == "table"), domain.only_table)
        tables = [table, *domain.twins(table)] if table else []
        fields = [field for table in tables for field in domain.fields(table) if domain.is_quantity(field)]
        symbols = [*(Symbol("subject", field) for field in fields), *symbols]
    quantities = [field for field in fields if domain.is_quantity(field)]
    if any(symbol.kind in ("limit", "pick", "key") for symbol in symbols) and not topic:
        query = compose(symbols, scope)
        if len(query.outputs) < 2:
            raise Unreadable("chart")
        return Request(query, chart=chart)
    if quantities and quantities == fields and not any(symbol.kind in ("group", "measure") for symbol in symbols):
        topic = topic or ("distribution" if len(fields) == 1 else "correlation")
        if (topic == "distribution") != (len(fields) == 1):
            raise Unreadable
        query = compose([s.becomes("subject", s.value) if s.kind == "column" else s for s in symbols], scope)
        return Request(replace(query, distinct=False), topic, chart=chart or "auto")
    if topic == "correlation" and len(fields) != 2:
        raise Unreadable
    grouped = [
        s.becomes("group", s.value) if s.kind in ("column", "subject") and s.value not in quantities else s
        for s in symbols
    ]
    query = compose(grouped, scope)
    if not query.groups:
        raise Unreadable("chart")
    return Request(query, chart=chart)


def _drivers(symbols: Sequence[Symbol], scope: Scope) -> Request:
    """The target is a yes-or-no column, a condition, a rate or a quantity."""
    targets = [symbol for symbol in symbols if symbol.kind not in (*_INCIDENTAL, "people", "kind")]
    if len(targets) != 1:
        raise Unreadable
    target = targets[0].value
    if isinstance(target, Field):
        truth = scope.domain.truth(target)
        target = Measure("avg", target) if scope.domain.is_quantity(target) else truth
    if isinstance(target, Compare) and isinstance(target.left, Field) and target.op != "both":
        target = Measure("share", None, target)
    if not isinstance(target, Measure) or target.function not in ("share", "avg"):
        raise Unreadable
    table = tables_in(target)[0]
    return Request(Query(table, (target,)), "drivers", (table, *scope.domain.twins(table)))


def _inspection(topic: str, symbols: Sequence[Symbol], scope: Scope) -> Request:
    domain = scope.domain
    tables, fields = [], []
    for symbol in symbols:
        value = (
            symbol.value.of
            if symbol.kind == "measure" and symbol.value.function in ("count", "distinct")
            else symbol.value
        )
        if isinstance(value, Field) and topic in _ABOUT_COLUMNS and symbol.kind in ("column", "subject", "measure"):
            fields.append(value)
        elif symbol.kind in ("table", "group", "measure") and (isinstance(value, str) or value is None):
            tables += [value] if value else []
        elif symbol.kind == "limit" and not symbol.value[1] and topic in ("same_rows", "same_keys", "about", "missing"):
            continue  # "these four tables"
        elif symbol.kind not in (*_INCIDENTAL, "adverb" if topic == "origin" else "") or symbol.after("relation"):
            raise Unreadable(words=symbol.text)
    speaks_of_data = any(symbol.kind == "rows" for symbol in symbols)
    if (topic == "origin" and not speaks_of_data and not any("_" in symbol.text for symbol in symbols)) or (
        topic == "same_keys" and not all(map(domain.is_key, fields))
    ):
        raise Unreadable
    if topic == "same_keys":
        return Request(None, topic, fields=_shared_key(list(dict.fromkeys(tables)), fields, scope))
    tables = tables_in(fields) or tables
    if topic == "profile":
        first = next(iter(tables), domain.only_table)
        if not first or not all(domain.same_things(first, table) for table in tables):
            raise Unreadable("which_table")
        tables = tables or list(domain.tables)
    if not tables and topic not in ("about", "origin") and len(domain.tables) > FEW_VALUES:
        raise Unreadable("which_table")
    return Request(None, topic, tuple(dict.fromkeys(tables)), tuple(fields))


def _shared_key(tables: list[str], fields: Sequence[Field], scope: Scope) -> tuple[Field, ...]:
    """One key, as each of the tables has it: those named, or else all that have it."""
    domain = scope.domain
    first = next(iter(tables or domain.tables))
    for key in fields or (*domain.key(first), *domain.fields(first)[:1]):
        joined = {hop.target: hop.target_columns[0] for hop in domain.hops(key.table) if hop.columns == (key.column,)}
        alike = {name: column.name for name, table in domain.tables.items() if (column := table.column(key.column))}
        holders = {**alike, **joined}
        wanted = tables if len(tables) > 1 else list(holders)
        if len(wanted) > 1 and set(wanted) <= set(holders):
            return tuple(domain.field(table, holders[table]) for table in wanted)
    raise Unreadable("join", ", ".join(tables or domain.tables))
