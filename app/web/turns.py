"""Draws a turn: its question, its steps, and its answer with tables, charts and warnings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from iquery.app.reports.blocks import Block, TableBlock, listing, paragraph, small_print, text_of
from iquery.app.reports.compose import Section, step_title, warning_blocks
from iquery.app.reports.labels import Labels
from iquery.app.reports.prose import read_prose
from iquery.app.reports.results import cell_text, chart_blocks, chart_paths, is_amount, rows_left_out
from iquery.app.web.downloads import file_button, sheet_buttons
from iquery.app.web.show import label, show, show_code
from iquery.app.web.visit import Visit
from iquery.records import Step
from iquery.text import printable
from iquery.tools.result_text import unfenced

_SHORT_TABLE = 10  # Rows. A longer copy of a result gives way to its step's grid, which sorts and scrolls.
_LARGEST_EXACT = 2**53  # A browser's numbers are floats.


def show_question(question: str) -> None:
    with st.chat_message("user", avatar=":material/person:"):
        show([paragraph(question)])


def answer_box() -> Any:
    return st.chat_message("assistant", avatar=":material/query_stats:")


def show_work(visit: Visit, section: Section) -> None:
    """All that came before the answer."""
    turn, say = section.turn, visit.say
    show(section.clarifications())
    if turn.plan and not (turn.pending and turn.pending.kind == "plan"):
        with st.expander(say("plan"), icon=":material/checklist:", type="compact"):
            show([listing(turn.plan, start=1)])
    for position, (number, step) in enumerate(section.numbered_steps):
        with step_box(step, number, say):
            said = [note for note in turn.notes if note.kind in ("reasoning", "debug") and note.after_steps == position]
            show([block for note in said for block in read_prose(note.text)])
            show_step(step, say)
            if step.status == "ok" and step.columns:
                sheet_buttons(visit, number, "step")


def step_box(step: Step, number: int, say: Labels) -> Any:
    icon = "error" if step.status != "ok" else "warning" if step.warnings else "check"
    return st.expander(label(step_title(step, number, say)), icon=f":material/{icon}:", type="compact")


def show_step(step: Step, say: Labels) -> None:
    show_code(step.code, step.language)
    if step.output and (step.status != "ok" or step.language != "sql"):
        show_code(unfenced(step.output), None)
    if step.columns:
        _show_grid(step, say)
    show(warning_blocks(step.warnings, say))


def show_answer(visit: Visit, section: Section) -> None:
    steps = dict(section.numbered_steps)
    unshown: list[Block] = []
    for index, block in enumerate([] if section.turn.pending else section.outcome()):
        if not (isinstance(block, TableBlock) and (number := section.step_behind(block))):
            unshown.append(block)
            continue
        is_marked = any(span.doubt is not None for row in block.rows for cell in row for span in cell)
        if (
            len(block.rows) > _SHORT_TABLE
            and not is_marked
            and list(map(text_of, block.header)) == steps[number].columns
        ):
            show(unshown)
            _show_grid(steps[number], visit.say)
        else:
            show([*unshown, block])
        sheet_buttons(visit, number, f"table-{index}")
        unshown = []
    show(unshown)
    for number, step in steps.items():
        if section.is_featured(number):
            _show_grid(step, visit.say)
            sheet_buttons(visit, number, "answer")
        if step.status == "ok":
            show(chart_blocks(step, number, visit.say))
            for index, path in enumerate(path for path in map(Path, step.files) if path not in chart_paths(step)):
                file_button(path, f"file-{number}-{index}")
    show(section.footnotes())


def _show_grid(step: Step, say: Labels) -> None:
    """Columns go by their position, as names may repeat."""
    columns = {str(index): _series([row[index] for row in step.rows]) for index in range(len(step.columns))}
    looks = {key: _look(name, columns[key], step) for key, name in zip(columns, step.columns, strict=True)}
    st.dataframe(pd.DataFrame(columns), column_config=looks, hide_index=True, placeholder="—")
    if note := rows_left_out(step, len(step.rows), say):
        show([small_print(note)])


def _look(name: str, values: "pd.Series[Any]", step: Step) -> Any:
    if values.dtype == object:
        return st.column_config.TextColumn(printable(name))
    grouped = values.abs().max() >= 1000 and (values.dtype == "Float64" or is_amount(name, step))
    return st.column_config.NumberColumn(printable(name), format="localized" if grouped else None)


def _series(values: Sequence[Any]) -> "pd.Series[Any]":
    kinds = {type(value) for value in values if value is not None}
    is_exact = all(abs(value) <= _LARGEST_EXACT for value in values if isinstance(value, int))
    if kinds and kinds <= {int, float} and is_exact:
        return pd.Series(values, dtype="Int64" if kinds == {int} else "Float64")
    return pd.Series([None if value is None else printable(cell_text(value)) for value in values], dtype=object)
