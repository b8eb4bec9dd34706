import os
import stat
from pathlib import Path

import pytest

from iquery.paths import remove_tree, replacing


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("use", [lambda agent: agent.threads(), lambda agent: agent.dataset()])
@pytest.mark.parametrize("exists", [True, False])
def test_the_home_is_private_whatever_uses_it_first(home, new_agent, use, exists):
    if exists:
        home.mkdir()
        home.chmod(0o755)
    use(new_agent())
    assert mode(home) == 0o700


def test_a_folder_that_everyone_shares_keeps_its_mode_and_what_is_put_there_is_private(home, new_agent):
    home.mkdir()
    home.chmod(0o1777)
    new_agent().ask("How many orders are there?")
    assert mode(home) == 0o1777
    assert [path.name for path in home.iterdir() if mode(path) & 0o077] == []


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o400, 0o666])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, kept):
    (target := tmp_path / "report.html").write_text("old")
    target.chmod(kept)
    with replacing(target) as draft:
        draft.write_text("new")
        assert mode(draft) == 0o600
    assert (target.read_text(), mode(target)) == ("new", kept)


def test_a_tree_of_any_depth_is_removed_and_no_link_is_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").touch()
    (root := tmp_path / "root").mkdir()
    (root / "link").symlink_to(outside)
    (root / "closed").mkdir(mode=0)
    os.chdir(root)
    for _ in range(1500):
        Path("deeper").mkdir()
        os.chdir("deeper")
    os.chdir(tmp_path)
    remove_tree(root)
    assert not root.exists() and (outside / "kept").exists()
