"""Stand-ins for providers. Each takes the usual script, answers in its format, and refuses what its provider does."""

import copy
import json
import re
import uuid

from support.endpoint import Endpoint, Failure, Raw

THOUGHT = "Let me think."


def _token():
    return uuid.uuid4().hex


def _calls(message):
    return message.get("tool_calls") or []


def _current_turn(messages):
    return messages[max(n for n, message in enumerate(messages) if message["role"] == "user") :]


class Gemini(Endpoint):
    model = "gemini-3.8-flash"

    def __init__(self):
        super().__init__()
        self.signatures = {}

    def fault(self, path, request):
        for message in filter(_calls, _current_turn(request["messages"])):
            first = message["tool_calls"][0]
            signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            if not signature:
                return "Function call is missing a thought_signature in functionCall parts."
            if signature != "skip_thought_signature_validator" and signature not in self.signatures:
                return "Corrupted thought signature."
        return super().fault(path, request)

    def failure(self, failure):
        return Raw([{"error": {"code": failure.status, "message": failure.message, "status": "X"}}], failure.status)

    def success(self, reply, request):
        reply = copy.deepcopy(reply)
        for made in _calls(reply.message)[:1]:
            self.signatures[signature := _token()] = made
            made["extra_content"] = {"google": {"thought_signature": signature}}
        if not request.get("stream"):
            return super().success(reply, request)
        usage = {"prompt_tokens": self.tokens_read(request), "completion_tokens": 10}
        deltas = [{"content": reply.message["content"]}, *({"tool_calls": [made]} for made in _calls(reply.message))]
        choices = [
            *({"delta": delta} for delta in deltas),
            {"finish_reason": reply.finish_reason.replace("tool_calls", "stop")},
        ]
        return Raw(events=[*({"choices": [choice], "usage": usage} for choice in choices), "[DONE]"])


class DeepSeek(Endpoint):
    model = "deepseek-flash"
    field = "reasoning_content"

    def fault(self, path, request):
        if any(self.field not in message for message in filter(_calls, request["messages"])):
            return "The `reasoning_content` in the thinking mode must be passed back to the API."
        return super().fault(path, request)

    def success(self, reply, request):
        reply = copy.deepcopy(reply)
        reply.message[self.field] = THOUGHT
        return super().success(reply, request)


class Vllm(DeepSeek):
    model = "qwen3:8b"
    field = "reasoning"
    fault = Endpoint.fault


class Mistral(Endpoint):
    """Devstral's template, as llama.cpp applies it."""

    model = "devstral-2"

    def fault(self, path, request):
        messages = request["messages"]
        spoken = [m for m in messages if m["role"] == "user" or (m["role"] == "assistant" and not _calls(m))]
        if any((message["role"] == "user") != (n % 2 == 0) for n, message in enumerate(spoken)):
            return Failure(500, "Conversation roles must alternate user and assistant roles except for tool calls.")
        if not all(message["content"] for message in spoken) or messages[-1]["role"] == "assistant":
            return "Expected an assistant message with content, and a last message from the user or a tool."
        if any(not re.fullmatch("[a-zA-Z0-9]{9}", made["id"]) for message in messages for made in _calls(message)):
            return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
        return super().fault(path, request)


