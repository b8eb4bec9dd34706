"""The store's saver as the graph needs it: opened on first use, and able to serve async runs too."""

import asyncio
import random
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from iquery.graph.store import ThreadStore, decoding


class Checkpointer(BaseCheckpointSaver[str]):
    def __init__(self, store: ThreadStore) -> None:
        super().__init__()
        self._store = store

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._store.checkpoint(config)

    def list(self, config: RunnableConfig | None, **filters: Any) -> Iterator[CheckpointTuple]:
        """Read at once: the saver holds its lock for as long as its generator is open."""
        thread_id = (config or {}).get("configurable", {}).get("thread_id", "")
        with decoding(thread_id, "one of its checkpoints"), self._store.saver() as saver:
            return iter([*saver.list(config, **filters)])

    def put(self, config: RunnableConfig, *args: Any, **kwargs: Any) -> RunnableConfig:
        with self._store.saver() as saver:
            return saver.put(config, *args, **kwargs)

    def put_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        with self._store.saver() as saver:
            saver.put_writes(config, writes, task_id, task_path)

    def delete_thread(self, thread_id: str) -> None:
        self._store.delete(thread_id)

    def get_next_version(self, current: str | None, channel: None) -> str:
        """As LangGraph's savers number them: a count that sorts as text, then a part that tells forks apart."""
        return f"{int(current.partition('.')[0]) + 1 if current else 1:010}.{random.getrandbits(32):x}"

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **filters: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await asyncio.to_thread(self.list, config, **filters):
            yield found

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return await asyncio.to_thread(self.put, *args, **kwargs)

    async def aput_writes(self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = "") -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)
