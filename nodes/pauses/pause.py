"""Pausing, and going on. The node before a pause writes `pending`; the pause's own node only waits."""

from collections.abc import Sequence
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from iquery.errors import DecisionRefused
from iquery.nodes.pauses.decisions import APPROVE_REST, DECISIONS, Decision, as_request, read_decision
from iquery.nodes.state import Entry, State, Update
from iquery.nodes.turn.record import noted
from iquery.nodes.turn.transcript import new_id, open_calls, result_entry
from iquery.prompts import prompt
from iquery.records import NoteKind, PauseKind, Pending

MAY_HAVE_RUN = "this may have run already"
_SHOWN_AS: dict[PauseKind, NoteKind] = {"clarification": "clarification", "plan": "plan"}


def pause(kind: PauseKind, content: str, *, also: Sequence[str] = (), **details: Any) -> Update:
    """`also`: decisions beyond those that every pause of its kind has."""
    pending = Pending(new_id(), kind, content, [*DECISIONS[kind], *also], **details)
    return {"status": "waiting", "pending": pending.to_dict()}


def pending_of(state: State) -> Pending:
    assert state["pending"], "Only a node that wrote `pending` routes to a pause."
    return Pending.from_dict(state["pending"])


def wait_for_decision(state: State) -> Decision:
    """LangGraph replays every value that this pause was ever given, as on a fork, so the latest one counts."""
    pending, decision = pending_of(state), None
    request = as_request(pending)
    while True:
        try:
            decision = read_decision(interrupt(request), pending)
        except DecisionRefused as refusal:  # Raising would wedge the thread, as the value would be replayed.
            decision, request = None, {**request, "error": str(refusal)}
        except GraphInterrupt:
            if decision is None:
                raise
            return decision


def decided(state: State, decision: Decision) -> Update:
    """The part of the update that is the same at every pause."""
    pending = pending_of(state)
    update: Update = {"status": "running", "pending": None, "decision": decision.type}
    update["notes"] = noted(state, *_notes(pending, decision))
    match decision.type:
        case "quit":
            update |= {"status": "cancelled", "answer": None}
        case "ask":
            update |= {"status": "cancelled", "answer": None, "question": decision.text}
        case "revise":
            refused = [result_entry(call, "Not run: the user refused it.") for call in open_calls(state["transcript"])]
            if MAY_HAVE_RUN in pending.reason:
                refused[0]["text"] = f"It was cut short, so {MAY_HAVE_RUN}. The user refused to run it again."
            told = prompt("revise", subject=pending.kind, feedback=decision.text)
            feedback = Entry(id=new_id(), kind="feedback", text=told, said=decision.text)
            update["transcript"] = [*state["transcript"], *refused, feedback]
            update |= {"answer": None, "verdict": None, "failures_in_a_row": 0, "sent_back": []}
            update["plan_approved"] = False  # What follows feedback is no longer the plan.
    return update


def _notes(pending: Pending, decision: Decision) -> list[tuple[NoteKind, str]]:
    notes: list[tuple[NoteKind, str]] = []
    if pending.kind in _SHOWN_AS:
        notes.append((_SHOWN_AS[pending.kind], pending.content))
    elif decision.type not in ("approve", APPROVE_REST):
        notes.append(("draft", pending.content))
    if decision.type in ("revise", "reply"):
        return [*notes, ("feedback" if decision.type == "revise" else "reply", decision.text)]
    return [*notes, ("decision", f"{decision.type} ({pending.kind.replace('_', ' ')})")]
