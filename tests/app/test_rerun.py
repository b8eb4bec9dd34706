from pathlib import Path

import pandas as pd
import pytest

from iquery.app.marks import doubts_in
from iquery.app.rerun.dates import fixed_dates
from iquery.errors import UsageError
from iquery.records import Step
from support.cli import iquery
from support.endpoint import call, python, say, sql
from support.shop import COUNT

BY_REGION = "SELECT region, SUM(amount) AS total FROM march GROUP BY region ORDER BY total DESC"
ANSWER = "North is the highest, with $1,500, or 62.5%[=1500/sum(total)] of sales. South has $900."
MARCH = "day,region,amount\n2024-03-01,North,1000\n2024-03-09,North,500\n2024-03-09,South,900\n"
GROWN = "day,region,amount\n2024-04-02,South,750\n2024-04-03,North,2250\n"
OVERTAKEN = "day,region,amount\n2024-04-02,South,3200\n2024-04-03,North,800\n"


def file(name, text):
    Path(name).write_text(text)
    return Path(name).absolute()


def kinds(turn):
    return {warning.kind for warning in turn.warnings}


@pytest.fixture
def asked(endpoint, new_agent):
    """Gives an agent whose thread "t" on March has a turn for each list of replies."""

    def ask(*turns, **options):
        agent = new_agent(**{"db": file("march.csv", MARCH), **options})
        for replies in turns or [[sql(BY_REGION), say(ANSWER)]]:
            endpoint.script(*replies)
            agent.ask("Sales by region?", "t")
        endpoint.requests.clear()
        return agent

    return ask


def test_answers_get_new_figures_with_no_model_and_the_new_thread_is_whole(asked, endpoint, tmp_path):
    agent = asked(
        [sql("SELECT nope"), sql("SELECT count(*) FROM march"), sql(BY_REGION), say(ANSWER)],
        [call("decline", reason="There are no costs.")],
        [say("North is $600[=1500-900] ahead of South.")],
    )
    before = agent.thread("t").to_dict()
    result = agent.rerun("t", db=file("april.csv", GROWN))
    first, second = result.turns
    assert first.answer == "North is the highest, with $2,250, or 75.0% of sales. South has $750."
    assert second.answer == "North is $1,500 ahead of South."
    assert [step.code for step in first.steps] == [BY_REGION] and not first.warnings
    assert ("North total", "$1,500", "$2,250") in [(each.label, each.before, each.after) for each in result.changes]
    assert not endpoint.requests and first.usage.model_calls == 0
    assert agent.thread("t").to_dict() == before

    assert "$1,500 → $2,250" in agent.export(tmp_path / "r.html", result.thread_id).read_text()
    endpoint.script(sql("SELECT max(amount) FROM march"), say("2,250."))
    assert agent.ask("And the largest?", result.thread_id).steps[0].rows == [[2250]]
    assert first.answer in str(endpoint.requests[0])
    agent.undo(result.thread_id)
    assert [turn.answer for turn in agent.thread(result.thread_id).turns] == [first.answer, second.answer]
    assert "$1,500, or 62.5%" in agent.rerun(result.thread_id, db=file("may.csv", MARCH)).turns[0].answer


def test_a_figure_follows_its_label_and_a_claim_that_fell_is_marked_or_reworded(asked, endpoint):
    agent = asked([sql(BY_REGION), say(ANSWER)], [sql("SELECT sum(amount) FROM march"), say("In all, $2,400.")])
    april = file("april.csv", OVERTAKEN)
    turn = agent.rerun("t", db=april).turns[0]
    assert "$800, or 20.0%" in turn.answer and "South has $3,200" in turn.answer
    assert kinds(turn) == {"wrong_claim"} and "highest" in turn.claims[0].text

    endpoint.script(say("South is the highest, with $3,200."))
    reworded, kept = agent.rerun("t", db=april, reword=True).turns
    assert (reworded.answer, reworded.warnings, kept.answer) == (
        "South is the highest, with $3,200.",
        [],
        "In all, $4,000.",
    )
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("answer", ["North leads, with $1,500.", "The top region is North."])
def test_a_leader_who_has_left_the_result_is_not_repeated_as_true(asked, answer):
    turn = asked([sql(f"{BY_REGION} LIMIT 1"), say(answer)]).rerun("t", db=file("april.csv", OVERTAKEN)).turns[0]
    assert "North" in " ".join(warning.message for warning in turn.warnings)


