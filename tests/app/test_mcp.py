"""Through the SDK's own client, to the installed command, over standard input and output."""

import json
import os
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters

from iquery.models.tokens import estimate_tokens
from support.cli import IQUERY
from support.endpoint import call, say
from support.shop import COUNT

pytestmark = pytest.mark.anyio

BY_CITY = "SELECT city, COUNT(*) AS n FROM orders GROUP BY city"
ENDLESS = "SELECT COUNT(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000) b"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def served(*options, **env):
    async def refuse_stray_output(message):
        stray.extend([message] if isinstance(message, Exception) else [])

    stray = []
    server = StdioServerParameters(command=IQUERY, args=["mcp", *map(str, options)], env={**os.environ, **env})
    async with Client(server, message_handler=refuse_stray_output) as client:

        async def use(tool, **args):
            result = await client.call_tool(tool, args)
            return {**(result.structured_content or {}), "text": result.content[0].text, "is_error": result.is_error}

        use.client = client
        yield use
    assert not stray


async def test_a_hosts_model_explores_queries_and_has_its_answer_checked(shop, new_agent, tmp_path):
    (tmp_path / "terms.md").write_text("- **takings**: all that was paid, `SUM(orders.amount)`")
    async with served("--db", shop, "--dictionary", tmp_path / "terms.md") as use:
        tools = (await use.client.list_tools()).tools
        assert estimate_tokens(json.dumps([tool.model_dump(exclude_none=True) for tool in tools])) < 1500
        assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["ask", "resume"]
        assert "SQLite" in (overview := (await use("search_schema"))["text"]) and "query_metrics: takings" in overview
        assert "'Paris'" in (await use("search_schema", query="paris"))["text"]

        assert (await use("run_sql", sql="DELETE FROM orders"))["status"] == "refused"
        guess = await use("run_sql", sql=f"{COUNT} WHERE city = 'paris'")
        assert guess["warnings"][0]["kind"] == "unknown_value" and "'Paris'" in guess["text"]
        assert (await use("run_sql", sql=BY_CITY))["rows"] == [["Paris", 23], ["北京", 14]]
        wrong = await use("check_answer", answer="Paris has 29 orders, and 北京 has the most.")
        assert {"unsupported_number", "wrong_claim"} <= {warning["kind"] for warning in wrong["warnings"]}
        right = await use("check_answer", answer="Paris has 23 orders, 62.2%[=23/sum(n)].", question="Where?")
        assert right["answer"] == "Paris has 23 orders, 62.2%." and right["text"].startswith("Passed")

        assert (await use("query_metrics", metrics=["takings"], where="city = 'Paris'"))["rows"] == [[690]]
        change = await use("explain_change", metric="SUM(amount)", before="id <= 20", after="id > 20")
        assert "525" in change["text"] and "1,232.5" in change["text"]
        again = await use("check_answer", answer="北京 has 14 orders.")
        assert again["figures"][0]["origin"] in ("step", "earlier")
        long = await use("run_sql", sql="SELECT a.id, printf('%.500c', 'x') FROM orders a, orders b")
        assert long["truncated"] and len(json.dumps(long)) < 50_000

    agent = new_agent()
    first, *_ = agent.thread(right["thread_id"]).turns
    assert (first.question, first.answer, len(first.steps)) == ("Where?", right["answer"], 4)
    assert "62.2%" in agent.export(tmp_path / "r.html", right["thread_id"]).read_text()
    assert agent.ask("How many orders are there?", right["thread_id"]).steps[-1].rows == [[37]]


async def test_hiding_time_outs_and_cancelling_hold(postgres):
    postgres.run("CREATE TABLE people (name TEXT, ssn TEXT)", "INSERT INTO people VALUES ('Ann', '078-05-1120')")

    async def running(count):
        query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'"
        with anyio.fail_after(30):
            while postgres.run(f"{query} AND query LIKE 'SELECT COUNT(*) FROM generate%'") != [(count,)]:
                await anyio.sleep(0.05)

    async with served("--db", postgres.url, IQUERY_HIDE="people.ssn", IQUERY_TIMEOUT="6") as use:
        results = [await use("search_schema"), await use("search_schema", query="078-05-1120")]
        results += [await use("run_sql", sql=f"SELECT {what} FROM people") for what in ("ssn", "*")]
        assert [result["is_error"] for result in results] == [False, False, True, True]
        assert not [result for result in results if "1120" in f"{result['text']}{result['rows']}"]

        async def to_its_end():
            results.append(await use("run_sql", sql=ENDLESS))

        async with anyio.create_task_group() as other:
            other.start_soon(to_its_end)
            async with anyio.create_task_group() as cancelled:
                cancelled.start_soon(lambda: use("run_sql", sql=ENDLESS))
                await running(2)
                cancelled.cancel_scope.cancel()
            await running(1)
        assert "stopped after 6 s" in results[-1]["text"]
        assert (await use("run_sql", sql="SELECT name FROM people"))["rows"] == [["Ann"]]


async def test_a_pause_is_a_result_and_a_tool_that_prints_stays_off_the_wire(shop, endpoint, new_agent, tmp_path):
    new_agent(db=None, model="builtin").ask("How many customers are there?", "elsewhere")
    (tmp_path / "noisy.py").write_text('def noisy() -> str:\n    """Prints."""\n    print("noise")\n    return "ok"\n')
    endpoint.script(call("noisy"), say("Done."))
    async with served("--db", shop, "--confirm", IQUERY_TOOLS="noisy:noisy", PYTHONPATH=str(tmp_path)) as use:
        paused = await use("ask", question="Make a noise")
        assert (paused["status"], paused["is_error"]) == ("waiting", False) and "approve" in paused["text"]
        refused = await use("resume", thread_id=paused["thread_id"], decision="maybe")
        assert refused["is_error"] and "Choose from" in refused["text"]
        done = await use("resume", thread_id=paused["thread_id"], decision="approve")
        assert (done["answer"], done["steps"][0]["status"]) == ("Done.", "ok")
        assert "other data" in (await use("resume", thread_id="elsewhere"))["text"]


async def test_a_thread_from_before_something_was_hidden_stays_closed_to_the_host(shop, new_agent):
    new_agent().ask("How many orders are there by city?", "earlier")
    async with served("--db", shop, IQUERY_HIDE="city") as use:
        refusal = await use("resume", thread_id="earlier")
        assert refusal["is_error"] and "Paris" not in str(refusal)
        assert not (await use("check_answer", answer="Paris has the most orders."))["text"].startswith("Passed")
        own = await use("ask", question="How many orders are there?")
        assert (await use("resume", thread_id=own["thread_id"]))["status"] == "answered"
