"""The graph as LangGraph's users treat any other: nested, streamed, given a store, and forked."""

import asyncio
from dataclasses import dataclass

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from iquery.errors import ThreadBusy, UsageError
from iquery.graph import build_graph
from support.endpoint import Failure, call, python, say, sql
from support.shop import COUNT, PARIS, counted

CONFIG = {"configurable": {"thread_id": "t1"}}


@dataclass
class Visitor:
    name: str


def parent_of(node, checkpointer=None):
    builder = StateGraph(MessagesState, Visitor)
    builder.add_node("analyst", node)
    builder.add_edge(START, "analyst")
    return builder.compile(checkpointer)


def spoken(state):
    return [(message.type, message.text) for message in state["messages"] if message.text and message.type != "tool"]


def test_it_is_a_plain_compiled_graph():
    graph = build_graph()
    assert type(graph) is CompiledStateGraph
    assert set(graph.interrupt_before_nodes) == {"approve_code", "approve_answer"}


def test_as_a_node_it_adds_each_message_once_and_keeps_its_variables(endpoint, shop, new_agent):
    parent = parent_of(build_graph(shop), InMemorySaver())
    endpoint.script(python("n = 5"), say("Set."), python("n + 1"), say("It is 6."), *counted())
    for question in ("Set n", "Add one", "How many orders?"):
        state = parent.invoke({"messages": [question]}, CONFIG, context=Visitor("A"))
    texts = ["Set n", "Set.", "Add one", "It is 6.", "How many orders?", "There are 37 orders."]
    assert spoken(state) == list(zip(["human", "ai"] * 3, texts, strict=True)) and len(state["messages"]) == 12
    assert endpoint.text().count("Add one") == 1
    assert [(turn.number, turn.warnings) for turn in new_agent().thread("t1").turns] == [(1, []), (2, []), (3, [])]


def test_as_a_node_it_needs_no_thread_and_its_pauses_reach_the_parent(endpoint, shop):
    endpoint.script(*counted(), call("ask_user", question="Where?"), sql(PARIS), say("23."))
    assert spoken(parent_of(build_graph(shop)).invoke({"messages": ["How many?"]}))[-1][1] == "There are 37 orders."
    parent = parent_of(build_graph(shop), InMemorySaver())
    assert parent.invoke({"messages": ["How many?"]}, CONFIG)["__interrupt__"][0].value["content"] == "Where?"
    texts = [text for _, text in spoken(parent.invoke(Command(resume="Paris"), CONFIG))]
    assert texts == ["How many?", "Where?", "Paris", "23."]


@pytest.mark.parametrize("through_agent", [True, False])
def test_a_run_inside_another_graphs_node_holds_its_own_thread(endpoint, new_agent, through_agent):
    agent, inner = new_agent(), {"configurable": {"thread_id": "inner"}}

    def node(state):
        turn = agent.ask("Hi", "inner").to_dict() if through_agent else agent.graph.invoke({"question": "Hi"}, inner)
        return {"messages": [("ai", turn["answer"])]}

    endpoint.otherwise, parent = say("Hello."), parent_of(node, InMemorySaver())
    assert spoken(parent.invoke({"messages": []}, CONFIG)) == [("ai", "Hello.")]
    with new_agent().store.hold("inner"), pytest.raises(ThreadBusy):
        parent.invoke({"messages": []}, CONFIG)


def test_streams_hold_the_answer_once_and_the_progress(endpoint, shop):
    endpoint.script(sql(PARIS.replace("Paris", "paris")), say("There are 5,120."), say("None came from there."))
    chunks = list(build_graph(shop).stream({"question": "From paris?"}, CONFIG, stream_mode=["messages", "custom"]))
    [answer] = [
        chunk[0].text for mode, chunk in chunks if mode == "messages" and chunk[0].type == "ai" and chunk[0].text
    ]
    assert answer.startswith("None came from there.\n\nWarning: ") and "'Paris'" in answer
    assert "5,120" not in str([chunk for mode, chunk in chunks if mode == "messages"])
    events = [chunk for mode, chunk in chunks if mode == "custom"]
    assert {"working", "step_started", "step_finished"} <= {event["kind"] for event in events}
    [finished] = [event["step"] for event in events if event["kind"] == "step_finished"]
    assert finished["warnings"][0]["kind"] == "unknown_value"


def test_messages_hold_no_bookkeeping(endpoint, shop):
    endpoint.script(sql("SELECT nope"), *counted())
    messages = build_graph(shop).invoke({"question": "How many?"}, CONFIG)["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai"]
    assert not any(message.additional_kwargs for message in messages) and "nope" not in str(messages)


