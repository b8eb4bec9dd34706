"""The main job on a real model that calls tools. `make test-model` runs it, in about a quarter of an hour."""

import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from iquery import IQueryAgent
from support.needs import ROOT

pytestmark = [pytest.mark.external, pytest.mark.timeout(7200)]


@pytest.fixture
def server_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [ROOT / "benchmarks" / "real_model" / "serve.sh", str(port), "--log-disable"]
    with subprocess.Popen(command) as server:
        try:
            while True:
                assert server.poll() is None
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def show(event):
    print(event.text if event.kind == "token" else f"\n[{event.step.output if event.step else event.text}]", end="")


def test_a_question_a_follow_up_and_a_chart(server_url):
    with IQueryAgent(model="SmolLM3-3B", base_url=server_url, model_timeout=1800) as agent:

        def ask(question):
            turn = agent.ask(question, on_event=show)
            if turn.pending or turn.resumable:  # As its user would, once.
                turn = agent.resume(None, *(["reply", question] if turn.pending else []), on_event=show)
            assert turn.status == "answered", turn.answer
            return turn

        counts = []
        for question, gender in (("How many senior men are there?", "Male"), ("And senior women?", "Female")):
            seniors = f"SELECT COUNT(*) FROM user_demographics WHERE SeniorCitizen = 1 AND gender = '{gender}'"
            [[count]], turn = agent.sql(seniors).rows, ask(question)
            assert any(count in row for step in turn.steps for row in step.rows) and str(count) in turn.answer
            counts.append(count)

        chart = ask("Draw a bar chart of those two counts.")
        pictures = [Path(file) for step in chart.steps for file in step.files]
        assert pictures and pictures[-1].read_bytes().startswith(b"\x89PNG")
        caption = next(step.output for step in reversed(chart.steps) if step.files)
        assert all(f"= {count}" in caption for count in counts)
