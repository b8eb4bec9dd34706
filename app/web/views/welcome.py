"""An empty thread: questions to try on its data, and the ways to bring one's own."""

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.web.show import label, show
from iquery.app.web.views.data import open_dataset, show_notes, show_sources, show_uploader
from iquery.app.web.visit import Visit, open_view
from iquery.data.dataset import Dataset


def show_welcome(visit: Visit) -> Dataset | None:
    say = visit.say
    st.header(say("welcome"), anchor=False)
    with st.container():
        if dataset := open_dataset(visit):
            names = say("comma").join(catalog.source.label for catalog in dataset.catalogs)
            show([small_print(say("data", names if visit.setup.db else say("demo")))])
            show_notes(visit, dataset)
            _show_examples(visit, dataset)
    st.subheader(say("own_data"), anchor=False)
    show_uploader(visit)
    if visit.setup.uploads.files:
        show_sources(visit)
    with st.container(horizontal=True):
        st.button(say("connect_database"), icon=":material/database:", on_click=open_view, args=("data",))
        st.button(say("connect_model"), icon=":material/neurology:", on_click=open_view, args=("model",))
    return dataset


def _show_examples(visit: Visit, dataset: Dataset) -> None:
    from iquery.models.builtin import example_questions

    if questions := example_questions(dataset, visit.say.language):
        st.subheader(visit.say("examples"), anchor=False)
    with st.container(key="examples", gap="xsmall"):
        for index, question in enumerate(questions):
            st.button(label(question), key=f"example-{index}", width="stretch", on_click=visit.ask, args=(question,))
