"""Callbacks around each run of the graph: one run at a time holds a thread, and bad input changes nothing."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any, cast
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import convert_to_messages
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.types import RESUME
from langgraph.types import Command, StateSnapshot

from iquery.errors import DecisionRefused, UsageError
from iquery.graph.history import Graph, phase_of, reopen, state_of
from iquery.graph.store import ThreadStore, checked_thread_id
from iquery.nodes.pauses.decisions import check_storable
from iquery.nodes.turn.conversation import checked_question
from iquery.nodes.turn.services import Services

PARENT = "langgraph_checkpoint_ns"  # In a run's metadata where another graph's node has started it.

# LangChain logs whatever a callback raises. These two raise on purpose, and their caller gets the error.
logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: not record.getMessage().startswith(("Error in ThreadLock.", "Error in InputGuard."))
)


class ThreadLock(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, threads: ThreadStore) -> None:
        self._threads = threads
        self.runs: dict[UUID, tuple[str, ExitStack]] = {}

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **run: Any) -> None:
        metadata = run.get("metadata") or {}
        if metadata.get(PARENT) or str(run.get("name")).endswith("UpdateState"):
            return
        if metadata.get("thread_id") is None:
            raise UsageError('Name the thread: pass {"configurable": {"thread_id": "..."}} as the config.')
        thread_id, held = checked_thread_id(str(metadata["thread_id"])), ExitStack()
        held.enter_context(self._threads.hold(thread_id))
        self.runs[run_id] = thread_id, held
        with suppress(RuntimeError):  # A task that is cancelled before its run has begun reports no end.
            if task := asyncio.current_task():
                task.add_done_callback(release := lambda _: self.release(run_id))
                held.callback(task.remove_done_callback, release)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> None:
        self.release(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        self.release(run_id)

    def release(self, run_id: UUID) -> None:
        if holder := self.runs.pop(run_id, None):
            holder[1].close()

    def for_node(self, thread_id: str) -> AbstractContextManager[object]:
        """A run inside another graph's node shows callbacks its parent's thread, so it holds its own node by node."""
        is_held = any(held == thread_id for held, _ in list(self.runs.values()))
        return nullcontext() if is_held else self._threads.hold(thread_id)


class InputGuard(BaseCallbackHandler):
    raise_error = True

    def __init__(self, graph: Graph, services: Services, lock: ThreadLock) -> None:
        self._graph, self._services, self._lock = graph, services, lock

    @property
    def run_inline(self) -> bool:  # type: ignore[override]
        return self._services.is_in_memory

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **run: Any) -> None:
        if run_id not in self._lock.runs:
            return
        try:
            if inputs is None or isinstance(inputs, Command):
                self._prepare_to_continue(inputs, run["metadata"])
            else:
                _check_question(inputs)
            if self._services.is_in_memory:
                self._services.for_source(self._services.locate(None))
        except BaseException:
            self._lock.release(run_id)  # LangGraph reports no end of a run that never started.
            raise

    def _prepare_to_continue(self, command: Command[Any] | None, metadata: Mapping[str, Any]) -> None:
        thread_id, checkpoint_id = str(metadata["thread_id"]), metadata.get("checkpoint_id")
        address = {"thread_id": thread_id, "checkpoint_ns": "", "checkpoint_id": checkpoint_id}
        snapshot = self._graph.get_state({"configurable": address})
        if not snapshot.created_at:
            raise UsageError(f"There is no thread {thread_id!r}. `iquery threads` lists them.")
        value, phase = command.resume if command else None, phase_of(snapshot)
        check_storable(value)
        if command and value is None and not (command.update or command.goto):
            raise DecisionRefused("That Command holds no decision. To see what waits, or to carry on, pass None.")
        named = value.get("type") if isinstance(value, dict) else value
        if value is not None and phase != "paused" and (named != "retry" or phase == "ended"):
            way_on = "" if phase == "ended" else " To carry on with its turn, resume it with none."
            raise DecisionRefused(f"Nothing waits for a decision on the thread {thread_id!r}.{way_on}")
        if (
            phase != "ended"
            and named != "quit"
            and "source" in (state := state_of(snapshot))
            and "asked_with" not in state
        ):
            self._services.check_same_source(state["source"])
        if phase == "failed" and not checkpoint_id and not (command and (command.update or command.goto)):
            reopen(self._graph, snapshot)
        elif phase == "paused":
            self._forget_decisions(snapshot)

    def _forget_decisions(self, snapshot: StateSnapshot) -> None:
        """A decision counts once. A checkpoint still holds one after a crash, and when the caller goes back in time."""
        saver = cast(BaseCheckpointSaver[Any], self._graph.checkpointer)
        stored = saver.get_tuple(snapshot.config)
        for task_id, channel, value in (stored and stored.pending_writes) or ():
            if channel == RESUME:  # A task's own values are a list. Refused ones keep their place, which its ids count.
                blank = [None] * len(value) if task_id == snapshot.tasks[0].id else None
                saver.put_writes(snapshot.config, [(RESUME, blank)], task_id)


def _check_question(given: object) -> None:
    if not isinstance(given, dict):
        raise UsageError('The input is {"question": ...}, {"messages": [...]}, a Command, or None to carry on.')
    sent = given.get("messages") or []
    try:
        messages = convert_to_messages(sent if isinstance(sent, list) else [sent])
    except (ValueError, NotImplementedError, KeyError) as error:
        raise UsageError(f"A message cannot be read: {str(error).splitlines()[0]}") from None
    is_typed = not given.get("question") and messages and messages[-1].type == "human"
    checked_question(str(messages[-1].text) if is_typed else given.get("question"))
