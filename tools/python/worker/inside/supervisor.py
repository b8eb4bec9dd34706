"""The worker's parent, out of the code's reach. It ends the worker and all that the worker started.

It does so when iQuery asks, when iQuery is gone (even by `kill -9`), and when together they outgrow their limits.
A parent-death signal from iQuery itself wouldn't do: it follows the OS thread that started the process.
"""

import contextlib
import os
import select
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

from iquery.tools.python.worker.inside import kernel

MOST_PROCESSES = 32
OUT_OF_MEMORY, TOO_MANY_PROCESSES = 250, 251  # Exit statuses. A worker that a signal ended gives 128 + its number.
_POLL_SECONDS = 0.2


def fork_worker(owner: int, memory: int) -> None:
    """Returns in the worker alone."""
    if sys.platform == "win32":
        threading.Thread(target=_follow_on_windows, args=(owner,), daemon=True).start()
        return
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)  # Orphans come here, to be counted and reaped.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    if worker := os.fork():
        _supervise(worker, owner, memory)
    signal.pthread_sigmask(signal.SIG_SETMASK, set())
    os.setpgid(0, 0)
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))


def _supervise(worker: int, owner: int, memory: int) -> NoReturn:
    status = 1
    try:
        with contextlib.suppress(OSError):
            os.setpgid(worker, worker)
        signals, sender = os.pipe()
        os.closerange(0, 3)
        os.set_blocking(sender, False)
        signal.set_wakeup_fd(sender)
        for number in (signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, set())
        status = _watch(worker, owner, memory, signals)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-worker, 0)
        os._exit(status)


def _watch(worker: int, owner: int, memory: int, signals: int) -> int:
    while os.getppid() == owner:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == worker:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        family = _descendants(os.getpid())
        if len(family) > MOST_PROCESSES:
            return TOO_MANY_PROCESSES
        if _is_over(memory, family):
            return OUT_OF_MEMORY
        if select.select([signals], [], [], _POLL_SECONDS)[0] and signal.SIGTERM in os.read(signals, 4096):
            break
    return 0


def _descendants(process: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            found += map(int, _read(thread / "children").split())
    return [each for child in found for each in (child, *_descendants(child))]


def _is_over(memory: int, family: list[int]) -> bool:
    """The kernel's limit holds for each process alone, and leaves out shared memory. This one is for the sum."""

    rough = {process: _bytes(process, "status", "RssAnon:", "RssShmem:") for process in family}
    # That count is quick, but counts twice the pages that forked processes share.
    exact = (_bytes(process, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:") or rough[process] for process in family)
    return sum(rough.values()) > memory and sum(exact) > memory


def _bytes(process: int, file: str, *fields: str) -> int:
    lines = _read(Path(f"/proc/{process}/{file}")).splitlines()
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(fields))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:  # The process has just ended.
        return ""


def _follow_on_windows(owner: int) -> None:
    if sys.platform == "win32":
        import _winapi

        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, owner), _winapi.INFINITE)
        os._exit(0)
