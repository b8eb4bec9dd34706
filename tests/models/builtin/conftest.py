import pytest

from iquery.models.builtin.domain import Domain
from support import engines
from support.library import library


@pytest.fixture(scope="session")
def on_sqlite(tmp_path_factory):
    with library("sqlite", tmp_path_factory.mktemp("library")) as opened:
        yield opened


@pytest.fixture(scope="session")
def dataset(on_sqlite):
    return on_sqlite[2]


@pytest.fixture(scope="session")
def domain(dataset):
    return Domain.of(dataset.primary)


@pytest.fixture(scope="module", params=engines.LOCAL)
def on_each_engine(request, tmp_path_factory):
    with library(request.param, tmp_path_factory.mktemp("library")) as opened:
        yield opened
