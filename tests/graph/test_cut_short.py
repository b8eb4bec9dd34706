"""A user's own tool acts on the world, so a call that was cut short is not repeated unasked."""

import asyncio
import threading

import pytest

from iquery.graph import build_graph
from support.endpoint import call, calls, say
from support.shop import COUNT


@pytest.fixture
def mail():
    """A tool that is interrupted after it has acted, as often as `interruptions` says."""

    def send(to: str) -> str:
        send.sent.append(to)
        if len(send.sent) <= send.interruptions:
            raise KeyboardInterrupt
        return "sent"

    send.sent, send.interruptions = [], 1
    return send


def cut_short(endpoint, agent):
    endpoint.script(calls(("send", {"to": "a"}), ("sql_inter", {"sql_query": COUNT})), say("Done."))
    with pytest.raises(KeyboardInterrupt):
        agent.ask("Send it", "t")
        agent.resume("t", "approve")


@pytest.mark.parametrize("confirm", [False, True])
def test_it_asks_each_time_and_runs_once_for_each_approval(endpoint, new_agent, mail, confirm):
    mail.interruptions = 2
    cut_short(endpoint, new_agent(tools=[mail], confirm=confirm))
    agent = new_agent(tools=[mail])
    for _ in range(2):
        assert "this may have run" in agent.resume("t").pending.reason
    assert mail.sent == ["a"]
    with pytest.raises(KeyboardInterrupt):
        agent.resume("t", "approve")
    assert agent.resume("t").pending.kind == "code"
    turn = agent.resume("t", "edit", '{"to": "b"}', call=1)
    assert (turn.status, [step.status for step in turn.steps]) == ("answered", ["ok", "ok"])
    assert mail.sent == ["a", "a", "b"]


def test_declining_tells_the_model_that_it_may_have_run(endpoint, new_agent, mail):
    cut_short(endpoint, agent := new_agent(tools=[mail]))
    agent.resume("t")
    agent.resume("t", "revise", "It arrived")
    assert "may have run" in endpoint.text() and mail.sent == ["a"]


def test_a_cancelled_task_asks_too(endpoint, shop, new_agent):
    started, release, sent = threading.Event(), threading.Event(), []

    def send() -> None:
        sent.append(1)
        started.set()
        release.wait(30)

    async def cancelled():
        graph = build_graph(shop, tools=[send])
        task = asyncio.create_task(graph.ainvoke({"question": "Send it"}, {"configurable": {"thread_id": "t"}}))
        await asyncio.to_thread(started.wait, 30)
        task.cancel()
        await asyncio.wait([task])
        release.set()

    endpoint.script(call("send"))
    asyncio.run(cancelled())
    assert "may have run" in new_agent(tools=[send]).resume("t").pending.reason
    assert sent == [1]
