"""`doctor`."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from iquery.app.cli.options import DATA, AsJson, with_agent
from iquery.app.cli.output import print_json, showing_progress
from iquery.errors import SetupError

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@with_agent(*DATA, "model")
def doctor(
    agent: "IQueryAgent",
    fetch_tokenizer: Annotated[bool, Option("--fetch-tokenizer", help="Download tiktoken's encoding.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the source, the model, the sandbox and the thread store."""
    from iquery.app.doctor import Check, examine
    from iquery.app.terminal.text import console, line
    from iquery.models import tokens

    with showing_progress():
        fetched = not fetch_tokenizer or tokens.fetch_tokenizer()
        checks = list(examine(agent))
    if not fetched:
        checks.append(Check("model", "warning", "tiktoken's encoding could not be downloaded. Check the network."))
    sound = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": sound, "checks": [check.to_dict() for check in checks]})
    for check in () if as_json else checks:
        verdict = line(f"{check.status:8}", _COLOURS[check.status])
        console().print(line("") + verdict + line(f"{check.name}: {check.message}"), soft_wrap=True)
    raise Exit(0 if sound else SetupError.exit_status)
