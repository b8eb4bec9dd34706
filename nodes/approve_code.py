"""The gate before code runs. It has no effect but its update, since LangGraph runs it again at each resume."""

from iquery.nodes.pauses.decisions import APPROVE_REST
from iquery.nodes.pauses.pause import decided, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import as_call, last_reply, replaced, sound_calls, with_calls
from iquery.tools.toolbox import runs_code


def approve_code(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type == APPROVE_REST:
        update |= {"decision": "approve", "plan_approved": True}
    if decision.edits:
        shown = [call for call in sound_calls(state["transcript"]) if runs_code(as_call(call))]
        edits = {shown[position]["id"]: args for position, args in decision.edits.items()}
        reply = last_reply(state["transcript"])
        reply = with_calls(reply, [{**call, "args": edits.get(call["id"], call["args"])} for call in reply["calls"]])
        update["transcript"] = replaced(state["transcript"], {**reply, "edited": list(edits)})
    return update
