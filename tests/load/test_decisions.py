"""Seeded: in any order of decisions, the code that runs is exactly what was approved, and the thread stays usable."""

import json
import random
from itertools import count

import pytest
from langgraph.types import Command

from iquery.errors import DecisionRefused
from support import load
from support.endpoint import Failure, call, calls, say

MOVES = 40
CONFIG = {"configurable": {"thread_id": "t"}}
TEXTS = {"revise": "Do it another way.", "ask": "Job: something else", "reply": "1", "switch": "another"}
NONSENSE = [True, 7, ["approve"], {"type": "yes"}, {"type": "edit"}, {"decisions": []}, {"approve": True}]


class Walk:
    """A whimsical model and a careless user. Each call that the model makes has a number of its own."""

    def __init__(self, seed, asker, resumer, ledger):
        self.chance, self.numbers, self.ledger = random.Random(seed), count(1), ledger
        self.asker, self.resumer = asker, resumer
        self.approved, self.old_pauses, self.pending = [], ["never-was"], None

    def arguments(self):
        return {"ledger": self.ledger, "step": next(self.numbers)}

    def model(self, request):
        code, more = ("tally", self.arguments()), ("tally", self.arguments())
        asking = ("ask_user", {"question": "Which?", "options": ["This", "That"]})
        plan = call("propose_plan", steps=["Look", "Count"])
        sound = [calls(code), calls(code), calls(code, more), calls(asking), say("Done."), say("Done."), plan]
        odd = [calls(code, asking), calls(("tally", "{not json"), code), calls(code, ("decline", {"reason": "No."}))]
        odd += [say(""), say("It is 987,654."), Failure(500), Failure(401)]
        return self.chance.choice(sound * 2 + odd)

    def move(self):
        moves = [self.ask, self.carry_on, self.misfit, self.stale, self.nonsense]
        self.chance.choice([*moves, *[self.decide if self.pending else self.ask] * 6])()

    def arrive(self, turn):
        if self.pending and self.pending != turn.pending:
            self.old_pauses.append(self.pending.id)
        self.pending = turn.pending
        assert (turn.status == "waiting") == bool(turn.pending)

    def ask(self):
        self.asker.expert = self.chance.random() < 0.4
        self.asker.developer = self.chance.random() < 0.6
        self.asker.confirm = not self.asker.developer
        self.arrive(self.asker.ask("Job: count them", "t"))

    def decide(self):
        kind = self.chance.choice([*self.pending.decisions, *self.pending.decisions[:1] * 3])
        text, position, shown = TEXTS.get(kind), None, [made.args for made in self.pending.calls]
        if kind == "edit" and shown:
            position = self.chance.randint(1, len(shown))
            shown[position - 1] = self.arguments()
            text = json.dumps(shown[position - 1])
        elif kind == "edit":
            text = "As I would put it."
        if kind in ("approve", "edit"):
            self.approved += [args["step"] for args in shown]
        if self.chance.random() < 0.7:
            self.arrive(self.resumer.resume("t", kind, text, position))
        else:
            self.resumer.graph.invoke(Command(resume={"type": kind, "message": text, "call": position}), CONFIG)
            self.arrive(self.resumer.thread("t").turns[-1])

    def carry_on(self):
        turn = self.resumer.resume("t")
        assert not self.pending or turn.pending == self.pending
        self.arrive(turn)

    def misfit(self):
        fitting = self.pending.decisions if self.pending else []
        kind = self.chance.choice([kind for kind in ("approve", "edit", "maybe", *TEXTS) if kind not in fitting])
        self.refused({"type": kind, "message": TEXTS.get(kind)})

    def stale(self):
        self.refused({"type": "approve", "id": self.chance.choice(self.old_pauses[-3:])})

    def nonsense(self):
        self.refused(self.chance.choice(NONSENSE))

    def refused(self, value):
        """The agent raises. The bare graph asks again where something waits."""
        if isinstance(value, dict) and self.chance.random() < 0.5:
            with pytest.raises(DecisionRefused):
                self.resumer.resume("t", value)
        elif self.pending:
            self.resumer.graph.invoke(Command(resume=value), CONFIG)
        else:
            with pytest.raises(DecisionRefused):
                self.resumer.graph.invoke(Command(resume=value), CONFIG)
        assert self.resumer.thread("t").turns[-1].pending == self.pending


@pytest.mark.parametrize("seed", range(16))
def test_any_order_of_decisions(options, endpoint, tmp_path, seed):
    options |= {"model_retries": 0, "max_steps": 100}
    with load.open_agent(options) as asker, load.open_agent(options) as resumer:  # The second is never given a mode.
        walk = Walk(seed, asker, resumer, str(tmp_path / "ledger"))
        endpoint.otherwise = walk.model
        walk.ask()
        for _ in range(MOVES):
            walk.move()
            assert load.entries(walk.ledger) == walk.approved

        endpoint.script(say("All is well."))
        assert resumer.ask("Job: is all well?", "t").answer == "All is well."
        turns = resumer.thread("t").turns
    assert [turn.number for turn in turns] == list(range(1, len(turns) + 1))
    assert not any(turn.status == "waiting" for turn in turns)
    ran = [step.args["step"] for turn in turns for step in turn.steps if step.status == "ok"]
    assert ran == load.entries(walk.ledger) == walk.approved
