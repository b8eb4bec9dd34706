"""One model call with the tools bound."""

from iquery.nodes.llm.call import call_model
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update


def reason(state: State, run: Run) -> Update:
    return call_model(state, run, "reason")
