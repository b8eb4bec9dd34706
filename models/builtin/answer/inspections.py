"""Answers about the data as a whole: what it is, what is missing or repeated, and whether its tables agree."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from iquery.models.builtin.answer.voice import cited, code, escaped, paragraphs
from iquery.models.builtin.answer.work import Job, Work
from iquery.models.builtin.domain import is_called
from iquery.models.builtin.query import Hop, Not, Related, Request, Unreadable
from iquery.models.builtin.render import Renderer, sql_text

_MOST_TABLES = 15  # Each takes a step of the turn's budget.
_LONG_TEXT = 600
_ALL_ROWS = 60


def union(selects: Iterable[exp.Select], job: Job) -> str:
    dialect = job.domain.catalog.source.dialect or None
    return "\nUNION ALL\n".join(select.sql(dialect) for select in selects)


def labelled(**values: str) -> list[exp.Expr]:
    return [exp.alias_(exp.convert(value), name) for name, value in values.items()]


def count_as(name: str) -> exp.Expr:
    return exp.alias_(exp.Count(this=exp.Star()), name)


def _tables(request: Request, job: Job) -> Sequence[str]:
    return request.tables or list(job.domain.tables)


def _table(job: Job, headers: str, rows: Sequence[Sequence[str]]) -> str:
    return job.say.table([job.say(f"inspect.{header}") for header in headers.split()], rows, most=_ALL_ROWS)


def about(request: Request, job: Job) -> str:
    """From the dictionary and the database's comments. No query is needed."""
    say, domain = job.say, job.domain
    tables = [domain.tables[name] for name in _tables(request, job)]
    overview = "" if request.tables else escaped(domain.catalog.about, _LONG_TEXT)
    documented = overview or any(table.description for table in tables)
    if request.topic == "origin":
        rows = [
            [escaped(table.full_name), escaped(table.description, _LONG_TEXT)] for table in tables if table.description
        ]
        listed = _table(job, "table description", rows) if rows else ""
        return paragraphs(say("inspect.origin"), overview, listed) if documented else say("inspect.undocumented")
    if len(tables) > 1:
        facts = ((t.full_name, t.description, ", ".join(column.name for column in t.columns)) for t in tables)
        rows = [[escaped(fact, _LONG_TEXT) for fact in row] for row in facts]
        listed = paragraphs(say("inspect.tables"), _table(job, "table description columns", rows))
    else:
        columns = [domain.column(field) for field in request.fields] or [c for table in tables for c in table.columns]
        rows = [
            [escaped(column.name), code(column.type), escaped(column.description, _LONG_TEXT)] for column in columns
        ]
        documented = documented or any(column.description for column in columns)
        listed = paragraphs(
            *(escaped(table.description, _LONG_TEXT) for table in tables if not request.fields),
            *(say("inspect.table_columns", table=code(table.full_name)) for table in tables),
            _table(job, "column type description", rows),
        )
    return paragraphs(overview, listed, "" if documented else say("inspect.undocumented"))


def missing(request: Request, job: Job) -> Work[str]:
    renderer, found = Renderer(job.domain, qualify=False), []
    if len(_tables(request, job)) > _MOST_TABLES:
        raise Unreadable("which_table")
    for table in _tables(request, job):
        fields = [field for field in request.fields if field.table == table] or job.domain.fields(table)
        counts = (
            exp.alias_(exp.Count(this=exp.case().when(renderer.blank(field), "1")), renderer.identifier(field.column))
            for field in fields
        )
        step = yield job.sql(sql_text(renderer.rows(counts, table), job.domain))
        found += [(step.rows[0][at], cited(step, 0, at), field) for at, field in enumerate(fields) if step.rows[0][at]]
    if not found:
        return job.say("inspect.none_missing")
    found.sort(key=lambda pair: -pair[0])
    sentence = job.say("inspect.some_missing", column=code(found[0][2].column), count=f"**{found[0][1]}**")
    rows = [[escaped(field.table), escaped(field.column), count] for _, count, field in found]
    return paragraphs(sentence, _table(job, "table column missing", rows))


def duplicates(request: Request, job: Job) -> Work[str]:
    """Whole rows, and a first column that is named like a key without being declared one."""
    domain, renderer, selects = job.domain, Renderer(job.domain, qualify=False), []
    for table in _tables(request, job):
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
    step = yield job.sql(union(selects, job))
    everything = job.say("reading.all_columns")
    rows = [
        [escaped(table), everything if by == "*" else escaped(by), cited(step, row, 2), cited(step, row, 3)]
        for row, (table, by, *_) in enumerate(step.rows)
    ]
    sentence = job.say("inspect.some_duplicates" if any(row[-1] for row in step.rows) else "inspect.no_duplicates")
    return paragraphs(sentence, _table(job, "table compared rows duplicates", rows))


def same_rows(request: Request, job: Job) -> Work[str]:
    renderer = Renderer(job.domain, qualify=False)
    selects = (
        renderer.rows([*labelled(table_name=table), count_as("row_count")], table) for table in _tables(request, job)
    )
    step = yield job.sql(union(selects, job))
    counts = {count for _, count in step.rows}
    phrase = (
        "answer.count" if len(step.rows) == 1 else "inspect.same_rows" if len(counts) == 1 else "inspect.other_rows"
    )
    count = f"**{cited(step, 0, 1)}**"
    sentence = job.say(phrase, count=count, value=count, noun=job.say("answer.rows"))
    rows = [[escaped(table), cited(step, row, 1)] for row, (table, _) in enumerate(step.rows)]
    return paragraphs(sentence, _table(job, "table rows", rows))


def same_keys(request: Request, job: Job) -> Work[str]:
    """The first table against each of the others, both ways."""
    renderer, selects = Renderer(job.domain, qualify=False), []
    first, *others = request.fields
    for one, other in (pair for field in others for pair in ((first, field), (field, first))):
        hop = Hop(one.table, (one.column,), other.table, (other.column,), to_one=False, downward=True)
        count = exp.alias_(exp.Count(this=exp.Distinct(expressions=[renderer.column(one)])), "unmatched")
        names = labelled(table_name=one.table, other_table=other.table)
        selects.append(renderer.rows([*names, count], one.table, conditions=[Not(Related(other.table, (hop,)))]))
    step = yield job.sql(union(selects, job))
    sentence = job.say("inspect.other_keys" if any(row[-1] for row in step.rows) else "inspect.same_keys")
    rows = [[escaped(table), escaped(other), cited(step, row, 2)] for row, (table, other, _) in enumerate(step.rows)]
    return paragraphs(sentence, _table(job, "table other unmatched", rows))


INSPECTIONS: dict[str, Callable[[Request, Job], Work[str]]] = {
    "missing": missing,
    "duplicates": duplicates,
    "same_rows": same_rows,
    "same_keys": same_keys,
}
