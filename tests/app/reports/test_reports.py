import csv
import re
from html.parser import HTMLParser
from zipfile import ZipFile

import docx
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from iquery import IQueryAgent
from iquery.app.reports import export_thread
from iquery.app.reports.blocks import Span, TableBlock, paragraph
from iquery.app.reports.html import turn_html
from iquery.app.reports.markdown import MarkdownWriter
from iquery.app.reports.options import ExportOptions
from iquery.app.reports.prose import read_prose
from iquery.errors import SetupError, UsageError
from iquery.records import Call, Figure, Finding, Note, Pending, Step, Summary
from support.endpoint import say, sql
from support.shop import COUNT, PARIS
from support.threads import TRICKY, query_step, thread, turn

FORMATS = [".html", ".md", ".docx"]
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CONTRACTS = query_step(
    "SELECT contract, rate FROM rates", ["contract", "rate"], [["Monthly", 0.42709], ["Yearly", 0.11269]]
)


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.tags, self.addresses = "", [], []
        self.feed(re.sub(r"<style>.*?</style>", "", markup, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def read(path):
    """What a reader sees, whatever the format."""
    if path.suffix == ".docx":
        xml = ZipFile(path).read("word/document.xml").decode()
        return Parsed(xml.replace("w:tbl>", "table>").replace("<w:drawing>", "<img>").replace("</w:p>", "\n"))
    text = path.read_text(encoding="utf-8")
    return Parsed(GITHUB.render(text) if path.suffix == ".md" else text)


@pytest.fixture
def export(tmp_path, settings):
    return lambda conversation, name, summary=None, **options: export_thread(
        conversation, tmp_path / name, ExportOptions(**options), dataset=pytest.fail, settings=settings, summary=summary
    )


@pytest.fixture
def chart(tmp_path):
    Image.new("RGB", (80, 40), "blue").save(tmp_path / "chart.png")
    return Step("fig_inter", {"py_code": "plt.bar(kinds, rates)"}, files=[str(tmp_path / "chart.png")])


@pytest.mark.parametrize("kind", FORMATS)
def test_a_report_has_answers_tables_charts_warnings_sources_and_code(export, chart, kind):
    failed = Step("sql_inter", {"sql_query": "SELECT nope"}, "error", "no such column: nope")
    counted = query_step(
        "SELECT count(*) FROM people", ["n"], [[7043]], warnings=[Finding("empty", "Since corrected.")]
    )
    conversation = thread(
        turn("How many?", "There are **7,043**.", failed, counted, figures=[Figure("7,043", "step", [1])]),
        turn(
            "Who leaves?",
            "Monthly customers: 42.7%, or 99 a day.",
            CONTRACTS,
            chart,
            figures=[Figure("42.7%", "step", [0]), Figure("99", "unsupported")],
            warnings=[Finding("fan_out", "The join repeats rows.")],
            notes=[Note("clarification", "By what?"), Note("reply", "By contract")],
        ),
    )
    report = read(export(conversation, f"report{kind}"))
    body, appendix = report.text.split("Appendix")
    for expected in ("1. How many?", "There are 7,043.", "2. Who leaves?", "0.4271", "The join repeats rows."):
        assert expected in body
    for expected in ("Step 2: 7,043", "Step 3: 42.7%", "No source found: 99", "By what? Reply: By contract"):
        assert expected in body
    for expected in ("Step 1 · query · failed", "no such column", "SELECT count(*) FROM people", "plt.bar(kinds"):
        assert expected in appendix
    assert "SELECT" not in body and "Since corrected." not in report.text
    assert report.tags.count("img") == 1


def test_html_needs_no_other_file_and_its_links_lead_to_steps(export, chart):
    path = export(thread(turn("Q", "42.7%", CONTRACTS, chart, figures=[Figure("42.7%", "step", [0])])), "r.html")
    picture, link = read(path).addresses
    assert picture.startswith("data:image/png;base64,")
    assert f'id="{link.removeprefix("#")}"' in path.read_text()


@pytest.mark.parametrize("appendix", [True, False])
def test_each_figure_links_to_its_cell_or_its_working(endpoint, new_agent, appendix):
    endpoint.script(sql(COUNT), say("There are **37**."), sql(PARIS), say("Paris has 23, or 62.2%[=23/37], of the 37."))
    agent = new_agent()
    agent.ask("How many?"), agent.ask("And in Paris?")
    markup = agent.export("r.html", appendix=appendix).read_text()
    links = re.findall(r'<a href="#([\w-]+)" title="[^"]*">(?:<strong>)?([\d.%]+)', markup)
    targets = dict(re.findall(r' id="([\w-]+)">([^<]*)', markup))
    assert [text for _, text in links] == ["37", "23", "62.2%", "37"]
    assert all(targets[name].startswith(text) for name, text in links)
    assert [name.startswith("cell") for name, _ in links] == [appendix, appendix, False, appendix]
    assert "= 23 / 37" in targets[links[2][0]]
    markdown = agent.export("r.md", appendix=appendix).read_text()
    assert "Paris has 23, or 62.2%, of the 37." in markdown and ('href="#cell' in markdown) == appendix
    for text in (markup, markdown):
        assert all(f'id="{name}"' in text for name in re.findall(r'href="#([\w-]+)', text))
    xml = ZipFile(agent.export("r.docx", appendix=appendix)).read("word/document.xml").decode()
    anchors = re.findall(r'w:anchor="(\w+)"', xml)
    assert len(anchors) >= 4 and set(anchors) <= set(re.findall(r'w:name="(\w+)"', xml))
    assert len(pypdf.PdfReader(agent.export("r.pdf", appendix=appendix)).pages[0]["/Annots"]) == len(anchors)


def test_markdown_keeps_its_charts_beside_it(export, chart, tmp_path):
    (address,) = read(export(thread(turn("Q", "A", chart)), "my report.md")).addresses
    assert (tmp_path / address.replace("%20", " ")).read_bytes() == (tmp_path / "chart.png").read_bytes()


@pytest.mark.parametrize("content", [None, b"not a picture", b"\x89PNG\r\n\x1a\nbroken"])
def test_a_lost_chart_is_said_to_be_lost(export, chart, tmp_path, content):
    (tmp_path / "chart.png").write_bytes(content) if content else (tmp_path / "chart.png").unlink()
    assert "The chart of step 1 can no longer be read" in read(export(thread(turn("Q", "A", chart)), "r.docx")).text


@pytest.mark.parametrize("labels", [("Monthly", "Yearly"), ("按月", "按年")])
def test_a_table_that_the_answer_holds_is_not_shown_again(export, labels):
    answer = "| kind | churn |\n|---|---|\n| {} | 42.7% |\n| {} | 11.3% |".format(*labels)
    figures = [Figure("42.7%", "step", [0]), Figure("11.3%", "step", [0])]
    assert read(export(thread(turn("Q", answer, CONTRACTS, figures=figures)), "r.html")).tags.count("table") == 1


def test_another_table_in_the_answer_does_not_hide_the_result(export):
    report = read(export(thread(turn("Q", "| idea |\n|---|\n| discounts |", CONTRACTS)), "r.html"))
    assert "Monthly" in report.text.split("Appendix")[0]


def test_a_cut_table_says_so(export):
    wide = query_step("SELECT *", [f"c{n}" for n in range(20)], [[n] * 20 for n in range(100)], row_count=7043)
    assert (
        "first 25 of 7,043 rows. The first 12 of 20 columns." in read(export(thread(turn("Q", "A", wide)), "r.md")).text
    )


def test_numbers_are_tidied_but_keys_and_tiny_values_are_kept(export):
    row = [2024, 12345678901234567891, 1234567, 1234567.891, 0.0000123]
    step = query_step("SELECT *", ["year", "customer_id", "total", "mean", "p"], [row])
    cells = [
        cell.text for cell in docx.Document(export(thread(turn("Q", "A", step)), "r.docx")).tables[0].rows[1].cells
    ]
    assert cells == ["2024", "12345678901234567891", "1,234,567", "1,234,567.89", "1.23e-05"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_chinese_thread_has_chinese_labels_and_its_summary_on_top(export, kind):
    conversation = thread(turn("有多少客户？", "很多", CONTRACTS), turn("各合同的流失率？", "见表", CONTRACTS))
    summary = Summary("月付为42.7%。", [Figure("42.7%", "step", [1])], [Finding("empty", "留意")], "scripted")
    text = read(export(conversation, f"报告{kind}", summary=summary)).text
    order = [text.index(part) for part in ("主要发现", "月付为42.7%", "留意", "步骤 2：42.7%", "1. 有多少客户", "附录")]
    assert order == sorted(order)
    assert "Step" not in text


@pytest.mark.parametrize("kind", FORMATS)
def test_a_report_names_no_account_server_or_folder(export, kind):
    places = ["mysql://ann:***@inner.example/shop?ssl_key=***", "/home/ann/sales.csv"]
    text = read(export(thread(turn("Q", "A"), db=places), f"r{kind}")).text
    assert "Data: shop, sales.csv" in text
    assert "ann" not in text and "inner" not in text


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("text", TRICKY)
def test_text_stays_text(export, kind, text):
    step = query_step(f"SELECT '\n```\n{text}'", [text], [[text], ["\x1b[2J\x00\ud800\ufffe"]])
    asked = turn(text, text, step, warnings=[Finding("empty", text)], plan=[text])
    report = read(export(thread(asked, turn("Q", "A"), project=text, db=["a.csv"]), f"r{kind}"))
    assert report.text.count(text) >= 9  # Title, two headings, answer, warning, column, cell, plan and code.
    assert not {"script", "img", "em", "s"} & set(report.tags)
    assert not report.addresses
    assert "\x1b" not in report.text


def test_values_that_the_built_in_analyst_quotes_come_out_as_they_are(tmp_path):
    values = [*TRICKY, "a|b", "**loud**", "back`tick", "C:\\temp\\*"]
    with (tmp_path / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "topic"), *enumerate(values * 2)])
    with IQueryAgent(tmp_path / "notes.csv") as agent:
        assert agent.ask("Count the notes by topic").status == "answered"
        report = read(agent.export("r.html"))
    assert [value for value in values if value not in report.text] == []
    assert report.tags.count("table") == 2  # The answer's, and in the appendix the cells that it links to.


@given(st.text("\\`*_[]()<>!#|~$&;:-+=.1a \n", max_size=14).filter(str.strip), st.booleans())
def test_any_text_comes_back_from_markdown_as_it_was(text, for_notebook):
    blocks = [paragraph(text), TableBlock([[Span(text)]], [[[Span(text)]]], [False])]
    parsed = Parsed(GITHUB.render(MarkdownWriter(for_notebook=for_notebook).blocks(blocks)))
    assert parsed.text.split() == text.split() * 3
    assert set(parsed.tags) <= {"p", "br", "span", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize(
    ("markdown", "spans"),
    [
        ("为**26.5%**的", [Span("为"), Span("26.5%", bold=True), Span("的")]),
        ("*so* `a*b*`", [Span("so", italic=True), Span(" "), Span("a*b*", code=True)]),
        (r"\*\*not\*\* 2**3 and 4**5, COUNT(*) or COUNT(*)", [Span("**not** 2**3 and 4**5, COUNT(*) or COUNT(*)")]),
    ],
)
def test_emphasis_is_read_as_it_was_meant(markdown, spans):
    assert read_prose(markdown)[0].line == spans


def test_turns_that_gave_no_answer_say_why(export):
    pending = Pending("p", "code", "", ["approve"], calls=[Call("sql_inter", {"sql_query": "SELECT 41"})])
    conversation = thread(
        turn("Ages?", "There is no age.", status="declined"),
        turn("Stop", None, status="cancelled"),
        turn("Count", None, status="waiting", pending=pending),
    )
    text = read(export(conversation, "r.html", turns=[1, 2, 3])).text
    for expected in ("Not answered", "There is no age.", "Cancelled", "This code waits for approval", "SELECT 41"):
        assert expected in text
    by_default = read(export(conversation, "r.html")).text
    assert "SELECT 41" in by_default and "Ages?" not in by_default and "Stop" not in by_default


@pytest.mark.parametrize("kind", FORMATS)
def test_a_report_has_the_chosen_turns_and_title_and_may_lack_the_appendix(export, kind):
    turns = [turn(f"Ask {name}", "42.7%", CONTRACTS, figures=[Figure("42.7%", "step", [0])]) for name in "ABC"]
    report = read(export(thread(*turns), f"r{kind}", turns=[3, 1], title="March <close>", appendix=False))
    order = [report.text.index(part) for part in ("March <close>", "1. Ask C", "Step 3", "2. Ask A", "Step 1")]
    assert order == sorted(order)
    assert not [part for part in ("Ask B", "Appendix", "SELECT") if part in report.text]


def test_a_pdf_has_chinese_and_charts_and_keeps_text_as_text_and_headers_on_each_page(export, chart):
    texts = [*TRICKY, '#read("report.json") @x <y> $ // no']
    long = query_step("SELECT '合同'", ["合同类型", "n"], [["月付 " * 40, number] for number in range(25)])
    conversation = thread(turn("各合同的流失率？", "**月付**最高。", long, chart), turn("Q", "\n\n".join(texts)))
    pages = pypdf.PdfReader(export(conversation, "r.pdf", title="三月\ud800\x00")).pages
    first, second, *_ = read_out = ["".join(page.extract_text().split()) for page in pages]
    assert "三月" in first and "各合同的流失率" in first and "月付最高" in first
    assert "合同类型" in first and "合同类型" in second
    assert [text for text in texts if "".join(text.split()) not in "".join(read_out)] == []
    assert sum(len(page.images) for page in pages) == 1


def test_in_word_no_row_splits_and_the_header_repeats(export):
    (table,) = docx.Document(export(thread(turn("Q", "A", CONTRACTS)), "r.docx")).tables
    settings = [re.findall("w:(cantSplit|tblHeader)", row._tr.xml) for row in table.rows]
    assert settings == [["cantSplit", "tblHeader"], ["cantSplit"], ["cantSplit"]]


def test_ranges_of_an_answer_are_styled_wherever_they_stand():
    answer = "1. 1 or **12** \\* 12\r\n   and 12\n\n```\n12\n```\n| a | b |\n|---|---|\n| 12 | 12 |"
    ranges = [(*found.span(), {"hint": str(at)}) for at, found in enumerate(re.finditer("12", answer))]
    items, _, table = read_prose(answer, ranges)
    spans = [*items.items[0][0].line, *table.rows[0][0], *table.rows[0][1]]
    assert [(span.text, span.hint) for span in spans if span.hint] == [("12", hint) for hint in "01245"]


def test_jupyter_shows_a_turn_with_scoped_styles():
    pending = Pending("p", "clarification", "Which <b>one</b>?", ["reply", "quit"], options=["This", "That"])
    markup = turn_html(turn("Q", None, CONTRACTS, status="waiting", pending=pending))
    for expected in ("Which <b>one</b>?", "That", "agent.resume('t', decision)", "reply, quit", "SELECT contract"):
        assert expected in Parsed(markup).text
    rules = re.sub(r"/\*.*?\*/", "", re.search("<style>(.*)</style>", markup, re.S)[1])
    selectors = [selector for group in re.findall(r"([^{}]+)\{", rules) for selector in group.split(",")]
    assert selectors and all(selector.strip().startswith(".iquery") for selector in selectors)


@pytest.mark.parametrize(
    ("name", "more", "advice"),
    [
        ("r.odt", {}, ".html, .pdf, .docx"),
        ("r.html", {"turns": [2]}, "no turn 2: this thread has 1"),
        ("r.html", {"turns": [0]}, "no turn 0"),
        ("r.html", {"turns": []}, "No turn was chosen"),
        ("r.html", {"step": 1}, ".csv or .xlsx"),
        ("r.csv", {"summarize": True}, "no place for a summary"),
        ("r.csv", {"step": 2}, "Choose one of: 1"),
    ],
)
def test_an_export_that_cannot_work_is_refused(export, tmp_path, name, more, advice):
    with pytest.raises(UsageError, match=advice):
        export(thread(turn("Q", "A", CONTRACTS), db=[str(tmp_path / "data.csv")]), name, **more)
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_be_written_is_one_line(export, tmp_path):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(SetupError, match="Cannot write"):
        export(thread(turn("Q", "A")), "taken.html")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.html"]
