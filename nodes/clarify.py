"""Pause with one question and its options."""

from iquery.nodes.pauses.pause import pending_of, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import TAG, open_calls, result_message


def clarify(state: State, run: Run) -> Update:
    decision, update = wait_for_decision(state)
    if decision.type == "reply":
        options = {str(number): option for number, option in enumerate(pending_of(state).options, 1)}
        reply = decision.text if decision.text in options.values() else options.get(decision.text, decision.text)
        update["messages"] = [result_message(open_calls(state["messages"])[0], reply, **{TAG: "reply"})]
        update["notes"][-1]["text"] = reply
    return update
