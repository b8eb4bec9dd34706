import threading

import pytest

from iquery import IQueryAgent
from iquery.app.reports.blocks import TableBlock
from iquery.app.reports.compose import sections
from iquery.app.web.conversation.figures import LinkedAnswer
from iquery.app.web.words import page_labels
from support.endpoint import Failure, Raw, call, say, sql
from support.engines import eventually


@pytest.fixture
def shops(tmp_path):
    (tmp_path / "shops.csv").write_text("town,kind,sales,share\nAyr,red,1200,0.0004\nHull,blue,300,2500.5\n")
    return "shops.csv"


@pytest.fixture
def open_tab(serve, endpoint, shops):
    return serve(db=[shops])


def test_in_chinese_all_is_chinese_though_the_question_is_not(serve, open_tab, endpoint, shops):
    tab = serve(db=[shops], model="builtin")(lang="zh").send("sales by kind")
    assert "不止一种理解" in tab.text
    assert "问题理解为" in tab.press("sales 的总和，按 kind 分组").text

    endpoint.script(sql("SELECT sales FROM shops WHERE town = 'ayr'"))
    endpoint.otherwise = say("共 987 家。")
    tab = open_tab(lang="zh").send("What did ayr sell?")
    assert "chosen Chinese" in endpoint.text()
    assert tab.turns[0].warnings and all("。" in warning.message for warning in tab.turns[0].warnings)
    endpoint.otherwise = Failure(401, "no")
    assert "调用失败：接口拒绝了密钥。请在“模型”中检查密钥。" in tab.send("And Hull?").text and "A key" not in tab.text


def test_a_number_typed_at_a_clarification_is_the_reply(open_tab, endpoint):
    endpoint.script(call("ask_user", question="How many years?", options=["5", "10"]), say("Fine."))
    tab = open_tab().send("Sales lately").send("2")
    assert [note.text for note in tab.turns[0].notes if note.kind == "reply"] == ["2"]


def test_stop_ends_a_hanging_call_and_leaves_another_thread_running(open_tab, endpoint):
    released = threading.Event()
    endpoint.otherwise = lambda request: released.wait(120) and say("Late.")
    first, second = (open_tab().send("Hang", wait=False) for _ in range(2))
    eventually(lambda: len(endpoint.requests) == 2, 60)
    assert first.press("Stop").buttons("Carry on")
    assert "still working" not in second.send("Hang", wait=False).text  # One press that came twice.
    second.send("Too soon", wait=False)
    assert "still working" in second.text and second.app.chat_input[0].proto.value == "Too soon"
    released.set()
    assert "Late." in second.draw().text


def test_what_was_typed_at_a_pause_is_used_or_kept(open_tab, endpoint):
    endpoint.script(sql("SELECT 1"), sql("SELECT 2"), sql("SELECT 3"))
    tab = open_tab(confirm="1").send("Count").fill(query="SELECT 'mine'").send("Use a join")
    assert "Use a join" in endpoint.text() and "SELECT 'mine'" in endpoint.text()
    tab.fill(query="SELECT 'edited'").view("model").press("Back to the thread").press("Approve and run")
    assert tab.turns[0].steps[0].rows == [["edited"]]
    assert [code.value for code in tab.fill(query="SELECT 'last'").press("Cancel").app.code] == ["SELECT 'last'"]


def test_a_stale_button_approves_nothing(open_tab, endpoint):
    endpoint.script(sql("SELECT 1"), sql("SELECT 2"))
    tab = open_tab(confirm="1").send("Count")
    tab.backend.agent().resume(tab.thread_id, "revise", "Another way")  # As from a terminal.
    assert "for an earlier pause" in tab.press("Approve and run").text
    assert tab.app.text_area[0].value == "SELECT 2" and tab.turns[0].steps == []


def test_a_plan_is_edited_its_steps_fold_under_it_and_the_answer_waits_rendered(open_tab, endpoint):
    first, second = sql("SELECT 1"), sql("SELECT 2")
    first.message["content"], second.message["content"] = "Step 1: count", "Step 2: compare"
    endpoint.script(call("propose_plan", steps=["Count"]), Failure(400, "no luck"), first, second, say("A **draft**."))
    tab = open_tab(expert="1", developer="1").send("Study sales")
    tab.fill(This="1. Add\n2. Compare").press("Approve").press("Try again").press("Approve the rest of this plan")
    assert "<strong>draft</strong>" in tab.html
    lines = [line.label.replace("\\", "") for line in tab.app.main.get("status") + list(tab.app.main.expander)]
    assert lines[:2] == ["1. Add · Step 1 · query", "2. Compare · Step 2 · query"]
    assert tab.fill(This="My own words.").press("Approve").turns[0].answer == "My own words."


