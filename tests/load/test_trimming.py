"""Seeded: under any budget, no request parts a call from its result or holds more than the budget."""

import json
import random

import pytest

from iquery.models.tokens import count_tokens
from support import load
from support.endpoint import calls, fault_in, say

TURNS = 10


def any_call(chance):
    rows = chance.choice([1, 5, 40, 400])
    query = f"SELECT * FROM items WHERE id > {chance.randrange(10**4) / 100} LIMIT {rows}"
    wrong = [("sql_inter", {"sql_query": "SELECT colour FROM items"}), ("sql_inter", "{not json"), ("no_such_tool", {})]
    right = [("sql_inter", {"sql_query": query})] * 8 + [("search_schema", {"query": "items"})]
    return chance.choice(right + wrong)


def any_text(chance):
    return chance.choice(["Much the same. ", "没有什么变化。"]) * chance.choice([1, 10, 60])


def tokens_in(request):
    """Counted on what came over the wire."""
    texts = [json.dumps(request.get("tools", ""))]
    for message in request["messages"]:
        texts += [message["content"] or "", *(made["function"]["arguments"] for made in message.get("tool_calls", []))]
    return sum(map(count_tokens, texts))


@pytest.mark.parametrize("seed", range(8))
def test_trimming_keeps_calls_with_their_results_and_within_the_budget(options, endpoint, seed):
    chance, trimmed = random.Random(seed), False

    def model(request):
        if chance.random() < 0.4:
            return say(any_text(chance))
        return calls(*(any_call(chance) for _ in range(chance.choice([1, 1, 2, 3]))))

    endpoint.otherwise = model
    for number in range(TURNS):
        budget = int(1000 * 12 ** chance.random())  # From too little for any request to room for several turns.
        question = f"Job {number}: {any_text(chance)}".strip()
        endpoint.requests.clear()
        with load.open_agent({**options, "context_tokens": budget, "max_steps": 8}) as agent:
            turn = agent.ask(question, "t")
        for request in endpoint.requests:
            assert fault_in(request["messages"]) is None
            assert tokens_in(request) <= budget
            assert request["messages"][0]["role"] == "system" and request["messages"][1]["role"] == "user"
            assert load.turn_of(request)[0] == question
            trimmed |= not request["messages"][1]["content"].startswith("Job 0")
        causes = ("IQUERY_", "kept failing", "no query ran", "没有任何查询")
        assert turn.status == "answered" or any(cause in turn.answer for cause in causes), turn.answer
    assert trimmed, "no budget was tight enough to test anything"

    endpoint.script(say("Nothing more."))
    with load.open_agent(options) as agent:
        assert agent.ask("Job: anything else?", "t").answer == "Nothing more."
        assert len(agent.thread("t").turns) == TURNS + 1
