"""`iquery web` as a process, and a headless Chromium to use it."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from support.cli import IQUERY
from support.needs import missing

PATIENCE_MS = 60_000
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


class Server:
    def __init__(self, *options, env=None):
        command = [IQUERY, "web", "--port", "0", *map(str, options)]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env={**os.environ, **(env or {})}
        )
        said = self.process.stdout.readline()
        found = re.search(r"http://\S+", said)
        assert found, said + self.stop()
        self.link = found[0]
        self.address, self.token = self.link.split("/?token=")
        self.port = urlsplit(self.link).port

    def stop(self):
        """Press Ctrl-C, and return the rest of what it printed."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.communicate(timeout=30)[0]
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.process.returncode is None:
            self.stop()


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_QUIET) as browser:
        yield browser


@contextmanager
def tab(browser, **options):
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}, "locale": "en-US", **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
