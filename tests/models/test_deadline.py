"""A server that hangs, or sends a byte now and then, for ever."""

import socket
import threading
from contextlib import suppress

import pytest
from langchain_core.messages import HumanMessage

from iquery.errors import ModelError
from iquery.events import listening
from iquery.stopping import stopped_by
from support.endpoint import Endpoint, Failure

HI = [HumanMessage("Hi")]


class Endless:
    def __init__(self, opening, drip):
        self.opening, self.drip = opening, drip
        self.asked, self.hung_up = threading.Event(), threading.Event()

    def __enter__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.answer, daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.listener.close()

    def answer(self):
        with suppress(OSError), self.listener.accept()[0] as connection:
            connection.recv(65536)
            self.asked.set()
            connection.sendall(self.opening)
            connection.settimeout(0.02)
            while True:
                with suppress(TimeoutError):
                    if not connection.recv(65536):
                        break
                connection.sendall(self.drip)
        self.hung_up.set()


STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.mark.parametrize(
    ("name", "opening", "drip"),
    [("m", b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"), ("m", STREAM, b": wait\n\n"), ("anthropic:m", STREAM, b"\n")],
    ids=["headers", "body", "anthropic"],
)
def test_a_request_ends_at_its_deadline_and_hangs_up(serve, name, opening, drip):
    server, model = serve(lambda: Endless(opening, drip), name, model_timeout=0.4)
    with pytest.raises(ModelError, match="IQUERY_MODEL_TIMEOUT"):
        model.reply(HI)
    assert server.hung_up.wait(30)


def test_a_request_in_flight_is_stopped_from_another_thread(serve):
    server, model = serve(lambda: Endless(b"", b""), model_timeout=3600)
    with stopped_by(server.asked), pytest.raises(KeyboardInterrupt):
        model.reply(HI)
    assert server.hung_up.wait(30)


def test_the_wait_for_a_retry_is_stopped_too(serve):
    server, model = serve(Endpoint, model_retries=9)
    server.otherwise, stop = Failure(429, headers={"Retry-After": "120"}), threading.Event()
    with stopped_by(stop), listening(lambda notice: stop.set()), pytest.raises(KeyboardInterrupt):
        model.reply(HI)
    assert len(server.requests) == 1
