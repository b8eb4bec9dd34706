"""One worker, as iQuery sees it: start it, ask it, pause it, end it."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any, cast

from iquery.errors import SetupError
from iquery.settings import Settings
from iquery.stopping import check_stop
from iquery.tools.python.worker import access, replies
from iquery.tools.python.worker.folders import Folders
from iquery.tools.python.worker.inside import confine, supervisor
from iquery.tools.python.worker.inside.main import END_OF_OUTPUT
from iquery.tools.python.worker.output import Output

_LONGEST_REPLY = 32 << 20
_START_SECONDS = 60
_WATCH_SECONDS = 0.1
_BOOT = "import sys; sys.path += sys.argv[1:]; from iquery.tools.python.worker.inside.main import main; main()"
_PASSED_ON = ("TZ", "LD_LIBRARY_PATH", "SYSTEMROOT")


class WorkerLost(Exception):
    """The worker has ended. The message says why, as the model should hear it."""


class WorkerTimeout(WorkerLost):
    pass


class Worker:
    def __init__(self, folders: Folders, settings: Settings) -> None:
        self.revision: str | None = None  # Of the snapshot that it holds; None until that is loaded.
        self.unloaded: list[dict[str, Any]] = []  # Groups that it couldn't load, which stay on disk.
        self.memory_mb = settings.worker_memory_mb
        self.output = Output(END_OF_OUTPUT)
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._expected = threading.Semaphore(0)
        self._pid = 0
        self._is_ahead = self._is_interrupted = False
        folders.create()
        folders.clear_tmp()
        setup = _setup(folders, settings)
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-X", "utf8", "-c", _BOOT, *access.package_folders(), str(access.INSIDE.parents[4])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folders.files,
            env=_environment(folders),
            start_new_session=True,  # No terminal, so Ctrl-C reaches iQuery alone.
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._read_replies, daemon=True).start()
        threading.Thread(target=self.output.drain, args=(self._process.stderr,), daemon=True).start()
        try:
            self._pid = self.ask(_START_SECONDS, **setup).pid  # No code has run yet, so this is true.
        except WorkerLost as lost:
            cause = (self.output.take().strip().splitlines() or [str(lost)])[-1]
            what = "start confined" if setup["confine"] else "start"
            raise SetupError(f"The Python worker could not {what}, so no code was run: {cause}") from None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, seconds: float, /, **request: Any) -> replies.WorkerReply:
        if self._is_ahead:
            self._is_ahead = False
            self._receive(max(seconds, _START_SECONDS))
        self._send(request)
        return self._receive(seconds)

    def send_ahead(self, **request: Any) -> None:
        """Ask without waiting. The next `ask` waits for the reply, and drops it."""
        self._send(request)
        self._is_ahead = True

    def _send(self, request: dict[str, Any]) -> None:
        self._signal("SIGCONT")
        self._expected.release()
        line = json.dumps(request).encode() + b"\n"
        # From a thread, since a worker that has stopped reading must not hold iQuery past the time limit.
        threading.Thread(target=self._write, args=(line,), daemon=True).start()

    def _receive(self, seconds: float) -> replies.WorkerReply:
        try:
            line = self._next_reply(seconds)
            if self._is_interrupted:
                raise KeyboardInterrupt
            if not line:
                raise WorkerLost(self._cause_of_death())
            reply = replies.parse(json.loads(line))
            self.output.wait_for_marker()
        except BaseException as error:
            self.close()
            if isinstance(error, queue.Empty):
                raise WorkerTimeout(f"It ran past the time limit of {seconds:g} s and was stopped.") from None
            if isinstance(error, ValueError | RecursionError):
                raise WorkerLost("The Python process sent a reply that is too long or garbled.") from None
            raise
        return reply

    def _next_reply(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > _WATCH_SECONDS:
            with contextlib.suppress(queue.Empty):
                return self._replies.get(timeout=_WATCH_SECONDS)
            check_stop()
        return self._replies.get(timeout=max(left, 0))

    def pause(self) -> None:
        """Between steps nothing runs, not even a thread or a process that the code left behind."""
        self._signal("SIGSTOP")

    def interrupt(self) -> None:
        """From any thread: whoever waits for this worker gets `KeyboardInterrupt`, and commits nothing."""
        self._is_interrupted = True
        self._process.terminate()

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._signal("SIGKILL")
            self._process.kill()
            self._process.wait()
        self._expected.release()
        with contextlib.suppress(OSError):
            self._requests.close()
        self.output.wait_for_end()

    def _signal(self, name: str) -> None:
        if sys.platform != "win32" and self._pid and self.alive:
            with contextlib.suppress(OSError):
                os.killpg(self._pid, getattr(signal, name))

    def _write(self, line: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):  # It has ended, and `_receive` will say so.
            self._requests.write(line)
            self._requests.flush()

    def _read_replies(self) -> None:
        """One line a request, so that a worker that talks on and on fills its pipe and not iQuery's memory."""
        with cast(IO[bytes], self._process.stdout) as pipe:
            while self._expected.acquire():
                self._replies.put(line := pipe.readline(_LONGEST_REPLY))
                if not line or not self.alive:
                    self._replies.put(b"")
                    return

    def _cause_of_death(self) -> str:
        try:
            status = self._process.wait(2)
        except subprocess.TimeoutExpired:
            return "The code closed the Python process's connection."
        if status == supervisor.OUT_OF_MEMORY:
            return f"It ran past the memory limit of {self.memory_mb} MB and was stopped."
        if status == supervisor.TOO_MANY_PROCESSES:
            return f"It started more than {supervisor.MOST_PROCESSES} processes and was stopped."
        with contextlib.suppress(ValueError):
            return f"The Python process crashed ({signal.Signals(status - 128 if status > 0 else -status).name})."
        return f"The Python process exited with status {status}."


def _setup(folders: Folders, settings: Settings) -> dict[str, Any]:
    private = [settings.home, folders.thread, Path(".env")]
    return {
        "owner": os.getpid(),
        "memory": settings.worker_memory_mb << 20,
        "confine": confine.obstacle() is None,
        "readable": [*access.readable(private), str(folders.snapshot)],
        "writable": [str(folder) for folder in folders.writable],
        "import_from": access.import_folders(),
        **{name: str(getattr(folders, name).resolve()) for name in ("files", "outbox", "snapshot")},
    }


def _environment(folders: Folders) -> dict[str, str]:
    """Built from nothing, so that it holds no key or password."""
    threads = str(min(4, os.cpu_count() or 1))  # Each thread's buffers count against the memory limit.
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folders.tmp)),
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), threads),
        "LANG": "C.UTF-8",
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # The others reserve more than the limit allows.
        "JOBLIB_MULTIPROCESSING": "0",  # It would need shared memory.
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(folders.tmp / "matplotlib"),
        "MATPLOTLIBRC": str(access.INSIDE / "charts.mplstyle"),
        "MPL_IGNORE_SYSTEM_FONTS": "1",
    }
