"""Pause with the plan."""

from iquery.nodes.pauses.pause import wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.plans import numbered, steps_of
from iquery.nodes.turn.transcript import last_reply, open_calls, result_message
from iquery.prompts import prompt


def review_plan(state: State, run: Run) -> Update:
    decision, update = wait_for_decision(state)
    if decision.type not in ("approve", "edit"):
        return {**update, "plan": []}
    plan = steps_of(decision.text) if decision.type == "edit" else state["plan"]
    proposal, call = last_reply(state["messages"]), open_calls(state["messages"])[0]
    # The proposal is rewritten too, so that the model never sees a step that the user took out.
    calls = [{**made, "args": {"steps": plan}} if made["id"] == call["id"] else made for made in proposal.tool_calls]
    approval = result_message(call, prompt("plan_approved", plan=numbered(plan)))
    approval.artifact = {"plan": plan}
    return {**update, "plan": plan, "messages": [proposal.model_copy(update={"tool_calls": calls}), approval]}
