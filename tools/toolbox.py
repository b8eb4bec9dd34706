"""The tools of one dataset: what the model is offered, and how a call becomes a step whatever happens."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from iquery.data.dataset import Dataset
from iquery.errors import IQueryError, Refused, SetupError, ToolError
from iquery.records import Call, Json, Step
from iquery.secrets import redact
from iquery.text import shorten
from iquery.tools.conversation import PROPOSE_PLAN, STEERING
from iquery.tools.extract.tool import extract_tool
from iquery.tools.metrics import explain_change_tool, query_metrics_tool
from iquery.tools.python.tool import python_tools
from iquery.tools.search import search_tool
from iquery.tools.sql.tool import sql_tool
from iquery.tools.tool import Tool, ToolContext


class Toolbox:
    def __init__(self, dataset: Dataset, own_tools: Sequence[Tool] = ()) -> None:
        tools = [sql_tool(dataset), extract_tool(dataset), *python_tools(), search_tool(), *STEERING]
        self._tools = {tool.name: tool for tool in tools}
        for tool in own_tools:
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise SetupError(f"There is already a tool named {tool.name!r}. Give yours another name.")
        for tool in (query_metrics_tool(dataset), explain_change_tool()):
            self._tools.setdefault(tool.name, tool)

    def schemas(self, question: str = "", *, planning: bool = False) -> list[Json]:
        offers = ((tool, tool.offer(question)) for tool in self._tools.values() if planning or tool is not PROPOSE_PLAN)
        return [replace(tool, description=tool.description + more).schema for tool, more in offers if more is not None]

    def compiled(self, call: Call) -> Call:
        """As it is shown for approval. One that does not compile will fail with the cause, and run nothing."""
        compile_call = self._tools[call.tool].compile
        with suppress(ToolError):
            return compile_call(call.args) if compile_call else call
        return call

    def fault(self, call: Call, *, planning: bool = False) -> str | None:
        """Why the call cannot run as it stands, or None."""
        tool = self._tools.get(call.tool)
        if tool is None or (tool is PROPOSE_PLAN and not planning):
            names = ", ".join(schema["function"]["name"] for schema in self.schemas(planning=planning))
            return f"There is no tool {call.tool!r}. The tools are: {names}."
        problem = _argument_problem(call.args, tool.parameters)
        if not problem and tool in STEERING and not str(call.args[name := tool.parameters["required"][0]]).strip():
            problem = f"{name} is empty"  # The user would be shown nothing.
        return problem and f"The arguments of {call.tool} are wrong: {problem}."

    def is_repeatable(self, call: Call) -> bool:
        return call.tool not in self._tools or self._tools[call.tool].repeatable

    def run(self, call: Call, context: ToolContext) -> Step:
        """A failure becomes a failed step, for the model to fix. Only what no rewrite could fix is raised."""
        if fault := self.fault(call):
            return failed_step(call, fault)
        started = time.perf_counter()
        try:
            step = self._tools[call.tool].run(call.args, context)
        except SetupError:
            raise
        except Exception as error:
            step = step_of_error(call, error)
        step.tool, step.seconds = call.tool, round(time.perf_counter() - started, 3)
        step.args = step.args if step.sql else call.args  # A compiled call has gained its source.
        return step


def runs_code(call: Call) -> bool:
    """Whether the call needs approval where approval is on. A search of the schema only reads the catalog."""
    return call.tool != "search_schema"


def failed_step(call: Call, cause: str) -> Step:
    return Step(call.tool, call.args, "error", f"Error: {cause}")


def refused_step(call: Call, cause: str) -> Step:
    return Step(call.tool, call.args, "refused", f"Refused: {cause}")


def step_of_error(call: Call, error: Exception) -> Step:
    cause = str(error) if isinstance(error, IQueryError) else f"{type(error).__name__}: {error}"
    return (refused_step if isinstance(error, Refused) else failed_step)(call, shorten(redact(cause), 3000))


def _argument_problem(args: Json, schema: Json) -> str | None:
    error = best_match(Draft202012Validator(schema).iter_errors(args))
    if error is None:
        return None
    path = ".".join(map(str, error.absolute_path))
    return shorten(f"{path}: {error.message}" if path else error.message, 400)
