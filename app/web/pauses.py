"""Draws a pause as a form: what waits, editable in place, and a button for each decision."""

import streamlit as st

from iquery.app.marks import doubts_in
from iquery.app.reports.blocks import Heading, Span, paragraph, small_print
from iquery.app.reports.compose import warning_blocks
from iquery.app.reports.prose import read_answer
from iquery.app.web.show import label, show
from iquery.app.web.visit import Visit
from iquery.errors import DecisionRefused
from iquery.records import Pending, Turn
from iquery.text import printable

_NEED_TEXT = ("reply", "revise", "ask", "switch")


def show_pause(visit: Visit, turn: Turn, pending: Pending) -> None:
    """Each key holds the pause's id, and each button acts by a callback that is bound to this very pause."""
    say = visit.say
    with st.form(f"pause-{pending.id}", enter_to_submit=False):
        show(
            [
                Heading(4, [Span(say(f"waiting_{pending.kind}"))]),
                *([paragraph(pending.reason)] if pending.reason else []),
            ]
        )
        if "edit" not in pending.decisions or doubts_in(pending.content, turn):  # An editor can show no marks.
            show(read_answer(pending.content, turn))
        if "edit" in pending.decisions:
            _show_editors(visit, pending)
        if pending.kind == "answer":
            show(warning_blocks(turn.warnings, say))
        for number, option in enumerate(pending.options, 1):
            arguments = pending.id, "reply", str(number)
            st.form_submit_button(label(option), key=f"{pending.id}-{number}", on_click=visit.decide, args=arguments)
        hint = say(f"text_{pending.kind}")
        st.text_input(hint, key=f"{pending.id}-text", placeholder=hint, label_visibility="collapsed")
        with st.container(horizontal=True):
            for decision in (decision for decision in pending.decisions if decision != "edit"):
                st.form_submit_button(
                    say("approve_code" if (decision, pending.kind) == ("approve", "code") else decision),
                    key=f"{pending.id}-{decision}",
                    type="primary" if decision == pending.decisions[0] else "secondary",
                    on_click=_decide,
                    args=(visit, pending, decision),
                )


def _drafts(pending: Pending) -> list[str]:
    return [printable(text) for text in [call.code for call in pending.calls] or [pending.content]]


def _show_editors(visit: Visit, pending: Pending) -> None:
    say = visit.say
    titles = [
        " · ".join(
            [say.name(call.tool), *(str(call.args[name]) for name in ("df_name", "source") if name in call.args)]
        )
        for call in pending.calls
    ]
    with st.container(key="code-editors" if pending.calls else "text-editors"):
        for index, draft in enumerate(_drafts(pending)):
            st.text_area(
                label(titles[index]) if titles else say(f"waiting_{pending.kind}"),
                draft,
                key=f"{pending.id}-draft-{index}",
                height="content",
                label_visibility="visible" if titles else "collapsed",
            )
    show([small_print(say("editable"))])


def _decide(visit: Visit, pending: Pending, decision: str) -> None:
    if decision != "approve":
        text = st.session_state[f"{pending.id}-text"] if decision in _NEED_TEXT else None
        return visit.decide(pending.id, decision, text)
    now = [st.session_state[f"{pending.id}-draft-{index}"] for index in range(len(_drafts(pending)))]
    edits = [
        (number, text) for number, (text, was) in enumerate(zip(now, _drafts(pending), strict=True), 1) if text != was
    ]
    if not edits:
        return visit.decide(pending.id, "approve")
    if len(edits) > 1:
        return visit.backend.report(visit.thread.id, DecisionRefused(visit.say("one_edit")))
    number, text = edits[0]
    return visit.decide(pending.id, "edit", text, number if pending.calls else None)
