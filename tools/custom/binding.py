"""How a call's JSON arguments reach a user's function."""

import inspect
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from iquery.errors import ToolError
from iquery.records import Json
from iquery.text import one_line
from iquery.tools.custom.schema import tidy

_SECTION = re.compile(r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|Examples?|参数|返回)\s*[:：]?$|:\w+.*:)", re.M)
_GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass
class Binding:
    description: str
    parameters: Json
    call: Callable[[Json], Any]


def of_langchain_tool(tool: Any) -> Binding:
    from langchain_core.utils.function_calling import convert_to_openai_function

    def call(args: Json) -> Any:
        only_async = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
        return tool.ainvoke(args) if only_async else tool.invoke(args)

    return Binding(tool.description, _object(tidy(convert_to_openai_function(tool)["parameters"])), call)


def of_signature(function: Callable[..., Any]) -> Binding:
    """The arguments arrive as the annotations say: a date as a date, a dataclass as a dataclass."""
    doc, parameters = _doc(function), _named_parameters(function)
    hints = typing.get_type_hints(_underlying(function), include_extras=True)
    fields: dict[str, Any] = {}
    for position, each in enumerate(parameters):  # By alias, since pydantic keeps names such as `schema` to itself.
        hint = hints.get(each.name, Any)
        texts = [_parameter_doc(doc, each.name), *getattr(hint, "__metadata__", ())]
        options: Json = next(({"description": text} for text in texts if text and isinstance(text, str)), {})
        default = ... if each.default is each.empty else each.default
        if isinstance(default, FieldInfo):  # `n: int = Field(3, gt=0)`
            fields[f"field_{position}"] = (Annotated[hint, Field(alias=each.name, **options)], default)
        else:
            fields[f"field_{position}"] = (hint, Field(default, alias=each.name, **options))
    model = create_model("Arguments", __config__={"extra": "allow" if _takes_any(function) else "forbid"}, **fields)

    def call(args: Json) -> Any:
        try:
            checked = model.model_validate(args)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
            raise ToolError(f"The arguments are not valid. {'; '.join(faults)}.") from None
        values = {each.name: getattr(checked, field) for each, field in zip(parameters, fields, strict=True)}
        return _call(function, parameters, values | (checked.model_extra or {}))

    return Binding(_summary(doc), _object(tidy(model.model_json_schema())), call)


def of_schema(function: Callable[..., Any], loose: Any) -> Binding:
    schema, parameters, summary = tidy(loose), _named_parameters(function), _summary(_doc(function))
    if schema.get("type", "object") != "object":  # A model's arguments are always an object.
        name = parameters[0].name if parameters else "items"
        shared = {key: schema.pop(key) for key in ("$defs", "definitions") if key in schema}
        wrapped = {"type": "object", "properties": {name: schema}, "required": [name], **shared}
        return Binding(summary, wrapped, lambda args: _call(function, parameters, {name: args[name]}))

    schema = _object(schema)
    needed = [each for each in parameters if each.default is each.empty] or parameters
    if len(needed) == 1 and not any(each.name in schema["properties"] for each in parameters):
        whole = needed[0].name
        if schema["properties"] or needed[0].default is needed[0].empty:
            return Binding(summary, schema, lambda args: _call(function, parameters, {whole: args}))
    return Binding(summary, schema, lambda args: _call(function, parameters, args))


def _object(schema: Json) -> Json:
    return {"type": "object", "properties": {}} | schema


def _call(function: Callable[..., Any], parameters: list[inspect.Parameter], values: Json) -> Any:
    by_place = [each.name for each in parameters if each.kind is each.POSITIONAL_ONLY and each.name in values]
    by_name = {name: value for name, value in values.items() if name not in by_place}
    return function(*(values[name] for name in by_place), **by_name)


def _named_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """What a partial has bound stays out of the schema: it may well be a key."""
    bound = getattr(function, "keywords", {})
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if each.kind not in _GATHERING and each.name not in bound]


def _takes_any(function: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())


def _underlying(function: Any) -> Any:
    function = getattr(function, "func", function)
    return function if inspect.isroutine(function) or inspect.isclass(function) else function.__call__


def _doc(function: Any) -> str:
    return inspect.getdoc(getattr(function, "func", function)) or ""


def _summary(doc: str) -> str:
    return one_line(_SECTION.split(doc)[0])


def _parameter_doc(doc: str, name: str) -> str:
    """From a docstring in the style of Sphinx, numpy or Google."""
    more = r"(?:\n\1[ \t]+\S.*)*"
    styles = (
        rf"^([ \t]*):param (?:\S+ )?{name}:(.*{more})",
        rf"^([ \t]*){name} : .*({more})",
        rf"^([ \t]*){name}(?: ?\(.*?\))?[:：](.*{more})",
    )
    return next((one_line(found[2]) for style in styles if (found := re.search(style, doc, re.M))), "")
