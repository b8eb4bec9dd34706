"""The client for any OpenAI-compatible server, with the quirks of real ones."""

import json
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from iquery.errors import ModelError
from iquery.records import Json
from iquery.settings import Settings

REASONING = "reasoning_content"


@dataclass(frozen=True)
class Quirk:
    """When a server's refusal mentions `sign`, set the client's `field` to `value` and ask again."""

    sign: str
    field: str
    value: Any
    reason: str


QUIRKS = (
    Quirk("enable_thinking", "extra_body", {"enable_thinking": False}, "Hosted Qwen3 thinks only while it streams."),
    Quirk("stream_options", "stream_usage", False, "Older servers report no usage in a stream."),
    Quirk(REASONING, "always_send_reasoning", True, "DeepSeek wants the field on messages that it did not write."),
)


class EndpointChat(ChatOpenAI):
    """`ChatOpenAI` drops `reasoning_content` both ways, and some servers refuse a conversation without it."""

    always_send_reasoning: bool = False

    def adapt(self, refusal: str) -> bool:
        """Take on the quirk that a refusal points to. False where there is none left to try."""
        for quirk in QUIRKS:
            if quirk.sign in refusal and getattr(self, quirk.field) != quirk.value:
                setattr(self, quirk.field, quirk.value)
                return True
        return False

    def _get_request_payload(self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any) -> Json:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            if sent["role"] == "assistant" and (self.always_send_reasoning or REASONING in message.additional_kwargs):
                sent[REASONING] = message.additional_kwargs.get(REASONING, "")
        # The SDK walks each message and tool against its type hints, which costs more than all the rest of a turn.
        # What goes in `extra_body` is sent as it is.
        bulk = {name: payload.pop(name) for name in ("messages", "tools") if name in payload}
        return {**payload, "messages": [], "extra_body": {**(payload.get("extra_body") or {}), **bulk}}

    def _create_chat_result(self, response: Any, generation_info: Json | None = None) -> ChatResult:
        if hasattr(response, "model_dump"):
            response = response.model_dump(warnings=False)
        for choice in (response.get("choices") or ()) if isinstance(response, dict) else ():
            for call in choice["message"].get("tool_calls") or ():
                call["function"]["arguments"] = _as_object_text(call["function"].get("arguments"))
        result = super()._create_chat_result(response, generation_info)
        for generation, choice in zip(result.generations, response["choices"], strict=True):
            if reasoning := choice["message"].get(REASONING):
                generation.message.additional_kwargs[REASONING] = reasoning
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: Json, default_chunk_class: type, base_generation_info: Json | None
    ) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if converted and delta.get(REASONING):
            converted.message.additional_kwargs[REASONING] = delta[REASONING]
        return converted


def _as_object_text(arguments: Any) -> str:
    """LangChain sets aside arguments that are no JSON, but fails on JSON that is no object."""
    try:
        for _ in range(2):  # Some servers encode them twice, and some not at all.
            arguments = json.loads(arguments) if arguments and isinstance(arguments, str) else arguments
    except ValueError:
        return str(arguments)
    return json.dumps(arguments or {}) if not arguments or isinstance(arguments, dict) else f"({arguments})"


def endpoint_chat(name: str, settings: Settings) -> EndpointChat:
    if not settings.api_key and not settings.base_url:
        raise ModelError(
            f"The model {name!r} needs an endpoint. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, "
            "or use --model builtin."
        )
    return EndpointChat(
        model=name,
        base_url=settings.base_url,
        api_key=settings.api_key or SecretStr("none"),  # The SDK insists on one; a local server ignores it.
        timeout=settings.model_timeout,
        max_retries=0,  # `Model` retries, so that the user sees the wait.
        use_responses_api=False,
        stream_usage=True,
    )
