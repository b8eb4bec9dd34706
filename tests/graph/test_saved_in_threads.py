import pytest

from support.endpoint import say, sql
from support.shop import COUNT, PARIS

TOTAL = "SELECT SUM(amount) AS total FROM orders"


@pytest.mark.parametrize("confirmed_by", ["save", "approval"])
@pytest.mark.parametrize(("query", "runs_again"), [(f"{TOTAL} WHERE city = 'Paris'", False), (TOTAL, True)])
def test_only_a_query_that_stood_alone_runs_in_a_new_thread(endpoint, new_agent, confirmed_by, query, runs_again):
    agent = new_agent()
    endpoint.script(sql(PARIS), say("23."), sql(query), say("That is the total."))
    agent.ask("How many orders are from Paris?")
    agent.developer = confirmed_by == "approval"
    turn = agent.ask("What is the total amount?")
    while turn.pending:
        turn = agent.resume(decision="approve")
    if confirmed_by == "save":
        agent.save()

    endpoint.script(*([] if runs_again else [sql(f"{TOTAL} AS written")]), say("That is the total."))
    turn = new_agent().ask("What is the total amount?")
    assert [step.code for step in turn.steps] == [TOTAL if runs_again else f"{TOTAL} AS written"]


def test_a_saved_query_does_not_run_after_a_turn_that_narrowed_the_rows(endpoint, new_agent):
    agent = new_agent()
    agent.saved_queries().add("How many orders?", COUNT)
    endpoint.script(sql(f"{TOTAL} WHERE city = 'Paris'"), say("That is the total."), sql(PARIS), say("23."))
    agent.ask("Let us look at Paris. What is its total?")
    assert agent.ask("How many orders?").steps[0].rows == [[23]]
