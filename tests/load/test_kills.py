"""`kill -9` at any moment: the thread resumes to the right answer, and no finished step runs again."""

import random
import signal
import time
from contextlib import contextmanager, suppress
from itertools import count, pairwise

import psutil
import pytest

from iquery.errors import ThreadBusy, UsageError
from support import load
from support.endpoint import Failure, call, calls, python, say, sql
from support.workspace import eventually, is_gone

KILLS_A_CASE = 25
NODES = [
    *("intake", "clarify", "decompose", "review_plan", "reason", "approve_code", "call_tool", "check_result"),
    *("efficient_debug", "deep_debug", "answer", "approve_answer", "recover", "remember"),
]
CAREFUL_NODES = ["second_opinion", "compare_opinions"]


def with_a_user_tool(ledger):
    steps = [("tally", {"ledger": str(ledger), "step": step}) for step in (1, 2, 3, 4)]
    return [calls(steps[0]), calls(steps[1], steps[2]), calls(steps[3]), sql("SELECT SUM(id) FROM items WHERE id < 5")]


def with_python_cells(ledger):
    """A cell that took effect twice, or not at all, would spoil the total."""
    cell = "with open({!r}, 'a') as file: file.write('{step}\\n')\ndel file\ntotal = globals().get('total', 0) + {step}"
    return [*(python(cell.format(ledger.name, step=step)) for step in (1, 2, 3, 4)), python("total")]


@contextmanager
def running(forks, *job):
    """A turn in another process, and the pipe on which it ticks."""
    ticks, theirs = forks.Pipe(duplex=False)
    process = forks.Process(target=load.run_turn, args=(*job, theirs))
    process.start()
    theirs.close()
    with ticks:
        yield process, ticks
        process.join()
    assert process.exitcode in (0, -signal.SIGKILL)


def gaps_between_ticks(forks, *job):
    times = []
    with running(forks, *job) as (_, ticks), suppress(EOFError):
        while True:
            times.append(ticks.recv())
    return [later - earlier for earlier, later in pairwise(times)]


def kill_at_random(forks, chance, gaps, *job):
    """At any time after any tick, so that kills spread over the turn on a busy machine too. Returns its workers."""
    tick, share, workers = chance.randrange(len(gaps)), chance.random(), []
    with running(forks, *job) as (process, ticks), suppress(EOFError, psutil.NoSuchProcess):
        for _ in range(tick + 1):
            ticks.recv()
        time.sleep(gaps[tick] * share)
        victim = psutil.Process(process.pid)
        victim.suspend()  # Listing its workers takes longer than the turn.
        workers = victim.children(recursive=True)
        process.kill()
    eventually(lambda: is_free(*job[:2]))  # A worker that has forked and not yet started shares the lock for a moment.
    return workers


def is_free(options, thread):
    with suppress(ThreadBusy), load.open_agent(options) as agent, agent.store.hold(thread):
        return True


def has_ended(agent, thread):
    with suppress(UsageError):
        return any(turn.status == "answered" for turn in agent.thread(thread).turns)


def finished_steps(agent, endpoint, thread, question):
    """How many are in the record, or have been shown to the model."""
    shown = [len(results) for asked, results in map(load.turn_of, endpoint.requests) if asked == question]
    with suppress(UsageError):
        shown += [len(turn.steps) for turn in agent.thread(thread).turns if turn.question == question]
    return max(shown, default=0)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("plan", [with_a_user_tool, with_python_cells])
