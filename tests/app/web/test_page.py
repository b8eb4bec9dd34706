import csv
import threading
import zipfile
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from iquery import IQueryAgent
from support.browser import Server, chromium, tab
from support.endpoint import Endpoint, call, calls, say, sql
from support.needs import shared
from support.threads import TRICKY


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with tab(browser) as opened:
        yield opened


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    """One server for the tests that don't restart it, with a scripted model."""
    home = tmp_path_factory.mktemp("home")
    with Endpoint() as model:
        env = {"IQUERY_HOME": str(home), "OPENAI_BASE_URL": model.url, "IQUERY_MODEL": "scripted"}
        with Server(env=env) as server, IQueryAgent(home=home, base_url=model.url, model="scripted") as agent:
            server.model, server.agent = model, agent
            yield server


@pytest.fixture
def site(shared_site):
    shared_site.model._script.clear()
    return shared_site


def ask(page, question):
    box = page.get_by_placeholder("Ask about your data")
    box.fill(question)
    box.press("Enter")


def button(page, name):
    """By its text, whatever its icon."""
    return page.get_by_role("button").filter(has=page.get_by_text(name, exact=True), visible=True)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()


def thread_of(page):
    return parse_qs(urlsplit(page.url).query)["thread"][0]


def test_from_an_upload_to_a_report_across_a_reload_and_a_restart(page, endpoint):
    query = "SELECT Contract, count(*) AS customers FROM telco_customer_churn GROUP BY Contract ORDER BY 2 DESC"
    drawing = "plt.bar(kinds.Contract, kinds.customers)"
    endpoint.script(
        call("extract_data", sql_query=query, df_name="kinds"),
        call("fig_inter", py_code=drawing),
        say("Month-to-month leads, with 3,875 customers."),
    )
    with Server() as server:
        page.goto(server.link)
        page.locator("input[type=file]").set_input_files(shared("telco/Telco-Customer-Churn.csv"))
        expect(page.get_by_text("7,043 rows")).to_be_visible()
        page.get_by_text("Confirm: approve code").click()
        page.wait_for_url("**confirm=1*")
        ask(page, "Chart the customers by contract")
        expect(page.get_by_role("textbox", name="extract · kinds")).to_have_value(query)
        page.reload()
        button(page, "Approve and run").click()
        expect(page.get_by_role("textbox", name="chart")).to_have_value(drawing)
        page.get_by_placeholder("What to change in the code").fill("Not sent yet")
        assert "Traceback" not in server.stop()
        expect(page.locator("body.offline")).to_have_count(1)

    with Server("--port", server.port) as again:
        page.get_by_label("Token").fill(again.token)
        page.keyboard.press("Enter")
        expect(page.get_by_placeholder("What to change in the code")).to_have_value("Not sent yet")
        page.get_by_role("textbox", name="chart").fill(f"{drawing}\nplt.title('Edited by hand')")
        button(page, "Approve and run").click()
        expect(page.get_by_role("img", name="Chart from step 2")).to_be_visible()
        expect(page.get_by_text("Month-to-month leads, with 3,875 customers.")).to_be_visible()
        button(page, "Export").click()
        page.get_by_role("textbox", name="Title").fill("Contracts in short")
        page.wait_for_timeout(1500)  # The title reaches the server once typing has paused.
        report = download(page, "Web page (.html)").read_text()
        packed = zipfile.ZipFile(download(page, "Markdown (.md)")).namelist()

    assert "<h1>Contracts in short" in report and "Edited by hand" in report and "data:image/png" in report
    assert "Edited by hand" in endpoint.text()
    assert sorted(name.rpartition(".")[2] for name in packed if "." in name) == ["md", "png"]


def test_text_stays_text(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    prose = "\n\n".join(TRICKY)
    cells = ", ".join("'{}' AS \"{}\"".format(text.replace("'", "''"), text) for text in TRICKY)
    site.model.script(
        calls(("sql_inter", {"sql_query": f"SELECT {cells}"}), (TRICKY[2], {}), text=prose),
        call("ask_user", question=prose, options=TRICKY),
    )
    page.goto(site.link)
    ask(page, TRICKY[2])
    form = page.locator(".st-key-pause")
    expect(form.get_by_text(TRICKY[-1])).to_have_count(2)
    for text in TRICKY:
        assert form.inner_text().replace("\u2060", "").count(text) == 2  # In the question, and on a button.

    site.model.otherwise = say(prose)
    form.get_by_role("button", name="$5 and $10").click()
    expect(button(page, "Export")).to_be_visible()
    expect(page.get_by_placeholder("Ask about your data")).to_be_focused()
    for text in TRICKY:
        expect(page.get_by_text(text, exact=True).filter(visible=True).first).to_be_visible()
    expect(button(page, TRICKY[2])).to_be_visible()
    assert page.locator(".katex, img, a[href*=followed], del").count() == 0
    assert page.title() == "iQuery"
    assert not [url for url in asked if "fetched" in url or not url.startswith((site.address, "blob:", "data:"))]


def test_steps_show_as_they_happen_and_a_reload_does_not_stop_them(page, site):
    go_on = threading.Event()
    site.model.script(
        sql("SELECT * FROM user_payments"), lambda request: go_on.wait(120) and say("There are 123,456 of them.")
    )
    site.model.otherwise = say("There are 123,456 of them.")
    page.goto(site.link)
    ask(page, "List the payments")
    expect(page.get_by_text("Step 1 · query")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Step 1 · query")).to_be_visible()
    expect(button(page, "Stop")).to_be_visible()
    go_on.set()
    expect(page.locator("mark").first).to_be_visible()
    expect(page.locator(".callout.warning").filter(has_text="123,456", visible=True)).to_be_visible()
    with download(page, "CSV").open(newline="") as file:
        assert len(list(csv.DictReader(file))) == 7043


def test_stop_ends_an_endless_query(page, site):
    site.model.script(sql("WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT max(n) FROM up"))
    page.goto(site.link)
    ask(page, "Count for ever")
    expect(page.get_by_text("RECURSIVE")).to_be_visible()
    button(page, "Stop").click()
    expect(button(page, "Carry on")).to_be_visible(timeout=20_000)
    assert site.agent.thread(thread_of(page)).turns[0].status != "answered"


def test_a_download_that_cannot_be_made_says_why(page, site):
    site.model.script(sql("SELECT hex(zeroblob(20000)) AS long"), say("It is long."))
    page.goto(f"{site.link}&thread={site.agent.ask('A long value', 'long').thread_id}")
    button(page, "Excel").click()
    expect(page.get_by_text("characters a cell. Export to .csv.")).to_be_visible()


def test_in_chinese_with_no_model_a_figure_opens_its_cell_and_the_answer_is_copied(browser):
    with Server() as server, tab(browser, locale="zh-CN", permissions=["clipboard-read", "clipboard-write"]) as page:
        page.goto(server.link)
        page.locator(".st-key-examples button").first.click()
        figure = page.locator('p a[href^="#figure-"]').first
        figure.click()
        expect(page.locator(".working:popover-open td strong")).to_contain_text(figure.inner_text()[:4])
        page.keyboard.press("Escape")
        expect(page.locator(".working:popover-open")).to_have_count(0)
        page.get_by_role("button", name="复制").click()
        assert "问题理解为" in page.evaluate("navigator.clipboard.readText()")
        button(page, "撤销").click()
        expect(page.get_by_placeholder("就你的数据提问")).to_be_focused()
