"""The page without a browser: Streamlit's AppTest draws it, over a real backend."""

import html
import re

import pytest
from streamlit.testing.v1 import AppTest

from iquery.app.web.backend import WebBackend
from support.engines import eventually


def script(backend):
    from iquery.app.web.page import show_page

    show_page(backend)


class Tab:
    def __init__(self, backend, **address):
        self.backend, self.app = backend, AppTest.from_function(script, args=(backend,), default_timeout=120)
        self.app.query_params.update(address)
        self.draw()

    @property
    def thread_id(self):
        given = self.app.query_params["thread"]
        return given if isinstance(given, str) else given[0]

    @property
    def turns(self):
        return self.backend.agent().thread(self.thread_id).turns

    @property
    def html(self):
        bodies = (element.proto.body for element in self.app.main.get("html"))
        return "\n".join(body for body in bodies if not body.startswith(("<style>", "<script>")))

    @property
    def text(self):
        return html.unescape(re.sub("<[^>]*>", "", self.html))

    def draw(self, *, wait=True):
        self.app.run()
        if wait and (self.backend.job(self.thread_id) or self.buttons("Stop") or self.buttons("停止")):
            eventually(lambda: not self.backend.job(self.thread_id), 120)
            self.app.run()
        assert not self.app.exception
        assert "Unexpected" not in self.text and "意外错误" not in self.text
        return self

    def buttons(self, name):
        return [button for button in self.app.button if re.sub(r"[\\\u2060]", "", button.label) == name]

    def press(self, name, **options):
        self.buttons(name)[-1].click()
        return self.draw(**options)

    def fill(self, **values):
        """By the start of each field's label."""
        for start, value in values.items():
            fields = [*self.app.text_input, *self.app.number_input, *self.app.text_area, *self.app.selectbox]
            next(field for field in fields if field.label.startswith(start)).set_value(value)
        return self

    def send(self, text, **options):
        self.app.chat_input[0].set_value(text)
        return self.draw(**options)

    def upload(self, name, text):
        self.app.file_uploader[0].set_value([(name, text.encode(), "text/csv")])
        return self.draw()

    def view(self, name):
        self.app.button(f"view-{name}").click()
        return self.draw()


@pytest.fixture
def serve():
    """Each call is a start of the server. It gives a function that opens a tab."""
    backends = []

    def start(**options):
        backends.append(backend := WebBackend(**options))
        return lambda **address: Tab(backend, **address)

    yield start
    for backend in backends:
        backend.close()
