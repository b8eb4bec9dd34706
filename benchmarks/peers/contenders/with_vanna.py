"""Vanna's agent at its lightest: the SQL tool alone, threads in memory, and no streaming."""

from serve import serve


def start(db):
    import asyncio

    from vanna import Agent, AgentConfig, ToolRegistry, User
    from vanna.core.user import RequestContext, UserResolver
    from vanna.integrations.local.agent_memory import DemoAgentMemory
    from vanna.integrations.openai import OpenAILlmService
    from vanna.integrations.sqlite import SqliteRunner
    from vanna.tools import RunSqlTool

    class OneUser(UserResolver):
        async def resolve_user(self, request_context):
            return User(id="analyst", group_memberships=["user"])

    tools = ToolRegistry()
    tools.register_local_tool(RunSqlTool(SqliteRunner(db)), access_groups=["user"])
    config = AgentConfig(stream_responses=False)
    agent = Agent(OpenAILlmService(model="scripted"), tools, OneUser(), DemoAgentMemory(), config=config)
    loop = asyncio.new_event_loop()

    async def last_text(question, thread):
        parts = agent.send_message(RequestContext(), question, conversation_id=thread)
        return [part.simple_component.text async for part in parts if part.simple_component][-1]

    return lambda question, thread: loop.run_until_complete(last_text(question, thread))


serve(start)
