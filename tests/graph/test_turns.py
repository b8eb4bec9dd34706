"""A plain turn, from the graph and from the agent."""

import asyncio
import datetime as dt
import json
import os
import subprocess
import sys

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

from iquery.errors import SetupError, UsageError
from iquery.graph import build_graph
from support.endpoint import call, calls, say, sql
from support.shop import BROKEN, COUNT, PARIS, counted, make_shop

CONFIG = {"configurable": {"thread_id": "t1"}}


def test_a_plain_question_takes_two_calls_and_the_second_extends_the_first(endpoint, new_agent, tmp_path):
    dictionary = tmp_path / "words.md"
    dictionary.write_text("## orders\nOne row a parcel sent.\n")
    endpoint.script(*counted())
    turn = new_agent(dictionary=dictionary).ask("How many orders?")

    assert (turn.status, turn.answer, turn.model) == ("answered", "There are 37 orders.", "scripted")
    assert (turn.steps[0].rows, turn.usage.model_calls, turn.usage.output_tokens) == ([[37]], 2, 20)
    assert [(figure.text, figure.steps) for figure in turn.figures] == [("37", [0])]
    first, second = endpoint.requests
    assert second["messages"][:2] == first["messages"] and second["tools"] == first["tools"]
    for told in ("orders", "amount", "北京", "One row a parcel sent.", dt.date.today().isoformat(), "Markdown"):
        assert told in first["messages"][0]["content"]


def test_each_of_several_calls_gets_its_result(endpoint, new_agent):
    endpoint.script(
        calls(*(("sql_inter", {"sql_query": query}) for query in (COUNT, BROKEN, PARIS))), say("37 and 23.")
    )
    turn = new_agent().ask("How many, and how many in Paris?")
    assert [(step.status, step.rows) for step in turn.steps] == [("ok", [[37]]), ("error", []), ("ok", [[23]])]
    assert [message["role"] for message in endpoint.requests[1]["messages"][-3:]] == ["tool"] * 3


def test_the_word_error_in_a_result_is_no_failure(endpoint, new_agent):
    endpoint.script(sql("SELECT 'Error: Traceback' AS word"), say("It says so."))
    assert new_agent(expert=True).ask("Say it").usage.model_calls == 2


@pytest.mark.parametrize("expert", [False, True])
@pytest.mark.parametrize("vary", [False, True])
def test_a_turn_that_keeps_failing_ends_with_an_account(endpoint, new_agent, expert, vary):
    endpoint.otherwise = lambda request: sql(BROKEN + " " * len(endpoint.requests) * vary)
    agent = new_agent(expert=expert)
    turn = agent.ask("How many orders?")
    assert turn.status == "failed" and len(endpoint.requests) <= 12
    assert BROKEN in turn.answer and "no such column" in turn.answer
    assert ("failed before" in turn.steps[-1].output) is not vary
    endpoint.script(*counted())
    assert agent.ask("Try again").status == "answered"


def test_failures_between_successes_end_within_twelve_calls_too(endpoint, new_agent):
    endpoint.otherwise = lambda request: sql(
        f"SELECT {'nope' if len(endpoint.requests) % 2 else 1}, {len(endpoint.requests)}"
    )
    assert new_agent().ask("Go").status == "failed"
    assert len(endpoint.requests) <= 12


def test_a_model_that_never_answers_runs_out_of_steps(endpoint, new_agent):
    endpoint.otherwise = lambda request: sql(f"SELECT {len(endpoint.requests)}")
    turn = new_agent(max_steps=5).ask("一直查下去")
    assert [step.status for step in turn.steps] == ["ok"] * 5 + ["refused"]
    assert turn.status == "failed" and "步骤数已用完" in turn.answer


def test_a_query_is_not_run_over_and_over(endpoint, new_agent):
    endpoint.otherwise = sql(COUNT)
    turn = new_agent().ask("Go")
    assert sum(step.status == "ok" for step in turn.steps) == 2 and len(endpoint.requests) <= 12


def test_the_token_cap_stops_a_turn_that_can_then_go_on(endpoint, new_agent):
    endpoint.script(*counted())
    turn = new_agent(turn_tokens=1800).ask("How many orders?", "t1")
    assert (turn.status, len(turn.steps), len(endpoint.requests)) == ("failed", 1, 1)
    assert "IQUERY_TURN_TOKENS" in turn.answer
    assert new_agent().resume("t1").answer == "There are 37 orders."


