"""What an earlier release stored opens whole, and goes on, in another folder too."""

import sys
import tarfile
from pathlib import Path

import pytest

from iquery.graph.store import FORMAT_VERSION
from support.endpoint import python, say


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def agent(request, endpoint, new_agent, home):
    with tarfile.open(Path(__file__).with_name("stores") / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    return new_agent(db=None, project="p")


def test_records_projects_and_saved_queries(agent):
    statuses = {thread.id: thread.status for thread in agent.threads()}
    assert statuses == {"ended": "answered", "failed": "failed", "paused": "waiting"}
    listed, drawn, counted = agent.thread("ended").turns
    assert [(step.status, len(step.rows)) for step in listed.steps] == [("error", 0), ("ok", 300)]
    assert Path(drawn.steps[0].files[0]).read_bytes().startswith(b"\x89PNG")
    assert (counted.figures[0].text, counted.figures[0].steps) == ("7,043", [0])
    assert "There are 7,043." in agent.project.findings()
    assert [entry.question for entry in agent.saved_queries().all()] == ["How many customers are there?"]


def test_each_thread_goes_on(agent, endpoint):
    area = "area" if sys.version_info[:2] == (3, 11) else "(lambda r: math.pi * r * r)"  # Functions need their Python.
    endpoint.script(python(f"round({area}(areas['半径'].max()), 2)"), *[say("Done.")] * 3)
    assert "12.57" in agent.ask("And the larger area?", "ended").steps[0].output
    assert "已列出。" in endpoint.text()
    assert (agent.resume("failed").answer, len(agent.thread("failed").turns[0].steps)) == ("Done.", 1)
    turn = agent.resume("paused", "approve")
    assert (turn.steps[0].rows, turn.plan, turn.pending.kind) == ([[7043]], ["Count"], "answer")
