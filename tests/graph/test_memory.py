"""Requests stay within their budget, and the store grows in step with the conversation."""

import json

import pytest

from iquery.models.tokens import estimate_tokens
from support.endpoint import Failure, say, sql
from support.shop import BROKEN, COUNT, counted

EVERYTHING = "SELECT id, city, amount, 'a long remark about order ' || id AS remark FROM orders"


def size(request):
    texts = [f"{message['content'] or ''}{message.get('tool_calls', '')}" for message in request["messages"]]
    return estimate_tokens("".join(texts) + json.dumps(request["tools"]))


def test_a_past_turn_keeps_its_question_final_code_answer_and_a_glance(endpoint, new_agent):
    agent = new_agent()
    endpoint.script(sql(BROKEN), sql(EVERYTHING), say("Listed them all."), say("Yes."))
    agent.ask("List the orders")
    assert "about order 37" in endpoint.text()
    agent.ask("Sure?")
    roles = [message["role"] for message in endpoint.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    for kept in ("List the orders", EVERYTHING, "about order 1", "Listed them all."):
        assert kept in endpoint.text()
    assert "about order 37" not in endpoint.text() and "nope" not in endpoint.text()
    assert [step.status for step in agent.thread().turns[0].steps] == ["error", "ok"]


def test_at_the_budget_the_oldest_turns_fold_and_the_dictionary_stays(endpoint, new_agent, tmp_path):
    (tmp_path / "words.md").write_text("## orders\nOne row a parcel sent.\n")
    agent = new_agent(context_tokens=3500, dictionary=tmp_path / "words.md")
    for letter in "ABCDEFGHIJKL":
        endpoint.script(sql(EVERYTHING), say(f"Answer {letter}."))
        assert agent.ask(f"第{letter}个问题：请列出全部订单").status == "answered"
    assert max(map(size, endpoint.requests)) <= 3500
    system, *rest = endpoint.requests[-1]["messages"]
    assert (
        "One row a parcel sent." in system["content"] and "第A个问题：请列出全部订单 => Answer A." in system["content"]
    )
    assert "第A个" not in str(rest) and "第K个" in str(rest)
    assert len(agent.thread().turns) == 12


def test_a_long_turn_shrinks_its_own_older_results(endpoint, new_agent):
    endpoint.script(*(sql(f"{EVERYTHING} WHERE id > -{number}") for number in range(6)), say("Done."))
    assert new_agent(context_tokens=4000).ask("List them six times").status == "answered"
    assert max(map(size, endpoint.requests)) <= 4000
    assert "about order 37" in endpoint.requests[-1]["messages"][-1]["content"]


def test_a_question_that_cannot_fit_is_never_sent(endpoint, new_agent):
    turn = new_agent(context_tokens=2000).ask("很长的问题" * 1000)
    assert (turn.status, endpoint.requests) == ("failed", [])
    assert "IQUERY_CONTEXT_TOKENS" in turn.answer


@pytest.mark.parametrize(
    "refusal",
    [Failure(400, "Too much.", "context_length_exceeded"), Failure(400, "exceeds the available context size")],
)
def test_when_the_server_says_too_long_it_shrinks_and_tries_once_more(endpoint, new_agent, refusal):
    agent = new_agent()
    for number in range(8):
        endpoint.script(sql(EVERYTHING), say("Listed."))
        agent.ask(f"List {number}")
    endpoint.script(refusal, *counted())
    assert agent.ask("How many?").answer == "There are 37 orders."
    refused, *later = map(size, endpoint.requests[-3:])
    assert max(later) < 0.7 * refused

    endpoint.otherwise, before = refusal, len(endpoint.requests)
    assert "IQUERY_CONTEXT_TOKENS" in agent.ask("How many?").answer
    assert len(endpoint.requests) == before + 2


def test_state_and_checkpoints_stop_growing(endpoint, new_agent):
    agent = new_agent(memory_turns=4)
    for number in range(14):
        endpoint.script(sql(COUNT), say("37."))
        agent.ask(f"Question {number}", "t1")
    history = list(agent.graph.get_state_history({"configurable": {"thread_id": "t1"}}))
    assert len(history) <= 65 and len(history[0].values["memory"]) <= 5
    assert sum(message.type == "tool" for message in history[0].values["messages"]) <= 5
    assert "Question 0" in endpoint.text()
    assert [turn.question for turn in agent.thread("t1").turns] == [f"Question {number}" for number in range(14)]


def test_a_large_state_is_packed_and_comes_back_whole(endpoint, new_agent, home):
    question = "Read this: " + "every word of it " * 5000
    endpoint.script(sql(COUNT), say("37."))
    with new_agent(confirm=True, context_tokens=100_000) as agent:
        agent.ask(question, "t1")
    assert (home / "threads.sqlite").stat().st_size < 2 * len(question)
    assert new_agent(context_tokens=100_000).resume("t1", "approve").question == question.strip()
