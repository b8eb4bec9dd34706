import datetime as dt
from urllib.parse import quote

import pytest

from iquery import IQueryAgent
from iquery.app.web.connections import ModelConnection
from iquery.errors import UsageError
from support.endpoint import Endpoint, Failure, call, say, sql
from support.servers import MYSQL_PORT

DATES = "day,n\n03/04/2024,1\n05/11/2024,2\n"


def first_day(tab):
    turn = tab.send("What is the earliest day?").turns[-1]
    return dt.date.fromisoformat(turn.steps[0].rows[0][0])


def everything_stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_an_ambiguous_file_is_settled_and_its_reading_corrected(serve):
    tab = serve()().upload("visits.csv", DATES)
    assert "How should this be read?" in tab.text and "--date-order" not in tab.text
    next(button for button in tab.app.button if "day first" in button.label or "April" in button.label).click()
    assert first_day(tab.draw()) == dt.date(2024, 4, 3)
    tab.view("data").fill(Dates="mdy").press("Read it this way")
    assert "did not work" in tab.fill(Cells="Y90:Z99").press("Read it this way").text
    assert first_day(tab.press("Back to the thread")) == dt.date(2024, 3, 4)


def test_a_thread_keeps_its_source_and_reading_under_another_server(serve, tmp_path, monkeypatch):
    (tmp_path / "visits.csv").write_text(DATES)
    (tmp_path / "dotted.csv").write_text(DATES.replace("/", "."))
    for name, order in (("visits", "dmy"), ("dotted", None)):
        with IQueryAgent(f"{name}.csv", date_order=order) as agent:
            agent.ask("How many rows are there?", name)
    monkeypatch.setenv("IQUERY_DATE_ORDER", "mdy")
    open_tab = serve(db=["visits.csv"], date_order="mdy")
    assert [first_day(open_tab(thread=name)).month for name in ("visits", "dotted")] == [4, 4]
    assert first_day(open_tab()).month == 3


def test_a_second_file_of_one_name_is_kept_beside_the_first_until_it_replaces_it(serve):
    tab = serve()().upload("sales.csv", "town,amount\nAyr,5\n").send("What is the total amount?")
    first = tab.thread_id
    tab.view("data").upload("sales.csv", "town,amount\nAyr,7\n")
    assert "sales.csv" in tab.text and "sales (2).csv" in tab.text
    tab.press("Use it in place of sales.csv").upload("pets.csv", "name\nRex\n").press("Back to the thread")
    assert tab.press("Run it again").thread_id != first and "**7**" in tab.turns[0].answer
    assert tab.send("How many pets are there?").turns[-1].steps[0].rows == [[1]]


def test_an_unreadable_upload_is_explained_and_can_be_removed(serve):
    tab = serve()(lang="zh").upload("sales.parquet", "not parquet")
    assert "sales.parquet 无法作为 Parquet 读取" in tab.text
    assert "演示数据库" in tab.press("移除").text


@pytest.fixture
def password(mariadb):
    """Of an account that is named as its database is."""
    accounts, secret = [f"'{mariadb.name}'@'{host}'" for host in ("127.0.0.1", "localhost")], "p@ss:w/rd?x=%41"
    mariadb.run(*(f"CREATE USER {account} IDENTIFIED BY '{secret}'" for account in accounts))
    mariadb.run(f"GRANT SELECT ON {mariadb.name}.* TO {', '.join(accounts)}")
    yield secret
    mariadb.run(f"DROP USER {', '.join(accounts)}")


def test_a_database_is_tested_and_its_password_never_stored(serve, mariadb, password, home):
    mariadb.run("CREATE TABLE pet (name TEXT)", "INSERT INTO pet VALUES ('Rex')")
    tab = serve()().view("data").fill(Host="127.0.0.1", Port=MYSQL_PORT, Database=mariadb.name, User=mariadb.name)
    assert "Check the user, the password" in tab.fill(Password="not this one").press("Test and connect").text
    assert "1 tables" in tab.fill(Password=password).press("Test and connect").text
    assert password not in tab.text + str([field.value for field in tab.app.text_input])
    assert tab.press("Back to the thread").send("How many pets are there?").turns[0].steps[0].rows == [[1]]

    again = serve()(thread=tab.thread_id)
    assert "Type it again" in again.text
    again.press("Go to Data").fill(Password=password).press("Test and connect").press("Back to the thread")
    assert again.send("How many pets are there?").turns[1].status == "answered"
    assert not [form for form in (password, quote(password, safe="")) if form.encode() in everything_stored(home)]


def test_a_key_goes_to_its_own_endpoint_alone_and_is_never_stored(serve, endpoint, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-server")
    trial = call("decline", reason="test"), say("Ready.")
    with Endpoint() as typed:
        typed.script(Failure(401, "sk-wrong-key is wrong"), *trial, sql("SELECT 1"), say("Done."), *trial)
        tab = serve()().view("model").fill(Endpoint=typed.url, Model="mine", API="sk-wrong-key")
        assert "rejected the API key" in tab.press("Test and connect").text and "sk-wrong" not in tab.text
        assert "Connected" in tab.fill(API="sk-typed-key").press("Test and connect").text
        assert tab.press("Back to the thread").send("Count").turns[0].model == "mine"
        assert typed.headers[-1]["authorization"] == "Bearer sk-typed-key"

        again = serve()(thread=tab.thread_id).send("Count again")
        assert "Type it again under Model" in again.text and len(again.turns) == 1 and not endpoint.requests
        again.view("model").press("Test and connect")
        assert typed.headers[-1]["authorization"] == "Bearer none"

    endpoint.script(say("From the server's own."))
    again.app.radio("model").set_value(1)
    assert again.draw().press("Back to the thread").send("And now?").turns[-1].model == "scripted"
    assert endpoint.headers[-1]["authorization"] == "Bearer sk-of-the-server"
    assert b"sk-typed-key" not in everything_stored(home)


@pytest.mark.parametrize("url", ["", "host/v1", "https://me:secret@host/v1", "https://host/v1?key=secret", "http://["])
def test_an_endpoint_that_would_store_a_secret_or_is_no_address_is_refused(url):
    with pytest.raises(UsageError, match="Write the endpoint"):
        ModelConnection.typed("openai", url, "mine", "")


def test_a_typed_name_cannot_lead_to_another_provider():
    assert ModelConnection.typed("openai", "http://localhost/v1", "ollama:qwen", "").name == "openai:ollama:qwen"


def test_a_metric_is_computed_and_its_change_explained(serve):
    tab = serve()().view("metrics")
    assert "monthly recurring revenue" in tab.text
    tab.app.multiselect("metric-by").set_value(["user_payments.Contract"])
    assert len(tab.press("Compute").app.dataframe[0].value) == 3
    assert "could not be computed" in tab.fill(Only="nothing = 1").press("Compute").text
    assert "data:image/png" in tab.fill(Before="gender = 'Male'", After="SeniorCitizen = 1").press("Explain").html
