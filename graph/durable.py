"""The compiled graph, made safe to call bare: one run at a time holds a thread, and bad input changes nothing."""

import asyncio
import errno
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import asdict, replace
from typing import Any, Literal, cast

from langchain_core.messages import RemoveMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot

from iquery.errors import DecisionRefused, SetupError, UsageError
from iquery.graph.store import ThreadStore, checked_thread_id
from iquery.graph.store.checkpointer import Checkpointer
from iquery.graph.wiring import GATES, PAUSES, wire
from iquery.nodes.conversation import split_turns
from iquery.nodes.intake import checked_question
from iquery.nodes.services import Services
from iquery.nodes.state import AdmittedInput, Context, InputState, State

Standing = Literal["paused", "cut short", "failed", "ended"]


def standing_of(snapshot: StateSnapshot) -> Standing:
    if snapshot.values.get("pending") and any(task.name in PAUSES for task in snapshot.tasks):
        return "paused"
    return "cut short" if snapshot.tasks else "failed" if snapshot.values.get("retry") else "ended"


class DurableGraph(CompiledStateGraph[State, Context, InputState, State]):
    """`invoke` and `ainvoke` run through `stream` and `astream`, so those two are all that it overrides."""

    def __init__(self, *, services: Services, threads: ThreadStore, **compiled: Any) -> None:
        super().__init__(**compiled)
        self.services = services
        self.threads = threads

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        with ExitStack() as held, _disk_errors():
            admitted = self._admit(input, config, options.get("context"), held)
            yield from super().stream(admitted, config, **_durably(options))

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        with ExitStack() as held, _disk_errors():
            admitted = await asyncio.to_thread(self._admit, input, config, options.get("context"), held)
            chunks = cast(AsyncGenerator[Any, None], super().astream(admitted, config, **_durably(options)))
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield chunk

    def _admit(self, input: Any, config: RunnableConfig | None, context: Any, held: ExitStack) -> Any:
        """Take the thread, and raise before anything is written where the run could not start."""
        configurable = {**(self.config or {}).get("configurable", {}), **(config or {}).get("configurable", {})}
        if "thread_id" not in configurable:
            raise UsageError('Name the thread: pass {"configurable": {"thread_id": "..."}} as the config.')
        thread_id = checked_thread_id(str(configurable["thread_id"]))
        if isinstance(input, dict):
            _check_has_question(input)
        held.enter_context(self.threads.hold(thread_id))
        if isinstance(input, dict):
            place = self.services.locate(self.threads.place(thread_id))
            self.services.bench(place, fresh=True)
            chosen = context if isinstance(context, Context) else Context(**context or {})
            chosen = replace(chosen, model=chosen.model or self.services.model_option)
            return {**input, "asked_with": {"context": asdict(chosen), "place": place}}
        return self._continuation(input, self.get_state({"configurable": configurable}), thread_id)

    def _continuation(self, input: Command[Any] | None, snapshot: StateSnapshot, thread_id: str) -> Command[Any] | None:
        if not snapshot.created_at:
            raise UsageError(f"There is no thread {thread_id!r}. `iquery threads` lists them.")
        state, standing = cast(State, snapshot.values), standing_of(snapshot)
        value = input.resume if input else None
        named = value.get("type") if isinstance(value, dict) else value
        if value is not None and standing != "paused":
            if named != "retry" or standing == "ended":
                raise DecisionRefused(f"Nothing waits for a decision on the thread {thread_id!r}.")
            input = None
        if (
            "source" in state
            and "asked_with" not in state
            and standing != "ended"
            and named != "quit"
            and (value or standing != "paused")
        ):
            self.services.check_same_source(state["source"])
            self.services.bench(state["source"])
        return _retry(state) if input is None and standing == "failed" else input


def compile_durable(services: Services, checkpointer: BaseCheckpointSaver[Any] | None = None) -> DurableGraph:
    threads = services.recorder = ThreadStore(lambda: services.settings)
    builder = wire(services, AdmittedInput)
    compiled = builder.compile(checkpointer or Checkpointer(threads), interrupt_before=GATES, name="iquery")
    parts = {name: value for name, value in vars(compiled).items() if name != "__orig_class__"}
    return DurableGraph(services=services, threads=threads, **parts)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES):
            raise
        raise SetupError(f"iQuery could not write in IQUERY_HOME: {error.strerror}. Mend that, then resume.") from None


def _durably(options: dict[str, Any]) -> dict[str, Any]:
    """Each step is on disk before the next begins, so a killed process repeats none."""
    return {**options, "durability": options.get("durability") or "sync"}


def _check_has_question(input: dict[str, Any]) -> None:
    given = input.get("messages") or []
    last = convert_to_messages(given[-1:] if isinstance(given, list) else [given])
    checked_question(input.get("question") or (str(last[0].text) if last and last[0].type == "human" else ""))


def _retry(state: State) -> Command[Any]:
    """Undo the failed turn's ending, and go back to the node that failed."""
    assert state["retry"]
    past = [message for turn in split_turns(state["messages"])[:-1] for message in turn]
    messages = [RemoveMessage(id=REMOVE_ALL_MESSAGES), *past, *state["retry"]["messages"]]
    reopened: dict[str, Any] = {"status": "running", "answer": None, "retry": None, "closed": False, "sent_back": []}
    return Command(update={**reopened, "messages": messages}, goto=state["retry"]["node"])
