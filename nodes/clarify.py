"""Pause with one question and its options. The reply comes as a decision, or as the next message of a chat."""

from langchain_core.messages import HumanMessage

from iquery.nodes.pauses.decisions import Decision
from iquery.nodes.pauses.pause import decided, pending_of, wait_for_decision
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.conversation import checked_question, published, typed_message
from iquery.nodes.turn.transcript import new_id, open_calls, result_entry


def clarify(state: State, run: Run) -> Update:
    typed = typed_message(state)
    decision = Decision("reply", checked_question(str(typed.text))) if typed else wait_for_decision(state)
    if decision.type != "reply":
        return decided(state, decision)
    options = {str(number): option for number, option in enumerate(pending_of(state).options, 1)}
    is_itself = decision.verbatim or decision.text in options.values()
    text = decision.text if is_itself else options.get(decision.text, decision.text)
    reply = result_entry(open_calls(state["transcript"])[0], text)
    update = decided(state, Decision("reply", text)) | published(typed or HumanMessage(text, id=new_id()))
    return update | {"transcript": [*state["transcript"], {**reply, "kind": "reply"}]}
