"""Careful mode: take the draft up again where the results agree, or show the model how they differ."""

from iquery.events import Event, emit
from iquery.models.model import BUILTIN
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update, turn_language
from iquery.nodes.turn.opinions import differing, readings
from iquery.nodes.turn.record import noted, whole_steps
from iquery.nodes.turn.transcript import instruction, last_reply, latest_results, with_calls
from iquery.prompts import prompt

_DIFFERS = {
    "en": "A second opinion got another result, so the draft goes back.",
    "zh": "第二意见得到了不同的结果，草稿已退回复核。",
}


def compare_opinions(state: State, run: Run) -> Update:
    opinion, transcript = state["opinion"], state["transcript"]
    assert opinion, "Only a second opinion routes here."
    assert opinion["draft"], "It keeps the draft until here."
    steps, reply = whole_steps(state, run.folder), last_reply(transcript)
    before, others = transcript[: transcript.index(reply)], differing(steps, opinion["basis"], opinion)
    update: Update = {"opinion": {**opinion, "draft": None}, "decision": None}
    if not others or state["model"] == BUILTIN:
        update["transcript"] = [*before, opinion["draft"]]
        return update

    emit(Event("notice", _DIFFERS[turn_language(state)]))
    results = [result for result in latest_results(transcript) if result["step"] in others]
    calls = [call for call in reply["calls"] if any(call["id"] == result["call_id"] for result in results)]
    told = prompt("opinions_differ", readings=readings(state, run, steps[opinion["basis"][-1]], steps[others[0]]))
    update["transcript"] = [*before, with_calls(reply, calls), *results, instruction(told)]
    return update | {"notes": noted(state, ("draft", opinion["draft"]["text"]))}
