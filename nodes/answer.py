"""Decide whether the model's reply is an answer, and hold its figures against the results. Each flaw goes back once."""

import contextlib

from iquery.checks import trace_figures, unresolved_warnings
from iquery.errors import ModelError
from iquery.events import Event, emit
from iquery.models.model import BUILTIN
from iquery.nodes.llm.budget import account_of_attempts, has_results, last_request_notice
from iquery.nodes.llm.memory import memory_of
from iquery.nodes.llm.request import schema_shown
from iquery.nodes.llm.unrun import is_about_schema, leaves_work_undone
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update
from iquery.nodes.turn.record import failure, noted, whole_steps
from iquery.nodes.turn.transcript import instruction, last_reply, open_calls, replaced
from iquery.prompts import prompt
from iquery.records import Finding, Json
from iquery.text import language_of

_NO_ANSWER = {
    "empty_reply": {
        "en": "The model's reply was empty, twice. Resume to try again, or choose another model.",
        "zh": "模型两次都没有回复内容。请继续（resume）重试，或换一个模型。",
    },
    "cut_off": {
        "en": "The model's answer was cut off at its length limit, twice. Ask for less, or raise the server's limit.",
        "zh": "模型的回答两次都因长度上限被截断。请缩小问题，或调高服务器的上限。",
    },
    "run_it": {
        "en": "There is no answer, because no query ran successfully: the model wrote about one and did not run it, "
        "twice. Resume to try again, or choose another model.",
        "zh": "没有任何查询成功运行，因此没有答案：模型两次都只描述了查询而没有执行。"
        "请继续（resume）重试，或换一个模型。",
    },
}
_NOT_RUN = {
    "code": {
        "en": "This answer shows or announces code that was not run.",
        "zh": "这个回答给出或提到的代码并没有运行。",
    },
    "no_step": {
        "en": "No query ran successfully for this answer.",
        "zh": "这个回答没有任何成功运行的查询作为依据。",
    },
}


def answer(state: State, run: Run) -> Update:
    spent, by_model = state["verdict"] == "spent", state["model"] != BUILTIN
    if spent and "last_request" not in state["sent_back"] and by_model and has_results(state):
        return _last_request(state)
    if declining := open_calls(state["transcript"]):
        return {"status": "declined", "answer": declining[0]["args"]["reason"]}

    reply = last_reply(state["transcript"])
    text = reply["text"]
    undone = by_model and leaves_work_undone(text, state)
    flaw = "cut_off" if reply.get("cut_off") else "empty_reply" if not text else "run_it" if undone else None
    if spent and (flaw or reply["calls"]):
        return {"status": "failed", "answer": account_of_attempts(state, run.settings)}
    if flaw and flaw not in state["sent_back"]:
        return _send_back(state, flaw, prompt(flaw))
    if flaw and not (flaw == "run_it" and has_results(state)):
        cause = _NO_ANSWER[flaw][language_of(state["turn"]["question"])]
        # A retry must not end on the bad reply.
        dropped: Update = {"transcript": state["transcript"][:-1], "notes": noted(state, ("draft", text))}
        return failure(cause, retry_at="reason") | dropped

    checked = checked_figures(text, state, run)
    unsupported = ", ".join(figure["text"] for figure in checked["figures"] if figure["origin"] == "unsupported")
    if unsupported and "unsupported_figures" not in state["sent_back"]:
        emit(Event("notice", f"The draft holds figures that no result supports ({unsupported}), so it goes back."))
        return _send_back(state, "unsupported_figures", prompt("unsupported_figures", figures=unsupported))
    from_profile = by_model and _rests_on_profile(checked["figures"], state, run)
    if from_profile and "run_it" not in state["sent_back"]:
        return _send_back(state, "run_it", prompt("run_it"))
    all_failed = state["steps"] and not any(step["status"] == "ok" for step in state["steps"])
    if undone or from_profile or all_failed or ("run_it" in state["sent_back"] and not has_results(state)):
        message = _NOT_RUN["code" if undone else "no_step"][language_of(state["turn"]["question"])]
        checked["warnings"].append(Finding("not_run", message).to_dict())
    return checked | (pause("answer", text) if state["modes"]["developer"] else {"status": "answered", "answer": text})


def checked_figures(text: str, state: State, run: Run) -> Update:
    steps = whole_steps(state, run.folder)
    users_words = [note["text"] for note in state["notes"] if note["kind"] in ("feedback", "reply")]
    figures = trace_figures(
        text,
        steps,
        question="\n".join([state["turn"]["question"], *users_words]),
        dictionary=f"{_documentation(state, run)}\n{_schema(state, run)}",
        earlier=[old["text"] for old in memory_of(state).entries if old["text"] and not old.get("unsupported")],
    )
    return {
        "figures": [figure.to_dict() for figure in figures],
        "warnings": [warning.to_dict() for warning in unresolved_warnings(steps, figures)],
    }


def _rests_on_profile(figures: list[Json], state: State, run: Run) -> bool:
    """Whether a question on the data was answered from the schema's counts and ranges, which may be estimates."""
    if has_results(state) or is_about_schema(state["turn"]["question"]):
        return False
    quoted = [figure["text"] for figure in figures if figure["origin"] == "dictionary"]
    known = "\n".join([_documentation(state, run), *(old["text"] for old in memory_of(state).entries)])
    return any(text.replace(",", "") not in known.replace(",", "") for text in quoted)


def _documentation(state: State, run: Run) -> str:
    dictionary = run.services.for_source(state["source"]).dataset.primary.dictionary.text
    return f"{dictionary}\n{run.services.documents_of(run.thread_id)}"


def _schema(state: State, run: Run) -> str:
    """As the model was shown it: an answer may quote a row count or a range."""
    if state["model"] != BUILTIN:
        with contextlib.suppress(ModelError):  # A process with no endpoint may still edit the answer.
            return schema_shown(state, run, run.services.model_named(state["model"], state["source"]))
    return ""


def _send_back(state: State, reason: str, told: str) -> Update:
    draft = last_reply(state["transcript"])
    transcript = replaced(state["transcript"], {**draft, "text": draft["text"] or "(nothing)"})  # Servers refuse none.
    return {
        "transcript": [*transcript, {**instruction(told), "must_call": reason == "run_it"}],
        "notes": noted(state, ("draft", draft["text"])),
        "sent_back": [*state["sent_back"], reason],
    }


def _last_request(state: State) -> Update:
    emit(Event("notice", notice := last_request_notice(state)))
    return {
        "transcript": [*state["transcript"], instruction(prompt("last_request"))],
        "notices": [*state["notices"], notice],
        "sent_back": [*state["sent_back"], "last_request"],
    }
