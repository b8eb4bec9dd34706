"""Call the workspace's tools as the graph does, without a graph."""

import time
import uuid

import psutil

from iquery.checks import check_step
from iquery.paths import thread_folder
from iquery.settings import load_settings
from iquery.tools.extract.tool import extract_tool
from iquery.tools.python.tool import close_workspace, python_tools, workspace_summary
from iquery.tools.result_text import unfenced
from iquery.tools.tool import ToolContext


class Sandbox:
    def __init__(self, thread="t", dataset=None, **settings):
        self.settings, self.dataset = load_settings(**settings), dataset
        self.folder = thread_folder(self.settings.home, thread)
        self.files = self.folder / "workspace" / "files"
        self.snapshot = self.folder / "workspace" / "snapshot"

    def _context(self, step_id=None):
        return ToolContext(self.dataset, self.settings, self.folder, step_id or uuid.uuid4().hex)

    def run(self, code, step_id=None):
        return python_tools()[0].run({"py_code": code}, self._context(step_id))

    def draw(self, code):
        return python_tools()[1].run({"py_code": code}, self._context())

    def extract(self, sql, name="df"):
        step = extract_tool(self.dataset).run({"sql_query": sql, "df_name": name}, self._context())
        return check_step(step, self.dataset)

    def ok(self, code):
        step = self.run(code)
        assert step.status == "ok", step.output
        return unfenced(step.output)

    def error(self, code):
        step = self.run(code)
        assert step.status == "error", step.output
        return unfenced(step.output)

    def pid(self):
        return int(self.ok("__import__('os').getpid()"))

    def summary(self):
        return workspace_summary(self.folder)

    def close(self):
        close_workspace(self.folder)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
