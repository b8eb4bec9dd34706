"""A model call that fails."""

import socket
import threading

import pytest
from langchain_core.messages import HumanMessage

from iquery.errors import ModelError
from iquery.models.failures import TransientError
from support.endpoint import Endpoint, Failure, Raw, say, sql
from support.providers import Anthropic, OpenAI
from support.shop import COUNT

AT_ONCE = {"Retry-After": "0"}


def test_transient_failures_are_retried_and_the_wait_is_shown(endpoint, new_agent):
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
def test_lasting_failures_fail_at_once_with_advice(endpoint, new_agent, home, failure, advice):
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


def error(status, **body):
    return Raw({"error": body}, status, headers=AT_ONCE)


QUOTA = "You exceeded your current quota, please check your plan and billing details."
GEMINI_LIMIT = {"code": 429, "message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "0s"}]}


@pytest.mark.parametrize(
    ("response", "retried", "words"),
    [
        (error(429, code="insufficient_quota", message=QUOTA), False, "no credit"),
        (error(429, code="insufficient_quota", message=f"{QUOTA} See /error-code#token-limit"), True, "rate limit"),
        (error(429, code="insufficient_quota", message="Free allocated quota exceeded. #token-limit"), False, "credit"),
        (error(429, type="exceeded_current_quota_error", message="Your account is suspended"), False, "no credit"),
        (error(429, code="1113", message="请充值"), False, "no credit"),
        (error(429, code="1302", message="并发数过高"), True, "rate limit"),
        (error(429, code="rate_limit_exceeded", message="Request too large for the model on TPM"), False, "too long"),
        (error(400, type="invalid_request_error", message="Your credit balance is too low"), False, "no credit"),
        (Raw([{"error": GEMINI_LIMIT}], 429), True, "rate limit"),
        (Raw([{"error": GEMINI_LIMIT}]), True, "rate limit"),
        (Raw([{"error": {"code": 400, "message": "API key not valid."}}], 400), False, "rejected the API key"),
        (Raw([{"error": {"code": 400, "message": "No such field."}}], 400), False, "failed: No such field. Check"),
        (error(200, code=402, message="Insufficient credits"), False, "no credit"),
        (error(200, code=502, message="Provider returned error"), True, "502 (Provider returned error)"),
        (error(200, code=400, message="The maximum context length is 8192"), False, "too long"),
        (Raw({"choices": [{"message": {"content": "Th"}, "error": {"code": 502, "message": "Gone"}}]}), True, "Gone"),
        (Raw({"error": "model 'x' not found"}, 404), False, "no such model (model 'x' not found)"),
    ],
)
def test_an_error_is_read_however_it_is_wrapped(serve, response, retried, words):
    server, model = serve(Endpoint)
    server.script(response)
    with pytest.raises(ModelError) as raised:
        model.reply([HumanMessage("Hi")])
    assert words in str(raised.value) and isinstance(raised.value, TransientError) is retried


@pytest.mark.parametrize("streamed", [True])
@pytest.mark.parametrize(
    ("kind", "event"),
    [
        (Endpoint, {"error": {"code": 429, "message": "Slow down"}}),
        (Endpoint, '{"choices": [{"del'),
        (Anthropic, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        (OpenAI, {"type": "error", "code": "server_error", "message": "Sorry"}),
    ],
)
def test_an_error_in_the_middle_of_a_stream_is_retried(serve, kind, event):
    server, model = serve(kind, model_retries=1)
    server.script(lambda request: Raw(events=[*server.success(say("Half"), request).events[:2], event]), say("Whole."))
    assert model.reply([HumanMessage("Hi")]).text == "Whole."
