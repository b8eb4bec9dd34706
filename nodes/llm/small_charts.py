"""A small model that has failed at a chart only repeats its code. So it is asked anew, with just the results."""

import ast
import re
from collections.abc import Iterator, Sequence

from langchain_core.messages import HumanMessage

from iquery.errors import ModelError
from iquery.events import report_progress, without_tokens
from iquery.models.model import Model
from iquery.models.replies import ProposedCall, Reply
from iquery.nodes.llm.budget import has_results
from iquery.nodes.llm.call import ask_model, before_call, model_failure
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.request import ModelRequest
from iquery.nodes.llm.shown_code import shown_python
from iquery.nodes.llm.small_models import QUERY_TOOL, is_small
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.record import clarified_question
from iquery.nodes.turn.transcript import without_failures
from iquery.prompts import prompt
from iquery.records import Json

_CHART_TOOL = "fig_inter"
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?")
_SETS_AN_AXIS = re.compile(r"ticks$|lim$|^axis$")
_TURNS_SHOWN = 3


def may_ask_for_chart(state: State, run: Run) -> bool:
    """Earlier turns' results may be on another subject, so the model first gets a chance to run a query."""
    last = state["steps"][-1]
    if last["tool"] != _CHART_TOOL or last["status"] != "error" or "chart" in state["sent_back"]:
        return False
    return is_small(state, run) and (has_results(state) or state["failures"] > 1) and bool(_results(state))


def ask_for_chart(state: State, run: Run) -> tuple[Update, bool]:
    """The update, and whether it ends the node: it does not where the reply held no sound code."""
    update = before_call(state, run, "efficient_debug")
    report_progress("Drawing the chart")
    try:
        with without_tokens():
            reply, cost = ask_model(state | update, run, [], "", _request)
    except ModelError as error:
        return update | model_failure(state | update, error, "efficient_debug"), True
    update |= cost | {"sent_back": [*state["sent_back"], "chart"]}
    cells = shown_python(reply.text, cut_off=reply.cut_off)
    if not cells or not _plots_only(cells[0], _results(state)):
        return update, False
    call = Reply("", [ProposedCall(_CHART_TOOL, {"py_code": cells[0]})], reply.reasoning)
    return update | dispatch(state | update | {"transcript": without_failures(state)}, run, call), True


def _request(state: State, run: Run, model: Model, tools: Sequence[Json], extra: str) -> ModelRequest:
    text = prompt("chart_alone", results=_results(state), question="\n".join(clarified_question(state)))
    return ModelRequest([HumanMessage(text)], {})


def _results(state: State) -> str:
    """Of the last queries, each after its question."""
    parts = []
    for turn in (*state["memory"][-_TURNS_SHOWN:], without_failures(state)):
        queries = {call["id"] for entry in turn for call in entry.get("calls", ()) if call["name"] == QUERY_TOOL}
        results = [entry["text"] for entry in turn if entry.get("call_id") in queries]
        parts += [f"{turn[0]['text']}\n{result}" for result in results[-1:]]
    return "\n\n".join(parts)


def _plots_only(code: str, results: str) -> bool:
    """Whether the code lists numbers, and each is in the results, rounded at most. It may have made them up."""
    try:
        plotted = set(_listed_numbers(ast.parse(code)))
    except (SyntaxError, ValueError):
        return False
    known = {round(float(text), places) for text in _NUMBER.findall(results) for places in range(18)}
    return bool(plotted) and plotted <= known


def _listed_numbers(node: ast.AST, in_a_list: bool = False) -> Iterator[float]:
    match node:
        case ast.Constant(value=int(number) | float(number)) if in_a_list:
            yield number
        case ast.Call(func=ast.Attribute(attr=name)) if _SETS_AN_AXIS.search(name):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _listed_numbers(child, in_a_list or isinstance(node, ast.List))
