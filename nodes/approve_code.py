"""The gate before code runs. It has no effect but its update, since LangGraph runs it again at each resume."""

from iquery.nodes.pauses.pause import wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import as_call, last_reply, sound_calls
from iquery.tools.toolbox import runs_code


def approve_code(state: State, run: Run) -> Update:
    decision, update = wait_for_decision(state)
    if decision.edits:
        shown = [call for call in sound_calls(state["messages"]) if runs_code(as_call(call))]
        edits = {shown[position]["id"]: args for position, args in decision.edits.items()}
        reply = last_reply(state["messages"])
        calls = [{**call, "args": edits.get(call["id"], call["args"])} for call in reply.tool_calls]
        marked = {**reply.additional_kwargs, "edited": list(edits)}
        update["messages"] = [reply.model_copy(update={"tool_calls": calls, "additional_kwargs": marked})]
    return update
