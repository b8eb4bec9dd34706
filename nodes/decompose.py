"""Expert mode: a plan or, where none is needed, whatever `reason` would give. The examples last for this call alone."""

from iquery.nodes.llm.call import call_model
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update


def decompose(state: State, run: Run) -> Update:
    return call_model(state, run, "decompose")
