"""Careful mode, through the real client."""

import pytest

from support.checking import kinds
from support.cli import iquery
from support.endpoint import Failure, call, python, say, sql
from support.shop import BROKEN, COUNT, PARIS, counted

QUESTION = "How many orders are there?"
SAME = "SELECT MIN(id) AS first, COUNT(id) FROM orders"
ALSO_PARIS = "SELECT COUNT(id) FROM orders WHERE city IN ('Paris')"


@pytest.fixture
def careful(new_agent):
    return new_agent(careful=True)


def test_results_that_agree_cost_two_calls_and_leave_no_trace_in_the_conversation(careful, endpoint):
    endpoint.script(*counted(), sql(SAME), sql(COUNT), say("You are welcome."))
    turn = careful.ask(QUESTION)
    assert (turn.answer, turn.warnings, turn.usage.model_calls) == ("There are 37 orders.", [], 4)
    assert [(step.code, step.second_opinion) for step in turn.steps] == [(COUNT, False), (SAME, True)]
    assert turn.figures[0].steps == [0]
    for index in (2, 3):
        assert [message["role"] for message in endpoint.requests[index]["messages"]] == ["system", "user"]
        assert COUNT not in endpoint.text(index)
        assert [tool["function"]["name"] for tool in endpoint.requests[index]["tools"]] == ["sql_inter"]
    careful.ask("Thanks")
    assert SAME not in endpoint.text()


def test_what_still_differs_is_told_as_two_readings(careful, endpoint):
    endpoint.script(*counted(), sql(SAME), sql(PARIS), say("There are 37 orders."))
    turn = careful.ask(QUESTION)
    assert PARIS in endpoint.text()
    assert kinds(turn.warnings) == ["disagreement"]
    assert turn.warnings[0].message.endswith(
        "This answer gives the number of rows, and gets 37. "
        "The other reading gives the number of rows, keeps only those where city is 'Paris', and gets 23."
    )


def test_the_readings_are_in_the_language_of_the_question(careful, endpoint):
    endpoint.script(sql(COUNT), say("共有 37 个订单。"), sql(PARIS), sql(PARIS), say("共有 37 个订单。"))
    assert "只保留 city 为 'Paris' 的部分，结果是 23。" in careful.ask("一共有多少订单？").warnings[0].message


@pytest.mark.parametrize("runs_it", [[sql(PARIS)], []], ids=["runs it", "quotes it"])
def test_the_model_settles_it_by_taking_the_other_reading(careful, endpoint, runs_it):
    endpoint.script(*counted(), sql(PARIS), sql(ALSO_PARIS), *runs_it, say("There are 23 orders."))
    turn = careful.ask("How many orders are from the capital of France?")
    assert (turn.answer, turn.warnings) == ("There are 23 orders.", [])


def test_the_user_settles_it(careful, endpoint):
    which = call("ask_user", question="Which orders?", options=["All", "Those from Paris"])
    endpoint.script(*counted(), sql(PARIS), sql(PARIS), which, say("There are 37 orders."))
    turn = careful.ask(QUESTION)
    assert turn.pending.kind == "clarification"
    assert careful.resume(turn.thread_id, "reply", "1").warnings == []


def test_a_misspelt_value_is_no_other_reading(careful, endpoint):
    endpoint.script(sql(PARIS), say("There are 23."), sql(PARIS.replace("Paris", "paris")), sql(ALSO_PARIS))
    assert careful.ask("How many orders are from Paris?").warnings == []


def test_its_queries_do_not_pass_for_a_correction(careful, endpoint):
    tied = "SELECT id FROM orders ORDER BY city LIMIT 1"
    endpoint.script(sql(tied), say("It is the first."), sql("SELECT MIN(id) FROM orders WHERE city > ''"), sql(tied))
    assert kinds(careful.ask("Which order comes first by city?").warnings) == ["ties_cut"]


