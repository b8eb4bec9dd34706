"""Reading a resume value. Anything that is not plainly a decision for this very pause is refused."""

import json
from dataclasses import dataclass, field
from typing import Any

from iquery.errors import DecisionRefused
from iquery.models.storable import UNSTORABLE, is_storable
from iquery.nodes.turn.conversation import LONGEST_QUESTION
from iquery.records import Call, Json, PauseKind, Pending

DECISIONS: dict[PauseKind, list[str]] = {
    "clarification": ["reply", "ask", "quit"],
    "plan": ["approve", "edit", "revise", "ask", "quit"],
    "code": ["approve", "edit", "revise", "quit"],
    "answer": ["approve", "edit", "revise", "ask", "quit"],
    "model_failure": ["retry", "switch", "quit"],
}
NEEDS_TEXT = {
    "edit": "your own version",
    "revise": "your feedback",
    "ask": "the new question",
    "reply": "your reply",
    "switch": "a model's name",
}
APPROVE_REST = "approve-rest"  # Offered for the code of a plan.
_KNOWN = {APPROVE_REST, *(name for names in DECISIONS.values() for name in names)}
_TEXT_KEYS = ("message", "text", "content", "code", "question", "model")


@dataclass(frozen=True)
class Decision:
    type: str
    text: str = ""
    edits: dict[int, Json] = field(default_factory=dict)  # New arguments, by position among the calls that wait.
    verbatim: bool = False  # A reply of "2" means 2, and not the second option.


def check_storable(value: Any) -> None:
    if not is_storable(value):
        raise DecisionRefused(f"A decision is plain JSON, and this one is not: it may hold {UNSTORABLE}.")


def read_decision(value: Any, pending: Pending) -> Decision:
    """`value` is a decision's name, {"type", "message", "call", "id", "verbatim"}, or LangChain's middleware reply."""
    check_storable(value)
    if isinstance(value, str):
        is_reply = pending.kind == "clarification" and value.strip().lower() not in _KNOWN
        value = {"type": "reply", "message": value} if is_reply else {"type": value}
    if not isinstance(value, dict):
        raise _unfit(repr(value), pending)
    if value.get("id") not in (None, pending.id):
        raise DecisionRefused(f"That decision is for an earlier pause. What waits now is {pending.kind} {pending.id}.")
    if "decisions" in value:
        return _from_middleware(value["decisions"], pending)

    kind = str(value.get("type")).strip().lower().replace("_", "-")
    text = next((value[key] for key in _TEXT_KEYS if value.get(key)), "")
    if kind not in pending.decisions:
        raise _unfit(repr(value.get("type")), pending)
    if kind in NEEDS_TEXT and not (isinstance(text, str) and text.strip()):
        raise DecisionRefused(f"'{kind}' needs text: {NEEDS_TEXT[kind]}.")
    if kind in NEEDS_TEXT and len(text) > LONGEST_QUESTION:
        raise DecisionRefused(f"The text of '{kind}' is longer than {LONGEST_QUESTION:,} characters. Shorten it.")
    if kind in ("approve", APPROVE_REST) and (text or value.get("call") is not None):
        raise DecisionRefused(f"'{kind}' accepts all that was shown, as it stands. To change it, use edit or revise.")
    if kind == "edit" and pending.kind == "code":
        position = _position(value.get("call"), pending)
        return Decision(kind, text, {position: _edited_args(pending.calls[position], text)})
    return Decision(kind, str(text).strip(), verbatim=bool(value.get("verbatim")))


def as_request(pending: Pending) -> Json:
    """The pause as `interrupt` shows it: iQuery's keys, and those that LangChain's middleware clients read."""
    actions = [{"name": call.tool, "args": call.args} for call in pending.calls]
    actions = actions or [{"name": pending.kind, "args": {"content": pending.content}}]
    allowed = {"clarification": ["respond", "reject"], "model_failure": ["approve", "reject"]}
    return {
        **pending.to_dict(),
        "action_requests": actions,
        "review_configs": [
            {"action_name": name, "allowed_decisions": allowed.get(pending.kind, ["approve", "edit", "reject"])}
            for name in dict.fromkeys(str(action["name"]) for action in actions)
        ],
    }


def _unfit(given: str, pending: Pending) -> DecisionRefused:
    return DecisionRefused(f"{given} is no decision for this pause. Choose from: {', '.join(pending.decisions)}.")


def _position(number: Any, pending: Pending) -> int:
    if number is None and len(pending.calls) == 1:
        return 0
    if not isinstance(number, int) or not 1 <= number <= len(pending.calls):
        raise DecisionRefused(f"Say which call to edit, with --call: a number from 1 to {len(pending.calls)}.")
    return number - 1


def _edited_args(call: Call, text: str) -> Json:
    if call.code_argument or (call.sql and not text.lstrip().startswith("{")):
        return {**call.args, call.code_argument or "sql_query": text}
    try:
        args = json.loads(text)
    except ValueError:
        args = None
    if not isinstance(args, dict):
        raise DecisionRefused(f"To edit a call of {call.tool}, give its arguments as a JSON object.")
    check_storable(args)
    return args


def _from_middleware(decisions: Any, pending: Pending) -> Decision:
    """One decision for each action that was shown. If any is a refusal, nothing runs."""
    wanted = max(1, len(pending.calls))
    if not (isinstance(decisions, list) and decisions and all(isinstance(item, dict) for item in decisions)):
        raise _unfit(repr(decisions), pending)
    if refusal := next((item for item in decisions if item.get("type") in ("reject", "respond")), None):
        if pending.kind == "clarification" and refusal["type"] == "respond":
            return read_decision({**refusal, "type": "reply"}, pending)
        if "revise" not in pending.decisions:
            return Decision("quit")
        return Decision("revise", str(refusal.get("message") or "Try another way."))
    if len(decisions) != wanted:
        raise DecisionRefused(f"{wanted} action(s) wait, and each needs one decision; {len(decisions)} came.")

    edits: dict[int, Json] = {}
    for position, item in enumerate(decisions):
        action = item.get("edited_action")
        if item.get("type") == "edit" and isinstance(action, dict) and isinstance(action.get("args"), dict):
            if not pending.calls:
                return read_decision({"type": "edit", "message": action["args"].get("content")}, pending)
            if action.get("name", pending.calls[position].tool) != pending.calls[position].tool:
                raise DecisionRefused("An edit may change a call's arguments, but not its tool.")
            edits[position] = action["args"]
        elif item.get("type") != "approve":
            raise _unfit(repr(item.get("type")), pending)
    if edits:
        return Decision("edit", edits=edits)
    return read_decision("retry" if pending.kind == "model_failure" else "approve", pending)
