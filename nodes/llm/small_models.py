"""
A model of a few billion parameters can tell that a question needs a query, but writes a poor one among tools and
instructions. So it is asked for the query alone, in the form that it was trained on.
"""

import re
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from iquery.data.describe import table_definitions
from iquery.errors import ContextTooLong
from iquery.models.model import BUILTIN, Model
from iquery.models.replies import Reply
from iquery.models.tokens import fits
from iquery.nodes.llm.request import ModelRequest, budget_of, recent_sql, schema_chars
from iquery.nodes.runtime import Run
from iquery.nodes.state import State
from iquery.nodes.turn.transcript import last_reply
from iquery.prompts import prompt
from iquery.prompts.system import joined, section
from iquery.records import Json, Step
from iquery.tools.result_text import unfenced

QUERY_TOOL = "sql_inter"
_SMALL_NAME = re.compile(r"smollm|(?<![a-z\d.])[0-4](\.\d+)?b(?![a-z])", re.IGNORECASE)
# A sound query has these too. Told to correct one, a small model loosens its filters until some rows come back.
_CAVEATS = ("empty", "empty_range", "zero_or_null", "ties_cut", "truncated", "unchecked")
_TURNS_SHOWN = 3


def is_small(state: State, run: Run) -> bool:
    chosen = run.settings.small_model
    return state["model"] != BUILTIN and (bool(_SMALL_NAME.search(state["model"])) if chosen is None else chosen)


def may_ask_for_query(state: State, run: Run) -> bool:
    """Only a turn's first query is known to be the whole question's. A plan or feedback may ask for another."""
    begun = state["steps"] or state["plan"] or any(entry["kind"] == "feedback" for entry in state["transcript"])
    if begun or "query" in state["sent_back"] or not is_small(state, run):
        return False
    return len(run.services.for_source(state["source"]).dataset.catalogs) == 1


def drafted_query(reply: Reply) -> str | None:
    """The query of a reply that tries nothing else. Empty where it is garbled."""
    if not reply.calls or any(call.name != QUERY_TOOL and not call.fault for call in reply.calls):
        return None
    return next((str(call.args.get("sql_query", "")) for call in reply.calls if not call.fault), "")


def needs_correction(state: State, steps: Sequence[Step]) -> bool:
    """Whether a query that was written alone has failed, or is the turn's first that a check finds fault with."""
    *earlier, last = steps
    if not last_reply(state["transcript"]).get("written_alone"):
        return False
    return last.status == "error" or (bool(_faults(last)) and all(step.status != "ok" for step in earlier))


def query_request(state: State, run: Run, model: Model, tools: Sequence[Json], extra: str) -> ModelRequest:
    dataset = run.services.for_source(state["source"]).dataset
    said = [note["text"] for note in state["notes"] if note["kind"] in ("clarification", "reply")]
    question = "\n".join([state["turn"]["question"], *said])
    background = joined(
        table_definitions(dataset, question, recent_sql(state), schema_chars(state, run, model)),
        section("Context from the user", run.services.documents_of(run.thread_id)),
        state["turn"]["briefing"],
    )
    engine = dataset.primary.source.product
    earlier = list(_earlier_queries(state))[-_TURNS_SHOWN:]
    for first in range(len(earlier) + 1):
        messages: list[AnyMessage] = []
        for asked, query in (*earlier[first:], (question, None)):
            text = prompt("query_alone", engine=engine, question=asked)
            messages.append(HumanMessage(text if messages else joined(background, text)))
            messages += [_as_reply(query)] if query else []
        if state["steps"]:
            messages += _correction(Step.from_dict(state["steps"][-1]))
        if fits(messages, tools, budget_of(state, model)):
            return ModelRequest(messages, {})
    raise ContextTooLong("The request for the query is past the budget. Raise IQUERY_CONTEXT_TOKENS.")


def _earlier_queries(state: State) -> Iterator[tuple[str, str]]:
    """Each remembered question with its last query, for a follow-up to build on."""
    for turn in state["memory"]:
        calls = [call for entry in turn for call in entry.get("calls", ()) if "sql_query" in call["args"]]
        if calls:
            yield turn[0]["text"], calls[-1]["args"]["sql_query"]


def _correction(step: Step) -> list[AnyMessage]:
    fault = "\n".join(_faults(step)) or unfenced(step.output).removeprefix("Error: ")
    return [_as_reply(step.code), HumanMessage(prompt("query_corrected", fault=fault))]


def _faults(step: Step) -> list[str]:
    return [finding.message for finding in step.warnings if finding.kind not in _CAVEATS]


def _as_reply(query: str) -> AIMessage:
    return AIMessage(f"```sql\n{query}\n```")
