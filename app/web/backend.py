"""What outlives a browser tab: the agents, and the turns that are running."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from iquery.app.agent import IQueryAgent
from iquery.errors import IQueryError, ThreadBusy
from iquery.events import Event, Listener
from iquery.records import Turn
from iquery.secrets import redact
from iquery.stopping import stopped_by

log = logging.getLogger("iquery")


@dataclass(eq=False)
class BackgroundJob:
    """A turn on an OS thread of its own, since Streamlit ends a page's thread at every click and reload."""

    question: str  # Empty where it answers a pause.
    before: list[Turn]  # The thread as it was, to show until the job ends.
    events: list[Event] = field(default_factory=list)
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def stopping(self) -> bool:
        return self.stop.is_set()

    def hear(self, event: Event) -> None:
        if self.stopping:
            self.stop.clear()
            raise KeyboardInterrupt
        self.events.append(event)


class WebBackend:
    """`options` are those of `IQueryAgent`, as the command line gave them."""

    def __init__(self, **options: Any) -> None:
        self.options = options
        self._agents: dict[str, IQueryAgent] = {}
        self._jobs: dict[str, BackgroundJob] = {}
        self._problems: dict[str, str] = {}
        self._lock = threading.Lock()
        self.settings = self.agent().settings

    def agent(self, **changes: Any) -> IQueryAgent:
        key = repr(sorted(changes.items()))
        with self._lock:
            if key not in self._agents:
                self._agents[key] = IQueryAgent(**self.options | changes)
            return self._agents[key]

    def job(self, thread_id: str) -> BackgroundJob | None:
        return self._jobs.get(thread_id)

    def start(self, thread_id: str, job: BackgroundJob, work: Callable[[Listener], object]) -> None:
        def run() -> None:
            try:
                with stopped_by(job.stop):
                    work(job.hear)
            except KeyboardInterrupt:
                pass
            except Exception as error:
                self.report(thread_id, error)
            finally:
                del self._jobs[thread_id]

        if self._jobs.setdefault(thread_id, job) is job:
            threading.Thread(target=run, daemon=True).start()
        else:
            self.report(thread_id, ThreadBusy("This thread is still working. Wait for it, or stop it."))

    def report(self, thread_id: str, error: Exception) -> None:
        """Keep an error until the thread's page shows it."""
        self._problems[thread_id] = explain(error)

    def has_problem(self, thread_id: str) -> bool:
        return thread_id in self._problems

    def take_problem(self, thread_id: str) -> str | None:
        return self._problems.pop(thread_id, None)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()


def explain(error: Exception) -> str:
    if isinstance(error, IQueryError):
        return redact(str(error))
    log.debug("The page met an unexpected error", exc_info=error)
    return redact(f"Unexpected {type(error).__name__}: {error}")
