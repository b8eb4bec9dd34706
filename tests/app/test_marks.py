"""What the check did not accept is marked where it stands."""

import io
import re

import docx
import pypdf
import pytest
from rich.console import Console

from iquery.app.reports import export_thread
from iquery.app.reports.html import turn_html
from iquery.app.reports.options import ExportOptions
from iquery.app.terminal.render import show_outcome
from iquery.checks import check_answer
from iquery.records import Figure, Turn
from support.threads import query_step, thread

STEPS = [query_step("SELECT shop, paid FROM t", ["shop", "paid"], [["North", 812], ["South", 455]])]
CHECKED = check_answer(
    "**South** has the highest sales, not 812.\n\n| Shop | Paid |\n|---|---|\n| North | 455 |\n| South | 455 |", STEPS
)
TURN = Turn("t1", "answered", CHECKED.text, steps=STEPS, number=1, figures=CHECKED.figures, claims=CHECKED.claims)


def printed(turn, **options):
    screen = Console(file=io.StringIO(), width=100, **options)
    show_outcome(screen, turn)
    return screen.file.getvalue()


def test_a_pipe_gets_the_marks_as_text():
    assert "**South** has the highest[?] sales" in printed(TURN)
    assert "| North | 455[?] |\n| South | 455 |" in printed(TURN)


def test_a_terminal_also_colours_them():
    coloured = re.findall(
        r"30;43m(.*?)\x1b", printed(TURN, force_terminal=True, color_system="standard", no_color=False)
    )
    assert "".join(coloured) == "South has the highest[?]455[?]"


def test_the_page_gives_the_reason_under_the_pointer():
    assert re.search(r'<mark title="455 belongs to South[^"]*">455', turn_html(TURN))


def test_a_figure_of_format_1_is_found_by_its_text():
    old = Turn("t1", "answered", "Of 1,600 or 600.5, 600 left.", figures=[Figure("600", "unsupported")])
    assert "Of 1,600 or 600.5, 600[?] left." in printed(old)


@pytest.mark.parametrize("kind", ["html", "md", "docx", "pdf", "ipynb"])
def test_every_report_has_them(kind, tmp_path, settings):
    path = tmp_path / f"report.{kind}"
    export_thread(thread(TURN), path, ExportOptions(), dataset=lambda: None, settings=settings)
    if kind == "docx":
        text = " ".join(
            run.text
            for paragraph in docx.Document(path).paragraphs
            for run in paragraph.runs
            if run.font.highlight_color
        )
    else:
        text = pypdf.PdfReader(path).pages[0].extract_text() if kind == "pdf" else path.read_text(encoding="utf-8")
    assert re.search(r"has the highest(\[|\\\[|&#91;|\\\\\[)\?", text)
