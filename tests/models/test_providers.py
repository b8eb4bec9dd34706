"""Each provider's stand-in refuses what the provider does, and fails the test if it had to."""

import json
import sys
import uuid

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from iquery.errors import ContextTooLong, ModelError
from iquery.models.model import open_model
from iquery.settings import load_settings
from iquery.tools.tool import text_parameters
from support.endpoint import Endpoint, Failure, Raw, Reply, calls, say, sql
from support.providers import PROVIDERS, THOUGHT, Anthropic, DeepSeek, Gemini, Mistral, Ollama, OpenAI, Vllm

TOOLS = [{"type": "function", "function": {"name": "sql_inter", "parameters": text_parameters("sql_query")}}]
HELLO = [HumanMessage("Hello")]
each_provider = pytest.mark.parametrize("kind", PROVIDERS)


class Conversation:
    """Keeps a history as the graph does: plain messages, and the originals as stored JSON."""

    def __init__(self):
        self.messages, self.originals = [SystemMessage("You are an analyst."), HumanMessage("How many?")], {}

    def step(self, model, tools=TOOLS, **options):
        reply = model.reply(self.messages, tools, originals=self.originals, **options)
        made = [{"name": call.name, "args": call.args, "id": call.id} for call in reply.calls]
        message = AIMessage(reply.text, tool_calls=made, id=uuid.uuid4().hex)
        self.messages += [message, *(ToolMessage("37", tool_call_id=call["id"]) for call in made)]
        if reply.original:
            self.originals[message.id] = json.loads(json.dumps(reply.original))
        return reply


def two_calls():
    return calls(("sql_inter", {"sql_query": "SELECT 1"}), ("sql_inter", {"sql_query": "SELECT '二'"}), text="Both.")


@each_provider
def test_calls_and_results_go_round(serve, streamed, kind):
    server, model = serve(kind)
    server.script(two_calls(), sql("SELECT 3"), say("37."))
    talk = Conversation()
    first, _, last = (talk.step(model) for _ in range(3))
    assert (first.text, [call.args["sql_query"] for call in first.calls]) == ("Both.", ["SELECT 1", "SELECT '二'"])
    assert (last.text, last.cut_off, last.tokens) == ("37.", False, (server.tokens_read(server.requests[2]), 10))
    assert first.reasoning == ("" if kind in (Gemini, Mistral) else THOUGHT)
    assert [bool(request.get("stream")) for request in server.requests] == [streamed] * 3
    sent = json.dumps(server.requests[2])
    assert sent.count(THOUGHT) == (0 if kind in (Gemini, Mistral) else 2)
    assert kind is not Gemini or [signature in sent for signature in server.signatures] == [True, True]


def lose_originals(talk):
    talk.originals.clear()


def condense(talk):
    talk.messages[0] = SystemMessage("You are an analyst. Earlier: nothing.")


def shorten_a_result(talk):
    talk.messages[3] = talk.messages[3].model_copy(update={"content": "3…"})


def give_feedback(talk):
    talk.messages += [HumanMessage("Leave out Paris."), HumanMessage("What is wrong?")]


def rename_a_call(talk):
    talk.messages[-2].tool_calls[0]["id"] = talk.messages[-1].tool_call_id = "call_other"


def start_from_a_greeting(talk):
    talk.messages[1:1] = [AIMessage("Hello."), AIMessage("Ask me.")]


@each_provider
def test_a_history_that_has_changed_is_accepted(serve, kind):
    server, model = serve(kind)
    talk, server.otherwise = Conversation(), lambda request: sql("SELECT 1")
    for change in (condense, shorten_a_result, give_feedback, rename_a_call, start_from_a_greeting, lose_originals):
        talk.step(model)
        change(talk)
    talk.step(model, must_call=True)
    server.script(say("37."))
    assert talk.step(model, tools=[]).text == "37." and len(server.requests) == 8
    assert "SELECT 1" in json.dumps(server.requests[-1])


def test_a_turn_passes_from_each_provider_to_the_next(serve):
    talk = Conversation()
    for kind in PROVIDERS:
        server, model = serve(kind)
        server.script(sql("SELECT 1"))
        assert talk.step(model).calls and THOUGHT not in json.dumps(server.requests)


@pytest.mark.parametrize("kind", [OpenAI, Gemini, DeepSeek, Mistral])
def test_a_model_under_another_name_is_known_by_its_refusal_and_remembered(serve, kind):
    server, model = serve(kind, "our-gateway-alias")
    talk, server.otherwise = Conversation(), lambda request: sql("SELECT 1")
    for _ in range(3):
        refusals = len(server.rejected)
        talk.step(model)
        lose_originals(talk)
        if kind is Mistral:
            give_feedback(talk)
    assert 0 < refusals == len(server.rejected)
    server.rejected.clear()


def test_a_gateway_without_responses_is_asked_through_chat_completions(serve):
    server, model = serve(Endpoint, OpenAI.model)
    server.script(say("Hello."), say("Again."))
    assert [model.reply(HELLO, TOOLS).text for _ in range(2)] == ["Hello.", "Again."]
    assert server.rejected.pop().status == 404


