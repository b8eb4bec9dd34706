"""The installed command, one process a call, with no terminal."""

import shlex
import signal
import subprocess
import sys
import threading
import uuid
from urllib.parse import quote

import pytest

from support.cli import IQUERY, iquery
from support.endpoint import Failure, call, say, sql
from support.needs import shared
from support.shop import BROKEN, COUNT, PARIS, counted

TELCO = "telco/Telco-Customer-Churn.csv"
SENIOR_MEN = "SELECT COUNT(*) AS n FROM user_demographics WHERE SeniorCitizen = 1 AND gender = 'Male'"


def test_the_real_csv_and_chinook_with_no_key():
    run = iquery("ask", "How many customers have a Two year contract?", "--db", shared(TELCO))
    assert run.status == 0 and "1,695" in run.out and "builtin" in run.out
    turn = iquery(
        "ask", "How many tracks are there?", "--db", shared("chinook/databases/chinook.sqlite"), "--json"
    ).json
    assert (turn["status"], turn["steps"][0]["rows"], turn["pending"]) == ("answered", [[3503]], None)


def test_mariadb_with_a_password_that_is_never_kept(endpoint, mariadb, home):
    user, password = f"u{uuid.uuid4().hex[:10]}", "p@ss:w/rd-7Qx"
    accounts = [f"{user}@localhost", f"{user}@'127.0.0.1'"]
    mariadb.run(*(f"CREATE USER {account} IDENTIFIED BY '{password}'" for account in accounts))
    mariadb.run(f"GRANT SELECT ON {mariadb.name}.* TO {', '.join(accounts)}")
    url = f"mysql://{user}:{quote(password, safe='')}@{mariadb.url.partition('@')[2]}"
    try:
        assert iquery("demo", mariadb.url, "--csv", shared(TELCO)).status == 0
        endpoint.script(sql(SENIOR_MEN), say("There are 574 senior men."))
        first = iquery("ask", "How many senior men are there?", "--db", url, "--thread", "t1", "--confirm")
        lacking = iquery("resume", "t1", "approve")
        assert (first.status, lacking.status) == (3, 2) and "IQUERY_DB_PASSWORD" in lacking.err
        done = iquery("resume", "t1", "approve", "--json", env={"IQUERY_DB": url})
        assert (done.json["steps"][0]["rows"], done.json["warnings"]) == ([[574]], [])
        wrong = iquery("ask", "And women?", "--db", url.replace("7Qx", "7Qy"))
        assert wrong.status == 2 and wrong.err.count("\n") == 1 and "password" in wrong.err
    finally:
        mariadb.run(*(f"DROP USER {account}" for account in accounts))
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    said = [str(endpoint.requests), *(run.out + run.err for run in (first, lacking, done, wrong))]
    assert b"rd-7Q" not in stored and "rd-7Q" not in "".join(said)


def test_odd_values_pass_through_results_checkpoints_and_json(endpoint, mariadb, new_agent):
    query = (
        "SELECT CAST('12345678901234567890.123456789' AS DECIMAL(40, 9)), DATE '2024-02-29', TIME '-25:00:01', "
        "x'00ff', CAST(18446744073709551615 AS UNSIGNED), '北京 100% :done'"
    )
    endpoint.script(sql(query), say("Done."))
    turn = iquery("ask", "Show them", "--db", mariadb.url, "--thread", "t1", "--json").json
    row = ["12345678901234567890.123456789", "2024-02-29", "-25:00:01", "0x00ff", 2**64 - 1, "北京 100% :done"]
    assert turn["steps"][0]["rows"] == new_agent().thread("t1").turns[0].steps[0].rows == [row]
    assert "北京 100% :done" in endpoint.requests[1]["messages"][-1]["content"]


def test_uuid_interval_and_nan_pass_too(endpoint, postgres, new_agent):
    endpoint.script(sql(f"SELECT '{uuid.UUID(int=7)}'::uuid, INTERVAL '90 minutes', 'NaN'::float"), say("Done."))
    new_agent(db=postgres.url).ask("Show them", "t1")
    [step] = iquery("show", "t1", "--json").json["turns"][0]["steps"]
    assert step["rows"] == [[str(uuid.UUID(int=7)), "01:30:00", "NaN"]]


def test_each_kind_of_pause_is_answered_from_another_process(endpoint, shop):
    endpoint.script(call("ask_user", question="Where?", options=["Paris", "北京"]), Failure(401))
    endpoint.script(call("propose_plan", steps=["Count"]), sql(COUNT), say("There are 23."))
    asked = iquery("ask", "How many?", "--db", shop, "--thread", "my thread", "--expert", "--developer")
    assert asked.status == 3 and "2. 北京" in asked.out and "iquery resume 'my thread' reply TEXT" in asked.out

    kinds = []
    for decision in (["reply", "1"], ["switch", "other"], ["edit", "- Count Paris"], ["edit", f"-- mine\n{PARIS}"]):
        run = iquery("resume", "my thread", *decision, "--json")
        kinds.append((run.status, run.json["pending"]["kind"]))
    assert kinds == [(3, "model_failure"), (3, "plan"), (3, "code"), (3, "answer")]

    refused = iquery("resume", "my thread", "retry")
    assert refused.status == 2 and "approve, edit, revise" in refused.err
    printed = iquery("resume", "my thread").out.partition("To go on: iquery ")[2].splitlines()[0]
    done = iquery(*shlex.split(printed))
    assert done.status == 0 and "There are 23." in done.out and "model other" in done.out
    assert PARIS in iquery("saved", "--db", shop).out


