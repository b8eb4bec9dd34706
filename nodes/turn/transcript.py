"""Reading and writing `messages`. Each message that the graph writes is tagged with its part in the conversation."""

import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage, ToolCall, ToolMessage

from iquery.models.storable import whole_characters
from iquery.records import Call

TAG = "iquery"  # A key of `additional_kwargs`, which is never sent to the endpoint.
LONGEST_QUESTION = 100_000


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def tag_of(message: AnyMessage) -> str | None:
    """None for a message that the caller has just supplied."""
    return message.additional_kwargs.get(TAG)


def user_message(tag: str, content: str, **extra: Any) -> HumanMessage:
    """`tag` is "question", "feedback" (the user's) or "instruction" (the graph's)."""
    return HumanMessage(content, id=new_id(), additional_kwargs={TAG: tag, **extra})


def model_message(content: str, calls: Sequence[ToolCall] = (), **extra: Any) -> AIMessage:
    return AIMessage(content, id=new_id(), tool_calls=list(calls), additional_kwargs={TAG: "model", **extra})


def result_message(call: ToolCall, content: str, **extra: Any) -> ToolMessage:
    return ToolMessage(content, id=new_id(), tool_call_id=call["id"], additional_kwargs={TAG: "result", **extra})


def as_call(call: ToolCall) -> Call:
    return Call(call["name"], call["args"])


def split_turns(messages: Sequence[AnyMessage]) -> list[list[AnyMessage]]:
    turns: list[list[AnyMessage]] = []
    for message in messages:
        if tag_of(message) == "question" or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns


def current_turn(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    return split_turns(messages)[-1]


def last_reply(messages: Sequence[AnyMessage]) -> AIMessage:
    return next(message for message in reversed(messages) if isinstance(message, AIMessage))


def latest_results(messages: Sequence[AnyMessage]) -> list[ToolMessage]:
    """The results that follow the model's last message."""
    results: list[ToolMessage] = []
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            break
        if isinstance(message, ToolMessage):
            results.insert(0, message)
    return results


def open_calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    """The calls of the model's last message that have no result yet."""
    answered = {result.tool_call_id for result in latest_results(messages)}
    return [call for call in last_reply(messages).tool_calls if call["id"] not in answered]


def fault_of(messages: Sequence[AnyMessage], call: ToolCall) -> str | None:
    """What was wrong with the call when it came. Fixed then, so that a call never shown for approval never runs."""
    faults: dict[str | None, str] = last_reply(messages).additional_kwargs.get("faults", {})
    return faults.get(call["id"])


def sound_calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    return [call for call in open_calls(messages) if not fault_of(messages, call)]


def changes(old: Sequence[AnyMessage], new: Sequence[AnyMessage]) -> list[AnyMessage | RemoveMessage]:
    """The update that turns `old` into `new`, where `new` keeps their order and adds only at its end."""
    before = {message.id: message for message in old}
    after = {message.id for message in new}
    removed = [RemoveMessage(id=str(message_id)) for message_id in before if message_id not in after]
    return [*removed, *(message for message in new if before.get(message.id) is not message)]


def adopt(supplied: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Make a caller's messages part of the thread. A call without its result is dropped, and the reverse."""
    results = {message.tool_call_id: message for message in supplied if isinstance(message, ToolMessage)}
    adopted: list[AnyMessage] = []
    for message in supplied:
        if isinstance(message, AIMessage):
            calls = [call for call in message.tool_calls if call["id"] in results]
            if calls or message.text:
                adopted.append(model_message(_text_of(message), calls))
                adopted += [result_message(call, _text_of(results[str(call["id"])])) for call in calls]
        elif not isinstance(message, ToolMessage):
            adopted.append(user_message("question" if message.type == "human" else "instruction", _text_of(message)))
    return adopted


def _text_of(message: AnyMessage) -> str:
    return whole_characters(str(message.text))
