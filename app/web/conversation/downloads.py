"""Download buttons. A file is made only when its button is pressed."""

import io
import mimetypes
import re
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from iquery.app.reports.blocks import TableBlock, small_print, text_of
from iquery.app.reports.options import REPORT_FORMATS, SHEET_FORMATS
from iquery.app.reports.results import chart_paths
from iquery.app.reports.sheets import write_csv, write_excel
from iquery.app.reports.whole import is_recorded, table_steps
from iquery.app.web.show import label, show
from iquery.app.web.visit import Visit
from iquery.text import one_line, shorten


@st.fragment
def report_choices(visit: Visit) -> None:
    say, turns, key = visit.say, visit.thread.turns, f"{visit.thread.id}-{len(visit.thread.turns)}"
    options: dict[str, Any] = {
        "title": st.text_input(say("title"), key=f"title-{key}", live=True) or None,
        "turns": st.multiselect(
            say("contents"),
            range(1, len(turns) + 1),
            format_func=lambda number: f"{number}. {shorten(one_line(turns[number - 1].question), 50)}",
            placeholder=say("all_answered"),
            key=f"turns-{key}",
            select_all=False,
        )
        or None,
        "appendix": st.checkbox(say("with_appendix"), True, key="appendix"),
        "summarize": st.checkbox(say("summarize"), key="summarize"),
    }
    has_charts = any(chart_paths(step) for turn in turns for step in turn.steps)
    with st.container(gap=None):
        for kind in REPORT_FORMATS:
            _button(visit, kind, "report", partial(_export, visit, **options), zipped=kind == ".md" and has_charts)


def step_buttons(visit: Visit, number: int, place: str) -> None:
    """For a step's whole result."""
    with st.container(horizontal=True):
        for kind in SHEET_FORMATS:
            _button(visit, kind, f"{place}-{number}", partial(_export, visit, step=number), f"-step-{number}")
    shown = table_steps(visit.thread).get(number)
    if shown and shown.tool == "sql_inter" and not is_recorded(shown):
        show([small_print(visit.say("runs_again"))])


def table_buttons(visit: Visit, table: TableBlock, place: str) -> None:
    """For a table that is no one step's result: as it was written."""
    header, *rows = ([text_of(cell) for cell in row] for row in (table.header, *table.rows))
    rows_buttons(visit, header, rows, place)


def rows_buttons(visit: Visit, columns: Sequence[str], rows: Sequence[Sequence[Any]], place: str) -> None:
    with st.container(horizontal=True):
        for kind, write in ((".csv", write_csv), (".xlsx", write_excel)):
            _button(visit, kind, place, partial(write, columns, rows), f"-{place}")


def _export(visit: Visit, path: Path, **options: Any) -> None:
    if options.get("summarize"):
        visit.setup.check_key()
    visit.setup.agent(as_it_was=True).export(path, **options)


def _button(
    visit: Visit, kind: str, place: str, write: Callable[[Path], None], ending: str = "", *, zipped: bool = False
) -> None:
    """`zipped` is for Markdown, whose charts are files of their own."""
    stem = ("-".join(re.findall(r"\w+", visit.thread.title))[:50].strip("-") or "iquery") + ending
    name = stem + (".zip" if zipped else kind)

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            try:
                write(path := Path(folder, stem + kind))
            except Exception as error:  # Streamlit would say only that the download failed.
                visit.backend.report(visit.thread.id, error)
                raise
            return _zip(Path(folder)) if zipped else path.read_bytes()

    _download(visit.say(kind), content, name, mimetypes.guess_type(name)[0], place + kind)


def _zip(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def file_button(path: Path, key: str) -> None:
    """For a file that a step's code wrote."""
    if path.is_file():
        _download(label(path.name), path.read_bytes, path.name, None, key)


def _download(text: str, content: Callable[[], bytes], name: str, kind: str | None, key: str) -> None:
    kind = kind or "application/octet-stream"
    st.download_button(text, content, name, kind, key, on_click="ignore", type="tertiary", icon=":material/download:")
