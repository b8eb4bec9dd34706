"""`export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from iquery.app.cli.options import DATA, AsJson, ThreadId, with_agent
from iquery.app.cli.output import print_json, print_line, showing_progress

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent


@with_agent(*DATA, "model")
def export(
    agent: "IQueryAgent",
    thread: ThreadId,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help=".html, .docx, .md, .ipynb, .csv or .xlsx")],
    summarize: Annotated[bool, Option("--summarize", help="Have the model write the findings on top.")] = False,
    step: Annotated[int | None, Option(metavar="N", help="For .csv and .xlsx. Default: the last table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a thread as a report or a notebook, or a step's whole result as a spreadsheet."""
    with showing_progress():
        written = agent.export(output, thread, summarize=summarize, step=step)
    print_json({"thread_id": thread, "path": written}) if as_json else print_line(f"Wrote {written}")
