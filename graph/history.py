"""Where a thread stands, and the two edits that take it back: reopening a failed turn, and undo."""

from pathlib import Path
from typing import Any, Literal, cast

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import StateSnapshot

from iquery.errors import UsageError
from iquery.graph.migration import merged, migrated
from iquery.graph.wiring import PAUSES
from iquery.nodes.llm.memory import summary_line
from iquery.nodes.state import Context, InputState, OutputState, State, TurnInfo, Update
from iquery.nodes.turn.conversation import removals
from iquery.nodes.turn.record import blank_turn
from iquery.records import Json
from iquery.tools.python.tool import has_revision

Graph = CompiledStateGraph[State, Context, InputState, OutputState]

_WORKSPACE_TOOLS = ("extract_data", "python_inter", "fig_inter")


def address(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id}}


def state_of(snapshot: StateSnapshot) -> State:
    return _migrated(snapshot)[0]


def phase_of(snapshot: StateSnapshot) -> Literal["paused", "cut short", "failed", "ended"]:
    state = state_of(snapshot)
    if state.get("pending") and any(task.name in PAUSES for task in snapshot.tasks):
        return "paused"
    return "cut short" if snapshot.tasks else "failed" if state.get("retry_at") else "ended"


def reopen(graph: Graph, snapshot: StateSnapshot) -> None:
    """Take back a failed turn's ending, so that the next run starts at the node that failed."""
    state, migration = _migrated(snapshot)
    *memory, ended = state["memory"]
    update = _without_messages(state, {entry["id"] for entry in ended[1:]})
    update |= {"status": "running", "answer": None, "retry_at": None, "closed": False, "sent_back": []}
    update |= {"memory": memory, "record": state["turn"]["parent"]}
    # Written as the pause whose edge leads to that node.
    node, decision = ("approve_code", "approve") if state["retry_at"] == "call_tool" else ("recover", "retry")
    if state["retry_at"] and state["retry_at"] != "call_tool":
        update["caller"] = state["retry_at"]
    graph.update_state(snapshot.config, merged(migration, update | {"decision": decision}), as_node=node)


def undone(snapshot: StateSnapshot, earlier: list[Json], folder: Path) -> Update:
    """The update, written as `remember`, that leaves the thread as the last of the `earlier` records left it."""
    state, migration = _migrated(snapshot)
    turn, memory, summary = state["turn"], state["memory"], state["summary"]
    if state["closed"] and memory and memory[-1][0]["text"] == turn["question"]:
        memory = memory[:-1]
    elif state["closed"] and summary and summary[-1].startswith(summary_line(turn["question"], "")):
        summary = summary[:-1]

    questions = [sent.text.strip() if isinstance(sent, HumanMessage) else None for sent in state["messages"]]
    start = max((at for at, text in enumerate(questions) if text == turn["question"]), default=len(questions))
    update = merged(migration, blank_turn() | _without_messages(state, {sent.id for sent in state["messages"][start:]}))
    update |= {"memory": memory, "summary": summary, "closed": True, "record": turn["parent"]}
    update["workspace"] = _workspace_before(state, earlier, folder)

    previous: Any = earlier[-1] if earlier else {"status": "cancelled", "question": "", "number": 0, "asked_at": ""}
    update["turn"] = TurnInfo(
        id="",
        briefing="",
        number=previous["number"],
        question=previous["question"],
        asked_at=previous["asked_at"],
        parent=previous.get("parent", 0),
        workspace=previous.get("workspace"),
    )
    return update | cast(Update, {name: previous[name] for name in OutputState.__annotations__ if name in previous})


def _migrated(snapshot: StateSnapshot) -> tuple[State, Update]:
    return migrated(cast(State, snapshot.values), str(snapshot.config["configurable"]["thread_id"]))


def _without_messages(state: State, ids: set[Any]) -> Update:
    left = [str(message.id) for message in state["messages"] if message.id not in ids]
    return {"messages": removals(state, ids), "last_message": left[-1] if left else ""}


def _workspace_before(state: State, earlier: list[Json], folder: Path) -> str | None:
    def uses_python(steps: list[Json]) -> bool:
        return any(step["tool"] in _WORKSPACE_TOOLS and step["status"] == "ok" for step in steps)

    revision = state["turn"]["workspace"]
    if revision is not None and has_revision(folder, revision):
        return revision
    if not uses_python(state["steps"]):
        return state["workspace"]
    if not any(uses_python(turn["steps"]) for turn in earlier):
        return ""
    raise UsageError("This turn cannot be undone, since the variables from before it are no longer stored.")