def test_text_quoted_from_a_row_is_marked_where_the_row_has_other_text(asked):
    query = "SELECT region, CASE WHEN sum(amount) > 1000 THEN 'Gold' ELSE 'Tin' END AS tier, sum(amount) AS total "
    agent = asked([sql(query + "FROM march GROUP BY 1"), say("- North (Gold): $1,500\n- South (Tin): $900")])
    assert not agent.rerun("t", db=file("april.csv", GROWN)).turns[0].warnings
    turn = agent.rerun("t", db=file("may.csv", OVERTAKEN)).turns[0]
    assert turn.answer == "- North (Gold): $800\n- South (Tin): $3,200"
    assert {turn.answer[doubt.start : doubt.end] for doubt in doubts_in(turn.answer, turn)} >= {"Gold", "Tin"}


def test_a_turn_about_other_data_runs_on_that_again(asked, endpoint, new_agent):
    asked()
    endpoint.script(sql(COUNT), say("There are 37 orders."))
    new_agent().ask("How many orders?", "t")
    assert [turn.answer[:9] for turn in new_agent(db=None).rerun("t").turns] == ["North is ", "There are"]


def test_a_lost_label_a_new_one_and_a_lost_column_are_named(asked):
    agent = asked()
    Path("march.csv").unlink()
    result = agent.rerun("t", db=file("april.csv", GROWN.replace("South", "West")))
    said = {warning.kind: warning.message for warning in result.turns[0].warnings}
    assert "South" in said["lost_label"] and "West" in said["new_rows"]
    assert [change.label for change in result.changes if change.after is None] == ["South total"]

    result = agent.rerun("t", db=file("may.csv", GROWN.replace("amount", "net")))
    assert result.status == "failed" and "amount" in result.turns[0].answer and "1,500" not in result.turns[0].answer


def test_python_runs_again_and_never_on_what_a_failed_step_left(asked):
    agent = asked(
        [call("extract_data", sql_query="SELECT region FROM march", df_name="df"), call("decline", reason="No.")],
        [
            call("extract_data", sql_query="SELECT region, amount FROM march", df_name="df"),
            python("print('mean', df.amount.mean())"),
            call("fig_inter", py_code="df.plot.bar(x='region')"),
            say("The mean is 800."),
        ],
    )
    result = agent.rerun("t", db=file("april.csv", GROWN))
    (turn,), old = result.turns, agent.thread("t").turns[1]
    assert turn.answer.replace(",", "") == "The mean is 1500."
    assert Path(*turn.steps[-1].files).read_bytes() != Path(*old.steps[-1].files).read_bytes()
    assert agent.frame("df", result.thread_id).amount.tolist() == [750, 2250]

    (turn,) = agent.rerun("t", db=file("may.csv", GROWN.replace("amount", "net"))).turns
    assert [step.status for step in turn.steps] == ["ok", "error", "refused", "refused"]


def test_code_with_old_figures_typed_in_is_not_passed_off_as_new(asked):
    agent = asked([sql(BY_REGION), sql("SELECT 1500 - 900 AS gap"), say("The gap is $600.")])
    assert not agent.rerun("t").turns[0].warnings
    assert kinds(agent.rerun("t", db=file("april.csv", GROWN)).turns[0]) == {
        "not_rerun",
        "lost_label",
        "unsupported_number",
    }


def test_a_users_tool_is_called_only_when_asked(asked):
    calls = []

    def rate() -> float:
        """The exchange rate."""
        calls.append(None)
        return 7.25 + len(calls)

    agent = asked([call("rate"), say("The rate is 8.25.")], tools=[rate])
    assert kinds(agent.rerun("t").turns[0]) == {"not_rerun", "lost_label", "unsupported_number"} and len(calls) == 1
    assert agent.rerun("t", call_tools=True).turns[0].answer == "The rate is 9.25."


def test_a_fixed_date_is_pointed_out_and_can_be_replaced(asked):
    query = "SELECT strftime(day, '%Y-%m') AS month, sum(amount) AS total FROM march "
    query += "WHERE day >= '2024-03-01' AND day < '2024-04-01' GROUP BY 1"
    agent = asked([sql(query), say("March (2024-03) brought $2,400.")])
    file("march.csv", MARCH + GROWN.partition("\n")[2])
    assert "2024-03-01; 2024-04-01" in agent.rerun("t").turns[0].warnings[0].message

    months = {"2024-03": "2024-04", "2024-04": "2024-05"}
    assert "still says March" in agent.rerun("t", replace=months).turns[0].warnings[0].message
    turn = agent.rerun("t", replace={**months, "March": "April"}).turns[0]
    assert (turn.answer, turn.warnings) == ("April (2024-04) brought $3,000.", [])
    with pytest.raises(UsageError, match=r"'2023' is nowhere.*2024-03-01"):
        agent.rerun("t", replace={"2023": "2024"})


