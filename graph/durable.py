"""The compiled graph, made safe to call bare: one run at a time holds a thread, and bad input changes nothing."""

import asyncio
import errno
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal, cast

from langchain_core.messages import AnyMessage, RemoveMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot

from iquery.errors import DecisionRefused, SetupError, UsageError
from iquery.graph.store import ThreadStore, checked_thread_id
from iquery.graph.store.checkpointer import Checkpointer
from iquery.graph.wiring import GATES, PAUSES, wire
from iquery.models.model import check_model
from iquery.nodes.intake import checked_question
from iquery.nodes.pauses.decisions import check_storable
from iquery.nodes.state import AdmittedInput, Context, InputState, State
from iquery.nodes.turn.services import Services
from iquery.nodes.turn.transcript import split_turns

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
            admitted = self._admit(input, config or {}, options.get("context"), held)
            yield from super().stream(*admitted, **_durably(options))

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        with ExitStack() as held, _disk_errors():
            admit = partial(self._admit, input, config or {}, options.get("context"), held)
            admitted = admit() if self.services.is_in_memory else await asyncio.to_thread(admit)
            chunks = cast(AsyncGenerator[Any, None], super().astream(*admitted, **_durably(options)))
            async with aclosing(chunks):
                async for chunk in chunks:
                    yield chunk

    def _admit(self, input: Any, config: RunnableConfig, context: Any, held: ExitStack) -> tuple[Any, RunnableConfig]:
        """Take the thread, and raise before anything is written where the run could not start."""
        configurable = {**(self.config or {}).get("configurable", {}), **config.get("configurable", {})}
        if configurable.get("thread_id") is None:
            raise UsageError('Name the thread: pass {"configurable": {"thread_id": "..."}} as the config.')
        thread_id, chosen = checked_thread_id(str(configurable["thread_id"])), _checked_context(context)
        asked = None if input is None or isinstance(input, Command) else _checked_input(input)
        self.services.read_documents()
        held.enter_context(self.threads.hold(thread_id))
        if isinstance(self.checkpointer, Checkpointer):
            held.callback(self.checkpointer.flush, thread_id)
        if asked:
            place = self.services.locate(self.threads.place(thread_id))
            self.services.bench(place, fresh=True)
            chosen = replace(chosen, model=chosen.model or self.services.model_option)
            return {**asked, "asked_with": {"context": asdict(chosen), "place": place}}, config
        address = {"thread_id": thread_id, "checkpoint_id": configurable.get("checkpoint_id")}
        snapshot = self.get_state({"configurable": address})
        continuation = self._continuation(input, snapshot, thread_id)
        return continuation, {**config, "configurable": {**configurable, **self._clear_of_old_decisions(snapshot)}}

    def _continuation(self, input: Command[Any] | None, snapshot: StateSnapshot, thread_id: str) -> Command[Any] | None:
        if not snapshot.created_at:
            raise UsageError(f"There is no thread {thread_id!r}. `iquery threads` lists them.")
        state, standing = cast(State, snapshot.values), standing_of(snapshot)
        value = _resume_value(input, snapshot)
        named = value.get("type") if isinstance(value, dict) else value
        if value is not None and standing != "paused" and (named != "retry" or standing == "ended"):
            way_on = "" if standing == "ended" else " To carry on with its turn, resume it with none."
            raise DecisionRefused(f"Nothing waits for a decision on the thread {thread_id!r}.{way_on}")
        goes_on = value is not None and named != "quit" if standing == "paused" else standing != "ended"
        if goes_on and "source" in state and "asked_with" not in state:
            self.services.check_same_source(state["source"])
            self.services.bench(state["source"])
        if input and (input.update or input.goto):  # The caller steers the graph.
            return input
        if standing == "paused":
            return None if value is None else Command(resume=value)
        return _retry(state) if standing == "failed" else None

    def _clear_of_old_decisions(self, snapshot: StateSnapshot) -> dict[str, Any]:
        """LangGraph prefers a stored resume value to a new one, so that "quit" could replay an "approve".

        A checkpoint holds one after a crash, and when the caller has gone back in time. A copy of it holds none.
        """
        stored = cast(BaseCheckpointSaver[Any], self.checkpointer).get_tuple(snapshot.config)
        if stored and any(channel == "__resume__" for _, channel, _ in stored.pending_writes or ()):
            return self.update_state(stored.config, None, as_node="__copy__")["configurable"]
        return {}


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
        raise SetupError(f"iQuery could not write in IQUERY_HOME: {error.strerror}. Fix that, then resume.") from None


def _durably(options: dict[str, Any]) -> dict[str, Any]:
    """Each step is on disk before the next begins, so a killed process repeats none."""
    return {**options, "durability": options.get("durability") or "sync"}


def _checked_input(input: Any) -> InputState:
    if not isinstance(input, dict):
        raise UsageError('The input is {"question": ...}, {"messages": [...]}, a Command, or None to carry on.')
    given = input.get("messages") or []
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, NotImplementedError, KeyError) as error:
        raise UsageError(f"A message cannot be read: {str(error).splitlines()[0]}") from None
    asked = InputState(messages=cast(list[AnyMessage], messages)) if messages else InputState()
    if input.get("question") or not messages or messages[-1].type != "human":
        return {**asked, "question": checked_question(input.get("question"))}
    checked_question(str(messages[-1].text))
    return asked


def _checked_context(context: Any) -> Context:
    try:
        chosen = context if isinstance(context, Context) else Context(**context or {})
    except TypeError:
        raise UsageError(f"The context is a dict with any of: {', '.join(asdict(Context()))}.") from None
    check_model(chosen.model)
    if not isinstance(chosen.model, str | None):
        raise UsageError("The context's model is a name. Give a LangChain chat model to build_graph.")
    return chosen


def _resume_value(input: Command[Any] | None, snapshot: StateSnapshot) -> Any:
    """LangGraph also takes it under the interrupt's id."""
    value = input.resume if input else None
    check_storable(value)
    waiting = [interrupt.id for interrupt in snapshot.interrupts]
    return value[waiting[0]] if isinstance(value, dict) and waiting and list(value) == waiting else value


def _retry(state: State) -> Command[Any]:
    """Undo the failed turn's ending, and go back to the node that failed."""
    assert state["retry"]
    past = [message for turn in split_turns(state["messages"])[:-1] for message in turn]
    messages = [RemoveMessage(id=REMOVE_ALL_MESSAGES), *past, *state["retry"]["messages"]]
    reopened: dict[str, Any] = {"status": "running", "answer": None, "retry": None, "closed": False, "sent_back": []}
    return Command(update={**reopened, "messages": messages}, goto=state["retry"]["node"])
