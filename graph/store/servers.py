"""Threads in PostgreSQL or MySQL, through LangGraph's own savers, locked by the server's advisory locks."""

import contextlib
import hashlib
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from iquery.data.sources.address import Address, is_url
from iquery.errors import SetupError, needs_extra
from iquery.graph.store.backend import TABLES, Backend, insert_clause, prune_checkpoints

_CONNECT_SECONDS = 10


class ServerBackend(Backend):
    """One connection serves the process and holds its locks. It is opened again if the server has closed it."""

    def __init__(self, address: Address, saver_class: Any) -> None:
        self._saver = saver_class(None)
        self._address = address
        self._connection: Any = None
        self._locked: set[str] = set()
        self._mutex = threading.RLock()

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def _take_lock(self, name: str) -> bool: ...

    @abstractmethod
    def _drop_lock(self, name: str) -> None: ...

    @contextlib.contextmanager
    def connection(self) -> Iterator[Any]:
        with self._mutex:
            if not self._is_alive():
                self._connection = self._connect()
                if [name for name in self._locked if not self._take_lock(name)]:
                    raise SetupError("The thread store's connection was lost, and another run took the thread.")
            yield self._connection

    @contextlib.contextmanager
    def saver(self) -> Iterator[BaseCheckpointSaver[str]]:
        with self.connection() as self._saver.conn:
            yield self._saver

    def set_up_saver(self) -> None:
        with self.saver():
            self._saver.setup()

    def execute(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with self.connection() as connection, connection.cursor() as cursor:
            cursor.execute(sql.replace("?", "%s"), values)
            return list(cursor.fetchall()) if cursor.description else []

    @contextlib.contextmanager
    def setting_up(self) -> Iterator[None]:
        while not self._take_lock("setup"):  # A waiting statement would deadlock with CREATE INDEX CONCURRENTLY.
            time.sleep(0.1)
        try:
            yield
        finally:
            self._drop_lock("setup")

    def acquire(self, thread_id: str) -> bool:
        with self._mutex:
            if taken := self._take_lock(f"thread {thread_id}"):
                self._locked.add(f"thread {thread_id}")
            return taken

    def release(self, thread_id: str) -> None:
        with self._mutex, contextlib.suppress(Exception):  # A lock ends with its connection.
            self._locked.discard(f"thread {thread_id}")
            self._drop_lock(f"thread {thread_id}")

    def prune(self, thread_id: str, keep: int) -> None:
        if oldest := prune_checkpoints(self, "checkpoint_writes", thread_id, keep):
            with self.saver() as saver:
                checkpoint = saver.get({"configurable": {"thread_id": thread_id, "checkpoint_id": oldest}})
            assert checkpoint
            versions = checkpoint["channel_versions"]
            older = " OR ".join(["(channel = ? AND version < ?)"] * len(versions))
            pairs = [part for channel, version in versions.items() for part in (channel, str(version).split(".")[0])]
            self.execute(f"DELETE FROM checkpoint_blobs WHERE thread_id = ? AND ({older})", thread_id, *pairs)

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._connection.close()

    def _is_alive(self) -> bool:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Exception:
            return False
        return True

    def erase_deleted(self) -> None:
        """The server reuses the space in its own time."""

    def _lock_key(self, name: str) -> bytes:
        return hashlib.sha256(f"iquery {self._address.database} {name}".encode()).digest()


class PostgresBackend(ServerBackend):
    def __init__(self, address: Address) -> None:
        with needs_extra("threads"):
            from langgraph.checkpoint.postgres import PostgresSaver
        super().__init__(address, PostgresSaver)

    def upsert(self, table: str, key: tuple[str, ...], row: dict[str, Any]) -> None:
        changes = ", ".join(f"{column} = EXCLUDED.{column}" for column in row if column not in key)
        conflict = f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
        self.execute(f"INSERT {insert_clause(table, row)} {conflict}", *row.values())

    def create_tables(self) -> None:
        for table in TABLES:
            self.execute(table.format(key="TEXT", text="TEXT", blob="BYTEA", options=""))

    def _connect(self) -> Any:
        import psycopg

        url = Address(**{**vars(self._address), "scheme": "postgresql"}).url()
        return psycopg.connect(url, autocommit=True, connect_timeout=_CONNECT_SECONDS)

    def _take_lock(self, name: str) -> bool:
        [(taken,)] = self.execute("SELECT pg_try_advisory_lock(?)", self._lock_number(name))
        return bool(taken)

    def _drop_lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_unlock(?)", self._lock_number(name))

    def _lock_number(self, name: str) -> int:
        return int.from_bytes(self._lock_key(name)[:8], signed=True)


class MySQLBackend(ServerBackend):
    _KEY = "VARCHAR(150) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

    def __init__(self, address: Address) -> None:
        with needs_extra("threads"):
            from langgraph.checkpoint.mysql.pymysql import PyMySQLSaver
        super().__init__(address, PyMySQLSaver)

    def upsert(self, table: str, key: tuple[str, ...], row: dict[str, Any]) -> None:
        self.execute(f"REPLACE {insert_clause(table, row)}", *row.values())

    def create_tables(self) -> None:
        for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):  # Or "t1" and "T1" would be one thread.
            self.execute(f"ALTER TABLE {table} MODIFY thread_id {self._KEY} NOT NULL")
        for table in TABLES:
            self.execute(table.format(key=self._KEY, text="LONGTEXT", blob="LONGBLOB", options=" CHARSET utf8mb4"))

    def _connect(self) -> Any:
        import pymysql

        url = self._address.sqlalchemy_url("mysql+pymysql")
        arguments = {"connect_timeout": _CONNECT_SECONDS, **url.get_dialect()().create_connect_args(url)[1]}
        return pymysql.connect(**arguments, autocommit=True)

    def _take_lock(self, name: str) -> bool:
        return bool(self.execute("SELECT GET_LOCK(?, 0)", self._lock_key(name).hex())[0][0])

    def _drop_lock(self, name: str) -> None:
        self.execute("SELECT RELEASE_LOCK(?)", self._lock_key(name).hex())


def server_backend(url: str) -> PostgresBackend | MySQLBackend:
    address = Address.parse(url) if is_url(url) else None
    if address is None or address.family not in ("postgresql", "mysql") or not address.database:
        raise SetupError("IQUERY_THREADS must be a PostgreSQL or MySQL URL that names a database. Unset it for SQLite.")
    return PostgresBackend(address) if address.family == "postgresql" else MySQLBackend(address)
