import json
from pathlib import Path

import pytest

from support import sales
from support.catalogs import sqlite_file
from support.cli import iquery
from support.endpoint import call, say, sql


@pytest.fixture
def sales_agent(new_agent, tmp_path):
    return lambda **options: new_agent(
        **{"db": sqlite_file(sales.SCHEMA), "dictionary": sales.dictionary(tmp_path), **options}
    )


def offered(endpoint):
    return {tool["function"]["name"] for tool in endpoint.requests[-1]["tools"]} & {"query_metrics", "explain_change"}


def test_each_tool_is_offered_only_where_it_may_help(endpoint, new_agent, sales_agent):
    plain, demo, defined = new_agent(), new_agent(db=None), sales_agent()
    for agent, question, tools in [
        (plain, "How many orders had each reason?", set()),
        (plain, "Why did orders fall in March?", {"explain_change"}),
        (plain, "三月订单下降的原因是什么？", {"explain_change"}),
        (defined, "How are we doing?", {"query_metrics"}),
        (demo, "What is our MRR?", {"query_metrics"}),
        (demo, "How many senior men are there?", set()),
    ]:
        endpoint.script(call("decline", reason="No."))
        agent.reset()
        agent.ask(question)
        assert offered(endpoint) == tools, question
    assert "recurring" not in json.dumps(endpoint.requests[-1])


def test_approval_shows_the_compiled_query_and_may_edit_it(endpoint, sales_agent):
    agent = sales_agent(confirm=True)
    endpoint.script(*[call("query_metrics", metrics=["net revenue"], where="active customer"), say("Done.")] * 2)
    waiting = agent.ask("What is the net revenue of active customers?")
    assert waiting.steps == [] and "SUM(refund.amount)" in waiting.pending.content
    turn = agent.resume(decision="approve")
    assert (turn.steps[0].rows, turn.steps[0].sql, turn.warnings) == ([[295]], waiting.pending.calls[0].code, [])

    agent.ask("And again?")
    (step,) = agent.resume(decision="edit", text="SELECT COUNT(*) FROM refund").steps
    assert (step.rows, step.code) == ([[4]], "SELECT COUNT(*) FROM refund")


def test_a_definition_that_changes_during_the_pause_is_shown_again(endpoint, new_agent, tmp_path):
    (words := tmp_path / "words.md").write_text("- **takings**: `SUM(orders.amount)`")
    endpoint.script(*[call("query_metrics", metrics=["takings"])] * 2)
    new_agent(confirm=True, dictionary=words).ask("What are the takings?", "t1")
    words.write_text("- **takings**: `MAX(orders.amount)`")
    turn = new_agent().resume("t1", "approve")
    assert [step.status for step in turn.steps] == ["error"] and "MAX(" in turn.pending.content


def test_a_filter_passes_the_guard_hiding_and_the_checks(sales_agent):
    agent = sales_agent(hide=["refund.reason"])
    assert agent.metrics("SUM(total)", where="id IN (SELECT id FROM refund WHERE reason = 'late')").status == "refused"
    assert agent.metrics("SUM(total)", where="load_extension('x') = 1").status == "refused"
    assert agent.metrics("SUM(total)", where="country = 'china'").warnings[0].kind == "unknown_value"
    assert agent.metrics(["average order value", "list value"], by="country").warnings == []


def test_a_metric_finds_its_source(sales_agent, tmp_path):
    (tmp_path / "visits.csv").write_text("page,seconds\na,3\nb,4\n")
    step = sales_agent(db=[sqlite_file(sales.SCHEMA), tmp_path / "visits.csv"]).metrics("SUM(seconds)")
    assert (step.rows, step.args["source"]) == ([[7]], "files")


def test_an_explanation_is_a_step_with_a_table_and_a_chart(endpoint, new_agent):
    sides = {"before": "id <= 23", "after": "id > 0"}
    endpoint.script(call("explain_change", metric="COUNT(*)", **sides), say("北京的订单从 0 增至 14。"))
    turn = new_agent().ask("订单为什么增加了？")
    (step,) = turn.steps
    assert step.rows == [["city = '北京'", 0, 14, 14, 100], ["其余", 23, 23, 0, 0], ["全部", 23, 37, 14, 100]]
    assert "相关" in step.output and Path(step.files[0]).read_bytes().startswith(b"\x89PNG")
    assert turn.warnings == []


def test_an_explanations_conditions_are_checked(new_agent):
    found = new_agent().explain("SUM(amount)", "city = 'Paris'", "city IN ('北京', 'paris')")
    assert [warning.kind for warning in found.warnings] == ["unknown_value"]


