"""One drawing of the page. All that a reload must keep is in the address: the thread, the modes and the language."""

import copy
import uuid
from dataclasses import dataclass
from typing import Any, Self

import streamlit as st

from iquery.app.agent import IQueryAgent
from iquery.app.reports.labels import Labels, thread_language
from iquery.app.web.backend import BackgroundJob, WebBackend
from iquery.app.web.uploads import Uploads
from iquery.app.web.words import page_labels
from iquery.data.dataset import Dataset
from iquery.data.sources.location import references, same_source
from iquery.errors import UsageError
from iquery.records import Thread

MODES = ("expert", "confirm", "developer", "careful")


def open_thread(thread_id: str | None = None) -> None:
    st.query_params["thread"] = thread_id or uuid.uuid4().hex[:8]


@dataclass
class Visit:
    backend: WebBackend
    thread: Thread
    job: BackgroundJob | None
    modes: dict[str, bool]
    say: Labels

    @classmethod
    def from_address(cls, backend: WebBackend) -> Self:
        address = st.query_params
        if not address.get("thread"):
            open_thread()
        job = backend.job(
            address["thread"]
        )  # Before the thread is read, so that a job that ends just now is not missed.
        try:
            thread = backend.agent().thread(address["thread"])
        except UsageError:
            thread = Thread(address["thread"])
        usual = thread_language(thread) if thread.turns else (st.context.locale or "")[:2]
        say = page_labels("zh" if address.get("lang", usual) == "zh" else "en")
        modes = {mode: address[mode] == "1" if mode in address else getattr(backend.agent(), mode) for mode in MODES}
        return cls(backend, thread, job, modes, say)

    @property
    def uploads(self) -> Uploads:
        return Uploads(self.backend.settings.home, self.thread.id)

    @property
    def _source(self) -> dict[str, Any]:
        """How this thread's source differs from the command line's. A thread that has begun keeps its own."""
        data, dictionaries, usual = self.uploads.data, self.uploads.dictionaries, self.backend.options.get("db")
        if data and not self.thread.turns:
            return {"db": data, "dictionary": dictionaries}
        if self.thread.turns and usual and not same_source(references(usual), self.thread.db):
            return {"db": None, "dictionary": None}
        return {"dictionary": dictionaries} if dictionaries else {}

    @property
    def agent(self) -> IQueryAgent:
        """A copy that shares the graph and the connections, since tabs may differ in their modes."""
        agent = copy.copy(self.backend.agent(**self._source))
        for mode, was_on in self.modes.items():  # A switch and a question can arrive together, before any redraw.
            setattr(agent, mode, st.session_state.get(mode, was_on))
        return agent

    def dataset(self) -> Dataset:
        return self.agent.dataset(self.thread.id)

    def ask(self, question: str) -> None:
        agent, thread_id = self.agent, self.thread.id
        job = BackgroundJob(question, self.thread.turns)
        self.backend.start(thread_id, job, lambda hear: agent.ask(question, thread_id, on_event=hear))

    def decide(
        self, pause_id: str | None, decision: str | None, text: str | None = None, call: int | None = None
    ) -> None:
        """`pause_id` is that of the pause which the user saw, so a button in a stale tab approves nothing."""
        agent, thread_id = self.agent, self.thread.id
        job = BackgroundJob("", self.thread.turns)
        self.backend.start(
            thread_id, job, lambda hear: agent.resume(thread_id, decision, text, call, pause_id=pause_id, on_event=hear)
        )
