"""iQuery: a data-analysis agent whose answers are checked against the data."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent

__all__ = ["IQueryAgent"]


def __getattr__(name: str) -> Any:
    """Lazily, so that `iquery --help` and the Python worker import none of the graph."""
    if name == "IQueryAgent":
        from iquery.app.agent import IQueryAgent

        return IQueryAgent
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
