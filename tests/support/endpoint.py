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
    """Each request takes the next reply of the script: a Reply, a Failure, or a function of the request."""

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

    def answer(self, request, headers):
        self.requests.append(request)
        self.headers.append(headers)
        if fault := fault_in(request["messages"]):
            self.rejected.append(fault)
            return Failure(400, fault)
        reply = self._script.popleft() if self._script else self.otherwise
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        reply = self.server.endpoint.answer(request, dict(self.headers))
        if isinstance(reply, Failure):
            error = {"error": {"message": reply.message, "code": reply.code, "type": "error"}}
            return self.send(reply.status, "application/json", json.dumps(error), reply.headers)
        base = {"id": f"chat-{uuid.uuid4().hex}", "created": 0, "model": request["model"]}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 10, "total_tokens": len(body) // 4 + 10}
        if request.get("stream"):
            chunks = [{**base, "object": "chat.completion.chunk", **part} for part in _chunks(reply, usage)]
            events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
            return self.send(200, "text/event-stream", events + "data: [DONE]\n\n")
        choice = {"index": 0, "message": reply.message, "finish_reason": reply.finish_reason}
        completion = {**base, "object": "chat.completion", "choices": [choice], "usage": usage}
        return self.send(200, "application/json", json.dumps(completion))

    def send(self, status, content_type, text, headers=None):
        body = text.encode()
        try:
            self.send_response(status)
            for name, value in {"Content-Type": content_type, "Content-Length": len(body), **(headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:  # Tests kill clients, and let them time out.
            self.close_connection = True

    def log_message(self, *args):
        pass


def _chunks(reply, usage):
    rest = dict(reply.message)
    text = rest.pop("content") or ""
    tool_calls = rest.pop("tool_calls", [])
    deltas = [rest, *({"content": text[start : start + 8]} for start in range(0, len(text), 8))]
    deltas += [{"tool_calls": [{"index": index, **made}]} for index, made in enumerate(tool_calls)]
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]}
    yield {"choices": [], "usage": usage}
