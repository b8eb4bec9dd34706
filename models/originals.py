"""Keeps a model's message as it came, with its reasoning and signatures, and puts it back into later requests."""

import hashlib
import json
from collections.abc import Mapping, Sequence

from langchain_core.messages import AIMessage, BaseMessage

from iquery.models.replies import declared_calls, plain_reasoning
from iquery.models.storable import is_storable
from iquery.models.tokens import fits
from iquery.records import Json

_SIGNED_BLOCKS = ("thinking", "redacted_thinking")
_METADATA = ("model_provider", "output_version")  # They tell a client how to read the content's blocks.
_REBUILT_FIELDS = ("tool_calls", "function_call", "refusal", "parsed")


def original_of(message: AIMessage, model: str, request: Sequence[BaseMessage], tools: Sequence[Json]) -> Json | None:
    """None where the text and the calls are all there is."""
    blocks = message.content if isinstance(message.content, list) else []
    fields = {
        name: value
        for name, value in message.additional_kwargs.items()
        if name not in _REBUILT_FIELDS and (any(value) if isinstance(value, list) else value)
    }
    original = {
        "model": model,
        "blocks": blocks,
        "call_ids": [call.id for call in declared_calls(message)],
        "fields": fields,
        "metadata": {name: value for name, value in message.response_metadata.items() if name in _METADATA},
        "request": _digest(request, tools) if any(map(_is_signed, blocks)) else None,
    }
    return original if (blocks or fields) and is_storable(original) else None


def with_originals(
    messages: Sequence[BaseMessage], tools: Sequence[Json], originals: Mapping[str, Json], model: str
) -> list[BaseMessage]:
    """Another model's reasoning is left out: it means nothing to this one, and its signature would be refused."""
    request: list[BaseMessage] = []
    for message in messages:
        original = originals.get(message.id or "")
        if isinstance(message, AIMessage) and original and original["model"] == model:
            message = _restored(message, original, request, tools)
        request.append(message)
    return request


def within_budget(
    originals: dict[str, Json], request: Sequence[BaseMessage], tools: Sequence[Json], budget: int
) -> dict[str, Json]:
    """Reasoning in plain text takes room like any other text, and is left out where the request has none to spare."""
    reasoning = {key: text for key, original in originals.items() if (text := plain_reasoning(original["fields"]))}
    if not reasoning or fits([*request, *map(AIMessage, reasoning.values())], tools, budget):
        return originals
    return {key: original for key, original in originals.items() if key not in reasoning}


def _restored(message: AIMessage, original: Json, before: Sequence[BaseMessage], tools: Sequence[Json]) -> AIMessage:
    # Blocks hold the calls under their ids. Claude's signed ones are also tied to all that came before them.
    same_calls = original["call_ids"] == [call["id"] for call in message.tool_calls]
    same_request = original["request"] is None or original["request"] == _digest(before, tools)
    update = {"additional_kwargs": original["fields"]}
    if original["blocks"] and same_calls and same_request:
        update |= {"content": original["blocks"], "response_metadata": original["metadata"]}
    return message.model_copy(update=update)


def _is_signed(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") in _SIGNED_BLOCKS


def _digest(messages: Sequence[BaseMessage], tools: Sequence[Json]) -> str:
    shown = [(message.type, message.content, getattr(message, "tool_calls", None)) for message in messages]
    return hashlib.sha256(json.dumps([tools, shown], sort_keys=True, default=str).encode()).hexdigest()[:16]
