"""`export`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from iquery.app.cli.options import DATA, AsJson, ThreadId, with_agent
from iquery.app.cli.output import print_json, print_line, showing_progress
from iquery.errors import UsageError

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent


@with_agent(*DATA, "model")
def export(
    agent: "IQueryAgent",
    thread: ThreadId,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help=".html, .pdf, .docx, .md, .ipynb, .csv or .xlsx")
    ],
    turns: Annotated[str | None, Option(metavar="1,3-5", help="Default: all but the declined and cancelled.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The report's title.")] = None,
    no_appendix: Annotated[bool, Option("--no-appendix", help="Leave out the plans and the code.")] = False,
    summarize: Annotated[bool, Option("--summarize", help="Have the model write the findings on top.")] = False,
    step: Annotated[int | None, Option(metavar="N", help="For .csv and .xlsx. Default: the last table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a thread as a report or a notebook, or a step's whole result as a spreadsheet."""
    numbers = None if turns is None else _turn_numbers(turns)
    with showing_progress() as notices:
        written = agent.export(
            output, thread, turns=numbers, title=title, appendix=not no_appendix, summarize=summarize, step=step
        )
    outcome = {"thread_id": thread, "path": written, **({"notices": notices} if notices else {})}
    print_json(outcome) if as_json else print_line(f"Wrote {written}")


def _turn_numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in re.split("[,，]", text):
        found = re.fullmatch(r"\s*(\d{1,5})(?:\s*-\s*(\d{1,5}))?\s*", part)
        if not found or not (named := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise UsageError(f"--turns takes numbers and ranges, such as 1,3-5, and {part!r} is neither.")
        numbers += named
    return numbers
