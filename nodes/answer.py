"""Decide whether the model's reply is an answer, and hold its figures against the results. Each flaw goes back once."""

from iquery.checks.figures import CheckedAnswer, faults_in, with_workings
from iquery.events import Event, emit
from iquery.models.model import BUILTIN
from iquery.nodes.llm.budget import account_of_attempts, has_results, last_request_notice
from iquery.nodes.llm.small_models import is_small, may_ask_for_query
from iquery.nodes.llm.unrun import lacks_its_chart, leaves_work_undone, needs_step
from iquery.nodes.pauses.pause import pause
from iquery.nodes.runtime import Run
from iquery.nodes.state import State, Update, turn_language
from iquery.nodes.turn.opinions import start_opinion
from iquery.nodes.turn.record import failure, noted
from iquery.nodes.turn.transcript import instruction, last_reply, open_calls, replaced, without_failures
from iquery.nodes.turn.verification import findings_of, verified
from iquery.prompts import prompt
from iquery.records import Finding
from iquery.text import one_line, shorten
from iquery.workings import without_workings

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
    "chart": {"en": "The chart's code failed, so no chart was drawn.", "zh": "绘图代码运行失败，没有生成图表。"},
    "no_step": {
        "en": "No query ran successfully for this answer.",
        "zh": "这个回答没有任何成功运行的查询作为依据。",
    },
}
_GOES_BACK = {
    "workings": {
        "en": "Asking the model how it worked out {places}.",
        "zh": "正在请模型给出这些数字的算式：{places}。",
    },
    "faults": {
        "en": "The results do not support parts of the draft ({places}), so it goes back.",
        "zh": "草稿中有查询结果不支持的内容（{places}），已退回修改。",
    },
}


def answer(state: State, run: Run) -> Update:
    spent, by_model = state["verdict"] == "spent", state["model"] != BUILTIN
    if spent and "last_request" not in state["sent_back"] and by_model and has_results(state):
        return _last_request(state)
    if declining := open_calls(state["transcript"]):
        return {"status": "declined", "answer": without_workings(declining[0]["args"]["reason"])}

    text = _whole_draft(state, run)
    undone = by_model and leaves_work_undone(text, state)
    if no_answer := _if_no_answer(state, run, text, undone):
        return no_answer

    # The built-in analyst's words are compiled from the results, and it could do nothing with feedback.
    checked = verified(text, state, run, with_claims=by_model)
    unfounded = by_model and needs_step(checked, state, run)
    if by_model and (sent_back := _if_it_goes_back(state, run, text, checked, unfounded)):
        return sent_back
    if set_aside := start_opinion(state, run, checked.figures):
        return set_aside
    if lack := "code" if undone else "no_step" if unfounded else _what_is_lacking(state):
        checked.warnings.append(Finding("not_run", _NOT_RUN[lack][turn_language(state)]))
    if state["modes"]["developer"]:
        return findings_of(checked) | pause("answer", checked.text)
    return findings_of(checked) | {"status": "answered", "answer": checked.text}


def _if_no_answer(state: State, run: Run, text: str, undone: bool) -> Update | None:
    """A reply that is cut off, is empty or stands for a call is asked for again, and then fails the turn."""
    reply = last_reply(state["transcript"])
    flaw = "cut_off" if reply.get("cut_off") else "empty_reply" if not text else "run_it" if undone else None
    if state["verdict"] == "spent" and (flaw or reply["calls"]):
        return {"status": "failed", "answer": account_of_attempts(state, run.settings)}
    if undone and may_ask_for_query(state, run):
        return _ask_for_the_query_alone(state)
    if flaw and flaw not in state["sent_back"]:
        return _send_back(state, flaw, prompt(flaw))
    if not flaw or (flaw == "run_it" and has_results(state)):
        return None
    # A retry must not end on the bad reply.
    dropped: Update = {"transcript": state["transcript"][:-1], "notes": noted(state, ("draft", text))}
    return failure(_NO_ANSWER[flaw][turn_language(state)], retry_at="reason") | dropped


def _if_it_goes_back(state: State, run: Run, text: str, checked: CheckedAnswer, unfounded: bool) -> Update | None:
    """For a query, for its chart, or for figures that the results do not support."""
    sent_back = state["sent_back"]
    if unfounded and may_ask_for_query(state, run):
        return _ask_for_the_query_alone(state)
    if unfounded and "run_it" not in sent_back:
        return _ask_again_for_a_call(state, "run_it", prompt("call_first"))
    if lacks_its_chart(state) and is_small(state, run) and state["verdict"] != "spent" and "draw_it" not in sent_back:
        # It would copy the code that failed, if it saw it.
        return _ask_again_for_a_call(state | {"transcript": without_failures(state)}, "draw_it", prompt("draw_it"))
    if checked.faults and not unfounded and "figures" not in sent_back:
        return _send_back_faults(state, text, checked)
    return None


def _what_is_lacking(state: State) -> str | None:
    all_failed = state["steps"] and not any(step["status"] == "ok" for step in state["steps"])
    was_asked_in_vain = {"run_it", "query"} & set(state["sent_back"]) and not has_results(state)
    if all_failed or was_asked_in_vain:
        return "no_step"
    return "chart" if state["model"] != BUILTIN and lacks_its_chart(state) else None


def _whole_draft(state: State, run: Run) -> str:
    """The model's reply; or, where it answers a request for workings, the draft that they belong to."""
    reply = last_reply(state["transcript"])["text"]
    if draft := state["transcript"][-2].get("awaits_workings"):
        return with_workings(draft, verified(draft, state, run), reply)
    return reply


def _send_back_faults(state: State, draft: str, checked: CheckedAnswer) -> Update:
    only_workings = not checked.claims and checked.unworked == checked.unsupported
    places = ", ".join(dict.fromkeys(shorten(one_line(mark.text), 40) for mark in checked.faults))
    notice = _GOES_BACK["workings" if only_workings else "faults"][turn_language(state)]
    emit(Event("notice", notice.format(places=shorten(places, 200))))
    update = _send_back(
        state,
        "figures",
        prompt("workings_wanted" if only_workings else "unsupported_figures", faults=faults_in(checked)),
    )
    if only_workings:
        update["transcript"][-1]["awaits_workings"] = draft
    return update


def _send_back(state: State, reason: str, told: str) -> Update:
    draft = last_reply(state["transcript"])
    transcript = replaced(state["transcript"], {**draft, "text": draft["text"] or "(nothing)"})  # Servers refuse none.
    return {
        "transcript": [*transcript, {**instruction(told), "must_call": reason == "run_it"}],
        "notes": noted(state, ("draft", draft["text"])),
        "sent_back": [*state["sent_back"], reason],
    }


def _ask_again_for_a_call(state: State, reason: str, told: str) -> Update:
    """Without the draft, as a model tends to stand by what it has made up."""
    *before, draft = state["transcript"]
    return {
        "transcript": [*before, {**instruction(told), "must_call": True}],
        "notes": noted(state, ("draft", draft["text"])),
        "sent_back": [*state["sent_back"], reason],
    }


def _ask_for_the_query_alone(state: State) -> Update:
    *before, draft = state["transcript"]
    return {"transcript": before, "notes": noted(state, ("draft", draft["text"])), "wants_query": True}


def _last_request(state: State) -> Update:
    emit(Event("notice", notice := last_request_notice(state)))
    return {
        "transcript": [*state["transcript"], instruction(prompt("last_request"))],
        "notices": [*state["notices"], notice],
        "sent_back": [*state["sent_back"], "last_request"],
    }
