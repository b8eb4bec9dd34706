"""Projects, and the findings on top of a report."""

import json

import pytest

from iquery.errors import UsageError
from support.cli import iquery
from support.endpoint import say
from support.shop import counted


def test_a_project_remembers_its_source_and_collects_records_and_reports(endpoint, new_agent, home, tmp_path):
    (tmp_path / "words.md").write_text("## orders\nOne row a parcel sent.\n")
    endpoint.script(*counted() * 2, say("As before, 37."))
    first = new_agent(project="sales", dictionary=tmp_path / "words.md")
    first.ask("How many orders?", "t1")
    first.export(tmp_path / "report.html")

    assert iquery("ask", "Count them", "--project", "sales", "--json").json["steps"][0]["rows"] == [[37]]
    assert "One row a parcel sent." in endpoint.text() and "How many orders?" not in endpoint.text()
    recalling = new_agent(db=None, project="sales", recall=True)
    assert recalling.ask("What did we find?").warnings == []
    assert "How many orders? => There are 37 orders." in endpoint.text()

    folder = home / "projects" / "sales"
    assert json.loads((folder / "threads/t1/turn-0001.json").read_text())["answer"] == "There are 37 orders."
    assert (folder / "reports/t1/report.html").read_text() == (tmp_path / "report.html").read_text()
    assert len(recalling.threads()) == 3 and new_agent(project="other").threads() == []
    recalling.delete("t1")
    assert not (folder / "threads/t1").exists()


def test_a_project_may_begin_with_a_look_at_the_data(new_agent):
    new_agent(project="sales").dataset()
    assert new_agent(db=None, project="sales").sql("SELECT COUNT(*) FROM orders").rows == [[37]]


def test_a_thread_remembers_how_its_files_are_read(new_agent, tmp_path):
    (tmp_path / "days.csv").write_text("day\n01/02/2024\n03/04/2024\n")
    new_agent(db=tmp_path / "days.csv", date_order="dmy").ask("How many rows?", "t1")
    later = new_agent(db=None)
    later.thread_id = "t1"
    assert later.sql("SELECT MIN(day) FROM days").rows == [["2024-02-01"]]


@pytest.mark.parametrize("name", ["../../escaped", "/tmp/escaped", "..", "a/b\\c"])
def test_no_name_reaches_outside_its_folder(endpoint, new_agent, home, name):
    endpoint.script(say("Hello."))
    new_agent(project=name, documents="Some context.").ask("Hi", name)
    assert len(list(home.glob("projects/*/threads/*/turn-0001.json"))) == 1
    assert len(list(home.glob("threads/*/documents.md"))) == 1


def test_recall_needs_a_project(new_agent):
    with pytest.raises(UsageError, match="--project"):
        new_agent(recall=True)


def test_a_summary_passes_the_check_of_figures(endpoint, new_agent, tmp_path):
    agent = new_agent()
    endpoint.script(*counted(), say("- 5,120 orders."), say("- We have 37 orders."), *[say("- 5,120 orders.")] * 2)
    agent.ask("How many orders?")
    corrected = agent.export(tmp_path / "a.md", summarize=True).read_text()
    assert "We have 37 orders." in corrected and "5,120" not in corrected
    assert (
        agent.export(tmp_path / "b.md", summarize=True).read_text().count("5,120") >= 2
    )  # The claim, and its warning.
