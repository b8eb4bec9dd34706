"""
A model of a few billion parameters can tell that a question needs a query, but writes a poor one among tools and
instructions. So it is asked for the query alone, in the form that it was trained on.
"""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from iquery.data.describe import table_definitions
from iquery.errors import ContextTooLong
from iquery.models.model import BUILTIN, Model
from iquery.models.replies import UNNAMED, Reply
from iquery.models.tokens import fits
from iquery.nodes.llm.budget import has_tried_code
from iquery.nodes.llm.memory import summary_line
from iquery.nodes.llm.request import ModelRequest, budget_of, schema_chars, schema_shown
from iquery.nodes.llm.small_corrections import fault_in
from iquery.nodes.runtime import Run
from iquery.nodes.state import State
from iquery.nodes.turn.record import clarified_question
from iquery.nodes.turn.transcript import queries_in
from iquery.prompts import prompt
from iquery.prompts.system import joined, reading_notes, section
from iquery.records import Json, Step

QUERY_TOOL = "sql_inter"
_SMALL_NAME = re.compile(r"smollm|(?<![a-z\d.])[0-4](\.\d+)?b(?![a-z\d])", re.IGNORECASE)
_TURNS_SHOWN = 3


def is_small(state: State, run: Run) -> bool:
    chosen = run.settings.small_model
    return state["model"] != BUILTIN and (bool(_SMALL_NAME.search(state["model"])) if chosen is None else chosen)


def may_ask_for_query(state: State, run: Run) -> bool:
    """Only a turn's first query is known to be the whole question's. A plan or feedback may ask for another."""
    begun = has_tried_code(state) or any(entry["kind"] == "feedback" for entry in state["transcript"])
    if begun or state["modes"]["expert"] or "query" in state["sent_back"] or not is_small(state, run):
        return False
    return len(run.services.for_source(state["source"]).dataset.catalogs) == 1


def drafted_query(reply: Reply) -> str | None:
    """The query of a reply that tries nothing else. Empty where it is garbled."""
    if not reply.calls or any(call.name not in (QUERY_TOOL, UNNAMED) for call in reply.calls):
        return None
    return next((str(call.args.get("sql_query", "")) for call in reply.calls if not call.fault), "")


def query_request(state: State, run: Run, model: Model, tools: Sequence[Json], extra: str) -> ModelRequest:
    """With as many of the earlier queries as fit."""
    for shown in range(_TURNS_SHOWN, -1, -1):
        messages = _messages(state, run, model, shown)
        # A cap that was only inferred does not hold for the shortest request.
        if fits(messages, tools, budget_of(state, model) if shown else model.context_tokens):
            return ModelRequest(messages, {})
    raise ContextTooLong("The request for the query is past the budget. Raise IQUERY_CONTEXT_TOKENS.")


def _messages(state: State, run: Run, model: Model, queries_shown: int) -> list[AnyMessage]:
    """The last turns that ran a query stand as examples, for a follow-up to build on. The rest get a line each."""
    dataset = run.services.for_source(state["source"]).dataset
    examples = [turn for turn in state["memory"] if queries_in(turn)][-queries_shown:] if queries_shown else []
    others = [summary_line(turn[0]["text"], turn[-1]["text"]) for turn in state["memory"] if turn not in examples]
    schema, room = schema_shown(state, run, model), schema_chars(state, run, model)
    background = joined(
        table_definitions(dataset, state["turn"]["question"], schema, room),
        reading_notes(dataset),
        section("Context from the user", run.services.documents_of(run.thread_id)),
        section("Earlier in this conversation (question => answer)", "\n".join([*state["summary"], *others])),
        state["turn"]["briefing"],
    )
    asked = [(turn[0]["text"], queries_in(turn)[-1]) for turn in examples]
    asked.append(("\n".join(clarified_question(state)), ""))

    messages: list[AnyMessage] = []
    for question, query in asked:
        text = prompt("query_alone", engine=dataset.primary.source.product, question=question)
        messages.append(HumanMessage(text if messages else joined(background, text)))
        messages += [_as_reply(query)] if query else []
    return messages + (_correction(Step.from_dict(state["steps"][-1])) if has_tried_code(state) else [])


def _correction(step: Step) -> list[AnyMessage]:
    return [_as_reply(step.code), HumanMessage(prompt("query_corrected", fault=fault_in(step)))]


def _as_reply(query: str) -> AIMessage:
    return AIMessage(f"```sql\n{query}\n```")
