"""The test of a connection, as `iquery doctor` makes it, and a field for its secret."""

from typing import Any

import streamlit as st

from iquery.app.agent import IQueryAgent
from iquery.app.doctor import Check, examine
from iquery.app.reports.blocks import Callout, paragraph
from iquery.app.web.backend import explain
from iquery.app.web.show import show
from iquery.app.web.visit import Visit

_PATIENCE = 120  # Seconds. A local model may have to be loaded first.


def secret_field(text: str, placeholder: str | None = None) -> str:
    """Each trial gives it a new key, which empties it."""
    key = f"secret-{text}-{st.session_state.get('trials', 0)}"
    return st.text_input(text, key=key, type="password", autocomplete="off", placeholder=placeholder)


def passes_trial(visit: Visit, part: str, options: dict[str, Any] | Exception) -> bool:
    """`part` is "source" or "model". The verdicts are kept for the next drawing."""
    st.session_state["trials"] = st.session_state.get("trials", 0) + 1
    if isinstance(options, Exception):
        checks = [Check(part, "failed", explain(options))]
    else:
        with (
            st.spinner(visit.say("testing")),
            IQueryAgent(**options, home=visit.backend.settings.home, model_timeout=_PATIENCE) as agent,
        ):
            checks = list(examine(agent, part))
    st.session_state[f"verdicts-{part}"] = checks
    return all(check.status != "failed" for check in checks)


def show_verdicts(visit: Visit, part: str) -> None:
    if checks := st.session_state.pop(f"verdicts-{part}", None):
        failed = any(check.status == "failed" for check in checks)
        lines = [paragraph(visit.say.translated(check.message)) for check in checks]
        show([Callout("warning" if failed else "note", visit.say("not_connected" if failed else "connected"), lines)])
