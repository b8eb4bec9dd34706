"""A model that keeps no state, and the jobs that the load tests give to other processes."""

import asyncio
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from iquery import IQueryAgent
from iquery.errors import UsageError
from support.endpoint import say

DECISIONS = {"clarification": ("reply", "1"), "model_failure": ("switch", "scripted")}


def turn_of(request):
    """The question that a request is about, and the results since. Questions begin with "Job"."""
    messages = request["messages"]
    start = max(at for at, said in enumerate(messages) if said["role"] == "user" and said["content"].startswith("Job"))
    return messages[start]["content"], [said["content"] for said in messages[start:] if said["role"] == "tool"]


def following(plan):
    """A model that gives each reply of `plan(question)`, and then answers with the last number that it was shown."""

    def model(request):
        question, results = turn_of(request)
        for reply in plan(question):
            if len(results) < len(reply.message["tool_calls"]):
                return reply
            results, shown = results[len(reply.message["tool_calls"]) :], results
        return say(answer(re.findall(r"\d+", shown[-1])[-1]))

    return model


def answer(number):
    return f"It comes to {number}."


def tally(ledger: str, step: int) -> int:
    """Note a step in a ledger."""
    with Path(ledger).open("a") as file:
        file.write(f"{step}\n")
    return step


def entries(ledger):
    return [int(line) for line in Path(ledger).read_text().split()] if Path(ledger).exists() else []


def open_agent(options):
    return IQueryAgent(**{"model": "scripted", "tools": [tally], **options})


def carry_on(agent, thread, question, on_event=None):
    """What a user does after a crash: resume, and ask again only where the question was never taken."""
    with suppress(UsageError):
        turn = agent.resume(thread, on_event=on_event)
        if turn.pending and "may have run" in turn.pending.reason:
            turn = agent.resume(thread, "approve", on_event=on_event)
        if turn.question == question:
            return turn
    return agent.ask(question, thread, on_event=on_event)


def approve_all(agent, turn):
    while turn.pending:
        turn = agent.resume(turn.thread_id, *DECISIONS.get(turn.pending.kind, ["approve"]))
    return turn


def run_turn(options, thread, question, parent):
    """Tell the parent the time as the turn begins, at each of its events, and as it ends."""

    def tick(event=None):
        parent.send(time.monotonic())

    with open_agent({**options, "stream": False}) as agent:
        tick()
        carry_on(agent, thread, question, on_event=tick)
        tick()
        parent.close()


def die_at(options, thread, question, node, moment):
    """`moment` is "call", as the node begins, or "return", when its work is done and not yet saved."""

    def watch(frame, event, value):
        is_node = frame.f_code.co_name == node and frame.f_globals["__name__"] == f"iquery.nodes.{node}"
        if is_node and event == moment and (event == "call" or value is not None):
            os.kill(os.getpid(), signal.SIGKILL)

    agent = open_agent(options)
    sys.setprofile(watch)
    approve_all(agent, agent.ask(question, thread))


def converse(options, conversations):
    """Every conversation at once, each on an OS thread of its own, through one agent. Returns their answers."""
    with open_agent(options) as agent, ThreadPoolExecutor(len(conversations)) as threads:

        def hold(thread):
            return [agent.ask(question, thread).answer for question in conversations[thread]]

        return dict(zip(conversations, threads.map(hold, conversations), strict=True))


def converse_async(options, conversations):
    async def hold(graph, thread):
        config = {"configurable": {"thread_id": thread}}
        return [(await graph.ainvoke({"question": question}, config))["answer"] for question in conversations[thread]]

    async def hold_all(graph):
        return await asyncio.gather(*(hold(graph, thread) for thread in conversations))

    with open_agent(options) as agent:
        return dict(zip(conversations, asyncio.run(hold_all(agent.graph)), strict=True))


def approve_at(options, thread, pause_id, moment):
    with open_agent(options) as agent:
        agent.dataset(thread)
        time.sleep(max(0, moment - time.time()))
        return agent.resume(thread, "approve", pause_id=pause_id).status
