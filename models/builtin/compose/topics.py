"""What is not simply a query: questions about the data as a whole, studies, and requests for charts."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin.compose.assembly import compose
from iquery.models.builtin.domain import FEW_VALUES, Domain
from iquery.models.builtin.link.symbols import Scope, Symbol
from iquery.models.builtin.query import Compare, Field, Measure, Query, Request, Unreadable, tables_in

# Where a question names several topics, the first of these is meant: "describe the duplicate rows".
_TOPICS = ("missing", "duplicates", "same_rows", "origin", "correlation", "distribution")
_VAGUE_TOPICS = ("same_keys", "profile", "drivers", "columns", "about")
_INCIDENTAL = ("source", "table", "rows", "everything", "whether", "each", "kind", "and", "end")
_COLUMNS = ("column", "subject")


def request_from(symbols: Sequence[Symbol], scope: Scope) -> Request:
    said = {symbol.value or "missing" for symbol in symbols if symbol.kind in ("topic", "blank")}
    topic = next((topic for topic in (*_TOPICS, *_VAGUE_TOPICS) if topic in said), "")
    chart = min((s.value for s in symbols if s.kind == "chart"), key=lambda kind: kind == "auto", default="")
    rest = [symbol for symbol in symbols if symbol.kind not in ("topic", "blank", "chart")]
    kinds = {symbol.kind for symbol in rest}
    if said - {topic, *_VAGUE_TOPICS}:
        raise Unreadable
    if topic in ("distribution", "correlation") or (
        chart and not topic and not kinds & {"measure", "share", "group", "limit", "pick"}
    ):
        return _shape(topic, [symbol for symbol in rest if symbol.kind != "between"], chart, scope)
    if topic == "drivers" and kinds & {*_COLUMNS, "condition", "measure"}:
        return _drivers(rest, scope.domain)
    if topic:
        return _inspection("profile" if topic == "drivers" else topic, rest, scope.domain)
    query = compose(rest, scope)
    last = query.outputs[-1]
    is_drawable = isinstance(query.outputs[0], Field) and (isinstance(last, Measure) or last.role == "number")
    if chart and not (is_drawable and len(query.outputs) > 1):
        raise Unreadable("chart")
    return Request(query, chart=chart, noun=next((symbol.noun for symbol in rest if symbol.noun), ""))


def _shape(topic: str, symbols: list[Symbol], chart: str, scope: Scope) -> Request:
    """Quantities have a histogram or a correlation. A category's distribution is a count for each value."""
    domain = scope.domain
    fields = [symbol.value for symbol in symbols if symbol.kind in _COLUMNS]
    if topic == "correlation" and all(symbol.kind in _INCIDENTAL for symbol in symbols):
        table = next((symbol.value for symbol in symbols if symbol.kind == "table"), domain.only_table)
        tables = [table, *domain.twins(table)] if table else []
        fields = [field for table in tables for field in domain.fields(table) if domain.is_quantity(field)]
        symbols = [*(Symbol("subject", field) for field in fields), *symbols]
    if fields and all(map(domain.is_quantity, fields)) and not any(s.kind in ("group", "measure") for s in symbols):
        shape = "distribution" if len(fields) == 1 else "correlation"
        query = compose([s.becomes("subject", s.value) if s.kind in _COLUMNS else s for s in symbols], scope)
        if topic not in ("", shape) or query.outputs != tuple(fields) or query.limit:
            raise Unreadable("chart")
        return Request(replace(query, distinct=False), shape, chart=chart or "auto")
    is_category = [symbol.kind in _COLUMNS and not domain.is_quantity(symbol.value) for symbol in symbols]
    query = compose(
        [s.becomes("group", s.value) if flag else s for s, flag in zip(symbols, is_category, strict=True)], scope
    )
    if not query.groups or (topic == "correlation" and len(fields) != 2):
        raise Unreadable("chart")
    return Request(query, chart=chart)


def _drivers(symbols: Sequence[Symbol], domain: Domain) -> Request:
    """The target is a yes-or-no column, a condition, a rate or a quantity."""
    target, *others = (symbol.value for symbol in symbols if symbol.kind not in _INCIDENTAL)
    if isinstance(target, Field):
        target = Measure("avg", target) if domain.is_quantity(target) else domain.truth(target)
    if isinstance(target, Compare) and isinstance(target.left, Field) and target.op != "both":
        target = Measure("share", None, target)
    if others or not isinstance(target, Measure) or target.function not in ("share", "avg"):
        raise Unreadable
    table = tables_in(target)[0]
    return Request(Query(table, (target,)), "drivers", (table, *domain.twins(table)))


def _inspection(topic: str, symbols: Sequence[Symbol], domain: Domain) -> Request:
    """Only tables and columns may be named: these topics take no conditions."""
    tables, fields = [], []
    for symbol in symbols:
        is_count = symbol.kind == "measure" and symbol.value.function in ("count", "distinct")
        named = symbol.value.of if is_count else symbol.value
        if is_count or symbol.kind in (*_COLUMNS, "table") or (symbol.kind == "group" and not symbol.field):
            fields += [named] if isinstance(named, Field) else []
            tables += [named] if isinstance(named, str) else []
        elif symbol.kind not in (
            *_INCIDENTAL,
            "limit" if topic.startswith("same") else "",
            "adverb" if topic == "origin" else "",
        ):
            raise Unreadable(words=symbol.text)
    # "Where do members come from" asks for a place, and not for the origin of the data.
    is_of_data = any(symbol.kind == "rows" or "_" in symbol.text for symbol in symbols)
    if (
        any(symbol.after("relation") for symbol in symbols)
        or (topic == "origin" and not is_of_data)
        or (topic == "same_rows" and fields)
    ):
        raise Unreadable
    if topic == "same_keys":
        return Request(None, topic, fields=_shared_key(list(dict.fromkeys(tables)), fields, domain))
    tables = tables_in(fields) or list(dict.fromkeys(tables))
    if topic == "profile":
        tables = tables or list(domain.tables)
    is_one_thing = all(domain.same_things(tables[0], table) for table in tables)
    if (topic == "profile" and not is_one_thing) or (
        not tables and topic in _TOPICS[:3] and len(domain.tables) > FEW_VALUES
    ):
        raise Unreadable("which_table")
    return Request(None, topic, tuple(tables), tuple(fields))


def _shared_key(tables: list[str], fields: Sequence[Field], domain: Domain) -> tuple[Field, ...]:
    """One key, as each of the tables has it: those named, or else all that have it."""
    if not (tables or fields) or not all(map(domain.is_key, fields)):
        raise Unreadable
    for key in fields or (*domain.key(tables[0]), *domain.fields(tables[0])[:1]):
        joined = {hop.target: hop.target_columns[0] for hop in domain.hops(key.table) if hop.columns == (key.column,)}
        alike = {name: column.name for name, table in domain.tables.items() if (column := table.column(key.column))}
        holders = {**alike, **joined}
        wanted = tables if len(tables) > 1 else list(holders)
        if len(wanted) > 1 and set(wanted) <= set(holders):
            return tuple(domain.field(table, holders[table]) for table in wanted)
    raise Unreadable("join", ", ".join(tables or tables_in(fields)))
