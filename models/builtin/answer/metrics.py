"""Metrics computed by `query_metrics`, in a sentence and a table."""

from contextlib import suppress
from dataclasses import replace

from iquery.data.metrics import SemanticLayer
from iquery.data.metrics.compiler import compile_metrics
from iquery.models.builtin.answer import charts
from iquery.models.builtin.answer.voice import capitalized, cited, code, escaped, paragraphs
from iquery.models.builtin.answer.work import Job, Work
from iquery.models.builtin.metrics import metric_arguments
from iquery.models.builtin.query import Query, Request, Unreadable
from iquery.records import Step

_PERIOD_CHARS = {"year": 4, "month": 7, "day": 10}


def answer_metrics(request: Request, query: Query, job: Job) -> Work[str]:
    say, args, splits = job.say, metric_arguments(query, job.domain), len(query.groups)
    step = yield job.metrics(args)
    if not step.rows:
        return say("answer.nothing")
    if request.chart:
        yield job.extract(compile_metrics(SemanticLayer.of(job.domain.catalog), **args).sql, charts.FRAME)
        yield charts.comparison(replace(query, order=None), step, request.chart, job)

    def cells(row: int) -> list[str]:
        keys = (
            cell and cell[: _PERIOD_CHARS[field.part]] if field.part else cell
            for cell, field in zip(step.rows[row], query.groups, strict=False)
        )
        return [*map(escaped, keys), *(cited(step, row, at) for at in range(splits, len(step.columns)))]

    def name(row: int) -> str:
        said = [
            cell
            for cell, field in zip(cells(row), query.groups, strict=False)
            if field not in job.domain.key(field.table)
        ]
        return f"**{say.join(said or cells(row)[:splits]) or 'NULL'}**"

    shown, measure = _rows_shown(query, step), code(args["metrics"][0])
    valued = [row for row in shown if isinstance(step.rows[row][splits], int | float)]
    sentence = ""
    if not splits:
        values = (f"**{cell}**" if cell else say("answer.no_value") for cell in cells(0))
        figures = (
            say("answer.figure", measure=code(metric), value=value)
            for metric, value in zip(args["metrics"], values, strict=True)
        )
        sentence = say("answer.sentence", text=say.join(figures))
    elif query.limit and len(shown) == 1:
        phrase = "answer.placed" if query.offset else "answer.best"
        sentence = say(phrase, name=name(shown[0]), key=measure, value=cells(shown[0])[splits])
    elif len({step.rows[row][splits] for row in valued}) > 1 and not (query.limit or step.truncated):
        high, low = (pick(valued, key=lambda row: step.rows[row][splits]) for pick in (max, min))
        ends = {"high_value": cells(high)[splits], "low_value": cells(low)[splits]}
        sentence = say("answer.extremes", measure=measure, high=name(high), low=name(low), **ends)
    opening = say.join([capitalized(sentence), say("answer.chart") if request.chart else ""], "space")
    return paragraphs(opening, say.table(step.columns, list(map(cells, shown)), more=step.truncated))


def _rows_shown(query: Query, step: Step) -> list[int]:
    """The tool returns every group, so a ranking is made here. Those that tie for the last place stay."""
    rows = list(range(len(step.rows)))
    if not query.order:
        return rows[: query.limit]
    if step.truncated:
        raise Unreadable("groups")
    at = query.outputs.index(query.order.key)
    keys = {row: step.rows[row][at] for row in rows if step.rows[row][at] is not None}
    if at >= len(query.groups):
        with suppress(ValueError):  # A decimal that no float holds comes as text.
            keys = {row: float(key) for row, key in keys.items()}
    ranked = sorted(keys, key=keys.__getitem__, reverse=query.order.descending)[query.offset :]
    places = {keys[row] for row in ranked[: query.limit]}
    return [row for row in ranked if keys[row] in places]
