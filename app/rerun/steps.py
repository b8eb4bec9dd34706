"""Runs a script's steps again, in order."""

import ast
import builtins
from contextlib import suppress
from dataclasses import replace

from iquery.app.reports.labels import Labels
from iquery.app.rerun.copied import outdated_numbers
from iquery.events import report_progress
from iquery.graph.writing import TurnWriter
from iquery.records import Call, Finding, Step
from iquery.tools.python.tool import is_python, sets_variables
from iquery.tools.toolbox import Toolbox, refused_step

_BUILT_IN = {
    "sql_inter",
    "extract_data",
    "python_inter",
    "fig_inter",
    "search_schema",
    "query_metrics",
    "explain_change",
}
_ALWAYS_THERE = {*dir(builtins), "pd", "np", "plt"}


class StepRunner:
    def __init__(self, writer: TurnWriter, toolbox: Toolbox, say: Labels, *, call_tools: bool) -> None:
        self._writer, self._say, self._call_tools = writer, say, call_tools
        self._toolbox = toolbox
        self._then: list[Step] = []
        self._now: list[Step] = []
        self._stale: set[str] = set()  # Variables that a failed step may have left as they were before it.

    def run(self, old: Step) -> Step:
        """One that is held back is refused, with a warning that says why."""
        call, names = Call(old.tool, old.args), _variables(old)
        report_progress("Running the steps again")
        if reason := self._reason_to_hold_back(old):
            new = self._writer.add(replace(refused_step(call, reason), warnings=[Finding("not_rerun", reason)]))
        elif is_python(old) and (stale := names & self._stale):
            new = self._writer.add(refused_step(call, self._say("needs_failed", ", ".join(sorted(stale)))))
        else:
            new = self._writer.run(call)
        if new.status != "ok":
            self._stale |= names
        elif not is_python(old):
            self._stale -= names
        self._then.append(old)
        self._now.append(new)
        return new

    def _reason_to_hold_back(self, step: Step) -> str | None:
        is_users = step.tool not in _BUILT_IN or not self._toolbox.is_repeatable(step)
        if is_users and not self._call_tools:  # It may send mail, or cost money.
            return self._say("tool_skipped", step.tool)
        numbers = outdated_numbers(step, self._then, self._now)
        return self._say("copied", self._say("beside").join(numbers[:6])) if numbers else None


def _variables(step: Step) -> set[str]:
    """All that it names, as code can change a variable without assigning to it."""
    if not is_python(step):
        return {step.args["df_name"].strip()} if sets_variables(step) else set()
    with suppress(SyntaxError):
        return {node.id for node in ast.walk(ast.parse(step.code)) if isinstance(node, ast.Name)} - _ALWAYS_THERE
    return set(step.code.split())
