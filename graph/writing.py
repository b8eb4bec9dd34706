"""Turns whose steps and answer come from outside the graph: from a rerun, or from the model of an MCP host.

They are written as the nodes would write them, so the thread can be shown, exported, undone and asked more.
"""

import datetime as dt
from dataclasses import replace

from langchain_core.messages import HumanMessage

from iquery.checks import check_step
from iquery.events import report_progress
from iquery.graph.history import Graph, address, state_of
from iquery.graph.store import ThreadStore
from iquery.nodes.intake import modes_of, thread_so_far
from iquery.nodes.remember import remember
from iquery.nodes.runtime import Run
from iquery.nodes.state import Entry, ModelCall, SourceRef, TurnInfo, Update, turn_language
from iquery.nodes.turn.conversation import published
from iquery.nodes.turn.record import blank_turn, spent, stored_turn, whole_steps
from iquery.nodes.turn.steps import store_step
from iquery.nodes.turn.transcript import model_entry, new_id, result_entry
from iquery.records import Call, Step, Turn
from iquery.tools.tool import ToolContext


class TurnWriter:
    """`begin`, any number of `run` or `add`, then `conclude`. Until `close`, the turn may take more."""

    def __init__(self, graph: Graph, store: ThreadStore, run: Run) -> None:
        self._graph, self._store, self._run = graph, store, run
        self.state = state_of(graph.get_state(address(run.thread_id)))
        self.thread_id = run.thread_id
        self._unsaved: Update = {}

    @property
    def open_turn(self) -> str | None:
        """The id of the turn that can take more steps."""
        return None if self.state.get("closed", True) else self.state["turn"]["id"]

    @property
    def steps(self) -> list[Step]:
        return whole_steps(self.state, self._run.folder)

    def begin(self, question: str, source: SourceRef, model: str) -> None:
        if self.open_turn and self.state["status"] == "answered":
            self.close()
        thread, number, notices = thread_so_far(self.state, self._run)
        turn = TurnInfo(
            id=new_id(),
            number=number,
            question=question,
            asked_at=dt.datetime.now().astimezone().isoformat(timespec="seconds"),
            briefing="",
            parent=thread["record"],
            workspace=thread["workspace"],
        )
        self._write(thread | blank_turn())
        self._write({"turn": turn, "modes": modes_of(self._run), "source": source, "model": model, "notices": notices})

    def run(self, call: Call) -> Step:
        """Through the same guard, hiding and checks as a model's call."""
        run, turn, language = self._run, self.state["turn"], turn_language(self.state)
        source, revisions = run.services.for_source(self.state["source"]), (self.state["workspace"], turn["workspace"])
        context = ToolContext(source.dataset, run.settings, run.folder, new_id(), report_progress, *revisions, language)
        step = check_step(source.toolbox.run(call, context), source.dataset, self.steps, language, turn["question"])
        return self.add(replace(step, id=context.step_id))

    def add(self, step: Step) -> Step:
        state = self.state
        self._write(
            {
                "steps": [*state["steps"], store_step(step, self._run.folder)],
                "workspace": step.revision or state["workspace"],
                "usage": spent(state, step.seconds),
            }
        )
        return step

    def conclude(self, ending: Turn) -> None:
        """Take all but the steps from `ending`, and save the turn."""
        given = ending.to_dict()
        self._write(
            {
                "turn": {**self.state["turn"], "question": ending.question},
                "transcript": self._transcript(ending.question),
                "status": ending.status,
                "answer": ending.answer,
                "figures": given["figures"],
                "claims": given["claims"],
                "warnings": given["warnings"],
                "notes": given["notes"],
                "notices": ending.notices,
                "plan": ending.plan,
                "usage": {**given["usage"], "seconds": self.state["usage"]["seconds"]},
            }
        )
        self._save()
        self._store.index(stored_turn(self.state), ending.status)

    def close(self) -> None:
        asked = HumanMessage(self.state["turn"]["question"], id=new_id())
        update = remember(self.state, self._run)
        self._write(update | published(asked, *update["messages"]))
        self._save()

    def _transcript(self, question: str) -> list[Entry]:
        entries = [Entry(id=new_id(), kind="question", text=question)]
        for position, step in enumerate(self.state["steps"]):
            call = ModelCall(id=f"call_{new_id()}", name=step["tool"], args=step["args"])
            entries += [model_entry("", [call]), {**result_entry(call, step["output"]), "step": position}]
        return entries

    def _write(self, update: Update) -> None:
        self.state |= update
        self._unsaved |= update

    def _save(self) -> None:
        self._graph.update_state(address(self._run.thread_id), self._unsaved, as_node="remember")
        self._unsaved = {}
