"""What a host's model does over one connection, recorded as one thread."""

import threading
import uuid
from dataclasses import replace

from iquery.app.agent import IQueryAgent
from iquery.checks import unresolved_warnings
from iquery.checks.figures import check_answer
from iquery.data.describe import schema_context
from iquery.data.limits import strictest
from iquery.data.metrics import defined_metrics
from iquery.data.sources.location import same_source
from iquery.errors import UsageError
from iquery.graph.writing import TurnWriter
from iquery.nodes.turn.conversation import LONGEST_QUESTION
from iquery.records import Call, Note, Step, Turn
from iquery.text import shorten
from iquery.tools.result_text import fenced

_MODEL = "MCP host"
_UNTITLED = "Queries from an MCP host"
_UNCHECKED = "These results were fetched, and no answer was sent to be checked."
_METRICS_CHARS = 2000
_MOST_STEPS = 30  # Of one turn. Each step saves the turn anew.


class HostConversation:
    """A turn holds the steps up to an answer that passes. Calls may come from several OS threads at once."""

    def __init__(self, agent: IQueryAgent) -> None:
        self._agent, self._lock = agent, threading.Lock()
        self.thread_id = f"mcp-{uuid.uuid4().hex[:8]}"
        self._turn_id: str | None = None
        self._question, self._has_passed = _UNTITLED, False

    def overview(self) -> Step:
        """The schema and the dictionary, as iQuery's own model is told them."""
        dataset = self._agent.dataset(self.thread_id)
        dialects = " and ".join(catalog.source.product for catalog in dataset.catalogs)
        schema = schema_context(dataset, "", (), self._agent.settings.schema_chars).text
        if metrics := "; ".join(metric.name for metric in defined_metrics(dataset)):
            schema += f"\nMetrics, for query_metrics: {shorten(metrics, _METRICS_CHARS)}"
        return Step("search_schema", {"query": ""}, output=f"Write SQL for {dialects}.\n{fenced(schema)}")

    def run(self, call: Call) -> Step:
        step = self._agent.run_call(call, self.thread_id)
        with self._lock, self._agent.writing(self.thread_id) as writer:
            self._take_turn(writer, anew=self._has_passed or len(writer.state.get("steps", ())) >= _MOST_STEPS)
            writer.add(step)
            unchecked = Turn(self.thread_id, "answered", _UNCHECKED, question=self._question)
            writer.conclude(replace(unchecked, notes=_drafts(writer), warnings=unresolved_warnings(writer.steps, [])))
        return step

    def check(self, draft: str, question: str | None) -> Turn:
        if not draft.strip() or len(draft) + len(question or "") > LONGEST_QUESTION:
            raise UsageError(f"Give the answer that you are about to send, in at most {LONGEST_QUESTION:,} characters.")
        reference = self._agent.dataset(self.thread_id).primary.dictionary.text
        with self._lock, self._agent.writing(self.thread_id) as writer:
            is_another = bool(question) and self._question not in (question, _UNTITLED)
            self._take_turn(writer, anew=self._has_passed and is_another)
            self._question = (question or "").strip() or self._question
            steps = writer.steps
            checked = check_answer(
                draft, steps, question=question or "", reference=reference, earlier=self._earlier(writer)
            )
            turn = Turn(self.thread_id, "answered", checked.text, question=self._question, figures=checked.figures)
            turn.claims, turn.warnings = checked.claims, [*unresolved_warnings(steps, turn.figures), *checked.warnings]
            writer.conclude(replace(turn, notes=_drafts(writer)))
            self._has_passed = not checked.warnings
        return turn

    def own_thread(self, thread_id: str | None) -> str:
        """A host is given one source, with its limits. A stored thread must not lead it past them."""
        thread_id = thread_id or uuid.uuid4().hex[:8]
        if known := self._agent.store.source(thread_id):
            served, limits = self._agent.source(self.thread_id), known.get("limits", {})
            if not same_source(known["db"], served["db"]):
                raise UsageError(f"The thread {thread_id!r} is about other data than this server's.")
            if strictest(limits, served.get("limits", {})) != limits:
                raise UsageError(f"The thread {thread_id!r} may hold what this server hides. Start a new one.")
        return thread_id

    def _take_turn(self, writer: TurnWriter, *, anew: bool) -> None:
        """The user may have asked or undone something on the thread meanwhile."""
        if anew or not writer.open_turn or writer.open_turn != self._turn_id:
            writer.begin(_UNTITLED, self._agent.source(self.thread_id), _MODEL)
            self._turn_id, self._question, self._has_passed = writer.open_turn, _UNTITLED, False

    def _earlier(self, writer: TurnWriter) -> list[Turn]:
        number = writer.state["turn"]["number"]
        return self._agent.thread(self.thread_id).turns[: number - 1] if number > 1 else []


def _drafts(writer: TurnWriter) -> list[Note]:
    """An answer that a later one replaces stays in the record."""
    notes, last = list(map(Note.from_dict, writer.state["notes"])), writer.state["answer"]
    return notes if last in (None, _UNCHECKED) else [*notes, Note("draft", last or "", len(writer.state["steps"]))]
