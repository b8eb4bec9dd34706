import pytest

from support.workspace import Sandbox


@pytest.fixture
def new_sandbox():
    made = []

    def make(*args, **settings):
        made.append(Sandbox(*args, **settings))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.close()
        if sandbox.dataset:
            sandbox.dataset.close()


@pytest.fixture
def sandbox(new_sandbox):
    return new_sandbox()


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """One worker for a module's tests, which spares each the import of pandas."""
    shared = Sandbox(home=tmp_path_factory.mktemp("home"), max_rows=50)
    yield shared
    shared.close()