@pytest.mark.parametrize(
    ("code", "dates"),
    [
        (
            "day LIKE '2024-03%' OR at < '2024/4/1 10:00' OR strftime('%Y', day) = '2023'",
            ["2024-03", "2024/4/1", "2023"],
        ),
        ("EXTRACT(YEAR FROM day) = 2024 AND MONTH(day) = 3", ["2024", "MONTH(day) = 3"]),
        ("df[df.day > datetime(2024, 3, 1)]", ["2024, 3, 1"]),
        ("amount > 2000 AND MonthlyCharges = 20 AND day > current_date - 30 AND id = '2024-LGJRG' LIMIT 2000", []),
    ],
)
def test_what_counts_as_a_fixed_date(code, dates):
    assert fixed_dates(Step("sql_inter", {"sql_query": code})) == dates


def test_one_file_of_several_is_replaced_and_its_hidden_columns_stay_hidden(asked, endpoint, monkeypatch):
    monkeypatch.setenv("IQUERY_HIDE", "march.day")
    query = "SELECT sum(amount) AS total FROM march JOIN regions USING (region) WHERE boss = 'Ann'"
    files = [file("regions.csv", "region,boss\nNorth,Ann\nSouth,Bo\n"), file("march.csv", MARCH)]
    agent = asked([sql(query), say("Ann sold $1,500.")], db=files)
    result = agent.rerun("t", db=file("april.csv", GROWN))
    assert result.turns[0].answer == "Ann sold $2,250." and "regions.csv was not replaced" in str(
        result.turns[0].notices
    )
    endpoint.script(sql("SELECT day FROM march"), call("decline", reason="Hidden."))
    assert agent.ask("When?", result.thread_id).steps[0].status == "refused"


def test_the_dictionarys_metrics_hold_for_a_file_with_another_name(asked):
    terms = file("terms.md", "- **takings**: all that was paid, `SUM(march.amount)`")
    change = call("explain_change", metric="takings", before="region = 'South'", after="region = 'North'")
    replies = [call("query_metrics", metrics=["takings"]), change, say("Takings are $2,400.")]
    (turn,) = asked(replies, dictionary=terms).rerun("t", db=file("april.csv", GROWN)).turns
    assert turn.answer == "Takings are $3,000." and "2,250" in turn.steps[1].output


def test_on_a_server_it_runs_on_todays_rows(asked, mariadb):
    mariadb.run("CREATE TABLE march (region TEXT, amount DECIMAL(9, 2))")
    mariadb.run("INSERT INTO march VALUES ('North', 1500), ('South', 900)")
    agent = asked(db=mariadb.url)
    mariadb.run("INSERT INTO march VALUES ('North', 600)")
    assert "$2,100, or 70.0%" in agent.rerun("t").turns[0].answer


def test_a_file_with_other_columns_takes_no_ones_place(asked):
    agent = asked([sql("SELECT count(*) AS n FROM march"), say("There are 3 sales.")])
    turn = agent.rerun("t", db=file("staff.csv", "name,age\nAnn,40\n")).turns[0]
    assert turn.status == "failed" and "march" in turn.answer


def test_the_built_in_analysts_answer_runs_again_on_a_frame(new_agent):
    agent = new_agent(db=pd.DataFrame({"region": ["North", "South"], "amount": [517, 342]}))
    agent.ask("What is the total amount by region?", "t")
    answer = agent.rerun("t", db=pd.DataFrame({"region": ["North", "South"], "amount": [921, 468]})).turns[0].answer
    assert "921" in answer and "468" in answer and "517" not in answer


def test_the_command_suits_a_scheduled_job(asked):
    asked().close()
    april = file("april.csv", OVERTAKEN)
    run = iquery("rerun", "t", "--db", april, "--json", env={"IQUERY_MODEL": "absent", "OPENAI_BASE_URL": ""})
    assert run.status == 0 and run.json["thread_id"] != "t" and "$3,200" in run.json["turns"][0]["answer"]
    run = iquery("rerun", "t", "--db", april, "--strict")
    assert run.status == 1 and "$900 → $3,200" in " ".join(run.out.split())


def test_a_chosen_language_holds_for_a_rerun_and_for_the_users_own_query(asked, new_agent):
    misspelt = "SELECT amount FROM march WHERE region = 'north'"
    agent = asked([sql(misspelt), *[say("It is 5,120.")] * 2], language="zh")
    (warning, *_) = agent.sql(misspelt).warnings
    warnings = new_agent(db=None).rerun("t").warnings
    assert warning in warnings and warnings[-1].kind == "unsupported_number"
    assert not any(each.message.isascii() for each in warnings)


@pytest.mark.parametrize("name", [None, "April"])
def test_a_frame_stands_in_for_the_table_whose_columns_it_has(asked, name):
    april = pd.read_csv(file("april.csv", GROWN))
    again = asked().rerun("t", db={name: april} if name else april)
    assert "$2,250" in again.answer and "takes the place of the table march" in again.turns[0].notices[0]
