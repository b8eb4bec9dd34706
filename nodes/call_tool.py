"""Run one call a visit, so that each finished call is checkpointed."""

from dataclasses import replace
from pathlib import Path

from iquery.errors import SetupError
from iquery.events import report_progress
from iquery.nodes.llm.budget import step_limit
from iquery.nodes.llm.dispatch import code_text
from iquery.nodes.pauses.pause import MAY_HAVE_RUN, pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import ModelCall, State, Update, turn_language
from iquery.nodes.turn.opinions import is_running_opinion
from iquery.nodes.turn.plans import step_named_in
from iquery.nodes.turn.record import failure, spent
from iquery.nodes.turn.steps import announce, load_step, store_step
from iquery.nodes.turn.transcript import (
    as_call,
    fault_of,
    last_reply,
    latest_results,
    open_calls,
    result_entry,
    sound_calls,
    step_text,
)
from iquery.records import Call, Step
from iquery.tools.tool import ToolContext
from iquery.tools.toolbox import failed_step, refused_step, runs_code, step_of_error


def call_tool(state: State, run: Run) -> Update:
    transcript = state["transcript"]
    if _start_mark(state, run).exists():
        waiting = [call for call in map(as_call, sound_calls(transcript)) if runs_code(call)]
        reason = f"{open_calls(transcript)[0]['name']} was started before, so {MAY_HAVE_RUN}. Approve to run it again."
        return pause("code", code_text(waiting), calls=waiting, reason=reason)
    # A step is announced once it is checkpointed, so that a listener that stops the turn cannot lose it.
    for result in latest_results(transcript)[-1:]:
        announce("step_finished", load_step(state["steps"][result["step"]], run.folder), state["plan"])
    made = open_calls(transcript)[0]
    call, position, plan_step = as_call(made), len(state["steps"]), _plan_step(state)
    step_id = f"{state['turn']['id']}-{position + 1}"
    is_opinion = is_running_opinion(state)
    started = Step(call.tool, call.args, id=step_id, plan_step=plan_step, second_opinion=is_opinion)
    announce("step_started", started, state["plan"])

    update: Update
    try:
        step = _without_running(state, run, made) or _run(state, run, call, step_id)
    except SetupError as outage:  # The call stays open: `resume` runs it once the set-up is corrected.
        step, update = step_of_error(call, outage), failure(str(outage), retry_at="call_tool")
    else:
        result = result_entry(made, step_text(transcript, made["id"], step))
        update = {"transcript": [*transcript, {**result, "step": position}]}
    step.id, step.plan_step, step.second_opinion = step_id, plan_step, is_opinion
    if "retry_at" in update:  # No later node announces it.
        announce("step_finished", step, state["plan"])
    update["workspace"] = step.revision or state["workspace"]
    return update | {"steps": [*state["steps"], store_step(step, run.folder)], "usage": spent(state, step.seconds)}


def _run(state: State, run: Run, call: Call, step_id: str) -> Step:
    source = run.services.for_source(state["source"])
    revision, undo_point = state["workspace"], state["turn"]["workspace"]
    context = ToolContext(source.dataset, run.settings, run.folder, step_id, report_progress, revision, undo_point)
    if not source.toolbox.is_repeatable(call):
        _start_mark(state, run).parent.mkdir(parents=True, exist_ok=True)
        _start_mark(state, run).touch()
    return source.toolbox.run(call, replace(context, language=turn_language(state)))


def _start_mark(state: State, run: Run) -> Path:
    """A file that says that the next call has been started, since the user's last decision."""
    decisions = sum(note["kind"] in ("decision", "feedback") for note in state["notes"])
    return run.folder / "started" / f"{state['turn']['id']}-{len(state['steps']) + 1}-{decisions}"


def _without_running(state: State, run: Run, made: ModelCall) -> Step | None:
    call = as_call(made)
    if fault := fault_of(state["transcript"], made):
        return failed_step(call, fault)
    if len(state["steps"]) >= (limit := step_limit(state, run.settings)):
        return refused_step(call, f"This turn has used its {limit} steps, so no further call runs.")
    earlier = [Step.from_dict(state["steps"][entry["step"]]) for entry in state["transcript"] if "step" in entry]
    return _as_a_repeat(call, earlier)


def _as_a_repeat(call: Call, earlier: list[Step]) -> Step | None:
    """A model that goes round in circles is told so, and the data is spared."""
    same = [step for step in earlier if (step.tool, step.args) == (call.tool, call.args)]
    if not same or not (call.code_argument or call.tool == "search_schema"):
        return None
    first = same[0]
    if all(step.status != "ok" for step in earlier[earlier.index(first) :]):
        return Step(call.tool, call.args, first.status, f"{first.output}\nThis very call has failed before: change it.")
    if call.tool in ("sql_inter", "search_schema") and sum(step.status == "ok" for step in same) >= 2:
        return failed_step(call, "This very query has run twice already. Use its result.")
    return None


def _plan_step(state: State) -> int | None:
    """The step that the model names; failing that, the one after the last that succeeded."""
    if not state["plan"]:
        return None
    last = state["steps"][-1] if state["steps"] else None
    assumed = (last["plan_step"] or 1) + (last["status"] == "ok") if last else 1
    return max(1, min(step_named_in(last_reply(state["transcript"])["text"]) or assumed, len(state["plan"])))
