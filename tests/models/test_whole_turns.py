"""Whole turns against each provider's stand-in, which fails the test if it has to refuse a request."""

import json
from contextlib import ExitStack

import pytest

from iquery.app.doctor import examine
from support.endpoint import Endpoint, Failure, call, calls, say, sql
from support.providers import PROVIDERS, THOUGHT, Anthropic, Gemini, Mistral, Ollama, OpenAI
from support.shop import BROKEN, COUNT, PARIS, counted

STRICTEST = [OpenAI, Anthropic, Gemini, Mistral]
WIDE = "SELECT id, hex(zeroblob(40)) || id AS filler FROM orders"


@pytest.fixture
def start(new_agent):
    with ExitStack() as stack:

        def start(kind, **options):
            server = stack.enter_context(kind())
            return server, new_agent(model=getattr(kind, "model", "m"), base_url=server.url, model_retries=0, **options)

        yield start


def came_back(server):
    """Whether the last request held reasoning or a signature that the model had sent."""
    sent = json.dumps(server.requests[-1])
    return THOUGHT in sent or any(signature in sent for signature in getattr(server, "signatures", ()))


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_question_and_follow_ups_past_the_memory(start, streamed, kind):
    server, agent = start(kind, memory_turns=1)
    for question in ("How many orders?", "Are you sure?", "Really?"):
        server.script(sql(BROKEN), *counted())
        turn = agent.ask(question, on_event=(lambda event: None) if streamed else None)
        assert turn.answer == "There are 37 orders." and came_back(server) is (kind is not Mistral)


@pytest.mark.parametrize("kind", STRICTEST)
def test_expert_mode_with_a_revised_plan_and_debugging_in_stages(start, kind):
    server, agent = start(kind, expert=True)
    server.script(call("propose_plan", steps=["Guess"]), call("propose_plan", steps=["Count"]))
    server.script(sql(BROKEN), say("No such column."), say("Count the rows."), *counted())
    agent.ask("Study the orders")
    agent.resume(None, "revise", "Count them")
    assert agent.resume(None, "approve").answer == "There are 37 orders."


@pytest.mark.parametrize("kind", STRICTEST)
def test_a_clarification_and_each_decision_of_developer_mode(start, kind):
    server, agent = start(kind, developer=True)
    server.script(call("ask_user", question="Which?"), sql(BROKEN), sql(PARIS), say("37."), say("There are 37."))
    agent.ask("How many?")
    for decision in [("reply", "All"), ("revise", "Count"), ("edit", COUNT), ("revise", "In a sentence"), ("approve",)]:
        turn = agent.resume(None, *decision)
    assert turn.answer == "There are 37." and "WHERE city" not in json.dumps(server.requests[-1])


@pytest.mark.parametrize("kind", STRICTEST)
def test_the_last_request_of_a_turn_that_has_spent_its_steps(start, kind):
    server, agent = start(kind, max_steps=1)
    server.otherwise = lambda request: sql(COUNT) if request.get("tools") else say("There are 37 orders.")
    assert "There are 37 orders." in agent.ask("How many orders?").answer


@pytest.mark.parametrize("kind", [OpenAI, Anthropic, Gemini])
def test_a_history_that_is_condensed_in_the_middle_of_a_turn(start, kind):
    server, agent = start(kind, context_tokens=4000)
    server.script(*(sql(f"{WIDE} WHERE id > {n}") for n in range(4)), say("Done."))
    assert agent.ask("Show the orders").answer == "Done."
    sent = json.dumps(server.requests[-1])
    kept = sum(signature in sent for signature in server.signatures) if kind is Gemini else sent.count(THOUGHT)
    assert 0 < kept < 4 if kind is Anthropic else kept == 4  # Only Claude's signature covers what came before it.


def test_reasoning_that_would_pass_the_budget_stays_behind(start):
    server, agent = start(Endpoint, context_tokens=4000)
    server.script(calls(("sql_inter", {"sql_query": COUNT}), reasoning_content="Hm. " * 4000), say("37."))
    assert agent.ask("How many orders?").answer == "37." and "Hm." not in server.text()


def test_a_signature_outlives_the_process_and_another_model_takes_over(start):
    gemini, agent = start(Gemini, confirm=True)
    gemini.script(sql(PARIS), sql(COUNT))
    agent.ask("How many orders?", "t")
    agent.close()
    with type(agent)(model=gemini.model, base_url=gemini.url) as later:
        later.resume("t", "approve")
    assert came_back(gemini)
    claude, agent = start(Anthropic)
    claude.script(say("There are 37 orders."))
    assert agent.resume("t", "approve").answer == "There are 37 orders."


def test_a_request_is_made_to_fit_a_window_that_the_server_hides(start):
    server, agent = start(Ollama)
    server.script(calls(*(("sql_inter", {"sql_query": f"{WIDE} WHERE id > {n}"}) for n in range(8))))
    server.otherwise = lambda request: say("Cut." if len(json.dumps(request["messages"])) > 4 * 4096 else "Whole.")
    assert agent.ask("Show the orders").answer == "Whole." and len(server.requests) == 3


@pytest.mark.parametrize("kind", [OpenAI, Anthropic, Gemini])
def test_the_doctor_sends_a_result_back(start, kind):
    server, agent = start(kind)
    server.script(call("decline", reason="test"), say("Ready."))
    assert model_check(agent).status == "ok" and came_back(server)
    server.script(call("decline", reason="test"), Failure(400, "The result was refused"))
    assert model_check(agent).status == "failed"


def test_the_doctor_names_a_small_window(start):
    server, agent = start(Ollama)
    server.script(call("decline", reason="test"))
    assert "OLLAMA_CONTEXT_LENGTH" in model_check(agent).message


def model_check(agent):
    return next(check for check in examine(agent) if check.name == "model")
