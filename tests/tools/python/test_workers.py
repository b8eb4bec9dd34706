import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import pytest

from iquery.stopping import stopped_by
from iquery.tools.result_text import unfenced
from support.cli import IQUERY, iquery
from support.endpoint import python, say
from support.workspace import eventually, is_gone

TESTS = str(Path(__file__).parents[2])
WITH_A_CHILD = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)']).pid
with open('draft', 'w') as file: print(os.getpid(), child, file=file)
os.rename('draft', 'pids')
"""


def pids(sandbox):
    eventually((sandbox.files / "pids").exists)
    return [int(pid) for pid in (sandbox.files / "pids").read_text().split()]


@pytest.mark.parametrize("ending", [None, signal.SIGKILL, signal.SIGINT])
def test_a_worker_and_its_children_end_with_iquery(sandbox, ending):
    sandbox.ok("n = 1")
    code = WITH_A_CHILD + ("n = 2\nsum(range(10**14))" if ending else "")
    script = f"""import signal, sys; sys.path.append({TESTS!r})
signal.signal(signal.SIGINT, signal.default_int_handler)
from support.workspace import Sandbox
Sandbox().run({code!r})"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as owner:
        family = pids(sandbox)
        if ending:
            owner.send_signal(ending)
    eventually(lambda: all(map(is_gone, family)))
    assert sandbox.ok("n") == "1"


def test_ctrl_c_stops_the_code_and_loses_nothing(sandbox):
    sandbox.ok("n = 1")

    def interrupt():
        family = pids(sandbox)
        signal.pthread_kill(main, signal.SIGINT)
        return family

    main, before = threading.get_ident(), signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as other, pytest.raises(KeyboardInterrupt):
        family = other.submit(interrupt)
        sandbox.run(WITH_A_CHILD + "n = 2\nwhile True: pass")
    signal.signal(signal.SIGINT, before)
    assert all(map(is_gone, family.result())) and sandbox.ok("n") == "1"


def test_code_on_another_thread_can_be_cancelled_and_leaves_no_outcome(sandbox):
    code = WITH_A_CHILD + "while not os.path.exists('go'): pass"
    with ThreadPoolExecutor() as other, stopped_by(stop := threading.Event()):
        step = other.submit(copy_context().run, sandbox.run, code, "turn-1")
        family = pids(sandbox)
        stop.set()
    assert isinstance(step.exception(), KeyboardInterrupt) and all(map(is_gone, family))
    (sandbox.files / "go").touch()
    assert sandbox.run(code, "turn-1").status == "ok"


def test_a_worker_outlives_the_os_thread_that_started_it(sandbox):
    with ThreadPoolExecutor(1) as other:
        pid = other.submit(sandbox.pid).result()
    time.sleep(0.3)
    assert sandbox.pid() == pid


def test_nothing_runs_between_steps(sandbox):
    sandbox.ok("""import threading, time
def tick():
    while True: print(file=open('ticks', 'a'), flush=True); time.sleep(0.005)
threading.Thread(target=tick).start(); time.sleep(0.05)""")
    time.sleep(0.1)
    size = (sandbox.files / "ticks").stat().st_size
    time.sleep(0.2)
    assert (sandbox.files / "ticks").stat().st_size == size > 0


def test_an_idle_worker_is_ended(new_sandbox):
    sandbox = new_sandbox(worker_idle=0.2)
    sandbox.ok("n = 1")
    pid = sandbox.pid()
    eventually(lambda: is_gone(pid))
    assert sandbox.ok("n") == "1"


def test_the_longest_idle_worker_makes_room(new_sandbox):
    first, second, third = (new_sandbox(name, max_workers=2) for name in "abc")
    _, evicted, stays, _ = first.pid(), second.pid(), first.pid(), third.pid()
    assert is_gone(evicted) and not is_gone(stays)


def test_busy_workers_are_waited_for(new_sandbox):
    sandboxes = [new_sandbox(name, max_workers=1) for name in "aabc"]
    code = "import time\nstart = time.time(); time.sleep(0.1)\nprint(start, time.time())"
    with ThreadPoolExecutor(4) as threads:
        spans = sorted(threads.map(lambda sandbox: [*map(float, sandbox.ok(code).split())], sandboxes))
    times = [moment for span in spans for moment in span]
    assert times == sorted(times)


def test_a_deleted_thread_starts_empty(sandbox):
    sandbox.ok("n = 1")
    shutil.rmtree(sandbox.folder)
    assert sandbox.ok("open('a', 'w').close()\n'n' in dir()") == "False\nFiles written: a"


def test_ctrl_c_at_the_command_line_stops_the_code_and_resume_runs_it(sandbox, endpoint):
    waits = WITH_A_CHILD + "n += 1\nwhile not os.path.exists('go'): pass\nn"
    endpoint.script(python("n = 40"), python(waits), say("It is 41."))
    with subprocess.Popen(
        [IQUERY, "ask", "Count", "--thread", "t"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background test run ignores it.
    ) as command:
        eventually((sandbox.files / "pids").exists, 120)
        command.send_signal(signal.SIGINT)
        command.wait(30)
    assert all(map(is_gone, pids(sandbox)))
    (sandbox.files / "go").touch()
    assert unfenced(iquery("resume", "t", "--json").json["steps"][-1]["output"]).startswith("41\n")


def test_the_worker_starts_where_python_is_reached_through_a_link(tmp_path):
    """Homebrew's `opt/python` leads into its Cellar, so iQuery and the worker spell one folder in two ways."""
    (tmp_path / "python").symlink_to(sys.base_prefix)
    (tmp_path / "linked-home").symlink_to(tmp_path, target_is_directory=True)
    script = "from support.workspace import Sandbox; print(Sandbox().ok('import fractions, _csv; np.add(1, 2)'))"
    linked = {"PYTHONHOME": tmp_path / "python", "IQUERY_HOME": tmp_path / "linked-home/home", "PYTHONPATH": TESTS}
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | linked, capture_output=True, text=True)
    assert run.stdout == "3\n", run.stderr