def test_a_hundred_kills_at_random_moments(forks, options, endpoint, home, plan, seed):
    def ledger_of(question):
        thread = question.split()[1]
        files = home / "threads" / thread / "workspace" / "files" if plan is with_python_cells else home.parent
        return files / f"{thread}.ledger"

    endpoint.otherwise = load.following(lambda question: plan(ledger_of(question)))
    chance, orphans, cut_at = random.Random(seed), [], []
    gaps_between_ticks(forks, options, "first", "Job first")  # Pays for all that is done once.
    gaps = gaps_between_ticks(forks, options, "timed", "Job timed")
    with load.open_agent(options) as agent:
        for thread in (f"t{number}" for number in count()):
            question, frozen = f"Job {thread}", {}
            for stretch in (gaps, gaps[: len(gaps) // 2]):  # The run that resumes is killed too.
                orphans += kill_at_random(forks, chance, stretch, options, thread, question)
                if has_ended(agent, thread):  # Too late to count.
                    break
                cut_at.append(finished := finished_steps(agent, endpoint, thread, question))
                ran = load.entries(ledger_of(question))
                frozen = {**{step: ran.count(step) for step in range(1, finished + 1)}, **frozen}

            turn = load.carry_on(agent, thread, question)
            assert (turn.status, turn.answer) == ("answered", load.answer(10)), thread
            assert [step.status for step in turn.steps] == ["ok"] * 5
            assert [stored.to_dict() for stored in agent.thread(thread).turns] == [turn.to_dict()]
            ran = load.entries(ledger_of(question))
            assert ran == sorted(ran) and set(ran) == {1, 2, 3, 4}
            assert {step: ran.count(step) for step in frozen} == frozen
            if len(cut_at) >= KILLS_A_CASE:
                break
        assert {thread.status for thread in agent.threads()} == {"answered"}
    assert len(set(cut_at)) >= 3, "the kills did not spread over the turn"
    eventually(lambda: all(is_gone(worker.pid) for worker in orphans))


def long_way_round(ledger, expert):
    """A model that leads a turn through every node, once the user has switched to it."""
    plan = [call("propose_plan", steps=["Note it", "Count"])] if expert else []
    opening = [call("ask_user", question="Which items?", options=["All", "Some"]), *plan]
    steps = [
        call("tally", ledger=ledger, step=1),
        sql("SELECT colour FROM items"),
        call("tally", ledger=ledger, step=2),
    ]
    model = load.following(lambda question: [*opening, *steps, sql("SELECT COUNT(*) FROM items")])

    def reply(request):
        if request["model"] == "broken":
            return Failure(404, "no such model")
        return model(request) if request.get("tools") else say("There is no such column.")

    return reply


def kill_at(forks, options, node, moment):
    process = forks.Process(target=load.die_at, args=(options, "t", "Job", node, moment))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def test_every_node_is_listed(options):
    assert set(load.open_agent(options).graph.nodes) - {"__start__"} == {*NODES, *CAREFUL_NODES, "write_query"}


@pytest.mark.parametrize("moment", ["call", "return"])
@pytest.mark.parametrize("node", NODES)
def test_a_kill_at_each_node(forks, options, endpoint, tmp_path, node, moment):
    ledger, expert = str(tmp_path / "ledger"), node != "efficient_debug"
    endpoint.otherwise = long_way_round(ledger, expert)
    options |= {"model": "broken", "learn": False}
    kill_at(forks, {**options, "expert": expert, "developer": True}, node, moment)

    unsaved = [1] if (node, moment) == ("call_tool", "return") else []  # It ran, and is asked about again.
    with load.open_agent(options) as agent:  # As `iquery resume` has it: the modes are the thread's to remember.
        turn = load.approve_all(agent, agent.resume("t"))
        assert (turn.status, turn.answer) == ("answered", load.answer(400))
        assert [step.status for step in turn.steps] == ["ok", "error", "ok", "ok"]
        assert sum(note.text == "approve (code)" for note in turn.notes) == 4 + len(unsaved)
        assert len(agent.thread("t").turns) == 1
    assert load.entries(ledger) == [*unsaved, 1, 2]


@pytest.mark.parametrize("moment", ["call", "return"])
@pytest.mark.parametrize("node", CAREFUL_NODES)
def test_a_kill_during_a_second_opinion(forks, options, endpoint, node, moment):
    endpoint.otherwise = load.following(lambda question: [sql("SELECT COUNT(*) FROM items")])
    kill_at(forks, {**options, "careful": True}, node, moment)
    with load.open_agent(options) as agent:
        turn = agent.resume("t")
    assert (turn.answer, turn.warnings, turn.usage.model_calls) == (load.answer(400), [], 4)


@pytest.mark.parametrize("moment", ["call", "return"])
def test_a_kill_while_a_small_model_writes_its_query(forks, options, endpoint, moment):
    drafting = load.following(lambda question: [sql("SELECT 1")])
    endpoint.otherwise = lambda request: drafting(request) if "tools" in request else say("SELECT COUNT(*) FROM items")
    kill_at(forks, {**options, "model": "scripted-3b"}, "write_query", moment)
    with load.open_agent({**options, "model": "scripted-3b"}) as agent:
        turn = agent.resume("t")
    assert (turn.answer, len(turn.steps), turn.usage.model_calls) == (load.answer(400), 1, 3)


@pytest.mark.parametrize("moment", ["call", "return"])
def test_a_pause_that_is_shown_again_after_a_kill_obeys_the_new_decision(forks, options, endpoint, tmp_path, moment):
    ledger = str(tmp_path / "ledger")
    endpoint.otherwise = load.following(lambda question: [call("tally", ledger=ledger, step=1)])
    kill_at(forks, {**options, "confirm": True}, "approve_code", moment)
    with load.open_agent(options) as agent:
        assert agent.resume("t").pending.kind == "code"
        assert agent.resume("t", "quit").status == "cancelled"
    assert load.entries(ledger) == []


def test_a_turn_that_is_killed_as_it_begins_keeps_its_source(forks, options, endpoint):
    endpoint.otherwise = load.following(lambda question: [sql("SELECT COUNT(*) FROM items")])
    kill_at(forks, options, "intake", "call")
    with load.open_agent({**options, "db": None}) as agent:
        assert agent.resume("t").answer == load.answer(400)
