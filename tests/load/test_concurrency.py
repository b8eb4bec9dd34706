"""Fifty threads at once: nothing crossed, nothing lost, and few workers."""

import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress

import psutil
import pytest

from iquery.errors import DecisionRefused, ThreadBusy
from support import load
from support.endpoint import call, python, sql

THREADS, PROCESSES, MAX_WORKERS = 50, 5, 2
MARKS = [70_000 + number for number in range(THREADS)]
CONVERSATIONS = {f"t{mark}": [f"Job {mark} keep", f"Job {mark} double"] for mark in MARKS}
ANSWERS = {f"t{mark}": [load.answer(mark), load.answer(2 * mark)] for mark in MARKS}


def in_sql(question):
    _, mark, task = question.split()
    return [sql(f"SELECT MAX(id) - 400 + {mark} * {1 if task == 'keep' else 2} AS n FROM items")]


def in_python(question):
    """The second turn is right only in the workspace of the first."""
    return [python(f"mine = {question.split()[1]}"), *in_sql(question)] if "keep" in question else [python("mine * 2")]


def all_at_once(model):
    """No first request is answered until every thread has sent its own."""
    everyone = threading.Barrier(THREADS, timeout=100)

    def patient(request):
        if len(request["messages"]) == 2:
            everyone.wait()
        return model(request)

    return patient


def run_watched(forks, job, options, processes):
    """The answers, and the most workers that one process had at a time."""
    shares = [dict(list(CONVERSATIONS.items())[start::processes]) for start in range(processes)]
    before, most = set(psutil.Process().children(recursive=True)), 0
    with ProcessPoolExecutor(processes, forks) as pool:
        running = [pool.submit(job, {**options, "max_workers": MAX_WORKERS}, share) for share in shares]
        while wait(running, timeout=0.1).not_done:
            most = max([most, *workers_by_parent(before).values()])
    return {thread: said for done in running for thread, said in done.result().items()}, most


def workers_by_parent(earlier):
    workers = {}
    for process in set(psutil.Process().children(recursive=True)) - earlier:
        with suppress(psutil.Error):
            if "inside" in " ".join(process.cmdline()):
                workers[process] = process.ppid()
    pids = {process.pid for process in workers}  # A worker's own helper is no second worker.
    return Counter(parent for process, parent in workers.items() if parent not in pids and process.is_running())


def assert_nothing_crossed_or_lost(answers, options, endpoint):
    assert answers == ANSWERS
    for request in endpoint.requests:
        assert len(set(re.findall(r"Job (\d+)", json.dumps(request["messages"])))) == 1
    with load.open_agent(options) as agent:
        assert {thread.id: thread.turn_count for thread in agent.threads()} == dict.fromkeys(CONVERSATIONS, 2)
        for thread, questions in CONVERSATIONS.items():
            stored = [(turn.question, turn.answer) for turn in agent.thread(thread).turns]
            assert stored == list(zip(questions, ANSWERS[thread], strict=True))


def test_fifty_threads_in_five_processes_each_keep_their_own_workspace(forks, options, endpoint):
    endpoint.otherwise = all_at_once(load.following(in_python))
    answers, most_workers = run_watched(forks, load.converse, options, PROCESSES)
    assert_nothing_crossed_or_lost(answers, options, endpoint)
    assert 0 < most_workers <= MAX_WORKERS


def test_fifty_threads_through_ainvoke_each_keep_their_own_workspace(forks, options, endpoint):
    endpoint.otherwise = load.following(in_python)
    answers, most_workers = run_watched(forks, load.converse_async, options, 1)
    assert_nothing_crossed_or_lost(answers, options, endpoint)
    assert 0 < most_workers <= MAX_WORKERS


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_fifty_threads_in_five_processes_share_a_new_store_on_a_server(forks, options, endpoint, server, request):
    options["threads"] = request.getfixturevalue(server).url
    endpoint.otherwise = all_at_once(load.following(in_sql))
    answers, _ = run_watched(forks, load.converse, options, PROCESSES)
    assert_nothing_crossed_or_lost(answers, options, endpoint)


def test_code_that_five_processes_approve_at_once_runs_once(forks, options, endpoint, tmp_path):
    ledger = str(tmp_path / "ledger")
    endpoint.otherwise = load.following(lambda question: [call("tally", ledger=ledger, step=n) for n in (1, 2)])
    with load.open_agent({**options, "confirm": True}) as agent, ProcessPoolExecutor(PROCESSES, forks) as pool:
        pause_id = agent.ask("Job", "t").pending.id
        pool.submit(int).result()
        tries = [pool.submit(load.approve_at, options, "t", pause_id, time.time() + 1) for _ in range(PROCESSES)]
        refusals = [error for done in tries if (error := done.exception())]
        assert len(refusals) == PROCESSES - 1
        assert all(isinstance(error, ThreadBusy | DecisionRefused) for error in refusals), refusals
        assert load.entries(ledger) == [1]
        assert load.approve_all(agent, agent.resume("t")).answer == load.answer(2)
