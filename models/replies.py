"""Real servers are untidy. This turns whatever came back into text and well-formed calls."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage

from iquery.models.storable import UNSTORABLE, is_storable, whole_characters
from iquery.records import Json
from iquery.text import shorten
from iquery.values import decoded_arguments

# Some chat templates open the block in the prompt, so the reply only closes it; a reply that was cut never closes it.
_THINKING = re.compile(r"<think>(.*?)(?:</think>|\Z)|\A(.*?)</think>", re.DOTALL)
_TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?\s*([\[{].*?)```", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([\w-]+)"')


@dataclass
class ProposedCall:
    name: str
    args: Json
    id: str = ""
    fault: str | None = None  # Why it cannot run as it was sent.


@dataclass
class Reply:
    text: str
    calls: list[ProposedCall] = field(default_factory=list)
    reasoning: str = ""
    cut_off: bool = False  # At the length limit.
    tokens: tuple[int, int] | None = None  # In and out, where the server counted.
    original: Json | None = None  # The message as it came. Store it, and pass it to `Model.reply` in `originals`.


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def tidy(message: AIMessage, tool_names: Collection[str]) -> Reply:
    raw = _text(str(message.text) or message.additional_kwargs.get("refusal"))
    text, calls = without_thinking(raw), _declared_calls(message)
    if not calls:
        text, calls = _calls_in_text(text, tool_names)
    cut_off = message.response_metadata.get("finish_reason") == "length"
    if cut_off and calls:
        calls[-1].fault = "The call was cut off at the length limit. Send it again, shorter."
    usage = message.usage_metadata
    thoughts = [_text(message.additional_kwargs.get("reasoning_content")), *map("".join, _THINKING.findall(raw))]
    return Reply(
        text,
        calls,
        reasoning="\n".join(thought.strip() for thought in thoughts).strip(),
        cut_off=cut_off,
        tokens=(usage["input_tokens"], usage["output_tokens"]) if usage else None,
    )


def _text(sent: object) -> str:
    return whole_characters(sent) if isinstance(sent, str) else ""


def _declared_calls(message: AIMessage) -> list[ProposedCall]:
    # LangChain completes the half-written JSON of a stream, which would run half a query. Read the pieces instead.
    declared = getattr(message, "tool_call_chunks", None) or [*message.tool_calls, *message.invalid_tool_calls]
    if older := message.additional_kwargs.get("function_call"):
        declared = declared or [{"name": older.get("name"), "args": older.get("arguments")}]
    return [_call(made["name"], made["args"], made.get("id")) for made in declared]


def _call(name: Any, arguments: Any, call_id: str | None = None) -> ProposedCall:
    parsed = decoded_arguments(arguments or {})
    call = ProposedCall(re.sub(r"[^\w-]", "_", str(name or "unnamed"), flags=re.ASCII)[:64], {}, _text(call_id))
    if not isinstance(parsed, dict):
        call.fault = f"The arguments are not a valid JSON object: {shorten(_text(str(arguments)), 300)}"
    elif not is_storable(parsed):
        call.fault = f"The arguments hold {UNSTORABLE}."
    else:
        call.args = parsed
    return call


def _calls_in_text(text: str, tool_names: Collection[str]) -> tuple[str, list[ProposedCall]]:
    if tagged := _TAGGED_CALL.findall(text):
        calls = [call for body in tagged for call in _written_calls(body) or [_broken_call(body)]]
        return _TAGGED_CALL.sub("", text).strip(), calls
    # Untagged JSON may be part of an answer, so it is a call only where it names a tool.
    bare = re.search(r"^[\[{].*", text, re.DOTALL | re.MULTILINE)
    for found in [*_FENCED.finditer(text), *([bare] if bare else [])]:
        calls = _written_calls(found[found.lastindex or 0])
        if calls and all(call.name in tool_names for call in calls):
            return text.replace(found[0], "").strip(), calls
    return text, []


def _written_calls(body: str) -> list[ProposedCall]:
    parsed = _json(body)
    if isinstance(parsed, dict):
        parsed = parsed.get("tool_calls", [parsed])
    calls = []
    for item in parsed if isinstance(parsed, list) else []:
        made = item["function"] if isinstance(item, dict) and isinstance(item.get("function"), dict) else item
        if isinstance(made, dict) and (name := made.get("name") or made.get("tool")):
            calls.append(_call(name, made.get("arguments") or made.get("parameters") or made.get("args")))
    return calls


def _broken_call(body: str) -> ProposedCall:
    name = _NAME.search(body)
    return _call(name and name[1], body.strip() or "nothing")


def _json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)  # Models put real line breaks inside strings.
    except (ValueError, RecursionError):
        return None
