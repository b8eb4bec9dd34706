"""Expert mode, one model call a visit: what is wrong, how to fix it, the corrected code."""

from iquery.nodes.llm.call import call_model
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import instruction
from iquery.prompts import prompt

STAGES = ("What is wrong", "How to fix it", None)


def deep_debug(state: State, run: Run) -> Update:
    done = min(state["debug_stage"], len(STAGES) - 1)  # A clarification comes back to the last stage.
    transcript = [*state["transcript"], instruction(prompt(f"deep_debug_{done + 1}"))]
    update = call_model(state | {"transcript": transcript}, run, "deep_debug", stage=STAGES[done])
    return update | {"debug_stage": done + 1} if "transcript" in update else update
