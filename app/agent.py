"""`IQueryAgent`: the Python API, and all that the command line and the page call."""

import errno
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast, overload

from langgraph.types import Command

from iquery.app.deletion import delete_thread
from iquery.app.projects import Project
from iquery.app.stored_threads import StoredThreads
from iquery.checks import check_step
from iquery.data.dataset import Dataset
from iquery.data.files import AmbiguousFile
from iquery.data.files.choices import merged, path_of
from iquery.data.metrics import Metric, defined_metrics
from iquery.data.saved import SavedQueries, SavedQuery
from iquery.data.sources.location import Database, references
from iquery.errors import SetupError, ToolError, UsageError
from iquery.events import Listener, listening
from iquery.graph.durable import compile_durable
from iquery.graph.guards import PARENT
from iquery.graph.history import address, phase_of, state_of
from iquery.graph.store import ThreadStore, checked_thread_id
from iquery.graph.writing import TurnWriter
from iquery.models.model import default_model_name
from iquery.nodes.pauses.decisions import read_decision
from iquery.nodes.pauses.pause import pending_of
from iquery.nodes.runtime import Run
from iquery.nodes.state import AgentInput, Context, SourceRef, State
from iquery.nodes.turn.conversation import checked_question
from iquery.nodes.turn.services import Services, SourceServices
from iquery.nodes.turn.transcript import new_id
from iquery.records import Call, Explanation, Json, Step, Thread, Turn
from iquery.settings import Settings
from iquery.text import Language, language_of
from iquery.tools.metrics import as_texts, explanation_of, metrics_step
from iquery.tools.python.tool import close_workspace, variable_frame
from iquery.tools.sql.tool import run_query
from iquery.tools.tool import ToolContext
from iquery.tools.toolbox import step_of_error

if TYPE_CHECKING:
    import pandas as pd
    from langchain_core.language_models import BaseChatModel

    from iquery.app.rerun.rerunner import Rerun


