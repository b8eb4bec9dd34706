"""What a reply asks for: a pause, calls to run, or neither. The edges read the result."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage

from iquery.models.replies import ProposedCall, Reply
from iquery.nodes.llm.budget import step_limit
from iquery.nodes.pauses.decisions import APPROVE_REST
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import ModelCall, State, Update
from iquery.nodes.turn.conversation import published
from iquery.nodes.turn.plans import numbered, without_number
from iquery.nodes.turn.record import noted
from iquery.nodes.turn.transcript import as_call, known_calls, model_entry, new_id, result_entry
from iquery.records import Call, Json
from iquery.tools.conversation import ASK_USER, PROPOSE_PLAN, STEERING
from iquery.tools.python.tool import confinement_gap
from iquery.tools.toolbox import runs_code
from iquery.workings import without_workings

_STEERING = {tool.name for tool in STEERING}


def dispatch(state: State, run: Run, reply: Reply, *, planning: bool = False) -> Update:
    toolbox = run.services.for_source(state["source"]).toolbox
    # One call past the budget stays, to be refused. The rest of a flood is not even read.
    proposed = reply.calls[: max(step_limit(state, run.settings) - len(state["steps"]), 0) + 1]
    calls = _with_unique_ids(state, proposed)
    entry = model_entry(reply.text, calls)
    entry["cut_off"] = reply.cut_off
    entry["faults"] = {
        call["id"]: fault
        for call, sent in zip(calls, proposed, strict=True)
        if (fault := sent.fault or toolbox.fault(as_call(call), planning=planning))
    }
    if reply.original and [call["id"] for call in calls] == [sent.id for sent in reply.calls]:
        entry["original"] = reply.original
    update: Update = {"transcript": [*state["transcript"], entry]}
    update["notes"] = noted(state, ("reasoning", reply.reasoning), ("reasoning", reply.text if calls else ""))

    sound = [call for call in calls if call["id"] not in entry["faults"]]
    if steering := next((call for call in sound if call["name"] in _STEERING), None):
        skipped = f"Not run, because the same message called {steering['name']}."
        update["transcript"] += [result_entry(call, skipped) for call in calls if call is not steering]
        return update | _pause_for(steering)
    return update | _code_pause(state, run, [as_call(call) for call in sound if runs_code(as_call(call))])


def code_text(calls: Sequence[Call]) -> str:
    """All that is about to run. A lone query or cell is shown bare, so that it can be edited as it stands."""
    if len(calls) == 1 and calls[0].code_argument and len(calls[0].args) == 1:
        return calls[0].code
    return "\n\n".join(f"[{number}] {call.heading}\n{call.code}" for number, call in enumerate(calls, 1))


def _with_unique_ids(state: State, proposed: Sequence[ProposedCall]) -> list[ModelCall]:
    """Local servers leave ids out, or give every call the same one."""
    taken = {call["id"] for call in known_calls(state)}
    calls = []
    for sent in proposed:
        call_id = sent.id if sent.id and sent.id not in taken else f"call_{new_id()}"
        taken.add(call_id)
        calls.append(ModelCall(id=call_id, name=sent.name, args=_loosened(sent.name, sent.args)))
    return calls


def _loosened(tool: str, args: Json) -> Json:
    return {**args, "options": []} if tool == ASK_USER.name and args.get("options") is None else args


def _pause_for(call: ModelCall) -> Update:
    if call["name"] == ASK_USER.name:
        question, options = without_workings(call["args"]["question"]), call["args"]["options"]
        shown = AIMessage(f"{question}\n\n{numbered(options)}".strip(), id=new_id())
        return pause("clarification", question, options=options) | published(shown)
    if call["name"] == PROPOSE_PLAN.name:
        steps = [without_number(step) for step in call["args"]["steps"]]
        return pause("plan", numbered(steps)) | {"plan": steps}
    return {}


def _code_pause(state: State, run: Run, calls: list[Call]) -> Update:
    unconfined = any(call.language == "python" for call in calls) and not run.settings.allow_unconfined
    gap = confinement_gap() if unconfined else None
    is_gated = (state["modes"]["developer"] or state["modes"]["confirm"]) and not state.get("plan_approved")
    if calls and (gap or is_gated):
        also = [APPROVE_REST] if state["plan"] and not gap else []
        calls = list(map(run.services.for_source(state["source"]).toolbox.compiled, calls))
        return pause("code", code_text(calls), also=also, calls=calls, reason=gap or "")
    return {}
