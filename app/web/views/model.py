"""The choice of a thread's model, and the form that connects one."""

from urllib.parse import urlsplit

import streamlit as st

from iquery.app.reports.blocks import paragraph, small_print
from iquery.app.web.connections import ModelConnection
from iquery.app.web.show import label, show
from iquery.app.web.views.trial import passes_trial, secret_field, show_verdicts
from iquery.app.web.visit import Visit
from iquery.errors import UsageError
from iquery.models.model import BUILTIN

_PROVIDERS = {
    "openai": ("openai_like", "https://api.openai.com/v1"),
    "anthropic": ("Anthropic", "https://api.anthropic.com"),
}


def model_label(visit: Visit, model: ModelConnection | None = None) -> str:
    model = model or visit.setup.model or visit.backend.own_model
    return " · ".join(filter(None, [visit.say.name(model.name), urlsplit(model.url).netloc]))


def show_model(visit: Visit) -> None:
    say, backend = visit.say, visit.backend
    st.header(say("view_model"), anchor=False)
    current = visit.setup.model or backend.own_model
    models = list(
        dict.fromkeys([ModelConnection(BUILTIN), backend.own_model, *backend.connections.saved.models, current])
    )
    st.session_state["model"] = models.index(current)
    st.radio(
        say("thread_model"),
        range(len(models)),
        format_func=lambda index: label(model_label(visit, models[index])),
        key="model",
        on_change=lambda: visit.act(visit.setup.use_model, models[st.session_state["model"]]),
    )
    if current in backend.connections.saved.models:
        st.button(say("forget"), type="tertiary", on_click=visit.act, args=(_forget, visit, current))
    is_locked = backend.connections.lacks_key(current)
    show(
        [paragraph(say("key_again"))]
        if is_locked
        else [small_print(say("builtin_help" if current.name == BUILTIN else "model_help"))]
    )
    st.subheader(say("connect_model"), anchor=False)
    _show_form(visit, current if is_locked else ModelConnection(""))


def _forget(visit: Visit, model: ModelConnection) -> None:
    visit.backend.connections.forget(model)
    visit.setup.use_model(ModelConnection(BUILTIN))


def _show_form(visit: Visit, known: ModelConnection) -> None:
    say = visit.say
    provider = st.radio(
        say("kind"),
        _PROVIDERS,
        int(known.name.startswith("anthropic:")),
        lambda provider: say.name(_PROVIDERS[provider][0]),
        horizontal=True,
        label_visibility="collapsed",
    )
    with st.form("model-form"):
        url = st.text_input(say("endpoint"), known.url or _PROVIDERS[provider][1], help=say("endpoint_help"))
        with st.container(horizontal=True):
            name = st.text_input(say("model_name"), known.name.removeprefix(f"{provider}:"))
            key = secret_field(say("key"))
        show([small_print(say("key_kept"))])
        is_sent = st.form_submit_button(say("test_and_connect"), key="connect-model", type="primary")
    if is_sent:
        try:
            model = ModelConnection.typed(provider, url, name, key)
        except UsageError as error:
            passes_trial(visit, "model", error)
        else:
            if passes_trial(visit, "model", model.options(key)):
                visit.backend.connections.add_model(model, key)
                visit.act(visit.setup.use_model, model)
        st.rerun()
    show_verdicts(visit, "model")