class IQueryAgent:
    """Asks questions of one source. Threads are stored, so any later agent or process can go on with them.

    `expert`, `developer`, `confirm`, `careful`, `language` and `model_name` may change between turns.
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
        careful: bool = False,
        language: Language | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
        project: str | None = None,
        recall: bool = False,
        documents: str | Path | Sequence[str | Path] | None = None,
        messages: Sequence[Any] | None = None,
        learn: bool = True,
        **settings: Any,
    ) -> None:
        settings = {"api_key": api_key, "base_url": base_url, **settings}
        self._services = Services.of(db, dictionary, model, tools, documents, learn, settings)
        self.store = ThreadStore(lambda: self._services.settings)
        self.graph = compile_durable(self._services, self.store)
        self._stored = StoredThreads(self.graph, self.store, self._services)
        self.expert, self.developer, self.confirm, self.careful = expert, developer, confirm, careful
        self.language = language
        self.model_name: str | None = None  # Stands in for `model`, from the next model call on.
        self.thread_id = _new_thread_id()
        self._used_threads: set[str] = set()
        self._opening: list[Any] = [messages] if isinstance(messages, str) else list(messages or ())
        self.project = Project(project, self.settings.home) if project is not None else None
        if self.project:
            self._services.project = self.project.source()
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
        asked = AgentInput(question=checked_question(question))
        self._stored.check_own(thread_id)
        if self._opening and not self.store.thread(thread_id):
            asked["messages"] = self._opening
        # Opened first, so that a source that cannot be reached leaves the thread as it was.
        self._services.for_source(source := self.source(thread_id), fresh=True)
        context = replace(self._context(), model=self.model_name or self._services.model_option)
        asked["asked_with"] = {"context": asdict(context), "source": source}
        return self._run(asked, thread_id, on_event)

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
        self._stored.check_own(thread_id)
        snapshot = self.graph.get_state(address(thread_id))
        state, phase = state_of(snapshot), phase_of(snapshot)
        if decision is None and snapshot.created_at and phase in ("paused", "ended"):
            return self._stored.latest_turn(state)
        value = decision if isinstance(decision, dict) else {"type": decision, "message": text, "call": call}
        if state.get("pending") and phase == "paused":
            pending = pending_of(state)
            value = {**value, "id": pause_id or value.get("id") or pending.id}
            read_decision(value, pending)  # The graph would ask again; a caller is better served by an error.
        else:  # Refused, even should another run reach a pause before this one takes the thread.
            value = {**value, "id": "none"}
        if phase != "ended" and value.get("type") != "quit" and "source" in state and "asked_with" not in state:
            self._services.check_same_source(state["source"])
            self._services.for_source(state["source"])
        return self._run(None if decision is None else Command(resume=value), thread_id, on_event)

    def undo(self, thread_id: str | None = None) -> Turn:
        """Take back the last turn, and return it. The model and the reports forget it, and its variables go."""
        thread = self._known(thread_id)
        with self.store.hold(thread.id), _disk_errors():
            return self._stored.undo(thread)

    def rerun(
        self,
        thread_id: str | None = None,
        db: Database | Sequence[Database] | None = None,
        *,
        replace: Mapping[str, str] | None = None,
        reword: bool = False,
        call_tools: bool = False,
    ) -> "Rerun":
        """Run the thread's analysis again, on today's data or on `db`. The new thread becomes the current one."""
        from iquery.app.rerun import rerun_thread

        thread, reworder = self.thread(thread_id), self.next_model if reword else None
        records = self._stored.records(thread.id, self._stored.state(thread.id))
        with self.writing(_new_thread_id(), thread.language) as writer:
            sources: list[Any] = [each.get("source") or self.store.source(thread.id) for each in records]
            result = rerun_thread(
                thread,
                sources,
                writer,
                self._services,
                db=db,
                replace=replace or {},
                reworder=reworder,
                call_tools=call_tools,
            )
        self.thread_id, result.turns = result.thread_id, self.thread(result.thread_id).turns
        return result

    @contextmanager
    def writing(self, thread_id: str, language: Language | None = None) -> Iterator[TurnWriter]:
        """Hold a thread, to add turns to it that no model of iQuery's makes."""
        self._used_threads.add(thread_id)
        context = replace(self._context(), language=self.language or language)
        with self.store.hold(thread_id), _disk_errors():
            yield (writer := TurnWriter(self.graph, self.store, Run(self._services, thread_id, context)))
        if (source := writer.state.get("source")) and source["project"]:
            self._keep(source, self._stored.latest_turn(writer.state), asked=False)

    def run_call(self, call: Call, thread_id: str) -> Step:
        """One call as a model would make it, with hiding and checks. It is not recorded."""
        source, step_id = self._for_thread(thread_id), new_id()
        context = ToolContext(source.dataset, self.settings, self._services.folder(thread_id), step_id)
        return replace(check_step(source.toolbox.run(call, context), source.dataset), id=step_id)

    def source(self, thread_id: str | None = None) -> SourceRef:
        """Where the data is that a question on that thread would be asked of."""
        return self._services.locate(self.store.source(self._named(thread_id)))

    def sql(self, query: str, source: str | None = None) -> Step:
        """The user's own query, through the same guard and checks. One that fails is a step with that status."""
        dataset = self.dataset()

        def run() -> Step:
            catalog = dataset.catalog(source)
            return run_query(catalog, query, self.settings, *dataset.others(catalog))

        return self._own_step(Call("sql_inter", {"sql_query": query}), run, dataset, self.language or "en")

    def choose(self, file: str | Path, thread_id: str | None = None, **choices: Any) -> None:
        """Say how to read one of the files, from the next question on. Each thread that is asked remembers it.

        docs/files.md lists the choices; None takes one back. Choices that do not fit the file raise, and are dropped.
        """
        services, path = self._services, path_of(file, self.source(thread_id)["db"])
        before = services.file_choices
        services.file_choices = merged(before, {path: choices})
        try:
            with suppress(AmbiguousFile):  # That is another question, which the next use raises.
                self.dataset(thread_id)
        except SetupError:
            services.file_choices = before
            raise

    def frame(self, name: str, thread_id: str | None = None) -> "pd.DataFrame":
        """A copy of one of the thread's Python variables."""
        thread = self._known(thread_id)
        self._used_threads.add(thread.id)
        with self.store.hold(thread.id):
            revision = self._stored.state(thread.id).get("workspace")
            return variable_frame(name, self._services.folder(thread.id), revision, self.settings)

    @overload
    def metrics(self) -> list[Metric]: ...
    @overload
    def metrics(
        self,
        metrics: str | Sequence[str],
        by: str | Sequence[str] = (),
        where: str | None = None,
        *,
        compare: str | None = None,
    ) -> Step: ...
    def metrics(
        self,
        metrics: str | Sequence[str] | None = None,
        by: str | Sequence[str] = (),
        where: str | None = None,
        *,
        compare: str | None = None,
    ) -> Step | list[Metric]:
        """The dictionary's metrics; or, given some, their values. A failure is a step with that status."""
        dataset = self.dataset()
        if metrics is None:
            return defined_metrics(dataset)
        given = {"by": as_texts(by), "where": where, "compare": compare}
        call = Call(
            "query_metrics", {"metrics": as_texts(metrics)} | {name: each for name, each in given.items() if each}
        )
        return self._own_step(
            call, lambda: metrics_step(call.args, dataset, self.settings), dataset, self.language or "en"
        )

    def explain(
        self,
        metric: str,
        before: str,
        after: str,
        by: str | Sequence[str] = (),
        *,
        chart: str | Path | None = None,
    ) -> Explanation:
        """Why a metric differs between the rows that two conditions select. `chart` is a file for the waterfall."""
        dataset = self.dataset()
        language = self.language or language_of(metric)
        call = Call("explain_change", {"metric": metric, "before": before, "after": after, "by": as_texts(by)})
        path = Path(chart) if chart else None
        step = self._own_step(call, lambda: explanation_of(call.args, dataset, language, path), dataset, language)
        return step if isinstance(step, Explanation) else Explanation(**vars(step))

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
        self,
        path: str | Path,
        thread_id: str | None = None,
        *,
        turns: Sequence[int] | None = None,
        title: str | None = None,
        appendix: bool = True,
        summarize: bool = False,
        step: int | None = None,
    ) -> Path:
        """Write a report, a notebook or one step's result, by the file's extension."""
        from iquery.app.reports import export_thread
        from iquery.app.reports.inputs import check_not_an_input
        from iquery.app.reports.options import ExportOptions
        from iquery.app.reports.whole import choose_step
        from iquery.app.summary import summarize as summary_of

        options = ExportOptions(turns, title, appendix, summarize, step)
        options.check(Path(path))
        thread, summary = self.thread(thread_id), None
        sources = [*self.store.sources(thread.id), self.source(thread.id)]
        check_not_an_input(Path(path), sources, self._services.document_files(thread.id))
        if summarize:
            model = self._services.model_named(self.next_model, self.source(thread.id))
            chosen = replace(thread, turns=options.chosen(thread))
            summary = summary_of(chosen, model, self.dataset(thread.id).primary.dictionary.text)
        written = export_thread(
            thread,
            Path(path),
            options,
            dataset=lambda: self._stored.dataset_behind(thread, choose_step(thread, options)),
            settings=self.settings.model_copy(update=thread.reading),
            summary=summary,
        )
        if thread.project:
            Project(thread.project, self.settings.home).keep_report(thread, written)
        return written

    def threads(self) -> list[Thread]:
        """The latest first, without their turns. An agent with a project lists that project's."""
        return [thread for thread in self.store.threads() if not self.project or thread.project == self.project.name]

    def thread(self, thread_id: str | None = None) -> Thread:
        """The whole record: every turn, a waiting or unfinished one too."""
        return self._stored.with_turns(self._known(thread_id))

    def delete(self, thread_id: str) -> None:
        """Remove a thread, with its variables, pictures, files and cached data."""
        delete_thread(self._known(thread_id), self.store, self.settings, references(self._services.db))

    def save(self, thread_id: str | None = None) -> SavedQuery:
        """Confirm the thread's last answer: its question and query are kept for this source."""
        return self._stored.save_last_answer(self.thread(thread_id), self.saved_queries(thread_id))

    def saved_queries(self, thread_id: str | None = None) -> SavedQueries:
        return self._for_thread(thread_id).saved

    def dataset(self, thread_id: str | None = None) -> Dataset:
        """The data that a question on that thread would be asked of."""
        return self._for_thread(thread_id).dataset

    def close(self) -> None:
        """End its connections and Python workers. They start again if the agent is used again."""
        while self._used_threads:
            close_workspace(self._services.folder(self._used_threads.pop()))
        self._services.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _context(self) -> Context:
        return Context(
            expert=self.expert,
            developer=self.developer,
            confirm=self.confirm,
            careful=self.careful,
            language=self.language,
            model=self.model_name,
        )

    def _own_step(self, call: Call, run: Callable[[], Step], dataset: Dataset, language: Language) -> Step:
        """What the user asks for themselves is checked as a model's step is, and not recorded."""
        try:
            step = check_step(run(), dataset, language=language)
        except ToolError as error:
            return step_of_error(call, error)
        self._stored.attach_frames([step], self.thread_id)
        return step

    def _run(self, given: Any, thread_id: str, on_event: Listener | None) -> Turn:
        previous, self.thread_id = self.thread_id, thread_id
        self._used_threads.add(thread_id)
        # The metadata makes it a run of its own, even where another graph's node has called the agent.
        config = address(thread_id) | {"metadata": {"thread_id": thread_id, "checkpoint_id": None, PARENT: None}}
        try:
            with listening(on_event), _disk_errors():
                self._services.read_documents()
                # Each step is on disk before the next begins, so a killed process repeats none.
                state = cast(State, self.graph.invoke(given, config, context=self._context(), durability="sync"))
        except UsageError:
            self.thread_id = previous
            raise
        if "thread_id" not in state:  # No node ran, so a checkpoint of format 1 is still as it was.
            state = self._stored.state(thread_id)
        turn = self._stored.latest_turn(state)
        self._keep(state["source"], turn, asked=isinstance(given, dict))
        return turn

    def _keep(self, source: SourceRef, turn: Turn, *, asked: bool) -> None:
        """In the thread's project, if it has one."""
        if not source["project"]:
            return
        project = Project(source["project"], self.settings.home)
        # Going on with an old thread must not take the project back to that thread's source.
        if not project.exists or (asked and (turn.number == 1 or self._services.db or self._services.dictionary)):
            project.remember(source)
        if turn.number > 1 and project.lacks(turn.thread_id, turn.number - 1):
            for earlier in self.thread(turn.thread_id).turns[:-1]:
                if project.lacks(turn.thread_id, earlier.number):
                    project.keep(earlier)
        project.keep(turn)

    def _named(self, thread_id: str | None) -> str:
        return checked_thread_id(str(self.thread_id if thread_id is None else thread_id))

    def _known(self, thread_id: str | None) -> Thread:
        thread_id = self._named(thread_id)
        if (thread := self.store.thread(thread_id)) is None:
            raise UsageError(f"There is no thread {thread_id!r}. `iquery threads` lists them.")
        return thread

    def _for_thread(self, thread_id: str | None) -> SourceServices:
        source = self.source(thread_id)
        opened = self._services.for_source(source, fresh=True)
        if self.project and self._services.db and not self.project.exists:
            self.project.remember(source)  # A project may begin with `schema` or `sql`.
        return opened


def _new_thread_id() -> str:
    return uuid.uuid4().hex[:8]


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES):
            raise
        raise SetupError(f"iQuery could not write in IQUERY_HOME: {error.strerror}. Fix that, then resume.") from None
