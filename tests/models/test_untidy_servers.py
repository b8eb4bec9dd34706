"""What real servers send, whole and streamed."""

import json

import pytest

from support.endpoint import Failure, Reply, call, calls, say, sql
from support.shop import COUNT, PARIS, counted

AS_JSON = json.dumps({"name": "sql_inter", "arguments": {"sql_query": COUNT}})
ARGUMENTS = json.dumps({"sql_query": COUNT})


@pytest.fixture
def ask(streamed, endpoint, new_agent):
    agent = new_agent()
    listener = (lambda event: None) if streamed else None
    yield lambda question="How many orders?": agent.ask(question, on_event=listener)
    assert all(bool(sent.get("stream")) == bool(listener) for sent in endpoint.requests)


@pytest.mark.parametrize(
    "reply",
    [
        say(AS_JSON),
        say(f"[{AS_JSON}]"),
        say(f"I will count.\n```json\n{AS_JSON}\n```"),
        say(f"<think>Count.</think>\n<tool_call>\n{AS_JSON}\n</tool_call>"),
        say(f"<tool_call>{AS_JSON}"),
        say(json.dumps({"type": "function", "function": {"name": "sql_inter", "parameters": {"sql_query": COUNT}}})),
        say(None, "function_call", function_call={"name": "sql_inter", "arguments": ARGUMENTS}),
        calls(("sql_inter", json.dumps(ARGUMENTS))),
    ],
)
def test_a_call_in_another_shape_runs(ask, endpoint, reply):
    endpoint.script(reply, say("37."))
    turn = ask()
    assert (turn.answer, [step.rows for step in turn.steps]) == ("37.", [[[37]]])


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (calls(("sql_inter", "{sql_query: SELECT")), "not a valid JSON object"),
        (calls(("sql_inter", ARGUMENTS[:-12])), "not a valid JSON object"),
        (calls(("sql_inter", "[1]")), "not a valid JSON object"),
        (say('<tool_call>{"name": "sql_inter", oops}</tool_call>'), "not a valid JSON object"),
        (call("run sql!", query=COUNT), "The tools are: sql_inter"),
        (call("propose_plan", steps=["Count"]), "no tool 'propose_plan'"),
        (call("sql_inter"), "'sql_query' is a required property"),
        (call("sql_inter", sql_query=5), "sql_query: 5 is not of type 'string'"),
        (call("ask_user", options=["a"]), "'question' is a required property"),
        (call("decline"), "'reason' is a required property"),
        (Reply(sql(PARIS).message, "length"), "cut off"),
        (call("decline", reason=" "), "reason is empty"),
        (call("ask_user", question=""), "question is empty"),
        (call("sql_inter", sql_query=COUNT, limit=10**30), "past 64 bits"),
        (call("sql_inter", sql_query=COUNT, limit=float("nan")), "NaN"),
        (call("sql_inter", sql_query="SELECT '\ud83d'"), "broken character"),
        (calls(("sql_inter", '{"sql_query": ' + "[" * 300 + "]" * 300 + "}")), "nesting"),
    ],
)
def test_a_bad_call_is_told_so_and_repaired(ask, endpoint, reply, told):
    endpoint.script(reply, *counted())
    turn = ask()
    assert (turn.status, [step.status for step in turn.steps]) == ("answered", ["error", "ok"])
    *_, made, result = endpoint.requests[1]["messages"]
    assert told in result["content"]
    assert isinstance(json.loads(made["tool_calls"][0]["function"]["arguments"]), dict)


@pytest.mark.parametrize(
    "reply",
    [say("Half \ud83d"), say("Half \ud83d", reasoning_content="\ud83d"), Failure(400, "Half \ud83d")],
    ids=["text", "reasoning", "refusal"],
)
def test_half_a_character_is_replaced(ask, endpoint, reply):
    endpoint.script(reply, say("Yes."))
    assert "Half \ufffd".encode() in json.dumps(ask().to_dict(), ensure_ascii=False).encode()
    assert ask().answer == "Yes."


def test_a_retry_after_empty_replies_does_not_end_on_one(endpoint, new_agent):
    agent = new_agent()
    endpoint.script(say(""), say(""), say("Hello."))
    agent.ask("Hi")
    assert (agent.resume().answer, endpoint.requests[-1]["messages"][-1]["role"]) == ("Hello.", "user")


def test_json_in_an_answer_is_no_call(ask, endpoint):
    endpoint.script(say('{"name": "Paris", "arguments": "none"}'))
    assert ask().answer == '{"name": "Paris", "arguments": "none"}'


def test_calls_that_share_an_id_each_get_a_result(ask, endpoint):
    reply = calls(("sql_inter", {"sql_query": COUNT}), ("sql_inter", {"sql_query": PARIS}))
    for made in reply.message["tool_calls"]:
        made["id"] = "call_0"
    endpoint.script(reply, say("37 and 23."))
    assert [step.rows for step in ask().steps] == [[[37]], [[23]]]


@pytest.mark.parametrize("text", ["<think>Maybe 9,000?</think>\n\nHello.", "Maybe 9,000?</think>Hello."])
def test_thinking_is_kept_out_of_the_answer_and_the_context(ask, endpoint, text):
    endpoint.script(say(text), say("Yes."))
    turn = ask()
    assert (turn.answer, turn.notes[0].text) == ("Hello.", "Maybe 9,000?")
    ask()
    assert "9,000" not in endpoint.text()


@pytest.mark.parametrize(
    ("refusal", "adapted"),
    [
        ("parameter.enable_thinking must be set to false", lambda request: request["enable_thinking"] is False),
        ("Unknown field stream_options", lambda request: "stream_options" not in request),
        ("Missing reasoning_content field", lambda request: request["messages"][2]["reasoning_content"] == ""),
    ],
)
def test_a_refusal_that_names_a_known_quirk_is_met(ask, endpoint, refusal, adapted):
    endpoint.script(sql(COUNT), Failure(400, refusal), say("37."))
    assert ask().answer == "37." and adapted(endpoint.requests[-1])


@pytest.mark.parametrize("reply", [say(""), say(None), say("<think>Hm"), say("There are", "length")])
def test_an_empty_or_cut_reply_is_asked_for_again_and_never_passed_off(ask, endpoint, reply):
    endpoint.script(reply, say("Hello."), reply, reply)
    assert ask().answer == "Hello."
    turn = ask()
    assert (turn.status, turn.resumable) == ("failed", True) and "twice" in turn.answer
