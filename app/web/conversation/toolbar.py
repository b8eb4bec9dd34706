"""What can be done with a turn, and with the whole thread."""

from dataclasses import replace

import streamlit as st

from iquery.app.marks import doubts_in, with_marks
from iquery.app.reports.blocks import paragraph, small_print
from iquery.app.reports.compose import byline
from iquery.app.reports.html import escape
from iquery.app.web.backend import BackgroundJob
from iquery.app.web.conversation.downloads import report_choices
from iquery.app.web.show import show
from iquery.app.web.visit import BOX, RERUN, Visit, open_thread, refocus
from iquery.records import MODES, Turn


def show_turn_actions(visit: Visit, turn: Turn, *, is_last: bool) -> None:
    say = visit.say
    with st.container(key=f"actions-{turn.number}", horizontal=True, vertical_alignment="center"):
        if is_last and turn.resumable:
            st.button(say("carry_on"), type="primary", on_click=visit.decide, args=(None,))
        if turn.status == "answered" and turn.answer:
            # What is pasted elsewhere takes its marks and warnings along.
            parts = [with_marks(turn.answer, doubts_in(turn.answer, turn)), *map(say.warning, turn.warnings)]
            facts = 'data-done="{}" data-text="{}"'.format(say("copied"), escape("\n\n".join(parts)))
            st.html(f'<button class="copy" {facts}>{say("copy")}</button>', width="content")
        st.button(say("edit_question"), f"edit-{turn.number}", type="tertiary", on_click=_edit, args=(turn,))
        if is_last:
            st.button(say("undo"), "undo", say("undo_help"), visit.act, (_undo, visit, turn), type="tertiary")


def _edit(turn: Turn) -> None:
    st.session_state[BOX] = turn.question
    refocus()


def _undo(visit: Visit, turn: Turn) -> None:
    """Only the turn that this tab shows as the last. Its question goes back to the box."""
    agent = visit.backend.agent()
    if [last.asked_at for last in agent.thread(visit.thread.id).turns[turn.number - 1 :]] == [turn.asked_at]:
        _edit(agent.undo(visit.thread.id))


def show_toolbar(visit: Visit) -> None:
    """Below the thread, since that is where the page scrolls to."""
    say = visit.say
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center"):
        if visit.thread.turns:
            show([small_print(byline(visit.thread, say))])
            with st.popover(say("export"), icon=":material/ios_share:"):
                report_choices(visit)
            with st.popover(say("rerun"), icon=":material/replay:"):
                show([paragraph(say("rerun_help"))])
                st.button(say("rerun_now"), key="rerun", type="primary", on_click=visit.act, args=(_rerun, visit))
        with st.popover(say("delete"), type="tertiary"):
            show([paragraph(say("delete_sure"))])
            if others := _others_on_uploads(visit):
                show([paragraph(say("delete_shared", say("semicolon").join(others)))])
            st.button(say("delete_now"), key="delete", on_click=visit.act, args=(_delete, visit))


def _rerun(visit: Visit) -> None:
    setup, agent, job = visit.setup, visit.agent(), BackgroundJob(None, visit.thread.turns)

    def work() -> None:
        new = agent.thread(agent.rerun().thread_id)
        modes = {mode: getattr(agent, mode) for mode in MODES}
        replace(setup, thread=new).choose(model=setup.model, modes=modes)
        job.leads_to = new.id

    visit.backend.start(visit.thread.id, job, work)
    st.session_state[RERUN] = visit.backend.job(visit.thread.id) or job


def _others_on_uploads(visit: Visit) -> list[str]:
    files = set(map(str, visit.setup.uploads.files))
    others = (thread for thread in (visit.backend.store.threads() if files else ()) if thread.id != visit.thread.id)
    return [thread.title for thread in others if files & {*thread.db, *thread.dictionary}]


def _delete(visit: Visit) -> None:
    visit.backend.agent().delete(visit.thread.id)
    open_thread()
