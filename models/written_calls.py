"""Calls that a model wrote into its text, as local ones do when the server fails to parse their format."""

import ast
import io
import json
import re
import tokenize
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from typing import Any

Written = tuple[str | None, Any]
"""A tool's name and its arguments. Those of a garbled call are its text, which the model is then told is no JSON."""

# Text between a chat template's own markers is a call, whatever it holds.
_MARKED = re.compile(
    r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)"  # Qwen, SmolLM, Hermes
    r"|\[TOOL_CALLS\](.*?)(?=\[TOOL_CALLS\]|\Z)"  # Mistral
    r"|<\|python_tag\|>(.*)"  # Llama
    r"|(<function=.*?(?:</function>|\Z))",  # Llama, Qwen Coder
    re.DOTALL,
)
_NAME_FIRST = re.compile(r"<function=([\w-]+)>(.*?)(?:</function>)?|([\w-]+)\[ARGS\](.*)", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=(\w+)>\s*(.*?)\s*</parameter>", re.DOTALL)
_NAME = re.compile(r"""["'](?:name|tool)["']\s*:\s*["']([\w-]+)["']""")
_END_OF_DICTIONARY = re.compile(r"\}\s*\}+")
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
# Unmarked text may be part of an answer. It is a call only where it stands apart and names a tool.
_APART = (
    re.compile(r"```\w*\s*(.*?)(?:```|\Z)", re.DOTALL),
    re.compile(r"((?:^\[?\w+\(|^[\[{]|(?<=: )\{).*)", re.DOTALL | re.MULTILINE),
)


def written_calls(text: str, tool_names: Collection[str]) -> tuple[str, list[Written], str]:
    """The text before the calls, the calls, and the text after them."""
    bodies = {found: "".join(found.groups("")).strip() for found in _MARKED.finditer(text)}
    calls = {found: _calls(body) or [_garbled(body)] for found, body in bodies.items() if body}
    for pattern in () if calls else _APART:
        for found in pattern.finditer(text):
            body = found[1].strip()
            written = _calls(body) or ([_garbled(body)] if body.startswith(("{", "[")) else [])
            if calls and text[[*calls][-1].end() : found.start()].strip():
                break  # After more prose, a call is an example, or builds on a result that was made up.
            if written and all(name in tool_names for name, _ in written):
                calls[found] = written
        if calls:
            break
    calls = calls or {found: [_garbled("")] for found in bodies}  # An empty marker counts only where it is alone.
    if not (places := list(calls)):
        return text, [], ""
    before, after = text[: places[0].start()].strip(), text[places[-1].end() :].strip()
    return before, [call for written in calls.values() for call in written], after


def _calls(body: str) -> list[Written]:
    if found := _NAME_FIRST.fullmatch(body):
        arguments = found[2] or found[4] or ""
        parameters = {name: _parameter(value) for name, value in _PARAMETER.findall(arguments)}
        return [(found[1] or found[3], parameters or arguments.strip())]
    return _described_calls(body) or _python_calls(body)


def _parameter(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if text.startswith(("[", "{")):
            return json.loads(text)
    return text


def _described_calls(body: str) -> list[Written]:
    """One value, or several in a row. What follows them is dropped: it is a result that the model made up."""
    items: list[Any] = []
    with suppress(*_UNREADABLE):
        while body.startswith(("{", "[")):
            value, end = _first_value(body)
            value = value.get("tool_calls", [value]) if isinstance(value, dict) else value
            items += value if isinstance(value, list) else []
            body = body[end:].lstrip(",; \n")
    made = [
        item["function"] if isinstance(item.get("function"), dict) else item for item in items if type(item) is dict
    ]
    return [
        (str(name), call.get("arguments") or call.get("parameters") or call.get("args"))
        for call in made
        if (name := call.get("name") or call.get("tool"))
    ]


def _first_value(body: str) -> tuple[Any, int]:
    """And where it ends. Some templates show the tools as Python's dictionaries, and the model follows suit."""
    if body.startswith("{'") and (end := _END_OF_DICTIONARY.search(body)):
        return ast.literal_eval(_parsed(body[: end.end()])), end.end()
    return json.JSONDecoder(strict=False).raw_decode(body)  # Models put real line breaks inside strings.


def _python_calls(body: str) -> list[Written]:
    """`tool(name="value")`, or a list of those."""
    with suppress(*_UNREADABLE):
        tree = _parsed(body)
        return [
            (call.func.id, {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords})
            for call in (tree.elts if isinstance(tree, ast.List) else [tree])
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
        ]
    return []


def _parsed(code: str) -> ast.expr:
    """Python would join the strings on each side of SQL's doubled quote, and so drop the quote."""
    tree = ast.parse(code, mode="eval").body
    kinds = [token.type for token in tokenize.generate_tokens(io.StringIO(code).readline)]
    if (tokenize.STRING, tokenize.STRING) in pairwise(kinds):
        raise ValueError(code)
    return tree


def _garbled(body: str) -> Written:
    name = _NAME.search(body)
    return name[1] if name else None, f"<{body}>"  # Never valid JSON, which the body alone may be.
