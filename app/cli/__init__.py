"""The `iquery` command. Its modules import nothing heavy until a command runs, so that --help is quick."""

import io
import os
import re
import sys
from collections.abc import Callable

from typer import Typer

from iquery.app.cli import data, doctor, evaluate, export, mcp, metrics, rerun, threads, trust, turns, web
from iquery.app.cli.output import has_printed_json, print_error, print_json
from iquery.errors import IQueryError, SetupError, UsageError
from iquery.secrets import redact

app = Typer(
    name="iquery",
    help="Ask questions of your data, and get answers that are checked against it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., object]]] = {
    "Questions": [turns.ask, turns.resume, turns.chat, web.web, mcp.mcp],
    "Data": [data.sql, metrics.metrics, metrics.explain, data.schema, data.demo, threads.save, threads.saved],
    "Threads": [threads.threads, threads.show, export.export, rerun.rerun, threads.undo, threads.delete],
    "Set-up": [doctor.doctor, trust.trust, evaluate.evaluate],
}
for panel, commands in _PANELS.items():
    for command in commands:
        name = "eval" if command.__name__ == "evaluate" else command.__name__
        app.command(name, rich_help_panel=panel)(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe gets UTF-8 whatever the locale.
            stream.reconfigure(errors="replace", encoding=stream.encoding if stream.isatty() else "utf-8")
    try:
        app(_with_texts_last(sys.argv[1:]))
    except SystemExit as stop:
        if stop.code == UsageError.exit_status and "--json" in sys.argv and not has_printed_json():
            print_json({"status": "failed", "error": "Wrong usage. Standard error says how; see also --help."})
        raise
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (IQueryError, OSError) as error:
        message = redact(str(error))
        print_error(message)
        if "--json" in sys.argv:
            question = getattr(error, "question", None)  # An ambiguous file's.
            print_json({"status": "failed", "error": message} | ({"question": question.to_dict()} if question else {}))
        sys.exit(error.exit_status if isinstance(error, IQueryError) else SetupError.exit_status)


def _with_texts_last(args: list[str]) -> list[str]:
    """A query that opens with a `--` comment, or a plan with a dash, is no option: no option holds white space."""
    texts = [arg for arg in args if re.match(r"-[^=]*\s\S|-.*\n", arg)]
    return args if "--" in args or not texts else [*(arg for arg in args if arg not in texts), "--", *texts]
