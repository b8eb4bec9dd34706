"""What a project's folder holds as its threads go on."""

import json

import pytest

from iquery.errors import SetupError
from iquery.nodes.turn.steps import load_step
from iquery.records import Step, Thread
from support.endpoint import say, sql
from support.shop import COUNT, make_shop


def test_an_old_thread_does_not_take_the_project_back_to_its_source(endpoint, new_agent, tmp_path):
    endpoint.otherwise = say("Done.")
    new_agent(project="p").ask("Hi", "old")
    new_agent(project="p", db=make_shop(tmp_path / "newer.db")).ask("Hi", "new")
    new_agent(db=None).ask("Again", "old")
    assert new_agent(project="p").project.source()["db"] == [str(tmp_path / "newer.db")]


def test_a_pause_that_a_new_question_cancels_is_recorded_so(endpoint, new_agent):
    agent = new_agent(project="p", confirm=True)
    endpoint.script(sql(COUNT), say("Hello."))
    agent.ask("How many?")
    agent.ask("Hi")
    records = sorted(agent.project.folder.rglob("turn-*.json"))
    assert [json.loads(record.read_bytes())["status"] for record in records] == ["cancelled", "answered"]


def test_a_project_file_of_the_wrong_shape_is_named(new_agent):
    folder = new_agent(project="p").project.folder
    folder.mkdir(parents=True)
    (folder / "project.json").write_text('{"db": "shop.db"}')
    with pytest.raises(SetupError, match=r"project\.json"):
        new_agent(project="p")


def test_an_upload_does_not_become_the_projects_source(endpoint, new_agent, home, shop):
    endpoint.otherwise = say("Done.")
    new_agent(project="p").ask("Hi")
    (home / "threads/t2").mkdir(parents=True)
    new_agent(project="p", db=make_shop(home / "threads/t2/upload.db")).ask("Hi", "t2")
    assert new_agent(project="p").project.source()["db"] == [str(shop)]


def test_a_markdown_report_is_kept_with_its_pictures(new_agent, tmp_path):
    (tmp_path / "r_files").mkdir()
    for name in ("r.md", "r_files/1.png"):
        (tmp_path / name).write_text(name)
    project = new_agent(project="p").project
    project.keep_report(Thread("t1"), tmp_path / "r.md")
    assert (project.folder / "reports/t1/r_files/1.png").read_text() == "r_files/1.png"


def test_pictures_follow_a_moved_home(home):
    stored = Step("fig_inter", {}, files=["/old/threads/t1/figures/a.png", "/elsewhere/b.png"]).to_dict()
    assert load_step(stored, home / "threads/t1").files == [str(home / "threads/t1/figures/a.png"), "/elsewhere/b.png"]
