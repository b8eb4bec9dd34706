"""What the model still sees of past turns. Whole turns come and go, so no call is ever parted from its result."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from iquery.checks.figures.trace import steps_quoted
from iquery.models.tokens import estimate_tokens
from iquery.nodes.state import State
from iquery.nodes.turn.transcript import TAG, current_turn, model_message, tag_of
from iquery.records import Figure, Json
from iquery.text import one_line, shorten
from iquery.tools.result_text import abridge

GLANCE_CHARS = 500
_LONGEST_REASONING = 2000
_SUMMARY_TOKENS = 1500


@dataclass(frozen=True)
class Memory:
    summary: list[str]
    turns: list[list[AnyMessage]]

    @property
    def messages(self) -> list[AnyMessage]:
        return [message for turn in self.turns for message in turn]

    def fold(self, count: int, budget: int) -> "Memory":
        """Turn the oldest turns into a line each. The summary may take a tenth of the budget; its oldest lines go."""
        lines = [*self.summary, *map(_summary_line, self.turns[:count])]
        while lines[1:] and estimate_tokens("\n".join(lines)) > min(_SUMMARY_TOKENS, budget // 10):
            del lines[0]
        return Memory(lines, self.turns[count:])


def _summary_line(turn: Sequence[AnyMessage]) -> str:
    question, answer = (one_line(str(message.text)) for message in (turn[0], turn[-1]))
    return f"- {shorten(question, 120)} => {shorten(answer, 120)}"


def condensed_turn(state: State) -> list[AnyMessage]:
    """The ended turn's question, the calls that led somewhere with a glance at each result, and its answer."""
    messages = current_turn(state["messages"])
    results = {
        message.tool_call_id: message
        for message in messages
        if isinstance(message, ToolMessage) and _lasts(message, state)
    }
    kept: list[AnyMessage] = [messages[0]]
    for message in messages[1:]:
        if isinstance(message, AIMessage) and (calls := [call for call in message.tool_calls if call["id"] in results]):
            kept.append(message.model_copy(update={"content": "", "tool_calls": calls, **_reasoning_only(message)}))
        elif isinstance(message, ToolMessage) and message.tool_call_id in results:
            kept.append(glance(message, GLANCE_CHARS) if "step" in message.additional_kwargs else message)
    return [*kept, _ending(state, messages[-1])]


def glance(result: ToolMessage, chars: int) -> ToolMessage:
    text = str(result.content)
    return result if len(text) <= chars else result.model_copy(update={"content": abridge(text, chars)})


def _lasts(result: ToolMessage, state: State) -> bool:
    if (position := result.additional_kwargs.get("step")) is None:
        return tag_of(result) == "reply"
    step = state["steps"][position]
    return step["status"] == "ok" and not (step["tool"] == "sql_inter" and _superseded(position, step, state))


def _superseded(position: int, step: Json, state: State) -> bool:
    """A query that a later one replaced, after a warning or the user's feedback."""
    if position in steps_quoted([Figure.from_dict(figure) for figure in state["figures"]]):
        return False
    last_good = max(index for index, other in enumerate(state["steps"]) if other["status"] == "ok")
    corrected = any(warning not in state["warnings"] for warning in step["warnings"])
    revised = any(note["kind"] == "feedback" and position < note["after_steps"] <= last_good for note in state["notes"])
    return position < last_good and (corrected or revised)


def _reasoning_only(message: AnyMessage) -> Json:
    reasoning = message.additional_kwargs.get("reasoning_content")
    kept = {"reasoning_content": shorten(reasoning, _LONGEST_REASONING)} if reasoning else {}
    return {"additional_kwargs": {TAG: "model", **kept}}


def _ending(state: State, last: AnyMessage) -> AIMessage:
    text = state["answer"] or "(The user cancelled this request.)"
    if state["status"] == "failed":
        text = f"(No answer. {shorten(text.partition(chr(10))[0], 300)})"
    ending = model_message(text)
    if isinstance(last, AIMessage) and last.text == text:  # The same id, so that a chat client shows it once.
        ending = last.model_copy(update=_reasoning_only(last))
    if any(warning["kind"] == "unsupported_number" for warning in state["warnings"]):
        ending.additional_kwargs["unsupported"] = True  # A later turn must not cite it as a source.
    return ending
