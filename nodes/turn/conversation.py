"""Reading and writing `messages`, the conversation as a client shows it. It holds no draft and no bookkeeping."""

from collections.abc import Iterable, Sequence
from typing import cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage, ToolMessage

from iquery.errors import UsageError
from iquery.models.storable import whole_characters
from iquery.nodes.state import Entry, ModelCall, State, Update, turn_language
from iquery.nodes.turn.transcript import as_message, instruction, model_entry, new_id, result_entry

LONGEST_QUESTION = 100_000
_WARNING = {"en": "Warning: ", "zh": "警告："}
_CANCELLED = {"en": "Cancelled.", "zh": "已取消。"}


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not question.strip():
        raise UsageError('The question is empty. Ask something, such as "How many rows are there?"')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Shorten it.")
    return whole_characters(question.strip())  # A shell may pass bytes that are no text.


def unread(state: State) -> list[AnyMessage]:
    """The messages that the caller has added since the graph last looked."""
    messages = state.get("messages", [])
    if not (last := state.get("last_message")):
        return list(messages)
    ids = [message.id for message in messages]
    return messages[ids.index(last) + 1 :] if last in ids else messages[-1:]  # The caller may have trimmed them.


def typed_message(state: State) -> HumanMessage | None:
    """What the user has just sent from a chat box."""
    new = [] if state.get("question") else unread(state)
    return new[-1] if new and isinstance(new[-1], HumanMessage) else None


def published(*messages: AnyMessage) -> Update:
    return {"messages": list(messages), "last_message": str(messages[-1].id)}


def removals(state: State, ids: Iterable[str | None]) -> list[AnyMessage]:
    gone = set(ids)
    return [cast(AnyMessage, RemoveMessage(id=str(old.id))) for old in state["messages"] if old.id in gone]


def ending_messages(state: State, condensed: Sequence[Entry]) -> list[AnyMessage]:
    """The steps that the model will remember, and the answer with the warnings that stand."""
    ran = {entry["call_id"] for entry in condensed if "step" in entry}
    steps = [
        as_message(entry)
        for entry in condensed
        if "step" in entry or any(call["id"] in ran for call in entry.get("calls", ()))
    ]
    language = turn_language(state)
    warnings = [_WARNING[language] + warning["message"] for warning in state["warnings"]]
    text = "\n\n".join([state["answer"], *warnings]) if state["answer"] else _CANCELLED[language]
    return [*steps, AIMessage(text, id=condensed[-1]["id"])]


def adopted(supplied: Sequence[AnyMessage]) -> list[Entry]:
    """A caller's messages, for the model's memory. A call without its result is dropped, and the reverse."""
    results = {message.tool_call_id: message for message in supplied if isinstance(message, ToolMessage)}
    entries: list[Entry] = []
    for message in supplied:
        if isinstance(message, AIMessage):
            answered = [call for call in message.tool_calls if call["id"] in results]
            calls = [ModelCall(id=str(call["id"]), name=call["name"], args=call["args"]) for call in answered]
            if calls or message.text:
                entries.append(model_entry(_text_of(message), calls))
                entries += [result_entry(call, _text_of(results[call["id"]])) for call in calls]
        elif isinstance(message, HumanMessage):
            entries.append(Entry(id=new_id(), kind="question", text=_text_of(message)))
        elif not isinstance(message, ToolMessage):
            entries.append(instruction(_text_of(message)))
    return entries


def _text_of(message: AnyMessage) -> str:
    return whole_characters(str(message.text))
