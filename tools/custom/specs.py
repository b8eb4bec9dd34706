"""The many ways to hand iQuery a tool, reduced to pairs of a callable and its schema."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from iquery.errors import SetupError
from iquery.records import Json
from iquery.secrets import redact
from iquery.text import one_line, shorten

_FUNCTION_KEYS = ("function", "func", "callable", "fn")
_SCHEMA_KEYS = ("functions", "tools", "schemas")

Pair = tuple[Any, Json]  # The second holds any of name, description and parameters.


def pairs(spec: Any) -> Iterator[Pair]:
    if isinstance(spec, str):
        yield from pairs(_imported(spec))
    elif isinstance(spec, Mapping):
        yield from _of_mapping(spec)
    elif isinstance(spec, list | tuple):
        yield from _of_sequence(spec)
    elif callable(spec) or isinstance(spec, BaseTool):
        yield spec, {}
    else:
        raise _not_a_tool(spec)


def _of_sequence(spec: list[Any] | tuple[Any, ...]) -> Iterator[Pair]:
    if len(spec) == 2:
        for first, second in (spec, spec[::-1]):
            if callable(first) and _is_schema(second):
                yield first, _declaration(second)
                return
            if _is_function_map(first) and isinstance(second, list | tuple) and all(map(_is_schema, second)):
                yield from _of_mapping({"function_map": first, "functions": second})
                return
    for each in spec:
        yield from pairs(each)


def _of_mapping(spec: Mapping[str, Any]) -> Iterator[Pair]:
    if "function_map" in spec:
        declarations = [_declaration(each) for key in _SCHEMA_KEYS for each in spec.get(key, ())]
        declared = {each.get("name"): each for each in declarations}
        if unknown := declared.keys() - spec["function_map"].keys():
            raise SetupError(f"The function map has no function for the schema {unknown.pop()!r}. Add one.")
        for name, function in spec["function_map"].items():
            yield function, declared.get(name, {"name": name})
    elif key := next((key for key in _FUNCTION_KEYS if callable(spec.get(key))), None):
        given = {name: spec[name] for name in ("name", "description", "parameters") if name in spec}
        yield spec[key], _declaration(spec.get("schema") or {}) | given
    elif _is_schema(spec):
        raise SetupError("A tool's schema was given without its function. Give the pair (function, schema).")
    else:
        for name, each in spec.items():
            for function, declaration in pairs(each):
                yield function, declaration | {"name": name}


def _declaration(schema: Mapping[str, Any]) -> Json:
    """Takes OpenAI's {"type": "function", ...}, the {"name", "parameters"} within it, or the parameters alone."""
    if isinstance(schema.get("function"), Mapping):
        schema = schema["function"]
    declaration = {key: schema[key] for key in ("name", "description") if isinstance(schema.get(key), str)}
    if "parameters" in schema or "input_schema" in schema:
        declaration["parameters"] = schema.get("parameters") or schema.get("input_schema") or {}
    elif "properties" in schema or schema.get("type", "function") != "function":
        declaration["parameters"] = {key: value for key, value in schema.items() if key not in declaration}
    return declaration


def _is_schema(spec: Any) -> bool:
    if not isinstance(spec, Mapping) or "function_map" in spec or any(callable(spec.get(k)) for k in _FUNCTION_KEYS):
        return False
    return not _is_function_map(spec) and not {"type", "properties", "parameters", "name"}.isdisjoint(spec)


def _is_function_map(spec: Any) -> bool:
    return isinstance(spec, Mapping) and all(map(callable, spec.values()))


def _imported(reference: str) -> Any:
    if ":" not in reference.strip(": "):
        raise SetupError(f"The tool {reference!r} must be written as package.module:name.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that a file there can't stand in for a library.
    importlib.invalidate_caches()
    try:
        return pkgutil.resolve_name(reference.strip())
    except Exception as error:
        cause = redact(one_line(f"{type(error).__name__}: {error}"))
        raise SetupError(f"The tool {reference!r} could not be loaded ({cause}). Check IQUERY_TOOLS.") from error


def _not_a_tool(spec: Any) -> SetupError:
    return SetupError(
        f"{shorten(redact(repr(spec)), 60)} is not a tool. "
        "Give a function, a LangChain tool, a pair (function, schema) or 'package.module:name'."
    )
