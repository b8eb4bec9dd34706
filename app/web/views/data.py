"""A thread's data: its files and how they are read, and its database."""

from pathlib import Path

import streamlit as st

from iquery.app.reports.blocks import Heading, Span, paragraph, small_print
from iquery.app.web.show import label, show, show_error
from iquery.app.web.views.database import lacking_password, show_database_form
from iquery.app.web.views.reading import show_reading_form
from iquery.app.web.visit import Visit, open_view
from iquery.data.dataset import Dataset
from iquery.data.files import AmbiguousFile, FileQuestion
from iquery.data.sources.address import is_url
from iquery.errors import IQueryError


def show_data(visit: Visit) -> None:
    say = visit.say
    st.header(say("view_data"), anchor=False)
    with st.container():
        show_sources(visit)
        if dataset := open_dataset(visit):
            show([small_print(say.translated(note)) for catalog in dataset.catalogs for note in catalog.source.notes])
        show_reading_form(visit, dataset)
    st.subheader(say("add_files"), anchor=False)
    show_uploader(visit)
    st.subheader(say("connect_database"), anchor=False)
    show_database_form(visit)


def open_dataset(visit: Visit) -> Dataset | None:
    """Where it cannot be opened, this shows why, and the way on."""
    say = visit.say
    try:
        with st.spinner(say("reading")):
            return visit.setup.agent().dataset()
    except AmbiguousFile as error:
        _show_question(visit, error.question)
    except IQueryError as error:
        if address := lacking_password(visit):
            show([paragraph(say("password_again", address.database or address.host))])
        else:
            show_error(error, say)
        if not st.query_params.get("view"):
            st.button(say("open_data"), key="open-data", on_click=open_view, args=("data",))
    return None


def _show_question(visit: Visit, question: FileQuestion) -> None:
    language = visit.say.language
    with st.container(border=True):
        show([Heading(4, [Span(visit.say("two_readings"))]), paragraph(question.text[language])])
        for index, reading in enumerate(question.readings):
            arguments = visit.setup.read_file, question.file, reading.choices
            st.button(label(reading.label[language]), f"reading-{index}", on_click=visit.act, args=arguments)


def show_notes(visit: Visit, dataset: Dataset) -> None:
    if notes := [note for catalog in dataset.catalogs for note in catalog.source.notes]:
        show([small_print(visit.say.translated(note)) for note in notes])
        if visit.setup.db:
            st.button(visit.say("correct_reading"), type="tertiary", on_click=open_view, args=("data",))


def show_sources(visit: Visit) -> None:
    say, setup = visit.say, visit.setup
    if not setup.db:
        show([paragraph(say("data", say("demo")))])
    for source in [*setup.db, *map(str, setup.uploads.dictionaries)]:
        path = Path(source)
        with st.container(horizontal=True, vertical_alignment="center"):
            show([paragraph(source if is_url(source) else path.name)])
            if older := setup.uploads.namesake(path):
                arguments = setup.replace_file, older, path
                st.button(label(say("replace", older.name)), f"replace-{source}", on_click=visit.act, args=arguments)
            if setup.can_remove(source):
                st.button(
                    say("remove"), f"remove-{source}", type="tertiary", on_click=visit.act, args=(setup.remove, source)
                )


def show_uploader(visit: Visit) -> None:
    key = f"upload-{st.session_state.get('uploads', 0)}"
    st.file_uploader(visit.say("upload_help"), accept_multiple_files=True, key=key, on_change=_store, args=(visit, key))


def _store(visit: Visit, key: str) -> None:
    """The widget then gets a new key, which empties it: the folder is the one record of what was uploaded."""
    for file in st.session_state[key]:
        visit.act(visit.setup.add_file, file.name, file.getvalue())
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