def test_a_warning_reaches_the_model_and_goes_once_it_is_repaired(endpoint, new_agent):
    endpoint.script(sql(PARIS.replace("Paris", "paris")), sql(PARIS), say("23 orders."))
    turn = new_agent().ask("How many in paris?")
    assert [warning.kind for warning in turn.steps[0].warnings] == ["unknown_value"]
    assert "'Paris'" in endpoint.requests[1]["messages"][-1]["content"]
    assert turn.warnings == []


def test_a_warning_that_is_ignored_stands(endpoint, new_agent):
    endpoint.script(sql(PARIS.replace("Paris", "paris")), say("There are 0."))
    assert [warning.kind for warning in new_agent().ask("How many in paris?").warnings] == ["unknown_value"]


def test_an_invented_figure_goes_back_once_and_is_no_source_later(endpoint, new_agent):
    agent = new_agent()
    endpoint.script(sql(COUNT), *[say("There are 5,120 orders.")] * 4)
    first = agent.ask("How many orders?")
    assert "5,120" in endpoint.requests[2]["messages"][-1]["content"]
    for turn in (first, agent.ask("Say that again")):
        assert (turn.status, [warning.kind for warning in turn.warnings]) == ("answered", ["unsupported_number"])
    assert len(endpoint.requests) == 5


def test_a_large_result_and_a_huge_integer_come_back_whole(endpoint, new_agent, tmp_path):
    (tmp_path / "one.csv").write_text("a\n1\n")
    query = "SELECT range AS n, CAST(2 AS HUGEINT) << 99 AS big FROM range({})"
    endpoint.script(sql(query.format(1)), sql(query.format(700)), say("Done."))
    new_agent(db=tmp_path / "one.csv").ask("List them", "t1")
    steps = new_agent().thread("t1").turns[0].steps
    assert [step.rows for step in steps] == [[[0, 2**100]], [[number, 2**100] for number in range(700)]]


