"""Hold the answer's figures against the results, and send it back once if some have no support."""

import contextlib

from iquery.checks import trace_figures, unresolved_warnings
from iquery.errors import ModelError
from iquery.events import Event, emit
from iquery.models.model import BUILTIN
from iquery.nodes.llm.budget import account_of_attempts
from iquery.nodes.llm.request import memory_of, schema_shown
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.record import failure, noted, whole_steps
from iquery.nodes.turn.transcript import last_reply, open_calls, user_message
from iquery.prompts import prompt

_UNUSABLE = {
    "empty_reply": "The model's reply was empty, twice. Resume to try again, or choose another model.",
    "cut_off": "The model's answer was cut off at its length limit, twice. Ask for less, or raise the server's limit.",
}


def answer(state: State, run: Run) -> Update:
    if state["verdict"] == "spent":
        return {"status": "failed", "answer": account_of_attempts(state, run.settings)}
    if declining := open_calls(state["messages"]):
        return {"status": "declined", "answer": declining[0]["args"]["reason"]}

    reply = last_reply(state["messages"])
    text = str(reply.text)
    if flaw := "cut_off" if reply.additional_kwargs.get("cut_off") else None if text else "empty_reply":
        if flaw in state["sent_back"]:
            before: State = {**state, "messages": state["messages"][:-1]}  # A retry must not end on the bad reply.
            return {**failure(before, _UNUSABLE[flaw], retry_at="reason"), "notes": noted(state, ("draft", text))}
        return _send_back(state, flaw, prompt(flaw))

    checked = checked_figures(text, state, run)
    unsupported = ", ".join(figure["text"] for figure in checked["figures"] if figure["origin"] == "unsupported")
    if unsupported and "unsupported_figures" not in state["sent_back"]:
        emit(Event("notice", f"The draft holds figures that no result supports ({unsupported}), so it goes back."))
        return _send_back(state, "unsupported_figures", prompt("unsupported_figures", figures=unsupported))
    if state["modes"]["developer"]:
        return {**checked, **pause("answer", text)}
    return {**checked, "status": "answered", "answer": text}


def checked_figures(text: str, state: State, run: Run) -> Update:
    steps = whole_steps(state, run.folder)
    users_words = [note["text"] for note in state["notes"] if note["kind"] in ("feedback", "reply")]
    remembered = memory_of(state).messages
    figures = trace_figures(
        text,
        steps,
        question="\n".join([state["turn"]["question"], *users_words]),
        dictionary=_reference_text(state, run),
        earlier=[str(old.text) for old in remembered if old.content and "unsupported" not in old.additional_kwargs],
    )
    return {
        "figures": [figure.to_dict() for figure in figures],
        "warnings": [warning.to_dict() for warning in unresolved_warnings(steps, figures)],
    }


def _reference_text(state: State, run: Run) -> str:
    """All that the model was told of the data: it may quote a row count or a range from the schema."""
    dictionary = run.services.bench(state["source"]).dataset.primary.dictionary.text
    texts = [dictionary, run.services.documents_of(run.thread_id)]
    if state["model"] != BUILTIN:
        with contextlib.suppress(ModelError):  # A process with no endpoint may still edit the answer.
            texts.append(schema_shown(state, run, run.services.model_named(state["model"], state["source"])))
    return "\n".join(texts)


def _send_back(state: State, reason: str, instruction: str) -> Update:
    draft = last_reply(state["messages"])
    filled = [] if draft.content else [draft.model_copy(update={"content": "(nothing)"})]  # Servers refuse empty ones.
    return {
        "messages": [*filled, user_message("instruction", instruction)],
        "notes": noted(state, ("draft", str(draft.text))),
        "sent_back": [*state["sent_back"], reason],
    }