def test_its_queries_wait_for_approval_in_a_later_process_too(new_agent, endpoint):
    endpoint.script(*counted(), sql(SAME), sql(PARIS), say("There are 37 orders."))
    thread = new_agent(careful=True, confirm=True).ask(QUESTION).thread_id
    turn = new_agent().resume(thread, "approve")
    assert ([each.code for each in turn.pending.calls], len(turn.steps)) == ([SAME, PARIS], 1)
    assert "second opinion" in turn.pending.reason
    turn = new_agent().resume(thread, "revise", "Do not run those")
    assert (turn.status, len(turn.steps), kinds(turn.warnings)) == ("answered", 1, ["unchecked"])


@pytest.mark.parametrize(
    ("settings", "replies", "reason"),
    [
        ({}, [Failure(401)], "the request for it failed"),
        ({}, [sql(BROKEN), say("I cannot.")], "no other query gave a result"),
        ({}, [sql("DELETE FROM orders"), sql("DROP TABLE orders")], "no other query gave a result"),
        ({"max_steps": 1}, [], "tried as much as it may"),
    ],
)
def test_an_answer_that_could_not_be_compared_says_so(new_agent, endpoint, settings, replies, reason):
    endpoint.script(*counted(), *replies)
    turn = new_agent(careful=True, **settings).ask(QUESTION)
    assert (turn.answer, kinds(turn.warnings)) == ("There are 37 orders.", ["unchecked"])
    assert reason in turn.warnings[0].message
    assert len(endpoint.requests) == 2 + len(replies)


@pytest.mark.parametrize(("other", "warnings"), [(SAME, []), (PARIS, ["disagreement"])])
def test_a_metric_is_compared_like_any_query(new_agent, endpoint, tmp_path, other, warnings):
    (terms := tmp_path / "terms.md").write_text("- **volume**: `COUNT(orders.id)`\n")
    answer = say("The volume is 37.")
    endpoint.script(call("query_metrics", metrics=["volume"]), answer, sql(SAME), sql(other), answer)
    assert kinds(new_agent(careful=True, dictionary=terms).ask("What is the volume?").warnings) == warnings


def test_an_answer_from_python_has_no_query_to_write_again(new_agent, endpoint):
    endpoint.script(python("len('orders') * 7"), say("It is 42."))
    turn = new_agent(careful=True, allow_unconfined=True).ask("What does the code give?")
    assert (kinds(turn.warnings), turn.usage.model_calls) == (["unchecked"], 2)


def test_a_second_model_from_the_command_line(shop, endpoint):
    endpoint.script(sql(PARIS), sql(PARIS))
    options = "--careful", "--model", "builtin", "--second-model", "other", "--json"
    turn = iquery("ask", QUESTION, "--db", shop, *options).json
    assert [request["model"] for request in endpoint.requests] == ["other", "other"]
    assert [warning["kind"] for warning in turn["warnings"]] == ["disagreement"]


def test_exports_and_reruns_take_the_answers_result_and_not_the_other_reading(careful, endpoint, tmp_path):
    other = "SELECT city AS other_reading FROM orders"
    endpoint.script(*counted(), sql(other), sql(other), say("There are 37 orders."))
    careful.ask(QUESTION)
    assert careful.export(tmp_path / "rows.csv").read_text(encoding="utf-8-sig").split() == ["n", "37"]
    assert "| Paris |" not in careful.export(tmp_path / "report.md", appendix=False).read_text()
    assert "query · second opinion" in careful.export(tmp_path / "report.md").read_text()
    assert other not in careful.export(tmp_path / "notebook.ipynb").read_text()
    for _ in range(2):
        again = careful.rerun()
        assert (again.answer, [step.code for step in again.turns[0].steps]) == ("There are 37 orders.", [COUNT])
        assert kinds(again.warnings) == ["disagreement"] and again.warnings[0].message.count("first answered") == 1
    assert careful.thread_id == again.thread_id
