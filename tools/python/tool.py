"""`python_inter` and `fig_inter`, and what the graph needs to know of the workspace."""

import functools
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.errors import Refused, UsageError
from iquery.events import report_progress
from iquery.paths import result_file
from iquery.records import Call, Json, Step
from iquery.settings import Settings
from iquery.text import shorten
from iquery.tools.python.worker.folders import Folders
from iquery.tools.python.worker.inside import confine
from iquery.tools.python.worker.pool import POOL
from iquery.tools.python.worker.workspace import Outcome, Workspace, run_step
from iquery.tools.result_text import fenced
from iquery.tools.tool import Tool, ToolContext, text_parameters

if TYPE_CHECKING:
    import pandas as pd

MAX_OUTPUT = 6000  # Characters of printed output and value that the model is told.
MAX_CODE = 200_000
UNDONE = "The step changed no variable: the workspace is as it was after the last good step."

_MAX_SUMMARY = 3000
_LIBRARIES = {
    **{name: name for name in ("pandas", "numpy", "matplotlib", "pyarrow", "openpyxl", "scipy")},
    "sklearn": "scikit-learn",
    **{name: name for name in ("statsmodels", "seaborn", "xgboost", "lightgbm")},
}
_DESCRIPTIONS = {
    "python_inter": "Run Python as a notebook cell: variables persist; pd, np and plt are imported. "
    "No network or database. Save files to the current folder.",
    "fig_inter": "Draw charts with matplotlib, in python_inter's namespace. Each figure is saved and shown to the "
    "user. Give it a title and axis labels.",
}


def python_tools() -> list[Tool]:
    return [
        Tool(name, description, text_parameters("py_code"), functools.partial(_run, name))
        for name, description in _DESCRIPTIONS.items()
    ]


def newest_revision(folder: Path) -> str:
    return Folders(folder).state().revision


def has_revision(folder: Path, revision: str) -> bool:
    return Folders(folder).state(revision).revision == revision


def workspace_summary(folder: Path, revision: str | None = None) -> str:
    """The variables that exist now, one a line. It starts no worker."""
    folders = Folders(folder)
    state = folders.state(revision)
    variables = state.variables
    if state.unkept and not POOL.holds(folders.thread, state.revision):
        variables = {name: kind for name, kind in variables.items() if name not in state.unkept}
    lines, others, size = [], [], 0
    newest_first = list(variables)[::-1]
    for name in sorted(newest_first, key=lambda name: not variables[name].startswith("DataFrame")):
        size += len(line := f"{name}: {variables[name]}")
        if size <= _MAX_SUMMARY:
            lines.append(line)
        else:
            others.append(name)
    return "\n".join([*lines, shorten(f"also: {', '.join(others)}", 500)] if others else lines)


def variable_frame(name: str, folder: Path, revision: str | None, settings: Settings) -> "pd.DataFrame":
    """A copy of a DataFrame or a Series of the workspace. The worker unpickles it, and hands it over as Arrow."""
    from iquery.frames import load_frame

    folders = Folders(folder)
    frames = [
        each for each, kind in folders.state(revision).variables.items() if kind.startswith(("DataFrame", "Series"))
    ]
    if name not in frames:
        raise UsageError(
            f"This thread has no DataFrame or Series named {name!r}. It has: {', '.join(frames) or 'none'}."
        )
    with POOL.seat(folders.thread, settings, report_progress) as seat, folders.delivery() as path:
        Workspace(folders, seat, revision, settings, report_progress).hand_over(name, path)
        return load_frame(path)


@functools.cache
def installed_libraries() -> tuple[str, ...]:
    return tuple(name for module, name in _LIBRARIES.items() if importlib.util.find_spec(module))


def confinement_gap() -> str | None:
    """None where the operating system can confine the code; otherwise what the user must be told."""
    if obstacle := confine.obstacle():
        return f"This system can't confine Python code ({obstacle}), so the code can reach your files and the network."
    return None


def close_workspace(folder: Path) -> None:
    """End the thread's worker, if it has one. Its variables stay on disk."""
    POOL.close(Folders(folder).thread)


def is_python(step: Step) -> bool:
    """Whether it is Python that ran to its end."""
    return step.status == "ok" and step.tool in _DESCRIPTIONS


def sets_variables(step: Step) -> bool:
    return is_python(step) or (step.status == "ok" and step.tool == "extract_data")


def _run(tool: str, args: Json, context: ToolContext) -> Step:
    code, settings = args["py_code"], context.settings
    if len(code) > MAX_CODE:
        raise Refused(f"The code is longer than {MAX_CODE:,} characters. Load data with extract_data instead.")

    def work(workspace: Workspace) -> Step:
        limits = {"max_rows": settings.max_rows, "max_bytes": settings.max_extract_mb << 20}
        outcome = workspace.perform(code, settings.timeout, do="run", code=code, **limits)
        step = Step(tool, args, "error" if outcome.error else "ok", _report(tool, outcome))
        step.files = [str(path) for path in (*outcome.pictures, *(path for _, path in outcome.written))]
        step.merges = outcome.reply.merges
        if not outcome.error and (table := outcome.reply.table):
            step.columns, step.rows, step.row_count = table.columns, table.rows[: settings.max_rows], table.row_count
            step.truncated = len(step.rows) < table.row_count
            if outcome.reply.frame:
                workspace.folders.take(outcome.reply.frame, result_file(context.folder, workspace.next_revision))
        return step

    return run_step(Call(tool, args), context, work)


def _report(tool: str, outcome: Outcome) -> str:
    """All that the code produced may quote the data, its error too. Only our own remarks stand outside the fence."""
    shown = [outcome.printed.rstrip("\n"), "" if outcome.error else outcome.reply.value]
    data = [cut("\n".join(filter(None, shown)), MAX_OUTPUT // 3 if outcome.error else MAX_OUTPUT, outcome.unprinted)]
    remarks: list[str] = []
    if outcome.error:
        (data if outcome.reply.error else remarks).append(outcome.error)
        remarks.append(UNDONE)
    elif outcome.captions:
        data.append(cut("\n".join(f"Saved {name}: {caption}" for name, caption in outcome.captions), MAX_OUTPUT))
    elif tool == "fig_inter" and not outcome.written:
        remarks.append("The code drew no figure.")
    if outcome.written:
        data.append(shorten(f"Files written: {', '.join(name for name, _ in outcome.written)}", 1000))
    remarks.append(shorten("\n".join(outcome.notes), 2000))
    produced = "\n".join(filter(None, data))
    return "\n".join(filter(None, [produced and fenced(produced), *remarks])) or "The code ran, and printed nothing."


def cut(text: str, limit: int, dropped: int = 0) -> str:
    """Keep both ends, on whole lines where there are lines, so that no number is shown in part."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-(limit // 3) :]
    head = head.rpartition("\n")[0] if "\n" in head[-300:] else head.rstrip("0123456789.")
    tail = tail.partition("\n")[2] if "\n" in tail[:300] else tail.lstrip("0123456789.")
    left_out = len(text) - len(head) - len(tail) + dropped
    return f"{head}\n[Output cut: about {left_out:,} characters are left out here.]\n{tail}"