def test_a_file_that_changes_is_read_again(new_agent, tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("name\nRex\n")
    agent = new_agent(db=path)
    assert agent.sql("SELECT COUNT(*) FROM pets").rows == [[1]]
    path.write_text("name\nRex\nTom\n")
    assert agent.sql("SELECT COUNT(*) FROM pets").rows == [[2]]


def test_bad_input_changes_nothing(endpoint, new_agent, tmp_path):
    endpoint.script(*counted())
    new_agent(confirm=True).ask("How many orders?", "t1")
    for question in ("", "  \n", "x" * 100_001):
        with pytest.raises(UsageError):
            new_agent().ask(question, "t1")
    with pytest.raises(SetupError, match=r"gone\.db"):
        new_agent(db=tmp_path / "gone.db").ask("How many?", "t1")
    with pytest.raises(UsageError, match="printable"):
        new_agent().ask("How many?", "a\nb")
    assert not (tmp_path / "gone.db").exists()
    assert new_agent().resume("t1", "approve").answer == "There are 37 orders."


def test_a_thread_keeps_its_source_until_another_is_named(endpoint, new_agent, tmp_path, monkeypatch):
    endpoint.script(*counted() * 3)
    new_agent().ask("How many orders?", "t1")
    monkeypatch.setenv("IQUERY_DB", str(tmp_path / "elsewhere.db"))
    assert new_agent(db=None).ask("And now?", "t1").steps[0].rows == [[37]]
    assert "other.db" in new_agent(db=make_shop(tmp_path / "other.db")).ask("And here?", "t1").notices[0]


def test_the_graph_takes_messages_and_works_async(endpoint, shop):
    graph = build_graph(shop)
    endpoint.script(*counted() * 3)
    state = graph.invoke({"messages": [{"role": "user", "content": "How many orders?"}]}, CONFIG)
    assert (state["status"], state["pending"], state["messages"][-1].content) == ("answered", None, state["answer"])

    async def twice_more():
        await graph.ainvoke({"question": "Again?"}, CONFIG)
        return [chunk async for chunk in graph.astream({"question": "Once more?"}, CONFIG, stream_mode="messages")]

    assert asyncio.run(twice_more())[-1][0].text == "There are 37 orders."
    assert "How many orders?" in endpoint.text() and "Again?" in endpoint.text()
    assert {past.values.get("turn", {}).get("number") for past in graph.get_state_history(CONFIG)} == {None, 1, 2, 3}


def test_the_exported_graph_touches_no_file_until_it_runs(endpoint, shop, home):
    endpoint.script(*counted())
    program = (
        "import os; from iquery.graph import graph; print(os.path.exists(os.environ['IQUERY_HOME']));"
        "print(graph.invoke({'question': 'How many?'}, {'configurable': {'thread_id': 't'}})['answer'])"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", program], env={**os.environ, "IQUERY_DB": str(shop)}, text=True
    )
    assert shown.splitlines() == ["False", "There are 37 orders."]


def test_documents_and_earlier_messages_last(endpoint, new_agent):
    earlier = [
        HumanMessage("Call me Ishmael."),
        AIMessage("I will.", tool_calls=[{"name": "sql_inter", "args": {}, "id": "never answered"}]),
        {"role": "user", "content": "I sell whales."},
    ]
    endpoint.script(*counted() * 2)
    new_agent(documents=["The year starts in April."], messages=earlier).ask("How many orders?", "t1")
    new_agent().ask("Again?", "t1")
    for index in (0, -1):
        assert endpoint.text(index).count("Call me Ishmael.") == 1
        assert "I sell whales." in endpoint.text(index) and "starts in April" in endpoint.text(index)


def test_reset_starts_another_thread(endpoint, new_agent):
    agent = new_agent()
    endpoint.script(say("Hello."), say("Hello."))
    first = agent.ask("Remember the walrus")
    agent.reset()
    assert agent.ask("Hi").thread_id != first.thread_id
    assert "walrus" not in endpoint.text() and len(agent.threads()) == 2


def test_any_langchain_model_will_do(new_agent):
    class Fake(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    asks = AIMessage("", tool_calls=[{"name": "sql_inter", "args": {"sql_query": COUNT}, "id": "1"}])
    turn = new_agent(model=Fake(messages=iter([asks, AIMessage("37.")]))).ask("How many orders?")
    assert (turn.answer, turn.model, turn.usage.estimated) == ("37.", "Fake", True)
    assert "37" in turn._repr_html_() and json.dumps(turn.to_dict())


def test_an_approved_answer_is_learnt_and_its_query_runs_afresh(endpoint, new_agent):
    agent = new_agent(developer=True)
    endpoint.script(sql(PARIS), say("23."))
    agent.ask("How many orders came from Paris?")
    agent.resume(decision="approve")
    assert agent.saved_queries().all() == []
    agent.resume(decision="approve")

    endpoint.script(say("Still 23."), say("I would look."), call("propose_plan", steps=["Count"]))
    again = new_agent().ask("how many orders came from Paris")
    assert (again.usage.model_calls, again.steps[0].code, again.steps[0].rows) == (1, PARIS, [[23]])
    assert new_agent().ask("How many orders came from Rome?").steps == [] and PARIS in endpoint.text()
    assert new_agent(confirm=True).ask("How many orders came from Paris?").pending.content == PARIS
    assert new_agent(expert=True).ask("How many orders came from Paris?").pending.kind == "plan"


def test_a_row_count_from_the_schema_is_not_sent_back(endpoint, new_agent):
    endpoint.script(sql(PARIS), say("23 of all 37 orders are from Paris."))
    turn = new_agent().ask("How many are from Paris?")
    assert [figure.origin for figure in turn.figures] == ["step", "dictionary"]


def test_a_revised_query_is_not_learnt_for_the_bare_question(endpoint, new_agent):
    agent = new_agent(developer=True)
    endpoint.script(sql(COUNT), sql(PARIS), say("23."), say("I would look."))
    agent.ask("How many orders are there?")
    for decision in (("revise", "Only Paris"), ("approve",), ("approve",)):
        agent.resume(None, *decision)
    assert [entry.question for entry in agent.saved_queries().all()] == ["How many orders are there? (Only Paris)"]
    assert new_agent().ask("How many orders are there?").steps == []
