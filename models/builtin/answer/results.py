"""A query, its chart if one was asked for, and the result in a sentence and a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from iquery.models.builtin.answer import charts
from iquery.models.builtin.answer.reading import Describer
from iquery.models.builtin.answer.voice import Voice, capitalized, cited, code, escaped, figure, paragraphs
from iquery.models.builtin.answer.work import Job, Move, Work
from iquery.models.builtin.domain import Domain
from iquery.models.builtin.query import Field, Measure, Query, Request, fields_in
from iquery.models.builtin.render import render
from iquery.records import Step


def answer_query(request: Request, query: Query, job: Job) -> Work[str]:
    sql = render(query, job.domain)
    step = yield job.extract(sql, charts.FRAME) if request.chart else job.sql(sql)
    drawn = ""
    if request.chart and step.rows:
        yield charts.comparison(query, step, request.chart, job)
        drawn = job.say("answer.chart")
    if not step.rows:
        return job.say("answer.nothing")
    rows = [
        [cited(step, row, at, _cell(values[at], output)) for at, output in enumerate(query.outputs)]
        for row, values in enumerate(step.rows)
    ]
    sentence = _sentence(query, request.noun, step, rows, job)
    table = job.say.table(step.columns[: len(query.outputs)], rows, more=_is_partial(step))
    left_out = job.say("answer.left_out") if _lacks_groups(query, step, job.domain) else ""
    return paragraphs(job.say.join([capitalized(sentence), left_out, drawn], "space"), table)


def answer_distribution(query: Query, job: Job) -> Work[str]:
    field = next(fields_in(query.outputs))
    figures = tuple(Measure(function, field) for function in ("min", "avg", "max"))
    summary = yield job.sql(render(replace(query, outputs=figures), job.domain))
    if summary.rows[0][0] is None:
        return job.say("answer.nothing")
    frame = yield job.extract(render(query, job.domain), charts.FRAME)
    yield charts.histograms(frame.columns, job.say)
    low, mean, high = cells = [cited(summary, 0, at) for at in range(len(figures))]
    sentence = job.say("answer.distribution", field=job.describe.value(field), low=low, mean=mean, high=high)
    return paragraphs(
        job.say.join([sentence, job.say("answer.chart")], "space"), job.say.table(summary.columns, [cells])
    )


def answer_correlation(query: Query, job: Job) -> Work[str]:
    say = job.say
    frame = yield job.extract(render(query, job.domain), charts.FRAME)
    pairs = yield Move("python_inter", {"py_code": charts.CORRELATIONS})
    if not pairs.rows:
        return say("answer.no_correlation")
    yield charts.scatter(frame.columns, say) if len(frame.columns) == 2 else charts.heat_map(say)
    rows = [
        [escaped(first), escaped(second), cited(pairs, row, -1, f"{r:.3f}")]
        for row, (*_, first, second, r) in enumerate(pairs.rows)
    ]
    first, second = map(code, pairs.rows[0][-3:-1])
    sentences = [say("answer.correlation", first=first, second=second, value=f"**{rows[0][2]}**"), say("answer.chart")]
    return paragraphs(say.join(sentences, "space"), say.table(pairs.columns[-3:], rows))


def plain_result(step: Step, introduction: str, say: Voice) -> str:
    """A result whose query the analyst did not write, and so does not interpret."""
    if not step.rows:
        return paragraphs(introduction, say("answer.nothing") if step.columns else "")
    rows = [
        [cited(step, row, at, None if isinstance(value, float) else escaped(value)) for at, value in enumerate(values)]
        for row, values in enumerate(step.rows)
    ]
    return paragraphs(introduction, say.table(step.columns, rows, more=_is_partial(step)))


def _is_partial(step: Step) -> bool:
    return step.truncated or (step.row_count or 0) > len(step.rows)


def _lacks_groups(query: Query, step: Step, domain: Domain) -> bool:
    """A shop with no items is in no group, so the lowest count that is shown need not be the lowest."""
    if query.limit or query.having or _is_partial(step) or set(query.groups) & set(fields_in(query.conditions)):
        return False
    shown = sum(row[0] is not None for row in step.rows)
    return any(domain.profile(field).distinct > shown for field in query.groups if not field.part)


def _cell(value: Any, output: Field | Measure) -> str:
    """Stored values stay as they are, so that no year or code gets a thousands separator."""
    if isinstance(output, Field) or (output.function in ("min", "max") and isinstance(value, int)):
        return escaped(value)
    return figure(value, percent=output.function == "share")


def _sentence(query: Query, noun: str, step: Step, rows: Sequence[Sequence[str]], job: Job) -> str:
    say, describe, first = job.say, Describer(job.domain, job.say, noun=escaped(noun)), rows[0]
    names = [position for position, output in enumerate(query.outputs) if isinstance(output, Field)]
    if not names:
        if len(first) == 1 and query.measures[0].function == "count":
            phrase = "answer.count_matching" if query.conditions or query.having else "answer.count"
            return say(phrase, noun=escaped(noun) or say("answer.rows"), value=f"**{first[0]}**")
        figures = (
            say(
                "answer.figure", measure=describe.value(output), value=f"**{cell}**" if cell else say("answer.no_value")
            )
            for output, cell in zip(query.outputs, first, strict=True)
        )
        return say("answer.sentence", text=say.join(figures))

    def name(row: Sequence[str], but: int = -1) -> str:
        return say.join(row[position] for position in [at for at in names if at != but][:2]) or "NULL"

    if query.picks_one and query.order and len(first) > 1:
        key, ties = query.outputs.index(query.order.key), step.rows[0][-1]
        phrase = "answer.placed" if query.offset else "answer.best"
        best = say(phrase, name=f"**{name(first, key)}**", key=describe.value(query.order.key), value=first[key])
        return say.join([best, say("answer.tied", count=cited(step, 0, -1)) if ties > 1 else ""], "space")
    if len(rows) == len(first) == 1 and first[0]:
        return say("answer.one", value=f"**{first[0]}**")
    if query.measures and len(rows) > 1 and not _is_partial(step) and not query.limit:
        at = query.outputs.index(query.measures[0])
        numbered = [(float(raw[at]), row) for raw, row in zip(step.rows, rows, strict=True) if _is_number(raw[at])]
        if len({value for value, _ in numbered}) > 1:
            high, low = (pick(numbered, key=lambda pair: pair[0])[1] for pick in (max, min))
            ends = {"high": f"**{name(high)}**", "high_value": high[at], "low": f"**{name(low)}**"}
            return say("answer.extremes", measure=describe.value(query.measures[0]), **ends, low_value=low[at])
    if step.truncated:
        return say("answer.cut", count=figure(len(rows)))
    count = step.row_count or len(rows)
    return say("answer.single_row") if count == 1 else say("answer.listing", count=figure(count))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) or (
        isinstance(value, str) and value.lstrip("-").replace(".", "", 1).isdigit()
    )
