"""Draws a pause: what waits, editable in place, and a button for each decision. Words are sent from the box."""

import streamlit as st

from iquery.app.reports.blocks import Heading, Span, paragraph, small_print
from iquery.app.reports.compose import Section, warning_blocks
from iquery.app.reports.prose import read_prose
from iquery.app.web.backend import Unsent
from iquery.app.web.conversation.figures import LinkedAnswer
from iquery.app.web.show import label, show
from iquery.app.web.visit import Visit, open_view
from iquery.errors import DecisionRefused
from iquery.records import Pending
from iquery.text import printable

_BUTTONS = ("approve", "approve-rest", "retry", "quit")


def show_pause(visit: Visit, section: Section, pending: Pending) -> None:
    """Each key holds the pause's id, and each button acts by a callback that is bound to this very pause."""
    say = visit.say
    with st.container(key="pause", border=True):
        reason = [paragraph(say.translated(pending.reason))] if pending.reason else []
        show([Heading(4, [Span(say(f"waiting_{pending.kind}"))]), *reason])
        if pending.kind == "answer":
            answer = LinkedAnswer(pending.content, section, visit.thread)
            answer.show([*answer.blocks, *warning_blocks(section.turn.warnings, say)])
            with st.expander(say("edit_answer"), icon=":material/edit:", type="compact"):
                _show_editors(visit, pending)
        elif "edit" in pending.decisions:
            _show_editors(visit, pending)
        else:
            show(read_prose(say.translated(pending.content) if pending.kind == "model_failure" else pending.content))
        for number, option in enumerate(pending.options):
            st.button(
                label(option), key=f"{pending.id}-{number}", on_click=send_to_pause, args=(visit, pending, option)
            )
        show([small_print(say(f"help_{pending.kind}"))])
        with st.container(horizontal=True):
            for decision in (decision for decision in _BUTTONS if decision in pending.decisions):
                st.button(
                    say("approve_code" if (decision, pending.kind) == ("approve", "code") else decision),
                    key=f"{pending.id}-{decision}",
                    type="primary" if decision == pending.decisions[0] else "secondary",
                    on_click=_press,
                    args=(visit, pending, decision),
                )
            if "switch" in pending.decisions:
                st.button(say("switch"), key=f"{pending.id}-switch", on_click=open_view, args=("model",))


def send_to_pause(visit: Visit, pending: Pending, text: str) -> None:
    """A reply, in which "2" is no option's number; or feedback, which takes the user's edits along."""
    edits = tuple(_edits(pending).values())
    message = "\n\n".join([text, *(visit.say("my_version", edit) for edit in edits)])
    kind = "reply" if pending.kind == "clarification" else "revise"
    visit.decide({"id": pending.id, "type": kind, "message": message, "verbatim": True}, Unsent(text, edits))


def _press(visit: Visit, pending: Pending, decision: str) -> None:
    edits = _edits(pending)
    unsent = Unsent(edits=tuple(edits.values()))
    if not edits or decision == "quit":
        if edits:
            visit.backend.report(visit.thread.id, None, unsent)
        visit.decide({"id": pending.id, "type": decision})
    elif len(edits) > 1:
        visit.backend.report(visit.thread.id, DecisionRefused(visit.say("one_edit")))
    else:
        ((number, text),) = edits.items()
        visit.decide({"id": pending.id, "type": "edit", "message": text, "call": number}, unsent)


def _drafts(pending: Pending) -> dict[str, str]:
    """By the keys of their editors."""
    texts = [call.code for call in pending.calls] or [pending.content]
    return {f"{pending.id}-draft-{index}": printable(text) for index, text in enumerate(texts)}


def _edits(pending: Pending) -> dict[int, str]:
    """By the number of the call."""
    now = ((st.session_state.get(key, was), was) for key, was in _drafts(pending).items())
    return {number: text for number, (text, was) in enumerate(now, 1) if text != was}


def _show_editors(visit: Visit, pending: Pending) -> None:
    say = visit.say
    titles = [
        " · ".join(
            [say.name(call.tool), *(str(call.args[name]) for name in ("df_name", "source") if name in call.args)]
        )
        for call in pending.calls
    ]
    with st.container(key="code-editors" if pending.calls else "text-editors"):
        for index, (key, draft) in enumerate(_drafts(pending).items()):
            st.text_area(
                label(titles[index]) if titles else say(f"waiting_{pending.kind}"),
                draft,
                key=key,
                height="content",
                label_visibility="visible" if titles else "collapsed",
                on_change="ignore",
                persist_state="session",
            )
