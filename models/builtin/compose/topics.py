"""What is not simply a query: questions about the data as a whole, studies, and requests for charts."""

from collections.abc import Sequence
from dataclasses import replace

from iquery.models.builtin import doubt
from iquery.models.builtin.compose.assembly import query_of
from iquery.models.builtin.compose.context import Parsing, expected, require
from iquery.models.builtin.domain import FEW_TABLES, Domain
from iquery.models.builtin.language import spelling
from iquery.models.builtin.meaning import Ask, Survey, Things
from iquery.models.builtin.query import Compare, Field, Measure, Query, Request, Unreadable, tables_in

# Where a question names several topics, the first of these is meant: "describe the duplicate rows".
_TOPICS = ("missing", "duplicates", "same_rows", "origin", "correlation")
_OF_EVERY_TABLE = ("missing", "duplicates", "same_rows")  # These read each table that they are asked of.
_VAGUE_TOPICS = ("same_keys", "profile", "drivers", "columns", "about")


def surveyed(context: Parsing, word: object, rest: Survey | None) -> Survey:
    """Such a question takes no conditions, so the order of its words does not matter."""
    context.doubt(0 if rest else doubt.LESS_LIKELY)  # Where the words also make a query, that is meant.
    rest = rest or Survey()
    if isinstance(word, str):
        return replace(rest, topics=rest.topics | {word})
    return replace(rest, named=(word, *rest.named)) if word else rest


def shaped(context: Parsing, ask: Ask, topic: str, other: Field | None = None) -> Ask:
    """the distribution of prices; is price correlated with weight"""
    require(not ask.topic or ask.topic == topic)
    if other:
        things = expected(Things, ask.shown[0] if len(ask.shown) == 1 else None)
        require(things.columns and context.domain.reaches(things.table, other.table))
        ask = replace(ask, shown=(replace(things, columns=(*things.columns, other)),))
    return replace(ask, topic=topic)


def studied(context: Parsing, ask: Ask) -> Ask:
    """分析各颜色的价格. Of a column alone, it is a study of what drives it."""
    require(ask.topic or ask.groups)
    return ask


def request_of(context: Parsing, ask: Ask | Survey) -> Request:
    if isinstance(ask, Survey):
        return _survey(context, ask)
    if (ask.topic or ask.chart) and not ask.measures and not ask.shown[0].ranking:
        things, *others = ask.shown
        require(things.columns and not others, "chart")
        if context.are_quantities(things):  # Quantities have a histogram or a correlation.
            shape = "distribution" if len(things.columns) == 1 else "correlation"
            require(ask.topic in ("", shape) and not ask.order, "chart")
            return Request(query_of(context, replace(ask, topic=shape)), shape, chart=ask.chart or "auto")
        if ask.topic or not context.domain.is_quantity(things.columns[-1]):
            ask = _by_category(context, ask, things)
    elif ask.topic:
        require(ask.groups and {measure.function for measure in ask.measures} <= {"count", "share"}, "chart")
    query = query_of(context, ask)
    first, last = query.outputs[0], query.outputs[-1]
    has_numbers = last is not first and (isinstance(last, Measure) or last.role == "number")
    require(not ask.chart or (isinstance(first, Field) and has_numbers), "chart")
    figure = next((t.ranking.key for t in ask.shown if t.ranking and isinstance(t.ranking.key, Ask)), ask)
    is_a_count = figure.measures and figure.measures[0].function == "count"
    return Request(query, chart=ask.chart, noun=figure.over.noun if figure.over and is_a_count else "")


def _by_category(context: Parsing, ask: Ask, things: Things) -> Ask:
    """A category's distribution is a count for each value. Its relation to a quantity is that quantity's average."""
    measures = tuple(Measure("avg", field) for field in things.columns if context.domain.is_quantity(field))
    require(len(things.columns) == 2 if ask.topic == "correlation" else not measures, "chart")
    require(all(context.domain.same_things(things.table, table) for table in tables_in(measures)), "chart")
    groups = tuple(Things.values_of(field) for field in things.columns if not context.domain.is_quantity(field))
    over = replace(things, columns=())
    return replace(ask, shown=(), measures=measures or (Measure("count"),), over=over, groups=groups)


