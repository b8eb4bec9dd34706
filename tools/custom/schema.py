"""Schemas as people write them for function maps, made into valid JSON Schema."""

from typing import Any

from iquery.records import Json

_TYPES = {
    **dict.fromkeys(("dict", "object", "map", "mapping"), "object"),
    **dict.fromkeys(("list", "array", "tuple", "set"), "array"),
    **dict.fromkeys(("str", "string", "text"), "string"),
    **dict.fromkeys(("int", "integer", "long"), "integer"),
    **dict.fromkeys(("float", "number", "double", "decimal"), "number"),
    **dict.fromkeys(("bool", "boolean"), "boolean"),
    **dict.fromkeys(("none", "nonetype", "null"), "null"),
}
_ONE_SCHEMA = ("items", "additionalProperties", "not")
_LISTS_OF_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")


def tidy(loose: Any) -> Any:
    if isinstance(loose, str | type):  # {"x": "int"}
        loose = {"type": loose}
    if not isinstance(loose, dict):
        return loose
    schema: Json = dict(loose)
    if isinstance(schema.get("title"), str):
        del schema["title"]  # It repeats the name, in every request.
    if isinstance(schema.get("items"), list):
        listed = schema.pop("items")
        schema |= {"items": listed[0]} if len(listed) == 1 else {"prefixItems": listed}
    schema |= {key: tidy(schema[key]) for key in _ONE_SCHEMA if key in schema}
    schema |= {key: [tidy(each) for each in schema[key]] for key in _LISTS_OF_SCHEMAS if key in schema}
    for key in _MAPS_OF_SCHEMAS:
        if isinstance(schema.get(key), dict):
            schema[key] = {name: tidy(each) for name, each in schema[key].items()}
    if kind := _type(schema.pop("type", "object" if "properties" in schema else None)):
        schema = {"type": kind, **schema}
    if kind == "array":
        schema.setdefault("items", {})  # OpenAI rejects an array without it.
    schema.pop("required", None)
    if required := _required(loose):
        schema["required"] = required
    return schema


def _type(loose: Any) -> str | list[str] | None:
    """None, which allows any value, for a type that JSON has no word for."""
    if isinstance(loose, list):
        kinds = [_type(each) for each in loose]
        return list(dict.fromkeys(map(str, kinds))) if all(kinds) else None
    name = loose.__name__ if isinstance(loose, type) else str(loose or "")
    return _TYPES.get(name.partition("[")[0].strip().lower())


def _required(loose: Json) -> list[str]:
    properties, listed = loose.get("properties"), loose.get("required")
    if not isinstance(properties, dict):
        return []
    names = [listed] if isinstance(listed, str) else listed if isinstance(listed, list | tuple) else []
    flagged = [name for name, each in properties.items() if isinstance(each, dict) and each.get("required") is True]
    return [name for name in dict.fromkeys([*names, *flagged]) if name in properties]
