"""Nothing runs, and nothing is recorded, but what the user saw and accepted."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.types import Command

from iquery.errors import DecisionRefused, ThreadBusy, UsageError
from iquery.graph import build_graph
from iquery.nodes.turn.plans import steps_of
from support.endpoint import Failure, call, calls, python, say, sql
from support.shop import BROKEN, COUNT, PARIS, counted, make_shop

CONFIG = {"configurable": {"thread_id": "t1"}}
BOTH = calls(("sql_inter", {"sql_query": COUNT}), ("sql_inter", {"sql_query": "SELECT 1"}))


@pytest.fixture
def gated(endpoint, shop):
    """A bare graph that waits before a query."""
    graph = build_graph(shop)
    endpoint.script(sql(COUNT))
    assert graph.invoke({"question": "How many?"}, CONFIG, context={"confirm": True})["pending"]["content"] == COUNT
    assert graph.get_state(CONFIG).next == ("approve_code",)
    return graph


def test_no_decision_and_bad_decisions_leave_the_pause(gated, endpoint):
    pause = gated.get_state(CONFIG).values["pending"]
    bad = ["", "yes", True, 7, ["approve"], {"type": "reply", "message": "x"}, {"type": "edit"}, {"decisions": []}]
    bad += [{"type": "approve", "id": "older"}, {"type": "approve", "message": "SELECT 2"}, {"decisions": [{}]}]
    for given in [None, *(Command(resume=value) for value in bad), None]:
        state = gated.invoke(given, CONFIG)
        assert (state["status"], state["pending"], state["steps"]) == ("waiting", pause, [])
    assert state["__interrupt__"][0].value["action_requests"] == [{"name": "sql_inter", "args": {"sql_query": COUNT}}]
    endpoint.script(say("37."))
    assert gated.invoke(Command(resume="approve"), CONFIG)["answer"] == "37."
    with pytest.raises(DecisionRefused, match="Nothing waits"):
        gated.invoke(Command(resume="approve"), CONFIG)


@pytest.mark.parametrize(
    ("decision", "ran"),
    [
        ({"type": "approve"}, [COUNT]),
        ({"type": "edit", "edited_action": {"name": "sql_inter", "args": {"sql_query": PARIS}}}, [PARIS]),
        ({"type": "reject", "message": "No."}, []),
        ({"type": "respond", "message": "No."}, []),
    ],
)
def test_the_middlewares_decisions(gated, endpoint, decision, ran):
    endpoint.script(say("Done."))
    state = gated.invoke(Command(resume={"decisions": [decision]}), CONFIG)
    assert (state["status"], [step["args"]["sql_query"] for step in state["steps"]]) == ("answered", ran)


def test_a_new_question_cancels_the_pause_and_a_late_approval_is_stale(endpoint, new_agent):
    agent = new_agent(confirm=True)
    endpoint.script(sql(COUNT), sql(PARIS))
    old, new = agent.ask("How many?", "t1"), agent.ask("In Paris?", "t1")
    assert "cancelled" in new.notices[0] and COUNT not in endpoint.text()
    with pytest.raises(DecisionRefused, match="earlier pause"):
        agent.resume("t1", "approve", pause_id=old.pending.id)
    assert [(turn.status, turn.steps) for turn in agent.thread("t1").turns] == [("cancelled", []), ("waiting", [])]
    assert agent.threads()[0].status == "waiting"


def test_two_resumes_at_once_run_the_code_once(endpoint, shop):
    runs, inside, leave = [], threading.Event(), threading.Event()

    def ship() -> str:
        """Ship the orders."""
        runs.append(1)
        inside.set()
        leave.wait(60)
        return "shipped"

    first, second = build_graph(shop, tools=[ship]), build_graph(shop, tools=[ship])
    endpoint.script(call("ship"), say("Shipped."))
    first.invoke({"question": "Ship"}, CONFIG, context={"confirm": True})
    with ThreadPoolExecutor() as pool:
        winner = pool.submit(first.invoke, Command(resume="approve"), CONFIG)
        assert inside.wait(60)
        for graph in (first, second):
            with pytest.raises(ThreadBusy):
                graph.invoke(Command(resume="approve"), CONFIG)
        leave.set()
    assert (winner.result()["status"], runs) == ("answered", [1])


def test_one_of_several_calls_is_edited_and_exactly_that_runs(endpoint, new_agent):
    agent = new_agent(confirm=True)
    endpoint.script(BOTH, say("37 and 23."))
    pending = agent.ask("Both?").pending
    assert COUNT in pending.content and "SELECT 1" in pending.content
    for call_number in (None, 0, 3):
        with pytest.raises(DecisionRefused, match="--call"):
            agent.resume(None, "edit", PARIS, call_number)
    with pytest.raises(DecisionRefused, match="each needs"):
        agent.resume(None, {"decisions": [{"type": "approve"}]})
    turn = agent.resume(None, "edit", PARIS, 2)
    assert [(step.code, step.rows) for step in turn.steps] == [(COUNT, [[37]]), (PARIS, [[23]])]
    assert "SELECT 1" not in endpoint.text()


def test_edited_code_passes_the_guard_and_corrected_code_is_gated_again(endpoint, new_agent):
    agent = new_agent(confirm=True)
    endpoint.script(sql(COUNT), sql(PARIS))
    agent.ask("How many?")
    turn = agent.resume(None, "edit", "DELETE FROM orders")
    assert ([step.status for step in turn.steps], turn.pending.content) == (["refused"], PARIS)
    assert agent.sql(COUNT).rows == [[37]]


def test_a_call_that_was_never_shown_does_not_run_in_a_process_that_knows_its_tool(endpoint, new_agent):
    runs = []

    def ship() -> None:
        """Ship the orders."""
        runs.append(1)

    endpoint.script(calls(("ship", {}), ("sql_inter", {"sql_query": COUNT})), say("37."))
    assert new_agent(confirm=True).ask("Go", "t1").pending.content == COUNT
    assert [step.status for step in new_agent(tools=[ship]).resume("t1", "approve").steps] == ["error", "ok"]
    assert runs == []


def test_approved_code_does_not_run_on_another_source(gated, new_agent, tmp_path):
    with pytest.raises(UsageError, match=r"shop\.db"):
        new_agent(db=make_shop(tmp_path / "other.db")).resume("t1", "approve")
    assert new_agent().resume("t1").status == "waiting"


def test_an_answer_is_revised_then_edited_and_only_the_last_is_remembered(endpoint, new_agent):
    agent = new_agent(developer=True)
    endpoint.script(sql(COUNT), say("A first draft: 37."), sql(PARIS), say("A second draft: 23."), say("Fine."))
    agent.ask("How many?", "t1")
    assert "step by step" in endpoint.text()
    assert agent.resume("t1", "approve").answer is None
    plain = new_agent()  # The turn keeps its modes, whoever resumes it.
    assert plain.resume("t1", "revise", "Only the capital").pending.kind == "code"
    plain.resume("t1", "approve")
    turn = plain.resume("t1", "edit", "My own: 23, not 9,999.")
    assert (turn.answer, turn.warnings[0].kind) == ("My own: 23, not 9,999.", "unsupported_number")

    plain.ask("Next", "t1")
    seen = endpoint.text()
    assert "My own" in seen and PARIS in seen
    assert not any(gone in seen for gone in ("draft", "Only the capital", f'{COUNT}\\"', "step by step"))
    notes = [note.text for note in plain.thread("t1").turns[0].notes]
    assert {"A first draft: 37.", "Only the capital", "A second draft: 23."} <= set(notes)


def test_reasoning_and_markdown_are_settings_of_their_own(endpoint, new_agent):
    endpoint.otherwise = say("Hello.")
    new_agent(developer=True, step_by_step=False, markdown=False).ask("Hi")
    assert "step by step" not in endpoint.text() and "no Markdown" in endpoint.text()
    new_agent(step_by_step=True).ask("Hi")
    assert "step by step" in endpoint.text()


def test_python_waits_for_approval_where_it_cannot_be_confined(endpoint, new_agent, monkeypatch):
    monkeypatch.setattr("iquery.nodes.llm.dispatch.confinement_gap", lambda: "Python is not confined here.")
    endpoint.script(python("1 + 1"), *counted(), python("1 + 1"), say("2."))
    assert new_agent().ask("Add").pending.reason == "Python is not confined here."
    assert new_agent().ask("How many?").status == "answered"
    assert new_agent(allow_unconfined=True).ask("Add").status == "answered"


def test_a_clarification_goes_on_with_the_reply_and_is_remembered(endpoint, new_agent):
    agent = new_agent()
    question = ("ask_user", {"question": "Best by what?", "options": ["By count", "By amount"]})
    endpoint.script(calls(("sql_inter", {"sql_query": COUNT}), question), say("Paris."), say("Yes."))
    turn = agent.ask("Which city is best?")
    assert (turn.pending.content, turn.pending.options, turn.steps) == ("Best by what?", ["By count", "By amount"], [])
    with pytest.raises(DecisionRefused):
        agent.resume(None, "approve")
    assert agent.resume(None, "reply", "2").answer == "Paris."
    assert endpoint.requests[-1]["messages"][-1]["content"] == "By amount"
    agent.ask("Sure?")
    assert "Best by what?" in endpoint.text()


@pytest.mark.parametrize(
    "reply",
    [
        call("propose_plan", steps=["1. Count", "Compare"]),
        say("1. Count\n2. Compare"),
        say("Here is my plan:\n\n1) **Count**\n\n2) Compare\n\nShall I go on?"),
        say("**Step 1:** Count\n**Step 2:** Compare"),
        say("计划如下：\n第一步：Count\n第二步：Compare"),
        say("1、Count\n2、Compare"),
    ],
)
def test_a_plan_comes_as_a_call_or_as_text(endpoint, new_agent, reply):
    endpoint.script(reply)
    turn = new_agent(expert=True).ask("Study the orders")
    assert (turn.pending.kind, turn.pending.content) == ("plan", "1. Count\n2. Compare")


def test_a_list_in_an_answer_is_no_plan(endpoint, new_agent):
    endpoint.script(say("The usual averages are:\n1. The mean\n2. The median"))
    assert new_agent(expert=True).ask("What averages are there?").status == "answered"


@pytest.mark.parametrize(
    "typed", ["1. Count\n2. Sum 2.5", "1. Count 2. Sum 2.5", "- Count\n- Sum 2.5", "Count\nSum 2.5"]
)
def test_a_plan_as_people_type_it(typed):
    assert steps_of(typed) == ["Count", "Sum 2.5"]


def test_expert_mode_follows_the_edited_plan_and_debugs_in_stages(endpoint, new_agent):
    agent, events = new_agent(expert=True), []
    endpoint.script(call("propose_plan", steps=["Count all", "Guess wildly"]))
    agent.ask("Study the orders")
    assert "missing values" in endpoint.text()
    endpoint.script(
        calls(("sql_inter", {"sql_query": COUNT}), text="Step 1: count."),
        calls(("sql_inter", {"sql_query": BROKEN}), text="Step 1 is done. Step 2: Paris."),
        say("There is no such column."),
        say("Count instead."),
        sql(PARIS),
        say("23 of 37."),
        say("Fine."),
    )
    turn = agent.resume(None, "edit", "1. Count all\n2. Count Paris", on_event=events.append)
    assert "Count Paris" in endpoint.text() and "Guess wildly" not in endpoint.text()
    assert [step.plan_step for step in turn.steps] == [1, 2, 2]
    assert [event.text for event in events if event.kind == "step_started"][-1] == "Step 2 of 2: Count Paris"
    stages = [event.note.text for event in events if event.kind == "note" and event.note.kind == "debug"]
    assert stages == ["What is wrong: There is no such column.", "How to fix it: Count instead."]
    assert "".join(event.text for event in events if event.kind == "token").endswith("23 of 37.")

    agent.expert = False
    agent.ask("Next")
    assert not any(gone in endpoint.text() for gone in ("missing values", "nope", "Count instead", "propose_plan"))


def test_a_switch_of_model_lasts(endpoint, new_agent):
    agent = new_agent(developer=True, model="first")
    endpoint.script(Failure(404, "no such model"), say("Hello."), say("Again."))
    assert agent.ask("Hi").pending.decisions == ["retry", "switch", "quit"]
    agent.resume(None, "switch", "second")
    assert agent.resume(None, "approve").model == "second"
    agent.ask("Hi again")
    assert [request["model"] for request in endpoint.requests] == ["first", "second", "second"]


def test_the_rest_of_a_plan_is_approved_once_and_nothing_beyond_it(endpoint, new_agent):
    plan = call("propose_plan", steps=["Count all", "Count Paris"])
    endpoint.script(
        plan,
        sql(COUNT),
        sql(BROKEN),
        say("No such column."),
        say("Use city."),
        sql(PARIS),
        say("23 of 37."),
        sql("SELECT 1"),
        sql("SELECT 2"),
    )
    agent = new_agent(expert=True, developer=True)
    assert "approve-rest" not in agent.ask("What share is from Paris?", "t1").pending.decisions
    assert "approve-rest" in agent.resume("t1", "approve").pending.decisions
    turn = agent.resume("t1", "approve-rest")
    assert (turn.pending.kind, [step.status for step in turn.steps]) == ("answer", ["ok", "error", "ok"])

    assert agent.resume("t1", "revise", "Add the other cities").pending.kind == "code"
    assert agent.ask("And next?").pending.decisions == ["approve", "edit", "revise", "quit"]
    with pytest.raises(DecisionRefused):
        agent.resume("t1", "approve-rest")
