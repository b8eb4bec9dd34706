"""The form that connects a database."""

from pathlib import Path

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.web.show import label, show
from iquery.app.web.views.trial import passes_trial, secret_field, show_verdicts
from iquery.app.web.visit import Visit
from iquery.data.files import is_data_file
from iquery.data.sources.address import Address, is_url
from iquery.errors import SetupError

_KINDS = {"mysql": "MySQL / MariaDB", "postgresql": "PostgreSQL", "path": "local_file", "url": "other_url"}


def lacking_password(visit: Visit) -> Address | None:
    """The thread's database, if its password was typed before the server last started."""
    for source in filter(is_url, visit.setup.db):
        try:
            visit.backend.with_secrets([source])
        except SetupError:
            return Address.parse(source)
    return None


def show_database_form(visit: Visit) -> None:
    say, known = visit.say, lacking_password(visit) or Address("mysql", host="localhost")
    _show_saved(visit)
    usual = known.family if known.family in _KINDS and not known.options else "url"
    kind = st.radio(
        say("kind"),
        _KINDS,
        list(_KINDS).index(usual),
        lambda kind: say.name(_KINDS[kind]),
        horizontal=True,
        label_visibility="collapsed",
    )
    with st.form("database"):
        if kind == "path":
            url = st.text_input(say("path"), key="path").strip()
        elif kind == "url":
            url = secret_field(say("url"), placeholder="trino://user:password@host:8080/catalog").strip()
        else:
            url = _server_fields(visit, kind, known)
        show([small_print(say("password_kept"))])
        is_sent = st.form_submit_button(say("test_and_connect"), key="connect-database", type="primary")
    if is_sent:
        is_file = kind == "path" and url and (path := Path(url).expanduser()).exists() and is_data_file(path)
        if is_file or passes_trial(visit, "source", {"db": [url]}):  # A file may have a question of its own.
            visit.act(visit.setup.use_database, [visit.backend.connections.add_database(url)])
        st.rerun()
    show_verdicts(visit, "source")


def _server_fields(visit: Visit, scheme: str, known: Address) -> str:
    say = visit.say
    with st.container(horizontal=True):
        host = st.text_input(say("host"), known.host)
        port = st.number_input(say("port"), 1, 65535, known.port, placeholder=say("automatic"))
        database = st.text_input(say("database"), known.database)
    with st.container(horizontal=True):
        user, password = st.text_input(say("user"), known.user), secret_field(say("password"))
    return Address(scheme, user.strip(), password, host.strip(), port, database.strip()).url()


def _show_saved(visit: Visit) -> None:
    say, backend = visit.say, visit.backend
    own = backend.own_db
    for db in [own, *([saved] for saved in backend.connections.saved.databases if [saved] != own)]:
        if (db or not visit.setup.has_begun) and not (set(db) <= set(visit.setup.db) if db else not visit.setup.db):
            with st.container(horizontal=True):
                text = label(say("use", say("comma").join(db) or say("demo")))
                st.button(text, f"use-{db}", type="tertiary", on_click=visit.act, args=(visit.setup.use_database, db))
                if db != own:
                    st.button(
                        say("forget"),
                        f"forget-{db}",
                        type="tertiary",
                        on_click=backend.connections.forget,
                        args=tuple(db),
                    )
