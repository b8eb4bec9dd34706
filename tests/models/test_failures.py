"""A model call that fails."""

import socket
import threading

import pytest

from support.endpoint import Failure, say, sql
from support.shop import COUNT

AT_ONCE = {"Retry-After": "0"}


def test_passing_failures_are_retried_and_the_wait_is_shown(endpoint, new_agent):
    events = []
    endpoint.script(Failure(429, headers=AT_ONCE), Failure(503), say("Hello."))
    turn = new_agent().ask("Hi", on_event=events.append)
    first, second = (event.text for event in events if event.kind == "notice")
    assert turn.answer == "Hello." and "rate limit" in first and "Retry 1 of 3 in 0.0 s" in first
    assert "503" in second and "Retry 2 of 3 in 1." in second


def test_a_server_that_hangs_is_timed_out(endpoint, new_agent):
    released = threading.Event()
    endpoint.otherwise = lambda request: released.wait(60) and say("Late.")
    turn = new_agent(model_timeout=0.3, model_retries=1).ask("Hi")
    released.set()
    assert turn.status == "failed" and "timed out" in turn.answer and "IQUERY_MODEL_TIMEOUT" in turn.answer


def test_a_server_that_is_down_is_no_unclear_question_and_no_cue_for_the_builtin(new_agent):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        turn = new_agent(model="m", base_url=url, model_retries=0).ask("How many orders?")
    assert (turn.status, turn.pending, turn.model, turn.steps) == ("failed", None, "m", [])
    assert "OPENAI_BASE_URL" in turn.answer


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Failure(401, "Incorrect key sk-secret-0123456789"), "OPENAI_API_KEY"),
        (Failure(404, "No such model", "model_not_found"), "--model"),
        (Failure(429, "No credit", "insufficient_quota"), "credit"),
        (Failure(400, "Bad request with sk-secret-0123456789"), "--model"),
    ],
)
def test_lasting_failures_fail_at_once_with_the_cure(endpoint, new_agent, home, failure, advice):
    endpoint.otherwise = failure
    turn = new_agent(api_key="sk-secret-0123456789").ask("Hi")
    assert (turn.status, len(endpoint.requests)) == ("failed", 1) and advice in turn.answer
    assert "Bearer sk-secret-0123456789" in endpoint.headers[0].values()
    assert not any(b"sk-secret" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_model_with_no_endpoint_says_what_to_set(new_agent):
    assert "OPENAI_API_KEY" in new_agent(model="some-model").ask("Hi").answer


def test_resume_takes_up_a_failed_turn_and_repeats_no_step(endpoint, new_agent):
    endpoint.script(sql(COUNT), *[Failure(500, headers=AT_ONCE)] * 8, say("37."), say("Yes."))
    assert new_agent().ask("How many?", "t1").resumable
    assert new_agent().resume("t1").status == "failed"
    turn = new_agent(model="another").resume("t1")
    assert (turn.answer, len(turn.steps), turn.number, turn.model) == ("37.", 1, 1, "another")
    assert endpoint.requests[-1]["messages"] == endpoint.requests[1]["messages"]
    new_agent().ask("Sure?", "t1")
    assert "No answer" not in endpoint.text()
    assert [turn.status for turn in new_agent().thread("t1").turns] == ["answered", "answered"]
