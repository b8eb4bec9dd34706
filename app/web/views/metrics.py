"""The dictionary's metrics: their values, and why one changed. No model takes part."""

import tempfile
from pathlib import Path

import streamlit as st

from iquery.app.reports.blocks import Callout, Paragraph, Span, paragraph, small_print
from iquery.app.reports.compose import warning_blocks
from iquery.app.reports.results import chart_blocks, is_whole
from iquery.app.web.conversation.downloads import rows_buttons
from iquery.app.web.conversation.grid import show_grid
from iquery.app.web.show import show, show_code
from iquery.app.web.views.data import open_dataset
from iquery.app.web.visit import Visit
from iquery.data.dataset import Dataset
from iquery.records import Step
from iquery.tools.metrics.wording import closing_lines, opening_lines
from iquery.tools.result_text import unfenced

_MOST_TABLES = 50  # The columns of others can be typed.


def show_metrics(visit: Visit) -> None:
    say = visit.say
    st.header(say("view_metrics"), anchor=False)
    if not (dataset := open_dataset(visit)):
        return
    agent = visit.agent()
    agent.language = say.language
    metrics = agent.metrics()
    for metric in metrics:
        names = say("comma").join([metric.name, *metric.synonyms])
        show(
            [
                Paragraph([Span(names, bold=True), Span(" "), Span(metric.expression, code=True)]),
                small_print(metric.description),
            ]
        )
    show([] if metrics else [paragraph(say("no_metrics"))])
    with st.form("metric"):
        metric_name = st.selectbox(
            say("metric"),
            [each.name for each in metrics],
            accept_new_options=True,
            placeholder="SUM(amount) / COUNT(*)",
            key="metric-name",
        )
        by = st.multiselect(
            say("split_by"),
            _splits(dataset),
            accept_new_options=True,
            placeholder="",
            select_all=False,
            key="metric-by",
        )
        value, change = st.tabs([say("its_value"), say("its_change")])
        where = value.text_input(say("where"), placeholder="region = 'North'", key="metric-where")
        wants_value = value.form_submit_button(say("compute"), key="compute", type="primary")
        before = change.text_input(say("before"), placeholder="year = 2024", key="metric-before")
        after = change.text_input(say("after"), placeholder="year = 2025", key="metric-after")
        wants_change = change.form_submit_button(say("explain"), key="explain", type="primary")
    with st.spinner(say("working")), tempfile.TemporaryDirectory() as folder:
        if wants_value:
            _show_result(visit, agent.metrics(metric_name or "", by, where or None))
        elif wants_change:
            found = agent.explain(metric_name or "", before, after, by, chart=Path(folder, "chart.png"))
            if found.status == "ok":
                lines = [*opening_lines(found, say.language), *closing_lines(found, say.language)]
                show([*map(paragraph, lines), *chart_blocks(found, 1, say)])
            _show_result(visit, found)


def _splits(dataset: Dataset) -> list[str]:
    tables = [table for catalog in dataset.catalogs for table in catalog.tables][:_MOST_TABLES]
    periods = (":month", ":quarter", ":year")
    return [
        f"{table.name + '.' if tables[1:] else ''}{column.name}{period}"
        for table in tables
        for column in table.columns
        for period in (periods if column.kind in ("date", "datetime") else ("",))
    ]


def _show_result(visit: Visit, step: Step) -> None:
    say = visit.say
    if step.status != "ok":
        show([Callout("warning", say("not_computed"), [paragraph(say.translated(unfenced(step.output)))])])
        return
    if step.columns:
        show_grid(step, say)
        if is_whole(step):
            rows_buttons(visit, step.columns, step.rows, "metric")
    show([*warning_blocks(step.warnings, say), *(small_print(say.translated(note)) for note in step.notes)])
    if step.sql:
        with st.expander(say("sql_inter"), type="compact"):
            show_code(step.sql, "sql")