def _survey(context: Parsing, survey: Survey) -> Request:
    domain = context.domain
    topic = next((topic for topic in (*_TOPICS, *_VAGUE_TOPICS) if topic in survey.topics), "")
    require(topic and survey.topics <= {topic, "rows", "sheet", "everything", *_VAGUE_TOPICS})
    targets = [named for named in survey.named if not isinstance(named, Things)]
    if topic == "drivers" and targets:
        return _drivers(targets, domain)
    require(all(isinstance(named, Field) for named in targets))
    require(topic != "about" or not any(token.quoted for token in context.sentence.tokens) or len(survey.named) == 1)
    tables = list(dict.fromkeys(named.table for named in survey.named if isinstance(named, Things)))
    if tables and topic != "same_keys":
        require(all(any(domain.same_things(table, field.table) for table in tables) for field in targets))
    nicknamed = [t.table for t in survey.named if isinstance(t, Things) and spelling(t.noun) not in spelling(t.table)]
    if topic == "missing":  # The things are meant, in however many tables they are kept.
        tables = list(dict.fromkeys([*tables, *(twin for table in nicknamed for twin in domain.twins(table))]))
    if topic == "same_keys":
        return Request(None, topic, fields=_shared_key(tables, targets, domain))
    names_a_table = any(isinstance(named, Things) and "_" in named.noun for named in survey.named)
    # "Where do members come from" asks for a place, and not for the origin of the data.
    require("everything" not in survey.topics or not survey.named or "sheet" in survey.topics)
    require(topic != "origin" or survey.topics & {"rows", "sheet"} or names_a_table)
    require(not (targets and topic in ("same_rows", "correlation")))
    tables = tables_in(targets) or tables
    if topic in ("profile", "drivers", "correlation"):
        tables = tables or list(domain.tables)
        require(all(domain.same_things(tables[0], table) for table in tables), "which_table")
    if topic == "correlation":
        fields = (field for table in (tables[0], *domain.twins(tables[0])) for field in domain.fields(table))
        quantities = tuple(filter(domain.is_quantity, fields))
        require(len(quantities) > 1, "chart")
        return request_of(context, Ask((Things(quantities[0].table, quantities),), topic=topic))
    require(tables or topic not in _OF_EVERY_TABLE or len(domain.tables) <= FEW_TABLES, "which_table")
    return Request(None, "profile" if topic == "drivers" else topic, tuple(tables), tuple(targets))


def _drivers(targets: Sequence[object], domain: Domain) -> Request:
    """The target is a yes-or-no column, a value, or a quantity."""
    target, *others = targets
    if isinstance(target, Field):
        target = Measure("avg", target) if domain.is_quantity(target) else domain.truth(target)
    if isinstance(target, Compare):
        target = Measure("share", None, target)
    if others or not isinstance(target, Measure):
        raise Unreadable
    table = tables_in(target)[0]
    return Request(Query(table, (target,)), "drivers", (table, *domain.twins(table)))


def _shared_key(tables: list[str], fields: Sequence[Field], domain: Domain) -> tuple[Field, ...]:
    """One key, as each of the tables has it: those named, or else all that have it."""
    require((tables or fields) and all(map(domain.is_key, fields)))
    for key in fields or (*domain.key(tables[0]), *domain.fields(tables[0])[:1]):
        joined = {hop.target: hop.target_columns[0] for hop in domain.hops(key.table) if hop.columns == (key.column,)}
        alike = {name: column.name for name, table in domain.tables.items() if (column := table.column(key.column))}
        holders = {**alike, **joined}
        wanted = tables if len(tables) > 1 else list(holders)
        if len(wanted) > 1 and set(wanted) <= set(holders):
            return tuple(domain.field(table, holders[table]) for table in wanted)
    raise Unreadable("join", ", ".join(tables or tables_in(fields)))
