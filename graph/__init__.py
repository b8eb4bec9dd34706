"""The wiring of the nodes, and the store that keeps threads."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iquery.errors import UsageError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from iquery.data.sources.location import Database
    from iquery.graph.durable import DurableGraph

    graph: DurableGraph

__all__ = ["build_graph", "graph"]


def build_graph(
    db: "Database | Sequence[Database] | None" = None,
    dictionary: str | Path | Sequence[str | Path] | None = None,
    model: "str | BaseChatModel | None" = None,
    tools: Any = (),
    *,
    documents: str | Path | Sequence[str | Path] | None = None,
    checkpointer: "BaseCheckpointSaver[Any] | None" = None,
    learn: bool = True,
    **settings: Any,
) -> "DurableGraph":
    """The graph, with durable threads. Nothing is read or opened until it runs. Other keywords are settings."""
    from iquery.graph.durable import compile_durable
    from iquery.models.model import check_model
    from iquery.nodes.turn.services import Services
    from iquery.settings import Settings

    if unknown := set(settings) - set(Settings.model_fields):
        raise UsageError(f"There is no argument or setting named {min(unknown)!r}. docs/settings.md lists them.")
    check_model(model)
    services = Services(_listed(db), _listed(dictionary), model, _listed(tools), _listed(documents), learn, settings)
    return compile_durable(services, checkpointer)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def __getattr__(name: str) -> Any:
    """`graph` is built on first use, so that listing threads does not pay for importing every node."""
    if name != "graph":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault("graph", build_graph())
