"""iQuery: a data-analysis agent whose answers are checked against the data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from iquery.startup import importing

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent

__all__ = ["IQueryAgent"]


def __getattr__(name: str) -> Any:
    """Lazily, so that `iquery --help` and the Python worker import none of the graph."""
    if name == "IQueryAgent":
        with importing():
            return import_module("iquery.app.agent").IQueryAgent
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
