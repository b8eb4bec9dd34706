"""Draws a turn while it runs, from its events."""

from collections.abc import Sequence

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.reports.compose import step_title
from iquery.app.reports.labels import Labels
from iquery.app.reports.prose import read_prose
from iquery.app.web.backend import BackgroundJob
from iquery.app.web.show import label, show, show_code
from iquery.app.web.turns import show_step, step_box
from iquery.app.web.visit import Visit
from iquery.events import Event


@st.fragment(run_every=0.4)
def show_progress(visit: Visit, job: BackgroundJob, first_step: int) -> None:
    if visit.backend.job(visit.thread.id) is not job:
        st.rerun()
    _show_events(list(job.events), first_step, visit.say)
    if st.button(visit.say("stop"), icon=":material/stop_circle:", type="tertiary", disabled=job.stopping):
        job.stop.set()


def _show_events(events: Sequence[Event], number: int, say: Labels) -> None:
    running, doing, words = None, "", ""
    for event in events:
        if event.kind == "token":
            words += event.text
        elif event.kind == "working":
            doing, words = event.text + (f" {event.share:.0%}" if event.share is not None else ""), ""
        elif event.kind == "notice":
            show([small_print(event.text)])
        elif event.kind == "step_started":
            running, doing, words = event.step, event.text, ""
        elif event.kind == "step_finished" and event.step:
            with step_box(event.step, number, say):
                show_step(event.step, say)
            running, doing, number = None, "", number + 1
    show(read_prose(words))
    parts = [step_title(running, number, say) if running else "", doing]
    st.markdown(f":shimmer[{label(' · '.join(filter(None, parts)) or say('working'))}]")
    if running:
        show_code(running.code, running.language)
