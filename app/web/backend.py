"""What outlives a browser tab: the agents, the connections, and the turns that are running."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from iquery.app.agent import IQueryAgent
from iquery.app.web.connections import Connections, ModelConnection
from iquery.data.sources.location import Database, as_list, with_credentials
from iquery.errors import IQueryError, ThreadBusy
from iquery.events import Event, listening
from iquery.records import Thread, Turn
from iquery.secrets import redact
from iquery.settings import Settings
from iquery.stopping import stopped_by

log = logging.getLogger("iquery")


@dataclass(frozen=True)
class Unsent:
    """What the user wrote for an action. If the action fails, they get it back."""

    message: str = ""
    edits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    error: Exception | None
    unsent: Unsent = Unsent()


@dataclass(eq=False)
class BackgroundJob:
    """A turn on an OS thread of its own, since Streamlit ends a page's thread at every click and reload."""

    question: str | None  # Empty where it answers a pause, and None for a rerun.
    before: list[Turn]  # The thread as it was, to show until the job ends.
    unsent: Unsent = Unsent()
    events: list[Event] = field(default_factory=list)
    stop: threading.Event = field(default_factory=threading.Event)
    leads_to: str | None = None  # The thread to show when it has ended, if that is another.

    def hear(self, event: Event) -> None:
        if self.stop.is_set():
            self.stop.clear()  # Once is enough, and the turn must still be able to record that it stopped.
            raise KeyboardInterrupt
        self.events.append(event)


class WebBackend:
    """`options` are those of `IQueryAgent`, as the command line gave them."""

    def __init__(self, **options: Any) -> None:
        self.options = options
        self._agents: dict[str, IQueryAgent] = {}
        self._jobs: dict[str, BackgroundJob] = {}
        self._latest: BackgroundJob | None = None
        self._problems: dict[str, Problem] = {}
        self._searched: dict[tuple[str, str], str] = {}
        self._lock = threading.Lock()
        self.settings, self.store = self.agent().settings, self.agent().store
        self.connections = Connections(self.settings.home)
        self.own_db = self.agent().source()["db"]
        self.own_model = ModelConnection(self.agent().next_model)
        # What a new thread starts with: the last that was chosen, unless the server was started with its own.
        saved, has_model = self.connections.saved, options.get("model") or self.settings.model
        self.usual_db = self.own_db or saved.databases[:1]
        self.usual_model = None if has_model else next(iter(saved.models), None)

    def agent(self, **changes: Any) -> IQueryAgent:
        key = repr(sorted(changes.items()))
        with self._lock:
            if key not in self._agents:
                agent = self._agents[key] = IQueryAgent(**self.options | changes)
                for name in agent.settings.reading.keys() & changes.keys():
                    if changes[name] is None:  # Unset, where to an agent None means the environment's.
                        setattr(agent.settings, name, Settings.model_fields[name].get_default())
            return self._agents[key]

    def with_secrets(self, db: list[str]) -> list[Database]:
        """Raises `SetupError` where a password is not at hand."""
        offered = [*self.connections.urls.values(), *as_list(self.options.get("db") or [])]
        return with_credentials(db, offered, self.settings)

    def threads(self, wanted: str = "") -> list[Thread]:
        """Those whose questions, sources, id or project hold each of the words."""
        words = wanted.casefold().split()
        return [thread for thread in self.agent().threads() if all(word in self._text_of(thread) for word in words)]

    def _text_of(self, thread: Thread) -> str:
        if (key := (thread.id, thread.updated_at)) not in self._searched:
            questions = (record["question"] for record in self.store.readable_records(thread.id))
            sources = (PurePath(name).name for source in self.store.sources(thread.id) for name in source["db"])
            self._searched[key] = "\n".join([thread.title, thread.id, thread.project or "", *questions, *sources])
        return self._searched[key].casefold()

    def job(self, thread_id: str) -> BackgroundJob | None:
        return self._jobs.get(thread_id)

    def start(self, thread_id: str, job: BackgroundJob, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                with stopped_by(job.stop), listening(job.hear):
                    work()
            except KeyboardInterrupt:
                pass
            except Exception as error:
                self.report(thread_id, error, job.unsent)
            finally:
                del self._jobs[thread_id]

        last, self._latest = self._jobs.get(thread_id) or self._latest, job
        is_alike = last and (last.question, last.unsent) == (job.question, job.unsent)
        if last and is_alike and (thread_id in self._jobs or last.before is job.before):
            return  # A browser may send one press twice, where it meets a timed redraw.
        if self._jobs.setdefault(thread_id, job) is job:
            threading.Thread(target=run, daemon=True).start()
        else:
            self.report(thread_id, ThreadBusy("That was not sent, as this thread was still working."), job.unsent)

    def report(self, thread_id: str, error: Exception | None, unsent: Unsent | None = None) -> None:
        """Keep it until the thread's page shows it."""
        self._problems[thread_id] = Problem(error, unsent or Unsent())

    def has_problem(self, thread_id: str) -> bool:
        return thread_id in self._problems

    def take_problem(self, thread_id: str) -> Problem | None:
        return self._problems.pop(thread_id, None)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()


def explain(error: Exception) -> str:
    if isinstance(error, IQueryError):
        return redact(str(error))
    log.debug("The page met an unexpected error", exc_info=error)
    return redact(f"Unexpected {type(error).__name__}: {error}")
