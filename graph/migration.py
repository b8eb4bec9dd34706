"""A checkpoint of format 1, brought up to date as it is read. There `messages` held the model's transcript too."""

from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from iquery.nodes.state import Entry, ModelCall, State, Update
from iquery.nodes.turn.conversation import removals
from iquery.nodes.turn.transcript import split_turns

_TAG = "iquery"
_BOOKKEEPING = {"faults": "faults", "edited": "edited", "cut_off": "cut_off", "unsupported": "unsupported"}
_BOOKKEEPING |= {"step": "step", "text": "said"}


def migrated(state: State, thread_id: str) -> tuple[State, Update]:
    """The state in today's format, and the update that makes it so. That is empty where it already is."""
    update = Update()
    asked_with: Any = state.get("asked_with", {})
    if "place" in asked_with:
        update["asked_with"] = {"context": asked_with["context"], "source": asked_with["place"]}
    if "turn" not in state or "transcript" in state:
        return state | update, update

    own = [_entry(message) for message in state["messages"] if _TAG in message.additional_kwargs]
    turns, retry, number = split_turns(own), state["retry"], state["turn"]["number"]
    if state["closed"]:
        memory, transcript, drafts = turns, [*map(_entry, retry["messages"])] if retry else [], set()
    else:
        *memory, transcript = turns
        drafts = {entry["id"] for entry in transcript[1:]}
    update["turn"] = state["turn"] | {"parent": number - 1, "workspace": None}
    update["retry_at"] = retry["node"] if retry else None
    update |= {"thread_id": thread_id, "record": number if state["closed"] else number - 1, "workspace": None}
    update |= {"memory": memory, "transcript": transcript, "retry": None}
    update |= {"last_message": own[-1 - len(drafts)]["id"], "messages": removals(state, drafts)}
    return state | update | {"messages": [kept for kept in state["messages"] if kept.id not in drafts]}, update


def merged(first: Update, second: Update) -> Update:
    messages = [*first.get("messages", ()), *second.get("messages", ())]
    return first | second | (Update(messages=messages) if messages else Update())


def _entry(message: AnyMessage) -> Entry:
    kept = message.additional_kwargs
    entry: Any = {"id": message.id, "kind": kept[_TAG], "text": str(message.text)}
    entry |= {new: kept[old] for old, new in _BOOKKEEPING.items() if old in kept}
    if isinstance(message, AIMessage):
        entry["calls"] = [
            ModelCall(id=str(call["id"]), name=call["name"], args=call["args"]) for call in message.tool_calls
        ]
    elif isinstance(message, ToolMessage):
        entry |= {"call_id": message.tool_call_id, **(message.artifact or {})}
    return cast(Entry, entry)
