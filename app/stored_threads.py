"""Stored threads as the Python API gives them: their turns whole, undo, and what a saved query needs of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iquery.app.projects import Project
from iquery.data.dataset import Dataset
from iquery.data.saved import Circumstances, SavedQueries, SavedQuery
from iquery.data.sources.location import same_source
from iquery.errors import UsageError
from iquery.graph.history import Graph, address, state_of, undone
from iquery.graph.store import ThreadStore
from iquery.nodes.remember import SAVED
from iquery.nodes.state import SourceRef, State
from iquery.nodes.turn.learning import earlier_turns, question_as_meant, sole_query
from iquery.nodes.turn.record import stored_turn
from iquery.nodes.turn.services import Services
from iquery.nodes.turn.steps import load_step
from iquery.records import MODES, Json, Step, Thread, Turn

if TYPE_CHECKING:
    import pandas as pd


class DisplayedTurn(Turn):
    """A turn that Jupyter can show."""

    def _repr_html_(self) -> str:
        from iquery.app.reports.html import turn_html

        return turn_html(self)


@dataclass(frozen=True)
class StoredThreads:
    graph: Graph
    store: ThreadStore
    services: Services

    def state(self, thread_id: str) -> State:
        return state_of(self.graph.get_state(address(thread_id)))

    def check_own(self, thread_id: str) -> None:
        """To go on without a thread's checkpoints would start it anew, and hide its turns."""
        if self.store.newest_record(thread_id)[0] and not self.store.checkpoint(address(thread_id)):
            raise UsageError(
                f"Another graph's checkpointer keeps the thread {thread_id!r}, so go on with it there. "
                "Here it can be shown, exported and run again."
            )

    def records(self, thread_id: str, state: State) -> list[Json]:
        if "turn" not in state:  # Its checkpoints are elsewhere, as with a parent graph.
            return self.store.records(thread_id, self.store.newest_record(thread_id)[0])
        latest = [stored_turn(state)] if state["turn"]["number"] else []  # It says which branch the thread is on.
        return [*self.store.records(thread_id, state["turn"]["parent"]), *latest]

    def with_turns(self, thread: Thread) -> Thread:
        state = self.state(thread.id)
        modes: Json = dict(state.get("modes", {}))
        thread.modes, thread.language = [mode for mode in MODES if modes.get(mode)], modes.get("language")
        thread.status = "waiting" if state.get("pending") else thread.status
        thread.turns = [self._whole_turn(record, thread.id) for record in self.records(thread.id, state)]
        for turn in thread.turns[:-1]:
            turn.resumable = False
        return thread

    def latest_turn(self, state: State) -> Turn:
        if "turn" not in state or not state["turn"]["number"]:
            raise UsageError("This thread has no turn.")
        return self._whole_turn(stored_turn(state), state["thread_id"])

    def dataset(self, thread_id: str, asked_of: SourceRef | None) -> Dataset:
        """The thread's data; or, where it has moved on since a turn, what that turn was `asked_of`."""
        latest = self.store.source(thread_id)
        has_moved = asked_of and latest and not same_source(asked_of["db"], latest["db"])
        source = asked_of if asked_of and has_moved else self.services.locate(latest)
        return self.services.for_source(self.services.with_limits_of(thread_id, source), fresh=True).dataset

    def dataset_behind(self, thread: Thread, step: Step) -> Dataset:
        turns = zip(thread.turns, self.records(thread.id, self.state(thread.id)), strict=False)
        record = next(record for turn, record in turns if any(each is step for each in turn.steps))
        return self.dataset(thread.id, record.get("source"))

    def attach_frames(self, steps: Sequence[Step], thread_id: str, asked_of: SourceRef | None = None) -> None:
        def read_frame(step: Step) -> "pd.DataFrame":
            from iquery.app.frames import step_frame

            folder, settings = self.services.folder(thread_id), self.services.settings
            return step_frame(step, folder, lambda: self.dataset(thread_id, asked_of), settings)

        for step in steps:
            step.read_frame = read_frame

    def undo(self, thread: Thread) -> Turn:
        self.check_own(thread.id)
        snapshot = self.graph.get_state(address(thread.id))
        state = state_of(snapshot)
        turn, earlier = self.latest_turn(state), self.store.records(thread.id, state["turn"]["parent"])
        update = undone(snapshot, earlier, self.services.folder(thread.id))
        if SAVED in turn.notices:
            with suppress(UsageError):  # The user may have removed it already.
                self.services.for_source(state["source"]).saved.remove(question_as_meant(turn))
        self.graph.update_state(snapshot.config, update, as_node="remember")
        self.store.index(stored_turn(state | update), update["status"] if earlier else "undone")
        if thread.project:
            Project(thread.project, self.services.settings.home).drop(turn)
        return turn

    def save_last_answer(self, thread: Thread, saved: SavedQueries) -> SavedQuery:
        turn = next((turn for turn in reversed(thread.turns) if turn.status == "answered"), None)
        if not turn or not (query := sole_query(turn)):
            raise UsageError("Only an answer that rests on one SQL query can be saved, and the last one does not.")
        self.check_own(thread.id)  # What the question may lean on is in its checkpoints.
        state = self.state(thread.id)
        since = len(thread.turns) - thread.turns.index(turn) - (not state.get("closed", True))
        asked = Circumstances(
            earlier_turns(state.get("summary", ()), state.get("memory", ())[:-since] if since else state["memory"]),
            self.services.documents_of(thread.id),
            turn.steps[: turn.steps.index(query)],
        )
        return saved.add(question_as_meant(turn), query.code, query.args.get("source"), asked)

    def _whole_turn(self, record: Json, thread_id: str) -> Turn:
        turn = DisplayedTurn.from_dict({**record, "steps": []})
        turn.steps = [load_step(step, self.services.folder(thread_id)) for step in record["steps"]]
        self.attach_frames(turn.steps, thread_id, record.get("source"))
        return turn
