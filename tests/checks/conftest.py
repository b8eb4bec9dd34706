from contextlib import ExitStack, closing

import pytest

from iquery.checks.sql import probes
from iquery.data.dataset import open_dataset
from iquery.settings import load_settings
from support.checking import write_file


@pytest.fixture
def sqlite_catalog(tmp_path):
    with ExitStack() as stack:

        def catalog(statements, dictionaries=(), **settings):
            path = write_file(tmp_path / "own.sqlite", statements)
            return stack.enter_context(closing(open_dataset(path, dictionaries, load_settings(**settings)))).primary

        yield catalog


@pytest.fixture(autouse=True)
def patient_probes(monkeypatch):
    """A busy machine must not turn a finding into a time-out."""
    for limit in ("LEAST_SECONDS", "SCREEN_SECONDS"):
        monkeypatch.setattr(probes, limit, 30)
