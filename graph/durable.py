"""The graph with durable threads: a plain compiled graph, with iQuery's store and its two guards."""

from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from iquery.graph.guards import InputGuard, ThreadLock
from iquery.graph.history import Graph
from iquery.graph.store import ThreadStore
from iquery.graph.store.checkpointer import Checkpointer
from iquery.graph.wiring import GATES, wire
from iquery.nodes.state import AgentInput
from iquery.nodes.turn.services import Services


def compile_durable(
    services: Services,
    threads: ThreadStore,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    store: BaseStore | None = None,
) -> Graph:
    services.recorder, lock = threads, ThreadLock(threads)
    graph = wire(services, AgentInput, lock.for_node).compile(
        checkpointer or Checkpointer(threads), store=store, interrupt_before=GATES, name="iquery"
    )
    # Not inheritable, so they hear of the graph's own run and not of its nodes'.
    guards = BaseCallbackManager(handlers=[lock, InputGuard(graph, services, lock)], inheritable_handlers=[])
    return graph.with_config(callbacks=guards)
