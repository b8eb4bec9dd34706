"""Failed, suspect or sound: by the steps' status and findings, never by words in their output."""

from iquery.nodes.call_tool import announce_last_result
from iquery.nodes.llm.budget import out_of_retries, out_of_steps
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import latest_results


def check_result(state: State, run: Run) -> Update:
    announce_last_result(state, run)
    steps = [state["steps"][result.additional_kwargs["step"]] for result in latest_results(state["messages"])]
    if all(step["status"] == "ok" for step in steps):
        return {"verdict": "suspect" if any(step["warnings"] for step in steps) else "sound", "failures_in_a_row": 0}
    in_a_row, in_all = state["failures_in_a_row"] + 1, state["failures"] + 1
    spent = out_of_steps(state, run.settings) or out_of_retries(state, run.settings, in_a_row, in_all)
    return {
        "verdict": "spent" if spent else "failed",
        "failures_in_a_row": in_a_row,
        "failures": in_all,
        "debug_stage": 0,
    }
