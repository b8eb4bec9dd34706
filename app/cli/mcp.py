"""`mcp`."""

from typing import TYPE_CHECKING

from iquery.app.cli.options import DATA, MODES, with_agent
from iquery.errors import needs_extra

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent


@with_agent(*DATA, *MODES)
def mcp(agent: "IQueryAgent") -> None:
    """Serve the data, the checks and the metrics to an MCP host, on standard input and output."""
    with needs_extra("mcp"):
        from iquery.app.mcp.server import build_server

    build_server(agent).run()
