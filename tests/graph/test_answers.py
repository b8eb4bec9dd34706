"""Workings, claims and marks, through a whole turn."""

import json

from support.endpoint import say, sql

BY_CITY = sql("SELECT city, COUNT(*) AS orders FROM orders GROUP BY 1 ORDER BY 2 DESC")
WORKED, SHOWN = "Paris has 23 orders, 62.2%[=23/sum(orders)] of all.", "Paris has 23 orders, 62.2% of all."


def tokens_of(events):
    return "".join(event.text for event in events if event.kind == "token")


def test_a_working_is_verified_and_reaches_no_reader(endpoint, new_agent):
    endpoint.script(BY_CITY, say(WORKED))
    events, agent = [], new_agent()
    turn = agent.ask("Orders by city?", "t1", on_event=events.append)
    assert (turn.answer, tokens_of(events), turn.warnings, turn.usage.model_calls) == (SHOWN, SHOWN, [], 2)
    assert (turn.figures[1].how, turn.figures[1].cells[0].label) == ("23 / sum(orders)", {"city": "Paris"})
    assert new_agent().thread("t1").turns[0].figures == turn.figures


def test_drafts_and_edits_at_an_approval_show_no_working(endpoint, new_agent):
    endpoint.script(BY_CITY, say("Paris has 60%[=23/37]."), say(WORKED))
    agent = new_agent(developer=True)
    agent.ask("Orders by city?", "t1")
    waiting = agent.resume("t1", "approve")
    assert waiting.pending.content == SHOWN
    assert "[=" not in json.dumps(waiting.to_dict())
    edited = agent.resume("t1", "edit", "北京 has 9[=23-14] more orders than Paris.")
    assert (edited.answer, [claim.text for claim in edited.claims]) == (
        "北京 has 9 more orders than Paris.",
        ["9 more"],
    )


def test_a_missing_working_is_asked_for_alone(endpoint, new_agent):
    draft = "Paris has 23 orders. Times twelve, that would be 276."
    endpoint.script(BY_CITY, say(draft), say("276[=23*12]"))
    events = []
    turn = new_agent().ask("Orders by city?", on_event=events.append)
    assert "workings alone" in endpoint.requests[2]["messages"][-1]["content"]
    assert (turn.answer, tokens_of(events), turn.warnings, turn.figures[1].how) == (draft, draft, [], "23 * 12")


def test_a_wrong_claim_goes_back_once_with_what_the_results_say(endpoint, new_agent):
    endpoint.script(BY_CITY, *[say("北京的订单最多。")] * 2)
    turn = new_agent().ask("哪个城市的订单最多？")
    assert "orders 最高的是 Paris，为 23" in endpoint.requests[2]["messages"][-1]["content"]
    assert (turn.status, [warning.kind for warning in turn.warnings]) == ("answered", ["wrong_claim"])
    assert [turn.answer[claim.start : claim.end] for claim in turn.claims] == ["北京的订单最多"]


def test_a_follow_up_works_on_the_cells_of_an_earlier_turn(endpoint, new_agent):
    endpoint.script(BY_CITY, say(WORKED), say("It is 9[=23-14] ahead, with 62.2%."))
    new_agent().ask("Orders by city?", "t1")
    turn = new_agent().ask("By how much does it lead?", "t1")
    assert not turn.warnings
    assert [(cell.turn, cell.label["city"]) for cell in turn.figures[0].cells] == [(1, "Paris"), (1, "北京")]


def test_the_built_in_analyst_gives_its_cells(new_agent):
    turn = new_agent(model="builtin").ask("How many orders are there by city?")
    assert "[=" not in turn.answer
    assert not turn.warnings
    assert [(figure.text, figure.cells[0].label["city"]) for figure in turn.figures] == [
        ("23", "Paris"),
        ("14", "北京"),
    ] * 2
