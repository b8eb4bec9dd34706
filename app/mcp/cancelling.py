"""Blocking work for a request, which stops when the host cancels that request, and leaves the others running."""

import threading
from collections.abc import Callable
from typing import TypeVar

import anyio
from mcp.server.mcpserver.exceptions import ToolError

from iquery.errors import IQueryError
from iquery.secrets import redact
from iquery.stopping import stopped_by

T = TypeVar("T")


async def cancellable(work: Callable[..., T], *args: object) -> T:
    stop = threading.Event()

    def run() -> T:
        try:
            with stopped_by(stop):
                return work(*args)
        except IQueryError as error:
            raise ToolError(redact(str(error))) from None
        except KeyboardInterrupt:
            raise ToolError("Cancelled.") from None

    try:
        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)
    finally:
        stop.set()
