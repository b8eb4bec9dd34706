"""Ways to rewrite a request's messages for a provider that would refuse them. `quirks.py` says who needs which."""

import hashlib
import json
import re
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from iquery.prompts import prompt

# Keys of `additional_kwargs`, which the Chat Completions client sends as fields of the message.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")  # DeepSeek; vLLM and Ollama; OpenRouter.
RETURNED_FIELDS = (*REASONING_FIELDS, "extra_content")  # The last holds Gemini's signature.
CALL_FIELDS = "call_fields"  # The same fields, for each of its calls.

_PLACEHOLDER_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def alternating(messages: list[BaseMessage]) -> list[BaseMessage]:
    """Calls and results count as nobody's turn, so words from the assistant must come between them and the user's."""
    result: list[BaseMessage] = []
    for message in messages:
        last = result[-1] if result else SystemMessage("")
        if type(last) is type(message) and isinstance(message, HumanMessage | AIMessage):
            message = message.model_copy(update={"content": f"{result.pop().text}\n\n{message.text}".strip()})
        elif isinstance(last, ToolMessage) and isinstance(message, HumanMessage):
            result.append(AIMessage(prompt("filler_assistant")))
        elif isinstance(last, SystemMessage) and isinstance(message, AIMessage):
            result.append(HumanMessage(prompt("filler_user")))
        result.append(message)
    return result


def calls_as_text(messages: list[BaseMessage]) -> list[BaseMessage]:
    def told(message: BaseMessage) -> BaseMessage:
        if isinstance(message, ToolMessage):
            return HumanMessage(prompt("past_result", result=message.text))
        if isinstance(message, AIMessage) and message.tool_calls:
            calls = [
                prompt("past_call", tool=call["name"], arguments=json.dumps(call["args"], ensure_ascii=False))
                for call in message.tool_calls
            ]
            return AIMessage("\n".join([message.text, *calls]).strip())
        return message

    return list(map(told, messages))


def with_short_call_ids(messages: list[BaseMessage]) -> list[BaseMessage]:
    def short(call_id: Any) -> str:
        return call_id if re.fullmatch("[A-Za-z0-9]{9}", call_id) else hashlib.sha256(call_id.encode()).hexdigest()[:9]

    def renamed(message: BaseMessage) -> BaseMessage:
        if isinstance(message, ToolMessage):
            return message.model_copy(update={"tool_call_id": short(message.tool_call_id)})
        if isinstance(message, AIMessage):
            calls = [{**call, "id": short(call["id"])} for call in message.tool_calls]
            return message.model_copy(update={"tool_calls": calls})
        return message

    return list(map(renamed, messages))


def with_placeholder_signatures(messages: list[BaseMessage]) -> list[BaseMessage]:
    def signed(message: BaseMessage) -> BaseMessage:
        first, *rest = message.additional_kwargs.get(CALL_FIELDS) or [{}]
        return _with_fields(
            message, {**message.additional_kwargs, CALL_FIELDS: [_PLACEHOLDER_SIGNATURE | first, *rest]}
        )

    return list(map(signed, messages))


def with_empty_reasoning(messages: list[BaseMessage]) -> list[BaseMessage]:
    return [_with_fields(message, {"reasoning_content": "", **message.additional_kwargs}) for message in messages]


def without_reasoning(messages: list[BaseMessage]) -> list[BaseMessage]:
    return [
        _with_fields(message, {k: v for k, v in message.additional_kwargs.items() if k not in REASONING_FIELDS})
        for message in messages
    ]


def _with_fields(message: BaseMessage, fields: dict[str, Any]) -> BaseMessage:
    return message.model_copy(update={"additional_kwargs": fields}) if isinstance(message, AIMessage) else message
