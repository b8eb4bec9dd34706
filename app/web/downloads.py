"""Download buttons. A file is made only when its button is pressed."""

import io
import re
import tempfile
import zipfile
from pathlib import Path

import streamlit as st

from iquery.app.reports.blocks import small_print
from iquery.app.reports.options import REPORT_FORMATS, SHEET_FORMATS
from iquery.app.reports.results import chart_paths
from iquery.app.reports.whole import is_recorded, table_steps
from iquery.app.web.show import label, show
from iquery.app.web.visit import Visit

_TYPES = {
    ".html": "text/html",
    ".pdf": "application/pdf",
    ".md": "text/markdown",
    ".csv": "text/csv",
    ".ipynb": "application/x-ipynb+json",
    ".zip": "application/zip",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def report_buttons(visit: Visit) -> None:
    summarize = st.checkbox(visit.say("summarize"), key="summarize")
    has_charts = any(chart_paths(step) for turn in visit.thread.turns for step in turn.steps)
    with st.container(gap=None):
        for kind in REPORT_FORMATS:
            _button(visit, kind, f"report{kind}", summarize=summarize, zipped=kind == ".md" and has_charts)


def sheet_buttons(visit: Visit, step: int, place: str) -> None:
    with st.container(horizontal=True):
        for kind in SHEET_FORMATS:
            _button(visit, kind, f"{place}-{step}{kind}", step=step)
    shown = table_steps(visit.thread).get(step)
    if shown and shown.tool == "sql_inter" and not is_recorded(shown):
        show([small_print(visit.say("runs_again"))])


def _button(
    visit: Visit, kind: str, key: str, *, summarize: bool = False, step: int | None = None, zipped: bool = False
) -> None:
    """`zipped` is for Markdown, whose charts are files of their own."""
    words = re.findall(r"\w+", visit.thread.turns[0].question)
    stem = ("-".join(words)[:50].strip("-") or "iquery") + (f"-step-{step}" if step else "")
    agent, thread_id, ending = visit.agent, visit.thread.id, ".zip" if zipped else kind

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            try:
                path = agent.export(Path(folder, stem + kind), thread_id, summarize=summarize, step=step)
            except Exception as error:  # Streamlit would say only that the download failed.
                visit.backend.report(thread_id, error)
                raise
            return _zip(Path(folder)) if zipped else path.read_bytes()

    st.download_button(
        visit.say(kind),
        content,
        stem + ending,
        _TYPES[ending],
        key=key,
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _zip(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def file_button(path: Path, key: str) -> None:
    """For a file that a step's code wrote."""
    if path.is_file():
        arguments = label(path.name), path.read_bytes, path.name, "application/octet-stream"
        st.download_button(*arguments, key=key, on_click="ignore", type="tertiary", icon=":material/download:")
