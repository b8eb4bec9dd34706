"""The only ways by which text from users, data and models reaches the page.

Streamlit's Markdown fetches images and reads $maths$, :emoji: and :red[directives], in labels too. So prose is sent as
escaped HTML, and a label is disarmed.
"""

import re
from collections.abc import Sequence

import streamlit as st

from iquery.app.reports.blocks import Block, Callout, paragraph
from iquery.app.reports.html import blocks_html
from iquery.app.web.backend import explain
from iquery.app.web.words import PageLabels
from iquery.text import one_line, printable

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

# Emoji, icons, addresses and arrows are looked for after escapes are undone. An invisible joiner breaks them up.
_STILL_ACTIVE = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


def label(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_ACTIVE.sub("\u2060", one_line(printable(text))))


def show(blocks: Sequence[Block]) -> None:
    if blocks:
        st.html(f'<div class="iquery">{blocks_html(blocks, links=False)}</div>')


def show_error(error: Exception, say: PageLabels) -> None:
    show([Callout("warning", say("went_wrong"), [paragraph(say.translated(explain(error)))])])


def show_code(code: str, language: str | None) -> None:
    st.code(printable(code), language, wrap_lines=language is not None)