class Ollama(Endpoint):
    """Drops the oldest messages that pass its window, and says nothing."""

    model = "qwen3:8b"
    window = 4096

    def tokens_read(self, request):
        system, *rest = request["messages"]
        while len(rest) > 1 and len(json.dumps([system, rest])) // 4 > self.window:
            rest.pop(0)
        return min(self.window, len(json.dumps([system, rest])) // 4)

    def success(self, reply, request):
        raw = super().success(reply, request)
        for part in raw.events[:-1] if raw.events else [raw.body]:
            part["system_fingerprint"] = "fp_ollama"
        return raw

    def get(self, path):
        loaded = {"models": [{"name": self.model, "context_length": self.window}]}
        return Raw(loaded) if path == "/api/ps" else super().get(path)


class OpenAI(Endpoint):
    """A current model, which takes tools only through the Responses API."""

    model = "gpt-6.2-sol"

    def __init__(self):
        super().__init__()
        self.reasoning_of = {}  # By the id of the call that followed it.

    def fault(self, path, request):
        if not path.endswith("/responses"):
            return "Function tools with reasoning_effort are not supported here. Please use /v1/responses instead."
        items = request["input"]
        replayed = {item["id"]: item.get("encrypted_content") for item in items if item["type"] == "reasoning"}
        for item, following in zip(items, [*items[1:], {}], strict=True):
            needed = self.reasoning_of.get(item.get("id"))
            if needed and replayed.get(needed["id"]) != needed["encrypted_content"]:
                return "Item of type 'function_call' was provided without its required 'reasoning' item."
            if item["type"] == "reasoning" and following.get("role", "assistant") != "assistant":
                return "Item of type 'reasoning' was provided without its required following item."
        made, answered = (
            [i["call_id"] for i in items if i["type"] == t] for t in ("function_call", "function_call_output")
        )
        return None if sorted(made) == sorted(answered) else "No tool output found for function call."

    def success(self, reply, request):
        summary = [{"type": "summary_text", "text": THOUGHT}]
        reasoning = {"type": "reasoning", "id": f"rs_{_token()}", "summary": summary, "encrypted_content": _token()}
        output = [reasoning]
        if text := reply.message["content"]:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{_token()}", "role": "assistant", "content": content})
        for made in _calls(reply.message):
            output.append({"type": "function_call", "id": f"fc_{_token()}", "call_id": made["id"], **made["function"]})
            self.reasoning_of[output[-1]["id"]] = reasoning
        early = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish_reason)
        read = self.tokens_read(request)
        response = {
            "id": f"resp_{_token()}",
            "object": "response",
            "created_at": 0,
            "model": request["model"],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "output": output,
            "status": "incomplete" if early else "completed",
            "incomplete_details": early and {"reason": early},
            "usage": {"input_tokens": read, "output_tokens": 10, "total_tokens": read + 10},
        }
        return Raw(events=list(self._events(response))) if request.get("stream") else Raw(response)

    def _events(self, response):
        yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}
        for index, item in enumerate(response["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            empty = {"summary": [], "encrypted_content": None, "content": [], "arguments": ""}
            begun = {name: empty.get(name, value) for name, value in item.items()}
            yield {"type": "response.output_item.added", **at, "item": begun}
            if item["type"] == "reasoning":
                at["summary_index"] = 0
                yield {
                    "type": "response.reasoning_summary_part.added",
                    **at,
                    "part": {"type": "summary_text", "text": ""},
                }
                yield {"type": "response.reasoning_summary_text.delta", **at, "delta": THOUGHT}
            elif item["type"] == "message":
                text, at["content_index"] = item["content"][0]["text"], 0
                yield {"type": "response.output_text.delta", **at, "delta": text}
                yield {"type": "response.output_text.done", **at, "text": text}
            else:
                yield {"type": "response.function_call_arguments.delta", **at, "delta": item["arguments"]}
            yield {"type": "response.output_item.done", **at, "item": item}
        yield {"type": f"response.{response['status']}", "response": response}


class Anthropic(Endpoint):
    """It always thinks, and each signature is tied to the system prompt, the tools and the messages before it."""

    model = "anthropic:claude-sonnet-5-6"

    def __init__(self):
        super().__init__()
        self.url = self.url.removesuffix("/v1")
        self.signatures = {}

    def fault(self, path, request):
        if request.get("tool_choice", {}).get("type") in ("any", "tool"):
            return "Thinking may not be enabled when tool_choice forces tool use."
        messages, open_calls = request["messages"], set()
        for position, message in enumerate(messages):
            blocks = [{"type": "text"}] if isinstance(message["content"], str) else message["content"]
            if open_calls != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
                return "Each tool_use needs its tool_result in the next message."
            open_calls = {block["id"] for block in blocks if block["type"] == "tool_use"}
            if open_calls and not request.get("tools"):
                return "Requests which include `tool_use` or `tool_result` blocks must define `tools`."
            prefix = [request.get("system"), request.get("tools"), messages[:position]]
            for block in blocks:
                if block["type"] == "thinking" and self.signatures.get(block["signature"]) != [
                    block["thinking"],
                    *prefix,
                ]:
                    return "Invalid `signature` in `thinking` block."
        return None if messages[-1]["role"] == "user" else "The conversation must end with a user message."

    def failure(self, failure):
        return Raw({"type": "error", "error": {"type": failure.code, "message": failure.message}}, failure.status)

    def success(self, reply, request):
        self.signatures[signature := _token()] = [
            THOUGHT,
            request.get("system"),
            request.get("tools"),
            request["messages"],
        ]
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": signature}]
        content += [{"type": "text", "text": text} for text in [reply.message["content"]] if text]
        for made in _calls(reply.message):
            name, arguments = made["function"]["name"], json.loads(made["function"]["arguments"])
            content.append({"type": "tool_use", "id": made["id"], "name": name, "input": arguments})
        reasons = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
        message = {
            "id": f"msg_{_token()}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": reasons.get(reply.finish_reason, reply.finish_reason),
            "usage": {"input_tokens": self.tokens_read(request), "output_tokens": 10},
        }
        return Raw(events=list(self._events(message))) if request.get("stream") else Raw(message)

    def _events(self, message):
        yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
        for index, block in enumerate(message["content"]):
            empty = {name: type(block[name])() for name in ("thinking", "signature", "text", "input") if name in block}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for name in empty:
                delta = {"type": f"{name}_delta", name: block[name]}
                if name == "input":
                    delta = {"type": "input_json_delta", "partial_json": json.dumps(block[name])}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
        yield {"type": "message_stop"}


PROVIDERS = [OpenAI, Anthropic, Gemini, DeepSeek, Vllm, Mistral]
