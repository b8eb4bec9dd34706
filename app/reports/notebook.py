"""Writes a thread as a Jupyter notebook that holds what its steps gave, and can run them again."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from iquery.app.reports.blocks import Block, Code, Heading, Picture, Span, paragraph
from iquery.app.reports.compose import (
    BODY_ROWS,
    Section,
    byline,
    chosen_sections,
    report_title,
    sections,
    step_title,
    summary_blocks,
)
from iquery.app.reports.html import blocks_html
from iquery.app.reports.labels import Labels
from iquery.app.reports.markdown import MarkdownWriter
from iquery.app.reports.options import ExportOptions
from iquery.app.reports.results import chart_blocks, printed_text, result_blocks
from iquery.records import Json, Step, Summary, Thread
from iquery.secrets import MASK
from iquery.settings import Settings
from iquery.text import one_line, printable
from iquery.tools.python.tool import is_python, sets_variables
from iquery.tools.result_text import unfenced

_HEAD_ROWS = 5
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def notebook_json(thread: Thread, options: ExportOptions, settings: Settings, summary: Summary | None = None) -> str:
    parts, say = chosen_sections(thread, options)
    top: list[Block] = [Heading(1, [Span(report_title(thread, options, say))]), paragraph(byline(thread, say))]
    top.append(paragraph(say("notebook_intro")))
    if any(MASK in reference for reference in thread.db):
        top.append(paragraph(say("notebook_password")))
    cells = [_text_cell([*top, *summary_blocks(summary, parts, say)]), _code_cell(_setup(thread, settings))]
    cells += _body(list(sections(thread, say)), options.positions(thread), say)
    for number, cell in enumerate((cell for cell in cells if cell["cell_type"] == "code"), 1):
        cell["execution_count"] = number
    cells = [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)]
    notebook = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _setup(thread: Thread, settings: Settings) -> str:
    arguments = [repr(thread.db)] if thread.db else []
    arguments += [f"{name}={value!r}" for name, value in settings.reading.items()]
    return (
        "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\n\n"
        "from iquery.app.reports.replay import Replay, use_chart_style\n\n"
        "use_chart_style()\n"
        f"iquery_data = Replay({', '.join(arguments)})"
    )


def _body(every: Sequence[Section], chosen: Sequence[int], say: Labels) -> Iterator[Json]:
    """In the thread's order, as code builds on earlier code. For that, a turn that was left out may lend its own."""
    last_python = max((at for at in chosen if any(map(is_python, every[at].turn.steps))), default=-1)
    numbers = count(1)
    for position, section in enumerate(every):
        if position in chosen:
            yield from _turn_cells(section, next(numbers), say)
        elif position < last_python and (lent := list(filter(sets_variables, section.turn.steps))):
            yield _text_cell([Heading(4, [Span(say("notebook_groundwork"))])])
            yield from (_code_cell(_step_code(step) or "") for step in lent)


def _turn_cells(section: Section, number: int, say: Labels) -> Iterator[Json]:
    heading = Heading(2, [Span(f"{number}. {one_line(section.turn.question)}")])
    yield _text_cell([heading, *section.clarifications()])
    for step_number, step in section.numbered_steps:
        if step_number - section.first_step not in section.turn.results():
            continue
        if code := _step_code(step):
            yield _text_cell([Heading(4, [Span(step_title(step, step_number, say))])])
            yield _code_cell(code, _outputs(step, step_number, say))
        else:
            told = paragraph(say("notebook_own_tool", step_number, step.tool))
            arguments = json.dumps(step.args, ensure_ascii=False)
            yield _text_cell([told, Code(arguments, "json"), Code(unfenced(step.output))])
    if not section.turn.pending:
        yield _text_cell([Heading(4, [Span(say("notebook_answer"))]), *section.outcome(), *section.footnotes()])


def _outputs(step: Step, number: int, say: Labels) -> Iterator[Json]:
    """What the step gave at the time."""
    if printed := printed_text(step):
        yield {"output_type": "stream", "name": "stdout", "text": printable(printed) + "\n"}
    elif step.columns:
        rows = _HEAD_ROWS if step.tool == "extract_data" else BODY_ROWS
        table = result_blocks(step, rows, say)
        markup = f'<div class="tex2jax_ignore mathjax_ignore">{blocks_html(table, links=False)}</div>'
        yield _shown({"text/html": markup, "text/plain": MarkdownWriter().blocks(table)})
    for chart in chart_blocks(step, number, say):
        if isinstance(chart, Picture):
            yield _shown({"image/png": b64encode(chart.png).decode(), "text/plain": chart.description})


def _shown(data: Json) -> Json:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def _step_code(step: Step) -> str | None:
    if is_python(step):
        return step.code
    if step.tool not in ("sql_inter", "extract_data", "query_metrics") or step.language != "sql":
        return None
    source = f", source={step.args['source']!r}" if step.args.get("source") else ""
    if step.tool != "extract_data" and step.truncated:
        return f"iquery_data.first_rows({len(step.rows)}, {_literal(step.code)}{source})"
    query = f"iquery_data.frame({_literal(step.code)}{source})"
    if step.tool != "extract_data":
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


def _code_cell(code: str, outputs: Iterable[Json] = ()) -> dict[str, Any]:
    return {"cell_type": "code", "metadata": {}, "source": code, "outputs": list(outputs)}
