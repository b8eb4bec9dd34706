"""The page, from top to bottom. Streamlit calls `show_page` again after every click."""

import json
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files

import streamlit as st

from iquery.app.reports.blocks import Callout, paragraph, small_print
from iquery.app.reports.compose import Section, sections
from iquery.app.reports.html import stylesheet
from iquery.app.web.backend import BackgroundJob, Problem, WebBackend
from iquery.app.web.conversation.live import show_progress
from iquery.app.web.conversation.pauses import send_to_pause, show_pause
from iquery.app.web.conversation.steps import show_steps
from iquery.app.web.conversation.toolbar import show_toolbar, show_turn_actions
from iquery.app.web.conversation.turns import answer_box, show_answer, show_question
from iquery.app.web.show import show, show_code, show_error
from iquery.app.web.sidebar import show_controls, show_schema
from iquery.app.web.views.data import open_dataset, show_data
from iquery.app.web.views.metrics import show_metrics
from iquery.app.web.views.model import show_model
from iquery.app.web.views.welcome import show_welcome
from iquery.app.web.visit import BOX, Visit, chosen_language, open_thread, open_view
from iquery.app.web.words import page_labels
from iquery.data.dataset import Dataset
from iquery.records import Pending

_TURNS_SHOWN = 15
_STYLES, _SCRIPT = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
_VIEWS: dict[str, Callable[[Visit], None]] = {"data": show_data, "model": show_model, "metrics": show_metrics}


def show_page(backend: WebBackend) -> None:
    st.set_page_config("iQuery", initial_sidebar_state="auto")
    st.html(f"<style>{stylesheet()}{_STYLES}</style>")
    try:
        _show(Visit.from_address(backend))
    except Exception as error:
        show_error(error, page_labels(chosen_language() or "en"))


def _show(visit: Visit) -> None:
    with st.sidebar:
        show_controls(visit)
    _run_script(visit)
    if visit.is_deleted:
        show([Callout("note", visit.say("deleted"), [paragraph(visit.say("deleted_help"))])])
        st.button(visit.say("new_thread"), key="begin-anew", type="primary", on_click=open_thread)
        return
    problem = visit.problem()
    view = _VIEWS.get(st.query_params.get("view", ""))
    dataset = None
    if not view:
        _show_box(visit)
    with st.container():  # One element whatever it holds, so that no part of the last drawing lingers below it.
        if view:
            st.button(visit.say("back"), icon=":material/arrow_back:", type="tertiary", on_click=open_view)
            _show_problem(visit, problem)
            view(visit)
        else:
            dataset = _show_conversation(visit)
            _show_problem(visit, problem)
    if not visit.job:
        _watch(visit)
    if dataset:
        with st.sidebar:
            show_schema(dataset, visit.say)


def _run_script(visit: Visit) -> None:
    """The browser runs it again whenever `facts` change, which is when the focus should go back to the box."""
    moment = hash((visit.thread.id, visit.thread.updated_at, bool(visit.job), st.session_state.get("focus")))
    facts = {"language": visit.say.language, "offline": visit.say("offline"), "moment": moment}
    with st.container(key="script"):
        st.html(f"<script>{{ const facts = {json.dumps(facts)};\n{_SCRIPT} }}</script>", unsafe_allow_javascript=True)


def _show_box(visit: Visit) -> None:
    """It is never disabled, as that would take the focus away."""
    pending = visit.thread.turns[-1].pending if visit.thread.turns and not visit.job else None
    hint = visit.say(f"box_{pending.kind}" if pending else "ask_here")
    st.chat_input(hint, key=BOX, on_submit=_send, args=(visit, pending))


def _send(visit: Visit, pending: Pending | None) -> None:
    if pending and pending.kind != "model_failure":
        send_to_pause(visit, pending, st.session_state[BOX])
    else:
        visit.ask(st.session_state[BOX])


def _show_problem(visit: Visit, problem: Problem | None) -> None:
    if problem and problem.error:
        show_error(problem.error, visit.say)
    for edit in problem.unsent.edits if problem else ():
        show([small_print(visit.say("edit_kept"))])
        show_code(edit, None)


def _show_conversation(visit: Visit) -> Dataset | None:
    if visit.damage:
        show_error(visit.damage, visit.say)
        show_toolbar(visit)
    elif visit.job:
        _show_running(visit, visit.job)
    elif not visit.thread.turns:
        return show_welcome(visit)
    else:
        _show_turns(visit, list(sections(visit.thread, visit.say)))
        show_toolbar(visit)
        return open_dataset(visit)  # Last, so that a slow or absent database doesn't hold up the thread.
    return None


@st.fragment(run_every=2)
def _watch(visit: Visit) -> None:
    """Notices a download that failed, and what another tab or a terminal did to the thread."""
    backend, thread = visit.backend, visit.thread
    now = backend.store.thread(thread.id)
    if backend.has_problem(thread.id) or backend.job(thread.id) or (now.updated_at if now else "") != thread.updated_at:
        st.rerun()


def _show_turns(visit: Visit, parts: list[Section]) -> None:
    if (earlier := len(parts) - _TURNS_SHOWN) > 0 and not st.toggle(visit.say("earlier", earlier), key="earlier"):
        parts = parts[earlier:]
    for section in parts:
        turn, is_last = section.turn, section is parts[-1] and not visit.job
        show_question(turn.question)
        with answer_box():
            show_steps(visit, section)
            show_answer(visit, section)
            if is_last and turn.pending:
                show_pause(visit, section, turn.pending)
            else:
                show_turn_actions(visit, turn, is_last=is_last)


def _show_running(visit: Visit, job: BackgroundJob) -> None:
    parts = list(sections(replace(visit.thread, turns=job.before), visit.say))
    resumed = parts.pop() if job.question == "" else None
    _show_turns(visit, parts)
    show_question(resumed.turn.question if resumed else job.question or visit.say("rerun"))
    with answer_box():
        show_progress(visit, job, resumed.turn if resumed else None, 1 + sum(len(part.turn.steps) for part in parts))
