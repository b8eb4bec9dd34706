"""The gate before an answer is recorded."""

from iquery.nodes.answer import checked_figures
from iquery.nodes.pauses.pause import decided, pending_of, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update


def approve_answer(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type == "approve":
        return update | {"status": "answered", "answer": pending_of(state).content}
    if decision.type == "edit":
        return update | checked_figures(decision.text, state, run) | {"status": "answered", "answer": decision.text}
    return update | {"warnings": [], "figures": []}
