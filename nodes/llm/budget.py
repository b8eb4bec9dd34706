"""When a turn has tried enough, and the account that it then gives."""

from iquery.models.replies import UNNAMED
from iquery.nodes.state import State, turn_language
from iquery.records import Step
from iquery.settings import Settings
from iquery.text import one_line, shorten
from iquery.tools.result_text import unfenced

_STEPS_A_PLAN_STEP = 3
_SCATTERED_FAILURES = 2  # Allowed beyond `max_retries`, where successes come between them.
_OPENINGS = {
    ("en", "failures"): "I could not answer this: the attempts kept failing. This is what I tried:",
    ("en", "steps"): "I stopped without an answer, as this turn used all its steps (IQUERY_MAX_STEPS). I tried:",
    ("zh", "failures"): "多次尝试均告失败，未能回答这个问题。以下是尝试过的步骤：",
    ("zh", "steps"): "本轮的步骤数已用完（IQUERY_MAX_STEPS），未能得出答案。以下是尝试过的步骤：",
}
_LAST_REQUEST = {
    "en": "This turn has tried as much as it may, so the answer comes from the results so far.",
    "zh": "本轮的尝试次数已用完，因此只根据已有的结果作答。",
}


def step_limit(state: State, settings: Settings) -> int:
    return settings.max_steps + _STEPS_A_PLAN_STEP * len(state["plan"])


def out_of_steps(state: State, settings: Settings) -> bool:
    return len(state["steps"]) > step_limit(state, settings)


def out_of_retries(state: State, settings: Settings, in_a_row: int, in_all: int) -> bool:
    return in_a_row > settings.max_retries or in_all > settings.max_retries + _SCATTERED_FAILURES + len(state["plan"])


def has_results(state: State) -> bool:
    return any(step["status"] == "ok" and step["tool"] != "search_schema" for step in state["steps"])


def has_tried_code(state: State) -> bool:
    """A search of the schema is no try, and nor is a call too garbled to name its tool."""
    return any(step["tool"] not in ("search_schema", UNNAMED) for step in state["steps"])


def last_request_notice(state: State) -> str:
    return _LAST_REQUEST[turn_language(state)]


def account_of_attempts(state: State, settings: Settings) -> str:
    cause = "steps" if out_of_steps(state, settings) else "failures"
    lines = [_OPENINGS[turn_language(state), cause], ""]
    for number, step in enumerate(map(Step.from_dict, state["steps"]), 1):
        outcome = "ok" if step.status == "ok" else _code_span(unfenced(step.output), 240)
        lines.append(f"{number}. {_code_span(step.tool, 64)} {_code_span(step.code, 160)}: {outcome}")
    return "\n".join(lines)


def _code_span(text: str, limit: int) -> str:
    text = shorten(one_line(text), limit)
    return f"`` {text.replace('``', '` `')} ``" if "`" in text else f"`{text}`"
