"""How a call's JSON arguments reach a user's function."""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import docstring_parser
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import TypeAdapter, ValidationError

from iquery.errors import ToolError
from iquery.records import Json
from iquery.text import one_line
from iquery.tools.custom.schema import tidy


@dataclass
class Binding:
    description: str
    parameters: Json
    call: Callable[[Json], Any]


def of_langchain_tool(tool: BaseTool) -> Binding:
    def call(args: Json) -> Any:
        only_async = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
        return tool.ainvoke(args) if only_async else tool.invoke(args)

    return Binding(tool.description, _object(tidy(convert_to_openai_function(tool)["parameters"])), call)


def of_signature(function: Callable[..., Any]) -> Binding:
    """The arguments arrive as the annotations say: a date as a date, a dataclass as a dataclass."""
    parameters, doc = _parameters(function), _docstring(function)
    inner: Any = getattr(function, "func", function)
    hints = typing.get_type_hints(inner if hasattr(inner, "__name__") else inner.__call__, include_extras=True)

    def arguments(**values: Any) -> Json:
        """Has the function's parameters, for pydantic to describe and validate, and none of its effects."""
        return values

    by_name = [each if each.kind is each.VAR_KEYWORD else each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    arguments.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    arguments.__annotations__ = {each.name: hints.get(each.name, Any) for each in parameters}
    adapter: TypeAdapter[Json] = TypeAdapter(arguments)  # type: ignore[arg-type]
    schema = _object(tidy(adapter.json_schema()))
    descriptions = {each.arg_name: each.description for each in doc.params}
    for name, described in schema["properties"].items():
        texts = (descriptions.get(name), *getattr(hints.get(name), "__metadata__", ()))
        if text := next((text for text in texts if text and isinstance(text, str)), None):
            described.setdefault("description", one_line(text))

    def call(args: Json) -> Any:
        try:
            values = adapter.validate_python(args)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
            raise ToolError(f"The arguments are not valid. {'; '.join(faults)}.") from None
        return _call(function, values)

    return Binding(one_line(doc.description or ""), schema, call)


def of_schema(function: Callable[..., Any], loose: Any) -> Binding:
    schema, summary = tidy(loose), one_line(_docstring(function).description or "")
    parameters = [each for each in _parameters(function) if each.kind is not each.VAR_KEYWORD]
    if schema.get("type", "object") != "object":  # A model's arguments are always an object.
        name = parameters[0].name if parameters else "items"
        shared = {key: schema.pop(key) for key in ("$defs", "definitions") if key in schema}
        wrapped = {"type": "object", "properties": {name: schema}, "required": [name], **shared}
        return Binding(summary, wrapped, lambda args: _call(function, {name: args[name]}))

    schema = _object(schema)
    needed = [each for each in parameters if each.default is each.empty] or parameters
    if len(needed) == 1 and not any(each.name in schema["properties"] for each in parameters):
        whole = needed[0].name
        if schema["properties"] or needed[0].default is needed[0].empty:
            return Binding(summary, schema, lambda args: _call(function, {whole: args}))
    return Binding(summary, schema, lambda args: _call(function, args))


def _object(schema: Json) -> Json:
    return {"type": "object", "properties": {}} | schema


def _call(function: Callable[..., Any], values: Json) -> Any:
    positional = [each.name for each in _parameters(function) if each.kind is each.POSITIONAL_ONLY]
    by_name = {name: value for name, value in values.items() if name not in positional}
    return function(*(values[name] for name in positional if name in values), **by_name)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """What a partial has bound stays out of the schema: it may well be a key."""
    bound = getattr(function, "keywords", {})
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if each.kind is not each.VAR_POSITIONAL and each.name not in bound]


def _docstring(function: Any) -> docstring_parser.Docstring:
    return docstring_parser.parse(inspect.getdoc(getattr(function, "func", function)) or "")
