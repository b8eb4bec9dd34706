"""Answers about the data as a whole: what it is, what is missing or repeated, and whether its tables agree."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from iquery.models.builtin.answer.voice import code, escaped, figure, paragraphs
from iquery.models.builtin.answer.work import Desk, Work
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.query import Hop, Not, Related, Request, Unreadable
from iquery.models.builtin.render import Renderer, sql_text

_MOST_TABLES = 15  # Each takes a step of the turn's budget.
_LONG_TEXT = 600
_ALL_ROWS = 60


def union(selects: Iterable[exp.Select], desk: Desk) -> str:
    dialect = desk.domain.catalog.source.dialect or None
    return "\nUNION ALL\n".join(select.sql(dialect) for select in selects)


def labelled(**values: str) -> list[exp.Expr]:
    return [exp.alias_(exp.convert(value), name) for name, value in values.items()]


def count_as(name: str) -> exp.Expr:
    return exp.alias_(exp.Count(this=exp.Star()), name)


def _tables(request: Request, desk: Desk) -> Sequence[str]:
    return request.tables or list(desk.domain.tables)


def _table(desk: Desk, headers: str, rows: Sequence[Sequence[str]]) -> str:
    return desk.say.table([desk.say(f"inspect.{header}") for header in headers.split()], rows, most=_ALL_ROWS)


def about(request: Request, desk: Desk) -> str:
    """From the dictionary and the database's comments. No query is needed."""
    say, domain = desk.say, desk.domain
    tables = [domain.tables[name] for name in _tables(request, desk)]
    overview = "" if request.tables else escaped(domain.catalog.about, _LONG_TEXT)
    documented = overview or any(table.description for table in tables)
    if request.topic == "origin":
        rows = [
            [escaped(table.full_name), escaped(table.description, _LONG_TEXT)] for table in tables if table.description
        ]
        listed = _table(desk, "table description", rows) if rows else ""
        return paragraphs(say("inspect.origin"), overview, listed) if documented else say("inspect.undocumented")
    if len(tables) > 1:
        rows = [
            [
                escaped(t.full_name),
                escaped(t.description, _LONG_TEXT),
                escaped(", ".join(c.name for c in t.columns), _LONG_TEXT),
            ]
            for t in tables
        ]
        listed = paragraphs(say("inspect.tables"), _table(desk, "table description columns", rows))
    else:
        columns = [domain.column(field) for field in request.fields] or [c for table in tables for c in table.columns]
        rows = [
            [escaped(column.name), code(column.type), escaped(column.description, _LONG_TEXT)] for column in columns
        ]
        documented = documented or any(column.description for column in columns)
        listed = paragraphs(
            *(escaped(table.description, _LONG_TEXT) for table in tables if not request.fields),
            *(say("inspect.table_columns", table=code(table.full_name)) for table in tables),
            _table(desk, "column type description", rows),
        )
    return paragraphs(overview, listed, "" if documented else say("inspect.undocumented"))


def missing(request: Request, desk: Desk) -> Work[str]:
    renderer, found = Renderer(desk.domain, qualify=False), []
    if len(_tables(request, desk)) > _MOST_TABLES:
        raise Unreadable("which_table")
    for table in _tables(request, desk):
        fields = [field for field in request.fields if field.table == table] or desk.domain.fields(table)
        counts = (
            exp.alias_(exp.Count(this=exp.case().when(renderer.blank(field), "1")), renderer.identifier(field.column))
            for field in fields
        )
        step = yield desk.sql(sql_text(renderer.rows(counts, table), desk.domain))
        found += [(count, field) for count, field in zip(step.rows[0], fields, strict=True) if count]
    if not found:
        return desk.say("inspect.none_missing")
    found.sort(key=lambda pair: -pair[0])
    sentence = desk.say("inspect.some_missing", column=code(found[0][1].column), count=f"**{figure(found[0][0])}**")
    rows = [[escaped(field.table), escaped(field.column), figure(count)] for count, field in found]
    return paragraphs(sentence, _table(desk, "table column missing", rows))


def duplicates(request: Request, desk: Desk) -> Work[str]:
    """Whole rows, and a first column that is named like a key without being declared one."""
    domain, renderer, selects = desk.domain, Renderer(desk.domain, qualify=False), []
    for table in _tables(request, desk):
        fields, asked = domain.fields(table), [field for field in request.fields if field.table == table]
        keys = [
            [first] for first in fields[:1] if is_called(first.column, "key") and not domain.tables[table].primary_key
        ]
        for compared in [asked] if asked else [fields, *keys]:
            distinct = renderer.rows(map(renderer.column, compared), table).distinct().subquery("different")
            repeats = exp.Count(this=exp.Star()) - exp.select(exp.Count(this=exp.Star())).from_(distinct).subquery()
            names = labelled(
                table_name=table, compared_by="*" if compared is fields else ", ".join(f.column for f in compared)
            )
            selects.append(renderer.rows([*names, count_as("row_count"), exp.alias_(repeats, "duplicates")], table))
    step = yield desk.sql(union(selects, desk))
    everything = desk.say("reading.all_columns")
    rows = [
        [escaped(table), everything if by == "*" else escaped(by), figure(count), figure(repeats)]
        for table, by, count, repeats in step.rows
    ]
    sentence = desk.say("inspect.some_duplicates" if any(row[-1] for row in step.rows) else "inspect.no_duplicates")
    return paragraphs(sentence, _table(desk, "table compared rows duplicates", rows))


def same_rows(request: Request, desk: Desk) -> Work[str]:
    renderer = Renderer(desk.domain, qualify=False)
    selects = (
        renderer.rows([*labelled(table_name=table), count_as("row_count")], table) for table in _tables(request, desk)
    )
    step = yield desk.sql(union(selects, desk))
    counts = {count for _, count in step.rows}
    phrase = (
        "answer.count" if len(step.rows) == 1 else "inspect.same_rows" if len(counts) == 1 else "inspect.other_rows"
    )
    count = f"**{figure(min(counts))}**"
    sentence = desk.say(phrase, count=count, value=count, noun=desk.say("answer.rows"))
    return paragraphs(
        sentence, _table(desk, "table rows", [[escaped(table), figure(count)] for table, count in step.rows])
    )


def same_keys(request: Request, desk: Desk) -> Work[str]:
    """The first table against each of the others, both ways."""
    renderer, selects = Renderer(desk.domain, qualify=False), []
    first, *others = request.fields
    for one, other in (pair for field in others for pair in ((first, field), (field, first))):
        hop = Hop(one.table, (one.column,), other.table, (other.column,), to_one=False, downward=True)
        count = exp.alias_(exp.Count(this=exp.Distinct(expressions=[renderer.column(one)])), "unmatched")
        names = labelled(table_name=one.table, other_table=other.table)
        selects.append(renderer.rows([*names, count], one.table, conditions=[Not(Related(other.table, (hop,)))]))
    step = yield desk.sql(union(selects, desk))
    sentence = desk.say("inspect.other_keys" if any(row[-1] for row in step.rows) else "inspect.same_keys")
    rows = [[escaped(table), escaped(other), figure(count)] for table, other, count in step.rows]
    return paragraphs(sentence, _table(desk, "table other unmatched", rows))


INSPECTIONS: dict[str, Callable[[Request, Desk], Work[str]]] = {
    "missing": missing,
    "duplicates": duplicates,
    "same_rows": same_rows,
    "same_keys": same_keys,
}
