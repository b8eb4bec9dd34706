"""Reading and writing `transcript`, the turn as the model sees it."""

import uuid
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from iquery.nodes.state import Entry, ModelCall, State
from iquery.records import Call, Step


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def instruction(text: str) -> Entry:
    return Entry(id=new_id(), kind="instruction", text=text)


def model_entry(text: str, calls: Sequence[ModelCall] = ()) -> Entry:
    return Entry(id=new_id(), kind="model", text=text, calls=list(calls))


def result_entry(call: ModelCall, text: str) -> Entry:
    return Entry(id=new_id(), kind="result", text=text, call_id=call["id"])


def step_text(transcript: Sequence[Entry], call_id: str, step: Step) -> str:
    edited = call_id in last_reply(transcript).get("edited", ())
    return f"The user edited this call before it ran.\n{step.output}" if edited else step.output


def with_calls(reply: Entry, calls: Sequence[ModelCall]) -> Entry:
    """The model's message with other calls, which its provider's signature no longer covers."""
    changed: Entry = {**reply, "calls": list(calls)}
    changed.pop("original", None)
    return changed


def without_failures(state: State) -> list[Entry]:
    """The transcript without the calls that failed, their results, and the messages that held nothing else."""
    results = (entry for entry in state["transcript"] if "step" in entry)
    failed = {entry["call_id"] for entry in results if state["steps"][entry["step"]]["status"] != "ok"}
    kept = []
    for entry in state["transcript"]:
        calls = entry.get("calls", [])
        others = [call for call in calls if call["id"] not in failed]
        if entry.get("call_id") not in failed and (others or not calls):
            kept.append(entry if others == calls else with_calls(entry, others))
    return kept


def replaced(transcript: Sequence[Entry], *entries: Entry) -> list[Entry]:
    new = {entry["id"]: entry for entry in entries}
    return [new.get(entry["id"], entry) for entry in transcript]


def as_call(call: ModelCall) -> Call:
    return Call(call["name"], call["args"])


def as_message(entry: Entry) -> AnyMessage:
    if entry["kind"] == "model":
        return AIMessage(entry["text"], id=entry["id"], tool_calls=[{**call} for call in entry["calls"]])
    if "call_id" in entry:
        return ToolMessage(entry["text"], id=entry["id"], tool_call_id=entry["call_id"])
    return HumanMessage(entry["text"], id=entry["id"])


def split_turns(entries: Sequence[Entry]) -> list[list[Entry]]:
    turns: list[list[Entry]] = []
    for entry in entries:
        if entry["kind"] == "question" or not turns:
            turns.append([])
        turns[-1].append(entry)
    return turns


def known_calls(state: State) -> list[ModelCall]:
    """Those that the model can see: of this turn, and of the turns in memory."""
    turns = (*state["memory"], state["transcript"])
    return [call for turn in turns for entry in turn for call in entry.get("calls", ())]


def queries_in(turn: Sequence[Entry]) -> list[str]:
    calls = (call for entry in turn for call in entry.get("calls", ()))
    return [str(call["args"]["sql_query"]) for call in calls if "sql_query" in call["args"]]


def last_reply(transcript: Sequence[Entry]) -> Entry:
    return next(entry for entry in reversed(transcript) if entry["kind"] == "model")


def latest_results(transcript: Sequence[Entry]) -> list[Entry]:
    """The results that follow the model's last message."""
    start = max((position for position, entry in enumerate(transcript) if entry["kind"] == "model"), default=0)
    return [entry for entry in transcript[start:] if "call_id" in entry]


def open_calls(transcript: Sequence[Entry]) -> list[ModelCall]:
    """The calls of the model's last message that have no result yet."""
    answered = {result["call_id"] for result in latest_results(transcript)}
    return [call for call in last_reply(transcript)["calls"] if call["id"] not in answered]


def fault_of(transcript: Sequence[Entry], call: ModelCall) -> str | None:
    return last_reply(transcript).get("faults", {}).get(call["id"])


def sound_calls(transcript: Sequence[Entry]) -> list[ModelCall]:
    return [call for call in open_calls(transcript) if not fault_of(transcript, call)]
