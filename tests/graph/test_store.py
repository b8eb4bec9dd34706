"""Threads in SQLite, PostgreSQL and MySQL."""

import pytest
from langgraph.types import Command

from iquery.errors import SetupError, ThreadBusy, UsageError
from support.endpoint import say, sql
from support.shop import COUNT, counted


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def server(request, monkeypatch):
    if request.param == "sqlite":
        return None
    scratch = request.getfixturevalue(request.param)
    monkeypatch.setenv("IQUERY_THREADS", scratch.url)
    return scratch


def test_another_agent_answers_the_pause_and_goes_on(server, endpoint, new_agent, tmp_path):
    elsewhere = {"home": tmp_path / "other home"} if server else {}
    endpoint.script(sql(f"{COUNT} -- 北京 100%"), say("37 个。"), say("Other."), *counted() * 9)
    new_agent(confirm=True).ask("有多少订单？😀", "线程/../a")
    other = new_agent(db=None, **elsewhere)
    assert [(thread.id, thread.status) for thread in other.threads()] == [("线程/../a", "waiting")]
    assert other.resume("线程/../a", "approve").answer == "37 个。"
    new_agent().ask("Another thread", "线程/../A")
    assert "订单" not in endpoint.text()

    for _ in range(9):  # Past the point where old checkpoints are dropped.
        assert other.ask("Again", "线程/../a").status == "answered"
    assert "有多少订单？😀" in endpoint.text()
    history = list(other.graph.get_state_history({"configurable": {"thread_id": "线程/../a"}}))
    assert len(history) <= 65 and all(past.values["source"] and past.values["messages"] for past in history)
    assert len(other.thread("线程/../a").turns) == 10

    other.delete("线程/../a")
    assert [thread.id for thread in other.threads()] == ["线程/../A"]
    with pytest.raises(UsageError, match="no thread"):
        other.resume("线程/../a")


def test_one_run_at_a_time_holds_a_thread(server, endpoint, new_agent):
    endpoint.otherwise = say("Hello.")
    with new_agent().store.hold("t1"):
        with pytest.raises(ThreadBusy):
            new_agent().ask("Hi", "t1")
        assert new_agent().ask("Hi", "t2").status == "answered"
    assert new_agent().ask("Hi", "t1").status == "answered"


def test_a_connection_that_the_server_closed_is_opened_again(server, endpoint, new_agent):
    agent, endpoint.otherwise = new_agent(), say("Hello.")
    agent.ask("Hi")
    if not server:
        agent.close()
    elif server.url.startswith("mysql"):
        others = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
        server.run(*(f"KILL {number}" for (number,) in server.run(others)))
    else:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        server.run(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert agent.ask("Hi again").number == 2


def test_a_newer_format_is_refused(server, new_agent):
    new_agent().store.backend.execute("UPDATE iquery_format SET version = 99")
    with pytest.raises(SetupError, match="newer iQuery"):
        new_agent().threads()


def test_a_store_that_cannot_be_used_says_why(new_agent, mariadb, home):
    with pytest.raises(SetupError, match="PostgreSQL or MySQL URL"):
        new_agent(threads="redis://localhost/0").threads()
    with pytest.raises(SetupError, match="IQUERY_THREADS") as refusal:
        new_agent(threads=f"mysql://nobody:hunter2hunter2@127.0.0.1/{mariadb.name}").threads()
    assert "hunter2" not in str(refusal.value)
    home.mkdir(exist_ok=True)
    (home / "threads.sqlite").write_text("not a database, though long enough to be read as one" * 10)
    with pytest.raises(SetupError, match="IQUERY_HOME"):
        new_agent().threads()


def test_a_pause_is_answered_after_a_refused_value(server, endpoint, new_agent):
    agent, config = new_agent(confirm=True), {"configurable": {"thread_id": "t1"}}
    endpoint.script(*counted())
    agent.ask("How many?", "t1")
    assert agent.graph.invoke(Command(resume="yes"), config)["status"] == "waiting"
    assert agent.resume("t1", "approve").steps[0].rows == [[37]]
