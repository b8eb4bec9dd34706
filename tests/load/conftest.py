import multiprocessing
import multiprocessing.forkserver

import pytest

from support.catalogs import numbered, sqlite_file
from support.needs import ROOT


@pytest.fixture(scope="session")
def forks():
    """A multiprocessing context whose processes start in milliseconds, from a parent that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    lazy = ["jsonschema", "iquery.tools.custom.binding", "iquery.tools.python.worker.workspace"]
    context.set_forkserver_preload(["pytest", "support.load", *lazy, "support.warm"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "tests"))
        multiprocessing.forkserver.ensure_running()
    return context


@pytest.fixture
def options(home, endpoint):
    """An agent's arguments. A forked process has the fork server's environment, so nothing is left to that."""
    items = numbered("items", "i, 'item ' || i, hex(i * 7919) || ' 备注'", 400)
    db = sqlite_file(f"CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, note TEXT); {items}")
    return {"db": db, "home": home, "base_url": endpoint.url, "allow_unconfined": True}
