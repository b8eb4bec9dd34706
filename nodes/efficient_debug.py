"""One model call: the error in, corrected code out."""

from iquery.nodes.llm.call import consult
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.prompts import prompt


def efficient_debug(state: State, run: Run) -> Update:
    last = state["messages"][-1]
    position = last.additional_kwargs.get("step")
    if position is None or state["steps"][position]["status"] == "ok":  # After a reply, or an earlier call's error.
        return consult(state, run, "efficient_debug")
    # Said with the error, since some chat templates take a user's message for the start of a new task.
    told = last.model_copy(update={"content": f"{last.content}\n\n{prompt('efficient_debug')}"})
    return consult(state, run, "efficient_debug", [told])
