import pytest

from support.workspace import Bench


@pytest.fixture
def new_bench():
    made = []

    def make(*args, **settings):
        made.append(Bench(*args, **settings))
        return made[-1]

    yield make
    for bench in made:
        bench.close()
        if bench.dataset:
            bench.dataset.close()


@pytest.fixture
def bench(new_bench):
    return new_bench()


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """One worker for a module's tests, which spares each the import of pandas."""
    shared = Bench(home=tmp_path_factory.mktemp("home"), max_rows=50)
    yield shared
    shared.close()
