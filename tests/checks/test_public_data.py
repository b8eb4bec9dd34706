"""The slips that the checks exist for, on real data and through the whole agent."""

import csv
import re
import sqlite3
from contextlib import closing

import pytest

from iquery import IQueryAgent
from support.endpoint import call, say, sql
from support.needs import shared

SENIOR_MEN = "SELECT COUNT(*) FROM customers WHERE SeniorCitizen = 1 AND gender = '{}'"


@pytest.fixture(scope="module")
def telco(tmp_path_factory):
    with shared("telco/Telco-Customer-Churn.csv").open() as file:
        header, *rows = csv.reader(file)
    columns = ", ".join(f"{name} {'INTEGER' if name == 'SeniorCitizen' else 'TEXT'}" for name in header)
    path = tmp_path_factory.mktemp("telco") / "telco.sqlite"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE customers ({columns})")
        connection.executemany(f"INSERT INTO customers VALUES ({', '.join('?' * len(header))})", rows)
    return path


def kinds(step_or_turn):
    return [finding.kind for finding in step_or_turn.warnings]


def test_blanks_in_a_mean(telco):
    with IQueryAgent(telco) as agent:
        wrong = agent.sql("SELECT ROUND(AVG(TotalCharges), 2) FROM customers")
        assert wrong.rows == [[2279.73]]
        assert "11 are blank" in wrong.output
        cast = re.search("Use (.*) instead", wrong.warnings[0].message)[1]
        right = agent.sql(f"SELECT ROUND(AVG({cast}), 2), MAX({cast}) FROM customers")
        assert (right.rows, right.warnings) == ([[2283.30, 8684.8]], [])
        assert kinds(agent.sql("SELECT MAX(TotalCharges) FROM customers")) == ["text_as_number"]
        assert kinds(agent.sql("SELECT SUM(SeniorCitizen) / COUNT(*) FROM customers")) == ["integer_division"]


def test_invoices_joined_to_their_lines():
    with IQueryAgent(shared("chinook/databases/chinook.sqlite")) as agent:
        joined = "FROM Invoice JOIN InvoiceLine USING (InvoiceId) JOIN Customer USING (CustomerId)"
        assert "the join to InvoiceLine" in agent.sql(f"SELECT SUM(Invoice.Total) {joined}").output
        assert kinds(agent.sql(f"SELECT Country, SUM(UnitPrice * Quantity), COUNT(*) {joined} GROUP BY 1")) == []
        assert kinds(agent.sql("SELECT * FROM Employee WHERE EmployeeId NOT IN (SELECT ReportsTo FROM Employee)")) == [
            "null_in_not_in",
            "empty",
        ]


def test_a_model_that_corrects_itself_leaves_no_warning(telco, endpoint):
    endpoint.script(sql(SENIOR_MEN.format("male")), sql(SENIOR_MEN.format("Male")), say("There are 574 senior men."))
    with IQueryAgent(telco) as agent:
        turn = agent.ask("How many senior men are there?")
    assert "The nearest stored: 'Male'" in endpoint.text(1)
    assert (kinds(turn), [(figure.text, figure.steps) for figure in turn.figures]) == ([], [("574", [1])])


def test_a_model_that_does_not_is_shown_up(telco, endpoint):
    endpoint.script(
        call("extract_data", sql_query="SELECT * FROM customers WHERE gender IN ('male', 'Female')", df_name="df"),
        call("python_inter", py_code="print(len(df[df.SeniorCitizen == 1]), 4321)"),
        *[say("There are 568 seniors, of 4,321.")] * 2,
    )
    with IQueryAgent(telco, allow_unconfined=True) as agent:
        turn = agent.ask("How many seniors are there?")
        agent.delete(turn.thread_id)
    assert kinds(turn) == ["unknown_value", "unsupported_number"]
    assert turn.warnings[1].message.endswith(": 4,321.")