def test_approvals_stay_on_after_a_restart(serve, open_tab, endpoint, shops):
    endpoint.script(say("Hello."), say("Hello."), sql("SELECT 1"), sql("SELECT 1"))
    tab = open_tab().send("Switched on afterwards")
    tab.app.toggle("confirm").set_value(True)
    tab.draw()
    with IQueryAgent(shops, confirm=True) as agent:
        agent.ask("Asked in a terminal")
    again = serve(db=[shops])()
    for title in ("Switched on afterwards", "Asked in a terminal"):
        assert again.press(title).send("Count").turns[-1].pending.kind == "code"


def test_the_careful_switch_gets_a_second_opinion(open_tab, endpoint):
    own, other = sql("SELECT sum(sales) FROM shops"), sql("SELECT max(sales) FROM shops")
    endpoint.script(own, say("Sales are 1,500."), other, other, say("Sales are 1,500."))
    tab = open_tab()
    tab.app.toggle("careful").set_value(True)
    assert "The other reading" in tab.send("What are the sales?").text


def test_a_cut_stream_is_a_failure(serve, endpoint, shops):
    part = {"id": "a", "created": 0, "model": "m", "object": "chat.completion.chunk"}
    endpoint.otherwise = Raw(events=[{**part, "choices": [{"index": 0, "delta": {"content": "Sales rose by"}}]}])
    tab = serve(db=[shops], model_retries=0)().send("How did sales do?")
    assert "This question failed" in tab.text and "Sales rose by" not in tab.text and tab.buttons("Carry on")


def test_each_table_downloads_its_own_step_or_else_itself(endpoint, shops):
    tables = ["| town | n |\n|-|-|\n| Ayr | 1,200 |\n| Hull | 300 |", "| town | n |\n|-|-|\n| Ayr | 1 |\n| Hull | 1 |"]
    endpoint.script(
        sql("SELECT town, sales FROM shops ORDER BY 1"),
        sql("SELECT town, count(*) AS n FROM shops GROUP BY 1 ORDER BY 1"),
        sql("SELECT town, kind, sales FROM shops"),
        say("\n\n".join([*tables, "| town | n |\n|-|-|\n| Hull | 300 |"])),
    )
    with IQueryAgent(shops) as agent:
        agent.ask("By town?")
        (section,) = sections(thread := agent.thread(), page_labels("en"))
    answer = LinkedAnswer(section.turn.answer, section, thread)
    assert [answer.step_shown(block) for block in answer.blocks if isinstance(block, TableBlock)] == [1, 2, None]


def test_a_small_number_and_a_phone_number_stay_as_they_are(open_tab, endpoint, tmp_path):
    endpoint.script(sql("SELECT share, '+44 20 7946 0958' AS phone, '+cmd(1)' AS code FROM shops"), say("Here."))
    tab = open_tab().send("Shares")
    assert '"format": "plain"' in tab.app.dataframe[0].proto.columns
    written = tab.backend.agent().export(tmp_path / "out.csv", tab.thread_id).read_text()
    assert written.splitlines()[1] == "0.0004,+44 20 7946 0958,'+cmd(1)"


def test_a_deleted_thread_stays_deleted_in_a_stale_tab(open_tab, endpoint, home):
    endpoint.script(say("Hello."))
    stale = open_tab().send("Hi")
    open_tab(thread=stale.thread_id).press("Delete this thread")
    assert "was deleted" in stale.send("Still there?").text
    assert "was deleted" in open_tab(thread=stale.thread_id).text
    assert stale.backend.threads() == [] and not list(home.glob("threads/*"))


def test_undo_and_edit_give_the_question_back(open_tab, endpoint):
    endpoint.otherwise = say("Hello.")
    tab = open_tab().send("First").send("Second").press("Undo")
    assert [turn.question for turn in tab.turns] == ["First"] and tab.app.chat_input[0].proto.value == "Second"
    assert tab.press("Edit and ask again").app.chat_input[0].proto.value == "First"


def test_every_thread_can_be_reached_and_found(open_tab, endpoint):
    endpoint.otherwise = say("Hello.")
    tab = open_tab().upload("pets.csv", "name\nRex\n").send("Oldest").send("What about zebras?")
    for number in range(8):
        tab.backend.agent().ask(f"Question {number}", f"t{number}")
    assert not tab.draw().buttons("Oldest") and tab.press("1 more").buttons("Oldest")
    for wanted in ("ZEBRAS", "pets.csv"):
        tab.fill(Find=wanted).draw()
        assert tab.buttons("Oldest") and not tab.buttons("Question 7")
