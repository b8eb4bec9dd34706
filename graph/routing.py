"""The conditional edges. Each reads the state that the last node left, and changes nothing."""

from typing import Literal, cast

from iquery.nodes.deep_debug import STAGES
from iquery.nodes.state import ModelNode, NodeWithTools, State
from iquery.nodes.turn.conversation import typed_message
from iquery.nodes.turn.opinions import is_running_opinion
from iquery.nodes.turn.transcript import open_calls, sound_calls
from iquery.tools.conversation import DECLINE

AfterReply = Literal["clarify", "approve_code", "call_tool", "answer", "recover", "remember"]


def at_start(state: State) -> Literal["intake", "clarify"]:
    """A chat box has no other way to reply to a clarification than with its next message."""
    pending = state.get("pending")
    is_reply = pending and pending["kind"] == "clarification" and state.get("last_message") and typed_message(state)
    return "clarify" if is_reply else "intake"


def after_intake(state: State) -> Literal["decompose", "reason", "approve_code", "call_tool"]:
    if state["transcript"][-1]["kind"] == "model":  # A saved query.
        return "approve_code" if state["pending"] else "call_tool"
    return "decompose" if state["modes"]["expert"] else "reason"


def after_reply(state: State) -> AfterReply:
    if state["status"] == "failed":
        return "remember"
    match state["pending"]:
        case {"kind": "clarification"}:
            return "clarify"
        case {"kind": "code"}:
            return "approve_code"
        case {"kind": "model_failure"}:
            return "recover"
    declines = any(call["name"] == DECLINE.name for call in sound_calls(state["transcript"]))
    return "call_tool" if open_calls(state["transcript"]) and not declines else "answer"


def after_reason(state: State) -> Literal["write_query", AfterReply]:
    return "write_query" if state.get("wants_query") else after_reply(state)


def after_query(state: State) -> Literal["approve_code", "call_tool", "reason", "recover", "remember"]:
    if state["status"] == "failed":
        return "remember"
    if state["pending"]:
        return "approve_code" if state["pending"]["kind"] == "code" else "recover"
    return "call_tool" if state["transcript"][-1]["kind"] == "model" else "reason"


def after_decompose(state: State) -> Literal["review_plan", AfterReply]:
    return "review_plan" if state["pending"] and state["pending"]["kind"] == "plan" else after_reply(state)


def after_deep_debug(state: State) -> Literal["deep_debug", AfterReply]:
    return "deep_debug" if state["status"] == "running" and state["debug_stage"] < len(STAGES) else after_reply(state)


def after_call(state: State) -> Literal["call_tool", "approve_code", "check_result", "remember"]:
    if state["status"] == "failed":
        return "remember"
    if state["pending"]:  # A call was cut short, and may have run.
        return "approve_code"
    return "call_tool" if open_calls(state["transcript"]) else "check_result"


def after_check(
    state: State,
) -> Literal["reason", "write_query", "efficient_debug", "deep_debug", "answer", "compare_opinions"]:
    if is_running_opinion(state):
        return "compare_opinions"
    if state.get("wants_query"):
        return "write_query"
    if state["verdict"] == "failed":
        return "deep_debug" if state["modes"]["expert"] else "efficient_debug"
    return "answer" if state["verdict"] == "spent" else "reason"


def after_answer(state: State) -> Literal["reason", "write_query", "second_opinion", "approve_answer", "remember"]:
    if (opinion := state.get("opinion")) and not opinion["reply_id"]:
        return "second_opinion"
    if state["status"] == "running":
        return "write_query" if state.get("wants_query") else "reason"
    return "approve_answer" if state["status"] == "waiting" else "remember"


def after_second_opinion(state: State) -> Literal["second_opinion", "approve_code", "call_tool", "compare_opinions"]:
    if (opinion := state["opinion"]) and not opinion["reply_id"]:
        return "second_opinion"
    if state["pending"]:
        return "approve_code"
    return "call_tool" if open_calls(state["transcript"]) else "compare_opinions"


def after_comparison(state: State) -> Literal["answer", "reason"]:
    return "answer" if state["transcript"][-1]["kind"] == "model" else "reason"


def after_clarify(state: State) -> Literal[NodeWithTools, "intake", "remember"]:
    return "intake" if state["decision"] == "ask" else cast(NodeWithTools, after_recover(state))


def after_recover(state: State) -> Literal[ModelNode, "remember"]:
    return "remember" if state["decision"] == "quit" else state["caller"]


def after_plan_review(state: State) -> Literal["reason", "decompose", "intake", "remember"]:
    match state["decision"]:
        case "approve" | "edit":
            return "reason"
        case "revise":
            return "decompose"
        case "ask":
            return "intake"
    return "remember"


def after_code_review(state: State) -> Literal["call_tool", "reason", "remember"]:
    if state["decision"] in ("approve", "edit"):
        return "call_tool"
    return "reason" if state["decision"] == "revise" else "remember"


def after_answer_review(state: State) -> Literal["remember", "reason", "intake"]:
    if state["decision"] == "ask":
        return "intake"
    return "reason" if state["decision"] == "revise" else "remember"
