"""An empty thread: questions to try on its data, and a place for the user's own files."""

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.web.show import label, show
from iquery.app.web.visit import Visit
from iquery.data.dataset import Dataset
from iquery.errors import UsageError


def show_welcome(visit: Visit, dataset: Dataset | None) -> None:
    say = visit.say
    st.header(say("welcome"), anchor=False)
    if dataset:
        sources = [catalog.source for catalog in dataset.catalogs]
        show([small_print(say("data", say("comma").join(source.label for source in sources)))])
        show([small_print(note) for source in sources for note in source.notes])
        _show_examples(visit, dataset)
    _show_uploads(visit)


def _show_examples(visit: Visit, dataset: Dataset) -> None:
    from iquery.models.builtin import example_questions

    if questions := example_questions(dataset, visit.say.language):
        st.subheader(visit.say("examples"), anchor=False)
    with st.container(key="examples", gap="xsmall"):
        for index, question in enumerate(questions):
            st.button(label(question), key=f"example-{index}", width="stretch", on_click=visit.ask, args=(question,))


def _show_uploads(visit: Visit) -> None:
    say, uploads = visit.say, visit.uploads
    key = f"upload-{st.session_state.get('uploads', 0)}"
    st.subheader(say("upload"), anchor=False)
    st.file_uploader(say("upload_help"), accept_multiple_files=True, key=key, on_change=_store, args=(visit, key))
    if files := uploads.files:
        with st.container(horizontal=True, vertical_alignment="center"):
            show([small_print(say("uploaded", say("comma").join(path.name for path in files)))])
            st.button(say("remove_uploads"), icon=":material/close:", type="tertiary", on_click=uploads.clear)


def _store(visit: Visit, key: str) -> None:
    """The widget then gets a new key, which empties it: the folder is the one record of what was uploaded."""
    for file in st.session_state[key]:
        try:
            visit.uploads.add(file.name, file.getvalue())
        except UsageError as error:
            visit.backend.report(visit.thread.id, error)
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
