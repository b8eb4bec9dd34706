"""The tools, as the host sees them. Their descriptions are in every request of its model, so they are short."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, redirect_stdout
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, ToolAnnotations

from iquery.app.agent import IQueryAgent
from iquery.app.mcp.cancelling import cancellable
from iquery.app.mcp.conversation import HostConversation
from iquery.app.mcp.results import check_result, step_result, turn_result
from iquery.prompts import prompt
from iquery.records import Call

_READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
_RUNS_CODE = ToolAnnotations(read_only_hint=False, destructive_hint=False)


class HostTools:
    """Each public method is a tool, described by the prompt of its name."""

    def __init__(self, agent: IQueryAgent) -> None:
        self._agent, self._conversation = agent, HostConversation(agent)

    async def search_schema(self, query: str = "") -> CallToolResult:
        if query.strip():
            return await self._run("search_schema", query=query)
        return step_result(await cancellable(self._conversation.overview), self._conversation.thread_id)

    async def run_sql(self, sql: str, source: str = "") -> CallToolResult:
        return await self._run("sql_inter", sql_query=sql, source=source or None)

    async def query_metrics(
        self, metrics: list[str] | str, by: list[str] | None = None, where: str = ""
    ) -> CallToolResult:
        listed = [metrics] if isinstance(metrics, str) else metrics
        return await self._run("query_metrics", metrics=listed, by=by, where=where or None)

    async def explain_change(self, metric: str, before: str, after: str, by: list[str] | None = None) -> CallToolResult:
        return await self._run("explain_change", metric=metric, before=before, after=after, by=by)

    async def check_answer(self, answer: str, question: str = "") -> CallToolResult:
        return check_result(await cancellable(self._conversation.check, answer, question))

    async def ask(self, question: str, thread_id: str | None = None) -> CallToolResult:
        own = await cancellable(self._conversation.own_thread, thread_id)
        return turn_result(await cancellable(self._agent.ask, question, own))

    async def resume(self, thread_id: str, decision: str | None = None, text: str | None = None) -> CallToolResult:
        own = await cancellable(self._conversation.own_thread, thread_id)
        return turn_result(await cancellable(self._agent.resume, own, decision, text))

    async def _run(self, tool: str, **args: Any) -> CallToolResult:
        call = Call(tool, {name: value for name, value in args.items() if value is not None})
        return step_result(await cancellable(self._conversation.run, call), self._conversation.thread_id)


@asynccontextmanager
async def _printing_to_stderr(server: MCPServer) -> AsyncIterator[None]:
    """The SDK diverts the descriptor. What a user's tool left in Python's buffer would still reach the host at exit."""
    with redirect_stdout(sys.stderr):
        yield


def build_server(agent: IQueryAgent) -> MCPServer:
    """Nothing is opened until a tool is called, so a source that is down is an error that the host can show."""
    server = MCPServer(
        "iquery",
        instructions=prompt("mcp/server"),
        version=version("iquery-agent"),
        log_level="WARNING",
        lifespan=_printing_to_stderr,
    )
    tools = HostTools(agent)
    reading = (tools.search_schema, tools.run_sql, tools.query_metrics, tools.explain_change, tools.check_answer)
    for tool in (*reading, tools.ask, tools.resume):
        annotations = _READS if tool in reading else _RUNS_CODE
        server.add_tool(tool, description=prompt(f"mcp/{tool.__name__}"), annotations=annotations)
    return server
