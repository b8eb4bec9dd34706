import ast
import base64
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from iquery import IQueryAgent
from iquery.app.reports import export_thread
from iquery.records import Step
from iquery.tools.result_text import unfenced
from support.endpoint import call, python, say, sql
from support.threads import TRICKY, query_step, thread, turn


def read(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    return notebook


def run(path):
    """The outputs of each code cell after the first, which sets up."""
    notebook = NotebookClient(read(path), timeout=120).execute()
    setup, *outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert not setup
    return outputs


def rate(currency: str) -> float:
    """The exchange rate."""
    return 7.25


def test_the_notebook_runs_to_the_same_results_without_the_failed_steps(endpoint):
    endpoint.script(
        sql("SELECT nope FROM user_churn"),
        sql("SELECT count(*) AS n FROM user_churn WHERE Churn = 'Yes'"),
        sql("WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless) SELECT n FROM endless"),
        say("Done."),
        call("extract_data", sql_query="SELECT * FROM user_payments", df_name="paid"),
        python("paid = paid.head(1)\n1 / 0"),
        python("print(len(paid), paid.MonthlyCharges.mean(), dict(paid.dtypes))"),
        call("rate", currency="CNY"),
        call("fig_inter", py_code="plt.hist(paid.tenure)\nplt.title('在网时长')"),
        say("Drawn."),
    )
    with IQueryAgent(tools=[rate]) as agent:
        counted, drawn = agent.ask("How many left?"), agent.ask("Chart the tenure")
        path = agent.export("thread.ipynb")
    held = [cell.outputs for cell in read(path).cells if cell.cell_type == "code"][1:]
    count, cut, _, printed, chart = run(path)
    assert str(counted.steps[1].rows[0][0]) in held[0][0].data["text/html"].replace(",", "")
    assert held[3][0].text == printed[0].text
    assert [base64.b64decode(shown.data["image/png"]) for shown in held[4]] == [
        Path(*drawn.steps[4].files).read_bytes()
    ]
    assert "[1000 rows x 1 columns]" in cut[0].data["text/plain"]
    assert count[0].data["text/plain"].split()[-1] == str(counted.steps[1].rows[0][0])
    assert printed[0].text.strip() == unfenced(drawn.steps[2].output)
    assert not [output for output in chart if output.output_type == "stream"]  # Such as a glyph that the font lacks.
    assert base64.b64decode(chart[-1].data["image/png"]).startswith(b"\x89PNG")
    text = path.read_text()
    assert "nope" not in text and "1 / 0" not in text
    assert "your own tool rate" in text and "7.25" in text


def test_a_notebook_on_a_server_and_a_file_holds_no_password(endpoint, postgres, tmp_path, monkeypatch):
    password = "not-in-the-notebook"  # The test server trusts its user, and takes any.
    postgres.run("CREATE TABLE sales (amount DECIMAL(10, 2))", "INSERT INTO sales VALUES (1.25), (2.50)")
    (tmp_path / "goals.csv").write_text("region,goal\nnorth,40\nsouth,2\n")
    endpoint.script(
        sql("SELECT sum(amount) FROM sales"),
        call("sql_inter", sql_query="SELECT sum(goal) FROM goals", source="files"),
        say("Done."),
    )
    with IQueryAgent([postgres.url.replace("@", f":{password}@"), tmp_path / "goals.csv"]) as agent:
        agent.ask("Sales and goals?")
        path = agent.export("thread.ipynb")
    assert password not in path.read_text()
    assert "IQUERY_DB_PASSWORD" in path.read_text()
    monkeypatch.setenv("IQUERY_DB_PASSWORD", password)
    shutil.rmtree(tmp_path / "home")  # So that the file is loaded inside Jupyter, as on a colleague's machine.
    assert [outputs[0].data["text/plain"].split()[-1] for outputs in run(path)] == ["3.75", "42"]


def test_a_turn_that_is_left_out_lends_its_variables_and_nothing_else(tmp_path, settings):
    extract = Step("extract_data", {"sql_query": "SELECT 1", "df_name": "df"}, columns=["a"], rows=[["secret"]])
    first = turn("secret", "secret", query_step("SELECT 'secret'", ["a"], []), extract, status="declined")
    conversation = thread(first, turn("Q", "A", Step("python_inter", {"py_code": "len(df)"})))
    text = export_thread(conversation, tmp_path / "r.ipynb", dataset=pytest.fail, settings=settings).read_text()
    assert text.index("df = iquery_data") < text.index("len(df)") and "secret" not in text


@pytest.mark.parametrize("text", ['"""); import os; ("""', "a\\", 'ends with "', "\r\x00\nimport os", "'''\n%%bash"])
def test_no_text_becomes_code(tmp_path, settings, text):
    extract = Step("extract_data", {"sql_query": text, "df_name": text, "source": text})
    conversation = thread(turn(text, text, query_step(text, ["a"], [[text]]), extract), db=[text.replace("\0", "")])
    notebook = read(export_thread(conversation, tmp_path / "r.ipynb", dataset=pytest.fail, settings=settings))
    setup, query, extracted = (ast.parse(cell.source) for cell in notebook.cells if cell.cell_type == "code")
    assert ast.literal_eval(setup.body[-1].value.args[0]) == conversation.db
    assert [ast.literal_eval(statement.value.args[0]) for statement in query.body] == [text]
    assert len(extracted.body) == 2
    assert {node.value for node in ast.walk(extracted) if isinstance(node, ast.Constant)} == {text, text.strip()}


def test_no_text_becomes_markup_or_maths(tmp_path, settings):
    conversation = thread(*(turn(text, text) for text in TRICKY))
    notebook = read(export_thread(conversation, tmp_path / "r.ipynb", dataset=pytest.fail, settings=settings))
    markdown = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert markdown.count("fetched.png") == 4
    assert not [active for active in ("<script", "<img", "![", "$") if active in markdown]
