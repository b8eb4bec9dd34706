"""Runs that leave the usual path: stopped between two steps, sent back in time, or begun from odd input."""

import asyncio
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from sqlalchemy import create_engine

from iquery.errors import DecisionRefused, SetupError, UsageError
from iquery.graph import build_graph
from support.endpoint import call, calls, say, sql
from support.shop import COUNT, PARIS, counted

CONFIG = {"configurable": {"thread_id": "t1"}}


@pytest.fixture(autouse=True)
def agreeable(endpoint):
    endpoint.otherwise = say("Done.")


@pytest.fixture
def ship():
    def ship() -> None:
        """Ship the orders."""
        ship.runs += 1

    ship.runs = 0
    return ship


def stop_at(kind):
    def listener(event):
        if event.kind == kind:
            raise KeyboardInterrupt

    return listener


def queries(state):
    return [step["args"]["sql_query"] for step in state["steps"]]


@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver])
def test_an_earlier_pause_takes_the_new_decision_and_not_the_old(endpoint, shop, saver):
    graph = build_graph(shop, checkpointer=saver())
    endpoint.script(sql(COUNT))
    graph.invoke({"question": "How many?"}, CONFIG, context={"confirm": True})
    graph.invoke(Command(resume="approve"), CONFIG)
    gate = next(past.config for past in graph.get_state_history(CONFIG) if past.next == ("approve_code",))
    assert queries(graph.invoke(Command(resume="quit"), gate)) == []
    assert queries(graph.invoke(Command(resume={"type": "edit", "message": PARIS}), gate)) == [PARIS]
    assert graph.invoke(None, gate)["status"] == "waiting"


def test_an_approval_that_a_crash_left_behind_does_not_beat_quit(endpoint, new_agent, ship, monkeypatch):
    def crash(*given):
        raise KeyboardInterrupt

    agent = new_agent(confirm=True, tools=[ship])
    endpoint.script(call("ship"))
    agent.ask("Ship")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("iquery.nodes.pauses.pause.read_decision", crash)
        agent.resume(None, "approve")
    assert (agent.resume(None, "quit").status, ship.runs) == ("cancelled", 0)


def test_a_decision_under_the_interrupts_id_follows_a_refused_one(endpoint, shop):
    graph = build_graph(shop)
    endpoint.script(sql(COUNT))
    graph.invoke({"question": "How many?"}, CONFIG, context={"confirm": True})
    [asked_again] = graph.invoke(Command(resume="yes"), CONFIG)["__interrupt__"]
    assert queries(graph.invoke(Command(resume={asked_again.id: "approve"}), CONFIG)) == [COUNT]


def test_the_record_follows_a_fork(new_agent):
    agent = new_agent()
    agent.ask("First", "t1")
    fork = next(past.config for past in agent.graph.get_state_history(CONFIG) if past.next == ("reason",))
    agent.ask("Second", "t1")
    agent.graph.invoke(None, fork)
    assert [turn.question for turn in agent.thread("t1").turns] == ["First"]


@pytest.mark.parametrize("more", [[], [("sql_inter", {"sql_query": COUNT})]])
def test_a_listener_that_stops_the_turn_loses_no_finished_step(endpoint, new_agent, ship, more):
    agent = new_agent(tools=[ship])
    endpoint.script(calls(("ship", {}), *more))
    with pytest.raises(KeyboardInterrupt):
        agent.ask("Ship", on_event=stop_at("step_finished"))
    assert (len(agent.resume().steps), ship.runs) == (1 + len(more), 1)


def test_leaving_a_stream_loses_no_finished_step(endpoint, shop, ship):
    graph = build_graph(shop, tools=[ship])
    endpoint.script(call("ship"))
    stream = graph.stream({"question": "Ship"}, CONFIG, stream_mode=["updates", "messages"])
    next(chunk for mode, chunk in stream if mode == "updates" and "call_tool" in chunk)
    stream.close()
    assert (graph.invoke(None, CONFIG)["status"], ship.runs) == ("answered", 1)


