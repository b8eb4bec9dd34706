import os
import signal
import sys

import pytest
from hypothesis import settings as hypothesis_settings

from iquery.settings import load_settings
from support import servers
from support.endpoint import Endpoint
from support.shop import make_shop

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis_settings.load_profile("seeded")

# Done at import, so that fixtures of every scope and every child process are blind to the developer's own set-up.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_", "IQUERY_")):
        del os.environ[name]


# A run that was started in the background ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = getattr(getattr(item, "callspec", None), "params", {}).values()
        if {"mariadb", "mysql"} & {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}:
            item.add_marker("mysql")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own IQUERY_HOME, and a working folder with no .env."""
    monkeypatch.setenv("IQUERY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def clear_of_streamlit(monkeypatch):
    """A child would inherit its backend for matplotlib, and run the script that AppTest leaves as `__main__`."""
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def settings(home):
    return load_settings()


@pytest.fixture
def endpoint(monkeypatch):
    """A scripted model on loopback, which this test and its child processes use by default."""
    with Endpoint() as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.url)
        monkeypatch.setenv("IQUERY_MODEL", "scripted")
        yield scripted


@pytest.fixture
def mariadb():
    with servers.scratch_mariadb() as database:
        yield database


@pytest.fixture
def postgres():
    with servers.scratch_postgres() as database:
        yield database


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path / "shop.db")


@pytest.fixture
def new_agent(shop):
    """Makes agents on the shop, and closes them afterwards."""
    from iquery import IQueryAgent

    made = []

    def make(**options):
        made.append(IQueryAgent(**{"db": shop, **options}))
        return made[-1]

    yield make
    for agent in made:
        agent.close()
