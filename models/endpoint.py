"""The client for OpenAI and for any server that speaks its API."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage, convert_to_openai_messages
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from openai import OpenAIError, Stream

from iquery.models.history import CALL_FIELDS, RETURNED_FIELDS
from iquery.records import Json


class EndpointChat(ChatOpenAI):
    """On Chat Completions, `ChatOpenAI` drops all that OpenAI itself does not send, and some servers need it back."""

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        if self.use_responses_api:
            return super()._generate(messages, stop, run_manager, **kwargs)
        first, *rest = self._complete(messages, **kwargs)
        return ChatResult(generations=[ChatGeneration(message=sum(rest, first))])

    def _stream(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        if self.use_responses_api:
            yield from super()._stream(messages, *args, **kwargs)
            return
        usage = {"stream_options": {"include_usage": True}} if self.stream_usage else {}
        for chunk in self._complete(messages, **{**kwargs, **usage, "stream": True}):
            yield ChatGenerationChunk(message=chunk)

    def _complete(self, messages: list[BaseMessage], stop: Any = None, **options: Any) -> Iterator[AIMessageChunk]:
        """The text as it comes, and then all the rest. A whole reply is read as a stream of one event."""
        completion = _Completion()
        request = {"model": self.model_name, "messages": list(map(_as_sent, messages)), "extra_body": self.extra_body}
        for event in self._events({**request, **options}):
            yield AIMessageChunk(content=completion.add(event))
        if completion.finish_reason or not completion.streamed:
            yield completion.last_chunk(self._ollama_window() if completion.fingerprint == "fp_ollama" else None)

    def _events(self, request: Json) -> Iterator[Any]:
        with closing(self.client.with_raw_response.create(**request).http_response) as response:
            if request.get("stream") and "json" not in response.headers.get("content-type", ""):
                yield from Stream(cast_to=object, response=response, client=self.root_client)
            else:  # An error may come as plain JSON, with the status 200, where a stream was asked for.
                yield json.loads(response.read())

    def _ollama_window(self) -> int | None:
        """Ollama drops the messages that pass its window, and says so nowhere in the reply."""
        try:
            loaded = self.root_client.get(str(self.root_client.base_url.join("../api/ps")), cast_to=object)
        except OpenAIError:
            return None
        names = (self.model_name, f"{self.model_name}:latest")
        models = loaded.get("models", []) if isinstance(loaded, dict) else []
        return next((model.get("context_length") for model in models if model.get("name") in names), None)


def _as_sent(message: BaseMessage) -> Json:
    sent: Json = convert_to_openai_messages(message)
    for call, fields in zip(sent.get("tool_calls", ()), message.additional_kwargs.get(CALL_FIELDS, ()), strict=False):
        call.update(fields)
    if sent.get("tool_calls"):
        sent["content"] = sent["content"] or None
    return sent | {name: value for name, value in message.additional_kwargs.items() if name in RETURNED_FIELDS}


class _Completion:
    """Puts a reply together from its events."""

    def __init__(self) -> None:
        self.fields: Json = {}
        self.calls: list[Json] = []
        self.usage: Json = {}
        self.finish_reason: str | None = None
        self.fingerprint: str | None = None
        self.streamed = True

    def add(self, event: Any) -> str:
        """Returns the new text. An event that is an error, or a list around one, is raised."""
        if not isinstance(event, dict) or event.get("error"):
            raise ValueError(event)
        self.usage = event.get("usage") or self.usage  # Gemini repeats it in every event, so it must not be added up.
        self.fingerprint = event.get("system_fingerprint") or self.fingerprint
        choice = (event.get("choices") or [{}])[0]
        if choice.get("error"):
            raise ValueError(choice)
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.streamed &= "delta" in choice or "message" not in choice
        part = choice.get("delta") or choice.get("message") or {}
        _extend(self.fields, {name: part.get(name) for name in (*RETURNED_FIELDS, "refusal")})
        older = [{"index": 0, "function": part["function_call"]}] if part.get("function_call") else []
        for piece in part.get("tool_calls") or older:
            self._add_to_call(piece)
        content = part.get("content") or ""
        return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)

    def _add_to_call(self, piece: Json) -> None:
        """Gemini gives no index, and some servers give every call the same one. So a new name or id begins a call."""
        function, index = piece.get("function") or {}, piece.get("index")
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        repeats_id = call and piece.get("id") and piece["id"] == call["id"] and index is not None
        if not call or not self.streamed or (function.get("name") and call["name"] and not repeats_id):
            call = {"index": index, "id": None, "name": None, "args": "", "fields": {}}
            self.calls.append(call)
        arguments = function.get("arguments") or ""
        call["id"], call["name"] = call["id"] or piece.get("id"), call["name"] or function.get("name")
        call["args"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        _extend(call["fields"], {name: piece.get(name) for name in RETURNED_FIELDS})

    def last_chunk(self, window: int | None) -> AIMessageChunk:
        sent, got = self.usage.get("prompt_tokens") or 0, self.usage.get("completion_tokens") or 0
        return AIMessageChunk(
            content="",
            tool_call_chunks=[
                tool_call_chunk(name=call["name"], args=call["args"], id=call["id"], index=index)
                for index, call in enumerate(self.calls)
            ],
            additional_kwargs={**self.fields, CALL_FIELDS: [call["fields"] for call in self.calls]},
            response_metadata={"finish_reason": self.finish_reason or "stop", "context_window": window},
            usage_metadata=UsageMetadata(input_tokens=sent, output_tokens=got, total_tokens=sent + got)
            if self.usage
            else None,
        )


def _extend(fields: Json, more: Json) -> None:
    for name, value in more.items():
        if value is not None:
            fields[name] = fields[name] + value if name in fields and isinstance(value, str | list) else value
