"""The live workers of this process: one a thread, a few at once, none for long when idle."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from iquery.events import Progress
from iquery.settings import Settings
from iquery.tools.python.worker.process import Worker


@dataclass
class Seat:
    """The right to run one worker."""

    worker: Worker | None = None
    idle_timer: threading.Timer | None = None  # None while the seat is in use.
    interrupted: bool = False

    def interrupt(self) -> None:
        if self.idle_timer is None:
            self.interrupted = True
            if worker := self.worker:
                worker.interrupt()

    def vacate(self) -> None:
        if self.idle_timer:
            self.idle_timer.cancel()
        worker, self.worker = self.worker, None
        if worker:
            worker.close()


class WorkerPool:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._seats: dict[Path, Seat] = {}  # The longest idle comes first.
        self._changed = threading.Condition()

    @contextmanager
    def seat(self, folder: Path, settings: Settings, progress: Progress) -> Iterator[Seat]:
        with self._changed:
            while (seat := self._claim(folder, settings.max_workers)) is None:
                progress("Waiting for a free Python worker", None)
                self._changed.wait()
        try:
            yield seat
        finally:
            with self._changed:
                if self._seats.get(folder) is not seat:  # It was closed meanwhile.
                    seat.vacate()
                elif self._seats.pop(folder).worker:
                    self._rest(folder, seat, settings.worker_idle)
                self._changed.notify_all()

    def holds(self, folder: Path, revision: str) -> bool:
        worker = self._seats.get(folder, Seat()).worker
        return worker is not None and worker.alive and worker.revision == revision

    def close(self, folder: Path) -> None:
        with self._changed:
            if seat := self._seats.pop(folder, None):
                seat.interrupt()
                seat.vacate()
            self._changed.notify_all()

    def close_all(self) -> None:
        for folder in list(self._seats):
            self.close(folder)

    def _claim(self, folder: Path, most: int) -> Seat | None:
        if seat := self._seats.get(folder):
            if seat.idle_timer is None:
                return None
            seat.idle_timer.cancel()
            seat.idle_timer, seat.interrupted = None, False
            return seat
        while len(self._seats) >= most:
            idle = next((other for other, seat in self._seats.items() if seat.idle_timer), None)
            if idle is None:
                return None
            self.close(idle)
        return self._seats.setdefault(folder, Seat())

    def _rest(self, folder: Path, seat: Seat, seconds: float) -> None:
        def expire() -> None:
            with self._changed:
                if seat.idle_timer is timer and self._seats.get(folder) is seat:
                    self.close(folder)

        seat.idle_timer = timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        self._seats[folder] = seat


POOL = WorkerPool()
atexit.register(POOL.close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)  # The workers stay the parent's.
