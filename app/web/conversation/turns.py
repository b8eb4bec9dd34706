"""Draws a turn's question, and its answer with tables, charts and warnings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from iquery.app.reports.blocks import Block, TableBlock, paragraph, small_print
from iquery.app.reports.compose import Section, warning_blocks
from iquery.app.reports.results import chart_blocks, chart_paths
from iquery.app.web.conversation.downloads import file_button, step_buttons, table_buttons
from iquery.app.web.conversation.figures import LinkedAnswer
from iquery.app.web.conversation.grid import show_grid
from iquery.app.web.show import show
from iquery.app.web.visit import Visit

_SHORT_TABLE = 25  # Rows. A longer copy of a result gives way to its step's grid, which sorts and scrolls.


def show_question(question: str) -> None:
    with st.chat_message("user", avatar=":material/person:"):
        show([paragraph(question)])


def answer_box() -> Any:
    return st.chat_message("assistant", avatar=":material/query_stats:")


def show_answer(visit: Visit, section: Section) -> None:
    turn, say = section.turn, visit.say
    answer = say.translated(turn.answer) if turn.status == "failed" and turn.answer else turn.answer
    section = replace(section, turn=replace(turn, answer=answer, notices=list(map(say.translated, turn.notices))))
    if turn.status == "answered":
        _show_prose(visit, LinkedAnswer(answer or "", section, visit.thread))
        show(warning_blocks(turn.warnings, say))
    elif not turn.pending:
        show(section.outcome())
    for number, step in section.numbered_steps:
        if section.is_featured(number):
            show_grid(step, say)
            step_buttons(visit, number, "answer")
        if step.status == "ok":
            show(chart_blocks(step, number, say))
            for index, path in enumerate(path for path in map(Path, step.files) if path not in chart_paths(step)):
                file_button(path, f"file-{number}-{index}")
    show(list(map(small_print, section.turn.notices)) if turn.pending else section.footnotes())


def _show_prose(visit: Visit, answer: LinkedAnswer) -> None:
    unshown: list[Block] = []
    for index, block in enumerate(answer.blocks):
        if not isinstance(block, TableBlock):
            unshown.append(block)
            continue
        number, place = answer.step_shown(block), f"table-{answer.section.turn.number}-{index}"
        is_marked = any(span.doubt is not None for row in block.rows for cell in row for span in cell)
        if number and len(block.rows) > _SHORT_TABLE and not is_marked:
            answer.show(unshown)
            show_grid(dict(answer.section.numbered_steps)[number], visit.say)
        else:
            answer.show([*unshown, block])
        if number:
            step_buttons(visit, number, place)
        else:
            table_buttons(visit, block, place)
        unshown = []
    answer.show(unshown)
