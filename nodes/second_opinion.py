"""Careful mode: one request a visit, which writes the answer's query anew without sight of it."""

from iquery.errors import ModelError, SetupError
from iquery.events import report_progress, without_tokens
from iquery.models.replies import ProposedCall, Reply
from iquery.nodes.llm.call import ask_model
from iquery.nodes.llm.dispatch import dispatch
from iquery.nodes.llm.unrun import code_in_text
from iquery.nodes.runtime import Run
from iquery.nodes.state import Entry, State, Update, turn_language
from iquery.nodes.turn.opinions import opinions_wanted
from iquery.nodes.turn.record import clarified_question
from iquery.prompts import prompt
from iquery.records import Json

_TOOL = "sql_inter"
_WHY = {
    "en": "This is a second opinion, to compare with the result that the answer rests on.",
    "zh": "这是第二意见，用于与回答所依据的结果比较。",
}


def second_opinion(state: State, run: Run) -> Update:
    opinion = state["opinion"]
    assert opinion, "Only `answer` routes here, and it has set its draft aside."
    report_progress("Asking for a second opinion")
    try:
        args, update = _written_anew(state, run, is_first=not opinion["replies"])
        replies = [*opinion["replies"], args]
    except (ModelError, SetupError) as error:  # The answer stands, with a warning that it went unchecked.
        opinion, update = {**opinion, "error": str(error)}, {}
        replies = [*opinion["replies"], {}, {}]
    opinion = {**opinion, "replies": replies}
    if len(replies) < opinions_wanted(state, run):
        return update | {"opinion": opinion}

    # A query that has run already has its result. The rest take the way of any call: approval, guard and checks.
    known = [state["steps"][position]["args"] for position in opinion["basis"]]
    new = [args for place, args in enumerate(replies) if args and args not in (*known, *replies[:place])]
    update |= dispatch(state | update, run, Reply("", [ProposedCall(_TOOL, args) for args in new]))
    if pending := update.get("pending"):
        pending["reason"] = _WHY[turn_language(state)]
    return update | {"opinion": {**opinion, "reply_id": update["transcript"][-1]["id"]}}


def _written_anew(state: State, run: Run, *, is_first: bool) -> tuple[Json, Update]:
    """The arguments of the query, or none where the reply held no query; and what the request cost."""
    text = "\n\n".join(clarified_question(state))
    question = Entry(id=state["transcript"][0]["id"], kind="question", text=text, must_call=True)
    blind: State = state | {"transcript": [question], "steps": [], "verdict": None}
    if run.settings.second_model not in (None, state["model"]):
        blind |= {"model": str(run.settings.second_model), "token_cap": None}
    tools = [
        tool for tool in run.services.for_source(state["source"]).toolbox.schemas() if tool["function"]["name"] == _TOOL
    ]
    # Worded apart, or a model that always takes its likeliest word would write one query twice.
    extra = " ".join([prompt("second_opinion"), *([] if is_first else [prompt("second_opinion_again")])])
    with without_tokens():
        reply, cost = ask_model(blind, run, tools, extra)
    calls = [call for call in code_in_text(reply, blind).calls if call.name == _TOOL and not call.fault]
    return calls[0].args if calls else {}, {"usage": cost["usage"]}
