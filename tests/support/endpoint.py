"""A scripted OpenAI-compatible endpoint on loopback. It rejects the conversations that OpenAI rejects."""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    message: dict
    finish_reason: str = "stop"


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A response exactly as given: a JSON value, or a list of events for a stream."""

    body: object = None
    status: int = 200
    events: list | None = None
    headers: dict = field(default_factory=dict)


def say(text, finish_reason="stop", **extra):
    return Reply({"role": "assistant", "content": text, **extra}, finish_reason)


def calls(*pairs, text=None, **extra):
    """One message with a call for each (tool, arguments). Arguments given as text are sent as they are."""
    tool_calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:8]}",
            "type": "function",
            "function": {"name": tool, "arguments": args if isinstance(args, str) else json.dumps(args)},
        }
        for tool, args in pairs
    ]
    return say(text, "tool_calls", tool_calls=tool_calls, **extra)


def call(tool, **args):
    return calls((tool, args))


def sql(query):
    return call("sql_inter", sql_query=query)


def python(code):
    return call("python_inter", py_code=code)


def fault_in(messages):
    """Why OpenAI would reject these messages, or None."""
    unanswered = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "a tool message must answer a call of the preceding assistant message"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        ids = [made["id"] for made in message.get("tool_calls") or []]
        unanswered = set(ids)
        if len(unanswered) < len(ids):
            return "tool call ids must differ"
        if not ids and message.get("content") is None:
            return "a message needs content or tool calls"
    return "each tool call must be followed by its tool message" if unanswered else None


class Endpoint:
    """Each request takes the next reply of the script: a Reply, a Failure, a Raw, or a function of the request."""

    def __init__(self):
        self.requests = []
        self.headers = []
        self.rejected = []
        self.otherwise = Failure(400, "the script has run out")
        self._script = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self._server.shutdown()
        self._server.server_close()
        assert not self.rejected, self.rejected

    def script(self, *replies):
        self._script.extend(replies)

    def text(self, index=-1):
        """All that one request showed the model, as one string."""
        return json.dumps(self.requests[index]["messages"], ensure_ascii=False)

    def answer(self, path, request, headers):
        self.requests.append(request)
        self.headers.append(headers)
        if fault := self.fault(path, request):
            self.rejected.append(fault)
            return self.failure(fault if isinstance(fault, Failure) else Failure(400, fault))
        reply = self._script.popleft() if self._script else self.otherwise
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            return self.failure(reply)
        return reply if isinstance(reply, Raw) else self.success(reply, request)

    def fault(self, path, request):
        """Why the request is refused, as text or a Failure; or None."""
        if not path.endswith("/chat/completions"):
            return Failure(404, f"No route {path}")
        if "tool_choice" in request and not request.get("tools"):
            return "tool_choice is only allowed when tools are given"
        return fault_in(request["messages"])

    def failure(self, failure):
        error = {"error": {"message": failure.message, "code": failure.code, "type": "error"}}
        return Raw(error, failure.status, headers=failure.headers)

    def success(self, reply, request):
        base = {"id": f"chat-{uuid.uuid4().hex}", "created": 0, "model": request["model"]}
        read = self.tokens_read(request)
        usage = {"prompt_tokens": read, "completion_tokens": 10, "total_tokens": read + 10}
        if request.get("stream"):
            chunks = [{**base, "object": "chat.completion.chunk", **part} for part in _chunks(reply, usage)]
            return Raw(events=[*chunks, "[DONE]"])
        choice = {"index": 0, "message": reply.message, "finish_reason": reply.finish_reason}
        return Raw({**base, "object": "chat.completion", "choices": [choice], "usage": usage})

    def tokens_read(self, request):
        return len(json.dumps(request)) // 4

    def get(self, path):
        return Raw({"error": "not found"}, 404)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send(self.server.endpoint.get(self.path))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send(self.server.endpoint.answer(self.path, request, dict(self.headers)))

    def send(self, raw):
        body = (json.dumps(raw.body) if raw.events is None else "".join(map(_event, raw.events))).encode()
        content_type = "application/json" if raw.events is None else "text/event-stream"
        try:
            self.send_response(raw.status)
            for name, value in {"Content-Type": content_type, "Content-Length": len(body), **raw.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # Tests kill clients, and let them time out.
            self.close_connection = True

    def log_message(self, *args):
        pass


def _event(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"


def _chunks(reply, usage):
    rest = dict(reply.message)
    text = rest.pop("content") or ""
    tool_calls = rest.pop("tool_calls", [])
    deltas = [rest, *({"content": text[start : start + 8]} for start in range(0, len(text), 8))]
    for index, made in enumerate(tool_calls):
        arguments = made["function"]["arguments"]
        first = {**made, "function": {**made["function"], "arguments": arguments[:5]}}
        deltas += [
            {"tool_calls": [{"index": index, **part}]} for part in (first, {"function": {"arguments": arguments[5:]}})
        ]
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]}
    yield {"choices": [], "usage": usage}
