import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from iquery import IQueryAgent
from iquery.errors import SetupError, UsageError
from support.cli import iquery
from support.endpoint import call, python, say, sql

TYPED = pd.DataFrame(
    {
        "id": [1, 2**60 + 1, 3],
        "Net amount": [1.5, np.nan, np.inf],
        "visits": pd.array([1, None, 3], "Int64"),
        "邮编": ["007", None, "2024-01-02"],
        "paid": [True, False, True],
        "at": pd.to_datetime(["2024-03-01 10:00:00.5", None, "2024-03-03 00:00:00.0"]).as_unit("us"),
        "zoned": pd.date_range("2024-03-01", periods=3, tz="UTC", unit="us"),
        "took": pd.to_timedelta([-1.5, 90_000, None], unit="s").as_unit("us"),
        "blob": [b"\x00\xff", None, b""],
    }
)


@pytest.mark.parametrize("max_rows", [1000, 2], ids=["from the record", "run again"])
def test_a_frame_comes_back_from_sql_with_its_types(new_agent, max_rows):
    assert_frame_equal(new_agent(db=TYPED, max_rows=max_rows).sql("SELECT * FROM data").to_frame(), TYPED)


def test_the_users_own_long_result_comes_whole_with_columns_hidden_from_the_model(new_agent):
    assert new_agent(hide=["orders.city"], max_rows=2).sql("SELECT * FROM orders").to_frame().shape == (37, 3)


def test_frames_are_tables_by_name_with_their_indexes_periods_and_bins(new_agent):
    months = pd.PeriodIndex(["2024-03", "2024-04"], freq="M", name="month")
    odd = pd.DataFrame({"bin": pd.cut([1, 9], [0, 5, 10]), 0: [1, "x"], "kind": pd.Categorical(["a", None])}, months)
    agent = new_agent(db={"Order Items": odd, "frame": pd.DataFrame([[Decimal("0.10"), 2]], columns=["a", "A"])})
    step = agent.sql('SELECT * FROM "Order Items"')
    assert step.columns == ["month", "bin", "0", "kind"]
    assert step.rows == [["2024-03", "(0, 5]", "1", "a"], ["2024-04", "(5, 10]", "x", None]]
    assert agent.sql("SELECT a * 3, A_2 FROM frame").rows == [[0.3, 2]]


@pytest.mark.parametrize(
    ("db", "cause"),
    [({}, "empty"), ({"t": [1]}, "is a list"), ({"t": TYPED, "T": TYPED}, "'T'"), (pd.DataFrame(), "no columns")],
)
def test_what_is_no_table_is_named(db, cause):
    with pytest.raises(SetupError, match=cause):
        IQueryAgent(db)


def test_a_thread_on_a_frame_goes_on_in_another_process_and_its_copy_goes_with_it(new_agent, home):
    sales = pd.DataFrame({"region": ["North", "South", "North"], "amount": [10, 20, 40]})
    agent = new_agent(db=sales)
    sales.loc[0, "amount"] = 0
    assert agent.ask("What is the total amount?", "t1").steps[-1].rows == [[70]]
    agent.close()
    assert iquery("ask", "What is the highest amount?", "--thread", "t1", "--json").json["steps"][-1]["rows"] == [[40]]
    new_agent().delete("t1")
    assert not list(home.rglob("frames.duckdb"))


def test_a_recorded_result_is_not_read_from_the_data_again(postgres, new_agent):
    postgres.run("CREATE TABLE t (day DATE, price NUMERIC(30, 2))", "INSERT INTO t VALUES ('2024-03-01', 1.10)")
    step = new_agent(db=postgres.url).sql("SELECT day, price, price + 1e20 AS price FROM t")
    postgres.run("DELETE FROM t")
    expected = [dt.datetime(2024, 3, 1), 1.1, Decimal("100000000000000000001.10")]
    assert step.to_frame().iloc[0].tolist() == expected
    assert pickle.loads(pickle.dumps(step)) == step


def test_variables_and_python_results_come_out_whole_and_unpickle_nothing(endpoint, new_agent, tmp_path, monkeypatch):
    make = """
odd = pd.DataFrame({"kind": pd.Categorical(["b", "a"], ["b", "a"], True), "n": pd.array([1, None], "Int8")})
odd = odd.assign(month=pd.period_range("2024-03", periods=2, freq="M"), bin=pd.cut([1, 9], [0, 5, 10]))
odd.columns = pd.MultiIndex.from_tuples([("x", 1), ("x", 1), ("y", 2), ("z", 3)], names=["a", None])
odd.index = pd.MultiIndex.from_tuples([("p", 1), ("q", 2)], names=["key", "n"])
mixed, number = pd.Series([1, "x", None], name="m"), 5
long = pd.DataFrame({"n": range(5000)})
long
"""
    extract = call("extract_data", sql_query="SELECT * FROM orders", df_name="df")
    endpoint.script(extract, python(make), python("long = long.head(1)"), say("Done."))
    with new_agent() as first:
        first.ask("Make frames", "t1")
    agent, made = new_agent(), {"pd": pd}
    exec(make, made)
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, pytest.fail)

    assert_frame_equal(agent.frame("odd", thread_id="t1"), made["odd"])
    assert agent.frame("mixed", "t1")["m"].dropna().tolist() == ["1", "x"]
    extracted, long, silent = agent.thread("t1").turns[0].steps
    assert_frame_equal(extracted.to_frame(), agent.frame("df", "t1"))
    assert_frame_equal(long.to_frame(), made["long"])
    assert agent.export(tmp_path / "long.csv", "t1").read_text().split() == ["n", *map(str, range(5000))]
    with pytest.raises(UsageError, match=r"no DataFrame or Series named 'number'\. It has: df, odd"):
        agent.frame("number", "t1")
    with pytest.raises(UsageError, match="gave no table"):
        silent.to_frame()


def test_each_turn_of_a_thread_that_moved_keeps_its_own_data_until_the_thread_goes(endpoint, new_agent, home):
    endpoint.script(*[sql("SELECT v FROM data"), say("Listed.")] * 3)
    for thread, last in (("moved", 3), ("moved", 40), ("other", 3)):
        new_agent(db=pd.DataFrame({"v": [1, 2, last]}), max_rows=2).ask("List them", thread)
    agent = new_agent(db=None)
    agent.delete("other")
    assert [turn.steps[0].to_frame().v.iloc[-1] for turn in agent.thread("moved").turns] == [3, 40]
    assert agent.export("first.csv", "moved", turns=[1]).read_text().split()[-1] == "3"
    agent.delete("moved")
    assert not list(home.rglob("*.duckdb"))
