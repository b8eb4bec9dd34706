"""Real servers are untidy. This turns whatever came back into text and well-formed calls."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage

from iquery.models.storable import UNSTORABLE, is_storable, whole_characters
from iquery.models.written_calls import written_calls
from iquery.records import Json
from iquery.text import shorten
from iquery.values import decoded_arguments

UNNAMED = "unnamed"  # Stands for the tool of a call that is too garbled to name one.

# Some chat templates open the block in the prompt, so the reply only closes it; a reply that was cut never closes it.
_THINKING = re.compile(r"<think>(.*?)(?:</think>|\Z)|\A(.*?)</think>", re.DOTALL)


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
    context_window: int | None = None  # The most tokens that the server reads, where it tells.
    original: Json | None = None  # The message as it came. Store it, and pass it to `Model.reply` in `originals`.


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def read_reply(message: AIMessage, tool_names: Collection[str], *, cut_off: bool) -> Reply:
    raw = _text(str(message.text))
    text, calls, after = without_thinking(raw), declared_calls(message), ""
    if not calls:
        # What follows a call is dropped. It makes up the result, which the model would then trust over the real one.
        text, written, after = written_calls(text, tool_names)
        calls = [_call(name, arguments) for name, arguments in written]
    if cut_off and calls and not after:
        calls[-1].fault = "The call was cut off at the length limit. Send it again, shorter."
    usage = message.usage_metadata
    thoughts = [*_reasoning(message), *map("".join, _THINKING.findall(raw))]
    return Reply(
        text,
        calls,
        reasoning="\n".join(_text(thought).strip() for thought in thoughts).strip(),
        cut_off=cut_off,
        tokens=(usage["input_tokens"], usage["output_tokens"]) if usage else None,
        context_window=message.response_metadata.get("context_window"),
    )


def declared_calls(message: AIMessage) -> list[ProposedCall]:
    # LangChain completes the half-written JSON of a stream, which would run half a query. Read the pieces instead.
    declared = getattr(message, "tool_call_chunks", None) or [*message.tool_calls, *message.invalid_tool_calls]
    if older := message.additional_kwargs.get("function_call"):
        declared = declared or [{"name": older.get("name"), "args": older.get("arguments")}]
    return [_call(made["name"], made["args"], made.get("id")) for made in declared]


def plain_reasoning(fields: Json) -> str:
    return _text(fields.get("reasoning_content") or fields.get("reasoning"))


def _reasoning(message: AIMessage) -> list[Any]:
    if isinstance(message.content, str):
        return [plain_reasoning(message.additional_kwargs)]
    return [block.get("reasoning") for block in message.content_blocks if block["type"] == "reasoning"]


def _text(sent: object) -> str:
    return whole_characters(sent) if isinstance(sent, str) else ""


def _call(name: Any, arguments: Any, call_id: str | None = None) -> ProposedCall:
    parsed = decoded_arguments(arguments or {})
    call = ProposedCall(re.sub(r"[^\w-]", "_", str(name or UNNAMED), flags=re.ASCII)[:64], {}, _text(call_id))
    if not isinstance(parsed, dict):
        call.fault = f"The arguments are not a valid JSON object: {shorten(_text(str(arguments)), 300)}"
    elif not is_storable(parsed):
        call.fault = f"The arguments hold {UNSTORABLE}."
    else:
        call.args = parsed
    return call