@pytest.mark.parametrize("kind", [Anthropic, Gemini])
def test_signatures_that_the_server_no_longer_knows_are_dropped_from_that_request_alone(serve, kind):
    server, model = serve(kind)
    server.script(sql("SELECT 1"), say("37."), sql("SELECT 2"), say("38."))
    talk = Conversation()
    talk.step(model)
    server.signatures.clear()
    assert talk.step(model).text == "37." and "signature" in server.rejected.pop()
    talk = Conversation()
    talk.step(model), talk.step(model)
    assert any(signature in json.dumps(server.requests[-1]) for signature in server.signatures)


def test_reasoning_is_left_out_for_a_server_that_refuses_its_own(serve):
    server, model = serve(Vllm)
    server.script(sql("SELECT 1"), Failure(400, "property 'reasoning' is unsupported"), say("37."))
    talk = Conversation()
    assert [talk.step(model).text for _ in range(2)] == ["", "37."] and THOUGHT not in server.text()


def test_openai_is_told_to_store_nothing(serve):
    server, model = serve(OpenAI, "openai:gpt-5.6-terra")
    server.script(say("Hello."))
    model.reply(HELLO)
    assert (server.requests[0]["model"], server.requests[0]["store"]) == ("gpt-5.6-terra", False)


def test_a_call_is_forced_where_the_server_allows_it(serve):
    server, model = serve(Endpoint)
    server.script(sql("SELECT 1"), Failure(400, "This model does not support this tool_choice"), sql("SELECT 1"))
    assert all(model.reply(HELLO, TOOLS, must_call=True).calls for _ in range(2))
    assert [request.get("tool_choice") for request in server.requests] == ["required", "required", None]


@pytest.mark.parametrize("kind", [Endpoint, OpenAI, Anthropic, Gemini])
def test_a_reply_that_is_not_whole_is_never_given_as_whole(serve, streamed, kind):
    server, model = serve(kind)
    server.script(say("There are", "length"), Reply(sql("SELECT 1").message, "length"), say("Th", "content_filter"))
    assert model.reply(HELLO).cut_off and "cut off" in model.reply(HELLO, TOOLS).calls[0].fault
    with pytest.raises(ModelError, match="filter"):
        model.reply(HELLO)
    if streamed:
        ending = {Endpoint: 3, OpenAI: 1, Anthropic: 2, Gemini: 2}[kind]
        server.script(lambda request: Raw(events=server.success(say("There are"), request).events[:-ending]))
        with pytest.raises(ModelError, match="stream ended"):
            model.reply(HELLO)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (say("There are", "insufficient_system_resource"), "broke off"),
        (say("There are", "error"), "broke off"),
        (say("There are", "sensitive"), "filter"),
        (say(None, refusal="I cannot help."), "refused: I cannot help"),
    ],
)
def test_other_early_ends(serve, reply, cause):
    server, model = serve(Endpoint)
    server.script(reply)
    with pytest.raises(ModelError, match=cause):
        model.reply(HELLO)


def test_a_full_context_is_a_length_limit_to_anthropic(serve):
    server, model = serve(Anthropic)
    server.script(say("There are", "model_context_window_exceeded"))
    assert model.reply(HELLO).cut_off


def long_request(words):
    return [SystemMessage("word " * 1500), HumanMessage("word " * words), AIMessage("Yes."), HumanMessage("Go on.")]


class SilentOllama(Ollama):
    get = Endpoint.get


@pytest.mark.parametrize(("kind", "words"), [(Ollama, 1900), (SilentOllama, 3000)])
def test_a_request_that_the_server_cut_is_noticed(serve, kind, words):
    server, model = serve(kind)
    server.otherwise = say("Made up.")
    assert model.reply(long_request(100)).text == "Made up."
    with pytest.raises(ContextTooLong, match="OLLAMA_CONTEXT_LENGTH"):
        model.reply(long_request(words))


@pytest.mark.parametrize(
    "text", ["| 1 | 2 |\n" * 4000, "北京的订单" * 4000, " " * 40_000, "word " * 8000], ids=range(4)
)
def test_a_long_request_that_was_read_whole_is_not_taken_for_cut(serve, text):
    server, model = serve(Endpoint)
    server.tokens_read = lambda request: len(text) // 4
    server.script(say("Hello."))
    assert model.reply([HumanMessage(text)]).text == "Hello."


def test_each_provider_gets_its_own_key(monkeypatch):
    with Anthropic() as server:
        monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-openai")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-for-anthropic")
        server.script(say("Hello."))
        open_model(server.model, load_settings()).reply(HELLO)
    assert "for-anthropic" in str(server.headers) and "for-openai" not in str(server.headers)


@pytest.mark.parametrize(
    ("name", "advice"), [("anthropic:claude-haiku-5-5", r"iquery-agent\[anthropic\]"), ("groq:llama", "langchain-groq")]
)
def test_a_provider_that_is_not_installed_says_what_to_install(monkeypatch, name, advice):
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    with pytest.raises(ModelError, match=advice):
        open_model(name, load_settings())
