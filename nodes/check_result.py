"""Run the rules on the steps just made, with no model call, and give the verdict that routes the turn."""

import time

from iquery.checks import check_step
from iquery.events import Event, emit
from iquery.nodes.llm.budget import out_of_retries, out_of_steps
from iquery.nodes.llm.small_corrections import needs_correction
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update, turn_language
from iquery.nodes.turn.record import spent, whole_steps
from iquery.nodes.turn.steps import announce, store_step
from iquery.nodes.turn.transcript import latest_results, replaced, step_text
from iquery.records import Step


def check_result(state: State, run: Run) -> Update:
    started = time.perf_counter()
    dataset = run.services.for_source(state["source"]).dataset
    transcript, stored, steps = state["transcript"], list(state["steps"]), whole_steps(state, run.folder)
    checked, language = [], turn_language(state)
    for result in latest_results(transcript):
        position = result["step"]
        step = check_step(steps[position], dataset, steps[:position], language, state["turn"]["question"])
        if step != steps[position]:  # Storing it again rewrites a large result's file.
            steps[position], stored[position] = step, store_step(step, run.folder)
        transcript = replaced(transcript, {**result, "text": step_text(transcript, result["call_id"], step)})
        checked.append(step)

    announce("step_finished", checked[-1], state["plan"])
    for warning in (warning for step in checked[:-1] for warning in step.warnings):  # Those were shown as they ended.
        emit(Event("notice", warning.message))
    usage = spent(state, time.perf_counter() - started)
    update = _verdict(state, run, checked) | {"transcript": transcript, "steps": stored, "usage": usage}
    return update | {"wants_query": update.get("verdict") != "spent" and needs_correction(state, steps)}


def _verdict(state: State, run: Run, steps: list[Step]) -> Update:
    """By the steps' status and findings, never by words in their output."""
    if steps[-1].second_opinion:  # Its failures are not the model's to correct.
        return {}
    if all(step.status == "ok" for step in steps):
        return {"verdict": "suspect" if any(step.warnings for step in steps) else "sound", "failures_in_a_row": 0}
    in_a_row, in_all = state["failures_in_a_row"] + 1, state["failures"] + 1
    is_spent = out_of_steps(state, run.settings) or out_of_retries(state, run.settings, in_a_row, in_all)
    return {
        "verdict": "spent" if is_spent else "failed",
        "failures_in_a_row": in_a_row,
        "failures": in_all,
        "debug_stage": 0,
    }
