"""One step in a thread's workspace. It takes full effect, or none on the variables."""

import hashlib
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from iquery.errors import SetupError, ToolError
from iquery.events import Progress
from iquery.records import Call, Step
from iquery.settings import Settings
from iquery.tools.python.worker.bytecode import compile_libraries
from iquery.tools.python.worker.folders import PICTURE_SUFFIXES, Folders, Listing
from iquery.tools.python.worker.pool import POOL, Seat
from iquery.tools.python.worker.process import Worker, WorkerLost, WorkerTimeout
from iquery.tools.python.worker.replies import WorkerReply
from iquery.tools.tool import ToolContext

_HOUSEKEEPING_SECONDS = 60  # The least that loading, importing and saving get. They aren't the code's own time.
_MOST_FILES = 100


@dataclass
class Outcome:
    reply: WorkerReply = field(default_factory=WorkerReply)
    error: str | None = None
    printed: str = ""
    unprinted: int = 0  # Bytes dropped from the middle of `printed`.
    captions: list[tuple[str, str]] = field(default_factory=list)  # Each figure's file name, and what it holds.
    pictures: list[Path] = field(default_factory=list)
    written: list[tuple[str, Path]] = field(default_factory=list)  # The code's name for each file, and where it is.
    notes: list[str] = field(default_factory=list)


def run_step(call: Call, context: ToolContext, work: Callable[["Workspace"], Step]) -> Step:
    """Do `work` and commit it, unless a run that was killed has committed this very step already."""
    folders = Folders(context.folder)
    identity = hashlib.sha256(json.dumps([context.step_id, call.tool, call.args], sort_keys=True).encode()).hexdigest()
    with POOL.seat(folders.thread, context.settings, context.progress) as seat:
        newest = folders.state()
        if context.step_id and newest.step == identity and context.revision in (None, newest.parent):
            return Step.from_dict({**folders.outcome(newest), "revision": newest.revision})
        workspace = Workspace(folders, seat, context.revision, context.settings, context.progress)
        try:
            step = work(workspace)
            workspace.commit(identity, step, context)
        except BaseException:
            if not workspace.is_settled:  # The worker may be running, or ahead of the snapshot.
                seat.vacate()
            raise
        finally:
            if seat.worker:
                seat.worker.pause()
        return step