def test_threads_show_save_and_delete(endpoint, new_agent, shop, home):
    endpoint.script(sql(BROKEN), *counted())
    new_agent().ask("How many orders?", "t1")
    assert [thread["id"] for thread in iquery("threads", "--json").json] == ["t1"]
    shown = iquery("show", "t1").out
    assert BROKEN in shown and "no such column" in shown and "There are 37 orders." in shown
    saved = iquery("save", "t1", "--json").json
    assert iquery("saved", "--db", shop, "--remove", saved["id"], "--json").json["sql"] == COUNT
    assert iquery("delete", "t1").status == 0
    assert new_agent().threads() == new_agent().saved_queries().all() == []


def test_sql_and_schema(shop, tmp_path):
    step = iquery("sql", f"--case=lower\n{PARIS.replace('Paris', 'paris')}", "--db", shop, "--json").json
    assert (step["rows"], step["warnings"][0]["kind"]) == ([[0]], "unknown_value")
    refused = iquery("sql", "DROP TABLE orders", "--db", shop, "--json")
    assert (refused.status, refused.json["status"]) == (1, "refused")
    [table] = iquery("schema", "--db", shop, "--write-dictionary", "words.md", "--json").json["tables"]
    assert (table["name"], table["row_count"], table["columns"][1]["name"]) == ("orders", 37, "city")
    assert "Paris, 北京" in iquery("schema", "--db", shop, "--dictionary", tmp_path / "words.md").out
    assert iquery("schema", "--write-dictionary", "words.md").status == 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["ask", "How many?", "--db", "sqlite:///gone.db"], "gone.db"),
        (["ask", " "], "empty"),
        (["resume", "nobody", "approve"], "no thread 'nobody'"),
        (["ask", "How many?", "--dictionary", "gone.md"], "gone.md"),
        (["sql", "SELECT 1", "--date-order", "soon"], "DATE_ORDER"),
    ],
)
def test_bad_input_gets_one_line(args, cause, tmp_path):
    run = iquery(*args, "--json")
    assert run.status == 2 and run.err.count("\n") == 1 and cause in run.err and cause in run.json["error"]
    assert not (tmp_path / "gone.db").exists()


def test_wrong_usage_still_prints_json():
    run = iquery("ask", "--json")
    assert (run.status, run.json["status"]) == (2, "failed")


def test_exit_statuses_and_dotenv(endpoint, shop, tmp_path):
    (tmp_path / ".env").write_text(f"IQUERY_DB={shop}\nIQUERY_MODEL=from-dotenv\n")
    endpoint.script(call("decline", reason="No weather here."), Failure(401))
    declined, failed = iquery("ask", "Will it rain?"), iquery("ask", "Hi", "--model", "from-option")
    assert (declined.status, failed.status) == (4, 1) and "No weather here." in declined.out
    assert [request["model"] for request in endpoint.requests] == ["scripted", "from-option"]
    assert "北京" in endpoint.text()


def test_ctrl_c_loses_nothing(endpoint, shop):
    thinking, released = threading.Event(), threading.Event()
    endpoint.script(sql(COUNT), lambda request: (thinking.set(), released.wait(60), say("Late."))[-1], say("37."))
    command = [IQUERY, "ask", "How many?", "--db", shop, "--thread", "t1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert thinking.wait(120)
        assert "busy" in iquery("resume", "t1").err
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    released.set()
    assert process.returncode == 130 and "iquery resume t1" in err and "Traceback" not in err
    turn = iquery("resume", "t1", "--json").json
    assert (turn["answer"], len(turn["steps"]), len(endpoint.requests)) == ("37.", 1, 3)


def test_doctor(endpoint, mariadb):
    endpoint.script(call("decline", reason="test"), say("Ready."), Failure(401))
    run = iquery("doctor", "--db", mariadb.url, "--json")
    found = {(check["name"], check["status"]): check["message"] for check in run.json["checks"]}
    assert run.status == 0 and "can write" in found["source", "warning"]
    assert {("model", "ok"), ("sandbox", "ok"), ("thread store", "ok")} <= set(found)
    broken = iquery("doctor", "--db", "gone.db")
    assert broken.status == 2 and "gone.db" in broken.out and "OPENAI_API_KEY" in broken.out


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "iquery", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "typer" in imported and not imported & {"langgraph", "langchain_core", "pandas", "openai", "sqlglot"}