def test_a_new_question_has_its_own_modes_though_one_asked_at_a_pause_was_cut_short(endpoint, new_agent):
    endpoint.script(call("ask_user", question="Which?"), sql(COUNT))
    new_agent().ask("Best?", "t1")
    with pytest.raises(KeyboardInterrupt):
        new_agent().resume("t1", "ask", "Worst?", on_event=stop_at("working"))
    assert new_agent(confirm=True).ask("How many?", "t1").status == "waiting"


def test_a_gate_added_with_ask_holds_a_saved_query(endpoint, new_agent):
    new_agent().saved_queries().add("How many orders?", COUNT)
    endpoint.script(call("ask_user", question="Which?"))
    new_agent().ask("Best?", "t1")
    assert new_agent(confirm=True).resume("t1", "ask", "How many orders?").pending.content == COUNT


@pytest.mark.parametrize("decision", [("ask", "x" * 100_001), ("revise", "\udcff"), ("edit", "\udcff")], ids=range(3))
def test_text_that_cannot_be_kept_leaves_the_pause(new_agent, decision):
    agent = new_agent(developer=True)
    pending = agent.ask("Hi").pending
    with pytest.raises(DecisionRefused):
        agent.resume(None, *decision)
    assert agent.resume().pending == pending


def test_a_resume_value_that_cannot_be_kept_leaves_the_pause(endpoint, shop):
    graph = build_graph(shop)
    endpoint.script(sql(COUNT))
    graph.invoke({"question": "How many?"}, CONFIG, context={"confirm": True})
    for value in (None, object(), {"decisions": [{"type": "edit", "edited_action": {"args": {"sql_query": 10**30}}}]}):
        with pytest.raises(DecisionRefused):
            graph.invoke(Command(resume=value), CONFIG)
    assert graph.invoke(None, CONFIG)["status"] == "waiting"


@pytest.mark.parametrize(
    ("given", "context"),
    [
        ("How many?", None),
        ({"messages": [5, "Hi"]}, None),
        ({"messages": [{"role": "nobody", "content": "Hello"}, "Hi"]}, None),
        ({"question": "Hi"}, {"model": 5}),
    ],
)
def test_input_of_the_wrong_shape_writes_nothing(shop, given, context):
    graph = build_graph(shop)
    with pytest.raises(UsageError):
        graph.invoke(given, CONFIG, context=context)
    assert not graph.get_state(CONFIG).created_at


def test_bad_arguments_start_no_thread(new_agent):
    with pytest.raises(UsageError, match="chat model"):
        new_agent(model=5)
    with pytest.raises(UsageError, match="printable"):
        new_agent().resume("\udcff")
    with pytest.raises(SetupError, match="nowhere"):
        new_agent(documents=Path("nowhere.md")).ask("Hi")
    assert new_agent().threads() == []


def test_a_thread_starts_from_the_messages_of_a_paused_one(endpoint, shop, new_agent):
    endpoint.script(sql(COUNT))
    paused = build_graph(shop).invoke({"question": "How many?"}, CONFIG, context={"confirm": True})
    turn = new_agent(messages=[*paused["messages"], "Half \udcff"], documents="\udcff").ask("Hi")
    assert turn.answer == "Done." and "How many?" in endpoint.text()


def test_an_engine_in_memory_is_seen_by_an_async_run(endpoint):
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE orders AS SELECT 1 AS id")
    endpoint.script(sql(COUNT))
    state = asyncio.run(build_graph(engine).ainvoke({"question": "How many?"}, CONFIG))
    assert state["steps"][0]["rows"] == [[1]]


def test_a_damaged_result_file_leaves_its_first_rows(endpoint, new_agent, home):
    agent = new_agent()
    endpoint.script(sql(f"SELECT '{'x' * 70}' FROM orders"), *counted())
    agent.ask("All of them")
    [stored] = home.rglob("*.json.gz")
    stored.write_bytes(stored.read_bytes()[:20])
    step = agent.thread().turns[0].steps[0]
    assert (len(step.rows), step.truncated) == (5, True)
