"""A thread keeps what it withholds from the model, whoever opens it next."""

import json
from contextlib import closing

import pytest
from langgraph.graph import MessagesState, StateGraph

from iquery import IQueryAgent
from iquery.graph import build_graph
from support.catalogs import sqlite_file
from support.cli import iquery
from support.endpoint import call, say, sql

pytestmark = pytest.mark.filterwarnings("ignore:.*langchain.community")

STAFF = """
CREATE TABLE staff (id INTEGER, town TEXT, illness TEXT); INSERT INTO staff VALUES (1, 'Tromso', 'Gout');
CREATE TABLE vault (word TEXT); INSERT INTO vault VALUES ('Opensesame')
"""


def limited(path):
    from langchain_community.utilities import SQLDatabase

    db = SQLDatabase.from_uri(f"sqlite:///{path}", include_tables=["staff"])
    return {"db": db, "hide": ["illness"], "sample_values": False}


def by_agent(path):
    with closing(IQueryAgent()) as agent:
        agent.ask("And now?", "t")


def by_agent_with_looser_settings_and_a_file(path):
    path.with_name("more.csv").write_text("n\n1\n")
    with closing(IQueryAgent([path, "more.csv"], hide=[], sample_values=True)) as agent:
        agent.ask("And now?", "t")


def by_project(path):
    with closing(IQueryAgent(project="p")) as agent:
        agent.ask("And now?", "another")


def by_command_line(path):
    assert iquery("ask", "And now?", "--thread", "t").status == 0


def by_graph(path):
    build_graph().invoke({"question": "And now?"}, {"configurable": {"thread_id": "t"}})


@pytest.mark.parametrize(
    "reopen", [by_agent, by_agent_with_looser_settings_and_a_file, by_project, by_command_line, by_graph]
)
def test_a_thread_keeps_its_limits(reopen, endpoint):
    path = sqlite_file(STAFF)
    tries = [sql("SELECT illness FROM staff"), call("search_schema", query="troms"), sql("SELECT * FROM vault")]
    endpoint.script(say("Hello."), *tries, sql("SELECT id FROM staff WHERE town = 'tromso'"), *[say("Nobody.")] * 3)
    with closing(IQueryAgent(**limited(path), project="p")) as agent:
        agent.ask("Hello", "t")
    reopen(path)
    sent = json.dumps(endpoint.requests)
    assert [value for value in ("Tromso", "Gout", "Opensesame") if value in sent] == []
    assert "illness cannot be read" in sent and "vault is not" in sent and "has no value" in sent


def test_an_export_has_the_threads_limits_and_a_new_thread_has_none(endpoint, new_agent):
    path = sqlite_file(STAFF)
    endpoint.script(say("Hello."))
    new_agent(**limited(path)).ask("Hello", "t")
    agent = new_agent(db=path)
    assert [[column.name for column in table.columns] for table in agent.dataset("t").primary.tables] == [
        ["id", "town"]
    ]
    assert len(agent.dataset("new").primary.tables) == 2


@pytest.mark.parametrize("way", ["undo", "fork", "rerun", "parent"])
def test_limits_outlast_the_turn_that_set_them(way, endpoint, new_agent):
    path, config = sqlite_file(STAFF), {"configurable": {"thread_id": "t"}}
    endpoint.otherwise, plain = say("Hello."), new_agent(db=path)
    plain.ask("Hello", "t")
    before = plain.graph.get_state(config).config
    new_agent(db=path, hide=["illness"]).ask("Hello again", "t")
    endpoint.requests.clear()
    if way == "fork":
        plain.graph.invoke({"question": "And now?"}, before)
    elif way == "parent":
        parent = StateGraph(MessagesState).add_node("analyst", plain.graph).set_entry_point("analyst")
        parent.compile().invoke({"messages": ["And now?"]}, config)
    else:
        plain.undo("t")
        plain.ask("And now?", plain.rerun("t").thread_id if way == "rerun" else "t")
    assert "Tromso" in endpoint.text() and "Gout" not in endpoint.text()
