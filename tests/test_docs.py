"""The manual is true: its examples run, and it names every command, option and setting."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

from iquery.app.cli import app
from iquery.app.terminal.chat import COMMANDS
from iquery.graph import build_graph
from iquery.settings import Settings
from support.cli import iquery
from support.needs import ROOT

PAGES = [*ROOT.glob("README*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console_examples_print_what_they_show(page):
    """In a `console` block, `$ ` starts a command, and each other line is part of what it prints."""
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ iquery (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            run = iquery(*shlex.split(command, comments=True))
            assert run.status in (0, 3), run.err
            for part in filter(None, map(str.strip, re.split(r"\n|…", shown))):
                assert part in run.out + run.err


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs/cli.md").read_text()
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`iquery {name}" in manual
        assert [
            p.opts[0] for p in command.params if p.opts[0].startswith("-") and not any(o in manual for o in p.opts)
        ] == []
    assert [name for name in COMMANDS if f"`{name.split()[0]}" not in manual] == []


def test_every_setting_is_documented():
    variables = {field.validation_alias or f"IQUERY_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)) == variables


def test_the_drawing_is_the_graph():
    edges = build_graph().get_graph().edges
    targets = {edge.source: sorted(other.target for other in edges if other.source == edge.source) for edge in edges}
    drawing = "flowchart TD\n" + "".join(f"  {node} --> {' & '.join(targets[node])}\n" for node in sorted(targets))
    assert blocks(ROOT / "docs/architecture.md", "mermaid") == [drawing], drawing


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    links = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
