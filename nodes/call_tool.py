"""Run one call a visit, so that each finished call is checkpointed."""

from langchain_core.messages import ToolCall, ToolMessage

from iquery.checks import check_step
from iquery.errors import SetupError
from iquery.events import Event, emit, is_heard, report_progress
from iquery.nodes.llm.budget import step_limit
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.plans import step_named_in
from iquery.nodes.turn.record import failure, spent
from iquery.nodes.turn.steps import load_step, store_step
from iquery.nodes.turn.transcript import (
    as_call,
    current_turn,
    fault_of,
    last_reply,
    latest_results,
    open_calls,
    result_message,
)
from iquery.records import Call, Step
from iquery.tools.tool import ToolContext
from iquery.tools.toolbox import failed_step, refused_step, step_of_error


def call_tool(state: State, run: Run) -> Update:
    announce_last_result(state, run)
    made = open_calls(state["messages"])[0]
    call, position, plan_step = as_call(made), len(state["steps"]), _plan_step(state)
    step_id = f"{state['turn']['id']}-{position + 1}"
    heading = _heading(state, plan_step)
    emit(Event("step_started", heading, step=Step(call.tool, call.args, id=step_id, plan_step=plan_step)))

    bench = run.services.bench(state["source"])
    context = ToolContext(bench.dataset, run.settings, run.folder, step_id, report_progress)
    try:
        step = _without_running(state, run, made) or check_step(bench.toolbox.run(call, context), bench.dataset)
    except SetupError as outage:  # The call stays open: `resume` runs it once the set-up is corrected.
        step, update = step_of_error(call, outage), failure(state, str(outage), retry_at="call_tool")
    else:
        edited = made["id"] in last_reply(state["messages"]).additional_kwargs.get("edited", ())
        told = f"The user edited this call before it ran.\n{step.output}" if edited else step.output
        update = {"messages": [result_message(made, told, step=position)]}
    step.id, step.plan_step = step_id, plan_step
    if "retry" in update:  # No later node announces it.
        emit(Event("step_finished", heading, step=step))
    return {**update, "steps": [*state["steps"], store_step(step, run.folder)], "usage": spent(state, step.seconds)}


def announce_last_result(state: State, run: Run) -> None:
    """Left to the node after the call, when the step is stored: a listener that stops the turn must not lose it."""
    if is_heard() and latest_results(state["messages"]):
        step = load_step(state["steps"][state["messages"][-1].additional_kwargs["step"]], run.folder)
        emit(Event("step_finished", _heading(state, step.plan_step), step=step))


def _heading(state: State, plan_step: int | None) -> str:
    return f"Step {plan_step} of {len(state['plan'])}: {state['plan'][plan_step - 1]}" if plan_step else ""


def _without_running(state: State, run: Run, made: ToolCall) -> Step | None:
    call = as_call(made)
    if fault := fault_of(state["messages"], made):
        return failed_step(call, fault)
    if len(state["steps"]) >= (limit := step_limit(state, run.settings)):
        return refused_step(call, f"This turn has used its {limit} steps.")
    results = [message for message in current_turn(state["messages"]) if isinstance(message, ToolMessage)]
    positions = [result.additional_kwargs["step"] for result in results if "step" in result.additional_kwargs]
    return _as_a_repeat(call, [Step.from_dict(state["steps"][position]) for position in positions])


def _as_a_repeat(call: Call, earlier: list[Step]) -> Step | None:
    """A model that goes round in circles is told so, and the data is spared."""
    same = [step for step in earlier if (step.tool, step.args) == (call.tool, call.args)]
    if not same or not call.code_argument:
        return None
    first = same[0]
    if all(step.status != "ok" for step in earlier[earlier.index(first) :]):
        return Step(call.tool, call.args, first.status, f"{first.output}\nThis very call has failed before: change it.")
    if call.tool == "sql_inter" and sum(step.status == "ok" for step in same) >= 2:
        return failed_step(call, "This very query has run twice already. Use its result.")
    return None


def _plan_step(state: State) -> int | None:
    """The step that the model names; failing that, the one after the last that succeeded."""
    if not state["plan"]:
        return None
    last = state["steps"][-1] if state["steps"] else None
    assumed = (last["plan_step"] or 1) + (last["status"] == "ok") if last else 1
    return max(1, min(step_named_in(str(last_reply(state["messages"]).text)) or assumed, len(state["plan"])))
