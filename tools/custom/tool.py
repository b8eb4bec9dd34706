"""The user's own tools. They are the user's code, so they run in iQuery's process, unconfined."""

import asyncio
import inspect
import json
import re
from collections.abc import Awaitable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from jsonschema import Draft202012Validator
from langchain_core.tools import BaseTool

from iquery.errors import IQueryError, SetupError, ToolError
from iquery.records import Json, Step
from iquery.secrets import redact
from iquery.text import one_line, shorten
from iquery.tools.custom.binding import Binding, of_langchain_tool, of_schema, of_signature
from iquery.tools.custom.specs import pairs
from iquery.tools.python.tool import MAX_OUTPUT, cut
from iquery.tools.python.worker.inside.display import plain_data, table
from iquery.tools.result_text import fenced, result_text
from iquery.tools.tool import Tool, ToolContext

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # What endpoints accept.


def user_tools(specs: Sequence[Any]) -> list[Tool]:
    """docs/tools.md lists the forms that a spec may take."""
    return [_tool(function, declaration) for function, declaration in pairs(specs)]


def _tool(function: Any, declaration: Json) -> Tool:
    inner = getattr(function, "func", None) or function
    name = (
        declaration.get("name") or getattr(function, "name", None) or getattr(inner, "__name__", type(inner).__name__)
    )
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SetupError(
            f"{name!r} can't name a tool: use up to 64 ASCII letters, digits, _ and -, as in {{'my_tool': function}}."
        )
    binding = _bind(name, function, declaration)

    def run(args: Json, context: ToolContext) -> Step:
        try:
            result = binding.call(json.loads(json.dumps(args)))  # A copy, so that the record stays what was approved.
            if inspect.isawaitable(result):
                result = _wait_for(result)
        except IQueryError:
            raise
        except (Exception, SystemExit) as error:
            raise ToolError(shorten(redact(f"{name} raised {type(error).__name__}: {error}"), 1500)) from error
        return _step(Step(name, args), result, context.settings.max_rows)

    description = declaration.get("description") or binding.description or name.replace("_", " ")
    return Tool(name, description, binding.parameters, run, repeatable=False)


def _bind(name: str, function: Any, declaration: Json) -> Binding:
    try:
        if isinstance(function, BaseTool):
            binding = of_langchain_tool(function)
        elif "parameters" in declaration:
            binding = of_schema(function, declaration["parameters"])
        else:
            binding = of_signature(function)
        Draft202012Validator.check_schema(binding.parameters)
        json.dumps(binding.parameters)
    except Exception as error:
        cause = shorten(one_line(str(error).partition("\n")[0]), 160)
        raise SetupError(
            f"The tool {name!r} has no usable schema ({cause}). Use types that JSON can hold, or give a valid schema."
        ) from error
    return binding


def _wait_for(result: Awaitable[Any]) -> Any:
    """In a thread of its own, since this one may be running a loop already, as Jupyter's is."""

    async def wait() -> Any:
        return await result

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, wait()).result()


def _step(step: Step, result: Any, max_rows: int) -> Step:
    if found := table(result, max_rows):
        step.columns, step.rows, step.row_count = found["columns"], found["rows"], found["row_count"]
        step.truncated = len(step.rows) < found["row_count"]
        text = result_text(step.columns, step.rows, row_count=step.row_count)
    elif result is None:
        text = "The tool ran, and returned nothing."
    else:
        value = plain_data(result)
        text = cut(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), MAX_OUTPUT)
        text = fenced(text) if text else "The tool returned empty text."
    step.output = redact(text).encode(errors="replace").decode()
    return step
