import gzip
import os
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from prompt_toolkit.history import FileHistory

from iquery.errors import DamagedThread
from support.endpoint import say, sql
from support.shop import counted

SECRET = "Quillfeather"


def traces(home):
    found = []
    for path in filter(Path.is_file, home.rglob("*")):
        if "-shm" not in path.name and path.stat().st_size:
            content = path.read_bytes()
            with suppress(OSError, zlib.error):
                content = gzip.decompress(content)
            found += [str(path.relative_to(home))] * (SECRET.encode() in content)
    return found


@pytest.fixture
def people(tmp_path):
    (tmp_path / "people.csv").write_text(f"name,age\n{SECRET},40\nOther,30\n")
    return tmp_path / "people.csv"


def ask_of_people(endpoint, agent, thread):
    endpoint.script(sql("SELECT name FROM people WHERE age = 40"), say(f"It is {SECRET}."))
    assert agent.ask(f"Is it {SECRET}?", thread).status == "answered"


@pytest.mark.parametrize("since", ["nothing", "the file was removed", "the thread moved to other data"])
def test_nothing_of_a_deleted_thread_is_left(endpoint, new_agent, people, home, since):
    agent = new_agent(db=people, project="staff")
    ask_of_people(endpoint, agent, "t")
    agent.export("report.md")
    for typed in (f"Is it {SECRET}?", "two\nlines"):
        FileHistory(home / "history").store_string(typed)
    endpoint.script(*counted())
    new_agent().ask("How many orders?", "other")
    if since == "the file was removed":
        people.unlink()
    elif since != "nothing":
        endpoint.script(*counted())
        new_agent().ask("How many orders?", "t")
    assert {name.split("/")[0] for name in traces(home)} >= {"cache", "projects", "history", "threads.sqlite-wal"}

    new_agent(db=None).delete("t")
    assert traces(home) == []
    assert list(FileHistory(home / "history").load_history_strings()) == ["two\nlines"]
    assert agent.thread("other").turns[0].answer == "There are 37 orders."


def test_cached_data_stays_while_another_thread_uses_it(endpoint, new_agent, people, home):
    agent = new_agent(db=people)
    ask_of_people(endpoint, agent, "first")
    ask_of_people(endpoint, agent, "second")
    cached = traces(home / "cache")
    agent.delete("first")
    assert traces(home / "cache") == cached != []
    agent.delete("second")
    assert traces(home) == []
    ask_of_people(endpoint, agent, "third")


def test_a_workspace_1500_folders_deep_is_deleted(new_agent, home, tmp_path):
    agent = new_agent()
    agent.ask("How many orders are there?", "t")
    (files := home / "threads/t/workspace/files").mkdir(parents=True)
    os.chdir(files)
    for _ in range(1500):
        Path("deeper").mkdir()
        os.chdir("deeper")
    os.chdir(tmp_path)
    agent.delete("t")
    assert not (home / "threads/t").exists()


@pytest.mark.parametrize(
    ("change", "value"),
    [
        ("iquery_turns SET record = ? WHERE thread_id", b"garbage"),
        ("iquery_turns SET record = ? WHERE thread_id", zlib.compress(b'{"steps": 1}')),
        ("checkpoints SET checkpoint = ? WHERE thread_id", b"\xc1garbage"),
        ("checkpoints SET checkpoint = ? WHERE thread_id", b"\x01"),
        ("checkpoints SET metadata = ? WHERE thread_id", b"{"),
    ],
)
def test_a_damaged_thread_says_so_and_spoils_no_other(new_agent, change, value):
    agent = new_agent()
    for thread in ("good", "bad"):
        agent.ask("How many orders are there?", thread)
    new_agent(confirm=True).ask("How many orders are in Paris?", "bad")
    agent.store.backend.execute(f"UPDATE {change} = 'bad'", value)

    with pytest.raises(DamagedThread, match="'bad' is damaged"):
        agent.thread("bad")
    for go_on in (lambda: agent.resume("bad", "approve"), lambda: agent.ask("How many orders are there?", "bad")):
        with pytest.raises(DamagedThread):
            go_on()
    assert [thread.id for thread in agent.threads()] == ["bad", "good"]
    assert agent.thread("good").turns[0].steps[0].rows == [[37]]
    agent.delete("bad")
    assert [thread.id for thread in agent.threads()] == ["good"]
