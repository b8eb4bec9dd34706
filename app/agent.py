"""`IQueryAgent`: the Python API, and all that the command line and the page call."""

import shutil
import uuid
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from langgraph.types import Command, StateSnapshot

from iquery.app.projects import Project
from iquery.checks import check_step
from iquery.data.dataset import Dataset
from iquery.data.saved import SavedQueries, SavedQuery
from iquery.data.sources.location import Database
from iquery.errors import ToolError, UsageError
from iquery.events import Listener, listening
from iquery.graph import build_graph
from iquery.graph.durable import standing_of
from iquery.graph.store import checked_thread_id
from iquery.models.model import default_model_name
from iquery.nodes.pauses.decisions import read_decision
from iquery.nodes.remember import question_as_meant, sole_query
from iquery.nodes.state import Context, SourceRef, State
from iquery.nodes.turn.record import stored_turn, whole_turn
from iquery.nodes.turn.services import Workbench
from iquery.records import Call, Json, Pending, Step, Thread, Turn
from iquery.settings import Settings
from iquery.tools.python.tool import close_workspace
from iquery.tools.sql.tool import run_query
from iquery.tools.toolbox import step_of_error

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableConfig


class IQueryAgent:
    """Asks questions of one source. Threads are stored, so any later agent or process can go on with them.

    `expert`, `developer`, `confirm` and `model_name` may be changed between turns. docs/python-api.md has the rest.
    """

    def __init__(
        self,
        db: Database | Sequence[Database] | None = None,
        dictionary: str | Path | Sequence[str | Path] | None = None,
        model: "str | BaseChatModel | None" = None,
        tools: Any = (),
        expert: bool = False,
        developer: bool = False,
        *,
        confirm: bool = False,
        api_key: str | None = None,
        base_url: str | None = None,
        project: str | None = None,
        recall: bool = False,
        documents: str | Path | Sequence[str | Path] | None = None,
        messages: Sequence[Any] | None = None,
        learn: bool = True,
        **settings: Any,
    ) -> None:
        self.graph = build_graph(
            db,
            dictionary,
            model,
            tools,
            documents=documents,
            learn=learn,
            api_key=api_key,
            base_url=base_url,
            **settings,
        )
        self._services, self._store = self.graph.services, self.graph.threads
        self.expert, self.developer, self.confirm = expert, developer, confirm
        self.model_name: str | None = None  # Stands in for `model`, from the next model call on.
        self.thread_id = _new_thread_id()
        self._used_threads: set[str] = set()
        self._opening = [messages] if isinstance(messages, str) else list(messages or ())
        self.project = Project(project, self.settings.home) if project is not None else None
        if self.project:
            self._services.project = self.project.place()
        if recall:
            if not self.project:
                raise UsageError("--recall gives a project's earlier findings, so it needs --project.")
            self._services.documents = [*self._services.documents, self.project.findings()]

    @cached_property
    def settings(self) -> Settings:
        return self._services.settings

    @property
    def next_model(self) -> str:
        """The model that a new thread would use."""
        return self.model_name or self._services.model_option or default_model_name(self.settings)

    def ask(self, question: str, thread_id: str | None = None, *, on_event: Listener | None = None) -> Turn:
        """Run one turn, up to its end or its first pause. The thread becomes the agent's current one."""
        thread_id = self._named(thread_id)
        opening = {"messages": self._opening} if self._opening and not self._store.thread(thread_id) else {}
        return self._run({"question": question or " ", **opening}, thread_id, on_event)

    def resume(
        self,
        thread_id: str | None = None,
        decision: str | Json | None = None,
        text: str | None = None,
        call: int | None = None,
        *,
        pause_id: str | None = None,
        on_event: Listener | None = None,
    ) -> Turn:
        """Answer a pause. With no decision: return what waits, or carry on after a failure or a crash."""
        thread_id = self._named(thread_id)
        snapshot = self.graph.get_state(_config(thread_id))
        standing = standing_of(snapshot)
        if decision is None:
            if snapshot.created_at and standing in ("paused", "ended"):
                return self._latest_turn(snapshot, thread_id)
            return self._run(None, thread_id, on_event)
        value = decision if isinstance(decision, dict) else {"type": decision, "message": text, "call": call}
        if standing == "paused":
            pending = Pending.from_dict(snapshot.values["pending"])
            value = {**value, "id": pause_id or value.get("id") or pending.id}
            read_decision(value, pending)  # The graph would ask again; a caller is better served by an error.
        else:  # Refused, even should another run reach a pause before this one takes the thread.
            value = {**value, "id": "none"}
        return self._run(Command(resume=value), thread_id, on_event)

    def sql(self, query: str, source: str | None = None) -> Step:
        """The user's own query, through the same guard and checks. One that fails is a step with that status."""
        dataset = self.dataset()
        try:
            catalog = dataset.catalog(source)
            step = run_query(
                catalog, query, self.settings, *(other for other in dataset.catalogs if other is not catalog)
            )
        except ToolError as error:
            return step_of_error(Call("sql_inter", {"sql_query": query}), error)
        return check_step(step, dataset)

    def chat(self, question: str | None = None) -> Turn | None:
        """A conversation in the terminal. Given a question: that one turn, asking the user at each pause."""
        from iquery.app.terminal.chat import Chat

        if question is not None:
            return Chat(self).converse(question)
        Chat(self).run()
        return None

    def reset(self) -> None:
        """Start a new thread. The old one stays in the store."""
        self.thread_id = _new_thread_id()

    def export(
        self, path: str | Path, thread_id: str | None = None, *, summarize: bool = False, step: int | None = None
    ) -> Path:
        """Write a report, a notebook or one step's result, by the file's extension."""
        from iquery.app import reports
        from iquery.app.summary import summarize as summary_of

        reports.check_export(Path(path), summarize=summarize, step=step)
        thread, summary = self.thread(thread_id), None
        if summarize:
            model = self._services.model_named(self.next_model, self._place(thread.id))
            summary = summary_of(thread, model, self.dataset(thread.id).primary.dictionary.text)
        written = reports.export_thread(
            thread,
            Path(path),
            dataset=lambda: self.dataset(thread.id),
            settings=self.settings.model_copy(update=thread.reading),
            summary=summary,
            step=step,
        )
        if thread.project:
            Project(thread.project, self.settings.home).keep_report(thread, written)
        return written

    def threads(self) -> list[Thread]:
        """The latest first, without their turns. An agent with a project lists that project's."""
        return [thread for thread in self._store.threads() if not self.project or thread.project == self.project.name]

    def thread(self, thread_id: str | None = None) -> Thread:
        """The whole record: every turn, a waiting or unfinished one too."""
        thread = self._known(thread_id)
        folder = self._services.folder(thread.id)
        turns = {stored["number"]: whole_turn(stored, folder) for stored in self._store.turns(thread.id)}
        snapshot = self.graph.get_state(_config(thread.id))
        if "turn" in snapshot.values:
            latest = self._latest_turn(snapshot, thread.id)
            # Later turns are on a branch that the graph has left, by going back to an earlier checkpoint.
            turns = {number: turn for number, turn in turns.items() if number < latest.number} | {latest.number: latest}
            thread.status = "waiting" if latest.pending else thread.status
        thread.turns = [turns[number] for number in sorted(turns)]
        for turn in thread.turns[:-1]:
            turn.resumable = False
        return thread

    def delete(self, thread_id: str) -> None:
        """Remove a thread, with its variables, pictures and files."""
        thread = self._known(thread_id)
        with self._store.hold(thread.id):
            folder = self._services.folder(thread.id)
            close_workspace(folder)
            shutil.rmtree(folder, ignore_errors=True)
            if thread.project:
                Project(thread.project, self.settings.home).forget(thread.id)
            self._store.delete(thread.id)

    def save(self, thread_id: str | None = None) -> SavedQuery:
        """Confirm the thread's last answer: its question and query are kept for this source."""
        thread = self.thread(thread_id)
        turn = next((turn for turn in reversed(thread.turns) if turn.status == "answered"), None)
        if not turn or not (query := sole_query(turn)):
            raise UsageError("Only an answer that rests on one SQL query can be saved, and the last one does not.")
        return self.saved_queries(thread.id).add(question_as_meant(turn), query.code, query.args.get("source"))

    def saved_queries(self, thread_id: str | None = None) -> SavedQueries:
        return self._bench(thread_id).saved

    def dataset(self, thread_id: str | None = None) -> Dataset:
        """The data that a question on that thread would be asked of."""
        return self._bench(thread_id).dataset

    def close(self) -> None:
        """End its connections and Python workers. They start again if the agent is used again."""
        while self._used_threads:
            close_workspace(self._services.folder(self._used_threads.pop()))
        self._services.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _run(self, given: Any, thread_id: str, on_event: Listener | None) -> Turn:
        context = Context(self.expert, self.developer, self.confirm, self.model_name)
        previous, self.thread_id = self.thread_id, thread_id
        self._used_threads.add(thread_id)
        try:
            with listening(on_event):
                state = cast(State, self.graph.invoke(given, _config(thread_id), context=context))
        except UsageError:
            self.thread_id = previous
            raise
        turn = whole_turn(stored_turn(state, thread_id), self._services.folder(thread_id))
        if name := state["source"]["project"]:
            self._keep(Project(name, self.settings.home), state["source"], turn, asked=isinstance(given, dict))
        return turn

    def _keep(self, project: Project, place: SourceRef, turn: Turn, *, asked: bool) -> None:
        # Going on with an old thread must not take the project back to that thread's source.
        if not project.exists or (asked and (turn.number == 1 or self._services.db or self._services.dictionary)):
            project.remember(place)
        if turn.number > 1 and project.lacks(turn.thread_id, turn.number - 1):
            for earlier in self.thread(turn.thread_id).turns[:-1]:
                if project.lacks(turn.thread_id, earlier.number):
                    project.keep(earlier)
        project.keep(turn)

    def _latest_turn(self, snapshot: StateSnapshot, thread_id: str) -> Turn:
        return whole_turn(stored_turn(cast(State, snapshot.values), thread_id), self._services.folder(thread_id))

    def _named(self, thread_id: str | None) -> str:
        return checked_thread_id(str(self.thread_id if thread_id is None else thread_id))

    def _known(self, thread_id: str | None) -> Thread:
        thread_id = self._named(thread_id)
        if (thread := self._store.thread(thread_id)) is None:
            raise UsageError(f"There is no thread {thread_id!r}. `iquery threads` lists them.")
        return thread

    def _place(self, thread_id: str | None) -> SourceRef:
        return self._services.locate(self._store.place(self._named(thread_id)))

    def _bench(self, thread_id: str | None) -> Workbench:
        place = self._place(thread_id)
        bench = self._services.bench(place, fresh=True)
        if self.project and self._services.db and not self.project.exists:
            self.project.remember(place)  # A project may begin with `schema` or `sql`.
        return bench


def _new_thread_id() -> str:
    return uuid.uuid4().hex[:8]


def _config(thread_id: str) -> "RunnableConfig":
    return {"configurable": {"thread_id": thread_id}}