class Workspace:
    def __init__(
        self, folders: Folders, seat: Seat, revision: str | None, settings: Settings, progress: Progress
    ) -> None:
        self.folders, self._seat, self._settings, self._progress = folders, seat, settings, progress
        self.state = folders.state(revision)
        self.next_revision = uuid.uuid4().hex
        self.is_settled = True
        self._patience = max(_HOUSEKEEPING_SECONDS, settings.timeout)
        self._notes: list[str] = []
        self._uncompiled: list[str] = []
        if revision and not self.state.revision:
            self._notes.append("The variables of this point in the thread are not stored here, so there are none.")

    def warm_up(self, code: str) -> None:
        """Have a new worker import what `code` needs while iQuery does something else."""
        if self._current_worker() is None and not self.state.groups and not self.state.unkept:
            self._start().send_ahead(do="prepare", code=code)

    def perform(self, needs: str, seconds: float | None = None, /, **request: Any) -> Outcome:
        """`needs` is code whose libraries are imported first. `seconds` limits the request itself."""
        worker = self._current_worker() or self._start()
        self.is_settled = False
        if self._seat.interrupted:
            raise KeyboardInterrupt
        before, outcome = self.folders.listing(), Outcome()
        try:
            worker.ask(self._patience, do="prepare", code=needs)
            worker.output.take()
            outcome.reply = reply = worker.ask(seconds or self._patience, **request)
            if reply.error is None:
                reply = worker.ask(self._patience, do="keep")
            if reply.error is None:
                worker.pause()
                self._accept(worker, reply, outcome)
            else:
                self._undo(worker, reply, outcome)
        except WorkerLost as lost:
            advice = " Do less at once, or raise IQUERY_TIMEOUT." if isinstance(lost, WorkerTimeout) else ""
            outcome.error = f"{lost}{advice}"
            self._dismiss()
        outcome.printed, outcome.unprinted = worker.output.take_counted()
        self._list_files(before, outcome)
        outcome.notes = self._notes + outcome.reply.notes + outcome.notes
        return outcome

    def hand_over(self, name: str, target: Path) -> None:
        """Write a DataFrame or a Series to a file, for `load_frame`. No variable changes."""
        worker = self._current_worker() or self._start()
        try:
            reply = worker.ask(self._patience, do="variable", name=name)
        except BaseException as error:
            self._seat.vacate()
            raise ToolError(f"{name} could not be read. {error}") if isinstance(error, WorkerLost) else error from None
        worker.pause()
        if not reply.frame:
            raise ToolError(" ".join([f"{name} could not be read.", *self._notes, reply.error or ""]))
        self.folders.take(reply.frame, target)

    def commit(self, identity: str, step: Step, context: ToolContext) -> None:
        step.revision = self.next_revision
        self.state = replace(self.state, revision=step.revision, step=identity, parent=context.revision)
        spare_bytes = context.settings.max_extract_mb << 20
        try:
            self.folders.commit(self.state, step.to_dict(), undo_point=context.undo_point, spare_bytes=spare_bytes)
        except OSError as error:  # No rewrite of the code would help.
            raise SetupError(f"The variables could not be stored: {error.strerror}. Fix that, then resume.") from None
        if self._seat.worker:
            self._seat.worker.revision = self.state.revision
        self.is_settled = True
        compile_libraries(self._uncompiled, self._progress)

    def _current_worker(self) -> Worker | None:
        """A live worker is of no use once another process has moved the snapshot on."""
        worker, memory_mb = self._seat.worker, self._settings.worker_memory_mb
        if worker and not (worker.alive and worker.revision == self.state.revision and worker.memory_mb == memory_mb):
            self._seat.vacate()
        return self._seat.worker

    def _start(self) -> Worker:
        self._progress("Restoring the Python workspace" if self.state.groups else "Starting Python", None)
        self._dismiss()
        problems: dict[int, str] = {}
        while True:
            self._seat.worker = worker = Worker(self.folders, self._settings)
            if self._seat.interrupted:  # While it was starting.
                worker.interrupt()
            if self._load(worker, problems):
                break
        worker.revision = self.state.revision
        worker.unloaded = [self.state.groups[position] for position in problems]
        for group, problem in zip(worker.unloaded, problems.values(), strict=True):
            self._notes.append(f"Could not be restored: {', '.join(group['names'])} ({problem}).")
            self._forget(group["names"])
        return worker

    def _load(self, worker: Worker, problems: dict[int, str]) -> bool:
        """False if a group brought the worker down. The next worker goes without that group."""
        for position, group in enumerate(self.state.groups):
            try:
                if position not in problems and (problem := worker.ask(self._patience, do="load", group=group).problem):
                    problems[position] = problem
            except WorkerLost as lost:
                problems[position] = str(lost).rstrip(".")
                return False
        return True

    def _dismiss(self) -> None:
        self._seat.vacate()
        if lost := self.state.unkept:
            self._notes.append(f"Gone, as they could not be saved: {_some(lost)}. Make them again if needed.")
            self._forget(lost)
            self.state.unkept = []

    def _forget(self, names: list[str]) -> None:
        self.state.variables = {name: kind for name, kind in self.state.variables.items() if name not in names}

    def _undo(self, worker: Worker, failure: WorkerReply, outcome: Outcome) -> None:
        outcome.error = failure.error
        if failure.out_of_memory:
            outcome.error = f"{failure.error}\nThe memory limit is {worker.memory_mb} MB (IQUERY_WORKER_MEMORY_MB)."
        try:
            if failure.out_of_memory or worker.ask(self._patience, do="undo").notes:
                self._dismiss()  # A new worker starts from the snapshot.
        except WorkerLost:
            self._dismiss()

    def _accept(self, worker: Worker, kept: WorkerReply, outcome: Outcome) -> None:
        if kept.groups is None:
            raise WorkerLost("The Python process sent a reply out of turn.")
        groups = [group.model_dump() for group in kept.groups]
        try:
            self.folders.take_blobs(groups)
            for figure in kept.figures:
                if figure.picture:
                    outcome.pictures.append(
                        self.folders.keep_picture(self.folders.outbox / figure.picture, "figure.png")
                    )
                name = outcome.pictures[-1].name if figure.picture else figure.written
                outcome.captions.append((name, figure.caption))
        except OSError as error:
            raise WorkerLost(f"The step's results could not be stored: {error.strerror or error}.") from None
        # What wouldn't load today may load tomorrow, so it stays until its name is used again.
        taken = {name for group in kept.groups for name in group.names}
        worker.unloaded = [group for group in worker.unloaded if taken.isdisjoint(group["names"])]
        if fresh := [f"{name} ({why})" for name, why in kept.unkept.items() if name not in self.state.unkept]:
            outcome.notes.append(f"Could not be saved, so will be gone after a restart: {_some(fresh)}.")
        outcome.notes += kept.notes
        self.state = replace(
            self.state, groups=groups + worker.unloaded, variables=kept.variables, unkept=list(kept.unkept)
        )
        self._uncompiled = kept.uncompiled

    def _list_files(self, before: Listing, outcome: Outcome) -> None:
        changed = sorted(path for path, facts in self.folders.listing().items() if before.get(path) != facts)
        for path in changed[:_MOST_FILES]:
            try:
                kept = self.folders.keep_picture(path, path.name) if path.suffix.lower() in PICTURE_SUFFIXES else path
            except OSError:
                kept = path
            outcome.written.append((path.relative_to(self.folders.files).as_posix(), kept))
        if len(changed) > _MOST_FILES:
            outcome.notes.append(f"{len(changed) - _MOST_FILES} more files were written, and are not listed.")


def _some(items: list[str]) -> str:
    return ", ".join(items[:20]) + (f" and {len(items) - 20} more" if len(items) > 20 else "")
