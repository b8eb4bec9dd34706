"""The endpoint, the rows and the contenders' processes. The endpoint runs here, where no CPU is counted."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.peers.install import python_for
from benchmarks.peers.model import ScriptedModel
from benchmarks.peers.workload import dictionary_text
from iquery.data.demo import demo_database
from support.endpoint import Endpoint

CONTENDERS = ("iquery", "langchain", "vanna")


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float

    @classmethod
    def median(cls, costs):
        return cls(median(cost.cpu for cost in costs), median(cost.wall for cost in costs))


class Arena:
    def __init__(self, folder, endpoint):
        self.folder, self.endpoint = folder, endpoint
        self.model = endpoint.otherwise = ScriptedModel()
        self.db, self.dictionary = demo_database(folder), folder / "dictionary.md"
        self.dictionary.write_text(dictionary_text(), encoding="utf-8")

    def new_home(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def expect(self, question, rows=None):
        """Ready the model for a question, and return the right answer."""
        if rows is None:
            with closing(sqlite3.connect(self.db)) as connection:
                rows = connection.execute(question.queries[-1]).fetchall()
        self.endpoint.requests.clear()
        self.endpoint.headers.clear()
        return self.model.expect(question, rows)

    def command(self, name, **options):
        given = {"db": self.db, **({"dictionary": self.dictionary} if name == "iquery" else {}), **options}
        script = Path(__file__).with_name("contenders") / f"with_{name}.py"
        return [python_for(name), script, json.dumps(given, default=str)]

    @contextmanager
    def process(self, command, home):
        """It inherits no key, proxy or tracing, and Python is free to keep bytecode."""
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "IQUERY_HOME": str(home), "LANG": "C.UTF-8"}
        env |= {"OPENAI_BASE_URL": self.endpoint.url, "OPENAI_API_KEY": "none"}
        env |= {"LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1", "ANONYMIZED_TELEMETRY": "false"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(command, cwd=home, env=env, stderr=errors, **pipes) as process,
        ):
            try:
                yield Contender(self, process, errors, home)
            finally:
                process.kill()

    def start(self, name, home=None, **options):
        return self.process(self.command(name, **options), home or self.new_home())

    @contextmanager
    def start_all(self):
        with ExitStack() as running:
            yield {name: running.enter_context(self.start(name)) for name in CONTENDERS}

    def cold_start(self, command, home, question):
        """From the start of a process to its answer, and that answer."""
        started = time.perf_counter()
        with self.process(command, home) as contender:
            answer = contender.send(question.text)["answer"]
            wall, times = time.perf_counter() - started, psutil.Process(contender.process.pid).cpu_times()
        return Cost(times.user + times.system + times.children_user + times.children_system, wall), answer


class Contender:
    def __init__(self, arena, process, errors, home):
        self.arena, self.process, self.errors, self.home = arena, process, errors, home

    def send(self, text, thread=None):
        print(json.dumps({"question": text, "thread": thread or uuid.uuid4().hex}), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            self.errors.seek(0)
            raise RuntimeError(f"{self.process.args[1]} ended:\n{self.errors.read()}")
        return json.loads(line)

    def ask(self, question, thread=None, rows=None):
        """With no thread: on a new one. A wrong answer ends the benchmark."""
        right = self.arena.expect(question, rows)
        reply = self.send(question.text, thread)
        assert reply["answer"] == right, reply["answer"]
        return Cost(reply["cpu"], reply["wall"])


@contextmanager
def open_arena():
    with tempfile.TemporaryDirectory(prefix="iquery-benchmark-") as folder, Endpoint() as endpoint:
        yield Arena(Path(folder), endpoint)
