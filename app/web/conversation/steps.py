"""A turn's steps, folded into one line; with a plan, into one line for each of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from iquery.app.reports.blocks import Heading, Span
from iquery.app.reports.compose import Section, step_title, warning_blocks
from iquery.app.reports.labels import Labels
from iquery.app.reports.prose import read_prose
from iquery.app.web.conversation.downloads import step_buttons
from iquery.app.web.conversation.grid import show_grid
from iquery.app.web.show import label, show, show_code
from iquery.app.web.visit import Visit
from iquery.app.web.words import PageLabels
from iquery.records import Step
from iquery.tools.result_text import unfenced


@dataclass
class StepGroup:
    title: str
    steps: list[tuple[int, Step]]

    @property
    def icon(self) -> str:
        if not self.steps:
            return ":material/radio_button_unchecked:"
        last = self.steps[-1][1]  # Earlier failures were corrected.
        return f":material/{'error' if last.status != 'ok' else 'warning' if last.warnings else 'check'}:"


def step_groups(steps: Sequence[tuple[int, Step]], plan: Sequence[str], say: Labels) -> list[StepGroup]:
    headings = [f"{number}. {text}" for number, text in enumerate(plan, 1)]
    groups: dict[str, list[tuple[int, Step]]] = {heading: [] for heading in headings}
    for number, step in steps:
        planned = headings[step.plan_step - 1] if 0 < (step.plan_step or 0) <= len(plan) and step.plan_step else ""
        groups.setdefault(say("second_opinion") if step.second_opinion else planned, []).append((number, step))
    return [
        StepGroup(" · ".join(filter(None, [heading, _summary(members, say)])), members)
        for heading, members in groups.items()
    ]


def _summary(steps: Sequence[tuple[int, Step]], say: Labels) -> str:
    if len(steps) < 2:
        return "".join(step_title(step, number, say) for number, step in steps)
    tools = say("comma").join(dict.fromkeys(say.name(step.tool) for _, step in steps))
    failed = sum(step.status != "ok" for _, step in steps)
    return " · ".join([say("step_count", len(steps)), tools, *([say("failed_count", failed)] if failed else [])])


def show_steps(visit: Visit, section: Section) -> None:
    """What a line holds is drawn only once it is opened."""
    turn, say = section.turn, visit.say
    show(section.clarifications())
    plan = [] if turn.pending and turn.pending.kind == "plan" else turn.plan
    with st.container(gap=None):
        for index, group in enumerate(step_groups(section.numbered_steps, plan, say)):
            key = f"steps-{visit.thread.id}-{turn.number}-{index}"
            line = st.expander(label(group.title), key=key, icon=group.icon, type="compact", on_change="rerun")
            for number, step in group.steps if line.open else ():
                before = (note for note in turn.notes if note.after_steps == number - section.first_step)
                said = [
                    block for note in before if note.kind in ("reasoning", "debug") for block in read_prose(note.text)
                ]
                with line:
                    show([Heading(4, [Span(step_title(step, number, say))]), *said] if group.steps[1:] else said)
                    show_step(step, say)
                    if step.status == "ok" and step.columns:
                        step_buttons(visit, number, "step")


def show_step(step: Step, say: PageLabels) -> None:
    show_code(step.code, step.language)
    if step.status != "ok":
        show_code(say.translated(unfenced(step.output)), None)
    elif step.output and step.language != "sql":
        show_code(unfenced(step.output), None)
    if step.columns:
        show_grid(step, say)
    show(warning_blocks(step.warnings, say))
