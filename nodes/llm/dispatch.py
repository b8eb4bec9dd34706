"""What a reply asks for: a pause, calls to run, or neither. The edges read the result."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, ToolCall

from iquery.models.replies import Reply
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.plans import numbered, without_number
from iquery.nodes.turn.record import noted
from iquery.nodes.turn.transcript import as_call, model_message, new_id, result_message
from iquery.records import Call, Json
from iquery.tools.conversation import ASK_USER, PROPOSE_PLAN, STEERING
from iquery.tools.python.tool import confinement_gap
from iquery.tools.toolbox import runs_code

_STEERING = {tool.name for tool in STEERING}


def dispatch(state: State, run: Run, reply: Reply, *, planning: bool = False) -> Update:
    toolbox = run.services.bench(state["source"]).toolbox
    calls = _with_unique_ids(state, reply)
    faults = {
        call["id"]: fault
        for call, proposed in zip(calls, reply.calls, strict=True)
        if (fault := proposed.fault or toolbox.fault(as_call(call), planning=planning))
    }
    extra = {"faults": faults, "cut_off": reply.cut_off}
    message = model_message(reply.text, calls, **{name: value for name, value in extra.items() if value})
    said = [reply.reasoning, reply.text if calls else ""]
    update: Update = {"messages": [message]}
    if any(said):
        update["notes"] = noted(state, *(("reasoning", text) for text in said))

    sound = [call for call in calls if call["id"] not in faults]
    if steering := next((call for call in sound if call["name"] in _STEERING), None):
        skipped = f"Not run, because the same message called {steering['name']}."
        update["messages"] += [result_message(call, skipped) for call in calls if call is not steering]
        return {**update, **_pause_for(steering)}
    return {**update, **_code_pause(state, run, [as_call(call) for call in sound if runs_code(as_call(call))])}


def code_text(calls: Sequence[Call]) -> str:
    """All that is about to run. A lone query or cell is shown bare, so that it can be edited as it stands."""
    if len(calls) == 1 and calls[0].code_argument and len(calls[0].args) == 1:
        return calls[0].code
    return "\n\n".join(f"[{number}] {call.heading}\n{call.code}" for number, call in enumerate(calls, 1))


def _with_unique_ids(state: State, reply: Reply) -> list[ToolCall]:
    """Local servers leave ids out, or give every call the same one."""
    taken = {call["id"] for old in state["messages"] if isinstance(old, AIMessage) for call in old.tool_calls}
    calls = []
    for proposed in reply.calls:
        call_id = proposed.id if proposed.id and proposed.id not in taken else f"call_{new_id()}"
        taken.add(call_id)
        calls.append(ToolCall(name=proposed.name, args=_loosened(proposed.name, proposed.args), id=call_id))
    return calls


def _loosened(tool: str, args: Json) -> Json:
    return {**args, "options": []} if tool == ASK_USER.name and args.get("options") is None else args


def _pause_for(call: ToolCall) -> Update:
    if call["name"] == ASK_USER.name:
        return pause("clarification", call["args"]["question"], options=call["args"]["options"])
    if call["name"] == PROPOSE_PLAN.name:
        steps = [without_number(step) for step in call["args"]["steps"]]
        return {**pause("plan", numbered(steps)), "plan": steps}
    return {}


def _code_pause(state: State, run: Run, calls: list[Call]) -> Update:
    unconfined = any(call.language == "python" for call in calls) and not run.settings.allow_unconfined
    gap = confinement_gap() if unconfined else None
    if calls and (gap or state["modes"]["developer"] or state["modes"]["confirm"]):
        return pause("code", code_text(calls), calls=calls, reason=gap or "")
    return {}
