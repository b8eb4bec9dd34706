"""Expert mode, one model call a visit: what is wrong, how to fix it, the corrected code."""

from iquery.nodes.llm.call import consult
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.transcript import user_message
from iquery.prompts import prompt

STAGES = ("What is wrong", "How to fix it", None)


def deep_debug(state: State, run: Run) -> Update:
    done = min(state["debug_stage"], len(STAGES) - 1)  # A clarification comes back to the last stage.
    instruction = user_message("instruction", prompt(f"deep_debug_{done + 1}"))
    update = consult(state, run, "deep_debug", [instruction], stage=STAGES[done])
    return {**update, "debug_stage": done + 1} if "messages" in update else update
