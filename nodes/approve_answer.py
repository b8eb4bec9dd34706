"""The gate before an answer is recorded."""

from iquery.nodes.pauses.pause import decided, pending_of, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.verification import findings_of, verified


def approve_answer(state: State, run: Run) -> Update:
    decision = wait_for_decision(state)
    update = decided(state, decision)
    if decision.type == "approve":
        return update | {"status": "answered", "answer": pending_of(state).content}
    if decision.type == "edit":
        checked = verified(decision.text, state, run)
        return update | findings_of(checked) | {"status": "answered", "answer": checked.text}
    return update | {"warnings": [], "figures": [], "claims": []}
