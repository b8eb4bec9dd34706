import os
import zlib
from pathlib import Path

import pytest

from iquery.errors import DamagedThread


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
    if change.startswith("checkpoints"):
        for go_on in (lambda: agent.resume("bad", "approve"), lambda: agent.ask("How many orders?", "bad")):
            with pytest.raises(DamagedThread):
                go_on()
    else:
        assert agent.resume("bad", "approve").status == "answered"
    assert [thread.id for thread in agent.threads()] == ["bad", "good"]
    assert agent.thread("good").turns[0].steps[0].rows == [[37]]
    agent.delete("bad")
    assert [thread.id for thread in agent.threads()] == ["good"]
