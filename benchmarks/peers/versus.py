"""The measures that set iQuery beside the peers."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.peers.arena import CONTENDERS, Cost
from benchmarks.peers.model import sent_text
from benchmarks.peers.table import Row, ratio_text, time_text
from benchmarks.peers.workload import CONVERSATION, SENIOR_MEN, unseen

IQUERY = str(Path(sys.executable).with_name("iquery"))
WARM_UP, WARM_ROUNDS, COLD_ROUNDS = 5, 60, 5
HEAVY = ("langgraph", "pandas", "openai")


def characters(arena):
    sent = {}
    with arena.start_all() as contenders:
        for name, contender in contenders.items():
            sent[name], said = [], []
            for question in CONVERSATION:
                contender.ask(question, "conversation")
                sent[name].append([sent_text(request) for request in arena.endpoint.requests])
                said += [question.text, arena.model.answer]

    def each(figure):
        return [figure(sent[name]) for name in CONTENDERS]

    calls = each(lambda turns: len(turns[0]))
    yield Row("model calls for a plain question", *map(str, calls), f"{calls[0] / calls[1]:.2f}")
    first, tenth = each(lambda turns: sum(map(len, turns[0]))), each(lambda turns: sum(map(len, turns[9])))
    yield _counts("characters, first question", first)
    extends = each(lambda turns: turns[0][1].startswith(turns[0][0]))
    yield Row("the second request starts with the first", *map(_yes, extends))
    yield _counts("characters, tenth question", tenth)
    knows = each(lambda turns: all(json.dumps(text) in turns[9][0] for text in said[:-1]))
    yield Row("it holds the nine earlier questions and answers", *map(_yes, knows))


def warm(arena):
    with arena.start_all() as contenders:
        for label, next_question in (("the same one again", lambda: SENIOR_MEN), ("one not seen before", unseen)):
            costs = {name: [] for name in contenders}
            for _ in range(WARM_UP + WARM_ROUNDS):
                question = next_question()
                for name, contender in contenders.items():
                    costs[name].append(contender.ask(question))
            ours, *peers = (Cost.median(taken[WARM_UP:]) for taken in costs.values())
            times, ratio = map(time_text, [ours, *peers]), ratio_text(ours, peers[0])
            yield Row(f"warm question, {label}", *times, ratio)


def cold(arena):
    cli = [IQUERY, "ask", SENIOR_MEN.text, "--json", "--db", arena.db, "--dictionary", arena.dictionary, "--model"]
    ours = {  # The command, and the peer to compare it with.
        "endpoint": (arena.command("iquery"), "langchain"),
        "endpoint, `iquery ask`": ([*cli, "scripted"], "langchain"),
        "endpoint, empty `IQUERY_HOME`": (arena.command("iquery"), "langchain"),
        "built-in": (arena.command("iquery", model="builtin"), "vanna"),
        "built-in, `iquery ask`": ([*cli, "builtin"], "vanna"),
        "built-in, empty `IQUERY_HOME`": (arena.command("iquery", model="builtin"), "vanna"),
    }
    commands = {**{peer: arena.command(peer) for peer in CONTENDERS[1:]}, **{way: ours[way][0] for way in ours}}
    home, costs = arena.new_home(), defaultdict(list)
    for _ in range(1 + COLD_ROUNDS):  # The first round compiles the bytecode, and is not counted.
        for way, command in commands.items():
            arena.expect(SENIOR_MEN)
            cost, answer = arena.cold_start(command, arena.new_home() if "empty" in way else home, SENIOR_MEN)
            assert str(arena.model.rows[0][0]) in answer, answer
            costs[way].append(cost)
    typical = {way: Cost.median(taken[1:]) for way, taken in costs.items()}
    for way, (_, peer) in ours.items():
        cost, other = typical[way], typical[peer]
        times = {"iquery": time_text(cost), peer: time_text(other), "ratio": ratio_text(cost, other)}
        yield Row(f"cold start, {way}", **times)


def imports(arena):
    done = subprocess.run([sys.executable, "-X", "importtime", IQUERY, "--help"], capture_output=True, check=True)
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert "iquery" in packages
    heavy = ", ".join(sorted(packages.intersection(HEAVY)))
    yield Row("`iquery --help` imports of LangGraph, pandas, OpenAI", heavy or "none")


def _counts(measure, counts):
    return Row(measure, *(f"{count:,}" for count in counts), f"{counts[0] / counts[1]:.2f}")


def _yes(fact):
    return "yes" if fact else "no"
