"""What the engines that run as servers have in common."""

import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from iquery.data.sources.address import Address
from iquery.errors import SourceUnavailable

if TYPE_CHECKING:
    import sqlalchemy


def private_connection(engine: "sqlalchemy.Engine") -> Any:
    """A driver's connection made as the user's Engine makes them, which never enters that Engine's pool."""
    pooled = engine.pool.recreate().connect()
    connection = pooled.driver_connection
    pooled.detach()
    return connection


def other_driver_note(engine: "sqlalchemy.Engine", ours: str) -> str:
    return (
        f"The Engine uses {engine.driver}, so iQuery connects by its URL alone, without its connect_args or events. "
        f"To keep those, make the Engine with {ours}."
    )


def no_read_only_note(product: str) -> str:
    return (
        f"iQuery has no read-only session on {product}: only its SQL guard and a rollback stop a write, "
        "so use an account that can only read."
    )


def hang_up(descriptor: int) -> None:
    """Wake a thread that waits on this socket, even if the server no longer answers."""
    with suppress(OSError), socket.socket(fileno=socket.dup(descriptor)) as twin:
        twin.shutdown(socket.SHUT_RDWR)


def cannot_connect(address: Address, cause: str) -> SourceUnavailable:
    """`cause` is the driver's message."""
    said = cause.lower()
    if "unknown database" in said or ('database "' in said and "does not exist" in said):
        advice = "Check the database's name in the URL."
    elif any(word in said for word in ("denied", "password", "authenticat", "role ", "pg_hba", "401")):
        advice = "Check the user, the password and the account's rights."
    elif any(word in said for word in ("option", "keyword argument", "invalid literal")):
        advice = "Check the options after '?' in the URL."
    else:
        advice = "Check that the server is running, and the host and port in the URL."
    return SourceUnavailable(f"Cannot connect to {address.masked().url()}: {cause.strip().rstrip('.')}. {advice}")


def connection_lost(address: Address) -> SourceUnavailable:
    return SourceUnavailable(
        f"The connection to {address.masked().url()} was lost during the query. Try again when the server is up."
    )


def this_hour() -> int:
    """Part of the version of an engine that cannot tell when its data changes, so that profiles still expire."""
    return int(time.time() // 3600)
