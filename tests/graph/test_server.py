"""The same graph under `langgraph dev`, through its SDK."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from support.endpoint import call, say, sql
from support.needs import ROOT
from support.shop import COUNT, PARIS


@pytest.fixture
def client(endpoint, shop, tmp_path):
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    (tmp_path / "shop_tools.py").write_text('def vat(net: float) -> float:\n    """The tax."""\n    return net / 5\n')
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}
    env = {**os.environ, **quiet, "IQUERY_DB": str(shop), "IQUERY_TOOLS": "shop_tools:vat"}
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--port", str(port)]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        while True:
            assert server.poll() is None, (tmp_path / "server.log").read_text()
            with suppress(httpx.TransportError):
                if httpx.get(f"http://127.0.0.1:{port}/ok").is_success:
                    break
            time.sleep(0.2)
        yield get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_answers_and_pauses(client, endpoint):
    thread = client.threads.create()["thread_id"]

    def resume(value):
        return client.runs.wait(thread, "iquery", command={"resume": value})

    state = client.runs.wait(thread, "iquery", input={"question": "How many orders?"}, context={"model": "builtin"})
    assert (state["status"], state["steps"][0]["rows"]) == ("answered", [[37]])
    resume("approve")  # Nothing waits, and it must not carry over to the next pause.

    endpoint.script(call("ask_user", question="Where?", options=["Paris"]), call("propose_plan", steps=["Count"]))
    endpoint.script(sql(COUNT), call("vat", net=10), say("23 orders."))
    question = {"messages": [{"role": "user", "content": "And there?"}]}
    state = client.runs.wait(thread, "iquery", input=question, context={"expert": True, "developer": True})
    assert state["pending"]["kind"] == "clarification" and "How many orders?" in endpoint.text()
    assert state["messages"][-1]["content"] == "Where?\n\n1. Paris"
    typed = {"messages": [{"type": "human", "content": [{"type": "text", "text": "Paris"}]}]}  # As a chat box sends it.
    assert client.runs.wait(thread, "iquery", input=typed)["pending"]["kind"] == "plan"
    assert resume("approve")["pending"]["content"] == COUNT
    [card] = client.threads.get_state(thread)["interrupts"]
    assert card["value"]["action_requests"] == [{"name": "sql_inter", "args": {"sql_query": COUNT}}]
    gate = client.threads.get_state(thread)["checkpoint"]
    for state in (client.runs.wait(thread, "iquery", input=None), resume("maybe")):
        assert (state["pending"]["kind"], state["steps"]) == ("code", [])
    assert resume({"type": "edit", "message": PARIS})["steps"][0]["rows"] == [[23]]
    assert resume("approve")["pending"]["kind"] == "answer"
    state = resume({"decisions": [{"type": "approve"}]})
    assert (state["status"], state["answer"], state["steps"][1]["status"]) == ("answered", "23 orders.", "ok")
    fork = client.runs.wait(thread, "iquery", command={"resume": "quit"}, checkpoint=gate)
    assert (fork["status"], fork["steps"]) == ("cancelled", [])

    endpoint.script(sql(PARIS.replace("Paris", "paris")), say("There are none."))
    state = client.runs.wait(thread, "iquery", input={"messages": [{"role": "user", "content": "From paris?"}]})
    assert "Warning: " in state["messages"][-1]["content"]
    for origin, is_allowed in (("https://agentchat.vercel.app", True), ("https://example.com", False)):
        headers = client.http.client.get("/ok", headers={"Origin": origin}).headers
        assert ("access-control-allow-origin" in headers) is is_allowed
    assert (
        "question"
        in client.assistants.get_schemas(client.assistants.search()[0]["assistant_id"])["input_schema"]["properties"]
    )