def test_both_tools_are_exported_and_run_again(endpoint, sales_agent, tmp_path):
    agent = sales_agent()
    sides = {"before": "invoice.id < 3", "after": "invoice.id >= 3"}
    explained = call("explain_change", metric="net revenue", **sides)
    endpoint.script(call("query_metrics", metrics=["net revenue"]), explained, say("It is 344. It rose by 95."))
    turn = agent.ask("What is the net revenue, and why did it rise?")
    assert (turn.warnings, turn.steps[0].to_frame().iloc[0, 0]) == ([], 344)
    assert "SUM(refund.amount)" in agent.export(tmp_path / "report.md").read_text()
    (again,) = agent.rerun(turn.thread_id).turns
    assert (again.answer, [step.rows for step in again.steps]) == (turn.answer, [step.rows for step in turn.steps])


def test_private_values_are_not_searched_unless_named(new_agent):
    agent = new_agent(sample_values=False)
    assert "北京" not in agent.explain("COUNT(*)", "id <= 23", "id > 0").output
    assert "北京" in agent.explain("COUNT(*)", "id <= 23", "id > 0", by="city").output


NET = "SELECT (SELECT SUM(total) FROM invoice) {} (SELECT SUM(amount) FROM refund)"
BY_COUNTRY = (
    "SELECT c.country, ROUND(SUM(i.total {})) AS n FROM invoice i JOIN customer c ON c.id = i.customer_id LEFT JOIN "
    "(SELECT invoice_id, SUM(amount) AS back FROM refund GROUP BY 1) r ON r.invoice_id = i.id GROUP BY 1"
)


@pytest.mark.parametrize(
    ("question", "query", "fault"),
    [
        ("net revenue", "SELECT SUM(total) FROM invoice", "does not use refund.amount"),
        ("净收入是多少", "SELECT SUM(total) FROM invoice", "没有用到 refund.amount"),
        ("net revenue", NET.format("+"), "other figures"),
        ("net revenue", NET.format("-"), None),
        ("net revenue by country", BY_COUNTRY.format("- back"), "other figures"),
        ("net revenue by country", BY_COUNTRY.format("- COALESCE(back, 0)"), None),
        ("average order value", "SELECT AVG(total) FROM invoice", "does not use refund.amount"),
        ("active sales", "SELECT SUM(total) FROM invoice", "customer.status"),
        (
            "active sales",
            "SELECT SUM(total) FROM invoice i, customer c WHERE c.id = customer_id AND status <> 'closed'",
            None,
        ),
        ("buyers", "SELECT COUNT(*) FROM invoice", "invoice.customer_id"),
        ("buyers", "SELECT COUNT(customer_id) FROM invoice", "other figures"),
        ("net revenue", "SELECT MIN(issued), COUNT(*) FROM invoice", None),
        ("all sales", "SELECT SUM(total) FROM invoice", None),
    ],
)
def test_definition_ignored(endpoint, sales_agent, question, query, fault):
    endpoint.script(sql(query), say("Done."))
    told = [each.message for each in sales_agent().ask(question).warnings if each.kind == "definition_ignored"]
    assert [fault in message for message in told] == ([True] if fault else [])


def test_the_metrics_own_result_settles_the_warning(endpoint, sales_agent):
    endpoint.script(sql("SELECT SUM(total) FROM invoice"), call("query_metrics", metrics=["net revenue"]), say("344."))
    turn = sales_agent().ask("What is the net revenue?")
    assert ([each.kind for each in turn.steps[0].warnings], turn.warnings) == (["definition_ignored"], [])


def test_the_builtin_analyst_answers_by_a_metrics_name(sales_agent):
    agent = sales_agent()
    for question, said in [
        ("What is the net revenue?", "**344**"),
        ("What is the total net revenue of active customers?", "**295**"),
        ("What about in 2024?", "**220**"),
        ("net revenue and buyers by country", "| China | 210 | 2 |"),
        ("Which country has the highest average order value?", "**China** comes first"),
        ("How many buyers are there?", "**3**"),
        ("Show net revenue by month", "| 2024-03 | 210 |"),
        ("每个 country 的净收入是多少？", "| France | 125 |"),
    ]:
        turn = agent.ask(question)
        assert said in turn.answer and ([step.tool for step in turn.steps], turn.warnings) == (["query_metrics"], []), (
            question
        )
    assert agent.ask("What is the net revenue by title?").status == "declined"
    assert agent.ask("What is the net revenue of unicorns?").status == "declined"


def test_the_commands(tmp_path):
    stale = sales.dictionary(tmp_path, sales.DICTIONARY + "- **tax**: `SUM(invoice.tax)`")
    data = "--db", sqlite_file(sales.SCHEMA), "--dictionary", stale, "--json"
    listed = iquery("metrics", *data)
    assert listed.json["metrics"][0]["description"] == "sales less refunds" and "line 9: tax" in listed.err
    step = iquery("metrics", "net revenue", "--by", "issued:month", "--where", "country = 'China'", *data).json
    assert (step["columns"], step["rows"]) == (["issued", "net revenue"], [["2024-03-01", 210]])
    assert iquery("metrics", "net revenue", "--by", "title", *data).status == 1
    found = iquery("explain", "net revenue", "--before", "invoice.id < 3", "--after", "invoice.id >= 3", *data).json
    assert (found["before"], found["after"], found["causes"]) == (125, 220, [])
