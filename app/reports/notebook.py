"""Writes a thread as a Jupyter notebook that runs its steps again."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from iquery.app.reports.blocks import Block, Code, Heading, Span, paragraph
from iquery.app.reports.compose import Section, byline, report_title, sections, step_title, summary_blocks
from iquery.app.reports.labels import Labels, report_labels, thread_language
from iquery.app.reports.markdown import MarkdownWriter
from iquery.records import Json, Step, Summary, Thread
from iquery.secrets import MASK
from iquery.settings import Settings
from iquery.text import one_line, printable
from iquery.tools.result_text import unfenced

_READING_SETTINGS = ("encoding", "date_order", "decimal")  # They decide what a file's values mean.
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def notebook_json(thread: Thread, settings: Settings, summary: Summary | None = None) -> str:
    say = report_labels(thread_language(thread))
    top: list[Block] = [Heading(1, [Span(report_title(thread, say))]), paragraph(byline(thread, say))]
    top.append(paragraph(say("notebook_intro")))
    if any(MASK in reference for reference in thread.db):
        top.append(paragraph(say("notebook_password")))
    cells = [_text_cell([*top, *summary_blocks(summary, say)]), _code_cell(_setup(thread, settings))]
    for number, section in enumerate(sections(thread, say), 1):
        cells += _turn_cells(section, number, say)
    cells = [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)]
    notebook = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _setup(thread: Thread, settings: Settings) -> str:
    reading = {name: value for name in _READING_SETTINGS if (value := getattr(settings, name))}
    arguments = [repr(thread.db)] if thread.db else []
    arguments += [f"{name}={value!r}" for name, value in reading.items()]
    return (
        "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\n\n"
        "from iquery.app.reports.replay import Replay, use_chart_style\n\n"
        "use_chart_style()\n"
        f"iquery_data = Replay({', '.join(arguments)})"
    )


def _turn_cells(section: Section, number: int, say: Labels) -> Iterator[Json]:
    heading = Heading(2, [Span(f"{number}. {one_line(section.turn.question)}")])
    yield _text_cell([heading, *section.clarifications()])
    for step_number, step in section.numbered_steps:
        if step.status != "ok" or step.tool == "search_schema":
            continue
        if code := _step_code(step):
            yield _text_cell([Heading(4, [Span(step_title(step, step_number, say))])])
            yield _code_cell(code)
        else:
            told = paragraph(say("notebook_own_tool", step_number, step.tool))
            arguments = json.dumps(step.args, ensure_ascii=False)
            yield _text_cell([told, Code(arguments, "json"), Code(unfenced(step.output))])
    if not section.turn.pending:
        yield _text_cell([Heading(4, [Span(say("notebook_answer"))]), *section.outcome(), *section.footnotes()])


def _step_code(step: Step) -> str | None:
    if step.tool in ("python_inter", "fig_inter"):
        return step.code
    if step.tool not in ("sql_inter", "extract_data"):
        return None
    source = f", source={step.args['source']!r}" if step.args.get("source") else ""
    if step.tool == "sql_inter" and step.truncated:
        return f"iquery_data.first_rows({len(step.rows)}, {_literal(step.code)}{source})"
    query = f"iquery_data.frame({_literal(step.code)}{source})"
    if step.tool == "sql_inter":
        return query
    name = step.args["df_name"].strip()
    variable = name if name.isidentifier() else f"globals()[{name!r}]"
    return f"{variable} = {query}\n{variable}.head()"


def _literal(text: str) -> str:
    """A Python literal for exactly this text, over several lines where that is safe."""
    is_simple = printable(text) == text and "\\" not in text and '"""' not in text and not text.endswith('"')
    return f'"""{text}"""' if is_simple else repr(text)


def _text_cell(blocks: Sequence[Block]) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": MarkdownWriter(for_notebook=True).blocks(blocks)}


def _code_cell(code: str) -> dict[str, Any]:
    return {"cell_type": "code", "metadata": {}, "source": code, "execution_count": None, "outputs": []}
