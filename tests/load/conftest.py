import pytest

from support.catalogs import numbered, sqlite_file
from support.forks import fork_context


@pytest.fixture
def forks():
    return fork_context()


@pytest.fixture
def options(home, endpoint):
    """An agent's arguments. A forked process has the fork server's environment, so nothing is left to that."""
    items = numbered("items", "i, 'item ' || i, hex(i * 7919) || ' 备注'", 400)
    db = sqlite_file(f"CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, note TEXT); {items}")
    return {"db": db, "home": home, "base_url": endpoint.url, "allow_unconfined": True}
