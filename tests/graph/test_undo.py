"""Taking a turn back."""

import pytest

from iquery.errors import ThreadBusy, UsageError
from support.endpoint import python, say, sql
from support.shop import COUNT, PARIS, counted


@pytest.fixture(autouse=True)
def agreeable(endpoint):
    endpoint.otherwise = say("Done.")


def test_the_model_the_reports_and_the_variables_forget_it(endpoint, new_agent, tmp_path):
    agent = new_agent(project="p")
    for question, code in (("Make it", "kept = [1, 2, 3]"), ("Spoil it", "kept.clear(); walrus = 1")):
        endpoint.script(python(code), say("Done."))
        agent.ask(question, "t1")
    assert new_agent().undo("t1").question == "Spoil it"
    assert agent.resume("t1").question == "Make it" and agent.threads()[0].turn_count == 1
    assert "Spoil" not in agent.export(tmp_path / "report.md").read_text() + agent.project.findings()

    endpoint.script(python("kept, sorted(name for name in globals() if name.startswith('wal'))"))
    turn = agent.ask("Show it")
    assert turn.number == 2 and "([1, 2, 3], [])" in turn.steps[0].output
    messages = agent.graph.get_state({"configurable": {"thread_id": "t1"}}).values["messages"]
    assert "Spoil" not in endpoint.text() + str(messages) and "walrus" not in endpoint.text()


def test_it_goes_back_to_the_start_and_no_further(endpoint, new_agent):
    agent = new_agent(memory_turns=1)
    for question in ("Apples", "Pears", "Plums"):
        agent.ask(question)
    assert [agent.undo().question for _ in range(3)] == ["Plums", "Pears", "Apples"]
    assert agent.thread().turns == []
    with pytest.raises(UsageError, match="no turn"):
        agent.undo()
    assert agent.ask("Figs").number == 1 and agent.threads()[0].title == "Figs"
    assert not any(word in endpoint.text() for word in ("Apples", "Pears", "Plums"))


def test_a_waiting_turn_goes_with_its_pause(endpoint, new_agent):
    agent = new_agent()
    endpoint.script(*counted(), sql(PARIS))
    agent.ask("How many?")
    agent.confirm = True
    agent.ask("And in Paris?")
    agent.undo()
    assert (agent.threads()[0].status, agent.resume().answer) == ("answered", "There are 37 orders.")
    with pytest.raises(UsageError, match="Nothing waits"):
        agent.resume(None, "approve")


def test_a_query_that_the_turn_taught_is_forgotten(endpoint, new_agent):
    agent = new_agent(developer=True)
    endpoint.script(sql(COUNT), say("37."), say("37."))
    for thread in ("taught", "replayed"):
        agent.ask("How many orders are there?", thread)
        agent.resume(None, "approve")
        agent.resume(None, "approve")
    agent.undo("replayed")
    assert len(agent.saved_queries().all()) == 1
    agent.undo("taught")
    assert agent.saved_queries().all() == []


def test_it_waits_for_no_running_turn(new_agent):
    new_agent().ask("Hi", "t1")
    with new_agent().store.hold("t1"), pytest.raises(ThreadBusy):
        new_agent().undo("t1")


def test_large_variables_are_kept_for_one_undo_and_an_older_one_is_refused(endpoint, new_agent):
    agent = new_agent(max_extract_mb=1)
    for seed in range(3):
        endpoint.script(python(f"big = np.random.default_rng({seed}).random(300_000); seed = {seed}"), say("Done."))
        agent.ask("Draw")
    agent.undo()
    with pytest.raises(UsageError, match="no longer stored"):
        agent.undo()
    endpoint.script(python("seed, len(big)"))
    assert "(1, 300000)" in agent.ask("Which?").steps[0].output
