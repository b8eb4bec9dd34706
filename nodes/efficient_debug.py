"""The error in, corrected code out."""

from iquery.nodes.llm.call import call_model
from iquery.nodes.llm.small_charts import ask_for_chart, may_ask_for_chart
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.prompts import prompt


def efficient_debug(state: State, run: Run) -> Update:
    update: Update = {}
    if may_ask_for_chart(state, run):
        update, is_done = ask_for_chart(state, run)
        if is_done:
            return update
        state = state | update
    *before, last = state["transcript"]
    if "step" in last and state["steps"][last["step"]]["status"] != "ok":
        # Said with the error, since some chat templates take a user's message for the start of a new task.
        last = {**last, "text": f"{last['text']}\n\n{prompt('efficient_debug')}"}
    return update | call_model(state | {"transcript": [*before, last]}, run, "efficient_debug")
