"""The side of the page: threads, the thread's set-up, and the schema with its profiles."""

import streamlit as st

from iquery.app.reports.blocks import Block, Paragraph, Span, small_print
from iquery.app.reports.compose import source_names
from iquery.app.reports.labels import Labels
from iquery.app.reports.results import cell_text
from iquery.app.web.show import label, show
from iquery.app.web.views.model import model_label
from iquery.app.web.visit import Visit, open_thread, open_view
from iquery.data.catalog import Catalog
from iquery.data.dataset import Dataset
from iquery.data.schema import Column, ColumnProfile, Table
from iquery.records import MODES, Json
from iquery.text import shorten

_THREADS_LISTED, _MORE_THREADS = 8, 40
_VALUES_LISTED = 5
_LANGUAGES = {"en": "English", "zh": "中文"}


def show_controls(visit: Visit) -> None:
    say = visit.say
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.html('<div class="brand">iQuery</div>', width="content")
        other = "en" if say.language == "zh" else "zh"
        st.button(
            _LANGUAGES[other], "language", type="tertiary", on_click=st.query_params.update, kwargs={"lang": other}
        )
    st.button(say("new_thread"), key="new", icon=":material/add:", width="stretch", on_click=open_thread)
    _show_threads(visit)
    if visit.is_deleted:
        return
    st.subheader(say("this_thread"), anchor=False)
    with st.container(key="views", gap=None):
        for view, icon, text in (
            ("data", "database", say("data", source_names(visit.setup.db, say))),
            ("model", "neurology", say("model_is", model_label(visit))),
            ("metrics", "calculate", say("view_metrics")),
        ):
            looks: Json = {"icon": f":material/{icon}:", "type": "tertiary", "width": "stretch"}
            st.button(label(text), f"view-{view}", on_click=open_view, args=(view,), **looks)
        for mode in MODES:
            st.session_state[mode] = visit.is_on(mode)
            st.toggle(say(mode), key=mode, help=say(f"{mode}_help"), on_change=visit.act, args=(visit.switch, mode))


def _show_threads(visit: Visit) -> None:
    say, backend, threads = visit.say, visit.backend, visit.backend.threads()
    st.subheader(say("threads"), anchor=False)
    if threads[1:]:
        hint = say("find_thread")
        if wanted := st.text_input(hint, key="find", placeholder=hint, label_visibility="collapsed", live=True):
            threads = backend.threads(wanted)
    if not threads:
        show([small_print(say("no_threads"))])
    listed = st.session_state.get("listed", _THREADS_LISTED)
    with st.container(key="threads", gap=None):
        for thread in threads[:listed]:
            icon = "pending" if backend.job(thread.id) else "pause_circle" if thread.status == "waiting" else None
            st.button(
                label(shorten(thread.title or thread.id, 80)),
                key=f"thread-{thread.id}",
                icon=icon and f":material/{icon}:",
                type="secondary" if thread.id == visit.thread.id else "tertiary",
                width="stretch",
                on_click=open_thread,
                args=(thread.id,),
            )
        if rest := threads[listed:]:
            more = {"listed": listed + _MORE_THREADS}
            st.button(
                say("more", len(rest)),
                "more",
                icon=":material/expand_more:",
                type="tertiary",
                on_click=st.session_state.update,
                args=(more,),
            )


@st.fragment
def show_schema(dataset: Dataset, say: Labels) -> None:
    """Only the chosen table is profiled, so a thousand tables cost no more than one."""
    tables = [(catalog, table) for catalog in dataset.catalogs for table in catalog.tables]
    st.subheader(say("schema"), anchor=False)
    names = [table.full_name for _, table in tables]
    chosen = st.selectbox(say("table"), range(len(names)), format_func=names.__getitem__, label_visibility="collapsed")
    if chosen is not None:
        with st.container(key="schema"):
            show(_table_blocks(*tables[chosen], say))


def _table_blocks(catalog: Catalog, table: Table, say: Labels) -> list[Block]:
    profile = catalog.profile(table)
    size = [
        say("rows" if profile.row_count_exact else "about_rows", profile.row_count) if profile.row_count else "",
        say("sampled", profile.measured_rows) if profile.sampled else "",
        shorten(table.description, 200),
    ]
    blocks: list[Block] = [small_print(" · ".join(filter(None, size)))]
    for column in table.columns:
        facts = _facts(column, profile.columns.get(column.name, ColumnProfile()), say)
        blocks.append(Paragraph([Span(column.name, bold=True), Span(" "), Span(column.type.lower() or "?", code=True)]))
        blocks.append(small_print("\n".join(filter(None, [shorten(column.description, 120), " · ".join(facts)]))))
    return blocks


def _facts(column: Column, profile: ColumnProfile, say: Labels) -> list[str]:
    if profile.values_complete and 0 < len(profile.values) <= _VALUES_LISTED:
        facts = [say("comma").join(shorten(cell_text(value), 30) for value in profile.values)]
    elif column.kind != "text" and profile.minimum is not None:
        facts = [say("from_to", profile.minimum, profile.maximum)]
    else:
        facts = [say("unique") if profile.unique else say("distinct", profile.distinct)]
    if profile.numbers_as_text:
        facts.append(say("numbers_as_text"))
    if missing := profile.nulls + profile.blanks:
        facts.append(say("missing", missing))
    return facts
