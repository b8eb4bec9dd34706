"""`rerun`."""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from iquery.app.cli.options import DATA, AsJson, ThreadId, with_agent
from iquery.app.cli.output import print_json, print_line, showing_progress
from iquery.errors import UsageError

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent


@with_agent(*DATA, "model")
def rerun(
    agent: "IQueryAgent",
    thread: ThreadId,
    replace: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Replace a date or other text, in code and wording; may repeat."),
    ] = None,
    reword: Annotated[bool, Option("--reword", help="Have the model reword the answers that no longer hold.")] = False,
    call_tools: Annotated[bool, Option("--call-tools", help="Call your own tools again too.")] = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 where any answer has a warning.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a thread's analysis again as a new thread, on today's data or on --db, with no model."""
    with showing_progress(), redirect_stdout(sys.stderr):  # A user's tool may print.
        result = agent.rerun(thread, replace=dict(map(_pair, replace or ())), reword=reword, call_tools=call_tools)
    if as_json:
        print_json(result.to_dict())
    else:
        from iquery.app.terminal.render import show_outcome
        from iquery.app.terminal.text import console, line

        screen = console()
        for turn in result.turns:
            screen.print(line(f"{turn.number}. {turn.question}", "bold"), soft_wrap=True)
            show_outcome(screen, turn)
            for note in (*turn.notices, *(path for step in turn.steps for path in step.files), ""):
                screen.print(line(note, "cyan"), soft_wrap=True)
        print_line(
            f"The new thread is {result.thread_id}. For a report: iquery export {result.thread_id} -o report.html"
        )
    raise Exit(int(result.status == "failed" or (strict and bool(result.warnings))))


def _pair(text: str) -> tuple[str, str]:
    """Either side may hold = signs of its own, as in "month = 3=month = 4", so the middle one parts them."""
    parts = text.split("=")
    if len(parts) % 2:
        raise UsageError(f"--replace takes OLD=NEW, such as 2024-03=2024-04, and {text!r} is not that.")
    return "=".join(parts[: len(parts) // 2]), "=".join(parts[len(parts) // 2 :])
