"""One drawing of the page, and what can be done from it. The address names the thread, the view and the language."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import streamlit as st

from iquery.app.agent import IQueryAgent
from iquery.app.reports.labels import thread_language
from iquery.app.web.backend import BackgroundJob, Problem, Unsent, WebBackend
from iquery.app.web.thread_setup import ThreadSetup
from iquery.app.web.words import PageLabels, page_labels
from iquery.errors import DamagedThread, IQueryError
from iquery.records import MODES, Json, Thread
from iquery.text import Language

BOX = "question"  # The key of the box at the foot of the page.
RERUN = "rerun-job"  # Of the job whose new thread this tab is to show.
_PROBLEM = "problem"


def open_thread(thread_id: str | None = None) -> None:
    """`new` tells a thread that has not begun from one that was deleted."""
    for name in (RERUN, _PROBLEM):
        st.session_state.pop(name, None)
    for name in ("view", "new"):
        st.query_params.pop(name, None)
    st.query_params.update({"thread": thread_id} if thread_id else {"thread": uuid.uuid4().hex[:8], "new": "1"})


def refocus() -> None:
    st.session_state["focus"] = st.session_state.get("focus", 0) + 1


def open_view(view: str | None = None) -> None:
    st.session_state.pop(_PROBLEM, None)
    refocus()
    if view:
        st.query_params["view"] = view
    else:
        st.query_params.pop("view", None)


def chosen_language() -> Language | None:
    """By the switch, or by a browser that is set to Chinese. Otherwise the page follows the questions."""
    chosen = st.query_params.get("lang") or ("zh" if (st.context.locale or "").startswith("zh") else None)
    return "zh" if chosen == "zh" else "en" if chosen else None


@dataclass
class Visit:
    backend: WebBackend
    setup: ThreadSetup
    job: BackgroundJob | None
    say: PageLabels
    is_deleted: bool = False
    damage: DamagedThread | None = None

    @classmethod
    def from_address(cls, backend: WebBackend) -> Self:
        if (rerun := st.session_state.get(RERUN)) and rerun.leads_to:
            open_thread(rerun.leads_to)
        if not st.query_params.get("thread"):
            open_thread()
        thread_id, damage = st.query_params["thread"], None
        job = backend.job(thread_id)  # Before the thread is read, so that a job that ends just now is not missed.
        if thread := backend.store.thread(thread_id):
            if "new" in st.query_params:
                del st.query_params["new"]
            try:
                thread = backend.agent().thread(thread_id)
            except DamagedThread as error:
                damage = error
        setup = ThreadSetup(backend, thread or Thread(thread_id), has_begun=bool(thread))
        say = page_labels(chosen_language() or thread_language(setup.thread))
        return cls(backend, setup, job, say, not (thread or job or "new" in st.query_params), damage)

    @property
    def thread(self) -> Thread:
        return self.setup.thread

    def problem(self) -> Problem | None:
        """It shows until the next action. A message that could not be sent goes back to the box, once."""
        if new := self.backend.take_problem(self.thread.id):
            st.session_state[_PROBLEM] = new
            if new.unsent.message:
                st.session_state[BOX] = new.unsent.message
        return st.session_state.get(_PROBLEM)

    def is_on(self, mode: str) -> bool:
        """As it was switched in this thread; otherwise on if the last turn, the address or the server had it on."""
        usual = mode in self.thread.modes or st.query_params.get(mode) == "1" or getattr(self.backend.agent(), mode)
        return self.setup.choices.modes.get(mode, bool(usual))

    def switch(self, mode: str) -> None:
        is_on = st.session_state[mode]
        self.setup.choose(modes=self.setup.choices.modes | {mode: is_on})
        st.query_params[mode] = str(int(is_on))  # So that the next new thread has it too.

    def agent(self, *, as_it_was: bool = False) -> IQueryAgent:
        agent = self.setup.agent(as_it_was=as_it_was)
        agent.language = chosen_language()
        for mode in MODES:  # A switch and a question can arrive together, before any redraw.
            setattr(agent, mode, st.session_state.get(mode, self.is_on(mode)))
        return agent

    def act(self, action: Callable[..., object], *arguments: Any, unsent: Unsent | None = None) -> None:
        """Every callback that changes a thread goes through here, so that a stale tab brings no deleted one back."""
        if self.is_deleted or (self.setup.has_begun and not self.backend.store.thread(self.thread.id)):
            return
        st.session_state.pop(_PROBLEM, None)
        try:
            action(*arguments)
        except (IQueryError, OSError) as error:
            self.backend.report(self.thread.id, error, unsent)

    def ask(self, question: str) -> None:
        def start() -> None:
            self.setup.check_key()
            if self.setup.model:
                self.setup.choose(model=self.setup.model)
            agent = self.agent()
            self.backend.start(self.thread.id, job, lambda: agent.ask(question, on_event=job.hear))

        job = BackgroundJob(question, self.thread.turns, Unsent(question))
        open_view()
        self.act(start, unsent=job.unsent)

    def decide(self, decision: Json | None, unsent: Unsent | None = None) -> None:
        """A decision has the id of the pause that the user saw, so a stale tab approves nothing. None carries on."""

        def start() -> None:
            if not decision or decision["type"] != "quit":
                self.setup.check_key()
            agent = self.agent(as_it_was=True)
            self.backend.start(self.thread.id, job, lambda: agent.resume(None, decision, on_event=job.hear))

        job = BackgroundJob("", self.thread.turns, unsent or Unsent())
        self.act(start, unsent=job.unsent)
