"""Draws a turn while it runs, from its events."""

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.reports.compose import step_title
from iquery.app.reports.prose import read_prose
from iquery.app.web.backend import BackgroundJob
from iquery.app.web.conversation.steps import show_step, step_groups
from iquery.app.web.show import label, show, show_code
from iquery.app.web.visit import Visit
from iquery.records import Turn


@st.fragment(run_every=0.4)
def show_progress(visit: Visit, job: BackgroundJob, resumed: Turn | None, first_step: int) -> None:
    if visit.backend.job(visit.thread.id) is not job:
        st.rerun()
    with st.container():  # So that Stop stays the same element while what is above it changes.
        _show_events(visit, job, resumed, first_step)
    st.button(visit.say("stop"), key="stop", icon=":material/stop_circle:", type="tertiary", on_click=job.stop.set)


def _show_events(visit: Visit, job: BackgroundJob, resumed: Turn | None, first_step: int) -> None:
    say, steps = visit.say, list(resumed.steps if resumed else ())
    running, doing, words = None, "", ""
    for event in list(job.events):
        if event.kind == "token":
            words += event.text
        elif event.kind == "working":
            doing, words = say.translated(event.text) + (f" {event.share:.0%}" if event.share is not None else ""), ""
        elif event.kind == "notice":
            show([small_print(say.translated(event.text))])
        elif event.kind == "step_started":
            running, doing, words = event.step, say.translated(event.text), ""
        elif event.kind == "step_finished" and event.step:
            steps.append(event.step)
            running, doing = None, ""
    for group in step_groups(list(enumerate(steps, first_step)), resumed.plan if resumed else [], say):
        with st.expander(label(group.title), icon=group.icon, type="compact"):
            for number, step in group.steps:
                show([small_print(step_title(step, number, say))] if group.steps[1:] else [])
                show_step(step, say)
    show(read_prose(words))
    parts = [step_title(running, first_step + len(steps), say) if running else "", doing]
    st.markdown(f":shimmer[{label(' · '.join(filter(None, parts)) or say('working'))}]")
    if running:
        show_code(running.code, running.language)
