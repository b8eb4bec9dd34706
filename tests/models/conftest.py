from contextlib import ExitStack

import pytest

from iquery.events import listening
from iquery.models.model import open_model
from iquery.settings import load_settings


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture
def serve(streamed):
    """Starts a provider's stand-in, and gives it with a model that speaks to it."""
    with ExitStack() as stack:
        stack.enter_context(listening((lambda event: None) if streamed else None))

        def start(kind, name=None, **settings):
            server = stack.enter_context(kind())
            settings = load_settings(
                base_url=server.url, anthropic_base_url=server.url, **{"model_retries": 0, **settings}
            )
            return server, open_model(name or getattr(kind, "model", "scripted"), settings)

        yield start
