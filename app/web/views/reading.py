"""The form that corrects how a file is read. docs/files.md explains each choice."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from iquery.app.web.visit import Visit
from iquery.data.dataset import Dataset
from iquery.data.files import is_data_file
from iquery.data.files.inputs import find_files
from iquery.data.sources.address import is_url
from iquery.errors import SetupError, UsageError
from iquery.records import Json

_LISTED: dict[str, dict[Any, str]] = {
    "date_order": {"dmy": "day_first", "mdy": "month_first", "ymd": "year_first"},
    "decimal": {".": "1,234.5", ",": "1.234,5"},
    "find_totals": {False: "keep_totals"},
    "separator": {",": ",", ";": ";", "\t": "tab", "|": "|"},
}
_TYPED = ("header_row", "skip_rows", "keep_rows", "range", "encoding")
_TYPES = {name: f"type_{name}" for name in ("text", "number", "date", "duration")}


def show_reading_form(visit: Visit, dataset: Dataset | None) -> None:
    say, files = visit.say, {}
    with suppress(SetupError, OSError):  # `open_dataset` has said why.
        paths = [Path(source) for source in visit.setup.db if not is_url(source) and is_data_file(Path(source))]
        files = {str(file.path): file.label for file in find_files(paths)[0]} if paths else {}
    if not files:
        return
    with st.expander(say("correct_reading"), icon=":material/tune:"):
        path = st.selectbox(say("file"), files, format_func=files.__getitem__, key="file")
        chosen = visit.setup.file_choices.get(path, {})
        prefix = f"{path}-{chosen}"  # The fields start afresh once a choice was made elsewhere.
        with st.form("reading", border=False):
            with st.container(horizontal=True):
                for name, options in _LISTED.items():
                    _select(visit, name, options, chosen.get(name), prefix)
                for name in _TYPED:
                    shown = re.sub(r"[][]", "", str(value)) if (value := chosen.get(name)) is not None else ""
                    st.text_input(say(name), shown, key=f"{prefix}-{name}", placeholder=say("automatic"), width=180)
                tables = [table for catalog in (dataset.catalogs if dataset else ()) for table in catalog.tables]
                columns = dict.fromkeys(column.name for table in tables for column in table.columns)
                st.selectbox(
                    say("column"),
                    columns,
                    None,
                    key=f"{prefix}-column",
                    placeholder="",
                    accept_new_options=True,
                    width=180,
                )
                _select(visit, "type", _TYPES, None, prefix)
            st.form_submit_button(
                say("read_again"), key="read-again", on_click=visit.act, args=(_apply, visit, path, prefix)
            )


def _select(visit: Visit, name: str, options: dict[Any, str], chosen: object, prefix: str) -> None:
    labels = {"": visit.say("automatic")} | {value: visit.say.name(text) for value, text in options.items()}
    index = list(labels).index(chosen) if chosen in options else 0
    st.selectbox(visit.say(name), labels, index, labels.__getitem__, key=f"{prefix}-{name}", width=180)


def _apply(visit: Visit, path: str, prefix: str) -> None:
    given = {name: st.session_state[f"{prefix}-{name}"] for name in (*_LISTED, *_TYPED, "column", "type")}
    how: Json = {name: None if value == "" else value for name, value in given.items()}
    for name in ("header_row", "skip_rows", "keep_rows"):
        parts = re.findall(r"[^\s,，、]+", how[name] or "")
        if not all(part.isdecimal() for part in parts):
            raise UsageError("Give lines by their numbers, such as 3 or 3, 4.")
        how[name] = int(parts[0]) if name == "header_row" and len(parts) == 1 else list(map(int, parts)) or None
    column, kind = how.pop("column"), how.pop("type")
    visit.setup.read_file(path, how | ({"columns": {column: {"type": kind}}} if column else {}))