def test_a_store_reaches_the_users_tools(endpoint, shop):
    def target() -> int:
        """This year's target."""
        return get_store().get(("plans",), "target").value["orders"]

    store = InMemoryStore()
    store.put(("plans",), "target", {"orders": 450})
    endpoint.script(call("target"), say("450."))
    state = build_graph(shop, tools=[target], store=store).invoke({"question": "What is the target?"}, CONFIG)
    assert "450" in state["steps"][0]["output"]


def test_the_next_chat_message_replies_to_a_clarification(endpoint, shop):
    graph = build_graph(shop)
    endpoint.script(call("ask_user", question="Where?", options=["Paris", "Rome"]), sql(PARIS), say("23."))
    assert spoken(graph.invoke({"messages": ["How many?"]}, CONFIG))[-1] == ("ai", "Where?\n\n1. Paris\n2. Rome")
    state = graph.invoke({"messages": ["1"]}, CONFIG)
    assert (state["answer"], state["turn"]["number"], len(spoken(state))) == ("23.", 1, 4)
    assert endpoint.requests[1]["messages"][-1]["content"] == "Paris"


def test_a_fork_has_that_moments_variables_and_leaves_the_other_branch_whole(endpoint, new_agent):
    agent = new_agent()

    def ask(question, code, config=CONFIG):
        endpoint.script(python(code), say("Done."))
        state = agent.graph.invoke({"question": question}, config)
        return state["steps"][0]["output"], agent.graph.get_state(CONFIG).config

    _, first = ask("First", "n = 100")
    _, second = ask("Second", "n += 11; later = pd.DataFrame({'n': range(900)}); later")
    assert "(122, False)" in ask("Other", "n += 22; n, 'later' in globals()", first)[0]
    assert "Second" not in endpoint.text() and "later:" not in endpoint.text()
    assert [turn.question for turn in agent.thread("t1").turns] == ["First", "Other"]

    assert "(111, 900)" in ask("Third", "n, len(later)", second)[0]
    turns = agent.thread("t1").turns
    assert [turn.question for turn in turns] == ["First", "Second", "Third"] and len(turns[1].steps[0].rows) == 900


def test_two_endings_of_one_turn_keep_their_own_results(endpoint, new_agent):
    agent, rows = new_agent(), "SELECT printf('%.99c', '{}') FROM orders"
    endpoint.script(sql(rows.format("a")), say("Done."), sql(rows.format("b")), say("Done."), say("Yes."))
    agent.ask("List", "t1")
    ended, *history = agent.graph.get_state_history(CONFIG)
    agent.graph.invoke(None, [past.config for past in history if past.next == ("reason",)][-1])
    assert agent.thread("t1").turns[0].steps[0].rows == [["b" * 99]] * 37
    agent.graph.invoke({"question": "Sure?"}, ended.config)
    assert agent.thread("t1").turns[0].steps[0].rows == [["a" * 99]] * 37


def test_an_async_checkpointer_takes_up_a_failed_turn(endpoint, shop, tmp_path):
    async def fail_and_go_on():
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "own.db")) as saver:
            graph = build_graph(shop, checkpointer=saver)
            assert (await graph.ainvoke({"question": "How many?"}, CONFIG))["status"] == "failed"
            return await graph.ainvoke(None, CONFIG)

    endpoint.script(sql(COUNT), Failure(401), say("37."))
    assert spoken(asyncio.run(fail_and_go_on())) == [("human", "How many?"), ("ai", "37.")]


def test_a_parents_messages_lend_no_support_to_a_figure_that_had_none(endpoint, shop):
    parent, invented = parent_of(build_graph(shop), InMemorySaver()), say("There are 5,120 orders.")
    endpoint.script(*[sql(COUNT), invented, invented] * 2)
    for question in ("How many orders?", "Count them again"):
        assert "Warning: " in parent.invoke({"messages": [question]}, CONFIG)["messages"][-1].text


def test_a_parents_thread_is_not_started_anew_from_outside(endpoint, shop, new_agent):
    endpoint.script(*counted())
    parent_of(build_graph(shop), InMemorySaver()).invoke({"messages": ["How many?"]}, CONFIG)
    agent = new_agent()
    for go_on in (lambda: agent.ask("And now?", "t1"), lambda: agent.undo("t1"), lambda: agent.resume("t1")):
        with pytest.raises(UsageError, match="Another graph's checkpointer"):
            go_on()
    assert agent.rerun("t1").answer == "There are 37 orders."
