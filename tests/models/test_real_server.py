"""The wire format, against a real OpenAI-compatible server. `make test-model` runs it.

The model is tiny: it calls no tool and invents figures, so this says nothing of accuracy.
"""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from support.needs import missing

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = [pytest.mark.external, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def server_url():
    program = os.environ.get("TEST_TRANSFORMERS") or shutil.which("transformers")
    if not program:
        missing("install 'transformers[serving]' with PyTorch, and put it on PATH or in TEST_TRANSFORMERS")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    server = subprocess.Popen(command, start_new_session=True)
    try:
        while True:
            assert server.poll() is None
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.mark.parametrize("streamed", [False, True])
def test_a_turn_ends_and_no_invented_figure_passes(server_url, new_agent, streamed):
    events = []
    agent = new_agent(model=MODEL, base_url=server_url, model_timeout=600, stream=streamed)
    turn = agent.ask("How many orders are there? Reply in one short sentence.", on_event=events.append)

    assert turn.usage.model_calls >= 1 and turn.usage.input_tokens > 100 and turn.usage.output_tokens > 0
    assert any(event.kind == "token" for event in events) is streamed
    assert turn.status == "answered" or "cut off" in turn.answer
    invented = any(figure.origin == "unsupported" for figure in turn.figures)
    assert invented is any(warning.kind == "unsupported_number" for warning in turn.warnings)
