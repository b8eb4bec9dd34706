"""One model call with the tools bound."""

from iquery.nodes.consult import consult
from iquery.nodes.run import Run
from iquery.nodes.state import State, Update


def reason(state: State, run: Run) -> Update:
    return consult(state, run, "reason")
