"""What an earlier release stored opens whole, and goes on, in another folder too."""

import sys
import tarfile
from pathlib import Path

import pytest

from iquery.graph.store import FORMAT_VERSION
from support.endpoint import python, say, sql
from support.released_store import COUNT


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def agent(request, endpoint, new_agent, home):
    with tarfile.open(Path(__file__).with_name("stores") / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    return new_agent(db=None, project="p")


def test_records_projects_and_saved_queries(agent):
    statuses = {thread.id: thread.status for thread in agent.threads()}
    waiting = dict.fromkeys(["clarification", "plan", "paused", "answer", "model_failure"], "waiting")
    assert statuses == {"ended": "answered", "failed": "failed", **waiting}
    listed, drawn, counted = agent.thread("ended").turns
    assert [(step.status, len(step.rows)) for step in listed.steps] == [("error", 0), ("ok", 300)]
    assert Path(drawn.steps[0].files[0]).read_bytes().startswith(b"\x89PNG")
    assert (counted.figures[0].text, counted.figures[0].steps) == ("7,043", [0])
    assert "There are 7,043." in agent.project.findings()
    assert [entry.question for entry in agent.saved_queries().all()] == ["How many customers are there?"]


def test_a_thread_runs_again(agent):
    turns = agent.rerun("ended").turns
    assert [turn.status for turn in turns] == ["answered"] * 3
    assert (turns[2].figures[0].text, turns[2].figures[0].cells[0].value) == ("7,043", 7043)


def test_each_thread_goes_on(agent, endpoint):
    area = "area" if sys.version_info[:2] == (3, 11) else "(lambda r: math.pi * r * r)"  # Functions need their Python.
    endpoint.script(python(f"round({area}(areas['半径'].max()), 2)"), *[say("Done.")] * 3)
    assert "12.57" in agent.ask("And the larger area?", "ended").steps[0].output
    assert "已列出。" in endpoint.text()
    assert (agent.resume("failed").answer, len(agent.thread("failed").turns[0].steps)) == ("Done.", 1)
    turn = agent.resume("paused", "approve")
    assert (turn.steps[0].rows, turn.plan, turn.pending.kind) == ([[7043]], ["Count"], "answer")


@pytest.mark.parametrize(
    ("kind", "decision", "told"),
    [
        ("clarification", ["reply", "2"], "New"),
        ("plan", ["edit", "1. Count them all"], "Count them all"),
        ("model_failure", ["retry"], "Count again"),
        ("answer", ["revise", "Check it"], "Say it is all"),
    ],
)
def test_each_kind_of_pause_resumes(agent, endpoint, kind, decision, told):
    assert agent.resume(kind).pending.kind == kind
    endpoint.script(sql(COUNT), say("7,043 customers."))
    turn = agent.resume(kind, *decision)
    while turn.pending:
        turn = agent.resume(kind, "approve")
    assert (turn.status, turn.answer, turn.warnings) == ("answered", "7,043 customers.", []) and told in endpoint.text()
    messages = agent.graph.get_state({"configurable": {"thread_id": kind}}).values["messages"]
    assert messages[-1].text == turn.answer and "9,999" not in str(messages)
    assert [stored.question for stored in agent.thread(kind).turns] == [turn.question]


def test_its_turns_can_be_undone(agent, endpoint):
    endpoint.script(python("areas = 0"), say("Gone."), python("len(areas)"), say("Done."))
    agent.ask("Drop the circles", "ended")
    assert [agent.undo("ended").number for _ in range(2)] == [4, 3]
    assert "2" in agent.ask("How many circles?", "ended").steps[0].output
    assert [turn.question for turn in agent.thread("ended").turns] == [
        "列出客户",
        "Draw the circles",
        "How many circles?",
    ]
