"""The options that several commands share, and the agent that they make."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print one JSON value, and nothing else.")]
ThreadId = Annotated[str, Argument(metavar="THREAD", help="A thread's id; `iquery threads` lists them.")]
ThreadOption = Annotated[str | None, Option("--thread", metavar="ID", help="Start or continue this thread.")]


def _option(kind: Any, flag: str, metavar: str | None, text: str, panel: str) -> Any:
    return Annotated[kind, Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)]


# Each is an argument of IQueryAgent.
_SHARED = {
    "db": _option(
        list[str] | None, "--db", "URL_OR_PATH", "A database, or files (repeat it). Default: the demo.", "Data"
    ),
    "dictionary": _option(list[Path] | None, "--dictionary", "FILE", "A data dictionary; may repeat.", "Data"),
    "project": _option(str | None, "--project", "NAME", "A project, which remembers its source.", "Data"),
    "date_order": _option(str | None, "--date-order", "dmy|mdy|ymd", "How files write 01/02/2024.", "Data"),
    "decimal": _option(str | None, "--decimal", ".|,", "The decimal mark in files.", "Data"),
    "encoding": _option(str | None, "--encoding", "NAME", "The encoding of files.", "Data"),
    "model": _option(str | None, "--model", "NAME", "A model of the endpoint, or builtin.", "Model"),
    "expert": _option(bool | None, "--expert", None, "Plan first, and debug in stages.", "Model"),
    "developer": _option(bool | None, "--developer", None, "Approve all code, and each answer.", "Model"),
    "confirm": _option(bool | None, "--confirm", None, "Approve all code.", "Model"),
    "careful": _option(bool | None, "--careful", None, "Get a second opinion on the answer's query.", "Model"),
    "second_model": _option(str | None, "--second-model", "NAME", "The model that gives it.", "Model"),
    "documents": _option(list[Path] | None, "--document", "FILE", "More context for the model; may repeat.", "Model"),
    "recall": _option(bool | None, "--recall", None, "Give the model the project's earlier findings.", "Model"),
}
DATA = ("db", "dictionary", "project", "date_order", "decimal", "encoding")
MODES = ("model", "expert", "developer", "confirm", "careful", "second_model")
CONTEXT = ("documents", "recall")


def with_agent(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the named shared options. It receives, as its first argument, the agent that they make."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            from iquery import IQueryAgent
            from iquery.app.terminal.keyboard import has_terminal

            chosen = {name: value for name in names if (value := given.pop(name)) not in (None, [])}
            may_prompt = has_terminal() and not given.get("as_json")
            if not may_prompt:
                chosen["stream"] = False
            with IQueryAgent(**chosen) as agent:
                if not may_prompt:
                    return command(agent, **given)
                from iquery.app.terminal.files import asking_about_files

                agent.thread_id = given.get("thread") or agent.thread_id
                return asking_about_files(agent, lambda: command(agent, **given), given.get("question", ""))

        own = list(inspect.signature(command).parameters.values())[1:]
        keyword = inspect.Parameter.KEYWORD_ONLY
        shared = [inspect.Parameter(name, keyword, default=None, annotation=_SHARED[name]) for name in names]
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
        return run

    return decorate
