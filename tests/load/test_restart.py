"""A server that dies in mid-turn, as the agent's user sees it."""

import getpass
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pymysql
import pytest

from iquery.errors import SetupError
from support import load
from support.endpoint import call, sql
from support.engines import eventually
from support.needs import missing


class OwnMariaDB:
    """A server of this test's own, which ends as in a power cut."""

    def __init__(self, folder):
        program = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin") or missing("no mariadbd")
        (folder / "shop").mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mysql://ann@127.0.0.1:{self.port}/shop"
        self.command = [program, "--no-defaults", f"--datadir={folder}", f"--user={getpass.getuser()}"]
        self.command += ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=own.sock", "--skip-grant-tables"]
        self.command += ["--innodb-log-file-size=8M", "--innodb-buffer-pool-size=16M"]

    def start(self):
        def is_up():
            with suppress(pymysql.OperationalError):
                return self.run("SELECT 1")

        self.process = subprocess.Popen(self.command, stderr=subprocess.DEVNULL)
        eventually(is_up, 100)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def connect(self):
        return closing(pymysql.connect(host="127.0.0.1", port=self.port, user="ann", database="shop", autocommit=True))

    def run(self, statement):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall()


@pytest.fixture
def server(tmp_path):
    own = OwnMariaDB(tmp_path / "server")
    try:
        own.start()
        yield own
    finally:
        own.kill()


def test_a_restart_in_mid_query_fails_the_turn_plainly_and_resume_finishes_it(server, options, endpoint, tmp_path):
    server.run("CREATE TABLE orders AS SELECT seq AS id FROM seq_1_to_100")
    ledger = str(tmp_path / "ledger")
    steps = [call("tally", ledger=ledger, step=1), sql("SELECT SUM(id) AS total FROM orders")]
    endpoint.otherwise = load.following(lambda question: steps)
    held_up = "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting%' AND info LIKE '%AS total%'"

    with load.open_agent({**options, "db": server.url}) as agent, ThreadPoolExecutor(1) as background:
        with server.connect() as blocker:

            def lock_the_table(request):
                blocker.query("LOCK TABLES orders WRITE")
                return steps[1]

            endpoint.script(steps[0], lock_the_table)
            asking = background.submit(agent.ask, "Job", "t")
            eventually(lambda: server.run(held_up), 100)
            server.kill()
        turn = asking.result()
        assert (turn.status, turn.resumable) == ("failed", True)
        assert "lost" in turn.answer and "\n" not in turn.answer
        assert len(endpoint.requests) == 2, "the model was asked to fix an outage"

        too_soon = agent.resume("t")
        assert (too_soon.status, too_soon.resumable) == ("failed", True)
        assert "server is running" in too_soon.answer

        server.start()
        assert agent.resume("t").answer == load.answer(5050)
        assert load.entries(ledger) == [1]
        assert [turn.status for turn in agent.thread("t").turns] == ["answered"]


def test_a_restart_of_the_thread_store_is_one_line_and_resume_finishes_the_turn(server, options, endpoint, tmp_path):
    ledger = str(tmp_path / "ledger")
    steps = [call("tally", ledger=ledger, step=1), sql("SELECT COUNT(*) FROM items")]
    endpoint.otherwise = load.following(lambda question: steps)

    def cut_the_power(request):
        server.kill()
        return steps[1]

    endpoint.script(steps[0], cut_the_power)
    with load.open_agent({**options, "threads": server.url}) as agent:
        with pytest.raises(SetupError, match=r"^The thread store failed.*resume\.$"):
            agent.ask("Job", "t")
        server.start()
        assert agent.resume("t").answer == load.answer(400)
    assert load.entries(ledger) == [1]
