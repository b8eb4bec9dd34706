"""The wiring of the nodes, and the store that keeps threads."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.store.base import BaseStore

    from iquery.data.sources.location import Database
    from iquery.graph.history import Graph

    graph: Graph

__all__ = ["build_graph", "graph"]


def build_graph(
    db: "Database | Sequence[Database] | None" = None,
    dictionary: str | Path | Sequence[str | Path] | None = None,
    model: "str | BaseChatModel | None" = None,
    tools: Any = (),
    *,
    documents: str | Path | Sequence[str | Path] | None = None,
    checkpointer: "BaseCheckpointSaver[Any] | None" = None,
    store: "BaseStore | None" = None,
    learn: bool = True,
    **settings: Any,
) -> "Graph":
    """The graph, with durable threads. Nothing is read or opened until it runs. Other keywords are settings."""
    from iquery.graph.durable import compile_durable
    from iquery.graph.store import ThreadStore
    from iquery.nodes.turn.services import Services

    services = Services.of(db, dictionary, model, tools, documents, learn, settings)
    return compile_durable(services, ThreadStore(lambda: services.settings), checkpointer, store)


def __getattr__(name: str) -> Any:
    """`graph` is built on first use, so that listing threads does not pay for importing every node."""
    if name != "graph":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault("graph", build_graph())
