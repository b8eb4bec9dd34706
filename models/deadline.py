"""A whole deadline for a request. An HTTP client's time-out begins again at each byte, and cannot be cut short."""

import queue
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar

from iquery.records import Json
from iquery.stopping import check_stop

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")
_POLL_SECONDS = 0.05
_END = object()


class _Connections:
    """The sockets of one request. Closing them ends its reader, and tells the server to stop writing."""

    def __init__(self) -> None:
        self._sockets: list[socket.socket] = []
        self.closed = False

    def trace(self, event: str, details: Json) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._sockets.append(details["return_value"].get_extra_info("socket"))
            if self.closed:
                self.close()

    def close(self) -> None:
        self.closed = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


_connections: ContextVar[_Connections] = ContextVar("iquery_connections")


def within(seconds: float, request: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Run `request` on an OS thread of its own, and yield what it yields. Raises `TimeoutError` at the deadline."""
    deadline, connections = time.monotonic() + seconds, _Connections()
    items: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read() -> None:
        _connections.set(connections)
        try:
            for item in request():
                if connections.closed:
                    return
                items.put(item)
            items.put(_END)
        except BaseException as error:
            items.put(error)

    check_stop()
    threading.Thread(target=copy_context().run, args=(read,), daemon=True).start()
    try:
        while time.monotonic() < deadline:
            check_stop()
            try:
                item = items.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if item is _END:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
        raise TimeoutError
    finally:
        connections.close()


def closable_client(proxy: str | None) -> "httpx2.Client":
    """An HTTP client whose connection `within` can close. It keeps none alive, so that each belongs to one request."""
    import httpx2

    def watch(request: httpx2.Request) -> None:
        if connections := _connections.get(None):
            request.extensions["trace"] = connections.trace

    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.Client(proxy=proxy, limits=limits, follow_redirects=True, event_hooks={"request": [watch]})
