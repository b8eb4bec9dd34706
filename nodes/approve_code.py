"""The gate before code runs. It has no effect but its update, since LangGraph runs it again at each resume."""

from iquery.nodes.pauses.decisions import APPROVE_REST
from iquery.nodes.pauses.pause import decided, pending_of, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import as_call, last_reply, replaced, sound_calls, with_calls
from iquery.tools.toolbox import runs_code

_REDEFINED = "Not run: a definition has changed since the user saw this query. Send the call again."


def approve_code(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type == APPROVE_REST:
        update |= {"decision": "approve", "plan_approved": True}
    if update["decision"] not in ("approve", "edit"):
        return update

    reply = last_reply(state["transcript"])
    waiting = [call for call in sound_calls(state["transcript"]) if runs_code(as_call(call))]
    edits = {waiting[position]["id"]: args for position, args in decision.edits.items()}
    if edits:
        reply = with_calls(reply, [{**call, "args": edits.get(call["id"], call["args"])} for call in reply["calls"]])
        reply["edited"] = list(edits)
    for call, shown in zip(waiting, pending_of(state).calls, strict=False):
        if shown.sql and call["id"] not in edits:
            toolbox = run.services.for_source(state["source"]).toolbox
            if toolbox.compiled(as_call(call)).sql != shown.sql:
                reply = {**reply, "faults": {**reply.get("faults", {}), call["id"]: _REDEFINED}}
    return update | {"transcript": replaced(state["transcript"], reply)}
