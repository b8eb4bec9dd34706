"""Pause with the plan."""

from iquery.nodes.pauses.pause import decided, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.plans import numbered, steps_of
from iquery.nodes.turn.transcript import last_reply, open_calls, replaced, result_entry, with_calls
from iquery.prompts import prompt


def review_plan(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type not in ("approve", "edit"):
        return update | {"plan": []}
    transcript, plan = state["transcript"], state["plan"]
    proposal, call = last_reply(transcript), open_calls(transcript)[0]
    if decision.type == "edit":  # The proposal is rewritten too, so that the model never sees a step that was cut.
        plan = steps_of(decision.text)
        call = {**call, "args": {"steps": plan}}
        calls = [call if made["id"] == call["id"] else made for made in proposal["calls"]]
        transcript = replaced(transcript, with_calls(proposal, calls))
    approval = result_entry(call, prompt("plan_approved", plan=numbered(plan)))
    return update | {"plan": plan, "transcript": [*transcript, {**approval, "plan": plan}]}
