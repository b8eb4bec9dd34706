"""The rules that know how a file was read."""

from pathlib import Path

import pytest

from iquery import IQueryAgent
from iquery.checks import check_step
from iquery.data.describe import schema_json
from support.endpoint import say, sql

FILES = {
    "ledger": "code,n|1001,30|100101,10|100102,20|1002,9|100201,4|100202,5|1003,2",
    "census": "year,sex,n|2020,F,1|2020,M,5|2020,Total,6|2021,F,2|2021,M,7|2021,Total,9",
    "partial": "k,city,n|a,Oslo,10|b,Rome,25|Grand Total,,99",
    "people": "title,who,n,song|Dr,Ann,1,9:30|,Bob,5,10:00|Prof,Cy,9,3:10|,Dee,2,4:00",
}
TWICE, DOUBT = "totals_counted_twice", "doubtful_column"
CASES = [
    ("SELECT AVG(n) FROM ledger", TWICE),
    ("SELECT left(CAST(code AS TEXT), 4) AS top, SUM(n) FROM ledger GROUP BY top", TWICE),
    ("WITH t AS (SELECT n * 2 AS m FROM ledger AS l) SELECT SUM(m) FROM (SELECT m FROM t)", TWICE),
    ("SELECT SUM(s) FROM (SELECT code, SUM(n) AS s FROM ledger GROUP BY code)", TWICE),
    ("SELECT code, n / SUM(n) OVER () FROM ledger", TWICE),
    ("SELECT year, SUM(n) FROM census GROUP BY 1", TWICE),
    ("SELECT SUM(n) FROM partial", TWICE),
    ("SELECT SUM(n) FROM ledger WHERE code < 10000", None),
    ("SELECT tree_level, SUM(n) FROM ledger GROUP BY 1", None),
    ("WITH t AS (SELECT * FROM ledger) SELECT SUM(n) FROM t WHERE is_leaf", None),
    ("SELECT SUM(n) FILTER (WHERE is_leaf), SUM(CASE WHEN is_leaf THEN n ELSE 0 END) FROM ledger", None),
    ("SELECT sex, SUM(n) FROM census GROUP BY 1", None),
    ("SELECT SUM(n) FROM census WHERE sex = 'Total'", None),
    ("SELECT SUM(n) FROM partial WHERE k <> 'Grand Total'", None),
    ("SELECT SUM(n) FROM people WHERE title = 'Dr'", DOUBT),
    ("SELECT who FROM people ORDER BY song", DOUBT),
    ("SELECT title, song FROM people", None),
]


@pytest.fixture
def agent():
    for name, content in FILES.items():
        Path(f"{name}.csv").write_text(content.replace("|", "\n"))
    with IQueryAgent(db=[f"{name}.csv" for name in FILES]) as agent:
        yield agent


def test_a_query_is_warned_only_where_the_reading_bears_on_it(agent):
    found = [(query, [warning.kind for warning in agent.sql(query).warnings]) for query, _ in CASES]
    assert found == [(query, [kind] if kind else []) for query, kind in CASES]


def test_the_model_is_told_which_rows_to_sum_and_the_warning_speaks_chinese_too(agent):
    assert "sum only WHERE is_leaf" in str(schema_json(agent.dataset()))
    [warning] = check_step(agent.sql("SELECT SUM(n) FROM ledger"), agent.dataset(), language="zh").warnings
    assert "重复计算" in warning.message


def test_hiding_holds_for_a_warning_and_for_a_time_in_utc():
    Path("pay.csv").write_text("who,at,n\nAnn,2024-01-05 10:00+01:00,10\nBob,2024-06-05 10:00+02:00,25\nTotal,,99\n")
    with IQueryAgent(db="pay.csv", hide=["who", "at"]) as agent:
        [warning] = agent.sql("SELECT SUM(n) FROM pay").warnings
        assert '"who"' not in warning.message
        assert [column.name for column in agent.dataset().primary.tables[0].columns] == ["n"]


def test_left_out_rows_are_reached_by_name_but_not_where_columns_are_hidden(endpoint):
    Path("pay.csv").write_text("who,salary\nAnn,10\nBob,25\nTotal,35\n")
    with IQueryAgent(db="pay.csv") as agent:
        assert agent.sql("SELECT salary FROM left_out.pay").rows == [["35"]]
    with IQueryAgent(db="pay.csv", hide=["pay.salary"]) as agent:
        endpoint.script(sql("SELECT salary FROM left_out.pay"), say("I cannot."), say("I cannot."))
        assert agent.ask("What is the total?").steps[0].status == "refused"
