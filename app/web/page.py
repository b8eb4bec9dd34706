"""The page, from top to bottom. Streamlit calls `show_page` again after every click."""

from dataclasses import replace
from importlib.resources import files

import streamlit as st

from iquery.app.reports.blocks import paragraph, small_print
from iquery.app.reports.compose import Section, byline, sections
from iquery.app.reports.html import stylesheet
from iquery.app.web.backend import BackgroundJob, WebBackend, explain
from iquery.app.web.downloads import report_buttons
from iquery.app.web.live import show_progress
from iquery.app.web.pauses import show_pause
from iquery.app.web.show import show, show_problem
from iquery.app.web.sidebar import show_controls, show_schema
from iquery.app.web.turns import answer_box, show_answer, show_question, show_work
from iquery.app.web.visit import Visit, open_thread
from iquery.app.web.welcome import show_welcome
from iquery.data.dataset import Dataset
from iquery.errors import IQueryError

_TURNS_SHOWN = 15
_STYLES = stylesheet() + files(__package__).joinpath("page.css").read_text(encoding="utf-8")


def show_page(backend: WebBackend) -> None:
    st.set_page_config("iQuery", initial_sidebar_state="auto")
    st.html(f"<style>{_STYLES}</style>")
    try:
        _show(Visit.from_address(backend))
    except Exception as error:
        show_problem(explain(error))


def _show(visit: Visit) -> None:
    with st.sidebar:
        show_controls(visit)
    turns = visit.thread.turns
    is_waiting = bool(turns and turns[-1].pending)
    st.chat_input(
        visit.say("decide_first" if is_waiting and not visit.job else "ask_here"),
        key="question",
        disabled=is_waiting or bool(visit.job),
        on_submit=lambda: visit.ask(st.session_state["question"]),
    )
    dataset = None
    with st.container():  # One element whatever it holds, so that no part of the last drawing lingers below it.
        if visit.job:
            _show_running(visit, visit.job)
        elif turns:
            _show_thread(visit)
        else:
            show_welcome(visit, dataset := _open_dataset(visit))
    if not visit.job:
        if problem := visit.backend.take_problem(visit.thread.id):
            show_problem(problem)
        _watch(visit)
    with st.sidebar:  # Last, so that a slow or absent database doesn't hold up the thread.
        if dataset := _open_dataset(visit) if turns else dataset:
            show_schema(dataset, visit.say)


def _open_dataset(visit: Visit) -> Dataset | None:
    try:
        with st.spinner(visit.say("reading")):
            return visit.dataset()
    except IQueryError as error:
        show_problem(explain(error))
        return None


@st.fragment(run_every=2)
def _watch(visit: Visit) -> None:
    """Notices a download that failed, and a question asked in another tab."""
    if visit.backend.has_problem(visit.thread.id) or visit.backend.job(visit.thread.id):
        st.rerun()


def _show_thread(visit: Visit) -> None:
    say = visit.say
    parts = list(sections(visit.thread, say))
    if (earlier := len(parts) - _TURNS_SHOWN) > 0 and not st.toggle(say("earlier", earlier), key="earlier"):
        parts = parts[earlier:]
    for section in parts:
        _show_turn(visit, section, is_last=section is parts[-1])
    _show_toolbar(visit)


def _show_toolbar(visit: Visit) -> None:
    """Below the thread, since that is where the page scrolls to."""
    say = visit.say
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center"):
        show([small_print(byline(visit.thread, say))])
        with st.popover(say("export"), icon=":material/ios_share:"):
            report_buttons(visit)
        with st.popover(say("delete"), type="tertiary"):
            show([paragraph(say("delete_sure"))])
            st.button(say("delete_now"), on_click=_delete, args=(visit,))


def _show_turn(visit: Visit, section: Section, *, is_last: bool = False) -> None:
    turn = section.turn
    show_question(turn.question)
    with answer_box():
        show_work(visit, section)
        show_answer(visit, section)
        if is_last and turn.pending:
            show_pause(visit, turn, turn.pending)
        elif is_last and turn.resumable:
            st.button(visit.say("carry_on"), type="primary", on_click=visit.decide, args=(None, None))


def _show_running(visit: Visit, job: BackgroundJob) -> None:
    parts = list(sections(replace(visit.thread, turns=job.before), visit.say))
    resumed = None if job.question else parts.pop()
    for section in parts[-_TURNS_SHOWN:]:
        _show_turn(visit, section)
    show_question(resumed.turn.question if resumed else job.question)
    with answer_box():
        if resumed:
            show_work(visit, resumed)
        show_progress(visit, job, first_step=1 + sum(len(turn.steps) for turn in job.before))


def _delete(visit: Visit) -> None:
    try:
        visit.backend.agent().delete(visit.thread.id)
    except IQueryError as error:
        visit.backend.report(visit.thread.id, error)
    else:
        open_thread()
